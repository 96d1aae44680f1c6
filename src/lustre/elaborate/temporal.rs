//! Liveness properties and fairness conditions.
//!
//! The largest parts of a formula that have no temporal operator are its atoms, and each becomes a
//! hidden stream. A called node hands its atoms to its caller as hidden outputs, so its properties
//! are checked at each call.

use super::Elaborator;
use super::properties::Title;
use super::scope::Context;
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::ltl::{self, Formula, Node};
use crate::lustre::program::{BASE_CLOCK, Call, CallId, ExprId, StreamId, Temporal};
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
        // Atoms are read at every step, but a state's streams mean nothing while it rests.
        if context.clock != BASE_CLOCK {
            let cause = "liveness properties and fairness conditions cannot stand within a state";
            return refuse(claim.span, cause);
        }
        let mut draft = Draft::default();
        if matches!(kind, PropertyKind::Formula) {
            self.subformula(claim.expr, &mut draft, context)?;
        } else {
            draft.atoms.push(self.atom(claim.expr, context)?);
            draft.formula = Formula::eventually_always(0);
        }
        let Draft { formula, atoms, .. } = draft;
        let span = claim.span;
        if !matches!(kind, PropertyKind::Fairness) {
            let Title { name, wording } = self.title(claim, "");
            self.builder.node.temporal.push(Temporal { name, wording, formula, atoms, span });
            return Ok(());
        }
        if !self.builder.is_top {
            let message = "this node has a fairness condition, so it and the node's liveness \
                           properties count only when the node is analysed itself, not at its calls";
            self.warn(span, message);
        }
        self.builder.node.fairness.extend(atoms);
        Ok(())
    }

    /// Takes the liveness properties of a called node, and makes their atoms its next outputs.
    pub fn export_temporal(&mut self) -> Vec<Temporal> {
        let node = &mut self.builder.node;
        if self.builder.is_top {
            return Vec::new();
        }
        let mut properties = std::mem::take(&mut node.temporal);
        if !std::mem::take(&mut node.fairness).is_empty() {
            properties.clear();
        }
        node.outputs.extend(properties.iter().flat_map(|property| &property.atoms));
        properties
    }

    /// Takes on the liveness properties of `call`, whose hidden outputs start with their `atoms`.
    pub fn import_temporal(&mut self, call: CallId, mut atoms: impl Iterator<Item = ExprId>) {
        let Call { callee, ordinal, clock, span, .. } = self.builder.node.calls[call];
        for mut property in self.summaries[callee.index()].temporal.clone() {
            if clock != BASE_CLOCK {
                let message = "this call may rest or restart, so its liveness properties are not checked here";
                return self.warn(span, message);
            }
            for (atom, value) in property.atoms.iter_mut().zip(&mut atoms) {
                (*atom, _) = self.hidden_stream("atom", Types::BOOL, span);
                self.define(*atom, value);
            }
            property.name =
                format!("{}[{ordinal}].{}", self.program.nodes[callee].name, property.name);
            self.builder.node.temporal.push(property);
        }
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
