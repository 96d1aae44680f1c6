//! The partial assignment: what is true, in which order, at which level, and why.

use super::arena::ClauseRef;
use super::proof::ProofLog;
use super::{Lit, Var};

/// A literal's state. The low bit means "a clause with this literal needs no attention", which
/// lets propagation test for true and for outside the domain at once.
pub(super) mod state {
    pub const FALSE: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const OPEN: u8 = 2;
    pub const OUTSIDE: u8 = 3;
}

/// Why a literal is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    /// A decision, an assumption, or a fact at level 0.
    Decision,
    /// The other, false, literal of a binary clause.
    Binary(Lit),
    /// A stored clause whose first literal this is.
    Clause(ClauseRef),
    /// The position in `Trail::explanations` of a count, followed by so many false literals.
    Theory(u32),
}

/// When and why a variable was assigned.
#[derive(Clone, Copy)]
struct Origin {
    level: u32,
    reason: Reason,
}

/// The lengths of a trail's lists when a level began.
#[derive(Clone, Copy)]
struct LevelStart {
    literals: u32,
    explanations: u32,
}

/// The assignment, as theories see it.
#[derive(Default)]
pub struct Trail {
    /// By literal.
    pub(super) states: Vec<u8>,
    /// By variable, while it is assigned.
    origins: Vec<Origin>,
    literals: Vec<Lit>,
    explanations: Vec<Lit>,
    /// For each level above 0.
    level_starts: Vec<LevelStart>,
    pub(super) log: Option<Box<ProofLog>>,
}

impl Trail {
    pub(super) fn add_var(&mut self) {
        self.states.extend([state::OUTSIDE; 2]);
        self.origins.push(Origin { level: 0, reason: Reason::Decision });
    }

    /// The true literals, in the order of their assignment.
    #[inline]
    pub fn literals(&self) -> &[Lit] {
        &self.literals
    }

    /// Whether `literal` is assigned true.
    #[inline]
    pub fn is_true(&self, literal: Lit) -> bool {
        self.states[literal.index()] == state::TRUE
    }

    /// Whether `literal` is assigned false.
    #[inline]
    pub fn is_false(&self, literal: Lit) -> bool {
        self.states[literal.index()] == state::FALSE
    }

    /// Whether `var` is unassigned and in the domain.
    #[inline]
    pub fn is_open(&self, var: Var) -> bool {
        self.states[var.lit(true).index()] == state::OPEN
    }

    /// The current decision level.
    #[inline]
    pub fn level(&self) -> u32 {
        self.level_starts.len() as u32
    }

    /// The level at which `var` was assigned.
    #[inline]
    pub fn level_of(&self, var: Var) -> u32 {
        self.origins[var.index()].level
    }

    /// Assigns the open `literal`, which the true `premises` imply.
    #[inline]
    pub fn imply(&mut self, literal: Lit, premises: &[Lit]) {
        self.log(premises.iter().map(|&premise| !premise).chain([literal]), false);
        let reason = match *premises {
            _ if self.level_starts.is_empty() => Reason::Decision,
            [premise] => Reason::Binary(!premise),
            _ => {
                let start = self.explanations.len() as u32;
                self.explanations.push(Lit(premises.len() as u32));
                self.explanations.extend(premises.iter().map(|&premise| !premise));
                Reason::Theory(start)
            }
        };
        self.assign(literal, reason);
    }

    /// Records a clause, if a proof is wanted.
    #[inline]
    pub(super) fn log(&mut self, clause: impl Iterator<Item = Lit>, is_learnt: bool) {
        if let Some(log) = &mut self.log {
            log.record(clause.collect(), is_learnt);
        }
    }

    #[inline]
    pub(super) fn reason(&self, var: Var) -> &Reason {
        &self.origins[var.index()].reason
    }

    /// The false literals of a [`Reason::Theory`].
    #[inline]
    pub(super) fn explanation(&self, start: u32) -> &[Lit] {
        let start = start as usize;
        &self.explanations[start + 1..=start + self.explanations[start].index()]
    }

    #[inline]
    pub(super) fn assign(&mut self, literal: Lit, reason: Reason) {
        self.set_true(literal);
        self.origins[literal.var().index()] = Origin { level: self.level(), reason };
        self.literals.push(literal);
    }

    /// Makes `literal` true at level 0 without recording it, so that it can be unset again.
    /// Its negation must occur in no clause.
    pub(super) fn assign_silently(&mut self, literal: Lit) {
        self.set_true(literal);
        self.origins[literal.var().index()] = Origin { level: 0, reason: Reason::Decision };
    }

    #[inline]
    fn set_true(&mut self, literal: Lit) {
        self.states[literal.index()] = state::TRUE;
        self.states[(!literal).index()] = state::FALSE;
    }

    /// Sets both literals of `var` to `OPEN` or `OUTSIDE`.
    #[inline]
    pub(super) fn set_unassigned(&mut self, var: Var, state: u8) {
        self.states[2 * var.index()..2 * var.index() + 2].fill(state);
    }

    pub(super) fn open_level(&mut self) {
        self.level_starts.push(LevelStart {
            literals: self.literals.len() as u32,
            explanations: self.explanations.len() as u32,
        });
    }

    /// Undoes every level above `level`. Only variables of the domain are assigned there.
    pub(super) fn backtrack(&mut self, level: u32, mut undone: impl FnMut(Lit)) {
        let start = self.level_starts[level as usize];
        for literal in self.literals.drain(start.literals as usize..).rev() {
            self.states[literal.index()] = state::OPEN;
            self.states[(!literal).index()] = state::OPEN;
            undone(literal);
        }
        self.explanations.truncate(start.explanations as usize);
        self.level_starts.truncate(level as usize);
    }
}
