//! The verdict on a recursion scheme, as text, as JSON and for Graphviz.

use std::fmt::Write;

use serde_json::{Value as Json, json};

pub use super::hors_types::{Listing, environment};
use super::json::object;
use crate::budget::Stop;
use crate::hors::{Counterexample, Evidence, Fault, Mode, Outcome, Part, Problem};

/// The word for a mode, on the command line and in reports.
pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Auto => "auto",
        Mode::Correlated => "correlated",
        Mode::Merged => "merged",
    }
}

/// Why there is no verdict.
pub fn reason(fault: Fault) -> String {
    match fault {
        Fault::Stopped(stop) => Stop::to_string(&stop),
        Fault::Wrong(cause) => format!("internal error: {cause}"),
    }
}

/// The positions of the children of a node.
fn children(problem: &Problem, terminal: u32, first: u32) -> std::ops::Range<usize> {
    first as usize..(first + problem.scheme.rule(terminal).arity) as usize
}

/// A counterexample on one line: a path for a deterministic automaton, and otherwise a term.
pub fn counterexample(problem: &Problem, found: &Counterexample) -> String {
    if problem.automaton.deterministic { path(problem, found) } else { term(problem, found) }
}

fn path(problem: &Problem, found: &Counterexample) -> String {
    let (mut text, mut position) = (String::new(), 0);
    while let Part::Node(terminal, first) = found.parts[position] {
        let mut children = children(problem, terminal, first).zip(1..);
        let next = children.find(|&(child, _)| found.parts[child] != Part::Irrelevant);
        let name = &problem.scheme.rule(terminal).name;
        _ = write!(text, "({name},{})", next.map_or(0, |(_, direction)| direction));
        let Some((child, _)) = next else { return text };
        position = child;
    }
    text + "..."
}

fn term(problem: &Problem, found: &Counterexample) -> String {
    // `None` closes a parenthesis.
    let (mut text, mut open) = (String::new(), vec![Some(0)]);
    while let Some(next) = open.pop() {
        let Some(position) = next else {
            text.push(')');
            continue;
        };
        text += if position == 0 { "" } else { " " };
        match found.parts[position] {
            Part::Irrelevant => text += "_",
            Part::Omitted => text += "...",
            Part::Node(terminal, first) => {
                let children = children(problem, terminal, first);
                if !children.is_empty() {
                    text.push('(');
                    open.push(None);
                    open.extend(children.rev().map(Some));
                }
                text += &problem.scheme.rule(terminal).name;
            }
        }
    }
    text
}

/// The report for people. A success is followed by the `listing` of its types, if given.
pub fn text(
    problem: &Problem,
    result: &Result<Outcome, Fault>,
    listing: Option<Listing>,
) -> String {
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(fault) => return format!("unknown: {}\n", reason(*fault)),
    };
    let Evidence::Rejected(found) = &outcome.evidence else {
        let mut text = "satisfied: the automaton accepts the tree\n".to_owned();
        if let Some(listing) = listing {
            for (separator, lines) in
                [("=", listing.types), (":", listing.bindings), ("in", listing.bounds)]
            {
                lines.iter().for_each(|(name, is)| _ = writeln!(text, "{name} {separator} {is}"));
            }
        }
        return text;
    };
    let title = match found.is_complete() {
        true => "counterexample",
        false => "beginning of a counterexample, too long to compute in full",
    };
    format!(
        "violated: the automaton rejects the tree\n{title}:\n{}\n",
        counterexample(problem, found)
    )
}

/// The members of the JSON report when there is no verdict.
pub fn json_without_verdict(reason: &str) -> Json {
    json!({ "verdict": "unknown", "reason": reason })
}

/// The `result` member of the JSON report.
pub fn json(problem: &Problem, result: &Result<Outcome, Fault>, listing: Option<Listing>) -> Json {
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(fault) => return json_without_verdict(&reason(*fault)),
    };
    let mut json = json!({
        "verdict": "satisfied",
        "mode": mode_name(outcome.mode),
        "rules": problem.written_rules,
        "order": problem.scheme.order(),
        "states": problem.automaton.states.len(),
    });
    if let Evidence::Rejected(found) = &outcome.evidence {
        json["verdict"] = "violated".into();
        json["counterexample"] = object([
            ("complete", found.is_complete().into()),
            ("text", counterexample(problem, found).into()),
            ("nodes", found.parts.iter().map(|part| json_part(problem, part)).collect()),
        ]);
    } else if let Some(listing) = listing {
        let pairs = |lines: Vec<(String, String)>| {
            lines
                .into_iter()
                .map(|(name, is)| object([("name", name.into()), ("type", is.into())]))
                .collect()
        };
        json["environment"] = object([
            ("kind", listing.kind.into()),
            ("types", pairs(listing.types)),
            ("bindings", pairs(listing.bindings)),
            ("bounds", pairs(listing.bounds)),
        ]);
    }
    json
}

fn json_part(problem: &Problem, part: &Part) -> Json {
    match *part {
        Part::Irrelevant => "irrelevant".into(),
        Part::Omitted => "omitted".into(),
        Part::Node(terminal, first) => object([
            ("terminal", (*problem.scheme.rule(terminal).name).into()),
            ("children", children(problem, terminal, first).collect()),
        ]),
    }
}

/// A counterexample in the DOT language. Names need no escapes: the reader allows none that would.
pub fn graphviz(problem: &Problem, found: &Counterexample) -> String {
    let mut text = "digraph counterexample {\n  ordering=out;\n".to_owned();
    for (position, part) in found.parts.iter().enumerate() {
        let (label, style, children) = match *part {
            Part::Irrelevant => ("_", "shape=plain, fontcolor=gray", 0..0),
            Part::Omitted => ("...", "style=dashed", 0..0),
            Part::Node(terminal, first) => {
                let children = children(problem, terminal, first);
                let is_end =
                    found.parts[children.clone()].iter().all(|part| *part == Part::Irrelevant);
                let style = if is_end { "color=red" } else { "color=black" };
                (&*problem.scheme.rule(terminal).name, style, children)
            }
        };
        _ = writeln!(text, "  n{position} [label=\"{label}\", {style}];");
        for (child, direction) in children.zip(1..) {
            _ = writeln!(text, "  n{position} -> n{child} [label=\"{direction}\"];");
        }
    }
    text + "}\n"
}
