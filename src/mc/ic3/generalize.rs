//! Inductive generalisation: from one blocked cube to a lemma that excludes much more.
//!
//! Literals are dropped as in Bradley and Manna's MIC (FMCAD 2007). Two bounds are also replaced
//! by their sum, which finds relations such as `x <= y` that no single obligation mentions. A
//! lemma that differs from an earlier one in its constants alone is carried on to their limit.

use super::Ic3;
use super::frames::Cube;
use crate::budget::{Budget, Stop};
use crate::mc::accel::extrapolate;
use crate::system::System;
use crate::term::{Op, Rational, Term, TermStore};

/// What a literal is about: its left side if it is a bound.
fn subject(terms: &TermStore, literal: Term) -> Term {
    if matches!(terms.op(literal), Op::Compare(_)) {
        terms.args(literal)[0]
    } else {
        literal.positive()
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
        let mut cube = self.drop_literals(system, cube, level, budget)?;
        while self.predicates.is_none()
            && let Some(wider) = self.combine_two_bounds(system, &cube, level, budget)?
        {
            cube = wider;
        }
        if self.predicates.is_none()
            && let Some(wider) = self.extrapolated(system, &cube, level, budget)?
        {
            cube = self.drop_literals(system, wider, level, budget)?;
        }
        if self.predicates.is_none() {
            cube = self.with_fewest_low_bits(system, cube, level, budget)?;
        }
        while level < self.frames.top()
            && let Some(part) = self.blocked_part(system, &cube, level + 1, budget)?
        {
            (cube, level) = (part, level + 1);
        }
        for &literal in &cube {
            *self.usefulness.entry(subject(&system.terms, literal)).or_default() += 1;
        }
        self.frames.add(
            &mut system.terms,
            &mut self.stepper.step_solver,
            cube,
            1..=level,
            budget,
        )?;
        Ok(level)
    }

    /// A blocked part of the limit of `cube` and of the last lemma about the same subjects.
    fn extrapolated(
        &mut self,
        system: &mut System,
        cube: &[Term],
        level: usize,
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        let terms = &mut system.terms;
        let bounds = cube.iter().filter(|&&literal| matches!(terms.op(literal), Op::Compare(_)));
        if !(2..=budget.tuning().ic3_generalize_most_bounds_to_combine as usize)
            .contains(&bounds.count())
        {
            return Ok(None);
        }
        let mut shape: Vec<(Term, bool)> =
            cube.iter().map(|&literal| (subject(terms, literal), literal.is_negated())).collect();
        shape.sort_unstable();
        let Some(last) = self.last_of_shape.insert(shape, cube.to_vec()) else { return Ok(None) };
        match extrapolate::limit(terms, &last, cube) {
            // A limit that relates nothing is a part of the cube, and those have been tried.
            Some(limit) if limit.relates => self.try_block(system, &limit.cube, level, budget),
            _ => Ok(None),
        }
    }

    /// A blocked part of any cube, which may have initial states.
    pub(super) fn try_block(
        &mut self,
        system: &mut System,
        cube: &[Term],
        level: usize,
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        match self.excludes_initial(system, cube, budget)? {
            Some(_) => self.blocked_part(system, cube, level, budget),
            None => Ok(None),
        }
    }

    fn drop_literals(
        &mut self,
        system: &mut System,
        mut cube: Cube,
        level: usize,
        budget: &Budget,
    ) -> Result<Cube, Stop> {
        let mut order = cube.clone();
        order.retain(|literal| !self.relevant.contains(literal));
        order
            .sort_by_key(|&literal| self.usefulness.get(&subject(&system.terms, literal)).copied());
        for literal in order {
            if cube.contains(&literal) {
                let rest: Cube = cube.iter().copied().filter(|&other| other != literal).collect();
                cube = self.try_block(system, &rest, level, budget)?.unwrap_or(cube);
            }
        }
        Ok(cube)
    }

    fn combine_two_bounds(
        &mut self,
        system: &mut System,
        cube: &[Term],
        level: usize,
        budget: &Budget,
    ) -> Result<Option<Cube>, Stop> {
        let own = cube.iter().filter(|literal| !self.relevant.contains(literal));
        let bounds: Vec<_> =
            own.filter_map(|&l| Some((l, system.terms.as_constraint(l)?))).collect();
        if bounds.len() > (budget.tuning().ic3_generalize_most_bounds_to_combine as usize) {
            return Ok(None);
        }
        for (position, (a, (a_form, a_relation))) in bounds.iter().enumerate() {
            for (b, (b_form, b_relation)) in &bounds[..position] {
                let mut sum = a_form.clone();
                sum.add_scaled(&Rational::ONE, b_form);
                if sum.is_constant() {
                    continue;
                }
                let combined = system.terms.compare_to_zero(sum, *a_relation.max(b_relation));
                let mut wider: Cube =
                    cube.iter().copied().filter(|other| other != a && other != b).collect();
                wider.push(combined);
                if let Some(part) = self.try_block(system, &wider, level, budget)? {
                    return Ok(Some(part));
                }
            }
        }
        Ok(None)
    }
}
