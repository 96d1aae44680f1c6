//! The portfolio for systems with floats.
//!
//! Simulation, BMC and induction see the floats as they are. The engines that look for invariants
//! see their relaxation to the reals (`relaxed`), where they work unchanged. Floats that take few
//! values have them listed (`closure`).

mod closure;
mod relaxed;

use super::race::Task;
use super::{Engine, Options};
use crate::collections::Set;
use crate::problem::symbolic::Phase;
use crate::system::System;
use crate::term::{Op, Substitution, Term};
use crate::tuning::Tuning;
use closure::Closure;
use relaxed::Relaxations;

/// Whether any term of `system` is a float.
pub fn has_floats(system: &System) -> bool {
    system.roots().any(|root| system.terms.uses_floats(root))
}

/// `system`, in which no term reads a first value of `pre` that makes no difference, such as that
/// of `0.0 -> f(pre x)`. It could be any float, which would spoil every range that it enters.
fn without_idle_choices(system: &System) -> System {
    let mut system = system.clone();
    let roots: Vec<Term> = system.roots().collect();
    let watched = system.properties.clone();
    let phases = Phase::both(&mut system, &watched);
    let System { terms, first, latches, constraints, properties, .. } = &mut system;
    let read = terms.variables_of(phases.iter().flat_map(Phase::roots));
    let read: Set<Term> = read.into_iter().collect();
    let mut idle = Substitution::default();
    for node in terms.subterms(roots) {
        if let (Op::Ite, &[test, choice, later]) = (terms.op(node), terms.args(node))
            && test == *first
            && terms.is_variable(choice)
            && !read.contains(&choice)
        {
            let later = idle.apply(terms, later);
            idle.bind(node, later);
        }
    }
    let nexts = latches.iter_mut().map(|latch| &mut latch.next);
    for root in nexts.chain(constraints.iter_mut().map(|own| &mut own.holds)).chain(properties) {
        *root = idle.apply(terms, *root);
    }
    system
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
    // Runs of the relaxation choose their rounding errors, and so are seldom real ones.
    options.engines.retain(|engine| !matches!(engine, Engine::Simulation | Engine::Extremes));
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
