//! Local search for a point, in floats: damped least squares (Levenberg, 1944; Marquardt, 1963).
//!
//! Each broken constraint is a residual, scaled to a distance. Inequalities aim a margin inside,
//! so that a point survives rounding. The result only proposes.

use super::{Bounds, Polynomial, Problem, Variable};
use crate::budget::{Budget, Stop};
use crate::random::Random;
use crate::term::{Math, Relation};

/// The margins tried in turn, as parts of a variable's scale.
const MARGINS: [f64; 3] = [1e-3, 1e-6, 1e-9];
/// A distance below this counts as none.
const TOLERANCE: f64 = 1e-11;
const MOST_STEPS: usize = 60;

/// `result = function(argument)`.
#[derive(Clone, Debug)]
pub struct Application {
    pub result: Variable,
    pub function: Math,
    pub argument: Polynomial,
}

/// A constraint in floats: `Σ coefficient * Π variable^power`, less a function's result if any.
struct Row {
    terms: Vec<(f64, Vec<(Variable, i32)>)>,
    relation: Relation,
    function: Option<(Math, Variable)>,
}

/// A row near one point: its distance from holding, and the gradient of that by scaled variable.
struct Residual {
    distance: f64,
    gradient: Vec<(Variable, f64)>,
}

/// One problem, to be searched from many starts.
pub struct Descent {
    rows: Vec<Row>,
    /// By variable: its bounds, possibly infinite.
    ranges: Vec<[f64; 2]>,
    /// What one pass over the rows costs.
    work: u64,
}

impl Row {
    fn new(polynomial: &Polynomial, relation: Relation, function: Option<(Math, Variable)>) -> Row {
        let terms = polynomial.terms().iter().map(|(monomial, coefficient)| {
            (coefficient.to_f64(), monomial.powers().map(|(v, power)| (v, power as i32)).collect())
        });
        Row { terms: terms.collect(), relation, function }
    }

    fn sum(&self, point: &[f64]) -> f64 {
        let term = |(coefficient, powers): &(f64, Vec<(Variable, i32)>)| {
            powers.iter().fold(*coefficient, |product, &(v, power)| product * point[v].powi(power))
        };
        self.terms.iter().map(term).sum()
    }

    fn value(&self, point: &[f64]) -> f64 {
        let sum = self.sum(point);
        self.function.map_or(sum, |(function, result)| function.estimate(sum) - point[result])
    }

    fn gradient(&self, point: &[f64], scales: &[f64]) -> Vec<(Variable, f64)> {
        let slope = self.function.map_or(1.0, |(function, _)| {
            let at = self.sum(point);
            let step = 1e-7 * at.abs().max(1e-3);
            (function.estimate(at + step) - function.estimate(at - step)) / (2.0 * step)
        });
        let mut parts: Vec<(Variable, f64)> =
            self.function.iter().map(|&(_, result)| (result, -1.0)).collect();
        for (coefficient, powers) in &self.terms {
            for &(variable, power) in powers {
                let factor =
                    |&(v, own): &(Variable, i32)| point[v].powi(own - i32::from(v == variable));
                let rest: f64 = powers.iter().map(factor).product();
                parts.push((variable, slope * coefficient * f64::from(power) * rest));
            }
        }
        parts.sort_by_key(|&(variable, _)| variable);
        parts.dedup_by(|(later, addend), (kept, sum)| {
            *sum += if later == kept { *addend } else { 0.0 };
            later == kept
        });
        parts.into_iter().map(|(variable, slope)| (variable, slope * scales[variable])).collect()
    }

    /// How far the row is from holding with `margin`, if its gradient has this `length`.
    fn distance(&self, point: &[f64], length: f64, margin: f64) -> f64 {
        let distance = self.value(point) / length;
        match self.relation {
            Relation::Equal => distance,
            // The last margin lets a weak inequality be met with equality, which may be the only way.
            Relation::AtMost if margin == MARGINS[2] => distance.max(0.0),
            Relation::AtMost | Relation::Less => (distance + margin).max(0.0),
        }
    }
}

/// The step that minimises the residuals' squares plus `damping` times its own, by conjugate gradients.
fn damped_step(
    residuals: &[Residual],
    size: usize,
    damping: f64,
    budget: &Budget,
) -> Result<Vec<f64>, Stop> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let add = |sum: &mut [f64], factor: f64, addend: &[f64]| {
        sum.iter_mut().zip(addend).for_each(|(sum, addend)| *sum += factor * addend);
    };
    let add_gradient = |sum: &mut [f64], factor: f64, residual: &Residual| {
        residual.gradient.iter().for_each(|&(variable, slope)| sum[variable] += factor * slope);
    };
    let work = residuals.iter().map(|residual| residual.gradient.len()).sum::<usize>() + 2 * size;
    let mut step = vec![0.0; size];
    let mut rest = vec![0.0; size];
    residuals.iter().for_each(|residual| add_gradient(&mut rest, -residual.distance, residual));
    let mut direction = rest.clone();
    let first = dot(&rest, &rest);
    for _ in 0..2 * residuals.len().min(size).min(100) + 2 {
        budget.spend(20 + work as u64)?;
        let square = dot(&rest, &rest);
        if square <= 1e-16 * first {
            break;
        }
        let mut image: Vec<f64> = direction.iter().map(|part| damping * part).collect();
        for residual in residuals {
            let along =
                residual.gradient.iter().map(|&(variable, slope)| slope * direction[variable]);
            add_gradient(&mut image, along.sum(), residual);
        }
        let length = square / dot(&direction, &image);
        add(&mut step, length, &direction);
        add(&mut rest, -length, &image);
        let kept = dot(&rest, &rest) / square;
        direction.iter_mut().zip(&rest).for_each(|(part, rest)| *part = rest + kept * *part);
    }
    Ok(step)
}

impl Descent {
    /// Prepares a problem, whose variables lie within `bounds`.
    pub fn new(problem: &Problem, applications: &[Application], bounds: &Bounds) -> Descent {
        let constraints =
            problem.constraints.iter().map(|c| Row::new(&c.polynomial, c.relation, None));
        let functions = applications
            .iter()
            .map(|a| Row::new(&a.argument, Relation::Equal, Some((a.function, a.result))));
        let rows: Vec<Row> = constraints.chain(functions).collect();
        let range = |interval: &super::Interval| {
            let low = interval.low.as_ref().map_or(f64::NEG_INFINITY, |end| end.value.to_f64());
            [low, interval.high.as_ref().map_or(f64::INFINITY, |end| end.value.to_f64())]
        };
        let cost = |row: &Row| {
            10 + row.terms.iter().map(|(_, powers)| 2 + 3 * powers.len() as u64).sum::<u64>()
        };
        Descent {
            work: rows.iter().map(cost).sum(),
            rows,
            ranges: bounds.intervals.iter().map(range).collect(),
        }
    }

    /// A point within the bounds. Where one is missing, it is of the size of `like` or of 1.
    pub fn random_start(&self, like: &[f64], random: &mut Random) -> Vec<f64> {
        let draw = |(&[low, high], like): (&[f64; 2], &f64)| {
            let part = random.below(1 << 20) as f64 / f64::from(1 << 20);
            let reach = if random.chance(25) {
                2.0 * like.abs() + 1.0
            } else {
                *random.pick(&[1.0, 1.0, 4.0])
            };
            match (low.is_finite(), high.is_finite()) {
                (true, true) => low + part * (high - low),
                (true, false) => low + part * reach,
                (false, true) => high - part * reach,
                (false, false) => (2.0 * part - 1.0) * reach,
            }
        };
        self.ranges.iter().zip(like).map(draw).collect()
    }

    /// A point at which every constraint seems to hold, if one is found from `point`.
    pub fn search(&self, mut point: Vec<f64>, budget: &Budget) -> Result<Option<Vec<f64>>, Stop> {
        for margin in MARGINS {
            let error = self.improve(&mut point, margin, budget)?;
            if error < TOLERANCE {
                return Ok(Some(point));
            }
            // A smaller margin cannot mend an error that is far larger than the margin.
            if error.is_nan() || error > 30.0 * margin {
                break;
            }
        }
        Ok(None)
    }

    /// Moves `point` while that helps, and returns its distance from holding with `margin`.
    fn improve(&self, point: &mut Vec<f64>, margin: f64, budget: &Budget) -> Result<f64, Stop> {
        let mut damping = 1e-3;
        let mut least = f64::INFINITY;
        let mut idle = 0;
        for _ in 0..MOST_STEPS {
            budget.spend(8 * self.work)?;
            let scale = |([low, high], value): (&[f64; 2], &f64)| {
                (high - low).min(value.abs() + 1.0).max(1e-9)
            };
            let scales: Vec<f64> = self.ranges.iter().zip(point.iter()).map(scale).collect();
            let mut lengths = Vec::new();
            let mut residuals = Vec::new();
            for row in &self.rows {
                let mut gradient = row.gradient(point, &scales);
                let length =
                    gradient.iter().map(|(_, slope)| slope * slope).sum::<f64>().sqrt().max(1e-12);
                let distance = row.distance(point, length, margin);
                lengths.push(length);
                if distance != 0.0 || row.relation == Relation::Equal {
                    gradient.iter_mut().for_each(|(_, slope)| *slope /= length);
                    residuals.push(Residual { distance, gradient });
                }
            }
            let error_at = |point: &[f64], margin: f64| {
                let distances = self
                    .rows
                    .iter()
                    .zip(&lengths)
                    .map(|(row, &length)| row.distance(point, length, margin));
                distances.map(|distance| distance * distance).sum::<f64>().sqrt()
            };
            // Half the margin is enough, and unlike the whole it is reached in a few steps.
            if error_at(point, if margin == MARGINS[2] { margin } else { margin / 2.0 }) < TOLERANCE
            {
                return Ok(0.0);
            }
            let error = error_at(point, margin);
            idle = if error < 0.97 * least { 0 } else { idle + 1 };
            least = least.min(error);
            if idle > (budget.tuning().nra_descent_most_idle_steps as usize) || error.is_nan() {
                break;
            }
            while damping < 1e6 {
                budget.spend(self.work)?;
                let step = damped_step(&residuals, point.len(), damping, budget)?;
                let moved: Vec<f64> =
                    (0..point.len()).map(|v| point[v] + step[v] * scales[v]).collect();
                if error_at(&moved, margin) < error {
                    *point = moved;
                    damping = (damping / 8.0).max(1e-12);
                    break;
                }
                damping *= 10.0;
            }
        }
        Ok(least)
    }
}
