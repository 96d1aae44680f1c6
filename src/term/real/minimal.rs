//! An algebraic number as text needs it: a root of a polynomial over the integers.
//!
//! The powers of a number lie in a vector space of finite dimension over the rationals, so
//! Gaussian elimination finds a polynomial that they satisfy.

use super::{Real, real_roots};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{Linear, Rational};

/// One of the real roots of a polynomial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexedRoot {
    /// Coprime integers, by rising power; the last is positive.
    pub coefficients: Vec<Rational>,
    /// The position among the distinct real roots, from 1 for the least.
    pub index: usize,
}

/// A direction of the vector space: a product of generators, each named with its power.
type Basis = Vec<([u8; 32], usize)>;

/// The coordinates of a combination of powers, and the combination.
struct Row {
    coordinates: Linear<usize>,
    powers: Linear<usize>,
}

impl Real {
    fn add_coordinates(
        &self,
        at: &mut Basis,
        bases: &mut Map<Basis, usize>,
        sum: &mut Linear<usize>,
    ) {
        match self {
            Real::Rational(number) => {
                let fresh = bases.len();
                sum.add_monomial(*bases.entry(at.clone()).or_insert(fresh), number);
            }
            Real::Irrational(number) => {
                number.coefficients[0].add_coordinates(at, bases, sum);
                for (power, coefficient) in number.coefficients.iter().enumerate().skip(1) {
                    at.push((*number.generator.rank().1, power));
                    coefficient.add_coordinates(at, bases, sum);
                    at.pop();
                }
            }
        }
    }

    /// An exact number as a root; `None` for another.
    pub fn as_root(&self, budget: &Budget) -> Result<Option<IndexedRoot>, Stop> {
        if !self.is_exact() {
            return Ok(None);
        }
        let mut bases = Map::default();
        let mut rows: Vec<Row> = Vec::new();
        let mut power = Real::ONE;
        let relation = loop {
            budget.spend(power.weight() * (1 + rows.len() as u64))?;
            let mut row =
                Row { coordinates: Linear::default(), powers: Linear::from_key(rows.len()) };
            power.add_coordinates(&mut Vec::new(), &mut bases, &mut row.coordinates);
            for earlier in &rows {
                let (pivot, size) = &earlier.coordinates.monomials()[0];
                if let Some(factor) = row.coordinates.coefficient(*pivot).map(|own| -(own / size)) {
                    row.coordinates.add_scaled(&factor, &earlier.coordinates);
                    row.powers.add_scaled(&factor, &earlier.powers);
                }
            }
            if row.coordinates.is_constant() {
                break row.powers;
            }
            rows.push(row);
            power = &power * self;
        };
        let content = relation.content();
        let coefficient =
            |power| relation.coefficient(power).map_or(Rational::ZERO, |c| c / &content);
        let coefficients: Vec<Rational> = (0..=rows.len()).map(coefficient).collect();
        let roots = real_roots(coefficients.iter().cloned().map(Real::from).collect(), budget)?;
        // The number is one of the roots, so enclosures tell which without a test for zero.
        for bits in (3..).map(|doublings| 1 << doublings) {
            let own = self.enclosure(bits);
            let overlaps = |root: &Real| (&root.enclosure(bits) - &own).contains(&Rational::ZERO);
            let near: Vec<usize> = (0..roots.len()).filter(|&i| overlaps(&roots[i])).collect();
            if let [only] = near[..] {
                return Ok(Some(IndexedRoot { coefficients, index: only + 1 }));
            }
            budget.spend(u64::from(bits) * 100)?;
        }
        Ok(None)
    }
}
