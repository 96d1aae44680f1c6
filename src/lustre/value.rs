//! Values, and the meaning of the operators that have no memory.
//!
//! The simulator and constant folding use this. Lowering does not.

use std::sync::Arc;

use num_bigint::BigInt;

use super::program::Op;
use super::types::{Type, TypeId, Types};
use crate::term::real::Irrational;
use crate::term::{Rational, Real};

/// The value of a stream at one step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    /// A number; a word's signed or unsigned value; a float's ordinal; or the position of an
    /// enumeration's value.
    Number(Rational),
    /// A real that is not known to be rational. Only runs have such values, never programs.
    Irrational(Arc<Irrational>),
    /// The parts of a record, tuple or array.
    Compound(Arc<[Value]>),
}

impl From<Real> for Value {
    fn from(number: Real) -> Value {
        match number {
            Real::Rational(number) => Value::Number(number),
            Real::Irrational(number) => Value::Irrational(number),
        }
    }
}

impl Value {
    pub fn integer(number: usize) -> Value {
        Value::Number((number as i64).into())
    }

    /// False and zero throughout.
    pub fn default_of(types: &Types, ty: TypeId) -> Value {
        match types.arity(ty) {
            Some(_) => {
                Value::Compound(types.parts(ty).map(|p| Value::default_of(types, p)).collect())
            }
            None if ty == Types::BOOL => Value::Bool(false),
            None => Value::Number(Rational::ZERO),
        }
    }

    pub fn is_true(&self) -> bool {
        *self == Value::Bool(true)
    }

    /// The number, a fraction very near an irrational, or zero for a value of another kind.
    pub fn number(&self) -> &Rational {
        static ZERO: Rational = Rational::ZERO;
        match self {
            Value::Number(number) => number,
            Value::Irrational(number) => number.approximation(),
            _ => &ZERO,
        }
    }

    /// The number itself, rational or not.
    pub fn real(&self) -> Real {
        match self {
            Value::Irrational(number) => Real::Irrational(number.clone()),
            rational => rational.number().clone().into(),
        }
    }

    /// Whether this or any part of it is irrational.
    pub fn has_irrational(&self) -> bool {
        matches!(self, Value::Irrational(_)) || self.parts().iter().any(Value::has_irrational)
    }

    /// The parts of a compound value.
    pub fn parts(&self) -> &[Value] {
        if let Value::Compound(parts) = self { parts } else { &[] }
    }

    /// This number as a position below `length`.
    pub fn position(&self, length: usize) -> Option<usize> {
        usize::try_from(self.number().to_i64()?).ok().filter(|&position| position < length)
    }

    /// Whether this is a value of type `ty`.
    pub fn belongs_to(&self, types: &Types, ty: TypeId) -> bool {
        match (self, types.get(ty)) {
            (Value::Bool(_), Type::Bool)
            | (Value::Number(_) | Value::Irrational(_), Type::Real) => true,
            (Value::Number(number), Type::Int | Type::Abstract(_)) => number.is_integer(),
            (Value::Number(number), word @ Type::Word { .. }) => fit(word, number.clone()) == *self,
            (Value::Number(ordinal), Type::Float(format)) => {
                ordinal.is_integer() && format.absolute(ordinal) <= format.infinity()
                    || *ordinal == format.nan()
            }
            (Value::Number(_), Type::Enum { values, .. }) => self.position(values.len()).is_some(),
            (Value::Compound(parts), _) => {
                types.arity(ty) == Some(parts.len())
                    && parts
                        .iter()
                        .zip(types.parts(ty))
                        .all(|(part, ty)| part.belongs_to(types, ty))
            }
            _ => false,
        }
    }
}

/// `number` as a value of a numeric type: the nearest float, or else rounded down, and wrapped if
/// the type is a word.
pub fn fit(ty: &Type, number: Rational) -> Value {
    Value::Number(match *ty {
        Type::Real => number,
        Type::Float(format) => return super::float::nearest_float(format, &number),
        Type::Word { signed, width } => {
            let least = if signed { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
            &(&number.floor() - &least).rem_euclid(&Rational::power_of_two(width)) + &least
        }
        _ => number.floor(),
    })
}

/// The result, of type `ty`, of an operator without memory; `None` for any other operator.
/// `last` is the type of the last argument.
pub fn operate(op: &Op, ty: &Type, last: &Type, args: &[Value]) -> Option<Value> {
    if let &Type::Float(format) = last
        && !matches!(op, Op::Equal | Op::Construct | Op::Index | Op::Update)
    {
        return super::float::operate(op, ty, format, args);
    }
    Some(match (op, args) {
        (Op::Not, [a]) => Value::Bool(!a.is_true()),
        (Op::And, _) => Value::Bool(args.iter().all(Value::is_true)),
        (Op::Or, _) => Value::Bool(args.iter().any(Value::is_true)),
        (Op::Equal, [a, b]) => Value::Bool(a == b),
        (Op::Less, [a, b]) => Value::Bool(a.number() < b.number()),
        (Op::AtMost, [a, b]) => Value::Bool(a.number() <= b.number()),
        (Op::Construct, _) => Value::Compound(args.into()),
        (Op::Select(position), [whole]) => whole.parts()[*position].clone(),
        (Op::Index, [array, index, outside]) => {
            index.position(array.parts().len()).map_or(outside, |at| &array.parts()[at]).clone()
        }
        (Op::Update, [array, index, element]) => {
            let mut parts = array.parts().to_vec();
            if let Some(position) = index.position(parts.len()) {
                parts[position] = element.clone();
            }
            Value::Compound(parts.into())
        }
        _ => fit(ty, calculate(op, ty, last, args)?),
    })
}

/// The result of a numeric operator, before it is fitted to its type.
fn calculate(op: &Op, ty: &Type, last: &Type, args: &[Value]) -> Option<Rational> {
    let (a, b) = (args.first()?.number(), args.last()?.number());
    let width = if let Type::Word { width, .. } = *last { width } else { 0 };
    let unsigned_b = || b.rem_euclid(&Rational::power_of_two(width));
    let shift = || {
        let distance = unsigned_b().min(i64::from(width).into()).to_i64().unwrap_or(0);
        Rational::power_of_two(distance as u32)
    };
    let bitwise = |op: fn(BigInt, BigInt) -> BigInt| op(a.to_bigint(), b.to_bigint()).into();
    Some(match op {
        Op::Add => args.iter().fold(Rational::ZERO, |sum, arg| &sum + arg.number()),
        Op::Subtract => a - b,
        Op::Negate => -a,
        Op::Multiply => a * b,
        Op::Divide => quotient(ty, a, b),
        Op::Modulo => a - &(b * &quotient(ty, a, b)),
        Op::Convert => a.clone(),
        Op::Math(function) => function.rational_value(a)?,
        Op::BitNot => &-a - &Rational::ONE,
        Op::BitAnd => bitwise(|a, b| a & b),
        Op::BitOr => bitwise(|a, b| a | b),
        Op::ShiftLeft => a * &shift(),
        Op::ShiftRight => a / &shift(),
        Op::Concat => &(a * &Rational::power_of_two(width)) + &unsigned_b(),
        Op::Extract(low) => a / &Rational::power_of_two(*low),
        _ => return None,
    })
}

fn quotient(ty: &Type, a: &Rational, b: &Rational) -> Rational {
    match ty {
        Type::Real => a / b,
        Type::Word { .. } if b.is_zero() && a.is_negative() => Rational::ONE,
        Type::Word { .. } if b.is_zero() => Rational::MINUS_ONE,
        Type::Word { .. } => (a / b).to_bigint().into(),
        _ => a.div_euclid(b),
    }
}
