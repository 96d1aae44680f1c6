//! Unit propagation with two watched literals and blockers.
//!
//! Above level 0, a literal outside the domain counts as true. At level 0 it counts as open, so
//! that the watches are in order for whatever domain the next query has.

use super::arena::ClauseRef;
use super::trail::{Reason, state};
use super::{Lit, Solver};

/// A clause that watches a literal, with another of its literals that may spare the visit.
#[derive(Clone, Copy)]
pub struct Watch {
    pub blocker: Lit,
    pub clause: ClauseRef,
}

impl Solver {
    /// Propagates to a fixpoint, adding its effort to `work`. Returns false on a conflict, which
    /// is then in `self.conflict`.
    pub(super) fn propagate(&mut self, work: &mut u64) -> bool {
        let mask = if self.trail.level() == 0 { state::OUTSIDE } else { state::TRUE };
        while let Some(&literal) = self.trail.literals().get(self.propagated) {
            self.propagated += 1;
            let mut watches = std::mem::take(&mut self.watches[(!literal).index()]);
            *work += 4 + watches.len() as u64;
            let consistent = self.visit(!literal, &mut watches, mask);
            self.watches[(!literal).index()] = watches;
            if !consistent {
                return false;
            }
        }
        true
    }

    /// Visits the clauses that watch `falsified`.
    #[inline]
    fn visit(&mut self, falsified: Lit, watches: &mut Vec<Watch>, mask: u8) -> bool {
        let mut position = 0;
        while let Some(&Watch { blocker, clause }) = watches.get(position) {
            position += 1;
            let blocker_state = self.trail.states[blocker.index()];
            if blocker_state & mask == state::TRUE {
                continue;
            }
            if clause == ClauseRef::BINARY {
                if blocker_state == state::FALSE {
                    self.conflict.clear();
                    self.conflict.extend([blocker, falsified]);
                    return false;
                }
                self.trail.assign(blocker, Reason::Binary(falsified));
                continue;
            }
            let literals = self.arena.literals_mut(clause);
            let other = Lit(literals[0].0 ^ literals[1].0 ^ falsified.0);
            let other_state = self.trail.states[other.index()];
            watches[position - 1].blocker = other;
            if other_state & mask == state::TRUE {
                continue;
            }
            let states = &self.trail.states;
            let spare = literals[2..].iter().position(|l| states[l.index()] != state::FALSE);
            literals[0] = other;
            if let Some(offset) = spare {
                literals[1] = std::mem::replace(&mut literals[2 + offset], falsified);
                self.watches[literals[1].index()].push(Watch { blocker: other, clause });
                position -= 1;
                watches.swap_remove(position);
                continue;
            }
            literals[1] = falsified;
            if other_state == state::FALSE {
                self.conflict.clear();
                self.conflict.extend_from_slice(literals);
                self.arena.mark_used(clause);
                return false;
            }
            self.trail.assign(other, Reason::Clause(clause));
        }
        true
    }
}
