//! Checks a lasso against a problem's own graph.

use std::ops::Range;

use super::{Expr, Problem, Run, Temporal};
use crate::budget::{Budget, Stop};
use crate::ltl::Lasso;
use crate::term::Value;

type State = Vec<Value>;

impl Problem {
    /// Why repeating the steps of `turn` is not a fair run that violates `goal`. `run` has a second
    /// turn and one step more. The variables that `repeats` marks are said to repeat.
    pub fn turn_fault(
        &self,
        run: &Run,
        turn: Range<usize>,
        repeats: &[bool],
        goal: &Temporal,
        budget: &Budget,
    ) -> Result<Option<&'static str>, Stop> {
        if turn.is_empty() || run.states.len() != turn.end + turn.len() + 1 {
            return Ok(Some("has no loop"));
        }
        if let Some(fault) = self.run_fault(run, None, budget)? {
            return Ok(Some(fault));
        }
        let is_back = |(first, second): (&State, &State)| {
            (0..repeats.len()).all(|at| !repeats[at] || first[at] == second[at])
        };
        let mut is_periodic =
            run.states[turn.clone()].iter().zip(&run.states[turn.end..]).all(is_back);
        let mut lassos = |conditions: &[Expr]| -> Result<Vec<Lasso>, Stop> {
            let steps = self.evaluate(conditions, run, None, budget)?;
            is_periodic &= steps[turn.clone()] == steps[turn.end..][..turn.len()];
            let column =
                |at: usize| steps[..turn.end].iter().map(|step| step[at].is_true()).collect();
            Ok((0..conditions.len())
                .map(|at| Lasso { values: column(at), loop_start: turn.start })
                .collect())
        };
        let recurs = |condition: &Lasso| condition.values[turn.start..].contains(&true);
        let mut is_fair = lassos(&self.fairness)?.iter().all(recurs);
        for assumed in &self.assumed {
            is_fair &= assumed.formula.holds_on(&lassos(&assumed.atoms)?);
        }
        let holds = goal.formula.holds_on(&lassos(&goal.atoms)?);
        let faults = [
            (!is_periodic, "does not repeat"),
            (!is_fair, "is not fair"),
            (holds, "satisfies the property"),
        ];
        Ok(faults.into_iter().find_map(|(is_found, fault)| is_found.then_some(fault)))
    }
}
