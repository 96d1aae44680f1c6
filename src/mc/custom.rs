//! Lets an engine from outside the library take part in a race.
//!
//! Such an engine is trusted no more than the others, and less is assumed of it: evidence that does
//! not hold is handed back, and leaves the property to the other engines.

use std::sync::Arc;

use super::Engine;
use super::race::Task;
use super::recheck::{self, Proof};
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::system::{System, Trace};
use crate::term::Term;
use crate::tuning::Tuning;

/// An engine that runs to its end in one call. Its budget makes it take turns.
pub trait Guest: std::fmt::Debug + Send + Sync {
    fn run(&self, host: Host, budget: &Budget) -> Result<(), Stop>;
}

/// A guest's way to the board. Its terms are in a store that has grown from [`Self::system`]'s.
pub struct Host<'a>(&'a mut Worker);

struct Visit(Arc<dyn Guest>);

impl Search for Visit {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        self.0.run(Host(worker), budget).map(|()| Progress::Finished)
    }
}

pub fn task(guest: &Arc<dyn Guest>, tuning: &Tuning) -> Task {
    let guest = Arc::clone(guest);
    Task::new(Engine::Custom, tuning.share_custom, move |_, _| {
        Ok(Box::new(Visit(Arc::clone(&guest))))
    })
}

impl Host<'_> {
    pub fn system(&self) -> System {
        self.0.system.clone()
    }

    pub fn open(&self) -> Vec<usize> {
        self.0.board.open()
    }

    /// What has been shared so far, copied into the store of `system`.
    pub fn facts(&self, system: &mut System) -> Vec<Term> {
        self.0.board.claims_since(&mut 0, &mut system.terms)
    }

    /// Reports `property` as valid, if `invariant` is inductive given the facts and implies it.
    pub fn prove(
        &self,
        system: &mut System,
        property: usize,
        invariant: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let Some(&holds) = system.properties.get(property) else { return Ok(false) };
        let own: Set<Term> = system.variables().chain([system.first]).collect();
        if !system.terms.variables_of(invariant.iter().copied()).iter().all(|v| own.contains(v)) {
            return Ok(false);
        }
        let inductive = Proof::new(invariant.to_vec(), 1);
        let mut proofs =
            [Proof::new(self.facts(system), 1), inductive.clone(), Proof::new(vec![holds], 0)];
        if recheck::first_fault(system, &mut proofs, 1, &|| self.0.solver(), budget)?.is_some() {
            return Ok(false);
        }
        self.0.board.publish(&system.terms, inductive);
        self.0.prove(&[property], 0, 1, budget).map(|()| true)
    }

    /// Reports `property` as falsified, if `trace` is a run at whose last step it fails.
    pub fn refute(&self, property: usize, trace: Trace) -> bool {
        let refutes = self.0.system.is_refuted_by(property, &trace);
        if refutes {
            self.0.refute(property, trace);
        }
        refutes
    }
}

impl System {
    /// Whether `trace` is a run at whose last step the property at this position fails.
    pub(crate) fn is_refuted_by(&self, property: usize, trace: &Trace) -> bool {
        let fits = trace.initial.len() == self.latches.len()
            && trace.steps.iter().all(|step| step.len() == self.inputs.len());
        let run = self
            .properties
            .get(property)
            .filter(|_| fits)
            .and_then(|&own| self.replay(trace, &[own]));
        // The last snapshot is the state after the last step.
        run.is_some_and(|run| run.iter().nth_back(1).is_some_and(|last| !last.watched[0].is_true()))
    }
}
