//! Operators and functions on words. Two operands must agree in width and in signedness.

use super::WIDEST_WORD;
use super::ast::{ExprId, Function, Operator};
use super::evaluate::Evaluation;
use super::values::{Member, Value, Word};
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, refuse};
use crate::problem::{Expr, Op};
use crate::source::Span;
use crate::term::{self, BitOp, Rational, Sort};

fn as_width(width: i64, span: Span) -> Fallible<u32> {
    match u32::try_from(width) {
        Ok(width @ 1..=WIDEST_WORD) => Ok(width),
        _ => refuse(span, "a word has from 1 to 16,384 bits"),
    }
}

impl Evaluation<'_> {
    pub fn width(&mut self, id: ExprId, scope: &str) -> Fallible<u32> {
        as_width(self.constant(id, scope)?, self.span(id))
    }

    fn as_word(&self, id: ExprId, value: &Value) -> Fallible<Word> {
        value.word().map_or_else(|| self.mismatch(id, "a word", value), Ok)
    }

    /// The bits of `value`, which must have the type of `like`.
    fn as_word_like(&self, like: Word, id: ExprId, value: &Value) -> Fallible<Expr> {
        match value.word() {
            Some(word) if word.domain() == like.domain() => Ok(word.bits),
            _ => self.mismatch(id, &self.single(Member::Word(like)).description(), value),
        }
    }

    fn word_of(&mut self, op: BitOp, args: &[Expr], is_signed: bool) -> Word {
        let bits = self.build().bits(op, args);
        Word { bits, width: self.build().graph.width(bits), is_signed }
    }

    fn is_less(&mut self, is_signed: bool, a: Expr, b: Expr) -> Expr {
        self.build().bits(if is_signed { BitOp::SignedLess } else { BitOp::UnsignedLess }, &[a, b])
    }

    fn has_sign(&mut self, word: Word) -> Expr {
        let zero = self.build().number_like(word.bits, 0);
        if word.is_signed { self.is_less(true, word.bits, zero) } else { self.build().no }
    }

    /// The number that `word` stands for.
    pub fn integer_of(&mut self, word: Word) -> Expr {
        let has_sign = self.has_sign(word);
        let build = self.build();
        let natural = build.bits(BitOp::ToNatural, &[word.bits]);
        let size = build.graph.number(Sort::Int, Rational::power_of_two(word.width));
        let negative = build.binary(Op::Subtract, natural, size);
        build.choose(has_sign, negative, natural)
    }

    pub fn slice(&mut self, args: &[ExprId], scope: &str) -> Fallible<Word> {
        let value = self.value(args[0], scope)?;
        let word = self.as_word(args[0], &value)?;
        let high = self.constant(args[1], scope)?;
        let low = self.constant(args[2], scope)?;
        if low < 0 || low > high || high >= word.width.into() {
            let message =
                format!("expected two bits from {} to 0, the higher one first", word.width - 1);
            return refuse(self.span(args[1]).to(self.span(args[2])), message);
        }
        Ok(self.word_of(BitOp::Extract { high: high as u32, low: low as u32 }, &[word.bits], false))
    }

    pub fn word_binary(
        &mut self,
        operator: Operator,
        word: Word,
        right: ExprId,
        span: Span,
        scope: &str,
    ) -> Fallible<Member> {
        use Operator::*;
        let other = self.value(right, scope)?;
        let Word { bits: mut a, is_signed, .. } = word;
        let b = match operator {
            ShiftLeft | ShiftRight => {
                return self.shift(operator, word, right, &other).map(Member::Word);
            }
            Concatenate => {
                let low = self.as_word(right, &other)?;
                as_width((word.width + low.width).into(), span)?;
                return Ok(Member::Word(self.word_of(BitOp::Concat, &[a, low.bits], false)));
            }
            Range => return refuse(span, "the ends of a range must be integers"),
            _ => self.as_word_like(word, right, &other)?,
        };
        if matches!(operator, Divide | Modulo) {
            let is_zero = self.build().is(b, 0);
            let message = "this divisor can be zero, which NuSMV refuses; the result is SMT-LIB's";
            self.record(is_zero, Diagnostic::warning(self.span(right), message));
        }
        if matches!(operator, Implies | Iff) {
            a = self.build().bits(BitOp::Not, &[a]);
        }
        let op = match operator {
            Less | AtLeast | Greater | AtMost => {
                let [lower, upper] =
                    if matches!(operator, Less | AtLeast) { [a, b] } else { [b, a] };
                let is_less = self.is_less(is_signed, lower, upper);
                return Ok(Member::Truth(
                    self.build().negated_if(matches!(operator, AtLeast | AtMost), is_less),
                ));
            }
            And => BitOp::And,
            Or | Implies => BitOp::Or,
            Xor | Iff => BitOp::Xor,
            Add => BitOp::Add,
            Subtract => BitOp::Subtract,
            Multiply => BitOp::Multiply,
            Divide if is_signed => BitOp::SignedDivide,
            Divide => BitOp::UnsignedDivide,
            _ if is_signed => BitOp::SignedRemainder,
            _ => BitOp::UnsignedRemainder,
        };
        Ok(Member::Word(self.word_of(op, &[a, b], is_signed)))
    }

    /// `word` shifted by `amount`, an integer or an unsigned word of any width.
    fn shift(
        &mut self,
        operator: Operator,
        word: Word,
        id: ExprId,
        amount: &Value,
    ) -> Fallible<Word> {
        // The width fits in a word of that width, and shifts as far as any greater distance.
        let farthest = self.build().number_like(word.bits, word.width.into());
        let distance = match amount.word() {
            Some(by) if by.is_signed => {
                return self.mismatch(id, "an integer or an unsigned word", amount);
            }
            Some(by) if by.width <= word.width => self.extended(by, word.width).bits,
            Some(by) => {
                let limit = self.build().number_like(by.bits, word.width.into());
                let is_near = self.is_less(false, by.bits, limit);
                let narrowed = self.resized(by, word.width).bits;
                self.build().choose(is_near, narrowed, farthest)
            }
            None => {
                let by = self.as_integer(id, amount)?;
                let is_negative = self.build().is_negative(by);
                self.fault(is_negative, self.span(id), "this distance can be negative");
                let build = self.build();
                let limit = build.integer(word.width.into());
                let is_near = build.binary(Op::Less, by, limit);
                let converted = build.bits(BitOp::FromInteger(word.width), &[by]);
                build.choose(is_near, converted, farthest)
            }
        };
        let op = match operator {
            Operator::ShiftLeft => BitOp::ShiftLeft,
            _ if word.is_signed => BitOp::ArithmeticShiftRight,
            _ => BitOp::LogicalShiftRight,
        };
        Ok(self.word_of(op, &[word.bits, distance], word.is_signed))
    }

    fn extended(&mut self, word: Word, width: u32) -> Word {
        let op = if word.is_signed { BitOp::SignExtend } else { BitOp::ZeroExtend };
        if width == word.width {
            word
        } else {
            self.word_of(op(width - word.width), &[word.bits], word.is_signed)
        }
    }

    /// A signed word that shrinks keeps its sign bit.
    fn resized(&mut self, word: Word, width: u32) -> Word {
        if width >= word.width {
            return self.extended(word, width);
        }
        let mut part =
            |high, low| self.word_of(BitOp::Extract { high, low }, &[word.bits], word.is_signed);
        if !word.is_signed {
            return part(width - 1, 0);
        }
        let sign = part(word.width - 1, word.width - 1);
        if width == 1 {
            return sign;
        }
        let rest = part(width - 2, 0);
        self.word_of(BitOp::Concat, &[sign.bits, rest.bits], true)
    }

    fn constant_argument(&self, id: ExprId, value: &Value) -> Fallible<i64> {
        self.as_constant(self.as_integer(id, value)?, self.span(id))
    }

    /// `uwconst` or `swconst`. An integer that is not constant wraps.
    pub fn word_of_integer(
        &mut self,
        is_signed: bool,
        args: &[ExprId],
        values: &[Value],
    ) -> Fallible<Member> {
        let integer = self.as_integer(args[0], &values[0])?;
        let width = as_width(self.constant_argument(args[1], &values[1])?, self.span(args[1]))?;
        let word = self.word_of(BitOp::FromInteger(width), &[integer], is_signed);
        match self.build().constant(integer).cloned() {
            Some(value) if word.domain().encode(term::Value::Number(value.clone())).is_none() => {
                refuse(self.span(args[0]), format!("{value} does not fit in `{}`", word.domain()))
            }
            _ => Ok(Member::Word(word)),
        }
    }

    /// `function` of `values`, the first of which is `word`.
    pub fn word_call(
        &mut self,
        function: Function,
        word: Word,
        args: &[ExprId],
        values: &[Value],
    ) -> Fallible<Member> {
        Ok(Member::Word(match function {
            Function::ToInteger => return Ok(Member::Number(self.integer_of(word))),
            Function::SizeOf => return Ok(Member::Number(self.build().integer(word.width.into()))),
            Function::ToBoolean if word.width == 1 => {
                return Ok(Member::Truth(self.build().is(word.bits, 1)));
            }
            Function::ToBoolean => return self.mismatch(args[0], "a word of one bit", &values[0]),
            Function::Reinterpret(is_signed) => Word { is_signed, ..word },
            Function::Extend | Function::Resize => {
                let (number, span) =
                    (self.constant_argument(args[1], &values[1])?, self.span(args[1]));
                if number < 0 {
                    return refuse(span, "a number of bits cannot be negative");
                }
                let kept = if function == Function::Extend { word.width.into() } else { 0 };
                self.resized(word, as_width(kept + number, span)?)
            }
            Function::Absolute => {
                let has_sign = self.has_sign(word);
                let opposite = self.build().bits(BitOp::Negate, &[word.bits]);
                Word { bits: self.build().choose(has_sign, opposite, word.bits), ..word }
            }
            Function::Minimum | Function::Maximum => {
                let other = self.as_word_like(word, args[1], &values[1])?;
                let is_less = self.is_less(word.is_signed, word.bits, other);
                let takes_first = self.build().negated_if(function == Function::Maximum, is_less);
                Word { bits: self.build().choose(takes_first, word.bits, other), ..word }
            }
            Function::ToBit => return self.mismatch(args[0], "a Boolean", &values[0]),
            _ => return self.mismatch(args[0], "a number", &values[0]),
        }))
    }
}
