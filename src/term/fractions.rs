//! Greatest common divisors, and the arithmetic of long fractions that rests on them.
//!
//! The GCD of `num-bigint` takes one pass for each bit, and `num-rational` reduces every result
//! from scratch. Lehmer's algorithm and Knuth's cancellations (TAOCP 4.5.1 and 4.5.2) do far less.

use num_bigint::{BigInt, BigUint};
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

/// From this length, looking for a decimal number costs little beside Lehmer's algorithm.
const LONG_BITS: u64 = 256;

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
    if small.bits() > LONG_BITS
        && let Some(common) = gcd_with_decimal(large, small)
    {
        return common.into();
    }
    let mut pair;
    loop {
        pair = match small.to_u64() {
            Some(0) => return large.clone().into(),
            Some(1) => return BigInt::one(),
            Some(word) => {
                let rest = (large % word).to_u64().expect("a remainder is below its divisor");
                return word_gcd(word, rest).into();
            }
            None => lehmer_step(large, small),
        };
        (large, small) = (&pair.0, &pair.1);
    }
}

/// The GCD, if one of two positive numbers has no prime factors but 2 and 5. Feedback through
/// decimal constants gives every long trace such denominators, with thousands of digits.
fn gcd_with_decimal(a: &BigUint, b: &BigUint) -> Option<BigUint> {
    let fives = match [a, b].map(decimal_fives) {
        [Some(first), Some(second)] => first.min(second),
        [Some(most), None] => fives_in(b, most),
        [None, Some(most)] => fives_in(a, most),
        [None, None] => return None,
    };
    Some(BigUint::from(5_u8).pow(fives) << a.trailing_zeros().min(b.trailing_zeros())?)
}

/// `n`, if `number` is `5^n` times a power of two.
fn decimal_fives(number: &BigUint) -> Option<u32> {
    let odd = number >> number.trailing_zeros()?;
    let fives = (odd.bits() as f64 / 5_f64.log2()) as u32;
    // The lowest word rules out nearly every other number, before the power is computed.
    let is_likely = odd.iter_u64_digits().next() == Some(5_u64.wrapping_pow(fives));
    (odd.is_one() || is_likely && odd == BigUint::from(5_u8).pow(fives)).then_some(fives)
}

/// How often 5 divides `number`, or `most` if that is less.
fn fives_in(number: &BigUint, most: u32) -> u32 {
    let mut rest = number.clone();
    let mut count = 0;
    // 5^27 is the greatest power in a word.
    for step in [27, 1] {
        while count + step <= most && (&rest % 5_u64.pow(step)).is_zero() {
            rest /= 5_u64.pow(step);
            count += step;
        }
    }
    count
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

#[cfg(test)]
mod tests {
    use num_integer::Integer;

    use super::*;
    use crate::random::Random;

    #[test]
    fn long_decimal_numbers_have_the_gcd_of_any_others() {
        let random = &mut Random::new(0);
        for _ in 0..500 {
            let [a, b] = [(); 2].map(|()| {
                let other =
                    BigInt::from(*random.pick(&[1, 1, -1, 3, 21])).pow(random.below(200) as u32);
                (other * BigInt::from(5).pow(random.below(300) as u32)) << random.below(400)
            });
            assert_eq!(gcd(&a, &b), a.gcd(&b));
        }
    }
}
