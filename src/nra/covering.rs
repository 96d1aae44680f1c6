//! Cylindrical algebraic coverings (Ábrahám, Davenport, England and Kremer, JLAMP 2021).
//!
//! Variables get values in order. When no value of the next one can be extended, the line is
//! covered by cells in which something fails. The projection of their polynomials then says how far
//! the last value can move while that stays so, which gives a cell one level down.
//!
//! Invariant: a cell is a point or an open interval. It has no solution, and keeps having none
//! while its factors keep their orders.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;
use std::rc::Rc;

use super::projection::{Basis, Factor};
use super::sample::{between, compare};
use super::{Constraint, Outcome, Polynomial, Problem, Reasons, Variable};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::random::Random;

use crate::term::real::real_roots;
use crate::term::{Rational, Real, Relation};

/// A finite end of a cell.
#[derive(Clone)]
struct End {
    value: Real,
    /// A factor of which it is a root.
    factor: Factor,
}

/// Values of one variable that lead to no solution. A missing end is infinite.
#[derive(Clone)]
struct Cell {
    low: Option<End>,
    high: Option<End>,
    is_point: bool,
    factors: Rc<[Factor]>,
    reasons: Reasons,
}

/// The result of one level.
enum Found {
    Point,
    /// Cells from left to right, each of which meets the next.
    Covering(Vec<Cell>),
}

struct Search<'a> {
    budget: &'a Budget,
    basis: Basis,
    /// By level.
    constraints: Vec<Vec<Constraint>>,
    is_integer: Vec<bool>,
    sample: Vec<Real>,
    /// By level: the roots of factors over the sample below. `None` if the factor vanishes there.
    roots: Vec<Map<Factor, Option<Rc<[Real]>>>>,
}

/// Decides the problem, given work enough; with integers it may never end. Each `attempt` orders
/// the variables in another way, since the order can change the work by orders of magnitude.
pub fn cover(problem: &Problem, attempt: usize, budget: &Budget) -> Result<Outcome, Stop> {
    let order = order_of_variables(problem, attempt);
    let mut levels = vec![0; problem.size()];
    order.iter().enumerate().for_each(|(level, &variable)| levels[variable] = level);
    let mut constraints = vec![Vec::new(); order.len()];
    for constraint in &problem.constraints {
        let polynomial = constraint.polynomial.renamed(&levels);
        match polynomial.main_variable() {
            Some(level) => constraints[level].push(Constraint { polynomial, ..constraint.clone() }),
            None if constraint.admits(&polynomial.value(&|_| &Real::ZERO)) => {}
            None => return Ok(Outcome::Conflict(constraint.reasons.clone())),
        }
    }
    let mut search = Search {
        budget,
        basis: Basis::default(),
        constraints,
        is_integer: order.iter().map(|&variable| problem.is_integer[variable]).collect(),
        sample: Vec::new(),
        roots: vec![Map::default(); order.len()],
    };
    Ok(match search.extend()? {
        Found::Covering(cells) => {
            Outcome::Conflict(Reasons::union(cells.iter().map(|c| &c.reasons)))
        }
        Found::Point => {
            let mut point = vec![Real::ZERO; problem.size()];
            order
                .into_iter()
                .zip(search.sample)
                .for_each(|(variable, value)| point[variable] = value);
            Outcome::Point(point)
        }
    })
}

/// The variables that occur, in the order in which they get values. Those of low degree come last,
/// so that they are projected first (Brown, 2004).
fn order_of_variables(problem: &Problem, attempt: usize) -> Vec<Variable> {
    #[derive(Clone, Copy, Default)]
    struct Usage {
        degree: u32,
        term_degree: u32,
        terms: u32,
        /// Constraints that have other variables too.
        shared: u32,
        /// Equations that are linear in the variable.
        solving: u32,
    }
    let mut usages = vec![Usage::default(); problem.size()];
    for Constraint { polynomial, relation, .. } in &problem.constraints {
        for monomial in polynomial.monomials() {
            for (variable, exponent) in monomial.powers() {
                let usage = &mut usages[variable];
                usage.degree = usage.degree.max(exponent);
                usage.term_degree = usage.term_degree.max(monomial.degree());
                usage.terms += 1;
            }
        }
        let variables = polynomial.variables();
        for &variable in variables.iter().filter(|_| variables.len() > 1) {
            let solves = *relation == Relation::Equal && polynomial.degree_in(variable) == 1;
            usages[variable].shared += 1;
            usages[variable].solving += u32::from(solves);
        }
    }
    let mut random = Random::new(attempt as u64);
    let mut order: Vec<Variable> = (0..problem.size()).filter(|&v| usages[v].terms > 0).collect();
    order.sort_by_cached_key(|&variable| {
        let Usage { degree, term_degree, terms, shared, solving } = usages[variable];
        Reverse(match attempt % 4 {
            0 => [degree, term_degree, terms],
            1 => [degree, shared, terms],
            2 => [u32::from(solving == 0), shared, degree],
            _ => [degree * shared + random.below(4) as u32, random.below(64) as u32, 0],
        })
    });
    order
}

fn value_of(end: &Option<End>) -> Option<&Real> {
    end.as_ref().map(|end| &end.value)
}

/// The work of comparing a number with the ends of `cell`. An irrational one must first be enclosed.
fn comparison_work(cell: &Cell) -> u64 {
    let mut ends = [&cell.low, &cell.high].into_iter().filter_map(value_of);
    if ends.any(|end| matches!(end, Real::Irrational(_))) { 2_000 } else { 60 }
}

/// Cells that cover the line, or else a good number that none contains.
fn covering_or_gap(cells: &[Cell]) -> Result<Vec<Cell>, Real> {
    let mut chain: Vec<Cell> = Vec::new();
    let mut gaps: Vec<Real> = Vec::new();
    // Everything below `reached` is in the chain or a gap; so is `reached` itself if `is_closed`.
    let mut reached: Option<Real> = None;
    let mut is_closed = true;
    loop {
        let order = |end: &Option<End>| match (value_of(end), &reached) {
            (Some(end), Some(reached)) => compare(end, reached),
            (end, reached) => end.is_some().cmp(&reached.is_some()),
        };
        let goes_on = |cell: &&Cell| {
            let starts =
                if is_closed { order(&cell.low).is_le() } else { order(&cell.low).is_lt() };
            !cell.is_point && starts && (cell.high.is_none() || order(&cell.high).is_gt())
        };
        let by_high = |a: &&Cell, b: &&Cell| match (value_of(&a.high), value_of(&b.high)) {
            (Some(a), Some(b)) => compare(a, b),
            (a, b) => a.is_none().cmp(&b.is_none()),
        };
        // Of equally long cells the first is taken, since the simplest come first.
        if let Some(cell) = cells.iter().rev().filter(goes_on).max_by(by_high) {
            chain.push(cell.clone());
            reached = value_of(&cell.high).cloned();
            is_closed = false;
            if reached.is_none() {
                break;
            }
        } else if !is_closed {
            match cells.iter().find(|cell| cell.is_point && order(&cell.low).is_eq()) {
                Some(point) => chain.push(point.clone()),
                None => gaps.extend(reached.clone()),
            }
            is_closed = true;
        } else {
            let later = cells.iter().filter(|cell| order(&cell.low).is_gt());
            let next = later.filter_map(|cell| value_of(&cell.low)).min_by(|a, b| compare(a, b));
            gaps.push(between(reached.as_ref(), next).into());
            reached = next.cloned();
            is_closed = false;
            if reached.is_none() {
                break;
            }
        }
    }
    let cost = |gap: &Real| match gap {
        Real::Rational(number) => (0, number.denominator().bits(), number.bits()),
        irrational => (1, irrational.field() as u64, irrational.weight()),
    };
    gaps.into_iter().min_by_key(cost).map_or(Ok(chain), |gap| Err(gap.simplified()))
}

impl Search<'_> {
    /// Extends the sample to a solution, or shows that no value of the next variable does.
    fn extend(&mut self) -> Result<Found, Stop> {
        let level = self.sample.len();
        if level == self.constraints.len() {
            return Ok(Found::Point);
        }
        self.roots[level].clear();
        let mut cells = Vec::new();
        let mut waiting = self.constraints[level].clone();
        waiting.sort_by_key(|c| (c.polynomial.degree_in(level), c.polynomial.terms().len()));
        loop {
            let comparisons: u64 = cells.iter().map(comparison_work).sum();
            self.budget.spend(200 + comparisons * cells.len() as u64)?;
            let value = match covering_or_gap(&cells) {
                Ok(covering) => return Ok(Found::Covering(covering)),
                Err(value) => value,
            };
            if let Some(cell) = self.between_integers(&value)? {
                cells.push(cell);
                continue;
            }
            // A constraint's roots are isolated only once a value has broken it.
            if let Some(position) = self.first_broken(&waiting, &value)? {
                self.add_cells(&waiting.remove(position), &mut cells)?;
                continue;
            }
            self.sample.push(value);
            let Found::Covering(covering) = self.extend()? else { return Ok(Found::Point) };
            let factors = self.characterise(&covering)?;
            let value = self.sample.pop().expect("the sample has this level's value");
            let reasons = Reasons::union(covering.iter().map(|cell| &cell.reasons));
            cells.push(self.cell_around(&value, factors, reasons)?);
        }
    }

    /// The value of a polynomial at the sample, with `last` for the next variable.
    fn value(&self, polynomial: &Polynomial, last: &Real) -> Result<Real, Stop> {
        let value_of = |variable: Variable| self.sample.get(variable).unwrap_or(last);
        let sizes = polynomial.variables().into_iter().map(|variable| match value_of(variable) {
            Real::Rational(number) => 1 + number.bits() / 16,
            irrational => irrational.weight() + 20 * irrational.field().pow(2) as u64,
        });
        let steps = polynomial.weight() * u64::from(1 + polynomial.degree());
        self.budget.spend(steps * (8 + 2 * sizes.sum::<u64>()))?;
        Ok(polynomial.value(&value_of))
    }

    fn first_broken(&self, constraints: &[Constraint], last: &Real) -> Result<Option<usize>, Stop> {
        for (position, constraint) in constraints.iter().enumerate() {
            if !constraint.admits(&self.value(&constraint.polynomial, last)?) {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// The cell between two integers around `value`, if the next variable cannot take it.
    fn between_integers(&mut self, value: &Real) -> Result<Option<Cell>, Stop> {
        let level = self.sample.len();
        let floor = value.floor().filter(|_| self.is_integer[level]);
        let Some(floor) = floor.filter(|floor| compare(value, &floor.clone().into()).is_ne())
        else {
            return Ok(None);
        };
        let mut factors = BTreeSet::new();
        for end in [&floor + &Rational::ONE, floor] {
            let distance = &Polynomial::variable(level) - &end.into();
            factors.extend(self.basis.factors(&distance, self.budget)?.iter());
        }
        self.cell_around(value, factors, Reasons::default()).map(Some)
    }

    /// The roots of a factor over the sample below its level.
    fn roots_of(&mut self, factor: Factor) -> Result<Option<Rc<[Real]>>, Stop> {
        let level = self.basis.level(factor);
        if let Some(known) = self.roots[level].get(&factor) {
            return Ok(known.clone());
        }
        let coefficients = self.basis.coefficients(factor).iter();
        let values = coefficients.map(|coefficient| self.value(coefficient, &Real::ZERO));
        let values = values.collect::<Result<Vec<Real>, Stop>>()?;
        let roots = match values.iter().all(|value| value.exact_sign().is_eq()) {
            true => None,
            false => Some(real_roots(values, self.budget)?.into()),
        };
        self.roots[level].insert(factor, roots.clone());
        Ok(roots)
    }

    /// Adds the cells of the next variable in which `constraint` fails.
    fn add_cells(&mut self, constraint: &Constraint, cells: &mut Vec<Cell>) -> Result<(), Stop> {
        let level = self.sample.len();
        let factors = self.basis.factors(&constraint.polynomial, self.budget)?;
        let cell = |low: Option<End>, high: Option<End>, is_point| Cell {
            low,
            high,
            is_point,
            factors: factors.clone(),
            reasons: constraint.reasons.clone(),
        };
        let mut ends = Vec::new();
        for &factor in factors.iter().filter(|&&f| self.basis.level(f) == level).collect::<Vec<_>>()
        {
            let roots = self.roots_of(factor)?.unwrap_or_default();
            ends.extend(roots.iter().map(|root| End { value: root.clone(), factor }));
        }
        ends.sort_by(|a, b| compare(&a.value, &b.value));
        ends.dedup_by(|a, b| compare(&a.value, &b.value).is_eq());
        if !constraint.admits(&Real::ZERO) {
            cells.extend(ends.iter().map(|end| cell(Some(end.clone()), Some(end.clone()), true)));
        }
        let mut low = None;
        for high in ends.into_iter().map(Some).chain([None]) {
            let inside = between(value_of(&low), value_of(&high)).into();
            if !constraint.admits(&self.value(&constraint.polynomial, &inside)?) {
                cells.push(cell(low, high.clone(), false));
            }
            low = high;
        }
        Ok(())
    }

    /// Factors below the next variable that keep `covering` a covering while they keep their orders.
    fn characterise(&mut self, covering: &[Cell]) -> Result<BTreeSet<Factor>, Stop> {
        let level = self.sample.len();
        let mut found = BTreeSet::new();
        for cell in covering {
            for &factor in cell.factors.iter() {
                if self.basis.level(factor) < level {
                    found.insert(factor);
                    continue;
                }
                // The degree stays if the coefficients keep their signs down to the first that is not 0.
                for coefficient in self.basis.coefficients(factor).to_vec().iter().rev() {
                    found.extend(self.basis.factors(coefficient, self.budget)?.iter());
                    if self.value(coefficient, &Real::ZERO)?.exact_sign().is_ne() {
                        break;
                    }
                }
                let Some(roots) = self.roots_of(factor)? else { continue };
                found.extend(self.basis.discriminant(factor, self.budget)?.iter());
                // No root may cross an end into the cell.
                let low = cell.low.iter().filter(|low| {
                    roots.first().is_some_and(|root| compare(root, &low.value).is_le())
                });
                let high = cell.high.iter().filter(|high| {
                    roots.last().is_some_and(|root| compare(root, &high.value).is_ge())
                });
                for end in low.chain(high) {
                    found.extend(self.basis.resultant(factor, end.factor, self.budget)?.iter());
                }
            }
        }
        for pair in covering.windows(2) {
            if let (Some(high), Some(low)) = (&pair[0].high, &pair[1].low) {
                found.extend(self.basis.resultant(high.factor, low.factor, self.budget)?.iter());
            }
        }
        Ok(found)
    }

    /// The largest cell around `value`, of the next variable, in which no factor changes its order.
    fn cell_around(
        &mut self,
        value: &Real,
        mut factors: BTreeSet<Factor>,
        reasons: Reasons,
    ) -> Result<Cell, Stop> {
        let level = self.sample.len();
        let mut ends = Vec::new();
        let mut pending: Vec<Factor> = factors.iter().copied().collect();
        while let Some(factor) = pending.pop() {
            if self.basis.level(factor) < level {
                continue;
            }
            if let Some(roots) = self.roots_of(factor)? {
                ends.extend(roots.iter().map(|root| End { value: root.clone(), factor }));
                continue;
            }
            // It is 0 on the whole line, so its order is one more than the least of its derivatives'.
            let polynomial = self.basis.polynomial(factor).clone();
            for variable in polynomial.variables() {
                let more = self.basis.factors(&polynomial.derivative(variable), self.budget)?;
                pending.extend(more.iter().filter(|&&new| factors.insert(new)));
            }
        }
        // Of equal ends the simplest factor is taken, since it enters every resultant.
        ends.sort_by_key(|end| {
            (
                self.basis.coefficients(end.factor).len(),
                self.basis.polynomial(end.factor).terms().len(),
            )
        });
        let mut low: Option<End> = None;
        let mut high: Option<End> = None;
        for end in ends {
            self.budget.spend(300 + 4 * end.value.weight())?;
            let (nearest, nearer) = match compare(&end.value, value) {
                Ordering::Less => (&mut low, Ordering::Greater),
                Ordering::Greater => (&mut high, Ordering::Less),
                Ordering::Equal => {
                    let end = Some(End { value: value.clone(), ..end });
                    let factors = factors.into_iter().collect();
                    return Ok(Cell {
                        low: end.clone(),
                        high: end,
                        is_point: true,
                        factors,
                        reasons,
                    });
                }
            };
            if value_of(nearest).is_none_or(|nearest| compare(&end.value, nearest) == nearer) {
                *nearest = Some(end);
            }
        }
        Ok(Cell { low, high, is_point: false, factors: factors.into_iter().collect(), reasons })
    }
}
