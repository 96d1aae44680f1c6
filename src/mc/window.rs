//! Consecutive steps of a system in a solver of their own, for the queries that no engine keeps.

use super::unroll::{Origin, Unrolling};
use crate::budget::{Budget, Stop};
use crate::smt::Solver;
use crate::system::System;
use crate::term::Term;

pub struct Window {
    pub steps: Unrolling,
    pub solver: Solver,
}

impl Window {
    pub fn new(origin: Origin) -> Window {
        Window { steps: Unrolling::new(origin), solver: Solver::new() }
    }

    /// Asserts the constraints and the `facts` at `step`.
    pub fn fill(
        &mut self,
        system: &mut System,
        step: usize,
        facts: &[Term],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let constraint = self.steps.constraint_at(system, step, budget)?;
        let facts = self.steps.all_at(system, step, facts);
        let given = system.terms.and(constraint, facts);
        self.solver.assert(&mut system.terms, given, budget)
    }

    /// Drops the `claims` that fail at `step` in the solver's model. `false` if none does.
    pub fn drop_failing(
        &mut self,
        system: &mut System,
        step: usize,
        claims: &mut Vec<Term>,
    ) -> bool {
        let count = claims.len();
        claims.retain(|&claim| {
            let there = self.steps.at(system, step, claim);
            self.solver.holds(&system.terms, there)
        });
        claims.len() < count
    }
}
