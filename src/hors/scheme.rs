//! A well-sorted recursion scheme in the form that the engines and the checkers read.
//!
//! Every rule takes all the arguments that its sort allows, so its body is a tree. A body is a
//! sequence of applications, each after its arguments, with the root last. The *slots* of a rule
//! number its parameters and then its applications. There are no lambdas and no data.

use std::ops::Range;

use super::automaton::Automaton;

/// A terminal or a non-terminal. Terminals come first, then the start symbol.
pub type Symbol = u32;

/// A simple sort, as an index into [`Scheme::sorts`].
pub type Sort = u32;

/// The sort of trees.
pub const TREE: Sort = 0;

/// The sort `argument -> result`; for [`TREE`] only the zero arity and order have a meaning.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrow {
    /// The sort of the first argument.
    pub argument: Sort,
    /// The sort after the first argument.
    pub result: Sort,
    /// How many arguments lead to a tree.
    pub arity: u32,
    /// How deeply arrows nest on the left.
    pub order: u32,
}

/// What is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    /// The rule's parameter in this slot.
    Parameter(u32),
    /// A terminal or a non-terminal.
    Symbol(Symbol),
}

/// An application of a head to zero or more slots.
#[derive(Clone, Debug)]
pub struct Node {
    /// What is applied.
    pub head: Head,
    /// A range of [`Scheme::arguments`].
    pub arguments: Range<u32>,
    /// Whether no argument is missing.
    pub is_tree: bool,
}

/// A symbol's name, sort and body. A terminal has no body.
#[derive(Clone, Debug)]
pub struct Rule {
    /// As written, or starting with `_` if the reader made the rule.
    pub name: Box<str>,
    /// The sort.
    pub sort: Sort,
    /// The number of parameters.
    pub arity: u32,
    /// A range of [`Scheme::nodes`].
    pub body: Range<u32>,
}

impl Rule {
    /// The number of slots.
    pub fn slots(&self) -> u32 {
        self.arity + self.body.len() as u32
    }
}

/// A recursion scheme.
#[derive(Clone, Debug, Default)]
pub struct Scheme {
    /// By symbol.
    pub rules: Vec<Rule>,
    /// The start symbol, which is also the number of terminals.
    pub start: Symbol,
    /// All bodies.
    pub nodes: Vec<Node>,
    /// The slots that applications take.
    pub arguments: Vec<u32>,
    /// By sort.
    pub sorts: Vec<Arrow>,
}

impl Scheme {
    /// The name of the terminal that chooses between two rules for one non-terminal.
    pub const CHOICE: &str = "_choice";

    /// The rule of `symbol`.
    #[inline]
    pub fn rule(&self, symbol: Symbol) -> &Rule {
        &self.rules[symbol as usize]
    }

    /// Whether `symbol` labels nodes of the tree.
    #[inline]
    pub fn is_terminal(&self, symbol: Symbol) -> bool {
        symbol < self.start
    }

    /// Every symbol.
    pub fn symbols(&self) -> Range<Symbol> {
        0..self.rules.len() as Symbol
    }

    /// The applications of a rule, in the order of their slots.
    #[inline]
    pub fn body(&self, rule: &Rule) -> &[Node] {
        &self.nodes[rule.body.start as usize..rule.body.end as usize]
    }

    /// The application in a slot that is not a parameter's.
    #[inline]
    pub fn node(&self, rule: &Rule, slot: u32) -> &Node {
        &self.nodes[(rule.body.start + slot - rule.arity) as usize]
    }

    /// The slots to which `node` applies its head.
    #[inline]
    pub fn arguments(&self, node: &Node) -> &[u32] {
        &self.arguments[node.arguments.start as usize..node.arguments.end as usize]
    }

    /// The sorts of the arguments that `sort` takes.
    pub fn argument_sorts(&self, mut sort: Sort) -> impl Iterator<Item = Sort> {
        std::iter::from_fn(move || {
            let arrow = self.sorts[sort as usize];
            (std::mem::replace(&mut sort, arrow.result) != TREE).then_some(arrow.argument)
        })
    }

    /// The highest order of a non-terminal.
    pub fn order(&self) -> u32 {
        let orders = self.rules[self.start as usize..].iter();
        orders.map(|rule| self.sorts[rule.sort as usize].order).max().unwrap_or(0)
    }
}

/// The question: does the automaton accept the tree of the scheme?
#[derive(Clone, Debug)]
pub struct Problem {
    /// What generates the tree.
    pub scheme: Scheme,
    /// What reads it.
    pub automaton: Automaton,
    /// The number of rules as written, counting each `_fun` as one.
    pub written_rules: usize,
    /// The number of names and numerals in their bodies.
    pub written_size: usize,
}
