//! Lowering of the operators on floats, and of conversions to and from them.

use crate::lustre::program::Op;
use crate::lustre::types::Type;
use crate::term::{FloatOp, Format, Rounding, Sort, Term, TermStore};

const NEAREST: Rounding = Rounding::NearestEven;

/// `op` on floats, with a result of `sort`.
pub fn on_floats(terms: &mut TermStore, op: &Op, sort: Sort, args: &[Term]) -> Term {
    let op = match (op, sort) {
        (Op::Less, _) => FloatOp::Less,
        (Op::AtMost, _) => FloatOp::AtMost,
        (Op::Add, _) => FloatOp::Add(NEAREST),
        (Op::Subtract, _) => return terms.float_subtract(NEAREST, args[0], args[1]),
        (Op::Multiply, _) => FloatOp::Multiply(NEAREST),
        (Op::Divide, _) => FloatOp::Divide(NEAREST),
        (Op::Negate, _) => FloatOp::Negate,
        (Op::Absolute, _) => FloatOp::Absolute,
        (Op::SquareRoot, _) => FloatOp::SquareRoot(NEAREST),
        (Op::Convert, Sort::Float(to)) => FloatOp::FromFloat(NEAREST, to),
        (Op::Convert, Sort::Real) => FloatOp::ToReal,
        (Op::Convert, Sort::BitVec(width)) => {
            let whole = terms.float_op(FloatOp::RoundToIntegral(Rounding::Down), args);
            return terms.float_op(FloatOp::ToWord(width), &[whole]);
        }
        (Op::Convert, _) => {
            let number = terms.float_op(FloatOp::ToReal, args);
            return terms.floor(number);
        }
        _ => unreachable!("expressions are well typed"),
    };
    terms.float_op(op, args)
}

/// A number of type `from`, which is no float, in the format `to`.
pub fn to_float(terms: &mut TermStore, from: &Type, to: Format, number: Term) -> Term {
    let op = match from {
        Type::Word { signed: true, .. } => FloatOp::FromSigned,
        Type::Word { signed: false, .. } => FloatOp::FromUnsigned,
        _ => FloatOp::FromNumber,
    };
    terms.float_op(op(NEAREST, to), &[number])
}
