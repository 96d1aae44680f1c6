//! From a temporal property to one condition that holds infinitely often exactly on the fair runs
//! that violate it (Kesten, Pnueli and Raviv, ICALP 1998).
//!
//! A past operator remembers its last value. A future operator guesses its next value, and a
//! constraint checks the guess a step later; an eventuality must not be put off for ever.

use super::logic::{Node, Sort, TRUE};
use super::system::System;
use crate::ltl::{self, Binary, Formula, Unary};

struct Tableau<'a> {
    system: &'a mut System,
    latches: usize,
    inputs: usize,
    fairness: Vec<Node>,
}

/// Extends `system`, and gives the condition of an *accepting* step.
pub fn accepting(
    system: &mut System,
    formula: &Formula,
    atoms: &[Node],
    fairness: &[Node],
) -> Node {
    let mut this = Tableau { system, latches: 0, inputs: 0, fairness: Vec::new() };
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
            Unary::Next => {
                let guess = self.guess();
                self.check_guess(guess, a);
                return guess;
            }
            Unary::Eventually => return self.until(TRUE, a),
            Unary::Yesterday => return self.yesterday(a),
            Unary::Once => return self.since(TRUE, a),
            Unary::Not => a,
            Unary::Always => self.until(TRUE, not_a),
            Unary::WeakYesterday => self.yesterday(not_a),
            Unary::Historically => self.since(TRUE, not_a),
        };
        self.system.logic.not(opposite)
    }

    fn binary(&mut self, operator: Binary, a: Node, b: Node) -> Node {
        let logic = &mut self.system.logic;
        let [not_a, not_b] = [a, b].map(|operand| logic.not(operand));
        let neither = logic.all([not_a, not_b]);
        let opposite = match operator {
            Binary::And => return logic.all([a, b]),
            Binary::Until => return self.until(a, b),
            Binary::Since => return self.since(a, b),
            Binary::Or => neither,
            Binary::Implies => logic.without(a, b),
            Binary::Xor => logic.equal(a, b),
            Binary::WeakUntil => self.until(not_b, neither),
            Binary::Release => self.until(not_a, not_b),
            Binary::Triggered => self.since(not_a, not_b),
        };
        self.system.logic.not(opposite)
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
