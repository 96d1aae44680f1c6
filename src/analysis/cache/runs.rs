//! A stored run as a trace of the present system.

use std::collections::BTreeMap;

use super::terms::value;
use crate::analysis::certificate::Vocabulary;
use crate::budget::{Budget, Stop};
use crate::cert::format;
use crate::collections::Map;
use crate::segments;
use crate::system::{System, Trace};
use crate::term::{Function, Term, Value};

/// `stored`, in which a variable that it does not name is false or zero. `None` if it is malformed.
pub fn read(
    stored: &format::Trace,
    system: &System,
    vocabulary: &Vocabulary,
    budget: &Budget,
) -> Result<Option<Trace>, Stop> {
    budget.spend(20 * (stored.steps.len() * (1 + system.inputs.len())) as u64)?;
    let is_faulty = !stored.segments.is_empty()
        && segments::fault(&stored.segments, stored.steps.len()).is_some();
    let is_well_formed = !stored.steps.is_empty() && !is_faulty;
    Ok(is_well_formed.then(|| trace(stored, system, vocabulary)).flatten())
}

fn trace(stored: &format::Trace, system: &System, vocabulary: &Vocabulary) -> Option<Trace> {
    let row = |variables: &[Term], named: &BTreeMap<String, String>| {
        let own = |variable: &Term| {
            let sort = system.terms.sort(*variable);
            match vocabulary.variables.get(variable).and_then(|name| named.get(name)) {
                Some(text) => value(sort, text),
                None => Some(Value::default_of(sort)),
            }
        };
        variables.iter().map(own).collect::<Option<Vec<Value>>>()
    };
    let latches: Vec<Term> = system.latches.iter().map(|latch| latch.state).collect();
    let mut trace = Trace {
        initial: row(&latches, &stored.initial)?,
        steps: stored.steps.iter().map(|step| row(&system.inputs, step)).collect::<Option<_>>()?,
        segments: stored.segments.clone(),
        ..Trace::default()
    };
    let functions: Map<&String, Function> =
        vocabulary.functions.iter().map(|(&function, name)| (name, function)).collect();
    for (name, arguments, result) in &stored.functions {
        let Some(&function) = functions.get(name) else { continue };
        let (parameters, sort) = system.terms.signature(function);
        if parameters.len() != arguments.len() {
            return None;
        }
        let point = parameters.iter().zip(arguments).map(|(&sort, text)| value(sort, text));
        trace.functions.insert((function, point.collect::<Option<_>>()?), value(sort, result)?);
    }
    Some(trace)
}
