//! The parts of a program that explanations name, found by where they are written.
//!
//! A constraint, a stream and a call of the core each keep their place in the source, so this
//! table is all that is needed to say which clause or equation they come from.

use super::syntax::ast::{self, Ast, Claim, ContractItem, Equation, Signature, Statement};
use super::syntax::{directives, quote};
use crate::collections::{Map, Set};
use crate::source::{Sources, Span};

/// What kind of thing an [`Element`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Category {
    /// The definition of one variable.
    Equation,
    /// A call of a node or a function.
    Call,
    /// An `assert`.
    Assertion,
    /// An `assume`.
    Assumption,
    /// A `guarantee`, or the `ensure` of a mode.
    Guarantee,
}

impl Category {
    /// Every category.
    pub const ALL: &[Category] = &[
        Category::Equation,
        Category::Call,
        Category::Assertion,
        Category::Assumption,
        Category::Guarantee,
    ];

    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Category::Equation => "equation",
            Category::Call => "call",
            Category::Assertion => "assertion",
            Category::Assumption => "assumption",
            Category::Guarantee => "guarantee",
        }
    }
}

/// A part of a program. It stands for all instances of the node that it is written in.
#[derive(Clone, Debug)]
pub struct Element {
    pub category: Category,
    /// The variable, the callee, or the clause's quoted name or else its text.
    pub name: String,
    /// The node or contract in which it is written.
    pub owner: String,
    pub span: Span,
    /// All of its text. For an equation, `span` is only the variable on the left.
    pub extent: Span,
    /// Whether it is marked `weakly`.
    pub is_weak: bool,
}

impl Element {
    pub fn new(category: Category, name: &str, owner: &str, span: Span) -> Self {
        let (name, owner) = (name.to_owned(), owner.to_owned());
        Element { category, name, owner, span, extent: span, is_weak: false }
    }
}

/// JKind's `--%IVC` or `--%REALIZABLE`.
pub struct Directive {
    /// The node in which it stands, by position.
    pub node: usize,
    pub span: Span,
    pub names: Vec<String>,
}

/// An equation, and where it stands.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub equation: &'a Equation,
    pub node: &'a ast::Node,
    /// Whether it is within a block or an automaton.
    pub is_nested: bool,
}

pub struct Outline<'a> {
    pub ast: &'a Ast,
    pub sources: &'a Sources,
    /// Assertions, assumptions and guarantees.
    pub clauses: Map<Span, Element>,
    /// That a parameter is of its type, by the place of its name.
    pub types: Map<Span, Element>,
    /// The places of those parameters that are `const`.
    pub constants: Set<Span>,
    pub equations: Map<Span, Written<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(ast: &'a Ast, sources: &'a Sources) -> Self {
        let (clauses, types, constants, equations) = Default::default();
        let mut outline = Outline { ast, sources, clauses, types, constants, equations };
        for contract in &ast.contracts {
            outline.add_contract(contract.name, &contract.signature, &contract.items);
        }
        for node in &ast.nodes {
            outline.add_contract(node.name, &node.signature, &node.contract);
            outline.add_body(node);
        }
        outline
    }

    pub fn text(&self, name: ast::Name) -> &'a str {
        self.ast.names.text(name.symbol)
    }

    /// Every directive that starts `--%word`.
    pub fn directives(&self, word: &str) -> Vec<Directive> {
        let nodes = &self.ast.nodes;
        let mut files: Vec<_> = nodes.iter().map(|node| node.name.span.file).collect();
        files.dedup();
        let spans = files.into_iter().flat_map(|file| directives(self.sources.text(file), file));
        let read = |span: Span| {
            let list = self.sources.slice(span)["--%".len()..].strip_prefix(word)?;
            let names = list.split([',', ';']).map(str::trim).filter(|name| !name.is_empty());
            let precedes =
                |node: &ast::Node| node.name.span.file == span.file && node.name.span < span;
            let node = nodes.iter().rposition(precedes)?;
            Some(Directive { node, span, names: names.map(str::to_owned).collect() })
        };
        spans.filter_map(read).collect()
    }

    fn add_clause(&mut self, category: Category, owner: ast::Name, claim: &Claim) {
        let name = (claim.label.clone())
            .unwrap_or_else(|| quote(self.sources, self.ast.exprs[claim.expr].span));
        let element = Element::new(category, &name, self.text(owner), claim.span);
        let is_weak = self.sources.slice(claim.span).starts_with("weakly");
        self.clauses.insert(claim.span, Element { is_weak, ..element });
    }

    fn add_contract(&mut self, owner: ast::Name, signature: &Signature, items: &[ContractItem]) {
        let sides =
            [(Category::Assumption, &signature.inputs), (Category::Guarantee, &signature.outputs)];
        for (category, parameters) in sides {
            for parameter in parameters {
                let (name, span) =
                    (format!("type of {}", self.text(parameter.name)), parameter.name.span);
                self.constants.extend(parameter.constant.then_some(span));
                self.types.insert(span, Element::new(category, &name, self.text(owner), span));
            }
        }
        for item in items {
            let (category, claims) = match item {
                ContractItem::Assume(claim) => (Category::Assumption, std::slice::from_ref(claim)),
                ContractItem::Guarantee(claim) => {
                    (Category::Guarantee, std::slice::from_ref(claim))
                }
                ContractItem::Mode(mode) => (Category::Guarantee, &mode.ensures[..]),
                _ => continue,
            };
            claims.iter().for_each(|claim| self.add_clause(category, owner, claim));
        }
    }

    fn add_body(&mut self, node: &'a ast::Node) {
        let Some(body) = &node.body else { return };
        let ast = self.ast;
        let outermost = ast.blocks[body.statements].len();
        for (position, statement) in ast.statements_within(body.statements).into_iter().enumerate()
        {
            match statement {
                Statement::Equation(equation) => {
                    let is_nested = position >= outermost;
                    self.equations.insert(equation.span, Written { equation, node, is_nested });
                }
                Statement::Assert(claim) => self.add_clause(Category::Assertion, node.name, claim),
                _ => {}
            }
        }
    }
}
