//! Both engines against each other and against bounded reduction, and the checkers against wrong
//! evidence. `LUSTRATE_HORS_SAMPLES` sets the number of random problems.

mod generate;

use super::automaton::INITIAL;
use super::evidence::rejection::Checker;
use super::scheme::Head;
use super::*;
use crate::random::Random;
use crate::source::Sources;
use generate::Sample;

/// The work after which the merged engine is given up on a random problem.
const MERGED_WORK: u64 = 20_000_000;

/// The same, for the bounded search and the parity game.
const OTHER_WORK: u64 = 50_000;

fn samples() -> std::ops::Range<u64> {
    0..std::env::var("LUSTRATE_HORS_SAMPLES").map_or(2_000, |count| count.parse().unwrap())
}

fn problem(text: &str) -> Problem {
    let mut sources = Sources::default();
    let file = sources.add("test".to_owned(), text.to_owned());
    let problem = read(&sources, file, &mut Vec::new(), &Budget::unlimited());
    problem.unwrap_or_else(|error| panic!("{error:?} in\n{text}"))
}

/// The outcome, unless the merged engine finds the problem too hard.
fn outcome(problem: &Problem, mode: Mode) -> Option<Outcome> {
    let budget = Budget::unlimited();
    let work = if mode == Mode::Merged { MERGED_WORK } else { u64::MAX };
    let attempt = budget.limited(work, || match decide(problem, mode, &budget) {
        Ok(outcome) => Ok(outcome),
        Err(Fault::Stopped(stop)) => Err(stop),
        Err(Fault::Wrong(cause)) => panic!("{mode:?}: {cause} in {problem:?}"),
    });
    attempt.unwrap()
}

fn is_satisfied(outcome: &Outcome) -> bool {
    outcome.evidence.is_acceptance()
}

#[test]
fn modes_agree_with_each_other_and_with_bounded_reduction() {
    let (mut satisfied, mut merged, mut reduced) = (0, 0, 0);
    for seed in samples() {
        let sample = Sample::new(seed);
        let problem = problem(&sample.to_string());
        let verdict = is_satisfied(&outcome(&problem, Mode::Correlated).unwrap());
        satisfied += u64::from(verdict);
        if let Some(other) = outcome(&problem, Mode::Merged) {
            assert_eq!(is_satisfied(&other), verdict, "seed {seed}\n{sample}");
            merged += 1;
        }
        let budget = Budget::unlimited();
        for mode in [Mode::Bounded, Mode::Game] {
            match budget.limited(OTHER_WORK, || Ok(decide(&problem, mode, &budget))) {
                Ok(Some(Ok(other))) => assert_eq!(is_satisfied(&other), verdict, "seed {seed}"),
                Ok(Some(Err(Fault::Wrong(cause)))) => panic!("{cause} with seed {seed}\n{sample}"),
                _ => {}
            }
        }
        if let Some(expected) = sample.bounded_verdict() {
            assert_eq!(expected, verdict, "seed {seed}\n{sample}");
            reduced += 1;
        }
    }
    let all = samples().end;
    println!("{all} problems: {satisfied} satisfied, {merged} merged, {reduced} reduced");
    assert!(satisfied > all / 4 && satisfied < all * 3 / 4);
    assert!(merged > all * 9 / 10 && reduced > all / 3);
}

/// Replaces one symbol in a body by another of its sort.
fn mutate(problem: &Problem, random: &mut Random) -> Problem {
    let mut mutant = problem.clone();
    let scheme = &problem.scheme;
    if let Head::Symbol(symbol) = &mut mutant.scheme.nodes[random.below(scheme.nodes.len())].head {
        let sort = scheme.rule(*symbol).sort;
        let alike: Vec<_> = scheme.symbols().filter(|&s| scheme.rule(s).sort == sort).collect();
        *symbol = *random.pick(&alike);
    }
    mutant
}

#[test]
fn evidence_is_refused_for_a_problem_with_the_other_verdict() {
    let (budget, mut refused) = (Budget::unlimited(), [0; 3]);
    for seed in 0..samples().end / 4 {
        let (original, random) = (problem(&Sample::new(seed).to_string()), &mut Random::new(seed));
        let outcomes = [Mode::Correlated, Mode::Merged].map(|mode| outcome(&original, mode));
        for mutant in (0..20).map(|_| mutate(&original, random)) {
            let verdict = is_satisfied(&outcome(&mutant, Mode::Correlated).unwrap());
            for found in outcomes.iter().flatten().filter(|found| is_satisfied(found) != verdict) {
                let facts = &found.facts;
                let (kind, result) = match &found.evidence {
                    Evidence::Accepted(types) => {
                        (0, types.check(&mutant, &facts.types, &budget).map(drop))
                    }
                    Evidence::Closed(closure) => (1, closure.check(&mutant, &facts.types, &budget)),
                    Evidence::Won(_) => unreachable!("these modes play no game"),
                    Evidence::Rejected(tree) => {
                        assert!(
                            !tree.is_complete() || tree.check(&mutant, 100_000, &budget).is_err()
                        );
                        let goal = facts.find(mutant.scheme.start, Type(INITIAL)).unwrap();
                        (2, Checker::new(&mutant, facts, &budget).check(goal))
                    }
                };
                assert!(matches!(result, Err(Fault::Wrong(_))), "seed {seed}, checker {kind}");
                refused[kind] += 1;
            }
        }
    }
    assert!(refused.iter().all(|&count| count > 30), "{refused:?}");
}

#[test]
fn a_rejection_may_not_rest_on_itself() {
    let problem = problem("%BEGING S -> S. %ENDG %BEGINA q c -> . %ENDA");
    let mut facts = Facts::new(1);
    let goal = facts.add(problem.scheme.start, Type(INITIAL), &[0]);
    let result = Checker::new(&problem, &facts, &Budget::unlimited()).check(goal);
    assert_eq!(result, Err(Fault::Wrong("a fact rests on itself or on a later one")));
}

#[test]
fn a_counterexample_must_be_generated_and_rejected() {
    let problem = problem("%BEGING S -> br c d. %ENDG %BEGINA q br -> q q. q c -> . %ENDA");
    let [br, c, d] = [0, 1, 2];
    let check = |left, right| {
        let tree = Counterexample { parts: vec![Part::Node(br, 1), left, right] };
        tree.check(&problem, 100, &Budget::unlimited())
    };
    assert_eq!(check(Part::Irrelevant, Part::Node(d, 3)), Ok(()));
    assert!(check(Part::Node(d, 3), Part::Irrelevant).is_err());
    assert!(check(Part::Node(c, 3), Part::Irrelevant).is_err());
    assert!(check(Part::Irrelevant, Part::Irrelevant).is_err());
}
