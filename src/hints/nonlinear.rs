//! Hints for products and mathematical functions: the steps that refute the atoms of one model,
//! and the lines that exclude a function's wrong value.

use super::Search;
use crate::budget::{Budget, Stop};
use crate::cert::Fault;
use crate::cert::format::OPERATORS;
use crate::cert::kernel::{self, Kernel, Line, Side};
use crate::cert::logic::{Node, Op};
use crate::collections::Set;
use crate::nra::{self, Constraint, Monomial, Polynomial, Problem, Reasons, Step};
use crate::term::{Math, Rational, Relation};

/// An application of a function, and the values that the model gives it.
struct Sample {
    node: Node,
    function: Math,
    x: Rational,
    y: Rational,
}

fn from_kernel(sum: &kernel::Polynomial) -> Polynomial {
    let monomial = |unknowns: kernel::Monomial| {
        unknowns.into_iter().fold(Monomial::default(), |product, unknown| {
            product.times(&Monomial::power(unknown, 1))
        })
    };
    Polynomial::new(
        sum.terms()
            .map(|(unknowns, coefficient)| (monomial(unknowns), coefficient.into()))
            .collect(),
    )
}

fn to_kernel(sum: &Polynomial) -> kernel::Polynomial {
    kernel::Polynomial::from_terms(sum.terms().iter().map(|(monomial, coefficient)| {
        let unknowns = monomial.powers().flat_map(|(unknown, power)| vec![unknown; power as usize]);
        (unknowns.collect(), coefficient.to_big().into_owned())
    }))
}

impl Search {
    /// The atoms of the formula, as the model has them.
    fn cube(&self, kernel: &Kernel) -> Problem {
        let trail = self.sat.trail();
        let literals = self.facts.iter().flat_map(|&fact| [fact, !fact]);
        let holding = literals.filter(|literal| {
            trail.is_true(self.literals[&literal.variable()].negated_if(!literal.is_positive()))
        });
        let meanings = holding.filter_map(|literal| kernel.meaning(literal));
        let atoms: Vec<(Polynomial, bool)> =
            meanings.map(|atom| (from_kernel(&atom.left), atom.is_strict)).collect();
        let weak: Set<&Polynomial> =
            atoms.iter().filter(|(_, is_strict)| !is_strict).map(|(left, _)| left).collect();
        let constraint = |(left, is_strict): &(Polynomial, bool)| {
            let opposite = -left;
            let relation = match weak.contains(&opposite) {
                _ if *is_strict => Relation::Less,
                true if opposite < *left => return None,
                true => Relation::Equal,
                false => Relation::AtMost,
            };
            Some(Constraint { polynomial: left.clone(), relation, reasons: Reasons::default() })
        };
        let size =
            atoms.iter().filter_map(|(left, _)| left.main_variable()).fold(0, usize::max) + 1;
        let is_integer = (0..size).map(|unknown| kernel.is_integer(&[unknown])).collect();
        Problem { is_integer, constraints: atoms.iter().filter_map(constraint).collect() }
    }

    /// Adds products and squares that refute the model's atoms, if it finds them within `work` for
    /// each group of atoms, and says whether it did.
    pub(super) fn refute_cube(
        &self,
        kernel: &mut Kernel,
        work: u64,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        if self.unknowns.keys().all(|monomial| monomial.len() < 2) {
            return Ok(false);
        }
        let mut groups = self.cube(kernel).components();
        groups.retain(|group| group.constraints.iter().any(|c| c.polynomial.degree() > 1));
        for group in groups {
            let steps = budget.limited(work, || nra::refute_in_steps(&group, budget))?;
            let Some(steps) = steps.flatten().filter(|steps| !steps.is_empty()) else { continue };
            for step in steps {
                match step {
                    Step::Product(factors) => {
                        let [a, b] = factors.map(|factor| kernel::Inequality {
                            left: to_kernel(&factor.polynomial),
                            is_strict: factor.is_strict,
                        });
                        kernel.add_product(&a, &b);
                    }
                    Step::Square(root) => kernel.add_square(&to_kernel(&root)),
                    Step::Multiple { zero, factor } => {
                        kernel.add_multiple(&to_kernel(&zero), &to_kernel(&factor))
                    }
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// The applications of the functions that are not algebraic.
    fn samples(&self, kernel: &Kernel) -> Vec<Sample> {
        let sample = |&node: &Node| {
            let entry = &kernel.logic()[node];
            let (name, _) =
                OPERATORS.iter().find(|(_, op)| *op == entry.op && matches!(op, Op::Math(_)))?;
            let function = Math::ALL.into_iter().find(|f| f.name() == *name && *f != Math::Sqrt)?;
            let [x, y] =
                [entry.args[0], node].map(|number| self.value(kernel, number).number().clone());
            Some(Sample { node, function, x, y })
        };
        kernel.applications().iter().filter_map(sample).collect()
    }

    /// Whether the model may give a function a wrong value that no lemma excludes.
    pub(super) fn has_inexact_function(&self, kernel: &Kernel) -> bool {
        self.samples(kernel)
            .iter()
            .any(|sample| sample.function.rational_value(&sample.x).as_ref() != Some(&sample.y))
    }

    /// Adds lines and relations against the model's values of functions, and says whether any.
    pub(super) fn refine_mathematics(
        &mut self,
        kernel: &mut Kernel,
        budget: &Budget,
    ) -> Result<bool, Fault> {
        let samples = self.samples(kernel);
        let before = kernel.clauses().count();
        for first in &samples {
            for piece in nra::pieces_against(first.function, &first.x, &first.y, budget)? {
                let number = |number: &Rational| number.to_big().into_owned();
                let side = |is_above| if is_above { Side::Above } else { Side::Below };
                let (centre, end) = if piece.is_to_right {
                    (&piece.low, &piece.high)
                } else {
                    (&piece.high, &piece.low)
                };
                let Some(centre) = centre.as_ref().map(number) else { continue };
                let line = Line {
                    centre,
                    end: end.as_ref().map(number),
                    direction: side(piece.is_to_right),
                    slope: number(&piece.slope),
                    offset: number(&piece.offset),
                    side: side(piece.is_above),
                };
                kernel.add_line(first.node, &line)?;
            }
            for second in &samples {
                budget.spend(100)?;
                if are_at_odds(first, second) && self.related.insert([first.node, second.node]) {
                    kernel.add_relation(first.node, second.node)?;
                }
            }
        }
        Ok(kernel.clauses().count() > before)
    }
}

/// Whether the kernel's relation between two applications is likely to exclude their values.
fn are_at_odds(first: &Sample, second: &Sample) -> bool {
    if first.function != second.function {
        return (first.function, second.function) == (Math::Sin, Math::Cos) && first.x == second.x;
    }
    let is_disordered = match first.function {
        Math::Sin | Math::Cos => {
            first.x <= second.x && (&first.y - &second.y).abs() > &second.x - &first.x
        }
        _ => (first.x <= second.x) != (first.y <= second.y),
    };
    is_disordered || first.node != second.node && first.x == -&second.x
}
