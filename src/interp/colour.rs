//! Which parts of a sequence may speak of a term.
//!
//! A symbol belongs to every part from the first that uses it to the last, and a term to the
//! parts that have all its symbols. A term that belongs to no part is mixed.

use crate::collections::Map;
use crate::term::{Function, Op, Term, TermStore};

/// A range of parts, empty if `first > last`.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    pub first: usize,
    pub last: usize,
}

impl Parts {
    /// The parts in both ranges.
    pub fn meet(self, other: Parts) -> Parts {
        Parts { first: self.first.max(other.first), last: self.last.min(other.last) }
    }

    /// Whether there is no part.
    pub fn is_empty(self) -> bool {
        self.first > self.last
    }

    /// Whether both sides of the cut after part `cut` are in the range.
    pub fn spans(self, cut: usize) -> bool {
        self.first <= cut && cut < self.last
    }
}

/// The ranges of the terms met so far.
pub struct Colouring {
    pub all: Parts,
    nodes: Map<Term, Parts>,
    functions: Map<Function, Parts>,
}

impl Colouring {
    /// The colouring for a sequence of one formula or more.
    pub fn new(terms: &TermStore, parts: &[Term]) -> Self {
        let (mut nodes, mut functions) = (Map::default(), Map::default());
        for (position, &part) in parts.iter().enumerate() {
            let here = Parts { first: position, last: position };
            for node in terms.subterms([part]) {
                match terms.op(node) {
                    Op::Variable(_) => nodes.entry(node).or_insert(here).last = position,
                    Op::Apply(function) => {
                        functions.entry(function).or_insert(here).last = position
                    }
                    _ => {}
                }
            }
        }
        Colouring { all: Parts { first: 0, last: parts.len() - 1 }, nodes, functions }
    }

    /// The parts that may speak of `root`. None may speak of a symbol that none uses.
    pub fn of(&mut self, terms: &TermStore, root: Term) -> Parts {
        const NONE: Parts = Parts { first: usize::MAX, last: 0 };
        let mut pending = vec![root.positive()];
        while let Some(&node) = pending.last() {
            if self.nodes.contains_key(&node) {
                pending.pop();
                continue;
            }
            let mut parts = match terms.op(node) {
                Op::Variable(_) => NONE,
                Op::Apply(function) => self.functions.get(&function).copied().unwrap_or(NONE),
                _ => self.all,
            };
            let waiting = pending.len();
            for arg in terms.args(node).iter().map(|arg| arg.positive()) {
                match self.nodes.get(&arg) {
                    Some(&known) => parts = parts.meet(known),
                    None => pending.push(arg),
                }
            }
            if pending.len() == waiting {
                self.nodes.insert(node, parts);
            }
        }
        self.nodes[&root.positive()]
    }
}
