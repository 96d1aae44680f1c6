//! Real literals and constants that stand where a float is expected.
//!
//! In a program that names a type of floats, each such *numeral* gets a type of its own, which the
//! first type that it must agree with fixes. One that nothing fixes is a real.

use std::cell::RefCell;

use super::types::{Head, REAL, Ty};
use super::{Checker, Global};
use crate::collections::Map;
use crate::lustre::syntax::ast::{Binary, ExprId, ExprKind, FloatNumerals, Name, Unary};

#[derive(Default)]
pub struct Numerals {
    /// By numeral: the type that it has been made to agree with.
    links: RefCell<Vec<Option<Ty>>>,
    /// Each numeral's expression and own type.
    written: Vec<(ExprId, Ty)>,
    /// The definitions of the constants that are numerals, by their declared names.
    constants: Map<Name, ExprId>,
    /// The definition that each use of such a constant stands for.
    definitions: Map<ExprId, ExprId>,
}

impl Checker<'_> {
    /// The type of a real literal.
    pub fn numeral(&mut self, written: ExprId) -> Ty {
        if !self.ast.hints.has_floats {
            return REAL;
        }
        let ty = self.types.make(Head::Numeral(self.numerals.written.len()), Vec::new());
        self.numerals.written.push((written, ty));
        self.numerals.links.get_mut().push(None);
        ty
    }

    /// What `ty` is known to be: itself, unless it is a numeral's and has been linked.
    pub fn linked(&self, ty: Ty) -> Ty {
        let mut links = self.numerals.links.borrow_mut();
        let mut last = ty;
        while let Some(next) = self.types.numeral(last).and_then(|numeral| links[numeral]) {
            last = next;
        }
        if let Some(numeral) = self.types.numeral(ty).filter(|_| last != ty) {
            links[numeral] = Some(last);
        }
        last
    }

    /// Makes the two agree if one is a free numeral's type, and the other a real's or a float's.
    pub fn link(&self, a: Ty, b: Ty) {
        let [a, b] = [a, b].map(|ty| self.linked(ty));
        for (free, other) in [(b, a), (a, b)] {
            if let Some(numeral) = self.types.numeral(free)
                && free != other
                && matches!(self.head(other), Head::Real | Head::Float(_))
            {
                self.numerals.links.borrow_mut()[numeral] = Some(other);
                return;
            }
        }
    }

    /// Fixes the numerals of a constant's type, and notes the constant if it is a numeral itself.
    pub fn settle_constant(&mut self, name: Name, ty: Ty, definition: ExprId) {
        if !self.ast.hints.has_floats {
            return;
        }
        let mut pending = vec![ty];
        while let Some(part) = pending.pop() {
            self.link(part, REAL);
            pending.extend(self.parts(part).iter().filter(|&&inner| self.types.has_numeral(inner)));
        }
        if *self.head(self.element(ty)) == Head::Real && self.is_numeral(definition) {
            self.numerals.constants.insert(name, definition);
        }
    }

    /// Whether `root` is made of real literals and such constants by arithmetic and arrays.
    fn is_numeral(&self, root: ExprId) -> bool {
        use Binary::{Add, Divide, Multiply, Subtract};
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            match self.ast.exprs[id].kind {
                ExprKind::Real(_) => {}
                ExprKind::Name(_) if self.numerals.definitions.contains_key(&id) => {}
                ExprKind::Unary(Unary::Negate, operand) => pending.push(operand),
                ExprKind::Binary(Add | Subtract | Multiply | Divide, a, b) => {
                    pending.extend([a, b])
                }
                ExprKind::Array(ref items) if !items.is_empty() => pending.extend(items),
                _ => return false,
            }
        }
        true
    }

    /// The type of one use of `name`, whose declaration gives it the type `declared`.
    pub fn use_of(&mut self, written: ExprId, name: Name, declared: Ty) -> Ty {
        if self.numerals.constants.is_empty() {
            return declared;
        }
        let place = match (self.scope.values.get(&name.symbol), self.values.get(&name.symbol)) {
            (Some(local), _) => local.declared,
            (None, Some(Global::Constant(constant))) => constant.name.span,
            _ => return declared,
        };
        let declaration = Name { span: place, ..name };
        let Some(&definition) = self.numerals.constants.get(&declaration) else { return declared };
        self.numerals.definitions.insert(written, definition);
        let mut sizes = Vec::new();
        let mut inner = declared;
        while let Head::Array(size) = *self.head(inner) {
            sizes.push(size);
            inner = self.parts(inner)[0];
        }
        let element = self.numeral(written);
        sizes.into_iter().rfold(element, |ty, size| self.types.make(Head::Array(size), vec![ty]))
    }

    /// The numerals that have turned out to be floats.
    pub fn float_numerals(&mut self) -> FloatNumerals {
        let format = |&(written, ty): &(ExprId, Ty)| match *self.head(ty) {
            Head::Float(format) => Some((written, format)),
            _ => None,
        };
        let formats = self.numerals.written.iter().filter_map(format).collect();
        FloatNumerals { formats, definitions: std::mem::take(&mut self.numerals.definitions) }
    }
}
