//! The step case of k-induction, with path compression (Kahsai and Tinelli, PDMC 2011).
//!
//! BMC is the base case: depth k is tried only for properties known to hold for k + 1 steps. The
//! open properties are assumed together, and those that still fail are dropped until the rest are
//! inductive. A step that the budget stops can be taken again.

use super::bmc::Bmc;
use super::unroll::{Origin, Unrolling, latches_in_cone};
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::term::Term;

pub struct Induction {
    solver: Solver,
    window: Unrolling,
    depth: usize,
    facts: Vec<Term>,
    proofs_seen: usize,
    /// For each step of the window, how many of the facts are asserted there.
    facts_asserted: Vec<usize>,
}

impl Induction {
    pub fn new(worker: &Worker) -> Self {
        let mut solver = worker.solver();
        solver.allow_irrational_models();
        Induction {
            solver,
            window: Unrolling::new(Origin::Later),
            depth: 0,
            facts: Vec::new(),
            proofs_seen: 0,
            facts_asserted: Vec::new(),
        }
    }

    /// Asserts the constraints and the known facts at every step of the window.
    fn fill_window(&mut self, worker: &mut Worker, budget: &Budget) -> Result<(), Stop> {
        self.facts.extend(worker.new_facts(&mut self.proofs_seen));
        let system = &mut worker.system;
        for step in 0..=self.depth {
            if step == self.facts_asserted.len() {
                let constraint = self.window.constraint_at(system, step, budget)?;
                self.solver.assert(&mut system.terms, constraint, budget)?;
                self.facts_asserted.push(0);
            }
            let facts = self.window.all_at(system, step, &self.facts[self.facts_asserted[step]..]);
            self.solver.assert(&mut system.terms, facts, budget)?;
            self.facts_asserted[step] = self.facts.len();
        }
        Ok(())
    }
}

/// Takes the first `steps` of k-induction on this thread, with their base cases. An engine that has
/// shared invariants does so, since the engine for induction is by then at a costlier depth.
pub fn retry(worker: &mut Worker, steps: u64, budget: &Budget) -> Result<(), Stop> {
    let mut base = Bmc::new(worker);
    let mut induction = Induction::new(worker);
    for _ in 0..steps {
        while induction.advance(worker, budget)? == Progress::Waiting {
            base.advance(worker, budget)?;
        }
    }
    Ok(())
}

impl Search for Induction {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let mut candidates = worker.board.open();
        let lacks_base = |&property: &usize| {
            worker.board.safe_steps(property).is_some_and(|steps| steps <= self.depth)
        };
        if candidates.iter().any(lacks_base) {
            return Ok(Progress::Waiting);
        }
        // A property refuted since the list was made has no base case.
        candidates.retain(|&property| worker.board.safe_steps(property).is_some());
        self.fill_window(worker, budget)?;
        let system = &mut worker.system;
        let roots: Vec<Term> =
            candidates.iter().map(|&property| system.properties[property]).collect();
        let compared = latches_in_cone(system, &roots);
        // A path that repeats a state here need not repeat one where the proof is rechecked.
        let last_compared = if worker.board.given.is_none() { self.depth } else { 0 };
        while !candidates.is_empty() {
            let claims: Vec<Term> =
                candidates.iter().map(|&property| system.properties[property]).collect();
            let claims_at =
                |step| self.window.all_at(system, step, &claims).negated_if(step == self.depth);
            let assumptions: Vec<Term> = (0..=self.depth).rev().map(claims_at).collect();
            let path = (last_compared, &compared[..]);
            let Induction { window, solver, .. } = self;
            let answer = window.check_simple_path(system, solver, path, &assumptions, budget)?;
            if answer == Answer::Unsat {
                worker.prove(&candidates, self.depth, self.depth, budget)?;
                return Ok(Progress::Continuing);
            }
            candidates.retain(|&property| {
                let claim = self.window.at(system, self.depth, system.properties[property]);
                self.solver.holds(&system.terms, claim)
            });
        }
        self.depth += 1;
        Ok(Progress::Continuing)
    }
}
