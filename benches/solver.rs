//! The solver on the kinds of problem that model checkers pose: `cargo bench --bench solver`.
//!
//! Every problem is generated, and every answer is asserted.

use criterion::{Criterion, criterion_group, criterion_main};
use lustrate::solver::{
    Answer, BitOp, Budget, Solver, Sort, Term, TermStore, eliminate, sequence_interpolants,
};

fn refute(terms: &mut TermStore, formulas: &[Term]) {
    assert_eq!(Solver::new().check(terms, formulas, &Budget::unlimited()), Ok(Answer::Unsat));
}

fn variables(terms: &mut TermStore, sort: Sort, count: usize) -> Vec<Term> {
    (0..count).map(|_| terms.variable(sort)).collect()
}

/// Eight pigeons do not fit in seven holes.
fn pigeons(terms: &mut TermStore) {
    let sits: Vec<Vec<Term>> = (0..8).map(|_| variables(terms, Sort::Bool, 7)).collect();
    let mut rules: Vec<Term> = sits.iter().map(|holes| terms.any(holes.clone())).collect();
    for (position, pigeon) in sits.iter().enumerate() {
        for other in &sits[..position] {
            rules.extend(pigeon.iter().zip(other).map(|(&a, &b)| !terms.and(a, b)));
        }
    }
    refute(terms, &rules);
}

/// Six tasks of three hours do not fit on one machine in seventeen.
fn schedule(terms: &mut TermStore) {
    let starts = variables(terms, Sort::Real, 6);
    let [opening, length, closing] = [0, 3, 17].map(|hours| terms.integer(hours));
    let ends: Vec<Term> = starts.iter().map(|&start| terms.add(start, length)).collect();
    let mut rules = Vec::new();
    for task in 0..starts.len() {
        rules.extend([terms.at_most(opening, starts[task]), terms.at_most(ends[task], closing)]);
        for other in 0..task {
            let orders = [(task, other), (other, task)];
            let orders = orders.map(|(early, late)| terms.at_most(ends[early], starts[late]));
            rules.push(terms.any(orders));
        }
    }
    refute(terms, &rules);
}

/// The steps of a counter that moves up by 2 or down by 1, each with its value afterwards.
fn counter(terms: &mut TermStore, steps: usize) -> Vec<(Term, Term)> {
    let [mut value, up, down] = [0, 2, -1].map(|number| terms.integer(number));
    let step = |_| {
        let (rises, next) = (terms.variable(Sort::Bool), terms.variable(Sort::Int));
        let change = terms.ite(rises, up, down);
        let moved = terms.add(value, change);
        value = next;
        (terms.equal(next, moved), next)
    };
    (0..steps).map(step).collect()
}

/// Bounded model checking: one solver, and a query under an assumption at each depth.
fn unrolling(terms: &mut TermStore) {
    let (mut solver, budget) = (Solver::new(), Budget::unlimited());
    for ((step, value), depth) in counter(terms, 100).into_iter().zip(1..) {
        assert_eq!(solver.assert(terms, step, &budget), Ok(()));
        let most = terms.integer(2 * depth);
        let (reached, passed) = (terms.equal(value, most), terms.less(most, value));
        assert_eq!(solver.check(terms, &[reached], &budget), Ok(Answer::Sat));
        assert_eq!(solver.check(terms, &[passed], &budget), Ok(Answer::Unsat));
    }
}

/// A quotient times its divisor does not exceed the dividend.
fn words(terms: &mut TermStore) {
    let [a, b] = [(); 2].map(|()| terms.variable(Sort::BitVec(7)));
    let quotient = terms.bit_op(BitOp::UnsignedDivide, &[a, b]);
    let product = terms.bit_op(BitOp::Multiply, &[quotient, b]);
    let exceeds = terms.bit_op(BitOp::UnsignedLess, &[a, product]);
    refute(terms, &[exceeds]);
}

/// A function that comes back after 101 steps and after 103 has a fixed point.
fn congruence(terms: &mut TermStore) {
    let function = terms.function(&[Sort::Opaque(0)], Sort::Opaque(0));
    let mut orbit = variables(terms, Sort::Opaque(0), 1);
    for step in 0..103 {
        orbit.push(terms.apply(function, &[orbit[step]]));
    }
    let [fixed, short, long] = [1, 101, 103].map(|steps| terms.equal(orbit[0], orbit[steps]));
    refute(terms, &[!fixed, short, long]);
}

/// A sequence of interpolants along the counter.
fn interpolation(terms: &mut TermStore) {
    let (mut parts, values): (Vec<Term>, Vec<Term>) = counter(terms, 20).into_iter().unzip();
    let most = terms.integer(40);
    parts.push(terms.less(most, values[19]));
    let found = sequence_interpolants(terms, &parts, &Budget::unlimited());
    assert_eq!(found.ok().flatten().map(|sequence| sequence.len()), Some(20));
}

/// The values that the counter can have after eight steps.
fn elimination(terms: &mut TermStore) {
    let (steps, mut values): (Vec<Term>, Vec<Term>) = counter(terms, 8).into_iter().unzip();
    let run = terms.all(steps);
    values.pop();
    let image = eliminate(terms, &values, run, &Budget::unlimited());
    assert!(image.is_ok_and(|image| image != Term::FALSE));
}

type Problem = fn(&mut TermStore);

fn solver(criterion: &mut Criterion) {
    let problems: [(&str, Problem); 7] = [
        ("pigeons", pigeons),
        ("schedule", schedule),
        ("unrolling", unrolling),
        ("words", words),
        ("congruence", congruence),
        ("interpolation", interpolation),
        ("elimination", elimination),
    ];
    for (name, problem) in problems {
        criterion.bench_function(name, |bencher| bencher.iter(|| problem(&mut TermStore::new())));
    }
}

criterion_group!(benches, solver);
criterion_main!(benches);
