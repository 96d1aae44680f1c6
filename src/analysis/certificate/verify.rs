//! Ties a certificate to its model, and has `cert` check each part. This file is trusted.

use super::Certificate;
use super::coverage::{Duty, Standing};
use crate::analysis::execution::Tree;
use crate::analysis::{Model, Party};
use crate::budget::Budget;
use crate::cert::format::{self, Claim, Evidence, Part};
use crate::cert::logic::{Logic, Node};
use crate::cert::{self, Fault, Names, kernel, script, words};
use crate::collections::Set;
use crate::hints;
use crate::lustre::contract::{self, Contract, Roles};
use crate::lustre::outline::Outline;
use crate::lustre::{self, CheckKind, Failure, Goal, Instances};

/// What became of a certificate that is for this model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Each claim.
    pub claims: Vec<Checked>,
    /// The nodes and properties of which it says that they were not decided.
    pub undecided: Vec<(String, String)>,
    /// The properties of called nodes of which it says nothing at all.
    pub uncovered: Vec<Omitted>,
    /// How the model was read. A recursion scheme has only one reading.
    pub reading: Option<Reading>,
    /// The properties in the model's text that this reading does not ask.
    pub left_out: Vec<Omitted>,
}

impl Verification {
    /// The gravest outcome. A certificate is not accepted if it claims nothing, or is silent about
    /// a property.
    pub fn overall(&self) -> Result<(), Fault> {
        let faults = self.claims.iter().filter_map(|claim| claim.outcome.clone().err());
        match faults.min_by_key(|fault| matches!(fault, Fault::Unchecked(_))) {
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
    /// `check` or `realize`.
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

/// What one part is about.
struct Subject<'a> {
    names: Names<'a>,
    roles: Option<Roles>,
    abstracted: Vec<String>,
}

impl Model {
    /// Checks every claim of `certificate`. The model must have been loaded with
    /// [`Certificate::load_options`].
    pub fn verify(
        &self,
        certificate: &Certificate,
        budget: &Budget,
    ) -> Result<Verification, Fault> {
        let Certificate(format::Certificate { command, sha256, reading, parts, undecided, .. }) =
            certificate;
        format::require_hash(sha256, &self.hash())?;
        let is_known = ["check", "realize"].contains(&&command[..]);
        Fault::require(is_known, || format!("no command `{command}` writes certificates"))?;
        if *reading != self.reading() {
            return Err(Fault::unchecked("the model is not read as the certificate says"));
        }
        let mut found = Verification {
            claims: Vec::new(),
            undecided: Vec::new(),
            uncovered: Vec::new(),
            reading: Some(self.shown_reading(command)),
            left_out: self.left_out(command, parts),
        };
        for part in parts {
            let mut discharge = |_: &str, logic: &mut Logic, formula: Node| {
                let formula = words::expand(logic, formula, part.bits, budget)?;
                kernel::refute(logic, formula, &hints::prove, budget)
            };
            let mut abstracted = Vec::new();
            let outcomes = self.with_subject(command, part, budget, |subject| {
                abstracted = subject.abstracted;
                cert::check_part(
                    &subject.names,
                    part,
                    subject.roles.as_ref(),
                    &mut discharge,
                    budget,
                )
            });
            let outcomes = outcomes.unwrap_or_else(|fault| vec![Err(fault); part.claims.len()]);
            found.claims.extend(part.claims.iter().zip(outcomes).map(|(claim, outcome)| Checked {
                node: part.node.clone(),
                property: claim.property.clone(),
                verdict: verdict(claim),
                abstracted: abstracted.clone(),
                outcome,
            }));
        }
        let admitted: Set<&(usize, String)> = undecided.iter().collect();
        for Duty { analysis, node, property, standing } in self.unclaimed(command, parts, budget) {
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

    fn shown_reading(&self, command: &str) -> Reading {
        let format::Reading { dialect, main, flags } = self.reading();
        let mut nodes: Vec<String> = if command == "realize" {
            let outline = Outline::new(&self.ast, &self.sources);
            let subjects = contract::subjects(&outline, &self.rules.main).into_iter();
            subjects.map(|own| outline.text(self.ast.nodes[own.node].name).to_owned()).collect()
        } else {
            self.core.goals.iter().map(|g| self.core.program.nodes[g.root].name.clone()).collect()
        };
        nodes.dedup();
        nodes.retain(|node| node != lustre::GLOBAL_CONSTANTS);
        Reading { command: command.to_owned(), dialect, main, flags, nodes }
    }

    /// For each part of `certificate` that has obligations, its position and an SMT-LIB script in
    /// which every `check-sat` must answer `unsat`; or why there is none.
    pub fn scripts(
        &self,
        certificate: &Certificate,
        budget: &Budget,
    ) -> Vec<(usize, Result<String, Fault>)> {
        let script_of = |mut part: Part| {
            part.claims.retain(|claim| claim.evidence.has_obligations());
            let mut text = format!("; Model: SHA-256 {}\n", self.hash());
            for claim in &part.claims {
                let line = format!("Node {}: {} is {}.", part.node, claim.property, verdict(claim));
                text += &format!("; {}\n", script::plain(&line));
            }
            text += "; Every check-sat must answer unsat.\n";
            let mut print = |title: &str, logic: &mut Logic, formula: Node| {
                let formula = words::expand(logic, formula, part.bits, budget)?;
                script::query(title, logic, formula).map(|query| text += &query)
            };
            let check = |subject: Subject| {
                cert::check_part(&subject.names, &part, subject.roles.as_ref(), &mut print, budget)
            };
            let outcomes = self.with_subject(&certificate.0.command, &part, budget, check)?;
            outcomes.into_iter().collect::<Result<(), _>>()?;
            Ok(text)
        };
        let parts = certificate.0.parts.iter().enumerate();
        let proofs =
            parts.filter(|(_, part)| part.claims.iter().any(|c| c.evidence.has_obligations()));
        proofs.map(|(position, part)| (position, script_of(part.clone()))).collect()
    }

    /// Calls `task` with the call tree that `part` is about, and its game if it is about one.
    fn with_subject<T>(
        &self,
        command: &str,
        part: &Part,
        budget: &Budget,
        task: impl FnOnce(Subject) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let missing =
            || Fault::rejected(format!("the model has no such analysis of {}", part.node));
        let fault =
            |failure| if let Failure::Stopped(stop) = failure { stop.into() } else { missing() };
        if command == "realize" {
            let outline = Outline::new(&self.ast, &self.sources);
            let is_meant = |subject: &contract::Subject| {
                subject.node == part.analysis
                    && outline.text(self.ast.nodes[subject.node].name) == part.node
            };
            let subject = contract::subjects(&outline, &self.rules.main).into_iter().find(is_meant);
            let contract =
                Contract::new(&outline, &subject.ok_or_else(missing)?, budget).map_err(fault)?;
            let is_claimed =
                |party: &Party| part.claims.iter().all(|claim| claim.property == party.name());
            let party = [Party::Component, Party::Environment].into_iter().find(is_claimed);
            let roles = Some(contract.roles(party.ok_or_else(missing)? == Party::Environment));
            let names = Names::new(&contract.program, &contract.instances);
            return task(Subject { names, roles, abstracted: Vec::new() });
        }
        let is_meant = |goal: &&Goal| self.core.program.nodes[goal.root].name == part.node;
        let mut goal = *self.core.goals.get(part.analysis).filter(is_meant).ok_or_else(missing)?;
        let (refined, mut program);
        program = &self.core.program;
        if !part.concrete.is_empty() {
            let concrete = part.concrete.iter().cloned().collect();
            (refined, goal) =
                self.refined(&part.node, goal.is_mode_check, concrete, budget).map_err(fault)?;
            program = &refined.program;
        }
        let instances = &Instances::new(program, goal.root);
        let abstracted = Tree { sources: &self.sources, program, instances }.abstracted_nodes();
        task(Subject { names: Names::new(program, instances), roles: None, abstracted })
    }
}

/// The name of a property starts with its kind.
fn verdict(claim: &Claim) -> &'static str {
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
