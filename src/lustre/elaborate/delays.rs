//! `->`, `pre` and `fby`.
//!
//! Invariant: a `pre` of the core is never observed at its clock's first tick. One that no `->` of
//! the source guards gets a first value of its own.

use super::Elaborator;
use super::builder::{Exprs, FALSE, TRUE};
use super::scope::Context;
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CallId, ClockId, ExprId, Op};
use crate::lustre::syntax::ast;
use crate::source::Span;

impl Elaborator<'_> {
    pub fn arrow(
        &mut self,
        first: ast::ExprId,
        then: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        self.require_memory("`->`", context, span)?;
        let is_first = self.test(Op::Arrow(context.clock), &[TRUE, FALSE]);
        let (early, late) = self.branch_contexts(is_first, false, context);
        let (a, b) = self.paired((first, early), (then, Context { guarded: true, ..late }))?;
        let join = |(a, b)| self.make(Op::Arrow(context.clock), self.type_of(a), &[a, b]);
        Ok(a.into_iter().zip(b).map(join).collect())
    }

    pub fn pre(&mut self, operand: ast::ExprId, context: Context, span: Span) -> Fallible<Exprs> {
        self.require_memory("`pre`", context, span)?;
        let values = self.values(operand, context.on(context.clock))?;
        values.into_iter().map(|value| self.previous(value, context, span)).collect()
    }

    /// `pre value`, with an arbitrary first value unless the context hides it.
    pub fn previous(&mut self, value: ExprId, context: Context, span: Span) -> Fallible<ExprId> {
        if self.is_open(value) {
            // A quantified variable is the same at every step, so the delay passes over it.
            return self.rewrite(value, &mut Map::default(), &mut |this, part| match this
                .core(part)
                .op
            {
                Op::Constant(_) => Ok(Some(part)),
                _ if !this.is_open(part) => this.previous(part, context, span).map(Some),
                Op::Arrow(_) => {
                    refuse(span, "a quantified variable cannot stand under `->` within `pre`")
                }
                _ => Ok(None),
            });
        }
        let ty = self.type_of(value);
        self.builder.node.written_delays.push((value, span));
        if context.guarded {
            return Ok(self.make(Op::Pre(context.clock), ty, &[value]));
        }
        self.unguarded.push(span);
        let initial = match self.is_jkind() {
            true => self.before_first_step(value, context, span)?,
            false => self.choice("pre", ty, span, &[]),
        };
        Ok(self.followed_by(context.clock, initial, value))
    }

    /// JKind's first value of `pre value`: each variable had one value, of its declared type. An
    /// operand with a memory of its own is a new variable.
    fn before_first_step(
        &mut self,
        value: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        if self.builder.facts[value.index()].remembers {
            return Ok(self.choice("pre", self.type_of(value), span, &[]));
        }
        self.rewrite(value, &mut Map::default(), &mut |this, part| {
            let declared = match this.core(part).op {
                _ if this.builder.prehistory.contains_key(&part) => {
                    return Ok(Some(this.builder.prehistory[&part]));
                }
                Op::Stream(stream) => this.builder.refinements.get(&stream).copied(),
                Op::Output(call, position) if this.is_uninterpreted(call) => {
                    let call = &this.builder.node.calls[call];
                    let (callee, mut arguments) = (call.callee, call.arguments.clone());
                    for argument in &mut arguments {
                        *argument = this.before_first_step(*argument, context, span)?;
                    }
                    return Ok(Some(this.inline(callee, &arguments, span)?[position]));
                }
                Op::Output(..) | Op::Choice(_) => None,
                _ => return Ok(None),
            };
            if let Op::Stream(stream) = this.core(part).op {
                this.builder.node.prehistory.insert(this.builder.node.choices.len(), stream);
            }
            let choice = this.choice("pre", this.type_of(part), span, &[]);
            if let Some(declared) = declared {
                let holds = this.conforms(declared, choice, context)?;
                this.constrain(holds, context, span);
            }
            this.builder.prehistory.insert(part, choice);
            Ok(Some(choice))
        })
    }

    /// Whether `call` is of a function of which nothing is known.
    fn is_uninterpreted(&self, call: CallId) -> bool {
        let callee = &self.program.nodes[self.builder.node.calls[call].callee];
        let is_bare = callee.constraints.is_empty() && callee.checks.is_empty();
        callee.is_function && callee.is_abstract && is_bare
    }

    /// `initial fby value`, so many times over.
    pub fn delay(
        &mut self,
        initial: ast::ExprId,
        value: ast::ExprId,
        steps: usize,
        context: Context,
    ) -> Fallible<Exprs> {
        let span = self.span(value);
        self.require_memory("`fby`", context, span)?;
        let always = context.on(context.clock);
        // Only the first value of `initial` is used. After one step of delay, it is used at once.
        let mut early = if steps == 1 { Context { guarded: false, ..context } } else { always };
        if self.tracks_path(context) {
            let is_first = self.test(Op::Arrow(context.clock), &[TRUE, FALSE]);
            early = self.under(is_first, false, early);
        }
        let (initial, mut values) = self.paired((initial, early), (value, always))?;
        if values.iter().any(|&value| self.is_open(value)) {
            return refuse(span, "a quantified variable cannot stand under `fby`");
        }
        for _ in 0..steps {
            self.guard.descend(span)?;
            for (value, &initial) in values.iter_mut().zip(&initial) {
                *value = self.followed_by(context.clock, initial, *value);
            }
        }
        Ok(values)
    }

    /// The value of `stream` at the previous tick of `clock`, or an arbitrary one.
    pub fn remembered(&mut self, stream: ExprId, clock: ClockId, span: Span) -> ExprId {
        let initial = self.choice("initial", self.type_of(stream), span, &[]);
        self.followed_by(clock, initial, stream)
    }
}
