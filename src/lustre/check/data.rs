//! The types of records, tuples, arrays, sets, maps and datatypes, and of their parts.

use super::expressions::Values;
use super::types::{BOOL, Bindings, Head, INT, Ty, UNKNOWN};
use super::{Checker, Global};
use crate::collections::Set;
use crate::guard::Fallible;
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, ExprId, ExprKind, Name, Selector, TypeKind};
use crate::source::Span;

impl<'a> Checker<'a> {
    /// The type of an expression that builds or takes apart a compound value.
    pub fn structured(&mut self, id: ExprId) -> Fallible<Ty> {
        match self.ast.exprs[id].kind {
            ExprKind::Braces(ref items) if self.ast.braces_are_sets() => {
                let element = self.common_type(items.iter().copied())?;
                Ok(self.types.make(Head::Set, vec![element]))
            }
            ExprKind::Tuple(ref items) | ExprKind::Braces(ref items) => {
                let parts = self.all_values(items)?;
                Ok(parts.map_or(UNKNOWN, |parts| self.types.make(Head::Tuple, parts.to_vec())))
            }
            ExprKind::Array(ref items) if items.is_empty() => {
                Ok(self.error(self.span(id), "an array needs at least one element"))
            }
            ExprKind::Array(ref items) => {
                let element = self.common_type(items.iter().copied())?;
                Ok(self.types.make(Head::Array(Some(items.len())), vec![element]))
            }
            ExprKind::Map(ref bindings) => {
                let key = self.common_type(bindings.iter().map(|&(key, _)| key))?;
                let value = self.common_type(bindings.iter().map(|&(_, value)| value))?;
                Ok(self.types.make(Head::Map, vec![key, value]))
            }
            ExprKind::Record(ty, ref fields) => self.record(ty, fields, self.span(id)),
            ExprKind::Access(whole, selector) => {
                let whole = self.single(whole)?;
                self.part(whole, selector)
            }
            ExprKind::Update(whole, ref path, value) => {
                let whole = self.single(whole)?;
                let part = path.iter().try_fold(whole, |ty, &selector| self.part(ty, selector))?;
                self.expect(value, part).map(|()| whole)
            }
            ExprKind::Tester(name, value) => {
                let ty = self.single(value)?;
                self.form_of(name, ty, self.span(value)).map(|_| BOOL)
            }
            _ => unreachable!("every other kind of expression is checked by the caller"),
        }
    }

    fn common_type(&mut self, items: impl IntoIterator<Item = ExprId>) -> Fallible<Ty> {
        items.into_iter().try_fold(UNKNOWN, |common, item| self.typed(item, common))
    }

    pub fn array_element(&mut self, array: Ty, span: Span) -> Ty {
        match self.head(array) {
            Head::Array(_) => self.parts(array)[0],
            Head::Unknown => UNKNOWN,
            _ => self.error(span, "expected an array"),
        }
    }

    /// The type of what `selector` selects in a value of type `whole`.
    pub fn part(&mut self, whole: Ty, selector: Selector) -> Fallible<Ty> {
        let index = match selector {
            Selector::Field(name) => return self.field(whole, name),
            Selector::Index(index) => index,
            Selector::Slice { first, last, step } => {
                [first, last].into_iter().chain(step).try_for_each(|end| self.expect(end, INT))?;
                let element = self.array_element(whole, self.span(first));
                return Ok(self.types.make(Head::Array(None), vec![element]));
            }
        };
        let span = self.span(index);
        match (self.head(whole), &self.ast.exprs[index].kind) {
            (Head::Record(..), &ExprKind::Name(symbol)) => self.field(whole, Name { symbol, span }),
            // The name may be a field's.
            (Head::Unknown, ExprKind::Name(_)) => Ok(UNKNOWN),
            (Head::Unknown, _) => self.single(index).map(|_| UNKNOWN),
            (Head::Array(_), _) => self.expect(index, INT).map(|()| self.parts(whole)[0]),
            (Head::Map, _) => {
                self.expect(index, self.parts(whole)[0]).map(|()| self.parts(whole)[1])
            }
            (Head::Tuple, _) => {
                self.expect(index, INT)?;
                Ok(match self.literal_size(index).map(|position| self.parts(whole).get(position)) {
                    Some(Some(&part)) => part,
                    Some(None) => {
                        self.error(span, "a tuple's index must be a constant within its size")
                    }
                    None => UNKNOWN,
                })
            }
            _ => Ok(self
                .error(span, format!("a value of type `{}` cannot be indexed", self.show(whole)))),
        }
    }

    fn field(&mut self, whole: Ty, name: Name) -> Fallible<Ty> {
        let mut found = Vec::new();
        match self.head(whole) {
            Head::Unknown => return Ok(UNKNOWN),
            Head::Record(record, fields) => {
                if let Some(position) = fields.iter().position(|&field| field == name.symbol) {
                    let declared = self.record_fields(self.type_declarations[record])[position].0;
                    self.refer(name.span, declared.span);
                    return Ok(self.parts(whole)[position]);
                }
            }
            Head::Named(datatype) => {
                let declaration = self.type_declarations[datatype];
                let fields = self.forms(declaration).iter().flat_map(|form| &form.fields);
                found.extend(
                    fields.filter(|field| field.0.symbol == name.symbol).map(|f| (declaration, f)),
                );
            }
            _ => {}
        }
        let (ty, text) = (self.show(whole), self.text(name.symbol));
        match found[..] {
            [] => Ok(self.error(name.span, format!("the type `{ty}` has no field `{text}`"))),
            [(declaration, &(declared, written))] => {
                self.refer(name.span, declared.span);
                self.field_type(declaration, written, whole)
            }
            _ => {
                Ok(self.error(name.span, format!("several constructors of `{ty}` have this field")))
            }
        }
    }

    fn record_fields(&self, declaration: &ast::TypeDeclaration) -> &'a [(Name, ast::TypeId)] {
        match declaration.definition.map(|ty| &self.ast.types[ty].kind) {
            Some(TypeKind::Record(_, fields)) => fields,
            _ => &[],
        }
    }

    fn forms(&self, declaration: &ast::TypeDeclaration) -> &'a [ast::Constructor] {
        match declaration.definition.map(|ty| &self.ast.types[ty].kind) {
            Some(TypeKind::Data(_, forms)) => forms,
            _ => &[],
        }
    }

    /// The type `written` of a field of `declaration`, in a value of the datatype `whole`.
    fn field_type(
        &mut self,
        declaration: &ast::TypeDeclaration,
        written: ast::TypeId,
        whole: Ty,
    ) -> Fallible<Ty> {
        let generic =
            self.globally(declaration.parameters.clone(), |this| this.resolve(written))?;
        let parameters = declaration.parameters.iter().map(|parameter| parameter.symbol);
        let bindings = parameters.zip(self.parts(whole).iter().copied()).collect();
        self.substitute(generic, &bindings, declaration.name.span)
    }

    fn record(
        &mut self,
        written: ast::TypeId,
        given: &[(Name, ExprId)],
        span: Span,
    ) -> Fallible<Ty> {
        let values = given.iter().map(|&(_, value)| self.single(value));
        let values: Vec<Ty> = values.collect::<Fallible<_>>()?;
        let ty = self.literal_record_type(written, given, &values)?;
        let record = match self.head(ty) {
            Head::Record(record, _) => self.type_declarations[record],
            Head::Unknown => return Ok(UNKNOWN),
            _ => return Ok(self.error(span, format!("`{}` is not a record type", self.show(ty)))),
        };
        let (faults, mut seen) = (self.faults, Set::default());
        for (&(name, value), found) in given.iter().zip(values) {
            let wanted = self.field(ty, name)?;
            self.unify(wanted, found, self.span(value))?;
            if !seen.insert(name.symbol) {
                self.error(name.span, "this field is given twice");
            }
        }
        let is_missing = |(field, ty): &(Name, ast::TypeId)| {
            !seen.contains(&field.symbol) && !self.ast.field_defaults.contains_key(ty)
        };
        let missing = self.record_fields(record).iter().copied().find(is_missing);
        if let Some((missing, _)) = missing.filter(|_| self.faults == faults) {
            self.error(span, format!("the field `{}` is missing", self.text(missing.symbol)));
        }
        Ok(ty)
    }

    /// The type that a record literal names, with any type arguments inferred from its fields.
    fn literal_record_type(
        &mut self,
        written: ast::TypeId,
        given: &[(Name, ExprId)],
        values: &[Ty],
    ) -> Fallible<Ty> {
        let ast::Type { kind, span } = &self.ast.types[written];
        let declaration = match kind {
            TypeKind::Named(symbol, arguments) if arguments.is_empty() => {
                self.type_declarations.get(symbol).filter(|found| !found.parameters.is_empty())
            }
            _ => None,
        };
        let Some(&declaration) = declaration else { return self.written_type(written) };
        let (generic, mut bindings) = (self.declared_type(declaration)?, Bindings::default());
        if let Head::Record(_, fields) = self.head(generic) {
            for (field, &part) in fields.iter().zip(self.parts(generic)) {
                if let Some(position) = given.iter().position(|(name, _)| name.symbol == *field) {
                    self.infer(part, values[position], &mut bindings, *span)?;
                }
            }
        }
        self.refer(*span, declaration.name.span);
        self.substitute(generic, &bindings, *span)
    }

    /// The value that a constructor makes.
    pub fn construction(
        &mut self,
        declaration: &ast::TypeDeclaration,
        form: &ast::Constructor,
        call: &ast::Call,
    ) -> Fallible<Ty> {
        self.refer(call.callee.span, form.name.span);
        let fields: Vec<ast::TypeId> = form.fields.iter().map(|&(_, ty)| ty).collect();
        let parameters = &declaration.parameters;
        let bindings = self.arguments(
            call.callee,
            parameters,
            &fields,
            &call.type_arguments,
            &call.arguments,
        )?;
        let generic = self.declared_type(declaration)?;
        self.substitute(generic, &bindings, call.callee.span)
    }

    /// The types of the fields of the constructor `name`, in a value of type `ty` at `span`.
    fn form_of(&mut self, name: Name, ty: Ty, span: Span) -> Fallible<Option<Vec<Ty>>> {
        let Some(&Global::Constructor(declaration, form)) = self.values.get(&name.symbol) else {
            self.error(name.span, format!("there is no constructor `{}`", self.text(name.symbol)));
            return Ok(None);
        };
        self.refer(name.span, form.name.span);
        let generic = self.declared_type(declaration)?;
        let any_instance = self.substitute(generic, &Bindings::default(), span)?;
        let whole = self.unify(ty, any_instance, span)?;
        let fields =
            form.fields.iter().map(|&(_, field)| self.field_type(declaration, field, whole));
        fields.collect::<Fallible<_>>().map(Some)
    }

    pub fn matching(&mut self, value: ExprId, arms: &[(ExprId, ExprId)]) -> Fallible<Values> {
        let (ty, mut common) = (self.single(value)?, None);
        for &(pattern, result) in arms {
            let found = self.scoped(|this| {
                this.pattern(pattern, ty, &mut Set::default())?;
                this.values(result)
            })?;
            common = self.unify_all(common, found, self.span(result))?;
        }
        Ok(common)
    }

    /// Binds the variables of a pattern for values of type `ty`.
    fn pattern(&mut self, pattern: ExprId, ty: Ty, bound: &mut Set<Symbol>) -> Fallible<()> {
        let span = self.span(pattern);
        self.guard.descend(span)?;
        let (name, parts) = match &self.ast.exprs[pattern].kind {
            ExprKind::Call(call) => (call.callee, &call.arguments[..]),
            &ExprKind::Name(symbol) => {
                let name = Name { symbol, span };
                match self.values.get(&symbol) {
                    Some(Global::Constructor(..)) => (name, &[][..]),
                    Some(&Global::Enumerator(_, enumeration)) => {
                        let found = self.resolve(enumeration)?;
                        return self.unify(ty, found, span).map(drop);
                    }
                    _ if self.text(symbol) == "_" => return Ok(()),
                    _ => {
                        if !bound.insert(symbol) {
                            self.declared_twice(name);
                        }
                        self.bind(name, ty, false);
                        return Ok(());
                    }
                }
            }
            _ => unreachable!("a pattern is a name or a call"),
        };
        let mut fields = self.form_of(name, ty, span)?;
        if let Some(wanted) = fields.take_if(|fields| fields.len() != parts.len()) {
            let text = self.text(name.symbol);
            self.error(span, format!("`{text}` has {} fields, not {}", wanted.len(), parts.len()));
        }
        for (position, &part) in parts.iter().enumerate() {
            self.pattern(part, fields.as_ref().map_or(UNKNOWN, |fields| fields[position]), bound)?;
        }
        Ok(())
    }
}
