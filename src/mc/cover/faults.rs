//! Finds runs on which faults change an output, where the given runs do not show them.
//!
//! Each fault is first simulated on every run, over the steps at which it is active or has left a
//! trace in the state. If it goes unseen, the engines look for a difference between the system and
//! a copy of the part that the fault can touch.

use std::sync::Arc;

use crate::budget::{Budget, Stop};
use crate::mc::{Options, Verdict, verdict};
use crate::system::{Latch, System, Trace};
use crate::term::{Evaluator, Model, Substitution, Term, Value};

/// The work for each fault grows so many times from the first round to the second.
const SECOND_ROUND: u64 = 16;

#[derive(Clone, Copy)]
pub struct Fault {
    /// An input, which is true at every step if the fault is there, and else false.
    pub switch: Term,
    /// Whether the fault would make a difference within a step of the sound system.
    pub activation: Term,
    /// Whether it is likely to be seen on some run, and so is sought first.
    pub is_promising: bool,
}

/// A scalar of an output, and whether it is there to be seen.
#[derive(Clone, Copy)]
pub struct Observation {
    pub value: Term,
    pub is_present: Term,
}

/// A step of the sound system.
struct Sample {
    state: Vec<Value>,
    outputs: Vec<Option<Value>>,
    /// By fault that is still unseen.
    is_active: Vec<bool>,
}

struct Hunt<'a> {
    system: &'a System,
    faults: &'a [Fault],
    observations: &'a [Observation],
    unseen: Vec<usize>,
    evaluator: Evaluator,
    step_cost: u64,
}

/// Further runs, each of which shows a fault that those before it do not. Of the `system`, only the
/// latches and the constraints count. A stop only cuts the list short.
pub fn reveal(
    system: &System,
    faults: &[Fault],
    observations: &[Observation],
    runs: &[Trace],
    options: &Options,
    budget: &Budget,
) -> Vec<Trace> {
    let mut hunt = Hunt {
        system,
        faults,
        observations,
        unseen: (0..faults.len()).collect(),
        evaluator: Evaluator::default(),
        step_cost: 20 + 2 * system.terms.len() as u64,
    };
    let mut found = Vec::new();
    let search = || {
        runs.iter().try_for_each(|run| hunt.simulate(run, budget).map(drop))?;
        hunt.search(options, &mut found, budget)
    };
    _ = budget.limited(budget.tuning().cover_faults_work, search);
    found
}

impl Hunt<'_> {
    fn search(
        &mut self,
        options: &Options,
        found: &mut Vec<Trace>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let least = budget.tuning().cover_first_round.max(100 * self.step_cost);
        for work in [least, least.saturating_mul(SECOND_ROUND)] {
            let mut faults = self.unseen.clone();
            faults.sort_by_key(|&fault| !self.faults[fault].is_promising);
            for fault in faults {
                if !self.unseen.contains(&fault) {
                    continue;
                }
                let pair = self.side_by_side(fault, budget)?;
                match budget.limited(work, || Ok(verdict(&pair, options, budget)))? {
                    Some(Verdict::Falsified(trace)) => {
                        let trace = self.of_sound_system(Arc::unwrap_or_clone(trace));
                        if self.simulate(&trace, budget)? {
                            found.push(trace);
                        }
                    }
                    Some(Verdict::Valid) => {}
                    _ => continue,
                }
                self.unseen.retain(|&other| other != fault);
            }
        }
        Ok(())
    }

    /// A run of two systems side by side, as a run of the first.
    fn of_sound_system(&self, mut trace: Trace) -> Trace {
        trace.initial.truncate(self.system.latches.len());
        trace
    }

    /// Evaluates one step, with `fault` if there is one.
    fn step(&mut self, run: &Trace, step: usize, state: &[Value], fault: Option<usize>) {
        self.system.load_step(&mut self.evaluator, step == 0, state, &run.steps[step]);
        for (position, own) in self.faults.iter().enumerate() {
            self.evaluator.assign(own.switch, Value::Bool(fault == Some(position)));
        }
    }

    /// The outputs of the step that was loaded last, and the state after it.
    fn results(&mut self, model: &Model) -> (Vec<Option<Value>>, Vec<Value>) {
        let mut value = |term| self.evaluator.value(&self.system.terms, model, term);
        let output = |own: &Observation| value(own.is_present).is_true().then(|| value(own.value));
        let outputs = self.observations.iter().map(output).collect();
        (outputs, self.system.latches.iter().map(|latch| value(latch.next)).collect())
    }

    /// Removes the faults that `run` shows from the unseen ones, and says whether there are any.
    fn simulate(&mut self, run: &Trace, budget: &Budget) -> Result<bool, Stop> {
        if run.steps.iter().flatten().chain(&run.initial).any(Value::is_irrational) {
            return Ok(false);
        }
        let model = Model { functions: run.functions.clone(), ..Model::default() };
        let mut samples = Vec::new();
        let mut state = run.initial.clone();
        for step in 0..run.steps.len() {
            budget.spend(self.step_cost)?;
            self.step(run, step, &state, None);
            let is_active = |&fault: &usize| {
                self.evaluator.holds(&self.system.terms, &model, self.faults[fault].activation)
            };
            let is_active = self.unseen.iter().map(is_active).collect();
            let (outputs, next) = self.results(&model);
            samples.push(Sample { state: std::mem::replace(&mut state, next), outputs, is_active });
        }
        let before = std::mem::take(&mut self.unseen);
        for (position, &fault) in before.iter().enumerate() {
            let mut own_state: Option<Vec<Value>> = None;
            let mut is_seen = false;
            for (step, sample) in samples.iter().enumerate() {
                own_state.take_if(|state| *state == sample.state);
                if own_state.is_none() && !sample.is_active[position] {
                    continue;
                }
                budget.spend(self.step_cost)?;
                self.step(run, step, own_state.as_ref().unwrap_or(&sample.state), Some(fault));
                let (outputs, next) = self.results(&model);
                let mut pairs = outputs.iter().zip(&sample.outputs);
                is_seen = pairs.any(|(a, b)| a.is_some() && b.is_some() && a != b);
                let is_huge = |value: &Value| {
                    value.number().bits() > budget.tuning().simulate_largest_value_bits
                };
                if is_seen || next.iter().any(is_huge) {
                    break;
                }
                own_state = Some(next);
            }
            self.unseen.extend((!is_seen).then_some(fault));
        }
        Ok(self.unseen.len() < before.len())
    }

    /// The sound system, followed by copies of the latches that `fault` can change. Its property is
    /// that the outputs agree.
    fn side_by_side(&self, fault: usize, budget: &Budget) -> Result<System, Stop> {
        budget.spend(30 * self.step_cost)?;
        let mut pair = self.system.clone();
        let mut sound = Substitution::default();
        let mut faulty = Substitution::default();
        for (position, own) in self.faults.iter().enumerate() {
            sound.bind(own.switch, Term::FALSE);
            faulty.bind(own.switch, (position == fault).into());
        }
        let touched = self.touched_latches(self.faults[fault].switch, budget)?;
        let mut copies = Vec::new();
        for latch in &touched {
            copies.push(pair.terms.variable(pair.terms.sort(latch.state)));
            faulty.bind(latch.state, copies[copies.len() - 1]);
        }
        let System { terms, latches, constraints, properties, .. } = &mut pair;
        let constraints = constraints.iter_mut().map(|own| &mut own.holds);
        for root in latches.iter_mut().map(|own| &mut own.next).chain(constraints) {
            *root = sound.apply(terms, *root);
        }
        for (latch, state) in touched.iter().zip(copies) {
            latches.push(Latch { state, next: faulty.apply(terms, latch.next) });
        }
        let mut agreements = Vec::new();
        for &Observation { value, is_present } in self.observations {
            let [present, values] =
                [is_present, value].map(|own| [sound.apply(terms, own), faulty.apply(terms, own)]);
            let are_present = terms.all(present);
            let are_equal = terms.equal(values[0], values[1]);
            agreements.push(terms.implies(are_present, are_equal));
        }
        *properties = vec![terms.all(agreements)];
        Ok(pair)
    }

    /// The latches whose values depend on `switch`.
    fn touched_latches(&self, switch: Term, budget: &Budget) -> Result<Vec<Latch>, Stop> {
        let terms = &self.system.terms;
        let mut depends = vec![false; terms.len()];
        depends[switch.index()] = true;
        let mut touched = Vec::new();
        loop {
            budget.spend(self.step_cost)?;
            // A term's arguments are older than it.
            for node in 0..terms.len() {
                depends[node] |=
                    terms.args(Term::from_index(node)).iter().any(|a| depends[a.index()]);
            }
            let known = touched.len();
            for latch in &self.system.latches {
                if depends[latch.next.index()]
                    && !std::mem::replace(&mut depends[latch.state.index()], true)
                {
                    touched.push(*latch);
                }
            }
            if touched.len() == known {
                return Ok(touched);
            }
        }
    }
}
