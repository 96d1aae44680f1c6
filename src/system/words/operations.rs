//! For each operation on words, an integer that is congruent to its result.
//!
//! A mask is a sum of bit fields, and a field is a quotient and a remainder by powers of two.

use super::{Bounded, Translation};
use crate::system::ranges::Interval;
use crate::term::{BitOp, Rational, Relation, Sort, Term};

/// A mask with more runs of ones than this is about bits, not numbers.
const MOST_FIELDS: usize = 4;
/// A shift by a variable has a case for each distance, up to this width.
const WIDEST_VARIABLE_SHIFT: u32 = 64;

const ONE: Rational = Rational::ONE;
const MINUS_ONE: Rational = Rational::MINUS_ONE;

impl Translation {
    pub(super) fn operation(
        &mut self,
        op: BitOp,
        first: Term,
        last: Term,
        width: u32,
    ) -> Option<Bounded> {
        use BitOp::*;
        let [a, b] = [first, last].map(|word| self.words[&word].clone());
        Some(match op {
            Add => self.sum([(a, ONE), (b, ONE)]),
            Subtract => self.sum([(a, ONE), (b, MINUS_ONE)]),
            Negate => self.sum([(a, MINUS_ONE)]),
            Not => {
                let one = self.constant(ONE);
                self.sum([(a, MINUS_ONE), (one, MINUS_ONE)])
            }
            Multiply => match (a.range.as_point().cloned(), b.range.as_point().cloned()) {
                (Some(factor), _) => self.sum([(b, factor)]),
                (_, Some(factor)) => self.sum([(a, factor)]),
                _ => {
                    let ([a], [b]) = (self.values([first]), self.values([last]));
                    self.product(&a, &b)
                }
            },
            Concat => {
                let low_part = self.value(last, false);
                self.sum([(a, Rational::power_of_two(self.terms.width(last))), (low_part, ONE)])
            }
            ZeroExtend(_) => self.value(first, false),
            SignExtend(_) => self.value(first, true),
            Extract { low, .. } => self.quotient(&a, &Rational::power_of_two(low)),
            ShiftLeft | LogicalShiftRight | ArithmeticShiftRight => {
                self.shift(op, first, last, width)?
            }
            UnsignedDivide | UnsignedRemainder | SignedDivide | SignedRemainder | SignedModulo => {
                self.division(op, first, last)?
            }
            And | Or | Xor => match [first, last].map(|word| self.terms.as_constant(word).cloned())
            {
                [_, Some(mask)] => self.with_mask(op, first, &mask, width)?,
                [Some(mask), _] => self.with_mask(op, last, &mask, width)?,
                _ if !self.are_apart(&a, &b) && !self.are_apart(&b, &a) => return None,
                _ if op == And => self.constant(Rational::ZERO),
                _ => self.sum([(a, ONE), (b, ONE)]),
            },
            UnsignedLess | SignedLess | ToNatural | FromInteger(_) => return None,
        })
    }

    fn shift(&mut self, op: BitOp, word: Term, distance: Term, width: u32) -> Option<Bounded> {
        let number = match op {
            BitOp::ShiftLeft => self.words[&word].clone(),
            _ => self.value(word, op == BitOp::ArithmeticShiftRight),
        };
        let shifted = |this: &mut Self, places: u32| match op {
            BitOp::ShiftLeft => this.sum([(number.clone(), Rational::power_of_two(places))]),
            _ => this.quotient(&number, &Rational::power_of_two(places)),
        };
        let distance = self.value(distance, false);
        if let Some(places) = distance.range.as_point() {
            return Some(shifted(self, places.min(&i64::from(width).into()).to_i64()? as u32));
        }
        if width > WIDEST_VARIABLE_SHIFT {
            return None;
        }
        self.is_linear = false;
        let mut result = shifted(self, width);
        for places in (0..width).filter(|&own| distance.range.contains(&i64::from(own).into())) {
            let number = i64::from(places).into();
            let is_meant = self.terms.compare_to(distance.term, Relation::Equal, &number);
            let case = shifted(self, places);
            result = self.choice(is_meant, case, result);
        }
        Some(result)
    }

    fn division(&mut self, op: BitOp, first: Term, last: Term) -> Option<Bounded> {
        let signed = !matches!(op, BitOp::UnsignedDivide | BitOp::UnsignedRemainder);
        let [dividend, divisor] = [first, last].map(|word| self.value(word, signed));
        if op == BitOp::SignedModulo {
            return divisor.range.is_positive().then(|| self.remainder(&dividend, &divisor));
        }
        // Both round towards zero, so they are taken of the dividend's size and get its sign.
        let of_size = |this: &mut Self, size: &Bounded| match op {
            BitOp::UnsignedRemainder | BitOp::SignedRemainder => this.remainder(size, &divisor),
            _ => this.word_quotient(size, &divisor),
        };
        let sizes = Interval::at_least(Rational::ZERO);
        let signs = [ONE, MINUS_ONE].map(|sign| {
            let size = self.sum([(dividend.clone(), sign.clone())]);
            let size = Bounded { range: size.range.meet(&sizes)?, ..size };
            let result = of_size(self, &size);
            Some(self.sum([(result, sign)]))
        });
        match signs {
            [Some(positive), Some(negative)] if !dividend.range.is_nonnegative() => {
                let is_negative =
                    self.terms.compare_to(dividend.term, Relation::Less, &Rational::ZERO);
                Some(self.choice(is_negative, negative, positive))
            }
            [positive, negative] => positive.or(negative),
        }
    }

    /// The quotient of a number that is not negative; -1 for a zero divisor.
    fn word_quotient(&mut self, size: &Bounded, divisor: &Bounded) -> Bounded {
        if let Some(constant) = divisor.range.as_point().filter(|own| own.is_positive()) {
            return self.quotient(size, constant);
        }
        self.is_linear &= divisor.range.as_point().is_some();
        let least = if divisor.range.is_nonnegative() { Rational::ZERO } else { MINUS_ONE };
        let range = size.range.times(&Interval::between(least, ONE));
        let quotient = Bounded { term: self.terms.divide(size.term, divisor.term), range };
        let by_zero = self.terms.compare_to(divisor.term, Relation::Equal, &Rational::ZERO);
        let all_ones = self.constant(MINUS_ONE);
        self.choice(by_zero, all_ones, quotient)
    }

    /// The Euclidean remainder. If the divisor may be 0, the number must not be negative.
    fn remainder(&mut self, number: &Bounded, divisor: &Bounded) -> Bounded {
        self.is_linear &= divisor.range.as_point().is_some();
        let high = match &divisor.range.high {
            Some(high) if divisor.range.is_positive() => Some(high - &ONE),
            _ => number.range.high.clone(),
        };
        let range = Interval { low: Some(Rational::ZERO), high };
        Bounded { term: self.terms.modulo(number.term, divisor.term), range }
    }

    /// A bitwise operation on a word and a constant.
    fn with_mask(&mut self, op: BitOp, word: Term, mask: &Rational, width: u32) -> Option<Bounded> {
        let constant = self.constant(mask.clone());
        if op == BitOp::Xor && *mask == Rational::power_of_two(width - 1) {
            return Some(self.sum([(self.words[&word].clone(), ONE), (constant, ONE)]));
        }
        self.is_linear = false;
        if op == BitOp::And {
            return self.fields(word, mask, true, width);
        }
        let outside = self.fields(word, mask, false, width)?;
        let inside = match op {
            BitOp::Xor => self.fields(word, mask, true, width)?,
            _ => self.constant(Rational::ZERO),
        };
        Some(self.sum([(outside, ONE), (constant, ONE), (inside, MINUS_ONE)]))
    }

    /// The bits of `word` at which `mask` has the bit `kept`, in their places.
    fn fields(&mut self, word: Term, mask: &Rational, kept: bool, width: u32) -> Option<Bounded> {
        let (number, mask) = (self.words[&word].clone(), mask.to_bigint());
        let is_kept = |position: u32| position < width && mask.bit(position.into()) == kept;
        let starts = (0..width).filter(|&at| is_kept(at) && (at == 0 || !is_kept(at - 1)));
        let starts: Vec<u32> = starts.collect();
        let mut parts = Vec::new();
        for &start in (starts.len() <= MOST_FIELDS).then_some(&starts)? {
            let length = (start..).take_while(|&position| is_kept(position)).count() as u32;
            let weight = Rational::power_of_two(start);
            let above = self.quotient(&number, &weight);
            parts.push((self.wrapped(above, length, false), weight));
        }
        Some(self.sum(parts))
    }

    /// Whether all the bits of `low` lie below the lowest that `high` can have.
    fn are_apart(&self, high: &Bounded, low: &Bounded) -> bool {
        let form = self.terms.linear(high.term);
        let zeros = form.content().gcd(&form.constant).to_bigint().trailing_zeros();
        zeros.is_none_or(|zeros| low.range.is_within(&super::range_of(zeros as u32, false)))
    }

    pub(super) fn constant(&mut self, value: Rational) -> Bounded {
        Bounded { term: self.terms.number(Sort::Int, value.clone()), range: Interval::point(value) }
    }

    pub(super) fn choice(&mut self, condition: Term, a: Bounded, b: Bounded) -> Bounded {
        Bounded { term: self.terms.ite(condition, a.term, b.term), range: a.range.hull(&b.range) }
    }

    fn product(&mut self, a: &Bounded, b: &Bounded) -> Bounded {
        self.is_linear = false;
        let range = if a.term == b.term { a.range.power(2) } else { a.range.times(&b.range) };
        Bounded { term: self.terms.multiply(a.term, b.term), range }
    }

    /// The quotient by a positive number, rounded down.
    fn quotient(&mut self, number: &Bounded, divisor: &Rational) -> Bounded {
        let constant = self.terms.number(Sort::Int, divisor.clone());
        let range = number.range.scaled(&divisor.reciprocal()).floor();
        Bounded { term: self.terms.divide(number.term, constant), range }
    }

    /// `Σ factor * number`.
    fn sum(&mut self, parts: impl AsRef<[(Bounded, Rational)]>) -> Bounded {
        let mut range = Interval::point(Rational::ZERO);
        let parts = parts.as_ref().iter();
        parts.clone().for_each(|(number, factor)| range.add_scaled(factor, &number.range));
        let parts = parts.map(|(number, factor)| (number.term, factor));
        let linear = self.terms.combine(parts, Rational::ZERO);
        Bounded { term: self.terms.sum(Sort::Int, &linear), range }
    }
}
