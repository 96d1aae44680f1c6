//! Global guidance (Krishnan, Chen, Shoham and Gurfinkel, CAV 2020): lemmas of one pattern form a
//! *cluster*, and a cluster that keeps growing changes the search.
//!
//! - *Subsume* replaces a cluster by one lemma. It is a part of `mc::generalise`.
//! - *Conjecture*: if one bound is blocked again and again with another constant, the rest of the
//!   obligation is tried without it.
//! - *Concretise*: if a sum keeps its variables and changes its coefficients, later obligations
//!   bound each of those variables apart.
//!
//! Invariant: guidance only proposes obligations, so it cannot change an answer.

use crate::collections::{Map, Set};
use crate::mc::generalise::{Cube, Shape, is_bound, shape, subject};
use crate::term::{Linear, Rational, Relation, Term, TermStore};

/// The obligations that are concretised for each new sum in a full cluster.
const GAS: usize = 4;

/// The sums over some variables that lemmas have bounded.
#[derive(Default)]
struct Sums {
    seen: Set<Term>,
    gas: usize,
}

/// The clusters of one predicate's lemmas.
#[derive(Default)]
pub struct Clusters {
    by_shape: Map<Shape, Set<Cube>>,
    by_variables: Map<Vec<Term>, Sums>,
}

impl Clusters {
    /// Notes that `blocked` has become a lemma against `obligation`, and may return a conjecture.
    pub fn note(
        &mut self,
        terms: &TermStore,
        blocked: &[Term],
        obligation: &[Term],
        full_size: usize,
    ) -> Option<Cube> {
        let bounds: Vec<Term> =
            blocked.iter().copied().filter(|&own| is_bound(terms, own)).collect();
        for sum in bounds.iter().map(|&own| subject(terms, own)) {
            let variables: Vec<Term> = terms.linear(sum).keys().collect();
            let sums = self.by_variables.entry(variables).or_default();
            if sums.seen.insert(sum) && sums.seen.len() > full_size {
                sums.gas = GAS;
            }
        }
        let [bound] = bounds[..] else { return None };
        let cluster = self.by_shape.entry(shape(terms, blocked)).or_default();
        // A conjecture that fails is costly, so each waits twice as long as the last.
        let is_due = cluster.insert(blocked.to_vec())
            && cluster.len().is_multiple_of(full_size)
            && (cluster.len() / full_size).is_power_of_two();
        let is_other = |own: &Term| subject(terms, *own) != subject(terms, bound);
        let rest: Cube = obligation.iter().copied().filter(is_other).collect();
        (is_due && !rest.is_empty() && rest.len() < obligation.len()).then_some(rest)
    }

    /// A part of `cube` that holds the point whose coordinates `value` gives.
    pub fn concretised(
        &mut self,
        terms: &mut TermStore,
        cube: Cube,
        value: &mut dyn FnMut(&mut TermStore, Term) -> Rational,
    ) -> Cube {
        let mut plainer = Vec::new();
        for literal in cube {
            let form = terms.as_constraint(literal).filter(|own| own.1 != Relation::Equal);
            let variables: Vec<Term> = form.iter().flat_map(|(form, _)| form.keys()).collect();
            match (form, self.by_variables.get_mut(&variables)) {
                (Some((form, _)), Some(sums)) if sums.gas > 0 => {
                    sums.gas -= 1;
                    for (variable, coefficient) in form.monomials() {
                        let mut excess = Linear::from_key(*variable);
                        excess.constant -= &value(terms, *variable);
                        plainer.push(
                            terms.compare_to_zero(excess.scaled(coefficient), Relation::AtMost),
                        );
                    }
                }
                _ => plainer.push(literal),
            }
        }
        plainer
    }
}
