//! Soft assertions: a model that breaks the least weight of them, by core-guided maximum resolution
//! (Narodytska and Bacchus, AAAI 2014).
//!
//! Invariant: in every model, the weight that the given formulas lose is what the cores so far have
//! cost, plus the weight that the present formulas lose.

use std::collections::BTreeMap;

use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::term::{Term, TermStore};

/// Checks `hard`. After `Sat` the solver's model is a best one for the weighted `soft` formulas;
/// after `Unsat` its core has none of them.
pub fn check(
    terms: &mut TermStore,
    solver: &mut Solver,
    hard: &[Term],
    mut soft: BTreeMap<Term, u64>,
    budget: &Budget,
) -> Result<Answer, Stop> {
    let answer = solver.check(terms, hard, budget)?;
    if answer == Answer::Unsat || soft.is_empty() {
        return Ok(answer);
    }
    loop {
        let assumed: Vec<Term> = hard.iter().chain(soft.keys()).copied().collect();
        if solver.check(terms, &assumed, budget)? == Answer::Sat {
            return Ok(Answer::Sat);
        }
        let mut core = solver.core();
        core.retain(|formula| soft.contains_key(formula));
        core.sort_unstable();
        core.dedup();
        let cost = core.iter().map(|formula| soft[formula]).min();
        let cost = cost.expect("the hard formulas have a model");
        // One of the core must fail. Each that fails after the first costs as much again.
        let mut earlier_hold = Term::TRUE;
        for (position, &formula) in core.iter().enumerate() {
            soft.entry(formula).and_modify(|weight| *weight -= cost);
            if position > 0 {
                *soft.entry(terms.or(formula, earlier_hold)).or_default() += cost;
            }
            earlier_hold = terms.and(earlier_hold, formula);
        }
        soft.retain(|_, weight| *weight > 0);
    }
}
