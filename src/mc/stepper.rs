//! Queries about one step, for the engines that reason about sets of states.
//!
//! A *state* gives each latch a value at some step but the first, so the initial states are those
//! that the first step can leave. A formula about states mentions only latches.

use super::unroll::{Origin, Unrolling};
use super::worker::Worker;
use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::system::System;
use crate::term::Term;

pub struct Stepper {
    /// Runs from the start, with the constraints of the first step asserted.
    pub run: Unrolling,
    pub run_solver: Solver,
    /// A later step, with its constraints and the shared facts asserted.
    pub step: Unrolling,
    pub step_solver: Solver,
    /// The constraints of a later step.
    pub constraint: Term,
    proofs_seen: usize,
}

impl Stepper {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let mut run = Unrolling::new(Origin::Start);
        let mut run_solver = worker.solver();
        let mut step = Unrolling::new(Origin::Later);
        let mut step_solver = worker.solver();
        let system = &mut worker.system;
        let at_first = run.constraint_at(system, 0, budget)?;
        run_solver.assert(&mut system.terms, at_first, budget)?;
        let constraint = step.constraint_at(system, 0, budget)?;
        step_solver.assert(&mut system.terms, constraint, budget)?;
        Ok(Stepper { run, run_solver, step, step_solver, constraint, proofs_seen: 0 })
    }

    /// Asserts the facts shared since the last call, and returns their conjunction.
    pub fn take_new_facts(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Term, Stop> {
        let facts = worker.new_facts(&mut self.proofs_seen);
        let facts = self.step.all_at(&mut worker.system, 0, &facts);
        if facts != Term::TRUE {
            self.step_solver.assert(&mut worker.system.terms, facts, budget)?;
        }
        Ok(facts)
    }

    /// Each formula about states, as it is after a later step.
    pub fn after_step(&mut self, system: &mut System, formulas: &[Term]) -> Vec<Term> {
        formulas.iter().map(|&formula| self.step.at(system, 1, formula)).collect()
    }

    /// If no run is in `cube` at `step`: literals of the cube that suffice for that.
    /// `given` is assumed too.
    pub fn excluded_at(
        &mut self,
        system: &mut System,
        (step, given): (usize, Term),
        cube: &[Term],
        budget: &Budget,
    ) -> Result<Option<Vec<Term>>, Stop> {
        budget.spend(10 * cube.len() as u64)?;
        let images: Vec<Term> =
            cube.iter().map(|&literal| self.run.at(system, step, literal)).collect();
        if let Some(position) = images.iter().position(|&image| image == Term::FALSE) {
            return Ok(Some(vec![cube[position]]));
        }
        let assumptions = [&[given], &images[..]].concat();
        Ok(match self.run_solver.check(&mut system.terms, &assumptions, budget)? {
            Answer::Sat => None,
            Answer::Unsat => Some(preimages(cube, &images, &self.run_solver.core())),
        })
    }
}

/// The literals of `cube` whose images are in `core`.
pub fn preimages(cube: &[Term], images: &[Term], core: &[Term]) -> Vec<Term> {
    cube.iter()
        .zip(images)
        .filter(|(_, image)| core.contains(image))
        .map(|(&literal, _)| literal)
        .collect()
}

/// A formula about states, as a claim about every step.
pub fn claim_about_states(system: &mut System, formula: Term) -> Term {
    system.terms.or(system.first, formula)
}
