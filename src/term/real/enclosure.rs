//! Closed intervals with rational ends, and their arithmetic (Moore, 1966).
//!
//! Invariant: `low <= high`. The result of an operation contains every result on members.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;

use crate::term::Rational;

/// The numbers from `low` to `high`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enclosure {
    /// The least member.
    pub low: Rational,
    /// The greatest member.
    pub high: Rational,
}

impl From<Rational> for Enclosure {
    fn from(point: Rational) -> Self {
        Enclosure { low: point.clone(), high: point }
    }
}

impl Rational {
    /// Two to a power of either sign.
    pub(crate) fn two_to(exponent: i64) -> Rational {
        let power = Rational::power_of_two(exponent.unsigned_abs() as u32);
        if exponent < 0 { power.reciprocal() } else { power }
    }

    /// An `e` such that the absolute value, unless it is 0, lies strictly between `2^(e-1)` and
    /// `2^(e+1)`.
    pub(crate) fn magnitude(&self) -> i64 {
        let big = self.to_big();
        big.numer().bits() as i64 - big.denom().bits() as i64
    }

    /// The number rounded down to about `bits` significant bits, unless it is short already.
    pub(crate) fn rounded_down(&self, bits: u32) -> Rational {
        if self.bits() <= u64::from(bits) {
            return self.clone();
        }
        let unit = Rational::two_to(self.magnitude() - i64::from(bits));
        &(self / &unit).floor() * &unit
    }

    /// The number rounded up to about `bits` significant bits, unless it is short already.
    pub(crate) fn rounded_up(&self, bits: u32) -> Rational {
        -(-self).rounded_down(bits)
    }

    /// The number halfway to `other`.
    pub(crate) fn midpoint(&self, other: &Rational) -> Rational {
        &(self + other) / &2.into()
    }

    /// The number to the power `exponent`.
    pub(crate) fn power(&self, exponent: u32) -> Rational {
        (0..exponent).fold(Rational::ONE, |product, _| &product * self)
    }
}

impl Enclosure {
    /// The numbers within `radius` of `center`.
    pub fn around(center: &Rational, radius: &Rational) -> Enclosure {
        Enclosure { low: center - radius, high: center + radius }
    }

    /// The number halfway between the ends.
    pub fn middle(&self) -> Rational {
        self.low.midpoint(&self.high)
    }

    /// The distance between the ends.
    pub fn width(&self) -> Rational {
        &self.high - &self.low
    }

    /// Whether `point` is a member.
    pub fn contains(&self, point: &Rational) -> bool {
        self.low <= *point && *point <= self.high
    }

    /// The sign that all members have, if they have one.
    pub fn sign(&self) -> Option<Ordering> {
        let sign = self.low.cmp(&Rational::ZERO);
        (sign == self.high.cmp(&Rational::ZERO)).then_some(sign)
    }

    /// Rounded outwards, to about `bits` significant bits.
    pub fn rounded(&self, bits: u32) -> Enclosure {
        Enclosure { low: self.low.rounded_down(bits), high: self.high.rounded_up(bits) }
    }

    /// The reciprocals, unless 0 is a member.
    pub fn reciprocal(&self) -> Option<Enclosure> {
        (!self.contains(&Rational::ZERO))
            .then(|| Enclosure { low: self.high.reciprocal(), high: self.low.reciprocal() })
    }

    /// Every member times `factor`.
    pub fn scaled(&self, factor: &Rational) -> Enclosure {
        let [a, b] = [&self.low * factor, &self.high * factor];
        if factor.is_negative() {
            Enclosure { low: b, high: a }
        } else {
            Enclosure { low: a, high: b }
        }
    }

    /// The member with the least denominator, and among those the one nearest to 0.
    pub fn simplest(&self) -> Rational {
        if self.contains(&Rational::ZERO) {
            return Rational::ZERO;
        }
        if self.high.is_negative() {
            return -(-self).simplest();
        }
        // The continued fraction that both ends share, and then the least term between theirs.
        let mut rest = self.clone();
        let mut wholes = Vec::new();
        while rest.low.ceil() > rest.high {
            let whole = rest.low.floor();
            let low = (&rest.high - &whole).reciprocal();
            rest = Enclosure { low, high: (&rest.low - &whole).reciprocal() };
            wholes.push(whole);
        }
        wholes.iter().rev().fold(rest.low.ceil(), |tail, whole| whole + &tail.reciprocal())
    }

    /// The square root of a number that is not negative, to about `bits` significant bits.
    pub(super) fn square_root_of(number: &Rational, bits: u32) -> Enclosure {
        let unit = Rational::two_to(number.magnitude() / 2 - i64::from(bits));
        let root: BigInt = (number / &(&unit * &unit)).to_bigint().sqrt();
        let low = &Rational::from(root) * &unit;
        Enclosure { high: &low + &unit, low }
    }
}

impl Add for &Enclosure {
    type Output = Enclosure;
    fn add(self, other: &Enclosure) -> Enclosure {
        Enclosure { low: &self.low + &other.low, high: &self.high + &other.high }
    }
}

impl Sub for &Enclosure {
    type Output = Enclosure;
    fn sub(self, other: &Enclosure) -> Enclosure {
        Enclosure { low: &self.low - &other.high, high: &self.high - &other.low }
    }
}

impl Neg for &Enclosure {
    type Output = Enclosure;
    fn neg(self) -> Enclosure {
        Enclosure { low: -&self.high, high: -&self.low }
    }
}

impl Mul for &Enclosure {
    type Output = Enclosure;
    fn mul(self, other: &Enclosure) -> Enclosure {
        let by_low = self.scaled(&other.low);
        let by_high = self.scaled(&other.high);
        Enclosure { low: by_low.low.min(by_high.low), high: by_low.high.max(by_high.high) }
    }
}
