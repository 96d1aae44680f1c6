//! Quantifiers that range over the tracked keys (see `tracking`), and over the terms that their
//! variable is compared with.

use super::Elaborator;
use super::builder::{Exprs, FALSE};
use super::scope::Context;
use crate::guard::Fallible;
use crate::lustre::program::{ExprId, Op};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Binary, ExprKind, TypeKind, Unary, Variable};
use crate::lustre::types::{Type, TypeId};

/// The most terms at which one quantifier is instantiated.
const MAX_TERMS: usize = 4;

impl Elaborator<'_> {
    /// That `body` has the value `truth` for all values of `variables`.
    pub fn instances(
        &mut self,
        variables: &[Variable],
        body: ast::ExprId,
        truth: bool,
        context: Context,
    ) -> Fallible<ExprId> {
        let Some((variable, rest)) = variables.split_first() else {
            let value = self.condition(body, context)?;
            return Ok(if truth { value } else { self.not(value) });
        };
        let span = variable.name.span;
        let declared = self.resolve(variable.ty, context)?;
        self.expect_quantifiable(declared.base, span)?;
        let inner = Context { guards_calls: true, is_quantified: true, ..context };
        let mut instance = |this: &mut Self, value| {
            let inner = this.shadow(inner, variable.name.symbol, value);
            let in_range = this.conforms(declared, value, inner)?;
            let inner = this.under(in_range, false, inner);
            let claim = this.instances(rest, body, truth, inner)?;
            Ok(this.implies(in_range, claim))
        };
        let mut claims: Exprs = smallvec::smallvec![self.for_every_key(
            declared.base,
            FALSE,
            context,
            span,
            &mut instance
        )?];
        // A refinement might have a `pre` of the variable, which a term that varies must not be under.
        let is_history = matches!(self.ast.types[variable.ty].kind, TypeKind::History(_));
        if variables.len() == 1 && (is_history || !declared.is_refined()) {
            for term in self.compared_terms(variable.name.symbol, declared.base, body, inner)? {
                claims.push(instance(self, term)?);
            }
        }
        Ok(self.test(Op::And, &claims))
    }

    /// Whether `body` only computes, from names and literals, without memory or calls.
    fn is_simple(&self, body: ast::ExprId) -> bool {
        let mut pending = vec![body];
        while let Some(expr) = pending.pop() {
            match self.ast.exprs[expr].kind {
                ExprKind::Name(_)
                | ExprKind::Bool(_)
                | ExprKind::Integer(_)
                | ExprKind::Real(_) => {}
                ExprKind::Unary(Unary::Not | Unary::Negate, a) => pending.push(a),
                ExprKind::Binary(op, a, b) if op != Binary::FollowedBy => pending.extend([a, b]),
                _ => return false,
            }
        }
        true
    }

    /// The values of `variable`, of type `ty`, that make some `=` or `<>` in `body` an equality.
    fn compared_terms(
        &mut self,
        variable: Symbol,
        ty: TypeId,
        body: ast::ExprId,
        context: Context,
    ) -> Fallible<Exprs> {
        let mut terms = Exprs::new();
        let mut pending = Vec::from_iter(self.is_simple(body).then_some(body));
        while let Some(expr) = pending.pop().filter(|_| terms.len() < MAX_TERMS) {
            let ExprKind::Binary(Binary::Equal | Binary::Unequal, a, b) = self.ast.exprs[expr].kind
            else {
                pending.extend(self.ast.synchronous_operands(expr));
                continue;
            };
            for (side, other) in [(a, b), (b, a)] {
                terms.extend(
                    self.solution(variable, side, other, context)?
                        .filter(|&term| self.type_of(term) == ty),
                );
            }
        }
        Ok(terms)
    }

    /// The value of `variable` for which `side = other`, if `side` is it, or it and an offset.
    fn solution(
        &mut self,
        variable: Symbol,
        side: ast::ExprId,
        other: ast::ExprId,
        context: Context,
    ) -> Fallible<Option<ExprId>> {
        let is_variable = |expr: ast::ExprId| matches!(self.ast.exprs[expr].kind, ExprKind::Name(name) if name == variable);
        let offset = match self.ast.exprs[side].kind {
            _ if is_variable(side) => None,
            ExprKind::Binary(op @ (Binary::Add | Binary::Subtract), a, b) if is_variable(a) => {
                Some((op, b))
            }
            ExprKind::Binary(Binary::Add, a, b) if is_variable(b) => Some((Binary::Add, a)),
            _ => return Ok(None),
        };
        let mut known = offset.map(|(_, offset)| offset).into_iter().chain([other]);
        if known.any(|expr| self.ast.names_in(expr).contains(&variable)) {
            return Ok(None);
        }
        let value = self.single(other, context)?;
        let Some((op, offset)) = offset else { return Ok(Some(value)) };
        let (mut offset, ty) = (self.single(offset, context)?, self.type_of(value));
        if self.type_of(offset) != ty
            || !matches!(self.program.types.get(ty), Type::Int | Type::Real)
        {
            return Ok(None);
        }
        if op == Binary::Add {
            offset = self.make(Op::Negate, ty, &[offset]);
        }
        Ok(Some(self.make(Op::Add, ty, &[value, offset])))
    }
}
