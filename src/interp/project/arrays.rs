//! Projection of arrays (Komuravelli, Bjørner, Gurfinkel and McMillan, FMCAD 2015).
//!
//! It works on literals without if-then-else. A read of a write is resolved the way the model goes.
//! An equation is solved for an array at its base. An array that is then only read is replaced by
//! a new variable for each place at which the model reads it. Any other is left to the caller.
//!
//! Invariant: the literals hold in the extended model, and imply the given ones for some values of
//! the eliminated variables.

use std::collections::BTreeMap;

use super::extended::Extended;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::term::{ArrayOp, Op, Sort, Substitution, Table, Term, TermStore, Value};

/// The work of rebuilding one term.
const TERM_WORK: u64 = 60;

/// A conjunction from which variables are being eliminated.
pub struct Elimination<'a> {
    pub terms: &'a mut TermStore,
    pub model: Extended,
    pub literals: Vec<Term>,
    /// Of the given variables. Those that the model has been extended by are all eliminated.
    pub keep: &'a dyn Fn(Term) -> bool,
    pub budget: &'a Budget,
}

/// An array, as writes to another.
struct Writes {
    base: Term,
    indices: Vec<Term>,
}

impl Writes {
    fn of(terms: &TermStore, array: Term) -> Writes {
        let mut writes = Writes { base: array, indices: Vec::new() };
        while terms.is_array_op(writes.base, ArrayOp::Store) {
            writes.indices.push(terms.args(writes.base)[1]);
            writes.base = terms.args(writes.base)[0];
        }
        writes
    }
}

/// The first read of one place of an array, and the variable that stands for its element.
struct Place {
    index: Term,
    element: Term,
}

impl Elimination<'_> {
    pub fn is_eliminated(&self, term: Term) -> bool {
        self.terms.is_variable(term) && (self.model.is_added(term) || !(self.keep)(term))
    }

    pub fn eliminate_arrays(&mut self) -> Result<(), Stop> {
        loop {
            self.resolve_reads()?;
            if !(self.solve_an_equation()? || self.witness_differences() || self.name_reads()?) {
                return Ok(());
            }
        }
    }

    /// Applies `substitution` to every literal. Each rebuilt node passes through `finish`, which
    /// may add literals.
    pub fn rewrite(
        &mut self,
        mut substitution: Substitution,
        mut finish: impl FnMut(&mut TermStore, &mut Extended, &mut Vec<Term>, Term) -> Term,
    ) -> Result<(), Stop> {
        let mut added = Vec::new();
        for literal in &mut self.literals {
            *literal = substitution.apply_with(self.terms, *literal, |terms, node| {
                finish(terms, &mut self.model, &mut added, node)
            });
        }
        self.literals.extend(added);
        self.literals.retain(|&literal| literal != Term::TRUE);
        self.literals.sort_unstable();
        self.literals.dedup();
        self.budget.spend(TERM_WORK * (substitution.size() + self.literals.len()) as u64)?;
        debug_assert!(self.literals.iter().all(|&own| self.model.value(self.terms, own).is_true()));
        Ok(())
    }

    /// Puts `value`, which the model makes equal to it, in the place of `term`.
    pub fn replace(&mut self, term: Term, value: Term) -> Result<(), Stop> {
        let mut substitution = Substitution::default();
        substitution.bind(term, value);
        self.rewrite(substitution, |_, _, _, node| node)
    }

    fn resolve_reads(&mut self) -> Result<(), Stop> {
        self.rewrite(Substitution::default(), |terms, model, literals, node| {
            if node.is_negated() || !terms.is_array_op(node, ArrayOp::Select) {
                return node;
            }
            let mut array = terms.args(node)[0];
            let index = terms.args(node)[1];
            while let (Op::Array(ArrayOp::Store), &[older, place, element]) =
                (terms.op(array), terms.args(array))
            {
                let is_here = terms.equal(index, place);
                if model.value(terms, is_here).is_true() {
                    literals.push(is_here);
                    return element;
                }
                literals.push(!is_here);
                array = older;
            }
            terms.select(array, index)
        })
    }

    /// The sides of a literal that compares arrays.
    fn sides(&self, literal: Term) -> Option<[Term; 2]> {
        match (self.terms.op(literal), self.terms.args(literal)) {
            (Op::Equal, &[a, b]) if self.terms.shape(a).is_some() => Some([a, b]),
            _ => None,
        }
    }

    /// Replaces one equation by those of the elements that its sides write, and says if it has.
    fn solve_an_equation(&mut self) -> Result<bool, Stop> {
        for position in 0..self.literals.len() {
            let literal = self.literals[position];
            let Some([a, b]) = self.sides(literal).filter(|_| !literal.is_negated()) else {
                continue;
            };
            for [own, other] in [[b, a], [a, b]] {
                let Writes { base, mut indices } = Writes::of(self.terms, own);
                let opposite = Writes::of(self.terms, other);
                let mut solution = base;
                if opposite.base == base {
                    indices.extend(opposite.indices);
                } else if self.is_eliminated(base)
                    && !self
                        .terms
                        .variables_of(indices.iter().copied().chain([other]))
                        .contains(&base)
                {
                    // What has been overwritten is all that the equation does not say of the base.
                    solution = indices.iter().fold(other, |array, &index| {
                        let overwritten = self.terms.select(base, index);
                        let element = self.model.name(self.terms, overwritten);
                        self.terms.store(array, index, element)
                    });
                } else {
                    continue;
                }
                self.literals.swap_remove(position);
                for index in indices {
                    let [x, y] = [own, other].map(|side| self.terms.select(side, index));
                    self.literals.push(self.terms.equal(x, y));
                }
                return self.replace(base, solution).map(|()| true);
            }
        }
        Ok(false)
    }

    /// Says of arrays that differ, unless they are kept, at which index they do.
    fn witness_differences(&mut self) -> bool {
        let mut has_changed = false;
        for position in 0..self.literals.len() {
            let literal = self.literals[position];
            let Some(sides) = self.sides(literal).filter(|_| literal.is_negated()) else {
                continue;
            };
            if self.terms.variables_of(sides).into_iter().any(|own| self.is_eliminated(own))
                && let Some(place) = self.place_of_difference(sides)
            {
                let index = self.model.name(self.terms, place);
                let [x, y] = sides.map(|side| self.terms.select(side, index));
                self.literals[position] = !self.terms.equal(x, y);
                has_changed = true;
            }
        }
        has_changed
    }

    /// A constant index at which the model makes two arrays differ.
    fn place_of_difference(&mut self, sides: [Term; 2]) -> Option<Term> {
        let shape = self.terms.shape(sides[0])?;
        let [a, b] = sides.map(|side| self.model.value(self.terms, side));
        let mut places: Vec<Value> = [&a, &b]
            .into_iter()
            .flat_map(|own| Table::of(own, shape.element).places.into_keys())
            .collect();
        // If it is the fills that differ, one index more than is listed shows that.
        let count = places.len() + 1;
        let numbers = (0..count as i64).map(|number| Value::Number(number.into()));
        match self.terms.array_sorts.all_values(shape.index, count.max(2)) {
            Some(all) => places.extend(all),
            None if matches!(shape.index, Sort::Array(_)) => {}
            None => places.extend(numbers),
        }
        let differs =
            |at: &Value| Table::read(&a, shape.element, at) != Table::read(&b, shape.element, at);
        places.into_iter().find(differs).map(|place| self.terms.constant(shape.index, place))
    }

    /// Eliminates the arrays that are only read, and says whether there were any (Ackermann, 1954).
    fn name_reads(&mut self) -> Result<bool, Stop> {
        let nodes = self.terms.subterms(self.literals.iter().copied());
        let is_open_array =
            |&node: &Term| self.terms.shape(node).is_some() && self.is_eliminated(node);
        let mut arrays: Set<Term> = nodes.iter().copied().filter(is_open_array).collect();
        for &node in &nodes {
            let read = usize::from(self.terms.is_array_op(node, ArrayOp::Select));
            self.terms.args(node)[read..].iter().for_each(|arg| _ = arrays.remove(arg));
        }
        if arrays.is_empty() {
            return Ok(false);
        }
        let mut places: BTreeMap<Term, BTreeMap<Value, Place>> = BTreeMap::new();
        self.rewrite(Substitution::default(), |terms, model, literals, node| {
            let (Op::Array(ArrayOp::Select), &[array, index]) = (terms.op(node), terms.args(node))
            else {
                return node;
            };
            if !arrays.contains(&array) {
                return node;
            }
            let own = places.entry(array).or_default().entry(model.value(terms, index));
            let place =
                own.or_insert_with(|| Place { index, element: model.name(terms, node.positive()) });
            literals.push(terms.equal(index, place.index));
            place.element.negated_if(node.is_negated())
        })?;
        for own in places.into_values() {
            let indices: Vec<Term> = own.into_values().map(|place| place.index).collect();
            self.keep_apart(&indices)?;
        }
        Ok(true)
    }

    /// Says that `indices`, which are in the order of their values, all differ.
    fn keep_apart(&mut self, indices: &[Term]) -> Result<(), Stop> {
        for (position, &index) in indices.iter().enumerate().skip(1) {
            if self.terms.sort(index).is_numeric() {
                self.literals.push(self.terms.less(indices[position - 1], index));
                continue;
            }
            self.budget.spend(TERM_WORK * position as u64)?;
            self.literals
                .extend(indices[..position].iter().map(|&other| !self.terms.equal(other, index)));
        }
        Ok(())
    }
}
