//! The coordinates in which an ellipsoid is sought.
//!
//! Slow filters are badly conditioned, and a semidefinite program over their own states fails in
//! floating point. So the states are centred on the equilibrium of one *nominal* mode, and scaled
//! so that what this mode reaches is about the unit ball. Nothing here is trusted.

use nalgebra::{DMatrix, DVector, Schur};

use super::modes::{Disturbance, Dynamics, Mode};
use crate::term::{Linear, Rational, Term};

/// The significant bits of the centre, and of weights.
pub const NUMBER_BITS: i32 = 24;
/// The relative thickness that is given to a reachable set that is flat.
const LEAST_THICKNESS: f64 = 1e-10;
/// Each doubles the number of steps that a reachable set is summed over.
const DOUBLINGS: usize = 40;
const MOST_SCHUR_ITERATIONS: usize = 2_000;

/// The multiple of `2^-bits * scale`, or of the power of two below, that is nearest to `value`.
pub fn rounded(value: f64, scale: f64, bits: i32) -> Rational {
    let exponent = (bits as f64 - scale.abs().log2().floor()).clamp(-200.0, 200.0) as i32;
    let power = Rational::power_of_two(exponent.unsigned_abs());
    let unit = if exponent < 0 { power } else { power.reciprocal() };
    &Rational::nearest_integer(value * 2_f64.powi(exponent)) * &unit
}

/// The middle of a disturbance's range, and half its width.
fn middle_and_radius(disturbance: &Disturbance) -> [f64; 2] {
    let [low, high] = [&disturbance.low, &disturbance.high].map(Rational::to_f64);
    [(low + high) / 2.0, (high - low) / 2.0]
}

/// States as `centre + basis * z`.
pub struct Frame<'a> {
    pub states: &'a [Term],
    pub centre: DVector<f64>,
    pub basis: DMatrix<f64>,
    pub inverse: DMatrix<f64>,
}

impl<'a> Frame<'a> {
    fn plain(states: &'a [Term], centre: DVector<f64>) -> Self {
        let basis = DMatrix::identity(states.len(), states.len());
        Frame { states, centre, inverse: basis.clone(), basis }
    }

    /// A form's coefficients on `z`, on the `disturbances` scaled to `[-1, 1]`, and on 1.
    pub fn vector(&self, form: &Linear, disturbances: &[Disturbance]) -> DVector<f64> {
        let coefficient = |term| form.coefficient(term).map_or(0.0, Rational::to_f64);
        let on_states = DVector::from_vec(self.states.iter().map(|&x| coefficient(x)).collect());
        let mut entries: Vec<f64> = self.basis.tr_mul(&on_states).iter().copied().collect();
        let mut constant = form.constant.to_f64() + on_states.dot(&self.centre);
        for disturbance in disturbances {
            let [middle, radius] = middle_and_radius(disturbance);
            entries.push(coefficient(disturbance.term) * radius);
            constant += coefficient(disturbance.term) * middle;
        }
        entries.push(constant);
        DVector::from_vec(entries)
    }

    /// The next `z` of a mode, from the same coordinates.
    pub fn step(&self, mode: &Mode) -> DMatrix<f64> {
        let rows: Vec<DVector<f64>> =
            mode.next.iter().map(|next| self.vector(next, &mode.disturbances)).collect();
        let last = rows[0].len() - 1;
        let offset = |row: usize, column| if column == last { self.centre[row] } else { 0.0 };
        &self.inverse * DMatrix::from_fn(rows.len(), last + 1, |i, j| rows[i][j] - offset(i, j))
    }

    /// The part of a step that acts on the states.
    fn feedback(&self, step: &DMatrix<f64>) -> DMatrix<f64> {
        step.columns(0, self.states.len()).into_owned()
    }

    /// The greatest value of a guard at the centre.
    pub fn highest_at_centre(&self, guard: &Linear, mode: &Mode) -> f64 {
        let vector = self.vector(guard, &mode.disturbances);
        let disturbed = vector.iter().skip(self.states.len()).take(mode.disturbances.len());
        vector[vector.len() - 1] + disturbed.map(|entry| entry.abs()).sum::<f64>()
    }

    /// A form's coefficients on `z`.
    pub fn direction(&self, form: &Linear) -> DVector<f64> {
        self.vector(form, &[]).remove_row(self.states.len())
    }
}

/// A stable mode that can stay at its own equilibrium.
pub struct Nominal<'a> {
    mode: &'a Mode,
    /// The square of the spectral radius: the least decay that there can be.
    pub decay: f64,
    centre: DVector<f64>,
}

pub fn nominal<'a>(mode: &'a Mode, states: &[Term]) -> Option<Nominal<'a>> {
    let count = states.len();
    let origin = Frame::plain(states, DVector::zeros(count));
    let step = Some(origin.step(mode)).filter(|step| step.iter().all(|entry| entry.is_finite()))?;
    let feedback = origin.feedback(&step);
    let poles = Schur::try_new(feedback.clone(), f64::EPSILON, MOST_SCHUR_ITERATIONS)?;
    let decay = poles.complex_eigenvalues().iter().map(|pole| pole.norm_sqr()).fold(0.0, f64::max);
    let offset = step.column(step.ncols() - 1).into_owned();
    let centre = (DMatrix::identity(count, count) - feedback).try_inverse()? * offset;
    let frame = Frame::plain(states, centre.map(|x| rounded(x, 1.0, NUMBER_BITS).to_f64()));
    let can_stay = mode.guards.iter().all(|guard| frame.highest_at_centre(guard, mode) >= 0.0);
    (decay < 1.0 && can_stay).then_some(Nominal { mode, decay, centre: frame.centre })
}

/// Coordinates in which what the nominal mode reaches, from where the resets lead, is a ball.
pub fn balanced<'a>(dynamics: &'a Dynamics, nominal: &Nominal) -> Option<Frame<'a>> {
    let count = dynamics.states.len();
    let plain = Frame::plain(&dynamics.states, nominal.centre.clone());
    let spread = |mode: &Mode| {
        let inputs = plain.step(mode).remove_columns(0, count);
        &inputs * inputs.transpose()
    };
    let decay = (1.0 + nominal.decay) / 2.0;
    let mut reached = spread(nominal.mode) / (1.0 - decay);
    for mode in dynamics.modes.iter().filter(|mode| mode.resets(&dynamics.states)) {
        reached += spread(mode);
    }
    // Smith's iteration for the Lyapunov equation.
    let mut power = plain.feedback(&plain.step(nominal.mode)) / decay.sqrt();
    for _ in 0..DOUBLINGS {
        reached += &power * &reached * power.transpose();
        power = &power * &power;
    }
    for state in 0..count {
        let own = &mut reached[(state, state)];
        *own = if *own > 0.0 { *own * (1.0 + LEAST_THICKNESS) } else { LEAST_THICKNESS };
    }
    let basis = reached.cholesky()?.unpack();
    Some(Frame { inverse: basis.clone().try_inverse()?, basis, ..plain })
}
