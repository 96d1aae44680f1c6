//! Leaps and skips against single steps, and the engines against explicit search.

use super::extrapolate::limit;
use super::leap::{add_leaps, unfolded};
use super::runner::last_state;
use crate::budget::Budget;
use crate::collections::Set;
use crate::mc::tests::take_step;
use crate::mc::{Engine, Event, Options, Verdict, check};
use crate::random::Random;
use crate::segments::Segment;
use crate::system::{System, Trace};
use crate::term::{BitOp, Rational, Relation, Sort, Term, Value};

const TOP: i64 = 50;

/// A condition on the two inputs, the flag or the two timers.
fn random_test(system: &mut System, now: &[Term], random: &mut Random) -> Term {
    let terms = &mut system.terms;
    let bound = Rational::from(random.between(0, TOP));
    let relation = *random.pick(&[Relation::AtMost, Relation::AtMost, Relation::Equal]);
    let test = match random.below(7) {
        0..=2 => *random.pick(&system.inputs),
        3 => now[2],
        4 | 5 => terms.compare_to(now[random.below(2)], relation, &bound),
        _ => {
            let lead = terms.subtract(now[0], now[1]);
            terms.compare_to(lead, relation, &bound)
        }
    };
    test.negated_if(random.chance(50))
}

/// Two Boolean inputs, two timers that stay in `0..=TOP`, and a flag.
fn random_timers(seed: u64) -> System {
    let random = &mut Random::new(seed);
    let mut system = System::default();
    (0..2).for_each(|_| _ = system.add_input(Sort::Bool));
    let mut now = Vec::new();
    for sort in [Sort::Int, Sort::Int, Sort::Bool] {
        let latch = system.add_latch(sort);
        let start = system.terms.constant(sort, Value::default_of(sort));
        now.push(system.terms.ite(system.first, start, system.latches[latch].state));
    }
    for timer in 0..2 {
        let [runs, resets, also] = [(); 3].map(|()| random_test(&mut system, &now, random));
        let terms = &mut system.terms;
        let [fast, slow] = [random.between(1, 3), random.between(-1, 1)].map(|n| terms.integer(n));
        let [zero, top] = [0, TOP].map(|n| terms.integer(n));
        let rate = terms.ite(runs, fast, slow);
        let moved = terms.add(now[timer], rate);
        let bounds = [terms.at_most(zero, moved), terms.at_most(moved, top)];
        let fits = terms.all(bounds);
        let kept = terms.ite(fits, moved, now[timer]);
        let resets = terms.and(resets, also);
        system.latches[timer].next = terms.ite(resets, zero, kept);
    }
    system.latches[2].next = random_test(&mut system, &now, random);
    for _ in 0..2 {
        let tests = [(); 2].map(|()| random_test(&mut system, &now, random));
        let late = Rational::from(random.between(TOP / 2, TOP));
        let is_early = system.terms.compare_to(now[random.below(2)], Relation::AtMost, &late);
        let property = system.terms.any(tests.into_iter().chain([is_early]));
        system.properties.push(property);
    }
    system
}

fn defaults(system: &System) -> Vec<Value> {
    system.latches.iter().map(|latch| Value::default_of(system.terms.sort(latch.state))).collect()
}

/// The state after every step of `trace`, and whether each property held at the last.
fn stepped(system: &System, trace: Trace, is_from_start: bool) -> (Vec<bool>, Vec<Value>) {
    let trace = trace.listed().unwrap();
    let mut end = (Vec::new(), trace.initial);
    for (step, inputs) in trace.steps.iter().enumerate() {
        end = take_step(system, is_from_start && step == 0, &end.1, inputs).unwrap();
    }
    end
}

#[test]
fn a_leap_ends_where_its_steps_do() {
    let mut long_leaps = 0;
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        let system = random_timers(seed);
        let period = 1 + random.below(2);
        let mut leaping = system.clone();
        add_leaps(&mut leaping, period, &Budget::unlimited()).unwrap();
        for _ in 0..60 {
            let mut initial: Vec<Value> =
                (0..2).map(|_| Value::Number(random.between(0, TOP).into())).collect();
            initial.push(Value::Bool(random.chance(50)));
            let rounds = random.between(0, 15);
            let mut inputs: Vec<Value> =
                (0..2 * period).map(|_| Value::Bool(random.chance(50))).collect();
            inputs.extend([Value::Bool(true), Value::Number(rounds.into())]);
            let Some((_, end)) = take_step(&leaping, false, &initial, &inputs) else { continue };
            let leap = Trace { initial, steps: vec![inputs], ..Trace::default() };
            assert_eq!(stepped(&system, unfolded(leap, 2, period), false).1, end, "seed {seed}");
            long_leaps += usize::from(rounds > 3);
        }
    }
    assert!(long_leaps > 400, "{long_leaps}");
}

#[test]
fn skipping_along_words_ends_where_stepping_does() {
    use BitOp::*;
    const WIDTH: u32 = 7;
    let binary = [Add, Subtract, Multiply, And, UnsignedDivide, UnsignedRemainder, SignedDivide];
    let binary =
        [&binary[..], &[SignedRemainder, ShiftLeft, LogicalShiftRight, ArithmeticShiftRight]]
            .concat();
    for seed in 0..300 {
        let random = &mut Random::new(seed);
        let mut system = System::default();
        [Sort::BitVec(WIDTH), Sort::Int].into_iter().for_each(|sort| _ = system.add_latch(sort));
        let [word, count] = [0, 1].map(|latch| system.latches[latch].state);
        let terms = &mut system.terms;
        let [rate, operand, limit] =
            [random.between(1, 4), random.between(0, 9), random.between(0, 127)]
                .map(|n| terms.word(WIDTH, &n.into()));
        let mut derived = terms.bit_op(*random.pick(&binary), &[word, operand]);
        if random.chance(30) {
            let wide = terms.bit_op(SignExtend(WIDTH), &[derived]);
            derived = terms.bit_op(Extract { high: WIDTH + 1, low: 2 }, &[wide]);
        }
        let counts = terms.bit_op(*random.pick(&[SignedLess, UnsignedLess]), &[derived, limit]);
        let one = terms.integer(1);
        let counted = terms.add(count, one);
        system.latches[1].next = terms.ite(counts, counted, count);
        system.latches[0].next = terms.bit_op(*random.pick(&[Add, Subtract]), &[word, rate]);
        let segments = vec![Segment::held(0, random.between(100, 400) as u64)];
        let trace = Trace {
            initial: defaults(&system),
            steps: vec![Vec::new()],
            segments,
            ..Trace::default()
        };
        let skipped = last_state(&system, &trace, &Budget::unlimited()).unwrap();
        assert_eq!(skipped, Some(stepped(&system, trace, true).1), "seed {seed}");
    }
}

/// For each property, whether some run fails it.
fn failures(system: &System) -> Vec<bool> {
    let mut failed = vec![false; system.properties.len()];
    let mut pending = vec![(true, defaults(system))];
    let mut seen = Set::default();
    while let Some((is_first, state)) = pending.pop() {
        for inputs in (0..4).map(|bits| [bits & 1 == 1, bits & 2 == 2].map(Value::Bool)) {
            let (truths, next) = take_step(system, is_first, &state, &inputs).unwrap();
            failed.iter_mut().zip(truths).for_each(|(failed, holds)| *failed |= !holds);
            pending.extend(seen.insert(next.clone()).then_some((false, next)));
        }
    }
    failed
}

#[test]
fn acceleration_agrees_with_explicit_search() {
    const WORK: u64 = 30_000_000;
    let (mut proved, mut refuted) = (0, 0);
    for seed in 0..40 {
        let system = random_timers(seed);
        let failures = failures(&system);
        let options =
            Options { engines: vec![Engine::Acceleration], jobs: 1, ..Options::default() };
        let mut report = |event| {
            let Event::Decided(property, outcome) = event else { return };
            match outcome.verdict {
                Verdict::Valid => {
                    assert!(!failures[property], "seed {seed}");
                    proved += 1;
                }
                Verdict::Falsified(trace) => {
                    assert!(
                        !stepped(&system, Trace::clone(&trace), true).0[property],
                        "seed {seed}"
                    );
                    refuted += 1;
                }
                Verdict::Unknown(_) => {}
                Verdict::InternalError(fault) => panic!("seed {seed}: {fault}"),
            }
        };
        let budget = Budget::unlimited();
        budget.limited(WORK, || Ok(check(&system, &options, &budget, &mut report))).unwrap();
    }
    assert!(proved > 15 && refuted > 15, "{proved} proved, {refuted} refuted");
}

#[test]
fn the_limit_of_cubes_relates_their_rates() {
    let mut system = System::default();
    let [x, y] = [(); 2].map(|()| system.add_input(Sort::Int));
    let terms = &mut system.terms;
    let mut cube = |least_x: i64, most_y: i64| {
        let too_low = terms.compare_to(x, Relation::Less, &least_x.into());
        vec![!too_low, terms.compare_to(y, Relation::AtMost, &most_y.into())]
    };
    let [older, newer] = [cube(98, 5), cube(96, 2)];
    let line = limit(terms, &older, &newer).unwrap();
    let [thrice, twice] = [terms.scale(&3.into(), x), terms.scale(&2.into(), y)];
    let form = terms.subtract(thrice, twice);
    let mut expected = vec![newer[1], !terms.compare_to(form, Relation::Less, &284.into())];
    expected.sort_unstable();
    assert_eq!(line.cube, expected);
    assert!(
        limit(terms, &newer, &newer).is_none() && limit(terms, &older[..1], &newer[1..]).is_none()
    );
}
