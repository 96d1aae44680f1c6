//! Runs a trace on its system, by plain evaluation.

use super::{System, Trace};
use crate::term::{Evaluator, FunctionTables, Model, Term, Value};

/// One step of a run.
pub struct Snapshot {
    /// The latches as the step finds them.
    pub state: Vec<Value>,
    /// The values of the watched terms.
    pub watched: Vec<Value>,
}

impl System {
    /// Each step of `trace`, and then the state after the last with nothing watched. `None` if a
    /// step breaks a constraint, or compares irrationals that it cannot tell apart.
    pub(crate) fn replay(&self, trace: &Trace, watched: &[Term]) -> Option<Vec<Snapshot>> {
        let model = Model { functions: trace.functions.clone(), ..Model::default() };
        let (mut evaluator, mut state, mut run) =
            (Evaluator::default(), trace.initial.clone(), Vec::new());
        for inputs in &trace.steps {
            self.load_step(&mut evaluator, run.is_empty(), &state, inputs);
            if !self
                .constraints
                .iter()
                .all(|constraint| evaluator.holds(&self.terms, &model, constraint.holds))
            {
                return None;
            }
            let watched =
                watched.iter().map(|&term| evaluator.value(&self.terms, &model, term)).collect();
            let next = self
                .latches
                .iter()
                .map(|latch| evaluator.value(&self.terms, &model, latch.next))
                .collect();
            if evaluator.is_uncertain() {
                return None;
            }
            run.push(Snapshot { state: std::mem::replace(&mut state, next), watched });
        }
        run.push(Snapshot { state, watched: Vec::new() });
        Some(run)
    }

    /// Makes `evaluator` evaluate terms at one step.
    pub(crate) fn load_step(
        &self,
        evaluator: &mut Evaluator,
        is_first: bool,
        state: &[Value],
        inputs: &[Value],
    ) {
        evaluator.reset();
        evaluator.assign(self.first, Value::Bool(is_first));
        let latches = self.latches.iter().map(|latch| &latch.state).zip(state);
        for (&variable, value) in latches.chain(self.inputs.iter().zip(inputs)) {
            evaluator.assign(variable, value.clone());
        }
    }

    /// The value of a term over latches in `state`.
    pub(crate) fn value_in(
        &self,
        state: &[Value],
        functions: &FunctionTables,
        term: Term,
    ) -> Value {
        let mut evaluator = Evaluator::default();
        self.load_step(&mut evaluator, false, state, &[]);
        evaluator.value(
            &self.terms,
            &Model { functions: functions.clone(), ..Model::default() },
            term,
        )
    }
}
