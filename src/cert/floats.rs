//! The checker's own meaning of floats: C's arithmetic, over the reals and one rounding function.
//!
//! A float is a real, its *code*. A finite float is itself, and infinity is the power of two that
//! would follow the largest one. NaN is twice that, and -0 is minus twice that. An operation reads
//! any real as some float, so it means the same whether its arguments are constants or not.

use num_traits::ToPrimitive;

use super::logic::{FALSE, Logic, Node, Number, Op, Sort};
use super::rounding::Format;
use crate::budget::{Budget, Stop};
use crate::collections::Map;

/// An operation on codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Negate,
    Absolute,
    Add,
    Multiply,
    Divide,
    SquareRoot,
    /// From a number, which is no code.
    FromNumber,
    /// From the other format.
    FromFloat,
    /// To a number: 0 for the zeros and for NaN, and else the code.
    ToNumber,
    Less,
    AtMost,
    IsNan,
}

impl FloatOp {
    /// Each operation, with its name in certificates.
    pub const NAMED: [(&str, FloatOp); 12] = [
        ("fneg", FloatOp::Negate),
        ("fabs", FloatOp::Absolute),
        ("fadd", FloatOp::Add),
        ("fmul", FloatOp::Multiply),
        ("fdiv", FloatOp::Divide),
        ("fsqrt", FloatOp::SquareRoot),
        ("fround", FloatOp::FromNumber),
        ("fconvert", FloatOp::FromFloat),
        ("fvalue", FloatOp::ToNumber),
        ("f<", FloatOp::Less),
        ("f<=", FloatOp::AtMost),
        ("fnan", FloatOp::IsNan),
    ];

    pub fn arity(self) -> usize {
        use FloatOp::*;
        if matches!(self, Add | Multiply | Divide | Less | AtMost) { 2 } else { 1 }
    }

    pub fn is_test(self) -> bool {
        matches!(self, FloatOp::Less | FloatOp::AtMost | FloatOp::IsNan)
    }

    /// The format of the arguments of an operation of `format`.
    fn operand_format(self, format: Format) -> Format {
        match (self, format) {
            (FloatOp::FromFloat, Format::Single) => Format::Double,
            (FloatOp::FromFloat, Format::Double) => Format::Single,
            _ => format,
        }
    }
}

/// A float, taken apart. NaN has the value 0 and is not negative; any other value but 0 has the
/// sign that `is_negative` says, and is at most infinity in size.
#[derive(Clone, Copy)]
struct Parts {
    format: Format,
    is_nan: Node,
    is_negative: Node,
    value: Node,
}

/// What an operation gives.
enum Outcome {
    Float(Parts),
    Other(Node),
}

impl Parts {
    fn decode(logic: &mut Logic, format: Format, code: Node) -> Parts {
        let [bottom, zero, top] = [-1, 0, 1].map(|times| format.infinities(logic, times));
        let is_nan = logic.less(top, code);
        let is_minus_zero = logic.less(code, bottom);
        let has_no_value = logic.any([is_nan, is_minus_zero]);
        let value = logic.choose(has_no_value, zero, code);
        Parts { format, is_nan, is_negative: logic.less(code, zero), value }
    }

    fn encode(self, logic: &mut Logic) -> Node {
        let [minus_zero, nan] = [-2, 2].map(|times| self.format.infinities(logic, times));
        let conditions = [self.is_zero(logic), self.is_negative];
        let is_minus_zero = logic.all(conditions);
        let number = logic.choose(is_minus_zero, minus_zero, self.value);
        logic.choose(self.is_nan, nan, number)
    }

    fn is_zero(self, logic: &mut Logic) -> Node {
        let zero = logic.integer(0);
        logic.equal(self.value, zero)
    }

    fn is_infinite(self, logic: &mut Logic) -> Node {
        let [bottom, top] = [-1, 1].map(|times| self.format.infinities(logic, times));
        let sides = [logic.at_most(top, self.value), logic.at_most(self.value, bottom)];
        logic.any(sides)
    }

    /// NaN if any of `invalid` holds, else infinite if `is_infinite`, and else `finite`.
    fn new(
        logic: &mut Logic,
        format: Format,
        (invalid, is_infinite): (&[Node], Node),
        is_negative: Node,
        finite: Node,
    ) -> Parts {
        let [bottom, zero, top] = [-1, 0, 1].map(|times| format.infinities(logic, times));
        let is_nan = logic.any(invalid);
        let infinite = logic.choose(is_negative, bottom, top);
        let number = logic.choose(is_infinite, infinite, finite);
        let value = logic.choose(is_nan, zero, number);
        Parts { format, is_nan, is_negative: logic.without(is_negative, is_nan), value }
    }
}

/// The meaning of `op`. The first argument is `number`; `a` and `b` are the first and the last.
fn operate(
    logic: &mut Logic,
    op: FloatOp,
    format: Format,
    number: Node,
    [a, b]: [Parts; 2],
) -> Outcome {
    let zero = logic.integer(0);
    let round = |logic: &mut Logic, exact| logic.make(Op::Round(format), vec![exact]);
    let either_nan = logic.any([a.is_nan, b.is_nan]);
    let signs_agree = logic.equal(a.is_negative, b.is_negative);
    let signs_differ = logic.not(signs_agree);
    Outcome::Float(match op {
        FloatOp::IsNan => return Outcome::Other(a.is_nan),
        FloatOp::ToNumber => return Outcome::Other(a.value),
        FloatOp::Less => {
            let is_ordered = logic.less(a.value, b.value);
            return Outcome::Other(logic.without(is_ordered, either_nan));
        }
        FloatOp::AtMost => {
            let is_ordered = logic.at_most(a.value, b.value);
            return Outcome::Other(logic.without(is_ordered, either_nan));
        }
        FloatOp::Negate => {
            let is_positive = logic.not(a.is_negative);
            let is_negative = logic.without(is_positive, a.is_nan);
            Parts { is_negative, value: logic.scaled(-1, a.value), ..a }
        }
        FloatOp::Absolute => {
            let is_below = logic.less(a.value, zero);
            let negated = logic.scaled(-1, a.value);
            Parts { is_negative: FALSE, value: logic.choose(is_below, negated, a.value), ..a }
        }
        FloatOp::FromNumber => {
            let is_negative = logic.less(number, zero);
            Parts { format, is_nan: FALSE, is_negative, value: round(logic, number) }
        }
        FloatOp::FromFloat => {
            let is_infinite = a.is_infinite(logic);
            let finite = if format == Format::Double { a.value } else { round(logic, a.value) };
            Parts::new(logic, format, (&[a.is_nan], is_infinite), a.is_negative, finite)
        }
        FloatOp::Add => {
            let infinities = [a, b].map(|summand| summand.is_infinite(logic));
            let exact = logic.make(Op::Add, vec![a.value, b.value]);
            // Opposite numbers give +0. An infinite summand outweighs a finite one.
            let reasons = [logic.less(exact, zero), logic.all([a.is_negative, b.is_negative])];
            let is_negative = logic.any(reasons);
            let cancels = logic.all([infinities[0], infinities[1], signs_differ]);
            let is_infinite = logic.any(infinities);
            let finite = round(logic, exact);
            Parts::new(logic, format, (&[either_nan, cancels], is_infinite), is_negative, finite)
        }
        FloatOp::Multiply => {
            let infinities = [a, b].map(|factor| factor.is_infinite(logic));
            let zeros = [a, b].map(|factor| factor.is_zero(logic));
            let [is_infinite, has_zero] = [infinities, zeros].map(|cases| logic.any(cases));
            let is_invalid = logic.all([is_infinite, has_zero]);
            let exact = logic.make(Op::Multiply, vec![a.value, b.value]);
            let finite = round(logic, exact);
            Parts::new(
                logic,
                format,
                (&[either_nan, is_invalid], is_infinite),
                signs_differ,
                finite,
            )
        }
        FloatOp::Divide => {
            let infinities = [a, b].map(|operand| operand.is_infinite(logic));
            let zeros = [a, b].map(|operand| operand.is_zero(logic));
            let invalid = [either_nan, logic.all(infinities), logic.all(zeros)];
            let is_infinite = logic.any([infinities[0], zeros[1]]);
            let exact = logic.make(Op::Divide, vec![a.value, b.value]);
            let rounded = round(logic, exact);
            let finite = logic.choose(infinities[1], zero, rounded);
            Parts::new(logic, format, (&invalid, is_infinite), signs_differ, finite)
        }
        FloatOp::SquareRoot => {
            let invalid = [a.is_nan, logic.less(a.value, zero)];
            let is_infinite = a.is_infinite(logic);
            // A float rounds to itself. This is for scripts, which have only the root of a float.
            let radicand = round(logic, a.value);
            let finite = logic.make(Op::Root(format), vec![radicand]);
            Parts::new(logic, format, (&invalid, is_infinite), a.is_negative, finite)
        }
    })
}

/// The result of `op` on arguments that are codes, or for [`FloatOp::FromNumber`] a number.
pub fn result(logic: &mut Logic, op: FloatOp, format: Format, args: &[Node]) -> Node {
    let ends = [args[0], args[args.len() - 1]];
    let parts = ends.map(|code| Parts::decode(logic, op.operand_format(format), code));
    match operate(logic, op, format, args[0], parts) {
        Outcome::Float(parts) => parts.encode(logic),
        Outcome::Other(node) => node,
    }
}

/// The code of one of the host's numbers, which must be a float of `format`.
pub fn code(logic: &mut Logic, format: Format, number: f64) -> Node {
    match Number::from_float(number) {
        _ if number.is_nan() => format.infinities(logic, 2),
        _ if number == 0.0 && number.is_sign_negative() => format.infinities(logic, -2),
        Some(finite) => logic.number(finite),
        None => format.infinities(logic, if number < 0.0 { -1 } else { 1 }),
    }
}

/// The code of a constant of the typed core. That is written as the bits below its sign, or if it
/// is negative as -1 minus those.
pub fn of_ordinal(logic: &mut Logic, format: Format, ordinal: &Number) -> Option<Node> {
    let ordinal = ordinal.to_i64()?;
    let bits = if ordinal < 0 { !ordinal } else { ordinal };
    let size = match format {
        Format::Single => f32::from_bits(bits.try_into().ok()?).into(),
        Format::Double => f64::from_bits(bits.try_into().ok()?),
    };
    Some(code(logic, format, if ordinal < 0 { -size } else { size }))
}

/// That `code` is the code of a float.
pub fn is_code(logic: &mut Logic, format: Format, code: Node) -> Node {
    let [minus_zero, nan] = [-2, 2].map(|times| format.infinities(logic, times));
    let rounded = logic.make(Op::Round(format), vec![code]);
    let cases = [minus_zero, nan, rounded].map(|case| logic.equal(code, case));
    logic.any(cases)
}

/// A formula without operations on floats that is satisfiable if `formula` is. A result that only
/// other operations read is never encoded.
pub fn expand(logic: &mut Logic, formula: Node, budget: &Budget) -> Result<Node, Stop> {
    let nodes = logic.cone(&[formula], |_| false);
    let is_float = |&node: &Node| match logic[node].op {
        Op::Symbol(id) => matches!(logic.symbols[id].sort, Sort::Float(_)),
        ref op => matches!(op, Op::Float(..)),
    };
    if !nodes.iter().any(is_float) {
        return Ok(formula);
    }
    let mut images: Map<Node, Node> = Map::default();
    let mut known: Map<Node, Parts> = Map::default();
    let mut conjuncts = Vec::new();
    for node in nodes {
        budget.spend(30)?;
        let op = logic[node].op.clone();
        let args = logic[node].args.clone();
        let parts_of = |logic: &mut Logic, format: Format, arg: &Node| {
            let known = known.get(arg).filter(|parts| parts.format == format);
            known.copied().unwrap_or_else(|| Parts::decode(logic, format, images[arg]))
        };
        let branch = args.iter().find_map(|arg| known.get(arg));
        let outcome = match (op, branch) {
            (Op::Float(op, format), _) => {
                let ends = [&args[0], &args[args.len() - 1]];
                let parts = ends.map(|arg| parts_of(logic, op.operand_format(format), arg));
                operate(logic, op, format, images[&args[0]], parts)
            }
            (op, branch) => {
                let image = logic.make(op.clone(), args.iter().map(|arg| images[arg]).collect());
                if let (Op::If, Some(&Parts { format, .. })) = (&op, branch) {
                    let [a, b] = [&args[1], &args[2]].map(|arg| parts_of(logic, format, arg));
                    let mut choose = |a, b| logic.choose(images[&args[0]], a, b);
                    let parts = Parts {
                        format,
                        is_nan: choose(a.is_nan, b.is_nan),
                        is_negative: choose(a.is_negative, b.is_negative),
                        value: choose(a.value, b.value),
                    };
                    known.insert(node, parts);
                }
                if let Op::Symbol(id) = op
                    && let Sort::Float(format) = logic.symbols[id].sort
                {
                    conjuncts.push(is_code(logic, format, image));
                }
                Outcome::Other(image)
            }
        };
        let image = match outcome {
            Outcome::Other(image) => image,
            Outcome::Float(parts) => known.entry(node).or_insert(parts).encode(logic),
        };
        images.insert(node, image);
    }
    conjuncts.push(images[&formula]);
    Ok(logic.all(conjuncts))
}
