//! What a certificate calls the parts of a lowered system, and its traces in those words.

use std::collections::BTreeMap;

use crate::cert::{FIRST, format};
use crate::collections::Map;
use crate::system::{System, Trace};
use crate::term::{Format, Function, Rational, Sort, Term, Value};

#[derive(Clone, Default)]
pub struct Vocabulary {
    pub variables: Map<Term, String>,
    pub functions: Map<Function, String>,
    /// The system's properties, and then its temporal goal if it has one.
    pub goals: Vec<String>,
    /// Each latch that lowering has merged into another, with that one.
    pub merged: Vec<(Term, Term)>,
    /// The types of Lustre that lowering has made arrays of.
    pub arrays: Vec<String>,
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
        let text = |(sort, value): (Sort, &Value)| match (sort, value) {
            (_, Value::Irrational(number)) => {
                format!("{}{}", format::ABOUT, number.approximation())
            }
            (Sort::Float(format), _) => float_text(format, value.number()),
            _ => system.terms.array_sorts.text(sort, value),
        };
        let named = |variables: &[Term], values: &[Value]| {
            let set = variables
                .iter()
                .zip(values)
                .filter(|(_, v)| v.is_true() || !v.number().is_zero() || v.listed_scalars() > 0);
            let set = set.filter_map(|(own, value)| {
                Some((self.variables.get(own)?.clone(), text((system.terms.sort(*own), value))))
            });
            set.collect::<BTreeMap<_, _>>()
        };
        let point = |((function, args), result): (&(Function, Vec<Value>), &Value)| {
            let (parameters, sort) = system.terms.signature(*function);
            Some((
                self.functions.get(function)?.clone(),
                parameters.iter().copied().zip(args).map(text).collect(),
                text((sort, result)),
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

/// A float as a fraction, if one gives it.
fn float_text(format: Format, ordinal: &Rational) -> String {
    match (format.is_finite(ordinal), ordinal.is_negative()) {
        _ if format.is_nan(ordinal) => "nan".into(),
        _ if *ordinal == Rational::MINUS_ONE => "-0".into(),
        (true, _) => format.real(ordinal).to_big().to_string(),
        (false, false) => "inf".into(),
        (false, true) => "-inf".into(),
    }
}
