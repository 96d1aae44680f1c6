//! Each engine on a scalable model of the kind that it is meant for, and the front end alone.
//! The times include the recheck or replay of the result.

use criterion::{Criterion, criterion_group, criterion_main};
use lustrate::{Budget, CheckOptions, Engine, LoadOptions, Model, Verdict};

fn load(text: &str) -> Model {
    Model::load("bench.lus", text.into(), &LoadOptions::default(), &Budget::unlimited()).unwrap()
}

/// A counter that an input must raise `steps` times before the property fails.
fn counter(steps: usize) -> String {
    format!(
        "node counter(up: bool) returns (n: int);
         let n = 0 -> if up then pre n + 1 else pre n; check n < {steps}; tel"
    )
}

/// A token that moves round a ring of `size` stations, two of which never hold it together.
fn ring(size: usize) -> String {
    let station = |i: usize| {
        let (first, before) = (i == 0, (i + size - 1) % size);
        format!("s[{i}] = {first} -> if pass then pre s[{before}] else pre s[{i}];\n")
    };
    let (stations, opposite): (String, _) = ((0..size).map(station).collect(), size / 2);
    format!(
        "node ring(pass: bool) returns (s: bool^{size});
         let {stations} check not (s[0] and s[{opposite}]); tel"
    )
}

/// A value that stays positive on its way through `length` registers.
fn pipeline(length: usize) -> String {
    let delayed = (0..length).fold("x".to_owned(), |inner, _| format!("(1 -> pre {inner})"));
    format!(
        "node pipeline(add: subrange [0, 9] of int) returns (x: int);
         let x = 1 -> pre {delayed} + add; check x > 0; tel"
    )
}

/// Parts that move along `size` bins, so that their number is kept.
fn bins(size: usize) -> String {
    let moves = |i: usize| format!("(if from = {i} and pre b[{i}] > 0 then 1 else 0)");
    let bin = |i: usize| {
        let (start, out, into) = (usize::from(i == 0) * 50, moves(i), moves((i + size - 1) % size));
        format!("b[{i}] = {start} -> pre b[{i}] - {out} + {into};\n")
    };
    let bins: String = (0..size).map(bin).collect();
    format!("node bins(from: int) returns (b: int^{size}); let {bins} check b[1] <= 50; tel")
}

fn engines(criterion: &mut Criterion) {
    let countdown = include_str!("../examples/countdown.lus").to_owned();
    let cases = [
        ("bmc/counter 60", &[Engine::Bmc][..], counter(60)),
        ("sim/counter 5000", &[Engine::Simulation], counter(5000)),
        ("kind/pipeline 20", &[Engine::Induction], pipeline(20)),
        ("ic3/ring 24", &[Engine::Ic3], ring(24)),
        ("ic3ia/pipeline 8", &[Engine::Ic3ia], pipeline(8)),
        ("invgen/bins 10", &[Engine::Invariants], bins(10)),
        ("all/ring 24", Engine::ALL, ring(24)),
        ("all/countdown", Engine::ALL, countdown),
    ];
    for (name, engines, text) in cases {
        let (model, mut options) = (load(&text), CheckOptions::default());
        options.engines = engines.to_vec();
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| {
                let properties = model.check(&options, &Budget::unlimited(), &mut |_| {});
                assert!(matches!(properties[0].verdict, Verdict::Valid | Verdict::Falsifiable));
            })
        });
    }
}

fn front_end(criterion: &mut Criterion) {
    let text = ring(2000);
    criterion.bench_function("load/ring 2000", |bencher| bencher.iter(|| load(&text)));
}

criterion_group!(benches, engines, front_end);
criterion_main!(benches);
