//! Coverage criteria: what tests have to show of a program.
//!
//! When it is given a criterion, elaboration leaves a [`Probe`] for each decision, comparison or
//! event of the source, before anything is folded. Each instance of a probe gives some
//! [`Obligation`]s. Two passes that share no code say when a step meets one: `instrument` turns each
//! into a check for the engines, and `simulate::measure` watches a run on the reference simulator.
//!
//! A value is *undefined* if it rests on a choice that neither the program nor a test makes, such as
//! the first value of an unguarded `pre`. No obligation is met by one. A *stub* is a choice that a
//! test does make besides the inputs, such as an output of an imported node.
//!
//! MC/DC is the masking kind (Chilenski, DOT/FAA/AR-01/18, 2001).

mod clauses;
mod defined;
mod flat;
mod instrument;
pub(super) mod marks;
mod obligations;
mod observable;
mod stuck;

use std::sync::Arc;

pub use super::simulate::measure::{End, Measurement, measure};
pub use clauses::{Section, contract_alone};
pub use instrument::{Instrumented, instrument};
pub use obligations::{Aim, Obligation, Side, obligation_number, obligations};
pub use stuck::{Faulty, with_stuck_conditions};

use super::program::{ClockId, ExprId, Node};
use super::syntax::ast;
use crate::source::Span;

/// Two reals are near if they differ by at most `(1 + |right|) / NEARNESS`.
pub const NEARNESS: i64 = 1024;

/// What a suite of tests must cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// Each decision is true and is false, and each case is taken.
    Decision,
    /// Each condition is true and is false while it alone determines its decision.
    Mcdc,
    /// The same, and the effect reaches an output.
    Omcdc,
    /// Each state of an automaton is active, and each transition is taken.
    States,
    /// Each mode of a contract is active.
    Modes,
    /// The premises of each guarantee and property hold.
    Requirements,
    /// The operands of each comparison are equal, and are just apart.
    Boundary,
}

impl Criterion {
    pub const ALL: &[Criterion] = {
        use Criterion::*;
        &[Decision, Mcdc, Omcdc, States, Modes, Requirements, Boundary]
    };

    /// The name used on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Criterion::Decision => "decision",
            Criterion::Mcdc => "mcdc",
            Criterion::Omcdc => "omcdc",
            Criterion::States => "states",
            Criterion::Modes => "modes",
            Criterion::Requirements => "requirements",
            Criterion::Boundary => "boundary",
        }
    }

    /// The command that a certificate of infeasible obligations names.
    pub fn command(self) -> String {
        format!("tests --coverage {}", self.name())
    }

    pub fn of_command(command: &str) -> Option<Criterion> {
        Criterion::ALL.iter().copied().find(|own| own.command() == command)
    }
}

/// A place of the source, as one node of the core has it. An equation that defines an array element
/// by element leaves one for each element.
pub struct Probe {
    pub span: Span,
    /// The place is reached when this clock ticks and `path` holds.
    pub clock: ClockId,
    pub path: ExprId,
    pub subject: Subject,
}

pub enum Subject {
    /// Reaching the place is all that matters. This says what that means to the user.
    Event(String),
    Decision(Decision),
    Comparison(Comparison),
}

pub struct Decision {
    pub formula: Arc<Formula>,
    /// The value of each of the formula's conditions.
    pub conditions: Vec<ExprId>,
    /// For observability: a conjunction of the decision's value alone, which the program reads in
    /// its place and which no other decision shares. A constant decision has none.
    pub marker: Option<ExprId>,
}

pub struct Comparison {
    pub left: ExprId,
    pub right: ExprId,
    /// Where the left operand must lie for the comparison to be tried at its boundary.
    pub sides: &'static [Side],
}

/// The Boolean structure of a decision, as it is written. It is a tree.
pub struct Formula {
    /// Each comes before its operands, so the first is the root.
    pub gates: Vec<Gate>,
    /// In the order of the text.
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Copy)]
pub struct Condition {
    pub written: ast::ExprId,
    pub span: Span,
}

/// Operands are positions among the gates.
#[derive(Clone, Copy)]
pub enum Gate {
    /// The condition at this position.
    Condition(usize),
    Not(usize),
    Xor(usize, usize),
    /// `or` if `decisive` is true, and else `and`. If it `is_lazy`, the right operand is not
    /// evaluated once the left is decisive.
    Junction {
        left: usize,
        right: usize,
        decisive: bool,
        is_lazy: bool,
    },
}

impl Node {
    /// Whether a test gives the choice at `position` its values: it is an input or a stub.
    pub fn is_given_by_tests(&self, position: usize) -> bool {
        let choice = &self.choices.as_ref()[position];
        let is_output = || self.outputs.iter().any(|&own| self.streams[own].span == choice.span);
        !self.approximations.contains_key(&position)
            && (choice.is_input || choice.name == "any" || (self.is_abstract && is_output()))
    }
}
