//! The clock calculus: `when`, `current` and `merge`.
//!
//! An expression is checked against the clock of its context. Only `current` and the branches of
//! `merge` need the clock that an expression has by itself.

use super::Elaborator;
use super::builder::{Exprs, FALSE};
use super::scope::Context;
use crate::collections::Set;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{BASE_CLOCK, Clock, ClockId, ExprId, Op};
use crate::lustre::syntax::ast::{self, ExprKind, Name, Unary};
use crate::lustre::types::Type;
use crate::source::Span;

impl Elaborator<'_> {
    /// A clock on which the streams of `parent` can be read directly.
    pub fn new_clock(&mut self, parent: ClockId, active: ExprId, restart: ExprId) -> ClockId {
        self.builder.node.clocks.add(Clock { parent, active, restart })
    }

    /// The clock of `when condition`.
    pub fn sampled_clock(&mut self, parent: ClockId, condition: ExprId) -> ClockId {
        let super::Builder { node, sampled_clocks, .. } = &mut self.builder;
        let create = || node.clocks.add(Clock { parent, active: condition, restart: FALSE });
        *sampled_clocks.entry((parent, condition)).or_insert_with(create)
    }

    /// The parent and condition of a clock that `when` names.
    fn sampling(&self, clock: ClockId) -> Option<(ClockId, ExprId)> {
        let Clock { parent, active, .. } = self.builder.node.clocks[clock];
        (self.builder.sampled_clocks.get(&(parent, active)) == Some(&clock))
            .then_some((parent, active))
    }

    /// The clock that `when condition` names.
    pub fn declared_clock(
        &mut self,
        condition: ast::ExprId,
        context: Context,
    ) -> Fallible<ClockId> {
        let parent = self.own_clock(condition, context)?.unwrap_or(self.unsampled(context.clock));
        let condition = self.condition(condition, context.on(parent))?;
        if self.is_open(condition) {
            return refuse(
                self.builder.node.span,
                "a clock cannot depend on a quantified variable",
            );
        }
        Ok(self.sampled_clock(parent, condition))
    }

    /// The nearest of `clock` and those above it that `when` does not name.
    pub fn unsampled(&self, mut clock: ClockId) -> ClockId {
        while let Some((parent, _)) = self.sampling(clock) {
            clock = parent;
        }
        clock
    }

    /// Whether a stream of clock `own` can be read on `clock`.
    pub fn is_present(&self, own: ClockId, mut clock: ClockId) -> bool {
        while clock != own && clock != BASE_CLOCK && self.sampling(clock).is_none() {
            clock = self.builder.node.clocks[clock].parent;
        }
        clock == own
    }

    pub fn variable(&mut self, name: Name, context: Context) -> Fallible<ExprId> {
        let binding = self.lookup(context.scope, name)?;
        if binding.clock.is_some_and(|own| !self.is_present(own, context.clock)) {
            let text = self.text(name.symbol);
            let advice = "sample it with `when`, or complete it with `current` or `merge`";
            return refuse(name.span, format!("`{text}` is on another clock here; {advice}"));
        }
        Ok(binding.expr)
    }

    /// The clock of the first stream in an expression; `None` if it has only constants.
    pub fn own_clock(&mut self, id: ast::ExprId, context: Context) -> Fallible<Option<ClockId>> {
        self.guard.descend(self.span(id))?;
        match &self.ast.exprs[id].kind {
            &ExprKind::Name(symbol) => {
                let own = self.local(context.scope, symbol).and_then(|binding| binding.clock);
                let implicit = self.unsampled(context.clock);
                return Ok(
                    own.map(|own| if self.is_present(own, implicit) { implicit } else { own })
                );
            }
            &ExprKind::When(_, condition) => {
                return self.declared_clock(condition, context).map(Some);
            }
            &ExprKind::Unary(Unary::Current, operand) => {
                let sampled = self.own_clock(operand, context)?;
                return Ok(sampled.map(|clock| self.sampling(clock).map_or(clock, |above| above.0)));
            }
            ExprKind::Call(call) => {
                if let Some(call) = self.clocked_call(call, context)? {
                    return self.first_output_clock(call);
                }
            }
            _ => {}
        }
        for operand in self.ast.synchronous_operands(id) {
            if let Some(clock) = self.own_clock(operand, context)? {
                return Ok(Some(clock));
            }
        }
        Ok(None)
    }

    /// The context for a condition that a call on a sub-clock may take from a faster clock.
    pub fn sampling_context(
        &mut self,
        condition: ast::ExprId,
        context: Context,
    ) -> Fallible<Context> {
        let mut clock = context.clock;
        if self.sampling(clock).is_some() {
            let own = self.own_clock(condition, context)?;
            while let Some((parent, _)) = self.sampling(clock) {
                if Some(parent) == own {
                    return Ok(context.on(parent));
                }
                clock = parent;
            }
        }
        Ok(context)
    }

    pub fn when(
        &mut self,
        sampled: ast::ExprId,
        condition: ast::ExprId,
        context: Context,
    ) -> Fallible<Exprs> {
        let clock = self.declared_clock(condition, context)?;
        if !self.is_present(clock, context.clock) {
            let advice = "complete it with `current` or `merge`";
            return refuse(
                self.span(condition),
                format!("this stream is on another clock; {advice}"),
            );
        }
        self.values(sampled, context.on(self.builder.node.clocks[clock].parent))
    }

    pub fn current(
        &mut self,
        sampled: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        self.require_memory("`current`", context, span)?;
        let own = self.own_clock(sampled, context)?;
        let Some((clock, (parent, condition))) = own.and_then(|c| Some((c, self.sampling(c)?)))
        else {
            return refuse(span, "`current` needs a stream that is sampled with `when`");
        };
        if !self.is_present(parent, context.clock) {
            return refuse(span, "this `current` gives a stream on another clock");
        }
        let values = self.values(sampled, context.on(clock))?;
        values.into_iter().map(|value| self.hold(value, condition, None, parent, span)).collect()
    }

    /// `value` when `condition` holds, and otherwise the last such value; before there is one, the
    /// first value of `default`, or an arbitrary one.
    pub fn hold(
        &mut self,
        value: ExprId,
        condition: ExprId,
        default: Option<ExprId>,
        clock: ClockId,
        span: Span,
    ) -> Fallible<ExprId> {
        if self.is_open(value) || default.is_some_and(|default| self.is_open(default)) {
            return refuse(span, "a held value cannot depend on a quantified variable");
        }
        let (stream, held) = self.hidden_stream("", self.type_of(value), span);
        let before = match default {
            Some(default) => self.followed_by(clock, default, held),
            None => self.remembered(held, clock, span),
        };
        let definition = self.choose(condition, value, before);
        self.define(stream, definition);
        Ok(held)
    }

    pub fn merge(
        &mut self,
        selector: ast::ExprId,
        cases: &[(ast::ExprId, ast::ExprId)],
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let selected = self.single(selector, context)?;
        let mut conditions = self.case_conditions(selected, cases, context, span)?;
        if let (&[(_, first), _], &[high, low]) = (cases, &conditions[..])
            && self
                .own_clock(first, context)?
                .and_then(|c| self.sampling(c))
                .is_some_and(|s| s.1 == low)
            && self.span(cases[0].0).start == span.start
        {
            // `merge(c; a; b)` takes its branches in either order.
            conditions = vec![low, high];
        }
        let mut branches = Vec::new();
        for (&(_, branch), &condition) in cases.iter().zip(&conditions) {
            branches.push((self.merge_branch(branch, condition, context)?, condition));
            self.expect_like(&branches[0].0, &branches[branches.len() - 1].0, self.span(branch))?;
        }
        let join = |(rest, _): (Exprs, _), (values, condition): (Exprs, _)| {
            (
                values.into_iter().zip(rest).map(|(a, b)| self.choose(condition, a, b)).collect(),
                condition,
            )
        };
        let Some((merged, _)) = branches.into_iter().rev().reduce(join) else {
            unreachable!("every type of a selector has a value, so there is a case")
        };
        Ok(merged)
    }

    /// For each case, when it applies. The cases must be the selector's values, each once.
    fn case_conditions(
        &mut self,
        selected: ExprId,
        cases: &[(ast::ExprId, ast::ExprId)],
        context: Context,
        span: Span,
    ) -> Fallible<Vec<ExprId>> {
        let ty = self.type_of(selected);
        let count = match self.program.types.get(ty) {
            Type::Bool => 2,
            Type::Enum { values, .. } => values.len(),
            _ => return refuse(span, "`merge` needs a Boolean or an enumeration as its clock"),
        };
        let (mut conditions, mut seen) = (Vec::new(), Set::default());
        for &(written, _) in cases {
            let pattern = self.typed(written, ty, context)?;
            if self.known(pattern).is_none() || !seen.insert(pattern) {
                return refuse(self.span(written), "expected a value that no other case has");
            }
            conditions.push(self.test(Op::Equal, &[selected, pattern]));
        }
        if conditions.len() < count {
            return refuse(
                span,
                format!("`merge` needs a case for each value of `{}`", self.show(ty)),
            );
        }
        Ok(conditions)
    }

    /// A branch is on the clock of its case. As in Kind 2, it may instead be on the clock of the
    /// `merge`; and if it is then just a call, that call runs only in its case.
    fn merge_branch(
        &mut self,
        branch: ast::ExprId,
        condition: ExprId,
        context: Context,
    ) -> Fallible<Exprs> {
        let own = self.own_clock(branch, context)?;
        let sampling = own.filter(|&own| own != context.clock).and_then(|own| self.sampling(own));
        if sampling.is_some_and(|(_, written)| written != condition) {
            return refuse(self.span(branch), "this branch is not on the clock of its case");
        }
        let (core, outer) = match (&self.ast.exprs[branch].kind, sampling) {
            (&ExprKind::When(sampled, _), Some((parent, _))) => (sampled, context.on(parent)),
            (_, None) => (branch, context),
            (_, Some(_)) => return self.values(branch, context.on(own.unwrap_or(context.clock))),
        };
        match &self.ast.exprs[core].kind {
            ExprKind::Call(call) => {
                if core != branch && call.activation.is_none() {
                    self.warn(
                        self.span(core),
                        "as in Kind 2, this call runs only when its branch is taken",
                    );
                }
                self.merged_call(call, condition, outer, self.span(core))
            }
            _ => {
                let outer = self.under(condition, false, outer);
                self.values(core, outer)
            }
        }
    }
}
