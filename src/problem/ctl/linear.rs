//! The formulas of CTL that say the same as they do in LTL without their quantifiers (compare
//! Maidl, FOCS 2000).
//!
//! One path witnesses an existential formula if no conjunction and no loop has a temporal operator
//! on both sides: `E (p & f)` is `p & E f`, `E X f` is `EX E f`, and `E (p U f)` is `E [p U E f]`.

use super::{FAIR, Formula, Node, Quantifier, TRUE};
use crate::ltl::{self, Binary, Unary};

/// In which ways a node equals its linear reading `f`, at a fair state.
#[derive(Clone, Copy)]
struct Reading {
    /// It has no temporal operator.
    is_present: bool,
    /// It is `E f`.
    is_existential: bool,
    /// It is `A f`.
    is_universal: bool,
}

const PRESENT: Reading = Reading { is_present: true, is_existential: true, is_universal: true };

fn path(is_existential: bool) -> Reading {
    Reading { is_present: false, is_existential, is_universal: false }
}

/// A formula of LTL, as two nodes of CTL.
struct Quantified {
    exists: usize,
    all: usize,
}

impl Quantified {
    fn under(&self, quantifier: Quantifier) -> usize {
        if quantifier == Quantifier::All { self.all } else { self.exists }
    }
}

impl Formula {
    fn reading(&self, root: usize) -> Reading {
        let mut readings: Vec<Reading> = Vec::new();
        for (position, node) in self.nodes[..=root].iter().enumerate() {
            readings.push(match *node {
                _ if position == FAIR => PRESENT,
                Node::True | Node::Atom(_) => PRESENT,
                Node::Not(a) => {
                    let Reading { is_present, is_existential, is_universal } = readings[a];
                    Reading {
                        is_present,
                        is_existential: is_universal,
                        is_universal: is_existential,
                    }
                }
                Node::And(a, b) => {
                    let [a, b] = [readings[a], readings[b]];
                    Reading {
                        is_present: a.is_present && b.is_present,
                        is_existential: (a.is_present && b.is_existential)
                            || (a.is_existential && b.is_present),
                        is_universal: a.is_universal && b.is_universal,
                    }
                }
                Node::Next(a) => path(readings[a].is_existential),
                Node::Until(a, b) => path(readings[a].is_present && readings[b].is_existential),
                Node::Always(a) => path(readings[a].is_present),
                Node::Forever(_) => path(false),
            });
        }
        readings[root]
    }

    /// A formula over the same atoms that holds of every fair run exactly if `root` holds.
    pub fn as_linear(&self, root: usize) -> Option<ltl::Formula> {
        if !self.reading(root).is_universal {
            return None;
        }
        let mut linear = ltl::Formula::default();
        let atom = linear.push(ltl::Node::Atom(0));
        let truth = linear.push(ltl::Node::Binary(Binary::Implies, atom, atom));
        let mut images = vec![truth; root + 1];
        for position in self.cone(root).into_iter().filter(|&position| position != FAIR) {
            images[position] = linear.push(match self.nodes[position] {
                Node::True => continue,
                Node::Atom(atom) => ltl::Node::Atom(atom),
                Node::Not(a) => ltl::Node::Unary(Unary::Not, images[a]),
                Node::And(a, b) => ltl::Node::Binary(Binary::And, images[a], images[b]),
                Node::Next(a) => ltl::Node::Unary(Unary::Next, images[a]),
                Node::Until(TRUE, b) => ltl::Node::Unary(Unary::Eventually, images[b]),
                Node::Until(a, b) => ltl::Node::Binary(Binary::Until, images[a], images[b]),
                Node::Always(a) | Node::Forever(a) => ltl::Node::Unary(Unary::Always, images[a]),
            });
        }
        linear.push(ltl::Node::Binary(Binary::And, images[root], images[root]));
        Some(linear)
    }

    /// Adds a node that holds exactly if `linear` does of every fair run, if quantifying each of
    /// its operators gives one. Without its quantifiers the node is `linear` again, so
    /// [`Formula::reading`] decides that.
    pub fn push_linear(&mut self, linear: &ltl::Formula) -> Option<usize> {
        let mut images: Vec<Quantified> = Vec::new();
        for &node in linear.nodes() {
            let exists = self.quantify(node, Quantifier::Exists, &images)?;
            images.push(Quantified { exists, all: self.quantify(node, Quantifier::All, &images)? });
        }
        images.last().map(|whole| whole.all).filter(|&root| self.reading(root).is_universal)
    }

    /// `node` with `quantifier` on every temporal operator, and its dual under a negation.
    fn quantify(
        &mut self,
        node: ltl::Node,
        quantifier: Quantifier,
        images: &[Quantified],
    ) -> Option<usize> {
        let same = |operand: usize| images[operand].under(quantifier);
        let dual = |operand: usize| images[operand].under(quantifier.dual());
        Some(match node {
            ltl::Node::Atom(atom) => self.push(Node::Atom(atom)),
            ltl::Node::Unary(Unary::Not, a) => self.not(dual(a)),
            ltl::Node::Unary(Unary::Next, a) => self.next(quantifier, same(a)),
            ltl::Node::Unary(Unary::Eventually, a) => self.eventually(quantifier, None, same(a)),
            ltl::Node::Unary(Unary::Always, a) => self.always(quantifier, None, same(a)),
            ltl::Node::Binary(Binary::And, a, b) => self.and(same(a), same(b)),
            ltl::Node::Binary(Binary::Or, a, b) => self.or(same(a), same(b)),
            ltl::Node::Binary(Binary::Implies, a, b) => self.implies(dual(a), same(b)),
            ltl::Node::Binary(Binary::Until, a, b) => {
                self.until(quantifier, None, same(a), same(b))
            }
            ltl::Node::Binary(Binary::Release, a, b) => {
                let [not_a, not_b] = [a, b].map(|operand| self.not(same(operand)));
                let breaks = self.until(quantifier.dual(), None, not_a, not_b);
                self.not(breaks)
            }
            _ => return None,
        })
    }
}
