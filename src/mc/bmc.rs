//! Bounded model checking (Biere, Cimatti, Clarke and Zhu, TACAS 1999), one step at a time.
//!
//! A step that the budget stops can be taken again.

use super::unroll::{Origin, Unrolling};
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::term::Term;

pub struct Bmc {
    solver: Solver,
    run: Unrolling,
    /// The constraints of the steps that are done.
    constraints: Vec<Term>,
    /// How much has been unrolled, in terms visited.
    size: usize,
}

impl Bmc {
    pub fn new(worker: &Worker) -> Self {
        let mut solver = worker.solver();
        solver.allow_irrational_models();
        Bmc { solver, run: Unrolling::new(Origin::Start), constraints: Vec::new(), size: 0 }
    }
}

impl Search for Bmc {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let step = self.constraints.len();
        let constraint = self.run.constraint_at(&mut worker.system, step, budget)?;
        self.solver.assert(&mut worker.system.terms, constraint, budget)?;
        loop {
            let open = worker.board.open();
            let system = &mut worker.system;
            let failures: Vec<Term> =
                open.iter().map(|&p| !self.run.at(system, step, system.properties[p])).collect();
            if self.solver.check_with(&mut system.terms, &[], Some(&failures), budget)?
                == Answer::Unsat
            {
                for (&property, &failure) in open.iter().zip(&failures) {
                    self.solver.assert(&mut system.terms, !failure, budget)?;
                    worker.board.record_safe_steps(property, step + 1);
                }
                break;
            }
            for (&property, &failure) in open.iter().zip(&failures) {
                if self.solver.holds(&worker.system.terms, failure) {
                    let formulas = [&self.constraints[..], &[constraint, failure]].concat();
                    let trace =
                        self.run.trace(&mut worker.system, &mut self.solver, step + 1, &formulas);
                    worker.refute(property, trace);
                    budget.spend((formulas.len() * self.run.step_size(step)) as u64)?;
                }
            }
        }
        self.constraints.push(constraint);
        self.size += self.run.step_size(step);
        let tuning = budget.tuning();
        // The unrolling is never freed, so a large one has to end before the memory does.
        let is_full =
            self.size as u64 > tuning.bmc_most_terms && step as u64 >= tuning.bmc_least_steps;
        Ok(if is_full { Progress::Finished } else { Progress::Continuing })
    }
}
