//! The values of if-then-elses whose leaves are all integer constants, such as modes.
//!
//! Comparing one with a constant that it cannot take is false at once, which spares lifting the
//! comparison through every branch.

use crate::collections::Map;
use crate::term::{Op, Relation, Term, TermStore};

const WORDS: usize = 8;

/// A superset of the values: a range, and their residues modulo the number of bits.
#[derive(Clone, Copy)]
struct Values {
    least: i64,
    greatest: i64,
    residues: [u64; WORDS],
}

impl Values {
    fn single(value: i64) -> Values {
        let mut residues = [0; WORDS];
        residues[(value >> 6) as usize % WORDS] = 1 << (value & 63);
        Values { least: value, greatest: value, residues }
    }

    fn union(self, other: Values) -> Values {
        Values {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
            residues: std::array::from_fn(|word| self.residues[word] | other.residues[word]),
        }
    }
}

/// By if-then-else: its values, or `None` if a leaf is no constant.
#[derive(Default)]
pub struct Outcomes(Map<Term, Option<Values>>);

impl Outcomes {
    /// The truth of a comparison or its negation, if the values of its left side settle it.
    pub fn decide(&mut self, terms: &TermStore, literal: Term) -> Option<bool> {
        let Op::Compare(relation) = terms.op(literal) else { return None };
        let bound = terms.numbers(literal)[0].to_i64()?;
        let values = self.of(terms, terms.args(literal)[0])?;
        let truth = match relation {
            Relation::Equal => {
                let wider = values.union(Values::single(bound));
                let is_possible = wider.residues == values.residues
                    && (values.least..=values.greatest).contains(&bound);
                (!is_possible).then_some(false)
            }
            _ => {
                let [low, high] = [values.least, values.greatest]
                    .map(|v| relation.holds(&v.into(), &bound.into()));
                (low == high).then_some(low)
            }
        };
        Some(truth? != literal.is_negated())
    }

    fn of(&mut self, terms: &TermStore, root: Term) -> Option<Values> {
        let mut pending = Vec::new();
        let mut term = root;
        loop {
            if let Some(values) = self.known(terms, term) {
                let Some(user) = pending.pop() else { return values };
                term = user;
                continue;
            }
            let branches = &terms.args(term)[1..];
            match [0, 1].map(|side| self.known(terms, branches[side])) {
                [Some(a), Some(b)] => _ = self.0.insert(term, a.zip(b).map(|(a, b)| a.union(b))),
                [first, _] => pending
                    .push(std::mem::replace(&mut term, branches[usize::from(first.is_some())])),
            }
        }
    }

    /// The entry for `term`, unless it is an if-then-else that has none yet.
    fn known(&self, terms: &TermStore, term: Term) -> Option<Option<Values>> {
        match terms.op(term) {
            Op::Ite => self.0.get(&term).copied(),
            _ => Some(terms.as_constant(term).and_then(|value| value.to_i64()).map(Values::single)),
        }
    }
}
