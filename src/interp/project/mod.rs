//! Model-based projection (Komuravelli, Gurfinkel and Chaki, CAV 2014; Bjørner and Janota,
//! LPAR 2015).
//!
//! Given formulas and a model of them, a projection is a conjunction of literals over the kept
//! variables that the model satisfies, and that implies the formulas for some value of the other
//! variables. For Booleans and linear arithmetic a formula has finitely many projections, so
//! repeating it eliminates quantifiers. A variable under any other operator is replaced by a
//! term that fits the model, or failing that by its value. Arrays go first (`arrays`).

#[cfg(test)]
mod array_tests;
mod arrays;
mod constraints;
mod extended;
mod implicant;
mod indices;
#[cfg(test)]
mod tests;
mod witness;

use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::term::{Term, TermStore, Value};
use arrays::Elimination;
use extended::Extended;
use implicant::{Implicant, implicant};
pub use indices::{Binding, Instance};
pub use witness::substitute_witness;

/// The projection of `formulas`, all true in `model`, onto the variables that `keep` accepts.
pub fn project(
    terms: &mut TermStore,
    formulas: &[Term],
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
    keep: &dyn Fn(Term) -> bool,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    match terms.uses_arrays(formulas.iter().copied()) {
        true => without_arrays(terms, formulas, model, keep, budget)?.finish(),
        false => project_scalars(terms, formulas, model, keep, budget),
    }
}

/// The same, where the formulas and the projection each hold for some values of their bound
/// variables. Those of the projection, at most `most` of a sort, are indices. It holds in `model` at
/// the instance that is returned.
pub fn project_with_indices(
    terms: &mut TermStore,
    formulas: &[Term],
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
    keep: &dyn Fn(Term) -> bool,
    most: u32,
    budget: &Budget,
) -> Result<(Vec<Term>, Instance), Stop> {
    let mut bound = terms.bound_variables_of(formulas.iter().copied());
    for shape in terms.array_sorts.all().to_vec() {
        bound.extend((0..most).map(|number| terms.bound_variable(shape.index, number)));
    }
    let keep = |variable| keep(variable) || bound.contains(&variable);
    let mut elimination = without_arrays(terms, formulas, model, &keep, budget)?;
    let instance = elimination.name_indices(most)?;
    Ok((elimination.finish()?, instance))
}

fn without_arrays<'a>(
    terms: &'a mut TermStore,
    formulas: &[Term],
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
    keep: &'a dyn Fn(Term) -> bool,
    budget: &'a Budget,
) -> Result<Elimination<'a>, Stop> {
    let literals = finish(implicant(terms, formulas, model, &|_| true, budget)?, terms, budget)?;
    let model = Extended::of(terms, &literals, model);
    let mut elimination = Elimination { terms, model, literals, keep, budget };
    elimination.eliminate_arrays()?;
    elimination.solve_for_indices()?;
    Ok(elimination)
}

impl Elimination<'_> {
    /// Eliminates the variables that are left.
    fn finish(mut self) -> Result<Vec<Term>, Stop> {
        let mut kept: Set<Term> =
            self.terms.variables_of(self.literals.iter().copied()).into_iter().collect();
        kept.retain(|&variable| !self.is_eliminated(variable));
        let model = &mut |terms: &TermStore, term| self.model.value(terms, term);
        project_scalars(self.terms, &self.literals, model, &|own| kept.contains(&own), self.budget)
    }
}

/// A projection in which an array, if it is not kept, becomes its value.
fn project_scalars(
    terms: &mut TermStore,
    formulas: &[Term],
    model: &mut dyn FnMut(&TermStore, Term) -> Value,
    keep: &dyn Fn(Term) -> bool,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let mut found = implicant(terms, formulas, model, keep, budget)?;
    // A value covers one point only, so terms are sought for those variables and all is done again.
    if !found.evaluated.is_empty() {
        let mut cube =
            finish(implicant(terms, formulas, model, &|_| true, budget)?, terms, budget)?;
        for variable in found.evaluated {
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
