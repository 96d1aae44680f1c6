//! Theory propagation through rows: bounds on all but one unknown of a row bound the last.
//!
//! A derived bound is not stored. It only implies an open atom, which is explained at once.

use smallvec::SmallVec;

use super::Arithmetic;
use super::delta::Delta;
use super::simplex::{Bound, Side};
use super::tableau::Unknown;
use crate::sat::{Lit, Trail};
use crate::term::Rational;

/// Longer rows seldom propagate, and their explanations make weak clauses.
const LONGEST_ROW: usize = 8;
/// An unknown in more rows than this would make each of its bounds costly.
const LONGEST_COLUMN: usize = 64;

impl Arithmetic {
    /// Looks at the short rows in which a bound has changed.
    pub(super) fn propagate_rows(&mut self, trail: &mut Trail) {
        let tableau = self.simplex.tableau();
        let mut rows: SmallVec<[(Unknown, Side); 32]> = SmallVec::new();
        let is_short = |basic: Unknown| tableau.row(basic).len() <= LONGEST_ROW;
        let mut work = 0;
        for bound in &self.simplex.bounds()[self.bounds_propagated..] {
            let column = tableau.column(bound.unknown);
            if tableau.is_basic(bound.unknown) {
                work += 1;
                if is_short(bound.unknown) {
                    rows.push((bound.unknown, bound.side.opposite()));
                }
            } else if column.len() <= LONGEST_COLUMN {
                work += column.len();
                for &at in column.iter().filter(|at| is_short(at.basic)) {
                    rows.push((at.basic, bound.side.through(tableau.coefficient(at))));
                }
            }
        }
        self.bounds_propagated = self.simplex.bounds().len();
        rows.sort_unstable();
        rows.dedup();
        for (basic, side) in rows {
            work += 8 + self.propagate_row(basic, side, trail);
        }
        self.simplex.work += work as u64;
    }

    /// Reads the row as `Σ coefficient * unknown = 0`, and bounds each summand by the bounds on
    /// `side` of all the others. Returns the work done.
    fn propagate_row(&self, basic: Unknown, side: Side, trail: &mut Trail) -> usize {
        let minus_one = Rational::MINUS_ONE;
        let entries = self.simplex.tableau().row(basic).iter();
        let summands = entries.map(|e| (e.unknown, &e.coefficient)).chain([(basic, &minus_one)]);
        let mut bounded: SmallVec<[(&Bound, &Rational); LONGEST_ROW + 1]> = SmallVec::new();
        let mut unbounded = None;
        for (unknown, coefficient) in summands {
            match self.simplex.bound(unknown, side.through(coefficient)) {
                Some(bound) => bounded.push((bound, coefficient)),
                None if unbounded.is_some() => return 0,
                None => unbounded = Some((unknown, coefficient)),
            }
        }
        let mut total = Delta::default();
        for (bound, coefficient) in &bounded {
            total.add_product(coefficient, &bound.value);
        }
        let mut imply = |unknown: Unknown, coefficient: &Rational, others: &Delta| {
            let value = others.times(&-coefficient.reciprocal());
            let target = side.opposite().through(coefficient);
            if let Some(literal) = self.strongest_open_literal(unknown, target, value, trail) {
                let premises = bounded.iter().filter(|(bound, _)| bound.unknown != unknown);
                let premises: SmallVec<[Lit; 8]> =
                    premises.map(|(bound, _)| bound.reason).collect();
                trail.imply(literal, &premises);
            }
        };
        if let Some((unknown, coefficient)) = unbounded {
            imply(unknown, coefficient, &total);
            return 4 * bounded.len();
        }
        for (bound, coefficient) in &bounded {
            let mut others = total.clone();
            others.add_product(&-*coefficient, &bound.value);
            imply(bound.unknown, coefficient, &others);
        }
        10 * bounded.len()
    }

    fn strongest_open_literal(
        &self,
        unknown: Unknown,
        side: Side,
        value: Delta,
        trail: &Trail,
    ) -> Option<Lit> {
        let value = match (self.simplex.is_integer(unknown), side) {
            (true, Side::Lower) => value.ceil().into(),
            (true, Side::Upper) => value.floor().into(),
            // Any multiple of δ means "strictly", and atoms are written with exactly one.
            (false, _) => Delta { epsilon: &value.epsilon / &value.epsilon.abs(), ..value },
        };
        let known = self.simplex.bound(unknown, side).map(|known| &known.value);
        if known.is_some_and(|known| !side.exceeds(known, &value)) {
            return None;
        }
        let mut implied = self.implied_literals(unknown, side, &value, known);
        let is_open = |literal: &Lit| trail.is_open(literal.var());
        if side == Side::Upper { implied.find(is_open) } else { implied.rfind(is_open) }
    }
}
