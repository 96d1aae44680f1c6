//! Causes, obstacles, invariants and assumptions, as text and as JSON.

use serde_json::{Value as Json, json};

use super::json::{self, object};
use super::text::{counted, execution, printable};
use crate::analysis::{
    Assumption, Cause, Invariant, Invariants, Obstacle, Property, Proposal, Remedy, Stall, Verdict,
};

/// The most causes of one trace, and the most stretches of steps of one cause, that text lists.
const MOST_CAUSES: usize = 24;
const MOST_STRETCHES: usize = 8;

/// `0-3, 7` for these steps, each stretch with its value if `values` are wanted.
fn stretches(cause: &Cause, values: bool) -> String {
    let entries: Vec<_> = cause.steps.iter().zip(&cause.values).collect();
    let stretches = entries.chunk_by(|a, b| a.0 + 1 == *b.0 && (!values || a.1 == b.1));
    let mut parts = Vec::new();
    for stretch in stretches {
        if parts.len() == MOST_STRETCHES {
            parts.push("…".to_owned());
            break;
        }
        let (first, value) = stretch[0];
        let steps = match stretch.len() {
            1 => first.to_string(),
            length => format!("{first}-{}", first + length - 1),
        };
        let noun = if stretch.len() == 1 { "step" } else { "steps" };
        parts.push(if values { format!("{value} at {noun} {steps}") } else { steps });
    }
    parts.join(", ")
}

/// One cause. The table has the values of an input, and not those of any other choice.
pub fn cause(cause: &Cause) -> String {
    let name = printable(&cause.qualified());
    let noun = if cause.steps.len() == 1 { "step" } else { "steps" };
    match cause.is_input {
        true => format!("{name} at {noun} {}", stretches(cause, false)),
        false => format!("{name} (line {}) = {}", cause.position.line, stretches(cause, true)),
    }
}

/// The lines under a trace that say what its end rests on.
pub fn causes(property: &Property) -> String {
    // Free choices come first if not all fit, since nothing else shows them.
    let choices = property.causes.iter().filter(|own| !own.is_input);
    let room = MOST_CAUSES.saturating_sub(choices.clone().count());
    let inputs = property.causes.iter().filter(|own| own.is_input).take(room);
    let listed: Vec<&Cause> = inputs.chain(choices).collect();
    let mut text = String::new();
    for own in &listed {
        let label = if own.is_input { "rests on" } else { "rests on the free choice" };
        text += &format!("  {label} {}\n", cause(own));
    }
    match property.causes.len() - listed.len() {
        0 => {}
        more => text += &format!("  and on {}\n", counted(more, "more input")),
    }
    if text.is_empty() { text } else { text + "\n" }
}

pub fn cause_json(cause: &Cause) -> Json {
    json!({
        "name": cause.name,
        "instance": cause.instance,
        "input": cause.is_input,
        "file": cause.position.file,
        "line": cause.position.line,
        "column": cause.position.column,
        "steps": cause.steps,
        "values": cause.values.iter().map(json::value).collect::<Json>(),
    })
}

/// The sentence that introduces the counterexample to induction of `property`.
pub fn induction_caption(property: &Property) -> &'static str {
    match property.kind.seeks_witness() {
        true => {
            "Induction cannot rule it out: step 1 reaches it, but no run is known to reach step 0."
        }
        false => {
            "Induction fails: it holds at step 0 and not at step 1, but no run is known to reach step 0."
        }
    }
}

/// What to make of an obstacle, sentence by sentence.
pub fn advice(obstacle: &Obstacle) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(suspect) = &obstacle.suspect {
        lines.push(format!("Probably unreachable, at step 0: {}", suspect.states));
        lines.push(match &suspect.lemma {
            Some(lemma) => format!("Add a property that says why, and implies: {lemma}"),
            None => "Add a property that says why, in the node that has those streams.".to_owned(),
        });
    } else if obstacle.induction.is_some() {
        lines
            .push("Add a property that rules step 0 out; --invariants shows what is known.".into());
    }
    if let Some(Stall { term, stream, position }) = &obstacle.stall {
        let term = term.as_ref().map_or("a nonlinear term".to_owned(), |term| format!("`{term}`"));
        let place = stream.as_ref().map_or("the property".to_owned(), |name| format!("`{name}`"));
        lines.push(format!("The solver stalls on {term}, in {place} at {position}."));
        lines.push("Bound its operands, or put a contract with what matters in its place.".into());
    }
    lines
}

/// Why `property` is undecided; nothing if no reason was found.
pub fn obstacle(property: &Property) -> String {
    let Some(obstacle) = &property.obstacle else { return String::new() };
    let mut text =
        format!("\nWhy {} is undecided  [{}]\n", printable(&property.name), property.position);
    if let Some(steps) = &obstacle.induction {
        text += &format!("  {}\n\n{}", induction_caption(property), execution(steps));
    }
    text.extend(advice(obstacle).iter().map(|line| format!("  {}\n", printable(line))));
    text + "\n"
}

pub fn obstacle_json(obstacle: &Obstacle) -> Json {
    let suspect = obstacle.suspect.as_ref();
    let suspect = suspect
        .map(|own| json!({"states": own.states, "streams": own.streams, "lemma": own.lemma}));
    let stall = obstacle.stall.as_ref().map(|Stall { term, stream, position }| {
        json!({
            "term": term,
            "stream": stream,
            "file": position.file,
            "line": position.line,
            "column": position.column,
        })
    });
    object([
        ("induction", obstacle.induction.as_ref().map(json::execution).into()),
        ("suspect", suspect.into()),
        ("stall", stall.into()),
    ])
}

/// Statements for the body of the node. What cannot stand there is a comment.
pub fn invariants(found: &Invariants) -> String {
    let line = |own: &Invariant| match &own.statement {
        Some(statement) => format!("{statement}\n"),
        None => format!("-- {}\n", own.text),
    };
    let mut text = format!("-- Invariants of {}", found.node);
    if !found.abstracted.is_empty() {
        text += &format!(", given the contracts of {}", found.abstracted.join(", "));
    }
    text.push('\n');
    text.extend(found.ranges.iter().map(line));
    if !found.unbounded.is_empty() {
        text += &format!("-- No bound was proved for {}\n", found.unbounded.join(", "));
    }
    if !found.lemmas.is_empty() {
        text += "-- The proofs use:\n";
        text.extend(found.lemmas.iter().map(line));
    }
    if found.unwritten > 0 {
        text += &format!("-- Lustre has no words for {}\n", counted(found.unwritten, "lemma"));
    }
    text.extend(found.stop.map(|stop| format!("-- The list is incomplete: {stop}\n")));
    text
}

pub fn invariants_json(found: &Invariants) -> Json {
    let list = |list: &[Invariant]| -> Json {
        list.iter().map(|own| json!({"text": own.text, "statement": own.statement})).collect()
    };
    json!({
        "node": found.node,
        "abstracted": found.abstracted,
        "ranges": list(&found.ranges),
        "unbounded": found.unbounded,
        "lemmas": list(&found.lemmas),
        "unwritten": found.unwritten,
        "incomplete": found.stop.map(|stop| stop.to_string()),
    })
}

/// The word that starts the report on `remedy`.
pub fn remedy_name(remedy: &Remedy) -> &'static str {
    match remedy {
        Remedy::Found(_) => "repaired",
        Remedy::Impossible => "impossible",
        Remedy::Unknown(_) => "unknown",
    }
}

/// The proposals as Lustre, or else a comment that says why there is none.
pub fn remedy(remedy: &Remedy) -> String {
    let proposal = |own: &Proposal| {
        let quality =
            if own.is_weakest { "the weakest assumption" } else { "over the inputs alone" };
        format!("-- {quality}; rechecked and realizable\n{}\n", own.statement)
    };
    match remedy {
        Remedy::Found(proposals) => proposals.iter().map(proposal).collect(),
        Remedy::Impossible => "-- it can fail however the inputs are chosen\n".to_owned(),
        Remedy::Unknown(stop) => format!("-- {stop}\n"),
    }
}

pub fn assumption(found: &Assumption, properties: &[Property]) -> String {
    debug_assert!(
        found.properties.iter().all(|&at| properties[at].verdict == Verdict::Falsifiable)
    );
    let names: Vec<String> =
        found.properties.iter().map(|&at| printable(&properties[at].name)).collect();
    let lines: String = remedy(&found.remedy).lines().map(|line| format!("  {line}\n")).collect();
    format!("{:<11} {}  [in {}]\n{lines}", remedy_name(&found.remedy), names.join(", "), found.node)
}

pub fn assumption_json(found: &Assumption) -> Json {
    let proposal = |own: &Proposal| json!({"text": own.text, "statement": own.statement, "weakest": own.is_weakest});
    let mut json = json!({
        "node": found.node,
        "properties": found.properties,
        "verdict": remedy_name(&found.remedy),
        "proposals": [],
    });
    match &found.remedy {
        Remedy::Found(proposals) => json["proposals"] = proposals.iter().map(proposal).collect(),
        Remedy::Impossible => {}
        Remedy::Unknown(stop) => json["reason"] = stop.to_string().into(),
    }
    json
}
