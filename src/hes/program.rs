//! A well-sorted hierarchical equation system: higher-order fixpoint logic over the integers
//! (Kobayashi, Tsukada and Watanabe, ESOP 2018). This file is trusted.
//!
//! Each rule defines a predicate as a greatest or a least fixpoint, and an earlier rule is further
//! out. Read as a game, the prover moves at `\/` and `∃`, and the refuter at `/\` and `∀`.
//!
//! Invariants: a node's parts are older than it. A rule's body is closed, with a lambda for each
//! parameter. No function gives an integer, and every divisor is a numeral other than 0.

use std::ops::Not;

use crate::collections::components;
use crate::source::Span;
use crate::term::Rational;

pub type NodeId = usize;
pub type VariableId = usize;
pub type RuleId = usize;
pub type SortId = usize;

pub const INTEGER: SortId = 0;
pub const PROPOSITION: SortId = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Integer,
    Proposition,
    Arrow { argument: SortId, result: SortId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Player {
    Prover,
    Refuter,
}

impl Not for Player {
    type Output = Player;

    fn not(self) -> Player {
        if self == Player::Prover { Player::Refuter } else { Player::Prover }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Rounds towards zero.
    Divide,
    /// Has the sign of the dividend.
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Number(Rational),
    Truth(bool),
    Variable(VariableId),
    Rule(RuleId),
    Arithmetic(Operator, NodeId, NodeId),
    Compare(Comparison, NodeId, NodeId),
    /// This player picks one of the parts.
    Junction(Player, Vec<NodeId>),
    /// This player picks an integer.
    Quantifier(Player, VariableId, NodeId),
    Lambda(VariableId, NodeId),
    Apply(NodeId, Vec<NodeId>),
}

impl Node {
    /// The nodes that it is made of, from the left.
    pub fn parts(&self) -> Vec<NodeId> {
        match self {
            Node::Number(_) | Node::Truth(_) | Node::Variable(_) | Node::Rule(_) => Vec::new(),
            &Node::Arithmetic(_, left, right) | &Node::Compare(_, left, right) => vec![left, right],
            Node::Junction(_, parts) => parts.clone(),
            &Node::Quantifier(_, _, body) | &Node::Lambda(_, body) => vec![body],
            Node::Apply(head, arguments) => [&[*head], &arguments[..]].concat(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub sort: SortId,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub span: Span,
    /// Who wins if it is unfolded for ever: the prover for a greatest fixpoint.
    pub favours: Player,
    pub body: NodeId,
    pub sort: SortId,
    /// Rules that depend on each other have the same number.
    pub component: usize,
    /// How often the kind of fixpoint changes in its component, up to this rule.
    pub level: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub rules: Vec<Rule>,
    pub nodes: Vec<Node>,
    /// By node.
    pub spans: Vec<Span>,
    /// By node: whether it is a proposition made of comparisons and constants alone.
    pub is_constraint: Vec<bool>,
    pub variables: Vec<Variable>,
    pub sorts: Vec<Sort>,
    /// The closed proposition that is asked.
    pub goal: NodeId,
}

impl Program {
    pub fn add(&mut self, node: Node, span: Span) -> NodeId {
        debug_assert!(node.parts().iter().all(|&part| part < self.nodes.len()));
        self.is_constraint.push(match &node {
            Node::Truth(_) | Node::Compare(..) => true,
            Node::Junction(_, parts) => parts.iter().all(|&part| self.is_constraint[part]),
            _ => false,
        });
        self.nodes.push(node);
        self.spans.push(span);
        self.nodes.len() - 1
    }

    /// A new variable, which is an integer until sorts are inferred.
    pub fn declare(&mut self, name: &str) -> VariableId {
        self.variables.push(Variable { name: name.to_owned(), sort: INTEGER });
        self.variables.len() - 1
    }

    pub fn is_integer(&self, node: NodeId) -> bool {
        match self.nodes[node] {
            Node::Number(_) | Node::Arithmetic(..) => true,
            Node::Variable(variable) => self.variables[variable].sort == INTEGER,
            _ => false,
        }
    }

    /// The sorts of all the arguments that `sort` takes.
    pub fn argument_sorts(&self, mut sort: SortId) -> Vec<SortId> {
        let mut arguments = Vec::new();
        while let Sort::Arrow { argument, result } = self.sorts[sort] {
            arguments.push(argument);
            sort = result;
        }
        arguments
    }

    /// The variables of the lambdas with which `node` begins, and what follows them.
    pub fn parameters(&self, mut node: NodeId) -> (Vec<VariableId>, NodeId) {
        let mut parameters = Vec::new();
        while let Node::Lambda(variable, body) = self.nodes[node] {
            parameters.push(variable);
            node = body;
        }
        (parameters, node)
    }

    /// `root` and all that it is made of, in the order of the text.
    pub fn below(&self, root: NodeId) -> impl Iterator<Item = NodeId> {
        let mut pending = vec![root];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self.nodes[node].parts().into_iter().rev());
            Some(node)
        })
    }

    /// By rule: the rules that its body mentions.
    pub fn references(&self) -> Vec<Vec<RuleId>> {
        let as_rule = |node: NodeId| match self.nodes[node] {
            Node::Rule(rule) => Some(rule),
            _ => None,
        };
        self.rules.iter().map(|rule| self.below(rule.body).filter_map(as_rule).collect()).collect()
    }

    /// Fills in the component and the level of each rule.
    pub fn stratify(&mut self) {
        let numbers = components(self.references());
        let mut latest: Vec<Option<(Player, usize)>> = vec![None; self.rules.len()];
        for (rule, component) in self.rules.iter_mut().zip(numbers) {
            let (favours, level) = latest[component].unwrap_or((rule.favours, 0));
            rule.component = component;
            rule.level = level + usize::from(favours != rule.favours);
            latest[component] = Some((rule.favours, rule.level));
        }
    }

    /// The system whose goal holds exactly if this one's does not.
    pub fn negation(&self) -> Program {
        let mut dual = self.clone();
        dual.rules.iter_mut().for_each(|rule| rule.favours = !rule.favours);
        for node in &mut dual.nodes {
            match node {
                Node::Truth(truth) => *truth = !*truth,
                Node::Junction(player, _) | Node::Quantifier(player, ..) => *player = !*player,
                Node::Compare(comparison, left, right) => {
                    std::mem::swap(left, right);
                    *comparison = match comparison {
                        Comparison::Equal => Comparison::Unequal,
                        Comparison::Unequal => Comparison::Equal,
                        Comparison::Less => Comparison::AtMost,
                        Comparison::AtMost => Comparison::Less,
                    };
                }
                _ => {}
            }
        }
        dual
    }
}

/// Chains of bindings from variables to values, all in one vector.
pub struct Environments<T> {
    frames: Vec<Frame<T>>,
}

/// A chain, by its innermost binding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Environment(Option<usize>);

struct Frame<T> {
    variable: VariableId,
    value: T,
    outer: Environment,
}

impl<T> Default for Environments<T> {
    fn default() -> Self {
        Environments { frames: Vec::new() }
    }
}

impl<T> Environments<T> {
    pub fn bind(&mut self, outer: Environment, variable: VariableId, value: T) -> Environment {
        self.frames.push(Frame { variable, value, outer });
        Environment(Some(self.frames.len() - 1))
    }

    pub fn find(&self, mut environment: Environment, variable: VariableId) -> Option<&T> {
        loop {
            let frame = &self.frames[environment.0?];
            if frame.variable == variable {
                return Some(&frame.value);
            }
            environment = frame.outer;
        }
    }

    /// How many bindings have been made.
    pub fn count(&self) -> usize {
        self.frames.len()
    }

    /// Forgets all bindings but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.frames.truncate(count);
    }
}
