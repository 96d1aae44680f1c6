//! Closes a lasso of a property's cone on the whole model.
//!
//! The engines see only the cone, so the rest of the model need not be back in its state when their
//! loop ends. The loop is then run again and again until the whole state recurs. The inputs outside
//! the cone are free to help with that; the solver proposes values for them, and evaluation decides.
//!
//! Invariant: at each step of the result, the cone does what it does at that step of the given
//! lasso's infinite run. So the result refutes whatever the given lasso does.

use super::problem::with_readers;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::{System, Trace};
use crate::term::{Term, Value};

/// A run whose steps from `loop_start` on repeat, at least in the cone.
pub struct Closure {
    pub trace: Trace,
    pub loop_start: usize,
    /// The latches that are not known to repeat. Without any, the whole model runs the loop.
    drifting: Set<Term>,
}

impl Closure {
    /// Whether `terms` of `system` have the same values at each turn of the loop.
    pub fn repeats(&self, system: &System, terms: &[Term]) -> bool {
        let read = || system.terms.variables_of(terms.iter().copied());
        self.drifting.is_empty() || !read().iter().any(|own| self.drifting.contains(own))
    }
}

/// A lasso of all of `system` if one is found, and else the given one with what it leaves open.
/// The given one must close the cone of `observed`. `None` if its trace is no run of `system`.
pub fn close(
    system: &System,
    observed: &[Term],
    trace: Trace,
    loop_start: usize,
    budget: &Budget,
) -> Option<Closure> {
    debug_assert!((1..trace.steps.len()).contains(&loop_start));
    let drifting = drifting_latches(system, &trace, loop_start)?;
    let given = Closure { trace, loop_start, drifting };
    if given.drifting.is_empty() {
        return Some(given);
    }
    // Closing only improves on a refutation that stands, so a stop merely ends the attempt.
    let within_work = |attempt: &dyn Fn() -> Result<Option<Closure>, Stop>| {
        budget.limited(budget.tuning().live_closure_closing_work, attempt).ok().flatten().flatten()
    };
    let closed = within_work(&|| repeated(system, &given, budget))
        .or_else(|| within_work(&|| steered(system, observed, &given, budget)));
    Some(closed.unwrap_or(given))
}

/// The latches that differ at the two ends of the loop, and those that depend on such a latch.
fn drifting_latches(system: &System, trace: &Trace, loop_start: usize) -> Option<Set<Term>> {
    let run = system.replay(trace, &[])?;
    let ends = run[loop_start].state.iter().zip(&run[trace.steps.len()].state);
    let changed = system.latches.iter().zip(ends).filter(|(_, (before, after))| before != after);
    let changed: Vec<Term> = changed.map(|(latch, _)| latch.state).collect();
    let mut readers: Map<Term, Vec<Term>> = Map::default();
    if !changed.is_empty() {
        for latch in &system.latches {
            for read in system.terms.variables_of([latch.next]) {
                readers.entry(read).or_default().push(latch.state);
            }
        }
    }
    Some(with_readers(changed, &readers))
}

/// The trace of `lasso`, with its loop taken `turns` times.
fn unwound(lasso: &Closure, turns: usize) -> Trace {
    let mut trace = lasso.trace.clone();
    for _ in 1..turns {
        trace.steps.extend_from_slice(&lasso.trace.steps[lasso.loop_start..]);
    }
    trace
}

/// Cuts `trace`, which has whole turns of the loop of `lasso`, where a turn first ends in a state
/// in which one has begun.
fn first_recurrence(system: &System, lasso: &Closure, mut trace: Trace) -> Option<Closure> {
    let period = lasso.trace.steps.len() - lasso.loop_start;
    let run = system.replay(&trace, &[])?;
    let mut seen: Map<&[Value], usize> = Map::default();
    let (loop_start, end) = (lasso.loop_start..run.len())
        .step_by(period)
        .find_map(|step| Some((seen.insert(&run[step].state, step)?, step)))?;
    trace.steps.truncate(end);
    Some(Closure { trace, loop_start, drifting: Set::default() })
}

/// Takes the same inputs at every turn.
fn repeated(system: &System, lasso: &Closure, budget: &Budget) -> Result<Option<Closure>, Stop> {
    let period = lasso.trace.steps.len() - lasso.loop_start;
    let most_turns = 2 + (budget.tuning().live_closure_most_added_steps as usize) / period;
    let step_work = 10 * system.terms.len() as u64;
    let mut turns = 1;
    while turns < most_turns {
        turns = most_turns.min(4 * turns);
        let trace = unwound(lasso, turns);
        budget.spend(step_work * trace.steps.len() as u64)?;
        if let Some(closed) = first_recurrence(system, lasso, trace) {
            return Ok(Some(closed));
        }
    }
    Ok(None)
}

/// Asks for inputs outside the cone with which the last of a few turns ends as one began.
fn steered(
    system: &System,
    observed: &[Term],
    lasso: &Closure,
    budget: &Budget,
) -> Result<Option<Closure>, Stop> {
    let in_cone = system.cone(observed.iter().copied());
    if system.inputs.iter().all(|input| in_cone[input.index()]) {
        return Ok(None);
    }
    let mut trace = unwound(lasso, budget.tuning().live_closure_most_steered_turns as usize);
    let mut own = system.clone();
    let length = trace.steps.len();
    let mut window = Unrolling::new(Origin::Start);
    let mut required = Vec::new();
    let mut fix = |own: &mut System, term: Term, value: &Value| {
        let constant = own.terms.constant(own.terms.sort(term), value.clone());
        required.push(own.terms.equal(term, constant));
    };
    for (latch, value) in system.latches.iter().zip(&trace.initial) {
        fix(&mut own, latch.state, value);
    }
    for (step, values) in trace.steps.iter().enumerate() {
        budget.spend(60 * system.terms.len() as u64)?;
        for (&input, value) in system.inputs.iter().zip(values) {
            let input_now = window.at(&mut own, step, input);
            if in_cone[input.index()] {
                fix(&mut own, input_now, value);
            }
        }
    }
    let period = lasso.trace.steps.len() - lasso.loop_start;
    let mut closings = Vec::new();
    for start in (lasso.loop_start..length).step_by(period) {
        let mut same = Vec::new();
        for latch in &system.latches {
            let before = window.at(&mut own, start, latch.state);
            let after = window.at(&mut own, length, latch.state);
            same.push(own.terms.equal(before, after));
        }
        closings.push(own.terms.all(same));
    }
    required.push(own.terms.any(closings));
    let mut solver = Solver::new();
    if solver.check(&mut own.terms, &required, budget)? == Answer::Unsat {
        return Ok(None);
    }
    trace.steps = window.trace(&mut own, &mut solver, length, &[]).steps;
    Ok(first_recurrence(system, lasso, trace))
}
