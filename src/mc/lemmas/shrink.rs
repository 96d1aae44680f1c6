//! Finds the part of a proof that holds, and the part that is needed. Neither is trusted.
//!
//! The first is Flanagan and Leino's Houdini (FME 2001). The second follows unsatisfiable cores
//! (Ghassabani, Gacek and Whalen, FSE 2016).

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::recheck::Proof;
use crate::mc::unroll::{Origin, latches_in_cone};
use crate::mc::window::Window;
use crate::smt::Answer;
use crate::system::System;
use crate::term::Term;

/// The most claims of `proof` that are inductive together.
pub fn inductive_part(
    system: &mut System,
    facts: &[Term],
    proof: Proof,
    budget: &Budget,
) -> Result<Proof, Stop> {
    let depth = proof.depth.max(1);
    let mut claims = proof.claims;
    let compared = latches_in_cone(system, &claims);
    let mut run = Window::new(Origin::Start);
    let mut later = Window::new(Origin::Later);
    for step in 0..=depth {
        run.fill(system, step, facts, budget)?;
        later.fill(system, step, facts, budget)?;
        loop {
            let failure = !run.steps.all_at(system, step, &claims);
            if run.solver.check(&mut system.terms, &[failure], budget)? == Answer::Unsat
                || !run.drop_failing(system, step, &mut claims)
            {
                break;
            }
        }
    }
    loop {
        let at = |step| later.steps.all_at(system, step, &claims).negated_if(step == depth);
        let assumptions: Vec<Term> = (0..=depth).map(at).collect();
        let Window { steps, solver } = &mut later;
        let path = (depth, &compared[..]);
        if steps.check_simple_path(system, solver, path, &assumptions, budget)? == Answer::Unsat
            || !later.drop_failing(system, depth, &mut claims)
        {
            return Ok(Proof::new(claims, depth));
        }
    }
}

/// Adds to `needed` the facts and the claims that the needed claims of `proof` rest on.
pub fn add_needed(
    system: &mut System,
    facts: &[Term],
    proof: &Proof,
    needed: &mut Set<Term>,
    budget: &Budget,
) -> Result<(), Stop> {
    let mut open = proof.claims.clone();
    open.retain(|claim| needed.contains(claim));
    if open.is_empty() {
        return Ok(());
    }
    let depth = proof.depth;
    let mut window = Window::new(Origin::Later);
    (0..=depth).try_for_each(|step| window.fill(system, step, &[], budget))?;
    let compared = latches_in_cone(system, &proof.claims);

    let mut premises = Vec::new();
    for (formulas, is_claim) in [(facts, false), (&proof.claims[..], true)] {
        for &formula in formulas {
            let steps = 0..depth + usize::from(!is_claim);
            let copies: Vec<Term> = steps.map(|at| window.steps.at(system, at, formula)).collect();
            premises.push(Premise { formula, is_claim, copies: system.terms.all(copies) });
        }
    }
    while !open.is_empty() {
        let failure = !window.steps.all_at(system, depth, &std::mem::take(&mut open));
        // What is needed anyway comes first, so that the solver prefers it.
        premises.sort_by_key(|premise| !needed.contains(&premise.formula));
        let copies = premises.iter().map(|premise| premise.copies);
        let assumptions: Vec<Term> = [failure].into_iter().chain(copies).collect();
        let Window { steps, solver } = &mut window;
        let path = (depth, &compared[..]);
        if steps.check_simple_path(system, solver, path, &assumptions, budget)? == Answer::Sat {
            return Err(Stop::Incomplete("the proof does not hold in this form of the system"));
        }
        let mut core: Set<Term> = solver.core().into_iter().collect();
        for premise in &premises {
            if core.remove(&premise.copies) && needed.insert(premise.formula) && premise.is_claim {
                open.push(premise.formula);
            }
        }
    }
    Ok(())
}

/// A fact at every step of an induction, or a claim at every step but the last.
struct Premise {
    formula: Term,
    is_claim: bool,
    copies: Term,
}
