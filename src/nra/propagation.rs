//! Interval constraint propagation (Benhamou, Goualard, Granvilliers and Puget, ICLP 1999).
//!
//! Each constraint bounds each of its terms by the others, and each term bounds its variables.
//! Invariant: every solution lies within the bounds, and the bounds follow from their reasons.

use super::interval::End;
use super::{Constraint, Interval, Monomial, Problem, Reasons};
use crate::budget::{Budget, Stop};
use crate::term::{Rational, Relation};

/// What is known of each variable, and why.
pub struct Bounds {
    pub intervals: Vec<Interval>,
    pub reasons: Vec<Reasons>,
    /// The reasons why there is no solution, if that has been found.
    pub conflict: Option<Reasons>,
}

impl Bounds {
    /// The values that a monomial can take.
    pub fn of(&self, monomial: &Monomial) -> Interval {
        let powers =
            monomial.powers().map(|(variable, power)| self.intervals[variable].power(power));
        powers
            .reduce(|product, power| product.times(&power))
            .unwrap_or(Interval::point(Rational::ONE))
    }

    /// Narrows by one constraint. Returns whether a bound moved, or the reasons of a conflict.
    fn narrow(&mut self, problem: &Problem, constraint: &Constraint) -> Result<bool, Reasons> {
        let terms = constraint.polynomial.terms();
        let variables = constraint.polynomial.variables();
        let mut reasons = Reasons::union(variables.iter().map(|&variable| &self.reasons[variable]));
        reasons.include(&constraint.reasons);
        let zero = End { value: Rational::ZERO, is_open: constraint.relation == Relation::Less };
        let low = (constraint.relation == Relation::Equal).then(|| zero.clone());
        let ranges: Vec<Interval> = terms.iter().map(|(m, c)| self.of(m).scaled(&-c)).collect();
        // `rests[i]` is what the terms from `i` on leave for those before.
        let mut rests = vec![Interval { low, high: Some(zero) }];
        for range in ranges.iter().rev() {
            rests.push(rests[rests.len() - 1].plus(range));
        }
        rests.reverse();
        let mut before = Interval::point(Rational::ZERO);
        if rests[0].intersection(&before).is_empty() {
            return Err(reasons);
        }
        let mut has_moved = false;
        for (position, (monomial, coefficient)) in terms.iter().enumerate() {
            let allowed = rests[position + 1].plus(&before).scaled(&coefficient.reciprocal());
            before = before.plus(&ranges[position]);
            for (variable, exponent) in monomial.powers().filter(|_| allowed != Interval::default())
            {
                let Some(inverse) = self.of(&monomial.without(variable)).reciprocal() else {
                    continue;
                };
                let old = &self.intervals[variable];
                let exact = old.with_power_in(exponent, &allowed.times(&inverse));
                let new = old.intersection(&exact.rounded(problem.is_integer[variable]));
                if exact.is_empty() || new.is_empty() {
                    return Err(reasons);
                }
                if new != *old {
                    self.intervals[variable] = new;
                    self.reasons[variable] = reasons.clone();
                    has_moved = true;
                }
            }
        }
        Ok(has_moved)
    }
}

/// Narrows bounds until they are stable or a constraint cannot hold; that is then the conflict.
/// The bounds are those reached by then.
pub fn propagate(problem: &Problem, budget: &Budget) -> Result<Bounds, Stop> {
    let mut bounds = Bounds {
        intervals: vec![Interval::default(); problem.size()],
        reasons: vec![Reasons::default(); problem.size()],
        conflict: None,
    };
    let mut constraints: Vec<&Constraint> = problem.constraints.iter().collect();
    constraints.sort_by_key(|constraint| constraint.polynomial.monomials().count());
    for _ in 0..(budget.tuning().nra_propagation_most_sweeps as usize) {
        let mut has_moved = false;
        for constraint in &constraints {
            let size =
                constraint.polynomial.monomials().map(|m| m.variables().count().pow(2) as u64);
            budget.spend(100 + 150 * size.sum::<u64>())?;
            match bounds.narrow(problem, constraint) {
                Ok(moved) => has_moved |= moved,
                Err(reasons) => return Ok(Bounds { conflict: Some(reasons), ..bounds }),
            }
        }
        if !has_moved {
            break;
        }
    }
    Ok(bounds)
}

/// A small set of reasons that bounds refute, if bounds refute the problem.
pub fn conflict_of_bounds(problem: &Problem, budget: &Budget) -> Result<Option<Reasons>, Stop> {
    let mut numbered = problem.clone();
    for (position, constraint) in numbered.constraints.iter_mut().enumerate() {
        constraint.reasons = Reasons::of(position);
    }
    let Some(used) = propagate(&numbered, budget)?.conflict else { return Ok(None) };
    let mut core: Vec<usize> = used.numbers().collect();
    for dropped in core.clone().into_iter().rev() {
        if core.len() <= (budget.tuning().nra_propagation_largest_minimised as usize)
            && core.contains(&dropped)
        {
            let kept = core.iter().filter(|&&position| position != dropped);
            let rest = numbered.with(kept.map(|&at| numbered.constraints[at].clone()).collect());
            if let Some(used) = propagate(&rest, budget)?.conflict {
                core = used.numbers().collect();
            }
        }
    }
    Ok(Some(Reasons::union(core.iter().map(|&position| &problem.constraints[position].reasons))))
}
