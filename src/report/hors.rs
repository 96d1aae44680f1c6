//! The verdict on a recursion scheme, as text, as JSON and for Graphviz.

use std::fmt::Write;

use serde_json::{Value as Json, json};

use super::hors_types::position_name;
pub use super::hors_types::{Listing, environment};
use super::json::object;
use crate::budget::Stop;
use crate::hors::{
    Counterexample, Evidence, Fault, Mode, Outcome, Part, Problem, Scheme, Strategy,
};

/// The word for a mode, on the command line and in reports.
pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Auto => "auto",
        Mode::Correlated => "correlated",
        Mode::Merged => "merged",
        Mode::Bounded => "bounded",
        Mode::Game => "game",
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
        if &**name != Scheme::CHOICE {
            _ = write!(text, "({name},{})", next.map_or(0, |(_, direction)| direction));
        }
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

/// The report for people. A verdict by types is followed by their `listing`, if given.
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
        let verdict = match outcome.evidence.is_acceptance() {
            true => "satisfied: the automaton accepts the tree\n",
            false => "violated: the automaton rejects the tree\nits opponent's winning strategy:\n",
        };
        return verdict.to_owned() + &listing.map_or(String::new(), |listing| listing.text());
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
        "verdict": if outcome.evidence.is_acceptance() { "satisfied" } else { "violated" },
        "mode": mode_name(outcome.mode),
        "rules": problem.written_rules,
        "order": problem.scheme.order(),
        "states": problem.automaton.states.len(),
    });
    if let Evidence::Rejected(found) = &outcome.evidence {
        json["counterexample"] = object([
            ("complete", found.is_complete().into()),
            ("text", counterexample(problem, found).into()),
            ("nodes", found.parts.iter().map(|part| json_part(problem, part)).collect()),
        ]);
    } else if let Some(listing) = listing {
        json["environment"] = listing.json();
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

/// A strategy in the DOT language: its positions, and its moves with their priorities.
pub fn strategy_graphviz(problem: &Problem, strategy: &Strategy) -> String {
    let mut text = "digraph strategy {\n".to_owned();
    for (position, number) in strategy.positions.iter().zip(0..) {
        let state = &problem.automaton.states[strategy.types[position.has as usize].state as usize];
        let name = position_name(problem, strategy, number);
        _ = writeln!(text, "  n{number} [label=\"{name} in {state}\"];");
        for used in &position.uses {
            _ = writeln!(text, "  n{number} -> n{} [label=\"{}\"];", used.of, used.priority);
        }
    }
    text + "}\n"
}
