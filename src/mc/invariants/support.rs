//! The invariant engines as a service to liveness and games, which have no safety property for
//! them to prove. Nothing here has been rechecked.

use std::sync::Arc;

use super::Invariants;
use super::intervals::share_ranges;
use super::quadratic::{self, Quadratic};
use super::templates::Stage;
use crate::budget::{Budget, Stop};
use crate::mc::worker::Worker;
use crate::mc::{Engine, Proof, Watch};
use crate::system::ranges::Ranges;
use crate::system::{Latch, System};
use crate::term::{Op, Sort, Term};

/// Claims about `system` from the richest templates, inductive together.
pub fn generate(
    system: &mut System,
    watch: Option<Arc<dyn Watch>>,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let proved = Worker::alone(Engine::Invariants, system.clone(), watch, |worker| {
        Invariants::new(worker, &[Stage::Rich], budget)?.share_next_stage(worker, budget).map(drop)
    })?;
    Ok(proved.import(&mut system.terms))
}

/// Proofs of bounds on the filters that `system` compares with anything: their ranges, and what
/// ellipsoids add to those. Each may assume those before it.
pub fn filter_bounds(
    system: &mut System,
    watch: Option<Arc<dyn Watch>>,
    budget: &Budget,
) -> Result<Vec<Proof>, Stop> {
    let terms = &system.terms;
    let is_filter = |latch: &Latch| {
        terms.sort(latch.state) == Sort::Real && system.influence([latch.next])[latch.state.index()]
    };
    budget.spend((system.latches.len() * terms.len() / 16) as u64)?;
    if !system.latches.iter().any(is_filter) {
        return Ok(Vec::new());
    }
    // The newest comparisons are the nearest to what is asked.
    let mut properties = terms.subterms(system.roots());
    properties.retain(|&node| {
        matches!(terms.op(node), Op::Compare(_)) && terms.sort(terms.args(node)[0]) == Sort::Real
    });
    properties.reverse();
    properties.truncate(budget.tuning().invariants_quadratic_most_comparisons as usize);
    let posed = System { properties, ..system.clone() };
    let proved = Worker::alone(Engine::Quadratic, posed, watch, |worker| {
        let ranges = Ranges::new(&mut worker.system, &[], budget)?;
        share_ranges(worker, &ranges, budget)?;
        if quadratic::applies_to(&worker.system) {
            let mut engine = Quadratic::new(worker, budget)?;
            while engine.share_next(worker, budget)?.is_some() {}
        }
        Ok(())
    })?;
    Ok(proved.import_proofs(&mut system.terms).split_off(1))
}
