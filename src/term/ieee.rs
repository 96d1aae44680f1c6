//! IEEE 754 binary arithmetic in any format and rounding mode, computed exactly.
//!
//! A float is held as its *ordinal*, an integer: the bits below the sign for a positive number,
//! and -1 minus those bits for a negative one. So +0 is 0, -0 is -1, neighbours differ by one, and
//! order is kept. As in SMT-LIB there is one NaN, whose ordinal follows that of +infinity.
//!
//! Every operation finds its exact result as an integer times a power of two, and rounds it once
//! (Muller and others, Handbook of Floating-Point Arithmetic, chapter 7).

use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Rational, Relation};

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format {
    exponent_bits: u16,
    precision: u16,
}

/// Which neighbour an inexact result takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rounding {
    /// The nearer one; in a tie, the even one. This is C's default.
    NearestEven,
    /// The nearer one; in a tie, the one further from zero.
    NearestAway,
    /// The greater one.
    Up,
    /// The lesser one.
    Down,
    /// The one nearer to zero.
    TowardsZero,
}

impl Rounding {
    /// Every mode. A mode's position here is its value as a term.
    pub(crate) const ALL: [Rounding; 5] = [
        Rounding::NearestEven,
        Rounding::NearestAway,
        Rounding::Up,
        Rounding::Down,
        Rounding::TowardsZero,
    ];

    /// Whether the error is at most half a unit in the last place.
    pub(crate) fn is_to_nearest(self) -> bool {
        matches!(self, Rounding::NearestEven | Rounding::NearestAway)
    }

    /// Whether every inexact number of this sign moves away from zero.
    fn is_outwards(self, negative: bool) -> bool {
        self == if negative { Rounding::Down } else { Rounding::Up }
    }
}

/// `±significand * 2^exponent`. Zero has a sign.
#[derive(Clone)]
struct Dyadic {
    negative: bool,
    significand: BigUint,
    exponent: i64,
}

impl Dyadic {
    /// The least power of two above it has this exponent.
    fn top(&self) -> i64 {
        self.exponent + self.significand.bits() as i64
    }

    /// Its size in units of `2^quantum`, rounded to a whole number.
    fn in_units(&self, mode: Rounding, quantum: i64) -> BigUint {
        let Ok(dropped @ 1..) = u64::try_from(quantum - self.exponent) else {
            return &self.significand << (self.exponent - quantum);
        };
        let kept = &self.significand >> dropped;
        let has_half = self.significand.bit(dropped - 1);
        let has_more = self.significand.trailing_zeros().is_some_and(|zeros| zeros < dropped - 1);
        let goes_out = match mode {
            Rounding::NearestEven => has_half && (has_more || kept.bit(0)),
            Rounding::NearestAway => has_half,
            _ => (has_half || has_more) && mode.is_outwards(self.negative),
        };
        kept + u8::from(goes_out)
    }

    fn times(&self, other: &Dyadic) -> Dyadic {
        Dyadic {
            negative: self.negative != other.negative,
            significand: &self.significand * &other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The signed multiple of `2^exponent` that it is.
    fn scaled_to(&self, exponent: i64) -> BigInt {
        let sign = if self.negative { Sign::Minus } else { Sign::Plus };
        BigInt::from_biguint(sign, &self.significand << (self.exponent - exponent))
    }
}

#[derive(Clone)]
enum Decoded {
    NaN,
    Infinite { negative: bool },
    Finite(Dyadic),
}

use Decoded::{Finite, Infinite, NaN};

impl Decoded {
    fn is_negative(&self) -> bool {
        matches!(self, Infinite { negative: true } | Finite(Dyadic { negative: true, .. }))
    }

    fn is_zero(&self) -> bool {
        matches!(self, Finite(number) if number.significand.is_zero())
    }

    fn times(&self, other: &Decoded) -> Decoded {
        match (self, other) {
            (Finite(a), Finite(b)) => Finite(a.times(b)),
            (NaN, _) | (_, NaN) => NaN,
            _ if self.is_zero() || other.is_zero() => NaN,
            _ => Infinite { negative: self.is_negative() != other.is_negative() },
        }
    }
}

fn ordinal(negative: bool, magnitude: impl Into<BigInt>) -> Rational {
    let magnitude = magnitude.into();
    (if negative { !magnitude } else { magnitude }).into()
}

impl Format {
    /// C's `float`.
    pub(crate) const SINGLE: Format = Format { exponent_bits: 8, precision: 24 };
    /// C's `double`.
    pub(crate) const DOUBLE: Format = Format { exponent_bits: 11, precision: 53 };
    /// The most bits of an exponent.
    pub(crate) const WIDEST_EXPONENT: u32 = 60;
    /// The most bits of a significand.
    pub(crate) const WIDEST_SIGNIFICAND: u32 = 4096;
    /// The most bits of an exponent with which every float can be written out as a fraction.
    pub(crate) const WIDEST_REAL_EXPONENT: u32 = 16;

    /// The format with so many bits, if both are at least 2 and within the limits. The precision
    /// counts the hidden bit.
    pub(crate) fn new(exponent_bits: u32, precision: u32) -> Option<Format> {
        let fits = (2..=Self::WIDEST_EXPONENT).contains(&exponent_bits)
            && (2..=Self::WIDEST_SIGNIFICAND).contains(&precision);
        fits.then_some(Format { exponent_bits: exponent_bits as u16, precision: precision as u16 })
    }

    /// The bits of the exponent.
    pub(crate) fn exponent_bits(self) -> u32 {
        self.exponent_bits.into()
    }

    /// The bits of the significand, with the hidden one.
    pub(crate) fn precision(self) -> u32 {
        self.precision.into()
    }

    /// The bits of the whole encoding.
    pub(crate) fn width(self) -> u32 {
        self.exponent_bits() + self.precision()
    }

    /// The exponent of the largest finite number, which is also the bias.
    pub(crate) fn greatest_exponent(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The exponent of the least positive number.
    pub(crate) fn least_quantum(self) -> i64 {
        2 - self.greatest_exponent() - i64::from(self.precision)
    }

    /// Whether every float of `other` is one of this format.
    pub(crate) fn includes(self, other: Format) -> bool {
        self.exponent_bits >= other.exponent_bits && self.precision >= other.precision
    }

    /// The ordinal of +infinity.
    pub(crate) fn infinity(self) -> Rational {
        match self {
            Format::SINGLE => i64::from(f32::INFINITY.to_bits()).into(),
            Format::DOUBLE => (f64::INFINITY.to_bits() as i64).into(),
            _ => (((BigInt::one() << self.exponent_bits) - 1_u8) << (self.precision - 1)).into(),
        }
    }

    /// The ordinal of NaN.
    pub(crate) fn nan(self) -> Rational {
        &self.infinity() + &Rational::ONE
    }

    /// The ordinal of the largest finite number.
    pub(crate) fn largest(self) -> Rational {
        &self.infinity() - &Rational::ONE
    }

    /// Whether `a` is NaN.
    pub(crate) fn is_nan(self, a: &Rational) -> bool {
        *a > self.infinity()
    }

    /// Whether `a` is neither infinite nor NaN.
    pub(crate) fn is_finite(self, a: &Rational) -> bool {
        self.absolute(a) < self.infinity()
    }

    /// `-a`.
    pub(crate) fn negate(self, a: &Rational) -> Rational {
        if self.is_nan(a) { a.clone() } else { &Rational::MINUS_ONE - a }
    }

    /// `|a|`.
    pub(crate) fn absolute(self, a: &Rational) -> Rational {
        if a.is_negative() { &Rational::MINUS_ONE - a } else { a.clone() }
    }

    /// How `a` compares with `b`. The zeros are equal, and NaN is unordered.
    pub(crate) fn compare(self, a: &Rational, b: &Rational) -> Option<std::cmp::Ordering> {
        let rank = |x: &Rational| if x.is_negative() { x + &Rational::ONE } else { x.clone() };
        (!self.is_nan(a.max(b))).then(|| rank(a).cmp(&rank(b)))
    }

    /// The float with this encoding.
    pub(crate) fn read_bits(self, bits: &Rational) -> Rational {
        let sign = Rational::power_of_two(self.width() - 1);
        let magnitude = bits.rem_euclid(&sign);
        if self.is_nan(&magnitude) {
            return self.nan();
        }
        if *bits >= sign { self.negate(&magnitude) } else { magnitude }
    }

    /// The encoding of `a`. That of NaN is the positive quiet one without a payload.
    pub(crate) fn bits(self, a: &Rational) -> Rational {
        if self.is_nan(a) {
            return &self.infinity() + &Rational::power_of_two(self.precision() - 2);
        }
        let sign = Rational::power_of_two(self.width() - 1);
        if a.is_negative() { &sign + &self.absolute(a) } else { a.clone() }
    }

    fn decode(self, a: &Rational) -> Decoded {
        let negative = a.is_negative();
        if !self.is_finite(a) {
            return if self.is_nan(a) { NaN } else { Infinite { negative } };
        }
        let magnitude = self.absolute(a).to_bigint().into_parts().1;
        let fraction_bits = self.precision - 1;
        let field = (&magnitude >> fraction_bits).to_u64().expect("an exponent fits a word");
        // One of the field's count is the hidden bit, and stays in the significand.
        let binade = field.saturating_sub(1);
        Finite(Dyadic {
            negative,
            significand: magnitude - (BigUint::from(binade) << fraction_bits),
            exponent: self.least_quantum() + binade as i64,
        })
    }

    fn encode(self, mode: Rounding, exact: &Decoded) -> Rational {
        match exact {
            NaN => self.nan(),
            Infinite { negative } => ordinal(*negative, self.infinity().to_bigint()),
            Finite(number) => self.round(mode, number),
        }
    }

    fn round(self, mode: Rounding, exact: &Dyadic) -> Rational {
        if exact.significand.is_zero() {
            return ordinal(exact.negative, 0);
        }
        if exact.top() > self.greatest_exponent() + 1 {
            let goes_out = mode.is_to_nearest() || mode.is_outwards(exact.negative);
            let size = if goes_out { self.infinity() } else { self.largest() };
            return ordinal(exact.negative, size.to_bigint());
        }
        let quantum = self.least_quantum().max(exact.top() - i64::from(self.precision));
        let binade = BigUint::from((quantum - self.least_quantum()) as u64);
        // A carry out of the significand moves on to the next binade, or to infinity.
        ordinal(exact.negative, (binade << (self.precision - 1)) + exact.in_units(mode, quantum))
    }

    /// Rounds `a / b * 2^exponent`, of which two bits more than fit and a sticky one are found.
    fn round_quotient(self, mode: Rounding, a: &Dyadic, b: &BigUint) -> Rational {
        let scale = u64::from(self.precision) + 2 + b.bits();
        let (quotient, rest) = (&a.significand << scale).div_rem(b);
        let significand = (quotient << 1_u8) + u8::from(!rest.is_zero());
        self.round(mode, &Dyadic { significand, exponent: a.exponent - scale as i64 - 1, ..*a })
    }

    /// The float that `number` rounds to. Zero gives +0.
    pub(crate) fn nearest(self, mode: Rounding, number: &Rational) -> Rational {
        // The host converts a small integer exactly.
        if let Some(small) = number.to_i64().filter(|n| n.unsigned_abs() < 1 << 53)
            && mode == Rounding::NearestEven
            && let Some(result) = self.of_host(small as f64)
        {
            return result;
        }
        let number = number.to_big();
        let significand = number.numer().magnitude().clone();
        let numerator = Dyadic { negative: number.is_negative(), significand, exponent: 0 };
        self.round_quotient(mode, &numerator, number.denom().magnitude())
    }

    /// The number that `a` is. Infinity counts as the power of two that would follow the largest
    /// finite number, and NaN as twice that.
    pub(crate) fn real(self, a: &Rational) -> Rational {
        debug_assert!(self.exponent_bits() <= Self::WIDEST_REAL_EXPONENT);
        match self.decode(a) {
            NaN => Rational::two_to(self.greatest_exponent() + 2),
            Infinite { negative: false } => Rational::two_to(self.greatest_exponent() + 1),
            Infinite { negative: true } => -Rational::two_to(self.greatest_exponent() + 1),
            Finite(number) => match number.significand.trailing_zeros() {
                None => Rational::ZERO,
                Some(zeros) => {
                    let odd = Rational::from(number.scaled_to(number.exponent) >> zeros);
                    &odd * &Rational::two_to(number.exponent + zeros as i64)
                }
            },
        }
    }

    /// The next greater number after the float `a`, which is below +infinity.
    pub(crate) fn successor(self, a: &Rational) -> Rational {
        if *a == Rational::MINUS_ONE { Rational::ONE } else { a + &Rational::ONE }
    }

    /// The numbers that round to the float `a` or to a lesser one are those in this relation to
    /// this number. If they are all numbers or none, the error says which.
    pub(crate) fn boundary(
        self,
        mode: Rounding,
        a: &Rational,
    ) -> Result<(Relation, Rational), bool> {
        let reaches = |negative| mode.is_to_nearest() || mode.is_outwards(negative);
        if *a >= self.infinity() || *a == self.largest() && !reaches(false) {
            return Err(true);
        }
        if !self.is_finite(a) && !reaches(true) {
            return Err(false);
        }
        let lower = self.real(a);
        let upper = self.real(&self.successor(a));
        let middle = &(&lower + &upper) / &2.into();
        let is_even = self.absolute(a).to_bigint().is_even();
        Ok(match mode {
            Rounding::NearestEven if is_even => (Relation::AtMost, middle),
            Rounding::NearestAway if lower.is_negative() => (Relation::AtMost, middle),
            Rounding::NearestEven | Rounding::NearestAway => (Relation::Less, middle),
            Rounding::Up => (Relation::AtMost, lower),
            Rounding::TowardsZero if lower.is_negative() => (Relation::AtMost, lower),
            Rounding::Down | Rounding::TowardsZero => (Relation::Less, upper),
        })
    }

    /// `a`, of format `from`, in this format.
    pub(crate) fn convert(self, mode: Rounding, from: Format, a: &Rational) -> Rational {
        let host = from.on_host(a).filter(|_| mode == Rounding::NearestEven);
        host.and_then(|a| self.of_host(a)).unwrap_or_else(|| self.encode(mode, &from.decode(a)))
    }

    /// `a + b`.
    pub(crate) fn add(self, mode: Rounding, a: &Rational, b: &Rational) -> Rational {
        self.sum(mode, self.decode(a), self.decode(b))
    }

    /// `a * b`.
    pub(crate) fn multiply(self, mode: Rounding, a: &Rational, b: &Rational) -> Rational {
        self.encode(mode, &self.decode(a).times(&self.decode(b)))
    }

    /// `a * b + c`, rounded once.
    pub(crate) fn fuse(self, mode: Rounding, [a, b, c]: [&Rational; 3]) -> Rational {
        self.sum(mode, self.decode(a).times(&self.decode(b)), self.decode(c))
    }

    fn sum(self, mode: Rounding, a: Decoded, b: Decoded) -> Rational {
        let signs_agree = a.is_negative() == b.is_negative();
        let zero = ordinal(if signs_agree { a.is_negative() } else { mode == Rounding::Down }, 0);
        let (large, mut small) = match (a, b) {
            (NaN, _) | (_, NaN) => return self.nan(),
            (Infinite { .. }, Infinite { .. }) if !signs_agree => return self.nan(),
            (a, b) if a.is_zero() && b.is_zero() => return zero,
            (a, b) if b.is_zero() => return self.encode(mode, &a),
            (a, b) if a.is_zero() => return self.encode(mode, &b),
            (a @ Infinite { .. }, _) | (_, a @ Infinite { .. }) => return self.encode(mode, &a),
            (Finite(a), Finite(b)) if a.top() >= b.top() => (a, b),
            (Finite(a), Finite(b)) => (b, a),
        };
        // Far below every bit that can matter, only the sign of a summand does.
        let floor = large.exponent - i64::from(self.precision) - 3;
        if small.top() < floor {
            small = Dyadic { significand: BigUint::one(), exponent: floor, ..small };
        }
        let exponent = large.exponent.min(small.exponent);
        match (large.scaled_to(exponent) + small.scaled_to(exponent)).into_parts() {
            (Sign::NoSign, _) => zero,
            (sign, significand) => {
                self.round(mode, &Dyadic { negative: sign == Sign::Minus, significand, exponent })
            }
        }
    }

    /// `a / b`.
    pub(crate) fn divide(self, mode: Rounding, a: &Rational, b: &Rational) -> Rational {
        let (a, b) = (self.decode(a), self.decode(b));
        let negative = a.is_negative() != b.is_negative();
        match (&a, &b) {
            (NaN, _) | (_, NaN) | (Infinite { .. }, Infinite { .. }) => self.nan(),
            _ if a.is_zero() && b.is_zero() => self.nan(),
            (_, Infinite { .. }) => ordinal(negative, 0),
            (Finite(a), Finite(b)) if !b.significand.is_zero() => {
                let scaled = Dyadic { negative, exponent: a.exponent - b.exponent, ..a.clone() };
                self.round_quotient(mode, &scaled, &b.significand)
            }
            _ => self.encode(mode, &Infinite { negative }),
        }
    }

    /// The square root of `a`. That of -0 is -0.
    pub(crate) fn square_root(self, mode: Rounding, a: &Rational) -> Rational {
        match self.decode(a) {
            zero if zero.is_zero() => a.clone(),
            other if other.is_negative() => self.nan(),
            NaN | Infinite { .. } => a.clone(),
            Finite(number) => {
                let scale = 2 * (i64::from(self.precision) + 2) + (number.exponent & 1);
                let square = number.significand << scale;
                let root = square.sqrt();
                let significand = (&root << 1_u8) + u8::from(&root * &root != square);
                let exponent = (number.exponent - scale) / 2 - 1;
                self.round(mode, &Dyadic { negative: false, significand, exponent })
            }
        }
    }

    /// `a - n * b`, where `n` is the integer nearest to `a / b`, and even in a tie.
    pub(crate) fn remainder(self, dividend: &Rational, divisor: &Rational) -> Rational {
        let (a, b) = match (self.decode(dividend), self.decode(divisor)) {
            (Finite(_), Infinite { .. }) => return dividend.clone(),
            (Finite(a), Finite(b)) if !b.significand.is_zero() => (a, b),
            _ => return self.nan(),
        };
        if a.significand.is_zero() || a.top() + 1 < b.top() {
            return dividend.clone();
        }
        let exponent = a.exponent.min(b.exponent);
        let step = b.significand << (b.exponent - exponent);
        // The rest modulo twice the divisor also tells whether the quotient is odd.
        let period = &step << 1_u8;
        let scale = BigUint::from(2_u8).modpow(&((a.exponent - exponent) as u64).into(), &period);
        let (parity, rest) = (a.significand * scale % period).div_rem(&step);
        let twice = &rest << 1_u8;
        let goes_up = twice > step || twice == step && parity.is_one();
        let significand = if goes_up { step - rest } else { rest };
        let exact = Dyadic { negative: a.negative != goes_up, significand, exponent };
        self.round(Rounding::NearestEven, &exact)
    }

    /// The whole number that `a` rounds to, with the sign of `a`.
    pub(crate) fn integral(self, mode: Rounding, a: &Rational) -> Rational {
        match self.decode(a) {
            Finite(number) if number.exponent < 0 => {
                let significand = number.in_units(mode, 0);
                self.round(mode, &Dyadic { significand, exponent: 0, ..number })
            }
            _ => a.clone(),
        }
    }

    /// The whole part of `a` modulo `2^width`; 0 if `a` is not finite.
    pub(crate) fn wrapped(self, a: &Rational, width: u32) -> Rational {
        match self.decode(a) {
            Finite(number) if number.exponent < i64::from(width) => {
                let size = Rational::from(BigInt::from(number.in_units(Rounding::TowardsZero, 0)));
                let whole = if number.negative { -size } else { size };
                whole.rem_euclid(&Rational::power_of_two(width))
            }
            _ => Rational::ZERO,
        }
    }

    /// `a` as one of the host's numbers, if this is one of its two formats.
    #[inline]
    pub(crate) fn on_host(self, a: &Rational) -> Option<f64> {
        let ordinal = a.to_i64()?;
        let magnitude = if ordinal < 0 { !ordinal } else { ordinal };
        let size = match self {
            Format::SINGLE => f32::from_bits(magnitude as u32).into(),
            Format::DOUBLE => f64::from_bits(magnitude as u64),
            _ => return None,
        };
        Some(if ordinal < 0 { -size } else { size })
    }

    /// The float nearest to one of the host's numbers, if this is one of its two formats.
    #[inline]
    pub(crate) fn of_host(self, number: f64) -> Option<Rational> {
        let magnitude = match self {
            Format::SINGLE | Format::DOUBLE if number.is_nan() => return Some(self.nan()),
            Format::SINGLE => (number.abs() as f32).to_bits().into(),
            Format::DOUBLE => number.abs().to_bits() as i64,
            _ => return None,
        };
        Some((if number.is_sign_negative() { !magnitude } else { magnitude }).into())
    }
}
