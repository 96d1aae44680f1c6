//! The second look at every proof, in fresh solvers and against the system as lowered.
//!
//! Every engine's proof has one form: claims that are k-inductive together (Sheeran, Singh and
//! Stålmarck, FMCAD 2000). They hold at the first k + 1 steps of every run; and on k + 1 later
//! steps that repeat no state, they hold at the last if they hold at the others. A shortest run
//! to a failure repeats no state of the latches that the claims and constraints depend on, so
//! there is no such run.
//!
//! A *quantified* proof has bound variables, and claims each formula for all their values. No step
//! changes them, so induction shows that for any one value. Wherever the claims are known to hold,
//! so do the instances of them that the proof lists.
//!
//! A *polynomial* proof is checked with its products multiplied out (`polynomial`). Its nonlinear
//! claims serve only other such proofs, so that no other query has to find a model of them.

pub mod polynomial;

use super::unroll::{Origin, Unrolling, latches_in_cone};
use crate::budget::{Budget, Stop};
use crate::interp::Instance;
use crate::smt::{Answer, Solver};
use crate::system::System;
use crate::term::{Term, TermStore};
use polynomial::{Relaxation, has_product, sign_lemmas};

/// Formulas over one step, said to be `depth`-inductive together given the proofs before.
#[derive(Clone)]
pub struct Proof {
    pub claims: Vec<Term>,
    pub depth: usize,
    /// The pairs of steps that its recheck has taken to differ.
    pub distinct: Vec<(usize, usize)>,
    /// The latches in which they differ.
    pub compared: Vec<Term>,
    /// Whether it is linear once its products are multiplied out.
    pub is_polynomial: bool,
    /// Whether it has bound variables, and at which terms its claims are of use.
    pub is_quantified: bool,
    pub instances: Vec<Instance>,
}

impl Proof {
    pub fn new(claims: Vec<Term>, depth: usize) -> Proof {
        Proof {
            claims,
            depth,
            distinct: Vec::new(),
            compared: Vec::new(),
            is_polynomial: false,
            is_quantified: false,
            instances: Vec::new(),
        }
    }

    /// Every term that it states.
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let bindings = self.instances.iter_mut().flat_map(|instance| &mut instance.0);
        self.claims.iter_mut().chain(bindings.flat_map(|own| [&mut own.variable, &mut own.value]))
    }

    /// The claims at each of the instances.
    fn instantiated(&self, terms: &mut TermStore) -> Vec<Term> {
        let mut found = Vec::new();
        for instance in &self.instances {
            assert!(
                instance.0.iter().all(|own| terms.bound_number(own.variable).is_some()),
                "only bound variables have instances"
            );
            let mut substitution = instance.substitution();
            found.extend(self.claims.iter().map(|&claim| substitution.apply(terms, claim)));
        }
        found
    }

    /// The claims that engines, and proofs that are not polynomial, may assume.
    pub fn results(&self, terms: &TermStore) -> impl Iterator<Item = Term> {
        self.claims.iter().copied().filter(|&own| !self.is_polynomial || !has_product(terms, own))
    }
}

/// Checks all but the first `trusted` proofs, and says what is wrong with the first that fails.
pub fn first_fault(
    system: &mut System,
    proofs: &mut [Proof],
    trusted: usize,
    new_solver: &dyn Fn() -> Solver,
    budget: &Budget,
) -> Result<Option<&'static str>, Stop> {
    for position in trusted..proofs.len() {
        let (earlier, rest) = proofs.split_at_mut(position);
        let proof = &mut rest[0];
        let mut facts: Vec<Term> = match proof.is_polynomial {
            false => earlier.iter().flat_map(|own| own.results(&system.terms)).collect(),
            true => {
                let signs = sign_lemmas(&mut system.terms, &proof.claims);
                earlier.iter().flat_map(|own| own.claims.iter().copied()).chain(signs).collect()
            }
        };
        facts.extend(earlier.iter().flat_map(|own| own.instantiated(&mut system.terms)));
        if !holds_at_first(system, proof, &facts, &mut new_solver(), budget)? {
            return Ok(Some("a claim fails on a short run"));
        }
        if !is_inductive(system, proof, &facts, &mut new_solver(), budget)? {
            return Ok(Some("the claims are not inductive"));
        }
    }
    Ok(None)
}

/// How the formulas of one query about `proof` are given to the solver.
fn wording(proof: &Proof) -> impl FnMut(&mut TermStore, Term) -> Term + use<> {
    let mut relaxation = proof.is_polynomial.then(Relaxation::default);
    move |terms, formula| relaxation.as_mut().map_or(formula, |own| own.apply(terms, formula))
}

fn holds_at_first(
    system: &mut System,
    proof: &Proof,
    facts: &[Term],
    solver: &mut Solver,
    budget: &Budget,
) -> Result<bool, Stop> {
    let mut run = Unrolling::new(Origin::Start);
    let mut word = wording(proof);
    for step in 0..=proof.depth {
        let given = [run.constraint_at(system, step, budget)?, run.all_at(system, step, facts)];
        let claims = run.all_at(system, step, &proof.claims);
        let given = system.terms.all(given);
        let [given, claims] = [given, claims].map(|formula| word(&mut system.terms, formula));
        solver.assert(&mut system.terms, given, budget)?;
        if solver.check(&mut system.terms, &[!claims], budget)? == Answer::Sat {
            return Ok(false);
        }
        solver.assert(&mut system.terms, claims, budget)?;
    }
    Ok(true)
}

fn is_inductive(
    system: &mut System,
    proof: &mut Proof,
    facts: &[Term],
    solver: &mut Solver,
    budget: &Budget,
) -> Result<bool, Stop> {
    let mut window = Unrolling::new(Origin::Later);
    let instances = proof.instantiated(&mut system.terms);
    let mut word = wording(proof);
    for step in 0..=proof.depth {
        let claims = window.all_at(system, step, &proof.claims).negated_if(step == proof.depth);
        let given = [
            window.constraint_at(system, step, budget)?,
            window.all_at(system, step, facts),
            claims,
            window.all_at(system, step, if step < proof.depth { &instances } else { &[] }),
        ];
        let given = system.terms.all(given);
        let given = word(&mut system.terms, given);
        solver.assert(&mut system.terms, given, budget)?;
    }
    if proof.is_quantified {
        return Ok(solver.check(&mut system.terms, &[], budget)? == Answer::Unsat);
    }
    let compared = latches_in_cone(system, &proof.claims);
    let answer = window.check_simple_path(system, solver, (proof.depth, &compared), &[], budget)?;
    if !window.told_apart.is_empty() {
        proof.compared = compared.iter().map(|&latch| system.latches[latch].state).collect();
        proof.distinct = window.told_apart;
    }
    Ok(answer == Answer::Unsat)
}
