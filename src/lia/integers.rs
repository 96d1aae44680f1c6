//! From a real solution to an integer one, or to a reason why there is none.
//!
//! Cheap steps come first: patching, the GCD test and branching on one unknown settle nearly every
//! query of a model checker. When they do not, the equalities are solved and the bounds tightened
//! (Griggio, JSAT 2012), a unit cube is sought (Bromberger and Weidenbach, IJCAR 2016), and
//! branches alternate with Gomory cuts and cuts from proofs (Dillig, Dillig and Aiken, CAV 2009).
//!
//! Only unknowns in the query's domain need whole values. Nothing bounds the number of rounds but
//! the budget.

use super::Arithmetic;
use super::delta::Delta;
use super::lattice::{Lattice, Obstacle};
use super::simplex::{Side, Simplex};
use super::tableau::Unknown;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::random::Random;
use crate::sat::{self, FinalCheck, Lit};
use crate::term::{Linear, Rational};

/// Rounds of one query in which plain branching is the only step.
const PLAIN_ROUNDS: u64 = 4;
/// Cuts with longer coefficients slow every later pivot more than they help.
pub(super) const LONGEST_CUT_COEFFICIENT_BITS: u64 = 24;

/// How far the current query has gone.
#[derive(Default)]
pub struct IntegerSearch {
    query: u64,
    rounds: u64,
    /// Lattice reasoning waits until this much work is spent, which keeps it to a share of all.
    next_lattice_at: u64,
    next_cube_round: u64,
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
        let round = self.integer_search.rounds;
        let mut random = Random::new(round);
        if round > PLAIN_ROUNDS && budget.spent() >= self.integer_search.next_lattice_at {
            let before = budget.spent();
            let outcome = self.reason_on_lattice(sat, random.chance(50), budget)?;
            self.integer_search.next_lattice_at = budget.spent() + (budget.spent() - before) / 2;
            if let Some(outcome) = outcome {
                return Ok(outcome);
            }
        }
        let chosen = self.branching_unknown(&fractional, &mut random);
        if round > PLAIN_ROUNDS
            && random.chance(30)
            && let Some((premises, cut)) = self.gomory_cut(chosen)
        {
            return Ok(self.add_cut(sat, premises, cut));
        }
        Ok(self.branch(sat, Linear::from_key(chosen)))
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

    /// Has the search split on an integer `form` whose value is fractional.
    fn branch(&mut self, sat: &mut sat::Solver, mut form: Linear<Unknown>) -> FinalCheck {
        form.constant -= &self.simplex.evaluate(&form).floor();
        let literal = self.literal(sat, form, false);
        sat.demand_decision(literal.var());
        FinalCheck::Continue
    }

    /// Learns that `premises` imply `cut <= 0`, which the current values violate.
    fn add_cut(
        &mut self,
        sat: &mut sat::Solver,
        mut premises: Vec<Lit>,
        cut: Linear<Unknown>,
    ) -> FinalCheck {
        if !cut.is_constant() {
            let literal = self.literal(sat, cut, false);
            if !sat.trail().is_false(literal) {
                sat.demand_decision(literal.var());
                sat.add_lemma(&premises, literal);
                return FinalCheck::Continue;
            }
            premises.push(!literal);
        }
        FinalCheck::Conflict(premises)
    }

    /// Solves the equalities over the integers, and takes the first step that this allows.
    fn reason_on_lattice(
        &mut self,
        sat: &mut sat::Solver,
        may_branch: bool,
        budget: &Budget,
    ) -> Result<Option<FinalCheck>, Stop> {
        let mut bounded: Vec<Unknown> = self.simplex.bounds().iter().map(|b| b.unknown).collect();
        bounded.sort_unstable();
        bounded.dedup();
        let mut lattice = Lattice::default();
        let mut inequalities = Vec::new();
        for unknown in bounded {
            let Some(reasons) = self.simplex.fixed_by(unknown) else {
                inequalities.push(unknown);
                continue;
            };
            if let Some(obstacle) = lattice.fix(&self.simplex, unknown, &reasons, budget)? {
                return Ok(Some(FinalCheck::Conflict(obstacle.reasons)));
            }
        }
        let mut reduced = Vec::new();
        for &unknown in &inequalities {
            let (form, solved) = lattice.reduce(&self.simplex, unknown, budget)?;
            if let Some((side, cut)) = self.tightened_bound(&lattice, unknown, &form) {
                let mut premises = lattice.reasons(solved);
                premises.extend(self.simplex.bound(unknown, side).map(|bound| bound.reason));
                return Ok(Some(self.add_cut(sat, premises, cut)));
            }
            reduced.push((unknown, form));
        }
        if self.integer_search.rounds >= self.integer_search.next_cube_round {
            self.integer_search.next_cube_round = self.integer_search.rounds * 5 / 4 + 4;
            if self.find_unit_cube(&lattice, &reduced, budget)? {
                return Ok(Some(FinalCheck::Consistent));
            }
        }
        if !may_branch {
            return Ok(None);
        }
        // The bounds that define this vertex, read as equalities, have no integer solution.
        for unknown in inequalities {
            let value = self.simplex.value(unknown);
            let is_met =
                |&side: &Side| self.simplex.bound(unknown, side).is_some_and(|b| b.value == *value);
            if value.epsilon.is_zero()
                && Side::BOTH.iter().any(is_met)
                && let Some(Obstacle { form, .. }) =
                    lattice.fix(&self.simplex, unknown, &[], budget)?
            {
                let is_small =
                    form.monomials().iter().all(|m| m.1.bits() <= LONGEST_CUT_COEFFICIENT_BITS);
                return Ok(is_small.then(|| self.branch(sat, form)));
            }
        }
        Ok(None)
    }

    /// Under the equalities, `unknown` is `form`, which moves in steps of its GCD. If a bound lies
    /// between two steps and the value is past the last one, gives that side and the cut.
    fn tightened_bound(
        &self,
        lattice: &Lattice,
        unknown: Unknown,
        form: &Linear<Unknown>,
    ) -> Option<(Side, Linear<Unknown>)> {
        if form.is_constant() || !form.keys().all(|parameter| lattice.is_integer(parameter)) {
            return None;
        }
        let step = form.content();
        Side::BOTH.into_iter().find_map(|side| {
            let bound = &self.simplex.bound(unknown, side)?.value;
            let steps = bound.minus(&form.constant.clone().into()).times(&step.reciprocal());
            let mut limit = form.constant.clone();
            limit.add_product(
                &step,
                &if side == Side::Lower { steps.ceil() } else { steps.floor() },
            );
            side.exceeds(self.simplex.value(unknown), &limit.clone().into()).then(|| {
                let mut cut = self.simplex.form(unknown);
                cut.constant = -limit;
                (side, if side == Side::Lower { cut.scaled(&Rational::MINUS_ONE) } else { cut })
            })
        })
    }

    /// Looks for a point of the lattice's space so far inside the bounds that rounding it is safe,
    /// and adopts the rounded point.
    fn find_unit_cube(
        &mut self,
        lattice: &Lattice,
        reduced: &[(Unknown, Linear<Unknown>)],
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let half = Rational::from(2).reciprocal();
        let mut shrunk = Simplex::default();
        let parameters: Vec<Unknown> =
            (0..lattice.len()).map(|_| shrunk.add_unknown(false)).collect();
        for (unknown, form) in reduced.iter().filter(|(_, form)| !form.is_constant()) {
            let mut margin = Rational::ZERO;
            for (_, coefficient) in form.monomials().iter().filter(|m| lattice.is_integer(m.0)) {
                margin.add_product(&half, &coefficient.abs());
            }
            // Rounding gives an integer, so anything strictly within one unit of the bound will do.
            let margin = match self.simplex.is_integer(*unknown) {
                true => Delta { real: &margin - &Rational::ONE, epsilon: Rational::ONE },
                false => margin.into(),
            };
            let slack =
                shrunk.add_slack(Linear::new(form.monomials().to_vec(), Rational::ZERO), false);
            for (side, inwards) in
                [(Side::Lower, Rational::ONE), (Side::Upper, Rational::MINUS_ONE)]
            {
                if let Some(bound) = self.simplex.bound(*unknown, side) {
                    let mut limit = bound.value.minus(&form.constant.clone().into());
                    limit.add_product(&inwards, &margin);
                    if !shrunk.assert_bound(slack, side, limit, bound.reason) {
                        return Ok(false);
                    }
                }
            }
        }
        if !shrunk.check(budget)? {
            return Ok(false);
        }
        let delta = shrunk.concrete_delta();
        let rounded = |&parameter: &Unknown| {
            let value = shrunk.value(parameter).at(&delta);
            if lattice.is_integer(parameter) { (&value + &half).floor() } else { value }
        };
        let mut point: Map<Unknown, Delta> =
            lattice.point(parameters.iter().map(rounded).collect());
        for &unknown in &self.integers {
            point.entry(unknown).or_insert_with(|| self.simplex.value(unknown).floor().into());
        }
        self.simplex.adopt(point);
        Ok(true)
    }
}
