//! The refiner of products, quotients and mathematical functions.
//!
//! The base is incremental linearisation (Cimatti, Griggio, Irfan, Roveri and Sebastiani, TOCL
//! 2018): `products` and `taylor` exclude a wrong model by linear lemmas. That alone seldom finds
//! a model and need not end, so `methods` first tries to decide the model's whole `cube`, or the
//! whole query.
//!
//! Invariant: a model is accepted only if it is exact, or if the query evaluates to true in it.

mod blasting;
mod cases;
mod cube;
mod fixing;
mod methods;
mod models;
mod products;
mod taylor;

use super::refiner::{Candidate, Lemma, Refiner, Sample};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::term::{Op, Term, TermStore};
use cube::Cube;
use methods::{Attempt, Finding, Methods};
use models::Checker;
use taylor::Taylor;

/// A query is given up after so many rounds without a lemma.
const MOST_IDLE_ROUNDS: usize = 5;

const UNDECIDED: Stop =
    Stop::Incomplete("nonlinear arithmetic: no exact model or refutation found");
const IRRATIONAL: Stop = Stop::Incomplete("nonlinear arithmetic: only irrational models found");

/// The refiner.
#[derive(Default)]
pub struct Nonlinear {
    taylor: Taylor,
    /// The query that `methods` is about.
    query_number: u64,
    methods: Methods,
    /// Of this query. One that comes again has not excluded its model.
    conflicts: Set<Term>,
    irrational_models: usize,
}

impl Refiner for Nonlinear {
    fn axioms(&mut self, terms: &mut TermStore, term: Term) -> Term {
        match terms.op(term) {
            Op::Math(function) => self.taylor.axioms(terms, term, function),
            Op::Quotient => {
                let [a, b] = [0, 1].map(|position| terms.args(term)[position]);
                products::quotient_definition(terms, term, a, b)
            }
            _ => products::axioms(terms, term),
        }
    }

    fn refine(
        &mut self,
        terms: &mut TermStore,
        samples: &[Sample],
        candidate: &mut Candidate,
        budget: &Budget,
    ) -> Result<Vec<Lemma>, Stop> {
        let Some(wrong) = samples.iter().find(|sample| !is_exact(terms, sample)) else {
            return Ok(Vec::new());
        };
        if std::mem::replace(&mut self.query_number, candidate.query_number)
            != candidate.query_number
        {
            self.methods = Methods::new(budget);
            self.conflicts.clear();
            self.irrational_models = 0;
        }
        let query = candidate.query(terms);
        let mut checker = Checker::new(terms, query, budget)?;
        let cube = Cube::new(terms, checker.query, candidate, &self.taylor, budget)?;
        let mut lemmas = self.taylor.lemmas(terms, samples, budget)?;
        for _ in 0..MOST_IDLE_ROUNDS {
            let mut attempt = Attempt {
                terms,
                candidate,
                checker: &mut checker,
                cube: &cube,
                budget,
                near_miss: None,
            };
            let finding = self.methods.decide(&mut attempt)?;
            if let (Finding::Nothing, Some(point)) = (&finding, attempt.near_miss) {
                // A function whose argument folds away is no free term, and can own no lemma.
                let mut near = cube.samples(&point);
                near.retain(|near| samples.iter().any(|sample| sample.term == near.term));
                lemmas.extend(self.taylor.lemmas(terms, &near, budget)?);
            }
            match finding {
                Finding::Model(model) => {
                    candidate.additions = model;
                    return Ok(Vec::new());
                }
                Finding::Conflict(formula) if self.conflicts.insert(formula) => {
                    lemmas.push(Lemma { owner: wrong.term, formula });
                }
                Finding::Conflict(_) | Finding::Nothing => {
                    lemmas.extend(products::lemmas(terms, samples, budget)?)
                }
            }
            self.irrational_models +=
                usize::from(std::mem::take(&mut checker.has_refused_irrational));
            if self.irrational_models
                > (budget.tuning().smt_nonlinear_most_irrational_models as usize)
            {
                return Err(IRRATIONAL);
            }
            if self.methods.work(budget) > budget.tuning().nonlinear_most_work {
                break;
            }
            if !lemmas.is_empty() {
                return Ok(lemmas);
            }
            self.methods.grant_more();
        }
        Err(if self.irrational_models > 0 { IRRATIONAL } else { UNDECIDED })
    }
}

/// Whether the search gave a term its true value. A quotient is right if its product is.
fn is_exact(terms: &TermStore, sample: &Sample) -> bool {
    let value = sample.value.number();
    match terms.op(sample.term) {
        Op::Product => &(sample.args[0].number() * sample.args[1].number()) == value,
        Op::Math(function) => {
            function.rational_value(sample.args[0].number()).as_ref() == Some(value)
        }
        _ => true,
    }
}
