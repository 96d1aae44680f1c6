//! An engine's view of the job: its own copy of the system, and the way to report results.

use std::sync::Arc;

use super::board::{Board, Evidence, Proved};
use super::recheck::{self, Proof};
use super::subproblem::Subproblem;
use super::{Engine, Verdict, Watch};
use crate::budget::{Budget, Stop};
use crate::smt::Solver;
use crate::system::{System, Trace};
use crate::term::Term;

/// What an engine can say after one step of its work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// There is more to do.
    Continuing,
    /// Nothing can be done until another engine gets further.
    Waiting,
    /// There is nothing more to try.
    Finished,
}

/// An engine.
pub trait Search: Send {
    /// Does one step of work. The scheduler may suspend it anywhere in between.
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop>;
}

/// A solver that `engine` will use on `system`.
pub fn watched_solver(watch: Option<&dyn Watch>, engine: Engine, system: &System) -> Solver {
    let mut solver = Solver::new();
    if let Some(observer) = watch.and_then(|watch| watch.observer(engine, system)) {
        solver.observe(observer);
    }
    solver
}

pub struct Worker {
    pub engine: Engine,
    /// The sliced system. Its variables and first terms are those of the lowered one.
    pub system: System,
    pub board: Arc<Board>,
}

impl Worker {
    pub fn new(engine: Engine, board: &Arc<Board>) -> Self {
        Worker { engine, system: board.lowered.sliced(), board: Arc::clone(board) }
    }

    /// What `work` shares on a board of its own. It has not been rechecked.
    pub fn alone(
        engine: Engine,
        system: System,
        watch: Option<Arc<dyn Watch>>,
        work: impl FnOnce(&mut Worker) -> Result<(), Stop>,
    ) -> Result<Proved, Stop> {
        let subproblem = Subproblem::new(system, &[], watch);
        work(&mut Worker::new(engine, &subproblem.board))?;
        Ok(subproblem.finish().shared)
    }

    /// A solver for this engine. All of them are made here.
    pub fn solver(&self) -> Solver {
        watched_solver(self.board.watch.as_deref(), self.engine, &self.board.lowered)
    }

    /// Formulas proved to hold at every step, from the proofs after the first `seen`.
    pub fn new_facts(&mut self, seen: &mut usize) -> Vec<Term> {
        self.board.claims_since(seen, &mut self.system.terms)
    }

    /// Shares formulas that are inductive together, given what has been shared before.
    pub fn share(&self, claims: Vec<Term>) {
        if !claims.is_empty() {
            self.board.publish(&self.system.terms, Proof::new(claims, 1));
        }
    }

    /// Shares `proofs` if they pass their recheck, given what has been shared, and says whether
    /// they did.
    pub fn share_if_proved(&mut self, proofs: Vec<Proof>, budget: &Budget) -> Result<bool, Stop> {
        let mut all = vec![Proof::new(self.new_facts(&mut 0), 1)];
        all.extend(proofs);
        budget.spend(10 * self.system.terms.len() as u64)?;
        let mut system = self.board.system_for_recheck(self.system.terms.clone());
        match recheck::first_fault(&mut system, &mut all, 1, &|| self.solver(), budget) {
            Ok(None) => self.board.publish_rechecked(&system.terms, all.split_off(1)),
            Ok(Some(_)) | Err(Stop::Incomplete(_)) => return Ok(false),
            Err(stop) => return Err(stop),
        }
        Ok(true)
    }

    /// Reports `properties` as valid, if the recheck finds them `depth`-inductive given what has
    /// been shared. The user is told `shown_depth`, which is how deep the engine went.
    pub fn prove(
        &self,
        properties: &[usize],
        depth: usize,
        shown_depth: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        if properties.is_empty() {
            return Ok(());
        }
        let claims = properties.iter().map(|&property| self.system.properties[property]).collect();
        let count = self.board.publish(&self.system.terms, Proof::new(claims, depth));
        let Evidence { mut system, mut proofs, rechecked } = self.board.evidence(count);
        if let (Some(given), Some(last)) = (&self.board.given, proofs.last_mut()) {
            last.claims.extend(properties.iter().map(|&property| given.properties[property]));
        }
        // Another engine's recheck may have covered this proof, but not in the given words.
        let rechecked = rechecked.min(count - usize::from(self.board.given.is_some()));
        let new_solver = || self.solver();
        // A recheck all but always passes, so what the other engines do meanwhile is mostly wasted.
        let fault = budget.urgently(budget.tuning().recheck_urgency, || {
            recheck::first_fault(&mut system, &mut proofs, rechecked, &new_solver, budget)
        })?;
        let verdict = match fault {
            Some(fault) => Verdict::InternalError(format!("a proof failed its recheck: {fault}")),
            None => {
                self.board.record_rechecked(proofs);
                Verdict::Valid
            }
        };
        for &property in properties {
            self.board.decide(property, verdict.clone(), Some(self.engine), shown_depth);
        }
        Ok(())
    }

    /// Reports a run of this worker's system at whose last step `property` fails.
    pub fn refute(&self, property: usize, trace: Trace) {
        let readable = if self.board.takes_segments { Ok(trace) } else { trace.listed() };
        let trace = match readable {
            Ok(trace) => trace,
            Err(reason) => return self.board.record_unreportable(property, reason),
        };
        let length = trace.length() as usize;
        let trace = trace.widened(&self.system, &self.board.lowered);
        self.board.decide(property, Verdict::Falsified(trace.into()), Some(self.engine), length);
    }
}
