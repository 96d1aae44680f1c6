//! The language-neutral problem: what a front end says, before anything is made of it.
//!
//! A *run* is a sequence of valuations of the variables. The first satisfies the initial
//! constraints, each satisfies the invariant ones, and each pair of neighbours satisfies the step
//! constraints and the variables' `next` functions. A finite run need not have a continuation.
//! Functions are uninterpreted, and the same at every step.
//!
//! A problem has three readers, which share no meaning of any operator with each other: `lower`
//! makes the transition system that engines search, `replay` confirms their counterexamples, and
//! the certificate checker gives it a meaning of its own.
//!
//! For CTL, `kripke` reads it as a graph of states, and `ctl` has the formulas and their evidence.
//! `symbolic` makes decision diagrams of any finite transition system.
//!
//! Invariants: only step constraints and goals mention next values; only step constraints mention
//! a [`Role::Choice`], and never its next value.

pub mod ctl;
mod frames;
mod graph;
mod kripke;
mod lasso;
mod lower;
mod operate;
mod replay;
pub mod symbolic;
#[cfg(test)]
pub mod tests;
mod values;

pub use frames::Frames;
pub use graph::{Expr, Graph, Op};
pub use kripke::{Kripke, Rules};
pub use lower::{Lowered, Lowering};
pub use replay::Run;
pub use values::WrittenArray;

use crate::diagnostic::Diagnostic;
use crate::ltl::{Binary, Formula, Node, Unary};
use crate::source::{Sources, Span};
use crate::term::Sort;

/// What a variable is to the model's author.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    State,
    Input,
    /// An input that only selects among transitions, and so has no value at the end of a run.
    Choice,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Distinct from every other variable's. Certificates use it.
    pub name: String,
    pub sort: Sort,
    pub role: Role,
    /// Its next value as a function of the present ones. Engines do better with this than with a
    /// step constraint that says the same.
    pub next: Option<Expr>,
}

/// An uninterpreted function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Distinct from every other function's.
    pub name: String,
    pub parameters: Vec<Sort>,
    pub result: Sort,
}

/// At which steps a constraint applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    Initially,
    Always,
    /// From each step to the next.
    Step,
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub when: When,
    pub holds: Expr,
    pub span: Span,
}

/// How the values of a signal are shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notation {
    /// As what they are; a word as its unsigned value.
    Plain,
    /// A word in two's complement.
    Signed,
    /// An integer as the name at that position.
    Symbols(Vec<String>),
}

/// A named value that traces show.
#[derive(Clone, Debug)]
pub struct Signal {
    /// The instance that it belongs to, with dots between levels; empty at the top.
    pub instance: String,
    pub name: String,
    /// Its type, in the model's language.
    pub type_name: String,
    pub notation: Notation,
    pub is_input: bool,
    /// An expression over present values, or a choice by itself.
    pub value: Expr,
}

/// An LTL formula. An atom that mentions next values is about the transition out of a step.
#[derive(Clone, Debug)]
pub struct Temporal {
    pub formula: Formula,
    pub atoms: Vec<Expr>,
}

/// A question in CTL. Its atoms mention only present values of [`Role::State`] variables.
#[derive(Clone, Debug)]
pub struct Branching {
    pub formula: ctl::Formula,
    pub atoms: Vec<Expr>,
    pub question: ctl::Question,
}

impl Branching {
    /// A formula of LTL that says the same, if this has the form for one.
    pub fn as_linear(&self) -> Option<Temporal> {
        let ctl::Question::Holds(root) = self.question else { return None };
        Some(Temporal { formula: self.formula.as_linear(root)?, atoms: self.atoms.clone() })
    }
}

/// What a goal says.
#[derive(Clone, Debug)]
pub enum Claim {
    /// This holds at every step of every run; if it mentions next values, of every transition.
    Invariant(Expr),
    /// This holds at some step, or transition, of some run.
    #[cfg_attr(not(test), expect(dead_code, reason = "only Lustre's own core has a syntax for it"))]
    Reachable(Expr),
    /// This holds of every fair infinite run.
    Temporal(Temporal),
    Branching(Branching),
    /// It is in a logic that is not checked, for this reason.
    Unchecked(&'static str),
}

impl Claim {
    /// The expressions that it is about.
    pub fn exprs(&self) -> &[Expr] {
        match self {
            Claim::Invariant(expr) | Claim::Reachable(expr) => std::slice::from_ref(expr),
            Claim::Temporal(Temporal { atoms, .. }) | Claim::Branching(Branching { atoms, .. }) => {
                atoms
            }
            Claim::Unchecked(_) => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Goal {
    pub name: String,
    /// The instance that states it, with dots between levels; empty at the top.
    pub instance: String,
    pub claim: Claim,
    /// Whether the front end added it, to say that a value stays within its type.
    pub is_range_check: bool,
    pub span: Span,
}

/// A transition system with goals.
#[derive(Clone, Default)]
pub struct Problem {
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
    /// Owns every expression, with the variables and functions that they are made of.
    pub graph: Graph,
    pub constraints: Vec<Constraint>,
    /// An infinite run is *fair* if each of these holds infinitely often,
    pub fairness: Vec<Expr>,
    /// and each of these holds of it.
    pub assumed: Vec<Temporal>,
    pub signals: Vec<Signal>,
    pub goals: Vec<Goal>,
}

impl Problem {
    pub fn require(&mut self, when: When, holds: Expr, span: Span) {
        debug_assert_eq!(self.graph.sort(holds), Sort::Bool);
        debug_assert!(when == When::Step || !self.graph.looks_ahead(holds));
        self.constraints.push(Constraint { when, holds, span });
    }

    /// The formula that `assumed` implies `goal`. A transition system evaluates an atom with next
    /// values on the transition *into* a step, so each such atom is put one step later.
    pub fn under_assumptions(&self, goal: &Temporal) -> Temporal {
        let mut whole = Temporal { formula: Formula::default(), atoms: Vec::new() };
        let mut conclusion = self.append(goal, &mut whole);
        for assumed in &self.assumed {
            let premise = self.append(assumed, &mut whole);
            conclusion = whole.formula.push(Node::Binary(Binary::Implies, premise, conclusion));
        }
        whole
    }

    /// Adds the nodes of `part` to `whole`, and returns the position of the last.
    fn append(&self, part: &Temporal, whole: &mut Temporal) -> usize {
        let first_atom = whole.atoms.len();
        whole.atoms.extend(&part.atoms);
        let mut positions: Vec<usize> = Vec::new();
        for node in part.formula.nodes() {
            let mut position = whole.formula.push(match *node {
                Node::Atom(atom) => Node::Atom(first_atom + atom),
                Node::Unary(operator, a) => Node::Unary(operator, positions[a]),
                Node::Binary(operator, a, b) => Node::Binary(operator, positions[a], positions[b]),
            });
            if matches!(*node, Node::Atom(atom) if self.graph.looks_ahead(part.atoms[atom])) {
                position = whole.formula.push(Node::Unary(Unary::Next, position));
            }
            positions.push(position);
        }
        debug_assert!(!positions.is_empty(), "a formula has a node");
        whole.formula.nodes().len() - 1
    }
}
