//! Tests of a Lustre node: measuring them, generating them, and comparing their outputs.
//!
//! Invariant: an obligation is *covered* only if the reference simulator has seen a test meet it
//! (`ledger`), whoever made the test. It is *infeasible* only by a proof that has been rechecked.

mod compare;
mod contracts;
mod generate;
mod ledger;
mod mutants;
mod probed;
mod table;

pub use compare::{Comparison, Difference, Tolerance};
pub use contracts::{ModePaths, Monitoring};
pub(super) use probed::main_nodes;
pub use table::{Column, Usage};

use super::Message;
pub use crate::lustre::coverage::Criterion;
pub use crate::mc::cover::Hit;
use crate::source::Position;

/// Some tests, and what they show of one node by one criterion.
pub struct Suite {
    pub criterion: Criterion,
    pub node: String,
    /// Instance by instance, and then in the order of the text.
    pub obligations: Vec<Obligation>,
    pub tests: Vec<Test>,
    /// The inputs, stubs and outputs with which every test's columns start, without values.
    pub interface: Vec<Column>,
    pub warnings: Vec<Message>,
}

pub struct Obligation {
    pub text: String,
    /// Where its condition, decision or requirement starts and ends.
    pub start: Position,
    pub end: Position,
    /// The calls that lead to it.
    pub instance: String,
    pub status: Status,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Status {
    /// The test at this position has met it by this step.
    Covered { test: usize, step: usize },
    /// No run meets it. If it `may_be_undefined`, one might if undefined values counted.
    Infeasible { may_be_undefined: bool },
    /// Neither is known, for this reason.
    Open(String),
    /// Evidence failed its recheck. This is a fault in lustrate.
    InternalError(String),
}

impl Status {
    /// The name used in reports. An internal error is `open` there.
    pub fn name(&self) -> &'static str {
        match self {
            Status::Covered { .. } => "covered",
            Status::Infeasible { .. } => "infeasible",
            Status::Open(_) | Status::InternalError(_) => "open",
        }
    }
}

pub struct Test {
    /// Its file's name. A new test has none until it is saved.
    pub name: String,
    pub is_new: bool,
    pub steps: usize,
    pub columns: Vec<Column>,
    /// Every obligation that it meets, in order.
    pub hits: Vec<Hit>,
}

impl Suite {
    /// How many obligations have the status of this name.
    pub fn count(&self, status: &str) -> usize {
        self.obligations.iter().filter(|own| own.status.name() == status).count()
    }
}
