//! The meaning of Lustre's operators on scalars, and of SMT-LIB's on words.
//!
//! An operator on machine words calculates with their values as integers, and wraps the result.

use num_bigint::BigInt;

use super::floats::{self, FloatOp};
use super::logic::{FALSE, Logic, Node, Op, Sort, TRUE, Word};
use super::rounding::Format;
use crate::lustre::{self, Value};
use crate::term::BitOp;

/// The result of `op` on the scalars of its arguments. The sorts are those of the result and of
/// the last argument.
pub fn operate(
    logic: &mut Logic,
    op: &lustre::Op,
    [sort, last]: [Sort; 2],
    args: Vec<Node>,
) -> Option<Node> {
    use lustre::Op::*;
    let is_arithmetic = !matches!(op, Equal | Bound(_) | Forall);
    if let ((Sort::Float(format), _) | (_, Sort::Float(format)), true) =
        ((sort, last), is_arithmetic)
    {
        return on_floats(logic, op, format, [sort, last], args);
    }
    let word = if let Sort::Word(word) = last { Some(word) } else { None };
    let exact = match (op, &args[..]) {
        (Constant(Value::Bool(truth)), _) => [FALSE, TRUE][usize::from(*truth)],
        (Constant(Value::Number(number)), _) => logic.number(number.to_big().into_owned()),
        (Bound(_), _) => logic.variable("bound".into(), sort),
        (Forall, _) => logic.make(Op::Forall, args),
        (Not, &[a]) => logic.not(a),
        (And, _) => logic.all(args),
        (Or, _) => logic.any(args),
        (Equal, _) => {
            let (a, b) = args.split_at(args.len() / 2);
            let pairs: Vec<Node> = a.iter().zip(b).map(|(&a, &b)| logic.equal(a, b)).collect();
            logic.all(pairs)
        }
        (Less, &[a, b]) => logic.less(a, b),
        (AtMost, &[a, b]) => logic.at_most(a, b),
        (Add | Convert, &[a]) => a,
        (Add, _) => logic.make(Op::Add, args),
        (Subtract, &[a, b]) => logic.subtract(a, b),
        (Negate, &[a]) => logic.scaled(-1, a),
        (Multiply, _) => logic.make(Op::Multiply, args),
        (Divide, &[a, b]) => quotient(logic, sort, a, b),
        (Modulo, &[a, b]) => {
            let quotient = quotient(logic, sort, a, b);
            logic.remainder(a, b, quotient)
        }
        (Math(function), _) => logic.make(super::format::operator(function.name())?, args),
        (BitNot, &[a]) => complement(logic, a),
        (BitAnd, _) => logic.make(Op::BitAnd, args),
        (BitOr, &[a, b]) => or(logic, a, b),
        (ShiftLeft, &[a, b]) => shift(logic, Op::Multiply, word?, a, b),
        (ShiftRight, &[a, b]) => shift(logic, Op::Div, word?, a, b),
        (Concat, &[a, b]) => concatenation(logic, a, b, word?.width),
        (&Extract(low), &[a]) => by_power(logic, Op::Div, a, low),
        _ => return None,
    };
    Some(fitted(logic, sort, exact))
}

/// The result of `op` before it is wrapped. Its first and last arguments are congruent to `args`,
/// and have these `widths`, where 0 is an integer. `is_signed` says how to read them if that makes
/// no difference to the wrapped result.
pub fn on_words(
    logic: &mut Logic,
    op: BitOp,
    args: [Node; 2],
    widths: [u32; 2],
    is_signed: bool,
) -> Node {
    use BitOp::*;
    let signed = match op {
        SignedDivide | SignedRemainder | SignedModulo | SignedLess | ArithmeticShiftRight
        | SignExtend(_) => true,
        UnsignedDivide | UnsignedRemainder | UnsignedLess | LogicalShiftRight | ZeroExtend(_)
        | ToNatural => false,
        _ => is_signed,
    };
    let [a, b] = [0, 1].map(|at| match widths[at] {
        0 => args[at],
        width => logic.make(Op::Wrap(Word { signed, width }), vec![args[at]]),
    });
    let word = Word { signed, width: widths[1] };
    match op {
        Not => complement(logic, a),
        And => logic.make(Op::BitAnd, vec![a, b]),
        Or => or(logic, a, b),
        Xor => {
            let (either, both) = (or(logic, a, b), logic.make(Op::BitAnd, vec![a, b]));
            logic.subtract(either, both)
        }
        Negate => logic.scaled(-1, a),
        Add => logic.make(Op::Add, vec![a, b]),
        Subtract => logic.subtract(a, b),
        Multiply => logic.make(Op::Multiply, vec![a, b]),
        UnsignedDivide | SignedDivide => quotient(logic, Sort::Word(word), a, b),
        UnsignedRemainder | SignedRemainder | SignedModulo => {
            let quotient = quotient(logic, Sort::Word(word), a, b);
            let (rest, zero) = (logic.remainder(a, b, quotient), logic.integer(0));
            let signs = [logic.less(rest, zero), logic.less(b, zero)];
            let stays = [
                logic.equal(rest, zero),
                logic.equal(signs[0], signs[1]),
                [TRUE, FALSE][usize::from(op == SignedModulo)],
            ];
            let (stays, moved) = (logic.any(stays), logic.make(Op::Add, vec![rest, b]));
            logic.choose(stays, rest, moved)
        }
        ShiftLeft => shift(logic, Op::Multiply, word, a, b),
        LogicalShiftRight | ArithmeticShiftRight => shift(logic, Op::Div, word, a, b),
        Concat => concatenation(logic, a, b, word.width),
        Extract { low, .. } => by_power(logic, Op::Div, a, low),
        UnsignedLess | SignedLess => logic.less(a, b),
        ZeroExtend(_) | SignExtend(_) | ToNatural | FromInteger(_) => a,
    }
}

/// An operator that gives floats of `format`, or else takes them.
fn on_floats(
    logic: &mut Logic,
    op: &lustre::Op,
    format: Format,
    [sort, last]: [Sort; 2],
    mut args: Vec<Node>,
) -> Option<Node> {
    use lustre::Op::*;
    let op = match (op, sort, last) {
        (Constant(value), ..) => {
            return floats::of_ordinal(logic, format, &value.number().to_big());
        }
        (Less, ..) => FloatOp::Less,
        (AtMost, ..) => FloatOp::AtMost,
        (Add, ..) if args.len() == 2 => FloatOp::Add,
        (Subtract, ..) => {
            args[1] = logic.make(Op::Float(FloatOp::Negate, format), vec![args[1]]);
            FloatOp::Add
        }
        (Multiply, ..) => FloatOp::Multiply,
        (Divide, ..) => FloatOp::Divide,
        (Negate, ..) => FloatOp::Negate,
        (Absolute, ..) => FloatOp::Absolute,
        (SquareRoot, ..) => FloatOp::SquareRoot,
        (Convert, ..) if sort == last => return Some(args[0]),
        (Convert, Sort::Float(_), Sort::Float(_)) => FloatOp::FromFloat,
        (Convert, Sort::Float(_), _) => FloatOp::FromNumber,
        (Convert, ..) => {
            let number = logic.make(Op::Float(FloatOp::ToNumber, format), args);
            return Some(fitted(logic, sort, number));
        }
        _ => return None,
    };
    Some(logic.make(Op::Float(op, format), args))
}

/// A number as a value of `sort`: rounded down, and wrapped. For a float it is a code, or else 0.
pub fn fitted(logic: &mut Logic, sort: Sort, exact: Node) -> Node {
    match sort {
        Sort::Bool | Sort::Real | Sort::Array(_) => exact,
        Sort::Float(format) => {
            let is_code = floats::is_code(logic, format, exact);
            let zero = logic.integer(0);
            logic.choose(is_code, exact, zero)
        }
        Sort::Int => logic.make(Op::Floor, vec![exact]),
        Sort::Word(word) => {
            let whole = logic.make(Op::Floor, vec![exact]);
            logic.make(Op::Wrap(word), vec![whole])
        }
    }
}

/// Exact on reals and Euclidean on integers. On words it rounds towards zero, and a zero divisor
/// gives 1 for a negative dividend and -1 for any other.
pub fn quotient(logic: &mut Logic, sort: Sort, a: Node, b: Node) -> Node {
    let Sort::Word(word) = sort else {
        return logic.make(if sort == Sort::Real { Op::Divide } else { Op::Div }, vec![a, b]);
    };
    let [zero, minus_one] = [0, -1].map(|number| logic.integer(number));
    let is_negative = if word.signed { logic.less(a, zero) } else { FALSE };
    let signed_like_a = |logic: &mut Logic, number| {
        let negated = logic.scaled(-1, number);
        logic.choose(is_negative, negated, number)
    };
    let size = signed_like_a(logic, a);
    let (quotient, by_zero) = (logic.make(Op::Div, vec![size, b]), logic.equal(b, zero));
    let quotient = logic.choose(by_zero, minus_one, quotient);
    signed_like_a(logic, quotient)
}

pub fn complement(logic: &mut Logic, a: Node) -> Node {
    let negated = logic.scaled(-1, a);
    logic.shifted(negated, -1)
}

/// Each bit of both counts twice in their sum.
pub fn or(logic: &mut Logic, a: Node, b: Node) -> Node {
    let [sum, both] = [Op::Add, Op::BitAnd].map(|op| logic.make(op, vec![a, b]));
    logic.subtract(sum, both)
}

/// `a` multiplied or divided by a power of two.
pub fn by_power(logic: &mut Logic, op: Op, a: Node, exponent: u32) -> Node {
    let power = logic.integer(BigInt::from(1) << exponent);
    logic.make(op, vec![a, power])
}

/// A distance that is negative, or above the width, shifts every bit out.
pub fn shift(logic: &mut Logic, op: Op, word: Word, a: Node, distance: Node) -> Node {
    let distance = logic.make(Op::Wrap(Word { signed: false, ..word }), vec![distance]);
    let beyond = by_power(logic, op.clone(), a, word.width);
    (0..word.width).fold(beyond, |otherwise, places| {
        let (shifted, places) = (by_power(logic, op.clone(), a, places), logic.integer(places));
        let is_meant = logic.equal(distance, places);
        logic.choose(is_meant, shifted, otherwise)
    })
}

/// `high`, followed by `width` bits of `low`.
pub fn concatenation(logic: &mut Logic, high: Node, low: Node, width: u32) -> Node {
    let high = by_power(logic, Op::Multiply, high, width);
    let low = logic.make(Op::Wrap(Word { signed: false, width }), vec![low]);
    logic.make(Op::Add, vec![high, low])
}
