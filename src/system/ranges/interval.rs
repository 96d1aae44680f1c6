//! Closed intervals, and what range analysis needs of them beyond their arithmetic.
//!
//! Invariant: an interval is not empty. An operation whose result may be gives an `Option`.

use crate::term::{IntervalOf, Rational};

/// An end with more bits than this is rounded outwards, or feedback would lengthen it for ever.
const LONGEST_END: u64 = 96;
/// The significant bits that such an end keeps.
const ROUNDED_BITS: u64 = 40;
/// An end beyond two to this power is forgotten, and one nearer to 0 than its inverse is widened.
const LARGEST_EXPONENT: u64 = 600;

/// An interval whose finite ends are members.
pub type Interval = IntervalOf<Rational>;

/// A short number that is not below `end`, unless `end` is huge.
fn shortened_upwards(end: Rational) -> Option<Rational> {
    if end.bits() <= LONGEST_END {
        return Some(end);
    }
    let numerator_bits = end.numerator().bits();
    let denominator_bits = end.denominator().bits();
    if numerator_bits > denominator_bits + LARGEST_EXPONENT {
        return end.is_negative().then(|| -Rational::power_of_two(LONGEST_END as u32));
    }
    let places = (ROUNDED_BITS + denominator_bits).saturating_sub(numerator_bits);
    let grid = Rational::power_of_two(places.min(LARGEST_EXPONENT) as u32);
    Some(&(&end * &grid).ceil() / &grid)
}

impl Interval {
    pub fn between(low: Rational, high: Rational) -> Interval {
        debug_assert!(low <= high);
        Interval { low: Some(low), high: Some(high) }
    }

    /// The only number in it, if there is just one.
    pub fn as_point(&self) -> Option<&Rational> {
        self.low.as_ref().filter(|_| self.low == self.high)
    }

    /// The low and the high end, if both are finite.
    pub fn ends(&self) -> Option<[&Rational; 2]> {
        Some([self.low.as_ref()?, self.high.as_ref()?])
    }

    pub fn contains(&self, value: &Rational) -> bool {
        self.low.as_ref().is_none_or(|low| low <= value)
            && self.high.as_ref().is_none_or(|high| value <= high)
    }

    pub fn is_within(&self, other: &Interval) -> bool {
        self.hull(other) == *other
    }

    /// The least interval around those that are there.
    pub fn hull_of(parts: impl IntoIterator<Item = Option<Interval>>) -> Option<Interval> {
        parts.into_iter().flatten().reduce(|a, b| a.hull(&b))
    }

    /// The numbers in both, if there are any.
    pub fn meet(&self, other: &Interval) -> Option<Interval> {
        self.intersection(other).unless_empty()
    }

    /// The least interval with the same integers, if there are any.
    pub fn integers(&self) -> Option<Interval> {
        let low = self.low.as_ref().map(Rational::ceil);
        let high = self.high.as_ref().map(Rational::floor);
        Interval { low, high }.unless_empty()
    }

    fn unless_empty(self) -> Option<Interval> {
        (!self.is_empty()).then_some(self)
    }

    /// The inverses of its numbers other than 0, and 0 if it holds that.
    pub fn reciprocal(&self) -> Interval {
        let inverse = |end: &Option<Rational>| match end {
            None => Some(Rational::ZERO),
            Some(end) => (!end.is_zero()).then(|| end.reciprocal()),
        };
        if self.is_positive() || self.is_negative() {
            return Interval { low: inverse(&self.high), high: inverse(&self.low) };
        }
        Interval {
            low: self.is_nonnegative().then_some(Rational::ZERO),
            high: self.is_nonpositive().then_some(Rational::ZERO),
        }
    }

    /// Its numbers, each rounded down.
    pub fn floor(&self) -> Interval {
        Interval {
            low: self.low.as_ref().map(Rational::floor),
            high: self.high.as_ref().map(Rational::floor),
        }
    }

    /// An interval around this one whose ends are short.
    pub fn shortened(self) -> Interval {
        Interval {
            low: self.low.and_then(|low| shortened_upwards(-low)).map(|low| -low),
            high: self.high.and_then(shortened_upwards),
        }
    }
}
