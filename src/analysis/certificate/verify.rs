//! Ties a certificate to its model, and has `cert` check each part. This file is trusted.

use super::Certificate;
use crate::analysis::Model;
use crate::analysis::execution::Tree;
use crate::budget::Budget;
use crate::cert::format::Part;
use crate::cert::logic::{Logic, Node};
use crate::cert::{self, Fault, Names, kernel, script, words};
use crate::collections::Set;
use crate::hints;
use crate::lustre::{self, CheckKind, Instances};

/// What became of a certificate that is for this model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Each claim.
    pub claims: Vec<Checked>,
    /// The nodes and properties of which it says that they were not decided.
    pub undecided: Vec<(String, String)>,
}

impl Verification {
    /// The gravest outcome. A certificate that decides nothing is not accepted.
    pub fn overall(&self) -> Result<(), Fault> {
        if self.claims.is_empty() && !self.undecided.is_empty() {
            return Err(Fault::unchecked("the certificate claims nothing"));
        }
        let faults = self.claims.iter().filter_map(|claim| claim.outcome.clone().err());
        faults.min_by_key(|fault| matches!(fault, Fault::Unchecked(_))).map_or(Ok(()), Err)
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

impl Model {
    /// Checks every claim of `certificate`. The model must have been loaded with
    /// [`Certificate::load_options`].
    pub fn verify(
        &self,
        certificate: &Certificate,
        budget: &Budget,
    ) -> Result<Verification, Fault> {
        let Certificate(certificate) = certificate;
        Fault::require(certificate.sha256 == self.hash(), || {
            format!("the certificate is for another model; this one's SHA-256 is {}", self.hash())
        })?;
        let (mut claims, mut undecided) = (Vec::new(), Vec::new());
        for part in &certificate.parts {
            let mut discharge = |_: &str, logic: &mut Logic, formula: Node| {
                let formula = words::expand(logic, formula, part.bits, budget)?;
                kernel::refute(logic, formula, &hints::prove, budget)
            };
            self.with_tree(part, budget, |tree| {
                let names = Names::new(tree.program, tree.instances);
                let outcomes = cert::check_part(&names, part, &mut discharge, budget);
                let outcomes = outcomes.unwrap_or_else(|fault| vec![Err(fault); part.claims.len()]);
                claims.extend(part.claims.iter().zip(outcomes).map(|(claim, outcome)| Checked {
                    node: part.node.clone(),
                    property: claim.property.clone(),
                    verdict: verdict(&claim.property, claim.evidence.is_proof()),
                    abstracted: tree.abstracted_nodes(),
                    outcome,
                }));
            })?;
        }
        for entry in self.unclaimed(&certificate.parts) {
            let node = &self.core.program.nodes[self.core.goals[entry.0].root].name;
            let omission = || format!("the certificate omits {} of node {node}", entry.1);
            Fault::require(certificate.undecided.contains(&entry), omission)?;
            undecided.push((node.clone(), entry.1));
        }
        Ok(Verification { claims, undecided })
    }

    /// For each part of `certificate` that has obligations, its position and an SMT-LIB script in
    /// which every `check-sat` must answer `unsat`; or why there is none.
    pub fn scripts(
        &self,
        certificate: &Certificate,
        budget: &Budget,
    ) -> Vec<(usize, Result<String, Fault>)> {
        let script_of = |part: &Part| {
            let (node, mut text) = (script::plain(&part.node), String::new());
            let mut part = part.clone();
            part.claims.retain(|claim| claim.evidence.has_obligations());
            for claim in &part.claims {
                let verdict = verdict(&claim.property, claim.evidence.is_proof());
                text +=
                    &format!("; Node {node}: {} is {verdict}.\n", script::plain(&claim.property));
            }
            text += &format!("; Model: SHA-256 {}\n", certificate.0.sha256);
            text += "; Every check-sat must answer unsat.\n";
            let mut print = |title: &str, logic: &mut Logic, formula: Node| {
                let formula = words::expand(logic, formula, part.bits, budget)?;
                script::query(title, logic, formula).map(|query| text += &query)
            };
            let check = |tree: Tree| {
                cert::check_part(
                    &Names::new(tree.program, tree.instances),
                    &part,
                    &mut print,
                    budget,
                )
            };
            self.with_tree(&part, budget, check)??.into_iter().collect::<Result<(), _>>()?;
            Ok(text)
        };
        let parts = certificate.0.parts.iter().enumerate();
        let proofs =
            parts.filter(|(_, part)| part.claims.iter().any(|c| c.evidence.has_obligations()));
        proofs.map(|(position, part)| (position, script_of(part))).collect()
    }

    /// Calls `task` with the call tree that `part` is about.
    fn with_tree<T>(
        &self,
        part: &Part,
        budget: &Budget,
        task: impl FnOnce(Tree) -> T,
    ) -> Result<T, Fault> {
        let missing =
            || Fault::rejected(format!("the model has no such analysis of node {}", part.node));
        let is_meant = |goal: &&lustre::Goal| self.core.program.nodes[goal.root].name == part.node;
        let mut goal = *self.core.goals.get(part.analysis).filter(is_meant).ok_or_else(missing)?;
        let (refined, mut program);
        program = &self.core.program;
        if !part.concrete.is_empty() {
            let concrete = part.concrete.iter().cloned().collect();
            (refined, goal) = match self.refined(&part.node, goal.is_mode_check, concrete, budget) {
                Err(lustre::Failure::Stopped(stop)) => return Err(stop.into()),
                other => other.map_err(|_| missing())?,
            };
            program = &refined.program;
        }
        Ok(task(Tree {
            sources: &self.sources,
            program,
            instances: &Instances::new(program, goal.root),
        }))
    }

    /// Each analysed node's own properties that `parts` claim nothing of. The optional checks of
    /// non-vacuity do not count.
    pub(super) fn unclaimed(&self, parts: &[Part]) -> Vec<(usize, String)> {
        let claimed =
            parts.iter().flat_map(|part| part.claims.iter().map(|c| (part.analysis, &c.property)));
        let (claimed, program, mut found) =
            (claimed.collect::<Set<_>>(), &self.core.program, Vec::new());
        for (analysis, goal) in self.core.goals.iter().enumerate() {
            let (node, instances) = (&program.nodes[goal.root], Instances::new(program, goal.root));
            let names = Names::new(program, &instances);
            let checks =
                (0..node.checks.len()).filter(|&at| node.checks[at].kind != CheckKind::NonVacuity);
            let own = checks
                .map(lustre::Part::Check)
                .chain((0..node.temporal.len()).map(lustre::Part::Temporal));
            let own = own.map(|part| names.of(0, part, 0));
            found.extend(
                own.filter(|name| !claimed.contains(&(analysis, name)))
                    .map(|name| (analysis, name)),
            );
        }
        found
    }
}

/// A property's name starts with its kind.
fn verdict(property: &str, is_proof: bool) -> &'static str {
    let seeks_witness = [CheckKind::Reachability, CheckKind::NonVacuity]
        .iter()
        .any(|kind| property.starts_with(kind.name()));
    [["falsifiable", "valid"], ["reachable", "unreachable"]][usize::from(seeks_witness)]
        [usize::from(is_proof)]
}
