//! From a point of floats to an exact one.
//!
//! Variables are rounded to short fractions, except that each equation is solved exactly for the
//! last of its variables to get a value. Inequalities are left to the margins of the search.

use super::{Application, Polynomial, Problem, Variable};
use crate::budget::{Budget, Stop};
use crate::term::real::Enclosure;
use crate::term::real::real_roots;
use crate::term::{Rational, Real, Relation};

/// The simplest fraction within `tolerance` of `value`, if both are finite.
pub fn fraction_near(value: f64, tolerance: f64) -> Option<Rational> {
    let exact = |float: f64| num_rational::BigRational::from_float(float).map(Rational::from);
    Some(Enclosure { low: exact(value - tolerance)?, high: exact(value + tolerance)? }.simplest())
}

struct Rounding<'a> {
    near: &'a [f64],
    values: Vec<Option<Real>>,
}

impl Rounding<'_> {
    fn open_variables(&self, polynomial: &Polynomial) -> Vec<Variable> {
        polynomial
            .variables()
            .into_iter()
            .filter(|&variable| self.values[variable].is_none())
            .collect()
    }

    fn value(&self, polynomial: &Polynomial) -> Real {
        let value_of = |variable: Variable| self.values[variable].as_ref().expect("it has a value");
        polynomial.value(&value_of).compacted()
    }

    /// The root of `equation` in its one open variable that is nearest to that variable's float.
    fn solve(
        &self,
        equation: &Polynomial,
        variable: Variable,
        budget: &Budget,
    ) -> Result<Option<Real>, Stop> {
        let coefficients: Vec<Real> =
            equation.coefficients_in(variable).iter().map(|c| self.value(c)).collect();
        budget.spend(coefficients.iter().map(|c| 20 * c.weight() * c.field() as u64).sum())?;
        if let [rest, factor] = &coefficients[..] {
            let inverse = factor.reciprocal().filter(|inverse| *inverse != Real::ZERO);
            return Ok(inverse.map(|inverse| -&(rest * &inverse)));
        }
        if !coefficients.iter().all(|c| {
            c.is_exact() && c.field() <= budget.tuning().nra_rounding_largest_field as usize
        }) {
            return Ok(None);
        }
        let distance = |root: &Real| (root.enclosure(20).low.to_f64() - self.near[variable]).abs();
        let roots = real_roots(coefficients, budget)?;
        Ok(roots.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).map(Real::simplified))
    }

    /// The variable that `equation` is best solved for: one in which it is linear keeps the point
    /// rational, a late one is defined by it, and a steep one moves least.
    fn pivot(&self, equation: &Polynomial, open: &[Variable]) -> Option<Variable> {
        let slope = |variable| equation.derivative(variable).estimate(self.near).abs();
        let steepest = open.iter().copied().max_by(|&a, &b| slope(a).total_cmp(&slope(b)))?;
        let is_good = |&variable: &Variable| {
            equation.degree_in(variable) == 1 && slope(variable) > 1e-4 * slope(steepest)
        };
        Some(open.iter().copied().rfind(is_good).unwrap_or(steepest))
    }
}

/// An exact point within about the relative `tolerance` of `near`, on which the equations hold if
/// each had a variable left to be solved for. They are taken by their number of open variables if
/// `shortest_first`, and otherwise in the order in which they define variables.
pub fn round(
    problem: &Problem,
    applications: &[Application],
    near: &[f64],
    tolerance: f64,
    shortest_first: bool,
    budget: &Budget,
) -> Result<Option<Vec<Real>>, Stop> {
    let Some(fractions) = (0..problem.size())
        .map(|variable| match problem.is_integer[variable] {
            true => Some(Rational::nearest_integer(near[variable])),
            false => fraction_near(near[variable], tolerance * (near[variable].abs() + 0.01)),
        })
        .collect::<Option<Vec<Rational>>>()
    else {
        return Ok(None);
    };
    let mut state = Rounding { near, values: vec![None; problem.size()] };
    let equations = problem.constraints.iter().filter(|c| c.relation == Relation::Equal);
    let mut equations: Vec<&Polynomial> = equations.map(|c| &c.polynomial).collect();
    equations.sort_by_key(|equation| equation.main_variable());
    let size: usize = equations.iter().map(|equation| equation.terms().len()).sum();
    // An application's argument has only variables below its result.
    let mut applications = applications.iter().peekable();
    loop {
        budget.spend(200 + 30 * size as u64)?;
        equations.retain(|equation| !state.open_variables(equation).is_empty());
        let limit = applications.peek().map_or(problem.size(), |next| next.result);
        let ready = equations.iter().enumerate().filter(|(_, e)| e.main_variable() < Some(limit));
        let urgency = |equation| {
            state.open_variables(equation).len().min(if shortest_first { usize::MAX } else { 2 })
        };
        if let Some((position, _)) = ready.min_by_key(|(_, equation)| urgency(equation)) {
            let equation = equations.remove(position);
            let open = state.open_variables(equation);
            let Some(pivot) = state.pivot(equation, &open) else { continue };
            for &variable in open.iter().filter(|&&variable| variable != pivot) {
                state.values[variable] = Some(fractions[variable].clone().into());
            }
            state.values[pivot] = state.solve(equation, pivot, budget)?;
        } else if let Some(Application { result, function, argument }) = applications.next() {
            for variable in state.open_variables(argument) {
                state.values[variable] = Some(fractions[variable].clone().into());
            }
            budget.spend(30_000)?;
            state.values[*result] = state.value(argument).apply(*function);
        } else {
            let values = state.values.into_iter().zip(fractions);
            return Ok(Some(
                values.map(|(value, fraction)| value.unwrap_or(fraction.into())).collect(),
            ));
        }
    }
}
