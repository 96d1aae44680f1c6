//! Declared types: a base type, and the condition that a subrange or refinement adds to it.

use super::Elaborator;
use super::builder::{Exprs, TRUE};
use super::scope::{Context, ScopeId};
use crate::lustre::arena::Id;
use crate::lustre::guard::{Failure, Fallible, refuse};
use crate::lustre::program::{ExprId, Op};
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
    refinement: Option<Id<Refinement>>,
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

    fn compound(&mut self, ty: Type, parts: Vec<Declared>, span: Span) -> Fallible<Declared> {
        let base = self.intern_type(ty, span)?;
        let plain = parts.iter().all(|part| !part.is_refined());
        Ok(if plain { base.into() } else { self.refined(base, Refinement::Parts(parts)) })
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
            TypeKind::Int => Types::INT.into(),
            TypeKind::Real => Types::REAL.into(),
            TypeKind::Word { signed, width } => {
                self.intern_type(Type::Word { signed, width }, *span)?.into()
            }
            TypeKind::Subrange(low, high) => {
                self.refined(Types::INT, Refinement::Range { low, high, scope })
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
                let ty = Type::Array(element.base, self.size(size, context)?);
                self.compound(ty, vec![element], *span)?
            }
            TypeKind::Tuple(ref parts) => {
                let parts = self.resolve_all(parts, context)?;
                self.compound(Type::Tuple(parts.iter().map(|p| p.base).collect()), parts, *span)?
            }
            TypeKind::Data(..) => return refuse(*span, "datatypes are not supported"),
            TypeKind::Set(_) => return refuse(*span, "sets are not supported"),
            TypeKind::Map(..) => return refuse(*span, "maps are not supported"),
            TypeKind::History(_) => return refuse(*span, "`history` types are not supported"),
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
            Some(ty) => {
                self.expand(declaration.name.span, |this| this.resolve(ty, Context::new(scope)))?
            }
            None => {
                let shown: String =
                    arguments.iter().map(|a| format!("<{}>", self.show(a.base))).collect();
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
        if let Type::Array(element, _) = self.program.types.get(array) { *element } else { array }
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
                let inner = self.shadow(Context { scope, ..context }, variable, value);
                conditions.push(self.condition(predicate, inner)?);
            }
            Refinement::Parts(parts) => {
                for position in 0..self.program.types.arity(ty.base).unwrap_or(0) {
                    let part = self.select(value, position);
                    conditions.push(self.conforms(
                        parts[position.min(parts.len() - 1)],
                        part,
                        context,
                    )?);
                }
            }
        }
        Ok(self.test(Op::And, &conditions))
    }

    fn within(
        &mut self,
        value: ExprId,
        bounds: [Option<ast::ExprId>; 2],
        context: Context,
    ) -> Fallible<ExprId> {
        let [low, high] =
            bounds.map(|bound| bound.map(|b| self.typed(b, Types::INT, context)).transpose());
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

    pub fn expect_type(&self, expr: ExprId, wanted: TypeId, span: Span) -> Fallible<ExprId> {
        if self.type_of(expr) == wanted {
            return Ok(expr);
        }
        let (wanted, found) = (self.show(wanted), self.show(self.type_of(expr)));
        refuse(span, format!("expected a value of type `{wanted}`, found one of type `{found}`"))
    }
}
