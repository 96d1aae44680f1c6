//! Takes proofs that nobody vouches for, and keeps what passes the recheck.
//!
//! Of a proof that fails, the largest inductive part is tried. A proof can also be trimmed to the
//! claims that its goals need. `shrink` proposes both.
//!
//! Invariant: a claim becomes known only through `recheck`, or because the caller has proved it.

mod shrink;

use super::recheck::{self, Proof};
use super::transform::{Transform, Transformed, WordsAsIntegers};
use super::{Proofs, attempt};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::smt::Solver;
use crate::system::ranges::{Interval, Ranges};
use crate::system::{Stage, System};
use crate::term::{Term, TermStore};
use shrink::{add_needed, inductive_part};

/// A system, and what is known to hold at each of its steps.
pub struct Lemmas {
    pub system: System,
    /// The proofs so far. Their store is the system's.
    proofs: Proofs,
    known: Set<Term>,
}

impl Lemmas {
    pub fn new(system: System) -> Lemmas {
        let proofs = Proofs::none_about(&system);
        Lemmas { system, proofs, known: Set::from_iter([Term::TRUE]) }
    }

    /// The same, with the words of `given` as integers, if it has any and they can be.
    pub fn over_integers(given: &System) -> Option<Lemmas> {
        let Transformed { system, transform } = WordsAsIntegers::apply(given)?;
        let mut lemmas = Lemmas::new(system);
        transform.proofs_back(&mut lemmas.proofs);
        Some(lemmas)
    }

    /// The part of `given` that `subjects` depend on, with those as its properties. The proved
    /// `facts` that are about that part are known.
    pub fn about(
        given: &System,
        subjects: Vec<Term>,
        facts: &[Term],
        budget: &Budget,
    ) -> Result<Lemmas, Stop> {
        budget.spend(20 * given.terms.len() as u64)?;
        let terms = &given.terms;
        let in_cone = given.cone(subjects.iter().copied());
        let mut is_within = vec![true; terms.len()];
        for node in (0..terms.len()).map(Term::from_index) {
            is_within[node.index()] = match terms.is_variable(node) {
                true => in_cone[node.index()] || node == given.first,
                false => terms.args(node).iter().all(|arg| is_within[arg.index()]),
            };
        }
        let mut lemmas =
            Lemmas::new(System { properties: subjects, ..given.clone() }.into_sliced());
        lemmas.known.extend(facts.iter().filter(|fact| is_within[fact.index()]));
        Ok(lemmas)
    }

    /// By variable here: the one of the given system that it stands for.
    pub fn origins(&self) -> &Map<Term, Term> {
        &self.proofs.origins
    }

    /// Takes `facts` as known. The caller has proved them.
    pub fn assume(&mut self, facts: &[Term]) {
        self.known.extend(facts);
    }

    pub fn holds(&self, claim: Term) -> bool {
        self.known.contains(&claim)
    }

    /// All that is known, oldest first.
    pub fn known(&self) -> Vec<Term> {
        let mut known: Vec<Term> =
            self.known.iter().copied().filter(|&own| own != Term::TRUE).collect();
        known.sort_unstable();
        known
    }

    /// Proves what it can of `offered`, given all that is known.
    pub fn extend(&mut self, mut offered: Vec<Proof>, budget: &Budget) -> Result<(), Stop> {
        offered.insert(0, Proof::new(self.known(), 1));
        self.add(&offered, budget).map(drop)
    }

    /// The same, for `claims` that may be `depth`-inductive together.
    pub fn prove(&mut self, claims: Vec<Term>, depth: usize, budget: &Budget) -> Result<(), Stop> {
        self.extend(vec![Proof::new(claims, depth)], budget)
    }

    /// Runs range analysis, and proves what it says of the latches.
    pub fn add_ranges(&mut self, budget: &Budget) -> Result<Ranges, Stop> {
        let known = self.known();
        let ranges = Ranges::new(&mut self.system, &known, budget)?;
        let claims = ranges.claims(&mut self.system);
        attempt(budget, budget.tuning().ranges_confirming_work, || self.prove(claims, 1, budget))?;
        Ok(ranges)
    }

    /// A proved range for each of the system's properties, which are numbers.
    pub fn proved_ranges(&mut self, budget: &Budget) -> Result<Vec<Interval>, Stop> {
        let mut ranges = self.add_ranges(budget)?;
        // Each range, with the claim of either end.
        let mut found: Vec<(Interval, [Option<Term>; 2])> = Vec::new();
        for number in self.system.properties.clone() {
            let terms = &mut self.system.terms;
            let phases = [Stage::First, Stage::Later].map(|own| ranges.range(terms, own, number));
            let range = Interval::hull_of(phases).unwrap_or_default();
            let ends = [
                range.low.clone().map(Interval::at_least),
                range.high.clone().map(Interval::at_most),
            ];
            found.push((range, ends.map(|end| end?.bounds(terms, number).pop())));
        }
        let claims: Vec<Term> = found.iter().flat_map(|own| own.1).flatten().collect();
        let tuning = budget.tuning();
        let together = || self.prove(claims.clone(), 0, budget);
        if attempt(budget, tuning.ranges_confirming_work, together)?.is_none() {
            // One hard claim must not cost all the others.
            for claim in claims {
                attempt(budget, tuning.explain_query_work, || self.prove(vec![claim], 0, budget))?;
            }
        }
        let holds = |end: Option<Term>| end.is_some_and(|claim| self.holds(claim));
        let proved = |(range, [low, high]): (Interval, [Option<Term>; 2])| Interval {
            low: range.low.filter(|_| holds(low)),
            high: range.high.filter(|_| holds(high)),
        };
        Ok(found.into_iter().map(proved).collect())
    }

    pub fn into_proofs(self) -> Proofs {
        Proofs { terms: self.system.terms, ..self.proofs }
    }

    /// Proves what it can of `offered`, each of which may assume those before it. Returns that,
    /// after one proof of the offered claims that were known already.
    pub fn add(&mut self, offered: &[Proof], budget: &Budget) -> Result<Vec<Proof>, Stop> {
        self.in_cone(offered, |this| {
            let claims = offered.iter().flat_map(|proof| proof.claims.iter().copied());
            let mut accepted = vec![Proof::new(claims.filter(|&own| this.holds(own)).collect(), 1)];
            for proof in offered {
                let mut proof = proof.clone();
                proof.claims.retain(|&claim| !this.holds(claim));
                if !this.accept(&mut accepted, proof.clone(), budget)? && !proof.is_polynomial {
                    let facts = results(&accepted, &this.system.terms);
                    let part = inductive_part(&mut this.system, &facts, proof, budget)?;
                    this.accept(&mut accepted, part, budget)?;
                }
            }
            Ok(accepted)
        })
    }

    /// Rechecks `proof`, and if it passes adds it to the `accepted` ones. Says whether it did.
    fn accept(
        &mut self,
        accepted: &mut Vec<Proof>,
        proof: Proof,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        if proof.claims.is_empty() {
            return Ok(true);
        }
        let trusted = accepted.len();
        accepted.push(proof);
        let fault =
            recheck::first_fault(&mut self.system, accepted, trusted, &Solver::new, budget)?;
        if fault.is_some() {
            accepted.pop();
            return Ok(false);
        }
        self.known.extend(accepted[trusted].results(&self.system.terms));
        self.proofs.list.push(accepted[trusted].clone());
        Ok(true)
    }

    /// `proofs`, with only the claims that the `goals` among them need. The first is taken as given.
    pub fn trim(
        &mut self,
        proofs: &[Proof],
        goals: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Proof>, Stop> {
        let mut trimmed = proofs.to_vec();
        if proofs.iter().any(|proof| proof.is_polynomial) {
            return Ok(trimmed);
        }
        self.in_cone(proofs, |this| {
            let mut needed: Set<Term> = goals.iter().copied().collect();
            for position in (0..trimmed.len()).rev() {
                let facts = results(&proofs[..position], &this.system.terms);
                let is_fact: Set<Term> = facts.iter().copied().collect();
                let proof = &mut trimmed[position];
                proof.claims.retain(|claim| !is_fact.contains(claim));
                if position > 0 {
                    add_needed(&mut this.system, &facts, proof, &mut needed, budget)?;
                }
                proof.claims.retain(|claim| needed.contains(claim));
            }
            Ok(trimmed)
        })
    }

    /// Runs `task` while the system has only the variables that `proofs` depend on.
    fn in_cone<T>(&mut self, proofs: &[Proof], task: impl FnOnce(&mut Self) -> T) -> T {
        let system = &mut self.system;
        let in_cone = system.cone(proofs.iter().flat_map(|proof| proof.claims.iter().copied()));
        let latches = system.latches.clone();
        let inputs = system.inputs.clone();
        system.latches.retain(|latch| in_cone[latch.state.index()]);
        system.inputs.retain(|input| in_cone[input.index()]);
        let result = task(self);
        self.system.latches = latches;
        self.system.inputs = inputs;
        result
    }
}

fn results(proofs: &[Proof], terms: &TermStore) -> Vec<Term> {
    proofs.iter().flat_map(|proof| proof.results(terms)).collect()
}
