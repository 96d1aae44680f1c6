//! Real numbers that need not be rational (de Moura and Passmore, CADE 2013).
//!
//! An irrational number is a polynomial in a *generator*, with coefficients that use only lower
//! generators. A generator is a root of such a polynomial, or a number of which only an enclosure
//! is known, such as `sin 1`. A number without the second kind is *exact*: it is algebraic, and its
//! sign can always be found. The sign of another is found if its enclosure shows it.
//!
//! Invariants: an irrational has two coefficients or more, and the last is not the rational 0.
//! Defining polynomials need not be irreducible, so an "irrational" may equal a rational, and equal
//! numbers may look different: `==` compares the form, and [`Real::compare`] the value.

pub(crate) mod elementary;
mod enclosure;
mod generator;
mod minimal;
mod polynomial;
mod roots;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::{Arc, OnceLock};

pub use enclosure::Enclosure;
pub use polynomial::are_surely_coprime;
pub use roots::real_roots;

use super::{Math, Rational};
use generator::{Generator, digest};

/// Bits to which a number that is not exact is enclosed.
const PRECISION: u32 = 128;
/// [`Real::compacted`] keeps a number's form up to this degree of its field, and this weight.
const LARGEST_FIELD: usize = 64;
const HEAVIEST_EXACT: u64 = 60_000;
const HEAVIEST_INEXACT: u64 = 2_000;
/// A square root is exact if the field of its argument has at most this degree.
const LARGEST_FIELD_UNDER_ROOT: usize = 4;

/// A real number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Real {
    /// A fraction.
    Rational(Rational),
    /// A polynomial in a generator.
    Irrational(Arc<Irrational>),
}

/// A number that is not known to be rational.
#[derive(Debug)]
pub struct Irrational {
    generator: Arc<Generator>,
    /// By rising power.
    coefficients: Vec<Real>,
    is_exact: bool,
    approximation: OnceLock<Rational>,
}

impl Irrational {
    /// A fraction very near the number.
    pub fn approximation(&self) -> &Rational {
        self.approximation.get_or_init(|| self.enclosure(PRECISION).rounded(PRECISION).middle())
    }

    fn enclosure(&self, bits: u32) -> Enclosure {
        let at = self.generator.enclosure(bits);
        let step = |sum: Enclosure, coefficient: &Real| {
            (&(&sum * &at) + &coefficient.enclosure(bits)).rounded(2 * bits + 32)
        };
        self.coefficients.iter().rev().fold(Rational::ZERO.into(), step)
    }

    fn sign(&self) -> Option<Ordering> {
        // Most numbers are far from 0, and a rough enclosure costs much less than a GCD.
        if let Some(sign) = [4, 32].into_iter().find_map(|bits| self.enclosure(bits).sign()) {
            return Some(sign);
        }
        if !self.is_exact {
            return self.enclosure(PRECISION).sign();
        }
        if self.generator.is_root_of(&self.coefficients) {
            return Some(Ordering::Equal);
        }
        (6..).find_map(|doublings| self.enclosure(1 << doublings).sign())
    }
}

impl PartialEq for Irrational {
    fn eq(&self, other: &Self) -> bool {
        self.generator == other.generator && self.coefficients == other.coefficients
    }
}

impl Eq for Irrational {}

impl Hash for Irrational {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.generator.rank(), &self.coefficients).hash(state);
    }
}

/// An arbitrary order of forms, for tables. It is not the order of the numbers.
impl Ord for Irrational {
    fn cmp(&self, other: &Self) -> Ordering {
        digest(self).cmp(&digest(other))
    }
}

impl PartialOrd for Irrational {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<Rational> for Real {
    fn from(number: Rational) -> Real {
        Real::Rational(number)
    }
}

impl Real {
    /// Zero.
    pub const ZERO: Real = Real::Rational(Rational::ZERO);
    /// One.
    pub const ONE: Real = Real::Rational(Rational::ONE);

    /// `Σ coefficients[i] * generator^i`.
    fn polynomial_in(generator: &Arc<Generator>, mut coefficients: Vec<Real>) -> Real {
        generator.reduce(&mut coefficients);
        if coefficients.len() < 2 {
            return coefficients.pop().unwrap_or(Real::ZERO);
        }
        let is_exact = generator.is_exact() && coefficients.iter().all(Real::is_exact);
        let generator = generator.clone();
        let approximation = OnceLock::new();
        Real::Irrational(Arc::new(Irrational { generator, coefficients, is_exact, approximation }))
    }

    fn of_generator(generator: Generator) -> Real {
        Real::polynomial_in(&Arc::new(generator), vec![Real::ZERO, Real::ONE])
    }

    /// The number within `enclosure` that is computed as `origin` says.
    fn enclosed(origin: impl Hash, enclosure: Enclosure) -> Real {
        if enclosure.low == enclosure.high {
            return enclosure.low.into();
        }
        Real::of_generator(Generator::enclosed(origin, enclosure.rounded(PRECISION)))
    }

    /// The fraction, if the number has that form.
    pub fn as_rational(&self) -> Option<&Rational> {
        match self {
            Real::Rational(number) => Some(number),
            Real::Irrational(_) => None,
        }
    }

    /// The number itself, or a fraction very near it.
    pub fn approximation(&self) -> &Rational {
        match self {
            Real::Rational(number) => number,
            Real::Irrational(number) => number.approximation(),
        }
    }

    /// Whether the number is algebraic and known exactly.
    pub fn is_exact(&self) -> bool {
        match self {
            Real::Rational(_) => true,
            Real::Irrational(number) => number.is_exact,
        }
    }

    /// Bounds of the number. For an exact one they meet as `bits` grows.
    pub fn enclosure(&self, bits: u32) -> Enclosure {
        match self {
            Real::Rational(number) => number.clone().into(),
            Real::Irrational(number) => number.enclosure(bits),
        }
    }

    /// How the number compares with 0, unless its enclosure does not tell.
    pub fn sign(&self) -> Option<Ordering> {
        match self {
            Real::Rational(number) => Some(number.cmp(&Rational::ZERO)),
            Real::Irrational(number) => number.sign(),
        }
    }

    /// How an exact number compares with 0.
    pub fn exact_sign(&self) -> Ordering {
        self.sign().expect("an exact number has a sign")
    }

    /// How two numbers compare, unless their enclosures do not tell.
    pub fn compare(&self, other: &Real) -> Option<Ordering> {
        match (self, other) {
            (Real::Rational(a), Real::Rational(b)) => Some(a.cmp(b)),
            _ => (self - other).sign(),
        }
    }

    /// The reciprocal, or 0 for 0. It is `None` if the number may or may not be 0.
    pub fn reciprocal(&self) -> Option<Real> {
        let number = match self {
            Real::Rational(number) => return Some(number.reciprocal().into()),
            Real::Irrational(number) => number,
        };
        if !number.is_exact {
            return Some(Real::enclosed(("1/", self), self.enclosure(PRECISION).reciprocal()?));
        }
        Some(match self.exact_sign() {
            Ordering::Equal => Real::ZERO,
            _ => {
                let inverse = number.generator.invert(&number.coefficients);
                Real::polynomial_in(&number.generator, inverse)
            }
        })
    }

    /// The greatest integer not above the number, unless its enclosure does not tell.
    pub fn floor(&self) -> Option<Rational> {
        let near = (self.approximation() + &Rational::power_of_two(1).reciprocal()).floor();
        let floor = match self.compare(&near.clone().into())? {
            Ordering::Less => &near - &Rational::ONE,
            _ => near,
        };
        let next = Real::from(&floor + &Rational::ONE);
        let fits = self.compare(&floor.clone().into())?.is_ge() && self.compare(&next)?.is_lt();
        fits.then_some(floor)
    }

    /// `function` at this number. It is `None` if the number may lie on either side of the
    /// domain's edge, or the result is too large to write down.
    pub fn apply(&self, function: Math) -> Option<Real> {
        if let Some(value) = self.as_rational().and_then(|at| function.rational_value(at)) {
            return Some(value.into());
        }
        let is_outside = match function {
            Math::Sqrt | Math::Log => self.sign()?.is_le(),
            Math::Asin => (self * self).compare(&Real::ONE)?.is_gt(),
            Math::Exp | Math::Sin | Math::Cos | Math::Atan | Math::Erf => false,
        };
        if is_outside {
            return Some(Real::ZERO);
        }
        if function == Math::Sqrt && self.is_exact() && self.field() <= LARGEST_FIELD_UNDER_ROOT {
            return Some(roots::square_root(self));
        }
        let enclosure = function.enclose(&self.enclosure(PRECISION), PRECISION)?;
        Some(Real::enclosed((function, self), enclosure))
    }

    /// The number, or only its enclosure if its form has grown too costly to compute with.
    pub fn compacted(self) -> Real {
        let heaviest = if self.is_exact() { HEAVIEST_EXACT } else { HEAVIEST_INEXACT };
        match &self {
            Real::Irrational(_) if self.weight() > heaviest || self.field() > LARGEST_FIELD => {
                Real::enclosed(&self, self.enclosure(PRECISION))
            }
            _ => self,
        }
    }

    /// About the bits that the form takes: a measure of what arithmetic on it costs.
    pub fn weight(&self) -> u64 {
        match self {
            Real::Rational(number) => 16 + number.bits(),
            Real::Irrational(number) => number.coefficients.iter().map(Real::weight).sum(),
        }
    }

    /// The product of the degrees of the roots that the number is built from.
    pub fn field(&self) -> usize {
        let mut found = Vec::new();
        self.collect_generators(&mut found);
        found.iter().fold(1, |product, generator| product.saturating_mul(generator.degree()))
    }

    fn collect_generators(&self, found: &mut Vec<Arc<Generator>>) {
        let Real::Irrational(number) = self else { return };
        if number.generator.is_exact() && !found.contains(&number.generator) {
            found.push(number.generator.clone());
            number.generator.definition().iter().for_each(|c| c.collect_generators(found));
        }
        number.coefficients.iter().for_each(|c| c.collect_generators(found));
    }

    /// The number as a polynomial in `generator`, which is not below its own.
    fn coefficients_in(&self, generator: &Arc<Generator>) -> &[Real] {
        match self {
            Real::Irrational(number) if number.generator == *generator => &number.coefficients,
            _ => std::slice::from_ref(self),
        }
    }

    /// Applies an operation on fractions, or the same on polynomials in the higher generator.
    #[inline]
    fn combine(
        &self,
        other: &Real,
        on_fractions: impl Fn(&Rational, &Rational) -> Rational,
        on_polynomials: fn(&[Real], &[Real]) -> Vec<Real>,
    ) -> Real {
        let higher = match (self, other) {
            (Real::Rational(a), Real::Rational(b)) => return on_fractions(a, b).into(),
            (Real::Irrational(a), Real::Irrational(b))
                if a.generator.rank() < b.generator.rank() =>
            {
                &b.generator
            }
            (Real::Irrational(number), _) | (_, Real::Irrational(number)) => &number.generator,
        };
        let result = on_polynomials(self.coefficients_in(higher), other.coefficients_in(higher));
        Real::polynomial_in(higher, result)
    }
}

impl Add for &Real {
    type Output = Real;
    fn add(self, other: &Real) -> Real {
        self.combine(other, |a, b| a + b, polynomial::sum)
    }
}

impl Mul for &Real {
    type Output = Real;
    fn mul(self, other: &Real) -> Real {
        self.combine(other, |a, b| a * b, polynomial::product)
    }
}

impl Sub for &Real {
    type Output = Real;
    fn sub(self, other: &Real) -> Real {
        self.combine(other, |a, b| a - b, polynomial::difference)
    }
}

impl Neg for &Real {
    type Output = Real;
    fn neg(self) -> Real {
        &Real::ZERO - self
    }
}
