//! Finds the constraints that only give a latch its type, as those of an enumeration do.
//!
//! Such a constraint has memory, but cuts no run short: it holds of 0, which a latch outside a
//! slice starts with, and of every value that is ever written.

use crate::collections::{Map, Set};
use crate::system::System;
use crate::term::{Op, Rational, Relation, Term, TermStore};

/// What a comparison with a constant says of a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bound<'a> {
    limit: &'a Rational,
    is_lower: bool,
}

impl<'a> Bound<'a> {
    /// The term that `literal` bounds, if it is a bound.
    fn of(terms: &'a TermStore, literal: Term) -> Option<(Term, Bound<'a>)> {
        (terms.op(literal) == Op::Compare(Relation::AtMost)).then(|| {
            let bound = Bound { limit: &terms.numbers(literal)[0], is_lower: literal.is_negated() };
            (terms.args(literal)[0], bound)
        })
    }

    fn admits(self, number: &Rational) -> bool {
        (number <= self.limit) != self.is_lower
    }
}

/// The positions of the bounds on latches among the constraints, if all of them are typings.
/// Each may rest on the others, so if one is not, none counts.
pub fn typings(system: &System) -> Set<usize> {
    let terms = &system.terms;
    let bounds: Vec<_> = system.constraints.iter().map(|own| Bound::of(terms, own.holds)).collect();
    let stated: Set<(Term, Bound)> = bounds.iter().flatten().copied().collect();
    let nexts: Map<Term, Term> = system.latches.iter().map(|own| (own.state, own.next)).collect();
    let mut found = Set::default();
    let mut seen = Set::default();
    for (position, &entry) in bounds.iter().enumerate() {
        let Some((latch, bound)) = entry else { continue };
        let Some(&next) = nexts.get(&latch) else { continue };
        let mut pending = vec![next];
        while let Some(written) = pending.pop() {
            let is_within = match (terms.op(written), terms.args(written)) {
                (Op::Ite, &[_, a, b]) => {
                    pending.extend([a, b].into_iter().filter(|&own| seen.insert((own, bound))));
                    true
                }
                (Op::Variable(_), _) => stated.contains(&(written, bound)),
                _ => terms.as_constant(written).is_some_and(|number| bound.admits(number)),
            };
            if !is_within || !bound.admits(&Rational::ZERO) {
                return Set::default();
            }
        }
        found.insert(position);
    }
    found
}
