//! Which values belong to a sort, and how evidence writes them. This file is trusted.

use std::collections::BTreeMap;

use super::Graph;
use crate::term::{ArrayShape, Rational, Sort, Table, Value};

/// The parts of an array that is written `[3: 7, 4: 1, else: 0]`.
pub struct WrittenArray<'a> {
    /// Each index, with its element. Of two places with one index, the later counts.
    pub places: Vec<[&'a str; 2]>,
    /// The element at every other index.
    pub fill: &'a str,
}

impl<'a> WrittenArray<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let inside = text.strip_prefix('[')?.strip_suffix(']')?;
        let outermost = |separator: char| {
            let mut depth = 0;
            move |letter: char| {
                depth += i64::from(letter == '[') - i64::from(letter == ']');
                letter == separator && depth == 0
            }
        };
        let place = |entry: &'a str| {
            entry.split_once(outermost(':')).map(|(at, it)| [at.trim(), it.trim()])
        };
        let mut places: Vec<[&str; 2]> =
            inside.split(outermost(',')).map(place).collect::<Option<_>>()?;
        let ["else", fill] = places.pop()? else { return None };
        Some(WrittenArray { places, fill })
    }
}

impl Graph {
    /// Whether `value` is one of `sort`, and has the one form by which arrays are compared.
    pub(super) fn fits(&self, value: &Value, sort: Sort) -> bool {
        match (value, sort) {
            (Value::Compound(_), Sort::Array(sort)) => {
                let shape @ ArrayShape { index, element } = self.array_sorts.shape(sort);
                let table = Table::of(value, element);
                self.fits(&table.fill, element)
                    && table
                        .places
                        .iter()
                        .all(|(at, it)| self.fits(at, index) && self.fits(it, element))
                    && self.array_sorts.value(shape, table) == *value
            }
            (Value::Bool(_), Sort::Bool) | (Value::Number(_), Sort::Real) => true,
            (Value::Number(number), Sort::Int) => number.is_integer(),
            (Value::Number(number), Sort::BitVec(width)) => {
                number.is_integer()
                    && (Rational::ZERO..Rational::power_of_two(width)).contains(number)
            }
            _ => false,
        }
    }

    /// The value of `sort` that `text` gives: `true`, `false`, a fraction or a [`WrittenArray`].
    pub fn parse_value(&self, sort: Sort, text: &str) -> Option<Value> {
        let value = match self.array_sorts.shape_of(sort) {
            Some(shape) => {
                let written = WrittenArray::parse(text)?;
                let mut places = BTreeMap::new();
                for [at, it] in written.places {
                    places.insert(
                        self.parse_value(shape.index, at)?,
                        self.parse_value(shape.element, it)?,
                    );
                }
                let fill = self.parse_value(shape.element, written.fill)?;
                self.array_sorts.value(shape, Table { fill, places })
            }
            None if sort == Sort::Bool => Value::Bool(text.parse().ok()?),
            None => {
                let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
                Value::Number(
                    &Rational::from_decimal(numerator)? / &Rational::from_decimal(denominator)?,
                )
            }
        };
        self.fits(&value, sort).then_some(value)
    }
}
