//! The replay of a counterexample on the reference simulator, before anyone sees it.

use super::execution::Tree;
use super::long::Played;
use super::{CheckOptions, Execution, Verdict};
use crate::budget::{Budget, Stop};
use crate::lustre::{Failure, Lowered, Program, Run, Scenario, Site};
use crate::mc;
use crate::system::Trace;

/// Why an analysis cannot go on, once its program has been accepted.
pub fn stop_of(failure: Failure) -> Stop {
    match failure {
        Failure::Stopped(stop) => stop,
        _ => Stop::Incomplete("the model is nested too deeply, or a callee's body is refused"),
    }
}

/// The verdict on a counterexample that the simulator finds `fault` with.
pub fn wrong(fault: &str) -> Verdict {
    Verdict::InternalError(format!("on the simulator, the counterexample {fault}"))
}

/// Fails unless the simulator has found `run` to keep every constraint.
pub fn require_run(run: &Run) -> Result<(), Verdict> {
    if run.broken_constraints.is_empty() { Ok(()) } else { Err(wrong("breaks an assertion")) }
}

/// The verdict on a counterexample whose `run` does not end by failing its check.
pub fn no_violation(run: &Run) -> Verdict {
    match run.doubt {
        Some(doubt) => Verdict::Unknown(Stop::Incomplete(doubt)),
        None => wrong("does not end in a violation"),
    }
}

/// What is needed to replay a counterexample to one property.
#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub tree: Tree<'a>,
    pub lowered: &'a Lowered,
    /// The property, in the lowered system and in the program.
    pub position: usize,
    pub site: Site,
    pub options: &'a CheckOptions,
}

impl Replay<'_> {
    /// `trace`, listed and smoothed as far as the options ask for that.
    pub fn presentable(self, trace: Trace, budget: &Budget) -> Trace {
        let trace = trace.listed_up_to(self.options.longest_listed);
        if self.options.smooth && trace.segments.is_empty() {
            self.smoothed(trace, budget)
        } else {
            trace
        }
    }

    /// The run of `trace`, if it satisfies every constraint and ends by failing the check.
    pub fn confirm(self, trace: &Trace, budget: &Budget) -> Result<Execution, Verdict> {
        budget.check_clock().map_err(Verdict::Unknown)?;
        let Tree { program, instances, .. } = self.tree;
        let scenario = self.lowered.scenario(program, instances, trace);
        // The simulator takes this for granted, and a cache may offer any run.
        if !trace.segments.is_empty() && !self.is_well_typed(&scenario) {
            return Err(wrong("has a value outside its type"));
        }
        let callees = self.options.trace_callees;
        let Played { execution, run, last, .. } = (self.tree)
            .play(&scenario, &trace.segments, &[self.site], callees, budget)
            .map_err(|failure| Verdict::Unknown(stop_of(failure)))?;
        require_run(&run)?;
        let fails = run.failed_checks.contains(&(self.site, last));
        if fails { Ok(execution) } else { Err(no_violation(&run)) }
    }

    fn is_well_typed(self, scenario: &Scenario) -> bool {
        let Program { types, functions, .. } = self.tree.program;
        let mut points = scenario.functions.iter();
        points.all(|((function, _), value)| value.belongs_to(types, functions[*function].result))
            && scenario.choices.iter().all(|(&site, values)| {
                values.iter().all(|value| value.belongs_to(types, self.tree.choice(site).ty))
            })
    }

    /// Smoothing gets half the time that is left, so that replay still has some.
    pub fn smoothed(self, trace: Trace, budget: &Budget) -> Trace {
        let inputs = self.lowered.declared_inputs(self.tree.program, self.tree.instances);
        let (half, system) = (budget.share(2), &self.lowered.system);
        let smooth = || Ok(mc::smooth(system, self.position, &inputs, trace.clone(), &half));
        half.limited(budget.tuning().replay_smoothing_work, smooth).ok().flatten().unwrap_or(trace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{LoadOptions, Model};
    use crate::lustre::{self, Instances};
    use crate::term::Value;

    /// Replays the run in which the only input has these values.
    fn replay(inputs: &[i64]) -> Result<usize, Verdict> {
        let text = "node n(x: int) returns (); let assert x >= 0; check x <> 3 and x <> -1; tel";
        let budget = Budget::unlimited();
        let model = Model::load("n.lus", text.into(), &LoadOptions::default(), &budget).unwrap();
        let program = &model.core.program;
        let instances = &Instances::new(program, model.core.goals[0].root);
        let lowered = &lustre::lower(program, instances, &[(0, 0)], &budget).unwrap();
        let tree = Tree { sources: &model.sources, program, instances };
        let steps = inputs.iter().map(|&x| vec![Value::Number(x.into())]).collect();
        let replay =
            Replay { tree, lowered, position: 0, site: (0, 0), options: &CheckOptions::default() };
        replay.confirm(&Trace { steps, ..Trace::default() }, &budget).map(|run| run.steps)
    }

    #[test]
    fn only_a_true_counterexample_is_confirmed() {
        assert_eq!(replay(&[0, 3]), Ok(2));
        for wrong in [&[][..], &[0, 2], &[3, 0], &[-1], &[-5, 3]] {
            assert!(matches!(replay(wrong), Err(Verdict::InternalError(_))), "{wrong:?}");
        }
    }
}
