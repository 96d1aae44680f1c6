//! Simplification by what the bounds on single variables say about signs.
//!
//! A factor that cannot vanish is divided out. A variable that is linear in an equation, with a
//! coefficient of known sign, is solved for as a quotient. One that is linear wherever it occurs,
//! with such coefficients, is eliminated as by Fourier and Motzkin. These are the cases of virtual
//! substitution (Weispfenning, 1988) that need no branching.

use std::cmp::Ordering;

use super::elimination::Solution;

use super::{
    Bounds, Constraint, Eliminated, Interval, Monomial, Polynomial, Reasons, Variable, propagate,
};
use crate::budget::{Budget, Stop};
use crate::term::{Rational, Relation};

/// `constraint` as `coefficient * variable + rest`, with what shows the coefficient's sign.
struct LinearIn {
    position: usize,
    /// Made positive, by negating it if `is_negated`.
    coefficient: Polynomial,
    is_negated: bool,
    rest: Polynomial,
    reasons: Reasons,
}

/// A variable that can be eliminated.
struct Choice {
    /// The terms that this may make.
    cost: usize,
    variable: Variable,
    /// Its equation, or else all its inequalities.
    forms: Vec<LinearIn>,
}

/// The values of a polynomial, and why.
fn range(bounds: &Bounds, polynomial: &Polynomial) -> (Interval, Reasons) {
    let add = |sum: Interval, (monomial, c): &(Monomial, Rational)| {
        sum.plus(&bounds.of(monomial).scaled(c))
    };
    let reasons = Reasons::union(
        polynomial.variables().into_iter().map(|variable| &bounds.reasons[variable]),
    );
    (polynomial.terms().iter().fold(Interval::point(Rational::ZERO), add), reasons)
}

/// The sign that all members have, unless 0 is a member.
fn strict_sign(interval: &Interval) -> Option<Ordering> {
    let positive = interval.is_positive().then_some(Ordering::Greater);
    interval.is_negative().then_some(Ordering::Less).or(positive)
}

impl Eliminated {
    /// Goes on to eliminate real variables by signs, while that keeps the problem small.
    pub fn by_signs(mut self, budget: &Budget) -> Result<Eliminated, Stop> {
        loop {
            let mut single = self.problem.constraints.clone();
            single.retain(|constraint| constraint.polynomial.variables().len() <= 1);
            let bounds = propagate(&self.problem.with(single), budget)?;
            if bounds.conflict.is_some() {
                return Ok(self);
            }
            budget.spend(
                self.problem.constraints.iter().map(|c| 400 * c.polynomial.weight()).sum(),
            )?;
            if !self.simplify(&bounds) && !self.eliminate_one(&bounds, budget)? {
                return Ok(self);
            }
        }
    }

    /// Drops what the bounds imply, and divides out variables. Says whether it has divided.
    fn simplify(&mut self, bounds: &Bounds) -> bool {
        let mut has_divided = false;
        self.problem.constraints.retain_mut(|constraint| {
            let variables = constraint.polynomial.variables();
            if variables.len() < 2 {
                return !constraint
                    .polynomial
                    .as_constant()
                    .is_some_and(|value| constraint.admits(&value.into()));
            }
            for variable in variables {
                let Some(sign) = strict_sign(&bounds.intervals[variable]) else { continue };
                while let Some(rest) = constraint.polynomial.over(&Polynomial::variable(variable)) {
                    constraint.polynomial = if sign.is_lt() { -&rest } else { rest };
                    constraint.reasons.include(&bounds.reasons[variable]);
                    has_divided = true;
                }
            }
            let (values, _) = range(bounds, &constraint.polynomial);
            constraint.relation == Relation::Equal
                || !values.is_negative()
                || constraint.polynomial.variables().len() < 2
        });
        has_divided
    }

    fn linear_in(&self, position: usize, variable: Variable, bounds: &Bounds) -> Option<LinearIn> {
        let constraint = &self.problem.constraints[position];
        let [rest, coefficient] = &constraint.polynomial.coefficients_in(variable)[..] else {
            return None;
        };
        let (values, mut reasons) = range(bounds, coefficient);
        reasons.include(&constraint.reasons);
        let is_negated = strict_sign(&values)?.is_lt();
        let coefficient = if is_negated { -coefficient } else { coefficient.clone() };
        Some(LinearIn { position, coefficient, is_negated, rest: rest.clone(), reasons })
    }

    /// Eliminates the variable that costs least, if any can go.
    fn eliminate_one(&mut self, bounds: &Bounds, budget: &Budget) -> Result<bool, Stop> {
        let constraints = &self.problem.constraints;
        let mut users = vec![Vec::new(); self.problem.size()];
        for (position, constraint) in constraints.iter().enumerate() {
            constraint
                .polynomial
                .variables()
                .into_iter()
                .for_each(|variable| users[variable].push(position));
        }
        let size = |position: usize| constraints[position].polynomial.terms().len();
        let mut best: Option<Choice> = None;
        for (variable, users) in users
            .iter()
            .enumerate()
            .filter(|(v, users)| !self.problem.is_integer[*v] && !users.is_empty())
        {
            budget.spend(users.iter().map(|&position| 100 * size(position) as u64).sum())?;
            let forms =
                users.iter().filter_map(|&position| self.linear_in(position, variable, bounds));
            let (equations, inequalities): (Vec<_>, Vec<_>) =
                forms.partition(|form| constraints[form.position].relation == Relation::Equal);
            let (cost, forms) = if let Some(equation) =
                equations.into_iter().min_by_key(|form| size(form.position))
            {
                let length = equation.rest.terms().len().max(equation.coefficient.terms().len());
                let growth = |&user: &usize| {
                    size(user).saturating_mul(
                        length.saturating_pow(constraints[user].polynomial.degree_in(variable)),
                    )
                };
                (users.iter().map(growth).fold(0, usize::saturating_add), vec![equation])
            } else {
                let lower = inequalities.iter().filter(|form| form.is_negated).count();
                if inequalities.len() < users.len() || lower * (users.len() - lower) > users.len() {
                    continue;
                }
                (
                    lower
                        * (users.len() - lower)
                        * users.iter().map(|&user| size(user)).fold(0, usize::max).pow(2),
                    inequalities,
                )
            };
            let most = budget.tuning().nra_signs_most_terms as usize;
            if cost < best.as_ref().map_or(most, |best| best.cost) {
                best = Some(Choice { cost, variable, forms });
            }
        }
        let Some(Choice { cost, variable, forms }) = best else { return Ok(false) };
        budget.spend(200 * cost as u64)?;
        let used = users[variable].iter().map(|&position| constraints[position].clone());
        self.solved.push((variable, Solution::Within(used.collect())));
        match &forms[..] {
            [only] if constraints[only.position].relation == Relation::Equal => {
                self.substitute(variable, only)
            }
            _ => self.combine_bounds(variable, &forms),
        }
        Ok(true)
    }

    /// Replaces the variable by its quotient, and multiplies each constraint by the denominator.
    fn substitute(&mut self, variable: Variable, equation: &LinearIn) {
        let numerator = if equation.is_negated { equation.rest.clone() } else { -&equation.rest };
        for constraint in
            self.problem.constraints.iter_mut().filter(|c| c.polynomial.degree_in(variable) > 0)
        {
            let mut sum = Polynomial::default();
            let mut denominator = Polynomial::from(Rational::ONE);
            for coefficient in constraint.polynomial.coefficients_in(variable).iter().rev() {
                sum = &(&sum * &numerator) + &(coefficient * &denominator);
                denominator = &denominator * &equation.coefficient;
            }
            constraint.polynomial = sum.whole();
            constraint.reasons.include(&equation.reasons);
        }
    }

    /// Replaces the variable's bounds by the statement that each lower one is below each upper one.
    fn combine_bounds(&mut self, variable: Variable, forms: &[LinearIn]) {
        let constraints = &mut self.problem.constraints;
        for lower in forms.iter().filter(|form| form.is_negated) {
            for upper in forms.iter().filter(|form| !form.is_negated) {
                let polynomial = (&(&lower.rest * &upper.coefficient)
                    + &(&upper.rest * &lower.coefficient))
                    .whole();
                let relation =
                    constraints[lower.position].relation.max(constraints[upper.position].relation);
                constraints.push(Constraint {
                    polynomial,
                    relation,
                    reasons: Reasons::union([&lower.reasons, &upper.reasons]),
                });
            }
        }
        constraints.retain(|constraint| constraint.polynomial.degree_in(variable) == 0);
    }
}
