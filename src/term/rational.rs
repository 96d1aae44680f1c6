//! Exact rational numbers that live in machine words until they overflow.
//!
//! Invariants: a number is in lowest terms with a positive denominator; it is `Big` only if it
//! does not fit `Small`; a small numerator is never `i64::MIN`, so negation cannot overflow.
//! Equal numbers therefore have equal representations.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroI64;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{FromPrimitive, Signed, ToPrimitive};

use super::fractions::{self, word_gcd};

const UNIT: NonZeroI64 = NonZeroI64::new(1).unwrap();

/// An exact rational number of any size.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rational(Repr);

#[derive(Clone, Eq)]
enum Repr {
    Small(i64, NonZeroI64),
    /// Shared, so that cloning and dropping are short enough to inline.
    Big(Arc<BigRational>),
}

use Repr::{Big, Small};

// `num-rational` allows unreduced fractions, so it compares and hashes by continued fractions:
// a long division and a level of recursion for every few bits. Here the parts suffice.
impl PartialEq for Repr {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Small(a, b), Small(c, d)) => a == c && b == d,
            (Big(a), Big(b)) => a.numer() == b.numer() && a.denom() == b.denom(),
            _ => false,
        }
    }
}

impl Hash for Repr {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Small(n, d) => (n, d).hash(state),
            Big(big) => (big.numer(), big.denom()).hash(state),
        }
    }
}

impl Rational {
    /// Zero.
    pub const ZERO: Rational = Rational(Small(0, UNIT));
    /// One.
    pub const ONE: Rational = Rational(Small(1, UNIT));
    /// Minus one.
    pub const MINUS_ONE: Rational = Rational(Small(-1, UNIT));

    /// From a fraction in lowest terms with a positive denominator.
    #[inline]
    fn from_reduced(numerator: i128, denominator: i128) -> Rational {
        debug_assert!(denominator == 1 || denominator > 0 && numerator.gcd(&denominator) == 1);
        let small_denominator = i64::try_from(denominator).ok().and_then(NonZeroI64::new);
        match (i64::try_from(numerator), small_denominator) {
            (Ok(n), Some(d)) if n != i64::MIN => Rational(Small(n, d)),
            _ => Rational::from_overflow(numerator, denominator),
        }
    }

    #[cold]
    fn from_overflow(numerator: i128, denominator: i128) -> Rational {
        Rational(Big(Arc::new(BigRational::new_raw(numerator.into(), denominator.into()))))
    }

    /// Reads an unsigned or negative decimal such as `12`, `-0.5` or `.5`.
    pub(crate) fn from_decimal(text: &str) -> Option<Rational> {
        if let Ok(small) = text.parse::<i64>() {
            return Some(small.into());
        }
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = whole.strip_prefix('-').unwrap_or(whole).bytes().chain(fraction.bytes());
        if !digits.into_iter().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let numerator: BigInt = format!("{whole}{fraction}").parse().ok()?;
        let scale = BigInt::from(10).pow(u32::try_from(fraction.len()).ok()?);
        Some(BigRational::new(numerator, scale).into())
    }

    /// Two to the power `exponent`.
    pub(crate) fn power_of_two(exponent: u32) -> Rational {
        if exponent < 63 {
            (1_i64 << exponent).into()
        } else {
            (BigInt::from(1) << exponent).into()
        }
    }

    /// The same number in `num-rational`.
    pub(crate) fn to_big(&self) -> Cow<'_, BigRational> {
        match &self.0 {
            Small(n, d) => Cow::Owned(BigRational::new_raw((*n).into(), d.get().into())),
            Big(big) => Cow::Borrowed(big),
        }
    }

    /// The integer part, rounded towards zero.
    pub(crate) fn to_bigint(&self) -> BigInt {
        match &self.0 {
            Small(n, d) => (n / d.get()).into(),
            Big(big) => big.to_integer(),
        }
    }

    /// The number as a machine integer, if it is one.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Small(n, UNIT) => Some(n),
            _ => None,
        }
    }

    /// The nearest float, for heuristics.
    pub(crate) fn to_f64(&self) -> f64 {
        match &self.0 {
            Small(n, d) => *n as f64 / d.get() as f64,
            Big(big) => big.to_f64().unwrap_or(f64::INFINITY),
        }
    }

    /// The integer nearest to `value`, or 0 if that is not finite.
    pub(crate) fn nearest_integer(value: f64) -> Rational {
        BigInt::from_f64(value.round()).unwrap_or_default().into()
    }

    /// The numerator in lowest terms; it carries the sign.
    pub fn numerator(&self) -> Rational {
        match &self.0 {
            Small(n, _) => Rational(Small(*n, UNIT)),
            Big(big) => big.numer().clone().into(),
        }
    }

    /// The positive denominator in lowest terms.
    pub fn denominator(&self) -> Rational {
        match &self.0 {
            Small(_, d) => Rational(Small(d.get(), UNIT)),
            Big(big) => big.denom().clone().into(),
        }
    }

    /// Bits in the longer of numerator and denominator: what arithmetic on this number costs.
    pub(crate) fn bits(&self) -> u64 {
        match &self.0 {
            Small(n, d) => u64::from(64 - (n.abs() | d.get()).leading_zeros()),
            Big(big) => big.numer().bits().max(big.denom().bits()),
        }
    }

    /// Whether this is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Small(0, _))
    }

    /// Whether this is 1.
    #[inline]
    pub fn is_one(&self) -> bool {
        matches!(self.0, Small(1, UNIT))
    }

    /// Whether this is below 0.
    #[inline]
    pub fn is_negative(&self) -> bool {
        match &self.0 {
            Small(n, _) => *n < 0,
            Big(big) => big.is_negative(),
        }
    }

    /// Whether this is above 0.
    #[inline]
    pub fn is_positive(&self) -> bool {
        match &self.0 {
            Small(n, _) => *n > 0,
            Big(big) => big.is_positive(),
        }
    }

    /// Whether this is a whole number.
    #[inline]
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Small(_, d) => *d == UNIT,
            Big(big) => big.is_integer(),
        }
    }

    /// The absolute value.
    pub fn abs(&self) -> Rational {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The greatest integer that is not above this number.
    pub fn floor(&self) -> Rational {
        match &self.0 {
            Small(_, UNIT) => self.clone(),
            Small(n, d) => n.div_euclid(d.get()).into(),
            Big(big) => big.numer().div_floor(big.denom()).into(),
        }
    }

    /// The least integer that is not below this number.
    pub fn ceil(&self) -> Rational {
        if self.is_integer() { self.clone() } else { -(-self).floor() }
    }

    /// The reciprocal, or 0 for 0: division is total here, and callers give `x / 0` its meaning.
    #[inline]
    pub(crate) fn reciprocal(&self) -> Rational {
        match &self.0 {
            Small(n, d) => match NonZeroI64::new(n.abs()) {
                Some(magnitude) => Rational(Small(d.get() * n.signum(), magnitude)),
                None => Rational::ZERO,
            },
            Big(big) => big.recip().into(),
        }
    }

    /// The quotient that leaves a remainder in `0..|divisor|`; 0 for a zero divisor.
    pub(crate) fn div_euclid(&self, divisor: &Rational) -> Rational {
        if let (Some(a), Some(b)) = (self.to_i64(), divisor.to_i64())
            && b != 0
        {
            return a.div_euclid(b).into();
        }
        let exact = self / divisor;
        if divisor.is_negative() { exact.ceil() } else { exact.floor() }
    }

    /// The remainder in `0..|divisor|`; the number itself for a zero divisor.
    pub(crate) fn rem_euclid(&self, divisor: &Rational) -> Rational {
        match (self.to_i64(), divisor.to_i64()) {
            (Some(a), Some(b)) if b != 0 => a.rem_euclid(b).into(),
            _ => self - &(divisor * &self.div_euclid(divisor)),
        }
    }

    /// The greatest non-negative rational of which both numbers are whole multiples.
    pub(crate) fn gcd(&self, other: &Rational) -> Rational {
        if let (Some(a), Some(b)) = (self.to_i64(), other.to_i64()) {
            return (word_gcd(a.unsigned_abs(), b.unsigned_abs()) as i64).into();
        }
        if let (Small(a, b), Small(c, d)) = (&self.0, &other.0) {
            let common = gcd_words(b.get(), d.get());
            let denominator = i128::from(b.get() / common) * i128::from(d.get());
            return Rational::from_reduced(a.gcd(c).into(), denominator);
        }
        let (a, b) = (self.to_big(), other.to_big());
        let denominator = a.denom() / fractions::gcd(a.denom(), b.denom()) * b.denom();
        BigRational::new_raw(fractions::gcd(a.numer(), b.numer()), denominator).into()
    }

    /// The least non-negative common multiple.
    pub(crate) fn lcm(&self, other: &Rational) -> Rational {
        (&(self / &self.gcd(other)) * other).abs()
    }

    /// Adds `a * b`: the inner step of every row operation.
    #[inline]
    pub(crate) fn add_product(&mut self, a: &Rational, b: &Rational) {
        if let (Small(sum, UNIT), Small(x, UNIT), Small(y, UNIT)) = (&mut self.0, &a.0, &b.0)
            && let Some(total) = x.checked_mul(*y).and_then(|product| product.checked_add(*sum))
            && total != i64::MIN
        {
            *sum = total;
            return;
        }
        *self = self.add_fractions(&(a * b));
    }

    /// Knuth's addition (TAOCP 4.5.1), which keeps the GCDs small.
    #[inline(never)]
    fn add_fractions(&self, other: &Rational) -> Rational {
        let (Small(a, b), Small(c, d)) = (&self.0, &other.0) else {
            return fractions::add(&self.to_big(), &other.to_big()).into();
        };
        let (b, d) = (b.get(), d.get());
        let common = gcd_words(b, d);
        if common == 1 {
            let numerator = i128::from(*a) * i128::from(d) + i128::from(*c) * i128::from(b);
            return Rational::from_reduced(numerator, i128::from(b) * i128::from(d));
        }
        let (b_rest, d_rest) = (i128::from(b / common), i128::from(d / common));
        let numerator = i128::from(*a) * d_rest + i128::from(*c) * b_rest;
        if numerator == 0 {
            return Rational::ZERO;
        }
        let (numerator, shared) = match i64::try_from(numerator) {
            Ok(word) => {
                let shared = gcd_words(word % common, common);
                (i128::from(word / shared), shared)
            }
            Err(_) => {
                let shared = gcd_words((numerator % i128::from(common)) as i64, common);
                (numerator / i128::from(shared), shared)
            }
        };
        Rational::from_reduced(numerator, b_rest * i128::from(d / shared))
    }

    #[inline(never)]
    fn multiply_fractions(&self, other: &Rational) -> Rational {
        let (Small(a, b), Small(c, d)) = (&self.0, &other.0) else {
            return fractions::multiply(&self.to_big(), &other.to_big()).into();
        };
        if *a == 0 || *c == 0 {
            return Rational::ZERO;
        }
        let cancel = |x: i64, y: i64| match gcd_words(x, y) {
            1 => (i128::from(x), i128::from(y)),
            common => (i128::from(x / common), i128::from(y / common)),
        };
        let ((a, d), (c, b)) = (cancel(*a, d.get()), cancel(*c, b.get()));
        Rational::from_reduced(a * c, b * d)
    }

    #[inline(never)]
    fn compare_fractions(&self, other: &Rational) -> Ordering {
        if let (Small(a, b), Small(c, d)) = (&self.0, &other.0) {
            let (b, d) = (i128::from(b.get()), i128::from(d.get()));
            return (i128::from(*a) * d).cmp(&(i128::from(*c) * b));
        }
        let (a, b) = (self.to_big(), other.to_big());
        (a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))
    }
}

/// The GCD of a numerator and a positive denominator, which is very often 1.
#[inline]
fn gcd_words(number: i64, positive: i64) -> i64 {
    if positive == 1 || number == 1 || number == -1 {
        1
    } else {
        word_gcd(number.unsigned_abs(), positive.unsigned_abs()) as i64
    }
}

impl Default for Rational {
    fn default() -> Self {
        Rational::ZERO
    }
}

impl From<i64> for Rational {
    #[inline]
    fn from(value: i64) -> Self {
        if value == i64::MIN {
            Rational::from_reduced(value.into(), 1)
        } else {
            Rational(Small(value, UNIT))
        }
    }
}

impl From<BigInt> for Rational {
    fn from(value: BigInt) -> Self {
        match value.to_i64() {
            Some(small) => small.into(),
            None => Rational(Big(Arc::new(BigRational::from_integer(value)))),
        }
    }
}

impl From<BigRational> for Rational {
    fn from(value: BigRational) -> Self {
        debug_assert!(value.denom().is_positive());
        match (value.numer().to_i64(), value.denom().to_i64()) {
            (Some(n), Some(d)) => Rational::from_reduced(n.into(), d.into()),
            _ => Rational(Big(Arc::new(value))),
        }
    }
}

impl Ord for Rational {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Small(a, b), Small(c, d)) if b == d => a.cmp(c),
            _ => self.compare_fractions(other),
        }
    }
}

impl PartialOrd for Rational {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Neg for &Rational {
    type Output = Rational;
    #[inline]
    fn neg(self) -> Rational {
        match &self.0 {
            Small(n, d) => Rational(Small(-n, *d)),
            Big(big) => Rational(Big(Arc::new(-&**big))),
        }
    }
}

impl Neg for Rational {
    type Output = Rational;
    #[inline]
    fn neg(self) -> Rational {
        -&self
    }
}

impl Add for &Rational {
    type Output = Rational;
    #[inline]
    fn add(self, other: &Rational) -> Rational {
        match self.to_i64().zip(other.to_i64()).and_then(|(a, b)| a.checked_add(b)) {
            Some(sum) => sum.into(),
            None => self.add_fractions(other),
        }
    }
}

impl Sub for &Rational {
    type Output = Rational;
    #[inline]
    fn sub(self, other: &Rational) -> Rational {
        match self.to_i64().zip(other.to_i64()).and_then(|(a, b)| a.checked_sub(b)) {
            Some(difference) => difference.into(),
            None => self.add_fractions(&-other),
        }
    }
}

impl Mul for &Rational {
    type Output = Rational;
    #[inline]
    fn mul(self, other: &Rational) -> Rational {
        match self.to_i64().zip(other.to_i64()).and_then(|(a, b)| a.checked_mul(b)) {
            Some(product) => product.into(),
            None => self.multiply_fractions(other),
        }
    }
}

/// Division by zero gives zero.
impl Div for &Rational {
    type Output = Rational;
    #[inline]
    fn div(self, other: &Rational) -> Rational {
        self.mul(&other.reciprocal())
    }
}

impl AddAssign<&Rational> for Rational {
    #[inline]
    fn add_assign(&mut self, other: &Rational) {
        *self = &*self + other;
    }
}

impl SubAssign<&Rational> for Rational {
    #[inline]
    fn sub_assign(&mut self, other: &Rational) {
        *self = &*self - other;
    }
}

impl MulAssign<&Rational> for Rational {
    #[inline]
    fn mul_assign(&mut self, other: &Rational) {
        *self = &*self * other;
    }
}

/// Prints `7` or `-7/2`.
impl fmt::Display for Rational {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Small(n, UNIT) => write!(f, "{n}"),
            Small(n, d) => write!(f, "{n}/{d}"),
            Big(big) => write!(f, "{big}"),
        }
    }
}

impl fmt::Debug for Rational {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
