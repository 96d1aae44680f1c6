//! Operations on fixed-width words: their sorts and their meaning, as in SMT-LIB's `QF_BV`.
//!
//! A word's value is its unsigned number. The constructor here only folds constants; rewriting
//! and bit-blasting belong to `bv`.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use smallvec::SmallVec;

use super::{Op, Rational, Sort, Term, TermStore, Value};

/// An operation on words. Binary ones take two words of one width, except `Concat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BitOp {
    /// Bitwise complement.
    Not,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Two's complement negation.
    Negate,
    /// Wrapping sum.
    Add,
    /// Wrapping difference.
    Subtract,
    /// Wrapping product.
    Multiply,
    /// Unsigned quotient; all ones for a zero divisor.
    UnsignedDivide,
    /// Unsigned remainder; the dividend for a zero divisor.
    UnsignedRemainder,
    /// Signed quotient, rounded towards zero.
    SignedDivide,
    /// Signed remainder, with the sign of the dividend.
    SignedRemainder,
    /// Signed remainder, with the sign of the divisor.
    SignedModulo,
    /// Shift towards the high bits.
    ShiftLeft,
    /// Shift towards the low bits, filling with zeros.
    LogicalShiftRight,
    /// Shift towards the low bits, filling with the sign.
    ArithmeticShiftRight,
    /// The first word in the high bits, the second in the low.
    Concat,
    /// Bits `low..=high`.
    Extract {
        /// The highest bit kept.
        high: u32,
        /// The lowest bit kept.
        low: u32,
    },
    /// Widens by so many zeros.
    ZeroExtend(u32),
    /// Widens by so many copies of the sign.
    SignExtend(u32),
    /// Unsigned `<`; a Boolean.
    UnsignedLess,
    /// Signed `<`; a Boolean.
    SignedLess,
    /// The unsigned value; an integer.
    ToNatural,
    /// An integer, wrapped to this width.
    FromInteger(u32),
}

impl BitOp {
    /// The result's sort, given the widths of the first and last arguments.
    fn sort(self, first: u32, last: u32) -> Sort {
        match self {
            BitOp::UnsignedLess | BitOp::SignedLess => Sort::Bool,
            BitOp::ToNatural => Sort::Int,
            BitOp::Concat => Sort::BitVec(first + last),
            BitOp::Extract { high, low } => Sort::BitVec(high - low + 1),
            BitOp::ZeroExtend(more) | BitOp::SignExtend(more) => Sort::BitVec(first + more),
            BitOp::FromInteger(width) => Sort::BitVec(width),
            _ => Sort::BitVec(first),
        }
    }

    /// The result for the first and last arguments (the same one, if unary) with their widths.
    pub(crate) fn evaluate(self, first: (&Rational, u32), last: (&Rational, u32)) -> Value {
        let sort = self.sort(first.1, last.1);
        let result_width = if let Sort::BitVec(width) = sort { width } else { 0 };
        match (first.0.to_i64(), last.0.to_i64()) {
            (Some(a), Some(b)) if first.1.max(result_width) < 64 => {
                let result = self.evaluate_small((a, first.1), (b, last.1));
                match sort {
                    Sort::Bool => Value::Bool(result != 0),
                    Sort::BitVec(width) => Value::Number((result & !(-1 << width)).into()),
                    _ => Value::Number(result.into()),
                }
            }
            _ => self.evaluate_big(first, last),
        }
    }

    /// The result before it is wrapped, for words of at most 63 bits.
    fn evaluate_small(self, (a, width): (i64, u32), (b, last_width): (i64, u32)) -> i64 {
        let signed = |word: i64| word.wrapping_shl(64 - width).wrapping_shr(64 - width);
        let distance = b.min(width.into());
        match self {
            BitOp::UnsignedLess => (a < b).into(),
            BitOp::SignedLess => (signed(a) < signed(b)).into(),
            BitOp::ToNatural | BitOp::FromInteger(_) | BitOp::ZeroExtend(_) => a,
            BitOp::SignExtend(_) => signed(a),
            BitOp::Not => !a,
            BitOp::And => a & b,
            BitOp::Or => a | b,
            BitOp::Xor => a ^ b,
            BitOp::Negate => -a,
            BitOp::Add => a.wrapping_add(b),
            BitOp::Subtract => a - b,
            BitOp::Multiply => a.wrapping_mul(b),
            BitOp::SignedDivide if b == 0 && signed(a) < 0 => 1,
            BitOp::UnsignedDivide | BitOp::SignedDivide if b == 0 => -1,
            BitOp::UnsignedRemainder | BitOp::SignedRemainder | BitOp::SignedModulo if b == 0 => a,
            BitOp::UnsignedDivide => a / b,
            BitOp::UnsignedRemainder => a % b,
            BitOp::SignedDivide => signed(a) / signed(b),
            BitOp::SignedRemainder => signed(a) % signed(b),
            BitOp::SignedModulo => signed(a).mod_floor(&signed(b)),
            BitOp::ShiftLeft => a << distance,
            BitOp::LogicalShiftRight => a >> distance,
            BitOp::ArithmeticShiftRight => signed(a) >> distance,
            BitOp::Concat => (a << last_width) | b,
            BitOp::Extract { low, .. } => a >> low,
        }
    }

    /// [`Self::evaluate`] at any width.
    pub(super) fn evaluate_big(self, first: (&Rational, u32), last: (&Rational, u32)) -> Value {
        let width = first.1;
        let (a, b) = (first.0.to_bigint(), last.0.to_bigint());
        let signed = |word: &BigInt| match width > 0 && word.bit(u64::from(width) - 1) {
            true => word - (BigInt::from(1) << width),
            false => word.clone(),
        };
        let distance = b.to_u32().map_or(width, |distance| distance.min(width));
        let unwrapped = match self {
            BitOp::UnsignedLess => return Value::Bool(a < b),
            BitOp::SignedLess => return Value::Bool(signed(&a) < signed(&b)),
            BitOp::ToNatural | BitOp::FromInteger(_) | BitOp::ZeroExtend(_) => a,
            BitOp::SignExtend(_) => signed(&a),
            BitOp::Not => !a,
            BitOp::And => a & b,
            BitOp::Or => a | b,
            BitOp::Xor => a ^ b,
            BitOp::Negate => -a,
            BitOp::Add => a + b,
            BitOp::Subtract => a - b,
            BitOp::Multiply => a * b,
            BitOp::SignedDivide if b.is_zero() && signed(&a).is_negative() => 1.into(),
            BitOp::UnsignedDivide | BitOp::SignedDivide if b.is_zero() => (-1).into(),
            BitOp::UnsignedRemainder | BitOp::SignedRemainder | BitOp::SignedModulo
                if b.is_zero() =>
            {
                a
            }
            BitOp::UnsignedDivide => a / b,
            BitOp::UnsignedRemainder => a % b,
            BitOp::SignedDivide => signed(&a) / signed(&b),
            BitOp::SignedRemainder => signed(&a) % signed(&b),
            BitOp::SignedModulo => signed(&a).mod_floor(&signed(&b)),
            BitOp::ShiftLeft => a << distance,
            BitOp::LogicalShiftRight => a >> distance,
            BitOp::ArithmeticShiftRight => signed(&a) >> distance,
            BitOp::Concat => (a << last.1) | b,
            BitOp::Extract { low, .. } => a >> low,
        };
        Value::Number(match self.sort(width, last.1) {
            Sort::BitVec(result) => (unwrapped & ((BigInt::from(1) << result) - 1_u8)).into(),
            _ => unwrapped.into(),
        })
    }
}

impl TermStore {
    /// The word of `width` bits that the integer `value` wraps to.
    pub fn word(&mut self, width: u32, value: &Rational) -> Term {
        let wrapped = value.rem_euclid(&Rational::power_of_two(width));
        self.intern(Op::Constant, Sort::BitVec(width), &[], &[wrapped])
    }

    /// The width of a word, or 0 for a term of another sort.
    pub(crate) fn width(&self, term: Term) -> u32 {
        if let Sort::BitVec(width) = self.sort(term) { width } else { 0 }
    }

    /// The value of a word in two's complement.
    pub(crate) fn signed_value(&mut self, word: Term) -> Term {
        let high = self.width(word) - 1;
        let sign = self.bit_op(BitOp::Extract { high, low: high }, &[word]);
        let [sign, unsigned] = [sign, word].map(|part| self.bit_op(BitOp::ToNatural, &[part]));
        let offset = self.scale(&Rational::power_of_two(high + 1), sign);
        self.subtract(unsigned, offset)
    }

    /// `op` applied to its one or two arguments.
    pub fn bit_op(&mut self, op: BitOp, args: &[Term]) -> Term {
        let (first, last) = (args[0], args[args.len() - 1]);
        let sort = op.sort(self.width(first), self.width(last));
        if let (Some(a), Some(b)) = (self.as_constant(first), self.as_constant(last)) {
            let value = op.evaluate((a, self.width(first)), (b, self.width(last)));
            return self.constant(sort, value);
        }
        let mut args: SmallVec<[Term; 2]> = args.into();
        if matches!(op, BitOp::And | BitOp::Or | BitOp::Xor | BitOp::Add | BitOp::Multiply) {
            args.sort_unstable();
        }
        self.intern(Op::Bits(op), sort, &args, &[])
    }
}
