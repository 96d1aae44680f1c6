//! Intervals whose ends may be open, and the inverse operations by which propagation narrows them.

use crate::term::{Endpoint, IntervalOf, Rational};

/// Ends are rounded outwards to so many bits, or propagation would make them ever longer.
const LONGEST_END: u32 = 48;

/// A finite end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct End {
    pub value: Rational,
    pub is_open: bool,
}

/// An interval whose finite ends may be left out, as strict inequalities ask.
pub type Interval = IntervalOf<End>;

impl Endpoint for End {
    fn new(value: Rational, is_open: bool) -> End {
        End { value, is_open }
    }

    fn value(&self) -> &Rational {
        &self.value
    }

    fn is_open(&self) -> bool {
        self.is_open
    }
}

impl Interval {
    /// The reciprocals, unless 0 is a member.
    pub fn reciprocal(&self) -> Option<Interval> {
        if !self.intersection(&Interval::point(Rational::ZERO)).is_empty() {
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
            return self.intersection(powers);
        }
        let is_even = exponent.is_multiple_of(2);
        let powers = if is_even { powers.nonnegative_part() } else { powers.clone() };
        if powers.is_empty() {
            return powers;
        }
        let above = |end: Option<End>| end.map(|end| end.map(|value| root_above(value, exponent)));
        let low = above(powers.negated().high).map(|end| end.map(|value| -value));
        let roots = Interval { low, high: above(powers.high) };
        let same = self.intersection(&roots);
        let opposite = self.intersection(&roots.negated());
        match (same.is_empty(), is_even && !opposite.is_empty()) {
            (_, false) => same,
            (true, true) => opposite,
            (false, true) => same.hull(&opposite),
        }
    }

    /// An interval with short ends that has all members, or all whole ones.
    pub fn rounded(&self, is_integer: bool) -> Interval {
        let upwards = |end: Option<End>| {
            let End { value, is_open } = end?;
            let value = value.rounded_up(LONGEST_END);
            Some(match (is_integer, is_open) {
                _ if value.magnitude().abs() > 4 * i64::from(LONGEST_END) => return None,
                (true, true) => End::new(&value.ceil() - &Rational::ONE, false),
                (true, false) => End::new(value.floor(), false),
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
