//! The job for all of a problem's goals in CTL, which share one machine of decision diagrams.
//!
//! Goals take turns with allowances that grow, so a hard one keeps no other waiting. One that has
//! an equivalent in LTL also has a job of its own, and the first answer stands. One that is written
//! in LTL is only proved here, since its counterexample must be a lasso.

use super::jobs::{Answer, Asked, Context, Job, News};
use crate::analysis::front::Confirmed;
use crate::analysis::signals::execution;
use crate::analysis::{Argument, Verdict};
use crate::budget::{Budget, Stop};
use crate::mc::Engine;
use crate::mc::live::Undecided;
use crate::mc::live::branching::{Checker, Counterexample, Decision};
use crate::problem::{Branching, Claim, Problem, ctl};
use crate::schedule::Tell;

pub fn decide(job: &Job, problem: &Problem, context: &Context, budget: &Budget, tell: Tell<News>) {
    let claim = |asked: &Asked| &problem.goals[asked.goal].claim;
    let question = |asked: &Asked| Some((*asked, problem.branching(claim(asked))?));
    let (goals, questions): (Vec<Asked>, Vec<Branching>) =
        job.branching.iter().filter_map(question).unzip();
    let give_up = |position: usize, stop: Stop, tell: Tell<News>| {
        // The job for its equivalent has the better reason.
        if questions[position].as_linear().is_none() {
            tell(Answer::from(Verdict::Unknown(stop)).of(goals[position]));
        }
    };
    let checker = match context.options.engines.contains(&Engine::Diagrams) {
        true => Checker::new(problem, &Vec::from_iter(&questions), budget),
        false => Err(Stop::Incomplete("the selected engines cannot decide it")),
    };
    let mut checker = match checker {
        Ok(checker) => checker,
        Err(stop) => return (0..goals.len()).for_each(|position| give_up(position, stop, tell)),
    };
    let mut open: Vec<usize> = (0..goals.len()).collect();
    let mut allowance = budget.tuning().ctl_first_allowance;
    let mut is_examined = false;
    while !open.is_empty() {
        for position in std::mem::take(&mut open) {
            let is_in_ltl = matches!(claim(&goals[position]), Claim::Temporal(_));
            let attempt = || {
                if is_in_ltl && checker.seems_to_fail(position, budget)? {
                    return Ok(Ok(None));
                }
                match checker.decide(position, budget) {
                    Err(Undecided::Stopped(stop)) => Err(stop),
                    Err(Undecided::InternalError(cause)) => Ok(Err(cause)),
                    Ok(decision) => Ok(Ok(Some(decision))),
                }
            };
            let decision = match budget.limited(allowance, attempt) {
                Ok(Some(Ok(Some(decision)))) => decision,
                Ok(Some(Ok(None))) => continue,
                Ok(Some(Err(cause))) => {
                    tell(Answer::from(Verdict::InternalError(cause)).of(goals[position]));
                    continue;
                }
                Ok(None) => {
                    open.push(position);
                    continue;
                }
                Err(stop) => {
                    give_up(position, stop, tell);
                    continue;
                }
            };
            let mut answer = answer(problem, &decision, budget).unwrap_or_else(Answer::from);
            if is_in_ltl {
                debug_assert_eq!(answer.verdict, Verdict::Valid);
                answer.argument = Some(Argument::Fixpoints);
            }
            if answer.engine.is_some() {
                let goal = goals[position].goal;
                context.collect(|own| {
                    own.add_branching(&job.about, problem, goal, &checker.kripke, &decision)
                });
            }
            // The answer may end this job, so the warning comes before it.
            if answer.verdict == Verdict::Valid
                && !std::mem::replace(&mut is_examined, true)
                && budget.limited(budget.tuning().driver_branching_vacuity_work, || {
                    checker.has_fair_run(budget)
                }) == Ok(Some(false))
            {
                tell(News::NoFairRun);
            }
            tell(answer.of(goals[position]));
        }
        allowance = allowance.saturating_mul(budget.tuning().allowance_growth);
    }
}

fn answer(problem: &Problem, decision: &Decision, budget: &Budget) -> Result<Answer, Verdict> {
    let valid = Answer { engine: Some(Engine::Diagrams), ..Answer::from(Verdict::Valid) };
    let Some(Counterexample { run, loop_start }) = &decision.counterexample else {
        let value = Some(decision.evidence.answer).filter(|&answer| answer != ctl::Answer::Holds);
        let argument = value.map(|value| Argument::Distance { value: value.to_string() });
        return Ok(Answer { argument, ..valid });
    };
    if let Some(fault) = problem.run_fault(run, *loop_start, budget).map_err(Verdict::Unknown)? {
        return Err(Verdict::InternalError(format!("on the model, the counterexample {fault}")));
    }
    let depth = run.states.len();
    let shown = execution(problem, run, depth, &|_| true, budget).map_err(Verdict::Unknown)?;
    let argument = loop_start.map(|loop_start| Argument::Lasso { loop_start });
    Ok(Answer {
        verdict: Verdict::Falsifiable,
        depth,
        run: Some(Confirmed::from(shown)),
        argument,
        ..valid
    })
}
