//! Checks the claims of one part of a certificate.

use super::branching::Graph;
use super::format::{Claim, Evidence, Lemma, Part, Terms};
use super::game::{Game, Roles};
use super::liveness::Monitor;
use super::logic::{Node, TRUE};
use super::safety::{Checker, Discharge, Induction};
use super::system::System;
use super::{Fault, tableau};
use crate::budget::Budget;
use crate::collections::Map;
use crate::ltl::Formula;
use crate::problem::ctl;

/// What a part is about, whatever the model's language.
pub struct Meaning {
    pub system: System,
    /// Each safety property, by name.
    pub checks: Map<String, Node>,
    pub question: Question,
    /// What must be valid for the system to be the model's.
    pub agreements: Vec<Node>,
    /// The parts of the model that the system has only a contract of.
    pub abstracted: Vec<String>,
    /// Whether some of those have bodies, so that a run of the system need not be one of the model.
    pub is_refinable: bool,
    /// Whether the system has more runs than the model in another way, which only replay can judge.
    pub is_approximate: bool,
}

/// What the claims of a part answer.
pub enum Question {
    Safety,
    /// Whether every fair run satisfies the formula. This adds constraints, so it has a part to itself.
    Temporal {
        formula: Formula,
        atoms: Vec<Node>,
        fairness: Vec<Node>,
    },
    /// A question in CTL. It has a part to itself, whose system is a graph of states.
    Branching(Graph),
    /// Whether a party to a contract can keep its duties.
    Game(Roles),
}

impl Part {
    pub fn claims_only(&self, property: &str) -> bool {
        matches!(&self.claims[..], [only] if only.property == property)
    }
}

impl Evidence {
    /// Whether this needs more than evaluation, and so has a script.
    pub fn has_obligations(&self) -> bool {
        !matches!(self, Evidence::Trace { .. } | Evidence::Lasso { .. })
    }

    /// Whether this says that no run violates the property.
    pub fn is_proof(&self) -> bool {
        !matches!(
            self,
            Evidence::Trace { .. }
                | Evidence::Lasso { .. }
                | Evidence::Recurrence { .. }
                | Evidence::Deadlock { .. }
                | Evidence::Branching {
                    evidence: ctl::Evidence { answer: ctl::Answer::Fails, .. },
                    ..
                }
        )
    }
}

/// The outcome of each claim, or a fault of the part as a whole.
pub fn check_part(
    meaning: Meaning,
    part: &Part,
    discharge: Discharge,
    budget: &Budget,
) -> Result<Vec<Result<(), Fault>>, Fault> {
    let Meaning {
        mut system, checks, question, mut agreements, is_refinable, is_approximate, ..
    } = meaning;
    let mut monitor = None;
    let own_constraints = system.constraints.len();
    if let Question::Temporal { formula, atoms, fairness } = &question {
        let sharing = tableau::Sharing { same: &part.same, agreements: &mut agreements };
        let accept = tableau::accepting(&mut system, formula, atoms, fairness, sharing);
        monitor = Some(Monitor::new(&mut system, accept));
    }
    let terms = Terms::read(&mut system, &part.terms)?;
    let mut checker = Checker { system, terms, facts: TRUE, discharge, budget };

    let agree = checker.system.logic.all(agreements);
    let disagree = checker.system.logic.not(agree);
    checker.refute("delays that share a latch are written alike", disagree)?;
    if let Question::Branching(graph) = &question {
        let outcome = |claim: &Claim| match &claim.evidence {
            Evidence::Branching { table, evidence } => checker.branching(graph, table, evidence),
            _ => Err(Fault::rejected("this kind of evidence does not decide a formula of CTL")),
        };
        return Ok(part.claims.iter().map(outcome).collect());
    }
    if let Question::Game(roles) = question {
        let game = Game::new(&mut checker.system, roles);
        checker.lemmas_of_plays(&game, &part.lemmas)?;
        return Ok(part.claims.iter().map(|claim| checker.game(&game, &claim.evidence)).collect());
    }
    let proved = if part.claims.iter().any(|claim| claim.evidence.is_proof()) {
        checker.lemmas_of_runs(part, own_constraints)
    } else {
        Ok(())
    };
    let outcome = |claim: &Claim| {
        if claim.evidence.is_proof() {
            proved.clone()?;
        } else if is_refinable {
            return Err(Fault::rejected("the run is not one of the callees' bodies"));
        } else if is_approximate {
            return Err(Fault::unchecked(
                "there is no rule for runs with tracked keys or recursion",
            ));
        }
        match &monitor {
            Some(monitor) => checker.liveness(monitor, &claim.evidence),
            None => checker.safety(&checks, claim),
        }
    };
    Ok(part.claims.iter().map(outcome).collect())
}

impl Checker<'_> {
    /// Proves the lemmas of `part`. The inherited ones get only the model's `own_constraints`: a
    /// shortest run of the model repeats no state, but one of the model with a tableau may.
    fn lemmas_of_runs(&mut self, part: &Part, own_constraints: usize) -> Result<(), Fault> {
        let missing = || Fault::rejected("an inherited lemma is missing");
        let (inherited, rest) = part.lemmas.split_at_checked(part.inherited).ok_or_else(missing)?;
        let tableau = self.system.constraints.split_off(own_constraints);
        let typing = self.system.initial.clone();
        let plain = Induction { depth: 1, ..Induction::default() };
        let typed = self.induct("the typing of enumerations", typing, plain);
        let proved = typed.and_then(|()| self.lemmas(inherited, 1));
        self.system.constraints.extend(tableau);
        proved.and_then(|()| self.lemmas(rest, inherited.len() + 1))
    }

    /// Proves `lemmas`, which messages count from `first_number`.
    pub(super) fn lemmas(&mut self, lemmas: &[Lemma], first_number: usize) -> Result<(), Fault> {
        let mut numbered = lemmas.iter().zip(first_number..);
        numbered.try_for_each(|(lemma, number)| self.lemma(&format!("lemma {number}"), lemma))
    }

    fn safety(&mut self, checks: &Map<String, Node>, claim: &Claim) -> Result<(), Fault> {
        let missing = || Fault::rejected("the model has no such property");
        let check = *checks.get(&claim.property).ok_or_else(missing)?;
        match &claim.evidence {
            Evidence::Invariant {} => {
                self.follows(&format!("the lemmas imply {}", claim.property), check)
            }
            Evidence::Trace { trace } => self.violation(check, trace),
            _ => Err(Fault::rejected("this kind of evidence does not decide a safety property")),
        }
    }
}
