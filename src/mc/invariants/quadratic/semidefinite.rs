//! Small semidefinite programs, by the barrier method (Boyd and Vandenberghe, 2004, chapter 11).
//!
//! A solution lies strictly inside the feasible set, which leaves room to round it. Nothing here
//! is trusted.

use nalgebra::{DMatrix, DVector};

use crate::budget::{Budget, Stop};

/// The search ends this near to the optimum, relative to it.
const RELATIVE_GAP: f64 = 0.002;
/// A feasible set that is thinner than this counts as empty.
const SMALLEST_GAP: f64 = 1e-8;
/// The factor on the objective's weight, from one centring to the next.
const WEIGHT_GROWTH: f64 = 10.0;
const MOST_NEWTON_STEPS: usize = 60;
/// A point is central once the square of Newton's decrement is below this.
const CENTRAL: f64 = 0.01;
const MOST_HALVINGS: i32 = 30;

/// That `constant + Σ unknown * matrix` is positive definite. All the matrices are symmetric.
#[derive(Clone)]
pub struct Inequality {
    pub constant: DMatrix<f64>,
    pub summands: Vec<(usize, DMatrix<f64>)>,
}

impl Inequality {
    /// That `constant + factor * unknown` is positive.
    pub fn scalar(constant: f64, factor: f64, unknown: usize) -> Inequality {
        let matrix = |value| DMatrix::from_element(1, 1, value);
        Inequality { constant: matrix(constant), summands: vec![(unknown, matrix(factor))] }
    }

    /// The lower Cholesky factor at `point`, if the inequality holds there.
    fn factor(&self, point: &DVector<f64>) -> Option<DMatrix<f64>> {
        let mut sum = self.constant.clone();
        for (unknown, matrix) in &self.summands {
            sum += matrix * point[*unknown];
        }
        Some(sum.cholesky()?.unpack())
    }
}

/// A point of `count` unknowns that satisfies the inequalities, with the unknown at `objective`
/// nearly as large as it can be. That must be positive, and the feasible set bounded.
pub fn maximise(
    inequalities: &[Inequality],
    count: usize,
    objective: usize,
    budget: &Budget,
) -> Result<Option<DVector<f64>>, Stop> {
    // First a margin by which every inequality holds, as one more unknown, is raised above 0.
    let mut with_margin = inequalities.to_vec();
    let mut start = DVector::zeros(count + 1);
    for Inequality { constant, summands } in &mut with_margin {
        summands.push((count, -DMatrix::identity(constant.nrows(), constant.nrows())));
        start[count] = f64::min(start[count], -1.0 - constant.norm().min(1.0 / SMALLEST_GAP));
    }
    let search = Barrier { inequalities: &with_margin, objective: count, budget };
    let is_inside = |margin: f64, _| margin > 0.0;
    let Some(inside) = search.follow_path(start, is_inside)? else { return Ok(None) };
    let search = Barrier { inequalities, objective, budget };
    search.follow_path(inside.remove_row(count), |value, gap| gap < RELATIVE_GAP * value)
}

struct Barrier<'a> {
    inequalities: &'a [Inequality],
    objective: usize,
    budget: &'a Budget,
}

impl Barrier<'_> {
    /// Follows the central path until the objective and its distance from the optimum `suffice`.
    fn follow_path(
        &self,
        mut point: DVector<f64>,
        suffice: impl Fn(f64, f64) -> bool,
    ) -> Result<Option<DVector<f64>>, Stop> {
        let size: usize = self.inequalities.iter().map(|own| own.constant.nrows()).sum();
        let mut weight = 1.0;
        loop {
            for _ in 0..MOST_NEWTON_STEPS {
                match self.newton_step(&point, weight)? {
                    Some(next) => point = next,
                    None => break,
                }
            }
            let gap = size as f64 / weight;
            if suffice(point[self.objective], gap) {
                return Ok(Some(point));
            }
            if gap < SMALLEST_GAP || point[self.objective] + 2.0 * gap < 0.0 {
                return Ok(None);
            }
            weight *= WEIGHT_GROWTH;
        }
    }

    /// What is minimised: infinite outside the feasible set.
    fn cost(&self, point: &DVector<f64>, weight: f64) -> f64 {
        let penalty = |inequality: &Inequality| match inequality.factor(point) {
            Some(factor) => -2.0 * factor.diagonal().iter().map(|pivot| pivot.ln()).sum::<f64>(),
            None => f64::INFINITY,
        };
        self.inequalities.iter().map(penalty).sum::<f64>() - weight * point[self.objective]
    }

    /// A point of lower cost, unless this one is central or the arithmetic fails.
    fn newton_step(&self, point: &DVector<f64>, weight: f64) -> Result<Option<DVector<f64>>, Stop> {
        let mut descent = DVector::zeros(point.len());
        let mut hessian = DMatrix::zeros(point.len(), point.len());
        descent[self.objective] = weight;
        for inequality in self.inequalities {
            let size = inequality.constant.nrows();
            let count = inequality.summands.len();
            self.budget.spend((100 * count + size * size * count * (size + count) / 20) as u64)?;
            let Some(inverse) = inequality.factor(point).and_then(DMatrix::try_inverse) else {
                return Ok(None);
            };
            let transposed = inverse.transpose();
            let scale =
                |(unknown, matrix): &(usize, _)| (*unknown, &inverse * matrix * &transposed);
            let scaled: Vec<(usize, DMatrix<f64>)> =
                inequality.summands.iter().map(scale).collect();
            for (position, (row, own)) in scaled.iter().enumerate() {
                descent[*row] += own.trace();
                hessian[(*row, *row)] += own.norm_squared();
                for (column, other) in &scaled[..position] {
                    let product = own.dot(other);
                    hessian[(*row, *column)] += product;
                    hessian[(*column, *row)] += product;
                }
            }
        }
        let Some(step) = hessian.cholesky().map(|factor| factor.solve(&descent)) else {
            return Ok(None);
        };
        if step.dot(&descent) < CENTRAL {
            return Ok(None);
        }
        let cost = self.cost(point, weight);
        // Asking for a share of the promised decrease keeps the point away from the boundary.
        let promised = step.dot(&descent) / 4.0;
        Ok((0..MOST_HALVINGS).find_map(|halvings| {
            let length = 0.5_f64.powi(halvings);
            let next = point + &step * length;
            (self.cost(&next, weight) < cost - length * promised).then_some(next)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_eigenvalue_is_found_and_an_empty_set_is_not() {
        let matrix = DMatrix::from_row_slice(2, 2, &[5.0, 2.0, 2.0, 2.0]);
        let below = Inequality { constant: matrix, summands: vec![(0, -DMatrix::identity(2, 2))] };
        let solve = |least: f64| {
            let inequalities = [below.clone(), Inequality::scalar(-least, 1.0, 0)];
            maximise(&inequalities, 1, 0, &Budget::unlimited()).unwrap().map(|point| point[0])
        };
        assert!(solve(0.0).is_some_and(|value| (0.99..1.0).contains(&value)));
        assert_eq!(solve(1.5), None);
    }
}
