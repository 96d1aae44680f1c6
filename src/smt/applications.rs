//! Uninterpreted functions by lemmas on demand: two applications with equal arguments and
//! different results get Ackermann's lemma. An accepted model gets the functions' tables.

use super::refiner::{Candidate, Lemma, Refiner, Sample};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{Op, Term, TermStore};

/// The refiner of functions.
pub struct Applications;

impl Refiner for Applications {
    fn refine(
        &mut self,
        terms: &mut TermStore,
        samples: &[Sample],
        candidate: &mut Candidate,
        _: &Budget,
    ) -> Result<Vec<Lemma>, Stop> {
        let mut lemmas = Vec::new();
        let mut points = Map::default();
        for sample in samples {
            let Op::Apply(function) = terms.op(sample.term) else { unreachable!("an application") };
            let positions = 0..sample.args.len();
            let args: Vec<_> = positions.map(|at| candidate.argument(terms, sample, at)).collect();
            let value = candidate.result(terms, sample);
            let last = points.insert((function, args), (sample.term, value.clone()));
            if let Some((twin, _)) = last.filter(|(_, other)| *other != value) {
                let formula = congruence(terms, twin, sample.term);
                lemmas.push(Lemma { owner: sample.term, formula });
            }
        }
        if lemmas.is_empty() {
            let table = points.into_iter().map(|(point, (_, value))| (point, value));
            candidate.additions.functions.extend(table);
        }
        Ok(lemmas)
    }
}

/// That two applications of one function are equal if their arguments are.
fn congruence(terms: &mut TermStore, a: Term, b: Term) -> Term {
    let mut clause = vec![terms.equal(a, b)];
    for position in 0..terms.args(a).len() {
        clause.push(!terms.equal(terms.args(a)[position], terms.args(b)[position]));
    }
    terms.any(clause)
}
