//! Intervals that may be unbounded, and their arithmetic (Moore, 1966).
//!
//! Range analysis closes every end, and propagation over polynomials keeps ends open; the type of
//! the ends says which. An operation gives the least interval that holds every result on members.
//! Operands are not empty, and only an intersection can be.

use super::Rational;

/// A finite end of an interval.
pub trait Endpoint: Clone {
    /// A type without open ends ignores `is_open`, which adds one member.
    fn new(value: Rational, is_open: bool) -> Self;
    fn value(&self) -> &Rational;
    /// Whether the value itself is left out.
    fn is_open(&self) -> bool;

    /// The same kind of end, at another value.
    fn map(&self, function: impl FnOnce(&Rational) -> Rational) -> Self {
        Self::new(function(self.value()), self.is_open())
    }
}

impl Endpoint for Rational {
    fn new(value: Rational, _: bool) -> Self {
        value
    }

    fn value(&self) -> &Rational {
        self
    }

    fn is_open(&self) -> bool {
        false
    }
}

/// The numbers between two ends. An absent end is infinite, so the default holds every number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntervalOf<E> {
    pub low: Option<E>,
    pub high: Option<E>,
}

impl<E> Default for IntervalOf<E> {
    fn default() -> Self {
        IntervalOf { low: None, high: None }
    }
}

/// Orders lower ends: the lesser admits more.
fn as_low<'a, E: Endpoint>(end: &&'a E) -> (&'a Rational, bool) {
    (E::value(end), end.is_open())
}

/// Orders upper ends: the greater admits more.
fn as_high<'a, E: Endpoint>(end: &&'a E) -> (&'a Rational, bool) {
    (E::value(end), !end.is_open())
}

/// The product of two ends that are not negative.
fn product<E: Endpoint>(a: Option<&E>, b: Option<&E>) -> Option<E> {
    // A factor that can be 0 makes the product reach 0, even against infinity.
    let is_zero = |end: &&E| end.value().is_zero() && !end.is_open();
    if let Some(zero) = a.into_iter().chain(b).find(is_zero) {
        return Some(zero.clone());
    }
    Some(E::new(a?.value() * b?.value(), a?.is_open() || b?.is_open()))
}

impl<E: Endpoint> IntervalOf<E> {
    pub fn point(value: Rational) -> Self {
        let end = Some(E::new(value, false));
        IntervalOf { low: end.clone(), high: end }
    }

    pub fn at_most(high: Rational) -> Self {
        IntervalOf { low: None, high: Some(E::new(high, false)) }
    }

    pub fn at_least(low: Rational) -> Self {
        IntervalOf { low: Some(E::new(low, false)), high: None }
    }

    pub fn is_empty(&self) -> bool {
        let (Some(low), Some(high)) = (&self.low, &self.high) else { return false };
        if low.is_open() || high.is_open() {
            low.value() >= high.value()
        } else {
            low.value() > high.value()
        }
    }

    pub fn is_positive(&self) -> bool {
        let is_above =
            |low: &E| low.value().is_positive() || low.value().is_zero() && low.is_open();
        self.low.as_ref().is_some_and(is_above)
    }

    pub fn is_negative(&self) -> bool {
        let is_below =
            |high: &E| high.value().is_negative() || high.value().is_zero() && high.is_open();
        self.high.as_ref().is_some_and(is_below)
    }

    pub fn is_nonnegative(&self) -> bool {
        self.low.as_ref().is_some_and(|low| !low.value().is_negative())
    }

    pub fn is_nonpositive(&self) -> bool {
        self.high.as_ref().is_some_and(|high| !high.value().is_positive())
    }

    /// The members of both, which may be none.
    pub fn intersection(&self, other: &Self) -> Self {
        IntervalOf {
            low: self.low.iter().chain(&other.low).max_by_key(as_low).cloned(),
            high: self.high.iter().chain(&other.high).min_by_key(as_high).cloned(),
        }
    }

    /// The least interval around both.
    pub fn hull(&self, other: &Self) -> Self {
        let lows = self.low.as_ref().zip(other.low.as_ref());
        let highs = self.high.as_ref().zip(other.high.as_ref());
        IntervalOf {
            low: lows.map(|(a, b)| std::cmp::min_by_key(a, b, as_low).clone()),
            high: highs.map(|(a, b)| std::cmp::max_by_key(a, b, as_high).clone()),
        }
    }

    /// Adds `factor` times any member of `other`.
    pub fn add_scaled(&mut self, factor: &Rational, other: &Self) {
        if factor.is_zero() {
            return;
        }
        let added = match factor.is_negative() {
            true => [&other.high, &other.low],
            false => [&other.low, &other.high],
        };
        for (own, added) in [&mut self.low, &mut self.high].into_iter().zip(added) {
            *own = own.as_ref().zip(added.as_ref()).map(|(own, added)| {
                let mut sum = own.value().clone();
                sum.add_product(factor, added.value());
                E::new(sum, own.is_open() || added.is_open())
            });
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add_scaled(&Rational::ONE, other);
        sum
    }

    pub fn scaled(&self, factor: &Rational) -> Self {
        let mut result = Self::point(Rational::ZERO);
        result.add_scaled(factor, self);
        result
    }

    pub fn negated(&self) -> Self {
        let negate = |end: &Option<E>| end.as_ref().map(|end| end.map(|value| -value));
        IntervalOf { low: negate(&self.high), high: negate(&self.low) }
    }

    /// The members that are not negative, which may be none.
    pub fn nonnegative_part(&self) -> Self {
        self.intersection(&Self::at_least(Rational::ZERO))
    }

    /// Signs are taken out until both factors are nonnegative, where the product rises with each.
    pub fn times(&self, other: &Self) -> Self {
        if self.is_nonnegative() && other.is_nonnegative() {
            let low = product(self.low.as_ref(), other.low.as_ref());
            IntervalOf { low, high: product(self.high.as_ref(), other.high.as_ref()) }
        } else if self.is_nonnegative() {
            other.times(self)
        } else if self.is_nonpositive() {
            self.negated().times(other).negated()
        } else {
            let below = self.negated().nonnegative_part().times(other).negated();
            self.nonnegative_part().times(other).hull(&below)
        }
    }

    /// The members to a positive power.
    pub fn power(&self, exponent: u32) -> Self {
        let rising = |interval: &Self| {
            let raise = |end: &Option<E>| end.as_ref().map(|end| end.map(|v| v.power(exponent)));
            IntervalOf { low: raise(&interval.low), high: raise(&interval.high) }
        };
        if exponent % 2 == 1 || self.is_nonnegative() {
            rising(self)
        } else if self.is_nonpositive() {
            rising(&self.negated())
        } else {
            rising(&self.hull(&self.negated()).nonnegative_part())
        }
    }
}
