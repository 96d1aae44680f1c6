//! Linear equalities: the affine hull of the states seen (Karr, Acta Informatica 1976).
//!
//! Each state off the hull costs exactly one equality, so there are at most as many weakenings
//! as there are latches.

use crate::term::{Linear, Rational, Term};

/// Larger coefficients are nearly always accidents of the sample, and slow the solver.
const LONGEST_COEFFICIENT_BITS: u64 = 12;

/// Forms that were 0 in every state seen. Their keys are latches.
pub struct AffineHull {
    equalities: Vec<Linear>,
}

impl AffineHull {
    /// The hull of one state.
    pub fn of_point(latches: &[Term], value_of: &mut impl FnMut(Term) -> Rational) -> Self {
        let fixed = |&latch: &Term| Linear::new(vec![(latch, Rational::ONE)], -value_of(latch));
        AffineHull { equalities: latches.iter().map(fixed).collect() }
    }

    /// The number of independent equalities.
    pub fn rank(&self) -> usize {
        self.equalities.len()
    }

    /// Widens the hull to a state, and says whether that changed it.
    pub fn cover(&mut self, value_of: &mut impl FnMut(Term) -> Rational) -> bool {
        let mut residues: Vec<Rational> =
            self.equalities.iter().map(|form| form.evaluate(&mut *value_of)).collect();
        let broken = (0..residues.len()).filter(|&position| !residues[position].is_zero());
        let cost = |&position: &usize| {
            (self.equalities[position].monomials().len(), residues[position].abs())
        };
        let Some(position) = broken.min_by_key(cost) else { return false };
        let pivot = self.equalities.remove(position);
        let pivot_residue = residues.remove(position);
        for (form, residue) in
            self.equalities.iter_mut().zip(residues).filter(|(_, r)| !r.is_zero())
        {
            form.add_scaled(&-(&residue / &pivot_residue), &pivot);
            form.scale(&form.content().reciprocal());
        }
        true
    }

    /// The equalities worth proposing. A long coefficient is no accident if the system `mentions` it.
    pub fn equalities(
        &self,
        mentions: impl Fn(&Rational) -> bool,
    ) -> impl Iterator<Item = &Linear> {
        let is_likely =
            move |own: &Rational| own.bits() <= LONGEST_COEFFICIENT_BITS || mentions(own);
        self.equalities.iter().filter(move |form| form.monomials().iter().all(|m| is_likely(&m.1)))
    }
}
