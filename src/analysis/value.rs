//! Values as reports show them.

use std::fmt;

use crate::lustre::{self, Type, TypeId, Types};
use crate::term::Rational;

/// The exact value of a stream at one step. It displays as Lustre writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// An integer or a machine integer, in decimal; or the number of an abstract type's element.
    Integer(String),
    /// A real, as a decimal if it has a short one, and else as a fraction. An irrational one is `~`
    /// and a decimal near it. A float, as the shortest decimal that reads back as it, or as `inf`,
    /// `-inf` or `NaN`.
    Real(String),
    /// A value of an enumeration.
    Enumerator(String),
    /// A record's fields, by name.
    Record(Vec<(String, Value)>),
    /// A tuple's components.
    Tuple(Vec<Value>),
    /// An array's elements.
    Array(Vec<Value>),
    /// An array of VMT or BTOR2, which may have any number of elements.
    Table {
        /// Some indices, each with its element.
        places: Vec<(Value, Value)>,
        /// The element at every other index.
        fill: Box<Value>,
    },
}

impl Value {
    pub(crate) fn new(types: &Types, ty: TypeId, value: &lustre::Value) -> Value {
        let parts =
            value.parts().iter().zip(types.parts(ty)).map(|(part, ty)| Value::new(types, ty, part));
        match types.get(ty) {
            Type::Bool => Value::Bool(value.is_true()),
            Type::Real if value.has_irrational() => Value::Real(about(value.number())),
            Type::Real => Value::Real(real(value.number())),
            &Type::Float(format) => Value::Real(lustre::float_text(format, value)),
            Type::Enum { values, .. } => {
                Value::Enumerator(values[value.position(values.len()).unwrap_or(0)].clone())
            }
            Type::Record { fields, .. } => {
                Value::Record(fields.iter().map(|f| f.0.clone()).zip(parts).collect())
            }
            Type::Tuple(_) => Value::Tuple(parts.collect()),
            Type::Array(..) => Value::Array(parts.collect()),
            _ => Value::Integer(value.number().to_string()),
        }
    }

    /// The field, component or element at `position`.
    pub(crate) fn part(&self, position: usize) -> Option<&Value> {
        match self {
            Value::Record(fields) => fields.get(position).map(|field| &field.1),
            Value::Tuple(parts) | Value::Array(parts) => parts.get(position),
            _ => None,
        }
    }

    /// The numerator and the denominator of a real, in lowest terms.
    pub(crate) fn fraction(&self) -> Option<(String, String)> {
        let Value::Real(text) = self else { return None };
        let text = text.trim_start_matches('~');
        let quotient = match text.contains('/') {
            true => text.to_owned(),
            false => super::stimulus::number(text)?.to_string(),
        };
        let (numerator, denominator) = quotient.split_once('/').unwrap_or((&quotient, "1"));
        Some((numerator.to_owned(), denominator.to_owned()))
    }

    /// Its text, in which a real is an integer or a quotient of two.
    pub(crate) fn as_quotient(&self) -> String {
        match self.fraction() {
            Some((whole, denominator)) if denominator == "1" => whole,
            Some((numerator, denominator)) => format!("{numerator}/{denominator}"),
            None => self.to_string(),
        }
    }
}

/// An irrational near `number`, to twelve places, or to more if it is tiny.
fn about(number: &Rational) -> String {
    let places = 12 + (-3 * number.magnitude() / 10).clamp(0, 30) as usize;
    let scaled = &number.abs() * &Rational::from(10).power(places as u32);
    let rounded = (&scaled + &Rational::two_to(-1)).floor();
    format!("~{}", decimal(number.is_negative(), &rounded, places))
}

/// A decimal if `number` has one of at most twelve places, and else a fraction.
pub(super) fn real(number: &Rational) -> String {
    let mut scaled = number.abs();
    for places in 1..=12 {
        scaled *= &10.into();
        if scaled.is_integer() {
            return decimal(number.is_negative(), &scaled, places);
        }
    }
    number.to_string()
}

/// The natural number `digits`, with so many `places` after the point.
fn decimal(is_negative: bool, digits: &Rational, places: usize) -> String {
    let digits = format!("{:0>width$}", digits.to_string(), width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{}{whole}.{fraction}", if is_negative { "-" } else { "" })
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |parts: &[Value]| parts.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Value::Bool(truth) => write!(out, "{truth}"),
            Value::Integer(text) | Value::Real(text) | Value::Enumerator(text) => {
                out.write_str(text)
            }
            Value::Tuple(parts) => write!(out, "({})", list(parts)),
            Value::Array(parts) => write!(out, "[{}]", list(parts)),
            Value::Table { places, fill } => {
                let places: String =
                    places.iter().map(|(at, it)| format!("{at}: {it}, ")).collect();
                write!(out, "[{places}else: {fill}]")
            }
            Value::Record(fields) => {
                let fields: Vec<String> =
                    fields.iter().map(|(name, value)| format!("{name} = {value}")).collect();
                write!(out, "{{{}}}", fields.join("; "))
            }
        }
    }
}
