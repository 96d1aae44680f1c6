//! Polynomials in one variable over [`Real`], as coefficients by rising power.
//!
//! A polynomial is *trimmed* if its last coefficient is not zero; 0 is the empty one. Division
//! needs exact coefficients.

use super::Real;
use crate::term::Rational;

/// A prime whose square fits a word.
const PRIME: u64 = 2_147_483_647;

fn zip_with(a: &[Real], b: &[Real], operation: fn(&Real, &Real) -> Real) -> Vec<Real> {
    let zero = Real::ZERO;
    let at = |power| operation(a.get(power).unwrap_or(&zero), b.get(power).unwrap_or(&zero));
    (0..a.len().max(b.len())).map(at).collect()
}

pub fn sum(a: &[Real], b: &[Real]) -> Vec<Real> {
    zip_with(a, b, |a, b| a + b)
}

pub fn difference(a: &[Real], b: &[Real]) -> Vec<Real> {
    zip_with(a, b, |a, b| a - b)
}

pub fn product(a: &[Real], b: &[Real]) -> Vec<Real> {
    let mut result = vec![Real::ZERO; (a.len() + b.len()).saturating_sub(1)];
    for (i, left) in a.iter().enumerate().filter(|(_, c)| **c != Real::ZERO) {
        for (j, right) in b.iter().enumerate().filter(|(_, c)| **c != Real::ZERO) {
            result[i + j] = &result[i + j] + &(left * right);
        }
    }
    result
}

pub fn value_at(polynomial: &[Real], point: &Rational) -> Real {
    let point = Real::from(point.clone());
    polynomial.iter().rev().fold(Real::ZERO, |sum, coefficient| &(&sum * &point) + coefficient)
}

pub fn derivative(polynomial: &[Real]) -> Vec<Real> {
    let lowered = |(power, c): (usize, &Real)| c * &Rational::from(power as i64).into();
    polynomial.iter().enumerate().skip(1).map(lowered).collect()
}

pub fn trimmed(mut polynomial: Vec<Real>) -> Vec<Real> {
    while polynomial.last().is_some_and(|last| last.exact_sign().is_eq()) {
        polynomial.pop();
    }
    polynomial
}

fn leading_inverse(trimmed: &[Real]) -> Real {
    trimmed.last().and_then(Real::reciprocal).expect("a leading coefficient is exact")
}

/// A trimmed polynomial other than 0, divided by its leading coefficient.
pub fn monic(trimmed: &[Real]) -> Vec<Real> {
    let mut result = product(&trimmed[..trimmed.len() - 1], &[leading_inverse(trimmed)]);
    result.push(Real::ONE);
    result
}

/// Leaves the remainder of a division by `monic` in `dividend`, and returns the quotient.
pub fn divide(dividend: &mut Vec<Real>, monic: &[Real]) -> Vec<Real> {
    let degree = monic.len() - 1;
    let mut quotient = Vec::new();
    while dividend.len() > degree
        && let Some(leading) = dividend.pop()
    {
        let start = dividend.len() - degree;
        for (target, coefficient) in dividend[start..].iter_mut().zip(monic) {
            *target = &*target - &(&leading * coefficient);
        }
        quotient.push(leading);
    }
    quotient.reverse();
    quotient
}

/// The monic GCD of a monic polynomial and any other.
pub fn gcd(first: &[Real], second: &[Real]) -> Vec<Real> {
    if are_surely_coprime(first, second) {
        return vec![Real::ONE];
    }
    let mut divisor = first.to_vec();
    let mut dividend = second.to_vec();
    loop {
        divide(&mut dividend, &divisor);
        let remainder = trimmed(dividend);
        match remainder.len() {
            0 => return divisor,
            1 => return vec![Real::ONE],
            _ => dividend = std::mem::replace(&mut divisor, monic(&remainder)),
        }
    }
}

/// The inverse of `element` modulo a monic polynomial, or else their common factor.
pub fn inverse_modulo(element: &[Real], modulus: &[Real]) -> Result<Vec<Real>, Vec<Real>> {
    // Each of `divisor` and `dividend` is its cofactor times `element`, modulo `modulus`.
    let mut divisor = modulus.to_vec();
    let mut divisor_cofactor = Vec::new();
    let mut dividend = element.to_vec();
    let mut dividend_cofactor = vec![Real::ONE];
    while divisor.len() > 1 {
        let quotient = divide(&mut dividend, &divisor);
        let mut remainder = trimmed(dividend);
        if remainder.is_empty() {
            return Err(divisor);
        }
        let scale = [leading_inverse(&remainder)];
        let cofactor = difference(&dividend_cofactor, &product(&quotient, &divisor_cofactor));
        remainder.pop();
        let mut next = product(&remainder, &scale);
        next.push(Real::ONE);
        dividend = std::mem::replace(&mut divisor, next);
        dividend_cofactor = std::mem::replace(&mut divisor_cofactor, product(&cofactor, &scale));
    }
    Ok(divisor_cofactor)
}

fn inverse_residue(residue: u64) -> u64 {
    let square_and_multiply = |power: u64, bit: u32| {
        let square = power * power % PRIME;
        if (PRIME - 2) >> bit & 1 == 1 { square * residue % PRIME } else { square }
    };
    (0..31).rev().fold(1, square_and_multiply)
}

/// Whether rational polynomials are coprime modulo a prime, and so over the rationals. Most pairs
/// are, and Euclid's algorithm on words costs far less than on fractions.
pub fn are_surely_coprime(first: &[Real], second: &[Real]) -> bool {
    let residue = |coefficient: &Real| {
        let number = coefficient.as_rational()?;
        let reduced = |part: Rational| part.rem_euclid(&(PRIME as i64).into()).to_i64();
        let below = reduced(number.denominator()).filter(|&below| below != 0)?;
        Some(reduced(number.numerator())? as u64 * inverse_residue(below as u64) % PRIME)
    };
    let residues = |polynomial: &[Real]| polynomial.iter().map(residue).collect::<Option<Vec<_>>>();
    let (Some(mut divisor), Some(mut dividend)) = (residues(first), residues(second)) else {
        return false;
    };
    if divisor.last().is_none_or(|&leading| leading == 0) {
        return false;
    }
    while let [lower @ .., leading] = &divisor[..] {
        let inverse = inverse_residue(*leading);
        while let Some(top) = dividend.pop() {
            if dividend.len() < lower.len() && top != 0 {
                dividend.push(top);
                break;
            }
            let factor = PRIME - top * inverse % PRIME;
            for (target, coefficient) in dividend.iter_mut().rev().zip(lower.iter().rev()) {
                *target = (*target + factor * coefficient) % PRIME;
            }
        }
        std::mem::swap(&mut divisor, &mut dividend);
    }
    dividend.len() == 1
}
