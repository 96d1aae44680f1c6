//! Queries about a system whose flags are left open, all in one incremental solver.
//!
//! Which elements are kept is said by assumptions. So a model shows which removals a counterexample
//! needs, and an unsatisfiable core shows which elements an induction needs (Ghassabani, Gacek and
//! Whalen, FSE 2016). Lemmas of earlier proofs are tried again by Houdini's method (Flanagan and
//! Leino, FME 2001).

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::minimal_core;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::{System, Trace};
use crate::term::Term;

pub struct Switched {
    pub system: System,
    solver: Solver,
    run: Unrolling,
    window: Unrolling,
    /// By step of the run: the constraints up to it.
    runs: Vec<Term>,
    /// The depth of induction.
    pub depth: usize,
}

impl Switched {
    pub fn new(system: System) -> Self {
        let (run, window) = (Unrolling::new(Origin::Start), Unrolling::new(Origin::Later));
        Switched { system, solver: Solver::new(), run, window, runs: Vec::new(), depth: 1 }
    }

    fn run_to(&mut self, step: usize, budget: &Budget) -> Result<Term, Stop> {
        while self.runs.len() <= step {
            let now = self.run.constraint_at(&mut self.system, self.runs.len(), budget)?;
            let before = self.runs.last().copied().unwrap_or(Term::TRUE);
            self.runs.push(self.system.terms.and(before, now));
        }
        Ok(self.runs[step])
    }

    /// A run ends at `step`, and one of `claims` fails there.
    fn failure(&mut self, claims: &[Term], step: usize, budget: &Budget) -> Result<Term, Stop> {
        let run = self.run_to(step, budget)?;
        let holds = self.run.all_at(&mut self.system, step, claims);
        Ok(self.system.terms.and(run, !holds))
    }

    fn is_sat(&mut self, parts: &[&[Term]], budget: &Budget) -> Result<bool, Stop> {
        let assumptions = parts.concat();
        budget.spend(10 * assumptions.len() as u64)?;
        Ok(self.solver.check(&mut self.system.terms, &assumptions, budget)? == Answer::Sat)
    }

    fn trace(&mut self, step: usize, failure: Term) -> Trace {
        self.run.trace(&mut self.system, &mut self.solver, step + 1, &[failure])
    }

    /// A run that ends at `step` by breaking `goal`, under these values of the flags.
    pub fn refute(
        &mut self,
        goal: &[Term],
        step: usize,
        setting: &[Term],
        budget: &Budget,
    ) -> Result<Option<Trace>, Stop> {
        let failure = self.failure(goal, step, budget)?;
        Ok(self.is_sat(&[setting, &[failure]], budget)?.then(|| self.trace(step, failure)))
    }

    /// Such a run that makes as many of the `wishes` true as can be added to the `required` ones.
    pub fn refute_sparingly(
        &mut self,
        goal: &[Term],
        step: usize,
        required: &[Term],
        mut wishes: Vec<Term>,
        budget: &Budget,
    ) -> Result<Option<Trace>, Stop> {
        let (failure, mut doubtful) = (self.failure(goal, step, budget)?, Vec::new());
        while !self.is_sat(&[required, &[failure], &wishes], budget)? {
            let (core, before) = (Set::from_iter(self.solver.core()), doubtful.len());
            doubtful.extend(wishes.extract_if(.., |wish| core.contains(wish)));
            if doubtful.len() == before {
                return Ok(None);
            }
        }
        let mut best = self.trace(step, failure);
        // Groups of wishes are granted whole where possible, and halved where not.
        let mut groups: Vec<&[Term]> = doubtful.chunks(doubtful.len().div_ceil(2).max(1)).collect();
        while let Some(group) = groups.pop().filter(|_| doubtful.len() > 1) {
            if self.is_sat(&[required, &[failure], &wishes, group], budget)? {
                wishes.extend(group);
                best = self.trace(step, failure);
            } else if group.len() > 1 {
                groups.extend(group.chunks(group.len().div_ceil(2)));
            }
        }
        Ok(Some(best))
    }

    fn window_constraints(&mut self) -> Term {
        let constraint = self.system.constraint();
        let steps = (0..=self.depth).map(|step| self.window.at(&mut self.system, step, constraint));
        let steps: Vec<Term> = steps.collect();
        self.system.terms.all(steps)
    }

    /// For each claim, that it holds before the last step of the window.
    fn hypotheses(&mut self, claims: &[Term]) -> Vec<Term> {
        let hypothesis = |&claim: &Term| {
            let steps = (0..self.depth).map(|step| self.window.at(&mut self.system, step, claim));
            let steps: Vec<Term> = steps.collect();
            self.system.terms.all(steps)
        };
        claims.iter().map(hypothesis).collect()
    }

    /// The largest part of `claims` that is inductive under `setting`.
    pub fn inductive_part(
        &mut self,
        mut claims: Vec<Term>,
        setting: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let window = self.window_constraints();
        // The steps of the base case, and then the inductive step.
        for base in (0..=self.depth).map(Some).chain([None]) {
            loop {
                budget.spend(50 * claims.len() as u64)?;
                let mut given = setting.to_vec();
                match base {
                    Some(step) => given.push(self.run_to(step, budget)?),
                    None => given.extend(self.hypotheses(&claims).into_iter().chain([window])),
                }
                let Switched { system, solver, run, window, depth, .. } = self;
                let (steps, step) = base.map_or((window, *depth), |step| (run, step));
                let broken: Vec<Term> =
                    claims.iter().map(|&c| !steps.at(system, step, c)).collect();
                let terms = &mut system.terms;
                if solver.check_with(terms, &given, Some(&broken), budget)? == Answer::Unsat {
                    break;
                }
                let mut broken = broken.into_iter();
                claims.retain(|_| broken.next().is_some_and(|b| !solver.holds(terms, b)));
            }
        }
        Ok(claims)
    }

    /// `goal`, and those of the inductive `claims` that its induction needs.
    pub fn support(
        &mut self,
        goal: &[Term],
        claims: &[Term],
        setting: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let (mut needed, mut shown, window) = (goal.to_vec(), 0, self.window_constraints());
        let setting = self.system.terms.all(setting.iter().copied());
        while shown < needed.len() {
            let holds = self.window.all_at(&mut self.system, self.depth, &needed[shown..]);
            shown = needed.len();
            let assumed = self.hypotheses(&needed);
            let terms = &mut self.system.terms;
            let context = terms.all(assumed.into_iter().chain([setting, window, !holds]));
            let (hypotheses, terms) = (self.hypotheses(claims), &mut self.system.terms);
            let core = minimal_core(terms, &mut self.solver, context, hypotheses.clone(), budget)?;
            let core = core.unwrap_or_default();
            let used = claims.iter().zip(hypotheses).filter(|(_, h)| core.contains(h));
            needed.extend(used.map(|(&claim, _)| claim));
        }
        Ok(needed)
    }

    /// Some of the `kept` literals under which `claims` stay inductive, given the `removed` ones.
    pub fn sufficient(
        &mut self,
        claims: &[Term],
        kept: &[Term],
        removed: &[Term],
        budget: &Budget,
    ) -> Result<Option<Vec<Term>>, Stop> {
        let holds = self.window.all_at(&mut self.system, self.depth, claims);
        let step = [self.hypotheses(claims), vec![self.window_constraints(), !holds]].concat();
        let mut faults = vec![self.system.terms.all(step)];
        for step in 0..=self.depth {
            faults.push(self.failure(claims, step, budget)?);
        }
        let terms = &mut self.system.terms;
        let fault = terms.any(faults);
        let context = terms.all(removed.iter().copied().chain([fault]));
        minimal_core(terms, &mut self.solver, context, kept.to_vec(), budget)
    }
}
