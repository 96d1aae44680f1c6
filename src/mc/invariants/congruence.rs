//! The residue that an integer has kept in every state seen (Granger, 1989).

use crate::term::{Rational, Relation, Sort, Term, TermStore};

/// Larger moduli are nearly always accidents of the sample.
const LARGEST_MODULUS: i64 = 64;

pub struct Congruence {
    sample: Rational,
    /// Divides the difference of any two values seen.
    modulus: Rational,
}

impl Congruence {
    pub fn at(sample: Rational) -> Self {
        Congruence { sample, modulus: Rational::ZERO }
    }

    /// Weakens the congruence to cover `value`, and says whether that changed it.
    pub fn cover(&mut self, value: &Rational) -> bool {
        if self.modulus.is_one() {
            return false;
        }
        let modulus = self.modulus.gcd(&(value - &self.sample));
        std::mem::replace(&mut self.modulus, modulus) != self.modulus
    }

    /// The congruence as a formula about `integer`, if it is worth proposing.
    pub fn propose(&self, terms: &mut TermStore, integer: Term) -> Option<Term> {
        let modulus =
            self.modulus.to_i64().filter(|modulus| (2..=LARGEST_MODULUS).contains(modulus))?;
        let modulus = (terms.sort(integer) == Sort::Int).then(|| terms.integer(modulus))?;
        let remainder = terms.modulo(integer, modulus);
        Some(terms.compare_to(remainder, Relation::Equal, &self.sample.rem_euclid(&self.modulus)))
    }
}
