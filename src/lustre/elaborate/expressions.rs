//! The walk over expressions, with conditionals and free choices.
//!
//! An expression denotes a list of values: a call may have several outputs, and lists flatten.

use super::Elaborator;
use super::builder::{Exprs, FALSE, TRUE};
use super::scope::Context;
use super::shapes::UNKNOWN_FUNCTION;
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CheckKind, ExprId, Function, Op};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Binary, ExprKind, Name, Unary};
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

impl Elaborator<'_> {
    pub fn span(&self, expr: ast::ExprId) -> Span {
        self.ast.exprs[expr].span
    }

    /// The values of an expression.
    #[inline(always)]
    pub fn values(&mut self, id: ast::ExprId, context: Context) -> Fallible<Exprs> {
        let read = if self.probing.is_some() { Self::probed_values } else { Self::unprobed_values };
        read(self, id, context)
    }

    pub fn unprobed_values(&mut self, id: ast::ExprId, context: Context) -> Fallible<Exprs> {
        let span = self.span(id);
        self.guard.descend(span)?;
        match self.ast.exprs[id].kind {
            ExprKind::List(ref items) => self.all_values(items, context),
            ExprKind::If { lazy, condition, then, otherwise } => {
                self.conditional(lazy, condition, [then, otherwise], context)
            }
            ExprKind::Unary(Unary::Pre, operand) => self.pre(operand, context, span),
            ExprKind::Binary(Binary::Arrow, first, then) => self.arrow(first, then, context, span),
            ExprKind::Binary(Binary::FollowedBy, initial, value) => {
                self.delay(initial, value, 1, context)
            }
            ExprKind::Delay { value, steps, initial } => match self.size(steps, context)? {
                0 => refuse(self.span(steps), "a delay must be at least 1"),
                steps => self.delay(initial, value, steps, context),
            },
            ExprKind::With { condition, then, otherwise } => {
                let test = self.condition(condition, context)?;
                if self.known(test).is_none() {
                    return self.not_known(test, self.span(condition));
                }
                self.static_branches += 1;
                let values = self.values(if test == TRUE { then } else { otherwise }, context);
                self.static_branches -= 1;
                values
            }
            ExprKind::Match(value, ref arms) => self.matching(value, arms, context, span),
            ExprKind::Call(ref call) => self.call(call, context, span),
            ExprKind::When(sampled, condition) => self.when(sampled, condition, context),
            ExprKind::Unary(Unary::Current, sampled) => self.current(sampled, context, span),
            ExprKind::Merge(selector, ref cases) => self.merge(selector, cases, context, span),
            _ => Ok(smallvec::smallvec![self.one_value(id, context)?]),
        }
    }

    fn conditional(
        &mut self,
        lazy: bool,
        written: ast::ExprId,
        [then, otherwise]: [ast::ExprId; 2],
        context: Context,
    ) -> Fallible<Exprs> {
        let condition =
            if lazy { self.condition(written, context)? } else { self.booleans(written, context)? };
        let (high, low) = match self.type_of(condition) == Types::BOOL {
            true => self.branch_contexts(condition, lazy, context),
            false => (context, context),
        };
        let (a, b) = self.paired((then, high), (otherwise, low))?;
        let mut choose =
            |this: &mut Self, parts: &[ExprId]| Ok(this.choose(parts[0], parts[1], parts[2]));
        let pairs = a.into_iter().zip(b);
        pairs.map(|(a, b)| self.lift(&[condition, a, b], self.span(written), &mut choose)).collect()
    }

    /// The value of an expression of a kind that has exactly one.
    fn one_value(&mut self, id: ast::ExprId, context: Context) -> Fallible<ExprId> {
        let span = self.span(id);
        match self.ast.exprs[id].kind {
            ExprKind::Bool(truth) => Ok(if truth { TRUE } else { FALSE }),
            ExprKind::Integer(ref number) => {
                let exact = self.literal(Types::INT, Value::Number(number.clone()));
                Ok(self.as_int(exact))
            }
            ExprKind::Real(ref number) => Ok(self.real_literal(id, number)),
            ExprKind::Name(symbol) => match self.ast.float_numerals.formats.get(&id) {
                Some(&format) => self.float_constant(id, format, &mut Map::default()),
                None => self.variable(Name { symbol, span }, context),
            },
            ExprKind::ModeReference(ref path) => self.mode_reference(path, context, span),
            ExprKind::Last(name) => self.last(name, context, span),
            ExprKind::Unary(op, operand) => self.unary(op, operand, context, span),
            ExprKind::Binary(op, left, right) => self.binary(op, left, right, context, span),
            ExprKind::Cast(ty, operand) => {
                let declared = self.resolve(ty, context)?;
                let target = self.program.types.get(declared.base);
                let is_number =
                    matches!(target, Type::Int | Type::Real | Type::Float(_) | Type::Word { .. });
                if declared.is_refined() || !is_number {
                    let cause = "the program declares this type, and nothing converts to it";
                    return refuse(self.ast.types[ty].span, cause);
                }
                self.cast(declared.base, operand, context, span)
            }
            ExprKind::Extract { word, high, low } => self.extract(word, [high, low], context, span),
            ExprKind::AtMostOne(ref items) => self.at_most_one(items, context),
            ExprKind::Ascription(operand, ty) => self.ascription(operand, ty, context, span),
            ExprKind::Any { functional, ty } => self.any(functional, ty, context, span),
            ExprKind::Quantifier { universal, ref variables, body } => {
                self.quantifier(universal, variables, body, context)
            }
            ExprKind::TemporalUnary(..) | ExprKind::TemporalBinary(..) => refuse(
                span,
                "a temporal operator can stand only under `not`, `and`, `or`, `xor`, `=>`, `=`, `<>` or another one",
            ),
            _ => self.structured(id, context),
        }
    }

    pub fn all_values(&mut self, items: &[ast::ExprId], context: Context) -> Fallible<Exprs> {
        let mut all = Exprs::new();
        for &item in items {
            all.extend(self.values(item, context)?);
        }
        Ok(all)
    }

    pub fn single(&mut self, id: ast::ExprId, context: Context) -> Fallible<ExprId> {
        match self.values(id, context)?[..] {
            [only] => Ok(only),
            ref many => refuse(self.span(id), format!("expected one value, found {}", many.len())),
        }
    }

    pub fn typed(&mut self, id: ast::ExprId, ty: TypeId, context: Context) -> Fallible<ExprId> {
        let mut value = self.single(id, context)?;
        // Sizes and indices stay integers, whatever `int` is read as.
        if ty == Types::INT && self.rules.int_as.is_some() && self.type_of(value) == self.int_type()
        {
            value = self.make(Op::Convert, ty, &[value]);
        }
        self.expect_type(value, ty, self.span(id))
    }

    pub fn condition(&mut self, id: ast::ExprId, context: Context) -> Fallible<ExprId> {
        self.typed(id, Types::BOOL, context)
    }

    pub fn expect_count(&self, wanted: usize, found: usize, span: Span) -> Fallible<()> {
        if wanted == found {
            Ok(())
        } else {
            refuse(span, format!("expected {wanted} values, found {found}"))
        }
    }

    /// Whether `name` is an undeclared `_`, which on the left of an equation discards a value.
    pub fn is_blank(&self, name: Symbol, context: Context) -> bool {
        self.text(name) == "_" && self.local(context.scope, name).is_none()
    }

    /// Whether `id` is such a `_`, which as an argument or a right side is yet to be written.
    pub fn is_hole(&self, id: ast::ExprId, context: Context) -> bool {
        matches!(self.ast.exprs[id].kind, ExprKind::Name(name) if self.is_blank(name, context))
    }

    pub fn hole(&mut self, ty: TypeId, span: Span) -> ExprId {
        self.warn(span, "`_` stands for an arbitrary value here");
        self.choice("_", ty, span, &[])
    }

    /// Checks that `found`, written at `span`, matches `wanted` in number and types.
    pub fn expect_like(&self, wanted: &[ExprId], found: &[ExprId], span: Span) -> Fallible<()> {
        self.expect_count(wanted.len(), found.len(), span)?;
        let mut pairs = wanted.iter().zip(found);
        pairs.try_for_each(|(&wanted, &found)| {
            self.expect_type(found, self.type_of(wanted), span).map(drop)
        })
    }

    /// The values of two expressions that must match.
    pub fn paired(
        &mut self,
        a: (ast::ExprId, Context),
        b: (ast::ExprId, Context),
    ) -> Fallible<(Exprs, Exprs)> {
        let (first, second) = (self.values(a.0, a.1)?, self.values(b.0, b.1)?);
        self.expect_like(&first, &second, self.span(b.0))?;
        Ok((first, second))
    }

    /// The context of an operand that matters only if `condition` holds. If it is `lazy`, it is
    /// not even evaluated otherwise.
    pub fn under(&mut self, condition: ExprId, lazy: bool, mut context: Context) -> Context {
        if !lazy && !self.tracks_path(context) {
            return context;
        }
        // The `->` that guards the condition guards neither a clock nor a check.
        let condition = self.when_observed(condition, FALSE, context);
        context.path = self.test(Op::And, &[context.path, condition]);
        if lazy && self.is_open(condition) {
            context.stateless = Some("a branch that a quantified variable selects");
        } else if lazy {
            context.clock = self.new_clock(context.clock, condition, FALSE);
            context.guarded = false;
        }
        context.is_lazy |= lazy;
        context
    }

    /// Whether anything asks when an operand's value is used.
    pub fn tracks_path(&self, context: Context) -> bool {
        self.is_partial
            || context.guards_calls
            || self.probing.is_some()
            || self.rules.check_float
            || self.rules.runtime_checks != Default::default()
    }

    /// The contexts of the two branches of a conditional.
    pub fn branch_contexts(
        &mut self,
        condition: ExprId,
        lazy: bool,
        context: Context,
    ) -> (Context, Context) {
        if !lazy && !self.tracks_path(context) {
            return (context, context);
        }
        let negation = self.not(condition);
        (self.under(condition, lazy, context), self.under(negation, lazy, context))
    }

    fn mode_reference(&self, path: &[Symbol], context: Context, span: Span) -> Fallible<ExprId> {
        let found = self.enclosing(context.scope).find_map(|scope| scope.modes.get(path));
        found.map_or_else(
            || refuse(span, "there is no such mode in this contract"),
            |&mode| Ok(mode),
        )
    }

    fn ascription(
        &mut self,
        operand: ast::ExprId,
        ty: ast::TypeId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let declared = self.resolve(ty, context)?;
        let value = self.typed(operand, declared.base, Context { guarded: false, ..context })?;
        if declared.is_refined() {
            let conforms = self.conforms(declared, value, context)?;
            let holds = self.implies(context.path, conforms);
            self.check(self.quote(span), CheckKind::Type, holds, context, span)?;
        }
        Ok(value)
    }

    /// `any`, or `choose`, which is a function of the streams that its condition mentions.
    fn any(
        &mut self,
        functional: bool,
        ty: ast::TypeId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        if !functional && self.builder.node.is_function {
            return refuse(span, "`any` cannot be used in a function; `choose` can");
        }
        let declared = self.resolve(ty, context)?;
        let (stream, value) = self.hidden_stream("any", declared.base, span);
        // No function of the present values could meet a condition on earlier ones.
        let stateless = context.stateless.or(functional.then_some("`choose`"));
        let holds =
            self.conforms(declared, value, Context { is_free: true, stateless, ..context })?;
        if self.is_open(holds) {
            return refuse(span, "`any` and `choose` cannot depend on a quantified variable");
        }
        let read = if functional { self.streams_read_by(holds, value) } else { Vec::new() };
        let definition = match self.all_canonical(&read) {
            _ if !functional => self.choice("any", declared.base, span, &[]),
            Some(args) => {
                let parameters = args.iter().map(|&arg| self.type_of(arg)).collect();
                let function =
                    Function { name: "choose".into(), parameters, result: declared.base };
                let function = self.program.functions.add(function);
                self.make(Op::Apply(function), declared.base, &args)
            }
            None => self.approximation(declared.base, UNKNOWN_FUNCTION, span),
        };
        self.define(stream, definition);
        self.constrain(holds, context, span);
        Ok(value)
    }

    /// The streams but `own` that `root` reads, directly or in the arguments of calls.
    fn streams_read_by(&self, root: ExprId, own: ExprId) -> Vec<ExprId> {
        let (mut streams, mut roots) = (Vec::new(), vec![root]);
        while let Some(root) = roots.pop() {
            for part in self.subexpressions(root) {
                match self.core(part).op {
                    Op::Stream(_) if part != own && !streams.contains(&part) => streams.push(part),
                    Op::Output(call, _) => roots.extend(&self.builder.node.calls[call].arguments),
                    _ => {}
                }
            }
        }
        streams
    }
}
