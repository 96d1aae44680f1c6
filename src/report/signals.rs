//! The streams of a run, taken apart into rows for tables and waveforms.

use crate::analysis::{Stream, Value};

/// A stream, or a part of one.
pub struct Signal<'a> {
    /// The stream's name, with the selectors that lead to the part.
    pub name: String,
    /// Its value at each step; absent while its clock does not tick.
    pub values: Vec<Option<&'a Value>>,
}

/// How far to take values apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    /// Down to scalars.
    Scalars,
    /// The same, but an array or tuple of scalars stays whole.
    Lists,
}

pub fn of(stream: &Stream, grain: Grain) -> Vec<Signal<'_>> {
    let mut signals = Vec::new();
    let values = stream.values.iter().map(Option::as_ref).collect();
    split(Signal { name: stream.name.clone(), values }, grain, &mut signals);
    signals
}

fn split<'a>(whole: Signal<'a>, grain: Grain, signals: &mut Vec<Signal<'a>>) {
    let is_compound = |value: &Value| matches!(value, Value::Record(_) | Value::Array(_));
    let selectors: Vec<String> = match whole.values.iter().flatten().next() {
        Some(Value::Record(fields)) => fields.iter().map(|field| format!(".{}", field.0)).collect(),
        Some(Value::Array(parts) | Value::Tuple(parts))
            if grain == Grain::Scalars || parts.iter().any(is_compound) =>
        {
            (0..parts.len()).map(|position| format!("[{position}]")).collect()
        }
        _ => return signals.push(whole),
    };
    for (position, selector) in selectors.iter().enumerate() {
        let parts = whole.values.iter().map(|value| (*value)?.part(position));
        let name = format!("{}{selector}", whole.name);
        split(Signal { name, values: parts.collect() }, grain, signals);
    }
}
