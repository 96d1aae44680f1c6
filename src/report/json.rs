//! Reports for programs. Numbers in traces are strings, so that no reader rounds them.

use serde_json::{Value as Json, json};

use super::conditions::Conditions;
use super::{abridged, insight, role_name};
use crate::analysis::{
    Execution, Invariants, Message, NodeTrace, Point, Property, Stream, TRACE_VERSION, Value,
    Verdict, Violation,
};
use crate::diagnostic::Severity;
use crate::lustre::{Dialect, Role};

/// The version of the reports. It changes only if a member is removed or changes its meaning.
const VERSION: u32 = 1;

/// An object of these members. Unlike `json!`, this does not copy them.
pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    Json::Object(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// The number that `text` spells, with all its digits.
pub fn number(text: &str) -> Json {
    text.parse().map_or_else(|_| text.into(), Json::Number)
}

/// A whole report: its `results`, and the errors and warnings.
pub fn report<const N: usize>(
    dialect: Option<Dialect>,
    messages: &[Message],
    results: [(&str, Json); N],
) -> String {
    let head = [
        ("version", VERSION.into()),
        ("dialect", dialect.map(Dialect::name).into()),
        ("messages", messages.iter().map(message).collect()),
    ];
    format!("{}\n", object(head.into_iter().chain(results)))
}

/// The report of `check`. Each property is made just before it is written, since a tree of them
/// all would take far more memory than their text, and long to free.
pub fn check_report(
    dialect: Option<Dialect>,
    messages: &[Message],
    properties: &[Property],
    invariants: Option<&[Invariants]>,
    traces: bool,
) -> String {
    let (dialect, messages): (Json, Json) =
        (dialect.map(Dialect::name).into(), messages.iter().map(message).collect());
    let conditions = Conditions::new(properties);
    let entry = |found: &Property| {
        let mut json = property(found, traces);
        let unproved = conditions.unproved(found);
        if !unproved.is_empty() {
            json["unproved"] = unproved.into();
        }
        json.to_string()
    };
    let listed: Vec<String> = properties.iter().map(entry).collect();
    let listed = listed.join(",");
    let invariants = invariants.map_or(String::new(), |all| {
        format!(r#""invariants":{},"#, all.iter().map(insight::invariants_json).collect::<Json>())
    });
    format!(
        r#"{{"dialect":{dialect},{invariants}"messages":{messages},"properties":[{listed}],"version":{VERSION}}}"#
    ) + "\n"
}

fn message(message: &Message) -> Json {
    let at = message.position.as_ref();
    json!({
        "severity": if message.severity == Severity::Error { "error" } else { "warning" },
        "text": message.text,
        "file": at.map(|at| &at.file),
        "line": at.map(|at| at.line),
        "column": at.map(|at| at.column),
    })
}

pub fn property(property: &Property, traces: bool) -> Json {
    let mut json = json!({
        "name": property.name,
        "kind": property.kind.name(),
        "file": property.position.file,
        "line": property.position.line,
        "column": property.position.column,
        "node": property.node,
        "instance": property.instance,
        "verdict": property.verdict.name(),
        "engine": property.engine.map(|engine| engine.name()),
        "depth": property.depth,
        "seconds": property.time.as_micros() as f64 / 1e6,
        "abstracted": property.abstracted,
    });
    match &property.verdict {
        Verdict::Unknown(stop) => json["reason"] = stop.to_string().into(),
        Verdict::InternalError(cause) => json["reason"] = format!("internal error: {cause}").into(),
        _ => {}
    }
    if let Some(argument) = &property.argument {
        json["argument"] = super::argument::json(argument);
    }
    if let Some(trace) = property.trace.as_ref().filter(|_| traces) {
        json["trace"] = execution(trace);
        if !property.causes.is_empty() {
            json["causes"] = property.causes.iter().map(insight::cause_json).collect();
        }
    }
    if let Some(obstacle) = &property.obstacle {
        json["obstacle"] = insight::obstacle_json(obstacle);
    }
    json
}

pub fn execution(execution: &Execution) -> Json {
    let members = [
        ("steps", execution.steps.into()),
        ("functions", execution.functions.iter().map(point).collect()),
        ("nodes", execution.nodes.iter().map(node).collect()),
    ];
    object(members.into_iter().chain(execution.abridged.iter().flat_map(abridged::members)))
}

/// A trace as a file that `simulate` replays.
pub fn saved_trace(property: &str, execution: &Execution) -> String {
    let main = execution.nodes.iter().filter(|node| node.instance.is_empty());
    let inputs: Vec<&Stream> =
        main.flat_map(|node| &node.streams).filter(|s| s.role == Role::Input).collect();
    let step = |step: usize| {
        object(
            inputs
                .iter()
                .filter_map(|input| Some((&input.name[..], value(input.values[step].as_ref()?)))),
        )
    };
    let (listed, long) = abridged::saved(execution);
    let chosen =
        |values: &[Value]| listed.iter().map_while(|&at| values.get(at)).map(value).collect();
    let choices = execution.choices.iter().map(|(label, values)| (&label[..], chosen(values)));
    let members = [
        ("version", TRACE_VERSION.into()),
        ("node", execution.node.clone().into()),
        ("property", property.into()),
        ("abstracted", execution.abstracted.clone().into()),
        ("inputs", listed.iter().copied().map(step).collect()),
        ("choices", object(choices)),
        ("functions", execution.functions.iter().map(point).collect()),
    ];
    let saved = object(members.into_iter().chain(long));
    format!("{saved:#}\n")
}

pub fn violation(violation: &Violation) -> Json {
    json!({
        "name": violation.name,
        "kind": super::violation_kind(violation),
        "file": violation.position.file,
        "line": violation.position.line,
        "column": violation.position.column,
        "instance": violation.instance,
        "steps": violation.steps,
    })
}

fn point(point: &Point) -> Json {
    object([
        ("name", point.name.clone().into()),
        ("arguments", point.arguments.iter().map(value).collect()),
        ("value", value(&point.value)),
    ])
}

fn node(node: &NodeTrace) -> Json {
    object([
        ("node", node.node.clone().into()),
        ("instance", node.instance.clone().into()),
        ("abstract", node.is_abstract.into()),
        ("streams", node.streams.iter().map(stream).collect()),
    ])
}

fn stream(stream: &Stream) -> Json {
    object([
        ("name", stream.name.clone().into()),
        ("role", role_name(stream.role).into()),
        ("type", stream.type_name.clone().into()),
        (
            "values",
            stream.values.iter().map(|step| step.as_ref().map_or(Json::Null, value)).collect(),
        ),
    ])
}

/// A value, in the form that Kind 2's interpreter reads.
pub fn value(shown: &Value) -> Json {
    match shown {
        Value::Bool(truth) => (*truth).into(),
        Value::Integer(text) | Value::Real(text) | Value::Enumerator(text) => text.clone().into(),
        Value::Record(fields) => {
            object(fields.iter().map(|(name, field)| (&name[..], value(field))))
        }
        Value::Tuple(parts) | Value::Array(parts) => parts.iter().map(value).collect(),
        Value::Table { places, fill } => {
            let places = places.iter().map(|(at, it)| Json::from_iter([value(at), value(it)]));
            object([("places", places.collect()), ("else", value(fill))])
        }
    }
}
