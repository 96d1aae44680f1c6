//! The SMV front end, after the NuSMV 2.6 user manual.
//!
//! `preprocess` and `parser` read text; `flatten` instantiates the modules; `evaluate` checks types
//! and builds a problem's graph. `export` makes of that the [`Problem`](crate::problem::Problem)
//! that is checked, and the runs that monitors assume.
//!
//! A model stays open: formulas and observations can be read in its scope at any later time.
//!
//! Invariant: a variable has the same position in the model and in its graph.

mod arrays;
mod assign;
mod ast;
mod build;
mod cycles;
mod domain;
mod evaluate;
mod export;
mod expressions;
mod faults;
mod flatten;
mod formulas;
mod lexer;
mod names;
mod operators;
mod parser;
mod preprocess;
mod psl;
mod removable;
mod roots;
mod runs;
mod specify;
mod temporal;
#[cfg(test)]
mod tests;
mod timed;
mod values;
mod words;

pub use crate::language::Includer;
pub use domain::Domain;
pub use parser::Logic;
pub use removable::Switch;
pub use timed::TimedFormula;

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::ltl::Formula;
use crate::problem::{Branching, Constraint, Expr, Frames};
use crate::source::{Sources, Span};
use crate::system::System;
use crate::term::Term;
use ast::Name;

const WIDEST_WORD: u32 = 1 << 14;

/// A scalar variable, under its full name.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub domain: Domain,
    pub is_input: bool,
    /// The terms that stand for its present and its next value in the base system's store.
    pub now: Term,
    pub next: Term,
    pub span: Span,
}

/// An LTL formula, whose atoms may mention next values.
#[derive(Clone, Debug)]
pub struct Temporal {
    pub formula: Formula,
    /// The atoms in the graph, and as terms.
    pub conditions: Vec<Expr>,
    pub atoms: Vec<Term>,
    pub span: Span,
}

/// What a specification says.
#[derive(Clone, Debug)]
pub enum Claim {
    Invariant(Expr),
    Temporal(Temporal),
    Branching(Branching),
    /// It is not checked, for this reason.
    Unchecked(&'static str),
}

#[derive(Clone, Debug)]
pub struct Specification {
    pub name: Option<String>,
    /// As written, on one line.
    pub text: String,
    /// The module instance that states it; empty for `main`.
    pub instance: String,
    pub logic: Logic,
    pub claim: Claim,
    pub span: Span,
}

/// An expression whose value a trace can give.
#[derive(Clone, Debug)]
pub struct Observable {
    pub name: String,
    pub domain: Domain,
    pub term: Term,
}

/// A flat model.
#[derive(Clone, Default)]
pub struct Model {
    pub sources: Sources,
    /// Owns every term. It has latches and constraints only if another front end has made it.
    pub base: System,
    /// Conditions on the base system that hold infinitely often.
    pub fairness: Vec<Term>,
    pub variables: Vec<Variable>,
    /// Formulas that hold of every fair run.
    pub assumed: Vec<Temporal>,
    pub specifications: Vec<Specification>,
    pub warnings: Vec<Diagnostic>,
    /// Whether it may have an `LTLSPEC` that only a monitor can read, which is then left unchecked.
    pub is_for_monitors: bool,
    /// Whether it has a `TRANS` or an `INVAR`. Assignments alone leave every step a successor.
    may_refuse_steps: bool,
    build: build::Builder,
    frames: Frames,
    constraints: Vec<Constraint>,
    assignments: Vec<assign::Assignment>,
    /// The model's own conditions that hold infinitely often.
    justice: Vec<Expr>,
    syntax: Vec<ast::Expr>,
    names: Map<String, names::Entity>,
    symbols: Set<Name>,
    /// The names with a hyphen in the model's text.
    hyphenated: Set<String>,
    definitions: Map<(String, evaluate::Frame), (values::Value, faults::Effects)>,
    /// What may be taken for granted in showing that an expression has a value.
    granted: Vec<Expr>,
}

impl Model {
    /// `expr` as a term over each variable's `now` and `next`.
    pub fn term(&mut self, expr: Expr, budget: &Budget) -> Result<Term, Stop> {
        self.frames.term(&self.build.graph, &mut self.base.terms, expr, budget)
    }

    fn terms(&mut self, exprs: &[Expr], budget: &Budget) -> Result<Vec<Term>, Stop> {
        exprs.iter().map(|&expr| self.term(expr, budget)).collect()
    }
}
