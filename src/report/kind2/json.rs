//! Kind 2's JSON.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::streams::{self, Block, Leaf};
use super::{Realizability, Record, Search, Set, Settings, Style, names};
use crate::analysis::{self, Declaration, Execution, Property, Shape, Value};
use crate::lustre::Role;
use crate::report::json::{number, object};
use crate::source::Position;

/// An object of those members that are not null.
fn present<'a>(members: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    object(members.into_iter().filter(|member| !member.1.is_null()))
}

/// The same, with a place and further members.
fn placed<const N: usize>(at: Option<&Position>, members: [(&str, Json); N]) -> Json {
    let file = at.map(|at| &at.file[..]).filter(|&file| file != "-");
    let (line, column) = (at.map(|at| at.line), at.map(|at| at.column));
    let place = [("file", file.into()), ("line", line.into()), ("column", column.into())];
    present(members.into_iter().chain(place))
}

/// `node_call` as `nodeCall`.
fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

pub fn settings(settings: &Settings) -> Json {
    let mut json = json!({
        "objectType": "kind2Options",
        "enabled": settings.enabled,
        "timeout": settings.timeout.as_secs_f64(),
        "bmcMax": settings.depth,
        "compositional": settings.compositional,
        "modular": settings.modular,
    });
    for Search { name: search, categories, switches } in &settings.searches {
        let key = |name: &str| camel_case(&format!("{search}_{name}"));
        json[search][key("category")] = categories.iter().map(|name| camel_case(name)).collect();
        switches.iter().for_each(|&(name, on)| json[search][key(name)] = on.into());
    }
    json
}

pub fn record(record: &Record, style: Style) -> Json {
    let (kind, mut json) = match *record {
        Record::Log(level, text, at) => {
            let members = [("level", level.name()), ("source", "parse"), ("value", text)];
            ("log", placed(at, members.map(|(key, value)| (key, value.into()))))
        }
        Record::Declaration(found) => ("lsp", declaration(found)),
        Record::Start(scope) => {
            ("analysisStart", start(&scope.node, &scope.concrete, &scope.abstracted))
        }
        Record::StartContract(node, context) => {
            let mut json = start(node, &[], &[]);
            json["context"] = context.into();
            ("analysisStart", json)
        }
        Record::Stop(_) => ("analysisStop", json!({})),
        Record::Property(found) => ("property", property(found, style)),
        Record::Weakened(found, candidates) => {
            let mut json = property(found, style);
            json["answer"]["source"] = "mcs".into();
            // Its readers expect these truth values as strings.
            let each = |(name, holds): &(String, bool)| json!({ "name": name, "satisfied": holds.to_string() });
            if !candidates.is_empty() {
                json["weakAssumptions"] = candidates.iter().map(each).collect();
            }
            ("property", json)
        }
        Record::Execution(run) => ("execution", object([("trace", trace(run, style))])),
        Record::Monitoring(run) => {
            let trace = streams::monitored(run).iter().map(|main| block(main, style)).collect();
            ("execution", object([("trace", trace)]))
        }
        Record::StartTests => ("postAnalysisStart", json!({ "name": "testgen" })),
        Record::StartCores => ("postAnalysisStart", json!({ "name": "ivc" })),
        Record::StopPostAnalysis => ("postAnalysisEnd", json!({})),
        Record::Set(found) => return set(found, style),
        Record::NoCut { property, is_certain, time } => {
            let members = [
                ("class", "mcs".into()),
                ("property", property.map(names::property).into()),
                ("answer", if is_certain { "noSolution" } else { "unknown" }.into()),
                ("runtime", runtime(time)),
            ];
            ("noModelElementSet", present(members))
        }
        Record::Enumerated(all) => ("modelSetEnumeration", json!({ "isComplete": all })),
        Record::Realizability(found) => ("realizabilityCheck", realizability(found, style)),
        Record::Satisfiability(result, time) => {
            ("satisfiabilityCheck", json!({ "result": result, "runtime": runtime(time) }))
        }
    };
    json["objectType"] = kind.into();
    json
}

fn start(node: &str, concrete: &[String], abstracted: &[String]) -> Json {
    json!({ "top": node, "concrete": concrete, "abstract": abstracted, "assumptions": [] })
}

fn runtime(time: Duration) -> Json {
    json!({ "unit": "sec", "timeout": false, "value": time.as_millis() as f64 / 1e3 })
}

fn declaration(declaration: &Declaration) -> Json {
    let Declaration { kind, name, start, end, contract, .. } = declaration;
    present([
        ("source", "lsp".into()),
        ("kind", (*kind).into()),
        ("name", name[..].into()),
        ("imported", declaration.is_imported.to_string().into()),
        ("containsRefinementType", declaration.is_refined.to_string().into()),
        ("file", Some(&start.file[..]).filter(|&file| file != "-").into()),
        ("startLine", start.line.into()),
        ("startColumn", start.column.into()),
        ("endLine", end.line.into()),
        ("endColumn", end.column.into()),
        ("contractStartLine", contract.as_ref().map(|at| at.line).into()),
        ("contractStartColumn", contract.as_ref().map(|at| at.column).into()),
    ])
}

fn property(property: &Property, style: Style) -> Json {
    let (bound, run) = match property.kind.seeks_witness() {
        true => ("unreachableFor", "witness"),
        false => ("trueFor", "counterExample"),
    };
    let module = property.engine.map(|engine| names::module(engine).0);
    let answer = present([("source", module.into()), ("value", property.verdict.name().into())]);
    let members = [
        ("name", names::property(property).into()),
        ("isCandidate", false.into()),
        ("expr", property.wording.expression.clone().into()),
        ("scope", names::scope(property).into()),
        ("source", names::source(property.kind).into()),
        ("runtime", runtime(property.time)),
        ("k", names::k(property).into()),
        (bound, names::searched_to(property).into()),
        ("answer", answer),
        (run, property.trace.as_ref().map(|run| trace(run, style)).into()),
    ];
    placed(Some(&property.position), members)
}

fn set(set: &Set, style: Style) -> Json {
    let member = |member: &analysis::Element| {
        let (category, name) = (camel_case(names::category(member)), names::element(member));
        placed(Some(&member.position), [("category", category.into()), ("name", name.into())])
    };
    let node = |(name, members): (&str, Vec<&analysis::Element>)| {
        object([("name", name.into()), ("elements", members.into_iter().map(member).collect())])
    };
    let members = [
        ("objectType", "modelElementSet".into()),
        ("class", set.class.into()),
        ("size", set.elements.len().into()),
        ("property", set.property.map(names::property).into()),
        ("runtime", runtime(set.time)),
        ("approximate", set.is_approximate.into()),
        ("nodes", set.by_node().into_iter().map(node).collect()),
        ("counterExample", set.counterexample.map(|run| trace(run, style)).into()),
    ];
    placed(set.property.map(|property| &property.position), members)
}

fn realizability(found: &Realizability, style: Style) -> Json {
    present([
        ("result", found.result.into()),
        ("runtime", runtime(found.time)),
        ("viableStates", found.viable_states.into()),
        ("deadlockingTrace", found.deadlock.map(|run| trace(run, style)).into()),
        ("conflictingSet", found.conflict.as_ref().map(|conflict| set(conflict, style)).into()),
    ])
}

fn trace(execution: &Execution, style: Style) -> Json {
    streams::tree(execution).iter().map(|main| block(main, style)).collect()
}

fn block(whole: &Block, style: Style) -> Json {
    let Block { node, streams, assumptions, guarantees, modes, callees } = whole;
    let list =
        |leaves: &[Leaf]| -> Json { leaves.iter().map(|leaf| stream(leaf, style)).collect() };
    let subnodes = || -> Json { callees.iter().map(|callee| block(callee, style)).collect() };
    let members = [
        ("blockType", if node.is_function { "function" } else { "node" }.into()),
        ("name", node.node[..].into()),
        ("assumptionsTrace", (!assumptions.is_empty()).then(|| list(assumptions)).into()),
        ("guaranteesTrace", (!guarantees.is_empty()).then(|| list(guarantees)).into()),
        ("modesTrace", (!modes.is_empty()).then(|| list(modes)).into()),
        ("streams", list(streams)),
        ("subnodes", (!callees.is_empty()).then(subnodes).into()),
    ];
    placed(node.calls.last().map(|call| &call.position), members)
}

fn stream(leaf: &Leaf, style: Style) -> Json {
    let mut name = streams::type_name(leaf.scalar);
    let mut details = match leaf.scalar {
        Shape::Enum { name, values } => json!({ "name": name, "values": values }),
        Shape::Abstract(name) => json!({ "name": name }),
        _ => Json::Null,
    };
    if !leaf.sizes.is_empty() {
        let base = std::mem::replace(&mut name, "array".into());
        let sizes = leaf.sizes.clone().into();
        details = present([("baseType", base.into()), ("baseTypeInfo", details), ("sizes", sizes)]);
    }
    let class = match leaf.role {
        Role::Input | Role::Output => crate::report::role_name(leaf.role),
        _ => "local",
    };
    let instant =
        |(step, found): &(usize, Value)| Json::Array(vec![(*step).into(), value(found, style)]);
    present([
        ("name", leaf.name[..].into()),
        ("type", name.into()),
        ("typeInfo", details),
        ("class", class.into()),
        ("instantValues", leaf.values.iter().map(instant).collect()),
    ])
}

fn value(shown: &Value, style: Style) -> Json {
    let rounded = streams::rounded(shown).filter(|_| style.rounds_reals);
    match (shown, rounded, shown.fraction()) {
        (_, Some(rounded), _) => rounded.into(),
        (_, _, Some((num, den))) => object([("num", number(&num)), ("den", number(&den))]),
        (Value::Integer(digits), ..) => number(digits),
        (Value::Array(elements), ..) => elements.iter().map(|part| value(part, style)).collect(),
        _ => crate::report::json::value(shown),
    }
}
