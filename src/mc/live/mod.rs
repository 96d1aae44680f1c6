//! Liveness: is there an infinite run on which some conditions all hold infinitely often?
//!
//! Such a run is *fair*, and is a counterexample. The conditions are first merged into one, and a
//! step at which that holds is *accepting*. Engines then take turns with allowances of work that
//! grow from round to round, so the outcome does not depend on the clock. Those that reduce the
//! question to safety use all the safety engines. Evidence is rechecked in `evidence`.

pub mod branching;
mod certify;
mod closure;
mod cycles;
mod evidence;
mod farkas;
mod graph;
mod k_liveness;
mod l2s;
mod lasso;
mod loops;
mod problem;
mod ranking;
mod recurrence;
#[cfg(test)]
mod tests;

pub use closure::close;
pub use evidence::{Evidence, Origin};

use super::{Engine, Options, Proof};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::schedule::first_of;
use crate::system::System;
use crate::term::Term;
use problem::Problem;

/// Rechecked evidence, with what is needed to read it.
pub struct Decision {
    pub engine: Engine,
    /// Its traces are of the system that was checked.
    pub evidence: Evidence,
    /// The system that was searched, which owns the evidence's terms. Its one property is that no
    /// step is accepting.
    pub searched: System,
    /// What each variable of those terms stands for.
    pub origins: Map<Term, Origin>,
    /// The proofs of the invariant, which may assume the properties of the system that was checked.
    pub proofs: Vec<Proof>,
    /// The widths at which the integers that stand for words are signed.
    pub signed_widths: Set<u32>,
    /// The system that was checked, with the latches that merge its conditions.
    pub extended: System,
}

/// Why there is no decision.
#[derive(Debug)]
pub enum Undecided {
    Stopped(Stop),
    /// Evidence failed its recheck: a fault in this program.
    InternalError(String),
}

impl From<Stop> for Undecided {
    fn from(stop: Stop) -> Self {
        Undecided::Stopped(stop)
    }
}

/// Evidence, and the engine that it is credited to.
struct Found {
    engine: Engine,
    evidence: Evidence,
}

/// A liveness engine. An attempt that runs out of work is repeated with more.
trait Method {
    /// Evidence that is still to be rechecked, or `None` if more work would not help.
    fn attempt(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Found>, Undecided>;
}

/// Decides whether `system` has a run on which each of `fairness` holds infinitely often.
/// Its properties must be valid, and serve as invariants. A lasso closes the cone of `fairness`,
/// `observed` and the constraints; [`close`] extends it to the rest.
pub fn check(
    system: &System,
    fairness: &[Term],
    observed: &[Term],
    options: &Options,
    budget: &Budget,
) -> Result<Decision, Undecided> {
    let attempt = |engines: &[Engine], most: u64, budget: &Budget| {
        let mut problem = Problem::new(system, fairness, observed, options);
        match search(&mut problem, engines, most, budget) {
            Err(Undecided::Stopped(stop)) => Err(stop),
            outcome => Ok(outcome.map(|found| (problem, found))),
        }
    };
    // After one round, the engines that reduce the question to safety run beside the others.
    let reduces = |engine: &Engine| matches!(engine, Engine::KLiveness | Engine::L2s);
    let (reducing, direct): (Vec<Engine>, Vec<Engine>) =
        options.engines.iter().copied().partition(reduces);
    let lanes = [direct, reducing];
    let in_lanes = || {
        first_of(&[1, 1], options.jobs, budget, |lane, budget| {
            attempt(&lanes[lane], u64::MAX, budget)
        })
    };
    let (mut problem, mut found) =
        attempt(&options.engines, budget.tuning().live_first_allowance, budget)
            .or_else(|_| in_lanes())??;
    // A loop is easier to read than a set of states, so one is shown if it is quickly found.
    if matches!(found.evidence, Evidence::Recurrence { .. })
        && options.engines.contains(&Engine::Lasso)
    {
        match search(&mut problem, &[Engine::Lasso], budget.tuning().live_first_allowance, budget) {
            Ok(lasso) => found = lasso,
            Err(Undecided::Stopped(_)) => {}
            Err(fault) => return Err(fault),
        }
    }
    Ok(problem.conclude(found))
}

/// Whether a short search proves that no run is fair under `fairness` alone, so that every
/// liveness property holds vacuously.
pub fn has_no_fair_run(
    system: &System,
    fairness: &[Term],
    options: &Options,
    budget: &Budget,
) -> bool {
    if system.constraints.is_empty() && fairness.is_empty() {
        return false;
    }
    let mut problem = Problem::new(system, fairness, &[], options);
    let engines = [Engine::Lasso, Engine::Ranking, Engine::KLiveness];
    search(&mut problem, &engines, budget.tuning().live_vacuity_allowance, budget)
        .is_ok_and(|found| found.evidence.is_proof())
}

/// Gives the `engines` turns, for as long as the work of one turn is at `most` this.
fn search(
    problem: &mut Problem,
    engines: &[Engine],
    most: u64,
    budget: &Budget,
) -> Result<Found, Undecided> {
    let uses = |engine| engines.contains(&engine);
    let proves = uses(Engine::Ranking);
    let refutes = uses(Engine::Recurrence);
    let all: [(bool, Box<dyn Method>); 5] = [
        (uses(Engine::KLiveness), Box::new(k_liveness::KLiveness::default())),
        (proves || refutes, Box::new(ranking::Synthesis::new(proves, refutes))),
        (uses(Engine::Lasso), Box::new(lasso::LassoSearch)),
        (uses(Engine::L2s), Box::new(l2s::L2s::default())),
        (uses(Engine::Diagrams), Box::new(cycles::FairCycles::default())),
    ];
    let mut methods: Vec<Box<dyn Method>> =
        all.into_iter().filter_map(|(used, method)| used.then_some(method)).collect();
    let mut reason = Stop::Incomplete("the selected engines cannot decide it");
    let mut allowance = budget.tuning().live_first_allowance;
    while !methods.is_empty() && allowance <= most {
        for mut method in std::mem::take(&mut methods) {
            match limited(budget, allowance, || method.attempt(problem, budget)) {
                Ok(None) => methods.push(method),
                Ok(Some(None)) => {}
                Ok(Some(Some(found))) => {
                    evidence::recheck(problem, &found.evidence, budget)?;
                    return Ok(found);
                }
                Err(Undecided::Stopped(stop @ Stop::Incomplete(_))) => reason = stop,
                Err(undecided) => return Err(undecided),
            }
        }
        allowance = allowance.saturating_mul(budget.tuning().live_growth);
    }
    Err(reason.into())
}

/// [`Budget::limited`], for a task that may also meet an internal error.
fn limited<T>(
    budget: &Budget,
    work: u64,
    task: impl FnOnce() -> Result<T, Undecided>,
) -> Result<Option<T>, Undecided> {
    let outcome = budget.limited(work, || match task() {
        Err(Undecided::Stopped(stop)) => Err(stop),
        other => Ok(other),
    });
    outcome?.transpose()
}
