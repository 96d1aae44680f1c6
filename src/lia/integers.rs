//! From a real solution to an integer one, or to a reason why there is none.
//!
//! Cheap steps come first: patching, the GCD test and branching on one unknown settle nearly every
//! query of a model checker. Branching alone need not end, so after a few rounds it takes turns
//! with the search in `complete`, which gets up to two thirds of the work.
//!
//! Only unknowns in the query's domain need whole values.

use super::Arithmetic;
use super::delta::Delta;
use super::simplex::Side;
use super::tableau::Unknown;
use crate::budget::{Budget, Stop};
use crate::random::Random;
use crate::sat::{self, FinalCheck, Lit};
use crate::term::Rational;

/// How far the current query has gone.
#[derive(Default)]
pub struct IntegerSearch {
    query: u64,
    rounds: u64,
    /// The complete search waits until this much work is spent.
    next_complete_at: u64,
    complete_failures: u32,
}

impl Arithmetic {
    pub(super) fn check_integers(
        &mut self,
        sat: &mut sat::Solver,
        budget: &Budget,
    ) -> Result<FinalCheck, Stop> {
        let mut fractional = self.fractional_unknowns(sat);
        if !fractional.is_empty() {
            fractional.iter().for_each(|&basic| self.patch(basic));
            fractional = self.fractional_unknowns(sat);
        }
        if fractional.is_empty() {
            return Ok(FinalCheck::Consistent);
        }
        if let Some(conflict) = fractional.iter().find_map(|&basic| self.gcd_conflict(basic)) {
            return Ok(FinalCheck::Conflict(conflict));
        }
        let query = sat.statistics().queries;
        if self.integer_search.query != query {
            self.integer_search = IntegerSearch { query, ..IntegerSearch::default() };
        }
        self.integer_search.rounds += 1;
        let IntegerSearch { rounds, next_complete_at, complete_failures, .. } = self.integer_search;
        let before = budget.spent();
        if rounds > budget.tuning().lia_integers_plain_rounds && before >= next_complete_at {
            let work =
                budget.tuning().lia_integers_first_complete_work << complete_failures.min(40);
            let outcome = budget.limited(work, || self.search_completely(sat, budget))?;
            self.integer_search.next_complete_at = budget.spent() + (budget.spent() - before) / 2;
            match outcome {
                Some(outcome) => return Ok(outcome),
                None => self.integer_search.complete_failures += 1,
            }
        }
        let chosen = self.branching_unknown(&fractional, &mut Random::new(rounds));
        self.branch(sat, chosen);
        Ok(FinalCheck::Continue)
    }

    fn fractional_unknowns(&mut self, sat: &sat::Solver) -> Vec<Unknown> {
        self.simplex.work += self.integers.len() as u64;
        let is_fractional = |&unknown: &Unknown| {
            !self.simplex.value(unknown).is_integer() && sat.in_domain(self.anchor(unknown))
        };
        self.integers.iter().copied().filter(is_fractional).collect()
    }

    /// Mostly the unknown with the narrowest range; now and then any, so that none is starved.
    fn branching_unknown(&self, fractional: &[Unknown], random: &mut Random) -> Unknown {
        let range = |&unknown: &Unknown| {
            let lower = self.simplex.bound(unknown, Side::Lower)?;
            Some((
                &self.simplex.bound(unknown, Side::Upper)?.value.real - &lower.value.real,
                unknown,
            ))
        };
        match fractional.iter().filter_map(range).min() {
            Some((_, narrowest)) if random.chance(80) => narrowest,
            _ => *random.pick(fractional),
        }
    }

    /// Tries to make `basic` whole by moving one non-basic unknown, harming nothing else.
    fn patch(&mut self, basic: Unknown) {
        let (simplex, tableau) = (&self.simplex, self.simplex.tableau());
        let value = simplex.value(basic);
        if value.is_integer() {
            return;
        }
        let gaps = [value.floor(), value.ceil()].map(|whole| Delta::from(whole).minus(value));
        let mut work = 0;
        let mut is_harmless = |unknown: Unknown, factor: &Rational, step: &Delta| {
            work += 10;
            let mut moved = simplex.value(unknown).clone();
            let must_stay_whole = simplex.is_integer(unknown) && moved.is_integer();
            moved.add_product(factor, step);
            (moved.is_integer() || !must_stay_whole)
                && simplex.broken_side(unknown, &moved).is_none()
        };
        let mut moves = tableau.row(basic).iter().flat_map(|entry| {
            gaps.iter().map(|gap| (entry.unknown, gap.times(&entry.coefficient.reciprocal())))
        });
        let found = moves.find(|(unknown, step)| {
            is_harmless(*unknown, &Rational::ONE, step)
                && tableau
                    .column(*unknown)
                    .iter()
                    .all(|&at| is_harmless(at.basic, tableau.coefficient(at), step))
        });
        self.simplex.work += work;
        if let Some((unknown, step)) = found {
            self.simplex.shift(unknown, &step);
        }
    }

    /// The GCD test: the fixed part of an integer row must be a multiple of the GCD of the rest.
    fn gcd_conflict(&self, basic: Unknown) -> Option<Vec<Lit>> {
        let (mut fixed_part, mut gcd) = (Rational::ZERO, Rational::ONE);
        let mut reasons = Vec::new();
        for entry in self.simplex.tableau().row(basic) {
            if let Some(fixing) = self.simplex.fixed_by(entry.unknown) {
                fixed_part.add_product(&entry.coefficient, &self.simplex.value(entry.unknown).real);
                if !(entry.coefficient.is_integer() && self.simplex.is_integer(entry.unknown)) {
                    reasons.extend(fixing);
                }
            } else if self.simplex.is_integer(entry.unknown) {
                gcd = gcd.gcd(&entry.coefficient);
            } else {
                return None;
            }
        }
        (!(&fixed_part / &gcd).is_integer()).then_some(reasons)
    }
}
