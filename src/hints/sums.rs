//! Sums of products that a formula spells out, as the lemmas of a quadratic invariant do.
//!
//! Multiplied out, such a sum is a dense polynomial whose squares no search would find again. So
//! where a model gives it the wrong sign, the kernel is led through the products as they are
//! written, and the search sees only the conclusion.

use num_traits::{One, Signed, Zero};

use super::Search;
use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::kernel::{Image, Inequality, Kernel, Polynomial};
use crate::cert::logic::{Logic, Node, Number, Op};
use crate::cert::resolution::{Chain, ClauseId, Lit};

struct Summand {
    weight: Number,
    factors: [Node; 2],
}

struct Sum {
    summands: Vec<Summand>,
    /// What is left of the products whose factors are known, as some are at the first step.
    constant: Number,
}

/// `sum` as constants times several products, if that is all that it is.
fn written(logic: &Logic, sum: Node) -> Option<Sum> {
    let mut found = Vec::new();
    let mut constant = Number::zero();
    let mut pending = vec![(sum, Number::one())];
    while let Some((node, weight)) = pending.pop() {
        match (&logic[node].op, &logic[node].args[..]) {
            (Op::Number(number), _) => constant += weight * number,
            (Op::Add, args) if node == sum => {
                pending.extend(args.iter().map(|&a| (a, weight.clone())))
            }
            (Op::Multiply, &[a, b]) => match (logic.value(a), logic.value(b)) {
                (Some(factor), _) => pending.push((b, weight * factor)),
                (_, Some(factor)) => pending.push((a, weight * factor)),
                _ => found.push(Summand { weight, factors: [a, b] }),
            },
            _ => return None,
        }
    }
    (found.len() > 1).then_some(Sum { summands: found, constant })
}

fn polynomial(kernel: &Kernel, node: Node) -> Polynomial {
    match kernel.image(node) {
        Image::Number(sum) => sum.clone(),
        Image::Literal(_) => unreachable!("nodes are well sorted"),
    }
}

fn negated_if(sum: Polynomial, negate: bool) -> Polynomial {
    if negate { sum.negated() } else { sum }
}

/// The literal for `left <= 0`, or its negation, with the weight that undoes the kernel's scaling.
fn weighted(kernel: &mut Kernel, left: &Polynomial, holds: bool) -> Option<(Lit, Number)> {
    let literal = kernel.atom(left.clone(), false) ^ !holds;
    let (_, scaled) = kernel.meaning(literal)?.left.terms().last()?;
    Some((literal, (left.terms().last()?.1 / scaled).abs()))
}

impl Search {
    /// Excludes the model if it gives a sum of products a sign that none of them has.
    pub(super) fn refine_sums(
        &mut self,
        kernel: &mut Kernel,
        budget: &Budget,
    ) -> Result<bool, Fault> {
        debug_assert_eq!(self.read, kernel.clauses().count(), "no clause would be passed over");
        if !self.has_wrong_product() {
            return Ok(false);
        }
        let logic = kernel.logic();
        let is_zero = |node: &Node| logic.value(*node).is_some_and(Number::is_zero);
        let comparisons = kernel.nodes().map(|node| &logic[node]);
        let signs = comparisons.filter(|own| own.op == Op::AtMost && own.args.iter().any(is_zero));
        let mut sums: Vec<Node> = signs.flat_map(|own| own.args.iter().copied()).collect();
        sums.sort_unstable();
        sums.dedup();
        let mut clauses = Vec::new();
        for sum in sums {
            budget.spend(100)?;
            let Some(written) = written(kernel.logic(), sum) else { continue };
            budget.spend(10_000 * written.summands.len() as u64)?;
            clauses.extend(self.sign_of_sum(kernel, sum, &written)?);
        }
        self.read = kernel.clauses().count();
        self.conclusions = clauses;
        Ok(!self.conclusions.is_empty())
    }

    /// A clause that the kernel has accepted and the model breaks, if the summands give one.
    fn sign_of_sum(
        &self,
        kernel: &mut Kernel,
        sum: Node,
        Sum { summands, constant }: &Sum,
    ) -> Result<Option<ClauseId>, Fault> {
        let value_of = |kernel: &Kernel, node| self.value(kernel, node).number().clone();
        let value = value_of(kernel, sum);
        // With this the sum is positive in the model, and is to be shown not to be.
        let is_flipped = value.is_negative();
        let is_rising = |own: &Summand| own.weight.is_negative() == is_flipped;
        let agrees = |own: &Summand| {
            let product = &value_of(kernel, own.factors[0]) * &value_of(kernel, own.factors[1]);
            let is_square = own.factors[0] == own.factors[1];
            match is_rising(own) {
                true => !is_square && !product.is_positive(),
                false => !product.is_negative(),
            }
        };
        let is_raised = !constant.is_zero() && constant.is_negative() == is_flipped;
        if value.is_zero() || is_raised || !summands.iter().all(agrees) {
            return Ok(None);
        }
        let whole = negated_if(polynomial(kernel, sum), is_flipped);
        let Some((denial, weight)) = weighted(kernel, &whole, false) else { return Ok(None) };
        let first_premise = kernel.clauses().count();
        let mut clause = vec![!denial];
        let mut farkas = vec![(denial, weight)];
        for own in summands {
            let [a, b] = own.factors.map(|factor| polynomial(kernel, factor));
            let [x, y] = own.factors.map(|factor| value_of(kernel, factor));
            if own.factors[0] == own.factors[1] {
                kernel.add_square(&a);
            } else if x.is_zero() || y.is_zero() {
                // A factor that the model has at 0 is held there, since the other's sign is chance.
                let [zero, other] = if x.is_zero() { [&a, &b] } else { [&b, &a] };
                kernel.add_multiple(zero, other);
                let sides = [false, true].map(|negate| negated_if(zero.clone(), negate));
                clause.extend(sides.map(|side| !kernel.atom(side, false)));
            } else {
                let sides = [(&a, &x), (&b, &y)].map(|(factor, value)| Inequality {
                    left: negated_if(factor.clone(), value.is_positive()),
                    is_strict: false,
                });
                kernel.add_product(&sides[0], &sides[1]);
                clause.extend(sides.map(|side| !kernel.atom(side.left, false)));
            }
            let product = negated_if(a.times(&b), !is_rising(own));
            let entry = weighted(kernel, &product, true);
            farkas.extend(entry.map(|(literal, scale)| (literal, scale * own.weight.abs())));
        }
        // The signs of the factors give that of each product, and those contradict the sum's. The
        // kernel's first clause is for factors that are constant.
        let premises = std::iter::once(0).chain(first_premise..=kernel.add_farkas(&farkas)?);
        kernel.derive(&Chain { clause, premises: premises.collect() }).map(Some)
    }
}
