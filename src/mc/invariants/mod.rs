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
pub mod octagons;
pub mod quadratic;
mod support;
mod templates;

pub use support::{filter_bounds, generate};
pub use templates::Stage;

use super::induction;
use super::relevance::relevant_literals;
use super::simulate::Walker;
use super::stepper::{Entry, Stepper, claim_about_states};
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::smt::Answer;
use crate::system::System;
use crate::term::{Term, Value};
use octagons::Cluster;
use templates::Templates;

/// Random runs from the start, and their length, before a stage asks the solver.
const SEED_RUNS: usize = 6;
const SEED_LENGTH: usize = 24;
/// Random steps that teach nothing, after which a walk from a solver's state ends.
const MOST_IDLE_STEPS: usize = 6;
const LONGEST_WALK: usize = 200;

/// The bounds on one cluster of signals.
struct Octagon {
    bounds: Vec<Term>,
    foreign: Set<Term>,
}

pub struct Invariants {
    /// Those that are still to come.
    stages: &'static [Stage],
    /// The octagons that may yet be tightened.
    loose: Vec<Octagon>,
    tightenings: u64,
    relevant: Term,
    walker: Walker,
}

impl Invariants {
    pub fn new(
        worker: &mut Worker,
        stages: &'static [Stage],
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let relevant = relevant_literals(&mut worker.system, budget)?;
        let relevant = worker.system.terms.all(relevant);
        Ok(Invariants {
            stages,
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
            return self.share_tighter_octagons(worker, budget).map(Some);
        }
        let Some(&stage) = self.stages.split_off_first() else { return Ok(None) };
        self.share_stage(worker, stage, budget).map(Some)
    }

    fn share_stage(
        &mut self,
        worker: &mut Worker,
        stage: Stage,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        if stage == Stage::Octagons {
            return self.share_octagons(worker, budget);
        }
        let templates = Templates::new(&mut worker.system, stage);
        let candidates = self.fixpoint(worker, templates, Set::default(), budget)?;
        self.share_news(worker, candidates, budget)
    }

    fn share_octagons(&mut self, worker: &mut Worker, budget: &Budget) -> Result<bool, Stop> {
        let mut is_news = false;
        for Cluster { mut forms, foreign } in octagons::clusters(&mut worker.system) {
            octagons::drop_unbounded(worker, &mut forms, budget)?;
            let bounds =
                self.fixpoint(worker, Templates::octagon(forms), foreign.clone(), budget)?;
            if !bounds.is_empty() {
                is_news |= self.share_news(worker, bounds.clone(), budget)?;
                self.loose.push(Octagon { bounds, foreign });
            }
        }
        Ok(is_news)
    }

    fn share_tighter_octagons(
        &mut self,
        worker: &mut Worker,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let is_first = self.tightenings == 0;
        let tighten = if is_first { octagons::refined } else { octagons::tightened };
        self.tightenings += 1;
        let mut is_news = false;
        let mut loose = std::mem::take(&mut self.loose);
        for Octagon { bounds, foreign } in &mut loose {
            let mut stepper = Stepper::apart_from(worker, foreign.clone(), budget)?;
            stepper.take_new_facts(worker, budget)?;
            *bounds = tighten(&mut worker.system, &mut stepper, self.relevant, bounds, budget)?;
            is_news |= self.share_news(worker, bounds.clone(), budget)?;
        }
        if (is_news || is_first) && self.tightenings < budget.tuning().invariants_most_tightenings {
            self.loose = loose;
        }
        Ok(is_news)
    }

    /// Weakens the templates until their candidates are inductive without regard to the `foreign`
    /// latches, and returns those.
    fn fixpoint(
        &mut self,
        worker: &mut Worker,
        mut templates: Templates,
        foreign: Set<Term>,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let templates = &mut templates;
        for _ in 0..SEED_RUNS {
            let start = self.walker.begin(&worker.system);
            if let Some(state) = self.walker.step(&worker.system, true, &start, budget)? {
                self.walk(&worker.system, templates, state, SEED_LENGTH, budget)?;
            }
        }
        let mut stepper = Stepper::apart_from(worker, foreign, budget)?;
        // The same candidates must pass both checks, of the initial states and of a step.
        let mut entry = Entry::Initial;
        let mut has_passed_other = false;
        loop {
            stepper.take_new_facts(worker, budget)?;
            let system = &mut worker.system;
            let candidates = templates.candidates(&mut system.terms, budget)?;
            if let Some(state) =
                stepper.escape(system, entry, self.relevant, &candidates, budget)?
            {
                self.walker.begin(system);
                self.walk(system, templates, state, MOST_IDLE_STEPS, budget)?;
                has_passed_other = false;
            } else if has_passed_other {
                return Ok(candidates);
            } else {
                has_passed_other = true;
                entry = if entry == Entry::Step { Entry::Initial } else { Entry::Step };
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
        let is_plain = self.stages.first() == Some(&Stage::Plain);
        match self.share_next_stage(worker, budget)? {
            None => return Ok(Progress::Finished),
            // Facts from other engines may have come since the opening, so the first stage goes on.
            Some(false) if !is_plain => return Ok(Progress::Continuing),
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
