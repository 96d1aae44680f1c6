//! Constructors for sums, products, division and comparisons.
//!
//! Linear arithmetic is kept as flat sums. A comparison is scaled to coprime integer coefficients,
//! and over integers its bound is rounded, so that all bounds on one linear form share one
//! left-hand side.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{Linear, Op, Rational, Sort, Term, TermStore};

/// A longer sum stays one operand of the sums that use it. Copying it into each would make a
/// chain of additions quadratic.
const LONGEST_INLINED_SUM: usize = 48;

/// How the left side of a comparison relates to the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    /// `<=`
    AtMost,
    /// `<`. Among integers it is stored as `AtMost`.
    Less,
    /// `=`
    Equal,
}

impl Relation {
    /// Whether `a` is so related to `b`.
    #[inline]
    pub fn holds(self, a: &Rational, b: &Rational) -> bool {
        match self {
            Relation::AtMost => a <= b,
            Relation::Less => a < b,
            Relation::Equal => a == b,
        }
    }

    /// Whether two numbers in this `order` are so related.
    pub fn admits(self, order: Ordering) -> bool {
        match self {
            Relation::AtMost => order.is_le(),
            Relation::Less => order.is_lt(),
            Relation::Equal => order.is_eq(),
        }
    }
}

impl TermStore {
    /// The constant `value` of sort `Int` or `Real`.
    pub fn number(&mut self, sort: Sort, value: Rational) -> Term {
        self.intern(Op::Constant, sort, &[], &[value])
    }

    /// An integer constant.
    pub fn integer(&mut self, value: i64) -> Term {
        self.number(Sort::Int, value.into())
    }

    /// A numeric term as a linear expression over its operands, one level deep.
    pub(crate) fn linear(&self, term: Term) -> Linear {
        match (self.op(term), self.numbers(term).split_last()) {
            (Op::Constant | Op::Sum, Some((constant, coefficients))) => {
                let monomials = self.args(term).iter().copied().zip(coefficients.iter().cloned());
                Linear::new(monomials.collect(), constant.clone())
            }
            _ => Linear::from_key(term),
        }
    }

    /// `Σ factor * term + constant`, with short sums among the terms flattened.
    pub(crate) fn combine<'a>(
        &self,
        parts: impl IntoIterator<Item = (Term, &'a Rational)>,
        mut constant: Rational,
    ) -> Linear {
        let mut monomials = Vec::new();
        for (term, factor) in parts {
            let args = self.args(term);
            match (self.op(term), self.numbers(term).split_last()) {
                (Op::Constant | Op::Sum, Some((offset, coefficients)))
                    if args.len() <= LONGEST_INLINED_SUM =>
                {
                    constant.add_product(factor, offset);
                    monomials.extend(args.iter().zip(coefficients).map(|(&a, c)| (a, c * factor)));
                }
                _ => monomials.push((term, factor.clone())),
            }
        }
        Linear::new(monomials, constant)
    }

    /// The term of `sort` for a linear expression whose keys are not constants.
    pub(crate) fn sum(&mut self, sort: Sort, linear: &Linear) -> Term {
        match linear.monomials() {
            [] => self.number(sort, linear.constant.clone()),
            [(only, factor)]
                if factor.is_one() && linear.constant.is_zero() && self.sort(*only) == sort =>
            {
                *only
            }
            monomials => {
                let args: SmallVec<[Term; 8]> = linear.keys().collect();
                let coefficients = monomials.iter().map(|monomial| monomial.1.clone());
                let numbers: SmallVec<[Rational; 8]> =
                    coefficients.chain([linear.constant.clone()]).collect();
                self.intern(Op::Sum, sort, &args, &numbers)
            }
        }
    }

    /// `Int` if all the terms are integers, else `Real`.
    pub(crate) fn common_sort(&self, terms: impl IntoIterator<Item = Term>) -> Sort {
        if terms.into_iter().all(|term| self.sort(term) == Sort::Int) {
            Sort::Int
        } else {
            Sort::Real
        }
    }

    /// The sum of any number of terms.
    pub fn add_all(&mut self, terms: &[Term]) -> Term {
        let one = Rational::ONE;
        let linear = self.combine(terms.iter().map(|&term| (term, &one)), Rational::ZERO);
        self.sum(self.common_sort(terms.iter().copied()), &linear)
    }

    /// `a + b`.
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.add_all(&[a, b])
    }

    /// `a - b` as a linear expression.
    pub(crate) fn difference(&self, a: Term, b: Term) -> Linear {
        self.combine([(a, &Rational::ONE), (b, &Rational::MINUS_ONE)], Rational::ZERO)
    }

    /// `a - b`.
    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        self.sum(self.common_sort([a, b]), &self.difference(a, b))
    }

    /// `-a`.
    pub fn negate(&mut self, a: Term) -> Term {
        self.scale(&Rational::MINUS_ONE, a)
    }

    /// `factor * a`; real unless both are integers.
    pub fn scale(&mut self, factor: &Rational, a: Term) -> Term {
        let sort = if factor.is_integer() { self.sort(a) } else { Sort::Real };
        self.sum(sort, &self.combine([(a, factor)], Rational::ZERO))
    }

    /// A number as a real.
    pub fn as_real(&mut self, a: Term) -> Term {
        self.sum(Sort::Real, &self.linear(a))
    }

    /// `a * b`; nonlinear unless one is constant.
    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        let sort = self.common_sort([a, b]);
        let linear = match (self.as_constant(a), self.as_constant(b)) {
            (Some(factor), _) => self.combine([(b, factor)], Rational::ZERO),
            (_, Some(factor)) => self.combine([(a, factor)], Rational::ZERO),
            _ => return self.intern(Op::Product, sort, &[a.min(b), a.max(b)], &[]),
        };
        self.sum(sort, &linear)
    }

    /// `a / b` if either is real, else the Euclidean `a div b`. It is 0 when `b` is 0; a language
    /// that leaves that case open must test for it.
    pub fn divide(&mut self, a: Term, b: Term) -> Term {
        let sort = self.common_sort([a, b]);
        let Some(divisor) = self.as_constant(b).cloned() else {
            return self.intern(Op::Quotient, sort, &[a, b], &[]);
        };
        if sort == Sort::Real {
            return self.sum(sort, &self.combine([(a, &divisor.reciprocal())], Rational::ZERO));
        }
        let quotient = self.floor_of(self.linear(a).scaled(&divisor.abs().reciprocal()));
        if divisor.is_negative() { self.negate(quotient) } else { quotient }
    }

    /// The Euclidean `a mod b` of integers; `a` when `b` is 0.
    pub fn modulo(&mut self, a: Term, b: Term) -> Term {
        let quotient = self.divide(a, b);
        let multiple = self.multiply(b, quotient);
        self.subtract(a, multiple)
    }

    /// The greatest integer not above `a`.
    pub fn floor(&mut self, a: Term) -> Term {
        self.floor_of(self.linear(a))
    }

    /// The floor of a linear expression. Whole summands move out, so that `(x + 1) div 2` and
    /// `(x + 3) div 2` share a node.
    pub(crate) fn floor_of(&mut self, linear: Linear) -> Term {
        let (whole, rest): (Vec<_>, Vec<_>) = linear
            .monomials()
            .iter()
            .cloned()
            .partition(|(key, factor)| factor.is_integer() && self.sort(*key) == Sort::Int);
        let mut outside = Linear::new(whole, linear.constant.floor());
        if !rest.is_empty() {
            let inside = Linear::new(rest, &linear.constant - &outside.constant);
            let argument = self.sum(Sort::Real, &inside);
            outside
                .add_monomial(self.intern(Op::Floor, Sort::Int, &[argument], &[]), &Rational::ONE);
        }
        self.sum(Sort::Int, &outside)
    }

    /// The left side of a comparison less the right, whether or not `atom` is negated.
    pub(crate) fn atom_form(&self, atom: Term) -> Linear {
        debug_assert!(matches!(self.op(atom), Op::Compare(_)));
        let mut form = self.linear(self.args(atom)[0]);
        form.constant -= &self.numbers(atom)[0];
        form
    }

    /// A literal as `form relation 0`, unless it is no comparison or says that two numbers differ.
    pub(crate) fn as_constraint(&self, literal: Term) -> Option<(Linear, Relation)> {
        let Op::Compare(relation) = self.op(literal) else { return None };
        let left = self.args(literal)[0];
        let mut form = self.atom_form(literal);
        if !literal.is_negated() {
            return Some((form, relation));
        }
        form.scale(&Rational::MINUS_ONE);
        match relation {
            Relation::Equal => None,
            Relation::Less => Some((form, Relation::AtMost)),
            Relation::AtMost if self.sort(left) == Sort::Real => Some((form, Relation::Less)),
            Relation::AtMost => {
                form.constant += &Rational::ONE;
                Some((form, Relation::AtMost))
            }
        }
    }

    /// `a <= b`.
    pub fn at_most(&mut self, a: Term, b: Term) -> Term {
        self.compare(a, Relation::AtMost, b)
    }

    /// `a < b`.
    pub fn less(&mut self, a: Term, b: Term) -> Term {
        self.compare(a, Relation::Less, b)
    }

    /// `a relation b`.
    pub(crate) fn compare(&mut self, a: Term, relation: Relation, b: Term) -> Term {
        match self.as_constant(b).cloned() {
            Some(bound) => self.compare_to(a, relation, &bound),
            None => self.compare_to_zero(self.difference(a, b), relation),
        }
    }

    /// `a relation bound`.
    pub(crate) fn compare_to(&mut self, a: Term, relation: Relation, bound: &Rational) -> Term {
        match self.op(a) {
            Op::Constant => relation.holds(&self.numbers(a)[0], bound).into(),
            Op::Sum => {
                let mut linear = self.linear(a);
                linear.constant -= bound;
                self.compare_to_zero(linear, relation)
            }
            _ => self.bound_atom(a, relation, bound.clone()),
        }
    }

    /// `linear relation 0`.
    pub(crate) fn compare_to_zero(&mut self, mut linear: Linear, relation: Relation) -> Term {
        let Some((_, leading)) = linear.monomials().first() else {
            return relation.holds(&linear.constant, &Rational::ZERO).into();
        };
        let flipped = leading.is_negative();
        let factor = linear.content().reciprocal();
        linear.scale(&if flipped { -factor } else { factor });
        let bound = -std::mem::take(&mut linear.constant);
        let left = self.sum(self.common_sort(linear.keys()), &linear);
        if self.op(left) == Op::Sum && linear.monomials().len() == 1 {
            // A long sum that stayed an operand is not in normal form yet.
            return self.compare_flipped(left, relation, &bound, flipped);
        }
        match (relation, flipped) {
            (Relation::AtMost, true) => !self.bound_atom(left, Relation::Less, bound),
            (Relation::Less, true) => !self.bound_atom(left, Relation::AtMost, bound),
            _ => self.bound_atom(left, relation, bound),
        }
    }

    /// `a relation bound`, or `bound relation a` if `flipped`.
    fn compare_flipped(
        &mut self,
        a: Term,
        relation: Relation,
        bound: &Rational,
        flipped: bool,
    ) -> Term {
        let mut linear = self.linear(a);
        linear.constant -= bound;
        if flipped {
            linear.scale(&Rational::MINUS_ONE);
        }
        self.compare_to_zero(linear, relation)
    }

    /// The atom for a left side in normal form.
    fn bound_atom(&mut self, left: Term, relation: Relation, bound: Rational) -> Term {
        let (relation, bound) = match (self.sort(left), relation) {
            (Sort::Int, Relation::Equal) if !bound.is_integer() => return Term::FALSE,
            (Sort::Int, Relation::AtMost) => (relation, bound.floor()),
            (Sort::Int, Relation::Less) => (Relation::AtMost, &bound.ceil() - &Rational::ONE),
            _ => (relation, bound),
        };
        self.intern(Op::Compare(relation), Sort::Bool, &[left], &[bound])
    }
}
