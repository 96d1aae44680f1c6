//! Ties a certificate to its model, and has `cert` check each part. This file is trusted.

use super::Certificate;
use crate::analysis::CheckKind;
use crate::analysis::front::FrontEnd;
use crate::budget::Budget;
use crate::cert::format::{self, Claim, Evidence, Part};
use crate::cert::logic::{Logic, Node};
use crate::cert::{self, Fault, kernel, words};
use crate::collections::Set;
use crate::hints;
use crate::lustre::coverage::Criterion;
use crate::problem::ctl::Answer;
use crate::source::Sources;

/// The work for which either way to expand words is tried first: about a second.
const TRIAL_WORK: u64 = 100_000_000;

/// What became of a certificate that is for this model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Each claim.
    pub claims: Vec<Checked>,
    /// The nodes and properties of which it says that they were not decided; or, for cores and cut
    /// sets, the questions that it leaves open.
    pub undecided: Vec<(String, String)>,
    /// The properties of called nodes of which it says nothing at all.
    pub uncovered: Vec<Omitted>,
    /// How the model was read. A recursion scheme has only one reading.
    pub reading: Option<Reading>,
    /// The properties in the model's text that this reading does not ask.
    pub left_out: Vec<Omitted>,
}

impl Verification {
    /// No claim yet.
    pub(super) fn new(reading: Reading, left_out: Vec<Omitted>) -> Verification {
        Verification {
            claims: Vec::new(),
            undecided: Vec::new(),
            uncovered: Vec::new(),
            reading: Some(reading),
            left_out,
        }
    }

    /// The gravest outcome. A certificate is not accepted if it claims nothing, or is silent about
    /// a property.
    pub fn overall(&self) -> Result<(), Fault> {
        let faults = self.claims.iter().filter_map(|claim| claim.outcome.clone().err());
        match Fault::gravest(faults) {
            Some(fault) => Err(fault),
            None if self.claims.is_empty() => {
                Err(Fault::unchecked("the certificate claims nothing"))
            }
            None if self.uncovered.is_empty() => Ok(()),
            None => Err(Fault::unchecked("the certificate does not cover every property")),
        }
    }
}

/// A property of which nothing has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Omitted {
    /// The node that was analysed, or else the one that states the property.
    pub node: String,
    /// The property's kind and name.
    pub property: String,
}

/// What a certificate's claims are about. The certificate chooses this, so an auditor must see it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The command, with its `--coverage` or its `--elements`.
    pub command: String,
    /// The name of the dialect.
    pub dialect: String,
    /// The main nodes that were asked for; without any, the model says which.
    pub main: Vec<String>,
    /// The other flags that change the model's properties, without their dashes.
    pub flags: Vec<String>,
    /// The nodes that this reading analyses.
    pub nodes: Vec<String>,
}

impl Reading {
    pub(super) fn of(Certificate(certificate): &Certificate, nodes: Vec<String>) -> Reading {
        let format::Reading { dialect, main, flags } = &certificate.reading;
        Reading {
            command: certificate.command.clone(),
            dialect: dialect.clone(),
            main: main.clone(),
            flags: flags.clone(),
            nodes,
        }
    }
}

/// One claim of a certificate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The node that was analysed.
    pub node: String,
    /// The property's kind and name.
    pub property: String,
    /// The verdict that is claimed, as reports name it.
    pub verdict: &'static str,
    /// The called nodes whose contracts stand in for their bodies.
    pub abstracted: Vec<String>,
    /// Whether the evidence was accepted.
    pub outcome: Result<(), Fault>,
}

/// What a front end says that a certificate has left open.
pub struct Coverage {
    /// The nodes that its reading analyses.
    pub nodes: Vec<String>,
    pub unclaimed: Vec<Duty>,
    pub left_out: Vec<Omitted>,
}

/// A property that an analysis has to decide.
pub struct Duty {
    pub analysis: usize,
    /// The analysed node.
    pub node: String,
    /// The name by which a certificate refers to it.
    pub property: String,
    pub standing: Standing,
}

/// What it means if a certificate is silent about a property. Early releases listed only the
/// analysed node's own among the undecided ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The analysed node states it: the certificate has been edited.
    Own,
    /// A called node states it: the certificate has been edited, or is an early one.
    Called,
    /// It is a check of non-vacuity, on which no other verdict rests.
    Optional,
}

pub fn hash(sources: &Sources) -> String {
    format::hash(sources.files().map(|file| sources.text(file)))
}

/// Fails unless a certificate is for the model with these `sources`, read in this way.
pub fn require_model(
    Certificate(certificate): &Certificate,
    sources: &Sources,
    reading: &format::Reading,
) -> Result<(), Fault> {
    format::require_hash(&certificate.sha256, &hash(sources))?;
    let differs = || Fault::unchecked("the model is not read as the certificate says");
    if certificate.reading == *reading { Ok(()) } else { Err(differs()) }
}

/// The outcome of each claim of `part`, whose obligations the kernel refutes.
pub fn check_part(
    meaning: cert::Meaning,
    part: &Part,
    budget: &Budget,
) -> Result<Vec<Result<(), Fault>>, Fault> {
    cert::check_part(meaning, part, &mut by_kernel(part.bits, budget), budget)
}

/// Has the kernel refute an obligation, with its words as `bits` or else as integers.
pub fn by_kernel(
    bits: bool,
    budget: &Budget,
) -> impl FnMut(&str, &mut Logic, Node) -> Result<(), Fault> {
    move |_, logic, formula| {
        // Some lemmas of a part with bits may have been found over the integers, and products of
        // short words are easier as bits, however their lemmas were found.
        let may_be_either = bits || words::has_product(logic, formula);
        let mut refute = |as_bits| {
            let formula = words::expand(logic, formula, as_bits, budget)?;
            kernel::refute(logic, formula, &hints::prove, budget)
        };
        for as_bits in [bits, !bits].into_iter().filter(|_| may_be_either) {
            match budget.limited(TRIAL_WORK, || Ok(refute(as_bits)))? {
                None | Some(Err(Fault::Unchecked(_))) => {}
                Some(outcome) => return outcome,
            }
        }
        refute(bits)
    }
}

/// Checks every claim of `certificate`.
pub fn verify(
    front: &dyn FrontEnd,
    certificate: &Certificate,
    budget: &Budget,
) -> Result<Verification, Fault> {
    let format::Certificate { command, parts, undecided, .. } = &certificate.0;
    require_model(certificate, front.sources(), &front.reading())?;
    let is_known =
        ["check", "realize"].contains(&&command[..]) || Criterion::of_command(command).is_some();
    Fault::require(is_known, || format!("no command `{command}` writes certificates"))?;
    let Coverage { nodes, unclaimed, left_out } = front.coverage(command, parts, budget);
    let mut found = Verification::new(Reading::of(certificate, nodes), left_out);
    for part in parts {
        let mut abstracted = Vec::new();
        let outcomes = front.meaning(command, part, budget).and_then(|meaning| {
            abstracted = meaning.abstracted.clone();
            check_part(meaning, part, budget)
        });
        let outcomes = outcomes.unwrap_or_else(|fault| vec![Err(fault); part.claims.len()]);
        found.claims.extend(part.claims.iter().zip(outcomes).map(|(claim, outcome)| Checked {
            node: part.node.clone(),
            property: subject(claim),
            verdict: verdict(claim),
            abstracted: abstracted.clone(),
            outcome,
        }));
    }
    let admitted: Set<&(usize, String)> = undecided.iter().collect();
    for Duty { analysis, node, property, standing } in unclaimed {
        if standing == Standing::Optional || admitted.contains(&(analysis, property.clone())) {
            found.undecided.push((node, property));
        } else if standing == Standing::Called {
            found.uncovered.push(Omitted { node, property });
        } else {
            let omission = format!("the certificate omits the {property} of node {node}");
            return Err(Fault::rejected(omission));
        }
    }
    Ok(found)
}

/// The property, with the distance that is claimed for it if it asks for one.
fn subject(claim: &Claim) -> String {
    match &claim.evidence {
        Evidence::Branching { evidence, .. }
            if !matches!(evidence.answer, Answer::Holds | Answer::Fails) =>
        {
            format!("{} = {}", claim.property, evidence.answer)
        }
        _ => claim.property.clone(),
    }
}

/// The name of a property starts with its kind.
pub fn verdict(claim: &Claim) -> &'static str {
    let is_kind = |kind: &CheckKind| claim.property.starts_with(kind.name());
    let names = match claim.evidence {
        Evidence::Viable { .. } | Evidence::Deadlock { .. } => ["unrealizable", "realizable"],
        _ if [CheckKind::Reachability, CheckKind::NonVacuity].iter().any(is_kind) => {
            ["reachable", "unreachable"]
        }
        _ => ["falsifiable", "valid"],
    };
    names[usize::from(claim.evidence.is_proof())]
}
