//! The one transition system that front ends produce and engines read.
//!
//! At each step the inputs take any values, every stream is a function of the inputs, the latches
//! and `first`, and then each latch takes the value of its `next` term. Latches start with
//! arbitrary values; a front end initialises them through `first`, as Lustre's `->` does.
//!
//! A *run* is a finite sequence of steps, each of which satisfies every constraint. A property is
//! valid if it holds at the last step of every run.
//!
//! Invariant: the variables in these terms are `first`, latches and inputs, and no others.

mod causes;
mod game;
pub mod ranges;
mod replay;
mod slice;
mod trace;
mod words;

pub use causes::Slicer;
pub use game::Game;
pub use replay::Snapshot;
pub use trace::Trace;
pub use words::Integers;

use crate::source::Span;
use crate::term::{Sort, Substitution, Term, TermStore};

/// The first step of a run, or any later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    First,
    Later,
}

/// A Boolean that is remembered for one step.
pub struct Delay {
    /// What the step before has stored, or false at the first step.
    pub value: Term,
    /// What this step stores.
    pub next: Term,
}

/// A variable that remembers a value from one step to the next.
#[derive(Clone, Copy, Debug)]
pub struct Latch {
    /// The variable.
    pub state: Term,
    /// Its value at the next step, as a function of this one.
    pub next: Term,
}

/// A condition that every step of a run satisfies.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    /// The condition.
    pub holds: Term,
    /// The assertion, assumption or declaration that it comes from.
    pub origin: Span,
}

/// A transition system with safety properties.
#[derive(Clone)]
pub struct System {
    /// Owns every term here.
    pub terms: TermStore,
    /// A Boolean variable that is true at the first step only.
    pub first: Term,
    /// The memory.
    pub latches: Vec<Latch>,
    /// Variables chosen afresh at each step: the user's inputs and every other free choice.
    pub inputs: Vec<Term>,
    /// What restricts the runs.
    pub constraints: Vec<Constraint>,
    /// What should hold at every step. Engines name a property by its position here.
    pub properties: Vec<Term>,
}

impl Default for System {
    fn default() -> Self {
        let mut terms = TermStore::new();
        let first = terms.variable(Sort::Bool);
        System {
            terms,
            first,
            latches: Vec::new(),
            inputs: Vec::new(),
            constraints: Vec::new(),
            properties: Vec::new(),
        }
    }
}

impl System {
    /// The terms that all others of the system are part of.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        let memory = self.latches.iter().flat_map(|latch| [latch.state, latch.next]);
        let constraints = self.constraints.iter().map(|constraint| constraint.holds);
        memory.chain(constraints).chain(self.inputs.iter().chain(&self.properties).copied())
    }

    /// The latches, and then the inputs.
    pub(crate) fn variables(&self) -> impl Iterator<Item = Term> {
        self.latches.iter().map(|latch| latch.state).chain(self.inputs.iter().copied())
    }

    /// `term` as it is at the first step, or else at any later one.
    pub(crate) fn in_phase(&mut self, is_first: bool, term: Term) -> Term {
        let mut phase = Substitution::default();
        phase.bind(self.first, is_first.into());
        phase.apply(&mut self.terms, term)
    }

    /// Adds an input.
    pub fn add_input(&mut self, sort: Sort) -> Term {
        let input = self.terms.variable(sort);
        self.inputs.push(input);
        input
    }

    /// Adds a latch that keeps its value until its `next` is set, and returns its position.
    pub fn add_latch(&mut self, sort: Sort) -> usize {
        let state = self.terms.variable(sort);
        self.latches.push(Latch { state, next: state });
        self.latches.len() - 1
    }

    /// Adds a Boolean latch that is false at the first step. `next` gets its value and gives the
    /// next one.
    pub fn delay(&mut self, next: impl FnOnce(&mut TermStore, Term) -> Term) -> Delay {
        let state = self.terms.variable(Sort::Bool);
        let value = self.terms.and(!self.first, state);
        let next = next(&mut self.terms, value);
        self.latches.push(Latch { state, next });
        Delay { value, next }
    }
}
