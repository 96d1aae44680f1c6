//! Lifts if-then-else out of comparisons: `ite(c, a, b) <= k` becomes `ite(c, a <= k, b <= k)`.
//!
//! Modes and counters then become Boolean structure, and need no simplex at all (Kim, Somenzi and
//! Jin, SAT 2009). Sums of several if-then-elses can make the result exponential, so an attempt
//! that meets too many different sums is given up, and the comparison stays as it is.

use super::outcomes::Outcomes;
use crate::collections::{Map, Set};
use crate::term::{Op, Term, TermStore};

/// New comparisons that lifting one comparison may create.
const MOST_SPLITS: usize = 3000;
/// New left sides with several operands that lifting one comparison may create.
const MOST_SUMS: usize = 40;

#[derive(Default)]
pub struct Lifter {
    /// By comparison, never negated.
    lifted: Map<Term, Term>,
    /// Left sides that were lifted before, and so cost nothing new in the simplex.
    known_sums: Set<Term>,
    /// Left sides on which an attempt was given up.
    hopeless: Set<Term>,
    outcomes: Outcomes,
    work: u64,
}

impl Lifter {
    /// The effort since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    /// A formula equivalent to the comparison `atom`. Its own comparisons lift to themselves.
    pub fn lift(&mut self, terms: &mut TermStore, atom: Term) -> Term {
        if let Some(result) = self.finished(terms, atom) {
            return result;
        }
        self.attempt(terms, atom).unwrap_or_else(|| {
            self.hopeless.insert(terms.args(atom)[0]);
            atom
        })
    }

    /// The result for a comparison or a constant, if it needs no more splitting.
    fn finished(&mut self, terms: &TermStore, formula: Term) -> Option<Term> {
        if let Some(result) = self.lifted.get(&formula.positive()) {
            return Some(result.negated_if(formula.is_negated()));
        }
        if let Some(truth) = self.outcomes.decide(terms, formula) {
            return Some(truth.into());
        }
        let splittable =
            |&left: &Term| newest_choice(terms, left).is_some() && !self.hopeless.contains(&left);
        (!terms.args(formula).first().is_some_and(splittable)).then_some(formula)
    }

    fn attempt(&mut self, terms: &mut TermStore, atom: Term) -> Option<Term> {
        let mut new_sums = Set::default();
        let mut done = Vec::new();
        let mut pending = vec![(atom, split(terms, atom)?)];
        while let Some(&(current, [condition, a, b])) = pending.last() {
            match (self.finished(terms, a), self.finished(terms, b)) {
                (Some(a), Some(b)) => {
                    self.lifted.insert(current, terms.ite(condition, a, b));
                    done.push(current);
                    pending.pop();
                    let is_new_sum =
                        |left: &Term| terms.op(*left) == Op::Sum && !self.known_sums.contains(left);
                    let sides = [current, a, b]
                        .into_iter()
                        .filter(|&t| matches!(terms.op(t), Op::Compare(_)));
                    new_sums.extend(sides.map(|side| terms.args(side)[0]).filter(is_new_sum));
                }
                (first, _) => {
                    let open = if first.is_none() { a } else { b }.positive();
                    self.work += 300;
                    pending.push((open, split(terms, open)?));
                }
            }
            if new_sums.len() > MOST_SUMS || done.len() + pending.len() > MOST_SPLITS {
                // Partial results would let the next attempt go further down the same way.
                for abandoned in done {
                    self.lifted.remove(&abandoned);
                }
                return None;
            }
        }
        self.known_sums.extend(new_sums);
        self.lifted.get(&atom).copied()
    }
}

/// The newest if-then-else among the operands of a comparison's left side.
fn newest_choice(terms: &TermStore, left: Term) -> Option<Term> {
    match terms.op(left) {
        Op::Ite => Some(left),
        Op::Sum => terms.args(left).iter().copied().rfind(|&arg| terms.op(arg) == Op::Ite),
        _ => None,
    }
}

/// The condition of the newest choice in `atom`, and the comparison where it holds and where not.
fn split(terms: &mut TermStore, atom: Term) -> Option<[Term; 3]> {
    let (Op::Compare(relation), left) = (terms.op(atom), terms.args(atom)[0]) else { return None };
    let condition = terms.args(newest_choice(terms, left)?)[0];
    let bound = terms.numbers(atom)[0].clone();
    // A choice by itself is the common case, and needs no linear forms.
    if let (Op::Ite, &[_, a, b]) = (terms.op(left), terms.args(left)) {
        let [a, b] = [a, b].map(|branch| terms.compare_to(branch, relation, &bound));
        return Some([condition, a, b]);
    }
    let linear = terms.linear(left);
    let [a, b] = [1, 2].map(|branch| {
        let operand = |key: Term| match (terms.op(key), terms.args(key)) {
            (Op::Ite, args) if args[0] == condition => args[branch],
            _ => key,
        };
        let parts =
            linear.monomials().iter().map(|(key, coefficient)| (operand(*key), coefficient));
        terms.compare_to_zero(terms.combine(parts, -&bound), relation)
    });
    Some([condition, a, b])
}
