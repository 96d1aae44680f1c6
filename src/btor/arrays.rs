//! BTOR2's arrays, as one cell for each index.
//!
//! The memories of hardware are small, and IC3 learns most about them cell by cell. A cell's
//! variable is named after its array, a space, and its index in brackets; no symbol has a space.

use super::lines::{Line, Word};
use super::{Entry, Reader, operators, sort_of};
use crate::guard::{Fallible, refuse};
use crate::problem::{Expr, Op, Role};
use crate::term::Rational;

/// The most bits of an index.
const WIDEST_INDEX: u32 = 12;

/// The widths of an array's indices and elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    index: u32,
    element: u32,
}

#[derive(Clone)]
pub struct Array {
    shape: Shape,
    cells: Vec<Expr>,
}

impl Reader<'_> {
    /// What follows `sort array`.
    pub(super) fn array_sort(&self, keyword: Word, line: &mut Line) -> Fallible<Entry> {
        if self.next_entry(line).is_some_and(|entry| matches!(entry, Entry::ArraySort(_))) {
            return refuse(keyword.span, "arrays cannot be indexed by arrays");
        }
        let index = self.width(line)?;
        if self.next_entry(line).is_some_and(|entry| matches!(entry, Entry::ArraySort(_))) {
            return refuse(keyword.span, "arrays of arrays are not supported");
        }
        if index > WIDEST_INDEX {
            let cause =
                format!("arrays with more than {WIDEST_INDEX} bits of index are not supported");
            return refuse(keyword.span, cause);
        }
        Ok(Entry::ArraySort(Shape { index, element: self.width(line)? }))
    }

    /// What the next word of `line` refers to.
    fn next_entry(&self, line: &Line) -> Option<Entry> {
        self.entries.get(&line.peek()?.number().ok()?).copied()
    }

    /// The rest of a line that gives or takes arrays; `None` for any other, of which nothing is read.
    pub(super) fn array_entry(
        &mut self,
        id: u64,
        keyword: Word,
        line: &mut Line,
    ) -> Fallible<Option<Entry>> {
        let misfit = || refuse(keyword.span, format!("the sorts do not suit `{}`", keyword.text));
        let mut rest = line.clone();
        rest.next();
        let shape = match (keyword.text, self.next_entry(line), self.next_entry(&rest)) {
            // What follows these is no line number.
            ("sort" | "justice", ..) => return Ok(None),
            (_, Some(Entry::ArraySort(shape)), _) => shape,
            ("read" | "eq" | "neq", _, Some(Entry::Array(_))) => {
                let sort = sort_of(self.width(line)?);
                let result = self.scalar_of_arrays(keyword, line)?;
                let result = result.filter(|&result| self.problem.graph.sort(result) == sort);
                return result.map_or_else(misfit, |result| Ok(Some(Entry::Node(result))));
            }
            ("read" | "write", ..) => return misfit(),
            _ => return Ok(None),
        };
        line.next();
        let cells = match keyword.text {
            "input" => Some(self.cells(id, Role::Input, shape, line)),
            "state" => Some(self.cells(id, Role::State, shape, line)),
            "write" => self.write(shape, line)?,
            "ite" => {
                let condition = self.condition(line)?;
                let [a, b] = [self.array(line)?, self.array(line)?];
                let choose = |(&a, &b)| self.problem.graph.checked(Op::If, &[condition, a, b]);
                let cells: Option<Vec<Expr>> = a.cells.iter().zip(&b.cells).map(choose).collect();
                cells.filter(|_| a.shape == shape && b.shape == shape)
            }
            "init" | "next" => {
                let state = self.array(line)?;
                // One element stands for an array that has it everywhere.
                let value = match self.next_entry(line) {
                    Some(Entry::Array(_)) => self.array(line)?,
                    _ => Array { shape, cells: vec![self.operand(line)?; 1 << shape.index] },
                };
                if state.shape != shape || value.shape != shape {
                    return misfit();
                }
                for (&cell, &value) in state.cells.iter().zip(&value.cells) {
                    self.assign(keyword, sort_of(shape.element), cell, value)?;
                }
                return Ok(Some(Entry::Statement));
            }
            _ => None,
        };
        let Some(cells) = cells else { return misfit() };
        self.arrays.push(Array { shape, cells });
        Ok(Some(Entry::Array(self.arrays.len() - 1)))
    }

    fn array(&self, line: &mut Line) -> Fallible<Array> {
        let word = line.take("an array")?;
        match self.entries.get(&word.number()?) {
            Some(&Entry::Array(position)) => Ok(self.arrays[position].clone()),
            _ => refuse(word.span, format!("no earlier line {} defines an array", word.text)),
        }
    }

    fn cells(&mut self, id: u64, role: Role, shape: Shape, line: &Line) -> Vec<Expr> {
        let name = self.new_name(id, role, line);
        let bits = shape.index as usize;
        let cell = |index: usize| {
            let own = format!("{name} [{index:0bits$b}]");
            let position = self.problem.graph.declare(own, sort_of(shape.element), role);
            let value = self.problem.graph.make(Op::Variable(position), &[]);
            self.show(&format!("{name}[{index}]"), value, role == Role::Input);
            value
        };
        (0..1 << shape.index).map(cell).collect()
    }

    /// An operand that has this width; `None` for another.
    fn operand_of_width(&mut self, width: u32, line: &mut Line) -> Fallible<Option<Expr>> {
        let operand = self.operand(line)?;
        Ok((self.problem.graph.sort(operand) == sort_of(width)).then_some(operand))
    }

    fn write(&mut self, shape: Shape, line: &mut Line) -> Fallible<Option<Vec<Expr>>> {
        let array = self.array(line)?;
        let index = self.operand_of_width(shape.index, line)?;
        let element = self.operand_of_width(shape.element, line)?;
        let (Some(index), Some(element), true) = (index, element, array.shape == shape) else {
            return Ok(None);
        };
        let graph = &mut self.problem.graph;
        let cell = |(position, old): (i64, Expr)| {
            let place = match shape.index {
                1 => graph.truth(position == 1),
                width => graph.number(sort_of(width), Rational::from(position)),
            };
            let is_written = graph.equal(index, place);
            graph.choose(is_written, element, old)
        };
        Ok(Some((0..).zip(array.cells).map(cell).collect()))
    }

    /// A read or a comparison; `None` if the sorts do not suit it.
    fn scalar_of_arrays(&mut self, keyword: Word, line: &mut Line) -> Fallible<Option<Expr>> {
        let Array { shape, mut cells } = self.array(line)?;
        if keyword.text != "read" {
            let other = Some(self.array(line)?).filter(|other| other.shape == shape);
            let Some(other) = other else { return Ok(None) };
            let graph = &mut self.problem.graph;
            let same: Vec<Expr> =
                cells.iter().zip(other.cells).map(|(&a, b)| graph.equal(a, b)).collect();
            let all = graph.make(Op::And, &same);
            return Ok(Some(if keyword.text == "eq" { all } else { graph.not(all) }));
        }
        let Some(index) = self.operand_of_width(shape.index, line)? else { return Ok(None) };
        let graph = &mut self.problem.graph;
        // Each bit of the index, from the lowest, halves the cells.
        for position in 0..shape.index {
            let Some(bit) = operators::apply(graph, "slice", &[index], &[position; 2]) else {
                return Ok(None);
            };
            cells = cells.chunks(2).map(|pair| graph.choose(bit, pair[1], pair[0])).collect();
        }
        Ok(Some(cells[0]))
    }
}
