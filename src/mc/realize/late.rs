//! A run to a deadlock that lies beyond a long deadline.
//!
//! The first round of the fixpoint has found states and inputs for which no outputs will do. A run
//! to those is a counterexample of a safety property, which acceleration finds in a few segments.

use std::sync::Arc;

use super::fixpoint::Attack;
use crate::budget::{Budget, Stop};
use crate::mc::{self, Engine, Options, Verdict, accel};
use crate::source::Span;
use crate::system::{Constraint, System, Trace};
use crate::term::{Term, Value};

/// A run that is about to end in a deadlock.
pub struct Approach {
    /// Its last step is the deadlock, whose outputs are still to be chosen.
    pub trace: Trace,
    /// The latches as that step finds them.
    pub state: Vec<Value>,
}

/// A run of `system` that keeps the formulas `held` until the `attack` leaves no outputs.
pub(super) fn approach(
    system: &System,
    attack: &Attack,
    held: &[Term],
    budget: &Budget,
) -> Result<Option<Approach>, Stop> {
    let mut system = system.clone();
    let terms = &mut system.terms;
    let regions = attack.rounds.iter().take(1).flat_map(|round| &round.losses);
    let in_region = terms.any(regions.map(|loss| loss.region));
    let is_stuck = terms.and(!system.first, in_region);
    let is_kept = terms.all(held.iter().copied());
    let holds = terms.or(is_stuck, is_kept);
    system.constraints.push(Constraint { holds, origin: Span::default() });
    system.properties = vec![!is_stuck];

    let engines = vec![Engine::Acceleration];
    let options = Options { engines, jobs: 1, reads_segments: true, ..Options::default() };
    let trace = match mc::verdict(&system, &options, budget) {
        Verdict::Falsified(trace) => Arc::unwrap_or_clone(trace),
        Verdict::Unknown(stop) if !matches!(stop, Stop::Incomplete(_)) => return Err(stop),
        _ => return Ok(None),
    };
    let mut before = trace.clone();
    before.drop_last_step();
    Ok(accel::last_state(&system, &before, budget)?.map(|state| Approach { trace, state }))
}
