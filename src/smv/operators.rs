//! Operators and functions on Booleans and numbers. Those on words are in `words`.

use super::ast::{ExprId, Function, Operator};
use super::evaluate::Evaluation;
use super::values::{Member, Value, Word};
use crate::guard::Fallible;
use crate::problem::{Expr, Op};
use crate::source::Span;
use crate::term::{BitOp, Sort};

impl Evaluation<'_> {
    /// `!operand`, or else `-operand`.
    pub fn unary(&mut self, is_not: bool, operand: ExprId, scope: &str) -> Fallible<Member> {
        let value = self.value(operand, scope)?;
        Ok(if let Some(word) = value.word() {
            let op = if is_not { BitOp::Not } else { BitOp::Negate };
            Member::Word(Word { bits: self.build().bits(op, &[word.bits]), ..word })
        } else if is_not {
            let truth = self.as_truth(operand, &value)?;
            Member::Truth(self.build().not(truth))
        } else {
            let number = self.as_number(operand, &value)?;
            Member::Number(self.build().apply(Op::Negate, &[number]))
        })
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        [left, right]: [ExprId; 2],
        span: Span,
        scope: &str,
    ) -> Fallible<Member> {
        use Operator::*;
        let a = self.value(left, scope)?;
        if matches!(operator, Equal | Unequal | In) {
            let b = self.value(right, scope)?;
            let is_same = self.comparison(&a, &b, operator == In, span)?;
            return Ok(Member::Truth(self.build().negated_if(operator == Unequal, is_same)));
        }
        if let Some(word) = a.word() {
            return self.word_binary(operator, word, right, span, scope);
        }
        Ok(match operator {
            ShiftLeft | ShiftRight | Concatenate => return self.mismatch(left, "a word", &a),
            And | Or | Implies => {
                // The right side matters only where the left one has not decided.
                let a = self.as_truth(left, &a)?;
                let is_open = self.build().negated_if(operator == Or, a);
                let b = self.under(is_open, |this| this.truth(right, scope))?;
                let build = self.build();
                Member::Truth(if operator == And {
                    build.all([a, b])
                } else {
                    build.implies(is_open, b)
                })
            }
            Iff | Xor => {
                let a = self.as_truth(left, &a)?;
                let b = self.truth(right, scope)?;
                let is_same = self.build().equal(a, b);
                Member::Truth(self.build().negated_if(operator == Xor, is_same))
            }
            Range => Member::Between(self.as_integer(left, &a)?, self.integer(right, scope)?),
            _ => {
                let operand = if operator == Modulo { Self::as_integer } else { Self::as_number };
                let a = operand(self, left, &a)?;
                let b = self.value(right, scope)?;
                let b = operand(self, right, &b)?;
                self.arithmetic(operator, a, b, self.span(right))
            }
        })
    }

    /// `divisor` is the place of `b`.
    fn arithmetic(&mut self, operator: Operator, a: Expr, b: Expr, divisor: Span) -> Member {
        let build = self.build();
        let op = match operator {
            Operator::Less => return Member::Truth(build.binary(Op::Less, a, b)),
            Operator::AtMost => return Member::Truth(build.binary(Op::AtMost, a, b)),
            Operator::Greater => return Member::Truth(build.binary(Op::Less, b, a)),
            Operator::AtLeast => return Member::Truth(build.binary(Op::AtMost, b, a)),
            Operator::Add => return Member::Number(build.binary(Op::Add, a, b)),
            Operator::Subtract => return Member::Number(build.binary(Op::Subtract, a, b)),
            Operator::Multiply => return Member::Number(build.binary(Op::Multiply, a, b)),
            Operator::Divide => Op::Divide,
            _ => Op::Modulo,
        };
        let is_zero = build.is(b, 0);
        self.fault(is_zero, divisor, "this divisor can be zero");
        let build = self.build();
        let direct = build.binary(op.clone(), a, b);
        if build.graph.sort(direct) == Sort::Real {
            return Member::Number(direct);
        }
        // As in C, the quotient is rounded towards zero.
        let opposite = build.apply(Op::Negate, &[a]);
        let mirrored = build.binary(op, opposite, b);
        let mirrored = build.apply(Op::Negate, &[mirrored]);
        let is_negative = build.is_negative(a);
        Member::Number(build.choose(is_negative, mirrored, direct))
    }

    pub fn call(&mut self, function: Function, args: &[ExprId], scope: &str) -> Fallible<Member> {
        let values: Vec<Value> =
            args.iter().map(|&arg| self.value(arg, scope)).collect::<Fallible<_>>()?;
        if function == Function::Count {
            let mut ones = vec![self.build().integer(0)];
            for (&arg, value) in args.iter().zip(&values) {
                let truth = self.as_truth(arg, value)?;
                ones.push(self.build().indicator(truth, Sort::Int));
            }
            return Ok(Member::Number(self.build().apply(Op::Add, &ones)));
        }
        if let Some(word) = values[0].word() {
            return self.word_call(function, word, args, &values);
        }
        let a = match (function, values[0].truth(self.build())) {
            (Function::ToInteger | Function::ToBoolean, Some(truth)) => {
                self.build().indicator(truth, Sort::Int)
            }
            (Function::ToBit, _) => {
                let truth = self.as_truth(args[0], &values[0])?;
                let bits = self.build().indicator(truth, Sort::BitVec(1));
                return Ok(Member::Word(Word { bits, width: 1, is_signed: false }));
            }
            (Function::ToWord(is_signed), _) => {
                return self.word_of_integer(is_signed, args, &values);
            }
            (
                Function::Reinterpret(_) | Function::SizeOf | Function::Extend | Function::Resize,
                _,
            ) => {
                return self.mismatch(args[0], "a word", &values[0]);
            }
            _ => self.as_number(args[0], &values[0])?,
        };
        Ok(Member::Number(match function {
            Function::ToBoolean => {
                let is_zero = self.build().is(a, 0);
                return Ok(Member::Truth(self.build().not(is_zero)));
            }
            Function::Absolute => {
                let is_negative = self.build().is_negative(a);
                let opposite = self.build().apply(Op::Negate, &[a]);
                self.build().choose(is_negative, opposite, a)
            }
            Function::Minimum | Function::Maximum => {
                let b = self.as_number(args[1], &values[1])?;
                let is_lower = self.build().binary(Op::AtMost, a, b);
                let takes_first = self.build().negated_if(function == Function::Maximum, is_lower);
                self.build().choose(takes_first, a, b)
            }
            _ => self.build().floor(a),
        }))
    }
}
