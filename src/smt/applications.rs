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
            let last: Option<&Sample> = points.insert((function, &sample.args), sample);
            if let Some(twin) = last.filter(|twin| twin.value != sample.value) {
                let formula = congruence(terms, twin.term, sample.term);
                lemmas.push(Lemma { owner: sample.term, formula });
            }
        }
        if lemmas.is_empty() {
            for ((function, args), sample) in points {
                candidate
                    .additions
                    .functions
                    .insert((function, args.clone()), sample.value.clone());
            }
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
