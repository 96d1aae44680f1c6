//! Assertions and properties, as constraints and checks.

use super::builder::TRUE;
use super::scope::Context;
use super::{Elaborator, Goal};
use crate::collections::Set;
use crate::guard::Fallible;
use crate::lustre::program::{Check, CheckKind, Constraint, ExprId, Op, Purpose, Wording};
use crate::lustre::syntax::ast::{self, Claim, PropertyKind};
use crate::lustre::syntax::{one_line, quote};
use crate::lustre::types::Types;
use crate::source::Span;

/// What a check is called.
#[derive(Clone)]
pub struct Title {
    pub name: String,
    pub wording: Wording,
}

impl From<String> for Title {
    fn from(name: String) -> Title {
        Title { name, wording: Wording::default() }
    }
}

impl Elaborator<'_> {
    pub fn constrain(&mut self, holds: ExprId, context: Context, span: Span) {
        self.add_constraint(Purpose::Restriction, holds, context, span);
    }

    pub fn add_constraint(
        &mut self,
        purpose: Purpose,
        holds: ExprId,
        context: Context,
        span: Span,
    ) {
        if holds != TRUE {
            self.builder.node.constraints.push(Constraint {
                purpose,
                holds,
                clock: context.clock,
                span,
            });
        }
    }

    /// Adds a check, for all values of the quantified variables that it mentions.
    pub fn check(
        &mut self,
        title: impl Into<Title>,
        kind: CheckKind,
        holds: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<()> {
        let holds = self.for_all(&self.builder.bound.clone(), holds)?;
        self.note_check();
        let (Title { name, wording }, clock) = (title.into(), context.clock);
        self.builder.node.checks.push(Check { name, wording, kind, holds, clock, span });
        Ok(())
    }

    /// Checks that an operation is `safe` whenever its result is used. Quantified expressions are
    /// specification, not code, and are not checked.
    pub fn runtime_check(
        &mut self,
        kind: CheckKind,
        safe: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<()> {
        let holds = self.implies(context.path, safe);
        if holds == TRUE || context.is_quantified || !self.builder.bound.is_empty() {
            return Ok(());
        }
        self.check(self.quoted_title(span), kind, holds, context, span)
    }

    /// The text at `span`, on one line.
    pub fn quote(&self, span: Span) -> String {
        one_line(self.sources.slice(span))
    }

    /// The title of a check that is named after the text at `span`.
    fn quoted_title(&self, span: Span) -> Title {
        let name = quote(self.sources, span);
        let verbatim = Some(self.quote(span)).filter(|verbatim| *verbatim != name);
        Title { name, wording: Wording { verbatim, ..Wording::default() } }
    }

    /// The title of a claim that stands in `scope`.
    pub fn title(&self, claim: &Claim, scope: &str) -> Title {
        let Title { name: text, wording } = self.quoted_title(self.span(claim.expr));
        let label = claim.label.clone();
        let name = label.clone().unwrap_or_else(|| text.clone());
        let verbatim = wording.verbatim.filter(|_| label.is_none());
        let (expression, scope) = (Some(text), scope.to_owned());
        Title {
            name,
            wording: Wording { label, expression, scope, is_conditional: false, verbatim },
        }
    }

    pub fn assertion(&mut self, claim: &Claim, context: Context) -> Fallible<()> {
        let holds = self.condition(claim.expr, context)?;
        if self.is_jkind() && !self.builder.is_top {
            self.warn(claim.span, "in JKind's dialect, the assertions of called nodes are ignored");
        } else {
            self.constrain(holds, context, claim.span);
            if !self.builder.is_top && holds != TRUE {
                self.called_assertions.push(claim.span);
            }
        }
        Ok(())
    }

    /// Warns of each assertion that a called node brings into an analysis with a property. Its
    /// author may have meant a precondition, but it removes the very runs that break it.
    pub fn warn_of_called_assertions(&mut self, goals: &[Goal]) {
        let nodes = &self.program.nodes;
        // Callees come before their callers.
        let mut claims = vec![false; nodes.len()];
        for (position, node) in nodes.iter().enumerate() {
            claims[position] = !node.checks.is_empty()
                || !node.temporal.is_empty()
                || node.calls.iter().any(|call| claims[call.callee.index()]);
        }
        let mut is_relied_on = vec![false; nodes.len()];
        for goal in goals {
            is_relied_on[goal.root.index()] = claims[goal.root.index()];
        }
        let mut relied_on = Set::default();
        for id in nodes.ids().rev() {
            if is_relied_on[id.index()] {
                relied_on.extend(nodes[id].constraints.iter().map(|constraint| constraint.span));
                nodes[id].calls.iter().for_each(|call| is_relied_on[call.callee.index()] = true);
            }
        }
        for span in std::mem::take(&mut self.called_assertions) {
            if relied_on.contains(&span) {
                let message = "the verdicts rest on this `assert` in a called node: it is taken \
                               for granted at each call, where a contract's `assume` is checked";
                self.warn(span, message);
            }
        }
    }

    pub fn property(
        &mut self,
        claim: &Claim,
        kind: &PropertyKind,
        context: Context,
    ) -> Fallible<()> {
        let (mut title, span) = (self.title(claim, ""), claim.span);
        match *kind {
            PropertyKind::Live | PropertyKind::Formula | PropertyKind::Fairness => {
                self.temporal(claim, kind, context)
            }
            PropertyKind::Invariant { provided: None } => {
                let value = self.condition(claim.expr, context)?;
                self.check(title, CheckKind::Invariant, value, context, span)
            }
            PropertyKind::Invariant { provided: Some(written) } => {
                let value = self.condition(claim.expr, context)?;
                let premise = self.condition(written, context)?;
                let holds = self.implies(premise, value);
                title.wording.is_conditional = true;
                self.check(title.clone(), CheckKind::Invariant, holds, context, span)?;
                let Title { name, wording } = self.quoted_title(self.span(written));
                title.name = name;
                title.wording.verbatim = wording.verbatim;
                title.wording.expression = Some(title.name.clone());
                self.check_non_vacuity(title, premise, context, span)
            }
            PropertyKind::Reachable { from, within } => {
                let value = self.condition(claim.expr, context)?;
                let in_time = self.step_between(from, within, context, span)?;
                let reached = self.test(Op::And, &[value, in_time]);
                let holds = self.not(reached);
                self.check(title, CheckKind::Reachability, holds, context, span)
            }
        }
    }

    /// Asks whether `premise` can hold. That is a question about the node, not about one call.
    pub fn check_non_vacuity(
        &mut self,
        title: Title,
        premise: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<()> {
        if !self.builder.is_top {
            return Ok(());
        }
        let never = self.not(premise);
        self.check(title, CheckKind::NonVacuity, never, context, span)
    }

    /// Whether the number of this step, from 0, is within the bounds that are given.
    fn step_between(
        &mut self,
        from: Option<ast::ExprId>,
        to: Option<ast::ExprId>,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let [from, to] =
            [from, to].map(|bound| bound.map(|bound| self.size(bound, context)).transpose());
        let (from, to) = (from?, to?);
        let Some(latest) = from.max(to) else { return Ok(TRUE) };
        // The count stops after the last step that matters, which keeps a finite system finite.
        let (stream, step) = self.hidden_stream("step", Types::INT, span);
        let [zero, one, latest] = [0, 1, latest].map(|number| self.integer(number));
        let counting = self.test(Op::AtMost, &[step, latest]);
        let successor = self.make(Op::Add, Types::INT, &[step, one]);
        let next = self.choose(counting, successor, step);
        let definition = self.followed_by(context.clock, zero, next);
        self.define(stream, definition);
        let (from, to) =
            (from.map(|n| [self.integer(n), step]), to.map(|n| [step, self.integer(n)]));
        let sides = [from, to].map(|pair| pair.map_or(TRUE, |pair| self.test(Op::AtMost, &pair)));
        Ok(self.test(Op::And, &sides))
    }
}
