//! From a temporal property to one condition that holds infinitely often exactly on the fair runs
//! that violate it (Kesten, Pnueli and Raviv, ICALP 1998).
//!
//! A past operator remembers its last value. A future operator guesses its next value, and a
//! constraint checks the guess a step later; an eventuality must not be put off for ever.
//!
//! A certificate may say that a node needs the same memory as an earlier one. It then gets none of
//! its own, and that their operands are equal becomes an obligation.

use std::collections::BTreeMap;

use super::logic::{Node, Sort, TRUE};
use super::system::System;
use crate::collections::Map;
use crate::ltl::{self, Binary, Formula, Unary};

/// The operators that need a latch. The others are their duals.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Memory {
    Next,
    Until,
    Yesterday,
    Since,
}

struct Latched {
    memory: Memory,
    operands: [Node; 2],
    truth: Node,
}

struct Tableau<'a> {
    system: &'a mut System,
    sharing: Sharing<'a>,
    latches: usize,
    inputs: usize,
    fairness: Vec<Node>,
    /// The name of the node that is being added, and the earlier ones that have a latch.
    node: String,
    latched: Map<String, Latched>,
}

/// Which nodes are said to share a memory, and where to put what has to be valid if they do.
pub struct Sharing<'a> {
    pub same: &'a BTreeMap<String, String>,
    pub agreements: &'a mut Vec<Node>,
}

/// What a certificate calls the node at this position of a formula.
pub fn node_name(position: usize) -> String {
    format!("tableau node {position}")
}

/// Extends `system`, and gives the condition of an *accepting* step.
pub fn accepting(
    system: &mut System,
    formula: &Formula,
    atoms: &[Node],
    fairness: &[Node],
    sharing: Sharing,
) -> Node {
    let (own, node, latched) = Default::default();
    let mut this = Tableau { system, sharing, latches: 0, inputs: 0, fairness: own, node, latched };
    match formula.nodes()[..] {
        [
            ltl::Node::Atom(atom),
            ltl::Node::Unary(Unary::Always, 0),
            ltl::Node::Unary(Unary::Eventually, 1),
        ] => {
            this.fairness.push(this.system.logic.not(atoms[atom]));
        }
        _ => this.deny(formula, atoms),
    }
    let conditions = [&this.fairness, fairness].concat();
    if conditions.len() <= 1 {
        return this.system.logic.all(conditions);
    }
    // Each condition is remembered until all have been met.
    let (latches, met): (Vec<Node>, Vec<Node>) = (conditions.iter())
        .map(|&condition| {
            let (latch, seen) = this.flag();
            (latch, this.system.logic.any([seen, condition]))
        })
        .unzip();
    let all_met = system.logic.all(met.clone());
    for (latch, met) in latches.into_iter().zip(met) {
        system.next.insert(latch, system.logic.without(met, all_met));
    }
    all_met
}

impl Tableau<'_> {
    fn deny(&mut self, formula: &Formula, atoms: &[Node]) {
        let mut truths: Vec<Node> = Vec::new();
        for node in formula.nodes() {
            self.node = node_name(truths.len());
            truths.push(match *node {
                ltl::Node::Atom(atom) => atoms[atom],
                ltl::Node::Unary(operator, a) => self.unary(operator, truths[a]),
                ltl::Node::Binary(operator, a, b) => self.binary(operator, truths[a], truths[b]),
            });
        }
        let System { logic, first, constraints, .. } = self.system;
        let fails = logic.not(truths.last().copied().unwrap_or(TRUE));
        constraints.push(logic.implies(*first, fails));
    }

    fn unary(&mut self, operator: Unary, a: Node) -> Node {
        let not_a = self.system.logic.not(a);
        let opposite = match operator {
            Unary::Next => return self.latched(Memory::Next, TRUE, a),
            Unary::Eventually => return self.latched(Memory::Until, TRUE, a),
            Unary::Yesterday => return self.latched(Memory::Yesterday, TRUE, a),
            Unary::Once => return self.latched(Memory::Since, TRUE, a),
            Unary::Not => a,
            Unary::Always => self.latched(Memory::Until, TRUE, not_a),
            Unary::WeakYesterday => self.latched(Memory::Yesterday, TRUE, not_a),
            Unary::Historically => self.latched(Memory::Since, TRUE, not_a),
        };
        self.system.logic.not(opposite)
    }

    fn binary(&mut self, operator: Binary, a: Node, b: Node) -> Node {
        let logic = &mut self.system.logic;
        let [not_a, not_b] = [a, b].map(|operand| logic.not(operand));
        let neither = logic.all([not_a, not_b]);
        let opposite = match operator {
            Binary::And => return logic.all([a, b]),
            Binary::Until => return self.latched(Memory::Until, a, b),
            Binary::Since => return self.latched(Memory::Since, a, b),
            Binary::Or => neither,
            Binary::Implies => logic.without(a, b),
            Binary::Xor => logic.equal(a, b),
            Binary::WeakUntil => self.latched(Memory::Until, not_b, neither),
            Binary::Release => self.latched(Memory::Until, not_a, not_b),
            Binary::Triggered => self.latched(Memory::Since, not_a, not_b),
        };
        self.system.logic.not(opposite)
    }

    /// The truth of `a memory b`, or of `memory b`.
    fn latched(&mut self, memory: Memory, a: Node, b: Node) -> Node {
        let earlier = self.sharing.same.get(&self.node).and_then(|name| self.latched.get(name));
        if let Some(earlier) = earlier.filter(|earlier| earlier.memory == memory) {
            for (own, other) in [a, b].into_iter().zip(earlier.operands) {
                self.sharing.agreements.push(self.system.logic.equal(own, other));
            }
            return earlier.truth;
        }
        let truth = match memory {
            Memory::Next => {
                let guess = self.guess();
                self.check_guess(guess, b);
                guess
            }
            Memory::Until => self.until(a, b),
            Memory::Yesterday => self.yesterday(b),
            Memory::Since => self.since(a, b),
        };
        self.latched.insert(self.node.clone(), Latched { memory, operands: [a, b], truth });
        truth
    }

    fn until(&mut self, a: Node, b: Node) -> Node {
        let later = self.guess();
        let pending = self.system.logic.all([a, later]);
        let truth = self.system.logic.any([b, pending]);
        self.check_guess(later, truth);
        self.fairness.push(self.system.logic.implies(truth, b));
        truth
    }

    fn since(&mut self, a: Node, b: Node) -> Node {
        let (latch, earlier) = self.flag();
        let continued = self.system.logic.all([a, earlier]);
        let truth = self.system.logic.any([b, continued]);
        self.system.next.insert(latch, truth);
        truth
    }

    fn yesterday(&mut self, a: Node) -> Node {
        let (latch, value) = self.flag();
        self.system.next.insert(latch, a);
        value
    }

    fn check_guess(&mut self, guess: Node, truth: Node) {
        let promised = self.yesterday(guess);
        let System { logic, first, constraints, .. } = self.system;
        let kept = logic.equal(promised, truth);
        constraints.push(logic.any([*first, kept]));
    }

    fn flag(&mut self) -> (Node, Node) {
        self.latches += 1;
        self.system.flag(format!("tableau latch {}", self.latches))
    }

    fn guess(&mut self) -> Node {
        self.inputs += 1;
        self.system.variable(format!("tableau input {}", self.inputs), Sort::Bool)
    }
}
