//! The sorts of arrays, their values, and the operations on those. Nothing here knows of terms.
//!
//! A value is a *fill* and the finitely many places that differ from it. Each array has one such
//! form: the places are sorted, and the fill is the most frequent element, the least in a tie. Its
//! parts are the fill and then each index with its element; the default everywhere has no parts.

use std::collections::BTreeMap;

use super::{ArrayOp, Rational, Rounding, Sort, Value};

/// A sort of arrays. Sorts that are made of others are interned, so that a [`Sort`] stays one
/// word, and equal sorts have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArraySort(u32);

/// What an [`ArraySort`] is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayShape {
    /// The sort of the indices.
    pub index: Sort,
    /// The sort of the elements.
    pub element: Sort,
}

/// The sorts of arrays that have been made, each after its parts.
#[derive(Clone, Default)]
pub struct ArraySorts(Vec<ArrayShape>);

/// An array written out.
#[derive(Clone)]
pub struct Table {
    pub fill: Value,
    pub places: BTreeMap<Value, Value>,
}

impl Table {
    /// The table of a value whose elements have the sort `element`.
    pub fn of(array: &Value, element: Sort) -> Table {
        let (fill, places) = layout(array, element);
        Table { fill, places: places.iter().map(|[at, it]| (at.clone(), it.clone())).collect() }
    }

    /// The element at `index` of a value whose elements have the sort `element`.
    pub fn read(array: &Value, element: Sort, index: &Value) -> Value {
        let (fill, places) = layout(array, element);
        let found = places.binary_search_by(|[own, _]| own.cmp(index));
        found.map_or(fill, |position| places[position][1].clone())
    }
}

fn layout(array: &Value, element: Sort) -> (Value, &[[Value; 2]]) {
    match array {
        Value::Compound(parts) if !parts.is_empty() => (parts[0].clone(), parts[1..].as_chunks().0),
        _ => (Value::default_of(element), &[]),
    }
}

impl ArraySorts {
    /// The sort of arrays from `index` to `element`.
    pub fn sort(&mut self, index: Sort, element: Sort) -> Sort {
        let shape = ArrayShape { index, element };
        let position = self.0.iter().position(|known| *known == shape).unwrap_or_else(|| {
            self.0.push(shape);
            self.0.len() - 1
        });
        Sort::Array(ArraySort(position as u32))
    }

    pub fn shape(&self, sort: ArraySort) -> ArrayShape {
        self.0[sort.0 as usize]
    }

    /// What `sort` is made of, if it is one of arrays.
    pub fn shape_of(&self, sort: Sort) -> Option<ArrayShape> {
        if let Sort::Array(sort) = sort { Some(self.shape(sort)) } else { None }
    }

    pub fn all(&self) -> &[ArrayShape] {
        &self.0
    }

    /// The result of `op` on `args`, where the array that it takes or gives has this `shape`.
    pub fn evaluate(&self, op: ArrayOp, shape: ArrayShape, args: &[Value]) -> Value {
        match op {
            ArrayOp::Select => Table::read(&args[0], shape.element, &args[1]),
            ArrayOp::Store => {
                let mut table = Table::of(&args[0], shape.element);
                table.places.insert(args[1].clone(), args[2].clone());
                self.value(shape, table)
            }
            ArrayOp::Fill => {
                self.value(shape, Table { fill: args[0].clone(), places: BTreeMap::new() })
            }
        }
    }

    /// A value as evidence has it: `true`, `false`, a fraction, or `[3: 7, 4: 1, else: 0]`.
    pub fn text(&self, sort: Sort, value: &Value) -> String {
        match (self.shape_of(sort), value) {
            (Some(ArrayShape { index, element }), _) => {
                let Table { fill, places } = Table::of(value, element);
                let place =
                    |(at, it)| format!("{}: {}, ", self.text(index, at), self.text(element, it));
                let places: String = places.iter().map(place).collect();
                format!("[{places}else: {}]", self.text(element, &fill))
            }
            (None, Value::Bool(truth)) => truth.to_string(),
            (None, number) => number.number().to_big().to_string(),
        }
    }

    /// The one form of the array that `table` describes.
    pub fn value(&self, shape: ArrayShape, table: Table) -> Value {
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
    pub fn all_values(&self, sort: Sort, most: usize) -> Option<Vec<Value>> {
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
                let shape = self.shape(sort);
                let elements = self.all_values(shape.element, most)?;
                let indices = self.all_values(shape.index, most)?;
                let count = elements.len().checked_pow(indices.len().try_into().ok()?);
                let array = |mut number: usize| {
                    let mut places = BTreeMap::new();
                    for index in &indices {
                        places.insert(index.clone(), elements[number % elements.len()].clone());
                        number /= elements.len();
                    }
                    self.value(shape, Table { fill: elements[0].clone(), places })
                };
                Some((0..count.filter(|&count| count <= most)?).map(array).collect())
            }
            _ => None,
        }
    }
}
