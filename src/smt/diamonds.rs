//! Equalities that every branch of a disjunction implies.
//!
//! From `(a = b and b = d) or (a = c and c = d)`, search cannot learn `a = d` unless that atom
//! exists, and a chain of such diamonds takes exponential time.

use std::collections::BTreeMap;

use crate::collections::Map;
use crate::term::{Op, Sort, Term, TermStore};

/// Larger disjunctions and branches are left alone, which keeps the cost of each constant.
const MOST_ARGUMENTS: usize = 16;

/// The equalities between opaque terms that follow from each branch of the disjunction `formula`.
pub fn common_equalities(terms: &mut TermStore, formula: Term) -> Vec<Term> {
    let branches = terms.args(formula);
    let is_conjunction = |&branch: &Term| terms.op(branch) == Op::And && branch.is_negated();
    let is_disjunction = terms.op(formula) == Op::And && formula.is_negated();
    if !is_disjunction || branches.len() > MOST_ARGUMENTS || !branches.iter().any(is_conjunction) {
        return Vec::new();
    }
    let partitions: Vec<_> = branches.iter().map(|&branch| classes(terms, !branch)).collect();
    let mut groups: BTreeMap<Vec<Term>, Vec<Term>> = BTreeMap::new();
    for &term in partitions[0].keys() {
        let signature = partitions.iter().map(|partition| partition.get(&term).copied()).collect();
        if let Some(signature) = signature {
            groups.entry(signature).or_default().push(term);
        }
    }
    let pairs = groups.values().flat_map(|group| group.windows(2));
    pairs.map(|pair| terms.equal(pair[0], pair[1])).collect()
}

/// A representative for each term that the conjuncts of `branch` equate with another.
fn classes(terms: &TermStore, branch: Term) -> Map<Term, Term> {
    let is_conjunction = terms.op(branch) == Op::And && !branch.is_negated();
    let conjuncts = if is_conjunction { terms.args(branch) } else { std::slice::from_ref(&branch) };
    let mut classes = Map::default();
    for &conjunct in conjuncts.iter().take(MOST_ARGUMENTS).filter(|c| !c.is_negated()) {
        if let (Op::Equal, &[a, b]) = (terms.op(conjunct), terms.args(conjunct))
            && matches!(terms.sort(a), Sort::Opaque(_))
        {
            let [kept, absorbed] = [a, b].map(|term| *classes.entry(term).or_insert(term));
            classes
                .values_mut()
                .filter(|class| **class == absorbed)
                .for_each(|class| *class = kept);
        }
    }
    classes
}
