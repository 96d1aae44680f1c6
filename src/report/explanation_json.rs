//! Realizability, cores and cut sets, for programs. Sets are lists of positions in `elements`.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::json::{execution, object};
use crate::analysis::{ContractCheck, Cores, Cut, Cuts, Element, Group};
use crate::mc::cores::{Core, Shortfall};
use crate::mc::realize::Realizability;

fn seconds(time: Duration) -> Json {
    (time.as_micros() as f64 / 1e6).into()
}

fn elements(elements: &[Element]) -> Json {
    let element = |element: &Element| {
        json!({
            "category": element.category.name(),
            "name": element.name,
            "node": element.node,
            "file": element.position.file,
            "line": element.position.line,
            "column": element.position.column,
            "weak": element.is_weak,
        })
    };
    elements.iter().map(element).collect()
}

fn reason(verdict: &Realizability) -> Json {
    match verdict {
        Realizability::Unknown(stop) => stop.to_string().into(),
        Realizability::InternalError(cause) => format!("internal error: {cause}").into(),
        _ => Json::Null,
    }
}

pub fn contract(check: &ContractCheck, traces: bool) -> Json {
    object([
        ("node", check.node.clone().into()),
        ("party", check.party.name().into()),
        ("file", check.position.file.clone().into()),
        ("line", check.position.line.into()),
        ("column", check.position.column.into()),
        ("verdict", check.verdict.name().into()),
        ("reason", reason(&check.verdict)),
        ("satisfiable", check.satisfiable.into()),
        ("viable", check.viable.clone().into()),
        ("seconds", seconds(check.time)),
        ("groups", check.groups.iter().map(|own| group(own, traces)).collect()),
    ])
}

fn group(group: &Group, traces: bool) -> Json {
    let (deadlock, reason) = match &group.deadlock {
        None => (Json::Null, reason(&group.verdict)),
        Some(Err(shortfall)) => (Json::Null, shortfall.to_string().into()),
        Some(Ok(deadlock)) => {
            let members = [
                ("steps", deadlock.trace.steps.into()),
                ("conflict", elements(&deadlock.conflict)),
                ("violated", elements(&deadlock.violated)),
            ];
            let trace = traces.then(|| ("trace", execution(&deadlock.trace)));
            (object(members.into_iter().chain(trace)), Json::Null)
        }
    };
    object([
        ("duties", elements(&group.duties)),
        ("outputs", group.outputs.clone().into()),
        ("verdict", group.verdict.name().into()),
        ("reason", reason),
        ("deadlock", deadlock),
    ])
}

fn completeness(shortfall: &Option<Shortfall>) -> [(&'static str, Json); 2] {
    let reason = shortfall.as_ref().map(Shortfall::to_string);
    [("complete", shortfall.is_none().into()), ("reason", reason.into())]
}

pub fn cores(found: &Cores) -> Json {
    let core = |core: &Core| json!({ "elements": core.elements, "minimal": core.is_minimal });
    let members = [
        ("node", found.node.clone().into()),
        ("properties", found.properties.clone().into()),
        ("elements", elements(&found.elements)),
        ("cores", found.cores.iter().map(core).collect()),
        ("needs", found.needs.iter().map(|need| need.name()).collect()),
        ("seconds", seconds(found.time)),
    ];
    object(members.into_iter().chain(completeness(&found.shortfall)))
}

pub fn cuts(found: &Cuts, traces: bool) -> Json {
    let cut = |cut: &Cut| {
        let members =
            [("elements", cut.elements.clone().into()), ("property", cut.property.into())];
        object(members.into_iter().chain(traces.then(|| ("trace", execution(&cut.trace)))))
    };
    let members = [
        ("node", found.node.clone().into()),
        ("properties", found.properties.clone().into()),
        ("elements", elements(&found.elements)),
        ("cuts", found.cuts.iter().map(cut).collect()),
        ("seconds", seconds(found.time)),
    ];
    object(members.into_iter().chain(completeness(&found.shortfall)))
}
