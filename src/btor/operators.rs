//! BTOR2's operators, in terms of the fewer that a problem has.

use crate::problem::{Expr, Graph, Op};
use crate::term::{BitOp, Rational, Sort};

/// The operators that are one operation on two words of one width.
const PLAIN: [(&str, BitOp); 15] = [
    ("and", BitOp::And),
    ("or", BitOp::Or),
    ("xor", BitOp::Xor),
    ("add", BitOp::Add),
    ("sub", BitOp::Subtract),
    ("mul", BitOp::Multiply),
    ("udiv", BitOp::UnsignedDivide),
    ("urem", BitOp::UnsignedRemainder),
    ("sdiv", BitOp::SignedDivide),
    ("srem", BitOp::SignedRemainder),
    ("smod", BitOp::SignedModulo),
    ("sll", BitOp::ShiftLeft),
    ("srl", BitOp::LogicalShiftRight),
    ("sra", BitOp::ArithmeticShiftRight),
    ("concat", BitOp::Concat),
];

fn plain(name: &str) -> Option<BitOp> {
    PLAIN.iter().find_map(|&(own, op)| (own == name).then_some(op))
}

/// What follows an operator's sort on its line.
pub struct Shape {
    pub operands: usize,
    pub indices: usize,
}

pub fn shape(name: &str) -> Option<Shape> {
    let (operands, indices) = match name {
        "not" | "inc" | "dec" | "neg" | "redand" | "redor" | "redxor" => (1, 0),
        "sext" | "uext" => (1, 1),
        "slice" => (1, 2),
        "ite" => (3, 0),
        "iff" | "implies" | "eq" | "neq" | "nand" | "nor" | "xnor" | "rol" | "ror" | "sgt"
        | "sgte" | "slt" | "slte" | "ugt" | "ugte" | "ult" | "ulte" | "saddo" | "uaddo"
        | "ssubo" | "usubo" | "smulo" | "umulo" | "sdivo" => (2, 0),
        _ => plain(name).map(|_| (2, 0))?,
    };
    Some(Shape { operands, indices })
}

/// `None` if the widths do not suit the operator. `args` and `indices` must have its [`shape`].
pub fn apply(graph: &mut Graph, name: &str, args: &[Expr], indices: &[u32]) -> Option<Expr> {
    let opposite = match name {
        "neq" => Some("eq"),
        "nand" => Some("and"),
        "nor" => Some("or"),
        "xnor" => Some("xor"),
        "ugte" => Some("ult"),
        "ulte" => Some("ugt"),
        "sgte" => Some("slt"),
        "slte" => Some("sgt"),
        _ => None,
    };
    if let Some(opposite) = opposite {
        return apply(graph, opposite, args, indices).map(|result| complement(graph, result));
    }
    let are_truths = args.iter().all(|&arg| graph.sort(arg) == Sort::Bool);
    match (name, indices) {
        ("not", _) => Some(complement(graph, args[0])),
        ("ite", _) => graph.checked(Op::If, args),
        ("eq", _) => graph.checked(Op::Equal, args),
        ("uext" | "sext", [0]) => Some(args[0]),
        ("redand" | "redor" | "redxor", _) if are_truths => Some(args[0]),
        ("iff", _) if are_truths => graph.checked(Op::Equal, args),
        ("xor", _) if are_truths => apply(graph, "neq", args, indices),
        ("and", _) if are_truths => graph.checked(Op::And, args),
        ("or", _) if are_truths => graph.checked(Op::Or, args),
        ("implies", _) if are_truths => {
            let excused = graph.not(args[0]);
            graph.checked(Op::Or, &[excused, args[1]])
        }
        _ => {
            let words: Vec<Expr> = args.iter().map(|&arg| as_word(graph, arg)).collect();
            let result = on_words(graph, name, &words, indices)?;
            Some(if graph.width(result) == 1 { is_set(graph, result) } else { result })
        }
    }
}

pub fn complement(graph: &mut Graph, a: Expr) -> Expr {
    if graph.sort(a) == Sort::Bool { graph.not(a) } else { graph.bits(BitOp::Not, &[a]) }
}

fn as_word(graph: &mut Graph, a: Expr) -> Expr {
    if graph.sort(a) != Sort::Bool {
        return a;
    }
    let [set, clear] =
        [Rational::ONE, Rational::ZERO].map(|bit| graph.number(Sort::BitVec(1), bit));
    graph.choose(a, set, clear)
}

fn is_set(graph: &mut Graph, bit: Expr) -> Expr {
    let set = graph.number(Sort::BitVec(1), Rational::ONE);
    graph.equal(bit, set)
}

fn on_words(graph: &mut Graph, name: &str, args: &[Expr], indices: &[u32]) -> Option<Expr> {
    use BitOp::*;
    let (a, b) = (args[0], args[args.len() - 1]);
    let (sort, width) = (graph.sort(a), graph.width(a));
    if graph.sort(b) != sort && name != "concat" {
        return None;
    }
    let mut constant = |value: i64| graph.number(sort, value.into());
    let (op, args) = match (name, indices) {
        ("neg", _) => (Op::Bits(Negate), vec![a]),
        ("inc", _) => (Op::Bits(Add), vec![a, constant(1)]),
        ("dec", _) => (Op::Bits(Subtract), vec![a, constant(1)]),
        ("redand", _) => (Op::Equal, vec![a, constant(-1)]),
        ("redor", _) => {
            let zero = constant(0);
            (Op::Not, vec![graph.equal(a, zero)])
        }
        ("redxor", _) => return Some(parity(graph, a)),
        ("uext", &[more]) => (Op::Bits(ZeroExtend(more)), vec![a]),
        ("sext", &[more]) => (Op::Bits(SignExtend(more)), vec![a]),
        ("slice", &[high, low]) => (Op::Bits(Extract { high, low }), vec![a]),
        ("ult" | "usubo", _) => (Op::Bits(UnsignedLess), vec![a, b]),
        ("ugt", _) => (Op::Bits(UnsignedLess), vec![b, a]),
        ("slt", _) => (Op::Bits(SignedLess), vec![a, b]),
        ("sgt", _) => (Op::Bits(SignedLess), vec![b, a]),
        ("rol", _) => return Some(rotate(graph, [ShiftLeft, LogicalShiftRight], a, b)),
        ("ror", _) => return Some(rotate(graph, [LogicalShiftRight, ShiftLeft], a, b)),
        ("uaddo", _) => return Some(overflows(graph, Add, [a, b], ZeroExtend)),
        ("saddo", _) => return Some(overflows(graph, Add, [a, b], SignExtend)),
        ("ssubo", _) => return Some(overflows(graph, Subtract, [a, b], SignExtend)),
        ("umulo", _) => return Some(overflows(graph, Multiply, [a, b], ZeroExtend)),
        ("smulo", _) => return Some(overflows(graph, Multiply, [a, b], SignExtend)),
        ("sdivo", _) => {
            let minus_one = constant(-1);
            let least = graph.number(sort, Rational::power_of_two(width - 1));
            (Op::And, vec![graph.equal(a, least), graph.equal(b, minus_one)])
        }
        _ => (Op::Bits(plain(name)?), vec![a, b]),
    };
    graph.checked(op, &args)
}

/// Whether `op` gives another result on words that are wide enough to hold it.
fn overflows(graph: &mut Graph, op: BitOp, args: [Expr; 2], extend: fn(u32) -> BitOp) -> Expr {
    let widen = extend(graph.width(args[0]));
    let wide_args = args.map(|arg| graph.bits(widen, &[arg]));
    let exact = graph.bits(op, &wide_args);
    let wrapped = graph.bits(op, &args);
    let widened = graph.bits(widen, &[wrapped]);
    let fits = graph.equal(exact, widened);
    graph.not(fits)
}

/// The exclusive or of all bits, by folding the word in half until one is left.
fn parity(graph: &mut Graph, mut word: Expr) -> Expr {
    while let width @ 2.. = graph.width(word) {
        let half = width.div_ceil(2);
        let low = graph.bits(BitOp::Extract { high: half - 1, low: 0 }, &[word]);
        let mut high = graph.bits(BitOp::Extract { high: width - 1, low: half }, &[word]);
        if width % 2 == 1 {
            high = graph.bits(BitOp::ZeroExtend(1), &[high]);
        }
        word = graph.bits(BitOp::Xor, &[low, high]);
    }
    word
}

/// `word` shifted one way by `distance` modulo its width, with what falls out shifted back in.
fn rotate(graph: &mut Graph, [forth, back]: [BitOp; 2], word: Expr, distance: Expr) -> Expr {
    let width = graph.number(graph.sort(word), i64::from(graph.width(word)).into());
    let distance = graph.bits(BitOp::UnsignedRemainder, &[distance, width]);
    let rest = graph.bits(BitOp::Subtract, &[width, distance]);
    let parts = [graph.bits(forth, &[word, distance]), graph.bits(back, &[word, rest])];
    graph.bits(BitOp::Or, &parts)
}
