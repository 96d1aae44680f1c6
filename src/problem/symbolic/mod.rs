//! Finite transition systems as decision diagrams, for monitors and for model checking (Burch,
//! Clarke, McMillan, Dill and Hwang, LICS 1990).
//!
//! A *state* gives each latch a value between two steps. `ranges` and `finite` find an encoding,
//! `order` lays out its bits, and `compile` turns terms into diagrams. A [`Machine`] then has the
//! images and fixpoints of sets of states, paths through them, and their way back into terms.
//!
//! Nothing here is trusted by `check`: what it finds is rechecked or replayed.

mod circuit;
mod compile;
mod finite;
mod fixpoints;
mod formulas;
mod machine;
mod order;
mod paths;
pub mod ranges;
mod sets;
mod words;

pub use crate::system::Stage;
pub use circuit::{Bit, Circuit};
pub use finite::Finite;
pub use fixpoints::{FairStates, Reach};
pub use formulas::Formulas;
pub use machine::{Direction, Machine};
pub use paths::Path;
pub use sets::Set;

use crate::collections;
use crate::system::System;
use crate::term::{Substitution, Term};

/// The terms of the first step, or of any later one.
#[derive(Clone)]
pub struct Phase {
    pub constraints: Vec<Term>,
    /// By latch.
    pub nexts: Vec<Term>,
    /// Conditions on a step that the user will ask about.
    pub watched: Vec<Term>,
}

impl Phase {
    pub fn both(system: &mut System, watched: &[Term]) -> [Phase; 2] {
        [true, false].map(|is_first| Phase::new(system, watched, is_first))
    }

    fn new(system: &mut System, watched: &[Term], is_first: bool) -> Phase {
        let System { terms, first, latches, constraints, .. } = system;
        let mut fixed = Substitution::default();
        fixed.bind(*first, is_first.into());
        let mut fix = |term| fixed.apply(terms, term);
        let required: Vec<Term> = constraints.iter().map(|own| fix(own.holds)).collect();
        let nexts = latches.iter().map(|latch| fix(latch.next)).collect();
        let watched = watched.iter().map(|&term| fix(term)).collect();
        let mut seen = collections::Set::default();
        let conjuncts = required.into_iter().flat_map(|term| terms.conjuncts(term));
        Phase { constraints: conjuncts.filter(|&term| seen.insert(term)).collect(), nexts, watched }
    }

    pub fn roots(&self) -> impl Iterator<Item = Term> {
        self.constraints.iter().chain(&self.nexts).chain(&self.watched).copied()
    }
}
