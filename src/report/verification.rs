//! What `verify` found, as text and as JSON.

use serde_json::{Value as Json, json};

use super::json;
use crate::analysis::{Checked, Message, Verification};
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

/// A line for each claim, and a summary.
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
    let accepted = verification.claims.iter().filter(|claim| claim.outcome.is_ok()).count();
    let (overall, count) = (word(&verification.overall()), verification.claims.len());
    text + &format!("Certificate {overall}: {accepted} of {count} claims accepted.\n")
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
    let overall = outcome.as_ref().map_err(Fault::clone).and_then(Verification::overall);
    let members: [(&str, Json); 4] = [
        ("result", word(&overall).into()),
        ("cause", cause(&overall)),
        ("claims", outcome.iter().flat_map(|found| &found.claims).map(claim).collect()),
        ("undecided", outcome.iter().flat_map(|found| &found.undecided).map(undecided).collect()),
    ];
    json::report(None, &[], members)
}

/// The object for a run that ended before any claim was read.
pub fn refusal(message: Message) -> String {
    json::report(None, &[message], [("result", "unchecked".into()), ("claims", json!([]))])
}
