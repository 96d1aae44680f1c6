//! Rigorous enclosures of the elementary functions (Brent and Zimmermann, 2010, chapter 4).
//!
//! The argument is reduced until each term of the Taylor series is at most half the one before,
//! and the series is summed in fixed point, with a bound on what is lost.

use num_bigint::BigInt;
use num_traits::Zero;

use super::Enclosure;
use crate::term::{Math, Rational};

/// Bits kept beyond those asked for.
const GUARD_BITS: u32 = 16;
/// `exp` is not computed above this argument, and is bounded by its value there below the opposite.
const LARGEST_EXPONENT: i64 = 4096;
/// `sin` and `cos` of an argument of more bits than this are only known to lie within ±1.
const LARGEST_ANGLE_BITS: i64 = 1024;

/// The sum of the terms `t(0) = first` and `t(k) = t(k-1) * step * above / below`, where `ratio(k)`
/// is `[above, below]`. It needs `|step| <= 1`, `above <= below` and `|t(k)| <= |t(k-1)| / 2`.
fn series(first: &Rational, step: &Rational, ratio: fn(u64) -> [u64; 2], bits: u32) -> Enclosure {
    let bits = bits + GUARD_BITS;
    let one = Rational::power_of_two(bits);
    let step = (step * &one).to_bigint();
    let mut term = BigInt::from(1) << bits;
    let mut sum = BigInt::zero();
    let mut count = 0;
    // A term inherits half the error of the last, and gains under 3 units: it stays within 6.
    // So a term that is computed as 0 starts a tail of at most 12 units.
    while term.bits() > 0 {
        sum += &term;
        count += 1;
        let [above, below] = ratio(count);
        let product = term * &step;
        term = BigInt::from_biguint(product.sign(), product.magnitude() >> bits) * above / below;
    }
    let error = Rational::from(6 * count as i64 + 12);
    Enclosure::around(&sum.into(), &error).scaled(&(first / &one))
}

fn fraction(above: i64, below: i64) -> Rational {
    &Rational::from(above) / &below.into()
}

fn exp(x: &Rational, bits: u32) -> Option<Enclosure> {
    if *x > LARGEST_EXPONENT.into() {
        return None;
    }
    if *x < (-LARGEST_EXPONENT).into() {
        return Some(Enclosure { low: Rational::ZERO, high: Rational::two_to(-LARGEST_EXPONENT) });
    }
    let halvings = (x.magnitude() + 2).max(0);
    let bits = bits + halvings as u32;
    let small = series(&Rational::ONE, &(x * &Rational::two_to(-halvings)), |k| [1, k], bits);
    Some((0..halvings).fold(small, |root, _| (&root * &root).rounded(bits + GUARD_BITS)))
}

/// For a positive `x`: `log x = e log 2 + 2 atanh((m - 1) / (m + 1))`, where `x = m 2^e`.
fn log(x: &Rational, bits: u32) -> Enclosure {
    let twice_atanh =
        |z: &Rational| series(&(z + z), &(z * z), |k| [2 * k - 1, 2 * k + 1], bits + GUARD_BITS);
    let exponent = x.magnitude();
    let mantissa = x * &Rational::two_to(-exponent);
    let rest = twice_atanh(&(&(&mantissa - &Rational::ONE) / &(&mantissa + &Rational::ONE)));
    &rest + &twice_atanh(&fraction(1, 3)).scaled(&exponent.into())
}

/// For `|x| <= 1/2`.
fn small_atan(x: &Rational, bits: u32) -> Enclosure {
    series(x, &-(x * x), |k| [2 * k - 1, 2 * k + 1], bits)
}

/// Machin's formula.
fn quarter_pi(bits: u32) -> Enclosure {
    &small_atan(&fraction(1, 5), bits).scaled(&4.into()) - &small_atan(&fraction(1, 239), bits)
}

fn atan(x: &Rational, bits: u32) -> Enclosure {
    if x.is_negative() {
        -&atan(&-x, bits)
    } else if *x <= fraction(1, 2) {
        small_atan(x, bits)
    } else if *x >= 2.into() {
        &quarter_pi(bits).scaled(&2.into()) - &small_atan(&x.reciprocal(), bits)
    } else {
        &quarter_pi(bits) + &small_atan(&(&(x - &Rational::ONE) / &(x + &Rational::ONE)), bits)
    }
}

/// For `|x| <= 1`: `asin x = 2 atan(x / (1 + sqrt(1 - x²)))`.
fn asin(x: &Rational, bits: u32) -> Option<Enclosure> {
    let root = Enclosure::square_root_of(&(&Rational::ONE - &(x * x)), bits + GUARD_BITS);
    let tangent = (&root + &Rational::ONE.into()).reciprocal()?.scaled(x);
    Some(Math::Atan.enclose(&tangent, bits)?.scaled(&2.into()))
}

/// `2 / sqrt π`, the slope of `erf` at 0.
pub(crate) fn steepest_of_erf(bits: u32) -> Option<Enclosure> {
    Math::Sqrt.enclose(&quarter_pi(bits), bits + GUARD_BITS)?.reciprocal()
}

/// `erf x = 2/√π Σ (-1)^n x^(2n+1) / (n! (2n+1))`. From `n > x²` on the terms fall, so each then
/// bounds the tail that it starts.
fn erf(x: &Rational, bits: u32) -> Option<Enclosure> {
    let square = x * x;
    if x.is_negative() {
        return Some(-&erf(&-x, bits)?);
    }
    // `1 - erf x <= exp(-x²) <= 2^(-x²)`.
    if square >= i64::from(bits).into() {
        let low = &Rational::ONE - &Rational::two_to(-i64::from(bits));
        return Some(Enclosure { low, high: Rational::ONE });
    }
    // The greatest term is below `4^(x²)`, and that much cancels.
    let working = 3 * bits + GUARD_BITS;
    let negligible = x * &Rational::two_to(-i64::from(bits + GUARD_BITS));
    let mut power = Enclosure::from(x.clone());
    let mut sum = Enclosure::from(Rational::ZERO);
    let mut n = 0;
    while Rational::from(n) <= square || power.high > negligible {
        let sign = if n % 2 == 0 { 1 } else { -1 };
        sum = (&sum + &power.scaled(&fraction(sign, 2 * n + 1))).rounded(working);
        n += 1;
        power = power.scaled(&(&square / &n.into())).rounded(working);
    }
    Some(&(&sum + &Enclosure::around(&Rational::ZERO, &power.high)) * &steepest_of_erf(bits)?)
}

/// `sin(x + quarters * π/2)`. Its slope is at most 1, so one point and a radius suffice.
fn sine(x: &Enclosure, quarters: i64, bits: u32) -> Enclosure {
    let whole_range = Enclosure { low: Rational::MINUS_ONE, high: Rational::ONE };
    let size = x.low.magnitude().max(0);
    if size > LARGEST_ANGLE_BITS || x.width() > 2.into() {
        return whole_range;
    }
    let half_pi = quarter_pi(bits + size as u32).scaled(&2.into());
    let turns = (&(&x.middle() / &half_pi.low) + &fraction(1, 2)).floor();
    let reduced = (x - &half_pi.scaled(&turns)).rounded(bits + GUARD_BITS);
    let at = reduced.middle();
    debug_assert!(at.abs() <= Rational::ONE);
    let quadrant = (&turns + &quarters.into()).rem_euclid(&4.into()).to_i64();
    let value = match quadrant {
        Some(0 | 2) => series(&at, &-(&at * &at), |k| [1, 2 * k * (2 * k + 1)], bits),
        _ => series(&Rational::ONE, &-(&at * &at), |k| [1, (2 * k - 1) * 2 * k], bits),
    };
    let value = if quadrant >= Some(2) { -&value } else { value };
    let Enclosure { low, high } = &value + &(&reduced - &at.into());
    Enclosure { low: low.max(whole_range.low), high: high.min(whole_range.high) }
}

impl Math {
    /// Bounds of the function over `argument`, good to about `bits` bits at a point. It is `None`
    /// if the argument leaves the domain, or the result is too large to write down.
    pub(crate) fn enclose(self, argument: &Enclosure, bits: u32) -> Option<Enclosure> {
        if !self.is_defined_at(&argument.low) || !self.is_defined_at(&argument.high) {
            return None;
        }
        let is_point = argument.low == argument.high;
        if is_point && let Some(value) = self.rational_value(&argument.low) {
            return Some(value.into());
        }
        let rising: fn(&Rational, u32) -> Option<Enclosure> = match self {
            Math::Sin => return Some(sine(argument, 0, bits).rounded(bits)),
            Math::Cos => return Some(sine(argument, 1, bits).rounded(bits)),
            Math::Sqrt => |x, bits| Some(Enclosure::square_root_of(x, bits)),
            Math::Exp => exp,
            Math::Log => |x, bits| Some(log(x, bits)),
            Math::Atan => |x, bits| Some(atan(x, bits)),
            Math::Asin => asin,
            Math::Erf => erf,
        };
        let mut range = rising(&argument.low, bits)?;
        if !is_point {
            range.high = rising(&argument.high, bits)?.high;
        }
        Some(range.rounded(bits))
    }
}
