//! Facts about the reads of a long table, which the solver would find out only entry by entry.
//!
//! Each conflict of such a search costs as much as the table is long. One pass over the entries
//! shows instead which values they have, whether they are in order, and at which indices a
//! comparison holds that depends on nothing but the index.
//!
//! Invariant: each fact is true for all values of its variables, so it excludes no run.

use std::cmp::Ordering;

use super::Lowering;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::source::Span;
use crate::term::{Op, Rational, Sort, Substitution, Term, TermStore};

/// The work of rebuilding one term.
const TERM_WORK: u64 = 60;

/// One scalar of the element at a variable index.
pub struct Lookup {
    /// That scalar of each element.
    pub entries: Vec<Term>,
    pub index: Term,
    /// The entry at the index or, if that is out of range, at the nearer end.
    pub result: Term,
}

/// Consecutive values of a variable at which a comparison comes to the same.
struct Run {
    first: Term,
    last: Term,
    truth: Term,
}

impl Lowering<'_> {
    /// Constrains the system by the facts about its lookups, once it is complete.
    pub(super) fn add_facts_of_tables(&mut self) -> Result<(), Stop> {
        let Some(mut lookups) = self.lookups.take().filter(|own| !own.is_empty()) else {
            return Ok(());
        };
        let budget = self.guard.budget;
        let roots: Vec<Term> = self.out.system.roots().collect();
        let terms = &mut self.out.system.terms;
        let mut renaming = Substitution::default();
        for &(merged, kept) in self.out.merged.iter().rev() {
            renaming.bind(merged, renaming.image(kept).unwrap_or(kept));
        }
        for Lookup { index, result, .. } in &mut lookups {
            [*index, *result] = [*index, *result].map(|term| renaming.apply(terms, term));
        }
        // What is not in the system may have quantified variables.
        let nodes = terms.subterms(roots);
        let mut seen = Set::default();
        lookups.retain(|own| {
            let result = own.result.positive();
            nodes.binary_search(&result).is_ok()
                && terms.op(result) == Op::Ite
                && seen.insert(result)
        });
        lookups.truncate(budget.tuning().table_most_lookups as usize);

        let mut facts = Vec::new();
        for (position, lookup) in lookups.iter().enumerate() {
            facts.push(bounds(terms, lookup));
            for other in lookups[..position].iter().filter(|other| other.entries == lookup.entries)
            {
                facts.extend([order(terms, lookup, other), order(terms, other, lookup)]);
            }
            facts.extend(tabulated_comparisons(terms, &nodes, lookup, budget)?);
        }
        facts.into_iter().for_each(|fact| self.constrain(fact, Span::default()));
        Ok(())
    }
}

/// The entries, if they are all constant numbers.
fn numbers(terms: &TermStore, lookup: &Lookup) -> Option<Vec<Rational>> {
    let number =
        |&entry: &Term| terms.as_constant(entry).filter(|_| terms.sort(entry).is_numeric());
    lookup.entries.iter().map(|entry| number(entry).cloned()).collect()
}

/// That the result is between the least and the greatest entry.
fn bounds(terms: &mut TermStore, lookup: &Lookup) -> Term {
    let numbers = numbers(terms, lookup).unwrap_or_default();
    let Some((least, greatest)) = numbers.iter().min().zip(numbers.iter().max()) else {
        return Term::TRUE;
    };
    let sort = terms.sort(lookup.result);
    let [least, greatest] = [least, greatest].map(|end| terms.number(sort, end.clone()));
    let sides = [terms.at_most(least, lookup.result), terms.at_most(lookup.result, greatest)];
    terms.all(sides)
}

/// What follows for the results of two lookups in one table, if the index of `low` is not greater.
fn order(terms: &mut TermStore, low: &Lookup, high: &Lookup) -> Term {
    let [same_index, same_result] =
        [terms.equal(low.index, high.index), terms.equal(low.result, high.result)];
    let congruence = terms.implies(same_index, same_result);
    let Some(numbers) = numbers(terms, low) else { return congruence };
    let steps: Set<Ordering> = numbers.windows(2).map(|pair| pair[0].cmp(&pair[1])).collect();
    let [smaller, larger] =
        match [Ordering::Less, Ordering::Greater].map(|way| steps.contains(&way)) {
            [_, false] => [low.result, high.result],
            [false, true] => [high.result, low.result],
            [true, true] => return congruence,
        };
    let [is_not_after, is_in_order] =
        [terms.at_most(low.index, high.index), terms.at_most(smaller, larger)];
    let mut facts = vec![congruence, terms.implies(is_not_after, is_in_order)];
    if !steps.contains(&Ordering::Equal) {
        let [start, end] = [0, numbers.len()].map(|position| terms.integer(position as i64));
        let premises = [
            terms.at_most(start, low.index),
            terms.less(low.index, high.index),
            terms.less(high.index, end),
        ];
        let [is_before, differ] = [terms.all(premises), terms.less(smaller, larger)];
        facts.push(terms.implies(is_before, differ));
    }
    terms.all(facts)
}

/// For each comparison among `nodes` that reads `lookup` and that its index decides: where it holds.
fn tabulated_comparisons(
    terms: &mut TermStore,
    nodes: &[Term],
    lookup: &Lookup,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    // `T[i + 1]` goes by `i`, since that is what the rest of the comparison speaks of.
    let form = terms.linear(lookup.index);
    let (key, offset) = match form.monomials() {
        [(key, factor)] if factor.is_one() => (*key, form.constant.clone()),
        _ => (lookup.index, Rational::ZERO),
    };
    let at = |terms: &mut TermStore, position: usize| {
        let value = terms.number(Sort::Int, &Rational::from(position as i64) - &offset);
        let mut substitution = Substitution::default();
        substitution.bind(key, value);
        (value, substitution)
    };
    let is_truth = |term: Term| term.positive() == Term::TRUE.positive();

    let mut readers = Set::from_iter([lookup.result.positive()]);
    let mut comparisons = Vec::new();
    let (_, mut sample) = at(terms, lookup.entries.len() / 2);
    for &node in nodes {
        if terms.args(node).iter().any(|arg| readers.contains(&arg.positive())) {
            readers.insert(node);
            if matches!(terms.op(node), Op::Compare(_)) && is_truth(sample.apply(terms, node)) {
                comparisons.push(node);
            }
        }
    }
    budget.spend(TERM_WORK * (nodes.len() + sample.size()) as u64)?;

    let most_runs = budget.tuning().table_most_runs as usize;
    let mut facts = Vec::new();
    for comparison in comparisons {
        let mut runs: Vec<Run> = Vec::new();
        for position in 0..lookup.entries.len() {
            let (value, mut substitution) = at(terms, position);
            let truth = substitution.apply(terms, comparison);
            budget.spend(TERM_WORK * substitution.size() as u64)?;
            match runs.last_mut() {
                Some(run) if run.truth == truth => run.last = value,
                _ => runs.push(Run { first: value, last: value, truth }),
            }
            if runs.len() > most_runs {
                break;
            }
        }
        for Run { first, last, truth } in runs.into_iter().filter(|run| is_truth(run.truth)) {
            let ends = [terms.at_most(first, key), terms.at_most(key, last)];
            let is_within = terms.all(ends);
            facts.push(terms.implies(is_within, comparison.negated_if(truth == Term::FALSE)));
        }
    }
    Ok(facts)
}
