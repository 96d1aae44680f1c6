//! Safety by breadth-first search over decision diagrams (Coudert, Berthet and Madre, 1989), for
//! systems whose memory is finite. The reachable states are the invariant of its proofs.

use crate::budget::{Budget, Stop};
use crate::mc::recheck::{self, Proof};
use crate::mc::worker::{Progress, Search, Worker};
use crate::problem::symbolic::{Finite, Formulas, Machine, Phase, Reach, Set, Stage};
use crate::smt::Solver;

pub struct Reachability {
    /// They watch the properties.
    phases: [Phase; 2],
    machine: Machine,
    search: Reach,
}

impl Reachability {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let properties = worker.system.properties.clone();
        let mut machine =
            Machine::for_checking(Finite::of(&mut worker.system, &properties, budget)?, budget)?;
        let search = machine.reachability(budget)?;
        let mut this =
            Reachability { phases: Phase::both(&mut worker.system, &properties), machine, search };
        this.refute_from(Stage::First, &Set::everything(), worker, budget)?;
        Ok(this)
    }

    /// Reports each open property that fails at a step from `states`.
    fn refute_from(
        &mut self,
        stage: Stage,
        states: &Set,
        worker: &mut Worker,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (machine, open) = (&mut self.machine, worker.board.open());
        let failures: Vec<Set> =
            open.iter().map(|&property| !&machine.watched(stage)[property]).collect();
        let any = failures
            .iter()
            .try_fold(Set::nothing(), |any, own| machine.sets.or(&any, own, budget))?;
        if machine.enabling(stage, states, &any, budget)?.is_empty() {
            return Ok(());
        }
        for (property, failure) in open.into_iter().zip(failures) {
            let sources = machine.enabling(stage, states, &failure, budget)?;
            if !sources.is_empty() {
                let path = (stage == Stage::Later)
                    .then(|| machine.path_to(&self.search, &sources, budget))
                    .transpose()?;
                let trace = machine.trace(
                    &mut worker.system,
                    &self.phases,
                    path.as_ref(),
                    Some(property),
                    budget,
                )?;
                worker.refute(property, trace);
            }
        }
        Ok(())
    }

    fn conclude(&mut self, worker: &mut Worker, budget: &Budget) -> Result<(), Stop> {
        let system = &mut worker.system;
        let formulas = Formulas::for_arithmetic(&self.machine, &mut system.terms);
        let reachable =
            formulas.invariant(&self.machine, &mut system.terms, &self.search.reached, budget)?;
        let claim = system.terms.or(system.first, reachable);
        // What is shared must be rechecked before any later proof can be, so a claim that is too
        // hard for the solver stays here.
        let proof = &mut [Proof::new(vec![claim], 1)];
        recheck::first_fault(system, proof, 0, &Solver::new, budget)?;
        worker.share(vec![claim]);
        worker.prove(&worker.board.open(), 0, self.search.rings.len(), budget)
    }
}

impl Search for Reachability {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let before = budget.spent();
        self.refute_from(Stage::Later, &self.search.frontier().clone(), worker, budget)?;
        if !self.search.advance(&mut self.machine, budget)? {
            return self.conclude(worker, budget).map(|()| Progress::Finished);
        }
        if self.search.rings.len() > (budget.tuning().portfolio_reachability_most_rings as usize) {
            return Err(Stop::Incomplete("the reachable states are more than 100,000 steps deep"));
        }
        let surcharges = (self.machine.sets.manager().len()
            / (budget.tuning().portfolio_reachability_nodes_per_surcharge as usize))
            as u64;
        budget.spend(surcharges * (budget.spent() - before)).map(|()| Progress::Continuing)
    }
}
