//! Finite runs of a system, given by their free choices alone.

use super::System;
use crate::term::{FunctionTables, Term, Value};

/// Every choice that one run makes. All else follows by evaluation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The value that each of the system's latches starts with.
    pub initial: Vec<Value>,
    /// For each step, the value of each of the system's inputs.
    pub steps: Vec<Vec<Value>>,
    /// Uninterpreted functions, which are the same at every step. A point that is not listed has
    /// the default value of its sort.
    pub functions: FunctionTables,
}

impl Trace {
    /// This trace of `slice`, as one of the system that it was cut from.
    pub(crate) fn widened(self, slice: &System, whole: &System) -> Trace {
        let states =
            |system: &System| system.latches.iter().map(|latch| latch.state).collect::<Vec<_>>();
        // Slicing keeps the order of variables.
        let widen = |values: Vec<Value>, kept: &[Term], all: &[Term]| {
            debug_assert_eq!(values.len(), kept.len());
            let mut known = kept.iter().zip(values).peekable();
            let value_of = |variable: &Term| match known.next_if(|(kept, _)| *kept == variable) {
                Some((_, value)) => value,
                None => Value::default_of(whole.terms.sort(*variable)),
            };
            all.iter().map(value_of).collect()
        };
        Trace {
            initial: widen(self.initial, &states(slice), &states(whole)),
            steps: self
                .steps
                .into_iter()
                .map(|step| widen(step, &slice.inputs, &whole.inputs))
                .collect(),
            functions: self.functions,
        }
    }
}
