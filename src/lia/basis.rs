//! A change of variables in which a polytope is round, so that branching on them is effective
//! (Aardal, Hurkens and Lenstra, 2000; Krishnamoorthy and Pataki, 2009).
//!
//! Columns are reduced by LLL in the floating-point form of Schnorr and Euchner (1994). Floats only
//! choose the steps. Each step is exact and keeps the set of integer points, so rounding errors
//! can cost speed but never soundness.

use crate::budget::{Budget, Stop};
use crate::term::Rational;

/// Two columns are swapped if that shortens the first to this fraction of its square length.
const SWAP_BELOW: f64 = 0.9;

/// Above one half, so that rounding errors cannot undo a step for ever.
const LARGEST_PROJECTION: f64 = 0.51;

/// Columns of exact numbers, with a weight for each row that says how much it counts in lengths.
pub struct Basis {
    pub columns: Vec<Vec<Rational>>,
    pub weights: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

impl Basis {
    /// Adds `factor` times one column to another.
    fn add_multiple(&mut self, target: usize, factor: &Rational, source: usize) {
        let source_column = std::mem::take(&mut self.columns[source]);
        for (entry, other) in self.columns[target].iter_mut().zip(&source_column) {
            if !other.is_zero() {
                entry.add_product(factor, other);
            }
        }
        self.columns[source] = source_column;
    }

    fn weighted(&self, column: usize) -> Vec<f64> {
        self.columns[column].iter().zip(&self.weights).map(|(x, w)| x.to_f64() * w).collect()
    }

    /// Lets each of the first `reals` columns absorb the heaviest of the first `rows` rows that
    /// it occurs in: a real variable can meet that row whatever the others are.
    pub fn absorb_rows(&mut self, reals: usize, rows: usize, budget: &Budget) -> Result<(), Stop> {
        for real in 0..reals {
            let sizes = self.weighted(real);
            let occupied = (0..rows).filter(|&row| !self.columns[real][row].is_zero());
            let Some(row) = occupied.max_by(|&a, &b| sizes[a].abs().total_cmp(&sizes[b].abs()))
            else {
                continue;
            };
            for other in real + 1..self.columns.len() {
                let factor = -(&self.columns[other][row] / &self.columns[real][row]);
                if !factor.is_zero() {
                    budget.spend(4 * self.weights.len() as u64)?;
                    self.add_multiple(other, &factor, real);
                }
            }
        }
        Ok(())
    }

    /// Makes the columns from `first` on short and nearly orthogonal, the shortest first.
    pub fn reduce(&mut self, first: usize, budget: &Budget) -> Result<(), Stop> {
        // The Gram-Schmidt vectors of the columns that are done, with their square lengths.
        let mut done: Vec<(Vec<f64>, f64)> = Vec::new();
        while first + done.len() < self.columns.len() {
            let current = first + done.len();
            let (orthogonal, last_projection) = self.shorten(current, first, &done, budget)?;
            let length = dot(&orthogonal, &orthogonal);
            if !length.is_normal() {
                return Ok(());
            }
            match done.last() {
                Some((_, previous))
                    if length < (SWAP_BELOW - last_projection.powi(2)) * previous =>
                {
                    self.columns.swap(current - 1, current);
                    done.pop();
                }
                _ => done.push((orthogonal, length)),
            }
        }
        Ok(())
    }

    /// Subtracts whole multiples of the earlier columns. Gives the part of the column that is
    /// orthogonal to them, and its projection on the last of them.
    fn shorten(
        &mut self,
        current: usize,
        first: usize,
        done: &[(Vec<f64>, f64)],
        budget: &Budget,
    ) -> Result<(Vec<f64>, f64), Stop> {
        let (mut rest, mut last_projection) = (self.weighted(current), 0.0);
        for _ in 0..8 {
            let mut changed = false;
            rest = self.weighted(current);
            for (position, (vector, length)) in done.iter().enumerate().rev() {
                budget.spend(1 + vector.len() as u64 / 4)?;
                let projection = dot(&rest, vector) / length;
                if projection.abs() > LARGEST_PROJECTION {
                    budget.spend(2 * vector.len() as u64)?;
                    self.add_multiple(
                        current,
                        &Rational::nearest_integer(-projection),
                        first + position,
                    );
                    (rest, changed) = (self.weighted(current), true);
                }
            }
            if !changed {
                break;
            }
        }
        for (vector, length) in done {
            last_projection = dot(&rest, vector) / length;
            rest.iter_mut().zip(vector).for_each(|(x, y)| *x -= last_projection * y);
        }
        Ok((rest, last_projection))
    }
}
