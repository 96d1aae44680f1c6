//! Solving the equations that give a variable as a polynomial in others.
//!
//! The result has the same solutions, less the solved variables. Each constraint that changes is
//! the old one minus a multiple of the equation, so the step is linear given that multiple.

use std::cmp::Ordering;

use super::sample::{between, compare};
use super::{Constraint, Monomial, Polynomial, Problem, Reasons, Step, Variable};
use crate::budget::{Budget, Stop};
use crate::term::{Real, Relation};

/// A problem without its solved variables.
pub struct Eliminated {
    pub problem: Problem,
    /// In the order of solving. No value has a variable that was solved before.
    pub(super) solved: Vec<(Variable, Solution)>,
}

/// How a solved variable gets its value.
pub(super) enum Solution {
    Value(Polynomial),
    /// From the first of these that is a linear equation in it, or else from all as linear bounds.
    Within(Vec<Constraint>),
}

impl Eliminated {
    /// Solves equations for the variables that are `solvable`, by values of at most `degree`.
    pub fn new(
        problem: &Problem,
        degree: u32,
        solvable: &dyn Fn(Variable) -> bool,
        budget: &Budget,
    ) -> Result<Eliminated, Stop> {
        Eliminated::recording(problem, degree, solvable, None, budget)
    }

    /// The same. A `journal` gets the multiples that are used, whose positions become reasons.
    pub(super) fn recording(
        problem: &Problem,
        degree: u32,
        solvable: &dyn Fn(Variable) -> bool,
        mut journal: Option<&mut Vec<Step>>,
        budget: &Budget,
    ) -> Result<Eliminated, Stop> {
        let mut result = Eliminated { problem: problem.clone(), solved: Vec::new() };
        // Short equations first: they keep the others short, and may make more of them linear.
        for (longest, degree) in [(2, 1), (3, 1), (usize::MAX, 1), (usize::MAX, degree)] {
            let mut solved = usize::MAX;
            while std::mem::replace(&mut solved, result.solved.len()) != result.solved.len() {
                for position in 0..result.problem.constraints.len() {
                    let Constraint { polynomial, relation, .. } =
                        &result.problem.constraints[position];
                    budget.spend(10)?;
                    if *relation == Relation::Equal
                        && polynomial.terms().len() <= longest
                        && polynomial.degree() <= degree
                    {
                        result.solve(position, solvable, journal.as_deref_mut(), budget)?;
                    }
                }
            }
        }
        let is_true = |constraint: &Constraint| {
            constraint
                .polynomial
                .as_constant()
                .is_some_and(|value| constraint.admits(&value.into()))
        };
        result.problem.constraints.retain(|constraint| !is_true(constraint));
        Ok(result)
    }

    /// The highest variable that an equation gives in terms of others, with that value.
    fn solution(
        &self,
        equation: &Polynomial,
        solvable: &dyn Fn(Variable) -> bool,
    ) -> Option<(Variable, Polynomial)> {
        equation.variables().into_iter().rev().filter(|&v| solvable(v)).find_map(|variable| {
            let [rest, factor] = &equation.coefficients_in(variable)[..] else { return None };
            let value = rest.scaled(&-factor.as_constant()?.reciprocal());
            let is_whole =
                || value.terms().iter().all(|(m, c)| c.is_integer() && self.problem.is_whole(m));
            (!self.problem.is_integer[variable] || is_whole()).then_some((variable, value))
        })
    }

    fn solve(
        &mut self,
        position: usize,
        solvable: &dyn Fn(Variable) -> bool,
        mut journal: Option<&mut Vec<Step>>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let equation = self.problem.constraints[position].clone();
        let Some((variable, value)) = self.solution(&equation.polynomial, solvable) else {
            return Ok(());
        };
        let constraints = &mut self.problem.constraints;
        budget.spend(constraints.iter().map(|c| 2 * c.polynomial.terms().len() as u64).sum())?;
        let terms_after = |polynomial: &Polynomial| {
            let expanded = |m: &Monomial| value.terms().len().saturating_pow(m.degree_in(variable));
            polynomial.monomials().map(expanded).fold(0, usize::saturating_add)
        };
        let grows = |c: &Constraint| {
            terms_after(&c.polynomial)
                > (budget.tuning().nra_elimination_most_terms as usize)
                    .max(c.polynomial.terms().len())
        };
        if constraints.iter().any(grows) {
            return Ok(());
        }
        for constraint in constraints.iter_mut().filter(|c| c.polynomial.degree_in(variable) > 0) {
            // Horner's rule gives the quotient by `variable - value` on its way to the remainder.
            let mut quotient = constraint.polynomial.coefficients_in(variable);
            for power in (1..quotient.len()).rev() {
                budget.spend(30 * quotient[power].weight() * (1 + value.weight()))?;
                quotient[power - 1] = &quotient[power - 1] + &(&quotient[power] * &value);
            }
            constraint.polynomial = quotient.remove(0);
            constraint.reasons.include(&equation.reasons);
            let factor = Polynomial::from_coefficients(&quotient, variable);
            if let Some(journal) = journal.as_deref_mut().filter(|_| factor.degree() > 0) {
                constraint.reasons.include(&Reasons::of(journal.len()));
                journal.push(Step::Multiple { zero: equation.polynomial.clone(), factor });
            }
        }
        self.solved.push((variable, Solution::Value(value)));
        Ok(())
    }

    /// Gives the solved variables their values.
    pub fn complete(&self, point: &mut [Real]) {
        for (variable, solution) in self.solved.iter().rev() {
            point[*variable] = match solution {
                Solution::Value(value) => value.value(&|other| &point[other]),
                Solution::Within(constraints) => value_within(constraints, *variable, point),
            };
        }
    }
}

/// The value for [`Solution::Within`], at an exact point.
fn value_within(constraints: &[Constraint], variable: Variable, point: &[Real]) -> Real {
    let mut lower = Vec::new();
    let mut upper = Vec::new();
    for Constraint { polynomial, relation, .. } in constraints {
        let [rest, factor] = &polynomial.coefficients_in(variable)[..] else { continue };
        let [rest, factor] = [rest, factor].map(|part| part.value(&|other| &point[other]));
        let Some(root) = factor.reciprocal().map(|inverse| -&(&rest * &inverse)) else { continue };
        match factor.exact_sign() {
            Ordering::Equal => {}
            _ if *relation == Relation::Equal => return root,
            Ordering::Less => lower.push(root),
            Ordering::Greater => upper.push(root),
        }
    }
    let low = lower.into_iter().max_by(compare);
    let high = upper.into_iter().min_by(compare);
    match (&low, &high) {
        (Some(low), Some(high)) if compare(low, high).is_ge() => low.clone(),
        _ => between(low.as_ref(), high.as_ref()).into(),
    }
}
