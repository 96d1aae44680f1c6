//! Finds an invariant ellipsoid numerically (Roux, Jobredeaux, Garoche and Féron, HSCC 2012).
//!
//! The ellipsoid is `V(x) <= 1`, for a positive definite quadratic `V` about an equilibrium. It is
//! invariant if in each mode `V(x') <= τ V(x) + 1 - τ`, for a *decay* τ. By the S-procedure, that
//! follows if the difference, less multiples of the mode's hypotheses, is a sum of squares. For a
//! fixed τ this is a semidefinite program, so τ is searched for along a line.
//!
//! The program is posed in the coordinates of a `frame`. Nothing here is trusted.

use nalgebra::{DMatrix, DVector};

use super::frame::{Frame, NUMBER_BITS, balanced, nominal, rounded};
use super::modes::{Dynamics, Hypothesis, Mode};
use super::semidefinite::{Inequality, maximise};
use crate::budget::{Budget, Stop};
use crate::system::Stage;
use crate::term::{Linear, Rational};

/// The shares of the slowest pole's decay that the ellipsoid is tried with.
const DECAY_SHARES: [f64; 10] = [0.97, 0.88, 0.75, 0.62, 0.5, 0.4, 0.3, 0.2, 0.1, 0.03];
const FIRST_SHARE: usize = 4;
/// Keeps the unknowns bounded, also where a state cannot be reached by any input.
const LARGEST_UNKNOWN: f64 = 1e4;
/// The significant bits of the ellipsoid's axes.
const AXIS_BITS: i32 = 30;
/// A bound is this much wider than the ellipsoid, and has so many significant bits.
const BOUND_SLACK: f64 = 1.0005;
const BOUND_BITS: i32 = 14;

/// Whether every mode must keep the ellipsoid, or it may stay clear of some.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Global,
    /// The modes that are away from the equilibrium are never entered.
    Local,
}

/// Why a mode keeps the ellipsoid.
pub struct Step {
    pub mode: usize,
    pub decay: Rational,
    pub weighted: Vec<(Rational, Hypothesis)>,
}

/// The states at which the squares of the `axes` add up to at most 1.
pub struct Ellipsoid {
    pub axes: Vec<Linear>,
    pub steps: Vec<Step>,
    pub bounds: Vec<Bound>,
}

/// A form over the states that is not negative in the ellipsoid.
pub struct Bound {
    pub room: Linear,
    pub at_centre: Rational,
}

/// `a bᵀ + b aᵀ`, halved: the matrix of the product of two forms.
fn product(a: &DVector<f64>, b: &DVector<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(a.len(), a.len(), |i, j| (a[i] * b[j] + a[j] * b[i]) / 2.0)
}

/// The program for one decay. Its first unknowns are the entries of `V`'s matrix.
struct Program<'a> {
    frame: &'a Frame<'a>,
    /// For each of those unknowns, the symmetric matrix that it is the factor of.
    entries: Vec<DMatrix<f64>>,
    count: usize,
    inequalities: Vec<Inequality>,
    steps: Vec<Step>,
    multipliers: Vec<Multiplier>,
}

/// The unknown of the S-procedure for one hypothesis of one step.
struct Multiplier {
    step: usize,
    hypothesis: usize,
    unknown: usize,
    /// The hypothesis has the weight `factor * unknown`.
    factor: f64,
}

/// A guard that the ellipsoid is to stay clear of.
struct DistantGuard {
    guard: Linear,
    /// From the centre.
    distance: f64,
}

/// The ellipsoid `zᵀ shape z <= 1`.
struct Solution {
    shape: DMatrix<f64>,
    steps: Vec<Step>,
    /// The inverse square of its extent in the direction that was asked for.
    narrowness: f64,
}

impl<'a> Program<'a> {
    fn new(frame: &'a Frame) -> Self {
        let size = frame.states.len();
        let unit = |at| DVector::from_fn(size, |row, _| f64::from(row == at));
        let pairs = (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)));
        let entries: Vec<_> = pairs.map(|(i, j)| product(&unit(i), &unit(j))).collect();
        let (inequalities, steps, multipliers) = Default::default();
        let count = entries.len();
        let mut program = Program { frame, entries, count, inequalities, steps, multipliers };
        let limit = DMatrix::identity(size, size);
        let bounded = program.inequality(limit, |entry| entry / -LARGEST_UNKNOWN);
        program.inequalities.push(bounded);
        program
    }

    /// That `constant`, plus a linear function of `V`'s matrix, is positive definite.
    fn inequality(
        &self,
        constant: DMatrix<f64>,
        image: impl Fn(&DMatrix<f64>) -> DMatrix<f64>,
    ) -> Inequality {
        Inequality { constant, summands: self.entries.iter().map(image).enumerate().collect() }
    }

    fn new_unknown(&mut self) -> usize {
        let limits = [(0.0, 1.0), (1.0, -1.0 / LARGEST_UNKNOWN)];
        let limits =
            limits.map(|(constant, factor)| Inequality::scalar(constant, factor, self.count));
        self.inequalities.extend(limits);
        self.count += 1;
        self.count - 1
    }

    /// Requires that a mode keeps the ellipsoid. The inequality is divided by `1 - τ`.
    fn keep_in(&mut self, position: usize, mode: &Mode, decay: f64) {
        let states = self.frame.states;
        let mut step = Step { mode: position, decay: Rational::ONE, weighted: Vec::new() };
        if mode.holds(states) {
            return self.steps.push(step);
        }
        // A reset does not read the states, and a definite matrix has no empty rows.
        let (unread, decay) = if mode.resets(states) { (states.len(), 0.0) } else { (0, decay) };
        let fall = rounded(1.0 - decay, 1.0 - decay, BOUND_BITS);
        step.decay -= &fall;
        let fall = fall.to_f64();
        let next = self.frame.step(mode).remove_columns(0, unread);
        let size = next.ncols();
        let now = DMatrix::identity(states.len(), size);
        let one = DMatrix::from_fn(size, size, |i, j| f64::from(i + j == 2 * size - 2));
        let mut inequality = self.inequality(one, |entry| {
            (now.tr_mul(entry) * &now * (1.0 - fall) - next.tr_mul(entry) * &next) / fall
        });
        for hypothesis in mode.hypotheses() {
            let vector = |form| self.frame.vector(form, &mode.disturbances).remove_rows(0, unread);
            let matrix = product(&vector(&hypothesis[0]), &vector(&hypothesis[1]));
            let unknown = self.new_unknown();
            self.multipliers.push(Multiplier {
                step: self.steps.len(),
                hypothesis: step.weighted.len(),
                unknown,
                factor: fall / matrix.norm(),
            });
            inequality.summands.push((unknown, &matrix / -matrix.norm()));
            step.weighted.push((Rational::ZERO, hypothesis));
        }
        self.inequalities.push(inequality);
        self.steps.push(step);
    }

    /// Requires that the ellipsoid reaches less than 1 in `direction`.
    fn confine(&mut self, direction: &DVector<f64>) {
        self.inequalities.push(self.inequality(-product(direction, direction), DMatrix::clone));
    }

    fn narrowest(
        mut self,
        direction: &DVector<f64>,
        budget: &Budget,
    ) -> Result<Option<Solution>, Stop> {
        let size = direction.len();
        let unit = direction / direction.norm();
        let objective = self.new_unknown();
        let mut extent = self.inequality(DMatrix::zeros(size, size), DMatrix::clone);
        extent.summands.push((objective, -product(&unit, &unit)));
        self.inequalities.push(extent);
        let point = maximise(&self.inequalities, self.count, objective, budget)?;
        Ok(point.map(|point| {
            for Multiplier { step, hypothesis, unknown, factor } in self.multipliers {
                let weight = point[unknown] * factor;
                self.steps[step].weighted[hypothesis].0 = rounded(weight, weight, NUMBER_BITS);
            }
            let parts = self.entries.iter().zip(point.iter()).map(|(entry, &value)| entry * value);
            let shape = parts.fold(DMatrix::zeros(size, size), |sum, part| sum + part);
            Solution { shape, steps: self.steps, narrowness: point[objective] }
        }))
    }
}

/// An invariant ellipsoid that is narrow in the first of `directions`, with bounds on them all.
pub fn find(
    dynamics: &Dynamics,
    directions: &[Linear],
    scope: Scope,
    budget: &Budget,
) -> Result<Option<Ellipsoid>, Stop> {
    let Dynamics { states, modes, .. } = dynamics;
    let moves = |mode: &&Mode| mode.phase == Stage::Later && !mode.resets(states);
    let candidates = modes.iter().filter(moves).filter_map(|mode| nominal(mode, states));
    let slowest = candidates.max_by(|a, b| a.decay.total_cmp(&b.decay));
    let Some((frame, least_decay)) =
        slowest.and_then(|slowest| Some((balanced(dynamics, &slowest)?, slowest.decay)))
    else {
        return Ok(None);
    };
    let distant_guard = |mode: &Mode| {
        mode.guards.iter().filter(|_| scope == Scope::Local).find_map(|guard| {
            let distance = -frame.highest_at_centre(guard, mode);
            (distance > 0.0).then(|| DistantGuard { guard: guard.clone(), distance })
        })
    };
    let avoided: Vec<Option<DistantGuard>> = modes.iter().map(distant_guard).collect();
    if scope == Scope::Local && avoided.iter().all(Option::is_none) {
        return Ok(None);
    }
    let solve = |share: usize| {
        let mut program = Program::new(&frame);
        let decay = 1.0 - DECAY_SHARES[share] * (1.0 - least_decay);
        for (position, mode) in modes.iter().enumerate() {
            match &avoided[position] {
                Some(DistantGuard { guard, distance }) => {
                    program.confine(&(frame.direction(guard) * (BOUND_SLACK.powi(3) / distance)))
                }
                None => program.keep_in(position, mode, decay),
            }
        }
        program.narrowest(&frame.direction(&directions[0]), budget)
    };
    let Some(solution) = best_along_line(solve)? else { return Ok(None) };
    let both_ways = |form: &Linear| [form.clone(), form.clone().scaled(&Rational::MINUS_ONE)];
    let guards = avoided.into_iter().flatten().map(|distant| distant.guard);
    let bounded: Vec<Linear> = directions.iter().flat_map(both_ways).chain(guards).collect();
    Ok(exact(&frame, solution, &bounded))
}

/// Walks from the first share in either direction, until the solutions get worse.
fn best_along_line(
    solve: impl Fn(usize) -> Result<Option<Solution>, Stop>,
) -> Result<Option<Solution>, Stop> {
    let mut best = solve(FIRST_SHARE)?;
    let slower: Vec<usize> = (FIRST_SHARE + 1..DECAY_SHARES.len()).collect();
    for shares in [slower, (0..FIRST_SHARE).rev().collect()] {
        let mut has_improved = false;
        for share in shares {
            let narrowness = |found: &Option<Solution>| found.as_ref().map(|own| own.narrowness);
            let found = solve(share)?;
            if narrowness(&found) > narrowness(&best) {
                best = found;
                has_improved = true;
            } else if best.is_some() {
                break;
            }
        }
        if has_improved {
            break;
        }
    }
    Ok(best)
}

/// The solution in short rationals, with an upper bound on the states' part of each of `forms`.
fn exact(frame: &Frame, solution: Solution, forms: &[Linear]) -> Option<Ellipsoid> {
    let factor = solution.shape.cholesky()?;
    let rows = factor.l().tr_mul(&frame.inverse);
    let centre: Vec<Rational> =
        frame.centre.iter().map(|&x| rounded(x, 1.0, NUMBER_BITS)).collect();
    let about_centre = |coefficients: Vec<Rational>| {
        let mut constant = Rational::ZERO;
        coefficients.iter().zip(&centre).for_each(|(own, at)| constant.add_product(&-own, at));
        Linear::new(frame.states.iter().copied().zip(coefficients).collect(), constant)
    };
    let axis = |row: usize| {
        let entry = |at| rounded(rows[(row, at)], 1.0 / frame.basis.row(at).norm(), AXIS_BITS);
        about_centre((0..frame.states.len()).map(entry).collect())
    };
    let bound = |form: &Linear| {
        let direction = frame.direction(form);
        let extent = direction.dot(&factor.solve(&direction)).sqrt() * BOUND_SLACK;
        let lowered = |&state| form.coefficient(state).map_or(Rational::ZERO, |own| -own);
        let mut room = about_centre(frame.states.iter().map(lowered).collect());
        let at_centre = rounded(extent, extent, BOUND_BITS);
        room.constant += &at_centre;
        Bound { room, at_centre }
    };
    Some(Ellipsoid {
        axes: (0..frame.states.len()).map(axis).collect(),
        steps: solution.steps,
        bounds: forms.iter().map(bound).collect(),
    })
}
