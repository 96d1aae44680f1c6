//! BTOR2's arrays. A small one is a variable for each index, and a large one is held *whole*, as
//! one array of the graph.
//!
//! Register files and FIFOs are small, and IC3 learns most about them cell by cell. A cell's
//! variable is named after its array, a space, and its index in brackets; no symbol has a space.

use super::lines::{Line, Word};
use super::{Entry, Reader, operators, sort_of};
use crate::guard::{Fallible, refuse};
use crate::problem::{Expr, Op, Role};
use crate::term::{Rational, Sort};

/// The most bits of the index of an array that has cells. Certificates depend on it.
const WIDEST_CELL_INDEX: u32 = 6;

/// The widths of an array's indices and elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    index: u32,
    element: u32,
}

impl Shape {
    fn is_whole(self) -> bool {
        self.index > WIDEST_CELL_INDEX
    }
}

#[derive(Clone)]
pub struct Array {
    shape: Shape,
    /// By index; or the one array, if it is whole.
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
        Ok(Entry::ArraySort(Shape { index, element: self.width(line)? }))
    }

    /// The sort of each of the `cells` of an array.
    fn cell_sort(&mut self, shape: Shape) -> Sort {
        match shape.is_whole() {
            true => {
                self.problem.graph.array_sorts.sort(sort_of(shape.index), sort_of(shape.element))
            }
            false => sort_of(shape.element),
        }
    }

    /// The `cells` of the array that has `element` everywhere; `None` if its sort does not suit.
    fn filled(&mut self, shape: Shape, element: Expr) -> Option<Vec<Expr>> {
        let sort = self.cell_sort(shape);
        Some(match shape.is_whole() {
            true => vec![self.problem.graph.checked(Op::Fill(sort), &[element])?],
            false => vec![element; 1 << shape.index],
        })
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
            ("output", Some(Entry::Array(_)), _) => {
                line.next();
                return Ok(Some(Entry::Statement));
            }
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
                    _ => {
                        let element = self.operand(line)?;
                        let Some(cells) = self.filled(shape, element) else { return misfit() };
                        Array { shape, cells }
                    }
                };
                if state.shape != shape || value.shape != shape {
                    return misfit();
                }
                let sort = self.cell_sort(shape);
                for (&cell, &value) in state.cells.iter().zip(&value.cells) {
                    self.assign(keyword, sort, cell, value)?;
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
        let sort = self.cell_sort(shape);
        if shape.is_whole() {
            return vec![self.declare(name.clone(), &name, sort, role)];
        }
        let bits = shape.index as usize;
        let cell = |index: usize| {
            let own = format!("{name} [{index:0bits$b}]");
            self.declare(own, &format!("{name}[{index}]"), sort, role)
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
        if shape.is_whole() {
            return Ok(Some(vec![graph.make(Op::Store, &[array.cells[0], index, element])]));
        }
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
        if shape.is_whole() {
            return Ok(Some(graph.make(Op::Select, &[cells[0], index])));
        }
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
