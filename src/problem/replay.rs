//! Checks a run against the problem's own graph. It shares nothing with lowering or the tableau.

use super::{Claim, Expr, Op, Problem, When};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::Value;

/// The work of evaluating one node.
const NODE_WORK: u64 = 4;

/// The value of each variable at one step.
type State = Vec<Value>;

/// A finite sequence of states, which may or may not be a run.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub states: Vec<State>,
    /// By function and arguments. A point that is not listed gives false or zero.
    pub functions: Map<(usize, Vec<Value>), Value>,
}

/// Why evidence is wrong, if it is.
type Finding = Result<Option<&'static str>, Stop>;

impl Problem {
    /// By step of `run`, the value of each of `exprs`. After the last step comes the state at
    /// `then`; if that is `None`, next values mean nothing there.
    pub fn evaluate(
        &self,
        exprs: &[Expr],
        run: &Run,
        then: Option<usize>,
        budget: &Budget,
    ) -> Result<Vec<Vec<Value>>, Stop> {
        let cone = self.graph.cone(exprs, |_| false);
        let mut values = vec![Value::Bool(false); self.graph.len()];
        let mut steps = Vec::new();
        for (step, now) in run.states.iter().enumerate() {
            let next = run.states.get(step + 1).unwrap_or(&run.states[then.unwrap_or(step)]);
            for &expr in &cone {
                budget.spend(NODE_WORK)?;
                values[expr.index()] = match *self.graph.op(expr) {
                    Op::Variable(at) => now[at].clone(),
                    Op::Next(at) => next[at].clone(),
                    _ => self.graph.operate(expr, |arg| &values[arg.index()], run),
                };
                if *self.graph.op(expr) == Op::Store {
                    budget.spend(NODE_WORK * values[expr.index()].listed_scalars() as u64)?;
                }
            }
            steps.push(exprs.iter().map(|expr| values[expr.index()].clone()).collect());
        }
        Ok(steps)
    }

    /// Why `run` is not a run, if it is not. With `then`, it must also have a transition from its
    /// last state to the one there.
    pub fn run_fault(&self, run: &Run, then: Option<usize>, budget: &Budget) -> Finding {
        let length = run.states.len();
        if length == 0 || then.is_some_and(|step| step >= length) {
            return Ok(Some("has too few steps"));
        }
        let variables = &self.graph.variables;
        let is_typed =
            |state: &State| variables.iter().zip(state).all(|(v, x)| self.graph.fits(x, v.sort));
        if !run.states.iter().all(is_typed) {
            return Ok(Some("has a value outside its type"));
        }
        let successor = |step: usize| if step + 1 < length { Some(step + 1) } else { then };

        let conditions: Vec<Expr> = self.constraints.iter().map(|own| own.holds).collect();
        for (step, truths) in self.evaluate(&conditions, run, then, budget)?.iter().enumerate() {
            for (constraint, _) in self.constraints.iter().zip(truths).filter(|c| !c.1.is_true()) {
                return Ok(Some(match constraint.when {
                    When::Initially if step == 0 => "does not start in an initial state",
                    When::Always => "breaks an invariant constraint",
                    When::Step if successor(step).is_some() => "takes a step that is not allowed",
                    _ => continue,
                }));
            }
        }

        let (defined, functions): (Vec<usize>, Vec<Expr>) =
            variables.iter().enumerate().filter_map(|(at, own)| Some((at, own.next?))).unzip();
        let results = self.evaluate(&functions, run, then, budget)?;
        let strays = |(step, results): (usize, &Vec<Value>)| {
            let differs = |next: &State| defined.iter().zip(results).any(|(&at, x)| next[at] != *x);
            successor(step).is_some_and(|next| differs(&run.states[next]))
        };
        Ok(results.iter().enumerate().any(strays).then_some("has a wrong next value"))
    }

    /// Why `run` is not a run whose end decides `claim`, an invariant or a reachability goal.
    pub fn ending_fault(&self, run: &Run, claim: &Claim, budget: &Budget) -> Finding {
        let (condition, sought) = match *claim {
            Claim::Invariant(condition) => (condition, false),
            Claim::Reachable(condition) => (condition, true),
            _ => return Ok(Some("is finite, and so decides nothing")),
        };
        if let Some(fault) = self.run_fault(run, None, budget)? {
            return Ok(Some(fault));
        }
        let truths = self.evaluate(&[condition], run, None, budget)?;
        let last = truths.iter().nth_back(usize::from(self.graph.looks_ahead(condition)));
        let decides = last.is_some_and(|truths| truths[0].is_true() == sought);
        Ok((!decides).then_some("does not end as it should"))
    }
}
