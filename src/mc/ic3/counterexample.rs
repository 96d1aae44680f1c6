//! From a chain of obligations to a run.

use super::Ic3;
use crate::budget::{Budget, Stop};
use crate::mc::generalise::Cube;
use crate::mc::unroll::{Origin, Unrolling};
use crate::mc::worker::Worker;
use crate::smt::Answer;

impl Ic3 {
    /// Refutes `property` if it fails at the end of a run whose states lie in the cubes of `path`.
    /// With no cube, that is a run of one step. If there is no such run, the abstraction is refined.
    pub(super) fn refute_along(
        &mut self,
        worker: &mut Worker,
        property: usize,
        path: &[Cube],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (mut run, mut solver) = (Unrolling::new(Origin::Start), worker.solver());
        let system = &mut worker.system;
        // Every state of a projection can go on, so steps are solved one by one, unless they must
        // agree on the meaning of a function.
        let is_stepwise = self.predicates.is_none() && !system.terms.has_functions();
        let (mut formulas, mut frozen) = (Vec::new(), 0);
        for step in 0..=path.len() {
            let goal = match path.get(step) {
                Some(cube) => run.all_at(system, step + 1, cube),
                None => !run.at(system, step, system.properties[property]),
            };
            formulas.extend([run.constraint_at(system, step, budget)?, goal]);
            // An empty cube stands for some state, not for every state.
            if path.get(step).is_some_and(|cube| cube.is_empty() || !is_stepwise) {
                continue;
            }
            if solver.check(&mut system.terms, &formulas, budget)? == Answer::Unsat {
                return match &mut self.predicates {
                    _ if path.is_empty() => Ok(()),
                    Some(predicates) => predicates.refine(system, property, path, budget),
                    None => Err(Stop::Incomplete("IC3 could not follow its own counterexample")),
                };
            }
            if step < path.len() {
                (frozen..=step).for_each(|step| run.freeze(system, &mut solver, step));
                frozen = step + 1;
                formulas.clear();
            }
        }
        let trace = run.trace(system, &mut solver, path.len() + 1, &formulas);
        worker.refute(property, trace);
        Ok(())
    }
}
