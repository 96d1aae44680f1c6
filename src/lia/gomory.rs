//! Gomory's mixed-integer cuts, in the form of Dutertre and de Moura (SRI-CSL-06-01).

use super::Arithmetic;
use super::integers::LONGEST_CUT_COEFFICIENT_BITS;
use super::simplex::Side;
use super::tableau::Unknown;
use crate::sat::Lit;
use crate::term::{Linear, Rational};

impl Arithmetic {
    /// For an integer `basic` with a fractional value: bounds, and a form that they make at most 0
    /// although it is 1 now. Each summand of the row must be whole or sit at a bound.
    pub(super) fn gomory_cut(&self, basic: Unknown) -> Option<(Vec<Lit>, Linear<Unknown>)> {
        let simplex = &self.simplex;
        let fraction_of = |number: &Rational| number - &number.floor();
        let below = fraction_of(&simplex.value(basic).real);
        let above = &Rational::ONE - &below;
        let (mut premises, mut cut) = (Vec::new(), Linear::from_constant(Rational::ONE));
        for entry in simplex.tableau().row(basic) {
            let (value, is_integer) =
                (simplex.value(entry.unknown), simplex.is_integer(entry.unknown));
            if is_integer && entry.coefficient.is_integer() {
                continue;
            }
            if let Some(reasons) = simplex.fixed_by(entry.unknown) {
                premises.extend(reasons);
                continue;
            }
            let mut bounds =
                Side::BOTH.into_iter().filter_map(|side| simplex.bound(entry.unknown, side));
            let met = bounds.find(|bound| bound.value == *value && value.epsilon.is_zero())?;
            premises.push(met.reason);
            // The distance from the bound is non-negative, and moves `basic` at this rate.
            let sign = if met.side == Side::Lower { Rational::ONE } else { Rational::MINUS_ONE };
            let rate = &entry.coefficient * &sign;
            let weight = if is_integer {
                (&fraction_of(&rate) / &above).min(&fraction_of(&-&rate) / &below)
            } else if rate.is_positive() {
                &rate / &above
            } else {
                &-rate / &below
            };
            let mut offset = simplex.form(entry.unknown);
            offset.constant = -&value.real;
            cut.add_scaled(&-(&weight * &sign), &offset);
        }
        let scale = cut.content().reciprocal();
        let is_small =
            |(_, c): &(Unknown, Rational)| (c * &scale).bits() <= LONGEST_CUT_COEFFICIENT_BITS;
        cut.monomials().iter().all(is_small).then_some((premises, cut))
    }
}
