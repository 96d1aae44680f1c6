//! The seam for theories that work by lemmas on demand (de Moura and Rueß, SAT 2002).
//!
//! The encoder leaves a theory's terms free: to the search they are variables. Each model that
//! the search finds is a [`Candidate`], which the theory's [`Refiner`] accepts, or rejects with
//! lemmas. A new theory adds a variant to [`Theory`], and nothing else here or in the encoder.
//!
//! Invariant: every lemma is valid, so `unsat` is right whatever a refiner does or omits.

use super::applications::Applications;
use super::encode::Encoding;
use super::nonlinear::Nonlinear;
use crate::budget::{Budget, Stop};
use crate::term::{Evaluator, Function, Model, Op, Term, TermStore, Valuation, Value};

/// The theories that have a refiner. A candidate goes to them in this order, and no further than
/// the first that rejects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theory {
    Functions,
    /// Last, because it may replace the model, and then checks all of it by evaluation.
    Nonlinear,
}

impl Theory {
    /// The theory that gives a node its meaning, unless the encoder defines the node in full.
    pub fn of(op: Op) -> Option<Theory> {
        match op {
            Op::Apply(_) => Some(Theory::Functions),
            Op::Product | Op::Quotient | Op::Math(_) => Some(Theory::Nonlinear),
            Op::True
            | Op::Constant
            | Op::Variable(_)
            | Op::And
            | Op::Xor
            | Op::Ite
            | Op::Sum
            | Op::Compare(_)
            | Op::Floor
            | Op::Equal
            | Op::Bits(_) => None,
        }
    }

    /// A solver makes its refiner when it meets the theory's first term.
    pub fn refiner(self) -> Box<dyn Refiner> {
        match self {
            Theory::Functions => Box::new(Applications),
            Theory::Nonlinear => Box::<Nonlinear>::default(),
        }
    }
}

/// Gives meaning to terms that the search leaves free.
pub trait Refiner: Send {
    /// What is worth saying of a new term before any model is seen: a valid formula.
    fn axioms(&mut self, _terms: &mut TermStore, _term: Term) -> Term {
        Term::TRUE
    }

    /// Looks at a model, with a sample for each of the theory's terms that the query depends on.
    /// Returns lemmas of which the model breaks at least one, or none to accept it.
    fn refine(
        &mut self,
        terms: &mut TermStore,
        samples: &[Sample],
        candidate: &mut Candidate,
        budget: &Budget,
    ) -> Result<Vec<Lemma>, Stop>;
}

/// A free term, with the values that the search gave to it and to its arguments.
pub struct Sample {
    pub term: Term,
    pub args: Vec<Value>,
    pub value: Value,
}

/// A valid formula.
pub struct Lemma {
    /// A free term. Only the queries that depend on it pay for the lemma.
    pub owner: Term,
    pub formula: Term,
}

/// A model of the search, in which the free terms may be wrong.
pub struct Candidate<'a> {
    pub(super) encoding: &'a Encoding,
    /// Knows the value of every free term.
    pub(super) evaluator: &'a mut Evaluator,
    /// The same for all candidates of one query, and for no others. It is never 0.
    pub query_number: u64,
    /// What the refiners add to an accepted model: the tables of functions, and values that
    /// replace those of the search.
    pub additions: Model,
}

impl Candidate<'_> {
    /// The value of any term, given what the search chose for the free ones.
    pub fn value(&mut self, terms: &TermStore, term: Term) -> Value {
        let valuation = Amended { search: self.encoding, additions: &self.additions };
        self.evaluator.value(terms, &valuation, term)
    }

    /// Whether a formula holds, given what the search chose for the free terms.
    #[allow(dead_code)]
    pub fn holds(&mut self, terms: &TermStore, formula: Term) -> bool {
        self.value(terms, formula).is_true()
    }

    /// The formulas that the query asks to hold together, without any lemma.
    pub fn query(&self, terms: &mut TermStore) -> Vec<Term> {
        self.encoding.query(terms)
    }

    /// Whether the solver's user can take a model in which a variable is irrational.
    #[allow(dead_code)]
    pub fn may_be_irrational(&self) -> bool {
        self.encoding.abstractions.allows_irrational
    }

    /// The model with other additions.
    pub fn amended<'m>(&'m self, additions: &'m Model) -> Amended<'m> {
        Amended { search: self.encoding, additions }
    }
}

/// The search's model, and additions that take precedence.
pub struct Amended<'a> {
    pub(super) search: &'a Encoding,
    pub(super) additions: &'a Model,
}

impl Valuation for Amended<'_> {
    #[inline]
    fn variable(&self, variable: Term) -> Option<Value> {
        self.additions.variable(variable).or_else(|| self.search.chosen_value(variable))
    }

    fn application(&self, function: Function, args: &[Value]) -> Option<Value> {
        self.additions.application(function, args)
    }
}
