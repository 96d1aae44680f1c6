//! The names of a program for an editor: what declares each, and where it is used.
//!
//! A text that is being typed is mostly wrong, so errors do not end a survey. It has whatever the
//! parser and the checker could make sense of.
//!
//! Invariant: both ends of a reference are spans of the same word.

use super::check::{Reference, check};
use super::syntax::ast::{self, Ast, ContractItem, ExprKind, Name, Statement, TypeKind};
use super::syntax::{self, directives};
use super::{Dialect, quote};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::language::Includer;
use crate::source::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Type,
    Field,
    Enumerator,
    Constant,
    Node,
    Function,
    Contract,
    Input,
    Output,
    Local,
    Ghost,
    Mode,
    State,
}

impl Kind {
    pub fn is_stream(self) -> bool {
        matches!(self, Kind::Input | Kind::Output | Kind::Local | Kind::Ghost)
    }
}

/// Something that is declared.
pub struct Entity {
    pub kind: Kind,
    pub name: Span,
    /// The whole declaration.
    pub extent: Span,
    /// The position of the type, node or contract that it is declared in.
    pub owner: Option<usize>,
    /// Its type as it is written, or for a node its signature.
    pub ty: Option<String>,
    /// The value of a constant, or the definition of a type.
    pub value: Option<String>,
    /// The condition of its clock, unless that is the node's own.
    pub clock: Option<String>,
}

/// The left of an equation.
pub struct Definition {
    pub target: Span,
    pub declared: Span,
}

pub struct Survey {
    pub sources: Sources,
    /// Each after its owner.
    pub entities: Vec<Entity>,
    /// In the order in which the checker meets them.
    pub references: Vec<Reference>,
    pub definitions: Vec<Definition>,
    pub has_syntax_errors: bool,
    /// Those of syntax, names and types.
    pub error_count: usize,
}

impl Survey {
    pub fn new(
        name: &str,
        text: String,
        dialect: Option<Dialect>,
        includer: &mut Includer,
        budget: &Budget,
    ) -> Fallible<Survey> {
        let mut sources = Sources::default();
        let file = sources.add(name.to_owned(), text);
        let syntax::Draft { mut ast, errors, has_syntax_errors } =
            syntax::read(&mut sources, file, dialect, &[], includer, budget)?;
        let references = check(&ast, budget)?.references;
        if errors.is_empty() {
            // A wrong clock is for the elaborator to report.
            _ = syntax::with_clocks(&mut ast, budget);
        }
        let mut collector = Collector { ast: &ast, sources: &sources, entities: Vec::new() };
        collector.globals();
        collector.nested();
        let references = collector.completed(references);
        let definitions = definitions(&ast, &references);
        let entities = collector.entities;
        let error_count = errors.len();
        Ok(Survey { sources, entities, references, definitions, has_syntax_errors, error_count })
    }

    /// The name that `cursor` touches, and the one in its declaration.
    pub fn name_at(&self, cursor: Span) -> Option<Reference> {
        let own = self.entities.iter().map(|entity| entity.name);
        let declarations = own.chain(self.references.iter().map(|own| own.declared));
        let all = declarations.map(|name| Reference { used: name, declared: name });
        self.references.iter().copied().chain(all).find(|own| covers(own.used, cursor))
    }

    pub fn entity(&self, declared: Span) -> Option<&Entity> {
        self.entities.iter().find(|entity| entity.name == declared)
    }

    /// The position of the node or contract that `cursor` is in.
    pub fn enclosing(&self, cursor: Span) -> Option<usize> {
        enclosing(&self.entities, cursor)
    }
}

fn covers(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

fn enclosing(entities: &[Entity], place: Span) -> Option<usize> {
    let is_scope = |kind| matches!(kind, Kind::Node | Kind::Function | Kind::Contract);
    entities.iter().position(|entity| is_scope(entity.kind) && covers(entity.extent, place))
}

fn definitions(ast: &Ast, references: &[Reference]) -> Vec<Definition> {
    let declared: Map<Span, Span> = references.iter().map(|own| (own.used, own.declared)).collect();
    let mut found = Vec::new();
    for statement in ast.blocks.iter().flatten() {
        let Statement::Equation(equation) = statement else { continue };
        for target in equation.targets.iter().map(|target| target.name.span) {
            found.extend(declared.get(&target).map(|&declared| Definition { target, declared }));
        }
    }
    found
}

struct Collector<'a> {
    ast: &'a Ast,
    sources: &'a Sources,
    entities: Vec<Entity>,
}

impl Collector<'_> {
    fn add(&mut self, kind: Kind, name: Name, end: Span, owner: Option<usize>) -> &mut Entity {
        let extent = if end.file == name.span.file { name.span.to(end) } else { name.span };
        let extent = if covers(end, name.span) { end } else { extent };
        let entity =
            Entity { kind, name: name.span, extent, owner, ty: None, value: None, clock: None };
        self.entities.push(entity);
        self.entities.last_mut().expect("one has just been added")
    }

    fn type_text(&self, ty: ast::TypeId) -> String {
        quote(self.sources, self.ast.types[ty].span)
    }

    fn expr_text(&self, expr: ast::ExprId) -> String {
        quote(self.sources, self.ast.exprs[expr].span)
    }

    fn globals(&mut self) {
        let ast = self.ast;
        ast.type_declarations.iter().for_each(|own| self.type_declaration(own));
        ast.constants.iter().for_each(|own| self.constant(own, None));
        // The parser makes nodes of its own, which have no text.
        for node in ast.nodes.iter().filter(|node| node.span != node.name.span) {
            let kind = if node.is_function { Kind::Function } else { Kind::Node };
            let owner = self.scope(kind, node.name, node.span, &node.signature);
            self.contract(&node.contract, owner);
            node.body.iter().for_each(|body| self.body(body, owner));
        }
        for contract in &ast.contracts {
            let owner =
                self.scope(Kind::Contract, contract.name, contract.span, &contract.signature);
            self.contract(&contract.items, owner);
        }
        for alias in &ast.aliases {
            self.add(Kind::Node, alias.name, alias.name.span, None);
        }
    }

    fn type_declaration(&mut self, declaration: &ast::TypeDeclaration) {
        let ast = self.ast;
        let name = declaration.name;
        let owner = Some(self.entities.len());
        let definition = declaration.definition.map(|ty| &ast.types[ty]);
        let value = declaration.definition.map(|ty| self.type_text(ty));
        self.add(Kind::Type, name, definition.map_or(name.span, |ty| ty.span), None).value = value;
        let (values, fields): (Vec<Name>, Vec<_>) = match definition.map(|ty| &ty.kind) {
            Some(TypeKind::Enum(_, names)) => (names.clone(), Vec::new()),
            Some(TypeKind::Record(_, fields)) => (Vec::new(), fields.clone()),
            Some(TypeKind::Data(_, forms)) => (
                forms.iter().map(|form| form.name).collect(),
                forms.iter().flat_map(|form| form.fields.clone()).collect(),
            ),
            _ => return,
        };
        for value in values {
            let ty = self.sources.slice(name.span).to_owned();
            self.add(Kind::Enumerator, value, value.span, owner).ty = Some(ty);
        }
        for (field, ty) in fields {
            let text = self.type_text(ty);
            self.add(Kind::Field, field, ast.types[ty].span, owner).ty = Some(text);
        }
    }

    fn constant(&mut self, constant: &ast::Constant, owner: Option<usize>) {
        let ty = constant.ty.map(|ty| self.type_text(ty));
        let value = constant.value.map(|value| self.expr_text(value));
        let typed = constant.ty.map(|ty| self.ast.types[ty].span);
        let end = constant.value.map(|value| self.ast.exprs[value].span).or(typed);
        let entity =
            self.add(Kind::Constant, constant.name, end.unwrap_or(constant.name.span), owner);
        entity.ty = ty;
        entity.value = value;
    }

    /// Adds a node or a contract with its parameters, and returns its position.
    fn scope(&mut self, kind: Kind, name: Name, span: Span, own: &ast::Signature) -> Option<usize> {
        let list = |variables: &[ast::Variable]| {
            let typed = |own: &ast::Variable| {
                format!("{}: {}", self.sources.slice(own.name.span), self.type_text(own.ty))
            };
            variables.iter().map(typed).collect::<Vec<_>>().join("; ")
        };
        let text = format!("({}) returns ({})", list(&own.inputs), list(&own.outputs));
        let owner = Some(self.entities.len());
        self.add(kind, name, span, None).ty = Some(text);
        self.variables(Kind::Input, &own.inputs, owner);
        self.variables(Kind::Output, &own.outputs, owner);
        owner
    }

    fn variables(&mut self, kind: Kind, variables: &[ast::Variable], owner: Option<usize>) {
        for variable in variables {
            let ty = self.type_text(variable.ty);
            let clock = variable.clock.map(|clock| self.expr_text(clock));
            let entity = self.add(kind, variable.name, self.ast.types[variable.ty].span, owner);
            entity.ty = Some(ty);
            entity.clock = clock;
        }
    }

    fn body(&mut self, body: &ast::Body, owner: Option<usize>) {
        body.constants.iter().for_each(|constant| self.constant(constant, owner));
        self.variables(Kind::Local, &body.locals, owner);
    }

    fn contract(&mut self, items: &[ContractItem], owner: Option<usize>) {
        for item in items {
            match item {
                ContractItem::Constant(constant) => self.constant(constant, owner),
                ContractItem::Ghosts(ghosts, _) => self.variables(Kind::Ghost, ghosts, owner),
                ContractItem::Mode(mode) => _ = self.add(Kind::Mode, mode.name, mode.span, owner),
                _ => {}
            }
        }
    }

    /// Adds the states of automata, and what those declare.
    fn nested(&mut self) {
        let ast = self.ast;
        for statement in ast.blocks.iter().flatten() {
            let Statement::Automaton(automaton) = statement else { continue };
            let Some(owner) = enclosing(&self.entities, automaton.span) else { continue };
            for state in &automaton.states {
                self.add(Kind::State, state.name, state.name.span, Some(owner));
                let first = self.entities.len();
                self.body(&state.body, Some(owner));
                let name = self.sources.slice(state.name.span);
                for local in self.entities[first..].iter_mut().filter(|own| own.kind.is_stream()) {
                    local.clock.get_or_insert_with(|| format!("state {name}"));
                }
            }
        }
    }

    /// The checker's references narrowed to their words, and those that it does not resolve.
    fn completed(&self, checked: Vec<Reference>) -> Vec<Reference> {
        let mut references: Vec<Reference> =
            checked.into_iter().filter_map(|own| self.narrowed(own)).collect();
        let modes =
            self.ast.exprs.iter().filter(|own| matches!(own.kind, ExprKind::ModeReference(_)));
        for expr in modes {
            references.extend(self.words_within(expr.span, |kind| kind == Kind::Mode));
        }
        for file in self.sources.files() {
            for directive in directives(self.sources.text(file), file) {
                references.extend(self.words_within(directive, Kind::is_stream));
            }
        }
        let mut seen = Set::default();
        references.retain(|own| own.used != own.declared && seen.insert(own.used));
        references
    }

    /// A use may be a whole literal or a qualified name. In `x: int | x > 0`, the checker takes the
    /// second `x` for a variable of the type.
    fn narrowed(&self, Reference { used, declared }: Reference) -> Option<Reference> {
        let text = self.sources.slice(used);
        let name = self.sources.slice(declared);
        let length = name.len() as u32;
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        if text.strip_prefix(name).is_some_and(|rest| !rest.starts_with(is_word)) {
            return Some(Reference { used: Span { end: used.start + length, ..used }, declared });
        }
        if text.strip_suffix(name).is_some_and(|rest| !rest.ends_with(is_word)) {
            return Some(Reference { used: Span { start: used.end - length, ..used }, declared });
        }
        let is_meant =
            |own: &&Entity| covers(own.extent, used) && self.sources.slice(own.name) == text;
        self.entities.iter().rfind(is_meant).map(|entity| Reference { used, declared: entity.name })
    }

    /// The words of `span` that name something of such a kind in the node around it.
    fn words_within(&self, span: Span, is_wanted: fn(Kind) -> bool) -> Vec<Reference> {
        let owner = enclosing(&self.entities, span);
        let mut found = Vec::new();
        let mut start = span.start;
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"_~!".contains(c);
        for piece in self.sources.slice(span).split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let used = Span { start, end: start + word.len() as u32, ..span };
            let is_meant = |own: &&Entity| {
                own.owner == owner && is_wanted(own.kind) && self.sources.slice(own.name) == word
            };
            found.extend(
                self.entities
                    .iter()
                    .find(is_meant)
                    .map(|own| Reference { used, declared: own.name }),
            );
            start += piece.len() as u32;
        }
        found
    }
}
