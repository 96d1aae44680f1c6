//! Looks for constraints that leave no run, under which every property holds for no good reason.
//!
//! Beyond the first step the search is short and has a fixed allowance, so it finds contradictions
//! near the start only.

use super::unroll::{Origin, Unrolling};
use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::system::System;

const LONGEST_RUN: usize = 16;

/// The least length that no run has, if one is found.
pub fn shortest_impossible_length(system: &System, budget: &Budget) -> Result<Option<usize>, Stop> {
    if system.constraints.is_empty() {
        return Ok(None);
    }
    budget.check_clock()?;
    let mut system = System { properties: Vec::new(), ..system.clone() }.into_sliced();
    // Without memory, a second step can be repeated for ever.
    let longest = if system.latches.is_empty() { 2 } else { LONGEST_RUN };
    let mut run = Unrolling::new(Origin::Start);
    let mut solver = Solver::new();
    let mut search = |steps: std::ops::Range<usize>| {
        for step in steps {
            let constraint = run.constraint_at(&mut system, step, budget)?;
            solver.assert(&mut system.terms, constraint, budget)?;
            if solver.check(&mut system.terms, &[], budget)? == Answer::Unsat {
                return Ok(Some(step + 1));
            }
        }
        Ok(None)
    };
    match search(0..1)? {
        None => {
            Ok(budget.limited(budget.tuning().vacuity_allowance, || search(1..longest))?.flatten())
        }
        found => Ok(found),
    }
}
