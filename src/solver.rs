//! The SMT solver: terms, incremental queries, interpolation and quantifier elimination.
//!
//! ```
//! use lustrate::solver::{Answer, Budget, Solver, Sort, TermStore};
//!
//! let (mut terms, mut solver, budget) = (TermStore::new(), Solver::new(), Budget::unlimited());
//! let (x, six) = (terms.variable(Sort::Int), terms.integer(6));
//! let twice = terms.add(x, x);
//! let goal = terms.equal(twice, six);
//! assert_eq!(solver.check(&mut terms, &[goal], &budget)?, Answer::Sat);
//! assert_eq!(solver.value(&terms, x).number().to_i64(), Some(3));
//! # Ok::<(), lustrate::solver::Stop>(())
//! ```
//!
//! The constructors of terms expect well-sorted arguments from the same store. Given others, they
//! or the solver may panic.

pub use crate::budget::{Budget, Interrupter, Stop};
pub use crate::interp::{eliminate, sequence_interpolants};
use crate::smt;
pub use crate::smt::{Answer, Statistics};
use crate::term;
pub use crate::term::{BitOp, Function, Rational, Sort, Term, TermStore};

/// The value of a term.
// The solver's own values grow with its theories. Users match on these, so they do not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// A number, the unsigned value of a word, or the index of an element of an opaque sort.
    Number(Rational),
}

impl Value {
    /// False or zero: the value of whatever a model leaves open.
    pub fn default_of(sort: Sort) -> Value {
        if sort == Sort::Bool { Value::Bool(false) } else { Value::Number(Rational::ZERO) }
    }

    /// Whether this is the truth value true.
    pub fn is_true(&self) -> bool {
        *self == Value::Bool(true)
    }

    /// The number; truth values count as 0 and 1.
    pub fn number(&self) -> &Rational {
        match self {
            Value::Number(number) => number,
            Value::Bool(truth) => term::Value::number_of(*truth),
        }
    }
}

impl From<Value> for term::Value {
    fn from(value: Value) -> Self {
        match value {
            Value::Bool(truth) => term::Value::Bool(truth),
            Value::Number(number) => term::Value::Number(number),
        }
    }
}

impl Value {
    pub(crate) fn of(value: &term::Value) -> Value {
        match value {
            term::Value::Bool(truth) => Value::Bool(*truth),
            number => Value::Number(number.number().clone()),
        }
    }
}

/// An incremental SMT solver. Its models are rational: a query that has only irrational ones ends
/// with [`Stop::Incomplete`].
///
/// A call that is stopped by its budget leaves the solver usable, but a stopped assertion may
/// hold only in part and must be repeated.
#[derive(Default)]
pub struct Solver(pub(crate) smt::Solver);

impl Solver {
    /// A solver without assertions.
    pub fn new() -> Self {
        Solver::default()
    }

    /// Makes `formula` hold in every later query.
    pub fn assert(
        &mut self,
        terms: &mut TermStore,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.0.assert(terms, formula, budget)
    }

    /// Makes `formula` hold in the queries that assume the Boolean variable `guard`. The others
    /// pay nothing for it.
    pub fn assert_under(
        &mut self,
        terms: &mut TermStore,
        guard: Term,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.0.assert_under(terms, guard, formula, budget)
    }

    /// Makes `guard` false for good, so that what was asserted under it can be deleted.
    pub fn retire(&mut self, guard: Term) {
        self.0.retire(guard);
    }

    /// Decides whether the assertions and `assumptions` can hold together.
    pub fn check(
        &mut self,
        terms: &mut TermStore,
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        self.0.check(terms, assumptions, budget)
    }

    /// What the solver has done so far.
    pub fn statistics(&self) -> Statistics {
        self.0.statistics()
    }

    /// After `Unsat`: assumptions that suffice for that answer, in the order given.
    pub fn core(&self) -> Vec<Term> {
        self.0.core()
    }

    /// After `Sat`, and until the next change: the value of any term in the model.
    pub fn value(&mut self, terms: &TermStore, term: Term) -> Value {
        Value::of(&self.0.value(terms, term))
    }

    /// After `Sat`, and until the next change: whether the model satisfies `formula`.
    pub fn holds(&mut self, terms: &TermStore, formula: Term) -> bool {
        self.0.holds(terms, formula)
    }
}
