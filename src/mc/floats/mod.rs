//! The portfolio for systems with floats.
//!
//! Simulation, BMC and induction see the floats as they are. The engines that look for invariants
//! see their relaxation to the reals (`relaxed`), where they work unchanged. Floats that take few
//! values have them listed (`closure`).

mod closure;
mod relaxed;

use super::race::Task;
use super::{Engine, Options};
use crate::system::System;
use crate::tuning::Tuning;
use closure::Closure;
use relaxed::Relaxations;

/// Whether any term of `system` is a float.
pub fn has_floats(system: &System) -> bool {
    system.roots().any(|root| system.terms.uses_floats(root))
}

/// The tasks for a system with floats, given those that were selected for any system.
pub fn tasks(mut selected: Vec<Task>, options: &Options, tuning: &Tuning) -> Vec<Task> {
    selected
        .retain(|task| matches!(task.engine, Engine::Bmc | Engine::Induction | Engine::Simulation));
    if let Some(random) = selected.iter_mut().find(|task| task.engine == Engine::Simulation) {
        random.share = tuning.share_float_sim;
    }
    if options.engines.contains(&Engine::Invariants) {
        selected.push(Task::new(Engine::Invariants, tuning.share_float_closure, |_, _| {
            Ok(Box::new(Closure))
        }));
    }
    let mut options = Options { guests: Vec::new(), reads_segments: false, ..options.clone() };
    options.engines.retain(|&engine| engine != Engine::Simulation);
    if !options.engines.is_empty() {
        // It reports under the names of the engines that it runs.
        selected.push(Task::new(
            Engine::Invariants,
            tuning.share_float_relaxation,
            move |worker, budget| Ok(Box::new(Relaxations::new(worker, options.clone(), budget)?)),
        ));
    }
    selected
}
