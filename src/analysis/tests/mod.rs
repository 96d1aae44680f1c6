//! Random programs: the lowered system against the simulator, and each engine against a search of
//! all states.

mod certificates;
mod finite;
mod games;
mod generate;
mod subsets;
mod work;

use std::time::Duration;

use super::{CheckOptions, LoadOptions, Model, Verdict};
use crate::budget::Budget;
use crate::collections::Set;
use crate::lustre::{self, Instances, Lowered, RuntimeChecks, Site};
use crate::mc::Engine;
use crate::random::Random;
use crate::system::{System, Trace};
use crate::term::{self, Evaluator, Op, Rational, Sort, Term, Value};
use generate::Generator;

fn load(text: &str, options: &LoadOptions) -> Model {
    let loaded = Model::load("random.lus", text.into(), options, &Budget::unlimited());
    loaded.unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The main node's call tree, all its checks, and their system.
fn lower(model: &Model) -> (Instances, Vec<Site>, Lowered) {
    let program = &model.core.program;
    let goal = model.core.goals.iter().find(|goal| !goal.is_mode_check).unwrap();
    let instances = Instances::new(program, goal.root);
    let checks = |instance: usize| 0..program.nodes[instances[instance].node].checks.len();
    let sites: Vec<Site> =
        (0..instances.len()).flat_map(|at| checks(at).map(move |check| (at, check))).collect();
    let lowered = lustre::lower(program, &instances, &sites, &Budget::unlimited()).unwrap();
    (instances, sites, lowered)
}

/// What one step of a system gives.
struct Step {
    is_allowed: bool,
    properties: Vec<bool>,
    next: Vec<Value>,
}

fn step(
    system: &System,
    functions: &term::Model,
    is_first: bool,
    state: &[Value],
    inputs: &[Value],
) -> Step {
    let mut evaluator = Evaluator::default();
    evaluator.assign(system.first, Value::Bool(is_first));
    let variables = system.latches.iter().map(|latch| &latch.state).chain(&system.inputs);
    for (&variable, value) in variables.zip(state.iter().chain(inputs)) {
        evaluator.assign(variable, value.clone());
    }
    let mut value = |term| evaluator.value(&system.terms, functions, term);
    Step {
        is_allowed: system.constraints.iter().all(|constraint| value(constraint.holds).is_true()),
        properties: system.properties.iter().map(|&property| value(property).is_true()).collect(),
        next: system.latches.iter().map(|latch| value(latch.next)).collect(),
    }
}

/// The values to try for a term: all of them, if it is Boolean or an enumeration.
fn domain(system: &mut System, term: Term) -> Vec<Value> {
    let numbers = |range: std::ops::Range<i64>, scale: i64| {
        range.map(|n| Value::Number(&Rational::from(n) / &scale.into())).collect()
    };
    match system.terms.sort(term) {
        Sort::Bool => vec![Value::Bool(false), Value::Bool(true)],
        Sort::BitVec(width) => numbers(0..1 << width, 1),
        Sort::Real => numbers(-6..7, 4),
        _ => {
            let is_confined_below = |&count: &i64| {
                let count = system.terms.integer(count);
                let confined = system.terms.less(term, count);
                system.constraints.iter().any(|constraint| constraint.holds == confined)
            };
            numbers([2, 3].into_iter().find(is_confined_below).map_or(-2..5, |count| 0..count), 1)
        }
    }
}

fn random_trace(system: &mut System, steps: usize, random: &mut Random) -> Trace {
    let (latches, inputs) = (system.latches.clone(), system.inputs.clone());
    let mut trace = Trace {
        initial: latches
            .iter()
            .map(|latch| random.pick(&domain(system, latch.state)).clone())
            .collect(),
        ..Trace::default()
    };
    let domains: Vec<_> = inputs.iter().map(|&input| domain(system, input)).collect();
    trace.steps = (0..steps)
        .map(|_| domains.iter().map(|values| random.pick(values).clone()).collect())
        .collect();
    let roots = latches.iter().map(|latch| latch.next).chain(system.properties.iter().copied());
    for term in system.terms.subterms(roots.chain(system.constraints.iter().map(|c| c.holds))) {
        if let Op::Apply(function) = system.terms.op(term) {
            for argument in -2..5_i64 {
                let point = (function, vec![Value::Number(argument.into())]);
                trace.functions.insert(point, Value::Number(random.between(-2, 2).into()));
            }
        }
    }
    trace
}

#[test]
fn the_lowered_system_agrees_with_the_simulator() {
    let runtime_checks =
        RuntimeChecks { overflow: true, division: true, bounds: true, domain: true };
    let (mut held, mut failed) = (0, 0);
    for seed in 0..300 {
        let text = Generator::whole_language(seed);
        let compositional = seed % 4 == 0;
        let model =
            load(&text, &LoadOptions { runtime_checks, compositional, ..LoadOptions::default() });
        let (instances, sites, mut lowered) = lower(&model);
        let trace = random_trace(&mut lowered.system, 10, &mut Random::new(seed));
        let scenario = lowered.scenario(&model.core.program, &instances, &trace);
        let run =
            lustre::simulate(&model.core.program, &instances, &scenario, &[], &Budget::unlimited());
        let run = run.unwrap_or_else(|failure| panic!("{failure:?}\n{text}"));
        let functions =
            term::Model { functions: trace.functions.clone(), ..term::Model::default() };
        let mut state = trace.initial.clone();
        for (number, inputs) in trace.steps.iter().enumerate() {
            let found = step(&lowered.system, &functions, number == 0, &state, inputs);
            let is_allowed = run.broken_constraints.iter().all(|broken| broken.1 != number);
            assert_eq!(found.is_allowed, is_allowed, "seed {seed}, step {number}\n{text}");
            for (&site, holds) in sites.iter().zip(found.properties) {
                let fails = run.failed_checks.contains(&(site, number));
                assert_ne!(holds, fails, "seed {seed}, step {number}, check {site:?}\n{text}");
                *(if holds { &mut held } else { &mut failed }) += 1;
            }
            state = found.next;
        }
    }
    assert!(held > 10_000 && failed > 10_000, "{held} held, {failed} failed");
}

/// The length of a shortest counterexample to the only property, by breadth-first search.
fn shortest_counterexample(system: &mut System) -> Option<usize> {
    let mut choices = vec![Vec::new()];
    for input in system.inputs.clone() {
        let values = domain(system, input);
        let extend = |choice: &Vec<Value>| {
            values
                .iter()
                .map(|value| [&choice[..], std::slice::from_ref(value)].concat())
                .collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend).collect();
    }
    let start =
        system.latches.iter().map(|latch| Value::default_of(system.terms.sort(latch.state)));
    let (mut frontier, mut seen, mut length) = (vec![start.collect::<Vec<_>>()], Set::default(), 0);
    while !frontier.is_empty() {
        length += 1;
        for state in std::mem::take(&mut frontier) {
            for inputs in &choices {
                let found = step(system, &term::Model::default(), length == 1, &state, inputs);
                if found.is_allowed && !found.properties[0] {
                    return Some(length);
                }
                frontier.extend(
                    (found.is_allowed && seen.insert(found.next.clone())).then_some(found.next),
                );
            }
        }
    }
    None
}

#[test]
fn each_engine_agrees_with_explicit_search() {
    let (mut valid, mut deep) = (0, 0);
    for seed in 0..120 {
        let text = Generator::finite_state(seed);
        let model = load(&text, &LoadOptions::default());
        let shortest = shortest_counterexample(&mut lower(&model).2.system);
        let expected = if shortest.is_some() { Verdict::Falsifiable } else { Verdict::Valid };
        valid += usize::from(shortest.is_none());
        deep += usize::from(shortest > Some(2));
        for &engine in Engine::ALL {
            // The others need not end. They may stay undecided, but must not be wrong.
            let must_decide = engine == Engine::Ic3
                || (shortest.is_some() && matches!(engine, Engine::Bmc | Engine::Induction));
            let budget = if must_decide {
                Budget::unlimited()
            } else {
                Budget::with_timeout(Duration::from_millis(10))
            };
            let options = CheckOptions { engines: vec![engine], ..CheckOptions::default() };
            let found = &model.check(&options, &budget, &mut |_| {})[0];
            if must_decide || !matches!(found.verdict, Verdict::Unknown(_)) {
                assert_eq!(found.verdict, expected, "seed {seed}, {engine:?}\n{text}");
            }
            if engine == Engine::Bmc {
                assert_eq!(
                    found.trace.as_ref().map(|trace| trace.steps),
                    shortest,
                    "seed {seed}\n{text}"
                );
            }
        }
    }
    assert!(valid >= 10 && deep >= 10, "{valid} valid, {deep} with long counterexamples");
}
