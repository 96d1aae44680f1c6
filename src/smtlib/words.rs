//! The operators of `QF_BV`, in terms of the fewer that the term store has.

use super::operators::Call;
use super::reader::Expression;
use super::scope::word_width;
use crate::diagnostic::Diagnostic;
use crate::term::{BitOp, Rational, Sort, Term, TermStore};

/// The operations that have a name of their own and no index.
pub const NAMED: [(&str, BitOp); 20] = [
    ("bvnot", BitOp::Not),
    ("bvand", BitOp::And),
    ("bvor", BitOp::Or),
    ("bvxor", BitOp::Xor),
    ("bvneg", BitOp::Negate),
    ("bvadd", BitOp::Add),
    ("bvsub", BitOp::Subtract),
    ("bvmul", BitOp::Multiply),
    ("bvudiv", BitOp::UnsignedDivide),
    ("bvurem", BitOp::UnsignedRemainder),
    ("bvsdiv", BitOp::SignedDivide),
    ("bvsrem", BitOp::SignedRemainder),
    ("bvsmod", BitOp::SignedModulo),
    ("bvshl", BitOp::ShiftLeft),
    ("bvlshr", BitOp::LogicalShiftRight),
    ("bvashr", BitOp::ArithmeticShiftRight),
    ("concat", BitOp::Concat),
    ("bvult", BitOp::UnsignedLess),
    ("bvslt", BitOp::SignedLess),
    ("bv2nat", BitOp::ToNatural),
];

fn unknown(call: Call) -> Diagnostic {
    call.at.error(format!("unknown or unsupported function `{}`", call.name))
}

/// The call, if its arguments are words of one width.
fn uniform<'a>(terms: &TermStore, call: Call<'a>) -> Result<Call<'a>, Diagnostic> {
    let width = call.args.first().map_or(0, |&first| terms.width(first));
    call.over(terms, "bit-vectors of one width", |sort| sort == Sort::BitVec(width))
}

/// The term for a call of an operator on words.
pub fn operator(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    let name = if matches!(call.name, "ubv_to_int" | "bv2int") { "bv2nat" } else { call.name };
    let Some(&(_, op)) = NAMED.iter().find(|entry| entry.0 == name) else {
        return derived(terms, call);
    };
    if op == BitOp::Concat {
        call.over(terms, "bit-vectors", |sort| matches!(sort, Sort::BitVec(_)))?.several()?;
        word_width(call.at, call.args.iter().map(|&arg| u64::from(terms.width(arg))).sum())?;
    } else {
        uniform(terms, call)?;
    }
    match op {
        BitOp::Not | BitOp::Negate | BitOp::ToNatural => {
            Ok(terms.bit_op(op, &call.exactly::<1>()?))
        }
        BitOp::And
        | BitOp::Or
        | BitOp::Xor
        | BitOp::Add
        | BitOp::Subtract
        | BitOp::Multiply
        | BitOp::Concat => call.fold(|a, b| terms.bit_op(op, &[a, b])),
        _ => Ok(terms.bit_op(op, &call.exactly::<2>()?)),
    }
}

/// The operators that abbreviate others.
fn derived(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    let words = uniform(terms, call);
    let one = || words.clone()?.exactly::<1>();
    let two = || words.clone()?.exactly::<2>();
    let swapped = || two().map(|[a, b]| [b, a]);
    Ok(match call.name {
        "bvugt" => terms.bit_op(BitOp::UnsignedLess, &swapped()?),
        "bvule" => !terms.bit_op(BitOp::UnsignedLess, &swapped()?),
        "bvuge" => !terms.bit_op(BitOp::UnsignedLess, &two()?),
        "bvsgt" => terms.bit_op(BitOp::SignedLess, &swapped()?),
        "bvsle" => !terms.bit_op(BitOp::SignedLess, &swapped()?),
        "bvsge" => !terms.bit_op(BitOp::SignedLess, &two()?),
        "bvnand" => complemented(terms, BitOp::And, two()?),
        "bvnor" => complemented(terms, BitOp::Or, two()?),
        "bvxnor" => complemented(terms, BitOp::Xor, two()?),
        "bvcomp" => {
            let [a, b] = two()?;
            let (set, clear) = (terms.word(1, &Rational::ONE), terms.word(1, &Rational::ZERO));
            let equal = terms.equal(a, b);
            terms.ite(equal, set, clear)
        }
        "sbv_to_int" => terms.signed_value(one()?[0]),
        "bvnego" => {
            let [a] = one()?;
            let zero = terms.word(terms.width(a), &Rational::ZERO);
            overflows(terms, BitOp::Subtract, [zero, a], BitOp::SignExtend)
        }
        "bvuaddo" => overflows(terms, BitOp::Add, two()?, BitOp::ZeroExtend),
        "bvsaddo" => overflows(terms, BitOp::Add, two()?, BitOp::SignExtend),
        "bvusubo" => overflows(terms, BitOp::Subtract, two()?, BitOp::ZeroExtend),
        "bvssubo" => overflows(terms, BitOp::Subtract, two()?, BitOp::SignExtend),
        "bvumulo" => overflows(terms, BitOp::Multiply, two()?, BitOp::ZeroExtend),
        "bvsmulo" => overflows(terms, BitOp::Multiply, two()?, BitOp::SignExtend),
        _ => return Err(unknown(call)),
    })
}

fn complemented(terms: &mut TermStore, op: BitOp, args: [Term; 2]) -> Term {
    let plain = terms.bit_op(op, &args);
    terms.bit_op(BitOp::Not, &[plain])
}

/// Whether `op` gives another result on words wide enough to hold it.
fn overflows(terms: &mut TermStore, op: BitOp, args: [Term; 2], extend: fn(u32) -> BitOp) -> Term {
    let width = terms.width(args[0]);
    let widen = extend(if op == BitOp::Multiply { width } else { 1 });
    let wide_args = args.map(|arg| terms.bit_op(widen, &[arg]));
    let exact = terms.bit_op(op, &wide_args);
    let wrapped = terms.bit_op(BitOp::Extract { high: width - 1, low: 0 }, &[exact]);
    let widened = terms.bit_op(widen, &[wrapped]);
    !terms.equal(exact, widened)
}

/// The term for a call of `(_ name indices…)` on a word.
pub fn indexed_operator(
    terms: &mut TermStore,
    call: Call,
    indices: &[Expression],
) -> Result<Term, Diagnostic> {
    let known = ["extract", "zero_extend", "sign_extend", "repeat", "rotate_left", "rotate_right"];
    if !known.contains(&call.name) {
        return Err(unknown(call));
    }
    let [word] = uniform(terms, call)?.exactly()?;
    let width = terms.width(word);
    let indices = indices.iter().map(|index| index.count()).collect::<Result<Vec<u32>, _>>()?;
    match (call.name, &indices[..]) {
        ("extract", &[high, low]) if low <= high && high < width => {
            Ok(terms.bit_op(BitOp::Extract { high, low }, &[word]))
        }
        ("extract", _) => Err(call.expects(&format!("indices with {width} > high >= low"))),
        ("zero_extend" | "sign_extend", [0]) => Ok(word),
        ("zero_extend" | "sign_extend", &[more]) => {
            word_width(call.at, u64::from(width) + u64::from(more))?;
            let extend =
                if call.name == "zero_extend" { BitOp::ZeroExtend } else { BitOp::SignExtend };
            Ok(terms.bit_op(extend(more), &[word]))
        }
        ("repeat", &[times]) => {
            word_width(call.at, u64::from(width) * u64::from(times))?;
            Ok(repeat(terms, word, times))
        }
        ("rotate_left", &[by]) => Ok(rotate_right(terms, word, (width - by % width) % width)),
        ("rotate_right", &[by]) => Ok(rotate_right(terms, word, by % width)),
        _ => Err(call.expects("one index")),
    }
}

fn repeat(terms: &mut TermStore, word: Term, times: u32) -> Term {
    (0..times.ilog2()).rev().fold(word, |half, bit| {
        let doubled = terms.bit_op(BitOp::Concat, &[half, half]);
        if times >> bit & 1 == 1 { terms.bit_op(BitOp::Concat, &[doubled, word]) } else { doubled }
    })
}

fn rotate_right(terms: &mut TermStore, word: Term, by: u32) -> Term {
    if by == 0 {
        return word;
    }
    let slices = [(by - 1, 0), (terms.width(word) - 1, by)];
    let parts = slices.map(|(high, low)| terms.bit_op(BitOp::Extract { high, low }, &[word]));
    terms.bit_op(BitOp::Concat, &parts)
}
