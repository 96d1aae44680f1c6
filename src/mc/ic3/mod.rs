//! IC3/PDR (Bradley, VMCAI 2011; Eén, Mishchenko and Brayton, FMCAD 2011) over theories.
//!
//! Predecessors come from model-based projection, so that every state of an obligation leads to a
//! failure, or from a predicate `abstraction`. No property is assumed in the frames: they describe
//! reachable states alone and serve all properties at once, and whatever turns out inductive is
//! shared with the other engines. Over arrays, lemmas may be `quantified`.

mod abstraction;
mod counterexample;
mod frames;
mod learn;
mod propagate;
mod quantified;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Engine;
use super::accel::extrapolate::with_equations_split;
use super::generalise::{Cube, Generaliser};
use super::relevance::relevant_literals;
use super::stepper::{Stepper, preimages};
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::project;
use crate::smt::Answer;
use crate::system::System;
use crate::term::Term;
use abstraction::Predicates;
use frames::Frames;

/// States that lead to a failure, and must be shown unreachable.
struct Obligation {
    cube: Cube,
    /// The obligation that these states reach in one step; `None` if the property fails in them.
    successor: Option<usize>,
}

/// The engine's state between steps.
pub struct Ic3 {
    stepper: Stepper,
    frames: Frames,
    latches: Set<Term>,
    /// Present when this is IC3IA.
    predicates: Option<Predicates>,
    /// The literals without which no state can lead to a failure. Every lemma's cube has them.
    relevant: Vec<Term>,
    generaliser: Generaliser,
    /// If the system can leap over loops: that a step does so.
    leaps: Option<Term>,
    /// Present when lemmas may be quantified: the cubes that are excluded for good.
    settled: Option<Vec<Cube>>,
    /// Work spent on looking for inductive subsets, which is kept to a share of all.
    subset_work: u64,
}

impl Ic3 {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let latches = worker.system.latches.iter().map(|latch| latch.state).collect();
        let predicates =
            (worker.engine == Engine::Ic3ia).then(|| Predicates::new(&mut worker.system));
        let relevant = relevant_literals(&mut worker.system, budget)?;
        let mut ic3 = Ic3 {
            stepper: Stepper::new(worker, budget)?,
            frames: Frames::default(),
            latches,
            predicates,
            relevant,
            generaliser: Generaliser::default(),
            leaps: None,
            settled: None,
            subset_work: 0,
        };
        for _ in 0..2 {
            ic3.frames.add_level(&mut worker.system.terms, &mut ic3.stepper.step_solver, budget)?;
        }
        for property in worker.board.open() {
            ic3.refute_along(worker, property, &[], budget)?;
        }
        Ok(ic3)
    }

    /// This engine for a system whose steps stand for many where `leaps` holds.
    pub fn leaping(self, leaps: Term) -> Self {
        Ic3 { leaps: Some(leaps), ..self }
    }

    /// If `cube` has no initial state: literals of it that suffice for that.
    fn excludes_initial(
        &mut self,
        system: &mut System,
        cube: &[Term],
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        self.stepper.excluded_at(system, (1, Term::TRUE), cube, budget)
    }

    /// For a cube without initial states: if no step enters it from the frame below `level`, a
    /// part of it of which both are still true. If one does and `level` is above 1, the step
    /// solver's model is that step.
    fn blocked_part(
        &mut self,
        system: &mut System,
        cube: &[Term],
        level: usize,
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        let needed = if level == 1 {
            let constraint = system.constraint();
            let given = self.stepper.run.at(system, 1, constraint);
            self.stepper.excluded_at(system, (2, given), cube, budget)?
        } else {
            let after = self.stepper.after_step(system, cube);
            let mut assumptions = [&[self.frames.guard(level - 1)], &after[..]].concat();
            assumptions.extend(self.frames.instantiated(&mut system.terms, cube));
            let outside: Vec<Term> = cube.iter().map(|&literal| !literal).collect();
            let solver = &mut self.stepper.step_solver;
            let answer =
                solver.check_with(&mut system.terms, &assumptions, Some(&outside), budget)?;
            (answer == Answer::Unsat).then(|| preimages(cube, &after, &solver.core()))
        };
        let Some(mut part) = needed else { return Ok(None) };
        part.extend(&self.relevant);
        part.sort_unstable();
        part.dedup();
        let is_wider = cube.iter().any(|literal| part.binary_search(literal).is_err());
        if is_wider && self.excludes_initial(system, &part, budget)?.is_none() {
            part.extend(
                self.excludes_initial(system, cube, budget)?.unwrap_or_else(|| cube.to_vec()),
            );
            part.sort_unstable();
            part.dedup();
        }
        Ok(Some(part))
    }

    /// After a step into `cube` has been found: makes the step solver's model a leap if one enters
    /// too, since its predecessors include those of the single step.
    fn prefer_leap(
        &mut self,
        system: &mut System,
        cube: &[Term],
        level: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let Some(leaps) = self.leaps else { return Ok(()) };
        let mut assumptions = self.stepper.after_step(system, cube);
        assumptions.extend([self.frames.guard(level - 1), leaps]);
        let outside: Vec<Term> = cube.iter().map(|&literal| !literal).collect();
        let solver = &mut self.stepper.step_solver;
        if !solver.holds(&system.terms, leaps)
            && solver.check_with(&mut system.terms, &assumptions, Some(&outside), budget)?
                == Answer::Unsat
        {
            let again = self.blocked_part(system, cube, level, budget)?;
            debug_assert!(again.is_none(), "the single step is still there");
        }
        Ok(())
    }

    /// States around the step solver's model from which a step can make `targets` true.
    fn predecessors(
        &mut self,
        system: &mut System,
        targets: &[Term],
        budget: &Budget,
    ) -> Result<Cube, Stop> {
        let terms = &mut system.terms;
        let formulas = [&[self.stepper.constraint], targets].concat();
        let solver = &mut self.stepper.step_solver;
        let keep = |variable| self.latches.contains(&variable);
        let literals = match &self.predicates {
            Some(predicates) => predicates.valuation(terms, solver, budget)?,
            None if self.settled.is_some() => self.project_quantified(terms, &formulas, budget)?,
            None => project(
                terms,
                &formulas,
                &mut |terms, term| solver.value(terms, term),
                &keep,
                budget,
            )?,
        };
        let mut cube = match self.predicates {
            Some(_) => literals,
            None => with_equations_split(terms, literals),
        };
        cube.extend(&self.relevant);
        cube.sort_unstable();
        cube.dedup();
        Ok(cube)
    }

    /// Excludes `bad` from the top frame, refutes `property`, or refines the abstraction.
    fn block(
        &mut self,
        worker: &mut Worker,
        property: usize,
        bad: Cube,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let top = self.frames.top();
        let mut obligations = vec![Obligation { cube: bad, successor: None }];
        // Lowest level first, and among equals the newest.
        let mut queue = BinaryHeap::from([(Reverse(top), 0)]);
        while let Some((Reverse(level), index)) = queue.pop() {
            self.take_new_facts(worker, budget)?;
            let (system, cube) = (&mut worker.system, obligations[index].cube.clone());
            let mut reached = self.frames.excluding_level(&system.terms, &cube, level, budget)?;
            if reached.is_none() {
                if self.excludes_initial(system, &cube, budget)?.is_none() {
                    return self.refute_along(
                        worker,
                        property,
                        &path_from(&obligations, index),
                        budget,
                    );
                }
                if let Some(part) = self.blocked_part(system, &cube, level, budget)? {
                    reached = Some(self.learn(system, part, level, budget)?);
                }
            }
            match reached {
                // Where frames count leaps, this would walk along a timer one step at a time.
                Some(_) if self.leaps.is_some() => {}
                // Trying again further out finds counterexamples longer than the frames.
                Some(reached) => {
                    queue.extend((reached < top).then_some((Reverse(reached + 1), index)))
                }
                None if level == 1 => {
                    let path = [vec![Vec::new()], path_from(&obligations, index)].concat();
                    return self.refute_along(worker, property, &path, budget);
                }
                None => {
                    self.prefer_leap(system, &cube, level, budget)?;
                    let after = self.stepper.after_step(system, &cube);
                    let cube = self.predecessors(system, &after, budget)?;
                    queue
                        .extend([(Reverse(level), index), (Reverse(level - 1), obligations.len())]);
                    obligations.push(Obligation { cube, successor: Some(index) });
                }
            }
        }
        Ok(())
    }

    fn take_new_facts(&mut self, worker: &mut Worker, budget: &Budget) -> Result<(), Stop> {
        if self.stepper.take_new_facts(worker, budget)? != Term::TRUE {
            self.frames.touch(0..=self.frames.top());
        }
        self.frames.drop_stale_clauses(
            &mut worker.system.terms,
            &mut self.stepper.step_solver,
            budget,
        )
    }

    /// Whether `property` can fail in a later step under `assumptions`; its failure if so.
    fn failure_under(
        &mut self,
        system: &mut System,
        property: usize,
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<Option<Term>, Stop> {
        let failure = !self.stepper.step.at(system, 0, system.properties[property]);
        let answer = self.stepper.step_solver.check(
            &mut system.terms,
            &[assumptions, &[failure]].concat(),
            budget,
        )?;
        Ok((answer == Answer::Sat).then_some(failure))
    }
}

/// The cubes from an obligation to the failure.
fn path_from(obligations: &[Obligation], start: usize) -> Vec<Cube> {
    let chain = std::iter::successors(Some(start), |&index| obligations[index].successor);
    chain.map(|index| obligations[index].cube.clone()).collect()
}

impl Search for Ic3 {
    /// Blocks one bad cube of each property that has any in the top frame, or else adds a frame.
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let mut is_clear = true;
        for property in worker.board.open() {
            self.take_new_facts(worker, budget)?;
            let top = self.frames.top();
            match self.failure_under(
                &mut worker.system,
                property,
                &[self.frames.guard(top)],
                budget,
            )? {
                Some(failure) => {
                    is_clear = false;
                    let bad = self.predecessors(&mut worker.system, &[failure], budget)?;
                    self.block(worker, property, bad, budget)?;
                }
                None => worker.board.record_safe_steps(property, top + 2),
            }
        }
        if is_clear {
            self.propagate(worker, budget)?;
        }
        Ok(Progress::Continuing)
    }
}
