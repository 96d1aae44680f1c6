//! What the search asks of a theory (Nieuwenhuis, Oliveras and Tinelli, JACM 2006).

use super::{Lit, Solver, Trail, Var};
use crate::budget::{Budget, Stop};

/// The outcome of a check of a complete assignment.
pub enum FinalCheck {
    /// The theory has a model.
    Consistent,
    /// These true literals cannot all hold.
    Conflict(Vec<Lit>),
    /// The theory added a variable to decide, so the search goes on.
    Continue,
}

/// A decision procedure for conjunctions of the literals that it gives a meaning.
pub trait Theory {
    /// Takes in the part of the trail that it has not seen, and may imply open literals.
    /// Returns true literals that cannot all hold, if it finds any. Unless `thorough`, it may
    /// leave costly reasoning for later.
    fn propagate(
        &mut self,
        trail: &mut Trail,
        thorough: bool,
        budget: &Budget,
    ) -> Result<Option<&[Lit]>, Stop>;

    /// The trail has shrunk to `length` literals.
    fn backtrack(&mut self, length: usize);

    /// The value of `var` that would cost the theory least, if it has an opinion.
    fn phase(&mut self, var: Var) -> Option<bool>;

    /// Called when nothing is left to decide and a thorough propagation found nothing.
    fn final_check(&mut self, sat: &mut Solver, budget: &Budget) -> Result<FinalCheck, Stop>;
}

/// For purely propositional problems.
pub struct NoTheory;

impl Theory for NoTheory {
    fn propagate(&mut self, _: &mut Trail, _: bool, _: &Budget) -> Result<Option<&[Lit]>, Stop> {
        Ok(None)
    }

    fn backtrack(&mut self, _: usize) {}

    fn phase(&mut self, _: Var) -> Option<bool> {
        None
    }

    fn final_check(&mut self, _: &mut Solver, _: &Budget) -> Result<FinalCheck, Stop> {
        Ok(FinalCheck::Consistent)
    }
}
