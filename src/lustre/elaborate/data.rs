//! Records, tuples and arrays: constructors, access, updates and slices.

use super::Elaborator;
use super::builder::Exprs;
use super::scope::Context;
use super::shapes::Collection;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CheckKind, ExprId, Op};
use crate::lustre::syntax::ast::{self, ExprKind, Name, Selector, TypeKind};
use crate::lustre::types::{Type, TypeId, Types};
use crate::source::Span;

/// Which part of a value a selector names.
pub enum Part {
    Fixed(usize),
    /// An index that varies or is out of range, and where it is written.
    Indexed(ExprId, Span),
    /// A key of a map, or an index into an array of symbolic size.
    Keyed(ExprId, Span),
    /// A field of a datatype.
    Selector(Name),
    /// The positions of a slice, and where it is written.
    Slice(Vec<usize>, Span),
}

impl Elaborator<'_> {
    /// The value of an expression that builds or takes apart a compound value.
    pub fn structured(&mut self, id: ast::ExprId, context: Context) -> Fallible<ExprId> {
        let span = self.span(id);
        match self.ast.exprs[id].kind {
            ExprKind::Braces(ref items) if self.ast.braces_are_sets() => {
                self.collection_literal(items.iter().map(|&key| (key, None)), context, span)
            }
            ExprKind::Map(ref bindings) => self.collection_literal(
                bindings.iter().map(|&(key, value)| (key, Some(value))),
                context,
                span,
            ),
            ExprKind::Empty(ty) => {
                let ty = self.resolve(ty, context)?.base;
                Ok(self.empty(ty, context, span))
            }
            ExprKind::Tester(name, value) => {
                let value = self.single(value, context)?;
                let (form, _) = self.form(self.type_of(value), name)?;
                self.has_form(value, form, context, span)
            }
            ExprKind::Tuple(ref items) | ExprKind::Braces(ref items) => {
                let parts = self.all_values(items, context)?;
                let ty = Type::Tuple(parts.iter().map(|&part| self.type_of(part)).collect());
                let ty = self.intern_type(ty, span)?;
                Ok(self.make(Op::Construct, ty, &parts))
            }
            ExprKind::Array(ref items) => {
                let mut elements: Exprs = smallvec::smallvec![self.single(items[0], context)?];
                let element = self.type_of(elements[0]);
                for &item in &items[1..] {
                    elements.push(self.typed(item, element, context)?);
                }
                self.array(element, &elements, span)
            }
            ExprKind::Record(ty, ref fields) => self.record(ty, fields, context, span),
            ExprKind::Access(whole, selector) => {
                let whole = self.single(whole, context)?;
                let part = self.part(whole, selector, context)?;
                self.access(whole, &part, context, span)
            }
            ExprKind::Update(whole, ref path, value) => {
                let whole = self.single(whole, context)?;
                self.update(whole, path, value, context, span)
            }
            _ => unreachable!("every other kind of expression is built by the caller"),
        }
    }

    /// The set of these keys, or the map that binds them.
    fn collection_literal(
        &mut self,
        entries: impl Iterator<Item = (ast::ExprId, Option<ast::ExprId>)>,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let mut whole = None;
        for (key, value) in entries {
            let key = self.single(key, context)?;
            let value = value.map(|value| self.single(value, context)).transpose()?;
            let collection = Collection {
                key: self.type_of(key),
                value: value.map(|it| self.type_of(it)),
                size: None,
            };
            let ty = self.collection_type(collection, span)?;
            let before = match whole {
                Some(whole) => self.expect_type(whole, ty, span)?,
                None => self.empty(ty, context, span),
            };
            whole = Some(self.insert(before, key, value, context, span)?);
        }
        whole.map_or_else(|| unreachable!("an empty literal is of another kind"), Ok)
    }

    pub fn array(&mut self, element: TypeId, elements: &[ExprId], span: Span) -> Fallible<ExprId> {
        let ty = self.intern_type(Type::Array(element, elements.len()), span)?;
        self.guard.budget.spend(elements.len() as u64)?;
        Ok(self.make(Op::Construct, ty, elements))
    }

    /// The element type and the elements of an array.
    fn elements(&mut self, id: ast::ExprId, context: Context) -> Fallible<(TypeId, Vec<ExprId>)> {
        let array = self.single(id, context)?;
        let Type::Array(element, length) = *self.program.types.get(self.type_of(array)) else {
            return refuse(self.span(id), "expected an array of known size");
        };
        Ok((element, (0..length).map(|position| self.select(array, position)).collect()))
    }

    pub fn repeat(
        &mut self,
        value: ast::ExprId,
        size: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let value = self.single(value, context)?;
        let ty = self.array_type(self.type_of(value).into(), size, context, span)?.base;
        match *self.program.types.get(ty) {
            Type::Array(element, length) => self.array(element, &vec![value; length], span),
            _ => Ok(self.filled(ty, value)),
        }
    }

    pub fn concatenate(
        &mut self,
        a: ast::ExprId,
        b: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let ((element, first), (_, second)) =
            (self.elements(a, context)?, self.elements(b, context)?);
        if let Some(&other) = second.first() {
            self.expect_type(other, element, self.span(b))?;
        }
        self.array(element, &[first, second].concat(), span)
    }

    /// The positions that a slice of `array` has.
    fn positions(
        &mut self,
        array: TypeId,
        ends: [ast::ExprId; 2],
        step: Option<ast::ExprId>,
        context: Context,
    ) -> Fallible<Part> {
        let span = self.span(ends[0]).to(self.span(ends[1]));
        let Type::Array(_, length) = *self.program.types.get(array) else {
            return refuse(span, "expected an array of known size");
        };
        let (first, last) = (self.size(ends[0], context)?, self.size(ends[1], context)?);
        if first.max(last) >= length {
            return refuse(span, format!("this slice exceeds the array's {length} elements"));
        }
        let step = match step {
            Some(step) => {
                self.typed(step, Types::INT, context).map(|s| self.known(s)?.number().to_i64())?
            }
            None => Some(if first <= last { 1 } else { -1 }),
        };
        let positions = match step {
            Some(step @ 1..) if first <= last => (first..=last).step_by(step as usize).collect(),
            Some(step @ ..=-1) if first >= last => {
                (last..=first).rev().step_by(step.unsigned_abs() as usize).collect()
            }
            _ => return refuse(span, "a slice's step must be a constant that leads to its end"),
        };
        Ok(Part::Slice(positions, span))
    }

    pub fn slice(&mut self, array: ExprId, positions: &[usize], span: Span) -> Fallible<ExprId> {
        let chosen: Exprs =
            positions.iter().map(|&position| self.select(array, position)).collect();
        self.array(self.program.types.part(self.type_of(array), 0), &chosen, span)
    }

    fn record(
        &mut self,
        ty: ast::TypeId,
        given: &[(Name, ast::ExprId)],
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let values: Vec<ExprId> =
            given.iter().map(|field| self.single(field.1, context)).collect::<Fallible<_>>()?;
        let ty = self.literal_record_type(ty, given, &values, context)?;
        // A set, a map and a datatype are records too, but only to the core.
        let (Type::Record { name, fields }, None) =
            (self.program.types.get(ty), self.shapes.get(&ty))
        else {
            return refuse(span, format!("`{}` is not a record type", self.show(ty)));
        };
        let mut parts = vec![None; fields.len()];
        for (&(name, written), value) in given.iter().zip(values) {
            let position = self.field(ty, name)?;
            self.expect_type(value, fields[position].1, self.span(written))?;
            parts[position] = Some(value);
        }
        let name = self.ast.names.find(name).and_then(|name| self.globals.types[&name].definition);
        let Some(TypeKind::Record(_, written)) = name.map(|ty| &self.ast.types[ty].kind) else {
            unreachable!("a record type has the name of its declaration")
        };
        for (position, (field, field_type)) in written.iter().enumerate() {
            if parts[position].is_none() {
                let Some(&default) = self.ast.field_defaults.get(field_type) else {
                    return refuse(
                        span,
                        format!("the field `{}` is missing", self.text(field.symbol)),
                    );
                };
                let global = Context { stateless: Some("a constant"), ..self.global_context() };
                parts[position] =
                    Some(self.typed(default, self.program.types.part(ty, position), global)?);
            }
        }
        Ok(self.make(Op::Construct, ty, &parts.into_iter().flatten().collect::<Exprs>()))
    }

    /// The type that a record literal names, with any type arguments inferred from its fields.
    fn literal_record_type(
        &mut self,
        ty: ast::TypeId,
        given: &[(Name, ast::ExprId)],
        values: &[ExprId],
        context: Context,
    ) -> Fallible<TypeId> {
        let ast::Type { kind, span } = &self.ast.types[ty];
        if let TypeKind::Named(symbol, arguments) = kind
            && arguments.is_empty()
            && let Some(declaration) =
                self.globals.types.get(symbol).filter(|d| !d.parameters.is_empty())
            && let Some(TypeKind::Record(_, fields)) =
                declaration.definition.map(|d| &self.ast.types[d].kind)
        {
            let uses = given.iter().zip(values).filter_map(|((name, _), &value)| {
                Some((
                    fields.iter().find(|field| field.0.symbol == name.symbol)?.1,
                    self.type_of(value),
                ))
            });
            let name = Name { symbol: *symbol, span: *span };
            let arguments = self.infer(name, &declaration.parameters, uses)?;
            return Ok(self.named_type(name, &arguments, context.scope)?.base);
        }
        Ok(self.resolve(ty, context)?.base)
    }

    fn field(&self, ty: TypeId, name: Name) -> Fallible<usize> {
        let text = self.text(name.symbol);
        if let Type::Record { fields, .. } = self.program.types.get(ty)
            && let Some(position) = fields.iter().position(|field| field.0 == text)
        {
            return Ok(position);
        }
        refuse(name.span, format!("the type `{}` has no field `{text}`", self.show(ty)))
    }

    pub fn part(&mut self, whole: ExprId, selector: Selector, context: Context) -> Fallible<Part> {
        let ty = self.type_of(whole);
        let written = match selector {
            Selector::Field(name) if self.datatype(ty).is_some() => {
                return Ok(Part::Selector(name));
            }
            Selector::Field(name) => return self.field(ty, name).map(Part::Fixed),
            Selector::Index(written) => written,
            Selector::Slice { first, last, step } => {
                return self.positions(ty, [first, last], step, context);
            }
        };
        let span = self.span(written);
        if let Some(Collection { key, value: Some(_), .. }) = self.collection(ty) {
            return Ok(Part::Keyed(self.typed(written, key, context)?, span));
        }
        let is_array = match (self.program.types.get(ty), &self.ast.exprs[written].kind) {
            (Type::Record { .. }, &ExprKind::Name(symbol)) => {
                return self.field(ty, Name { symbol, span }).map(Part::Fixed);
            }
            (Type::Array(..), _) => true,
            (Type::Tuple(_), _) => false,
            _ => {
                return refuse(
                    span,
                    format!("a value of type `{}` cannot be indexed", self.show(ty)),
                );
            }
        };
        let index = self.typed(written, Types::INT, context)?;
        match self.known_position(whole, index) {
            Some(position) => Ok(Part::Fixed(position)),
            None if !is_array => refuse(span, "a tuple's index must be a constant within its size"),
            None => {
                if matches!(self.ast.exprs[written].kind, ExprKind::Integer(_)) {
                    self.warn(span, format!("this index is outside the type `{}`", self.show(ty)));
                }
                Ok(Part::Indexed(index, span))
            }
        }
    }

    fn check_bounds(
        &mut self,
        array: ExprId,
        index: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<()> {
        if !self.rules.runtime_checks.bounds {
            return Ok(());
        }
        let within = self.is_within(array, index);
        self.runtime_check(CheckKind::Bounds, within, context, span)
    }

    /// That `index` is in the range of `array`, which is of a known size.
    pub fn is_within(&mut self, array: ExprId, index: ExprId) -> ExprId {
        let length = self.program.types.arity(self.type_of(array)).unwrap_or(0);
        let (zero, length) = (self.integer(0), self.integer(length));
        let sides = [self.test(Op::AtMost, &[zero, index]), self.test(Op::Less, &[index, length])];
        self.test(Op::And, &sides)
    }

    fn access(
        &mut self,
        whole: ExprId,
        part: &Part,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let (index, written) = match *part {
            Part::Fixed(position) => return Ok(self.select(whole, position)),
            Part::Slice(ref positions, span) => return self.slice(whole, positions, span),
            Part::Keyed(key, _) => return self.look_up(whole, key, context, span),
            Part::Selector(name) => return self.selection(whole, name, context, span),
            Part::Indexed(index, written) => (index, written),
        };
        self.check_bounds(whole, index, context, span)?;
        let array = self.type_of(whole);
        let (element, length) =
            (self.program.types.part(array, 0), self.program.types.arity(array));
        let outside = match (length, self.builder.beyond_bounds.get(&(whole, index))) {
            (Some(length @ 1..), _) if self.is_jkind() => self.select(whole, length - 1),
            (_, Some(&known)) => known,
            _ if self.builder.facts[whole.index()].rigid
                && self.builder.facts[index.index()].rigid
                && !self.is_open(whole)
                && !self.is_open(index)
                && self.known(index).is_none() =>
            {
                self.constant_outside(whole, index, element, written)?
            }
            _ => self.varying_outside(whole, index, element, written),
        };
        self.builder.beyond_bounds.insert((whole, index), outside);
        Ok(self.make(Op::Index, element, &[whole, index, outside]))
    }

    fn update(
        &mut self,
        whole: ExprId,
        path: &[Selector],
        value: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let ty = self.type_of(whole);
        let Some((&selector, rest)) = path.split_first() else {
            return self.typed(value, ty, context);
        };
        let part = self.part(whole, selector, context)?;
        let old = self.access(whole, &part, context, span)?;
        let new = self.update(old, rest, value, context, span)?;
        Ok(match part {
            Part::Indexed(index, _) => self.make(Op::Update, ty, &[whole, index, new]),
            Part::Slice(_, span) => return refuse(span, "a slice cannot be updated"),
            Part::Selector(name) => {
                return refuse(name.span, "the field of a datatype cannot be updated");
            }
            Part::Keyed(key, _) => self.insert(whole, key, Some(new), context, span)?,
            Part::Fixed(changed) => {
                let count = self.program.types.arity(ty).unwrap_or(0);
                self.guard.budget.spend(8 * count as u64)?;
                let part =
                    |position| if position == changed { new } else { self.select(whole, position) };
                let parts: Exprs = (0..count).map(part).collect();
                self.make(Op::Construct, ty, &parts)
            }
        })
    }
}
