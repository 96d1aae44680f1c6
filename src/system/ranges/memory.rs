//! The latches, as range analysis sees them: when each is written, and what flows into it.

use super::Interval;
use super::widening::Widening;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::system::{Latch, System};
use crate::term::{Op, Rational, Sort, Term, TermStore};

/// What is known of a latch at the later steps.
pub struct Memory {
    pub latch: Latch,
    /// A latch on a clock is arbitrary until it is first written. This holds from then on.
    pub is_written: Term,
    /// When it is written, and with what.
    pub clock: Term,
    pub value: Term,
    /// `None` if it is never written.
    pub range: Option<Interval>,
    /// For its lower bound and its upper one.
    widenings: [Widening; 2],
    pub growths: usize,
    /// The latches whose values flow into it, over any number of steps.
    pub sources: Set<usize>,
}

impl Memory {
    /// Makes the range hold `reached`, and widens it if there are `thresholds`.
    pub fn grow(
        &mut self,
        terms: &TermStore,
        reached: Option<Interval>,
        thresholds: Option<&[Vec<Rational>; 2]>,
    ) {
        let before = self.range.take();
        self.range = Interval::hull_of([before.clone(), reached]);
        self.growths += 1;
        let (Some(before), Some(after), Some(thresholds)) = (before, &mut self.range, thresholds)
        else {
            return self.widenings.iter_mut().for_each(Widening::restart);
        };
        let [lower, upper] = &mut self.widenings;
        if let (Some(bound), Some(reached)) = (&before.low, &after.low)
            && reached < bound
        {
            after.low = lower.widen(&-bound, &-reached, &thresholds[0]).map(|low| -low);
        }
        if let (Some(bound), Some(reached)) = (&before.high, &after.high)
            && reached > bound
        {
            after.high = upper.widen(bound, reached, &thresholds[1]);
        }
        if terms.sort(self.latch.state) == Sort::Int {
            self.range = after.integers();
        }
        self.range = self.range.take().map(Interval::shortened);
    }
}

/// The constants that may bound a latch, sorted: negated for its lower bound, and as they are.
pub fn thresholds_of(system: &System, latch: Latch) -> [Vec<Rational>; 2] {
    let terms = &system.terms;
    let constraints = system.constraints.iter().map(|constraint| constraint.holds);
    let mut nodes = terms.subterms(constraints.chain([latch.next]));
    nodes.retain(|&node| matches!(terms.op(node), Op::Constant | Op::Compare(_)));
    [Rational::MINUS_ONE, Rational::ONE].map(|sign| {
        let constants = nodes.iter().map(|&node| &sign * &terms.numbers(node)[0]);
        let mut constants: Vec<Rational> = constants.chain([Rational::ZERO]).collect();
        constants.sort_unstable();
        constants.dedup();
        constants
    })
}

/// The latches that have ranges, with nothing known of them yet.
pub fn memories(system: &System, budget: &Budget) -> Result<Vec<Memory>, Stop> {
    let waiting = waiting_latches(system);
    let terms = &system.terms;
    let mut latches = system.latches.clone();
    latches.retain(|latch| matches!(terms.sort(latch.state), Sort::Bool | Sort::Int | Sort::Real));
    let positions: Map<Term, usize> = latches.iter().map(|latch| latch.state).zip(0..).collect();
    let mut direct = Vec::new();
    for latch in &latches {
        let operands = numeric_cone(terms, [latch.next]);
        budget.spend(10 * operands.len() as u64)?;
        direct.push(operands.iter().filter_map(|node| positions.get(node)).collect::<Vec<_>>());
    }
    let mut memories = Vec::new();
    for (at, &latch) in latches.iter().enumerate() {
        let mut sources = Set::default();
        let mut pending = vec![at];
        while let Some(reader) = pending.pop() {
            budget.spend(5 * direct[reader].len() as u64)?;
            pending
                .extend(direct[reader].iter().copied().filter(|&&source| sources.insert(source)));
        }
        let write = match (terms.op(latch.next), terms.args(latch.next)) {
            (Op::Ite, &[test, a, b]) if b == latch.state => Some((test, a)),
            (Op::Ite, &[test, a, b]) if a == latch.state => Some((!test, b)),
            _ => None,
        };
        let is_number = terms.sort(latch.state).is_numeric();
        let (is_written, clock, value) = write
            .filter(|_| is_number)
            .and_then(|(clock, value)| Some((!*waiting.get(&clock)?, clock, value)))
            .unwrap_or((Term::TRUE, Term::TRUE, latch.next));
        memories.push(Memory {
            latch,
            is_written,
            clock,
            value,
            range: None,
            widenings: Default::default(),
            growths: 0,
            sources,
        });
    }
    Ok(memories)
}

/// The numbers that `roots` are computed from, leaving out conditions.
pub fn numeric_cone(terms: &TermStore, roots: impl IntoIterator<Item = Term>) -> Set<Term> {
    let mut found = Set::default();
    let mut pending = Vec::from_iter(roots);
    while let Some(term) = pending.pop() {
        if terms.sort(term).is_numeric() && found.insert(term) {
            pending.extend(terms.args(term));
        }
    }
    found
}

/// By clock: a latch that is true at every later step before which the clock has not held.
fn waiting_latches(system: &System) -> Map<Term, Term> {
    let terms = &system.terms;
    let mut found = Map::default();
    for Latch { state, next } in &system.latches {
        let (Op::And, &[a, b], false) = (terms.op(*next), terms.args(*next), next.is_negated())
        else {
            continue;
        };
        for (idle, waits) in [(a, b), (b, a)] {
            let is_reason = |reason: Term| terms.args(waits).contains(&!reason);
            if terms.op(waits) == Op::And
                && waits.is_negated()
                && is_reason(system.first)
                && is_reason(*state)
            {
                found.insert(!idle, *state);
            }
        }
    }
    found
}
