//! Greatest common divisors, and the arithmetic of long fractions that rests on them.
//!
//! The GCD of `num-bigint` takes one pass for each bit, and `num-rational` reduces every result
//! from scratch. Lehmer's algorithm and Knuth's cancellations (TAOCP 4.5.1 and 4.5.2) do far less.

use num_bigint::{BigInt, BigUint};
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

/// The GCD of two words, by Stein's algorithm without branches in its loop.
#[inline]
pub fn word_gcd(a: u64, b: u64) -> u64 {
    let (mut small, mut large) = (a.min(b), a.max(b));
    if small == 0 {
        return large;
    }
    if large >> 6 > small {
        large %= small;
        if large == 0 {
            return small;
        }
    }
    let twos = (small | large).trailing_zeros();
    small >>= small.trailing_zeros();
    while large != 0 {
        large >>= large.trailing_zeros();
        (small, large) = (small.min(large), small.abs_diff(large));
    }
    small << twos
}

/// The non-negative GCD.
pub fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    let (mut large, mut small) =
        (a.magnitude().max(b.magnitude()), a.magnitude().min(b.magnitude()));
    let mut pair;
    loop {
        pair = match small.to_u64() {
            Some(0) => return large.clone().into(),
            Some(1) => return BigInt::one(),
            Some(word) => return word_gcd(word, (large % word).to_u64().unwrap_or(0)).into(),
            None => lehmer_step(large, small),
        };
        (large, small) = (&pair.0, &pair.1);
    }
}

/// As many steps of Euclid's algorithm as the leading bits determine, and at least one.
fn lehmer_step(large: &BigUint, small: &BigUint) -> (BigUint, BigUint) {
    let shift = large.bits() - 62;
    let leading = |number: &BigUint| {
        let mut digits = number.iter_u64_digits().skip((shift / 64) as usize).map(u128::from);
        let window = digits.next().unwrap_or(0) | digits.next().unwrap_or(0) << 64;
        (window >> (shift % 64)) as i64
    };
    let (mut x, mut y) = (leading(large), leading(small));
    let [mut a, mut b, mut c, mut d] = [1_i64, 0, 0, 1];
    while y + c != 0 && y + d != 0 && (x + a) / (y + c) == (x + b) / (y + d) {
        let quotient = (x + a) / (y + c);
        [a, b, c, d] = [c, d, a - quotient * c, b - quotient * d];
        (x, y) = (y, x - quotient * y);
    }
    if b == 0 {
        return (small.clone(), large % small);
    }
    // The two factors of a row have opposite signs.
    let row = |p: i64, q: i64| match (large * p.unsigned_abs(), small * q.unsigned_abs()) {
        (first, second) if q <= 0 => first - second,
        (first, second) => second - first,
    };
    (row(a, b), row(c, d))
}

/// Both numbers divided by their GCD, and that GCD.
fn cancel(a: &BigInt, b: &BigInt) -> (BigInt, BigInt, BigInt) {
    let common = gcd(a, b);
    if common.is_one() {
        (a.clone(), b.clone(), common)
    } else {
        (a / &common, b / &common, common)
    }
}

/// The sum in lowest terms.
pub fn add(x: &BigRational, y: &BigRational) -> BigRational {
    let (x_rest, y_rest, common) = cancel(x.denom(), y.denom());
    let numerator = x.numer() * &y_rest + y.numer() * &x_rest;
    if numerator.is_zero() {
        return BigRational::zero();
    }
    let (numerator, common_rest, _) = cancel(&numerator, &common);
    BigRational::new_raw(numerator, x_rest * y_rest * common_rest)
}

/// The product in lowest terms.
pub fn multiply(x: &BigRational, y: &BigRational) -> BigRational {
    let ((a, d, _), (c, b, _)) = (cancel(x.numer(), y.denom()), cancel(y.numer(), x.denom()));
    BigRational::new_raw(a * c, b * d)
}
