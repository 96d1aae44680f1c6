//! From a rounded ellipsoid to an exact proof (Peyrl and Parrilo, 2008).
//!
//! Each inequality that the numerics promise is a quadratic form in exact numbers. Completing
//! squares either writes it as a sum of squares, or shows that rounding has spoilt it. The sums
//! become claims that hold by the signs of their products alone. Multiplied out, they make the
//! ellipsoid's induction linear.

use super::ellipsoid::{Bound, Ellipsoid, Step};
use super::modes::Dynamics;
use crate::budget::{Budget, Stop};
use crate::mc::recheck::polynomial::flattened;
use crate::system::ranges::Ranges;
use crate::term::{Linear, Rational, Relation, Sort, Term, TermStore};

/// `weight * factors[0] * factors[1]`.
#[derive(Clone)]
struct Summand {
    weight: Rational,
    factors: [Linear; 2],
}

fn square(weight: Rational, form: &Linear) -> Summand {
    Summand { weight, factors: [form.clone(), form.clone()] }
}

fn linear(weight: Rational, form: Linear) -> Summand {
    Summand { weight, factors: [form, Linear::from_constant(Rational::ONE)] }
}

/// Squares with positive weights and the same sum as `summands`, if there are any.
fn completed(summands: &[Summand], budget: &Budget) -> Result<Option<Vec<Summand>>, Stop> {
    let mut keys: Vec<Term> =
        summands.iter().flat_map(|summand| &summand.factors).flat_map(Linear::keys).collect();
    keys.sort_unstable();
    keys.dedup();
    // The symmetric matrix, by rows: one for each key, and last one for the constant.
    let entry = |form: &Linear, at: usize| match keys.get(at) {
        Some(&key) => form.coefficient(key).cloned().unwrap_or(Rational::ZERO),
        None => form.constant.clone(),
    };
    let mut rows = vec![Linear::default(); keys.len() + 1];
    for Summand { weight, factors: [a, b] } in summands {
        let half = weight / &Rational::from(2);
        for (at, row) in rows.iter_mut().enumerate() {
            budget.spend(100 * keys.len() as u64)?;
            row.add_scaled(&(&half * &entry(a, at)), b);
            row.add_scaled(&(&half * &entry(b, at)), a);
        }
    }
    let mut squares = Vec::new();
    for at in 0..rows.len() {
        let row = std::mem::take(&mut rows[at]);
        let pivot = entry(&row, at);
        if row == Linear::default() {
            continue;
        }
        if !pivot.is_positive() {
            return Ok(None);
        }
        for (later, rest) in rows.iter_mut().enumerate().skip(at + 1) {
            budget.spend(pivot.bits() * keys.len() as u64)?;
            rest.add_scaled(&-(&entry(&row, later) / &pivot), &row);
        }
        squares.push(square(pivot.clone(), &row.scaled(&pivot.reciprocal())));
    }
    Ok(Some(squares))
}

/// The sum of those summands that are products. The others are left to linear reasoning.
fn sum_of_products(terms: &mut TermStore, summands: &[Summand]) -> Linear {
    let mut products = Vec::new();
    for Summand { weight, factors } in summands {
        if !factors.iter().any(Linear::is_constant) {
            let [a, b] = factors.each_ref().map(|factor| terms.sum(Sort::Real, factor));
            products.push((terms.multiply(a, b), weight));
        }
    }
    terms.combine(products, Rational::ZERO)
}

pub fn is_nonnegative(terms: &mut TermStore, form: Linear) -> Term {
    !terms.compare_to_zero(form, Relation::Less)
}

pub struct Argument<'a> {
    pub dynamics: &'a Dynamics,
    pub ellipsoid: &'a Ellipsoid,
    pub budget: &'a Budget,
}

impl Argument<'_> {
    /// That the state is in the ellipsoid.
    pub fn is_inside(&self, terms: &mut TermStore) -> Term {
        let mut excess = sum_of_products(terms, &self.level(&Rational::ONE));
        excess.constant -= &Rational::ONE;
        terms.compare_to_zero(excess, Relation::AtMost)
    }

    /// Valid formulas from which the ellipsoid's invariance and its bounds follow, unless the
    /// rounded ellipsoid is not what it should be.
    pub fn lemmas(
        &self,
        terms: &mut TermStore,
        ranges: &mut Ranges,
    ) -> Result<Option<Vec<Term>>, Stop> {
        let mut lemmas = Vec::new();
        for step in &self.ellipsoid.steps {
            lemmas.push(self.step_lemma(terms, ranges, step)?);
        }
        for bound in &self.ellipsoid.bounds {
            lemmas.push(self.bound_lemma(terms, bound)?);
        }
        Ok(lemmas.into_iter().collect())
    }

    /// `weight * V(x)`.
    fn level(&self, weight: &Rational) -> Vec<Summand> {
        self.ellipsoid.axes.iter().map(|axis| square(weight.clone(), axis)).collect()
    }

    /// A form over the states, at the state that has these `values`.
    fn at(&self, form: &Linear, values: &[Linear]) -> Linear {
        let mut result = Linear::from_constant(form.constant.clone());
        for (&state, value) in self.dynamics.states.iter().zip(values) {
            form.coefficient(state).into_iter().for_each(|own| result.add_scaled(own, value));
        }
        result
    }

    /// That `V(x') <= τ V(x) + 1 - τ` in one mode.
    fn step_lemma(
        &self,
        terms: &mut TermStore,
        ranges: &mut Ranges,
        Step { mode, decay, weighted }: &Step,
    ) -> Result<Option<Term>, Stop> {
        let mode = &self.dynamics.modes[*mode];
        let axes = &self.ellipsoid.axes;
        let mut rest = self.level(decay);
        rest.push(linear(Rational::ONE, Linear::from_constant(&Rational::ONE - decay)));
        rest.extend(
            axes.iter().map(|axis| square(Rational::MINUS_ONE, &self.at(axis, &mode.next))),
        );
        let mut summands = Vec::new();
        let mut premises = Vec::new();
        for (weight, factors) in weighted {
            rest.push(Summand { weight: -weight, factors: factors.clone() });
            summands.push(Summand { weight: weight.clone(), factors: factors.clone() });
            premises.extend(factors.clone().map(|factor| is_nonnegative(terms, factor)));
        }
        let Some(squares) = completed(&rest, self.budget)? else { return Ok(None) };
        summands.extend(squares);

        // The next state is x' in any mode and m in this one. V(m) - V(x') is a sum of products,
        // in each of which one factor is some m_i - x'_i, and so 0 in this mode.
        let update = |&update: &Term| {
            let image = ranges.image(terms, mode.phase, update);
            flattened(terms, image)
        };
        let updates: Vec<Linear> = self.dynamics.updates.iter().map(update).collect();
        for (position, &state) in self.dynamics.states.iter().enumerate() {
            let mut gap = mode.next[position].clone();
            gap.add_scaled(&Rational::MINUS_ONE, &updates[position]);
            let mut slope = Linear::default();
            for axis in axes {
                let Some(coefficient) = axis.coefficient(state) else { continue };
                slope.add_scaled(coefficient, &self.at(axis, &mode.next));
                slope.add_scaled(coefficient, &self.at(axis, &updates));
            }
            premises.push(terms.compare_to_zero(gap.clone(), Relation::Equal));
            summands.push(Summand { weight: Rational::ONE, factors: [gap, slope] });
        }
        let sum = sum_of_products(terms, &summands);
        let conclusion = is_nonnegative(terms, sum);
        let premise = terms.all(premises);
        Ok(Some(terms.implies(premise, conclusion)))
    }

    /// That `V(x) - 1 + 2 b(x) / b(centre)` is not negative, for a form `b` that is to be so
    /// wherever `V(x) <= 1`.
    fn bound_lemma(&self, terms: &mut TermStore, bound: &Bound) -> Result<Option<Term>, Stop> {
        let mut rest = self.level(&Rational::ONE);
        rest.push(linear(Rational::MINUS_ONE, Linear::from_constant(Rational::ONE)));
        rest.push(linear(&Rational::from(2) / &bound.at_centre, bound.room.clone()));
        Ok(completed(&rest, self.budget)?.map(|squares| {
            let sum = sum_of_products(terms, &squares);
            is_nonnegative(terms, sum)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn completed_squares_have_the_same_value_and_exist_only_for_forms_that_are_never_negative() {
        let mut terms = TermStore::new();
        let keys = [(); 3].map(|()| terms.variable(Sort::Real));
        let mut outcomes = [0, 0];
        for seed in 0..200 {
            let random = &mut Random::new(seed);
            let mut number = || Rational::from(random.between(-4, 4));
            let mut summands = Vec::new();
            for weight in [3, 1, 2, 5, 1, -1] {
                let form = Linear::new(keys.map(|key| (key, number())).into(), number());
                summands.push(square(weight.into(), &form));
            }
            let point = keys.map(|_| number());
            let value = |summands: &[Summand]| {
                let mut total = Rational::ZERO;
                for Summand { weight, factors } in summands {
                    let coordinate = |key| point[keys.binary_search(&key).unwrap()].clone();
                    let [a, b] = factors.each_ref().map(|form| form.evaluate(coordinate));
                    total.add_product(weight, &(&a * &b));
                }
                total
            };
            let squares = completed(&summands, &Budget::unlimited()).unwrap();
            outcomes[usize::from(squares.is_some())] += 1;
            if let Some(squares) = squares {
                assert!(squares.iter().all(|square| square.weight.is_positive()));
                assert_eq!(value(&squares), value(&summands));
            }
            assert!(completed(&summands[..3], &Budget::unlimited()).unwrap().is_some());
        }
        assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
    }
}
