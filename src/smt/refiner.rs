//! The seam for theories that work by lemmas on demand (de Moura and Rueß, SAT 2002).
//!
//! The encoder leaves a theory's terms free: to the search they are variables. Each model that
//! the search finds is a [`Candidate`], which the theory's [`Refiner`] accepts, or rejects with
//! lemmas. A new theory adds a variant to [`Theory`], and nothing else here or in the encoder.
//!
//! Invariant: every lemma is valid, so `unsat` is right whatever a refiner does or omits.

use super::applications::Applications;
use super::arrays::Arrays;
use super::conversions::Conversions;
use super::encode::Encoding;
use super::nonlinear::Nonlinear;
use crate::budget::{Budget, Stop};
use crate::term::{Evaluator, FloatOp, Function, Model, Op, Term, TermStore, Valuation, Value};

/// The theories that have a refiner. A candidate goes to them in this order, and no further than
/// the first that rejects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theory {
    /// First, because it gives arrays the values that functions read.
    Arrays,
    Functions,
    /// Between floats and numbers.
    Conversions,
    /// Last, because it may replace the model, and then checks all of it by evaluation.
    Nonlinear,
}

impl Theory {
    /// The theory that gives a node its meaning, unless the encoder defines the node in full.
    pub fn of(terms: &TermStore, node: Term) -> Option<Theory> {
        match terms.op(node) {
            Op::Array(_) => Some(Theory::Arrays),
            Op::Ite | Op::Equal if terms.shape(terms.args(node)[1]).is_some() => {
                Some(Theory::Arrays)
            }
            Op::Float(FloatOp::ToReal | FloatOp::FromNumber(..)) => Some(Theory::Conversions),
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
            | Op::Float(_)
            | Op::Bits(_) => None,
        }
    }

    /// A solver makes its refiner when it meets the theory's first term.
    pub fn refiner(self) -> Box<dyn Refiner> {
        match self {
            Theory::Arrays => Box::<Arrays>::default(),
            Theory::Conversions => Box::new(Conversions),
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

/// A free term, with the values that the search gave to it and to its arguments. The search gives
/// an array none: see [`Candidate::argument`] and [`Candidate::result`].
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

    /// The value of a sample's argument, of any sort.
    pub fn argument(&mut self, terms: &TermStore, sample: &Sample, position: usize) -> Value {
        let arg = terms.args(sample.term)[position];
        if terms.shape(arg).is_some() {
            self.value(terms, arg)
        } else {
            sample.args[position].clone()
        }
    }

    /// The value of a sample, of any sort.
    pub fn result(&mut self, terms: &TermStore, sample: &Sample) -> Value {
        let is_array = terms.shape(sample.term).is_some();
        if is_array { self.value(terms, sample.term) } else { sample.value.clone() }
    }

    /// Gives an array its value, before anything that depends on it is evaluated.
    pub fn set(&mut self, terms: &TermStore, array: Term, value: Value) {
        if terms.is_variable(array) {
            self.additions.variables.insert(array, value.clone());
        }
        self.evaluator.assign(array, value);
    }

    /// Whether a formula holds, given what the search chose for the free terms.
    pub fn holds(&mut self, terms: &TermStore, formula: Term) -> bool {
        self.value(terms, formula).is_true()
    }

    /// The formulas that the query asks to hold together, without any lemma.
    pub fn query(&self, terms: &mut TermStore) -> Vec<Term> {
        self.encoding.query(terms)
    }

    /// Whether the solver's user can take a model in which a variable is irrational.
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
