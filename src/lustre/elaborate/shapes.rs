//! The types that the core does not have, each as a core type with a shape that says how to read it.
//!
//! One value of such a type may have several representations. So it is compared by
//! [`Elaborator::equal`], and made canonical before an uninterpreted function sees it.

use std::rc::Rc;

use super::builder::{Exprs, FALSE, TRUE};
use super::datatypes::Datatype;
use super::scope::Context;
use super::sizes::SizeId;
use super::{Elaborator, Origin};
use crate::guard::Fallible;
use crate::lustre::program::{ExprId, Op};
use crate::lustre::types::{Type, TypeId};
use crate::lustre::value::Value;
use crate::source::Span;

#[derive(Clone)]
pub enum Shape {
    Collection(Collection),
    Data(Rc<Datatype>),
}

/// A set, a map or an array of symbolic size: a record with a cell for each tracked key.
#[derive(Clone, Copy)]
pub struct Collection {
    pub key: TypeId,
    /// Absent for a set.
    pub value: Option<TypeId>,
    /// Present for an array.
    pub size: Option<SizeId>,
}

impl Elaborator<'_> {
    pub fn collection(&self, ty: TypeId) -> Option<Collection> {
        if let Shape::Collection(collection) = self.shapes.get(&ty)? {
            Some(*collection)
        } else {
            None
        }
    }

    pub fn datatype(&self, ty: TypeId) -> Option<Rc<Datatype>> {
        if let Shape::Data(datatype) = self.shapes.get(&ty)? {
            Some(datatype.clone())
        } else {
            None
        }
    }

    /// Whether `ty` or a type within it has a shape that passes `test`.
    pub fn has_shape(&self, ty: TypeId, test: fn(&Shape) -> bool) -> bool {
        let types = &self.program.types;
        !self.shapes.is_empty()
            && (self.shapes.get(&ty).is_some_and(test)
                || match *types.get(ty) {
                    Type::Array(element, _) => self.has_shape(element, test),
                    _ => types.parts(ty).any(|part| self.has_shape(part, test)),
                })
    }

    /// Whether equal values of `ty` have equal representations.
    fn is_canonical(&self, ty: TypeId) -> bool {
        !self.has_shape(ty, |shape| !matches!(shape, Shape::Data(data) if data.is_recursive))
    }

    /// False and zero throughout.
    pub fn default_of(&mut self, ty: TypeId) -> ExprId {
        self.spell(ty, &Value::default_of(&self.program.types, ty))
    }

    /// The value of an expression that is a literal, perhaps of a compound type.
    pub fn literal_value(&self, expr: ExprId) -> Option<Value> {
        match &self.core(expr).op {
            Op::Constant(value) => Some(value.clone()),
            Op::Construct => {
                let parts = self.core(expr).args.iter().map(|&part| self.literal_value(part));
                parts.collect::<Option<_>>().map(Value::Compound)
            }
            _ => None,
        }
    }

    /// `a = b`, for two values of one type.
    pub fn equal(
        &mut self,
        a: ExprId,
        b: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let ty = self.type_of(a);
        match !self.program.types.has_floats(ty) && (a == b || self.is_canonical(ty)) {
            true => Ok(self.test(Op::Equal, &[a, b])),
            false => self.equal_by_parts(a, b, context, span),
        }
    }

    /// The same, down to the scalars, so that literals are compared at once.
    pub fn equal_by_parts(
        &mut self,
        a: ExprId,
        b: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        self.guard.descend(span)?;
        let ty = self.type_of(a);
        let may_differ = a != b || self.program.types.has_floats(ty);
        let Some(count) = self.program.types.arity(ty).filter(|_| may_differ) else {
            return Ok(self.equals(a, b));
        };
        if self.collection(ty).is_some() {
            return self.equal_collections([a, b], context, span);
        }
        let mut conditions = Exprs::new();
        for position in 0..count {
            let [x, y] = [a, b].map(|whole| self.select(whole, position));
            let matters = self.part_matters(a, position);
            if matters != FALSE {
                let same = self.equal_by_parts(x, y, context, span)?;
                conditions.push(if matters == TRUE { same } else { self.implies(matters, same) });
            }
        }
        Ok(self.test(Op::And, &conditions))
    }

    /// The one representation of `value`; `None` if that cannot be computed.
    pub fn canonical(&mut self, value: ExprId) -> Option<ExprId> {
        let ty = self.type_of(value);
        let Some(count) = self.program.types.arity(ty).filter(|_| !self.is_canonical(ty)) else {
            return Some(value);
        };
        let collection = self.collection(ty);
        if collection.is_some_and(|it| it.size.is_some() || !self.has_few_plain_values(it.key)) {
            return None;
        }
        let mut parts = Exprs::new();
        for position in 0..count {
            let part = self.select(value, position);
            let matters = match collection {
                Some(Collection { value: Some(_), .. }) => self.select(part, 0),
                _ => self.part_matters(value, position),
            };
            let kept = self.canonical(part)?;
            let blank = self.default_of(self.type_of(part));
            parts.push(self.choose(matters, kept, blank));
        }
        Some(self.make(Op::Construct, ty, &parts))
    }

    fn has_few_plain_values(&self, ty: TypeId) -> bool {
        self.all_of_type(ty).is_some()
            && !self.has_shape(ty, |shape| matches!(shape, Shape::Data(data) if data.has_fields))
    }

    pub fn all_canonical(&mut self, values: &[ExprId]) -> Option<Exprs> {
        values.iter().map(|&value| self.canonical(value)).collect()
    }

    /// The uninterpreted function for `origin`, applied to values of any type.
    pub fn apply_to_values(
        &mut self,
        origin: Origin,
        name: &str,
        args: &[ExprId],
        result: TypeId,
        span: Span,
    ) -> ExprId {
        match self.all_canonical(args) {
            Some(args) => self.apply(origin, name, &args, result),
            None => self.approximation(result, UNKNOWN_FUNCTION, span),
        }
    }
}

pub const UNKNOWN_FUNCTION: &str = "the run found depends on an unknown function of a whole set, map or array, so it may not be real";
