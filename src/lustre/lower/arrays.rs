//! Lowering of the operators on arrays, in cells or whole (see `layout`).

use std::ops::Range;

use super::operators::Terms;
use super::tables::Lookup;
use super::{Lowering, Scalars};
use crate::guard::Fallible;
use crate::lustre::layout::Leaf;
use crate::lustre::program::Expr;
use crate::lustre::types::{Type, TypeId};
use crate::term::{Sort, Term};

/// The longest array in which an index is compared with each position in turn. In a longer one it
/// is found by bisection, so that a range of indices is one condition, and a table's bounds show.
const LONGEST_SCANNED: usize = 32;

impl Lowering<'_> {
    pub(super) fn leaves(&self, ty: TypeId) -> Vec<Leaf> {
        self.out.layout.leaves(&self.program.types, ty)
    }

    pub(super) fn width(&self, ty: TypeId) -> usize {
        self.out.layout.width(&self.program.types, ty)
    }

    pub(super) fn sort_of_leaf(&mut self, leaf: Leaf) -> Sort {
        let scalar = self.sort(leaf.scalar);
        if leaf.length.is_some() {
            self.out.system.terms.array_sort(Sort::Int, scalar)
        } else {
            scalar
        }
    }

    fn length(&self, array: TypeId) -> usize {
        self.program.types.arity(array).expect("expressions are well typed")
    }

    /// The condition `index = position`.
    fn points_at(&mut self, index: Term, position: usize) -> Term {
        let terms = &mut self.out.system.terms;
        let position = terms.integer(position as i64);
        terms.equal(index, position)
    }

    /// The condition `index < position`.
    fn is_below(&mut self, index: Term, position: usize) -> Term {
        let terms = &mut self.out.system.terms;
        let position = terms.integer(position as i64);
        terms.less(index, position)
    }

    fn is_within(&mut self, index: Term, length: usize) -> Term {
        let [is_negative, is_below] = [0, length].map(|end| self.is_below(index, end));
        self.out.system.terms.and(!is_negative, is_below)
    }

    /// A whole array of these `cells`. Out of range it has the first, as it has in the checker.
    pub(super) fn whole_array(&mut self, expr: &Expr, cells: Terms) -> Fallible<Scalars> {
        let leaves = self.leaves(expr.ty);
        let mut arrays = Terms::new();
        for (scalar, &leaf) in leaves.iter().enumerate() {
            let sort = self.sort_of_leaf(leaf);
            let terms = &mut self.out.system.terms;
            let mut array = terms.fill(sort, cells[scalar]);
            for (element, position) in cells.chunks(leaves.len()).zip(0..) {
                if element[scalar] != cells[scalar] {
                    let index = terms.integer(position);
                    array = terms.store(array, index, element[scalar]);
                }
            }
            arrays.push(array);
        }
        let cells = self.store(cells)?;
        let whole = self.store(arrays)?;
        self.cells.insert(whole.range(), cells);
        Ok(whole)
    }

    /// The value at `index` of an `array` of such a `scalar`.
    fn scalar_at(&mut self, array: Term, scalar: TypeId, index: Term) -> Term {
        let stored = self.out.system.terms.select(array, index);
        let Type::Enum { values, .. } = self.program.types.get(scalar) else { return stored };
        let is_value = self.is_within(stored, values.len());
        let first = self.out.system.terms.integer(0);
        self.out.system.terms.ite(is_value, stored, first)
    }

    /// The element at `index` of a whole array.
    pub(super) fn read(&mut self, ty: TypeId, array: Scalars, index: Term) -> Fallible<Scalars> {
        let parts = array.range().zip(self.leaves(ty));
        let element: Terms =
            parts.map(|(at, leaf)| self.scalar_at(self.pool[at], leaf.scalar, index)).collect();
        self.store(element)
    }

    /// That two terms of this `leaf` are equal. Whole arrays are if they agree in range. Equality
    /// everywhere adds nothing to that, but is soon shown.
    pub(super) fn agree(&mut self, a: Term, b: Term, leaf: Leaf) -> Fallible<Term> {
        let everywhere = self.out.system.terms.equal(a, b);
        let Some(length) = leaf.length else { return Ok(everywhere) };
        self.guard.budget.spend(100 * length as u64)?;
        let agree_at = |position: i64| {
            let index = self.out.system.terms.integer(position);
            let [x, y] = [a, b].map(|array| self.scalar_at(array, leaf.scalar, index));
            self.out.system.terms.equal(x, y)
        };
        let cells: Vec<Term> = (0..length as i64).map(agree_at).collect();
        let in_range = self.out.system.terms.all(cells);
        Ok(self.out.system.terms.or(everywhere, in_range))
    }

    #[inline(never)]
    pub(super) fn index(&mut self, instance: usize, expr: &Expr, ty: TypeId) -> Fallible<Scalars> {
        let array = self.expr(instance, expr.args[0])?;
        let index = self.scalar(instance, expr.args[1])?;
        let outside = self.expr(instance, expr.args[2])?;
        let length = self.length(ty);
        let width = self.width(expr.ty);
        if length <= LONGEST_SCANNED {
            return (0..length).rev().try_fold(outside, |rest, position| {
                let here = self.points_at(index, position);
                let start = array.range().start + position * width;
                self.select(here, start..start + width, rest.range())
            });
        }
        let cells = if self.out.layout.is_whole(ty) {
            self.cells.get(&array.range()).copied()
        } else {
            Some(array)
        };
        let element = match cells {
            Some(cells) => self.look_up(cells, width, index, length)?,
            None => self.read(ty, array, index)?,
        };
        let is_within = self.is_within(index, length);
        self.select(is_within, element.range(), outside.range())
    }

    /// The element at `index` of a table, which has `width` of the `cells` for each.
    fn look_up(
        &mut self,
        cells: Scalars,
        width: usize,
        index: Term,
        length: usize,
    ) -> Fallible<Scalars> {
        let element = self.bisect(cells, width, index, 0..length)?;
        let is_long = length as u64 >= self.guard.budget.tuning().table_least_length;
        if let Some(lookups) = self.lookups.as_mut().filter(|_| is_long) {
            for (scalar, &result) in self.pool[element.range()].iter().enumerate() {
                let column = self.pool[cells.range()][scalar..].iter().step_by(width);
                lookups.push(Lookup { entries: column.copied().collect(), index, result });
            }
        }
        Ok(element)
    }

    /// The element at `index`, if that is among `positions`.
    fn bisect(
        &mut self,
        cells: Scalars,
        width: usize,
        index: Term,
        positions: Range<usize>,
    ) -> Fallible<Scalars> {
        if positions.len() == 1 {
            let start = cells.start + (positions.start * width) as u32;
            return Ok(Scalars { start, end: start + width as u32 });
        }
        let middle = positions.start.midpoint(positions.end);
        let low = self.bisect(cells, width, index, positions.start..middle)?;
        let high = self.bisect(cells, width, index, middle..positions.end)?;
        let is_low = self.is_below(index, middle);
        self.select(is_low, low.range(), high.range())
    }

    #[inline(never)]
    pub(super) fn update(&mut self, instance: usize, expr: &Expr) -> Fallible<Scalars> {
        let array = self.expr(instance, expr.args[0])?.range();
        let index = self.scalar(instance, expr.args[1])?;
        let element = self.expr(instance, expr.args[2])?.range();
        if self.out.layout.is_whole(expr.ty) {
            let terms = &mut self.out.system.terms;
            let write = |(array, element): (usize, usize)| {
                terms.store(self.pool[array], index, self.pool[element])
            };
            let written: Terms = array.clone().zip(element).map(write).collect();
            let written = self.store(written)?;
            let is_within = self.is_within(index, self.length(expr.ty));
            return self.select(is_within, written.range(), array);
        }
        let start = self.pool.len() as u32;
        for (position, old) in array.step_by(element.len().max(1)).enumerate() {
            let here = self.points_at(index, position);
            self.select(here, element.clone(), old..old + element.len())?;
        }
        Ok(Scalars { start, end: self.pool.len() as u32 })
    }
}
