//! The checker: resolves every name and types every declaration, once, and collects all errors.
//!
//! Generic nodes, uncalled ones and those of symbolic size are checked like any other. What depends
//! on the arguments of a call is left to the specialiser (`elaborate`): the sizes of arrays, unless
//! they are literals; what the static parameters of Lustre v6 stand for; clocks; and causality.
//!
//! Invariants:
//! - One fault gives one error. What is wrong has the type [`UNKNOWN`], which agrees with all.
//! - A method fails only if the budget or the stack runs out.

mod calls;
mod data;
mod expressions;
mod nodes;
mod numerals;
mod types;

use super::syntax::ast::{self, Ast, Name, TypeKind};
use super::syntax::{Corrections, Symbol};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::diagnostic::{Diagnostic, MAX_ERRORS};
use crate::guard::{Fallible, Guard};
use crate::source::Span;
use types::{Ty, Types, UNKNOWN};

/// What the checker finds.
#[derive(Default)]
pub struct Report {
    pub errors: Vec<Diagnostic>,
    pub references: Vec<Reference>,
    /// Other readings of the text, where this one is ill typed.
    pub corrections: Corrections,
    pub float_numerals: ast::FloatNumerals,
    pub lifted_calls: Map<ast::ExprId, usize>,
}

/// The use of a name, and the name in its declaration.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub used: Span,
    pub declared: Span,
}

/// Checks the whole of `ast`.
pub fn check(ast: &Ast, budget: &Budget) -> Fallible<Report> {
    Guard::run(budget, |guard| {
        let mut checker = Checker::new(ast, guard);
        checker.declarations()?;
        checker.report.corrections.logical_ampersands &= !checker.saw_bitwise_operator;
        checker.report.float_numerals = checker.float_numerals();
        Ok(checker.report)
    })
}

/// What a global value's name stands for.
#[derive(Clone, Copy)]
enum Global<'a> {
    Constant(&'a ast::Constant),
    Enumerator(Name, ast::TypeId),
    Constructor(&'a ast::TypeDeclaration, &'a ast::Constructor),
}

#[derive(Clone, Copy)]
enum Callee<'a> {
    Node(&'a ast::Node),
    Alias(&'a ast::Alias),
}

/// A local value.
#[derive(Clone, Copy)]
struct Local {
    declared: Span,
    ty: Ty,
    is_assignable: bool,
}

/// The names that are visible besides the global ones.
#[derive(Default)]
struct Scope {
    values: Map<Symbol, Local>,
    /// Each name that has been bound, with what it hid.
    trail: Vec<(Symbol, Option<Local>)>,
    types: Vec<Name>,
    nodes: Vec<Name>,
    /// Whether a type parameter may be any type that suits the body, as in Lustre v6.
    is_template: bool,
}

struct Checker<'a> {
    ast: &'a Ast,
    guard: &'a Guard<'a>,
    report: Report,
    /// How many faults there have been, reported or not.
    faults: usize,
    types: Types,
    numerals: numerals::Numerals,
    scope: Scope,
    values: Map<Symbol, Global<'a>>,
    type_declarations: Map<Symbol, &'a ast::TypeDeclaration>,
    callees: Map<Symbol, Callee<'a>>,
    contracts: Map<Symbol, &'a ast::ContractNode>,
    /// By written type.
    resolved: Vec<Option<Ty>>,
    /// The types of the global constants that have been checked.
    constants: Map<Symbol, Ty>,
    /// The declarations that are being checked.
    under_way: Set<Name>,
    /// The wide conversions that have been met, in order.
    wide_casts: Vec<Span>,
    /// Whether some `&&` or `||` has a machine integer as an operand.
    saw_bitwise_operator: bool,
}

impl<'a> Checker<'a> {
    fn new(ast: &'a Ast, guard: &'a Guard) -> Self {
        Checker {
            ast,
            guard,
            report: Report::default(),
            faults: 0,
            types: Types::new(),
            numerals: Default::default(),
            scope: Scope::default(),
            values: Map::default(),
            type_declarations: Map::default(),
            callees: Map::default(),
            contracts: Map::default(),
            resolved: vec![None; ast.types.len()],
            constants: Map::default(),
            under_way: Set::default(),
            wide_casts: Vec::new(),
            saw_bitwise_operator: false,
        }
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.ast.names.text(symbol)
    }

    fn span(&self, expr: ast::ExprId) -> Span {
        self.ast.exprs[expr].span
    }

    /// Reports an error, and returns the type of what is wrong.
    fn error(&mut self, span: Span, message: impl Into<String>) -> Ty {
        self.faults += 1;
        if self.report.errors.len() < MAX_ERRORS {
            self.report.errors.push(Diagnostic::error(span, message));
        }
        UNKNOWN
    }

    fn refer(&mut self, used: Span, declared: Span) {
        self.report.references.push(Reference { used, declared });
    }

    fn declared_twice(&mut self, name: Name) {
        self.error(name.span, format!("`{}` is declared twice", self.text(name.symbol)));
    }

    /// Fills the tables of global names. The first declaration of a name counts.
    fn collect_globals(&mut self) {
        fn add<T>(table: &mut Map<Symbol, T>, name: Name, item: T) -> Option<Name> {
            let is_repeated = table.contains_key(&name.symbol);
            table.entry(name.symbol).or_insert(item);
            is_repeated.then_some(name)
        }
        let (ast, mut repeated) = (self.ast, Vec::new());
        for declaration in &ast.type_declarations {
            repeated.extend(add(&mut self.type_declarations, declaration.name, declaration));
            let Some(ty) = declaration.definition else { continue };
            match &ast.types[ty].kind {
                TypeKind::Enum(_, names) => repeated.extend(
                    names
                        .iter()
                        .filter_map(|&n| add(&mut self.values, n, Global::Enumerator(n, ty))),
                ),
                TypeKind::Data(_, forms) => repeated.extend(forms.iter().filter_map(|form| {
                    add(&mut self.values, form.name, Global::Constructor(declaration, form))
                })),
                _ => {}
            }
        }
        for constant in &ast.constants {
            repeated.extend(add(&mut self.values, constant.name, Global::Constant(constant)));
        }
        for node in &ast.nodes {
            repeated.extend(add(&mut self.callees, node.name, Callee::Node(node)));
        }
        for alias in &ast.aliases {
            repeated.extend(add(&mut self.callees, alias.name, Callee::Alias(alias)));
        }
        for contract in &ast.contracts {
            repeated.extend(add(&mut self.contracts, contract.name, contract));
        }
        repeated.into_iter().for_each(|name| self.declared_twice(name));
    }

    fn declarations(&mut self) -> Fallible<()> {
        self.collect_globals();
        let ast = self.ast;
        for declaration in &ast.type_declarations {
            self.declared_type(declaration)?;
        }
        for declaration in &ast.type_declarations {
            // Its conditions need only suit the arguments that it is given.
            let types = declaration.parameters.clone();
            self.scope = Scope { types, is_template: true, ..Scope::default() };
            declaration.definition.map(|ty| self.type_conditions(ty)).transpose()?;
        }
        self.scope = Scope::default();
        for constant in &ast.constants {
            self.global_constant(constant)?;
            constant.ty.map(|ty| self.type_conditions(ty)).transpose()?;
        }
        ast.nodes.iter().try_for_each(|node| self.node(node))?;
        ast.aliases.iter().try_for_each(|alias| self.alias(alias))?;
        ast.contracts.iter().try_for_each(|contract| self.contract_node(contract))
    }

    /// Runs `task` where only global names and the type parameters `types` are visible.
    fn globally<T>(&mut self, types: Vec<Name>, task: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, Scope { types, ..Scope::default() });
        let result = task(self);
        self.scope = outer;
        result
    }

    /// Runs `task` on the declaration of `name`, unless that is already under way.
    fn expand(&mut self, name: Name, task: impl FnOnce(&mut Self) -> Fallible<Ty>) -> Fallible<Ty> {
        if !self.under_way.insert(name) {
            let text = self.text(name.symbol);
            return Ok(self.error(name.span, format!("`{text}` is defined in terms of itself")));
        }
        let ty = task(self);
        self.under_way.remove(&name);
        ty
    }

    fn global_constant(&mut self, constant: &ast::Constant) -> Fallible<Ty> {
        if let Some(&known) = self.constants.get(&constant.name.symbol) {
            return Ok(known);
        }
        let ty = self.expand(constant.name, |this| {
            this.globally(Vec::new(), |this| this.constant(constant))
        })?;
        self.constants.insert(constant.name.symbol, ty);
        Ok(ty)
    }

    /// The type of a constant, whose value is checked.
    fn constant(&mut self, constant: &ast::Constant) -> Fallible<Ty> {
        let ty = match (constant.ty.map(|ty| self.resolve(ty)).transpose()?, constant.value) {
            (Some(ty), Some(value)) => self.typed(value, ty).map(|_| ty),
            (Some(ty), None) => Ok(ty),
            (None, Some(value)) => self.single(value),
            (None, None) => unreachable!("the parser demands a type or a value"),
        }?;
        constant.value.into_iter().for_each(|value| self.settle_constant(constant.name, ty, value));
        Ok(ty)
    }

    /// Runs `task`, and then forgets the values that it has bound.
    fn scoped<T>(&mut self, task: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        let mark = self.scope.trail.len();
        let result = task(self);
        for (symbol, hidden) in self.scope.trail.drain(mark..).rev() {
            match hidden {
                Some(local) => self.scope.values.insert(symbol, local),
                None => self.scope.values.remove(&symbol),
            };
        }
        result
    }

    fn bind(&mut self, name: Name, ty: Ty, is_assignable: bool) {
        let local = Local { declared: name.span, ty, is_assignable };
        let hidden = self.scope.values.insert(name.symbol, local);
        self.scope.trail.push((name.symbol, hidden));
    }

    /// Whether `symbol` is an undeclared `_`.
    fn is_blank(&self, symbol: Symbol) -> bool {
        self.text(symbol) == "_" && !self.scope.values.contains_key(&symbol)
    }

    /// The type of the value that `name` stands for.
    fn value(&mut self, name: Name) -> Fallible<Ty> {
        if let Some(&Local { declared, ty, .. }) = self.scope.values.get(&name.symbol) {
            self.refer(name.span, declared);
            return Ok(ty);
        }
        match self.values.get(&name.symbol).copied() {
            Some(Global::Constant(constant)) => {
                self.refer(name.span, constant.name.span);
                self.global_constant(constant)
            }
            Some(Global::Enumerator(declared, ty)) => {
                self.refer(name.span, declared.span);
                self.resolve(ty)
            }
            Some(Global::Constructor(declaration, form)) => {
                self.construction(declaration, form, &ast::Call::of(name))
            }
            None => {
                Ok(self.error(name.span, format!("`{}` is not declared", self.text(name.symbol))))
            }
        }
    }
}
