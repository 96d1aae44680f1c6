//! Declared types: a base type, and the condition that a subrange or refinement adds to it.

use super::Elaborator;
use super::builder::{Exprs, TRUE};
use super::scope::{Binding, Context, ScopeId};
use super::shapes::Collection;
use crate::guard::{Failure, Fallible, refuse};
use crate::lustre::arena::Id;
use crate::lustre::program::{BASE_CLOCK, ExprId, Op};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Name, TypeKind};
use crate::lustre::types::{Type, TypeId, Types};
use crate::source::Span;

/// The most scalars in one value, and in one program after its calls are expanded.
pub const MAX_SCALARS: usize = 10_000_000;
/// The most records, tuples and arrays that may enclose one another.
const MAX_TYPE_DEPTH: usize = 200;

/// A type as it is declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Declared {
    pub base: TypeId,
    pub refinement: Option<Id<Refinement>>,
}

impl From<TypeId> for Declared {
    fn from(base: TypeId) -> Self {
        Declared { base, refinement: None }
    }
}

impl Declared {
    pub fn is_refined(self) -> bool {
        self.refinement.is_some()
    }
}

/// A condition on a value, kept as syntax until there is a value to apply it to.
#[derive(Clone)]
pub enum Refinement {
    Range {
        low: Option<ast::ExprId>,
        high: Option<ast::ExprId>,
        scope: ScopeId,
    },
    Predicate {
        base: Declared,
        variable: Symbol,
        predicate: ast::ExprId,
        scope: ScopeId,
    },
    /// One type for each part, or one for all elements of an array.
    Parts(Vec<Declared>),
    /// The types of the keys and values of a collection, which is written at `span`.
    Elements {
        keys: Declared,
        values: Option<Declared>,
        span: Span,
    },
    History {
        stream: ast::ExprId,
        scope: ScopeId,
    },
}

impl Elaborator<'_> {
    pub fn intern_type(&mut self, ty: Type, span: Span) -> Fallible<TypeId> {
        let too_long = matches!(ty, Type::Array(_, length) if length > MAX_SCALARS);
        let id = self.program.types.intern(ty);
        if too_long || self.program.types.scalars(id) > MAX_SCALARS {
            return refuse(span, "this type exceeds the limit of 10 million scalars");
        }
        if self.program.types.depth(id) > MAX_TYPE_DEPTH {
            return refuse(span, "this type exceeds the limit of 200 levels of nesting");
        }
        Ok(id)
    }

    fn refined(&mut self, base: TypeId, refinement: Refinement) -> Declared {
        Declared { base, refinement: Some(self.refinements.add(refinement)) }
    }

    pub fn compound(&mut self, ty: Type, parts: Vec<Declared>, span: Span) -> Fallible<Declared> {
        let base = self.intern_type(ty, span)?;
        let plain = parts.iter().all(|part| !part.is_refined());
        Ok(if plain { base.into() } else { self.refined(base, Refinement::Parts(parts)) })
    }

    fn declared_collection(
        &mut self,
        keys: Declared,
        values: Option<Declared>,
        span: Span,
    ) -> Fallible<Declared> {
        let collection = Collection { key: keys.base, value: values.map(|it| it.base), size: None };
        let base = self.collection_type(collection, span)?;
        Ok(self.with_elements(base, keys, values, span))
    }

    fn with_elements(
        &mut self,
        base: TypeId,
        keys: Declared,
        values: Option<Declared>,
        span: Span,
    ) -> Declared {
        match keys.is_refined() || values.is_some_and(Declared::is_refined) {
            true => self.refined(base, Refinement::Elements { keys, values, span }),
            false => base.into(),
        }
    }

    /// The type of the arrays of `size` elements, which need not be a known number.
    pub fn array_type(
        &mut self,
        element: Declared,
        size: ast::ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<Declared> {
        let (written, length) = (self.span(size), self.typed(size, Types::INT, context)?);
        if self.known(length).is_none()
            && let Some(size) = self.export_size(length, written)?
        {
            let collection =
                Collection { key: Types::INT, value: Some(element.base), size: Some(size) };
            let base = self.collection_type(collection, written)?;
            return Ok(self.with_elements(base, Types::INT.into(), Some(element), span));
        }
        self.compound(Type::Array(element.base, self.count(length, written)?), vec![element], span)
    }

    pub fn resolve_all(
        &mut self,
        types: &[ast::TypeId],
        context: Context,
    ) -> Fallible<Vec<Declared>> {
        types.iter().map(|&ty| self.resolve(ty, context)).collect()
    }

    pub fn resolve(&mut self, ty: ast::TypeId, context: Context) -> Fallible<Declared> {
        let (ast::Type { kind, span }, scope) = (&self.ast.types[ty], context.scope);
        self.guard.descend(*span)?;
        Ok(match *kind {
            TypeKind::Bool => Types::BOOL.into(),
            TypeKind::Int => self.int_type().into(),
            TypeKind::Real => self.real_type().into(),
            TypeKind::Float(format) => self.intern_type(Type::Float(format), *span)?.into(),
            TypeKind::Word { signed, width } => {
                self.intern_type(Type::Word { signed, width }, *span)?.into()
            }
            TypeKind::Subrange(low, high) => {
                let base = self.int_type();
                self.refined(base, Refinement::Range { low, high, scope })
            }
            TypeKind::Refined { variable, base, predicate } => {
                let base = self.resolve(base, context)?;
                self.refined(base.base, Refinement::Predicate { base, variable, predicate, scope })
            }
            TypeKind::Named(symbol, ref arguments) => {
                let arguments = self.resolve_all(arguments, context)?;
                self.named_type(Name { symbol, span: *span }, &arguments, scope)?
            }
            TypeKind::Array(element, size) => {
                let element = self.resolve(element, context)?;
                self.array_type(element, size, context, *span)?
            }
            TypeKind::Tuple(ref parts) => {
                let parts = self.resolve_all(parts, context)?;
                self.compound(Type::Tuple(parts.iter().map(|p| p.base).collect()), parts, *span)?
            }
            TypeKind::Data(..) => unreachable!("a datatype is resolved by its name"),
            TypeKind::Set(element) => {
                let element = self.resolve(element, context)?;
                self.declared_collection(element, None, *span)?
            }
            TypeKind::Map(key, value) => {
                let key = self.resolve(key, context)?;
                let value = self.resolve(value, context)?;
                self.declared_collection(key, Some(value), *span)?
            }
            TypeKind::History(stream) => {
                let ty = self.recorded(stream, scope)?.expr;
                self.refined(self.type_of(ty), Refinement::History { stream, scope })
            }
            TypeKind::Record(name, ref fields) => self.record_type(name, fields, context, *span)?,
            TypeKind::Enum(name, ref values) => match self.aliases.get(&name) {
                Some(&known) => known,
                None => {
                    let values =
                        values.iter().map(|value| self.text(value.symbol).into()).collect();
                    let ty = Type::Enum { name: self.text(name).into(), values };
                    let declared = self.intern_type(ty, *span)?.into();
                    *self.aliases.entry(name).or_insert(declared)
                }
            },
        })
    }

    /// The variable in `history(stream)`.
    fn recorded(&mut self, stream: ast::ExprId, scope: ScopeId) -> Fallible<Binding> {
        match self.ast.exprs[stream] {
            ast::Expr { kind: ast::ExprKind::Name(symbol), span } => {
                self.lookup(scope, Name { symbol, span })
            }
            ast::Expr { span, .. } => refuse(span, "`history` needs a variable"),
        }
    }

    fn record_type(
        &mut self,
        name: Symbol,
        fields: &[(Name, ast::TypeId)],
        context: Context,
        span: Span,
    ) -> Fallible<Declared> {
        let parts = fields.iter().map(|&(_, ty)| self.resolve(ty, context));
        let parts: Vec<Declared> = parts.collect::<Fallible<_>>()?;
        let names = fields.iter().map(|(field, _)| self.text(field.symbol).to_owned());
        let fields = names.zip(parts.iter().map(|part| part.base)).collect();
        self.compound(Type::Record { name: self.text(name).into(), fields }, parts, span)
    }

    /// The value of an array size or another count.
    pub fn size(&mut self, size: ast::ExprId, context: Context) -> Fallible<usize> {
        let span = self.ast.exprs[size].span;
        let size = self.typed(size, Types::INT, context)?;
        self.count(size, span)
    }

    fn count(&self, size: ExprId, span: Span) -> Fallible<usize> {
        match self.known(size) {
            Some(value) => match value.position(MAX_SCALARS + 1) {
                Some(size) => Ok(size),
                None => refuse(span, "this must be between 0 and the limit of 10 million"),
            },
            None => self.not_known(size, span),
        }
    }

    /// Fails for want of the value of `expr`, which a caller may yet supply if it is a constant.
    pub fn not_known<T>(&self, expr: ExprId, span: Span) -> Fallible<T> {
        match self.builder.facts[expr.index()].rigid {
            true => Err(Failure::SymbolicSize(span)),
            false => refuse(span, "this must be a constant"),
        }
    }

    pub fn named_type(
        &mut self,
        name: Name,
        arguments: &[Declared],
        scope: ScopeId,
    ) -> Fallible<Declared> {
        let mut parameters = self.enclosing(scope).flat_map(|scope| &scope.types);
        if let Some(&(_, ty)) = parameters.find(|parameter| parameter.0 == name.symbol) {
            return Ok(ty);
        }
        drop(parameters);
        if let (Some(&known), []) = (self.aliases.get(&name.symbol), arguments) {
            return Ok(known);
        }
        let text = self.text(name.symbol);
        // The checker does not look at a lone name in `<<…>>`.
        let Some(&declaration) = self.globals.types.get(&name.symbol) else {
            return refuse(name.span, format!("there is no type `{text}`"));
        };
        let scope = self.type_scope(name, &declaration.parameters, arguments)?;
        let ty = match declaration.definition {
            Some(ty) if matches!(self.ast.types[ty].kind, TypeKind::Data(..)) => {
                self.data_type(declaration.name, arguments, scope)?
            }
            Some(ty) => {
                self.expand(declaration.name, |this| this.resolve(ty, Context::new(scope)))?
            }
            None => {
                let shown: String =
                    arguments.iter().map(|a| format!("<{}>", self.type_label(a.base))).collect();
                self.intern_type(Type::Abstract(format!("{text}{shown}")), name.span)?.into()
            }
        };
        if arguments.is_empty() {
            self.aliases.insert(name.symbol, ty);
        }
        Ok(ty)
    }

    /// An outermost scope in which the type parameters of `owner` have their arguments.
    pub fn type_scope(
        &mut self,
        owner: Name,
        parameters: &[Name],
        arguments: &[Declared],
    ) -> Fallible<ScopeId> {
        if parameters.len() != arguments.len() {
            let (text, wanted, given) =
                (self.text(owner.symbol), parameters.len(), arguments.len());
            return refuse(
                owner.span,
                format!("`{text}` takes {wanted} type arguments, not {given}"),
            );
        }
        let scope = self.new_scope(None);
        self.scopes[scope].types =
            parameters.iter().map(|p| p.symbol).zip(arguments.to_vec()).collect();
        Ok(scope)
    }

    /// A new abstract type for each parameter.
    pub fn abstract_arguments(&mut self, parameters: &[Name]) -> Vec<Declared> {
        let names = &self.ast.names;
        let abstract_type = |name: &Name| Type::Abstract(format!("'{}", names.text(name.symbol)));
        parameters
            .iter()
            .map(|name| self.program.types.intern(abstract_type(name)).into())
            .collect()
    }

    /// The type arguments of `owner` that make each written type the actual one beside it.
    pub fn infer(
        &self,
        owner: Name,
        parameters: &[Name],
        uses: impl IntoIterator<Item = (ast::TypeId, TypeId)>,
    ) -> Fallible<Vec<Declared>> {
        let mut found = vec![None; parameters.len()];
        for (written, actual) in uses.into_iter().filter(|_| !parameters.is_empty()) {
            self.unify(written, actual, parameters, &mut found)?;
        }
        let complete: Option<Vec<Declared>> =
            found.into_iter().map(|ty| ty.map(Declared::from)).collect();
        complete
            .map_or_else(|| refuse(owner.span, "these type arguments must be given, in `@<…>`"), Ok)
    }

    /// Notes what `actual` says about the parameters in `written`. A mismatch is found later.
    fn unify(
        &self,
        written: ast::TypeId,
        actual: TypeId,
        parameters: &[Name],
        found: &mut [Option<TypeId>],
    ) -> Fallible<()> {
        self.guard.descend(self.ast.types[written].span)?;
        let parts = self.program.types.parts(actual);
        let pairs: Vec<(ast::TypeId, TypeId)> = match &self.ast.types[written].kind {
            TypeKind::Refined { base, .. } => vec![(*base, actual)],
            TypeKind::Array(element, _) => vec![(*element, self.element_type(actual))],
            TypeKind::Set(key) => Vec::from_iter(self.collection(actual).map(|it| (*key, it.key))),
            TypeKind::Map(key, value) => {
                let found = self.collection(actual).and_then(|it| Some([it.key, it.value?]));
                [*key, *value].into_iter().zip(found.into_iter().flatten()).collect()
            }
            TypeKind::Data(..) => {
                let arguments = self.datatype(actual).map(|datatype| datatype.arguments.clone());
                for (slot, argument) in found.iter_mut().zip(arguments.into_iter().flatten()) {
                    slot.get_or_insert(argument);
                }
                Vec::new()
            }
            TypeKind::Tuple(written) => written.iter().copied().zip(parts).collect(),
            TypeKind::Record(_, fields) => fields.iter().map(|field| field.1).zip(parts).collect(),
            TypeKind::Named(name, arguments) => {
                if let Some(position) = parameters.iter().position(|p| p.symbol == *name) {
                    found[position].get_or_insert(actual);
                    return Ok(());
                }
                let mut inner = vec![None; arguments.len()];
                if let Some(alias) = self.globals.types.get(name)
                    && let Some(definition) = alias.definition
                    && !arguments.is_empty()
                    && alias.parameters.len() == arguments.len()
                {
                    self.unify(definition, actual, &alias.parameters, &mut inner)?;
                }
                arguments.iter().zip(inner).filter_map(|(&a, ty)| Some((a, ty?))).collect()
            }
            _ => Vec::new(),
        };
        pairs
            .into_iter()
            .try_for_each(|(written, actual)| self.unify(written, actual, parameters, found))
    }

    fn element_type(&self, array: TypeId) -> TypeId {
        match self.program.types.get(array) {
            Type::Array(element, _) => *element,
            _ => self.collection(array).and_then(|collection| collection.value).unwrap_or(array),
        }
    }

    /// The condition that `value`, which is of the base type, is of type `ty`.
    pub fn conforms(&mut self, ty: Declared, value: ExprId, context: Context) -> Fallible<ExprId> {
        let Some(refinement) = ty.refinement else { return Ok(TRUE) };
        self.guard.descend(self.builder.node.span)?;
        let context = context.on(context.clock);
        let mut conditions = Exprs::new();
        match self.refinements[refinement].clone() {
            Refinement::Range { low, high, scope } => {
                return self.within(value, [low, high], Context { scope, ..context });
            }
            Refinement::Predicate { base, variable, predicate, scope } => {
                conditions.push(self.conforms(base, value, context)?);
                let inner =
                    self.shadow(Context { scope, is_free: false, ..context }, variable, value);
                conditions.push(self.condition(predicate, inner)?);
            }
            Refinement::Parts(parts) => {
                for position in 0..self.program.types.arity(ty.base).unwrap_or(0) {
                    let part = self.select(value, position);
                    let holds =
                        self.conforms(parts[position.min(parts.len() - 1)], part, context)?;
                    let matters = self.part_matters(value, position);
                    conditions.push(if matters == TRUE {
                        holds
                    } else {
                        self.implies(matters, holds)
                    });
                }
                if self.is_long_array(ty.base) && self.has_only_ranges(ty) && !self.is_open(value) {
                    // Out of range this reads the first element, so it needs no guard.
                    let index = self.bound_variable(0, Types::INT, self.builder.node.span)?;
                    let first = self.select(value, 0);
                    let element = self.make(Op::Index, self.type_of(first), &[value, index, first]);
                    let claim = self.conforms(parts[0], element, context)?;
                    let conjunction = self.test(Op::And, &conditions);
                    self.note_expansion(conjunction, &[index], claim);
                }
            }
            Refinement::Elements { keys, values, span } => {
                return self.elements_conform(value, keys, values, context, span);
            }
            Refinement::History { stream, scope } => {
                let span = self.span(stream);
                self.require_memory("`history`", context, span)?;
                let Binding { expr, clock, .. } = self.recorded(stream, scope)?;
                let seen = self.history(expr, clock.unwrap_or(BASE_CLOCK), context, span)?;
                return self.contains(seen, value, context, span);
            }
        }
        Ok(self.test(Op::And, &conditions))
    }

    /// Whether stating the conditions of `ty` once more makes no calls and no choices.
    fn has_only_ranges(&self, ty: Declared) -> bool {
        ty.refinement.is_none_or(|refinement| match &self.refinements[refinement] {
            Refinement::Range { .. } => true,
            Refinement::Parts(parts) => parts.iter().all(|&part| self.has_only_ranges(part)),
            _ => false,
        })
    }

    fn within(
        &mut self,
        value: ExprId,
        bounds: [Option<ast::ExprId>; 2],
        context: Context,
    ) -> Fallible<ExprId> {
        let ty = self.type_of(value);
        let [low, high] = bounds.map(|bound| bound.map(|b| self.typed(b, ty, context)).transpose());
        let (low, high) = (low?.unwrap_or(value), high?.unwrap_or(value));
        if let ([Some(first), Some(last)], Some(a), Some(b)) =
            (bounds, self.known(low), self.known(high))
            && a > b
        {
            return refuse(
                self.ast.exprs[first].span.to(self.ast.exprs[last].span),
                "this subrange is empty",
            );
        }
        let ordered = [[low, value], [value, high]]
            .map(|pair| if pair[0] == pair[1] { TRUE } else { self.test(Op::AtMost, &pair) });
        Ok(self.test(Op::And, &ordered))
    }

    pub fn show(&self, ty: TypeId) -> String {
        self.program.types.show(ty)
    }

    /// How `ty` is written within the name of another type, which it must tell apart.
    pub fn type_label(&mut self, ty: TypeId) -> String {
        let text = self.show(ty);
        self.type_labels.label(ty, text).to_owned()
    }

    pub fn expect_type(&self, expr: ExprId, wanted: TypeId, span: Span) -> Fallible<ExprId> {
        if self.type_of(expr) == wanted {
            return Ok(expr);
        }
        let (wanted, found) = (self.show(wanted), self.show(self.type_of(expr)));
        refuse(span, format!("expected a value of type `{wanted}`, found one of type `{found}`"))
    }
}
