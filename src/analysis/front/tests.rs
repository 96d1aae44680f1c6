//! Random problems through the driver and the checker, against explicit search.

use super::{LANGUAGES, ProblemModel};
use crate::analysis::certificate::verify;
use crate::analysis::{CheckOptions, Verdict, driver};
use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::format::Evidence;
use crate::problem::tests::{random_problem, valuations};
use crate::problem::{Claim, Problem, Run, When};
use crate::random::Random;

/// Whether some run ends so as to decide `claim`.
fn has_deciding_run(problem: &Problem, claim: &Claim) -> bool {
    let (budget, states) = (Budget::unlimited(), valuations());
    let run = |path: &[usize]| Run {
        states: path.iter().map(|&at| states[at].clone()).collect(),
        ..Run::default()
    };
    let mut later = problem.clone();
    later.constraints.retain(|constraint| constraint.when != When::Initially);
    let is_run = |problem: &Problem, path: &[usize]| {
        problem.run_fault(&run(path), None, &budget).unwrap().is_none()
    };
    let decides =
        |path: &[usize]| later.ending_fault(&run(path), claim, &budget).unwrap().is_none();

    let mut reached: Vec<usize> = (0..states.len()).filter(|&at| is_run(problem, &[at])).collect();
    let mut done = 0;
    while let Some(&from) = reached.get(done) {
        done += 1;
        if decides(&[from]) {
            return true;
        }
        for to in (0..states.len()).filter(|&to| is_run(&later, &[from, to])) {
            if decides(&[from, to]) {
                return true;
            }
            reached.extend((!reached.contains(&to)).then_some(to));
        }
    }
    false
}

#[test]
fn verdicts_agree_with_explicit_search_and_their_certificates_hold() {
    let budget = Budget::unlimited();
    let mut counts = [0, 0];
    for seed in 0..300 {
        let model = ProblemModel {
            problem: random_problem(&mut Random::new(seed)),
            language: LANGUAGES[0],
        };
        let (properties, mut certificate) =
            driver::certify(&model, &CheckOptions::default(), &budget, &mut |_| {});
        for (goal, property) in model.problem.goals.iter().zip(&properties) {
            let has_run = match property.verdict {
                Verdict::Falsifiable | Verdict::Reachable => true,
                Verdict::Valid | Verdict::Unreachable => false,
                ref other => panic!("seed {seed}: {other:?}"),
            };
            assert_eq!(has_run, has_deciding_run(&model.problem, &goal.claim), "seed {seed}");
            counts[usize::from(has_run)] += 1;
        }
        assert_eq!(verify(&model, &certificate, &budget).unwrap().overall(), Ok(()), "seed {seed}");

        let claims = certificate.0.parts.iter_mut().flat_map(|part| &mut part.claims);
        if let Some(refutation) = claims.into_iter().find(|claim| !claim.evidence.is_proof()) {
            refutation.evidence = Evidence::Invariant {};
            let outcome = verify(&model, &certificate, &budget).unwrap().overall();
            assert!(matches!(outcome, Err(Fault::Rejected(_))), "seed {seed}: {outcome:?}");
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}
