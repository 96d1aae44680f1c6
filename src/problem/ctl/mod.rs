//! Computation tree logic under fairness (Clarke, Emerson and Sistla, TOPLAS 1986), with the
//! bounded operators and the distances of real-time CTL (Emerson, Mok, Sistla and Srinivasan, 1992).
//!
//! A state is *fair* if a fair infinite path starts in it. Quantifiers range over fair paths, and a
//! formula holds if it does in every fair initial state. All of that is spelt out here, with four
//! existential operators on the bare graph of states.
//!
//! A formula is a list of distinct nodes in which operands come first. Atoms are numbered.

mod answers;
mod evidence;
mod linear;

pub use answers::{Answer, Requirement};
pub use evidence::{Choices, Descent, Evidence, Link, Prover, Reason};

use crate::collections::Map;
use crate::ltl::Window;

/// One operator. Operands are positions of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    True,
    Atom(usize),
    Not(usize),
    And(usize, usize),
    /// It holds in some successor.
    Next(usize),
    /// Some finite path leads to the second, through states of the first.
    Until(usize, usize),
    /// It holds all along some fair infinite path.
    Always(usize),
    /// It holds all along some infinite path, fair or not.
    Forever(usize),
}

impl Node {
    pub fn operands(self) -> Vec<usize> {
        match self {
            Node::True | Node::Atom(_) => Vec::new(),
            Node::Not(a) | Node::Next(a) | Node::Always(a) | Node::Forever(a) => vec![a],
            Node::And(a, b) | Node::Until(a, b) => vec![a, b],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    Exists,
    All,
}

impl Quantifier {
    fn dual(self) -> Quantifier {
        if self == Quantifier::All { Quantifier::Exists } else { Quantifier::All }
    }
}

/// What is asked about some nodes of a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Holds(usize),
    /// The fewest steps from a reachable state of `from` to one of `to`.
    Shortest {
        from: usize,
        to: usize,
    },
    /// The most steps from a reachable state of `from` to the first one of `to`.
    Longest {
        from: usize,
        to: usize,
    },
}

/// The positions of the nodes that every formula starts with.
const TRUE: usize = 0;
pub const FALSE: usize = 1;
pub const FAIR: usize = 2;

#[derive(Clone, Debug)]
pub struct Formula {
    nodes: Vec<Node>,
    positions: Map<Node, usize>,
}

impl Default for Formula {
    fn default() -> Self {
        let nodes = vec![Node::True, Node::Not(TRUE), Node::Always(TRUE)];
        Formula { positions: nodes.iter().copied().zip(0..).collect(), nodes }
    }
}

impl Formula {
    /// The nodes, operands first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The position of `node`, which is added if it is new.
    pub fn push(&mut self, node: Node) -> usize {
        *self.positions.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub fn not(&mut self, a: usize) -> usize {
        if let Node::Not(opposite) = self.nodes[a] { opposite } else { self.push(Node::Not(a)) }
    }

    pub fn and(&mut self, a: usize, b: usize) -> usize {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, other) | (other, TRUE) => other,
            _ => self.push(Node::And(a, b)),
        }
    }

    pub fn implies(&mut self, a: usize, b: usize) -> usize {
        let not_b = self.not(b);
        let broken = self.and(a, not_b);
        self.not(broken)
    }

    pub fn or(&mut self, a: usize, b: usize) -> usize {
        let not_a = self.not(a);
        self.implies(not_a, b)
    }

    pub fn iff(&mut self, a: usize, b: usize) -> usize {
        let forwards = self.implies(a, b);
        let backwards = self.implies(b, a);
        self.and(forwards, backwards)
    }

    fn negated_if(&mut self, negate: bool, a: usize) -> usize {
        if negate { self.not(a) } else { a }
    }

    pub fn next(&mut self, quantifier: Quantifier, a: usize) -> usize {
        let sought = self.negated_if(quantifier == Quantifier::All, a);
        let sought = self.and(sought, FAIR);
        let found = self.push(Node::Next(sought));
        self.negated_if(quantifier == Quantifier::All, found)
    }

    /// With a window, `b` holds at a step within it, and `a` at every step before that.
    pub fn until(
        &mut self,
        quantifier: Quantifier,
        window: Option<Window>,
        a: usize,
        b: usize,
    ) -> usize {
        match (quantifier, window) {
            (_, Some(Window { near, far })) => (0..far).rev().fold(b, |rest, distance| {
                let later = self.next(quantifier, rest);
                let waits = self.and(a, later);
                if distance < near { waits } else { self.or(b, waits) }
            }),
            (Quantifier::Exists, None) => match self.and(b, FAIR) {
                FALSE => FALSE,
                sought => self.push(Node::Until(a, sought)),
            },
            (Quantifier::All, None) => {
                let [not_a, not_b] = [a, b].map(|operand| self.not(operand));
                let neither = self.and(not_a, not_b);
                let breaks_off = self.until(Quantifier::Exists, None, not_b, neither);
                let never_ends = self.push(Node::Always(not_b));
                let fails = self.or(breaks_off, never_ends);
                self.not(fails)
            }
        }
    }

    pub fn eventually(
        &mut self,
        quantifier: Quantifier,
        window: Option<Window>,
        a: usize,
    ) -> usize {
        self.until(quantifier, window, TRUE, a)
    }

    pub fn always(&mut self, quantifier: Quantifier, window: Option<Window>, a: usize) -> usize {
        let not_a = self.not(a);
        let fails = self.eventually(quantifier.dual(), window, not_a);
        self.not(fails)
    }

    /// The positions of the nodes that `root` is made of, operands first.
    pub fn cone(&self, root: usize) -> Vec<usize> {
        let mut is_needed = vec![false; root + 1];
        is_needed[root] = true;
        for position in (0..=root).rev() {
            if is_needed[position] {
                self.nodes[position].operands().into_iter().for_each(|own| is_needed[own] = true);
            }
        }
        (0..=root).filter(|&position| is_needed[position]).collect()
    }
}
