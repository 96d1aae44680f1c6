//! What the driver and the certificates ask of a language.
//!
//! A model has *analyses*. Each is of a [`Subject`], which may leave parts of the model *abstract*
//! and be refined to one that has them. A subject has goals, and lowers any of them to a transition
//! system; that [`Lowering`] then replays what the engines find, on the language's own meaning.
//!
//! Lustre has a front end of its own. Every other language reads into a `problem`, and is
//! registered in [`LANGUAGES`].

mod lustre;
mod problem;
#[cfg(test)]
mod tests;
mod vacuity;

use std::sync::Arc;

pub(super) use lustre::lasting_vocabulary;
pub use lustre::{Lustre, vocabulary};
pub use problem::{LANGUAGES, ProblemModel};

use super::certificate::{Coverage, Vocabulary};
use super::{Argument, Cause, CheckOptions, Execution, Property, Scope, Verdict};
use crate::budget::{Budget, Stop};
use crate::cert::{self, Fault, format};
use crate::ltl::Formula;
use crate::problem::Problem;
use crate::source::{Sources, Span};
use crate::system::{System, Trace};
use crate::term::{Term, TermStore};

pub trait FrontEnd: Sync {
    fn sources(&self) -> &Sources;

    /// The analyses that `options` ask for, each after those that it may rest on.
    fn analyses(&self, options: &CheckOptions) -> Vec<Heading>;

    /// The subject of an analysis, in which the `concrete` parts are no longer abstract.
    fn subject<'a>(
        &'a self,
        analysis: usize,
        concrete: &[String],
        options: &'a CheckOptions,
        budget: &Budget,
    ) -> Result<Arc<dyn Subject + 'a>, Stop>;

    /// How the model was read, as a certificate records it.
    fn reading(&self) -> format::Reading;

    /// What a certificate of `command` with these `parts` has not spoken of. This is trusted.
    fn coverage(&self, command: &str, parts: &[format::Part], budget: &Budget) -> Coverage;

    /// What `part` is about, in the checker's own terms. This is trusted.
    fn meaning(
        &self,
        command: &str,
        part: &format::Part,
        budget: &Budget,
    ) -> Result<cert::Meaning, Fault>;
}

pub trait Subject: Send + Sync {
    fn scope(&self, number: usize) -> Scope;

    /// Its goals, which others name by their positions here.
    fn goals(&self) -> Vec<Goal>;

    /// The problem that has the same goals in the same order, if any of them may be in CTL.
    fn problem(&self) -> Option<&Problem> {
        None
    }

    /// The abstract parts that can be made concrete.
    fn refinable(&self) -> Vec<Refinable>;

    /// The system whose properties are the `safety` goals, and in which the `temporal` one can be
    /// asked.
    fn lower(
        &self,
        safety: &[usize],
        temporal: Option<usize>,
        budget: &Budget,
    ) -> Result<Box<dyn Lowering + '_>, Stop>;
}

pub trait Lowering {
    fn system(&self) -> &System;

    /// What the temporal goal asks, if there is one.
    fn question(&self) -> Option<&Question>;

    /// Confirms that `trace` is a run at whose end the system's property at `position` fails.
    fn replay(
        &self,
        position: usize,
        trace: &Arc<Trace>,
        budget: &Budget,
    ) -> Result<Confirmed, Verdict>;

    /// Confirms that `trace` is a run and, given a `loop_start`, that repeating it from there is
    /// fair and violates the temporal goal. It may have more variables than the system, after those.
    fn replay_endless(
        &self,
        trace: &Trace,
        loop_start: Option<usize>,
        budget: &Budget,
    ) -> Result<Confirmed, Verdict>;

    /// A variable of the system in the user's words, unless it is none of the model's.
    fn describe(&self, terms: &TermStore, variable: Term) -> Option<String>;

    /// What a certificate calls the system's variables, functions and goals.
    fn vocabulary(&self) -> Vocabulary;

    /// What a cache calls the variables and functions. An edit should rename few of them.
    fn lasting_vocabulary(&self) -> Vocabulary {
        self.vocabulary()
    }
}

/// An analysis, before anything has been done for it.
pub struct Heading {
    /// Its position among all of the model's.
    pub position: usize,
    pub node: String,
    pub span: Span,
}

pub struct Goal {
    pub key: Key,
    /// Its entry in the results, before any work on it.
    pub property: Property,
    pub kind: GoalKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GoalKind {
    /// A failure of its property refutes it, or for a reachability goal is its witness.
    Safety,
    /// A safety goal on which others rely when they take this analysis's node as abstract.
    Promise,
    Temporal,
    /// CTL can say it. If LTL can too, it can also be lowered as a temporal goal.
    Branching {
        is_linear: bool,
    },
    /// It is only listed, with the reason that its property gives.
    Unchecked,
}

impl GoalKind {
    pub fn is_safety(self) -> bool {
        matches!(self, GoalKind::Safety | GoalKind::Promise)
    }

    pub fn is_branching(self) -> bool {
        matches!(self, GoalKind::Branching { .. })
    }
}

/// Names a goal in a way that refinement does not change. Results are listed in this order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub calls: Vec<Span>,
    pub span: Span,
    pub ordinal: usize,
    pub kind: &'static str,
}

pub struct Refinable {
    pub name: String,
    /// How far it is from the top. The nearest are made concrete first.
    pub depth: usize,
}

/// A temporal formula over the terms of a system.
pub struct Question {
    pub formula: Formula,
    pub atoms: Vec<Term>,
    pub fairness: Vec<Term>,
    pub span: Span,
}

/// A run that has been replayed.
pub struct Confirmed {
    pub execution: Execution,
    /// How it goes on, if it is a lasso.
    pub argument: Option<Argument>,
    /// The run in the language's own format, if that has one.
    pub witness: Option<String>,
    pub causes: Vec<Cause>,
}

impl From<Execution> for Confirmed {
    fn from(execution: Execution) -> Self {
        Confirmed { execution, argument: None, witness: None, causes: Vec::new() }
    }
}
