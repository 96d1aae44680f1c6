//! Adds tests that show a stuck condition at an output, where a suite does not yet.
//!
//! Observability follows one step's effect along one path. A real fault acts at every step and along
//! all paths, so its effects may cancel, or show only together. No status rests on this search.

use super::Status;
use super::generate::Flattened;
use super::ledger::Ledger;
use crate::budget::Budget;
use crate::lustre::coverage::Faulty;
use crate::lustre::{self, Scenario, Site};
use crate::mc::Options;
use crate::mc::cover::{self, Fault, Observation};
use crate::system::Trace;
use crate::term::{Rational, Sort, Term, Value};

pub fn add_tests(ledger: &mut Ledger, faulty: &Faulty, options: &Options, budget: &Budget) {
    let program = &ledger.probed.program;
    let root = &program.nodes[faulty.root];
    let outputs: Vec<Site> = root.outputs.iter().map(|output| (0, output.index())).collect();
    let Ok(flat) = Flattened::new(program, faulty.root, &faulty.choices, &outputs, budget) else {
        return;
    };
    let system = &flat.lowered.system;
    let (checks, scalars) = system.properties.split_at(root.checks.len());
    let fault = |(position, &obligation): (usize, &usize)| Fault {
        switch: checks[faulty.switches.start + position],
        activation: checks[faulty.activations.start + position],
        is_promising: !matches!(ledger.otherwise[obligation], Status::Infeasible { .. }),
    };
    let faults: Vec<Fault> = faulty.obligations.iter().enumerate().map(fault).collect();
    let presence = root.outputs.iter().zip(&checks[faulty.sure_outputs.clone()]);
    let presence = presence.flat_map(|(&output, &is_present)| {
        std::iter::repeat_n(is_present, program.types.scalars(root.streams[output].ty))
    });
    let observation = |(&value, is_present)| Observation { value, is_present };
    let observations: Vec<Observation> = scalars.iter().zip(presence).map(observation).collect();
    let runs: Vec<Trace> = ledger.entries.iter().map(|own| flat.trace(&own.scenario)).collect();

    // A test must list its steps, and one that only shows a fault is not worth a million of them.
    let options = Options { reads_segments: false, ..options.clone() };
    for run in cover::reveal(system, &faults, &observations, &runs, &options, &budget.most()) {
        let entry = ledger.as_test(flat.scenario(&run), budget).ok();
        ledger.entries.extend(entry.filter(|entry| entry.scenario.steps == run.steps.len()));
    }
}

impl Flattened<'_> {
    /// A scenario of the call tree as a trace, in which functions with arguments are false or zero.
    fn trace(&self, scenario: &Scenario) -> Trace {
        let system = &self.lowered.system;
        let default = |variable: Term| Value::default_of(system.terms.sort(variable));
        let mut steps = vec![Vec::with_capacity(system.inputs.len()); scenario.steps];
        for ((_, position), inputs) in self.lowered.choice_scalars() {
            let values = self.choices.get(position).and_then(|site| scenario.choices.get(site));
            for (at, step) in steps.iter_mut().enumerate() {
                step.extend(self.scalars(values.and_then(|values| values.get(at)), inputs));
            }
        }
        debug_assert!(steps.iter().all(|step| step.len() == system.inputs.len()));
        let mut initial: Vec<Value> = system.latches.iter().map(|own| default(own.state)).collect();
        for ((function, _), value) in &scenario.functions {
            let states = self.lowered.constant_scalars(*function);
            for (state, scalar) in states.iter().zip(self.scalars(Some(value), states)) {
                if let Some(at) = system.latches.iter().position(|latch| latch.state == *state) {
                    initial[at] = scalar;
                }
            }
        }
        Trace { initial, steps, ..Trace::default() }
    }

    /// The values of the `variables` that hold `value`.
    fn scalars(&self, value: Option<&lustre::Value>, variables: &[Term]) -> Vec<Value> {
        let mut leaves = Vec::new();
        let mut pending = Vec::from_iter(value);
        while let Some(part) = pending.pop() {
            match part {
                lustre::Value::Compound(parts) => pending.extend(parts.iter().rev()),
                leaf => leaves.push(leaf),
            }
        }
        let scalar = |(at, &variable): (usize, &Term)| {
            let leaf = leaves.get(at).filter(|_| leaves.len() == variables.len());
            match (leaf, self.lowered.system.terms.sort(variable)) {
                (Some(leaf), Sort::Bool) => Value::Bool(leaf.is_true()),
                (Some(leaf), Sort::BitVec(width)) => {
                    Value::Number(leaf.number().rem_euclid(&Rational::power_of_two(width)))
                }
                (Some(leaf), Sort::Int | Sort::Real | Sort::Float(_)) => {
                    Value::Number(leaf.number().clone())
                }
                (_, sort) => Value::default_of(sort),
            }
        };
        variables.iter().enumerate().map(scalar).collect()
    }
}
