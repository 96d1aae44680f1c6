//! Arithmetic atoms, and the theory that the search talks to.
//!
//! Every atom is `unknown <= limit`, where a strict limit has a negative infinitesimal. Its
//! negation is the next possible lower bound. The atoms of one unknown are kept sorted, so that a
//! new bound implies a contiguous run of them.

use super::delta::Delta;
use super::equations::Equations;
use super::integers::IntegerSearch;
use super::simplex::{Side, Simplex};
use super::tableau::Unknown;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::sat::{self, FinalCheck, Lit, Theory, Trail, Var};
use crate::term::{Linear, Rational};

/// What an atom says: `unknown <= limit`.
#[derive(Clone)]
struct Meaning {
    unknown: Unknown,
    limit: Delta,
}

/// One of the atoms of an unknown.
struct Atom {
    limit: Delta,
    var: Var,
}

/// The theory of linear arithmetic.
#[derive(Default)]
pub struct Arithmetic {
    pub(super) simplex: Simplex,
    /// By propositional variable.
    meanings: Vec<Option<Meaning>>,
    /// By unknown: its atoms, by increasing limit.
    atoms: Vec<Vec<Atom>>,
    /// By unknown: a variable that is in the domain whenever an atom over the unknown is.
    anchors: Vec<Var>,
    slacks: Map<Linear<Unknown>, Unknown>,
    /// The integer unknowns that are not slacks.
    pub(super) integers: Vec<Unknown>,
    pub(super) integer_search: IntegerSearch,
    /// How much of the trail has been taken in.
    seen: usize,
    /// For each of the simplex's bounds, the trail position of its reason.
    bound_positions: Vec<u32>,
    /// How many of the bounds have been propagated through rows.
    pub(super) bounds_propagated: usize,
    /// The δ of the last model.
    pub(super) delta: Rational,
    /// The last model, if it is not the simplex's.
    pub(super) found_point: Option<Map<Unknown, Rational>>,
    /// The atoms that only branching uses.
    pub(super) branches: Set<Var>,
    pub(super) equations: Equations,
}

impl Arithmetic {
    /// A new unknown.
    pub fn add_unknown(&mut self, sat: &mut sat::Solver, is_integer: bool) -> Unknown {
        let unknown = self.simplex.add_unknown(is_integer);
        self.atoms.push(Vec::new());
        self.anchors.push(sat.new_var(false));
        if is_integer {
            self.integers.push(unknown);
        }
        unknown
    }

    /// The variable that stands for `unknown` in the domain. It owns the unknown's definition.
    pub fn anchor(&self, unknown: Unknown) -> Var {
        self.anchors[unknown.index()]
    }

    /// An unknown equal to `form`, which has no constant and whose coefficients are coprime
    /// integers, the first of them positive.
    fn unknown_for(&mut self, sat: &mut sat::Solver, form: Linear<Unknown>) -> Unknown {
        if let [(only, _)] = form.monomials() {
            return *only;
        }
        if let Some(&slack) = self.slacks.get(&form) {
            return slack;
        }
        let anchor = sat.new_var(false);
        form.keys().for_each(|unknown| sat.add_dependency(anchor, self.anchor(unknown)));
        let is_integer = form.keys().all(|unknown| self.simplex.is_integer(unknown));
        let slack = self.simplex.add_slack(form.clone(), is_integer);
        self.atoms.push(Vec::new());
        self.anchors.push(anchor);
        self.slacks.insert(form, slack);
        slack
    }

    /// The literal for `form <= 0`, or `form < 0` if `strict`. The form is not constant. A new
    /// atom is only propagated, never decided, until the caller asks for that.
    pub fn literal(
        &mut self,
        sat: &mut sat::Solver,
        mut form: Linear<Unknown>,
        strict: bool,
    ) -> Lit {
        let flipped = form.monomials().first().is_some_and(|first| first.1.is_negative());
        let factor = form.content().reciprocal();
        form.scale(&if flipped { -factor } else { factor });
        let real = -std::mem::take(&mut form.constant);
        let unknown = self.unknown_for(sat, form);
        let epsilon = if strict != flipped { Rational::MINUS_ONE } else { Rational::ZERO };
        let atom = self.atom(sat, unknown, Delta { real, epsilon });
        self.branches.remove(&atom);
        atom.lit(!flipped)
    }

    /// Has the search split on an integer whose value is fractional.
    pub(super) fn branch(&mut self, sat: &mut sat::Solver, unknown: Unknown) {
        let first_new = self.meanings.len();
        let atom = self.atom(sat, unknown, self.simplex.value(unknown).clone());
        self.branches.extend((atom.index() >= first_new).then_some(atom));
        sat.demand_decision(atom);
    }

    /// The variable for `unknown <= limit`.
    fn atom(&mut self, sat: &mut sat::Solver, unknown: Unknown, limit: Delta) -> Var {
        let limit = if self.simplex.is_integer(unknown) { limit.floor().into() } else { limit };
        let atoms = &mut self.atoms[unknown.index()];
        let position = match atoms.binary_search_by(|atom| atom.limit.cmp(&limit)) {
            Ok(position) => return atoms[position].var,
            Err(position) => position,
        };
        let var = sat.new_var(false);
        atoms.insert(position, Atom { limit: limit.clone(), var });
        sat.add_dependency(var, self.anchor(unknown));
        self.meanings.resize(var.index(), None);
        self.meanings.push(Some(Meaning { unknown, limit }));
        var
    }

    /// For an atom's variable: the form that it says is at most 0, and whether strictly.
    pub fn meaning(&self, var: Var) -> Option<(Linear<Unknown>, bool)> {
        let Meaning { unknown, limit } = self.meanings.get(var.index())?.as_ref()?;
        let mut form = self.simplex.form(*unknown);
        form.constant = -&limit.real;
        Some((form, limit.epsilon.is_negative()))
    }

    /// The value of an unknown in the last model. One outside the domain may have any value.
    pub fn value(&self, unknown: Unknown) -> Rational {
        if let Some(point) = &self.found_point {
            // An unknown that the point lacks is in no assigned atom.
            return point.get(&unknown).cloned().unwrap_or_default();
        }
        let value = self.simplex.value(unknown).at(&self.delta);
        if self.simplex.is_integer(unknown) { value.floor() } else { value }
    }

    /// The same for any unknown of the domain, slacks included.
    pub(super) fn model_value(&mut self, unknown: Unknown) -> Rational {
        match self.found_point {
            Some(_) => self.simplex.form(unknown).evaluate(|key| self.value(key)),
            None => self.simplex.refreshed_value(unknown).at(&self.delta),
        }
    }

    /// The number of pivots so far.
    pub fn pivots(&self) -> u64 {
        self.simplex.pivots
    }

    /// The bound that a literal asserts, if it is an atom's.
    #[inline]
    pub(super) fn bound_of(&self, literal: Lit) -> Option<(Unknown, Side, Delta)> {
        let Meaning { unknown, limit } = self.meanings.get(literal.var().index())?.as_ref()?;
        let mut value = limit.clone();
        if literal.is_positive() {
            return Some((*unknown, Side::Upper, value));
        }
        let part =
            if self.simplex.is_integer(*unknown) { &mut value.real } else { &mut value.epsilon };
        *part += &Rational::ONE;
        Some((*unknown, Side::Lower, value))
    }

    /// The literals that `value`, as a bound on `side`, implies but the weaker `known` does not.
    #[inline]
    pub(super) fn implied_literals(
        &self,
        unknown: Unknown,
        side: Side,
        value: &Delta,
        known: Option<&Delta>,
    ) -> impl DoubleEndedIterator<Item = Lit> + use<'_> {
        let atoms = &self.atoms[unknown.index()];
        let position_of = |bound: &Delta| atoms.partition_point(|atom| atom.limit < *bound);
        let range = match side {
            Side::Lower => known.map_or(0, position_of)..position_of(value),
            Side::Upper => position_of(value)..known.map_or(atoms.len(), position_of),
        };
        atoms
            .get(range)
            .unwrap_or_default()
            .iter()
            .map(move |atom| atom.var.lit(side == Side::Upper))
    }

    /// Asserts the bounds of new literals, and implies weaker atoms. Returns false on a conflict.
    fn take_in(&mut self, trail: &mut Trail) -> bool {
        while let Some(&literal) = trail.literals().get(self.seen) {
            if let Some((unknown, side, value)) = self.bound_of(literal) {
                if !self.simplex.assert_bound(unknown, side, value, literal) {
                    return false;
                }
                if let Some(bound) = self.simplex.bounds().get(self.bound_positions.len()) {
                    self.bound_positions.push(self.seen as u32);
                    let known = self.simplex.hidden_by(bound).map(|known| &known.value);
                    let mut work = 4;
                    for implied in self.implied_literals(unknown, side, &bound.value, known) {
                        work += 1;
                        if trail.is_open(implied.var()) {
                            trail.imply(implied, &[literal]);
                        }
                    }
                    self.simplex.work += work;
                }
            } else {
                self.equations.take_in(self.seen, literal);
            }
            self.seen += 1;
        }
        true
    }
}

impl Theory for Arithmetic {
    fn propagate(
        &mut self,
        trail: &mut Trail,
        thorough: bool,
        budget: &Budget,
    ) -> Result<Option<&[Lit]>, Stop> {
        self.simplex.resume(budget)?;
        let length = trail.literals().len();
        if !self.take_in(trail) {
            return Ok(Some(&self.simplex.conflict));
        }
        // Unit propagation is cheaper than pivoting, so it gets any new literals first.
        if thorough && trail.literals().len() == length {
            if !self.simplex.check(budget)? {
                return Ok(Some(&self.simplex.conflict));
            }
            self.propagate_rows(trail);
        }
        Ok(None)
    }

    fn backtrack(&mut self, length: usize) {
        self.seen = self.seen.min(length);
        self.equations.backtrack(length);
        let count = self.bound_positions.partition_point(|&position| (position as usize) < length);
        self.bound_positions.truncate(count);
        self.bounds_propagated = self.bounds_propagated.min(count);
        self.simplex.backtrack(count);
    }

    /// The value that the atom has now, which needs no pivot.
    fn phase(&mut self, var: Var) -> Option<bool> {
        let Meaning { unknown, limit } = self.meanings.get(var.index())?.as_ref()?;
        let is_integer = self.simplex.is_integer(*unknown);
        let value = self.simplex.refreshed_value(*unknown);
        if is_integer && !value.is_integer() && value.floor() == limit.real {
            // A branch: towards zero, so that an unbounded search stays among small numbers.
            return Some(!limit.real.is_negative());
        }
        Some(value <= limit)
    }

    fn final_check(&mut self, sat: &mut sat::Solver, budget: &Budget) -> Result<FinalCheck, Stop> {
        self.found_point = None;
        let outcome = self.check_integers(sat, budget)?;
        if matches!(outcome, FinalCheck::Consistent) {
            self.delta = self.simplex.concrete_delta();
            if self.split_equations(sat) {
                return Ok(FinalCheck::Continue);
            }
        }
        Ok(outcome)
    }
}
