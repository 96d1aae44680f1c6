//! Queries about one step, for the engines that reason about sets of states.
//!
//! A *state* gives each latch a value at some step but the first, so the initial states are those
//! that the first step can leave. A formula about states mentions only latches.

use super::unroll::{Origin, Unrolling};
use super::worker::Worker;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::dependents;
use crate::smt::{Answer, Solver};
use crate::system::System;
use crate::term::{Term, TermStore, Value};

/// How a run comes into a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Initial,
    Step,
}

pub struct Stepper {
    /// Runs from the start, with the constraints of the first step asserted.
    pub run: Unrolling,
    pub run_solver: Solver,
    /// A later step, with its constraints and the shared facts asserted.
    pub step: Unrolling,
    pub step_solver: Solver,
    /// The constraints of a later step.
    pub constraint: Term,
    /// Constraints and facts that read one of these latches are left out.
    foreign: Set<Term>,
    proofs_seen: usize,
}

impl Stepper {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        Stepper::apart_from(worker, Set::default(), budget)
    }

    /// A stepper whose later steps know nothing that reads a `foreign` latch. It allows more steps
    /// than the system does, so what is inductive for it is so for the system.
    pub fn apart_from(
        worker: &mut Worker,
        foreign: Set<Term>,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut run = Unrolling::new(Origin::Start);
        let mut run_solver = worker.solver();
        let mut step = Unrolling::new(Origin::Later);
        let mut step_solver = worker.solver();
        let system = &mut worker.system;
        let at_first = run.constraint_at(system, 0, budget)?;
        run_solver.assert(&mut system.terms, at_first, budget)?;
        let constraint = step.constraint_at(system, 0, budget)?;
        let constraint = conjuncts_without(&mut system.terms, constraint, &foreign);
        step_solver.assert(&mut system.terms, constraint, budget)?;
        Ok(Stepper { run, run_solver, step, step_solver, constraint, foreign, proofs_seen: 0 })
    }

    /// Asserts the facts shared since the last call, and returns their conjunction.
    pub fn take_new_facts(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Term, Stop> {
        let facts = worker.new_facts(&mut self.proofs_seen);
        let facts = self.step.all_at(&mut worker.system, 0, &facts);
        let facts = conjuncts_without(&mut worker.system.terms, facts, &self.foreign);
        if facts != Term::TRUE {
            self.step_solver.assert(&mut worker.system.terms, facts, budget)?;
        }
        Ok(facts)
    }

    /// Each formula about states, as it is after a later step.
    pub fn after_step(&mut self, system: &mut System, formulas: &[Term]) -> Vec<Term> {
        formulas.iter().map(|&formula| self.step.at(system, 1, formula)).collect()
    }

    /// A `relevant` state that breaks one of the `candidates`: an initial one, or the successor of
    /// one that breaks none.
    pub fn escape(
        &mut self,
        system: &mut System,
        entry: Entry,
        relevant: Term,
        candidates: &[Term],
        budget: &Budget,
    ) -> Result<Option<Vec<Value>>, Stop> {
        let (unrolling, solver, mut assumed) = match entry {
            Entry::Initial => (&mut self.run, &mut self.run_solver, Vec::new()),
            // Relevant states have only relevant predecessors.
            Entry::Step => {
                (&mut self.step, &mut self.step_solver, [candidates, &[relevant]].concat())
            }
        };
        assumed.push(unrolling.at(system, 1, relevant));
        let broken: Vec<Term> =
            candidates.iter().map(|&candidate| !unrolling.at(system, 1, candidate)).collect();
        let answer = solver.check_with(&mut system.terms, &assumed, Some(&broken), budget)?;
        Ok((answer == Answer::Sat).then(|| unrolling.state(system, solver, 1)))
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

/// The conjunction of the conjuncts of `formula` that read none of the `variables`.
fn conjuncts_without(terms: &mut TermStore, formula: Term, variables: &Set<Term>) -> Term {
    if variables.is_empty() {
        return formula;
    }
    let dependent = dependents(terms, formula, variables);
    let mut conjuncts = terms.conjuncts(formula);
    conjuncts.retain(|conjunct| !dependent.contains(&conjunct.positive()));
    terms.all(conjuncts)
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
