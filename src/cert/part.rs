//! Checks the claims of one part of a certificate.

use super::format::{Claim, Evidence, Part, Terms};
use super::game::Game;
use super::liveness::Monitor;
use super::logic::{Node, TRUE};
use super::safety::{Checker, Discharge};
use super::translate::{Translation, translate};
use super::{Fault, Names, tableau};
use crate::budget::Budget;
use crate::collections::Map;
use crate::lustre::contract::Roles;
use crate::lustre::{self, Failure, StreamId};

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
        )
    }
}

/// The outcome of each claim, or a fault of the part as a whole. With `roles`, the claims are
/// about that game.
pub fn check_part(
    names: &Names,
    part: &Part,
    roles: Option<&Roles>,
    discharge: Discharge,
    budget: &Budget,
) -> Result<Vec<Result<(), Fault>>, Fault> {
    let Translation { mut system, checks, observed, choices, constants, mut agreements } =
        translate(names, &part.same, budget).map_err(|failure| match failure {
            Failure::Stopped(stop) => stop.into(),
            _ => Fault::unchecked("the model is nested too deeply"),
        })?;
    // A liveness property adds constraints, so it has a part to itself.
    let root = &names.program.nodes[names.instances[0].node];
    let is_claimed = |&at: &usize| matches!(&part.claims[..], [only] if only.property == names.of(0, lustre::Part::Temporal(at), 0));
    let monitor = (0..root.temporal.len()).find(is_claimed).map(|at| {
        let values =
            |streams: &[StreamId]| streams.iter().map(|s| observed[&s.index()]).collect::<Vec<_>>();
        let (temporal, fairness) = (&root.temporal[at], values(&root.fairness));
        let atoms = values(&temporal.atoms);
        let sharing = tableau::Sharing { same: &part.same, agreements: &mut agreements };
        let accept = tableau::accepting(&mut system, &temporal.formula, &atoms, &fairness, sharing);
        Monitor::new(&mut system, accept)
    });
    let terms = Terms::read(&mut system, &part.terms)?;
    let mut checker = Checker { system, terms, facts: TRUE, discharge, budget };

    let agree = checker.system.logic.all(agreements);
    let disagree = checker.system.logic.not(agree);
    checker.refute("delays that share a latch are written alike", disagree)?;
    if let Some(roles) = roles {
        let own = choices.iter().filter(|choice| roles.choices.contains(&choice.0)).map(|c| c.1);
        let own = own.chain(constants.into_iter().filter(|_| roles.is_environment)).collect();
        let clause = |&at: &usize| checks[&names.of(0, lustre::Part::Check(at), 0)];
        let clauses = [&roles.assumed, &roles.duties].map(|all| all.iter().map(clause).collect());
        let game = Game::new(&mut checker.system, own, clauses, !roles.is_environment);
        return Ok(part.claims.iter().map(|claim| checker.game(&game, &claim.evidence)).collect());
    }
    let proved = if part.claims.iter().any(|claim| claim.evidence.is_proof()) {
        checker.lemmas(part)
    } else {
        Ok(())
    };
    // A run on which contracts stand in for bodies need not be a run of the model.
    let is_abstracted =
        names.instances.iter().skip(1).any(|i| names.program.nodes[i.node].is_refinable);
    let outcome = |claim: &Claim| {
        if claim.evidence.is_proof() {
            proved.clone()?;
        } else if is_abstracted {
            return Err(Fault::rejected("the run is not one of the callees' bodies"));
        }
        match &monitor {
            Some(monitor) => checker.liveness(monitor, &claim.evidence),
            None => checker.safety(&checks, claim),
        }
    };
    Ok(part.claims.iter().map(outcome).collect())
}

impl Checker<'_> {
    fn lemmas(&mut self, part: &Part) -> Result<(), Fault> {
        self.induct("the typing of enumerations", self.system.initial.clone(), 1, (&[], &[]))?;
        let mut numbered = part.lemmas.iter().zip(1..);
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
