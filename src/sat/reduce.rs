//! Clause deletion, and the recycling of the guards of one-query clauses.
//!
//! Both happen at level 0 after propagation, where no reason is needed any more, so the arena and
//! the watches are simply built anew.

use super::arena::ClauseRef;
use super::trail::{Reason, state};
use super::{Lit, Solver, Var};

const FIRST_LEARNT_LIMIT: usize = 2000;
const LEARNT_LIMIT_STEP: usize = 300;
/// Learnt clauses with at most this glue are never deleted.
const LASTING_GLUE: u32 = 2;
/// A sweep for satisfied clauses waits until search has cost this many times what it would.
const SWEEP_PATIENCE: u64 = 40;

#[derive(Default)]
pub struct Housekeeping {
    reductions: usize,
    lasting_count: usize,
    /// The guard of the last query's own clause.
    guard_in_use: Option<Var>,
    /// Guards that are false, but still occur in clauses.
    spent_guards: Vec<Var>,
    free_guards: Vec<Var>,
    facts_at_sweep: usize,
    pub work_since_sweep: u64,
}

impl Solver {
    /// Adds a clause for the next query alone, and returns the literal that switches it on.
    pub fn add_query_clause(&mut self, literals: &[Lit]) -> Lit {
        self.release_query_clause();
        let guard = self.housekeeping.free_guards.pop().unwrap_or_else(|| self.new_var(false));
        self.housekeeping.guard_in_use = Some(guard);
        let clause: Vec<Lit> = literals.iter().copied().chain([guard.lit(false)]).collect();
        self.define(guard, &clause);
        guard.lit(true)
    }

    fn release_query_clause(&mut self) {
        if let Some(guard) = self.housekeeping.guard_in_use.take() {
            self.clear_dependencies(guard);
            // A guard that was found false is on the trail for good.
            if !self.trail.is_false(guard.lit(true)) {
                self.trail.assign_silently(guard.lit(false));
                self.housekeeping.spent_guards.push(guard);
            }
        }
    }

    pub(super) fn has_too_many_learnt_clauses(&self) -> bool {
        let Housekeeping { reductions, lasting_count, .. } = self.housekeeping;
        self.arena.learnt_count()
            > lasting_count + FIRST_LEARNT_LIMIT + LEARNT_LIMIT_STEP * reductions
    }

    /// Deletes clauses, if enough are useless. Returns the work done.
    pub(super) fn tidy(&mut self) -> u64 {
        let cost = (self.arena.size() + self.watches.len()) as u64;
        let keeping = &self.housekeeping;
        let has_garbage =
            keeping.spent_guards.len() > 16 || self.trail.literals().len() > keeping.facts_at_sweep;
        if self.has_too_many_learnt_clauses() {
            let doomed = self.least_useful_half();
            self.housekeeping.reductions += 1;
            self.sweep(&doomed);
        } else if has_garbage && keeping.work_since_sweep > SWEEP_PATIENCE * cost {
            self.sweep(&[]);
        } else {
            return 0;
        }
        2 * cost
    }

    /// The learnt clauses to delete, as a flag for each clause in order.
    fn least_useful_half(&mut self) -> Vec<bool> {
        let arena = &self.arena;
        let mut doomed = Vec::new();
        let mut candidates = Vec::new();
        for (position, clause) in arena.clauses().enumerate() {
            doomed.push(false);
            if let Some(glue) = arena.glue(clause).filter(|&glue| glue > LASTING_GLUE) {
                candidates.push((arena.is_used(clause), std::cmp::Reverse(glue), position));
            }
        }
        self.housekeeping.lasting_count = arena.learnt_count() - candidates.len();
        candidates.sort_unstable();
        for &(_, _, position) in &candidates[..candidates.len() / 2] {
            doomed[position] = true;
        }
        doomed
    }

    /// Drops doomed and satisfied clauses, and false literals.
    fn sweep(&mut self, doomed: &[bool]) {
        let trail = &self.trail;
        for (index, watches) in self.watches.iter_mut().enumerate() {
            if trail.states[index] < state::OPEN {
                *watches = Vec::new();
            }
            watches
                .retain(|watch| watch.clause == ClauseRef::BINARY && !trail.is_true(watch.blocker));
        }
        let old = std::mem::take(&mut self.arena);
        let mut remaining = Vec::new();
        for (position, clause) in old.clauses().enumerate() {
            let literals = old.literals(clause);
            if doomed.get(position) == Some(&true)
                || literals.iter().any(|&l| self.trail.is_true(l))
            {
                continue;
            }
            remaining.clear();
            remaining.extend(literals.iter().filter(|&&literal| !self.trail.is_false(literal)));
            // Only a theory lemma can be this short: one whose premises hold at level 0, so that
            // backtracking undid its conclusion. The theory will find it again.
            if remaining.len() < 2 {
                continue;
            }
            // Only a reduction starts a new period of use.
            if let Reason::Clause(copy) = self.attach(&remaining, old.glue(clause))
                && doomed.is_empty()
                && old.is_used(clause)
            {
                self.arena.mark_used(copy);
            }
        }
        let keeping = &mut self.housekeeping;
        for guard in keeping.spent_guards.drain(..) {
            self.trail.set_unassigned(guard, state::OUTSIDE);
            keeping.free_guards.push(guard);
        }
        keeping.facts_at_sweep = self.trail.literals().len();
        keeping.work_since_sweep = 0;
    }
}
