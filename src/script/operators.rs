//! SMT-LIB's operators on truth values, numbers, words and arrays, in terms of the fewer that a
//! problem has.
//!
//! An integer is accepted wherever a real is expected. Division by zero is an uninterpreted
//! function of the dividend, as the standard has it.

use super::Checked;
use crate::diagnostic::Diagnostic;
use crate::problem::{Expr, Function, Graph, Op};
use crate::smtlib::{Expression, WORD_OPERATORS};
use crate::term::{BitOp, Rational, Sort};

/// The widest word, in bits.
const WIDEST: u64 = 1 << 16;
/// The most arguments of `distinct`, which expands to all their pairs.
const MOST_DISTINCT: usize = 2000;

/// `bits`, if a word may have so many.
pub fn width(at: Expression, bits: u64) -> Checked<u32> {
    let fits = (1..=WIDEST).contains(&bits);
    fits.then_some(bits as u32)
        .ok_or_else(|| at.error(format!("a bit-vector has 1 to {WIDEST} bits")))
}

pub fn unsuited(head: Expression) -> Diagnostic {
    head.error(format!("the arguments do not suit `{}`", head.tidy_text()))
}

/// `term` as one of `sort`, if it is one or is an integer where a real is wanted.
pub fn coerced(graph: &mut Graph, term: Expr, sort: Sort) -> Option<Expr> {
    match (graph.sort(term), sort) {
        (Sort::Int, Sort::Real) => graph.checked(Op::ToReal, &[term]),
        (own, _) => (own == sort).then_some(term),
    }
}

/// Why an operator has no result.
enum Misuse {
    Unknown,
    Unsuited,
}

pub fn built_in(graph: &mut Graph, head: Expression, args: &[Expr]) -> Checked<Expr> {
    let parts: Vec<Expression> = head.elements().collect();
    let result = match &parts[..] {
        [mark, name, indices @ ..] if mark.text() == "_" => {
            let indices = indices.iter().map(|index| index.count()).collect::<Checked<Vec<_>>>()?;
            indexed(graph, name.text(), &indices, args)
        }
        [] if head.text() == "select" => on_array(graph, Op::Select, args),
        [] if head.text() == "store" => on_array(graph, Op::Store, args),
        [] => {
            let name = head.symbol()?;
            let is_real = name == "/" || args.iter().any(|&arg| graph.sort(arg) == Sort::Real);
            let promoted = |&arg: &Expr| {
                is_real.then(|| coerced(graph, arg, Sort::Real)).flatten().unwrap_or(arg)
            };
            let args: Vec<Expr> = args.iter().map(promoted).collect();
            named(graph, name, &args)
        }
        _ => Err(Misuse::Unknown),
    };
    match result {
        Ok(result) if u64::from(graph.width(result)) > WIDEST => {
            Err(head.error("the result is too wide"))
        }
        Ok(result) => Ok(result),
        Err(Misuse::Unsuited) => Err(unsuited(head)),
        Err(Misuse::Unknown) => {
            Err(head.error(format!("`{}` is unknown or unsupported", head.tidy_text())))
        }
    }
}

fn make(graph: &mut Graph, op: Op, args: &[Expr]) -> Result<Expr, Misuse> {
    graph.checked(op, args).ok_or(Misuse::Unsuited)
}

/// The array of `sort` that has the one argument everywhere.
pub fn constant_array(graph: &mut Graph, sort: Sort, args: &[Expr]) -> Option<Expr> {
    let &[element] = args else { return None };
    let wanted = graph.array_sorts.shape_of(sort)?.element;
    let element = coerced(graph, element, wanted)?;
    graph.checked(Op::Fill(sort), &[element])
}

/// `op` on an array, an index and perhaps an element.
fn on_array(graph: &mut Graph, op: Op, args: &[Expr]) -> Result<Expr, Misuse> {
    let shape = args.first().and_then(|&array| graph.array_sorts.shape_of(graph.sort(array)));
    let shape = shape.ok_or(Misuse::Unsuited)?;
    let mut args = args.to_vec();
    for (arg, sort) in args[1..].iter_mut().zip([shape.index, shape.element]) {
        *arg = coerced(graph, *arg, sort).ok_or(Misuse::Unsuited)?;
    }
    make(graph, op, &args)
}

fn named(graph: &mut Graph, name: &str, args: &[Expr]) -> Result<Expr, Misuse> {
    let mut fold = |combine: &dyn Fn(&mut Graph, Expr, Expr) -> Result<Expr, Misuse>| {
        let (&first, rest) = args.split_first().ok_or(Misuse::Unsuited)?;
        rest.iter().try_fold(first, |left, &right| combine(graph, left, right))
    };
    match (name, args) {
        ("true" | "false", []) => Ok(graph.truth(name == "true")),
        ("not", _) => make(graph, Op::Not, args),
        ("and", _) => make(graph, Op::And, args),
        ("or", _) => make(graph, Op::Or, args),
        ("ite", _) => make(graph, Op::If, args),
        ("+", _) => make(graph, Op::Add, args),
        ("-", [_]) => make(graph, Op::Negate, args),
        ("-", _) => fold(&|graph, a, b| make(graph, Op::Subtract, &[a, b])),
        ("*", [_, _, ..]) => fold(&|graph, a, b| make(graph, Op::Multiply, &[a, b])),
        ("/" | "div", [_, _, ..]) | ("mod", [_, _]) => {
            fold(&|graph, a, b| division(graph, name, a, b))
        }
        ("xor", [_, _, ..]) => fold(&|graph, a, b| {
            let denied = make(graph, Op::Not, &[a])?;
            make(graph, Op::Equal, &[denied, b])
        }),
        ("=>", [premises @ .., conclusion]) if !premises.is_empty() => {
            let all = make(graph, Op::And, premises)?;
            let excused = graph.not(all);
            make(graph, Op::Or, &[excused, *conclusion])
        }
        ("=" | "<" | "<=" | ">" | ">=", [_, _, ..]) => {
            let link = |pair: &[Expr]| match name {
                "=" => make(graph, Op::Equal, pair),
                "<" => make(graph, Op::Less, pair),
                "<=" => make(graph, Op::AtMost, pair),
                ">" => make(graph, Op::Less, &[pair[1], pair[0]]),
                _ => make(graph, Op::AtMost, &[pair[1], pair[0]]),
            };
            let links = args.windows(2).map(link).collect::<Result<Vec<_>, _>>()?;
            make(graph, Op::And, &links)
        }
        ("distinct", [_, _, ..]) if args.len() <= MOST_DISTINCT => {
            let pairs = (0..args.len()).flat_map(|b| (0..b).map(move |a| [args[a], args[b]]));
            let same =
                pairs.map(|pair| make(graph, Op::Equal, &pair)).collect::<Result<Vec<_>, _>>()?;
            let any = make(graph, Op::Or, &same)?;
            Ok(graph.not(any))
        }
        ("to_real", &[a]) => coerced(graph, a, Sort::Real).ok_or(Misuse::Unsuited),
        ("to_int" | "is_int", &[a]) => {
            let real = coerced(graph, a, Sort::Real).ok_or(Misuse::Unsuited)?;
            let floor = graph.make(Op::Floor, &[real]);
            let whole = graph.make(Op::ToReal, &[floor]);
            Ok(if name == "to_int" { floor } else { graph.equal(whole, real) })
        }
        ("abs", &[a]) => {
            let negated = make(graph, Op::Negate, args)?;
            let is_negative = graph.make(Op::Less, &[a, negated]);
            Ok(graph.choose(is_negative, negated, a))
        }
        (
            "true" | "false" | "*" | "/" | "div" | "mod" | "xor" | "=>" | "=" | "<" | "<=" | ">"
            | ">=" | "distinct" | "to_real" | "to_int" | "is_int" | "abs",
            _,
        ) => Err(Misuse::Unsuited),
        _ => on_words(graph, name, args),
    }
}

fn division(graph: &mut Graph, name: &str, a: Expr, b: Expr) -> Result<Expr, Misuse> {
    let sort = if name == "/" { Sort::Real } else { Sort::Int };
    let result = make(graph, if name == "mod" { Op::Modulo } else { Op::Divide }, &[a, b])?;
    if graph.sort(result) != sort {
        return Err(Misuse::Unsuited);
    }
    let mut divisor = b;
    while matches!(graph.op(divisor), Op::Negate | Op::ToReal) {
        divisor = graph.args(divisor)[0];
    }
    if matches!(graph.op(divisor), Op::Constant(_, value) if !value.number().is_zero()) {
        return Ok(result);
    }
    // No symbol can contain a bar, so the name is this function's alone.
    let name = format!("{name}|0");
    let known = graph.functions.iter().position(|function| function.name == name);
    let function = known.unwrap_or_else(|| {
        graph.functions.push(Function { name, parameters: vec![sort], result: sort });
        graph.functions.len() - 1
    });
    let zero = graph.number(sort, Rational::ZERO);
    let is_undefined = graph.equal(b, zero);
    let arbitrary = graph.make(Op::Apply(function), &[a]);
    Ok(graph.choose(is_undefined, arbitrary, result))
}

fn on_words(graph: &mut Graph, name: &str, args: &[Expr]) -> Result<Expr, Misuse> {
    use BitOp::*;
    // Z3 writes `_i` after a division whose divisor it has found not to be zero.
    let name = name.strip_suffix("_i").unwrap_or(name);
    let name = if matches!(name, "ubv_to_int" | "bv2int") { "bv2nat" } else { name };
    if let Some(&(_, op)) = WORD_OPERATORS.iter().find(|entry| entry.0 == name) {
        return match args {
            [first, rest @ ..]
                if rest.len() > 1 && matches!(op, And | Or | Xor | Add | Multiply | Concat) =>
            {
                rest.iter()
                    .try_fold(*first, |left, &right| make(graph, Op::Bits(op), &[left, right]))
            }
            _ => make(graph, Op::Bits(op), args),
        };
    }
    let swapped: Vec<Expr> = args.iter().rev().copied().collect();
    let (op, args, then) = match name {
        "bvugt" => (UnsignedLess, &swapped[..], None),
        "bvsgt" => (SignedLess, &swapped[..], None),
        "bvule" => (UnsignedLess, &swapped[..], Some(Op::Not)),
        "bvsle" => (SignedLess, &swapped[..], Some(Op::Not)),
        "bvuge" => (UnsignedLess, args, Some(Op::Not)),
        "bvsge" => (SignedLess, args, Some(Op::Not)),
        "bvnand" => (And, args, Some(Op::Bits(Not))),
        "bvnor" => (Or, args, Some(Op::Bits(Not))),
        "bvxnor" => (Xor, args, Some(Op::Bits(Not))),
        "bvcomp" if args.iter().all(|&arg| graph.width(arg) > 0) => {
            let same = make(graph, Op::Equal, args)?;
            let [set, clear] =
                [Rational::ONE, Rational::ZERO].map(|bit| graph.number(Sort::BitVec(1), bit));
            return Ok(graph.choose(same, set, clear));
        }
        _ => return Err(Misuse::Unknown),
    };
    let result = make(graph, Op::Bits(op), args)?;
    then.map_or(Ok(result), |op| make(graph, op, &[result]))
}

fn indexed(graph: &mut Graph, name: &str, indices: &[u32], args: &[Expr]) -> Result<Expr, Misuse> {
    let width = args.first().map_or(0, |&word| graph.width(word));
    let op = match (name, indices, args) {
        ("extract", &[high, low], _) => BitOp::Extract { high, low },
        ("zero_extend" | "sign_extend", [0], &[word]) if width > 0 => return Ok(word),
        ("zero_extend", &[more], _) => BitOp::ZeroExtend(more),
        ("sign_extend", &[more], _) => BitOp::SignExtend(more),
        ("int2bv" | "int_to_bv", &[width], _) => BitOp::FromInteger(width),
        ("repeat", &[times], &[word])
            if (1..=WIDEST).contains(&(u64::from(width) * u64::from(times))) =>
        {
            return Ok((1..times).fold(word, |all, _| graph.bits(BitOp::Concat, &[all, word])));
        }
        ("rotate_left" | "rotate_right", &[by], &[word]) if width > 0 => {
            let low =
                if name == "rotate_right" { by % width } else { (width - by % width) % width };
            let doubled = graph.bits(BitOp::Concat, &[word, word]);
            return Ok(graph.bits(BitOp::Extract { high: low + width - 1, low }, &[doubled]));
        }
        ("extract" | "repeat" | "rotate_left" | "rotate_right", ..) => {
            return Err(Misuse::Unsuited);
        }
        _ => return Err(Misuse::Unknown),
    };
    make(graph, Op::Bits(op), args)
}
