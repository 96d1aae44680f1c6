//! Model-based projection (Komuravelli, Gurfinkel and Chaki, CAV 2014; Bjørner and Janota,
//! LPAR 2015).
//!
//! Given formulas and a model of them, a projection is a conjunction of literals over the kept
//! variables that the model satisfies, and that implies the formulas for some value of the other
//! variables. For Booleans and linear arithmetic a formula has finitely many projections, so
//! repeating it eliminates quantifiers. A variable under any other operator is replaced by a
//! term that fits the model, or failing that by its value.

mod constraints;
mod implicant;
#[cfg(test)]
mod tests;
mod witness;

use crate::budget::{Budget, Stop};
use crate::term::{Term, TermStore, Value};
use implicant::{Implicant, implicant};
pub use witness::substitute_witness;

/// The projection of `formulas`, all true in `model`, onto the variables that `keep` accepts.
pub fn project(
    terms: &mut TermStore,
    formulas: &[Term],
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
    keep: &dyn Fn(Term) -> bool,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut found = implicant(terms, formulas, model, keep, budget)?;
    if !found.pinned.is_empty() {
        let mut cube =
            finish(implicant(terms, formulas, model, &|_| true, budget)?, terms, budget)?;
        for variable in found.pinned {
            substitute_witness(terms, &mut cube, variable, model, budget)?;
        }
        found = implicant(terms, &cube, model, keep, budget)?;
    }
    finish(found, terms, budget)
}

/// Eliminates the variables that are left in the linear constraints.
fn finish(found: Implicant, terms: &mut TermStore, budget: &Budget) -> Result<Vec<Term>, Stop> {
    let Implicant { mut literals, mut constraints, .. } = found;
    constraints.eliminate(terms, budget)?;
    literals.extend(constraints.into_literals(terms));
    literals.retain(|&literal| literal != Term::TRUE);
    literals.sort_unstable();
    literals.dedup();
    Ok(literals)
}
