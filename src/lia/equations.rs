//! Equations, whose negations are split on demand (Barrett, Nieuwenhuis, Oliveras and Tinelli,
//! LPAR 2006).
//!
//! An equation is a gate over two bounds. A false one asserts nothing; only if a model meets both
//! bounds all the same does the search have to choose a side.

use super::Arithmetic;
use crate::sat::{self, Lit, Var};

#[derive(Default)]
pub struct Equations {
    /// By variable: the bounds whose conjunction it is.
    sides: Vec<Option<[Lit; 2]>>,
    /// The false equations, each with its position on the trail.
    denied: Vec<(usize, Var)>,
}

impl Equations {
    #[inline]
    fn sides(&self, gate: Var) -> Option<[Lit; 2]> {
        *self.sides.get(gate.index())?
    }

    /// Notes the literal at this position of the trail.
    #[inline]
    pub fn take_in(&mut self, position: usize, literal: Lit) {
        if !literal.is_positive() && self.sides(literal.var()).is_some() {
            self.denied.push((position, literal.var()));
        }
    }

    pub fn backtrack(&mut self, length: usize) {
        self.denied.truncate(self.denied.partition_point(|denied| denied.0 < length));
    }
}

impl Arithmetic {
    /// Declares that clauses make the new `gate` the conjunction of two opposite bounds.
    pub fn add_equation(&mut self, gate: Var, sides: [Lit; 2]) {
        let table = &mut self.equations.sides;
        table.resize(table.len().max(gate.index() + 1), None);
        table[gate.index()] = Some(sides);
    }

    /// Has the search split each false equation that the model satisfies. Says if there was one.
    pub(super) fn split_equations(&mut self, sat: &mut sat::Solver) -> bool {
        let mut has_split = false;
        self.simplex.work += 3 * self.equations.denied.len() as u64;
        for position in 0..self.equations.denied.len() {
            let gate = self.equations.denied[position].1;
            if let Some([side, other]) = self.equations.sides(gate)
                && sat.trail().is_open(side.var())
                && sat.trail().is_open(other.var())
                && sat.in_domain(gate)
                && let Some((unknown, _, bound)) = self.bound_of(side)
                && self.model_value(unknown) == bound.real
            {
                sat.demand_decision(side.var());
                has_split = true;
            }
        }
        has_split
    }
}
