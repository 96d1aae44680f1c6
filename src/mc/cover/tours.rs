//! Goes on from a known state to any open goal, by a short query.
//!
//! The state is constant, so most of the system folds away while it is unrolled.

use super::pool::{Pool, START};
use crate::budget::{Budget, Stop};
use crate::mc::attempt;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::Trace;
use crate::term::Term;

impl Pool {
    /// Tries each point to `depth` steps, newest first, until `idle_work` is spent without
    /// reaching anything new.
    pub fn tour(&mut self, depth: usize, idle_work: u64, budget: &Budget) -> Result<(), Stop> {
        let mut last_success = budget.spent();
        while !self.open.is_empty()
            && budget.spent() - last_success < idle_work
            && let Some(from) = self.points.iter().rposition(|point| point.tried < depth)
        {
            let found =
                attempt(budget, idle_work / 2, || self.way_on(from, depth, budget))?.flatten();
            match found.map(|trace| self.add(from, trace, budget)).transpose()? {
                Some(true) => last_success = budget.spent(),
                _ => self.points[from].tried = depth,
            }
        }
        Ok(())
    }

    /// The fewest steps, up to `depth`, that lead from a point to an open goal.
    fn way_on(&self, from: usize, depth: usize, budget: &Budget) -> Result<Option<Trace>, Stop> {
        // What is unrolled from one state is of no use from another.
        let system = &mut self.system.clone();
        budget.spend(4 * system.terms.len() as u64)?;
        let mut run = match from {
            START => Unrolling::new(Origin::Start),
            _ => Unrolling::starting_in(system, &self.points[from].state),
        };
        let mut solver = Solver::new();
        let mut given = Vec::new();
        let mut goals = Vec::new();
        let mut guesses: Vec<Term> = Vec::new();
        for step in 0..depth {
            let mut conditions = vec![run.constraint_at(system, step, budget)?];
            for (promise, guess) in self.promises.iter().zip(guesses) {
                let fulfilment = run.at(system, step, promise.fulfilment);
                conditions.push(system.terms.implies(guess, fulfilment));
            }
            let allowed = system.terms.all(conditions);
            solver.assert(&mut system.terms, allowed, budget)?;
            given.push(allowed);
            guesses = Vec::from_iter(self.promises.iter().map(|own| {
                let input = system.inputs[own.input];
                run.at(system, step, input)
            }));
            // Without promises, the goals of the earlier steps have been ruled out.
            if guesses.is_empty() {
                goals.clear();
            }
            for &goal in &self.open {
                let missed = system.properties[goal];
                goals.push(!run.at(system, step, missed));
            }
            goals.retain(|&goal| goal != Term::FALSE);
            let settled: Vec<Term> = guesses.iter().map(|&guess| !guess).collect();
            if !goals.is_empty()
                && solver.check_with(&mut system.terms, &settled, Some(&goals), budget)?
                    == Answer::Sat
            {
                given.extend(goals.into_iter().filter(|&goal| solver.holds(&system.terms, goal)));
                return Ok(Some(run.trace(system, &mut solver, step + 1, &given)));
            }
        }
        Ok(None)
    }
}
