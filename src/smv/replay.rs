//! Checks a run against the model's own constraints. It shares nothing with lowering or the tableau.

use std::ops::Range;

use super::{Model, Temporal, When};
use crate::ltl::Lasso;
use crate::term::{self, Evaluator, Term, Value};

/// The value of each variable at one step.
type State = Vec<Value>;

impl Model {
    /// The truth of each of `conditions` at a step.
    fn truths(&self, conditions: &[Term], now: &State, next: Option<&State>) -> Vec<bool> {
        let (mut evaluator, others) = (Evaluator::default(), term::Model::default());
        evaluator.reset();
        for (position, variable) in self.variables.iter().enumerate() {
            evaluator.assign(variable.now, now[position].clone());
            evaluator.assign(variable.next, next.unwrap_or(now)[position].clone());
        }
        conditions.iter().map(|&term| evaluator.holds(&self.base.terms, &others, term)).collect()
    }

    /// Why `states` are not the start of a run, if they are not.
    pub fn run_fault(&self, states: &[State]) -> Option<&'static str> {
        let of_kind = |when: When| -> Vec<Term> {
            self.constraints.iter().filter(|c| c.when == when).map(|c| c.holds).collect()
        };
        let breaks =
            |conditions: &[Term], now, next| self.truths(conditions, now, next).contains(&false);
        let (always, transitions) = (of_kind(When::Always), of_kind(When::Transition));
        let is_typed = |state: &State| {
            self.variables.iter().zip(state).all(|(variable, value)| variable.domain.admits(value))
        };
        if !states.iter().all(is_typed) {
            Some("has a value outside its type")
        } else if states.first().is_none_or(|first| breaks(&of_kind(When::Initially), first, None))
        {
            Some("does not start in an initial state")
        } else if states.iter().any(|state| breaks(&always, state, None)) {
            Some("breaks an invariant constraint")
        } else if states.windows(2).any(|pair| breaks(&transitions, &pair[0], Some(&pair[1]))) {
            Some("takes a step that is not a transition")
        } else {
            None
        }
    }

    /// Why `states` are not a run that ends in a violation of `invariant`, if they are not.
    pub fn violation_fault(&self, states: &[State], invariant: Term) -> Option<&'static str> {
        let used = self.base.terms.variables_of([invariant]);
        let looks_ahead = self.variables.iter().any(|v| used.binary_search(&v.next).is_ok());
        let is_violated = match states {
            [.., before, last] if looks_ahead => !self.truths(&[invariant], before, Some(last))[0],
            [.., last] if !looks_ahead => !self.truths(&[invariant], last, None)[0],
            _ => false,
        };
        self.run_fault(states).or((!is_violated).then_some("satisfies the property"))
    }

    /// Why repeating `states` from `loop_start` is not a fair run that violates `property`.
    pub fn lasso_fault(
        &self,
        states: &[State],
        loop_start: usize,
        property: &Temporal,
    ) -> Option<&'static str> {
        let Some(again) = states.get(loop_start) else { return Some("has no loop") };
        let longer = [states, &states[loop_start..], std::slice::from_ref(again)].concat();
        let all = vec![true; self.variables.len()];
        self.cone_lasso_fault(&longer, loop_start..states.len(), &all, property)
    }

    /// The same for a loop in which only some variables repeat. Its steps are those in `turn`, and
    /// `states` has a second turn and one step more.
    pub fn cone_lasso_fault(
        &self,
        states: &[State],
        turn: Range<usize>,
        repeats: &[bool],
        property: &Temporal,
    ) -> Option<&'static str> {
        let (loop_start, period) = (turn.start, turn.len());
        if period == 0 || states.len() != turn.end + period + 1 {
            return Some("has no loop");
        }
        let truths = |conditions: &[Term]| -> Vec<Vec<bool>> {
            states
                .windows(2)
                .map(|pair| self.truths(conditions, &pair[0], Some(&pair[1])))
                .collect()
        };
        let lassos = |conditions: &[Term]| -> Vec<Lasso> {
            let steps = truths(conditions);
            let column = |at: usize| steps[..turn.end].iter().map(|step| step[at]).collect();
            (0..conditions.len()).map(|at| Lasso { values: column(at), loop_start }).collect()
        };
        let observed = truths(&[&property.atoms[..], &self.fairness].concat());
        let is_back = |(first, second): (&State, &State)| {
            (0..repeats.len()).all(|at| !repeats[at] || first[at] == second[at])
        };
        if observed[turn.clone()] != observed[turn.end..]
            || !states[loop_start..].iter().zip(&states[turn.end..]).all(is_back)
        {
            return Some("does not repeat");
        }
        let holds = |temporal: &Temporal| temporal.formula.holds_on(&lassos(&temporal.atoms));
        let recurs = |condition: &Lasso| condition.values[loop_start..].contains(&true);
        let is_fair = lassos(&self.fairness).iter().all(recurs) && self.assumed.iter().all(holds);
        self.run_fault(states)
            .or((!is_fair).then_some("is not fair"))
            .or(holds(property).then_some("satisfies the property"))
    }
}

impl super::Domain {
    /// Whether a term of this domain can have `value`.
    pub fn admits(&self, value: &Value) -> bool {
        let Value::Number(number) = value else { return *self == Self::Boolean };
        match (self, number.to_i64(), self.bounds()) {
            (Self::Real, ..) => true,
            (Self::Integer, ..) => number.is_integer(),
            (Self::Integers(values), Some(integer), _) => values.binary_search(&integer).is_ok(),
            (_, Some(integer), Some((low, high))) => (low..=high).contains(&integer),
            _ => false,
        }
    }
}
