//! Lowering against replay, on seeded random problems.

use super::*;
use crate::budget::Budget;
use crate::random::Random;
use crate::system::Trace;
use crate::term::{BitOp, Value};

const WORD: Sort = Sort::BitVec(2);

/// A random expression of `sort` over `leaves`.
fn expression(
    graph: &mut Graph,
    random: &mut Random,
    leaves: &[Expr],
    sort: Sort,
    depth: usize,
) -> Expr {
    use BitOp::*;
    let own: Vec<Expr> = leaves.iter().copied().filter(|&leaf| graph.sort(leaf) == sort).collect();
    if depth == 0 {
        return match sort {
            _ if !own.is_empty() && random.chance(75) => *random.pick(&own),
            Sort::Bool => graph.truth(random.chance(50)),
            _ => graph.number(sort, random.between(-2, 3).into()),
        };
    }
    let word_ops = [
        And,
        Or,
        Xor,
        Add,
        Subtract,
        Multiply,
        UnsignedDivide,
        UnsignedRemainder,
        SignedDivide,
        SignedRemainder,
        SignedModulo,
        ShiftLeft,
        LogicalShiftRight,
        ArithmeticShiftRight,
    ];
    let (op, sorts) = match (sort, random.below(6)) {
        (_, 0) => (Op::If, vec![Sort::Bool, sort, sort]),
        (Sort::Bool, 1) => (Op::Not, vec![sort]),
        (Sort::Bool, 2) => (random.pick(&[Op::And, Op::Or, Op::Equal]).clone(), vec![sort; 2]),
        (Sort::Bool, 3) => (random.pick(&[Op::Less, Op::AtMost]).clone(), vec![Sort::Int; 2]),
        (Sort::Bool, 4) => (Op::Bits(*random.pick(&[SignedLess, UnsignedLess])), vec![WORD; 2]),
        (Sort::Bool, _) => (Op::Equal, vec![WORD; 2]),
        (Sort::Int, 1 | 2) => (Op::Bits(ToNatural), vec![WORD]),
        (Sort::Int, 3) => (Op::Negate, vec![sort]),
        (Sort::Int, _) => (random.pick(&[Op::Add, Op::Subtract]).clone(), vec![sort; 2]),
        (_, 1) => (Op::Bits(*random.pick(&[Not, Negate])), vec![sort]),
        _ => (Op::Bits(*random.pick(&word_ops)), vec![sort; 2]),
    };
    let depth = |random: &mut Random| random.below(depth);
    let args: Vec<Expr> = (sorts.into_iter())
        .map(|sort| {
            let depth = depth(random);
            expression(graph, random, leaves, sort, depth)
        })
        .collect();
    graph.make(op, &args)
}

/// A problem over five bits, with every kind of variable and constraint, and two safety goals.
pub fn random_problem(random: &mut Random) -> Problem {
    let mut problem = Problem::default();
    let file = problem.sources.add("random".into(), String::new());
    let span = Span { file, ..Span::default() };
    let graph = &mut problem.graph;
    let declared = [(WORD, Role::State), (Sort::Bool, Role::State), (Sort::Bool, Role::Input)];
    for (position, (sort, role)) in declared.into_iter().enumerate() {
        graph.declare(format!("v{position}"), sort, role);
    }
    let choice = graph.declare("choice".into(), Sort::Bool, Role::Choice);
    let present: Vec<Expr> = (0..choice).map(|at| graph.make(Op::Variable(at), &[])).collect();
    let mut both = present.clone();
    both.extend((0..choice).map(|at| graph.make(Op::Next(at), &[])));
    let step = [&both[..], &[graph.make(Op::Variable(choice), &[])]].concat();

    for at in 0..2 {
        let (graph, sort) = (&mut problem.graph, declared[at].0);
        let start = expression(graph, random, &present[..at], sort, 0);
        let starts = graph.equal(present[at], start);
        if random.chance(50) {
            graph.variables[at].next = Some(expression(graph, random, &present, sort, 2));
        } else if random.chance(70) {
            let value = expression(graph, random, &step, sort, 2);
            let holds = graph.equal(both[choice + at], value);
            problem.require(When::Step, holds, span);
        }
        if random.chance(80) {
            problem.require(When::Initially, starts, span);
        }
    }
    for (when, leaves) in [(When::Always, &present), (When::Step, &step)] {
        if random.chance(30) {
            let holds = expression(&mut problem.graph, random, leaves, Sort::Bool, 2);
            problem.require(when, holds, span);
        }
    }
    for (number, leaves) in [&present, &both].into_iter().enumerate() {
        let condition = expression(&mut problem.graph, random, leaves, Sort::Bool, 3);
        let claim = if random.chance(70) { Claim::Invariant } else { Claim::Reachable }(condition);
        let (name, instance) = (format!("goal {number}"), String::new());
        problem.goals.push(Goal { name, instance, claim, is_range_check: false, span });
    }
    problem
}

/// Every valuation of the variables of a [`random_problem`].
pub fn valuations() -> Vec<Vec<Value>> {
    let valuation = |bits: i64| {
        let truths = (2..5).map(|bit| Value::Bool(bits >> bit & 1 == 1));
        [Value::Number((bits & 3).into())].into_iter().chain(truths).collect()
    };
    (0..32).map(valuation).collect()
}

#[test]
fn the_lowered_system_has_the_runs_that_replay_accepts() {
    let (budget, valuations) = (Budget::unlimited(), valuations());
    let mut accepted = 0;
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        let problem = random_problem(random);
        let mut lowering = Lowering::new(&problem, &budget).unwrap();
        problem.goals.iter().for_each(|goal| lowering.add_property(&goal.claim).unwrap());
        let lowered = lowering.lowered;
        let system = &lowered.system;
        for _ in 0..200 {
            let length = 1 + random.below(2);
            let states = (0..length).map(|_| random.pick(&valuations).clone()).collect();
            let run = Run { states, ..Run::default() };
            let value = |term, step: usize| match lowered.values.iter().position(|&v| v == term) {
                Some(3) => run.states[step.saturating_sub(1)][3].clone(),
                Some(at) => run.states[step][at].clone(),
                None => Value::default_of(system.terms.sort(term)),
            };
            let inputs = |step| system.inputs.iter().map(|&input| value(input, step)).collect();
            let trace = Trace {
                initial: system.latches.iter().map(|latch| value(latch.state, 0)).collect(),
                steps: (0..length).map(inputs).collect(),
                ..Trace::default()
            };
            let same =
                |own: &Run| own.states.iter().zip(&run.states).all(|(a, b)| a[..3] == b[..3]);
            let is_run = lowered.run(&problem, &trace).is_some_and(|own| same(&own));
            let fault = problem.run_fault(&run, None, &budget).unwrap();
            assert_eq!(is_run, fault.is_none(), "seed {seed}: {fault:?}");
            if is_run {
                accepted += 1;
                let steps = system.replay(&trace, &system.properties).unwrap();
                for (goal, holds) in problem.goals.iter().zip(&steps[length - 1].watched) {
                    let fault = problem.ending_fault(&run, &goal.claim, &budget).unwrap();
                    assert_eq!(holds.is_true(), fault.is_some(), "seed {seed}");
                }
            }
        }
    }
    assert!(accepted > 1000);
}
