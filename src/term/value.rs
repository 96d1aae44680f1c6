//! The values of terms.

use std::sync::Arc;

use super::real::Irrational;
use super::{Rational, Real, Sort};

static ZERO: Rational = Rational::ZERO;
static ONE: Rational = Rational::ONE;

/// The value of a term. Equality and order are those of the form; see [`Real`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// A number, the unsigned value of a word, the ordinal of a float, or the position of a
    /// rounding mode or of an element of an opaque sort.
    Number(Rational),
    /// A real that is not known to be rational.
    Irrational(Arc<Irrational>),
    /// A value made of others. Its sort's theory lays the parts out, in one way for each value.
    Compound(Arc<[Value]>),
}

impl Value {
    /// False, zero, or no parts: the value of whatever a model leaves open.
    pub fn default_of(sort: Sort) -> Value {
        match sort {
            Sort::Bool => Value::Bool(false),
            Sort::Int | Sort::Real | Sort::BitVec(_) | Sort::Opaque(_) => {
                Value::Number(ZERO.clone())
            }
            Sort::Float(_) | Sort::RoundingMode => Value::Number(ZERO.clone()),
            Sort::Array(_) => Value::Compound(Arc::default()),
        }
    }

    /// How many scalars a compound value lists; 0 for any other.
    pub(crate) fn listed_scalars(&self) -> usize {
        let Value::Compound(parts) = self else { return 0 };
        parts.iter().map(|part| part.listed_scalars().max(1)).sum()
    }

    /// Whether this is the truth value true.
    #[inline]
    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// The number, or for an irrational a fraction very near it. Truth values count as 0 and 1,
    /// and a compound value as 0.
    #[inline]
    pub fn number(&self) -> &Rational {
        match self {
            Value::Number(number) => number,
            Value::Bool(truth) => Value::number_of(*truth),
            Value::Irrational(number) => number.approximation(),
            Value::Compound(_) => &ZERO,
        }
    }

    /// A truth value as 0 or 1.
    pub fn number_of(truth: bool) -> &'static Rational {
        if truth { &ONE } else { &ZERO }
    }

    /// The number itself, rational or not.
    pub fn real(&self) -> Real {
        match self {
            Value::Irrational(number) => Real::Irrational(number.clone()),
            rational => rational.number().clone().into(),
        }
    }

    /// Whether this is a real that is not known to be rational.
    #[inline]
    pub fn is_irrational(&self) -> bool {
        matches!(self, Value::Irrational(_))
    }
}

impl From<Real> for Value {
    fn from(number: Real) -> Value {
        match number {
            Real::Rational(number) => Value::Number(number),
            Real::Irrational(number) => Value::Irrational(number),
        }
    }
}
