//! Invariant generation: the strongest invariant that a family of templates can express.
//!
//! Each template starts from false and is weakened to cover every state that it is shown: first
//! states from simulation, then initial states and successors that the solver finds outside the
//! candidates (Reps, Sagiv and Yorsh, VMCAI 2004; Kahsai, Ge and Tinelli, NFM 2011). When it finds
//! none, the candidates are inductive. Stages try richer templates, each building on the last.

pub(super) mod affine;
mod bounds;
mod congruence;
mod implications;
pub mod intervals;
mod octagons;
pub mod quadratic;
mod support;
mod templates;

pub use support::{filter_bounds, generate};

use super::induction;
use super::relevance::relevant_literals;
use super::simulate::Walker;
use super::stepper::{Stepper, claim_about_states};
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::smt::Answer;
use crate::system::System;
use crate::term::{Term, Value};
use templates::{STAGES, Stage, Templates};

/// Random runs from the start, and their length, before a stage asks the solver.
const SEED_RUNS: usize = 6;
const SEED_LENGTH: usize = 24;
/// Random steps that teach nothing, after which a walk from a solver's state ends.
const MOST_IDLE_STEPS: usize = 6;
const LONGEST_WALK: usize = 200;

pub struct Invariants {
    stage: usize,
    /// The octagon that was found, until they have been tightened.
    loose: Vec<Term>,
    tightenings: u64,
    relevant: Term,
    walker: Walker,
}

impl Invariants {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let relevant = relevant_literals(&mut worker.system, budget)?;
        let relevant = worker.system.terms.all(relevant);
        Ok(Invariants {
            stage: 0,
            loose: Vec::new(),
            tightenings: 0,
            relevant,
            walker: Walker::new(&mut worker.system, relevant),
        })
    }

    /// Shares the invariants of the next stage, if there is one, and says whether any was new.
    pub fn share_next_stage(
        &mut self,
        worker: &mut Worker,
        budget: &Budget,
    ) -> Result<Option<bool>, Stop> {
        if !self.loose.is_empty() {
            let mut stepper = Stepper::new(worker, budget)?;
            let loose = std::mem::take(&mut self.loose);
            stepper.take_new_facts(worker, budget)?;
            let tight = octagons::tightened(
                &mut worker.system,
                &mut stepper,
                self.relevant,
                &loose,
                budget,
            )?;
            self.tightenings += 1;
            let is_news = self.share_news(worker, tight.clone(), budget)?;
            if is_news && self.tightenings < budget.tuning().invariants_most_tightenings {
                self.loose = tight;
            }
            return Ok(Some(is_news));
        }
        let Some(&stage) = STAGES.get(self.stage) else { return Ok(None) };
        self.stage += 1;
        self.share_stage(worker, stage, budget).map(Some)
    }

    fn share_stage(
        &mut self,
        worker: &mut Worker,
        stage: Stage,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let Some(mut templates) = Templates::new(&mut worker.system, stage) else {
            return Ok(false);
        };
        let candidates = self.fixpoint(worker, &mut templates, budget)?;
        if stage == Stage::Octagons {
            self.loose = candidates.clone();
        }
        self.share_news(worker, candidates, budget)
    }

    /// Weakens the templates until their candidates are inductive, and returns those.
    fn fixpoint(
        &mut self,
        worker: &mut Worker,
        templates: &mut Templates,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        for _ in 0..SEED_RUNS {
            let start = self.walker.begin(&worker.system);
            if let Some(state) = self.walker.step(&worker.system, true, &start, budget)? {
                self.walk(&worker.system, templates, state, SEED_LENGTH, budget)?;
            }
        }
        let mut stepper = Stepper::new(worker, budget)?;
        // The same candidates must pass both checks, of the initial states and of a step.
        let mut is_step = false;
        let mut has_passed_other = false;
        loop {
            stepper.take_new_facts(worker, budget)?;
            let system = &mut worker.system;
            let candidates = templates.candidates(&mut system.terms, budget)?;
            let (unrolling, solver, mut assumed) = match is_step {
                false => (&mut stepper.run, &mut stepper.run_solver, Vec::new()),
                true => (&mut stepper.step, &mut stepper.step_solver, candidates.clone()),
            };
            // Relevant states have only relevant predecessors.
            assumed.extend(is_step.then_some(self.relevant));
            assumed.push(unrolling.at(system, 1, self.relevant));
            let broken: Vec<Term> =
                candidates.iter().map(|&candidate| !unrolling.at(system, 1, candidate)).collect();
            if solver.check_with(&mut system.terms, &assumed, Some(&broken), budget)? == Answer::Sat
            {
                let state = unrolling.state(system, solver, 1);
                self.walker.begin(system);
                self.walk(system, templates, state, MOST_IDLE_STEPS, budget)?;
                has_passed_other = false;
            } else if has_passed_other {
                return Ok(candidates);
            } else {
                has_passed_other = true;
                is_step = !is_step;
            }
        }
    }

    /// Shows the templates `state` and random successors, until `most_idle` in a row are no news.
    fn walk(
        &mut self,
        system: &System,
        templates: &mut Templates,
        mut state: Vec<Value>,
        most_idle: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let mut last_news = 0;
        for step in 0..LONGEST_WALK {
            if templates.cover(system, &state, budget)? {
                last_news = step;
            }
            match self.walker.step(system, false, &state, budget)? {
                Some(next) if step < last_news + most_idle => state = next,
                _ => break,
            }
        }
        Ok(())
    }

    /// Shares the candidates that neither the known facts nor earlier candidates imply, since every
    /// claim slows every engine's queries. Says whether there were any.
    fn share_news(
        &self,
        worker: &mut Worker,
        candidates: Vec<Term>,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let mut solver = worker.solver();
        let facts = worker.new_facts(&mut 0);
        let system = &mut worker.system;
        let given = system.about_states(facts).into_iter().chain([!system.first, self.relevant]);
        let given = system.terms.all(given);
        solver.assert(&mut system.terms, given, budget)?;
        let mut claims = Vec::new();
        for candidate in candidates {
            if solver.check(&mut system.terms, &[!candidate], budget)? == Answer::Sat {
                solver.assert(&mut system.terms, candidate, budget)?;
                let conditional = system.terms.implies(self.relevant, candidate);
                claims.push(claim_about_states(system, conditional));
            }
        }
        let is_news = !claims.is_empty();
        worker.share(claims);
        Ok(is_news)
    }
}

impl Search for Invariants {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        match self.share_next_stage(worker, budget)? {
            None => return Ok(Progress::Finished),
            // Facts from other engines may have come since the opening, so the first stage goes on.
            Some(false) if self.stage > 1 => return Ok(Progress::Continuing),
            Some(_) => {}
        }
        prove_by_short_induction(worker, budget)?;
        Ok(Progress::Continuing)
    }
}

/// Tries the open properties again at small depths, now that there are new facts.
fn prove_by_short_induction(worker: &mut Worker, budget: &Budget) -> Result<(), Stop> {
    induction::retry(worker, budget.tuning().invariants_induction_depth + 1, budget)
}
