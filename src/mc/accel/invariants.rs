//! The engine for invariants of timers and ramps, such as `gain > 0 => gain + 0.005 k <= 1`.
//!
//! Walks show the `rates`, and so the forms to bound, and the phases to bound them in. The
//! `templates` then cover the states of those walks, and of further ones from each state that the
//! solver finds outside the candidates, until these are inductive.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::cone::{Cone, Purpose};
use super::inputs::Inputs;
use super::phases::Phases;
use super::rates::{Form, Rates};
use super::runner::{Halt, Position, Runner};
use super::sharing::{news, share, support};
use super::templates::Templates;
use super::walks::Move;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::mc::stepper::Stepper;
use crate::mc::worker::{Progress, Search, Worker};
use crate::mc::{Engine, Watch, attempt};
use crate::random::Random;
use crate::segments::{self, Segment};
use crate::smt::Answer;
use crate::system::System;
use crate::term::{Op, Rational, Term, Value};

/// Which relations a pass looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// Those among the latches that the properties read, which in a large cone often suffice.
    Read,
    /// Those among all latches, under single tests.
    Plain,
    /// Those too, under combinations of tests.
    Fine,
}

/// One attempt on a cone. Each knows the rates that those before it have met.
struct Pass {
    detail: Detail,
    /// The walks from the start.
    walks: usize,
    work: u64,
}

const PASSES: [Pass; 3] = [
    Pass { detail: Detail::Read, walks: 12, work: 12_000_000 },
    Pass { detail: Detail::Plain, walks: 12, work: 30_000_000 },
    Pass { detail: Detail::Fine, walks: 48, work: 150_000_000 },
];
const PLAIN_PASS: usize = 1;
/// A cone with at most this many numeric latches gets no pass for those that its properties read.
const FEW_LATCHES: usize = 5;
/// The query whether a property follows gets one part in this many of that work, as it may be nonlinear.
const PROPERTY_PARTS: u64 = 10;

/// How far a walk goes.
#[derive(Clone, Copy)]
struct Reach {
    moves: usize,
    real_steps: usize,
}

/// From the start, a walk must get round nested prescalers. From a solver's state it only has to
/// reach the end of the stretch, and there are many of those.
const SEED_REACH: Reach = Reach { moves: 5, real_steps: 240 };
const SOLVER_REACH: Reach = Reach { moves: 3, real_steps: 8 };

/// What has been seen of one cone.
struct Survey {
    cone: Cone,
    pass: usize,
    /// The positions of the latches whose values the properties compute with.
    read: Vec<usize>,
    rates: Rates,
    states: BTreeSet<Vec<Value>>,
    random: Random,
}

/// The engine. It rearranges its worker's system into each cone in turn.
pub struct RateInvariants {
    /// The next is the last.
    surveys: Vec<Survey>,
}

impl RateInvariants {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let cones = Cone::timed(&worker.system, worker.board.open(), Purpose::Proof, budget)?;
        let surveys = cones.into_iter().rev().map(|cone| Survey::new(&worker.system, cone));
        Ok(RateInvariants { surveys: surveys.collect() })
    }
}

impl Search for RateInvariants {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let Some(mut survey) = self.surveys.pop() else { return Ok(Progress::Finished) };
        survey.cone.properties.retain(|&property| worker.board.safe_steps(property).is_some());
        if survey.cone.properties.is_empty() {
            return Ok(Progress::Continuing);
        }
        survey.cone.arrange(&mut worker.system);
        match survey.pass(worker, budget) {
            Err(Stop::Incomplete(_)) => return Ok(Progress::Continuing),
            outcome => outcome?,
        }
        survey.pass += 1;
        if survey.pass < PASSES.len() {
            self.surveys.insert(0, survey);
        }
        Ok(Progress::Continuing)
    }
}

impl Survey {
    fn new(system: &System, cone: Cone) -> Survey {
        let terms = &system.terms;
        let numeric = cone.latches.iter().map(|latch| latch.state).zip(0..);
        let numeric: Vec<(Term, usize)> =
            numeric.filter(|&(state, _)| terms.sort(state).is_numeric()).collect();
        let mut quantities: Vec<Form> = numeric.iter().map(|&(_, at)| Form::from_key(at)).collect();
        let positions: Map<Term, usize> = numeric.into_iter().collect();
        // Each term as the sum of latches that it is when every choice takes a branch with some.
        let mut sums: Map<Term, Form> = Map::default();
        for term in terms.subterms(cone.roots(system)) {
            let mut parts = terms.args(term).iter().map(|arg| sums.get(arg));
            let sum = match terms.op(term) {
                Op::Variable(_) => positions.get(&term).copied().map(Form::from_key),
                Op::Ite => parts.skip(1).flatten().next().cloned(),
                Op::Sum => {
                    let mut sum = Form::default();
                    for (part, factor) in parts.zip(terms.numbers(term)) {
                        part.into_iter().for_each(|part| sum.add_scaled(factor, part));
                    }
                    Some(sum).filter(|sum| !sum.is_constant())
                }
                Op::Compare(_) => {
                    quantities.extend(parts.next().flatten().cloned());
                    None
                }
                _ => None,
            };
            sums.extend(sum.map(|sum| (term, sum)));
        }
        let rates = Rates::new(quantities);
        let read = cone.numbers_read(system);
        let is_narrower =
            positions.len() > FEW_LATCHES && (2..positions.len()).contains(&read.len());
        Survey {
            cone,
            pass: if is_narrower { 0 } else { PLAIN_PASS },
            read,
            rates,
            states: BTreeSet::new(),
            random: Random::new(0),
        }
    }

    /// Finds an invariant, shares what is of use, and proves what follows.
    fn pass(&mut self, worker: &mut Worker, budget: &Budget) -> Result<(), Stop> {
        let mut stepper = Stepper::new(worker, budget)?;
        match budget
            .limited(PASSES[self.pass].work, || self.invariant(worker, &mut stepper, budget))?
        {
            Some(invariant) => self.conclude(worker, &mut stepper, &invariant, budget),
            None => Ok(()),
        }
    }

    /// Formulas about states that are inductive together, given the facts that `stepper` then knows.
    fn invariant(
        &mut self,
        worker: &mut Worker,
        stepper: &mut Stepper,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let Some(inputs) = Inputs::new(worker, &self.cone, budget)? else { return Ok(Vec::new()) };
        for walk in 0..PASSES[self.pass].walks {
            let mut runner = Runner::new(&worker.system, inputs.start.clone(), budget);
            let listed = inputs.draw(&mut runner, &mut self.random)?;
            let real_steps = if walk % 2 == 0 { SEED_REACH.real_steps } else { 1 };
            let states = self.walk(runner, &inputs, Move::hold(listed, real_steps), SEED_REACH)?;
            self.states.extend(states);
        }
        let phases = Phases { cone: &self.cone, rates: &self.rates, states: &self.states };
        let detail = PASSES[self.pass].detail;
        let mut forms = self.rates.forms();
        let mut conditions = phases.conditions(&mut worker.system, detail == Detail::Fine);
        if detail == Detail::Read {
            forms.retain(|form| form.keys().all(|latch| self.read.contains(&latch)));
            let others = (0..self.cone.latches.len())
                .filter(|at| self.rates.moves(*at) && !self.read.contains(at));
            let others: Vec<Term> = others.map(|at| self.cone.latches[at].state).collect();
            let terms = &worker.system.terms;
            conditions
                .retain(|&test| !terms.variables_of([test]).iter().any(|v| others.contains(v)));
        }
        let near = |constant: &Rational| [-1, 0, 1].map(|offset| constant + &offset.into());
        let thresholds: BTreeSet<Rational> = inputs.constants.iter().flat_map(near).collect();
        let mut templates = Templates::new(forms, &conditions, Vec::from_iter(thresholds));
        for state in &self.states {
            templates.cover(&worker.system, state, budget)?;
        }
        let facts = worker.new_facts(&mut 0);
        let facts = worker.system.about_states(facts);
        let facts = stepper.step.all_at(&mut worker.system, 0, &facts);
        stepper.step_solver.assert(&mut worker.system.terms, facts, budget)?;
        self.fixpoint(&mut worker.system, stepper, &mut templates, &inputs, budget)
    }

    /// Makes the move `first` and some random ones. Returns the states at the ends of stretches.
    fn walk(
        &mut self,
        mut runner: Runner,
        inputs: &Inputs,
        first: Move,
        reach: Reach,
    ) -> Result<Vec<Vec<Value>>, Stop> {
        let mut moves: Vec<Vec<Segment>> = Vec::new();
        let mut states = Vec::new();
        let mut next = first;
        for _ in 0..reach.moves {
            let before = runner.position.clone();
            let (taken, _) = next.make(&mut runner)?;
            runner.position = before;
            runner.steps_left = usize::MAX;
            runner.visited = Some(states);
            match segments::outline(&mut runner, &taken) {
                Ok(motions) if next.is_held() => self.rates.observe(&motions),
                Err(Halt::Stopped(stop)) => return Err(stop),
                _ => {}
            }
            states = runner.visited.take().expect("it has just been set");
            moves.push(taken);
            next = Move::random(&mut runner, inputs, &moves, &mut self.random)?
                .within(reach.real_steps);
        }
        Ok(states)
    }

    /// Weakens the templates until their candidates are inductive, and returns those.
    fn fixpoint(
        &mut self,
        system: &mut System,
        stepper: &mut Stepper,
        templates: &mut Templates,
        inputs: &Inputs,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        'round: loop {
            let candidates = templates.candidates(system, budget)?;
            let checks = [
                (&mut stepper.run, &mut stepper.run_solver, &[][..]),
                (&mut stepper.step, &mut stepper.step_solver, &candidates[..]),
            ];
            for (step, solver, assumed) in checks {
                let broken: Vec<Term> =
                    candidates.iter().map(|&c| !step.at(system, 1, c)).collect();
                if solver.check_with(&mut system.terms, assumed, Some(&broken), budget)?
                    == Answer::Unsat
                {
                    continue;
                }
                let latches = step.state(system, solver, 1);
                let held = system.inputs.iter().map(|&input| solver.value(&system.terms, input));
                templates.cover(system, &latches, budget)?;
                let mut runner = Runner::new(system, Position { is_first: false, latches }, budget);
                runner.inputs.push(held.collect());
                for state in
                    self.walk(runner, inputs, Move::hold(0, SOLVER_REACH.real_steps), SOLVER_REACH)?
                {
                    templates.cover(system, &state, budget)?;
                }
                continue 'round;
            }
            return Ok(candidates);
        }
    }

    /// Proves the properties that are inductive given `invariant`, and shares the part that they
    /// need. If some are left, it shares a few claims that may help the other engines.
    fn conclude(
        &self,
        worker: &mut Worker,
        stepper: &mut Stepper,
        invariant: &[Term],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let mut is_any_left = false;
        for &property in &self.cone.properties {
            if worker.board.safe_steps(property).is_none() {
                continue;
            }
            let query = || support(&mut worker.system, stepper, property, invariant, budget);
            match attempt(budget, PASSES[self.pass].work / PROPERTY_PARTS, query)?.flatten() {
                Some(needed) => {
                    share(worker, stepper, needed, invariant, budget)?;
                    worker.prove(&[property], 1, 1, budget)?;
                }
                None => is_any_left = true,
            }
        }
        if is_any_left {
            let news = news(&mut worker.system, stepper, invariant, budget)?;
            if news.len() as u64 <= budget.tuning().accel_invariants_most_idle_claims {
                share(worker, stepper, news, invariant, budget)?;
            }
        }
        Ok(())
    }
}

/// Claims about the timers of `system`, inductive together but not yet rechecked.
pub fn generate(
    system: &mut System,
    watch: Option<Arc<dyn Watch>>,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    if !Cone::whole(system).has_long_timer(system, budget)? {
        return Ok(Vec::new());
    }
    let pass = |worker: &mut Worker| {
        let mut survey = Survey::new(&worker.system, Cone::whole(&worker.system));
        survey.pass = PLAIN_PASS;
        let work = PASSES[survey.pass].work;
        let search = || {
            let mut stepper = Stepper::new(worker, budget)?;
            let invariant = survey.invariant(worker, &mut stepper, budget)?;
            let news = news(&mut worker.system, &mut stepper, &invariant, budget)?;
            share(worker, &mut stepper, news, &invariant, budget)
        };
        attempt(budget, work, search).map(drop)
    };
    let proved = Worker::alone(Engine::Acceleration, system.clone(), watch, pass)?;
    Ok(proved.import(&mut system.terms))
}
