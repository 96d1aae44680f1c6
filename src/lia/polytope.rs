//! A complete search for an integer point, for the conjunctions on which branching goes astray.
//!
//! Constraints that some ray leaves behind are set aside, since any solution of the rest can
//! follow that ray (Bromberger, IJCAR 2018). The rest bound a polytope, up to directions that they
//! do not mention, so branch and bound ends. It branches on a reduced [`Basis`], thinnest
//! direction first, in a simplex of its own.

use super::basis::Basis;
use super::delta::Delta;
use super::simplex::{Side, Simplex};
use super::tableau::Unknown;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::sat::{Lit, Var};
use crate::term::{Linear, Rational};

/// How much more an equality weighs in the reduction than a slab of unit width.
const EQUALITY_WEIGHT: f64 = 1e4;
/// The weight of the original coordinates, against the lightest row. It keeps columns independent.
const COORDINATE_WEIGHT: f64 = 1e-3;

/// Bounds on one form over the coordinates.
pub struct Row {
    pub form: Linear<usize>,
    /// By side.
    pub bounds: [Option<Delta>; 2],
}

/// A conjunction of rows, over coordinates of which the first `reals` need not be whole.
pub struct Polytope {
    pub rows: Vec<Row>,
    pub dimension: usize,
    pub reals: usize,
}

/// What the search found.
pub enum Outcome {
    Point(Vec<Rational>),
    /// These bounds, each a row and a side, leave no integer point.
    Empty(Vec<(usize, Side)>),
}

/// A bound that is still to be tried.
struct Branch {
    /// The number of bounds that it builds on.
    depth: usize,
    unknown: Unknown,
    side: Side,
    limit: Rational,
}

/// A private simplex explains conflicts by literals, so each bound is given a made-up one.
fn tag(row: usize, side: Side) -> Lit {
    Var::from_index(row).lit(side == Side::Upper)
}

fn untag(literal: Lit) -> (usize, Side) {
    (literal.var().index(), if literal.is_positive() { Side::Upper } else { Side::Lower })
}

/// A simplex over the reals, with its unknowns in order.
struct Relaxed {
    simplex: Simplex,
    unknowns: Vec<Unknown>,
    slacks: Vec<Unknown>,
}

/// A simplex with `dimension` unknowns, and a slack for each form.
fn simplex_for(dimension: usize, forms: impl Iterator<Item = Linear<usize>>) -> Relaxed {
    let mut simplex = Simplex::default();
    let unknowns: Vec<Unknown> = (0..dimension).map(|_| simplex.add_unknown(false)).collect();
    let mut slack = |form: Linear<usize>| {
        let monomials = form.monomials().iter().map(|(key, c)| (unknowns[*key], c.clone()));
        simplex.add_slack(Linear::new(monomials.collect(), Rational::ZERO), false)
    };
    let slacks = forms.map(&mut slack).collect();
    Relaxed { simplex, unknowns, slacks }
}

impl Polytope {
    /// Finds an integer point, or bounds that leave none. The rows must have a real solution.
    pub fn search(&self, budget: &Budget) -> Result<Outcome, Stop> {
        let (bounded, ray) = self.bounded_rows(budget)?;
        let mut basis = self.basis(&bounded, budget)?;
        basis.absorb_rows(self.reals, bounded.len(), budget)?;
        basis.reduce(self.reals, budget)?;
        Ok(match self.branch_and_bound(&bounded, &basis, budget)? {
            Outcome::Point(factors) => {
                let mut point = vec![Rational::ZERO; self.dimension];
                for (column, factor) in basis.columns.iter().zip(&factors) {
                    let entries = point.iter_mut().zip(&column[bounded.len()..]);
                    entries.for_each(|(sum, entry)| sum.add_product(factor, entry));
                }
                Outcome::Point(self.follow(point, &ray))
            }
            empty => empty,
        })
    }

    /// The rows that no ray of the polyhedron moves, and a whole ray that moves all the others
    /// away from their bounds.
    fn bounded_rows(&self, budget: &Budget) -> Result<(Vec<usize>, Vec<Rational>), Stop> {
        let Relaxed { simplex: mut cone, unknowns, slacks } =
            simplex_for(self.dimension, self.rows.iter().map(|row| row.form.clone()));
        let mut is_bounded: Vec<bool> =
            self.rows.iter().map(|row| row.bounds.iter().all(Option::is_some)).collect();
        loop {
            cone.backtrack(0);
            for (index, row) in self.rows.iter().enumerate() {
                for (side, inwards) in
                    [(Side::Lower, Rational::ONE), (Side::Upper, Rational::MINUS_ONE)]
                {
                    if is_bounded[index] || row.bounds[side as usize].is_some() {
                        let limit = if is_bounded[index] { Rational::ZERO } else { inwards };
                        cone.assert_bound(slacks[index], side, limit.into(), tag(index, side));
                    }
                }
            }
            if cone.check(budget)? {
                break;
            }
            cone.conflict.iter().for_each(|&literal| is_bounded[untag(literal).0] = true);
        }
        let ray: Vec<&Rational> =
            unknowns.iter().map(|&unknown| &cone.value(unknown).real).collect();
        let scale = ray.iter().fold(Rational::ONE, |lcm, entry| lcm.lcm(&entry.denominator()));
        let bounded = (0..self.rows.len()).filter(|&index| is_bounded[index]).collect();
        Ok((bounded, ray.into_iter().map(|entry| entry * &scale).collect()))
    }

    /// The columns of the bounded rows, each followed by its coordinates. A row weighs more the
    /// narrower its range is.
    fn basis(&self, bounded: &[usize], budget: &Budget) -> Result<Basis, Stop> {
        let height = bounded.len() + self.dimension;
        budget.spend(4 * (height * self.dimension) as u64)?;
        let mut columns = vec![vec![Rational::ZERO; height]; self.dimension];
        let mut weights = Vec::new();
        for (position, &index) in bounded.iter().enumerate() {
            let Row { form, bounds } = &self.rows[index];
            let mut size = 0.0;
            for (key, coefficient) in form.monomials() {
                columns[*key][position] = coefficient.clone();
                size += coefficient.abs().to_f64();
            }
            weights.push(match bounds {
                [Some(low), Some(high)] if low.real == high.real => EQUALITY_WEIGHT,
                [Some(low), Some(high)] => (&high.real - &low.real).to_f64().recip(),
                _ => size.recip(),
            });
        }
        let lightest = weights.iter().copied().fold(1.0, f64::min);
        weights.resize(height, lightest * COORDINATE_WEIGHT);
        for (key, column) in columns.iter_mut().enumerate() {
            column[bounded.len() + key] = Rational::ONE;
        }
        Ok(Basis { columns, weights })
    }

    /// Searches depth first. A point is given as a factor for each column of the basis.
    fn branch_and_bound(
        &self,
        bounded: &[usize],
        basis: &Basis,
        budget: &Budget,
    ) -> Result<Outcome, Stop> {
        let form = |position: usize| {
            let entries = basis.columns.iter().map(|column| column[position].clone());
            Linear::new(entries.enumerate().collect(), Rational::ZERO)
        };
        let Relaxed { mut simplex, unknowns, slacks } =
            simplex_for(self.dimension, (0..bounded.len()).map(form));
        for (&index, &slack) in bounded.iter().zip(&slacks) {
            for (side, bound) in Side::BOTH.into_iter().zip(&self.rows[index].bounds) {
                if let Some(bound) = bound {
                    simplex.assert_bound(slack, side, bound.clone(), tag(index, side));
                }
            }
        }
        let branch_tag = tag(self.rows.len(), Side::Lower);
        let mut used = Set::default();
        let mut waiting: Vec<Branch> = Vec::new();
        loop {
            if simplex.check(budget)? {
                let fractional =
                    unknowns[self.reals..].iter().rfind(|&&u| !simplex.value(u).is_integer());
                let Some(&unknown) = fractional else {
                    let delta = simplex.concrete_delta();
                    return Ok(Outcome::Point(
                        unknowns.iter().map(|&u| simplex.value(u).at(&delta)).collect(),
                    ));
                };
                let (value, depth) = (simplex.value(unknown), simplex.bounds().len());
                let mut branches = [(Side::Upper, value.floor()), (Side::Lower, value.ceil())];
                // The nearer integer is pushed last, and so is tried first.
                branches.sort_by_key(|(_, limit)| -(limit - &value.real).abs());
                waiting.extend(branches.map(|(side, limit)| Branch {
                    depth,
                    unknown,
                    side,
                    limit,
                }));
            } else {
                used.extend(
                    simplex.conflict.iter().copied().filter(|&literal| literal != branch_tag),
                );
            }
            let Some(Branch { depth, unknown, side, limit }) = waiting.pop() else {
                return Ok(Outcome::Empty(used.into_iter().map(untag).collect()));
            };
            simplex.backtrack(depth);
            simplex.assert_bound(unknown, side, limit.into(), branch_tag);
        }
    }

    /// Moves `point` along `ray` until it is strictly within the bounds that were set aside.
    fn follow(&self, mut point: Vec<Rational>, ray: &[Rational]) -> Vec<Rational> {
        let mut steps = Rational::ZERO;
        for Row { form, bounds } in &self.rows {
            let [at, rate] =
                [&point[..], ray].map(|vector| form.evaluate(|key| vector[key].clone()));
            for bound in bounds.iter().flatten().filter(|_| !rate.is_zero()) {
                steps = steps.max(&(&(&bound.real - &at) / &rate).floor() + &Rational::ONE);
            }
        }
        point.iter_mut().zip(ray).for_each(|(entry, rate)| entry.add_product(&steps, rate));
        point
    }
}
