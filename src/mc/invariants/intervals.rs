//! The engine that shares what range analysis finds, so that every other engine starts from it.
//!
//! A proof that the solver cannot recheck would hold up all those after it. So ranges that pass
//! through nonlinear terms are rechecked here first, with limited effort.

use super::prove_by_short_induction;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::race::Wave;
use crate::mc::recheck::Proof;
use crate::mc::worker::{Progress, Search, Worker};
use crate::system::ranges::{Interval, Ranges};
use crate::system::{Stage, System};
use crate::term::{Op, Sort, Term, TermStore};

/// The most claims about terms within a step that are tried, since each is a proof of its own.
const MOST_STEPPING_STONES: usize = 64;

pub struct RangeAnalysis;

/// It starts at once where the solver may find a term hard to bound, or a real is remembered. The
/// general engines bound most integers sooner.
pub fn wave(system: &System, _: &Budget) -> Option<Wave> {
    let terms = &system.terms;
    let remembers = |sort| system.latches.iter().any(|latch| terms.sort(latch.state) == sort);
    let mut nodes = (0..terms.len()).map(Term::from_index);
    match remembers(Sort::Real) || nodes.any(|node| is_nonlinear(terms, node)) {
        true => Some(Wave::First),
        false => remembers(Sort::Int).then_some(Wave::Second),
    }
}

impl Search for RangeAnalysis {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let mut ranges = Ranges::new(&mut worker.system, &[], budget)?;
        let mut is_news = share_ranges(worker, &ranges, budget)?;
        if !is_linear(&worker.system, &worker.system.properties)
            && !prove_settled(worker, &mut ranges, budget)?
        {
            for claims in stepping_stones(&mut worker.system, &mut ranges) {
                let work = budget.tuning().ranges_step_work;
                is_news |= confirm(worker, Proof::new(claims, 0), work, budget)?;
            }
            prove_settled(worker, &mut ranges, budget)?;
        }
        if is_news {
            prove_by_short_induction(worker, budget)?;
        }
        Ok(Progress::Finished)
    }
}

/// Proves the open properties that the ranges settle, and says whether it proved them all. Each is
/// taken alone, so that a hard one does not hold up an easy one.
fn prove_settled(worker: &mut Worker, ranges: &mut Ranges, budget: &Budget) -> Result<bool, Stop> {
    let mut are_proved = true;
    for property in worker.board.open() {
        let claim = worker.system.properties[property];
        let holds_in = |phase| {
            ranges.range(&mut worker.system.terms, phase, claim).is_none_or(|own| own.is_positive())
        };
        if ![Stage::First, Stage::Later].into_iter().all(holds_in) {
            continue;
        }
        match confirm(worker, Proof::new(vec![claim], 0), budget.tuning().ranges_step_work, budget)?
        {
            true => worker.prove(&[property], 0, 0, budget)?,
            false => are_proved = false,
        }
    }
    Ok(are_proved)
}

/// What the ranges say of products, quotients and choices, oldest first. Each is an easy step for
/// the solver, given those before it.
fn stepping_stones(system: &mut System, ranges: &mut Ranges) -> Vec<Vec<Term>> {
    let mut stones = Vec::new();
    let nodes = system.terms.subterms(system.roots());
    let terms = &mut system.terms;
    for node in nodes {
        let subject = match terms.op(node) {
            Op::Ite if terms.sort(node).is_numeric() => terms.args(node)[0],
            _ if is_nonlinear(terms, node) || terms.op(node) == Op::Floor => node,
            _ => continue,
        };
        let phases = [Stage::First, Stage::Later].map(|phase| ranges.range(terms, phase, subject));
        let bounds = Interval::hull_of(phases).map(|range| range.bounds(terms, subject));
        stones.extend(bounds.filter(|bounds| !bounds.is_empty() && !stones.contains(bounds)));
        if stones.len() == MOST_STEPPING_STONES {
            break;
        }
    }
    stones
}

/// Shares `proof` if it passes its recheck within so much `work`, and says whether it did.
fn confirm(worker: &mut Worker, proof: Proof, work: u64, budget: &Budget) -> Result<bool, Stop> {
    Ok(budget.limited(work, || worker.share_if_proved(vec![proof], budget))? == Some(true))
}

/// Shares the latches' ranges, and says whether any was new.
pub fn share_ranges(worker: &mut Worker, ranges: &Ranges, budget: &Budget) -> Result<bool, Stop> {
    let known: Set<Term> = worker.new_facts(&mut 0).into_iter().collect();
    let mut claims = ranges.claims(&mut worker.system);
    claims.retain(|claim| !known.contains(claim));
    if claims.is_empty() {
        return Ok(false);
    }
    if is_linear(&worker.system, &claims) {
        worker.share(claims);
        return Ok(true);
    }
    let work = budget.tuning().ranges_confirming_work;
    if confirm(worker, Proof::new(claims.clone(), 1), work, budget)? {
        return Ok(true);
    }
    budget.spend((claims.len() * worker.system.terms.len()) as u64)?;
    claims.retain(|&claim| is_linear(&worker.system, &[claim]));
    Ok(!claims.is_empty() && confirm(worker, Proof::new(claims, 1), work, budget)?)
}

/// Whether the solver decides every question about `claims`, as far as their operators tell.
fn is_linear(system: &System, claims: &[Term]) -> bool {
    let in_cone = system.cone(claims.iter().copied());
    let mut nodes = (0..in_cone.len()).filter(|&index| in_cone[index]).map(Term::from_index);
    !nodes.any(|node| is_nonlinear(&system.terms, node))
}

fn is_nonlinear(terms: &TermStore, node: Term) -> bool {
    matches!(terms.op(node), Op::Product | Op::Quotient | Op::Math(_))
}
