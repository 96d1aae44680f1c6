//! The job for one temporal goal: the liveness engines on its product with the system.

use super::jobs::{Answer, Asked, Context, Job, News};
use crate::analysis::Verdict;
use crate::analysis::certificate::Endless;
use crate::analysis::front::{Lowering, Question};
use crate::analysis::liveness::argument;
use crate::budget::Budget;
use crate::mc::live::{self, Evidence, Undecided};
use crate::schedule::Tell;
use crate::term::{Term, TermStore};

pub fn decide(job: &Job, asked: Asked, context: &Context, budget: &Budget, tell: Tell<News>) {
    let lowering = match job.lower(&job.safety, budget) {
        Ok(lowering) => lowering,
        Err(stop) => return tell(Answer::from(Verdict::Unknown(stop)).of(asked)),
    };
    let unasked =
        || Verdict::InternalError("a temporal goal was lowered without its formula".into());
    let Some(question) = lowering.question() else {
        return tell(Answer::from(unasked()).of(asked));
    };
    let answer = answer(job, &*lowering, question, context, budget).unwrap_or_else(Answer::from);
    // The answer may end this job, so the warning comes before it.
    if answer.verdict == Verdict::Valid
        && live::has_no_fair_run(lowering.system(), &question.fairness, &context.options, budget)
    {
        tell(News::NoFairRun);
    }
    tell(match answer.verdict {
        Verdict::Falsifiable if job.can_refine => News::Doubtful { entry: asked.entry },
        _ => answer.of(asked),
    });
}

fn answer(
    job: &Job,
    lowering: &dyn Lowering,
    Question { formula, atoms, fairness, span }: &Question,
    context: &Context,
    budget: &Budget,
) -> Result<Answer, Verdict> {
    let system = lowering.system();
    let mut product = system.clone();
    let violations = formula.add_violations(&mut product, atoms, *span);
    let conditions = [&violations.conditions[..], fairness].concat();
    let observed = [&atoms[..], fairness].concat();
    let mut decision = live::check(&product, &conditions, &observed, &context.options, budget)
        .map_err(|why| match why {
            Undecided::Stopped(stop) => Verdict::Unknown(stop),
            Undecided::InternalError(cause) => Verdict::InternalError(cause),
        })?;
    let mut run = match &decision.evidence {
        Evidence::Lasso { trace, loop_start } => {
            Some(lowering.replay_endless(trace, Some(*loop_start), budget)?)
        }
        Evidence::Recurrence { stem, .. } => Some(lowering.replay_endless(stem, None, budget)?),
        _ => None,
    };
    debug_assert_eq!(run.is_none(), decision.evidence.is_proof());

    let name = |terms: &TermStore, variable: Term| {
        let of_tableau =
            || format!("tableau_{}", variable.index().saturating_sub(system.terms.len()));
        lowering.describe(terms, variable).unwrap_or_else(of_tableau)
    };
    let of_lasso = run.as_mut().and_then(|run| run.argument.take());
    let argument = of_lasso.unwrap_or_else(|| argument(&mut decision, system.first, &name, budget));
    if context.collector.is_some() && (run.is_none() || !job.can_refine) {
        // Without moves, the evidence is reported as unchecked.
        let moves = budget
            .limited(budget.tuning().live_moves_work, || decision.moves(budget))
            .ok()
            .flatten();
        let moves = moves.unwrap_or_default();
        let vocabulary = lowering.vocabulary();
        let evidence = Endless { decision: &mut decision, moves, shared: &violations.shared };
        context
            .collect(|collector| collector.add_liveness(&job.about, system, vocabulary, evidence));
    }
    Ok(Answer {
        verdict: if run.is_none() { Verdict::Valid } else { Verdict::Falsifiable },
        engine: Some(decision.engine),
        depth: run.as_ref().map_or(0, |run| run.execution.steps),
        run,
        argument: Some(argument),
    })
}
