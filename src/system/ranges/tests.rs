//! Random runs stay within the ranges, and typical control code gets the ranges that it has.

use super::*;
use crate::random::Random;
use crate::system::{Constraint, Trace};
use crate::term::Value;

fn constrain(system: &mut System, holds: Term) {
    system.constraints.push(Constraint { holds, origin: Default::default() });
}

fn between(low: i64, high: i64) -> Interval {
    Interval::between(low.into(), high.into())
}

fn bounded_input(system: &mut System, sort: Sort, range: &Interval) -> Term {
    let input = system.add_input(sort);
    for bound in range.bounds(&mut system.terms, input) {
        constrain(system, bound);
    }
    input
}

/// Adds a memory that starts at 0 and is updated by `next`, and gives the updated value.
fn stream(
    system: &mut System,
    sort: Sort,
    next: impl FnOnce(&mut TermStore, Term) -> Term,
) -> Term {
    let latch = system.add_latch(sort);
    let zero = system.terms.number(sort, Rational::ZERO);
    let before = system.terms.ite(system.first, zero, system.latches[latch].state);
    system.latches[latch].next = next(&mut system.terms, before);
    system.latches[latch].next
}

fn later_range(mut system: System, term: Term) -> Option<Interval> {
    let mut ranges = Ranges::new(&mut system, &[], &Budget::unlimited()).unwrap();
    ranges.range(&mut system.terms, Stage::Later, term)
}

#[test]
fn a_lag_reaches_exactly_its_gain() {
    let mut system = System::default();
    let input = bounded_input(&mut system, Sort::Real, &between(-1, 3));
    let output = stream(&mut system, Sort::Real, |terms, before| {
        let kept = terms.scale(&Rational::from_decimal("0.999").unwrap(), before);
        terms.add(kept, input)
    });
    assert_eq!(later_range(system, output), Some(between(-1000, 3000)));
}

#[test]
fn a_lag_with_a_variable_weight_stays_in_the_range_of_its_input() {
    let mut system = System::default();
    let input = bounded_input(&mut system, Sort::Int, &between(0, 4095));
    let weight = bounded_input(&mut system, Sort::Int, &between(1, 32767));
    let output = stream(&mut system, Sort::Int, |terms, before| {
        let error = terms.subtract(input, before);
        let product = terms.multiply(weight, error);
        let unit = terms.integer(32768);
        let change = terms.divide(product, unit);
        terms.add(before, change)
    });
    assert!(later_range(system, output).unwrap().is_within(&between(0, 4095)));
}

#[test]
fn a_counter_stops_at_its_limit() {
    let mut system = System::default();
    let count = stream(&mut system, Sort::Int, |terms, before| {
        let [zero, one, limit] = [0, 1, 60_000].map(|number| terms.integer(number));
        let is_full = terms.equal(before, limit);
        let successor = terms.add(before, one);
        terms.ite(is_full, zero, successor)
    });
    assert_eq!(later_range(system, count), Some(between(0, 60_000)));
}

#[test]
fn a_share_of_a_whole_is_at_most_one() {
    let mut system = System::default();
    let part = bounded_input(&mut system, Sort::Real, &Interval::at_least(Rational::ZERO));
    let rest = bounded_input(&mut system, Sort::Real, &between(1, 9));
    let whole = system.terms.add(part, rest);
    let share = system.terms.divide(part, whole);
    system.properties.push(system.terms.less(share, rest));
    assert_eq!(later_range(system, share), Some(between(0, 1)));
}

fn random_number(terms: &mut TermStore, random: &mut Random, pool: &[Term]) -> Term {
    let [a, b, c, d] = [(); 4].map(|()| *random.pick(pool));
    match random.below(9) {
        0 => terms.add(a, b),
        1 => terms.subtract(a, b),
        2 => terms.scale(&(&Rational::from(random.between(-5, 5)) / &Rational::from(4)), a),
        3 => terms.multiply(a, b),
        4 => terms.divide(a, b),
        5 => terms.floor(a),
        _ => {
            let test = random_test(terms, random, pool);
            let chosen = [*random.pick(&[a, c]), d].map(|branch| terms.as_real(branch));
            match terms.common_sort([c, d]) {
                Sort::Int => terms.ite(test, c, d),
                _ => terms.ite(test, chosen[0], chosen[1]),
            }
        }
    }
}

fn random_test(terms: &mut TermStore, random: &mut Random, pool: &[Term]) -> Term {
    let [a, b] = [(); 2].map(|()| {
        let relation = *random.pick(&[Relation::AtMost, Relation::Less, Relation::Equal]);
        terms
            .compare(*random.pick(pool), relation, *random.pick(pool))
            .negated_if(random.chance(50))
    });
    let tests = [a, a, terms.and(a, b), terms.or(a, b), terms.xor(a, b)];
    *random.pick(&tests)
}

fn random_system(random: &mut Random) -> System {
    let mut system = System::default();
    let mut pool = Vec::new();
    for sort in [Sort::Int, Sort::Real] {
        let range = between(random.between(-3, 1), random.between(1, 3));
        pool.push(bounded_input(&mut system, sort, &range));
        pool.push(system.terms.number(sort, random.between(-3, 6).into()));
        stream(&mut system, sort, |_, before| {
            pool.push(before);
            before
        });
    }
    for _ in 0..10 {
        pool.push(random_number(&mut system.terms, random, &pool));
    }
    system.latches[0].next = system.terms.floor(*random.pick(&pool[8..]));
    system.latches[1].next = system.terms.as_real(*random.pick(&pool[8..]));
    if random.chance(50) {
        let holds = random_test(&mut system.terms, random, &pool);
        constrain(&mut system, holds);
    }
    for _ in 0..4 {
        system.properties.push(random_test(&mut system.terms, random, &pool));
    }
    system
}

#[test]
fn random_runs_stay_within_the_ranges() {
    let mut bounded = 0;
    for seed in 0..500 {
        let random = &mut Random::new(seed);
        let mut system = random_system(random);
        let watched = system.terms.subterms(system.roots());
        let mut ranges = Ranges::new(&mut system, &[], &Budget::unlimited()).unwrap();
        let initial = vec![Value::Number(77.into()); 2];
        let mut trace = Trace { initial, ..Trace::default() };
        for _ in 0..12 {
            let halves = &Rational::from(random.between(-6, 6)) / &Rational::from(2);
            trace.steps.push([random.between(-3, 3).into(), halves].map(Value::Number).into());
            let Some(run) = system.replay(&trace, &watched) else {
                trace.steps.pop();
                continue;
            };
            let stage = if trace.steps.len() == 1 { Stage::First } else { Stage::Later };
            for (&term, value) in watched.iter().zip(&run[trace.steps.len() - 1].watched) {
                let value = match value {
                    Value::Bool(truth) => i64::from(*truth).into(),
                    value => value.number().clone(),
                };
                let range = ranges.range(&mut system.terms, stage, term).expect("there is a run");
                assert!(range.contains(&value), "seed {seed}: {value} is outside {range:?}");
                bounded += usize::from(range.ends().is_some());
            }
            if run.iter().flat_map(|step| &step.state).any(|value| value.number().bits() > 200) {
                break;
            }
        }
    }
    assert!(bounded > 10_000, "only {bounded} values had bounds");
}
