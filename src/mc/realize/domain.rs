//! An invariant of the plays in which the component has not yet lost.
//!
//! States outside it cannot matter. Among them the fixpoint often goes on for ever, as it does
//! through the negative values of a counter that starts at zero.
//!
//! An ellipsoid cannot be part of that formula, since rounds need linear ones. It is proved of all
//! plays beforehand, and the bounds that follow from it join the assumptions.

use super::Arena;
use crate::budget::{Budget, Stop};
use crate::mc::unroll::Origin;
use crate::mc::{accel, invariants, recheck};
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::system::Constraint;
use crate::term::Term;

/// Adds the bounds that hold of the filters in every play to the assumptions, with their proofs.
pub(super) fn assume_filter_bounds(arena: &mut Arena, budget: &Budget) -> Result<(), Stop> {
    let system = &mut *arena.system;
    let mut proofs = invariants::filter_bounds(system, None, budget)?;
    let results = proofs.iter().flat_map(|proof| proof.results(&system.terms)).collect();
    let bounds = system.about_states(results);
    if bounds.is_empty()
        || recheck::first_fault(system, &mut proofs, 0, &Solver::new, budget)?.is_some()
    {
        proofs.clear();
    } else {
        let bounds = system.terms.all(bounds);
        let holds = system.terms.or(system.first, bounds);
        system.constraints.push(Constraint { holds, origin: Span::default() });
    }
    arena.lemmas = Some(proofs);
    Ok(())
}

/// A formula over latches that every step leads into, as long as `guarantees` are kept.
pub(super) fn domain(
    arena: &mut Arena,
    guarantees: &[usize],
    budget: &Budget,
) -> Result<Term, Stop> {
    let mut system = arena.system.clone();
    let common = arena.system.terms.len();
    let kept = system.terms.all(guarantees.iter().map(|&g| system.properties[g]));
    let was_broken = system.delay(|_, _| !kept).value;
    system.constraints.push(Constraint { holds: !was_broken, origin: Span::default() });
    system.properties = vec![Term::FALSE];
    let mut claims = invariants::generate(&mut system, None, budget)?;
    claims.extend(accel::generate(&mut system, None, budget)?);
    claims.retain(|&claim| system.terms.variables_of([claim]).iter().all(|v| v.index() < common));
    let about_states = |claim| {
        let claim = arena.system.terms.import(&system.terms, common, claim);
        arena.steps[Origin::Later as usize].at(arena.system, 0, claim)
    };
    let mut claims: Vec<Term> = claims.into_iter().map(about_states).collect();
    // The claims may have relied on the next step's assumptions, or on those just dropped.
    let mut solver = Solver::new();
    for origin in [Origin::Start, Origin::Later] {
        let given = [arena.assumptions(origin), arena.goal(origin, guarantees, Term::TRUE)];
        loop {
            let step = &mut arena.steps[origin as usize];
            let broken: Vec<Term> = claims.iter().map(|&c| !step.at(arena.system, 1, c)).collect();
            let assumed =
                [&given[..], if origin == Origin::Later { &claims[..] } else { &[] }].concat();
            let terms = &mut arena.system.terms;
            if solver.check_with(terms, &assumed, Some(&broken), budget)? == Answer::Unsat {
                break;
            }
            let mut broken = broken.into_iter();
            claims.retain(|_| broken.next().is_some_and(|b| !solver.holds(terms, b)));
        }
    }
    Ok(arena.system.terms.all(claims))
}
