//! The SMV front end, after the NuSMV 2.6 user manual.
//!
//! `lexer` and `parser` read text; `flatten` instantiates the modules; `evaluate` turns expressions
//! into terms over each variable's present and next value. That is the model's meaning, on which
//! `replay` checks counterexamples, and which `lower` turns into a transition system.
//!
//! A model stays open: formulas and observations can be read in its scope at any later time.

mod assign;
mod ast;
mod evaluate;
mod expressions;
mod flatten;
mod formulas;
mod lexer;
mod lower;
mod names;
mod parser;
mod replay;
#[cfg(test)]
mod tests;
mod values;

pub use lexer::Includer;
pub use lower::{Lowered, Purpose};

use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::ltl::Formula;
use crate::source::{Sources, Span};
use crate::system::System;
use crate::term::{Sort, Term, TermStore};
use ast::{Expr, Name};

/// The values that a variable can take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Domain {
    Boolean,
    Integer,
    Real,
    /// The integers from the first to the second.
    Range(i64, i64),
    /// These integers, in rising order.
    Integers(Vec<i64>),
    /// Symbols, perhaps with some integers among them. A term holds a position in this list.
    Symbols(Vec<Name>),
}

impl Domain {
    pub fn sort(&self) -> Sort {
        match self {
            Domain::Boolean => Sort::Bool,
            Domain::Real => Sort::Real,
            _ => Sort::Int,
        }
    }

    /// The least and greatest value of an integer term of this domain.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        match self {
            Domain::Range(low, high) => Some((*low, *high)),
            Domain::Integers(values) => Some((*values.first()?, *values.last()?)),
            Domain::Symbols(symbols) => Some((0, symbols.len() as i64 - 1)),
            _ => None,
        }
    }

    /// That `term` is a value of this domain.
    fn contains(&self, terms: &mut TermStore, term: Term) -> Term {
        let mut within = |low: i64, high: i64| {
            let (low, high) = (terms.integer(low), terms.integer(high));
            let both = [terms.at_most(low, term), terms.at_most(term, high)];
            terms.all(both)
        };
        let bounded = self.bounds().map_or(Term::TRUE, |(low, high)| within(low, high));
        let Domain::Integers(values) = self else { return bounded };
        let runs = values.chunk_by(|a, b| a + 1 == *b);
        let runs: Vec<Term> = runs.map(|run| within(run[0], run[run.len() - 1])).collect();
        let listed = terms.any(runs);
        terms.and(bounded, listed)
    }
}

impl std::fmt::Display for Domain {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Domain::Boolean => out.write_str("boolean"),
            Domain::Integer => out.write_str("integer"),
            Domain::Real => out.write_str("real"),
            Domain::Range(low, high) => write!(out, "{low}..{high}"),
            Domain::Integers(values) => {
                let values: Vec<String> = values.iter().map(i64::to_string).collect();
                write!(out, "{{{}}}", values.join(", "))
            }
            Domain::Symbols(symbols) => write!(out, "{{{}}}", symbols.join(", ")),
        }
    }
}

/// A scalar variable, under its full name.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub domain: Domain,
    pub is_input: bool,
    pub now: Term,
    pub next: Term,
    pub span: Span,
}

/// At which steps a constraint applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum When {
    Initially,
    Always,
    /// From each step to the next.
    Transition,
}

#[derive(Clone, Debug)]
struct Constraint {
    when: When,
    holds: Term,
    /// If all it says is that a variable, or its next value, equals a term: those two.
    defines: Option<(usize, Term)>,
    span: Span,
}

/// An LTL formula, whose atoms may mention next values.
#[derive(Clone, Debug)]
pub struct Temporal {
    pub formula: Formula,
    pub atoms: Vec<Term>,
    pub span: Span,
}

/// What a specification says.
#[derive(Clone, Debug)]
pub enum Claim {
    Invariant(Term),
    Temporal(Temporal),
    /// It is in a logic that is not checked, for this reason.
    Unchecked(&'static str),
}

#[derive(Clone, Debug)]
pub struct Specification {
    pub name: Option<String>,
    /// As written, on one line.
    pub text: String,
    /// The module instance that states it; empty for `main`.
    pub instance: String,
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
    pub variables: Vec<Variable>,
    /// Conditions that hold infinitely often.
    pub fairness: Vec<Term>,
    /// Formulas that hold of every fair run.
    pub assumed: Vec<Temporal>,
    pub specifications: Vec<Specification>,
    pub warnings: Vec<Diagnostic>,
    constraints: Vec<Constraint>,
    syntax: Vec<Expr>,
    names: Map<String, names::Entity>,
    symbols: Set<Name>,
    /// The words with a hyphen in the model's text.
    hyphenated: Set<String>,
    definitions: Map<(String, evaluate::Frame), evaluate::Evaluated>,
    /// What may be taken for granted in showing that an expression has a value.
    granted: Vec<Term>,
}
