//! The checker's types: those of the source, with parameters, and without sizes that vary.

use super::Checker;
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::lustre::arena::{Arena, Id};
use crate::lustre::float::format_name;
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, ExprKind, Name, TypeKind};
use crate::lustre::types::word_name;
use crate::source::Span;
use crate::term::Format;

/// Equal types have equal handles.
pub type Ty = Id<Shape>;

pub const UNKNOWN: Ty = Id::new(0);
pub const BOOL: Ty = Id::new(1);
pub const INT: Ty = Id::new(2);
pub const REAL: Ty = Id::new(3);

/// How many levels of a type a message shows.
const LEVELS_SHOWN: usize = 6;

/// A type's outermost constructor, and the types under it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub head: Head,
    pub parts: Vec<Ty>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Head {
    /// The type of what is wrong, or is known only once a node is specialised.
    Unknown,
    Bool,
    Int,
    Real,
    Float(Format),
    /// A real literal or constant, which may yet turn out to be a float.
    Numeral(usize),
    Word {
        signed: bool,
        width: u32,
    },
    Parameter(Symbol),
    /// An enumeration, an abstract type or a datatype. The parts are its arguments.
    Named(Symbol),
    /// A name, and the name of each part.
    Record(Symbol, Vec<Symbol>),
    Tuple,
    /// With its size, if that is a literal.
    Array(Option<usize>),
    Set,
    Map,
}

/// What some type parameters stand for, as far as is known.
pub type Bindings = Map<Symbol, Ty>;

pub struct Types {
    shapes: Arena<Shape>,
    known: Map<Shape, Ty>,
    /// The types that have a parameter in them.
    generic: Set<Ty>,
    /// Those that have a numeral's type in them.
    with_numerals: Set<Ty>,
}

impl Types {
    pub fn new() -> Self {
        let mut types = Types {
            shapes: Arena::default(),
            known: Map::default(),
            generic: Set::default(),
            with_numerals: Set::default(),
        };
        for head in [Head::Unknown, Head::Bool, Head::Int, Head::Real] {
            types.make(head, Vec::new());
        }
        types
    }

    pub fn make(&mut self, head: Head, parts: Vec<Ty>) -> Ty {
        let shape = Shape { head, parts };
        if let Some(&known) = self.known.get(&shape) {
            return known;
        }
        let ty = self.shapes.add(shape.clone());
        if matches!(shape.head, Head::Parameter(_))
            || shape.parts.iter().any(|part| self.generic.contains(part))
        {
            self.generic.insert(ty);
        }
        if matches!(shape.head, Head::Numeral(_))
            || shape.parts.iter().any(|&part| self.has_numeral(part))
        {
            self.with_numerals.insert(ty);
        }
        self.known.insert(shape, ty);
        ty
    }

    pub fn has_numeral(&self, ty: Ty) -> bool {
        self.with_numerals.contains(&ty)
    }

    /// The numeral whose own type `ty` is.
    pub fn numeral(&self, ty: Ty) -> Option<usize> {
        if let Head::Numeral(numeral) = self.shapes[ty].head { Some(numeral) } else { None }
    }
}

impl<'a> Checker<'a> {
    pub fn head(&self, ty: Ty) -> &Head {
        match &self.types.shapes[ty].head {
            Head::Parameter(_) if self.scope.is_template => &Head::Unknown,
            Head::Numeral(_) => match &self.types.shapes[self.linked(ty)].head {
                Head::Numeral(_) => &Head::Real,
                head => head,
            },
            head => head,
        }
    }

    pub fn parts(&self, ty: Ty) -> &[Ty] {
        &self.types.shapes[ty].parts
    }

    /// The type that `written` names. The expressions in it are not looked at.
    pub fn resolve(&mut self, written: ast::TypeId) -> Fallible<Ty> {
        if let Some(known) = self.resolved[written.index()] {
            return Ok(known);
        }
        let ast::Type { kind, span } = &self.ast.types[written];
        self.guard.descend(*span)?;
        let ty = match *kind {
            TypeKind::Bool => BOOL,
            TypeKind::Int | TypeKind::Subrange(..) => INT,
            TypeKind::Real => REAL,
            TypeKind::Float(format) => self.compound(Head::Float(format), &[])?,
            TypeKind::Word { signed, width } => self.compound(Head::Word { signed, width }, &[])?,
            TypeKind::Refined { base, .. } => self.resolve(base)?,
            TypeKind::History(stream) => self.single(stream)?,
            TypeKind::Named(symbol, ref arguments) => {
                self.named_type(Name { symbol, span: *span }, arguments)?
            }
            TypeKind::Array(element, size) => {
                self.compound(Head::Array(self.literal_size(size)), &[element])?
            }
            TypeKind::Tuple(ref parts) => self.compound(Head::Tuple, parts)?,
            TypeKind::Set(element) => self.compound(Head::Set, &[element])?,
            TypeKind::Map(key, value) => self.compound(Head::Map, &[key, value])?,
            TypeKind::Record(name, ref fields) => {
                let (names, parts): (_, Vec<_>) =
                    fields.iter().map(|(name, ty)| (name.symbol, *ty)).unzip();
                self.compound(Head::Record(name, names), &parts)?
            }
            TypeKind::Enum(name, _) => self.compound(Head::Named(name), &[])?,
            TypeKind::Data(name, _) => self.nominal(name),
        };
        self.resolved[written.index()] = Some(ty);
        Ok(ty)
    }

    fn compound(&mut self, head: Head, parts: &[ast::TypeId]) -> Fallible<Ty> {
        let parts = parts.iter().map(|&part| self.resolve(part)).collect::<Fallible<_>>()?;
        Ok(self.types.make(head, parts))
    }

    /// The type `name`, applied to the parameters that are in scope.
    fn nominal(&mut self, name: Symbol) -> Ty {
        let parameters = self.scope.types.iter().map(|name| Head::Parameter(name.symbol));
        let parts = parameters.map(|head| self.types.make(head, Vec::new())).collect();
        self.types.make(Head::Named(name), parts)
    }

    /// The number that `size` is, if it is a literal.
    pub fn literal_size(&self, size: ast::ExprId) -> Option<usize> {
        let ExprKind::Integer(number) = &self.ast.exprs[size].kind else { return None };
        usize::try_from(number.to_i64()?).ok()
    }

    /// The type that a declaration defines, over its own parameters.
    pub fn declared_type(&mut self, declaration: &ast::TypeDeclaration) -> Fallible<Ty> {
        if let Some(known) = declaration.definition.and_then(|ty| self.resolved[ty.index()]) {
            return Ok(known);
        }
        self.globally(declaration.parameters.clone(), |this| match declaration.definition {
            Some(ty) => this.expand(declaration.name, |this| this.resolve(ty)),
            None => Ok(this.nominal(declaration.name.symbol)),
        })
    }

    fn named_type(&mut self, name: Name, arguments: &[ast::TypeId]) -> Fallible<Ty> {
        if let Some(parameter) = self.scope.types.iter().find(|found| found.symbol == name.symbol) {
            self.refer(name.span, parameter.span);
            return Ok(self.types.make(Head::Parameter(name.symbol), Vec::new()));
        }
        let Some(declaration) = self.type_declaration(name) else { return Ok(UNKNOWN) };
        let generic = self.declared_type(declaration)?;
        let bindings = self.given_bindings(name, &declaration.parameters, arguments)?;
        self.substitute(generic, &bindings, name.span)
    }

    pub fn type_declaration(&mut self, name: Name) -> Option<&'a ast::TypeDeclaration> {
        let found = self.type_declarations.get(&name.symbol).copied();
        match found {
            Some(declaration) => self.refer(name.span, declaration.name.span),
            None => {
                _ = self.error(name.span, format!("there is no type `{}`", self.text(name.symbol)))
            }
        }
        found
    }

    /// Binds the type parameters of `owner` to the `arguments` that are written for them.
    pub fn given_bindings(
        &mut self,
        owner: Name,
        parameters: &[Name],
        arguments: &[ast::TypeId],
    ) -> Fallible<Bindings> {
        let (wanted, given) = (parameters.len(), arguments.len());
        if wanted != given {
            let text = self.text(owner.symbol);
            self.error(owner.span, format!("`{text}` takes {wanted} type arguments, not {given}"));
            return Ok(Bindings::default());
        }
        let pairs = parameters.iter().zip(arguments);
        pairs.map(|(parameter, &ty)| Ok((parameter.symbol, self.resolve(ty)?))).collect()
    }

    /// Checks the sizes, bounds and predicates in a type, once every name is in scope.
    pub fn type_conditions(&mut self, written: ast::TypeId) -> Fallible<()> {
        let ast::Type { kind, span } = &self.ast.types[written];
        self.guard.descend(*span)?;
        match *kind {
            TypeKind::Subrange(low, high) => {
                low.into_iter().chain(high).try_for_each(|bound| self.expect(bound, INT))
            }
            TypeKind::Array(element, size) => {
                self.type_conditions(element)?;
                self.expect(size, INT)
            }
            TypeKind::Refined { variable, base, predicate } => {
                self.type_conditions(base)?;
                let ty = self.resolve(base)?;
                self.scoped(|this| {
                    this.bind(Name { symbol: variable, span: *span }, ty, false);
                    this.expect(predicate, BOOL)
                })
            }
            TypeKind::Named(_, ref parts) | TypeKind::Tuple(ref parts) => {
                parts.iter().try_for_each(|&part| self.type_conditions(part))
            }
            TypeKind::Set(element) => self.type_conditions(element),
            TypeKind::Map(key, value) => self.type_conditions(key).and(self.type_conditions(value)),
            TypeKind::Record(_, ref fields) => self.fields(fields),
            TypeKind::Data(_, ref forms) => forms.iter().try_for_each(|f| self.fields(&f.fields)),
            _ => Ok(()),
        }
    }

    fn fields(&mut self, fields: &[(Name, ast::TypeId)]) -> Fallible<()> {
        let mut seen = Set::default();
        for &(name, written) in fields {
            if !seen.insert(name.symbol) {
                self.error(name.span, "this field is declared twice");
            }
            let ty = self.written_type(written)?;
            if let Some(&default) = self.ast.field_defaults.get(&written) {
                self.expect(default, ty)?;
            }
        }
        Ok(())
    }

    /// Resolves and checks a type all of whose names are in scope.
    pub fn written_type(&mut self, written: ast::TypeId) -> Fallible<Ty> {
        let ty = self.resolve(written)?;
        self.type_conditions(written).map(|()| ty)
    }

    /// `ty` with its parameters replaced. One that is not bound becomes unknown.
    pub fn substitute(&mut self, ty: Ty, bindings: &Bindings, span: Span) -> Fallible<Ty> {
        if !self.types.generic.contains(&ty) {
            return Ok(ty);
        }
        self.guard.descend(span)?;
        let Shape { head, mut parts } = self.types.shapes[ty].clone();
        if let Head::Parameter(symbol) = head {
            return Ok(bindings.get(&symbol).copied().unwrap_or(UNKNOWN));
        }
        for part in &mut parts {
            *part = self.substitute(*part, bindings, span)?;
        }
        Ok(self.types.make(head, parts))
    }

    /// Notes what `actual` says about the parameters in `generic`. A mismatch is found later.
    pub fn infer(
        &self,
        generic: Ty,
        actual: Ty,
        bindings: &mut Bindings,
        span: Span,
    ) -> Fallible<()> {
        if !self.types.generic.contains(&generic) || actual == UNKNOWN {
            return Ok(());
        }
        self.guard.descend(span)?;
        if let Head::Parameter(symbol) = self.types.shapes[generic].head {
            bindings.entry(symbol).or_insert(actual);
        }
        let mut pairs = self.parts(generic).iter().zip(self.parts(actual));
        pairs.try_for_each(|(&generic, &actual)| self.infer(generic, actual, bindings, span))
    }

    /// Whether the two may be one type.
    fn agree(&self, a: Ty, b: Ty, span: Span) -> Fallible<bool> {
        self.guard.descend(span)?;
        self.link(a, b);
        let heads_agree = match (self.head(a), self.head(b)) {
            _ if a == b => return Ok(true),
            (Head::Unknown, _) | (_, Head::Unknown) => return Ok(true),
            (Head::Array(None), Head::Array(_)) | (Head::Array(_), Head::Array(None)) => true,
            (a, b) => a == b,
        };
        let mut agree = heads_agree && self.parts(a).len() == self.parts(b).len();
        for (&a, &b) in self.parts(a).iter().zip(self.parts(b)) {
            agree = agree && self.agree(a, b, span)?;
        }
        Ok(agree)
    }

    /// Demands that what is written at `span` is of type `wanted`, and returns the better known.
    pub fn unify(&mut self, wanted: Ty, found: Ty, span: Span) -> Fallible<Ty> {
        if wanted == found || self.agree(wanted, found, span)? {
            return Ok(if wanted == UNKNOWN { found } else { wanted });
        }
        let [wanted, found] = [wanted, found].map(|ty| self.show(ty));
        Ok(self.error(
            span,
            format!("expected a value of type `{wanted}`, found one of type `{found}`"),
        ))
    }

    /// The type as Lustre writes it.
    pub fn show(&self, ty: Ty) -> String {
        self.show_levels(ty, LEVELS_SHOWN)
    }

    fn show_levels(&self, ty: Ty, levels: usize) -> String {
        let Some(below) = levels.checked_sub(1) else { return "…".into() };
        let parts = || {
            let shown = self.parts(ty).iter().map(|&part| self.show_levels(part, below));
            shown.collect::<Vec<_>>().join(", ")
        };
        match self.types.shapes[self.linked(ty)].head {
            Head::Unknown => "_".into(),
            Head::Bool => "bool".into(),
            Head::Int => "int".into(),
            Head::Real | Head::Numeral(_) => "real".into(),
            Head::Float(format) => format_name(format).into(),
            Head::Word { signed, width } => word_name(signed, width),
            Head::Named(name) if !self.parts(ty).is_empty() => {
                format!("{}<{}>", self.text(name), parts())
            }
            Head::Parameter(name) | Head::Named(name) | Head::Record(name, _) => {
                self.text(name).into()
            }
            Head::Tuple => format!("[{}]", parts()),
            Head::Array(Some(size)) => format!("{}^{size}", parts()),
            Head::Array(None) => format!("{}^_", parts()),
            Head::Set => format!("set<{}>", parts()),
            Head::Map => format!("map<{}>", parts()),
        }
    }
}
