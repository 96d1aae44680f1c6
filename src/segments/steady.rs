//! Why repetitions may be skipped.
//!
//! Let two rounds of a cycle start in one mode, with the numbers `s` and `s + d`, and end in that
//! mode with `s + d` and `s + 2d`. Where a value is `v` in the first round and `v + e` in the
//! second, say that it is *steady* if it is `v + i e` in the round that starts with `s + i d`.
//!
//! The numbers of the state are steady, and so are sums of steady values. Every other computation
//! is an [`Operation`], and [`Operation::rounds_alike`] says up to which round steady operands give
//! a steady result, or the same truth value. Up to the least such round, by induction over the
//! order of evaluation, every round takes the same branches as the first and ends with
//! `s + (i + 1) d`. This is loop acceleration for translations (Boigelot, 1998), on one run.
//!
//! Skipped rounds may themselves be part of a longer cycle. Their [`summary`] fixes their number
//! and every rate, so each operand is linear in both counts, and what holds of it in the first and
//! the last inner round holds in all between.

use std::ops::{AddAssign, MulAssign, SubAssign};

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

use super::State;

/// Rational numbers.
pub trait Exact:
    Clone
    + Ord
    + for<'a> AddAssign<&'a Self>
    + for<'a> SubAssign<&'a Self>
    + for<'a> MulAssign<&'a Self>
{
    fn from_count(count: u64) -> Self;
    /// This whole number, which is not negative, or `u64::MAX` if that is less.
    fn to_count(&self) -> u64;
    /// The divisor is not zero.
    fn over(&self, divisor: &Self) -> Self;
    fn rounded_down(&self) -> Self;

    fn rounded_up(&self) -> Self {
        let zero = Self::from_count(0);
        zero.minus(&zero.minus(self).rounded_down())
    }

    fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum += other;
        sum
    }

    fn minus(&self, other: &Self) -> Self {
        let mut difference = self.clone();
        difference -= other;
        difference
    }

    fn times(&self, other: &Self) -> Self {
        let mut product = self.clone();
        product *= other;
        product
    }
}

/// A computation that is not linear, with the values of its operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation<Number> {
    /// A comparison with zero.
    Sign(Number),
    /// Rounding down, which is also how a quotient by a constant is taken and how a word wraps.
    Floor(Number),
    Product(Number, Number),
    /// Any other use of this operand.
    Other(Number),
}

impl<N: Exact> Operation<N> {
    /// How many rounds go like the first, given this operation in it and in the `second`.
    fn rounds_alike(&self, second: &Self) -> u64 {
        let zero = N::from_count(0);
        match (self, second) {
            _ if self == second => u64::MAX,
            (Operation::Sign(value), Operation::Sign(next)) => {
                let rounds_to_zero = value.over(&value.minus(next));
                match rounds_to_zero.cmp(&zero) {
                    std::cmp::Ordering::Less => u64::MAX,
                    std::cmp::Ordering::Equal => 1,
                    std::cmp::Ordering::Greater => rounds_to_zero.rounded_up().to_count(),
                }
            }
            (Operation::Floor(value), Operation::Floor(next)) => {
                let rate = next.minus(value);
                let fraction = value.minus(&value.rounded_down());
                if rate == rate.rounded_down() {
                    u64::MAX
                } else if rate > zero {
                    N::from_count(1).minus(&fraction).over(&rate).rounded_up().to_count()
                } else {
                    fraction.over(&zero.minus(&rate)).rounded_down().to_count().saturating_add(1)
                }
            }
            (Operation::Product(a, b), Operation::Product(c, d)) if a == c || b == d => u64::MAX,
            _ => 1,
        }
    }

    fn operands(&self) -> impl Iterator<Item = &N> {
        let (first, second) = match self {
            Operation::Sign(a) | Operation::Floor(a) | Operation::Other(a) => (a, None),
            Operation::Product(a, b) => (a, Some(b)),
        };
        std::iter::once(first).chain(second)
    }

    /// This operation so many `rounds` later, if its operands grow by `rates` in each.
    fn after(&self, rates: &[N], rounds: u64) -> Self {
        let later = |value: &N, at: usize| value.plus(&rates[at].times(&N::from_count(rounds)));
        match self {
            Operation::Sign(a) => Operation::Sign(later(a, 0)),
            Operation::Floor(a) => Operation::Floor(later(a, 0)),
            Operation::Other(a) => Operation::Other(later(a, 0)),
            Operation::Product(a, b) => Operation::Product(later(a, 0), later(b, 1)),
        }
    }
}

/// What each of two rounds adds to the numbers, if they add the same and keep the mode. The
/// `states` are those before, between and after them.
pub fn drift<Mode: PartialEq, N: Exact>(states: [&State<Mode, N>; 3]) -> Option<Vec<N>> {
    let [before, between, after] = states;
    let is_like = |state: &State<Mode, N>| {
        state.mode == before.mode && state.numbers.len() == before.numbers.len()
    };
    let is_even = |at: usize| {
        let middle = &between.numbers[at];
        middle.minus(&before.numbers[at]) == after.numbers[at].minus(middle)
    };
    (is_like(between) && is_like(after) && (0..before.numbers.len()).all(is_even))
        .then(|| difference(&before.numbers, &between.numbers))
}

/// How many rounds go alike, given the operations of the first two.
pub fn rounds_alike<N: Exact>([first, second]: &[Vec<&Operation<N>>; 2]) -> u64 {
    if first.len() != second.len() {
        return 1;
    }
    first.iter().zip(second).map(|(a, b)| a.rounds_alike(b)).fold(u64::MAX, u64::min)
}

/// Operations that stand for so many `rounds`, which go alike, within a longer cycle.
pub fn summary<N: Exact>(
    [first, second]: &[Vec<&Operation<N>>; 2],
    drift: &[N],
    rounds: u64,
) -> Vec<Operation<N>> {
    let mut all = vec![Operation::Other(N::from_count(rounds))];
    all.extend(drift.iter().cloned().map(Operation::Other));
    for (&early, &late) in first.iter().zip(second) {
        let rates: Vec<N> =
            early.operands().zip(late.operands()).map(|(a, b)| b.minus(a)).collect();
        let last = (early != late).then(|| early.after(&rates, rounds - 1));
        all.extend(rates.into_iter().map(Operation::Other));
        all.push(early.clone());
        all.extend(last);
    }
    all
}

pub fn difference<N: Exact>(before: &[N], after: &[N]) -> Vec<N> {
    before.iter().zip(after).map(|(before, after)| after.minus(before)).collect()
}

/// `numbers` after so many `rounds`.
pub fn moved<N: Exact>(numbers: &[N], drift: &[N], rounds: u64) -> Vec<N> {
    let rounds = N::from_count(rounds);
    numbers.iter().zip(drift).map(|(number, rate)| number.plus(&rate.times(&rounds))).collect()
}

impl Exact for BigRational {
    fn from_count(count: u64) -> Self {
        BigInt::from(count).into()
    }

    fn to_count(&self) -> u64 {
        self.numer().to_u64().unwrap_or(u64::MAX)
    }

    fn over(&self, divisor: &Self) -> Self {
        self / divisor
    }

    fn rounded_down(&self) -> Self {
        self.floor()
    }
}
