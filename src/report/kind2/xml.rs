//! Kind 2's XML. Some of its readers rewrite the text, so attributes keep Kind 2's order.

use std::time::Duration;

use super::streams::{self, Block, Leaf};
use super::{Realizability, Record, Search, Set, Settings, Style, names};
use crate::analysis::{self, Execution, Property, Shape, Value};
use crate::lustre::Role;
use crate::report::xml::Element;
use crate::source::Position;

pub fn root(settings: &Settings) -> Element {
    let mut root = Element::new("Results")
        .with("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
        .with("enabled", settings.enabled.join(","))
        .with("timeout", format!("{:.6}", settings.timeout.as_secs_f64()))
        .with("bmc_max", settings.depth)
        .with("compositional", settings.compositional)
        .with("modular", settings.modular);
    for Search { name: search, categories, switches } in &settings.searches {
        root = root.with(&format!("{search}_category"), categories.join(","));
        for (name, on) in switches {
            root = root.with(&format!("{search}_{name}"), on);
        }
    }
    root
}

/// The element for a record, if the format has one.
pub fn record(record: &Record, style: Style) -> Option<Element> {
    Some(match *record {
        // The schema has no place for a message's file but its text.
        Record::Log(level, text, at) => {
            let file = at.filter(|at| at.file != "-").map(|at| format!("{}: ", at.file));
            Element::leaf("Log", file.unwrap_or_default() + text)
                .with("class", level.name())
                .with("source", "parse")
                .with_some("line", at.map(|at| at.line))
                .with_some("column", at.map(|at| at.column))
        }
        Record::Declaration(_) => return None,
        Record::Start(scope) => Element::new("AnalysisStart")
            .with("top", &scope.node)
            .with("concrete", scope.concrete.join(","))
            .with("abstract", scope.abstracted.join(","))
            .with("assumptions", ""),
        Record::StartContract(node, context) => {
            Element::new("AnalysisStart").with("top", node).with("context", context)
        }
        Record::Stop(_) => Element::new("AnalysisStop"),
        Record::Property(found) => property(found, None, style),
        Record::Weakened(found, candidates) => property(found, Some(candidates), style),
        Record::Execution(run) => trace("Execution", run, style)?,
        Record::Monitoring(run) => {
            Element::new("Execution").holding([block(&streams::monitored(run)?, style)])
        }
        Record::StartTests => Element::new("PostAnalysisStart").with("name", "testgen"),
        Record::StartCores => Element::new("PostAnalysisStart").with("name", "ivc"),
        Record::StopPostAnalysis => Element::new("PostAnalysisEnd"),
        Record::Set(found) => set("ModelElementSet", found, style),
        Record::NoCut { property, is_certain, time } => {
            let answer =
                Element::leaf("Answer", if is_certain { "no_solution" } else { "unknown" });
            Element::new("NoModelElementSet")
                .with("class", "mcs")
                .with_some("property", property.map(names::property))
                .holding([answer, runtime(time)])
        }
        Record::Enumerated(all) => Element::new("ModelSetEnumeration").with("isComplete", all),
        Record::Realizability(found) => realizability(found, style),
        Record::Satisfiability(result, time) => Element::new("SatisfiabilityCheck")
            .holding([Element::leaf("Result", result), runtime(time)]),
    })
}

fn placed(element: Element, at: Option<&Position>) -> Element {
    element
        .with_some("line", at.map(|at| at.line))
        .with_some("column", at.map(|at| at.column))
        .with_some("file", at.map(|at| &at.file).filter(|&file| file != "-"))
}

fn runtime(time: Duration) -> Element {
    let seconds = format!("{:.3}", time.as_secs_f64());
    Element::leaf("Runtime", seconds).with("unit", "sec").with("timeout", false)
}

fn property(property: &Property, candidates: Option<&[(String, bool)]>, style: Style) -> Element {
    let (bound, run) = match property.kind.seeks_witness() {
        true => ("UnreachableFor", "Witness"),
        false => ("TrueFor", "CounterExample"),
    };
    let module =
        candidates.map(|_| "mcs").or(property.engine.map(|engine| names::module(engine).0));
    let candidate = |(name, holds): &(String, bool)| {
        Element::new("WeakAssumption").with("name", name).with("satisfied", holds)
    };
    let candidates = candidates.filter(|candidates| !candidates.is_empty());
    let head = Element::new("Property").with("name", names::property(property));
    placed(head.with("isCandidate", false), Some(&property.position))
        .with("scope", names::scope(property))
        .with("source", names::source(property.kind))
        .holding([runtime(property.time)])
        .holding(names::k(property).map(|k| Element::leaf("K", k)))
        .holding([Element::leaf("Answer", property.verdict.name()).with_some("source", module)])
        .holding(
            candidates
                .map(|all| Element::new("WeakAssumptions").holding(all.iter().map(candidate))),
        )
        .holding(property.trace.as_ref().and_then(|found| trace(run, found, style)))
        .holding(names::searched_to(property).map(|step| Element::leaf(bound, step)))
}

fn set(tag: &'static str, set: &Set, style: Style) -> Element {
    let member = |member: &analysis::Element| {
        let head = Element::new("Element").with("category", names::category(member));
        placed(head.with("name", names::element(member)), Some(&member.position))
    };
    let node = |(name, members): (&str, Vec<&analysis::Element>)| {
        Element::new("Node").with("name", name).holding(members.into_iter().map(member))
    };
    let head = Element::new(tag)
        .with("class", set.class)
        .with("size", set.elements.len())
        .with_some("property", set.property.map(names::property))
        .with("approximate", set.is_approximate);
    placed(head, set.property.map(|property| &property.position))
        .holding([runtime(set.time)])
        .holding(set.by_node().into_iter().map(node))
        .holding(set.counterexample.and_then(|run| trace("CounterExample", run, style)))
}

fn realizability(found: &Realizability, style: Style) -> Element {
    Element::new("RealizabilityCheck")
        .holding([Element::leaf("Result", found.result), runtime(found.time)])
        .holding(found.viable_states.map(|states| Element::leaf("ViableStates", states)))
        .holding(found.deadlock.and_then(|run| trace("DeadlockingTrace", run, style)))
        .holding(found.conflict.as_ref().map(|conflict| set("ConflictingSet", conflict, style)))
}

fn trace(tag: &'static str, execution: &Execution, style: Style) -> Option<Element> {
    Some(Element::new(tag).holding([block(&streams::tree(execution)?, style)]))
}

fn block(whole: &Block, style: Style) -> Element {
    let Block { node, streams, assumptions, guarantees, modes, callees } = whole;
    let head = Element::new(if node.is_function { "Function" } else { "Node" });
    let sections = [("Assumptions", assumptions), ("Guarantees", guarantees), ("Modes", modes)];
    let contract = sections.into_iter().filter(|(_, own)| !own.is_empty()).map(|(name, own)| {
        Element::new("Contract")
            .with("name", name)
            .holding(own.iter().map(|leaf| stream(leaf, style)))
    });
    placed(head.with("name", &node.node), node.calls.last().map(|call| &call.position))
        .holding(contract)
        .holding(streams.iter().map(|leaf| stream(leaf, style)))
        .holding(callees.iter().map(|callee| block(callee, style)))
}

fn stream(leaf: &Leaf, style: Style) -> Element {
    let head = Element::new("Stream").with("name", &leaf.name);
    let typed = match leaf.scalar {
        _ if !leaf.sizes.is_empty() => head.with("type", "array"),
        Shape::Enum { name, values } => {
            head.with("type", "enum").with("enumName", name).with("values", values.join(", "))
        }
        Shape::Abstract(name) => head.with("type", "abstr").with("abstrName", name),
        scalar => head.with("type", streams::type_name(scalar)),
    };
    let class =
        crate::report::role_name(if leaf.role == Role::Mode { Role::Ghost } else { leaf.role });
    let instant = |(step, value): &(usize, Value)| {
        let element = match value {
            Value::Array(elements) => Element::new("Value").holding([array(elements, style)]),
            _ => Element::leaf("Value", scalar(value, style)),
        };
        element.with("instant", step)
    };
    typed.with("class", class).holding(leaf.values.iter().map(instant))
}

fn array(elements: &[Value], style: Style) -> Element {
    let item = |(index, value): (usize, &Value)| match value {
        Value::Array(elements) => array(elements, style),
        _ => Element::leaf("Item", scalar(value, style)).with("index", index),
    };
    Element::new("Array")
        .with("size", elements.len())
        .holding(elements.iter().enumerate().map(item))
}

fn scalar(value: &Value, style: Style) -> String {
    match streams::rounded(value).filter(|_| style.rounds_reals) {
        Some(rounded) => format!("{rounded:?}"),
        None => value.as_quotient(),
    }
}
