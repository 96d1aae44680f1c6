//! Chooses what to share of an invariant that may have thousands of claims.
//!
//! Every shared claim slows the queries of every engine. So only those go to the board that a proof
//! needs or that say something new, with the others that make them inductive.

use crate::budget::{Budget, Stop};
use crate::mc::stepper::{Stepper, claim_about_states, preimages};
use crate::mc::worker::Worker;
use crate::smt::Answer;
use crate::system::System;
use crate::term::Term;

/// The claims of `invariant` that neither the known facts nor earlier claims imply.
pub fn news(
    system: &mut System,
    stepper: &mut Stepper,
    invariant: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut news = Vec::new();
    for &claim in invariant {
        let assumptions = [&news[..], &[!claim]].concat();
        if stepper.step_solver.check(&mut system.terms, &assumptions, budget)? == Answer::Sat {
            news.push(claim);
        }
    }
    Ok(news)
}

/// If `property` is 1-inductive given `invariant`: the claims of it that suffice.
pub fn support(
    system: &mut System,
    stepper: &mut Stepper,
    property: usize,
    invariant: &[Term],
    budget: &Budget,
) -> Result<Option<Vec<Term>>, Stop> {
    let holds = system.properties[property];
    let Stepper { run, run_solver, step, step_solver, .. } = stepper;
    let allowed = step.constraint_at(system, 1, budget)?;
    let failure = [allowed, step.at(system, 0, holds), !step.at(system, 1, holds)];
    let assumptions = [&failure[..], invariant].concat();
    if step_solver.check(&mut system.terms, &assumptions, budget)? == Answer::Sat {
        return Ok(None);
    }
    let needed = preimages(invariant, invariant, &step_solver.core());
    let second = [run.constraint_at(system, 1, budget)?, !run.at(system, 1, holds)];
    for failure in [&[!run.at(system, 0, holds)][..], &second] {
        if run_solver.check(&mut system.terms, failure, budget)? == Answer::Sat {
            return Ok(None);
        }
    }
    Ok(Some(needed))
}

/// Shares the `wanted` claims, with as many others of the `invariant` as make them inductive.
pub fn share(
    worker: &mut Worker,
    stepper: &mut Stepper,
    mut wanted: Vec<Term>,
    invariant: &[Term],
    budget: &Budget,
) -> Result<(), Stop> {
    let system = &mut worker.system;
    let mut done = 0;
    while let Some(&claim) = wanted.get(done) {
        // Assumptions are tried in order, so those that are wanted anyway come first.
        let broken = !stepper.step.at(system, 1, claim);
        let assumptions = [&[broken], &wanted[..], invariant].concat();
        if stepper.step_solver.check(&mut system.terms, &assumptions, budget)? == Answer::Sat {
            return Err(Stop::Incomplete("an invariant of timers was not inductive after all"));
        }
        for needed in preimages(invariant, invariant, &stepper.step_solver.core()) {
            if !wanted.contains(&needed) {
                wanted.push(needed);
            }
        }
        done += 1;
    }
    let known = system.terms.all(wanted.iter().copied());
    stepper.step_solver.assert(&mut system.terms, known, budget)?;
    let claims = wanted.into_iter().map(|claim| claim_about_states(system, claim)).collect();
    worker.share(claims);
    Ok(())
}
