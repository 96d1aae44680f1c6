//! A run that shows how a realizable contract can be kept.

use super::Group;
use crate::budget::{Budget, Stop};
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::{Game, Trace};

/// A run of so many `steps` that keeps the assumptions and guarantees and ends in a viable state,
/// if the assumptions allow one. All `groups` are realizable.
pub fn example(
    game: &Game,
    groups: &[Group],
    steps: usize,
    budget: &Budget,
) -> Result<Option<Trace>, Stop> {
    let mut system = game.system.clone();
    let mut run = Unrolling::new(Origin::Start);
    let mut formulas = Vec::new();
    for step in 0..steps {
        formulas.push(run.constraint_at(&mut system, step, budget)?);
        formulas.push(run.all_at(&mut system, step, &game.system.properties));
    }
    formulas.extend(groups.iter().map(|group| run.at(&mut system, steps, group.viable)));
    let mut solver = Solver::new();
    let exists = solver.check(&mut system.terms, &formulas, budget)? == Answer::Sat;
    Ok(exists.then(|| run.trace(&mut system, &mut solver, steps, &formulas)))
}
