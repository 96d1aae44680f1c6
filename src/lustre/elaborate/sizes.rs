//! Array sizes that are not known numbers: terms over free constants, shared by all nodes.
//!
//! Two sizes are the same if they are written alike, once constants are replaced by their values.

use super::labels::Labels;
use super::{Elaborator, Origin};
use crate::collections::Map;
use crate::guard::Fallible;
use crate::lustre::arena::{Arena, Id};
use crate::lustre::program::{ExprId, Op};
use crate::lustre::types::TypeId;
use crate::source::Span;

pub type SizeId = Id<Size>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Size {
    op: Op,
    ty: TypeId,
    args: Vec<SizeId>,
}

#[derive(Default)]
pub struct Sizes {
    terms: Arena<Size>,
    known: Map<Size, SizeId>,
    pub labels: Labels<SizeId>,
}

impl Elaborator<'_> {
    /// `expr` as a size, if it means the same in every node.
    pub fn export_size(&mut self, expr: ExprId, span: Span) -> Fallible<Option<SizeId>> {
        if let Some(&known) = self.builder.exported.get(&expr) {
            return Ok(known);
        }
        self.guard.descend(span)?;
        let core = self.core(expr).clone();
        let is_local = matches!(core.op, Op::Stream(_) | Op::Output(..) | Op::Bound(_));
        if is_local || !self.builder.facts[expr.index()].rigid {
            return Ok(None);
        }
        let args = core.args.iter().map(|&arg| self.export_size(arg, span));
        let args = args.collect::<Fallible<Option<_>>>()?;
        let size = args.map(|args| self.intern_size(Size { op: core.op, ty: core.ty, args }));
        self.builder.exported.insert(expr, size);
        Ok(size)
    }

    fn intern_size(&mut self, size: Size) -> SizeId {
        let Sizes { terms, known, .. } = &mut self.sizes;
        *known.entry(size.clone()).or_insert_with(|| terms.add(size))
    }

    /// A free constant that stands for the `const` input declared at `span`.
    pub fn free_size(&mut self, name: &str, ty: TypeId, span: Span) -> SizeId {
        let function = self.function(Origin::Size(span), name, Vec::new(), ty);
        self.intern_size(Size { op: Op::Apply(function), ty, args: Vec::new() })
    }

    /// `size` as an expression of the current node.
    pub fn import_size(&mut self, size: SizeId) -> Fallible<ExprId> {
        self.guard.descend(self.builder.node.span)?;
        let Size { op, ty, args } = self.sizes.terms[size].clone();
        if let Op::Apply(function) = op
            && let Some(constant) = self.free_constant(function)
        {
            // This also brings in the condition of its type.
            return self.global_constant(constant);
        }
        let args: Vec<ExprId> =
            args.iter().map(|&arg| self.import_size(arg)).collect::<Fallible<_>>()?;
        Ok(self.make(op, ty, &args))
    }
}
