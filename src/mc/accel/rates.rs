//! The linear forms that timers and ramps keep constant, read off the rates at which they move.
//!
//! If `x` moves by `a` at each step while `y` moves by `b`, then `b x - a y` stands still. Where
//! the ratio varies with the mode or the inputs, the forms of its extremes move one way only. A
//! prescaler and the counter that it drives are read as one *quantity*, like the digits of a clock.

use std::collections::{BTreeMap, BTreeSet};

use crate::segments::{Exact, Motion};
use crate::term::{Linear, Rational};

const MOST_QUANTITIES: usize = 24;
/// Two quantities with more ratios of one sign than this get forms for the extreme ones alone.
const MOST_RATIOS: usize = 3;

/// A sum of latches, which are named by their positions.
pub type Form = Linear<usize>;

pub struct Rates {
    /// The numeric latches, sums that the system compares, and clocks.
    quantities: Vec<Form>,
    /// What a steady round has added to each latch.
    drifts: BTreeSet<Vec<Rational>>,
}

fn rate(quantity: &Form, drift: &[Rational]) -> Rational {
    quantity.evaluate(|latch| drift[latch].clone())
}

/// The multiple of `form` whose coefficients are coprime integers, and whose first is positive.
fn normalised(form: Form) -> Form {
    let is_flipped = form.monomials().first().is_some_and(|(_, factor)| factor.is_negative());
    let factor = form.content().reciprocal();
    form.scaled(&if is_flipped { -factor } else { factor })
}

impl Rates {
    pub fn new(quantities: impl IntoIterator<Item = Form>) -> Self {
        let mut rates = Rates { quantities: Vec::new(), drifts: BTreeSet::new() };
        quantities.into_iter().for_each(|quantity| rates.add_quantity(quantity));
        rates
    }

    fn add_quantity(&mut self, quantity: Form) {
        let quantity = normalised(quantity);
        if self.quantities.len() < MOST_QUANTITIES && !self.quantities.contains(&quantity) {
            self.quantities.push(quantity);
        }
    }

    /// Learns from the repetitions of one move with held inputs, which come inner ones first.
    pub fn observe(&mut self, motions: &[Motion<Rational>]) {
        for (position, outer) in motions.iter().enumerate() {
            self.drifts.insert(outer.drift.clone());
            let within = motions[..position].iter().rev().take_while(|m| m.depth > outer.depth);
            for inner in within.filter(|inner| inner.depth == outer.depth + 1) {
                self.add_clocks(inner, outer);
            }
        }
    }

    /// A quantity that moves in `inner` and comes back in `outer` carries into the latches that
    /// move in `outer` alone.
    fn add_clocks(&mut self, inner: &Motion<Rational>, outer: &Motion<Rational>) {
        let rounds = &Rational::from_count(outer.period) / &Rational::from_count(inner.period);
        let mut digits = self.quantities.clone();
        digits.retain(|q| !rate(q, &inner.drift).is_zero() && rate(q, &outer.drift).is_zero());
        let carries = (0..outer.drift.len())
            .filter(|&latch| inner.drift[latch].is_zero() && !outer.drift[latch].is_zero());
        for carry in carries {
            for digit in &digits {
                let weight = &(&rate(digit, &inner.drift) * &rounds) / &outer.drift[carry];
                let mut clock = digit.clone();
                clock.add_monomial(carry, &weight);
                self.add_quantity(clock);
            }
        }
    }

    /// Whether the latch at this position has been seen to move steadily.
    pub fn moves(&self, latch: usize) -> bool {
        self.drifts.iter().any(|drift| !drift[latch].is_zero())
    }

    /// The pairs of latches that have been seen to move at one rate.
    pub fn companions(&self) -> BTreeSet<(usize, usize)> {
        let mut pairs = BTreeSet::new();
        for drift in &self.drifts {
            for (b, rate) in drift.iter().enumerate().filter(|(_, rate)| !rate.is_zero()) {
                pairs.extend((0..b).filter(|&a| drift[a] == *rate).map(|a| (a, b)));
            }
        }
        pairs
    }

    /// The quantities, and then the forms that pairs of them keep constant, the shortest first.
    pub fn forms(&self) -> Vec<Form> {
        let mut forms = self.quantities.clone();
        let mut pairs = Vec::new();
        for (position, second) in self.quantities.iter().enumerate() {
            for first in &self.quantities[..position] {
                if first.keys().any(|latch| second.coefficient(latch).is_some()) {
                    continue;
                }
                for ratio in self.ratios(first, second) {
                    let mut form = first.clone();
                    form.add_scaled(&-ratio, second);
                    pairs.push(normalised(form));
                }
            }
        }
        pairs.sort_by_key(|form| form.monomials().len());
        for form in pairs {
            if !forms.contains(&form) {
                forms.push(form);
            }
        }
        forms
    }

    /// How much faster `first` has moved than `second`, when both did.
    fn ratios(&self, first: &Form, second: &Form) -> Vec<Rational> {
        let mut by_sign: BTreeMap<bool, BTreeSet<Rational>> = BTreeMap::new();
        for drift in &self.drifts {
            let ratio = &rate(first, drift) / &rate(second, drift);
            if !ratio.is_zero() {
                by_sign.entry(ratio.is_positive()).or_default().insert(ratio);
            }
        }
        let chosen = |ratios: &BTreeSet<Rational>| -> Vec<Rational> {
            match ratios.len() > MOST_RATIOS {
                true => ratios.first().into_iter().chain(ratios.last()).cloned().collect(),
                false => ratios.iter().cloned().collect(),
            }
        };
        by_sign.values().flat_map(chosen).collect()
    }
}
