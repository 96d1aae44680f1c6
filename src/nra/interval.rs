//! Intervals whose ends may be open or infinite, and their arithmetic.
//!
//! The result of an operation contains every result on members. Operands are not empty.

use crate::term::Rational;

/// Ends are rounded outwards to so many bits, or propagation would make them ever longer.
const LONGEST_END: u32 = 48;

/// A finite end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct End {
    pub value: Rational,
    pub is_open: bool,
}

/// The numbers between two ends. A missing end is infinite.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub low: Option<End>,
    pub high: Option<End>,
}

impl End {
    pub fn closed(value: Rational) -> End {
        End { value, is_open: false }
    }

    fn map(&self, function: impl FnOnce(&Rational) -> Rational) -> End {
        End { value: function(&self.value), is_open: self.is_open }
    }

    /// Whether this admits less than `other`, when both are upper ends.
    fn is_below(&self, other: &End) -> bool {
        (&self.value, !self.is_open) < (&other.value, !other.is_open)
    }
}

/// The product of two ends that are not negative.
fn product(a: Option<&End>, b: Option<&End>) -> Option<End> {
    let is_zero = |end: Option<&End>| end.is_some_and(|end| end.value.is_zero() && !end.is_open);
    if is_zero(a) || is_zero(b) {
        return Some(End::closed(Rational::ZERO));
    }
    Some(End { value: &a?.value * &b?.value, is_open: a?.is_open || b?.is_open })
}

impl Interval {
    /// One number.
    pub fn point(value: Rational) -> Interval {
        Interval { low: Some(End::closed(value.clone())), high: Some(End::closed(value)) }
    }

    fn from_zero() -> Interval {
        Interval { low: Some(End::closed(Rational::ZERO)), high: None }
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> bool {
        let (Some(low), Some(high)) = (&self.low, &self.high) else { return false };
        low.value > high.value || low.value == high.value && (low.is_open || high.is_open)
    }

    /// The negated members.
    pub fn negated(&self) -> Interval {
        let negate = |end: &Option<End>| end.as_ref().map(|end| end.map(|value| -value));
        Interval { low: negate(&self.high), high: negate(&self.low) }
    }

    /// The members of both.
    pub fn meet(&self, other: &Interval) -> Interval {
        let lower = |a: Option<End>, b: Option<End>| match (a, b) {
            (Some(a), Some(b)) => Some(if b.is_below(&a) { b } else { a }),
            (a, b) => a.or(b),
        };
        let low = lower(self.negated().high, other.negated().high).map(|end| end.map(|v| -v));
        Interval { low, high: lower(self.high.clone(), other.high.clone()) }
    }

    /// The least interval that contains both.
    fn join(&self, other: &Interval) -> Interval {
        let higher = |a: Option<End>, b: Option<End>| {
            a.zip(b).map(|(a, b)| if a.is_below(&b) { b } else { a })
        };
        let low = higher(self.negated().high, other.negated().high).map(|end| end.map(|v| -v));
        Interval { low, high: higher(self.high.clone(), other.high.clone()) }
    }

    /// The sums.
    pub fn plus(&self, other: &Interval) -> Interval {
        let sum = |a: &Option<End>, b: &Option<End>| {
            let (a, b) = a.as_ref().zip(b.as_ref())?;
            Some(End { value: &a.value + &b.value, is_open: a.is_open || b.is_open })
        };
        Interval { low: sum(&self.low, &other.low), high: sum(&self.high, &other.high) }
    }

    /// The members times a number other than 0.
    pub fn scaled(&self, factor: &Rational) -> Interval {
        let scale = |end: &Option<End>| end.as_ref().map(|end| end.map(|value| value * factor));
        match factor.is_negative() {
            true => Interval { low: scale(&self.high), high: scale(&self.low) },
            false => Interval { low: scale(&self.low), high: scale(&self.high) },
        }
    }

    fn is_not_negative(&self) -> bool {
        self.low.as_ref().is_some_and(|low| !low.value.is_negative())
    }

    fn is_not_positive(&self) -> bool {
        self.high.as_ref().is_some_and(|high| !high.value.is_positive())
    }

    /// The products.
    pub fn times(&self, other: &Interval) -> Interval {
        if self.is_not_negative() && other.is_not_negative() {
            let low = product(self.low.as_ref(), other.low.as_ref());
            Interval { low, high: product(self.high.as_ref(), other.high.as_ref()) }
        } else if self.is_not_negative() {
            other.times(self)
        } else if self.is_not_positive() {
            self.negated().times(other).negated()
        } else {
            let [above, below] = [self.clone(), self.negated()]
                .map(|half| half.meet(&Interval::from_zero()).times(other));
            above.join(&below.negated())
        }
    }

    /// The members to a positive power.
    pub fn power(&self, exponent: u32) -> Interval {
        let rising = |interval: &Interval| {
            let raise = |end: &Option<End>| end.as_ref().map(|end| end.map(|v| v.power(exponent)));
            Interval { low: raise(&interval.low), high: raise(&interval.high) }
        };
        if exponent % 2 == 1 || self.is_not_negative() {
            rising(self)
        } else if self.is_not_positive() {
            rising(&self.negated())
        } else {
            rising(&self.join(&self.negated()).meet(&Interval::from_zero()))
        }
    }

    /// The reciprocals, unless 0 is a member.
    pub fn reciprocal(&self) -> Option<Interval> {
        if !self.meet(&Interval::point(Rational::ZERO)).is_empty() {
            return None;
        }
        let invert = |end: &Option<End>| match end {
            None => Some(End { value: Rational::ZERO, is_open: true }),
            Some(end) => (!end.value.is_zero()).then(|| end.map(Rational::reciprocal)),
        };
        Some(Interval { low: invert(&self.high), high: invert(&self.low) })
    }

    /// Those of the members whose power lies in `powers`, or a few more.
    pub fn with_power_in(&self, exponent: u32, powers: &Interval) -> Interval {
        if exponent == 1 {
            return self.meet(powers);
        }
        let is_even = exponent.is_multiple_of(2);
        let powers = if is_even { powers.meet(&Interval::from_zero()) } else { powers.clone() };
        if powers.is_empty() {
            return powers;
        }
        let above = |end: Option<End>| end.map(|end| end.map(|value| root_above(value, exponent)));
        let low = above(powers.negated().high).map(|end| end.map(|value| -value));
        let roots = Interval { low, high: above(powers.high) };
        let same = self.meet(&roots);
        let opposite = self.meet(&roots.negated());
        match (same.is_empty(), is_even && !opposite.is_empty()) {
            (_, false) => same,
            (true, true) => opposite,
            (false, true) => same.join(&opposite),
        }
    }

    /// An interval with short ends that has all members, or all whole ones.
    pub fn rounded(&self, is_integer: bool) -> Interval {
        let upwards = |end: Option<End>| {
            let End { value, is_open } = end?;
            let value = value.rounded_up(LONGEST_END);
            Some(match (is_integer, is_open) {
                _ if value.magnitude().abs() > 4 * i64::from(LONGEST_END) => return None,
                (true, true) => End::closed(&value.ceil() - &Rational::ONE),
                (true, false) => End::closed(value.floor()),
                (false, _) => End { value, is_open },
            })
        };
        let low = upwards(self.negated().high).map(|end| end.map(|value| -value));
        Interval { low, high: upwards(self.high.clone()) }
    }
}

/// The real root of `value` if it is rational, and otherwise a number a little above it. For a
/// negative value this is the negated root of its size.
fn root_above(value: &Rational, exponent: u32) -> Rational {
    let grid = &value.denominator() * &Rational::power_of_two(12);
    let scaled = &value.abs() * &grid.power(exponent);
    let floor = Rational::from(scaled.to_bigint().nth_root(exponent));
    let root = match value.is_negative() {
        true => -floor,
        false if floor.power(exponent) == scaled => floor,
        false => &floor + &Rational::ONE,
    };
    &root / &grid
}
