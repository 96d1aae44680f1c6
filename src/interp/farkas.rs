//! Interpolants of linear inequalities, from Farkas' lemma.
//!
//! If inequalities have no real solution, some weighted sum of them is a false constant, and the
//! partial sums are interpolants. The weights are found here, for the few lemmas that a refutation
//! uses, so the simplex need not record them for all.

use std::collections::BTreeMap;

use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::term::{Linear, Rational, Relation, Sort, Term, TermStore};

/// Weights under which the constraints add up to a contradiction, if there are any.
pub fn weights<K: Copy + Ord>(
    constraints: &[&(Linear<K>, Relation)],
    budget: &Budget,
) -> Result<Option<Vec<Rational>>, Stop> {
    let mut dual = TermStore::new();
    let weights: Vec<Term> = constraints.iter().map(|_| dual.variable(Sort::Real)).collect();
    let mut columns: BTreeMap<K, Linear> = BTreeMap::new();
    let (mut total, mut margin) = (Linear::default(), Linear::from_constant(Rational::MINUS_ONE));
    let mut conditions = Vec::new();
    for ((form, relation), &weight) in constraints.iter().zip(&weights) {
        for (key, coefficient) in form.monomials() {
            columns.entry(*key).or_default().add_monomial(weight, coefficient);
        }
        total.add_monomial(weight, &form.constant);
        margin.add_monomial(
            weight,
            &(&form.constant + &i64::from(*relation == Relation::Less).into()),
        );
        if *relation != Relation::Equal {
            conditions.push(!dual.compare_to(weight, Relation::Less, &Rational::ZERO));
        }
    }
    conditions.extend(columns.into_values().map(|sum| dual.compare_to_zero(sum, Relation::Equal)));
    conditions.extend([total, margin].map(|sum| !dual.compare_to_zero(sum, Relation::Less)));
    let (mut solver, problem) = (Solver::new(), dual.all(conditions));
    solver.assert(&mut dual, problem, budget)?;
    let exist = solver.check(&mut dual, &[], budget)? == Answer::Sat;
    Ok(exist.then(|| weights.iter().map(|&w| solver.value(&dual, w).number().clone()).collect()))
}

/// An interpolant after each group of literals but the last, if their comparisons have no real
/// solution together.
pub fn interpolants(
    terms: &mut TermStore,
    groups: &[Vec<Term>],
    budget: &Budget,
) -> Result<Option<Vec<Term>>, Stop> {
    let read = |group: &Vec<Term>| group.iter().filter_map(|&l| terms.as_constraint(l)).collect();
    let groups: Vec<Vec<(Linear, Relation)>> = groups.iter().map(read).collect();
    let Some(weights) = weights(&groups.iter().flatten().collect::<Vec<_>>(), budget)? else {
        return Ok(None);
    };
    let mut weights = weights.iter();
    let (mut sum, mut strictest) = (Linear::default(), Relation::AtMost);
    let mut partial_sums = Vec::new();
    for group in &groups[..groups.len() - 1] {
        for ((form, relation), weight) in group.iter().zip(&mut weights) {
            sum.add_scaled(weight, form);
            if *relation == Relation::Less && !weight.is_zero() {
                strictest = Relation::Less;
            }
        }
        partial_sums.push(terms.compare_to_zero(sum.clone(), strictest));
    }
    Ok(Some(partial_sums))
}
