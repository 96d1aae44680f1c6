//! Names: what each one stands for, and where.
//!
//! Types, nodes, contracts and values have separate name spaces, and global declarations may come
//! in any order.

use super::builder::TRUE;
use super::types::Declared;
use super::{Elaborator, Origin};
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::arena::Id;
use crate::lustre::program::{BASE_CLOCK, CheckKind, ClockId, ExprId, Function, FunctionId, Op};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Ast, Name, TypeKind};
use crate::lustre::types::TypeId;
use crate::lustre::value::Value;
use crate::source::Span;

pub type ScopeId = Id<Scope>;

/// Local names. Beyond the outermost scope are the globals.
#[derive(Default)]
pub struct Scope {
    parent: Option<ScopeId>,
    /// The builder whose expressions `values` and `modes` are.
    owner: usize,
    values: Map<Symbol, Binding>,
    pub types: Vec<(Symbol, Declared)>,
    pub operators: Vec<(Symbol, super::templates::Operator)>,
    /// Modes, by their path through imports.
    pub modes: Map<Vec<Symbol>, ExprId>,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub expr: ExprId,
    /// The clock of a variable; absent for a constant, which is present on every clock.
    pub clock: Option<ClockId>,
    /// Whether equations may define it.
    pub assignable: bool,
}

impl Binding {
    pub fn constant(expr: ExprId) -> Self {
        Binding { expr, clock: None, assignable: false }
    }
}

/// Where an expression stands.
#[derive(Clone, Copy)]
pub struct Context {
    pub scope: ScopeId,
    pub clock: ClockId,
    /// Whether this is within an operand that is evaluated only if it is needed.
    pub is_lazy: bool,
    /// Whether a function is called only when its result is used.
    pub guards_calls: bool,
    /// Whether this is within an instance of a quantified formula.
    pub is_quantified: bool,
    /// Whether the condition of a type is taken for granted of a value that is chosen freely.
    pub is_free: bool,
    /// Whether an enclosing `->` hides the value at the clock's first tick.
    pub guarded: bool,
    /// When the value is used; run-time errors matter only then.
    pub path: ExprId,
    /// The enclosing construct that allows no memory, if any.
    pub stateless: Option<&'static str>,
}

impl Context {
    pub fn new(scope: ScopeId) -> Self {
        Context {
            scope,
            clock: BASE_CLOCK,
            is_lazy: false,
            guards_calls: false,
            is_quantified: false,
            is_free: false,
            guarded: false,
            path: TRUE,
            stateless: None,
        }
    }

    /// The context of an operand that is evaluated at every tick of `clock`.
    pub fn on(self, clock: ClockId) -> Self {
        Context { clock, guarded: false, path: TRUE, ..self }
    }
}

#[derive(Clone, Copy)]
enum Global<'a> {
    Constant(&'a ast::Constant),
    /// An enumeration, and the position of this value in it.
    Enumerator(ast::TypeId, usize),
    /// A datatype, and the position of this constructor in it.
    Constructor(&'a ast::TypeDeclaration, usize),
}

pub struct Globals<'a> {
    values: Map<Symbol, Global<'a>>,
    pub types: Map<Symbol, &'a ast::TypeDeclaration>,
    pub nodes: Map<Symbol, &'a ast::Node>,
    pub aliases: Map<Symbol, &'a ast::Alias>,
    pub contracts: Map<Symbol, &'a ast::ContractNode>,
}

impl<'a> Globals<'a> {
    pub fn new(ast: &'a Ast) -> Self {
        let mut values = Map::default();
        for declaration in &ast.type_declarations {
            let Some(ty) = declaration.definition else { continue };
            match &ast.types[ty].kind {
                TypeKind::Enum(_, names) => {
                    values.extend(
                        names
                            .iter()
                            .zip(0..)
                            .map(|(name, at)| (name.symbol, Global::Enumerator(ty, at))),
                    );
                }
                TypeKind::Data(_, forms) => values.extend(
                    forms
                        .iter()
                        .zip(0..)
                        .map(|(form, at)| (form.name.symbol, Global::Constructor(declaration, at))),
                ),
                _ => {}
            }
        }
        values.extend(ast.constants.iter().map(|it| (it.name.symbol, Global::Constant(it))));
        Globals {
            values,
            types: ast.type_declarations.iter().map(|it| (it.name.symbol, it)).collect(),
            nodes: ast.nodes.iter().map(|it| (it.name.symbol, it)).collect(),
            aliases: ast.aliases.iter().map(|it| (it.name.symbol, it)).collect(),
            contracts: ast.contracts.iter().map(|it| (it.name.symbol, it)).collect(),
        }
    }
}

impl<'a> Elaborator<'a> {
    /// The datatype that has the constructor `name`, and that one's position in it.
    pub fn constructor_named(&self, name: Symbol) -> Option<(&'a ast::TypeDeclaration, usize)> {
        match *self.globals.values.get(&name)? {
            Global::Constructor(declaration, form) => Some((declaration, form)),
            _ => None,
        }
    }

    /// Whether `name`, in a pattern, is a constructor or an enumerator, and not a variable.
    pub fn is_form(&self, name: Symbol) -> bool {
        matches!(
            self.globals.values.get(&name),
            Some(Global::Constructor(..) | Global::Enumerator(..))
        )
    }

    /// The global constant that `function` stands for.
    pub fn free_constant(&self, function: FunctionId) -> Option<&'a ast::Constant> {
        let symbol = self.ast.names.find(&self.program.functions[function].name)?;
        let Global::Constant(constant) = *self.globals.values.get(&symbol)? else { return None };
        let key = (Origin::Constant(symbol), Vec::new(), self.program.functions[function].result);
        (self.functions.get(&key) == Some(&function)).then_some(constant)
    }

    pub fn new_scope(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.add(Scope { parent, owner: self.builder.serial, ..Scope::default() })
    }

    /// A context in which only global names are visible.
    pub fn global_context(&mut self) -> Context {
        Context::new(self.new_scope(None))
    }

    pub fn bind(&mut self, scope: ScopeId, name: Name, binding: Binding) {
        let hidden = self.scopes[scope].values.insert(name.symbol, binding);
        debug_assert!(hidden.is_none(), "the checker allows a name once in a scope");
    }

    /// `context` with `name` standing for `expr`, hiding any other meaning.
    pub fn shadow(&mut self, context: Context, name: Symbol, expr: ExprId) -> Context {
        let scope = self.new_scope(Some(context.scope));
        self.scopes[scope].values.insert(name, Binding::constant(expr));
        Context { scope, ..context }
    }

    /// `scope` and those around it, innermost first.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.scopes[scope]), |scope| Some(&self.scopes[scope.parent?]))
    }

    pub fn local(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        let own = self.enclosing(scope).filter(|scope| scope.owner == self.builder.serial);
        own.into_iter().find_map(|scope| scope.values.get(&name).copied())
    }

    /// Whether `name` stands for a constant, and not a stream.
    pub fn is_constant(&self, scope: ScopeId, name: Symbol) -> bool {
        match self.local(scope, name) {
            Some(binding) => binding.clock.is_none(),
            None => self.globals.values.contains_key(&name),
        }
    }

    pub fn lookup(&mut self, scope: ScopeId, name: Name) -> Fallible<Binding> {
        if let Some(binding) = self.local(scope, name.symbol) {
            return Ok(binding);
        }
        let text = self.text(name.symbol);
        if self.enclosing(scope).any(|scope| scope.values.contains_key(&name.symbol)) {
            return refuse(
                name.span,
                format!("a type argument cannot mention the variable `{text}`"),
            );
        }
        let expr = match self.globals.values.get(&name.symbol) {
            None => return refuse(name.span, format!("`{text}` is not declared")),
            Some(&Global::Constant(constant)) => self.global_constant(constant)?,
            Some(&Global::Constructor(declaration, form)) => {
                self.construct(declaration, form, &ast::Call::of(name), Context::new(scope))?
            }
            Some(&Global::Enumerator(enumeration, position)) => {
                let ty = self.resolve(enumeration, Context::new(scope))?.base;
                self.literal(ty, Value::integer(position))
            }
        };
        Ok(Binding::constant(expr))
    }

    /// A global constant, as an expression of the current node.
    pub fn global_constant(&mut self, constant: &ast::Constant) -> Fallible<ExprId> {
        let Name { symbol, span } = constant.name;
        match self.builder.constants.get(&symbol) {
            Some(&Some(expr)) => return Ok(expr),
            Some(None) => {
                return refuse(
                    span,
                    format!("`{}` is defined in terms of itself", self.text(symbol)),
                );
            }
            None => self.builder.constants.insert(symbol, None),
        };
        let context = self.global_context();
        let outer_bound = std::mem::take(&mut self.builder.bound);
        let value = self.constant_value(constant, context, |this, ty| {
            this.apply(Origin::Constant(symbol), this.text(symbol), &[], ty)
        });
        self.builder.constants.remove(&symbol);
        let (expr, declared) = value?;
        self.builder.constants.insert(symbol, Some(expr));
        if let (Some(declared), None) = (declared, constant.value) {
            let holds = self.conforms(declared, expr, Context { is_free: true, ..context })?;
            self.constrain(holds, context, span);
        }
        self.builder.bound = outer_bound;
        Ok(expr)
    }

    /// A constant's value and its declared type. `free` makes the value if none is written.
    fn constant_value(
        &mut self,
        constant: &ast::Constant,
        context: Context,
        free: impl FnOnce(&mut Self, TypeId) -> ExprId,
    ) -> Fallible<(ExprId, Option<Declared>)> {
        let context = Context { stateless: Some("a constant"), ..context };
        let declared = constant.ty.map(|ty| self.resolve(ty, context)).transpose()?;
        let expr = match (constant.value, declared) {
            (Some(value), Some(declared)) => self.typed(value, declared.base, context)?,
            (Some(value), None) => self.single(value, context)?,
            (None, Some(declared)) => free(self, declared.base),
            (None, None) => unreachable!("the parser demands a type or a value"),
        };
        if constant.value.is_some() && !self.builder.facts[expr.index()].rigid {
            return refuse(constant.name.span, "the value of a constant cannot depend on a stream");
        }
        Ok((expr, declared))
    }

    /// Declares a constant of a node, a state or a contract.
    pub fn local_constant(&mut self, constant: &ast::Constant, context: Context) -> Fallible<()> {
        let Name { symbol, span } = constant.name;
        let (expr, declared) = self.constant_value(constant, context, |this, ty| {
            let (stream, held) = this.hidden_stream(this.text(symbol), ty, span);
            let initial = this.choice(this.text(symbol), ty, span, &[]);
            let definition = this.followed_by(BASE_CLOCK, initial, held);
            this.define(stream, definition);
            this.builder.facts[held.index()].rigid = true;
            held
        })?;
        self.bind(context.scope, constant.name, Binding::constant(expr));
        match (declared, constant.value) {
            (Some(declared), Some(_)) => self.check_type(declared, expr, constant.name, context)?,
            (Some(declared), None) => {
                let holds = self.conforms(declared, expr, context)?;
                self.constrain(holds, context, span);
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Obliges `value`, which `name` names, to be of its declared type.
    pub fn check_type(
        &mut self,
        ty: Declared,
        value: ExprId,
        name: Name,
        context: Context,
    ) -> Fallible<()> {
        let holds = self.conforms(ty, value, context)?;
        if holds == TRUE {
            return Ok(());
        }
        self.check(
            format!("type of {}", self.text(name.symbol)),
            CheckKind::Type,
            holds,
            context,
            name.span,
        )
    }

    /// The uninterpreted function for `origin`, applied to `args`.
    pub fn apply(&mut self, origin: Origin, name: &str, args: &[ExprId], result: TypeId) -> ExprId {
        let parameters = args.iter().map(|&arg| self.type_of(arg)).collect();
        let function = self.function(origin, name, parameters, result);
        self.make(Op::Apply(function), result, args)
    }

    pub fn function(
        &mut self,
        origin: Origin,
        name: &str,
        parameters: Vec<TypeId>,
        result: TypeId,
    ) -> FunctionId {
        *self.functions.entry((origin, parameters.clone(), result)).or_insert_with(|| {
            self.program.functions.add(Function { name: name.into(), parameters, result })
        })
    }

    /// Refuses memory, which `what` needs, where none is allowed.
    pub fn require_memory(&self, what: &str, context: Context, span: Span) -> Fallible<()> {
        match context.stateless.or(self.builder.node.is_function.then_some("a function")) {
            Some(place) => refuse(span, format!("{what} cannot be used in {place}")),
            None => Ok(()),
        }
    }
}
