//! What `verify` found, as text and as JSON.

use serde_json::{Value as Json, json};

use super::json;
use crate::analysis::certificate::Request;
use crate::analysis::front::LANGUAGES;
use crate::analysis::{Checked, Message, Omitted, Reading, Verification};
use crate::cert::Fault;

fn word(outcome: &Result<(), Fault>) -> &'static str {
    match outcome {
        Ok(()) => "accepted",
        Err(Fault::Rejected(_)) => "rejected",
        Err(Fault::Unchecked(_)) => "unchecked",
    }
}

fn claim_text(claim: &Checked) -> String {
    let Checked { node, property, verdict, abstracted, outcome } = claim;
    let mut text = format!("{:11}{node}: {property} is {verdict}", word(outcome));
    if !abstracted.is_empty() {
        text += &format!(", given the contracts of {}", abstracted.join(", "));
    }
    match outcome {
        Ok(()) => text + "\n",
        Err(fault) => format!("{text}\n{:11}{}\n", "", fault.cause()),
    }
}

/// A line for each claim and for each property without one, the reading, and a summary.
pub fn text(outcome: &Result<Verification, Fault>) -> String {
    let verification = match outcome {
        Ok(verification) => verification,
        Err(fault) => {
            return format!("Certificate {}: {}.\n", word(&Err(fault.clone())), fault.cause());
        }
    };
    let mut text: String = verification.claims.iter().map(claim_text).collect();
    for (node, property) in &verification.undecided {
        text += &format!("{:11}{node}: {property}\n", "no claim");
    }
    let omitted = [("not covered", &verification.uncovered), ("left out", &verification.left_out)];
    for (word, all) in omitted {
        for Omitted { node, property } in all {
            text += &format!("{word:10} {node}: {property}\n");
        }
    }
    text.extend(verification.reading.as_ref().map(reading_text));
    let accepted = verification.claims.iter().filter(|claim| claim.outcome.is_ok()).count();
    let (overall, count) = (word(&verification.overall()), verification.claims.len());
    text += &format!("Certificate {overall}: {accepted} of {count} claims accepted");
    let Verification { undecided, uncovered, left_out, .. } = verification;
    let is_of_sets =
        verification.reading.iter().any(|own| Request::of_command(&own.command).is_some());
    match undecided.len() + uncovered.len() + left_out.len() {
        0 if count == 0 => text + "; it claims nothing.\n",
        0 => text + ".\n",
        1 if is_of_sets => text + "; 1 question is left open.\n",
        many if is_of_sets => text + &format!("; {many} questions are left open.\n"),
        1 => text + "; 1 property is not covered.\n",
        many => text + &format!("; {many} properties are not covered.\n"),
    }
}

/// The command that reads the model in this way, and the nodes that it analyses.
fn reading_text(reading: &Reading) -> String {
    let mut text = match LANGUAGES.iter().find(|language| language.name == reading.dialect) {
        Some(language) => format!("Reading: {} of a {} model", reading.command, language.name),
        None => format!("Reading: {} --dialect {}", reading.command, reading.dialect),
    };
    text.extend(reading.main.iter().map(|node| format!(" --main {node}")));
    text.extend(reading.flags.iter().map(|flag| format!(" --{flag}")));
    match &reading.nodes[..] {
        [] => text + ", which analyses no node.\n",
        nodes => format!("{text}, which analyses {}.\n", nodes.join(", ")),
    }
}

/// One object.
pub fn json(outcome: &Result<Verification, Fault>) -> String {
    let cause = |outcome: &Result<(), Fault>| json!(outcome.as_ref().err().map(Fault::cause));
    let claim = |claim: &Checked| {
        json!({
            "node": claim.node,
            "property": claim.property,
            "verdict": claim.verdict,
            "abstracted": claim.abstracted,
            "result": word(&claim.outcome),
            "cause": cause(&claim.outcome),
        })
    };
    let undecided =
        |(node, property): &(String, String)| json!({"node": node, "property": property});
    let omitted =
        |Omitted { node, property }: &Omitted| json!({"node": node, "property": property});
    let reading = outcome.iter().flat_map(|found| &found.reading).next().map(|reading| {
        let Reading { command, dialect, main, flags, nodes } = reading;
        json!({"command": command, "dialect": dialect, "main": main, "flags": flags, "nodes": nodes})
    });
    let overall = outcome.as_ref().map_err(Fault::clone).and_then(Verification::overall);
    let members: [(&str, Json); 7] = [
        ("result", word(&overall).into()),
        ("cause", cause(&overall)),
        ("claims", outcome.iter().flat_map(|found| &found.claims).map(claim).collect()),
        ("undecided", outcome.iter().flat_map(|found| &found.undecided).map(undecided).collect()),
        ("not_covered", outcome.iter().flat_map(|found| &found.uncovered).map(omitted).collect()),
        ("reading", json!(reading)),
        ("left_out", outcome.iter().flat_map(|found| &found.left_out).map(omitted).collect()),
    ];
    json::report(None, &[], members)
}

/// The object for a run that ended before any claim was read.
pub fn refusal(message: Message) -> String {
    json::report(None, &[message], [("result", "unchecked".into()), ("claims", json!([]))])
}
