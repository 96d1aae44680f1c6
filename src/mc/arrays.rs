//! The engines for a system with arrays.

use super::ic3::Ic3;
use super::race::Task;
use super::{Engine, Options};
use crate::tuning::Tuning;

/// Those of the `general` tasks that can reason about arrays, and IC3 with quantified lemmas.
pub fn tasks(
    mut general: Vec<Task>,
    options: &Options,
    may_quantify: bool,
    tuning: &Tuning,
) -> Vec<Task> {
    use Engine::{Acceleration, Diagrams, Extremes, Quadratic, Ranges};
    general.retain(|task| {
        !matches!(task.engine, Acceleration | Diagrams | Extremes | Quadratic | Ranges)
    });
    if may_quantify && options.engines.contains(&Engine::Ic3) {
        let mut quantified =
            Task::new(Engine::Ic3, tuning.share_ic3_quantified, |worker, budget| {
                Ok(Box::new(Ic3::new(worker, budget)?.quantifying()))
            });
        // Lemmas without quantifiers also serve the other engines, and make a model of Horn clauses.
        quantified.handicap = tuning.ic3_quantified_handicap;
        general.push(quantified);
    }
    general
}
