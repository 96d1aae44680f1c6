//! Conditions on every element of a long array, in forms that do not grow with its length.
//!
//! A quantifier over its indices, and the subrange of its elements, are expanded into a conjunction.
//! That would read every element. So a check gets a second form, for where the array is held whole,
//! with the claim at one free index in the place of the conjunction.
//!
//! Invariant: a check holds exactly if its second form does at all values of the free indices.

use crate::collections::Map;
use crate::guard::Fallible;
use crate::lustre::elaborate::Elaborator;
use crate::lustre::elaborate::builder::Exprs;
use crate::lustre::layout::{LEAST_LENGTH, Unexpanded};
use crate::lustre::program::{Expr, ExprId, Op};
use crate::lustre::types::{Type, TypeId};

/// The name of the choice that stands for a quantified variable.
pub const ANY_INDEX: &str = "any index";

/// A conjunction says that `claim` holds for all values of `variables`.
#[derive(Clone)]
pub struct Expansion {
    variables: Exprs,
    claim: ExprId,
    /// The types of the long arrays that it reads at those.
    arrays: Vec<TypeId>,
}

impl Elaborator<'_> {
    pub fn is_long_array(&self, ty: TypeId) -> bool {
        matches!(*self.program.types.get(ty), Type::Array(_, LEAST_LENGTH..))
    }

    /// Notes what `conjunction` has been expanded from, if it is about a long array.
    pub fn note_expansion(&mut self, conjunction: ExprId, variables: &[ExprId], claim: ExprId) {
        let Expr { op, args, .. } = self.core(conjunction);
        if *op != Op::And || args.len() < LEAST_LENGTH / 2 || self.is_open(conjunction) {
            return;
        }
        let reads = self.subexpressions(claim).into_iter().map(|part| self.core(part));
        let arrays: Vec<TypeId> = reads
            .filter(|read| read.op == Op::Index && self.is_open(read.args[1]))
            .map(|read| self.type_of(read.args[0]))
            .filter(|&ty| self.is_long_array(ty))
            .collect();
        let is_quantified = |part: ExprId| self.core(part).op == Op::Forall;
        if !arrays.is_empty() && !self.subexpressions(claim).into_iter().any(is_quantified) {
            let expansion = Expansion { variables: variables.into(), claim, arrays };
            self.builder.expansions.insert(conjunction, expansion);
        }
    }

    /// Gives the finished node the second forms of its checks.
    pub fn add_unexpanded_forms(&mut self) -> Fallible<()> {
        // `realize` takes every choice of an abstract node for an output.
        if self.builder.expansions.is_empty() || self.builder.node.is_abstract {
            return Ok(());
        }
        for position in 0..self.builder.node.checks.len() {
            let given = self.builder.node.checks[position].holds;
            let mut arrays = Vec::new();
            let holds = self.at_free_indices(given, &mut arrays, &mut Map::default())?;
            if holds != given {
                self.builder.node.long_arrays.insert(given, Unexpanded { holds, arrays });
            }
        }
        Ok(())
    }

    /// `condition`, with a free index for each conjunction that can only help it to hold.
    fn at_free_indices(
        &mut self,
        condition: ExprId,
        arrays: &mut Vec<TypeId>,
        done: &mut Map<ExprId, ExprId>,
    ) -> Fallible<ExprId> {
        if let Some(&known) = done.get(&condition) {
            return Ok(known);
        }
        let span = self.builder.node.span;
        self.guard.descend(span)?;
        let image = if let Some(expansion) = self.builder.expansions.get(&condition).cloned() {
            let free =
                |&variable: &ExprId| self.choice(ANY_INDEX, self.type_of(variable), span, &[]);
            let indices: Exprs = expansion.variables.iter().map(free).collect();
            arrays.extend(&expansion.arrays);
            self.claim_at(&expansion, &indices)?
        } else {
            let Expr { op, ty, mut args } = self.core(condition).clone();
            let first_monotone = match op {
                Op::And | Op::Or | Op::Arrow(_) => 0,
                Op::If => 1,
                _ => return Ok(condition),
            };
            for arg in &mut args[first_monotone..] {
                *arg = self.at_free_indices(*arg, arrays, done)?;
            }
            if args == self.core(condition).args { condition } else { self.make(op, ty, &args) }
        };
        done.insert(condition, image);
        Ok(image)
    }

    fn claim_at(&mut self, expansion: &Expansion, values: &[ExprId]) -> Fallible<ExprId> {
        let mut images = expansion.variables.iter().copied().zip(values.iter().copied()).collect();
        self.rewrite(expansion.claim, &mut images, &mut |this, part| {
            // No case reads out of range, so any value will do there.
            Ok(this.shared_value(part).or((!this.is_open(part)).then_some(part)))
        })
    }
}
