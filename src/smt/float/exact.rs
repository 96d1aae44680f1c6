//! The results of operations on floats before they are rounded, as terms over the reals, with the
//! cases in which IEEE 754 gives an infinity or NaN.

use super::Interval;
use crate::term::{Rational, Relation, Rounding, Term, TermStore};

/// The special values that a float may have. At most one of these formulas holds.
#[derive(Clone, Copy)]
pub struct Specials {
    pub is_nan: Term,
    /// +infinity.
    pub is_top: Term,
    /// -infinity.
    pub is_bottom: Term,
}

/// What stands for a float.
#[derive(Clone, Copy)]
pub struct Number {
    pub value: Term,
    pub specials: Specials,
}

impl Specials {
    pub fn is_infinite(self, terms: &mut TermStore) -> Term {
        terms.or(self.is_top, self.is_bottom)
    }
}

/// The result of an operation before it is rounded.
pub struct Exact {
    pub mode: Rounding,
    /// It counts unless the result is special; for a root, it is the radicand.
    pub value: Term,
    pub specials: Specials,
    pub shape: Shape,
}

/// What more is known of an exact result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// It is a float, unless it overflows.
    Exact,
    /// It is the sum of these two floats.
    Sum([Term; 2]),
    /// It is a float times a power of two below 1.
    Halved,
    Integer,
    Root,
    Other,
}

impl Shape {
    /// The shape of a float times `factor`, if that is a constant.
    pub fn scaled_by(factor: Option<Rational>) -> Shape {
        let is_power = |n: &Rational| n.to_bigint().magnitude().count_ones() == 1;
        match factor {
            Some(factor) if factor.is_integer() && is_power(&factor) => Shape::Exact,
            Some(factor)
                if factor.numerator().abs().is_one() && is_power(&factor.denominator()) =>
            {
                Shape::Halved
            }
            _ => Shape::Other,
        }
    }
}

pub fn sum(terms: &mut TermStore, mode: Rounding, a: Number, b: Number) -> Exact {
    let is_top = terms.or(a.specials.is_top, b.specials.is_top);
    let is_bottom = terms.or(a.specials.is_bottom, b.specials.is_bottom);
    let cancels = terms.and(is_top, is_bottom);
    let is_nan = terms.any([a.specials.is_nan, b.specials.is_nan, cancels]);
    let [is_top, is_bottom] = [is_top, is_bottom].map(|case| terms.and(case, !is_nan));
    let specials = Specials { is_nan, is_top, is_bottom };
    Exact { mode, value: terms.add(a.value, b.value), specials, shape: Shape::Other }
}

/// The exact product, whose value counts only if it is not special.
pub fn product(terms: &mut TermStore, a: Number, b: Number) -> Number {
    let infinities = [a, b].map(|factor| factor.specials.is_infinite(terms));
    let [zeros, signs] = [Relation::Equal, Relation::Less].map(|relation| {
        [a, b].map(|factor| terms.compare_to(factor.value, relation, &Rational::ZERO))
    });
    let invalid = [terms.and(infinities[0], zeros[1]), terms.and(infinities[1], zeros[0])];
    let is_nan = terms.any([a.specials.is_nan, b.specials.is_nan, invalid[0], invalid[1]]);
    let is_infinite = terms.any(infinities);
    let specials = signed_infinity(terms, is_nan, is_infinite, signs);
    Number { value: terms.multiply(a.value, b.value), specials }
}

/// The special values of a product or quotient of operands with these signs.
pub fn signed_infinity(
    terms: &mut TermStore,
    is_nan: Term,
    is_infinite: Term,
    signs: [Term; 2],
) -> Specials {
    let is_negative = terms.xor(signs[0], signs[1]);
    let [is_top, is_bottom] =
        [!is_negative, is_negative].map(|sign| terms.all([is_infinite, sign, !is_nan]));
    Specials { is_nan, is_top, is_bottom }
}

/// The special values of `range` that `value` stands for.
pub fn specials_of(terms: &mut TermStore, value: Term, range: &Interval) -> Specials {
    let format = range.format;
    let mut is = |ordinal: Rational| match range.contains(&ordinal) {
        true => terms.compare_to(value, Relation::Equal, &format.real(&ordinal)),
        false => Term::FALSE,
    };
    Specials {
        is_nan: is(format.nan()),
        is_top: is(format.infinity()),
        is_bottom: is(format.negate(&format.infinity())),
    }
}

/// That `value` lies between the finite members of `range`.
pub fn lies_in(terms: &mut TermStore, value: Term, range: &Interval) -> Term {
    let finite = range.finite_part();
    if !finite.has_numbers() {
        return Term::FALSE;
    }
    let is_below = terms.compare_to(value, Relation::Less, &range.format.real(&finite.low));
    let is_at_most = terms.compare_to(value, Relation::AtMost, &range.format.real(&finite.high));
    terms.and(!is_below, is_at_most)
}

/// The integer that `value` rounds to in a directed mode.
pub fn integral(terms: &mut TermStore, mode: Rounding, value: Term) -> Term {
    let negated = terms.negate(value);
    let [floor, opposite] = [value, negated].map(|number| terms.floor(number));
    let ceiling = terms.negate(opposite);
    let goes_up = match mode {
        Rounding::TowardsZero => terms.compare_to(value, Relation::Less, &Rational::ZERO),
        _ => (mode == Rounding::Up).into(),
    };
    terms.ite(goes_up, ceiling, floor)
}
