//! Closed intervals of exact numbers (Moore, 1966).
//!
//! Invariant: an interval is not empty. An operation whose result may be gives an `Option`.

use crate::term::Rational;

/// An end with more bits than this is rounded outwards, or feedback would lengthen it for ever.
const LONGEST_END: u64 = 96;
/// The significant bits that such an end keeps.
const ROUNDED_BITS: u64 = 40;
/// An end beyond two to this power is forgotten, and one nearer to 0 than its inverse is widened.
const LARGEST_EXPONENT: u64 = 600;

/// The numbers from `low` to `high`. An absent end is infinite, so the default holds every number.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub low: Option<Rational>,
    pub high: Option<Rational>,
}

/// `combine` of two ends, if both are finite.
fn both(
    a: &Option<Rational>,
    b: &Option<Rational>,
    combine: impl FnOnce(&Rational, &Rational) -> Rational,
) -> Option<Rational> {
    Some(combine(a.as_ref()?, b.as_ref()?))
}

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

    pub fn point(value: Rational) -> Interval {
        Interval::between(value.clone(), value)
    }

    pub fn at_most(high: Rational) -> Interval {
        Interval { low: None, high: Some(high) }
    }

    pub fn at_least(low: Rational) -> Interval {
        Interval { low: Some(low), high: None }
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

    pub fn is_positive(&self) -> bool {
        self.low.as_ref().is_some_and(Rational::is_positive)
    }

    pub fn is_negative(&self) -> bool {
        self.high.as_ref().is_some_and(Rational::is_negative)
    }

    pub fn is_nonnegative(&self) -> bool {
        self.low.as_ref().is_some_and(|low| !low.is_negative())
    }

    pub fn is_nonpositive(&self) -> bool {
        self.high.as_ref().is_some_and(|high| !high.is_positive())
    }

    /// The least interval around both.
    pub fn hull(&self, other: &Interval) -> Interval {
        Interval {
            low: both(&self.low, &other.low, |a, b| a.min(b).clone()),
            high: both(&self.high, &other.high, |a, b| a.max(b).clone()),
        }
    }

    /// The least interval around those that are there.
    pub fn hull_of(parts: impl IntoIterator<Item = Option<Interval>>) -> Option<Interval> {
        parts.into_iter().flatten().reduce(|a, b| a.hull(&b))
    }

    /// The numbers in both, if there are any.
    pub fn meet(&self, other: &Interval) -> Option<Interval> {
        let low = self.low.iter().chain(&other.low).max().cloned();
        let high = self.high.iter().chain(&other.high).min().cloned();
        Interval { low, high }.unless_empty()
    }

    /// The least interval with the same integers, if there are any.
    pub fn integers(&self) -> Option<Interval> {
        let low = self.low.as_ref().map(Rational::ceil);
        let high = self.high.as_ref().map(Rational::floor);
        Interval { low, high }.unless_empty()
    }

    fn unless_empty(self) -> Option<Interval> {
        self.ends().is_none_or(|[low, high]| low <= high).then_some(self)
    }

    /// Adds `factor` times any number of `other`.
    pub fn add_scaled(&mut self, factor: &Rational, other: &Interval) {
        if factor.is_zero() {
            return;
        }
        let added = match factor.is_negative() {
            true => [&other.high, &other.low],
            false => [&other.low, &other.high],
        };
        for (own, added) in [&mut self.low, &mut self.high].into_iter().zip(added) {
            match (own.as_mut(), added) {
                (Some(own), Some(added)) => own.add_product(factor, added),
                _ => *own = None,
            }
        }
    }

    pub fn scaled(&self, factor: &Rational) -> Interval {
        let mut result = Interval::point(Rational::ZERO);
        result.add_scaled(factor, self);
        result
    }

    pub fn negated(&self) -> Interval {
        self.scaled(&Rational::MINUS_ONE)
    }

    pub fn times(&self, other: &Interval) -> Interval {
        // Towards an infinite end of one factor, the product keeps only its sign.
        let towards_infinity = |factor: &Interval| Interval {
            low: factor.is_nonnegative().then_some(Rational::ZERO),
            high: factor.is_nonpositive().then_some(Rational::ZERO),
        };
        let at_end = |end: &Option<Rational>, opposite: &Option<Rational>, factor: &Interval| match (
            end, opposite,
        ) {
            (Some(end), _) => other.scaled(end),
            (None, Some(opposite)) => {
                let mut ray = other.scaled(opposite);
                ray.add_scaled(&Rational::ONE, &towards_infinity(factor));
                ray
            }
            (None, None) => towards_infinity(factor),
        };
        at_end(&self.low, &self.high, &other.negated()).hull(&at_end(&self.high, &self.low, other))
    }

    pub fn squared(&self) -> Interval {
        let mut square = self.times(self);
        if self.contains(&Rational::ZERO) {
            square.low = Some(Rational::ZERO);
        }
        square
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
