//! The general simplex method with bounds (Dutertre and de Moura, CAV 2006).
//!
//! A *slack* is an unknown defined as a linear form of others that are not slacks. It has a row
//! only while it is in use: a row is built when a bound is asserted, and dropped once keeping it
//! up to date has cost about as much as building it again.
//!
//! Invariants: the values satisfy every row; a non-basic unknown is within its bounds, and whole
//! if it is an integer; a basic unknown out of bounds is among the suspects; a dormant slack has
//! no bounds. Backtracking undoes bounds only, never values or the basis.

use super::delta::Delta;
use super::tableau::{Entry, Tableau, Unknown};
use crate::budget::{Budget, Stop};
use crate::sat::Lit;
use crate::term::{Linear, Rational};

/// Updates of an unbounded slack's row after which it is dropped.
const IDLE_LIMIT: u32 = 24;
/// Pivots in one check, beyond the number of bounds, after which Bland's rule ensures an end.
const PIVOTS_BEFORE_BLAND: usize = 100;
const NO_BOUND: u32 = u32::MAX;

/// Which way a bound limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Lower, Side::Upper];

    #[inline]
    pub fn opposite(self) -> Side {
        if self == Side::Lower { Side::Upper } else { Side::Lower }
    }

    /// The side of `x` that bounds `coefficient * x` on this side.
    #[inline]
    pub fn through(self, coefficient: &Rational) -> Side {
        if coefficient.is_negative() { self.opposite() } else { self }
    }

    /// Whether `value` lies strictly beyond `bound` on this side.
    #[inline]
    pub fn exceeds(self, value: &Delta, bound: &Delta) -> bool {
        if self == Side::Lower { value < bound } else { value > bound }
    }
}

/// An asserted bound.
pub struct Bound {
    pub unknown: Unknown,
    pub side: Side,
    pub value: Delta,
    pub reason: Lit,
    /// The weaker bound that this one hides.
    previous: u32,
}

struct State {
    value: Delta,
    /// By side: a position in `Simplex::bounds`.
    bounds: [u32; 2],
    /// Row updates since the last bound was asserted.
    idle: u32,
    is_integer: bool,
    is_slack: bool,
    is_dormant: bool,
    is_suspect: bool,
}

#[derive(Default)]
pub struct Simplex {
    tableau: Tableau,
    states: Vec<State>,
    /// By unknown: a slack's form, else empty.
    definitions: Vec<Linear<Unknown>>,
    bounds: Vec<Bound>,
    suspects: Vec<Unknown>,
    /// After a failure: the reasons of bounds that cannot all hold.
    pub conflict: Vec<Lit>,
    /// Effort not yet charged to a budget.
    pub work: u64,
    pub pivots: u64,
}

impl Simplex {
    pub fn add_unknown(&mut self, is_integer: bool) -> Unknown {
        self.add_slack(Linear::default(), is_integer)
    }

    /// An unknown equal to `form`, which has no constant and no slack.
    pub fn add_slack(&mut self, form: Linear<Unknown>, is_integer: bool) -> Unknown {
        debug_assert!(form.constant.is_zero());
        debug_assert!(form.keys().all(|key| !self.states[key.index()].is_slack));
        let is_slack = !form.is_constant();
        self.states.push(State {
            value: Delta::default(),
            bounds: [NO_BOUND; 2],
            idle: 0,
            is_integer,
            is_slack,
            is_dormant: is_slack,
            is_suspect: false,
        });
        self.definitions.push(form);
        self.tableau.add_unknown()
    }

    pub fn tableau(&self) -> &Tableau {
        &self.tableau
    }

    #[inline]
    pub fn is_integer(&self, unknown: Unknown) -> bool {
        self.states[unknown.index()].is_integer
    }

    /// `unknown` as a form without slacks.
    pub fn form(&self, unknown: Unknown) -> Linear<Unknown> {
        match self.states[unknown.index()].is_slack {
            true => self.definitions[unknown.index()].clone(),
            false => Linear::from_key(unknown),
        }
    }

    /// The value of an unknown that is not a dormant slack.
    #[inline]
    pub fn value(&self, unknown: Unknown) -> &Delta {
        &self.states[unknown.index()].value
    }

    /// The value of any unknown.
    #[inline]
    pub fn refreshed_value(&mut self, unknown: Unknown) -> &Delta {
        if self.states[unknown.index()].is_dormant {
            self.states[unknown.index()].value = self.evaluate(&self.definitions[unknown.index()]);
        }
        self.value(unknown)
    }

    /// The value of a form without slacks.
    pub fn evaluate(&self, form: &Linear<Unknown>) -> Delta {
        let mut total = Delta::from(form.constant.clone());
        for (unknown, coefficient) in form.monomials() {
            total.add_product(coefficient, self.value(*unknown));
        }
        total
    }

    /// The tightest bound on one side.
    #[inline]
    pub fn bound(&self, unknown: Unknown, side: Side) -> Option<&Bound> {
        self.bounds.get(self.states[unknown.index()].bounds[side as usize] as usize)
    }

    /// Every bound asserted and not undone, oldest first.
    pub fn bounds(&self) -> &[Bound] {
        &self.bounds
    }

    /// The bound that `bound` replaced.
    pub fn hidden_by(&self, bound: &Bound) -> Option<&Bound> {
        self.bounds.get(bound.previous as usize)
    }

    /// The reasons of both bounds, if they meet.
    pub fn fixed_by(&self, unknown: Unknown) -> Option<[Lit; 2]> {
        let (lower, upper) = (self.bound(unknown, Side::Lower)?, self.bound(unknown, Side::Upper)?);
        (lower.value == upper.value).then_some([lower.reason, upper.reason])
    }

    /// The side on which `value` breaks a bound of `unknown`.
    #[inline]
    pub fn broken_side(&self, unknown: Unknown, value: &Delta) -> Option<Side> {
        let breaks =
            |&side: &Side| self.bound(unknown, side).is_some_and(|b| side.exceeds(value, &b.value));
        Side::BOTH.into_iter().find(breaks)
    }

    /// Records a bound if it is tighter. Returns false if it crosses the opposite one.
    pub fn assert_bound(
        &mut self,
        unknown: Unknown,
        side: Side,
        value: Delta,
        reason: Lit,
    ) -> bool {
        self.work += 8;
        if self.bound(unknown, side).is_some_and(|known| !side.exceeds(&known.value, &value)) {
            return true;
        }
        if let Some(opposite) = self.bound(unknown, side.opposite())
            && side.exceeds(&opposite.value, &value)
        {
            self.conflict = vec![opposite.reason, reason];
            return false;
        }
        debug_assert!(!self.is_integer(unknown) || value.real.is_integer());
        self.wake(unknown);
        if side.exceeds(self.value(unknown), &value) {
            if self.tableau.is_basic(unknown) {
                self.suspect(unknown);
            } else {
                self.shift(unknown, &value.minus(self.value(unknown)));
            }
        }
        let slot = &mut self.states[unknown.index()].bounds[side as usize];
        let previous = std::mem::replace(slot, self.bounds.len() as u32);
        self.bounds.push(Bound { unknown, side, value, reason, previous });
        true
    }

    /// Undoes all but the first `count` bounds.
    pub fn backtrack(&mut self, count: usize) {
        for bound in self.bounds.drain(count..).rev() {
            self.states[bound.unknown.index()].bounds[bound.side as usize] = bound.previous;
        }
    }

    /// Moves a non-basic unknown by `step`, and the basic ones with it.
    pub fn shift(&mut self, unknown: Unknown, step: &Delta) {
        debug_assert!(!self.tableau.is_basic(unknown));
        self.states[unknown.index()].value.add_product(&Rational::ONE, step);
        // Long fractions are reduced in time that grows with the square of their length.
        let words = step.real.bits() / 64;
        self.work += (4 + words * (300 + 20 * words)) * self.tableau.column(unknown).len() as u64;
        // Dropping a row moves the column's last occurrence, which this order has passed.
        for position in (0..self.tableau.column(unknown).len()).rev() {
            let occurrence = self.tableau.column(unknown)[position];
            let state = &mut self.states[occurrence.basic.index()];
            state.value.add_product(self.tableau.coefficient(occurrence), step);
            if state.bounds != [NO_BOUND; 2] {
                self.suspect(occurrence.basic);
            } else if state.is_slack {
                state.idle += 1;
                if state.idle > IDLE_LIMIT {
                    state.is_dormant = true;
                    self.tableau.remove_row(occurrence.basic);
                }
            }
        }
    }

    /// Makes the tableau usable again after a check that was stopped.
    #[inline]
    pub fn resume(&mut self, budget: &Budget) -> Result<(), Stop> {
        self.tableau.finish_pivot(budget)
    }

    /// Finds values within all bounds. Returns false if there are none. If it is stopped, call
    /// [`Self::resume`] before asserting or checking again.
    pub fn check(&mut self, budget: &Budget) -> Result<bool, Stop> {
        for round in 0.. {
            budget.spend(std::mem::take(&mut self.work))?;
            let bland = round > PIVOTS_BEFORE_BLAND + self.bounds.len();
            let Some((leaving, side)) = self.choose_leaving(bland) else { break };
            let Some(entering) = self.choose_entering(leaving, side, bland) else {
                self.explain_row(leaving, side);
                return Ok(false);
            };
            let (entering, inverse) = (entering.unknown, entering.coefficient.reciprocal());
            let target = self.bound(leaving, side).expect("the leaving unknown breaks this bound");
            self.shift(entering, &target.value.minus(self.value(leaving)).times(&inverse));
            self.work += 30 + self.tableau.start_pivot(leaving, entering);
            self.pivots += 1;
            self.suspect(entering);
            self.tableau.finish_pivot(budget)?;
            debug_assert!(self.broken_side(leaving, self.value(leaving)).is_none());
            debug_assert!(self.satisfies_row(entering));
        }
        Ok(true)
    }

    fn satisfies_row(&self, basic: Unknown) -> bool {
        let mut sum = Delta::default();
        for entry in self.tableau.row(basic) {
            sum.add_product(&entry.coefficient, self.value(entry.unknown));
        }
        sum == *self.value(basic)
    }

    /// A δ small enough that every bound holds of the values as plain numbers.
    pub fn concrete_delta(&self) -> Rational {
        let mut delta = Rational::ONE;
        for bound in &self.bounds {
            let value = self.value(bound.unknown);
            debug_assert!(!self.states[bound.unknown.index()].is_dormant);
            debug_assert!(!bound.side.exceeds(value, &bound.value), "a suspect was lost");
            if value.epsilon != bound.value.epsilon && value.real != bound.value.real {
                let gap = value.minus(&bound.value);
                if gap.real.is_negative() != gap.epsilon.is_negative() {
                    delta = delta.min((&gap.real / &gap.epsilon).abs());
                }
            }
        }
        delta
    }

    fn wake(&mut self, unknown: Unknown) {
        self.states[unknown.index()].idle = 0;
        if self.states[unknown.index()].is_dormant {
            self.refreshed_value(unknown);
            self.states[unknown.index()].is_dormant = false;
            let monomials = self.definitions[unknown.index()].monomials();
            self.work += 10 + 5 * self.tableau.add_row(unknown, monomials);
        }
    }

    #[inline]
    fn suspect(&mut self, basic: Unknown) {
        if !std::mem::replace(&mut self.states[basic.index()].is_suspect, true) {
            self.suspects.push(basic);
        }
    }

    /// The basic unknown to repair: the one with the shortest row, or under Bland's rule the first.
    fn choose_leaving(&mut self, bland: bool) -> Option<(Unknown, Side)> {
        let mut best: Option<((usize, Unknown), Side)> = None;
        self.work += 3 * self.suspects.len() as u64;
        for position in (0..self.suspects.len()).rev() {
            let unknown = self.suspects[position];
            let Some(side) = self.broken_side(unknown, self.value(unknown)) else {
                self.states[unknown.index()].is_suspect = false;
                self.suspects.swap_remove(position);
                continue;
            };
            let rank = (if bland { 0 } else { self.tableau.row(unknown).len() }, unknown);
            if best.is_none_or(|(least, _)| rank < least) {
                best = Some((rank, side));
            }
        }
        best.map(|((_, unknown), side)| (unknown, side))
    }

    /// An unknown that can move `leaving` back across `side`. Unit coefficients keep numbers
    /// whole, and short columns keep rows sparse.
    fn choose_entering(&self, leaving: Unknown, side: Side, bland: bool) -> Option<&Entry> {
        let can_move = |entry: &&Entry| {
            let limit = self.bound(entry.unknown, side.opposite().through(&entry.coefficient));
            limit.is_none_or(|limit| limit.value != *self.value(entry.unknown))
        };
        let cost = |entry: &&Entry| {
            let is_unit = matches!(entry.coefficient.to_i64(), Some(1 | -1));
            let is_free = self.states[entry.unknown.index()].bounds == [NO_BOUND; 2];
            let length = self.tableau.column(entry.unknown).len();
            let penalty = 1 + usize::from(!is_unit) + usize::from(!is_free);
            (if bland { 0 } else { length * penalty }, entry.unknown)
        };
        self.tableau.row(leaving).iter().filter(can_move).min_by_key(cost)
    }

    /// The Farkas explanation of a row that cannot be repaired: its broken bound, with weight 1,
    /// and the bound that stops each summand, weighted by the size of its coefficient.
    fn explain_row(&mut self, basic: Unknown, side: Side) {
        let mut conflict = std::mem::take(&mut self.conflict);
        conflict.clear();
        conflict.extend(self.bound(basic, side).map(|bound| bound.reason));
        for entry in self.tableau.row(basic) {
            let limit = self.bound(entry.unknown, side.opposite().through(&entry.coefficient));
            conflict.extend(limit.map(|bound| bound.reason));
        }
        self.conflict = conflict;
    }
}
