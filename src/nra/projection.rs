//! The polynomials of a covering, and their projections (McCallum, 1998), each computed once.
//!
//! Invariant: a [`Factor`] is square-free, and each of its own factors has its main variable.

use std::rc::Rc;

use super::resultant::{Chain, chain, quotient, split};
use super::{Polynomial, Variable};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::Rational;

/// A polynomial of a [`Basis`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Factor(usize);

struct Entry {
    polynomial: Polynomial,
    level: Variable,
    coefficients: Vec<Polynomial>,
}

/// The factors met so far.
#[derive(Default)]
pub struct Basis {
    entries: Vec<Entry>,
    /// By normalised polynomial.
    factors: Map<Polynomial, Rc<[Factor]>>,
    /// By pair, the lower first. A factor paired with itself has its discriminant here.
    resultants: Map<[Factor; 2], Rc<[Factor]>>,
}

impl Basis {
    pub fn polynomial(&self, factor: Factor) -> &Polynomial {
        &self.entries[factor.0].polynomial
    }

    /// The main variable.
    pub fn level(&self, factor: Factor) -> Variable {
        self.entries[factor.0].level
    }

    /// The coefficients in the main variable, by rising power.
    pub fn coefficients(&self, factor: Factor) -> &[Polynomial] {
        &self.entries[factor.0].coefficients
    }

    /// Distinct factors whose zeros together are those of `polynomial`. A constant has none.
    pub fn factors(
        &mut self,
        polynomial: &Polynomial,
        budget: &Budget,
    ) -> Result<Rc<[Factor]>, Stop> {
        let Some(level) = polynomial.main_variable() else { return Ok(Rc::new([])) };
        budget.spend(50 + 40 * polynomial.weight())?;
        let polynomial = polynomial.normalized();
        if let Some(known) = self.factors.get(&polynomial) {
            return Ok(known.clone());
        }
        let parts = match self.split_by_known(&polynomial, budget)? {
            None => split(&polynomial, budget)?,
            parts => parts,
        };
        let factors: Rc<[Factor]> = match parts {
            Some([a, b]) => {
                let mut both = [self.factors(&a, budget)?, self.factors(&b, budget)?].concat();
                both.sort_unstable();
                both.dedup();
                both.into()
            }
            None => {
                let coefficients = polynomial.coefficients_in(level);
                self.entries.push(Entry { polynomial: polynomial.clone(), level, coefficients });
                Rc::new([Factor(self.entries.len() - 1)])
            }
        };
        self.factors.insert(polynomial, factors.clone());
        Ok(factors)
    }

    /// Iterated resultants repeat each other's factors, so trial division finds many of them.
    fn split_by_known(
        &self,
        polynomial: &Polynomial,
        budget: &Budget,
    ) -> Result<Option<[Polynomial; 2]>, Stop> {
        let degree = polynomial.degree();
        // A divisor's value at whole numbers divides the multiple's, which is quicker to test.
        let point: Vec<_> = (0..=polynomial.main_variable().unwrap_or(0) as i64)
            .map(|variable| Rational::from(7 + 4 * variable).into())
            .collect();
        let value =
            |of: &Polynomial| of.value(&|variable| &point[variable]).approximation().clone();
        let multiple = value(polynomial);
        for entry in
            self.entries.iter().filter(|entry| Some(entry.level) == polynomial.main_variable())
        {
            budget.spend(40 * entry.polynomial.weight())?;
            if entry.polynomial.degree() < degree
                && (&multiple / &value(&entry.polynomial)).is_integer()
                && let Some(rest) = polynomial.over(&entry.polynomial)
            {
                return Ok(Some([rest, entry.polynomial.clone()]));
            }
        }
        Ok(None)
    }

    /// The factors of the discriminant: where none changes its order, no two roots meet.
    pub fn discriminant(&mut self, factor: Factor, budget: &Budget) -> Result<Rc<[Factor]>, Stop> {
        if let Some(known) = self.resultants.get(&[factor; 2]) {
            return Ok(known.clone());
        }
        let Entry { polynomial, level, coefficients } = &self.entries[factor.0];
        if coefficients.len() == 2 {
            return Ok(Rc::new([]));
        }
        let Chain::Resultant(multiple) =
            chain(polynomial, &polynomial.derivative(*level), *level, budget)?
        else {
            unreachable!("a factor is square-free")
        };
        let discriminant = quotient(&multiple, &coefficients[coefficients.len() - 1], budget)?;
        let factors = self.factors(&discriminant, budget)?;
        self.resultants.insert([factor; 2], factors.clone());
        Ok(factors)
    }

    /// The factors of the resultant: where none changes its order, and neither discriminant does,
    /// a root of one polynomial meets a root of the other everywhere or nowhere.
    pub fn resultant(
        &mut self,
        a: Factor,
        b: Factor,
        budget: &Budget,
    ) -> Result<Rc<[Factor]>, Stop> {
        let pair = [a.min(b), a.max(b)];
        if a == b {
            return Ok(Rc::new([]));
        }
        if let Some(known) = self.resultants.get(&pair) {
            return Ok(known.clone());
        }
        let level = self.level(a);
        let mut rests = pair.map(|factor| self.polynomial(factor).clone());
        // The discriminants already keep a common factor's roots apart from the others.
        let mut resultant = Polynomial::default();
        while rests.iter().all(|rest| rest.degree_in(level) > 0) {
            match chain(&rests[0], &rests[1], level, budget)? {
                Chain::Resultant(found) => {
                    resultant = found;
                    break;
                }
                Chain::Common(common) => {
                    for rest in &mut rests {
                        *rest = quotient(rest, &common, budget)?;
                    }
                }
            }
        }
        let factors = self.factors(&resultant, budget)?;
        self.resultants.insert(pair, factors.clone());
        Ok(factors)
    }
}
