//! Liveness properties and fairness conditions.
//!
//! The largest parts of a formula that have no temporal operator are its atoms, and each becomes a
//! hidden stream.

use super::Elaborator;
use super::properties::Title;
use super::scope::Context;
use crate::collections::Map;
use crate::ltl::{self, Formula, Node};
use crate::lustre::guard::Fallible;
use crate::lustre::program::{StreamId, Temporal};
use crate::lustre::syntax::ast::{self, Binary, Claim, ExprKind, PropertyKind, Unary};
use crate::lustre::types::Types;

/// A formula being built.
#[derive(Default)]
struct Draft {
    formula: Formula,
    atoms: Vec<StreamId>,
    /// Whether each expression met so far has a temporal operator among its connectives.
    is_temporal: Map<ast::ExprId, bool>,
}

/// The top of an expression, seen as part of a formula.
enum Connective {
    Unary(ltl::Unary, ast::ExprId),
    Binary(ltl::Binary, [ast::ExprId; 2]),
    Equivalence([ast::ExprId; 2]),
}

impl Elaborator<'_> {
    /// A `Live` or `LTL` property, or a fairness condition.
    pub fn temporal(
        &mut self,
        claim: &Claim,
        kind: &PropertyKind,
        context: Context,
    ) -> Fallible<()> {
        let mut draft = Draft::default();
        if matches!(kind, PropertyKind::Formula) {
            self.subformula(claim.expr, &mut draft, context)?;
        } else {
            draft.atoms.push(self.atom(claim.expr, context)?);
            draft.formula = Formula::eventually_always(0);
        }
        let Draft { formula, atoms, .. } = draft;
        if !self.builder.is_top {
            self.warn(claim.span, "liveness and fairness count only when this node is analysed itself, not at its calls");
        } else if matches!(kind, PropertyKind::Fairness) {
            self.builder.node.fairness.extend(atoms);
        } else {
            let Title { name, wording } = self.title(claim, "");
            self.builder.node.temporal.push(Temporal {
                name,
                wording,
                formula,
                atoms,
                span: claim.span,
            });
        }
        Ok(())
    }

    fn atom(&mut self, expr: ast::ExprId, context: Context) -> Fallible<StreamId> {
        let holds = self.condition(expr, context)?;
        let stream = self.hidden_stream("atom", Types::BOOL, self.span(expr)).0;
        self.define(stream, holds);
        Ok(stream)
    }

    fn top_connective(&self, expr: ast::ExprId) -> Option<Connective> {
        Some(match self.ast.exprs[expr].kind {
            ExprKind::TemporalUnary(operator, a) => Connective::Unary(operator, a),
            ExprKind::TemporalBinary(operator, a, b) => Connective::Binary(operator, [a, b]),
            ExprKind::Unary(Unary::Not, a) => Connective::Unary(ltl::Unary::Not, a),
            ExprKind::Binary(Binary::And, a, b) => Connective::Binary(ltl::Binary::And, [a, b]),
            ExprKind::Binary(Binary::Or, a, b) => Connective::Binary(ltl::Binary::Or, [a, b]),
            ExprKind::Binary(Binary::Implies, a, b) => {
                Connective::Binary(ltl::Binary::Implies, [a, b])
            }
            ExprKind::Binary(Binary::Xor | Binary::Unequal, a, b) => {
                Connective::Binary(ltl::Binary::Xor, [a, b])
            }
            ExprKind::Binary(Binary::Equal, a, b) => Connective::Equivalence([a, b]),
            _ => return None,
        })
    }

    fn is_temporal(&self, expr: ast::ExprId, draft: &mut Draft) -> Fallible<bool> {
        self.guard.descend(self.span(expr))?;
        if let Some(&known) = draft.is_temporal.get(&expr) {
            return Ok(known);
        }
        let answer = match (&self.ast.exprs[expr].kind, self.top_connective(expr)) {
            (ExprKind::TemporalUnary(..) | ExprKind::TemporalBinary(..), _) => true,
            (_, Some(Connective::Unary(_, a))) => self.is_temporal(a, draft)?,
            (_, Some(Connective::Binary(_, [a, b]) | Connective::Equivalence([a, b]))) => {
                self.is_temporal(a, draft)? || self.is_temporal(b, draft)?
            }
            (_, None) => false,
        };
        draft.is_temporal.insert(expr, answer);
        Ok(answer)
    }

    /// Adds the nodes of `expr`, and returns the position of the last.
    fn subformula(
        &mut self,
        expr: ast::ExprId,
        draft: &mut Draft,
        context: Context,
    ) -> Fallible<usize> {
        let connective =
            if self.is_temporal(expr, draft)? { self.top_connective(expr) } else { None };
        let mut operand = |this: &mut Self, operand| this.subformula(operand, draft, context);
        let node = match connective {
            Some(Connective::Unary(operator, a)) => Node::Unary(operator, operand(self, a)?),
            Some(Connective::Binary(operator, [a, b])) => {
                Node::Binary(operator, operand(self, a)?, operand(self, b)?)
            }
            Some(Connective::Equivalence([a, b])) => {
                let differ = Node::Binary(ltl::Binary::Xor, operand(self, a)?, operand(self, b)?);
                Node::Unary(ltl::Unary::Not, draft.formula.push(differ))
            }
            None => {
                draft.atoms.push(self.atom(expr, context)?);
                Node::Atom(draft.atoms.len() - 1)
            }
        };
        Ok(draft.formula.push(node))
    }
}
