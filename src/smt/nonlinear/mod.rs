//! The refiner of products and quotients.

mod fixing;
mod lemmas;

use super::refiner::{Candidate, Lemma, Refiner, Sample};
use crate::budget::{Budget, Stop};
use crate::term::{Op, Rational, Term, TermStore};

/// Models with a wrong product after which one query is given up.
const MOST_ROUNDS: usize = 120;
/// Products that each wrong one is compared with.
const MOST_COMPARED: usize = 24;
const UNDECIDED: Stop =
    Stop::Incomplete("nonlinear arithmetic: no exact model or refutation found");

/// The refiner.
#[derive(Default)]
pub struct Nonlinear {
    query_number: u64,
    rounds: usize,
}

impl Refiner for Nonlinear {
    fn axioms(&mut self, terms: &mut TermStore, term: Term) -> Term {
        match terms.op(term) {
            Op::Quotient => lemmas::quotient_definition(terms, term),
            Op::Product => {
                let signs = lemmas::tangent(terms, term, &Rational::ZERO, &Rational::ZERO);
                let expansion = lemmas::expansion(terms, term);
                terms.and(signs, expansion)
            }
            _ => Term::TRUE,
        }
    }

    fn refine(
        &mut self,
        terms: &mut TermStore,
        samples: &[Sample],
        candidate: &mut Candidate,
        budget: &Budget,
    ) -> Result<Vec<Lemma>, Stop> {
        if samples.iter().any(|sample| matches!(terms.op(sample.term), Op::Math(_))) {
            return Err(UNDECIDED);
        }
        let product = |sample: &Sample| lemmas::Sample {
            product: sample.term,
            factors: [0, 1].map(|i| (terms.args(sample.term)[i], sample.args[i].number().clone())),
            value: sample.value.number().clone(),
        };
        let products = samples.iter().filter(|sample| terms.op(sample.term) == Op::Product);
        let products: Vec<lemmas::Sample> = products.map(product).collect();
        if products.iter().all(lemmas::Sample::is_exact) {
            return Ok(Vec::new());
        }
        let last_query = std::mem::replace(&mut self.query_number, candidate.query_number);
        self.rounds = if last_query == candidate.query_number { self.rounds + 1 } else { 0 };
        if self.rounds > MOST_ROUNDS {
            return Err(UNDECIDED);
        }
        if let Some(model) = fixing::search(terms, candidate, self.rounds % 2, budget)? {
            candidate.additions = model;
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        for (position, sample) in products.iter().enumerate().filter(|(_, s)| !s.is_exact()) {
            budget.spend(2000)?;
            let near = products.iter().skip(position.saturating_sub(MOST_COMPARED / 2));
            let broken = near.take(MOST_COMPARED).find_map(|other| {
                lemmas::monotonicity(terms, sample, other)
                    .or_else(|| lemmas::monotonicity(terms, other, sample))
            });
            let formulas = broken.into_iter().chain([lemmas::refutation(terms, sample)]);
            found.extend(formulas.map(|formula| Lemma { owner: sample.product, formula }));
        }
        Ok(found)
    }
}
