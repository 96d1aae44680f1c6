//! Lemmas that exclude a model in which a function or a product has a wrong value.
//!
//! Products get tangent planes (Cimatti, Griggio, Irfan, Roveri and Sebastiani, TOCL 2018).

mod rounding;

use super::Search;
use crate::budget::{Budget, Stop};
use crate::cert::Fault;
use crate::cert::kernel::{Image, Inequality, Kernel, Monomial, Polynomial};
use crate::cert::logic::{Node, Number, Op};
use crate::collections::Map;
use crate::term::{Rational, Value};

/// Tangents at longer numbers only make the next model's longer still.
const LONGEST_POINT: u64 = 400;
/// For so many rounds a wrong product waits while roundings get rules. A proof by an ellipsoid
/// needs the bounds on its errors, and no product's value.
const ROUNDINGS_BEFORE_PRODUCTS: usize = 60;

fn single(monomial: &[usize]) -> Polynomial {
    Polynomial::from_terms([(monomial.to_vec(), Number::from_integer(1.into()))])
}

/// Has the sign of a product follow from the signs of its factors.
fn add_signs(kernel: &mut Kernel, a: &Polynomial, b: &Polynomial) {
    for a in [a.clone(), a.negated()] {
        for b in [b.clone(), b.negated()] {
            for is_strict in [false, true] {
                let [a, b] = [&a, &b].map(|left| Inequality { left: left.clone(), is_strict });
                kernel.add_product(&a, &b);
            }
        }
    }
}

impl Search {
    /// The value in the model. A product that the search does not know has its true value.
    pub(super) fn monomial_value(&self, monomial: &[usize]) -> Rational {
        match (self.unknowns.get(monomial), monomial) {
            (Some(&unknown), _) => self.arithmetic.value(unknown),
            (None, []) => Rational::ONE,
            (None, [_]) => Rational::ZERO,
            (None, _) => {
                &self.monomial_value(&monomial[..1]) * &self.monomial_value(&monomial[1..])
            }
        }
    }

    fn sum_value(&self, sum: &Polynomial) -> Rational {
        sum.terms().fold(Rational::ZERO, |total, (monomial, coefficient)| {
            &total + &(&self.monomial_value(&monomial) * &coefficient.into())
        })
    }

    pub(super) fn value(&self, kernel: &Kernel, node: Node) -> Value {
        let literal = match kernel.image(node) {
            Image::Number(sum) => return Value::Number(self.sum_value(sum)),
            Image::Literal(literal) => *literal,
        };
        Value::Bool(match kernel.meaning(literal) {
            Some(atom) => {
                let left = self.sum_value(&atom.left);
                left.is_negative() || left.is_zero() && !atom.is_strict
            }
            None => {
                let own = self.literals.get(&literal.variable());
                own.is_some_and(|&own| self.sat.trail().is_true(own)) == literal.is_positive()
            }
        })
    }

    /// Adds congruences and facts of rounding that the model breaks, and says whether there were any.
    pub(super) fn refine_functions(&mut self, kernel: &mut Kernel) -> Result<bool, Fault> {
        if self.refine_roundings(kernel)? {
            self.rounding_rounds += 1;
            if self.rounding_rounds <= ROUNDINGS_BEFORE_PRODUCTS || !self.has_wrong_product() {
                return Ok(true);
            }
        }
        let mut seen: Map<(Op, Vec<Value>), (Node, Value)> = Map::default();
        let mut broken = Vec::new();
        for &node in kernel.applications() {
            let (entry, result) = (&kernel.logic()[node], self.value(kernel, node));
            let point = entry.args.iter().map(|&arg| self.value(kernel, arg)).collect();
            let (earlier, its_result) =
                seen.entry((entry.op.clone(), point)).or_insert((node, result.clone()));
            broken.extend((*its_result != result).then_some((*earlier, node)));
        }
        broken.iter().try_for_each(|&(a, b)| kernel.add_congruence(a, b))?;
        Ok(!broken.is_empty())
    }

    /// Likewise for products, each seen as its first factor times the rest.
    pub(super) fn refine_products(
        &self,
        kernel: &mut Kernel,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let mut products: Vec<&Monomial> = self.unknowns.keys().filter(|m| m.len() > 1).collect();
        products.sort_unstable();
        let mut seen: Map<[Rational; 2], ([&[usize]; 2], Rational)> = Map::default();
        let mut has_refined = false;
        for product in products {
            let mut factors = [&product[..1], &product[1..]];
            factors.sort_by_key(|factor| self.monomial_value(factor));
            let (point, value) =
                (factors.map(|f| self.monomial_value(f)), self.monomial_value(product));
            let [a, b] = factors.map(single);
            let (earlier, its_value) =
                seen.entry(point.clone()).or_insert((factors, value.clone()));
            if *its_value != value {
                // a·b − c·d is (a − c)·b + c·(b − d).
                let [c, d] = earlier.map(single);
                add_signs(kernel, &a.minus(&c), &b);
                add_signs(kernel, &c, &b.minus(&d));
            }
            if &point[0] * &point[1] != value {
                budget.spend(10_000)?;
                let point = point.map(|number| number.to_big().into_owned());
                if point.iter().any(|n| n.numer().bits() + n.denom().bits() > LONGEST_POINT) {
                    return Err(Stop::Incomplete("its nonlinear arithmetic is too hard"));
                }
                let [x, y] = point.map(Polynomial::constant);
                add_signs(kernel, &a, &b);
                add_signs(kernel, &a.minus(&x), &b.minus(&y));
                has_refined = true;
            }
        }
        Ok(has_refined)
    }
}
