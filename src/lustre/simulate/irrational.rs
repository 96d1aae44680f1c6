//! The operators of the reference simulator on reals that need not be rational.
//!
//! Algebraic numbers are exact. Others are enclosed, rounding outwards, and a run that depends on
//! a comparison which their enclosures do not decide is given up, never guessed.

use std::cmp::Ordering;

use crate::budget::Stop;
use crate::collections::Map;
use crate::lustre::program::{FunctionId, Op};
use crate::lustre::types::Type;
use crate::lustre::value::{Value, fit};
use crate::term::Real;

/// What one operation on irrationals costs.
pub const WORK: u64 = 20_000;

const UNDECIDED: Stop =
    Stop::Incomplete("the run compares irrational numbers that are too close to tell apart");

fn compare(a: &Value, b: &Value) -> Result<Ordering, Stop> {
    a.real().compare(&b.real()).ok_or(UNDECIDED)
}

fn are_equal(a: &Value, b: &Value) -> Result<bool, Stop> {
    match a {
        _ if a == b => Ok(true),
        Value::Number(_) | Value::Irrational(_) => Ok(compare(a, b)?.is_eq()),
        _ => {
            // Parts that differ decide, even if others cannot be told apart.
            let mut each = a.parts().iter().zip(b.parts()).map(|(a, b)| are_equal(a, b));
            if a.parts().is_empty() || each.clone().any(|equal| equal == Ok(false)) {
                return Ok(false);
            }
            each.try_fold(true, |_, equal| equal)
        }
    }
}

/// A function, and arguments for it.
type Point = (FunctionId, Vec<Value>);

/// Fails if `point` is irrational and its function has a table, since tables are searched by form,
/// and one number in two forms could get two results.
pub fn require_one_result(point: &Point, tables: &Map<Point, Value>) -> Result<(), Stop> {
    let (function, args) = point;
    match args.iter().any(Value::has_irrational)
        && tables.keys().any(|(listed, _)| listed == function)
    {
        true => {
            Err(Stop::Incomplete("the run applies an imported function to an irrational number"))
        }
        false => Ok(()),
    }
}

/// The result, of type `ty`, of an operator that gives or calculates with an irrational; `None`
/// for any other, which needs only [`operate`](crate::lustre::value::operate).
pub fn operate(op: &Op, ty: &Type, args: &[Value]) -> Result<Option<Value>, Stop> {
    let reads_irrational = || args.iter().any(|arg| matches!(arg, Value::Irrational(_)));
    let number = match (op, args) {
        (&Op::Math(function), [x]) => x.real().apply(function).ok_or(UNDECIDED)?,
        (Op::Equal, [a, b]) if a.has_irrational() || b.has_irrational() => {
            return Ok(Some(Value::Bool(are_equal(a, b)?)));
        }
        _ if !reads_irrational() => return Ok(None),
        (Op::Less, [a, b]) => return Ok(Some(Value::Bool(compare(a, b)?.is_lt()))),
        (Op::AtMost, [a, b]) => return Ok(Some(Value::Bool(compare(a, b)?.is_le()))),
        (Op::Convert, [a]) if matches!(ty, Type::Int | Type::Word { .. }) => {
            return Ok(Some(fit(ty, a.real().floor().ok_or(UNDECIDED)?)));
        }
        (Op::Add, _) => args.iter().fold(Real::ZERO, |sum, arg| &sum + &arg.real()),
        (Op::Subtract, [a, b]) => &a.real() - &b.real(),
        (Op::Negate, [a]) => -&a.real(),
        (Op::Multiply, [a, b]) => &a.real() * &b.real(),
        (Op::Divide, [a, b]) => &a.real() * &b.real().reciprocal().ok_or(UNDECIDED)?,
        (Op::Construct | Op::Index | Op::Update, _) => return Ok(None),
        _ => {
            return Err(Stop::Incomplete(
                "the run gives an irrational number to an operator that needs a fraction",
            ));
        }
    };
    Ok(Some(number.compacted().into()))
}
