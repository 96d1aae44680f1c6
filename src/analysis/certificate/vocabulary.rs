//! What a certificate calls the parts of a lowered system, and its traces in those words.

use std::collections::BTreeMap;

use crate::cert::{FIRST, format};
use crate::collections::Map;
use crate::system::{System, Trace};
use crate::term::{Function, Term, Value};

#[derive(Clone, Default)]
pub struct Vocabulary {
    pub variables: Map<Term, String>,
    pub functions: Map<Function, String>,
    /// The system's properties, and then its temporal goal if it has one.
    pub goals: Vec<String>,
    /// Each latch that lowering has merged into another, with that one.
    pub merged: Vec<(Term, Term)>,
}

impl Vocabulary {
    /// The one name that every system has.
    pub fn of(system: &System) -> Vocabulary {
        Vocabulary {
            variables: Map::from_iter([(system.first, FIRST.into())]),
            ..Vocabulary::default()
        }
    }

    /// The names of variables that stand for those here.
    pub fn renamed(&self, origins: &Map<Term, Term>) -> Vocabulary {
        let name = |(&own, origin)| Some((own, self.variables.get(origin)?.clone()));
        let variables = origins.iter().filter_map(name).collect();
        Vocabulary { variables, functions: self.functions.clone(), ..Vocabulary::default() }
    }

    /// A trace of `system`, without the values that are false or zero.
    pub fn trace(&self, system: &System, trace: &Trace) -> format::Trace {
        let text = |value: &Value| match value {
            Value::Bool(truth) => truth.to_string(),
            number => number.number().to_big().to_string(),
        };
        let named = |variables: &[Term], values: &[Value]| {
            let set =
                variables.iter().zip(values).filter(|(_, v)| v.is_true() || !v.number().is_zero());
            let set = set
                .filter_map(|(own, value)| Some((self.variables.get(own)?.clone(), text(value))));
            set.collect::<BTreeMap<_, _>>()
        };
        let point = |((function, args), result): (&(Function, Vec<Value>), &Value)| {
            Some((
                self.functions.get(function)?.clone(),
                args.iter().map(text).collect(),
                text(result),
            ))
        };
        let mut functions: Vec<_> = trace.functions.iter().filter_map(point).collect();
        functions.sort_unstable();
        let latches: Vec<Term> = system.latches.iter().map(|latch| latch.state).collect();
        format::Trace {
            segments: trace.segments.clone(),
            length: (!trace.segments.is_empty()).then(|| trace.length()),
            initial: named(&latches, &trace.initial),
            steps: trace.steps.iter().map(|step| named(&system.inputs, step)).collect(),
            functions,
        }
    }
}
