//! Direct monitors against the automata, on random formulas with small windows.

use super::{Mode, Program, Promptness, Run};
use crate::budget::Budget;
use crate::ltl::{Binary, Core, Interval, Part, Timed, Unary};
use crate::random::Random;
use crate::rv::{Method, Monitor, Problem, Reset, Verdict};
use crate::system::System;
use crate::term::{Sort, Term, Value};

const ATOMS: usize = 3;

fn window(random: &mut Random) -> Option<Interval> {
    let near = if random.chance(50) { 0 } else { random.below(3) as u64 };
    let far = random.chance(85).then(|| near + random.below(4) as u64);
    random.chance(75).then_some(Interval { near, far })
}

fn part(random: &mut Random, into: &mut Timed, depth: usize) -> Part {
    use {Binary::*, Unary::*};
    let own = if depth == 0 || random.chance(15) {
        into.add(Core::Atom(random.below(ATOMS)))
    } else if random.chance(45) {
        let operators = [
            Next,
            Eventually,
            Eventually,
            Always,
            Always,
            Yesterday,
            WeakYesterday,
            Once,
            Historically,
        ];
        let a = part(random, into, depth - 1);
        into.unary(*random.pick(&operators), window(random), a)
    } else {
        let operator = *random
            .pick(&[And, And, Or, Or, Implies, Xor, Until, WeakUntil, Release, Since, Triggered]);
        let [a, b] = [(); 2].map(|()| part(random, into, depth - 1));
        into.binary(operator, window(random).filter(|_| operator != WeakUntil), a, b)
    };
    own.negated_if(random.chance(25))
}

fn formula(random: &mut Random) -> Timed {
    let mut formula = Timed::default();
    let depth = 1 + random.below(3);
    formula.whole = part(random, &mut formula, depth);
    // The nests that have rules of their own would hardly ever come by chance.
    if random.chance(15) {
        let [first, second] = [(); 2].map(|()| part(random, &mut formula, 0));
        let operator = *random.pick(&[Unary::Eventually, Unary::Next, Unary::Always]);
        let then = formula.unary(operator, window(random), second);
        let goal =
            if operator == Unary::Always { then } else { formula.add(Core::And(first, then)) };
        formula.whole = formula.unary(Unary::Eventually, window(random), goal);
    }
    if random.chance(50) {
        let trigger = formula.add(Core::Atom(0));
        let body =
            if random.chance(60) { formula.or(!trigger, formula.whole) } else { formula.whole };
        formula.whole = formula.unary(Unary::Always, None, body);
    }
    formula
}

#[derive(Debug, Default)]
struct Counts {
    translated: usize,
    prompt: usize,
}

/// Every conclusive verdict must be that of the automata, and so must every verdict that is claimed
/// to be prompt.
fn compare(seed: u64, counts: &mut Counts) {
    let (mut random, budget) = (Random::new(seed), Budget::unlimited());
    let formula = formula(&mut random);
    let mut system = System::default();
    let inputs = [(); ATOMS].map(|()| system.add_input(Sort::Bool));
    let mut program = Program::new(system.clone(), Mode::default());
    let Ok(output) = program.add(formula.clone(), &inputs) else { return };
    let promptness = program.promptness(&output, &budget).unwrap();
    let fragile = program.fragile_atoms(&output, &budget).unwrap();
    counts.translated += 1;
    counts.prompt += usize::from(promptness == Promptness::Same);
    let problem = Problem::new(
        system,
        Vec::new(),
        &formula.unrolled(ATOMS),
        &[&inputs[..], &[Term::TRUE]].concat(),
    );
    let mut automaton = Monitor::new(problem, Method::Diagrams, &budget).unwrap();
    let mut run = Run::new(&program, &[&output], Vec::new());
    for _ in 0..8 {
        let gaps = if random.chance(30) { 10 } else { 0 };
        let biases = [(); ATOMS].map(|()| *random.pick(&[10, 50, 90]));
        let (mut verdict, mut is_doubtful) = (Verdict::Unknown, false);
        for step in 0..24 {
            let restarts = random.chance(if verdict == Verdict::Unknown { 3 } else { 50 });
            let reset = if step == 0 {
                Reset::Hard
            } else if restarts {
                Reset::Soft
            } else {
                Reset::None
            };
            let row =
                biases.map(|bias| (!random.chance(gaps)).then(|| Value::Bool(random.chance(bias))));
            let observed = |input| row[inputs.iter().position(|&own| own == input)?].as_ref();
            run.step(&program, observed, None, reset);
            if verdict == Verdict::Unknown || reset != Reset::None {
                verdict = run.verdict(&output);
            }
            is_doubtful |= fragile.iter().any(|&atom| !run.atoms[atom].is_known());
            let letter = row
                .iter()
                .fold(0, |code, own| 3 * code + own.as_ref().map_or(2, |v| v.is_true().into()));
            let literals = inputs
                .iter()
                .filter_map(|&input| Some(input.negated_if(!observed(input)?.is_true())));
            let expected = automaton
                .step(letter, reset, |terms| terms.all(literals), &budget)
                .unwrap()
                .unwrap();
            let may_wait = match promptness {
                Promptness::Same => is_doubtful,
                Promptness::NeverTrue => is_doubtful || expected == Verdict::True,
                Promptness::MayBeLate => true,
            };
            let is_right = verdict == expected || (may_wait && verdict == Verdict::Unknown);
            assert!(
                is_right,
                "seed {seed}, step {step}: {verdict:?} for {expected:?}, {promptness:?}\n{formula:?}"
            );
        }
    }
}

fn compare_all(formulas: u64) {
    let mut counts = Counts::default();
    for seed in 0..formulas {
        compare(seed, &mut counts);
        if (seed + 1) % 2000 == 0 {
            eprintln!("{} formulas: {counts:?}", seed + 1);
        }
    }
    assert!(
        counts.translated as u64 > formulas * 3 / 4 && counts.prompt as u64 > formulas / 3,
        "{counts:?}"
    );
}

#[test]
fn direct_monitors_agree_with_the_automata() {
    compare_all(400);
}

#[test]
#[ignore = "takes a minute"]
fn direct_monitors_agree_with_the_automata_at_length() {
    compare_all(20_000);
}

/// Whether `part` holds at `at`, by the definitions, on a trace that is long enough.
fn holds(formula: &Timed, part: Part, rows: &[[bool; ATOMS]], at: usize) -> bool {
    let of = |part, at| holds(formula, part, rows, at);
    let distances = |window: Interval, most: usize| {
        window.near as usize..=window.far.map_or(most, |far| most.min(far as usize))
    };
    let own = match formula.nodes()[part.position] {
        Core::True => true,
        Core::Atom(atom) => rows[at][atom],
        Core::And(a, b) => of(a, at) && of(b, at),
        Core::Next(steps, a) => of(a, at + steps as usize),
        Core::Previous(steps, a) => at >= steps as usize && of(a, at - steps as usize),
        Core::Until(window, a, b) => {
            distances(window, rows.len()).any(|d| of(b, at + d) && (0..d).all(|e| of(a, at + e)))
        }
        Core::Since(window, a, b) => {
            distances(window, at).any(|d| of(b, at - d) && (0..d).all(|e| of(a, at - e)))
        }
    };
    own != part.is_negated
}

/// A verdict that may be late must still come.
#[test]
fn a_bounded_formula_is_decided_by_its_horizon() {
    for seed in 0..3000 {
        let mut random = Random::new(seed);
        let formula = formula(&mut random);
        if formula
            .operators()
            .any(|node| matches!(node, Core::Until(Interval { far: None, .. }, ..)))
        {
            continue;
        }
        let mut system = System::default();
        let inputs = [(); ATOMS].map(|()| system.add_input(Sort::Bool));
        let mut program =
            Program::new(system, Mode { counts_all: seed % 2 == 0, has_clock: false });
        let Ok(output) = program.add(formula.clone(), &inputs) else { continue };
        let mut run = Run::new(&program, &[&output], Vec::new());
        let rows: Vec<[bool; ATOMS]> =
            (0..40).map(|_| [(); ATOMS].map(|()| random.chance(50))).collect();
        let start = random.below(8);
        let mut has_failed = false;
        for (step, row) in rows.iter().enumerate() {
            let values = row.map(Value::Bool);
            let observed = |input| Some(&values[inputs.iter().position(|&own| own == input)?]);
            run.step(
                &program,
                observed,
                None,
                if step == start { Reset::Soft } else { Reset::None },
            );
            has_failed |= step >= start && run.verdict(&output) == Verdict::False;
        }
        assert_eq!(
            !has_failed,
            holds(&formula, formula.whole, &rows, start),
            "seed {seed}: {formula:?}"
        );
    }
}
