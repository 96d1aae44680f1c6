//! The premise of a guarantee: what must happen for it to demand anything.
//!
//! `a => b` has the premise `a`, joined with that of `b` if it has one. `true -> g` has the premise
//! of `g`, from the second step on. A premise becomes a hidden stream that no verdict depends on.

use crate::guard::Fallible;
use crate::lustre::elaborate::Elaborator;
use crate::lustre::elaborate::builder::{FALSE, TRUE};
use crate::lustre::elaborate::scope::Context;
use crate::lustre::program::{ExprId, Node, Op, StreamId};
use crate::lustre::syntax::ast::{self, Binary, Claim, ExprKind};
use crate::lustre::types::Types;
use crate::source::Span;

/// The name of those streams, which no variable can have.
const PREMISE: &str = "the premise";

/// A guarantee, or the conclusion of one.
struct Demand {
    holds: ExprId,
    premise: Option<ExprId>,
}

impl Node {
    /// The stream of each premise, and where its guarantee stands.
    pub fn premises(&self) -> impl Iterator<Item = (StreamId, Span)> {
        let all = self.streams.ids().filter(|&id| self.streams[id].name == PREMISE);
        all.map(|id| (id, self.streams[id].span))
    }
}

impl Elaborator<'_> {
    /// The condition of a guarantee. Its premise is kept if this node is analysed itself.
    pub(super) fn guarantee(&mut self, claim: &Claim, context: Context) -> Fallible<ExprId> {
        let Demand { holds, premise } = self.demand(claim.expr, context)?;
        if let Some(premise) = premise.filter(|_| self.builder.is_top) {
            let (stream, _) = self.hidden_stream(PREMISE, Types::BOOL, claim.span);
            self.define(stream, premise);
        }
        Ok(holds)
    }

    /// Each operand is read once, since a second reading would make its calls and choices again.
    fn demand(&mut self, written: ast::ExprId, context: Context) -> Fallible<Demand> {
        let span = self.span(written);
        self.guard.descend(span)?;
        match self.ast.exprs[written].kind {
            ExprKind::Binary(Binary::Implies, left, right) => {
                let own = self.condition(left, context)?;
                let inner = self.under(own, false, context);
                let Demand { holds, premise } = self.demand(right, inner)?;
                let premise = premise.map_or(own, |premise| self.test(Op::And, &[own, premise]));
                Ok(Demand { holds: self.implies(own, holds), premise: Some(premise) })
            }
            ExprKind::Binary(Binary::Arrow, first, then)
                if matches!(self.ast.exprs[first].kind, ExprKind::Bool(true)) =>
            {
                self.require_memory("`->`", context, span)?;
                let arrow = Op::Arrow(context.clock);
                let is_first = self.test(arrow.clone(), &[TRUE, FALSE]);
                let (_, later) = self.branch_contexts(is_first, false, context);
                let Demand { holds, premise } =
                    self.demand(then, Context { guarded: true, ..later })?;
                let premise = premise.map(|premise| self.test(arrow.clone(), &[FALSE, premise]));
                Ok(Demand { holds: self.test(arrow, &[TRUE, holds]), premise })
            }
            _ => Ok(Demand { holds: self.condition(written, context)?, premise: None }),
        }
    }
}
