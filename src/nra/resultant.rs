//! Resultants, GCDs and square-free factors, by subresultants (Cohen, 1993, section 3.3).
//!
//! All results are up to a rational factor, since only their zeros matter.

use super::{Monomial, Polynomial, Variable};
use crate::budget::{Budget, Stop};
use crate::random::Random;
use crate::term::real::are_surely_coprime;
use crate::term::{Rational, Real};

fn one() -> Polynomial {
    Rational::ONE.into()
}

fn product(a: &Polynomial, b: &Polynomial, budget: &Budget) -> Result<Polynomial, Stop> {
    if a.terms().len() * b.terms().len() > (budget.tuning().nra_resultant_most_pairs as usize) {
        return Err(budget.exhaust());
    }
    budget.spend(30 + 40 * a.weight() * b.weight())?;
    Ok(a * b)
}

fn power(base: &Polynomial, exponent: usize, budget: &Budget) -> Result<Polynomial, Stop> {
    (0..exponent).try_fold(one(), |result, _| product(&result, base, budget))
}

/// The quotient of a division that is known to be exact.
pub fn quotient(a: &Polynomial, b: &Polynomial, budget: &Budget) -> Result<Polynomial, Stop> {
    let result = a.over(b).expect("the division is exact");
    budget.spend(30 + 60 * result.weight() * b.weight())?;
    Ok(result)
}

/// The remainder of `lc(divisor)^(d + 1) * dividend`, where `d` is the difference of the degrees.
fn pseudo_remainder(
    mut dividend: Vec<Polynomial>,
    divisor: &[Polynomial],
    budget: &Budget,
) -> Result<Vec<Polynomial>, Stop> {
    let (leading, lower) = divisor.split_last().expect("the divisor is not 0");
    while dividend.len() > lower.len()
        && let Some(top) = dividend.pop()
    {
        for coefficient in &mut dividend {
            *coefficient = product(coefficient, leading, budget)?;
        }
        for (target, coefficient) in dividend.iter_mut().rev().zip(lower.iter().rev()) {
            *target = &*target - &product(&top, coefficient, budget)?;
        }
    }
    while dividend.last().is_some_and(Polynomial::is_zero) {
        dividend.pop();
    }
    Ok(dividend)
}

/// How the chain of subresultants of two polynomials ends.
pub enum Chain {
    /// They have no common factor with the variable, and this is their resultant.
    Resultant(Polynomial),
    /// Their GCD, without the factors that lack the variable.
    Common(Polynomial),
}

/// The end of the chain of two polynomials that both have `variable`, and no higher one.
pub fn chain(
    a: &Polynomial,
    b: &Polynomial,
    variable: Variable,
    budget: &Budget,
) -> Result<Chain, Stop> {
    let mut larger = a.coefficients_in(variable);
    let mut smaller = b.coefficients_in(variable);
    if larger.len() < smaller.len() {
        std::mem::swap(&mut larger, &mut smaller);
    }
    // Cohen's g and h.
    let mut leading = one();
    let mut principal = one();
    while smaller.len() > 1 {
        let drop = larger.len() - smaller.len();
        let remainder = pseudo_remainder(larger, &smaller, budget)?;
        if remainder.is_empty() {
            let common = Polynomial::from_coefficients(&smaller, variable).normalized();
            return Ok(Chain::Common(quotient(&common, &content(&common, budget)?, budget)?));
        }
        let divisor = product(&leading, &power(&principal, drop, budget)?, budget)?;
        larger = smaller;
        smaller =
            remainder.iter().map(|c| quotient(c, &divisor, budget)).collect::<Result<_, _>>()?;
        leading = larger[larger.len() - 1].clone();
        if drop > 0 {
            let below = power(&principal, drop - 1, budget)?;
            principal = quotient(&power(&leading, drop, budget)?, &below, budget)?;
        }
    }
    let above = power(&smaller[0], larger.len() - 1, budget)?;
    let below = power(&principal, larger.len() - 2, budget)?;
    Ok(Chain::Resultant(quotient(&above, &below, budget)?))
}

/// Whether values for the other variables show that no common factor has `variable`.
fn are_coprime_in(a: &Polynomial, b: &Polynomial, variable: Variable) -> bool {
    let mut random = Random::new(variable as u64);
    let point: Vec<Real> =
        (0..variable).map(|_| Rational::from(random.between(2, 40)).into()).collect();
    let [a, b] = [a, b].map(|polynomial| {
        let coefficients = polynomial.coefficients_in(variable);
        coefficients.iter().map(|c| c.value(&|other| &point[other])).collect::<Vec<Real>>()
    });
    are_surely_coprime(&a, &b)
}

/// The GCD of the coefficients in the main variable.
fn content(polynomial: &Polynomial, budget: &Budget) -> Result<Polynomial, Stop> {
    let Some(variable) = polynomial.main_variable() else { return Ok(one()) };
    let mut coefficients = polynomial.coefficients_in(variable);
    coefficients.sort_by_key(|coefficient| coefficient.terms().len());
    coefficients.iter().try_fold(Polynomial::default(), |common, next| gcd(&common, next, budget))
}

/// The greatest common divisor.
pub fn gcd(a: &Polynomial, b: &Polynomial, budget: &Budget) -> Result<Polynomial, Stop> {
    if a.is_zero() || b.is_zero() {
        return Ok((a + b).normalized());
    }
    let (Some(variable), Some(other)) = (a.main_variable(), b.main_variable()) else {
        return Ok(one());
    };
    budget.spend(300 + 100 * (a.weight() + b.weight()))?;
    if variable < other {
        return gcd(b, a, budget);
    }
    let of_contents =
        a.coefficients_in(variable).iter().chain(&b.coefficients_in(variable)).try_fold(
            if other < variable { b.clone() } else { Polynomial::default() },
            |common, coefficient| gcd(&common, coefficient, budget),
        )?;
    if other < variable || are_coprime_in(a, b, variable) {
        return Ok(of_contents);
    }
    match chain(a, b, variable, budget)? {
        Chain::Resultant(_) => Ok(of_contents),
        Chain::Common(common) => product(&common, &of_contents, budget),
    }
}

/// Two polynomials that are not constant and whose product is `polynomial`, if its content or
/// its derivative shows any. If not, it is square-free and all its factors have its main variable.
pub fn split(polynomial: &Polynomial, budget: &Budget) -> Result<Option<[Polynomial; 2]>, Stop> {
    let Some(main) = polynomial.main_variable().filter(|_| polynomial.degree() > 1) else {
        return Ok(None);
    };
    let with = |factor: Polynomial| Ok(Some([quotient(polynomial, &factor, budget)?, factor]));
    let variables = polynomial.variables();
    let divides = |&&variable: &&Variable| {
        polynomial.terms().iter().all(|(monomial, _)| monomial.degree_in(variable) > 0)
    };
    if let Some(&variable) = variables.iter().find(divides) {
        return with(Monomial::power(variable, 1).into());
    }
    // A factor that lacks any one variable is the content in it, so each takes the highest place.
    for &variable in variables.iter().rev() {
        let mut names: Vec<Variable> = (0..=main).collect();
        names.swap(variable, main);
        let factor = content(&polynomial.renamed(&names), budget)?;
        if factor.degree() > 0 {
            return with(factor.renamed(&names));
        }
    }
    let repeated = gcd(polynomial, &polynomial.derivative(main), budget)?;
    if repeated.degree() > 0 { with(repeated) } else { Ok(None) }
}
