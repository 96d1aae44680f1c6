//! Isolation of real roots by Descartes' rule of signs (Collins and Akritas, SYMSAC 1976).

use std::cmp::Ordering;

use super::generator::Generator;
use super::{Enclosure, Real, polynomial};
use crate::budget::{Budget, Stop};
use crate::term::Rational;

/// An irrational is enclosed to so many bits, to see whether it is a short fraction.
const FRACTION_BITS: u32 = 40;

/// The distinct real roots, in rising order, of a polynomial with exact coefficients by rising
/// power. The polynomial 0 has none.
pub fn real_roots(coefficients: Vec<Real>, budget: &Budget) -> Result<Vec<Real>, Stop> {
    let given = polynomial::trimmed(coefficients);
    if given.len() < 2 {
        return Ok(Vec::new());
    }
    budget.spend(cost(&given))?;
    let mut simple = polynomial::monic(&given);
    if simple.len() > 2 {
        let repeated = polynomial::gcd(&simple, &polynomial::derivative(&simple));
        simple = polynomial::divide(&mut simple, &repeated);
    }
    let mut fractions = Vec::new();
    // A root that a bisection hits is divided out, so that no interval ends on a root.
    let mut roots = loop {
        if simple.len() == 2 {
            break vec![-&simple[0]];
        }
        match isolate(&simple, budget)? {
            Isolation::Intervals(intervals) => {
                let root = |interval| Real::of_generator(Generator::root(simple.clone(), interval));
                break intervals.into_iter().map(root).collect();
            }
            Isolation::Hit(root) => {
                simple = polynomial::divide(&mut simple, &[(-&root).into(), Real::ONE]);
                fractions.push(Real::from(root));
            }
        }
    };
    for fraction in fractions {
        let position = roots.partition_point(|root| (root - &fraction).exact_sign().is_lt());
        roots.insert(position, fraction);
    }
    Ok(roots)
}

/// The square root of a positive, exact number.
pub fn square_root(number: &Real) -> Real {
    let positive = |enclosure: &Enclosure| enclosure.low.is_positive();
    let near = (7..).map(|doublings| number.enclosure(1 << doublings)).find(positive);
    let near = near.expect("the number is positive");
    let low = Enclosure::square_root_of(&near.low, super::PRECISION + 1);
    let high = Enclosure::square_root_of(&near.high, super::PRECISION + 1);
    // One more unit on each side keeps the ends off the root.
    let interval = Enclosure { low: &low.low - &low.width(), high: &high.high + &high.width() };
    Real::of_generator(Generator::root(vec![-number, Real::ZERO, Real::ONE], interval))
}

/// The work of a pass that combines every two coefficients.
fn cost(polynomial: &[Real]) -> u64 {
    let weight = |c: &Real| 30 + c.weight() / 4 * if c.as_rational().is_some() { 1 } else { 8 };
    polynomial.len() as u64 * polynomial.iter().map(weight).sum::<u64>()
}

enum Isolation {
    /// One for each root, in rising order.
    Intervals(Vec<Enclosure>),
    Hit(Rational),
}

/// `p(x + 1)`.
fn shifted(mut polynomial: Vec<Real>) -> Vec<Real> {
    for start in 0..polynomial.len() {
        for power in (start..polynomial.len() - 1).rev() {
            polynomial[power] = &polynomial[power] + &polynomial[power + 1];
        }
    }
    polynomial
}

/// A multiple of `p(factor * x)` that keeps whole coefficients whole.
fn stretched(polynomial: &[Real], factor: &Rational) -> Vec<Real> {
    let mut scale = factor.denominator().power(polynomial.len() as u32 - 1);
    let mut scaled = |coefficient: &Real| {
        let result = coefficient * &scale.clone().into();
        scale *= factor;
        result
    };
    polynomial.iter().map(&mut scaled).collect()
}

fn sign_changes(polynomial: &[Real]) -> usize {
    let signs = polynomial.iter().map(Real::exact_sign).filter(|sign| sign.is_ne());
    signs.collect::<Vec<Ordering>>().windows(2).filter(|pair| pair[0] != pair[1]).count()
}

/// A power of two above the size of every root of a monic polynomial (Fujiwara, 1916).
fn root_bound(monic: &[Real]) -> Rational {
    let exponent = |(distance, coefficient): (usize, &Real)| {
        let Enclosure { low, high } = coefficient.enclosure(4);
        let size = low.abs().max(high.abs());
        (size.magnitude() + 1).div_euclid(distance as i64) + 2
    };
    Rational::two_to(monic.iter().rev().enumerate().skip(1).map(exponent).fold(0, i64::max))
}

fn isolate(monic: &[Real], budget: &Budget) -> Result<Isolation, Stop> {
    if monic[0].exact_sign().is_eq() {
        return Ok(Isolation::Hit(Rational::ZERO));
    }
    let denominators = monic.iter().filter_map(Real::as_rational).map(Rational::denominator);
    let common = denominators.fold(Rational::ONE, |multiple, next| multiple.lcm(&next));
    let whole = polynomial::product(monic, &[common.into()]);
    let bound = root_bound(monic);
    let half = Rational::two_to(-1);
    let mut intervals = Vec::new();
    for reach in [-&bound, bound] {
        // The roots of each polynomial in (0, 1) stand for those of `monic` in its interval,
        // scaled by `reach`.
        let unit = Enclosure { low: Rational::ZERO, high: Rational::ONE };
        let mut pending = vec![(stretched(&whole, &reach), unit)];
        while let Some((mapped, interval)) = pending.pop() {
            if sign_changes(&mapped) == 0 {
                continue;
            }
            budget.spend(cost(&mapped))?;
            match sign_changes(&shifted(mapped.iter().rev().cloned().collect())) {
                0 => {}
                1 => intervals.push(interval.scaled(&reach)),
                _ => {
                    let middle = interval.middle();
                    let lower = stretched(&mapped, &half);
                    let upper = shifted(lower.clone());
                    if upper[0].exact_sign().is_eq() {
                        return Ok(Isolation::Hit(&middle * &reach));
                    }
                    pending.push((lower, Enclosure { low: interval.low, high: middle.clone() }));
                    pending.push((upper, Enclosure { low: middle, high: interval.high }));
                }
            }
        }
    }
    intervals.sort_by(|a, b| a.low.cmp(&b.low));
    Ok(Isolation::Intervals(intervals))
}

impl Real {
    /// An exact number as a fraction if it is a short one, and otherwise as it is.
    pub fn simplified(&self) -> Real {
        if self.as_rational().is_some() {
            return self.clone();
        }
        let fraction = Real::from(self.enclosure(FRACTION_BITS).simplest());
        let is_short = fraction.approximation().denominator().bits() < u64::from(FRACTION_BITS) / 2;
        if is_short && (self - &fraction).exact_sign().is_eq() { fraction } else { self.clone() }
    }
}
