//! Liveness to safety over an implicit abstraction, with well-founded relations (after Daniel,
//! Cimatti, Griggio, Tonetta and Mover, CAV 2016).
//!
//! A monitor saves the state at an accepting step. It objects at a later accepting step that looks
//! the same to the abstraction and that no known rank has fallen to. Each objection is a loop,
//! which is a lasso, leads to a recurrent set, yields a new rank, or yields new predicates.

use super::evidence::falls;
use super::lasso::SavedRun;
use super::loops::Loop;
use super::problem::{Problem, Safety, SavedState};
use super::{Evidence, Found, Method, Undecided};
use crate::budget::{Budget, Stop};
use crate::mc::Engine;
use crate::term::{Relation, Substitution, Term};

#[derive(Default)]
pub struct L2s {
    /// Terms with finitely many values on any run: such latches, and predicates.
    observed: Option<Vec<Term>>,
    ranks: Vec<Term>,
}

/// That this step is accepting, looks like the saved one, and has no rank that has fallen since.
fn monitor(problem: &mut Problem, observed: &[Term], ranks: &[Term]) -> Term {
    let SavedState { is_saved, copies } = problem.save_state(problem.accept);
    let terms = &mut problem.system.terms;
    let mut as_saved = Substitution::default();
    for (latch, copy) in problem.system.latches.iter().zip(copies) {
        as_saved.bind(latch.state, copy);
    }
    let mut objection = vec![is_saved, problem.accept];
    for &term in observed {
        let saved = as_saved.apply(terms, term);
        objection.push(terms.equal(saved, term));
    }
    for &rank in ranks {
        let saved = as_saved.apply(terms, rank);
        objection.push(!falls(terms, saved, rank));
    }
    terms.all(objection)
}

/// A predicate that tells apart the values that some latch has at the two ends of a loop.
fn threshold(problem: &mut Problem, ends: &Loop) -> Option<Term> {
    let terms = &mut problem.system.terms;
    let [before, after] = &ends.ends;
    let changed = (0..before.len()).find(|&position| before[position] != after[position])?;
    let latch = problem.system.latches[changed].state;
    let least = (&before[changed]).min(&after[changed]);
    if terms.sort(latch).is_numeric() {
        return Some(terms.compare_to(latch, Relation::AtMost, least.number()));
    }
    let constant = terms.constant(terms.sort(latch), least.clone());
    Some(terms.equal(latch, constant))
}

impl Method for L2s {
    fn attempt(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Found>, Undecided> {
        let observed = self.observed.get_or_insert_with(|| problem.finite_latches(false));
        loop {
            let run = match problem
                .check_monitor(|problem| monitor(problem, observed, &self.ranks), budget)?
            {
                Safety::Fails(trace) => SavedRun::new(problem, trace)?,
                Safety::Holds(invariant) => {
                    let evidence = Evidence::Relations {
                        invariant,
                        observed: observed.clone(),
                        ranks: self.ranks.clone(),
                    };
                    return Ok(Some(Found { engine: Engine::L2s, evidence }));
                }
            };
            if run.closes() {
                return Ok(Some(Found { engine: Engine::L2s, evidence: run.into_lasso() }));
            }
            let mut path = Loop::new(problem, &run, observed, budget)?;
            let ranks = path.ranks(problem, budget)?;
            if ranks.iter().any(|&rank| path.lowers(problem, rank)) {
                self.ranks.extend(ranks);
                continue;
            }
            if let Some(evidence) = path.recurrent_set(problem, budget)? {
                return Ok(Some(Found { engine: Engine::L2s, evidence }));
            }
            let mut predicates = path.predicates(problem, budget)?;
            predicates.retain(|&predicate| path.separates(problem, predicate));
            if predicates.is_empty() {
                predicates.push(
                    threshold(problem, &path)
                        .ok_or(Stop::Incomplete("L2S found no new predicate"))?,
                );
            }
            observed.extend(predicates);
        }
    }
}
