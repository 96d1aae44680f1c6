//! Localisation (Kurshan, 1994): one property at a time, on as little of the system as it needs.
//!
//! An *abstraction* keeps some latches and constraints. The other latches are inputs, and each
//! comparison of reals is a free Boolean until the constraint that defines it is kept. Invariants
//! of an abstraction hold in the system. A counterexample shows which parts are missing: they are
//! added from the property outwards until no run of that length is left, and those that the
//! refutation needs are kept (Eén, Mishchenko and Amla, FMCAD 2010).

use std::collections::VecDeque;
use std::sync::Arc;

use super::board::Board;
use super::ic3::Ic3;
use super::invariants::{Invariants, Stage};
use super::subproblem::{Findings, Subproblem};
use super::unroll::{Origin, Unrolling};
use super::worker::{Progress, Search, Worker};
use super::{Engine, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::smt::{Answer, Solver};
use crate::system::{Constraint, Latch, System, Trace};
use crate::term::{Op, Sort, Substitution, Term};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Latch(usize),
    Constraint(usize),
    /// The definition of a named comparison.
    Comparison(usize),
}

/// A comparison of reals, and the Boolean input that stands for it.
#[derive(Clone, Copy)]
struct Comparison {
    name: Term,
    meaning: Term,
}

/// The work on one property so far.
struct Attempt {
    property: usize,
    kept: Vec<Part>,
    /// Invariants of its abstractions. They are shared only once they have led to a proof.
    claims: Vec<Term>,
    allowance: u64,
}

/// The engine. It rearranges its worker's system into each abstraction in turn.
pub struct Localisation {
    latches: Vec<Latch>,
    /// The system's inputs, and then the names of the comparisons.
    inputs: Vec<Term>,
    constraints: Vec<Constraint>,
    comparisons: Vec<Comparison>,
    /// Replaces each of those by its name.
    naming: Substitution,
    attempts: VecDeque<Attempt>,
}

/// What examining a counterexample's length shows.
enum Refinement {
    Missing(Vec<Part>),
    Real(Trace),
    TooLong,
}

impl Localisation {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let system = &mut worker.system;
        let mut naming = Substitution::default();
        let mut comparisons = Vec::new();
        let subterms = system.terms.subterms(system.roots());
        budget.spend(100 * subterms.len() as u64)?;
        for atom in subterms {
            let terms = &mut system.terms;
            if let Op::Compare(relation) = terms.op(atom)
                && terms.sort(terms.args(atom)[0]) == Sort::Real
            {
                let side = terms.args(atom)[0];
                let bound = terms.numbers(atom)[0].clone();
                let side = naming.apply(terms, side);
                let meaning = terms.compare_to(side, relation, &bound);
                let name = system.add_input(Sort::Bool);
                naming.bind(atom, name);
                comparisons.push(Comparison { name, meaning });
            }
        }
        let mut latches = system.latches.clone();
        let mut constraints = system.constraints.clone();
        let nexts = latches.iter_mut().map(|latch| &mut latch.next);
        for root in nexts.chain(constraints.iter_mut().map(|constraint| &mut constraint.holds)) {
            *root = naming.apply(&mut system.terms, *root);
        }
        let attempt = |property| Attempt {
            property,
            kept: Vec::new(),
            claims: Vec::new(),
            allowance: budget.tuning().localise_first_allowance,
        };
        let attempts = worker.board.open().into_iter().map(attempt).collect();
        let inputs = system.inputs.clone();
        Ok(Localisation { latches, inputs, constraints, comparisons, naming, attempts })
    }

    fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        let latches = (0..self.latches.len()).map(Part::Latch);
        let constraints = (0..self.constraints.len()).map(Part::Constraint);
        latches.chain(constraints).chain((0..self.comparisons.len()).map(Part::Comparison))
    }

    /// The term that keeping `part` brings in.
    fn body(&self, part: Part) -> Term {
        match part {
            Part::Latch(latch) => self.latches[latch].next,
            Part::Constraint(constraint) => self.constraints[constraint].holds,
            Part::Comparison(comparison) => self.comparisons[comparison].meaning,
        }
    }

    /// Makes `system` the abstraction that has the `kept` parts. Cut latches are its last inputs.
    fn arrange(&self, system: &mut System, kept: &Set<Part>) {
        (system.latches, system.constraints) = Default::default();
        system.inputs = self.inputs.clone();
        for part in self.parts() {
            match (part, kept.contains(&part)) {
                (Part::Latch(latch), true) => system.latches.push(self.latches[latch]),
                (Part::Latch(latch), false) => system.inputs.push(self.latches[latch].state),
                (Part::Constraint(at), true) => system.constraints.push(self.constraints[at]),
                (Part::Comparison(at), true) => {
                    let Comparison { name, meaning } = self.comparisons[at];
                    let holds = system.terms.equal(name, meaning);
                    system.constraints.push(Constraint { holds, origin: Default::default() });
                }
                _ => {}
            }
        }
    }

    /// The parts to try after the `present` ones: the discrete ones that touch them, or else the
    /// others that do, or else all that are left.
    fn next_layer(&self, system: &System, goal: Term, present: &Set<Part>) -> Vec<Part> {
        let terms = &system.terms;
        let bodies = self.parts().filter(|part| present.contains(part)).map(|part| self.body(part));
        // Arguments come first, so one pass finds every term over a variable in use.
        let mut touched: Set<Term> = terms.variables_of(bodies.chain([goal])).into_iter().collect();
        touched.remove(&system.first);
        for term in terms.subterms(self.constraints.iter().map(|constraint| constraint.holds)) {
            if terms.args(term).iter().any(|arg| touched.contains(&arg.positive())) {
                touched.insert(term);
            }
        }
        let is_near = |&part: &Part| match part {
            Part::Latch(latch) => touched.contains(&self.latches[latch].state),
            Part::Constraint(_) => touched.contains(&self.body(part).positive()),
            Part::Comparison(comparison) => touched.contains(&self.comparisons[comparison].name),
        };
        let is_discrete = |&part: &Part| match part {
            Part::Comparison(_) => false,
            _ => terms.sort(self.body(part)) != Sort::Real,
        };
        let absent: Vec<Part> = self.parts().filter(|part| !present.contains(part)).collect();
        let near: Vec<Part> = absent.iter().copied().filter(is_near).collect();
        let discrete: Vec<Part> = near.iter().copied().filter(is_discrete).collect();
        [discrete, near, absent].into_iter().find(|layer| !layer.is_empty()).unwrap_or_default()
    }

    /// Looks at the runs of `length` steps that fail `goal`, of which the `kept` parts allow one.
    fn refine(
        &self,
        worker: &mut Worker,
        goal: Term,
        length: usize,
        kept: &[Part],
        budget: &Budget,
    ) -> Result<Refinement, Stop> {
        let size = length * (self.latches.len() + self.inputs.len());
        if size as u64 > budget.tuning().localise_largest_unrolling {
            return Ok(Refinement::TooLong);
        }
        let mut solver = worker.solver();
        let mut run = Unrolling::new(Origin::Start);
        let system = &mut worker.system;
        let mut present = kept.iter().copied().collect();
        self.arrange(system, &present);
        let mut formulas = vec![!run.at(system, length - 1, goal)];
        for step in 0..length {
            formulas.push(run.constraint_at(system, step, budget)?);
        }
        let given = system.terms.all(formulas.iter().copied());
        solver.assert(&mut system.terms, given, budget)?;
        let mut tried = Vec::new();
        let mut guards = Vec::new();
        while solver.check(&mut system.terms, &guards, budget)? == Answer::Sat {
            let layer = self.next_layer(system, goal, &present);
            if layer.is_empty() {
                let mut trace = run.trace(system, &mut solver, length, &formulas);
                let start = |latch: &Latch| solver.value(&system.terms, latch.state);
                trace.initial = self.latches.iter().map(start).collect();
                trace.steps.iter_mut().for_each(|step| step.truncate(self.inputs.len()));
                return Ok(Refinement::Real(trace));
            }
            for part in layer {
                let guard = system.terms.variable(Sort::Bool);
                let effect = self.effect(system, &mut run, part, length);
                budget.spend(200 * length as u64)?;
                solver.assert_under(&mut system.terms, guard, effect, budget)?;
                present.insert(part);
                tried.push(part);
                guards.push(guard);
                formulas.push(effect);
            }
        }
        let needed = smallest_core(system, &mut solver, &guards, budget)?;
        let missing = tried.into_iter().zip(guards).filter(|(_, guard)| needed.contains(guard));
        Ok(Refinement::Missing(missing.map(|(part, _)| part).collect()))
    }

    /// What keeping `part` says of a run of `length` steps.
    fn effect(&self, system: &mut System, run: &mut Unrolling, part: Part, length: usize) -> Term {
        let (defined, delay) = match part {
            Part::Latch(latch) => (self.latches[latch].state, 1),
            Part::Constraint(_) => (Term::TRUE, 0),
            Part::Comparison(comparison) => (self.comparisons[comparison].name, 0),
        };
        let at_step = |step| {
            let value = run.at(system, step - delay, self.body(part));
            let defined = run.at(system, step, defined);
            system.terms.equal(defined, value)
        };
        let equations: Vec<Term> = (delay..length).map(at_step).collect();
        system.terms.all(equations)
    }

    /// Checks and refines abstractions until the property is decided or they grow too large.
    fn pursue(
        &mut self,
        worker: &mut Worker,
        attempt: &mut Attempt,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let system = &mut worker.system;
        let goal = self.naming.apply(&mut system.terms, system.properties[attempt.property]);
        loop {
            let latches = attempt.kept.iter().filter(|part| matches!(part, Part::Latch(_))).count();
            // The other engines already work on what is nearly the whole system.
            let percent = budget.tuning().localise_largest_percent as usize;
            let is_large = 100 * latches > percent * self.latches.len();
            if is_large || worker.board.safe_steps(attempt.property).is_none() {
                return Ok(());
            }
            let length = match self.check_abstraction(worker, attempt, goal, budget)? {
                Verdict::Falsified(trace) => trace.steps.len(),
                Verdict::Valid => {
                    worker.share(std::mem::take(&mut attempt.claims));
                    return worker.prove(&[attempt.property], 0, 1, budget);
                }
                fault => {
                    worker.board.decide(attempt.property, fault, Some(worker.engine), 0);
                    return Ok(());
                }
            };
            match self.refine(worker, goal, length, &attempt.kept, budget)? {
                Refinement::Missing(parts) if !parts.is_empty() => attempt.kept.extend(parts),
                Refinement::Real(trace) => {
                    self.arrange(&mut worker.system, &self.parts().collect());
                    worker.refute(attempt.property, trace);
                    return Ok(());
                }
                _ => return Ok(()),
            }
        }
    }

    /// Decides `goal` in the attempt's abstraction, and adds the invariants found to its claims.
    fn check_abstraction(
        &mut self,
        worker: &mut Worker,
        attempt: &mut Attempt,
        goal: Term,
        budget: &Budget,
    ) -> Result<Verdict, Stop> {
        let facts = worker.new_facts(&mut 0);
        let system = &mut worker.system;
        self.arrange(system, &attempt.kept.iter().copied().collect());
        // Only facts about states help: one about inputs would bind them in the abstraction alone.
        let mut known = system.about_states(facts);
        known.extend(&attempt.claims);
        budget.spend(20 * system.terms.len() as u64)?;
        let abstraction = System { properties: vec![goal], ..system.clone() };
        let subproblem = Subproblem::new(abstraction, &known, worker.board.watch.clone());
        let ending = alternate(&subproblem.board, budget);
        // The claims are kept even after a stop, so that the next turn starts from them.
        let Findings { outcome, shared } = subproblem.finish();
        let claims = shared.import(&mut system.terms).split_off(known.len());
        attempt.claims.extend(system.about_states(claims));
        ending?;
        Ok(outcome.expect("the engines run until the board is finished").verdict)
    }
}

/// Runs IC3 and invariant generation by turns on this thread, until the board is finished.
fn alternate(board: &Arc<Board>, budget: &Budget) -> Result<(), Stop> {
    let mut worker = Worker::new(Engine::Localisation, board);
    let mut ic3 = Ic3::new(&mut worker, budget)?;
    let mut stages = None;
    let mut turn_end = budget.spent();
    let mut turn = budget.tuning().localise_first_allowance / 8;
    while !board.is_finished() {
        ic3.advance(&mut worker, budget)?;
        if budget.spent() > turn_end + turn && !board.is_finished() {
            let stages = match &mut stages {
                Some(stages) => stages,
                None => stages.insert(Invariants::new(&mut worker, Stage::ALL, budget)?),
            };
            let before = budget.spent();
            stages.share_next_stage(&mut worker, budget)?;
            // Each stage costs more than the last, and IC3 keeps at least a third of the work.
            turn_end = budget.spent();
            turn = turn.max((turn_end - before) / 2);
        }
    }
    Ok(())
}

/// After a refutation under `guards`: some that suffice. The last are tried first for removal.
fn smallest_core(
    system: &mut System,
    solver: &mut Solver,
    guards: &[Term],
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    const WORK_PER_GUARD: u64 = 100_000;
    let mut core = solver.core();
    for guard in guards.iter().rev() {
        if core.contains(guard) {
            let rest: Vec<Term> = core.iter().copied().filter(|other| other != guard).collect();
            let check = || solver.check(&mut system.terms, &rest, budget);
            if budget.limited(WORK_PER_GUARD, check)? == Some(Answer::Unsat) {
                core = solver.core();
            }
        }
    }
    Ok(core)
}

impl Search for Localisation {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let Some(mut attempt) = self.attempts.pop_front() else { return Ok(Progress::Finished) };
        let allowance = attempt.allowance;
        if budget.limited(allowance, || self.pursue(worker, &mut attempt, budget))?.is_none() {
            attempt.allowance = allowance.saturating_mul(budget.tuning().allowance_growth);
            self.attempts.push_back(attempt);
        }
        Ok(Progress::Continuing)
    }
}
