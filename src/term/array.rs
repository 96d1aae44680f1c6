//! Constructors for arrays: reading, writing and constant arrays (McCarthy, 1962).

use super::{ArrayShape, Op, Sort, Table, Term, TermStore, Value};

/// A read looks past at most so many writes to other places, so that building stays linear.
const MOST_SKIPPED_WRITES: usize = 4096;

/// An operation on arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArrayOp {
    /// The element of an array at an index.
    Select,
    /// An array, but at an index with a new element.
    Store,
    /// The array that has its argument everywhere.
    Fill,
}

impl TermStore {
    /// Whether a sort of arrays has been made.
    pub(crate) fn has_arrays(&self) -> bool {
        !self.array_sorts.all().is_empty()
    }

    /// Whether any of `roots` is or contains an array.
    pub(crate) fn uses_arrays(&self, roots: impl IntoIterator<Item = Term>) -> bool {
        self.has_arrays() && self.subterms(roots).into_iter().any(|node| self.shape(node).is_some())
    }

    /// Whether the node of `term` is an application of `op`.
    pub(crate) fn is_array_op(&self, term: Term, op: ArrayOp) -> bool {
        self.op(term) == Op::Array(op)
    }

    /// The sorts of the indices and elements of a term that is an array.
    pub(crate) fn shape(&self, term: Term) -> Option<ArrayShape> {
        self.array_sorts.shape_of(self.sort(term))
    }

    /// Whether a sort is built on a declared one, to which SMT-LIB allows any number of elements.
    pub(crate) fn has_unknown_size(&self, sort: Sort) -> bool {
        match self.array_sorts.shape_of(sort) {
            Some(ArrayShape { index, element }) => {
                self.has_unknown_size(index) || self.has_unknown_size(element)
            }
            None => matches!(sort, Sort::Opaque(_)),
        }
    }

    /// `array[index]`.
    pub(crate) fn select(&mut self, mut array: Term, index: Term) -> Term {
        for _ in 0..MOST_SKIPPED_WRITES {
            match (self.op(array), self.args(array)) {
                (Op::Array(ArrayOp::Fill), &[element]) => return element,
                (Op::Array(ArrayOp::Store), &[_, place, element]) if place == index => {
                    return element;
                }
                (Op::Array(ArrayOp::Store), &[older, place, _]) if self.differ(place, index) => {
                    array = older;
                }
                _ => break,
            }
        }
        let shape = self.shape(array).expect("terms are well sorted");
        self.intern(Op::Array(ArrayOp::Select), shape.element, &[array, index], &[])
    }

    /// Whether two distinct terms are plainly never equal.
    fn differ(&self, a: Term, b: Term) -> bool {
        match self.sort(a) {
            Sort::Bool => a == !b,
            Sort::Int | Sort::Real => {
                self.args(a).len() <= 2 && self.args(b).len() <= 2 && {
                    let difference = self.difference(a, b);
                    difference.is_constant() && !difference.constant.is_zero()
                }
            }
            _ => self.op(a) == Op::Constant && self.op(b) == Op::Constant,
        }
    }

    /// `array`, but with `element` at `index`.
    pub(crate) fn store(&mut self, mut array: Term, index: Term, element: Term) -> Term {
        if self.op(array) == Op::Array(ArrayOp::Store) && self.args(array)[1] == index {
            array = self.args(array)[0];
        }
        let is_read = !element.is_negated() && self.op(element) == Op::Array(ArrayOp::Select);
        let is_fill = self.op(array) == Op::Array(ArrayOp::Fill) && self.args(array)[0] == element;
        if is_fill || is_read && self.args(element) == [array, index] {
            return array;
        }
        self.intern(Op::Array(ArrayOp::Store), self.sort(array), &[array, index, element], &[])
    }

    /// The array of `sort` that has `element` everywhere.
    pub(crate) fn fill(&mut self, sort: Sort, element: Term) -> Term {
        self.intern(Op::Array(ArrayOp::Fill), sort, &[element], &[])
    }

    /// `op` applied to its arguments, with a result of `sort`.
    pub(super) fn array_op(&mut self, op: ArrayOp, sort: Sort, args: &[Term]) -> Term {
        match op {
            ArrayOp::Select => self.select(args[0], args[1]),
            ArrayOp::Store => self.store(args[0], args[1], args[2]),
            ArrayOp::Fill => self.fill(sort, args[0]),
        }
    }

    /// The term for a value of a `sort` of arrays.
    pub(super) fn array_constant(&mut self, sort: Sort, value: &Value) -> Term {
        let Sort::Array(array_sort) = sort else { unreachable!("only arrays are compound") };
        let shape = self.array_shape(array_sort);
        let Table { fill, places } = Table::of(value, shape.element);
        let fill = self.constant(shape.element, fill);
        places.into_iter().fold(self.fill(sort, fill), |array, (index, element)| {
            let index = self.constant(shape.index, index);
            let element = self.constant(shape.element, element);
            self.store(array, index, element)
        })
    }

    /// The value of a node with the operator `op`, given those of its arguments.
    pub(super) fn evaluate_array(&self, op: ArrayOp, term: Term, args: &[Value]) -> Value {
        let array = if op == ArrayOp::Select { self.args(term)[0] } else { term };
        let shape = self.shape(array).expect("terms are well sorted");
        self.array_sorts.evaluate(op, shape, args)
    }
}
