//! Floats: their constants, C's `=`, their functions, and their run-time errors. Also the types that
//! `real` and `int` are read as.
//!
//! [`Op::Equal`] says that two values are the same, as caches and constant inputs need. What the
//! program writes as `=` becomes two comparisons, so NaN is not equal to itself and the zeros are.

use super::builder::{Exprs, FALSE, TRUE};
use super::scope::Context;
use super::{Elaborator, Origin};
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::float::{format_name, nearest_float};
use crate::lustre::program::{CheckKind, ExprId, Op};
use crate::lustre::syntax::ast::{self, Binary, ExprKind};
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;
use crate::term::{Format, Rational};

impl Elaborator<'_> {
    /// The format of `ty`, if it is a type of floats.
    pub fn format(&self, ty: TypeId) -> Option<Format> {
        if let Type::Float(format) = *self.program.types.get(ty) { Some(format) } else { None }
    }

    /// The type that `real` stands for.
    pub fn real_type(&mut self) -> TypeId {
        self.rules
            .real_as
            .map_or(Types::REAL, |float| self.program.types.intern(Type::Float(float.format())))
    }

    /// The type that `int` stands for.
    pub fn int_type(&mut self) -> TypeId {
        self.rules.int_as.map_or(Types::INT, |word| self.program.types.intern(word.ty()))
    }

    /// An integer as an `int`. A constant that does not fit stays as it is, and so can only be
    /// converted or negated.
    pub fn as_int(&mut self, integer: ExprId) -> ExprId {
        let ty = self.int_type();
        let fits =
            self.known(integer).is_none_or(|value| value.belongs_to(&self.program.types, ty));
        if fits && self.type_of(integer) == Types::INT {
            self.make(Op::Convert, ty, &[integer])
        } else {
            integer
        }
    }

    /// A real literal, in the type that it stands for at its place.
    pub fn real_literal(&mut self, written: ast::ExprId, number: &Rational) -> ExprId {
        let own = self.ast.float_numerals.formats.get(&written).copied();
        match own.or(self.rules.real_as.map(|float| float.format())) {
            Some(format) => self.float_literal(format, number, self.span(written)),
            None => self.literal(Types::REAL, Value::Number(number.clone())),
        }
    }

    fn float_literal(&mut self, format: Format, number: &Rational, span: Span) -> ExprId {
        let value = nearest_float(format, number);
        if !format.is_finite(value.number()) {
            self.warn(
                span,
                format!("this is too large for `{}`, and so is infinite", format_name(format)),
            );
        }
        let ty = self.program.types.intern(Type::Float(format));
        self.literal(ty, value)
    }

    /// A constant expression over the reals, computed in `format` operation by operation.
    pub fn float_constant(
        &mut self,
        written: ast::ExprId,
        format: Format,
        done: &mut Map<ast::ExprId, ExprId>,
    ) -> Fallible<ExprId> {
        if let Some(&known) = done.get(&written) {
            return Ok(known);
        }
        let span = self.span(written);
        self.guard.descend(span)?;
        let mut operands = |this: &mut Self, items: &[ast::ExprId]| -> Fallible<Exprs> {
            items.iter().map(|&item| this.float_constant(item, format, done)).collect()
        };
        let (op, args) = match self.ast.exprs[written].kind {
            ExprKind::Real(ref number) => return Ok(self.float_literal(format, number, span)),
            ExprKind::Name(_) => {
                let definition = self.ast.float_numerals.definitions[&written];
                return Ok(operands(self, &[definition])?[0]);
            }
            ExprKind::Array(ref items) => {
                let elements = operands(self, items)?;
                return self.array(self.type_of(elements[0]), &elements, span);
            }
            ExprKind::Unary(_, operand) => (Op::Negate, operands(self, &[operand])?),
            ExprKind::Binary(Binary::Add, a, b) => (Op::Add, operands(self, &[a, b])?),
            ExprKind::Binary(Binary::Subtract, a, b) => (Op::Subtract, operands(self, &[a, b])?),
            ExprKind::Binary(Binary::Multiply, a, b) => (Op::Multiply, operands(self, &[a, b])?),
            ExprKind::Binary(Binary::Divide, a, b) => (Op::Divide, operands(self, &[a, b])?),
            _ => unreachable!("the checker knows what a numeral is made of"),
        };
        let mut scalar = |this: &mut Self, args: &[ExprId]| {
            Ok(this.make(op.clone(), this.type_of(args[0]), args))
        };
        let value = self.lift(&args, span, &mut scalar)?;
        Ok(*done.entry(written).or_insert(value))
    }

    /// What the program means by `a = b`, for two scalars.
    pub fn equals(&mut self, a: ExprId, b: ExprId) -> ExprId {
        if self.format(self.type_of(a)).is_none() {
            return self.test(Op::Equal, &[a, b]);
        }
        let sides = [[a, b], [b, a]].map(|pair| self.test(Op::AtMost, &pair));
        self.test(Op::And, &sides)
    }

    /// Whether a number is NaN, as only a float can be.
    fn is_nan(&mut self, number: ExprId) -> ExprId {
        if self.format(self.type_of(number)).is_none() {
            return FALSE;
        }
        let is_ordered = self.test(Op::AtMost, &[number, number]);
        self.not(is_ordered)
    }

    /// Whether a number is neither infinite nor NaN.
    pub fn is_finite(&mut self, number: ExprId) -> ExprId {
        let ty = self.type_of(number);
        let Some(format) = self.format(ty) else { return TRUE };
        let size = self.make(Op::Absolute, ty, &[number]);
        let infinity = self.literal(ty, Value::Number(format.infinity()));
        self.test(Op::Less, &[size, infinity])
    }

    /// The function `name` of `number`, if that is one of the functions of floats. All but the root
    /// take any number, so that one model can be read with floats and without.
    pub fn float_function(
        &mut self,
        name: &str,
        number: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let ty = self.type_of(number);
        match (name, self.format(ty)) {
            _ if self.program.types.arity(ty).is_some() => {
                refuse(span, format!("`{name}` takes one number"))
            }
            ("is_nan", _) => Ok(self.is_nan(number)),
            ("is_finite", _) => Ok(self.is_finite(number)),
            ("abs", Some(_)) => Ok(self.make(Op::Absolute, ty, &[number])),
            ("abs", None) => {
                let zero = self.literal(ty, Value::integer(0));
                let is_negative = self.test(Op::Less, &[number, zero]);
                let context = self.under(is_negative, false, context);
                let negated = self.arithmetic(Op::Negate, &[number], context, span)?;
                Ok(self.choose(is_negative, negated, number))
            }
            (_, Some(_)) => self.arithmetic(Op::SquareRoot, &[number], context, span),
            (_, None) => refuse(span, format!("`{name}` takes a float")),
        }
    }

    /// `converted`, a number made from `source`; or, if that is not finite, an unspecified function
    /// of it.
    pub fn if_finite(
        &mut self,
        source: ExprId,
        converted: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let is_finite = self.is_finite(source);
        if is_finite == TRUE {
            return Ok(converted);
        }
        if self.rules.check_float {
            self.runtime_check(CheckKind::InvalidOperation, is_finite, context, span)?;
        }
        let name = "conversion of infinity or NaN";
        let unspecified =
            self.apply(Origin::ByZero(name), name, &[source], self.type_of(converted));
        Ok(self.choose(is_finite, converted, unspecified))
    }

    /// Obliges `result`, which is `op(args)`, to be infinite or NaN only if an operand already is.
    pub fn check_float(
        &mut self,
        op: &Op,
        args: &[ExprId],
        result: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<()> {
        if !self.rules.check_float || self.format(self.type_of(result)).is_none() {
            return Ok(());
        }
        let is_nan = self.is_nan(result);
        if !matches!(op, Op::Negate | Op::SquareRoot) && args != [result] {
            let mut excuses = Exprs::from_slice(&[is_nan, self.is_finite(result)]);
            for &arg in args {
                let is_finite = self.is_finite(arg);
                excuses.push(self.not(is_finite));
            }
            let holds = self.test(Op::Or, &excuses);
            self.runtime_check(CheckKind::FloatOverflow, holds, context, span)?;
        }
        if !matches!(op, Op::Negate | Op::Convert) {
            let mut excuses: Exprs = args.iter().map(|&arg| self.is_nan(arg)).collect();
            excuses.push(self.not(is_nan));
            let holds = self.test(Op::Or, &excuses);
            self.runtime_check(CheckKind::InvalidOperation, holds, context, span)?;
        }
        Ok(())
    }
}
