//! A refutation with terms in place of the search's literals.
//!
//! Every given clause is then valid, or is an assertion with the negation of its guard.

use super::encode::{Encoding, Image};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::sat::{Lit, Step};
use crate::term::{Linear, Relation, Term, TermStore};

impl Encoding {
    /// The proof that `assumptions` cannot hold together, after a query that found so.
    pub fn refutation(
        &mut self,
        terms: &mut TermStore,
        assumptions: &[Lit],
        budget: &Budget,
    ) -> Result<Vec<Step<Term>>, Stop> {
        let steps = self.sat.refutation(assumptions, budget)?;
        let mut numbers = Map::default();
        for (index, image) in self.images.iter().enumerate() {
            if let Image::Unknown(unknown) = image {
                numbers.insert(*unknown, Term::from_index(index));
            }
        }
        let mut meanings = self.gates.take().expect("a solver that logs proofs notes its gates");
        let mut bits = self.blaster.meanings_of_bits(terms);
        let mut term_of = |literal: Lit| {
            let meaning = *meanings.entry(literal.var()).or_insert_with(|| {
                let (form, strict) = self
                    .theories
                    .arithmetic
                    .meaning(literal.var())
                    .expect("what is no gate is an atom");
                let monomials = form.monomials().iter().map(|(key, c)| (numbers[key], c.clone()));
                let linear = Linear::new(monomials.collect(), form.constant.clone());
                terms
                    .compare_to_zero(linear, if strict { Relation::Less } else { Relation::AtMost })
            });
            bits.apply(terms, meaning).negated_if(!literal.is_positive())
        };
        let translate = |step: Step<Lit>| match step {
            Step::Given(clause) => Step::Given(clause.into_iter().map(&mut term_of).collect()),
            Step::Chain(first, links) => {
                Step::Chain(first, links.into_iter().map(|(l, step)| (term_of(l), step)).collect())
            }
        };
        Ok(steps.into_iter().map(translate).collect())
    }
}
