//! Logical, arithmetic and bitwise operators, casts, and their run-time errors.
//!
//! As in Lustre v4, the logical and arithmetic ones work on arrays, element by element.

use super::builder::{Exprs, FALSE, TRUE};
use super::scope::Context;
use super::{Elaborator, Origin};
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CheckKind, ExprId, Op};
use crate::lustre::syntax::ast::{self, Binary, ExprKind, Unary};
use crate::lustre::types::{MAX_WIDTH, Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

impl Elaborator<'_> {
    /// Whether `ty` is a signed word, and its width.
    fn word(&self, ty: TypeId) -> Option<(bool, u32)> {
        match *self.program.types.get(ty) {
            Type::Word { signed, width } => Some((signed, width)),
            _ => None,
        }
    }

    fn word_type(&mut self, signed: bool, width: u32) -> TypeId {
        self.program.types.intern(Type::Word { signed, width })
    }

    fn wrong_operand<T>(&self, wanted: &str, found: ExprId, at: ast::ExprId) -> Fallible<T> {
        let found = self.show(self.type_of(found));
        refuse(self.span(at), format!("expected {wanted}, found a value of type `{found}`"))
    }

    fn number(&mut self, id: ast::ExprId, context: Context) -> Fallible<ExprId> {
        let value = self.single(id, context)?;
        match self.program.types.get(self.type_of(value)) {
            Type::Int | Type::Real | Type::Float(_) | Type::Word { .. } => Ok(value),
            _ => self.wrong_operand("a number", value, id),
        }
    }

    /// The type of `value`, or of the innermost elements if it is an array.
    fn element_of(&self, value: ExprId) -> TypeId {
        let mut ty = self.type_of(value);
        while let Type::Array(element, _) = *self.program.types.get(ty) {
            ty = element;
        }
        ty
    }

    /// A number, or an array of them.
    fn numbers(&mut self, id: ast::ExprId, context: Context) -> Fallible<ExprId> {
        let value = self.single(id, context)?;
        self.expect_numbers(value, id)
    }

    fn expect_numbers(&self, value: ExprId, written: ast::ExprId) -> Fallible<ExprId> {
        match self.program.types.get(self.element_of(value)) {
            Type::Int | Type::Real | Type::Float(_) | Type::Word { .. } => Ok(value),
            _ => self.wrong_operand("a number", value, written),
        }
    }

    /// A Boolean, or an array of them.
    pub fn booleans(&mut self, id: ast::ExprId, context: Context) -> Fallible<ExprId> {
        let value = self.single(id, context)?;
        match self.element_of(value) == Types::BOOL {
            true => Ok(value),
            false => self.expect_type(value, Types::BOOL, self.span(id)),
        }
    }

    /// `scalar` of `operands`; or, if the first is an array, of their elements at each position.
    pub fn lift(
        &mut self,
        operands: &[ExprId],
        span: Span,
        scalar: &mut dyn FnMut(&mut Self, &[ExprId]) -> Fallible<ExprId>,
    ) -> Fallible<ExprId> {
        let length = |operand: ExprId| match *self.program.types.get(self.type_of(operand)) {
            Type::Array(_, length) => Some(length),
            _ => None,
        };
        let Some(count) = length(operands[0]) else { return scalar(self, operands) };
        if count == 0 || operands.iter().any(|&operand| length(operand) != Some(count)) {
            return refuse(span, "these operands must be arrays of one positive size");
        }
        let mut results = Exprs::new();
        for position in 0..count {
            self.guard.descend(span)?;
            let elements: Exprs =
                operands.iter().map(|&array| self.select(array, position)).collect();
            results.push(self.lift(&elements, span, scalar)?);
        }
        self.array(self.type_of(results[0]), &results, span)
    }

    fn machine_integer(
        &mut self,
        id: ast::ExprId,
        context: Context,
    ) -> Fallible<(ExprId, bool, u32)> {
        let value = self.single(id, context)?;
        match self.word(self.type_of(value)) {
            Some((signed, width)) => Ok((value, signed, width)),
            None => self.wrong_operand("a machine integer", value, id),
        }
    }

    pub fn unary(
        &mut self,
        op: Unary,
        operand: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        match op {
            Unary::Negate => {
                let value = self.numbers(operand, context)?;
                self.lift(&[value], span, &mut |this, a| {
                    // The least `int` is the negation of a literal that is none.
                    this.arithmetic(Op::Negate, a, context, span)
                        .map(|negated| this.as_int(negated))
                })
            }
            Unary::BitNot => {
                let value = self.machine_integer(operand, context)?.0;
                Ok(self.make(Op::BitNot, self.type_of(value), &[value]))
            }
            _ => {
                let value = self.booleans(operand, context)?;
                self.lift(&[value], span, &mut |this, a| Ok(this.not(a[0])))
            }
        }
    }

    pub fn binary(
        &mut self,
        op: Binary,
        left: ast::ExprId,
        right: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        use Binary::*;
        match op {
            And | Or => self.connectives(op, left, right, context),
            Add | Subtract => self.sum(op, left, right, context),
            Implies | Xor | LazyImplies | AndThen | OrElse => {
                self.logical(op, left, right, context)
            }
            Equal | Unequal => {
                let (a, b) = self.paired((left, context), (right, context))?;
                let pairs = a.into_iter().zip(b).map(|(a, b)| self.equal(a, b, context, span));
                let pairs: Exprs = pairs.collect::<Fallible<_>>()?;
                let equal = self.test(Op::And, &pairs);
                Ok(if op == Equal { equal } else { self.not(equal) })
            }
            BitAnd | BitOr | ShiftLeft | ShiftRight | ConcatWords => {
                self.bitwise(op, left, right, context)
            }
            In => {
                let key = self.single(left, context)?;
                let whole = self.single(right, context)?;
                let Some(collection) =
                    self.collection(self.type_of(whole)).filter(|it| it.size.is_none())
                else {
                    return self.wrong_operand("a set or a map", whole, right);
                };
                self.expect_type(key, collection.key, self.span(left))?;
                self.contains(whole, key, context, span)
            }
            Repeat => self.repeat(left, right, context, span),
            ConcatArrays => self.concatenate(left, right, context, span),
            _ => {
                let a = self.single(left, context)?;
                if op == Multiply && self.collection(self.type_of(a)).is_some() {
                    let b = self.single(right, context)?;
                    return self.combine(op, a, b, span);
                }
                self.expect_numbers(a, left)?;
                let b = self.typed(right, self.type_of(a), context)?;
                if matches!(op, IntegerDivide | Modulo) && self.element_of(a) == Types::REAL {
                    return self.wrong_operand("an integer", a, left);
                }
                self.lift(&[a, b], span, &mut |this, pair| {
                    this.numeric(op, pair[0], pair[1], context, span)
                })
            }
        }
    }

    /// An operator on two numbers of one type.
    fn numeric(
        &mut self,
        op: Binary,
        a: ExprId,
        b: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        match op {
            Binary::Less => Ok(self.test(Op::Less, &[a, b])),
            Binary::AtMost => Ok(self.test(Op::AtMost, &[a, b])),
            Binary::Greater => Ok(self.test(Op::Less, &[b, a])),
            Binary::AtLeast => Ok(self.test(Op::AtMost, &[b, a])),
            Binary::Add => self.arithmetic(Op::Add, &[a, b], context, span),
            Binary::Subtract => self.arithmetic(Op::Subtract, &[a, b], context, span),
            Binary::Multiply => self.arithmetic(Op::Multiply, &[a, b], context, span),
            Binary::Modulo => self.divide(Op::Modulo, a, b, context, span),
            _ => self.divide(Op::Divide, a, b, context, span),
        }
    }

    /// The first operand of a chain of `operators`, and each later one with the operator before it.
    fn chain(
        &self,
        operators: [Binary; 2],
        mut first: ast::ExprId,
        last: (Binary, ast::ExprId),
    ) -> (ast::ExprId, impl Iterator<Item = (Binary, ast::ExprId)> + use<>) {
        let mut rest: smallvec::SmallVec<[_; 4]> = smallvec::smallvec![last];
        while let ExprKind::Binary(op, left, right) = self.ast.exprs[first].kind
            && operators.contains(&op)
        {
            rest.push((op, right));
            first = left;
        }
        (first, rest.into_iter().rev())
    }

    fn connectives(
        &mut self,
        op: Binary,
        left: ast::ExprId,
        right: ast::ExprId,
        context: Context,
    ) -> Fallible<ExprId> {
        let (first, rest) = self.chain([op, op], left, (op, right));
        let mut operands: Exprs = smallvec::smallvec![self.booleans(first, context)?];
        let (ty, mut context) = (self.type_of(operands[0]), context);
        for (_, operand) in rest {
            // In `Some?(x) and x.value > 0`, the field is not used unless it is there.
            if ty == Types::BOOL && (self.is_partial || context.guards_calls) {
                let previous = operands[operands.len() - 1];
                let goes_on = if op == Binary::And { previous } else { self.not(previous) };
                context = self.under(goes_on, false, context);
            }
            operands.push(self.typed(operand, ty, context)?);
        }
        let op = if op == Binary::And { Op::And } else { Op::Or };
        self.lift(&operands, self.span(first), &mut |this, all| Ok(this.test(op.clone(), all)))
    }

    fn sum(
        &mut self,
        op: Binary,
        left: ast::ExprId,
        right: ast::ExprId,
        context: Context,
    ) -> Fallible<ExprId> {
        let (first, rest) = self.chain([Binary::Add, Binary::Subtract], left, (op, right));
        let mut value = self.single(first, context)?;
        if self.collection(self.type_of(value)).is_some() {
            for (op, operand) in rest {
                let other = self.single(operand, context)?;
                value = self.combine(op, value, other, self.span(operand))?;
            }
            return Ok(value);
        }
        let mut summands: Exprs = smallvec::smallvec![self.expect_numbers(value, first)?];
        let ty = self.type_of(summands[0]);
        for (op, operand) in rest {
            let value = self.typed(operand, ty, context)?;
            if !matches!(self.program.types.get(ty), Type::Int | Type::Real) {
                // Each machine operation can overflow or round on its own.
                let span = self.span(first).to(self.span(operand));
                let mut add = |this: &mut Self, pair: &[ExprId]| {
                    this.numeric(op, pair[0], pair[1], context, span)
                };
                summands[0] = self.lift(&[summands[0], value], span, &mut add)?;
            } else {
                summands.push(if op == Binary::Add {
                    value
                } else {
                    self.make(Op::Negate, ty, &[value])
                });
            }
        }
        Ok(if let [only] = summands[..] { only } else { self.make(Op::Add, ty, &summands) })
    }

    fn logical(
        &mut self,
        op: Binary,
        left: ast::ExprId,
        right: ast::ExprId,
        context: Context,
    ) -> Fallible<ExprId> {
        let a = self.booleans(left, context)?;
        if self.type_of(a) != Types::BOOL && matches!(op, Binary::Xor | Binary::Implies) {
            let b = self.typed(right, self.type_of(a), context)?;
            return self.lift(&[a, b], self.span(left), &mut |this, pair| {
                let not_a = this.not(pair[0]);
                Ok(this.test(if op == Binary::Xor { Op::Equal } else { Op::Or }, &[not_a, pair[1]]))
            });
        }
        self.expect_type(a, Types::BOOL, self.span(left))?;
        let not_a = self.not(a);
        let context = match op {
            Binary::Xor => context,
            Binary::OrElse => self.under(not_a, true, context),
            _ => self.under(a, op != Binary::Implies, context),
        };
        let b = self.condition(right, context)?;
        Ok(match op {
            Binary::Xor => self.test(Op::Equal, &[not_a, b]),
            Binary::Implies => self.implies(a, b),
            Binary::AndThen => self.choose(a, b, FALSE),
            Binary::OrElse => self.choose(a, TRUE, b),
            _ => self.choose(a, b, TRUE),
        })
    }

    pub fn at_most_one(&mut self, items: &[ast::ExprId], context: Context) -> Fallible<ExprId> {
        let (mut some, mut clashes) = (FALSE, Exprs::new());
        for &item in items {
            let value = self.condition(item, context)?;
            clashes.push(self.test(Op::And, &[some, value]));
            some = self.test(Op::Or, &[some, value]);
        }
        let clash = self.test(Op::Or, &clashes);
        Ok(self.not(clash))
    }

    fn bitwise(
        &mut self,
        op: Binary,
        left: ast::ExprId,
        right: ast::ExprId,
        context: Context,
    ) -> Fallible<ExprId> {
        let (a, signed, width) = self.machine_integer(left, context)?;
        let (b, _, right_width) = self.machine_integer(right, context)?;
        let (ty, span) = (self.type_of(a), self.span(right));
        let (op, right_type) = match op {
            Binary::BitAnd => (Op::BitAnd, ty),
            Binary::BitOr => (Op::BitOr, ty),
            Binary::ShiftLeft => (Op::ShiftLeft, self.word_type(false, width)),
            Binary::ShiftRight => (Op::ShiftRight, self.word_type(false, width)),
            _ if width + right_width > MAX_WIDTH => {
                return refuse(span, "the result exceeds the limit of 4096 bits");
            }
            _ => {
                let ty = self.word_type(signed, width + right_width);
                return Ok(self.make(Op::Concat, ty, &[a, b]));
            }
        };
        self.expect_type(b, right_type, span)?;
        Ok(self.make(op, ty, &[a, b]))
    }

    pub fn extract(
        &mut self,
        word: ast::ExprId,
        bits: [ast::ExprId; 2],
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let (value, signed, width) = self.machine_integer(word, context)?;
        let (high, low) =
            (self.size(bits[0], context)? as u32, self.size(bits[1], context)? as u32);
        if low > high || high >= width {
            return refuse(span, format!("expected `[high:low]` with {width} > high >= low"));
        }
        let ty = self.word_type(signed, high - low + 1);
        Ok(self.make(Op::Extract(low), ty, &[value]))
    }

    pub fn cast(
        &mut self,
        ty: TypeId,
        operand: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let value = self.number(operand, context)?;
        let mut result = self.make(Op::Convert, ty, &[value]);
        self.check_float(&Op::Convert, &[value], result, context, span)?;
        if self.format(ty).is_none() {
            result = self.if_finite(value, result, context, span)?;
        }
        if let Some((_, width)) = self.word(ty).filter(|_| self.rules.runtime_checks.overflow) {
            let wide = match self.word(self.type_of(value)) {
                Some((_, before)) => self.word_type(true, width.max(before) + 1),
                None => Types::INT,
            };
            let [before, after] = [value, result].map(|e| self.make(Op::Convert, wide, &[e]));
            let kept = [self.test(Op::Equal, &[before, after]), self.is_finite(value)];
            let kept = self.test(Op::And, &[kept[1], kept[0]]);
            self.runtime_check(CheckKind::Overflow, kept, context, span)?;
        }
        Ok(result)
    }

    /// `op(args)`. It overflows if a wider word would have held another result.
    pub fn arithmetic(
        &mut self,
        op: Op,
        args: &[ExprId],
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let ty = self.type_of(args[0]);
        let result = self.make(op.clone(), ty, args);
        self.check_float(&op, args, result, context, span)?;
        if let Some((signed, width)) = self.word(ty).filter(|_| self.rules.runtime_checks.overflow)
        {
            let wide =
                self.word_type(signed, if op == Op::Multiply { 2 * width } else { width + 1 });
            let widened: Exprs =
                args.iter().map(|&arg| self.make(Op::Convert, wide, &[arg])).collect();
            let (exact, wrapped) =
                (self.make(op, wide, &widened), self.make(Op::Convert, wide, &[result]));
            let kept = self.test(Op::Equal, &[exact, wrapped]);
            self.runtime_check(CheckKind::Overflow, kept, context, span)?;
        }
        Ok(result)
    }

    /// Division or remainder. On `int` and `real`, a zero divisor gives an unspecified function of
    /// the dividend.
    fn divide(
        &mut self,
        op: Op,
        a: ExprId,
        b: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let ty = self.type_of(a);
        let zero = self.literal(ty, Value::integer(0));
        let by_zero = self.equals(b, zero);
        let nonzero = self.not(by_zero);
        if self.rules.runtime_checks.division {
            self.runtime_check(CheckKind::Division, nonzero, context, span)?;
        }
        match self.word(ty) {
            Some((true, _)) if op == Op::Divide => {
                let context = self.under(nonzero, false, context);
                return self.arithmetic(op, &[a, b], context, span);
            }
            None if self.format(ty).is_some() => {
                return self.arithmetic(op, &[a, b], context, span);
            }
            None if by_zero != FALSE => {}
            _ => return Ok(self.make(op, ty, &[a, b])),
        }
        let name = match op {
            Op::Modulo => "mod by zero",
            _ if ty == Types::REAL => "/ by zero",
            _ => "div by zero",
        };
        let (unspecified, result) =
            (self.apply(Origin::ByZero(name), name, &[a], ty), self.make(op, ty, &[a, b]));
        Ok(self.choose(by_zero, unspecified, result))
    }
}
