//! The meaning of Lustre's operators on arrays, in cells or whole (see `lustre/layout`).
//!
//! No index out of range is observed in a whole array, and the words in it are unsigned.

use std::ops::Range;

use super::{Scalars, Translator};
use crate::cert::logic::{Node, Op, Sort, Word};
use crate::cert::operators::fitted;
use crate::guard::Fallible;
use crate::lustre::TypeId;
use crate::lustre::layout::Leaf;

impl Translator<'_> {
    pub(super) fn leaves(&self, ty: TypeId) -> Vec<Leaf> {
        self.layout.leaves(&self.names.program.types, ty)
    }

    pub(super) fn sort_of_leaf(&mut self, leaf: Leaf) -> Sort {
        let element = match (self.sort(leaf.scalar), leaf.length) {
            (scalar, None) => return scalar,
            (Sort::Word(word), _) => Sort::Word(Word { signed: false, ..word }),
            (scalar, _) => scalar,
        };
        self.out.system.logic.array_sort(Sort::Int, element)
    }

    fn length(&self, array: TypeId) -> usize {
        self.names.program.types.arity(array).expect("the core is well typed")
    }

    fn on_arrays(&mut self, op: Op, args: &[Node]) -> Node {
        self.out.system.logic.on_arrays(op, args).expect("the core is well typed")
    }

    /// The condition `index < position`.
    fn is_below(&mut self, index: Node, position: usize) -> Node {
        let position = self.out.system.logic.integer(position);
        self.out.system.logic.less(index, position)
    }

    fn is_within(&mut self, index: Node, array: TypeId) -> Node {
        let [is_negative, is_below] = [0, self.length(array)].map(|end| self.is_below(index, end));
        self.out.system.logic.without(is_below, is_negative)
    }

    /// The whole array of these `elements`. Out of range it has the first.
    pub(super) fn whole_array(&mut self, ty: TypeId, elements: &[Scalars]) -> Fallible<Vec<Node>> {
        let mut arrays = Vec::new();
        for (scalar, leaf) in self.leaves(ty).into_iter().enumerate() {
            self.guard.budget.spend(50 * elements.len() as u64)?;
            let sort = self.sort_of_leaf(leaf);
            let fill = elements[0][scalar];
            let mut array = self.on_arrays(Op::Fill(sort), &[fill]);
            for (position, element) in
                elements.iter().enumerate().filter(|(_, own)| own[scalar] != fill)
            {
                let index = self.out.system.logic.integer(position);
                array = self.on_arrays(Op::Store, &[array, index, element[scalar]]);
            }
            arrays.push(array);
        }
        Ok(arrays)
    }

    /// The element at `index` of a whole array.
    pub(super) fn read(&mut self, ty: TypeId, array: &[Node], index: Node) -> Vec<Node> {
        let leaves = self.leaves(ty);
        array.iter().zip(leaves).map(|(&array, leaf)| self.scalar_at(array, leaf, index)).collect()
    }

    /// The value at `index` of the `array` for this `leaf`.
    fn scalar_at(&mut self, array: Node, leaf: Leaf, index: Node) -> Node {
        let sort = self.sort(leaf.scalar);
        let stored = self.on_arrays(Op::Select, &[array, index]);
        let is_value = self.belongs(stored, Leaf { length: None, ..leaf });
        let logic = &mut self.out.system.logic;
        let [value, first] = [fitted(logic, sort, stored), logic.default_like(stored)];
        logic.choose(is_value, value, first)
    }

    /// That two values are equal. Whole arrays are if they agree in range, as they do if they agree
    /// everywhere.
    pub(super) fn agree(&mut self, ty: TypeId, a: &[Node], b: &[Node]) -> Fallible<Node> {
        let mut conditions = Vec::new();
        for ((&a, &b), leaf) in a.iter().zip(b).zip(self.leaves(ty)) {
            let mut ways = vec![self.out.system.logic.equal(a, b)];
            if let Some(length) = leaf.length {
                self.guard.budget.spend(200 * length as u64)?;
                let agree_at = |position: usize| {
                    let index = self.out.system.logic.integer(position);
                    let [x, y] = [a, b].map(|array| self.scalar_at(array, leaf, index));
                    self.out.system.logic.equal(x, y)
                };
                let cells: Vec<Node> = (0..length).map(agree_at).collect();
                ways.push(self.out.system.logic.all(cells));
            }
            conditions.push(self.out.system.logic.any(ways));
        }
        Ok(self.out.system.logic.all(conditions))
    }

    /// The element at `index`, or `outside` if that is out of range.
    pub(super) fn index(
        &mut self,
        ty: TypeId,
        array: &[Node],
        index: Node,
        outside: &[Node],
    ) -> Fallible<Vec<Node>> {
        self.guard.budget.spend(50 * array.len() as u64)?;
        let element = match self.length(ty) {
            0 => return Ok(outside.to_vec()),
            _ if self.layout.is_whole(ty) => self.read(ty, array, index),
            length => self.bisect(array, outside.len(), index, 0..length),
        };
        let is_within = self.is_within(index, ty);
        Ok(self.select(is_within, &element, outside))
    }

    /// The element at `index`, if that is among `positions`. Each has `width` of the `cells`.
    fn bisect(
        &mut self,
        cells: &[Node],
        width: usize,
        index: Node,
        positions: Range<usize>,
    ) -> Vec<Node> {
        if positions.len() == 1 {
            return cells[positions.start * width..][..width].to_vec();
        }
        let middle = positions.start.midpoint(positions.end);
        let low = self.bisect(cells, width, index, positions.start..middle);
        let high = self.bisect(cells, width, index, middle..positions.end);
        let is_low = self.is_below(index, middle);
        self.select(is_low, &low, &high)
    }

    /// `array`, with `element` at `index` if that is in range.
    pub(super) fn update(
        &mut self,
        ty: TypeId,
        array: &[Node],
        index: Node,
        element: &[Node],
    ) -> Fallible<Vec<Node>> {
        self.guard.budget.spend(50 * array.len() as u64)?;
        if self.layout.is_whole(ty) {
            let write = |(&array, &scalar): (&Node, &Node)| {
                self.on_arrays(Op::Store, &[array, index, scalar])
            };
            let written: Vec<Node> = array.iter().zip(element).map(write).collect();
            let is_within = self.is_within(index, ty);
            return Ok(self.select(is_within, &written, array));
        }
        let mut result = Vec::new();
        for (position, old) in array.chunks(element.len().max(1)).enumerate() {
            let position = self.out.system.logic.integer(position);
            let is_here = self.out.system.logic.equal(index, position);
            result.extend(self.select(is_here, element, old));
        }
        Ok(result)
    }
}
