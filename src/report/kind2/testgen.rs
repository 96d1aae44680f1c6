//! The files of Kind 2's test generation: the tests, their list, and the graph of modes.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::analysis::{Execution, Stream, Value};
use crate::lustre::Role;
use crate::report::json::{number, object};
use crate::report::xml::{DECLARATION, Element};

fn streams(run: &Execution, role: Role) -> impl Iterator<Item = &Stream> {
    run.nodes[0].streams.iter().filter(move |stream| stream.role == role)
}

/// The modes that are active at `step`.
fn modes(run: &Execution, step: usize) -> Vec<String> {
    let active = streams(run, Role::Mode).filter(|own| own.values[step] == Some(Value::Bool(true)));
    active.map(|mode| mode.name.replace("::", ".")).collect()
}

/// Where the test of this number goes, from the folder of the list.
pub fn path(number: usize) -> String {
    format!("unit/testcase_{number}.json")
}

/// The inputs of `run`, for the interpreter.
pub fn test(run: &Execution) -> String {
    let step = |step: usize| {
        let inputs = streams(run, Role::Input);
        object(inputs.filter_map(|own| Some((&own.name[..], value(own.values[step].as_ref()?)))))
    };
    format!("{:#}\n", (0..run.steps).map(step).collect::<Json>())
}

fn value(shown: &Value) -> Json {
    match (shown, shown.fraction()) {
        (Value::Real(text), Some((numerator, denominator))) if text != "-0.0" => {
            json!({ "num": number(&numerator), "den": number(&denominator) })
        }
        (Value::Integer(digits), _) => number(digits),
        (Value::Record(fields), _) => {
            object(fields.iter().map(|(name, own)| (&name[..], value(own))))
        }
        (Value::Tuple(parts) | Value::Array(parts), _) => parts.iter().map(value).collect(),
        _ => crate::report::json::value(shown),
    }
}

/// `unit.xml`.
pub fn list(node: &str, runs: &[Execution]) -> String {
    let case = |(run, number): (&Execution, usize)| {
        let line =
            |step| format!("    at step {step}, activates {}\n", modes(run, step).join(" and "));
        Element::lines("testcase", &format!("\n{}  ", String::from_iter((0..run.steps).map(line))))
            .with("path", path(number))
            .with("name", format!("testcase_{number}"))
            .with("format", "json")
    };
    let root = Element::new("data").with("system", node).with("name", "unit tests");
    DECLARATION.to_owned() + &root.holding(runs.iter().zip(1..).map(case)).render()
}

/// `unit.dot`, for Graphviz.
pub fn graph(runs: &[Execution]) -> String {
    let mut edges = BTreeSet::new();
    for run in runs {
        let vertex = |step: usize| {
            let names =
                modes(run, step).into_iter().map(|name| name.replace(['"', '\\'], "_") + "\\n");
            format!("\"{}@{step}\"", names.collect::<String>())
        };
        edges
            .extend((1..run.steps).map(|at| format!("  {} -> {} ;\n", vertex(at - 1), vertex(at))));
        edges.extend((run.steps == 1).then(|| format!("  {} ;\n", vertex(0))));
    }
    format!("strict digraph mode_graph {{\n{}}}\n", String::from_iter(edges))
}
