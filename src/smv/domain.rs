//! The types of scalar variables.

use super::ast::Name;
use super::build::Builder;
use crate::problem::{Expr, Notation};
use crate::term::{Rational, Sort, Value};

/// The values that a variable can take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Domain {
    Boolean,
    Integer,
    Real,
    /// The integers from the first to the second.
    Range(i64, i64),
    /// These integers, in rising order.
    Integers(Vec<i64>),
    /// Symbols, perhaps with some integers among them. A term holds a position in this list.
    Symbols(Vec<Name>),
    Word {
        width: u32,
        is_signed: bool,
    },
}

impl Domain {
    pub fn sort(&self) -> Sort {
        match *self {
            Domain::Boolean => Sort::Bool,
            Domain::Real => Sort::Real,
            Domain::Word { width, .. } => Sort::BitVec(width),
            _ => Sort::Int,
        }
    }

    /// The least and greatest value of an integer term of this domain.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        match self {
            Domain::Range(low, high) => Some((*low, *high)),
            Domain::Integers(values) => Some((*values.first()?, *values.last()?)),
            Domain::Symbols(symbols) => Some((0, symbols.len() as i64 - 1)),
            _ => None,
        }
    }

    /// That all integers from `low` to `high` are values of a term of this domain.
    pub(super) fn includes(&self, build: &mut Builder, low: Expr, high: Expr) -> Expr {
        let runs: Vec<(i64, i64)> = match (self, self.bounds()) {
            (Domain::Integers(values), _) => values
                .chunk_by(|a, b| a + 1 == *b)
                .map(|run| (run[0], run[run.len() - 1]))
                .collect(),
            (_, Some(bounds)) => vec![bounds],
            (_, None) => return build.yes,
        };
        let mut covers = |(least, greatest): (i64, i64)| {
            let [least, greatest] = [least, greatest].map(|bound| build.integer(bound));
            let ends = [low, high].map(|end| build.within(end, least, greatest));
            if low == high { ends[0] } else { build.all(ends) }
        };
        let ways: Vec<Expr> = runs.iter().map(|&run| covers(run)).collect();
        // The bounds of the whole are implied, and are what engines look for.
        let bounded = self.bounds().filter(|_| runs.len() > 1).map(covers);
        let listed = build.any(ways);
        build.all(bounded.into_iter().chain([listed]))
    }

    /// That `expr` is a value of this domain.
    pub(super) fn contains(&self, build: &mut Builder, expr: Expr) -> Expr {
        self.includes(build, expr, expr)
    }

    /// The value of a term of this domain that a user writes as `value`, if there is one.
    pub fn encode(&self, value: Value) -> Option<Value> {
        let Value::Number(number) = &value else {
            return (*self == Self::Boolean).then_some(value);
        };
        let is_admitted = match (self, number.to_i64(), self.bounds()) {
            (&Self::Word { width, is_signed }, ..) => {
                let size = Rational::power_of_two(width);
                let least =
                    if is_signed { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
                let fits = number.is_integer() && *number >= least && *number < &least + &size;
                return fits.then(|| Value::Number(number.rem_euclid(&size)));
            }
            (Self::Real, ..) => true,
            (Self::Integer, ..) => number.is_integer(),
            (Self::Integers(values), Some(integer), _) => values.binary_search(&integer).is_ok(),
            (_, Some(integer), Some((low, high))) => (low..=high).contains(&integer),
            _ => false,
        };
        is_admitted.then_some(value)
    }

    pub fn notation(&self) -> Notation {
        match self {
            Domain::Symbols(symbols) => {
                Notation::Symbols(symbols.iter().map(|symbol| symbol.to_string()).collect())
            }
            Domain::Word { is_signed: true, .. } => Notation::Signed,
            _ => Notation::Plain,
        }
    }
}

impl std::fmt::Display for Domain {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Domain::Boolean => out.write_str("boolean"),
            Domain::Integer => out.write_str("integer"),
            Domain::Real => out.write_str("real"),
            Domain::Range(low, high) => write!(out, "{low}..{high}"),
            Domain::Integers(values) => {
                let values: Vec<String> = values.iter().map(i64::to_string).collect();
                write!(out, "{{{}}}", values.join(", "))
            }
            Domain::Symbols(symbols) => write!(out, "{{{}}}", symbols.join(", ")),
            Domain::Word { width, is_signed: true } => write!(out, "signed word[{width}]"),
            Domain::Word { width, is_signed: false } => write!(out, "unsigned word[{width}]"),
        }
    }
}
