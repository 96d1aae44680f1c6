//! Decides the asserted atoms over the integers: equalities by `lattice`, then each independent
//! group of inequalities by `polytope`.
//!
//! Branches are left out. A conflict without them ends the branching at once, and a point need not
//! respect them, since the formula does not mention them.

use std::collections::BTreeMap;

use super::Arithmetic;
use super::delta::Delta;
use super::lattice::Lattice;
use super::polytope::{Outcome, Polytope, Row};
use super::simplex::Side;
use super::tableau::Unknown;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::sat::{self, FinalCheck, Lit};
use crate::term::{Linear, Rational};

struct Limit {
    value: Delta,
    reason: Lit,
    /// The parameters whose fixed values went into `value`.
    solved: Vec<Unknown>,
}

/// The tightest limit on each side.
#[derive(Default)]
struct Range([Option<Limit>; 2]);

impl Range {
    fn tighten(&mut self, side: Side, limit: Limit) {
        let known = &mut self.0[side as usize];
        if known.as_ref().is_none_or(|known| side.exceeds(&known.value, &limit.value)) {
            *known = Some(limit);
        }
    }
}

/// A form over the lattice's parameters, and its range.
struct Inequality {
    form: Linear<Unknown>,
    range: Range,
}

impl Arithmetic {
    /// Finds an integer model of the formula's assigned atoms, or a conflict among them.
    pub(super) fn search_completely(
        &mut self,
        sat: &sat::Solver,
        budget: &Budget,
    ) -> Result<FinalCheck, Stop> {
        budget.spend(4 * sat.trail().literals().len() as u64)?;
        let (mut lattice, mut open) = (Lattice::default(), Vec::new());
        for (unknown, range) in self.stated_ranges(sat) {
            match &range.0 {
                [Some(low), Some(high)] if low.value == high.value => {
                    let reasons = [low.reason, high.reason];
                    if let Some(conflict) = lattice.fix(&self.simplex, unknown, &reasons, budget)? {
                        return Ok(FinalCheck::Conflict(conflict));
                    }
                }
                _ => open.push((unknown, range)),
            }
        }
        let inequalities = self.over_parameters(&mut lattice, open, budget)?;
        let mut values = vec![Rational::ZERO; lattice.len()];
        for group in independent_groups(inequalities, lattice.len()) {
            if let Some(conflict) = self.solve_group(&lattice, &group, &mut values, budget)? {
                return Ok(FinalCheck::Conflict(conflict));
            }
        }
        self.found_point = Some(lattice.point(values));
        Ok(FinalCheck::Consistent)
    }

    /// The ranges that the formula's own atoms give.
    fn stated_ranges(&self, sat: &sat::Solver) -> BTreeMap<Unknown, Range> {
        let mut ranges: BTreeMap<Unknown, Range> = BTreeMap::new();
        for &reason in sat.trail().literals() {
            if let Some((unknown, side, value)) = self.bound_of(reason)
                && sat.in_domain(reason.var())
                && !self.branches.contains(&reason.var())
            {
                ranges
                    .entry(unknown)
                    .or_default()
                    .tighten(side, Limit { value, reason, solved: Vec::new() });
            }
        }
        ranges
    }

    /// The ranges as inequalities over the free parameters, with parallel ones merged.
    fn over_parameters(
        &self,
        lattice: &mut Lattice,
        ranges: Vec<(Unknown, Range)>,
        budget: &Budget,
    ) -> Result<Vec<Inequality>, Stop> {
        let mut merged: Map<Linear<Unknown>, Range> = Map::default();
        for (unknown, range) in ranges {
            let (mut form, solved) = lattice.reduce(&self.simplex, unknown, budget)?;
            let Some((_, leading)) = form.monomials().first() else { continue };
            let factor = &(leading / &leading.abs()) / &form.content();
            let offset = std::mem::take(&mut form.constant).into();
            let target = merged.entry(form.scaled(&factor)).or_default();
            for (side, limit) in Side::BOTH.into_iter().zip(range.0) {
                if let Some(Limit { value, reason, .. }) = limit {
                    let value = value.minus(&offset).times(&factor);
                    target.tighten(
                        side.through(&factor),
                        Limit { value, reason, solved: solved.clone() },
                    );
                }
            }
        }
        Ok(merged.into_iter().map(|(form, range)| Inequality { form, range }).collect())
    }

    /// Gives the parameters of `group` their `values`, or returns a conflict.
    fn solve_group(
        &self,
        lattice: &Lattice,
        group: &[Inequality],
        values: &mut [Rational],
        budget: &Budget,
    ) -> Result<Option<Vec<Lit>>, Stop> {
        let mut parameters: Vec<Unknown> = group.iter().flat_map(|row| row.form.keys()).collect();
        parameters.sort_unstable_by_key(|&parameter| (lattice.is_integer(parameter), parameter));
        parameters.dedup();
        let current = parameters.iter().map(|&p| lattice.whole_value(&self.simplex, p)).collect();
        let outcome = match current {
            Some(point) => Outcome::Point(point),
            None => polytope(lattice, group, &parameters).search(budget)?,
        };
        match outcome {
            Outcome::Point(point) => {
                parameters.iter().zip(point).for_each(|(key, value)| values[key.index()] = value);
                Ok(None)
            }
            Outcome::Empty(used) => {
                let limits =
                    || used.iter().flat_map(|&(row, side)| &group[row].range.0[side as usize]);
                let mut conflict =
                    lattice.reasons(limits().flat_map(|l| &l.solved).copied().collect());
                conflict.extend(limits().map(|limit| limit.reason));
                Ok(Some(conflict))
            }
        }
    }
}

/// The polytope of `group`, whose `parameters` are listed with the reals first.
fn polytope(lattice: &Lattice, group: &[Inequality], parameters: &[Unknown]) -> Polytope {
    let positions: Map<Unknown, usize> = parameters.iter().copied().zip(0..).collect();
    let row = |Inequality { form, range }: &Inequality| {
        let monomials = form.monomials().iter().map(|(key, c)| (positions[key], c.clone()));
        let bounds =
            range.0.each_ref().map(|limit| limit.as_ref().map(|limit| limit.value.clone()));
        Row { form: Linear::new(monomials.collect(), Rational::ZERO), bounds }
    };
    let reals = parameters.partition_point(|&parameter| !lattice.is_integer(parameter));
    Polytope { rows: group.iter().map(row).collect(), dimension: parameters.len(), reals }
}

/// Splits the inequalities into groups that share no parameter, the smallest first.
fn independent_groups(inequalities: Vec<Inequality>, parameters: usize) -> Vec<Vec<Inequality>> {
    fn find(links: &mut [usize], mut item: usize) -> usize {
        while links[item] != item {
            links[item] = links[links[item]];
            item = links[item];
        }
        item
    }
    let mut links: Vec<usize> = (0..parameters).collect();
    for pair in inequalities.iter().flat_map(|row| row.form.monomials().windows(2)) {
        let [a, b] = [0, 1].map(|side| find(&mut links, pair[side].0.index()));
        links[a] = b;
    }
    let mut groups: BTreeMap<usize, Vec<Inequality>> = BTreeMap::new();
    for inequality in inequalities {
        let root = find(&mut links, inequality.form.monomials()[0].0.index());
        groups.entry(root).or_default().push(inequality);
    }
    let mut groups: Vec<Vec<Inequality>> = groups.into_values().collect();
    groups.sort_by_key(Vec::len);
    groups
}
