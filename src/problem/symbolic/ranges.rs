//! Bounds on the integer inputs and latches of a system.
//!
//! Most are stated by constraints. For the others, the tightest inductive bounds among the
//! system's own constants are found by weakening (Flanagan and Leino, FME 2001). Those hold of an
//! input at every step, and of a latch at every step but the first.

use super::Phase;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::smt::{Answer, Solver};
use crate::system::System;
use crate::term::{Op, Relation, Sort, Term, TermStore};

#[derive(Clone, Copy, Default)]
pub struct Range {
    low: Option<i64>,
    high: Option<i64>,
    /// Whether it was inferred, so that a latch may start outside it.
    pub is_inferred: bool,
}

pub type Ranges = Map<Term, Range>;

impl Range {
    pub fn finite(self) -> Option<(i64, i64)> {
        // Contradictory bounds leave no run, whichever values are encoded.
        Some((self.low?, self.high?.max(self.low?)))
    }

    /// Whether no step satisfies the constraints that it follows from.
    pub fn is_empty(self) -> bool {
        self.low.zip(self.high).is_some_and(|(low, high)| low > high)
    }

    /// That `term` is within this range.
    pub fn contains(self, terms: &mut TermStore, term: Term) -> Term {
        let above = self.low.map(|low| !terms.compare_to(term, Relation::Less, &low.into()));
        let below = self.high.map(|high| terms.compare_to(term, Relation::AtMost, &high.into()));
        terms.all(above.into_iter().chain(below))
    }
}

/// The range that `conjuncts` state for each of some integer `variables`.
pub fn stated(
    terms: &TermStore,
    variables: impl Iterator<Item = Term>,
    conjuncts: &[Term],
) -> Ranges {
    let mut ranges: Ranges = variables.map(|variable| (variable, Range::default())).collect();
    for &literal in conjuncts {
        if let Op::Compare(relation) = terms.op(literal)
            && let Some(range) = ranges.get_mut(&terms.args(literal)[0])
            && let Some(bound) = terms.numbers(literal)[0].to_i64().filter(|&b| b < i64::MAX)
        {
            let (low, high) = match (relation, literal.is_negated()) {
                (Relation::AtMost, true) => (Some(bound + 1), None),
                (Relation::AtMost, false) => (None, Some(bound)),
                (Relation::Equal, false) => (Some(bound), Some(bound)),
                _ => continue,
            };
            range.low = range.low.max(low);
            range.high = range.high.into_iter().chain(high).min();
        }
    }
    ranges
}

/// A range, perhaps an unbounded one, for each integer input and latch.
pub fn infer(system: &mut System, phases: &[Phase; 2], budget: &Budget) -> Result<Ranges, Stop> {
    let inputs = system.inputs.iter().map(|&input| (input, input));
    let mut watched: Vec<(Term, Term)> =
        inputs.chain(system.latches.iter().map(|latch| (latch.state, latch.next))).collect();
    watched.retain(|entry| system.terms.sort(entry.0) == Sort::Int);
    let constraint = system.constraint();
    let terms = &system.terms;
    let mut ranges =
        stated(terms, watched.iter().map(|entry| entry.0), &terms.conjuncts(constraint));
    watched.retain(|entry| ranges[&entry.0].finite().is_none());
    // A latch that only stores a bounded variable needs no search.
    let stored = |&(latch, next): &(Term, Term)| {
        let range = ranges.get(&next).filter(|range| range.finite().is_some())?;
        Some((latch, Range { is_inferred: true, ..*range }))
    };
    let copies: Vec<(Term, Range)> = watched.iter().filter_map(stored).collect();
    if copies.len() == watched.len() {
        watched.clear();
        ranges.extend(copies);
    }
    if !watched.is_empty() {
        let numbers = terms.subterms(phases.iter().flat_map(Phase::roots));
        let numbers =
            numbers.iter().flat_map(|&node| terms.numbers(node)).filter_map(|n| n.to_i64());
        let near = |n: i64| [n.saturating_sub(1), n, n.saturating_add(1)];
        let mut candidates: Vec<i64> = numbers.chain([0]).flat_map(near).collect();
        candidates.sort_unstable();
        candidates.dedup();
        match budget.limited(budget.tuning().bdd_range_work, || {
            weaken(system, &watched, &candidates, budget)
        }) {
            Ok(inferred) => ranges.extend(inferred.unwrap_or_default()),
            Err(Stop::Incomplete(_)) => {}
            Err(stop) => return Err(stop),
        }
    }
    Ok(ranges)
}

/// Bounds each input that is bounded in every phase that reads it. This is not for a monitor, whose
/// observations may read any input at any step.
pub fn bound_where_read(system: &System, phases: &[Phase; 2], ranges: &mut Ranges) {
    let is_unbounded = |input: &Term| ranges.get(input).is_some_and(|own| own.finite().is_none());
    let inputs: Vec<Term> = system.inputs.iter().copied().filter(is_unbounded).collect();
    if inputs.is_empty() {
        return;
    }
    let by_phase = phases.each_ref().map(|phase| {
        let mut read = system.terms.variables_of(phase.roots());
        read.retain(|own| ranges.contains_key(own));
        stated(&system.terms, read.into_iter(), &phase.constraints)
    });
    for input in inputs {
        let needed = by_phase.iter().filter_map(|own| own.get(&input).copied());
        let hull = needed.reduce(|a, b| Range {
            low: a.low.min(b.low),
            high: a.high.zip(b.high).map(|(a, b)| a.max(b)),
            is_inferred: false,
        });
        ranges.extend(hull.map(|range| (input, range)));
    }
}

/// `watched` pairs each variable with the term that has to be in its range at every step.
fn weaken(
    system: &mut System,
    watched: &[(Term, Term)],
    candidates: &[i64],
    budget: &Budget,
) -> Result<Ranges, Stop> {
    let (low, high) = (candidates.last().copied(), candidates.first().copied());
    let mut ranges = vec![Range { low, high, is_inferred: true }; watched.len()];
    let (constraint, mut solver) = (system.constraint(), Solver::new());
    let terms = &mut system.terms;
    solver.assert(terms, constraint, budget)?;
    loop {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (&(variable, value), range) in watched.iter().zip(&ranges) {
            let is_latch = !system.inputs.contains(&variable);
            before.extend(is_latch.then(|| range.contains(terms, variable)));
            after.push(range.contains(terms, value));
        }
        let (before, after) = (terms.all(before), terms.all(after));
        let assumed = terms.or(system.first, before);
        if solver.check(terms, &[assumed, !after], budget)? == Answer::Unsat {
            return Ok(watched.iter().map(|entry| entry.0).zip(ranges).collect());
        }
        for (&(_, value), range) in watched.iter().zip(&mut ranges) {
            let value = solver.value(terms, value);
            let below = candidates.partition_point(|&c| *value.number() >= c.into());
            let above = candidates.partition_point(|&c| *value.number() > c.into());
            range.low = range.low.min(candidates[..below].last().copied());
            range.high = range.high.zip(candidates.get(above)).map(|(old, &new)| old.max(new));
        }
    }
}
