//! From one blocked cube to a lemma that excludes much more: literals are dropped, and two bounds are
//! replaced by their sum, which finds relations that no single obligation mentions.

use super::{Cube, Spacer};
use crate::budget::{Budget, Stop};
use crate::term::{Rational, Term};

impl Spacer<'_> {
    /// Generalises a cube that is blocked at `level`, and adds it as high as it holds.
    pub(super) fn learn(
        &mut self,
        predicate: usize,
        mut cube: Cube,
        mut level: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        for literal in cube.clone() {
            let rest: Cube = cube.iter().copied().filter(|&other| other != literal).collect();
            if rest.len() < cube.len() {
                cube = self.derivable(predicate, &rest, level, true, budget)?.err().unwrap_or(cube);
            }
        }
        while let Some(wider) = self.combine_two_bounds(predicate, &cube, level, budget)? {
            cube = wider;
        }
        while level + 1 < self.guards.len()
            && self.derivable(predicate, &cube, level + 1, true, budget)?.is_err()
        {
            level += 1;
        }
        let holds = !self.rules.terms.all(cube);
        self.add_lemma(predicate, holds, level, budget)
    }

    fn combine_two_bounds(
        &mut self,
        predicate: usize,
        cube: &[Term],
        level: usize,
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        let bounds: Vec<_> = cube
            .iter()
            .filter_map(|&own| Some((own, self.rules.terms.as_constraint(own)?)))
            .collect();
        if bounds.len() > (budget.tuning().spacer_generalise_most_bounds_to_combine as usize) {
            return Ok(None);
        }
        for (position, (a, (a_form, a_relation))) in bounds.iter().enumerate() {
            for (b, (b_form, b_relation)) in &bounds[..position] {
                let mut sum = a_form.clone();
                sum.add_scaled(&Rational::ONE, b_form);
                if sum.is_constant() {
                    continue;
                }
                let mut wider: Cube =
                    cube.iter().copied().filter(|other| other != a && other != b).collect();
                wider.push(self.rules.terms.compare_to_zero(sum, *a_relation.max(b_relation)));
                if let Err(part) = self.derivable(predicate, &wider, level, true, budget)? {
                    return Ok(Some(part));
                }
            }
        }
        Ok(None)
    }
}
