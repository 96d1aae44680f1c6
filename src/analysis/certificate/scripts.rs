//! The obligations of a certificate as SMT-LIB scripts. `verify` does not read them.

use super::Certificate;
use super::verify::{hash, verdict};
use crate::analysis::front::FrontEnd;
use crate::budget::Budget;
use crate::cert::format::Part;
use crate::cert::logic::{Logic, Node};
use crate::cert::{self, Fault, script, words};

/// For each part of `certificate` that has obligations, its position and its script.
pub fn scripts(
    front: &dyn FrontEnd,
    certificate: &Certificate,
    budget: &Budget,
) -> Vec<(usize, Result<String, Fault>)> {
    if !certificate.0.searches.is_empty() {
        let cause = "cores and cut sets have no scripts";
        return vec![(0, Err(Fault::unchecked(cause)))];
    }
    let script_of = |mut part: Part| {
        part.claims.retain(|claim| claim.evidence.has_obligations());
        let mut text = format!("; Model: SHA-256 {}\n", hash(front.sources()));
        for claim in &part.claims {
            let line = format!("Node {}: {} is {}.", part.node, claim.property, verdict(claim));
            text += &format!("; {}\n", script::plain(&line));
        }
        text += "; Every check-sat must answer unsat.\n";
        let mut print = |title: &str, logic: &mut Logic, formula: Node| {
            let formula = words::expand(logic, formula, part.bits, budget)?;
            script::query(title, logic, formula).map(|query| text += &query)
        };
        let meaning = front.meaning(&certificate.0.command, &part, budget)?;
        let outcomes = cert::check_part(meaning, &part, &mut print, budget)?;
        outcomes.into_iter().collect::<Result<(), _>>()?;
        Ok(text)
    };
    let parts = certificate.0.parts.iter().enumerate();
    let proofs = parts.filter(|(_, part)| part.claims.iter().any(|c| c.evidence.has_obligations()));
    proofs.map(|(position, part)| (position, script_of(part.clone()))).collect()
}
