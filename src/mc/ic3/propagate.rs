//! Moves lemmas up the frames, and finds those that hold for good.

use super::Ic3;
use super::frames::Lemma;
use crate::budget::{Budget, Stop};
use crate::mc::generalise::Cube;
use crate::mc::stepper::claim_about_states;
use crate::mc::worker::Worker;
use crate::smt::Answer;
use crate::system::System;
use crate::term::Term;

impl Ic3 {
    /// Adds a frame and fills it. Then shares the inductive lemmas, and proves what they imply.
    pub(super) fn propagate(&mut self, worker: &mut Worker, budget: &Budget) -> Result<(), Stop> {
        let system = &mut worker.system;
        self.frames.add_level(&mut system.terms, &mut self.stepper.step_solver, budget)?;
        let top = self.frames.top();
        let mut fixpoint = None;
        for level in 1..top {
            self.push_level(system, level, budget)?;
            if self.frames.lemmas(level).is_empty() {
                fixpoint = Some(level);
                break;
            }
        }
        let inductive = match fixpoint {
            Some(level) => self.frames.cubes_from(level).cloned().collect(),
            None if self.subset_work * budget.tuning().ic3_propagate_subset_share
                > budget.spent() =>
            {
                Vec::new()
            }
            None => {
                let before = budget.spent();
                let subset = self.inductive_subset(
                    system,
                    self.frames.cubes_from(top).cloned().collect(),
                    budget,
                )?;
                self.subset_work += budget.spent() - before;
                subset
            }
        };
        for level in fixpoint.unwrap_or(top)..=top {
            self.frames
                .lemmas(level)
                .retain(|lemma| fixpoint.is_none() && !inductive.contains(&lemma.cube));
        }
        if self.settled.is_some() {
            self.settle(&mut system.terms, inductive, budget)?;
        } else {
            let claim = |cube: Cube| {
                let lemma = !system.terms.all(cube);
                claim_about_states(system, lemma)
            };
            let claims = inductive.into_iter().map(claim).collect();
            worker.share(claims);
        }
        self.take_new_facts(worker, budget)?;
        let mut implied = Vec::new();
        for property in worker.board.open() {
            if self.failure_under(&mut worker.system, property, &[], budget)?.is_none() {
                implied.push(property);
            }
        }
        if !implied.is_empty() {
            self.publish_settled(worker);
        }
        worker.prove(&implied, 0, top, budget)
    }

    fn push_level(
        &mut self,
        system: &mut System,
        level: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let lemmas = std::mem::take(self.frames.lemmas(level));
        for Lemma { cube, stuck_since } in lemmas {
            if !self.frames.changed_since(level, stuck_since) {
                self.frames.lemmas(level).push(Lemma { cube, stuck_since });
                continue;
            }
            match self.blocked_part(system, &cube, level + 1, budget)? {
                Some(part) => {
                    let lowest = if part.len() < cube.len() { 1 } else { level + 1 };
                    let solver = &mut self.stepper.step_solver;
                    self.frames.add(&mut system.terms, solver, part, lowest..=level + 1, budget)?;
                }
                None => {
                    let stuck_since = self.frames.time();
                    self.frames.lemmas(level).push(Lemma { cube, stuck_since });
                }
            }
        }
        Ok(())
    }

    /// The most cubes that no step enters from outside them all (Flanagan and Leino's Houdini).
    fn inductive_subset(
        &mut self,
        system: &mut System,
        mut cubes: Vec<Cube>,
        budget: &Budget,
    ) -> Result<Vec<Cube>, Stop> {
        while !cubes.is_empty() {
            let inside: Vec<Term> =
                cubes.iter().map(|cube| system.terms.all(cube.iter().copied())).collect();
            let outside: Vec<Term> =
                cubes.iter().map(|cube| self.frames.exclusion(&mut system.terms, cube)).collect();
            let entered = self.stepper.after_step(system, &inside);
            let solver = &mut self.stepper.step_solver;
            if solver.check_with(&mut system.terms, &outside, Some(&entered), budget)?
                == Answer::Unsat
            {
                break;
            }
            let mut entered = entered.into_iter();
            cubes.retain(|_| !entered.next().is_some_and(|cube| solver.holds(&system.terms, cube)));
        }
        Ok(cubes)
    }
}
