//! The runs that have reached something new, and the states from which to go on.

use std::collections::VecDeque;

use super::minimise::{Hit, Kept, minimise};
use super::{Problem, Prophecy};
use crate::budget::{Budget, Stop};
use crate::mc::simulate::Walker;
use crate::mc::unroll::{Origin, Unrolling};
use crate::random::Random;
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::system::{Constraint, System, Trace};
use crate::term::{Evaluator, Model, Term, Value};

/// The position of the point at which no step has been taken.
pub const START: usize = 0;
/// Promises are followed over at most so many steps at the end of a new stretch.
const LONGEST_PROMISE: usize = 4096;
/// A preferred constraint must leave a run of this length. An undefined first value is seldom
/// delayed for longer.
const SHORT_RUN: usize = 4;

#[derive(Default)]
pub struct Run {
    pub trace: Trace,
    pub hits: Vec<Hit>,
}

/// A state of a run.
pub struct Point {
    pub run: usize,
    /// The steps before it.
    pub steps: usize,
    pub state: Vec<Value>,
    /// The depth to which a tour has found nothing from here.
    pub tried: usize,
}

/// A prophecy, with the position of its guess among the inputs.
#[derive(Clone, Copy)]
pub struct Promise {
    pub input: usize,
    pub fulfilment: Term,
}

pub struct Pool {
    /// The problem's system with the preferred constraints, and with only the latches that its
    /// goals need. It has all the inputs.
    pub system: System,
    /// The position of each of its latches in the problem's system.
    latches: Vec<usize>,
    pub promises: Vec<Promise>,
    pub wanted: Vec<usize>,
    /// The wanted goals that are neither reached nor known to be unreachable.
    pub open: Vec<usize>,
    pub is_reached: Vec<bool>,
    pub runs: Vec<Run>,
    pub points: Vec<Point>,
    /// The work of evaluating one step.
    pub step_cost: u64,
    evaluator: Evaluator,
    pub walker: Walker,
    pub random: Random,
    pub walks: usize,
}

/// What the new steps of a run have done.
#[derive(Default)]
struct Stretch {
    hits: Vec<Hit>,
    /// The states around the steps that have reached something new, each with the steps before it.
    states: Vec<(usize, Vec<Value>)>,
}

impl Pool {
    pub fn new(problem: &Problem, count: usize, budget: &Budget) -> Pool {
        let mut system = problem.system.clone();
        system.properties.truncate(count);
        prefer(&mut system, &problem.preferred, budget);
        let fulfilments = problem.prophecies.iter().map(|own| own.fulfilment);
        let in_cone = system.cone(system.properties.iter().copied().chain(fulfilments));
        let is_needed = |&at: &usize| in_cone[system.latches[at].state.index()];
        let latches: Vec<usize> = (0..system.latches.len()).filter(is_needed).collect();
        system.latches.retain(|latch| in_cone[latch.state.index()]);
        let promise = |own: &Prophecy| Promise {
            input: system
                .inputs
                .iter()
                .position(|&input| input == own.guess)
                .expect("a guess is an input"),
            fulfilment: own.fulfilment,
        };
        Pool {
            promises: problem.prophecies.iter().map(promise).collect(),
            walker: Walker::new(&mut system, Term::TRUE),
            system,
            latches,
            wanted: problem.wanted.clone(),
            open: problem.wanted.clone(),
            is_reached: vec![false; count],
            runs: Vec::new(),
            points: vec![Point { run: 0, steps: 0, state: Vec::new(), tried: 0 }],
            step_cost: 20 + 4 * in_cone.iter().filter(|&&used| used).count() as u64,
            evaluator: Evaluator::default(),
            random: Random::new(1),
            walks: 0,
        }
    }

    /// A trace of the problem's system, as one of this system.
    pub fn narrowed(&self, trace: Trace) -> Trace {
        let initial = self.latches.iter().map(|&at| trace.initial[at].clone()).collect();
        Trace { initial, ..trace }
    }

    /// The fewest and shortest runs that are found to reach what all do, as traces of `whole`.
    /// Shortening them may take this much `work`.
    pub fn into_runs(mut self, whole: &System, work: u64, budget: &Budget) -> Vec<Trace> {
        let mut runs = Vec::new();
        let mut is_served = vec![false; self.is_reached.len()];
        // There may be no time to confirm a long run, so no goal that a short one reaches rests on it.
        for longest in [budget.tuning().cover_longest_short_test as usize, usize::MAX] {
            let is_new = |hit: &&Hit| hit.steps <= longest && !is_served[hit.goal];
            let new = |run: &Run| run.hits.iter().filter(is_new).copied().collect();
            let hits: Vec<Vec<Hit>> = self.runs.iter().map(new).collect();
            let slices: Vec<&[Hit]> = hits.iter().map(Vec::as_slice).collect();
            let start = |Kept { run, steps }| {
                let mut trace = self.runs[run].trace.clone();
                trace.steps.truncate(steps);
                let hits = hits[run].iter().filter(|hit| hit.steps <= steps).copied().collect();
                Run { trace, hits }
            };
            let mut kept: Vec<Run> =
                minimise(&slices, is_served.len()).into_iter().map(start).collect();
            // A stop only leaves them longer.
            _ = self.shorten(&mut kept, work, budget);
            kept.iter().flat_map(|run| &run.hits).for_each(|hit| is_served[hit.goal] = true);
            runs.append(&mut kept);
        }
        runs.retain(|run| !run.hits.is_empty());
        runs.into_iter().map(|run| run.trace.widened(&self.system, whole)).collect()
    }

    /// Those of the `sought` goals that `trace` reaches from the start. Its guesses are made anew.
    pub fn hits(
        &mut self,
        trace: &mut Trace,
        sought: Vec<usize>,
        budget: &Budget,
    ) -> Result<Vec<Hit>, Stop> {
        budget.spend((trace.steps.len() * (10 + self.system.inputs.len())) as u64)?;
        let state = trace.initial.clone();
        Ok(self.follow(trace, 0, state, sought, budget)?.hits)
    }

    /// Takes the steps of `trace` from a point, and keeps them as far as they reach something new.
    /// The rest of `trace` counts only at the start. Says whether anything was new.
    pub fn add(&mut self, from: usize, mut trace: Trace, budget: &Budget) -> Result<bool, Stop> {
        let point = &self.points[from];
        let parent = point.run;
        let offset = point.steps;
        let mut hits = Vec::new();
        let mut state = trace.initial.clone();
        if from != START {
            let run = &self.runs[parent];
            hits.extend(run.hits.iter().filter(|hit| hit.steps <= offset));
            trace.initial = run.trace.initial.clone();
            trace.functions = run.trace.functions.clone();
            state = point.state.clone();
        }
        let mut is_known = vec![false; self.is_reached.len()];
        hits.iter().for_each(|hit: &Hit| is_known[hit.goal] = true);
        let sought = self.wanted.iter().copied().filter(|&goal| !is_known[goal]).collect();
        let stretch = self.follow(&mut trace, offset, state, sought, budget)?;
        let new = stretch.hits.iter().filter(|hit| !self.is_reached[hit.goal]);
        let Some(length) = new.map(|hit| hit.steps).max() else { return Ok(false) };

        trace.steps.truncate(length - offset);
        hits.extend(stretch.hits.into_iter().filter(|hit| hit.steps <= length));
        hits.iter().for_each(|hit| self.is_reached[hit.goal] = true);
        self.open.retain(|&goal| !self.is_reached[goal]);
        let run = if from != START && self.runs[parent].trace.steps.len() == offset {
            self.runs[parent].trace.steps.append(&mut trace.steps);
            self.runs[parent].hits = hits;
            parent
        } else {
            if from != START {
                budget.spend((offset * (10 + self.system.inputs.len())) as u64)?;
                trace.steps.splice(0..0, self.runs[parent].trace.steps[..offset].iter().cloned());
            }
            self.runs.push(Run { trace, hits });
            self.runs.len() - 1
        };
        let mut last = offset;
        for (steps, state) in stretch.states {
            if steps > last {
                self.points.push(Point { run, steps, state, tried: 0 });
                last = steps;
            }
        }
        Ok(true)
    }

    /// Evaluates the steps of `trace` from `state`, which comes after `offset` others, for as long
    /// as they are allowed.
    fn follow(
        &mut self,
        trace: &mut Trace,
        offset: usize,
        mut state: Vec<Value>,
        mut sought: Vec<usize>,
        budget: &Budget,
    ) -> Result<Stretch, Stop> {
        let model = Model { functions: trace.functions.clone(), ..Model::default() };
        let Pool { system, evaluator, promises, is_reached, .. } = self;
        let terms = &system.terms;
        let mut stretch = Stretch::default();
        let mut window = VecDeque::new();
        let mut steps = offset;
        let starts_irrational = trace.initial.iter().any(Value::is_irrational);
        for inputs in &trace.steps {
            budget.spend(self.step_cost)?;
            system.load_step(evaluator, steps == 0, &state, inputs);
            let is_allowed =
                system.constraints.iter().all(|own| evaluator.holds(terms, &model, own.holds));
            let next: Vec<Value> = system
                .latches
                .iter()
                .map(|latch| evaluator.value(terms, &model, latch.next))
                .collect();
            let fails = |goal: &mut usize| {
                promises.is_empty() && !evaluator.holds(terms, &model, system.properties[*goal])
            };
            let reached: Vec<usize> = sought.extract_if(.., fails).collect();
            let is_irrational = starts_irrational || inputs.iter().any(Value::is_irrational);
            if !is_allowed || is_irrational || evaluator.is_uncertain() {
                break;
            }
            steps += 1;
            if reached.iter().any(|&goal| !is_reached[goal]) {
                stretch.states.extend([(steps - 1, state.clone()), (steps, next.clone())]);
            }
            stretch.hits.extend(reached.into_iter().map(|goal| Hit { goal, steps }));
            let before = std::mem::replace(&mut state, next);
            if !promises.is_empty() {
                window.push_front(before);
                window.truncate(LONGEST_PROMISE);
            }
        }
        if window.is_empty() {
            return Ok(stretch);
        }

        // From the last step back, each guess is made as true as it can be.
        stretch.states.push((steps, state));
        let mut guesses = vec![Value::Bool(false); promises.len()];
        for (state, step) in window.into_iter().zip((offset..steps).rev()) {
            budget.spend(self.step_cost)?;
            let inputs = &mut trace.steps[step - offset];
            promises.iter().zip(guesses).for_each(|(own, guess)| inputs[own.input] = guess);
            system.load_step(evaluator, step == 0, &state, inputs);
            guesses =
                promises.iter().map(|own| evaluator.value(terms, &model, own.fulfilment)).collect();
            let fails =
                |goal: &mut usize| !evaluator.holds(terms, &model, system.properties[*goal]);
            let reached: Vec<usize> = sought.extract_if(.., fails).collect();
            if reached.iter().any(|&goal| !is_reached[goal]) {
                stretch.states.push((step, state));
            }
            stretch.hits.extend(reached.into_iter().map(|goal| Hit { goal, steps }));
        }
        stretch.states.reverse();
        Ok(stretch)
    }
}

/// Adds as many of the `conditions` to the constraints as are soon found to leave a short run.
fn prefer(system: &mut System, conditions: &[Term], budget: &Budget) {
    let conditions: Vec<Term> =
        conditions.iter().copied().filter(|&own| own != Term::FALSE).collect();
    if conditions.is_empty() {
        return;
    }
    let mut scratch = system.clone();
    let mut search = || {
        let mut run = Unrolling::new(Origin::Start);
        let mut solver = Solver::new();
        let allowed = (0..SHORT_RUN).map(|step| run.constraint_at(&mut scratch, step, budget));
        let mut assumptions: Vec<Term> = allowed.collect::<Result<_, _>>()?;
        for &holds in &conditions {
            let known = assumptions.len();
            assumptions.extend((0..SHORT_RUN).map(|step| run.at(&mut scratch, step, holds)));
            match solver.check(&mut scratch.terms, &assumptions, budget)? {
                Answer::Sat => {
                    system.constraints.push(Constraint { holds, origin: Span::default() })
                }
                Answer::Unsat => assumptions.truncate(known),
            }
        }
        Ok(())
    };
    _ = budget.limited(budget.tuning().cover_first_round, &mut search);
}
