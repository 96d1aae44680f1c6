//! Algebraic datatypes: constructors, testers and selectors.
//!
//! A datatype that is not recursive is a record of its constructor and the fields of all its forms,
//! or just an enumeration if there are no fields. The fields of the other forms mean nothing.
//!
//! A recursive one is an abstract type, with uninterpreted functions for its constructors, selectors
//! and height. Their axioms are stated for each value that is built or looked into. That decides
//! formulas without quantifiers (Hojjat and Rümmer, SYNASC 2017): the type is infinite, so the
//! values that are never looked into can be any distinct ones.

use std::cell::OnceCell;
use std::rc::Rc;

use super::builder::{Exprs, TRUE};
use super::scope::{Context, ScopeId};
use super::shapes::Shape;
use super::types::Declared;
use super::{Elaborator, Origin};
use crate::collections::Set;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CheckKind, ExprId, Op, Purpose};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Constructor, Name, TypeKind};
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

/// The most characters in the name of an instance of a datatype.
const LONGEST_NAME: usize = 10_000;

pub struct Datatype {
    name: Name,
    pub arguments: Vec<TypeId>,
    pub is_recursive: bool,
    pub has_fields: bool,
    /// The enumeration of its constructors.
    tag: TypeId,
    /// Those of a recursive datatype are resolved when they are first needed.
    fields: OnceCell<Vec<Field>>,
}

#[derive(Clone, Copy)]
pub struct Field {
    name: Symbol,
    /// The position of its constructor.
    form: usize,
    declared: Declared,
}

impl<'a> Elaborator<'a> {
    /// The constructors of the type `name`, which are none unless it is a datatype.
    pub fn constructors(&self, name: Symbol) -> &'a [Constructor] {
        let definition =
            self.globals.types.get(&name).and_then(|declaration| declaration.definition);
        match definition.map(|ty| &self.ast.types[ty].kind) {
            Some(TypeKind::Data(_, forms)) => forms,
            _ => &[],
        }
    }

    /// Whether the type `goal` is used in one of `types`, directly or not.
    fn mentions(&self, mut types: Vec<ast::TypeId>, goal: Symbol) -> bool {
        let mut seen = Set::default();
        while let Some(ty) = types.pop() {
            types.extend(self.ast.types[ty].kind.parts());
            match self.ast.types[ty].kind {
                TypeKind::Named(name, _) if name == goal => return true,
                TypeKind::Named(name, _) if seen.insert(name) => {
                    types.extend(self.globals.types.get(&name).and_then(|it| it.definition));
                }
                _ => {}
            }
        }
        false
    }

    /// The datatype `name` with these `arguments`, which its parameters have in `scope`.
    pub fn data_type(
        &mut self,
        name: Name,
        arguments: &[Declared],
        scope: ScopeId,
    ) -> Fallible<Declared> {
        let forms = self.constructors(name.symbol);
        let shown: Vec<String> =
            arguments.iter().map(|argument| self.type_label(argument.base)).collect();
        let mut title = self.text(name.symbol).to_owned();
        if !shown.is_empty() {
            title += &format!("<{}>", shown.join(", "));
        }
        if title.len() > LONGEST_NAME {
            return refuse(name.span, "the arguments of this datatype grow without end");
        }
        let written: Vec<_> =
            forms.iter().flat_map(|form| &form.fields).map(|&(_, ty)| ty).collect();
        let has_fields = !written.is_empty();
        let values = forms.iter().map(|form| self.text(form.name.symbol).into()).collect();
        let tag_name = if has_fields { format!("constructor of {title}") } else { title.clone() };
        let datatype = Datatype {
            name,
            arguments: arguments.iter().map(|argument| argument.base).collect(),
            is_recursive: self.mentions(written, name.symbol),
            has_fields,
            tag: self.intern_type(Type::Enum { name: tag_name, values }, name.span)?,
            fields: OnceCell::new(),
        };
        let declared = if datatype.is_recursive {
            if arguments.iter().any(|argument| argument.is_refined()) {
                return refuse(name.span, REFINED_FIELDS);
            }
            self.intern_type(Type::Abstract(title), name.span)?.into()
        } else {
            let fields = self.resolve_fields(name.symbol, scope)?;
            let fields = datatype.fields.get_or_init(|| fields);
            let mut parts = vec![("constructor".to_owned(), datatype.tag)];
            parts.extend(
                fields
                    .iter()
                    .map(|field| (self.field_name(name.symbol, field), field.declared.base)),
            );
            let mut declared = vec![datatype.tag.into()];
            declared.extend(fields.iter().map(|field| field.declared));
            match has_fields {
                true => {
                    self.compound(Type::Record { name: title, fields: parts }, declared, name.span)?
                }
                false => datatype.tag.into(),
            }
        };
        self.shapes.entry(declared.base).or_insert_with(|| Shape::Data(Rc::new(datatype)));
        Ok(declared)
    }

    fn field_name(&self, datatype: Symbol, field: &Field) -> String {
        let form = self.constructors(datatype)[field.form].name;
        format!("{} of {}", self.text(field.name), self.text(form.symbol))
    }

    fn resolve_fields(&mut self, datatype: Symbol, scope: ScopeId) -> Fallible<Vec<Field>> {
        let mut fields = Vec::new();
        for (form, constructor) in self.constructors(datatype).iter().enumerate() {
            for &(name, ty) in &constructor.fields {
                fields.push(Field {
                    name: name.symbol,
                    form,
                    declared: self.resolve(ty, Context::new(scope))?,
                });
            }
        }
        Ok(fields)
    }

    fn is_recursive_type(&self, ty: TypeId) -> bool {
        self.datatype(ty).is_some_and(|datatype| datatype.is_recursive)
    }

    /// The fields of all the forms of `datatype`, in order.
    fn fields(&mut self, datatype: &Datatype) -> Fallible<Vec<Field>> {
        if let Some(known) = datatype.fields.get() {
            return Ok(known.clone());
        }
        let Name { symbol, span } = datatype.name;
        let arguments: Vec<Declared> = datatype.arguments.iter().map(|&ty| ty.into()).collect();
        let scope =
            self.type_scope(datatype.name, &self.globals.types[&symbol].parameters, &arguments)?;
        let fields = self.resolve_fields(symbol, scope)?;
        let written = self.constructors(symbol).iter().flat_map(|form| &form.fields);
        for (field, &(name, ty)) in fields.iter().zip(written) {
            let base = field.declared.base;
            if field.declared.is_refined()
                || self.has_shape(base, |shape| matches!(shape, Shape::Collection(_)))
            {
                return refuse(name.span, REFINED_FIELDS);
            }
            let is_direct = self.datatype(base).is_some_and(|inner| {
                let own = self.globals.types[&inner.name.symbol].definition;
                inner.name.symbol == symbol
                    || (inner.is_recursive && self.mentions(Vec::from_iter(own), symbol))
            });
            if !is_direct && self.mentions(vec![ty], symbol) {
                return refuse(
                    name.span,
                    "recursion through another kind of type is not supported",
                );
            }
        }
        let fields = datatype.fields.get_or_init(|| fields).clone();
        match self.has_finite_value(datatype, &mut Vec::new())? {
            true => Ok(fields),
            false => refuse(span, "this datatype has no finite value"),
        }
    }

    /// Whether some value of `datatype` has in it no value of the types `under_way`.
    fn has_finite_value(
        &mut self,
        datatype: &Datatype,
        under_way: &mut Vec<TypeId>,
    ) -> Fallible<bool> {
        self.guard.descend(datatype.name.span)?;
        if under_way.contains(&datatype.tag) {
            return Ok(false);
        }
        under_way.push(datatype.tag);
        let fields = self.fields(datatype)?;
        let mut is_finite = vec![true; self.constructors(datatype.name.symbol).len()];
        for field in &fields {
            is_finite[field.form] &= !self.is_recursive_type(field.declared.base);
        }
        let mut found = is_finite.contains(&true);
        for form in 0..is_finite.len() {
            let mut all = !found;
            for field in fields.iter().filter(|field| field.form == form) {
                if let Some(inner) =
                    self.datatype(field.declared.base).filter(|it| all && it.is_recursive)
                {
                    all = self.has_finite_value(&inner, under_way)?;
                }
            }
            found |= all;
        }
        under_way.pop();
        Ok(found)
    }

    /// When the part of `whole` at `position` means something.
    pub fn part_matters(&mut self, whole: ExprId, position: usize) -> ExprId {
        let datatype = self.datatype(self.type_of(whole)).filter(|_| position > 0);
        let Some(form) = datatype.and_then(|it| Some(it.fields.get()?[position - 1].form)) else {
            return TRUE;
        };
        let tag = self.select(whole, 0);
        self.tag_is(tag, form)
    }

    fn tag_is(&mut self, tag: ExprId, form: usize) -> ExprId {
        let wanted = self.literal(self.type_of(tag), Value::integer(form));
        self.test(Op::Equal, &[tag, wanted])
    }

    /// The value that the constructor at position `form` of `declaration` makes in `call`.
    pub fn construct(
        &mut self,
        declaration: &ast::TypeDeclaration,
        form: usize,
        call: &ast::Call,
        context: Context,
    ) -> Fallible<ExprId> {
        let span = call.callee.span;
        if call.activation.or(call.restart).is_some() {
            return refuse(span, "a constructor is not a node");
        }
        let written = &self.constructors(declaration.name.symbol)[form].fields;
        let arguments = self.all_values(&call.arguments, context)?;
        self.expect_count(written.len(), arguments.len(), span)?;
        let types = match &call.type_arguments[..] {
            [] => {
                let uses = written
                    .iter()
                    .zip(&arguments)
                    .map(|(&(_, ty), &given)| (ty, self.type_of(given)));
                self.infer(call.callee, &declaration.parameters, uses)?
            }
            given => self.resolve_all(given, context)?,
        };
        let global = self.global_context();
        let ty = self.named_type(Name { span, ..declaration.name }, &types, global.scope)?.base;
        let Some(datatype) = self.datatype(ty) else {
            unreachable!("a constructor is a datatype's")
        };
        let mut parts: Exprs =
            smallvec::smallvec![self.literal(datatype.tag, Value::integer(form))];
        let mut given = arguments.iter().copied();
        for field in self.fields(&datatype)? {
            parts.push(match (field.form == form).then(|| given.next()).flatten() {
                Some(argument) => self.expect_type(argument, field.declared.base, span)?,
                None => self.default_of(field.declared.base),
            });
        }
        if !datatype.is_recursive {
            return Ok(if datatype.has_fields {
                self.make(Op::Construct, ty, &parts)
            } else {
                parts[0]
            });
        }
        let value = self.constructor(&datatype, ty, form, &arguments);
        let tag = self.tag(value, context, span)?;
        let mut axioms: Exprs = smallvec::smallvec![self.tag_is(tag, form)];
        for (selected, argument) in self.fields_of_form(value, form)?.into_iter().zip(arguments) {
            if self.program.types.has_floats(self.type_of(argument)) {
                return refuse(span, "floats in a recursive datatype are not supported");
            }
            axioms.push(self.equal(selected, argument, context, span)?);
        }
        self.axiom(&axioms, context, span)?;
        Ok(value)
    }

    /// The uninterpreted function for a recursive datatype's constructor, applied to `fields`.
    fn constructor(
        &mut self,
        datatype: &Datatype,
        ty: TypeId,
        form: usize,
        fields: &[ExprId],
    ) -> ExprId {
        let Name { symbol, span } = self.constructors(datatype.name.symbol)[form].name;
        self.apply_to_values(
            Origin::Datatype("constructor", form),
            self.text(symbol),
            fields,
            ty,
            span,
        )
    }

    fn axiom(&mut self, conjuncts: &[ExprId], context: Context, span: Span) -> Fallible<()> {
        let holds = self.test(Op::And, conjuncts);
        if self.is_open(holds) {
            return self.need_instances(span);
        }
        let holds = self.when_observed(holds, TRUE, context);
        self.add_constraint(Purpose::Axiom, holds, context, span);
        Ok(())
    }

    /// The constructor of a value of a datatype or an enumeration.
    fn tag(&mut self, value: ExprId, context: Context, span: Span) -> Fallible<ExprId> {
        let ty = self.type_of(value);
        let datatype = match self.datatype(ty).filter(|datatype| datatype.has_fields) {
            Some(datatype) if datatype.is_recursive => datatype,
            Some(_) => return Ok(self.select(value, 0)),
            None => return Ok(value),
        };
        let name = format!("constructor of {}", self.show(ty));
        let tag = self.apply(Origin::Datatype("tag", 0), &name, &[value], datatype.tag);
        if !self.builder.unfolded.insert((value, context.clock, context.guarded)) {
            return Ok(tag);
        }
        let height = |this: &mut Self, of| {
            this.apply(Origin::Datatype("height", 0), "height", &[of], Types::INT)
        };
        let mut axioms = Exprs::new();
        for form in 0..self.constructors(datatype.name.symbol).len() {
            let fields = self.fields_of_form(value, form)?;
            let rebuilt = self.constructor(&datatype, ty, form, &fields);
            let mut facts: Exprs = smallvec::smallvec![self.test(Op::Equal, &[value, rebuilt])];
            for field in fields {
                if self.is_recursive_type(self.type_of(field)) {
                    let heights = [height(self, field), height(self, value)];
                    facts.push(self.test(Op::Less, &heights));
                }
            }
            let (is_form, facts) = (self.tag_is(tag, form), self.test(Op::And, &facts));
            axioms.push(self.implies(is_form, facts));
        }
        self.axiom(&axioms, context, span).map(|()| tag)
    }

    /// The field at `position` among those of all forms.
    fn field_at(
        &mut self,
        value: ExprId,
        datatype: &Datatype,
        position: usize,
        field: &Field,
    ) -> ExprId {
        if !datatype.is_recursive {
            return self.select(value, position + 1);
        }
        let name = self.field_name(datatype.name.symbol, field);
        self.apply(Origin::Datatype("field", position), &name, &[value], field.declared.base)
    }

    /// The fields that `value` has if it is of this `form`.
    pub fn fields_of_form(&mut self, value: ExprId, form: usize) -> Fallible<Exprs> {
        let Some(datatype) = self.datatype(self.type_of(value)) else { return Ok(Exprs::new()) };
        let fields = self.fields(&datatype)?;
        let own = fields.iter().enumerate().filter(|(_, field)| field.form == form);
        Ok(own.map(|(position, field)| self.field_at(value, &datatype, position, field)).collect())
    }

    /// The position of the constructor or enumerator `name` among those of `ty`, and their number.
    pub fn form(&self, ty: TypeId, name: Name) -> Fallible<(usize, usize)> {
        let tag = self.datatype(ty).map_or(ty, |datatype| datatype.tag);
        let text = self.text(name.symbol);
        if let Type::Enum { values, .. } = self.program.types.get(tag)
            && let Some(position) = values.iter().position(|value| value == text)
        {
            return Ok((position, values.len()));
        }
        refuse(name.span, format!("the type `{}` has no constructor `{text}`", self.show(ty)))
    }

    pub fn has_form(
        &mut self,
        value: ExprId,
        form: usize,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let tag = self.tag(value, context, span)?;
        Ok(self.tag_is(tag, form))
    }

    /// `value.name`, and the check that `value` has that field whenever the result is used.
    pub fn selection(
        &mut self,
        value: ExprId,
        name: Name,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let Some(datatype) = &self.datatype(self.type_of(value)) else {
            unreachable!("only a datatype has selectors")
        };
        let fields = self.fields(datatype)?;
        let Some(position) = fields.iter().position(|field| field.name == name.symbol) else {
            return refuse(name.span, "no constructor has this field");
        };
        let is_there = self.has_form(value, fields[position].form, context, span)?;
        let is_there = self.when_observed(is_there, TRUE, context);
        let holds = self.implies(context.path, is_there);
        if holds != TRUE && self.constructors(datatype.name.symbol).len() > 1 {
            self.check(
                format!("{} exists", self.quote(span)),
                CheckKind::Type,
                holds,
                context,
                span,
            )?;
        }
        Ok(self.field_at(value, datatype, position, &fields[position]))
    }
}

const REFINED_FIELDS: &str = "subranges, refinements, sets, maps and symbolic sizes are not supported in a recursive datatype";
