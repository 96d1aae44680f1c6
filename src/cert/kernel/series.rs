//! Checks bounds on the mathematical functions and on their slopes, in exact arithmetic.
//!
//! Only `exp`, `sin`, `cos` and `erf` are computed, by their Taylor series at 0. A bound on `log`,
//! `atan` or `asin` is checked by applying the inverse function to it. "False" means only
//! "not shown".

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use crate::cert::logic::{Math, Number};

/// No series is summed for a larger or longer argument.
const LARGEST_ARGUMENT: i32 = 200;
const LONGEST_ARGUMENT: u64 = 512;
/// A series ends with a term below 2 to the minus this.
const PRECISION: u64 = 128;

/// Which way a number bounds another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Below,
    Above,
}

impl Side {
    pub fn opposite(self) -> Side {
        if self == Side::Above { Side::Below } else { Side::Above }
    }

    /// Whether `bound` lies on this side of `value`, or on it.
    fn has(self, bound: &Number, value: &Number) -> bool {
        if self == Side::Above { bound >= value } else { bound <= value }
    }
}

fn whole(number: i32) -> Number {
    Number::from_integer(number.into())
}

/// A number on `side` of `Σ signs[n mod 4] x^n / n!`.
fn series(signs: [i32; 4], x: &Number, side: Side) -> Option<Number> {
    if x.abs() > whole(LARGEST_ARGUMENT) || x.denom().bits() > LONGEST_ARGUMENT {
        return None;
    }
    // The sum of the terms before `n`, and term `n` without its sign, over one denominator.
    let mut sum = BigInt::zero();
    let mut term = BigInt::one();
    let mut denominator = BigInt::one();
    let mut n = 0;
    // From `n >= 2|x|` on each term is at most half the last, so the tail is at most twice its first.
    while whole(n) < x.abs() * whole(2)
        || !term.is_zero() && term.bits() + PRECISION > denominator.bits()
    {
        sum += &term * signs[n as usize % 4];
        n += 1;
        sum *= x.denom() * n;
        denominator *= x.denom() * n;
        term *= x.numer();
    }
    let tail = term.abs() * if side == Side::Above { 2 } else { -2 };
    Some(Number::new(sum + tail, denominator))
}

fn exp(x: &Number, side: Side) -> Option<Number> {
    match x.is_negative() {
        true => Some(exp(&-x, side.opposite())?.recip()),
        false => series([1, 1, 1, 1], x, side),
    }
}

/// A number on `side` of the derivative of this `order` of the sine; of order 1 it is the cosine.
fn sine(order: usize, x: &Number, side: Side) -> Option<Number> {
    let mut signs = [0, 1, 0, -1];
    signs.rotate_left(order % 4);
    series(signs, x, side)
}

/// A number on `side` of `2 / sqrt π`, which is 1.12837916709551257389615890312154…
fn steepest_of_erf(side: Side) -> Number {
    let digits = 1_128_379_167_095_512_573_896_158_903_121_u128 + u128::from(side == Side::Above);
    Number::new(digits.into(), BigInt::from(10).pow(30))
}

/// A number on `side` of `erf x = 2/√π Σ (-1)^n x^(2n+1) / (n! (2n+1))`.
fn erf(x: &Number, side: Side) -> Option<Number> {
    if x.is_negative() {
        return Some(-erf(&-x, side.opposite())?);
    }
    // It rises towards 1, and is within 10^-28 of that here.
    if *x > whole(8) {
        return if side == Side::Above { Some(Number::one()) } else { erf(&whole(8), side) };
    }
    let square = Some(x * x).filter(|_| x.denom().bits() <= LONGEST_ARGUMENT)?;
    let mut sum = Number::zero();
    let mut power = x.clone();
    let mut n = 0;
    // From `n > x²` on the terms alternate and fall, so the tail is smaller than its first.
    while whole(n) <= square
        || !power.is_zero() && power.numer().bits() + PRECISION > power.denom().bits()
    {
        sum += &power / whole(2 * n + 1);
        n += 1;
        power *= -&square / whole(n);
    }
    let tail = if side == Side::Above { power.abs() } else { -power.abs() };
    Some((sum + tail).max(Number::zero()) * steepest_of_erf(side))
}

/// Whether `bound` lies on `side` of the function's value at `x`, which is in its domain.
pub fn bounds_value(function: Math, x: &Number, side: Side, bound: &Number) -> Option<bool> {
    Some(match function {
        Math::Exp => side.has(bound, &exp(x, side)?),
        Math::Sin => side.has(bound, &sine(0, x, side)?),
        Math::Cos => side.has(bound, &sine(1, x, side)?),
        Math::Erf => side.has(bound, &erf(x, side)?),
        Math::Log => side.has(&exp(bound, side.opposite())?, x),
        // These two have their values within ±π/2, which within ±3 is where the cosine is positive.
        Math::Atan | Math::Asin
            if bound.abs() > whole(3) || sine(1, bound, Side::Above)?.is_negative() =>
        {
            side.has(bound, &Number::zero())
        }
        Math::Atan | Math::Asin if !sine(1, bound, Side::Below)?.is_positive() => false,
        Math::Asin if x.abs().is_one() && side.has(&Number::zero(), x) => true,
        Math::Asin => side.has(&sine(0, bound, side.opposite())?, x),
        Math::Atan => {
            let opposite = sine(0, bound, side.opposite())?;
            let adjacent = [sine(1, bound, Side::Below)?, sine(1, bound, Side::Above)?];
            adjacent.iter().all(|adjacent| side.has(&opposite, &(x * adjacent)))
        }
        Math::Sqrt => false,
    })
}

/// Whether `bound` lies on `side` of the function's slope from `low` to `high`, within its domain.
/// A missing end is infinite.
pub fn bounds_slope(
    function: Math,
    [low, high]: [Option<&Number>; 2],
    side: Side,
    bound: &Number,
) -> Option<bool> {
    let one = Number::one();
    let nearest = [low.cloned(), high.map(|high| -high)]
        .into_iter()
        .flatten()
        .fold(Number::zero(), Number::max);
    let farthest = || Some(low?.abs().max(high?.abs()));
    Some(match (function, side) {
        (Math::Exp | Math::Log | Math::Atan | Math::Erf, Side::Below) if !bound.is_positive() => {
            true
        }
        (Math::Exp, Side::Below) => *bound <= exp(low?, side)?,
        (Math::Exp, Side::Above) => *bound >= exp(high?, side)?,
        // 1 / x
        (Math::Log, Side::Below) => bound * high? <= one,
        (Math::Log, Side::Above) => low?.is_positive() && bound * low? >= one,
        // 1 / (1 + x²)
        (Math::Atan, Side::Below) => bound * (&one + farthest()?.pow(2)) <= one,
        (Math::Atan, Side::Above) => bound * (&one + nearest.pow(2)) >= one,
        // exp(-x²) · 2 / sqrt π
        (Math::Erf, _) => {
            let x = if side == Side::Above { nearest.min(whole(14)) } else { farthest()? };
            side.has(bound, &(exp(&-x.pow(2), side)? * steepest_of_erf(side)))
        }
        // 1 / sqrt(1 - x²)
        (Math::Asin, Side::Below) => bound.pow(2) * (&one - nearest.pow(2)) <= one,
        (Math::Asin, Side::Above) => {
            bound.is_positive() && bound.pow(2) * (&one - farthest()?.pow(2)) >= one
        }
        (Math::Sin | Math::Cos, _) if side.has(bound, &one) && side.has(bound, &-&one) => true,
        (Math::Sin | Math::Cos, _) => {
            // Over less than π, the slope's own derivative changes sign at most once. Unless it then
            // turns back from `side`, the slope comes nearest to the bound at an end.
            let order = if function == Math::Sin { 1 } else { 2 };
            let zero = Number::zero();
            let leaves = side.has(&zero, &sine(order + 1, low?, side)?);
            let approaches = side.has(&sine(order + 1, high?, side.opposite())?, &zero);
            let at_ends = side.has(bound, &sine(order, low?, side)?)
                && side.has(bound, &sine(order, high?, side)?);
            high? - low? <= whole(3) && (leaves || approaches) && at_ends
        }
        (Math::Sqrt, _) => false,
    })
}
