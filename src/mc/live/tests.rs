//! Liveness against explicit cycle search on random finite systems, the tableau against the
//! meaning of formulas, and wrong evidence against the recheck.

use super::graph::{Edge, components};
use super::*;
use crate::ltl::{Formula, Lasso};
use crate::mc::tests::{random_system, take_step};
use crate::random::Random;
use crate::source::Span;
use crate::system::Trace;
use crate::term::{Sort, Value};

fn options(engines: &[Engine]) -> Options {
    Options { engines: engines.to_vec(), jobs: 1, ..Options::default() }
}

/// Whether some cycle of reachable states has, for each condition, a step at which it holds.
fn has_fair_cycle(system: &System, conditions: &[Term]) -> bool {
    let system = System { properties: conditions.to_vec(), ..system.clone() };
    let start =
        system.latches.iter().map(|latch| Value::default_of(system.terms.sort(latch.state)));
    // State 0 is the one before the first step, which no step leads to.
    let (mut states, mut numbers) = (vec![start.collect::<Vec<_>>()], Map::default());
    let (mut edges, mut labels, mut source) = (Vec::new(), Vec::new(), 0);
    while source < states.len() {
        for bits in 0..1 << system.inputs.len() {
            let inputs: Vec<Value> =
                (0..system.inputs.len()).map(|i| Value::Bool(bits >> i & 1 == 1)).collect();
            let Some((truths, next)) = take_step(&system, source == 0, &states[source], &inputs)
            else {
                continue;
            };
            let target = *numbers.entry(next.clone()).or_insert_with(|| {
                states.push(next);
                states.len() - 1
            });
            edges.push((source, target));
            labels.push(truths);
        }
        source += 1;
    }
    // Emerson and Lei's fixpoint: states that can reach each condition, again and again.
    let mut fair = vec![true; states.len()];
    loop {
        let before = fair.clone();
        for condition in (0..conditions.len()).map(Some).chain([None]) {
            let mut reaches = vec![false; states.len()];
            let extends = |reaches: &[bool], edge: usize| {
                let ((from, to), holds) = (edges[edge], condition.is_none_or(|c| labels[edge][c]));
                !reaches[from] && fair[from] && fair[to] && (holds || reaches[to])
            };
            while let Some(edge) = (0..edges.len()).find(|&edge| extends(&reaches, edge)) {
                reaches[edges[edge].0] = true;
            }
            fair = reaches;
        }
        if fair == before {
            return fair[0];
        }
    }
}

#[test]
fn each_engine_agrees_with_cycle_search() {
    use Engine::*;
    for (engines, decides_valid, decides_false) in [
        (&[Ranking, Recurrence][..], false, false),
        (&[L2s], true, true),
        (&[KLiveness], true, false),
        (&[Lasso], false, true),
    ] {
        let mut decided = 0;
        for seed in 0..60 {
            let mut system = random_system(seed);
            let conditions: Vec<Term> =
                system.properties.drain(..).take(1 + seed as usize % 2).map(|p| !p).collect();
            let is_valid = !has_fair_cycle(&system, &conditions);
            if engines == [KLiveness] && !is_valid {
                continue;
            }
            match check(&system, &conditions, &[], &options(engines), &Budget::unlimited()) {
                Ok(decision) => {
                    assert_eq!(decision.evidence.is_proof(), is_valid, "{engines:?}, seed {seed}");
                    decided += 1;
                }
                Err(Undecided::Stopped(_))
                    if !(if is_valid { decides_valid } else { decides_false }) => {}
                Err(why) => panic!("{engines:?}, seed {seed}: {why:?}"),
            }
        }
        assert!(decided >= 10, "{engines:?} decided only {decided}");
    }
}

#[test]
fn random_formulas_agree_with_cycle_search() {
    let mut valid = 0;
    for seed in 0..80 {
        let mut system = random_system(seed);
        let atoms = [system.properties[0], system.inputs[0]];
        system.properties.clear();
        let formula = Formula::random(&mut Random::new(seed), 2, 3);
        let conditions = formula.add_violations(&mut system, &atoms, Span::default()).conditions;
        let decision =
            check(&system, &conditions, &[], &options(Engine::ALL), &Budget::unlimited()).unwrap();
        assert_eq!(
            decision.evidence.is_proof(),
            !has_fair_cycle(&system, &conditions),
            "seed {seed}"
        );
        valid += usize::from(decision.evidence.is_proof());
    }
    assert!((8..72).contains(&valid), "both verdicts are common: {valid}");
}

#[test]
fn the_tableau_accepts_exactly_the_words_that_violate_a_formula() {
    for seed in 0..500 {
        let mut random = Random::new(seed);
        let (length, loop_start) = (5_usize, random.below(5));
        let mut word =
            || Lasso { values: (0..length).map(|_| random.chance(50)).collect(), loop_start };
        let (words, mut system) = ([word(), word()], System::default());
        // One flag for each position of the word.
        let later: Vec<Term> =
            (0..length).map(|_| system.delay(|_, _| Term::FALSE).value).collect();
        let mut at = later.clone();
        at[0] = system.terms.or(system.first, later[0]);
        for position in 0..length {
            let sources = [position.checked_sub(1), (position == loop_start).then_some(length - 1)];
            system.latches[position].next =
                system.terms.any(sources.into_iter().flatten().map(|source| at[source]));
        }
        let atoms = words
            .each_ref()
            .map(|word| system.terms.any((0..length).filter(|&i| word.values[i]).map(|i| at[i])));
        let formula = Formula::random(&mut random, 2, 4);
        let conditions = formula.add_violations(&mut system, &atoms, Span::default()).conditions;
        assert_eq!(has_fair_cycle(&system, &conditions), !formula.holds_on(&words), "seed {seed}");
    }
}

#[test]
fn components_are_numbered_against_the_edges() {
    let edges = [(0, 1), (1, 2), (2, 1), (2, 3), (0, 4), (4, 3), (3, 3)];
    let edges =
        edges.map(|(source, target)| Edge { source, target, accepts: true, literals: Vec::new() });
    let number = components(5, &edges);
    assert!(edges.iter().all(|edge| number[edge.source] >= number[edge.target]));
    assert_eq!(number[1], number[2]);
    assert_eq!(number.iter().collect::<crate::collections::Set<_>>().len(), 4);
}

/// `x` starts at 5 and changes by `step`. Steps are accepting while it is positive.
fn counter(step: i64) -> (Problem, Term) {
    let mut system = System::default();
    let latch = system.add_latch(Sort::Int);
    let (x, terms) = (system.latches[latch].state, &mut system.terms);
    let [zero, five, step] = [0, 5, step].map(|n| terms.integer(n));
    let (moved, positive) = (terms.add(x, step), terms.less(zero, x));
    system.latches[latch].next = terms.ite(system.first, five, moved);
    (Problem::new(&system, &[positive], &[], &options(Engine::ALL)), x)
}

#[test]
fn the_recheck_accepts_only_right_evidence() {
    let run = |steps| Trace {
        initial: vec![Value::default_of(Sort::Int)],
        steps: vec![Vec::new(); steps],
        ..Trace::default()
    };
    for step in [-1, 0, 1] {
        let (mut problem, x) = counter(step);
        let terms = &mut problem.system.terms;
        let (hundred, minus_x, positive) = (terms.integer(100), terms.negate(x), problem.accept);
        let (far, too_low) = (terms.less(hundred, x), terms.subtract(x, hundred));
        let ranking = |invariant: &[Term], ranks: &[Term]| Evidence::Ranking {
            invariant: invariant.to_vec(),
            ranks: ranks.to_vec(),
        };
        let recurrence = |set, period, ranks: &[Term]| Evidence::Recurrence {
            stem: run(1),
            set,
            period,
            ranks: ranks.to_vec(),
        };
        for (position, (evidence, is_right)) in [
            (ranking(&[], &[x]), step < 0),
            (ranking(&[], &[too_low]), false),
            (ranking(&[], &[minus_x, x]), false),
            (ranking(&[], &[]), false),
            (ranking(&[Term::FALSE], &[]), false),
            (Evidence::Lasso { trace: run(2), loop_start: 1 }, step == 0),
            (Evidence::Lasso { trace: run(2), loop_start: 2 }, false),
            (recurrence(positive, 1, &[]), step >= 0),
            (recurrence(positive, 0, &[]), false),
            (recurrence(far, 1, &[]), false),
            (recurrence(Term::TRUE, 1, &[minus_x]), step > 0),
        ]
        .into_iter()
        .enumerate()
        {
            let outcome = evidence::recheck(&mut problem, &evidence, &Budget::unlimited());
            assert_eq!(outcome.is_ok(), is_right, "step {step}, evidence {position}");
        }
    }
}
