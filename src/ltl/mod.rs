//! Linear temporal logic with past operators, over infinite runs.
//!
//! A formula is a list of nodes in which operands come first, so nothing recurses on its depth.
//! Atoms are numbered; whoever builds the formula says what they stand for.

mod bounded;
mod lasso;
mod tableau;
mod timed;

pub use bounded::Window;
pub use lasso::Lasso;
pub use tableau::{Shared, Tableau};
pub use timed::{Core, Interval, Part, Timed};

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Not,
    /// At the next step.
    Next,
    /// Now or at some later step.
    Eventually,
    /// Now and at every later step.
    Always,
    /// At the previous step; false at the first.
    Yesterday,
    /// At the previous step; true at the first.
    WeakYesterday,
    /// Now or at some earlier step.
    Once,
    /// Now and at every earlier step.
    Historically,
}

/// An operator with two operands, `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    And,
    Or,
    Implies,
    Xor,
    /// `b` holds eventually, and `a` at every step before that.
    Until,
    /// `a` holds at every step before the first `b`, which need not come.
    WeakUntil,
    /// `b` holds up to and including the first `a`, which need not come.
    Release,
    /// `b` has held, and `a` at every step after that.
    Since,
    /// `b` has held from the last `a` on, or always.
    Triggered,
}

/// One operator of a formula. Operands are positions of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Atom(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
}

/// A temporal formula. The last node is the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Formula {
    nodes: Vec<Node>,
}

impl Formula {
    /// Adds a node, and returns its position.
    pub fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The nodes, operands first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// `F G atom`: from some step on, the atom holds for ever.
    pub fn eventually_always(atom: usize) -> Formula {
        Formula {
            nodes: vec![
                Node::Atom(atom),
                Node::Unary(Unary::Always, 0),
                Node::Unary(Unary::Eventually, 1),
            ],
        }
    }

    /// A formula of `size` nodes over so many atoms, for property tests.
    #[cfg(test)]
    pub fn random(random: &mut crate::random::Random, atoms: usize, size: usize) -> Formula {
        use {Binary::*, Unary::*};
        let mut formula = Formula { nodes: (0..atoms).map(Node::Atom).collect() };
        for last in atoms - 1..atoms - 1 + size {
            let node = if random.chance(60) {
                let operators = [
                    Not,
                    Next,
                    Eventually,
                    Always,
                    Eventually,
                    Always,
                    Yesterday,
                    WeakYesterday,
                    Once,
                    Historically,
                ];
                Node::Unary(*random.pick(&operators), last)
            } else {
                let operator = *random
                    .pick(&[And, Or, Implies, Xor, Until, WeakUntil, Release, Since, Triggered]);
                match random.below(last + 1) {
                    other if random.chance(50) => Node::Binary(operator, last, other),
                    other => Node::Binary(operator, other, last),
                }
            };
            formula.push(node);
        }
        formula
    }
}
