//! Looking into terms and solvers.

use crate::budget::{Budget, Stop};
use crate::interp;
use crate::smt::Observer;
use crate::smtlib::Symbols;
use crate::solver::Solver;
use crate::term::{BitOp, Function, Op, Rational, Relation, Term, TermStore};

/// The top of a term. Constructors normalise, so `or` is a negated `and`, and `a <= b` compares
/// `a - b` with a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum View<'a> {
    /// True or false.
    Truth(bool),
    /// A number, or the unsigned value of a word.
    Constant(&'a Rational),
    /// A free variable.
    Variable,
    /// The negation of a term that is no negation.
    Not(Term),
    /// The conjunction of two or more terms.
    And(&'a [Term]),
    /// The exclusive or of two terms.
    Xor(Term, Term),
    /// A condition, the value if it holds, and the value if not.
    Ite(Term, Term, Term),
    /// A linear sum.
    Sum {
        /// The summands, of which none is constant.
        terms: &'a [Term],
        /// The coefficient of each.
        coefficients: &'a [Rational],
        /// What is added to them.
        constant: &'a Rational,
    },
    /// A number in some relation to a constant.
    Compare(Term, Relation, &'a Rational),
    /// The product of two numbers, neither constant.
    Product(Term, Term),
    /// Equality of two terms that are neither numbers nor truth values.
    Equal(Term, Term),
    /// An operation on words.
    Bits(BitOp, &'a [Term]),
    /// An uninterpreted function at some arguments.
    Apply(Function, &'a [Term]),
    /// Any other operator, with its arguments. [`to_smtlib`] names it.
    Other(&'a [Term]),
}

/// What `term` is made of.
pub fn view(terms: &TermStore, term: Term) -> View<'_> {
    if let Some(truth) = term.as_bool() {
        return View::Truth(truth);
    }
    if term.is_negated() {
        return View::Not(!term);
    }
    match (terms.op(term), terms.args(term), terms.numbers(term)) {
        (Op::Constant, _, [value]) => View::Constant(value),
        (Op::Variable(_), ..) => View::Variable,
        (Op::And, args, _) => View::And(args),
        (Op::Xor, &[a, b], _) => View::Xor(a, b),
        (Op::Ite, &[condition, a, b], _) => View::Ite(condition, a, b),
        (Op::Sum, terms, [coefficients @ .., constant]) => {
            View::Sum { terms, coefficients, constant }
        }
        (Op::Compare(relation), &[side], [bound]) => View::Compare(side, relation, bound),
        (Op::Product, &[a, b], _) => View::Product(a, b),
        (Op::Equal, &[a, b], _) => View::Equal(a, b),
        (Op::Bits(op), args, _) => View::Bits(op, args),
        (Op::Apply(function), args, _) => View::Apply(function, args),
        (_, args, _) => View::Other(args),
    }
}

/// `term` in SMT-LIB. A variable that `name` does not know gets a number.
pub fn to_smtlib(terms: &TermStore, term: Term, name: &dyn Fn(Term) -> Option<String>) -> String {
    let mut symbols = Symbols::default();
    for variable in terms.variables_of([term]) {
        name(variable).into_iter().for_each(|own| symbols.name_variable(variable, &own));
    }
    symbols.term(terms, term)
}

/// Model-based projection: literals over the variables to `keep` that hold in the model which
/// `solver` has just found, and under which the others have values that satisfy `formulas`. Those
/// must hold in that model.
pub fn project(
    terms: &mut TermStore,
    solver: &mut Solver,
    formulas: &[Term],
    keep: &dyn Fn(Term) -> bool,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    interp::project(terms, formulas, &mut |terms, term| solver.0.value(terms, term), keep, budget)
}

/// Tells `observer` of every later call of `solver`.
pub fn observe(solver: &mut Solver, observer: Box<dyn Observer>) {
    solver.0.observe(observer);
}
