//! Arrays: reading, writing and constant arrays (McCarthy, 1962), and their values.
//!
//! A value is a *fill* and the finitely many places that differ from it. Each array has one such
//! form: the places are sorted, and the fill is the most frequent element, the least in a tie. Its
//! parts are the fill and then each index with its element; the default everywhere has no parts.

use std::collections::BTreeMap;

use super::{ArrayShape, Op, Rational, Rounding, Sort, Term, TermStore, Value};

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

/// An array written out.
#[derive(Clone)]
pub struct Table {
    pub fill: Value,
    pub places: BTreeMap<Value, Value>,
}

impl Table {
    /// The table of a value whose elements have the sort `element`.
    pub(crate) fn of(array: &Value, element: Sort) -> Table {
        let (fill, places) = layout(array, element);
        Table { fill, places: places.iter().map(|[at, it]| (at.clone(), it.clone())).collect() }
    }
}

fn layout(array: &Value, element: Sort) -> (Value, &[[Value; 2]]) {
    match array {
        Value::Compound(parts) if !parts.is_empty() => (parts[0].clone(), parts[1..].as_chunks().0),
        _ => (Value::default_of(element), &[]),
    }
}

impl TermStore {
    /// The sorts of the indices and elements of a term that is an array.
    pub(crate) fn shape(&self, term: Term) -> Option<ArrayShape> {
        if let Sort::Array(sort) = self.sort(term) { Some(self.array_shape(sort)) } else { None }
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
        let (fill, places) = layout(value, shape.element);
        let fill = self.constant(shape.element, fill);
        places.iter().fold(self.fill(sort, fill), |array, [index, element]| {
            let index = self.constant(shape.index, index.clone());
            let element = self.constant(shape.element, element.clone());
            self.store(array, index, element)
        })
    }

    /// The value of a node with the operator `op`, given those of its arguments.
    pub(super) fn evaluate_array(&self, op: ArrayOp, term: Term, args: &[Value]) -> Value {
        let array = if op == ArrayOp::Select { self.args(term)[0] } else { term };
        let shape = self.shape(array).expect("terms are well sorted");
        match op {
            ArrayOp::Select => {
                let (fill, places) = layout(&args[0], shape.element);
                let found = places.binary_search_by(|[index, _]| index.cmp(&args[1]));
                found.map_or(fill, |position| places[position][1].clone())
            }
            ArrayOp::Store => {
                let mut table = Table::of(&args[0], shape.element);
                table.places.insert(args[1].clone(), args[2].clone());
                self.array_value(shape, table)
            }
            ArrayOp::Fill => {
                self.array_value(shape, Table { fill: args[0].clone(), places: BTreeMap::new() })
            }
        }
    }

    /// The one form of the array that `table` describes.
    pub(crate) fn array_value(&self, shape: ArrayShape, table: Table) -> Value {
        let Table { mut fill, mut places } = table;
        if let Some(indices) = self.all_values(shape.index, 2 * places.len()) {
            let mut counts: BTreeMap<Value, usize> = BTreeMap::new();
            for index in indices {
                let element = places.entry(index).or_insert_with(|| fill.clone());
                *counts.entry(element.clone()).or_default() += 1;
            }
            let most_frequent = counts.into_iter().rev().max_by_key(|(_, count)| *count);
            fill = most_frequent.expect("no sort is empty").0;
        }
        places.retain(|_, element| *element != fill);
        if places.is_empty() && fill == Value::default_of(shape.element) {
            return Value::Compound([].into());
        }
        let parts = places.into_iter().flat_map(|(index, element)| [index, element]);
        Value::Compound([fill].into_iter().chain(parts).collect())
    }

    /// Every value of `sort`, if there are at most `most`.
    pub(crate) fn all_values(&self, sort: Sort, most: usize) -> Option<Vec<Value>> {
        let numbers = |low: i64, high: i64| {
            let fits = high.abs_diff(low) < most as u64;
            fits.then(|| (low..=high).map(|number| Value::Number(Rational::from(number))).collect())
        };
        match sort {
            Sort::Bool => (most >= 2).then(|| vec![Value::Bool(false), Value::Bool(true)]),
            Sort::BitVec(width @ ..63) => numbers(0, (1 << width) - 1),
            Sort::RoundingMode => numbers(0, Rounding::ALL.len() as i64 - 1),
            Sort::Float(format) => numbers(!format.infinity().to_i64()?, format.nan().to_i64()?),
            Sort::Array(sort) => {
                let shape = self.array_shape(sort);
                let elements = self.all_values(shape.element, most)?;
                let indices = self.all_values(shape.index, most)?;
                let count = elements.len().checked_pow(indices.len().try_into().ok()?);
                let array = |mut number: usize| {
                    let mut places = BTreeMap::new();
                    for index in &indices {
                        places.insert(index.clone(), elements[number % elements.len()].clone());
                        number /= elements.len();
                    }
                    self.array_value(shape, Table { fill: elements[0].clone(), places })
                };
                Some((0..count.filter(|&count| count <= most)?).map(array).collect())
            }
            _ => None,
        }
    }
}
