//! Sparse polynomials in many variables, over the rationals.
//!
//! Invariant: terms rise in lexicographic order, in which the highest variable counts most, and no
//! coefficient is zero. The last term therefore shows the main variable and its degree.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

use crate::term::{Rational, Real};

/// A variable, by its position in a problem.
pub type Variable = usize;

/// A variable to a positive power.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Power {
    variable: u32,
    exponent: u32,
}

/// A product of powers of distinct variables, the highest first. The empty one is 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial(SmallVec<[Power; 4]>);

impl Monomial {
    /// `variable^exponent`.
    pub fn power(variable: Variable, exponent: u32) -> Monomial {
        let power = Power { variable: variable as u32, exponent };
        Monomial((exponent > 0).then_some(power).into_iter().collect())
    }

    /// Each variable with its exponent, the highest first.
    pub fn powers(&self) -> impl Iterator<Item = (Variable, u32)> + '_ {
        self.0.iter().map(|power| (power.variable as Variable, power.exponent))
    }

    /// The variables, the highest first.
    pub fn variables(&self) -> impl Iterator<Item = Variable> + '_ {
        self.0.iter().map(|power| power.variable as Variable)
    }

    /// The sum of the exponents.
    pub fn degree(&self) -> u32 {
        self.0.iter().map(|power| power.exponent).sum()
    }

    /// The exponent of `variable`.
    pub fn degree_in(&self, variable: Variable) -> u32 {
        self.powers().find(|&(own, _)| own == variable).map_or(0, |(_, exponent)| exponent)
    }

    /// The product.
    pub fn times(&self, other: &Monomial) -> Monomial {
        let mut product = self.0.clone();
        for power in &other.0 {
            match product.binary_search_by(|own| power.variable.cmp(&own.variable)) {
                Ok(position) => product[position].exponent += power.exponent,
                Err(position) => product.insert(position, *power),
            }
        }
        Monomial(product)
    }

    /// The quotient, if `divisor` divides this.
    pub fn over(&self, divisor: &Monomial) -> Option<Monomial> {
        let mut quotient = self.0.clone();
        for power in &divisor.0 {
            let own = quotient.iter_mut().find(|own| own.variable == power.variable)?;
            own.exponent = own.exponent.checked_sub(power.exponent)?;
        }
        quotient.retain(|power| power.exponent > 0);
        Some(Monomial(quotient))
    }

    /// The monomial without `variable`.
    pub fn without(&self, variable: Variable) -> Monomial {
        Monomial(self.0.iter().copied().filter(|p| p.variable as Variable != variable).collect())
    }

    /// The monomial whose square this is, if there is one.
    pub fn square_root(&self) -> Option<Monomial> {
        let half = |power: &Power| Power { exponent: power.exponent / 2, ..*power };
        let is_square = self.0.iter().all(|power| power.exponent % 2 == 0);
        is_square.then(|| Monomial(self.0.iter().map(half).collect()))
    }

    /// The value at a point of floats, for heuristics.
    pub fn estimate(&self, point: &[f64]) -> f64 {
        self.powers().map(|(variable, exponent)| point[variable].powi(exponent as i32)).product()
    }
}

/// A sum of monomials with coefficients.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial(Vec<(Monomial, Rational)>);

impl From<Monomial> for Polynomial {
    fn from(monomial: Monomial) -> Self {
        Polynomial(vec![(monomial, Rational::ONE)])
    }
}

impl From<Rational> for Polynomial {
    fn from(constant: Rational) -> Self {
        Polynomial::new(vec![(Monomial::default(), constant)])
    }
}

impl Polynomial {
    /// The sum of terms in any order, with repeats and zeros allowed.
    pub fn new(mut terms: Vec<(Monomial, Rational)>) -> Polynomial {
        // This sort merges runs, and most callers give a few long ones.
        terms.sort_by(|(a, _), (b, _)| a.cmp(b));
        terms.dedup_by(|(later, addend), (kept, sum)| {
            let same = later == kept;
            if same {
                *sum += addend;
            }
            same
        });
        terms.retain(|(_, coefficient)| !coefficient.is_zero());
        Polynomial(terms)
    }

    /// One variable.
    pub fn variable(variable: Variable) -> Polynomial {
        Monomial::power(variable, 1).into()
    }

    /// The terms, in rising order.
    pub fn terms(&self) -> &[(Monomial, Rational)] {
        &self.0
    }

    /// The monomials other than 1, in rising order.
    pub fn monomials(&self) -> impl Iterator<Item = &Monomial> {
        self.0.iter().map(|(monomial, _)| monomial).filter(|monomial| !monomial.0.is_empty())
    }

    /// Whether this is 0.
    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// The highest variable, unless this is a constant.
    pub fn main_variable(&self) -> Option<Variable> {
        self.0.last().and_then(|(monomial, _)| monomial.variables().next())
    }

    /// The coefficient of `monomial`.
    pub fn coefficient(&self, monomial: &Monomial) -> Rational {
        let position = self.0.binary_search_by(|(own, _)| own.cmp(monomial));
        position.map_or(Rational::ZERO, |position| self.0[position].1.clone())
    }

    /// The value, if this is a constant.
    pub fn as_constant(&self) -> Option<Rational> {
        self.main_variable().is_none().then(|| self.coefficient(&Monomial::default()))
    }

    /// The variables, in rising order.
    pub fn variables(&self) -> Vec<Variable> {
        let mut found: Vec<Variable> = self.monomials().flat_map(Monomial::variables).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The total degree.
    pub fn degree(&self) -> u32 {
        self.monomials().map(Monomial::degree).fold(0, u32::max)
    }

    /// The degree in one variable.
    pub fn degree_in(&self, variable: Variable) -> u32 {
        self.monomials().map(|monomial| monomial.degree_in(variable)).fold(0, u32::max)
    }

    /// About the machine words in the coefficients: a measure of what arithmetic costs.
    pub fn weight(&self) -> u64 {
        // A number that has left its word is several times slower.
        let words = |bits: u64| if bits < 32 { 1 } else { 3 + bits / 96 };
        self.0.iter().map(|(_, coefficient)| words(coefficient.bits())).sum()
    }

    /// `factor * self`.
    pub fn scaled(&self, factor: &Rational) -> Polynomial {
        Polynomial::new(self.0.iter().map(|(monomial, c)| (monomial.clone(), c * factor)).collect())
    }

    /// The positive multiple whose coefficients are coprime integers.
    pub fn whole(&self) -> Polynomial {
        let content = self.0.iter().fold(Rational::ZERO, |gcd, (_, c)| gcd.gcd(c));
        self.scaled(&content.reciprocal())
    }

    /// The multiple whose coefficients are coprime integers, the last of them positive.
    pub fn normalized(&self) -> Polynomial {
        let whole = self.whole();
        if self.0.last().is_some_and(|(_, c)| c.is_negative()) { -&whole } else { whole }
    }

    /// The coefficients of the powers of `variable`, in rising order. The polynomial 0 has none.
    pub fn coefficients_in(&self, variable: Variable) -> Vec<Polynomial> {
        let mut coefficients: Vec<Polynomial> = Vec::new();
        for (monomial, coefficient) in &self.0 {
            let power = monomial.degree_in(variable) as usize;
            coefficients.resize(coefficients.len().max(power + 1), Polynomial::default());
            // Monomials with one power of the variable keep their order without it.
            coefficients[power].0.push((monomial.without(variable), coefficient.clone()));
        }
        coefficients
    }

    /// The converse of [`Self::coefficients_in`].
    pub fn from_coefficients(coefficients: &[Polynomial], variable: Variable) -> Polynomial {
        let mut terms = Vec::new();
        for (power, coefficient) in coefficients.iter().enumerate() {
            let power = Monomial::power(variable, power as u32);
            terms.extend(coefficient.0.iter().map(|(own, c)| (own.times(&power), c.clone())));
        }
        Polynomial::new(terms)
    }

    /// The partial derivative.
    pub fn derivative(&self, variable: Variable) -> Polynomial {
        let once = Monomial::power(variable, 1);
        let lowered = |(monomial, coefficient): &(Monomial, Rational)| {
            let exponent = Rational::from(i64::from(monomial.degree_in(variable)));
            Some((monomial.over(&once)?, coefficient * &exponent))
        };
        Polynomial::new(self.0.iter().filter_map(lowered).collect())
    }

    /// The polynomial with each variable `v` replaced by `names[v]`.
    pub fn renamed(&self, names: &[Variable]) -> Polynomial {
        let rename = |monomial: &Monomial| {
            let powers = monomial.powers().map(|(old, power)| Monomial::power(names[old], power));
            powers.fold(Monomial::default(), |product, power| product.times(&power))
        };
        Polynomial::new(self.0.iter().map(|(monomial, c)| (rename(monomial), c.clone())).collect())
    }

    /// The quotient, if `divisor` divides this.
    pub fn over(&self, divisor: &Polynomial) -> Option<Polynomial> {
        let ((leading, factor), lower) = divisor.0.split_last()?;
        // The least terms multiply too, which refutes most divisors at once.
        if let Some((least, _)) = self.0.first() {
            least.over(&divisor.0[0].0)?;
        }
        let mut rest: BTreeMap<Monomial, Rational> = self.0.iter().cloned().collect();
        let mut quotient = Vec::new();
        while let Some((monomial, coefficient)) = rest.pop_last() {
            if coefficient.is_zero() {
                continue;
            }
            let monomial = monomial.over(leading)?;
            let negated = -(&coefficient / factor);
            for (own, c) in lower {
                rest.entry(own.times(&monomial)).or_default().add_product(&negated, c);
            }
            quotient.push((monomial, -negated));
        }
        quotient.reverse();
        Some(Polynomial(quotient))
    }

    /// The value, given that of each variable.
    pub fn value<'a>(&self, value_of: &impl Fn(Variable) -> &'a Real) -> Real {
        let term = |(monomial, coefficient): &(Monomial, Rational)| {
            let mut product = Real::from(coefficient.clone());
            for power in monomial.0.iter().rev() {
                let base = value_of(power.variable as Variable);
                (0..power.exponent).for_each(|_| product = &product * base);
            }
            product
        };
        self.0.iter().map(term).fold(Real::ZERO, |sum, term| &sum + &term)
    }

    /// The value at a point of floats, for heuristics.
    pub fn estimate(&self, point: &[f64]) -> f64 {
        self.0.iter().map(|(monomial, c)| c.to_f64() * monomial.estimate(point)).sum()
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: &Polynomial) -> Polynomial {
        Polynomial::new(self.0.iter().chain(&other.0).cloned().collect())
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;
    fn neg(self) -> Polynomial {
        Polynomial(self.0.iter().map(|(monomial, c)| (monomial.clone(), -c)).collect())
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;
    fn sub(self, other: &Polynomial) -> Polynomial {
        Polynomial::new(self.0.iter().cloned().chain((-other).0).collect())
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: &Polynomial) -> Polynomial {
        let mut terms = Vec::with_capacity(self.0.len() * other.0.len());
        for (left, a) in &self.0 {
            terms.extend(other.0.iter().map(|(right, b)| (left.times(right), a * b)));
        }
        Polynomial::new(terms)
    }
}
