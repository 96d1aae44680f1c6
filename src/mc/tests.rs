//! Every engine against explicit-state search on random systems, and wrong proofs against the
//! recheck.

use std::time::Duration;

use super::recheck::{Proof, first_fault};
use super::worker::Worker;
use super::*;
use crate::collections::Set;
use crate::smt::Solver;
use crate::source::Span;
use crate::system::{Constraint, Latch, Trace};
use crate::term::generate::Generator;
use crate::term::{Evaluator, Model, Sort, Substitution, Term, Value};

/// Two Boolean inputs, two Boolean latches, and two integer latches that stay in `-3..=3`.
pub fn random_system(seed: u64) -> System {
    let mut source = Generator::new(
        seed,
        &[Sort::Bool, Sort::Bool, Sort::Bool, Sort::Bool, Sort::Int, Sort::Int],
    );
    let (first, variables) = (source.terms.variable(Sort::Bool), source.variables.clone());
    let [low, zero, one, high] = [-3, 0, 1, 3].map(|n| source.terms.integer(n));
    let mut initialised = Substitution::default();
    let mut latches = Vec::new();
    for &state in &variables[2..] {
        let is_flag = source.terms.sort(state) == Sort::Bool;
        initialised
            .bind(state, source.terms.ite(first, if is_flag { Term::FALSE } else { zero }, state));
        let (condition, other) = (source.formula(1), source.number(Sort::Int, 1));
        let terms = &mut source.terms;
        let next = if is_flag {
            condition
        } else {
            let successor = terms.add(state, one);
            let wanted = terms.ite(condition, successor, other);
            let bounds = [terms.at_most(low, wanted), terms.at_most(wanted, high)];
            let fits = terms.all(bounds);
            terms.ite(fits, wanted, state)
        };
        latches.push(Latch { state, next });
    }
    let mut likely = |count| {
        let parts: Vec<Term> = (0..count).map(|_| source.formula(1)).collect();
        let formula = source.terms.any(parts);
        initialised.apply(&mut source.terms, formula)
    };
    let constraints = vec![Constraint { holds: likely(3), origin: Span::default() }];
    let properties = vec![likely(2), likely(3), likely(4)];
    latches
        .iter_mut()
        .for_each(|latch| latch.next = initialised.apply(&mut source.terms, latch.next));
    System {
        terms: source.terms,
        first,
        latches,
        inputs: variables[..2].to_vec(),
        constraints,
        properties,
    }
}

/// If the step is allowed: whether each property holds in it, and the next state.
pub fn take_step(
    system: &System,
    is_first: bool,
    state: &[Value],
    inputs: &[Value],
) -> Option<(Vec<bool>, Vec<Value>)> {
    let mut model = Model::default();
    model.variables.insert(system.first, Value::Bool(is_first));
    model
        .variables
        .extend(system.latches.iter().map(|latch| latch.state).zip(state.iter().cloned()));
    model.variables.extend(system.inputs.iter().copied().zip(inputs.iter().cloned()));
    let mut evaluator = Evaluator::default();
    let mut value = |term| evaluator.value(&system.terms, &model, term);
    system.constraints.iter().all(|constraint| value(constraint.holds).is_true()).then(|| {
        let truths = system.properties.iter().map(|&property| value(property).is_true()).collect();
        (truths, system.latches.iter().map(|latch| value(latch.next)).collect())
    })
}

/// For each property, the length of the shortest run that refutes it.
fn shortest_failures(system: &System) -> Vec<Option<usize>> {
    let mut failures = vec![None; system.properties.len()];
    let start =
        system.latches.iter().map(|latch| Value::default_of(system.terms.sort(latch.state)));
    let (mut layer, mut seen, mut length) = (vec![start.collect::<Vec<_>>()], Set::default(), 0);
    while !layer.is_empty() {
        length += 1;
        for state in std::mem::take(&mut layer) {
            for inputs in (0..4).map(|bits| [bits & 1 == 1, bits & 2 == 2].map(Value::Bool)) {
                let Some((truths, next)) = take_step(system, length == 1, &state, &inputs) else {
                    continue;
                };
                for (failure, _) in failures.iter_mut().zip(truths).filter(|(_, holds)| !holds) {
                    failure.get_or_insert(length);
                }
                layer.extend(seen.insert(next.clone()).then_some(next));
            }
        }
    }
    failures
}

fn refutes(system: &System, trace: &Trace, property: usize) -> bool {
    let (mut state, mut holds) = (trace.initial.clone(), true);
    for (step, inputs) in trace.steps.iter().enumerate() {
        let (truths, next) = take_step(system, step == 0, &state, inputs).expect("an allowed step");
        (state, holds) = (next, truths[property]);
    }
    !holds
}

fn outcomes(system: &System, engines: &[Engine], jobs: usize) -> Vec<(usize, Outcome)> {
    let mut found = Vec::new();
    check(
        system,
        &Options { engines: engines.to_vec(), jobs, ..Options::default() },
        &Budget::unlimited(),
        &mut |event| {
            if let Event::Decided(property, outcome) = event {
                found.push((property, outcome));
            }
        },
    );
    assert_eq!(found.len(), system.properties.len());
    found
}

/// Returns how many properties were proved and how many refuted.
fn compare_with_explicit_search(
    engines: &[Engine],
    jobs: usize,
    is_complete: bool,
) -> (usize, usize) {
    let (mut proved, mut refuted) = (0, 0);
    for seed in 0..150 {
        let mut system = random_system(seed);
        if matches!(engines, [Engine::Bmc | Engine::Simulation]) {
            // These would search for ever on a valid property, and simulation on a rare failure.
            let mut failures = shortest_failures(&system).into_iter();
            system.properties.retain(|_| failures.next().flatten().is_some());
        }
        let failures = shortest_failures(&system);
        for (property, Outcome { verdict, engine, depth }) in outcomes(&system, engines, jobs) {
            match verdict {
                Verdict::Valid => {
                    assert_eq!(failures[property], None, "seed {seed}");
                    proved += 1;
                }
                Verdict::Falsified(trace) => {
                    assert!(refutes(&system, &trace, property), "seed {seed}");
                    assert!(
                        engine != Some(Engine::Bmc) || failures[property] == Some(depth),
                        "seed {seed}"
                    );
                    refuted += 1;
                }
                Verdict::Unknown(stop) => assert!(!is_complete, "seed {seed}: {stop}"),
                Verdict::InternalError(fault) => panic!("seed {seed}: {fault}"),
            }
        }
    }
    (proved, refuted)
}

#[test]
fn complete_engines_agree_with_explicit_search() {
    for engines in [&[Engine::Induction][..], &[Engine::Ic3], &[Engine::Ic3ia], Engine::ALL] {
        let (proved, refuted) = compare_with_explicit_search(engines, 2, true);
        assert!(proved > 100 && refuted > 100, "both verdicts are common: {proved}, {refuted}");
    }
}

#[test]
fn one_sided_engines_agree_with_explicit_search() {
    assert!(compare_with_explicit_search(&[Engine::Bmc], 1, true).1 > 100);
    assert!(compare_with_explicit_search(&[Engine::Simulation], 1, true).1 > 100);
    assert!(compare_with_explicit_search(&[Engine::Invariants], 1, false).0 > 100);
    let (proved, refuted) = compare_with_explicit_search(&[Engine::Localisation], 1, false);
    assert!(proved > 50 && refuted > 50, "{proved} proved, {refuted} refuted");
}

#[test]
fn one_job_gives_the_same_outcomes_every_time() {
    for system in (0..40).map(random_system) {
        let run = || {
            format!(
                "{:?}",
                outcomes(&system, &[Engine::Ic3, Engine::Invariants, Engine::Simulation], 1)
            )
        };
        assert_eq!(run(), run());
    }
}

#[test]
fn the_recheck_rejects_every_proof_of_a_false_property() {
    let (budget, mut rejected) = (Budget::unlimited(), 0);
    for mut system in (0..150).map(random_system) {
        let failures = shortest_failures(&system);
        for property in (0..failures.len()).filter(|&property| failures[property].is_some()) {
            let claim = system.properties[property];
            for depth in 0..4 {
                // Once on its own, and once as a lemma that makes the next proof trivial.
                let mut proofs = [depth, 0].map(|depth| Proof::new(vec![claim], depth));
                for count in 1..=2 {
                    assert!(
                        first_fault(&mut system, &mut proofs[..count], 0, &Solver::new, &budget)
                            .unwrap()
                            .is_some()
                    );
                    rejected += 1;
                }
            }
        }
    }
    assert!(rejected > 800);
}

#[test]
fn smoothing_keeps_a_counterexample_and_removes_needless_changes() {
    let changes = |trace: &Trace| trace.steps.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let (mut before, mut after) = (0, 0);
    for system in (0..150).map(random_system) {
        for (property, outcome) in outcomes(&system, &[Engine::Ic3], 1) {
            if let Verdict::Falsified(trace) = outcome.verdict {
                let smoothed = smooth(
                    &system,
                    property,
                    &system.inputs,
                    Trace::clone(&trace),
                    &Budget::unlimited(),
                );
                assert!(refutes(&system, &smoothed, property));
                (before, after) = (before + changes(&trace), after + changes(&smoothed));
            }
        }
    }
    assert!(after < before, "{after} changes remain of {before}");
}

type Started = Result<Box<dyn worker::Search>, Stop>;

/// Runs one engine on a random system, and returns why it stopped and the verdicts it gave.
fn run_alone(start: fn(&mut Worker, &Budget) -> Started, budget: &Budget) -> (Stop, Vec<Event>) {
    let (sender, events) = mpsc::channel();
    let board = Arc::new(Board::new(random_system(0), &[], None, sender));
    let (tasks, mut reported) = (vec![Task::new(Engine::Bmc, 1, start)], Vec::new());
    let stop = race::run(tasks, &board, 1, budget, &events, &mut |event| reported.push(event));
    board.give_up(&Verdict::Unknown(stop));
    (stop, reported)
}

#[test]
fn a_run_ends_without_an_engine_that_ignores_its_budget() {
    let deaf = |worker: &mut Worker, _: &Budget| -> Started {
        while !worker.board.is_finished() {
            std::thread::sleep(Duration::from_millis(1));
        }
        Err(Stop::Cancelled)
    };
    assert_eq!(run_alone(deaf, &Budget::with_timeout(Duration::from_millis(5))).0, Stop::Timeout);
    let budget = Budget::unlimited();
    budget.interrupter().stop(Stop::Interrupted);
    assert_eq!(run_alone(deaf, &budget).0, Stop::Interrupted);
}

#[test]
fn an_engine_that_crashes_is_an_internal_error() {
    let (_, events) = run_alone(|_, _| panic!("a planted fault"), &Budget::unlimited());
    let is_error = |event: &&Event| {
        matches!(event, Event::Decided(_, Outcome { verdict: Verdict::InternalError(_), .. }))
    };
    assert_eq!(events.iter().filter(is_error).count(), random_system(0).properties.len());
}
