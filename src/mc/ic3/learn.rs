//! From a blocked cube to a lemma in the frames.

use super::Ic3;
use crate::budget::{Budget, Stop};
use crate::mc::generalise::{Cube, Frame};
use crate::system::System;
use crate::term::{Term, TermStore};

struct Level<'a> {
    ic3: &'a mut Ic3,
    system: &'a mut System,
    level: usize,
}

impl Frame for Level<'_> {
    fn terms(&mut self) -> &mut TermStore {
        &mut self.system.terms
    }

    fn keeps(&self, literal: Term) -> bool {
        self.ic3.relevant.contains(&literal)
    }

    fn blocked_part(&mut self, cube: &[Term], budget: &Budget) -> Result<Option<Cube>, Stop> {
        match self.ic3.excludes_initial(self.system, cube, budget)? {
            Some(_) => self.ic3.blocked_part(self.system, cube, self.level, budget),
            None => Ok(None),
        }
    }
}

impl Ic3 {
    /// Generalises a cube blocked at `level`, adds it as high as it holds, and returns that level.
    pub(super) fn learn(
        &mut self,
        system: &mut System,
        cube: Cube,
        mut level: usize,
        budget: &Budget,
    ) -> Result<usize, Stop> {
        let mut generaliser = std::mem::take(&mut self.generaliser);
        let is_abstract = self.predicates.is_some();
        let frame = &mut Level { ic3: self, system, level };
        let generalised = match is_abstract {
            true => generaliser.drop_literals(frame, cube, budget),
            false => generaliser.generalise(frame, cube, budget),
        };
        self.generaliser = generaliser;
        let mut cube = generalised?;
        while level < self.frames.top()
            && let Some(part) = self.blocked_part(system, &cube, level + 1, budget)?
        {
            (cube, level) = (part, level + 1);
        }
        debug_assert!(
            self.relevant.iter().all(|literal| cube.contains(literal)),
            "a lemma keeps the relevant literals"
        );
        self.generaliser.note(&system.terms, &cube);
        let solver = &mut self.stepper.step_solver;
        self.frames.add(&mut system.terms, solver, cube, 1..=level, budget)?;
        Ok(level)
    }
}
