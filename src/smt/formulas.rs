//! The formulas that a solver was given, kept as terms for refiners that look at the whole query.

use smallvec::SmallVec;

use super::encode::Encoding;
use super::float::Assertion;
use crate::collections::Map;
use crate::term::{Term, TermStore};

#[derive(Default)]
pub struct Formulas {
    always: Vec<Term>,
    /// By guard.
    pub guarded: Map<Term, SmallVec<[Term; 2]>>,
    assumptions: Vec<Term>,
    clause: Option<SmallVec<[Term; 8]>>,
}

impl Formulas {
    /// Notes an assertion.
    pub fn assert(&mut self, guard: Option<Term>, formula: Term) {
        match guard {
            Some(guard) => self.guarded.entry(guard).or_default().push(formula),
            None => self.always.push(formula),
        }
    }

    /// Every assertion that is in force.
    pub fn assertions(&self) -> Vec<Assertion> {
        let mut all: Vec<_> =
            self.always.iter().map(|&formula| Assertion { guard: None, formula }).collect();
        for (&guard, formulas) in &self.guarded {
            all.extend(formulas.iter().map(|&formula| Assertion { guard: Some(guard), formula }));
        }
        all
    }

    /// Notes what holds for the next query alone.
    pub fn ask(&mut self, assumptions: &[Term], clause: Option<&[Term]>) {
        assumptions.clone_into(&mut self.assumptions);
        self.clause = clause.map(SmallVec::from_slice);
    }
}

impl Encoding {
    /// The formulas that the present query asks to hold together.
    pub(super) fn query(&self, terms: &mut TermStore) -> Vec<Term> {
        let Formulas { always, guarded, assumptions, clause } = &self.formulas;
        let mut query = [&always[..], assumptions].concat();
        query.extend(clause.as_ref().map(|clause| terms.any(clause.iter().copied())));
        for (&guard, formulas) in guarded {
            if assumptions.contains(&guard) {
                query.extend(formulas);
            } else if self.known_literal(guard).is_some_and(|guard| self.sat.in_domain(guard.var()))
            {
                query.extend(formulas.iter().map(|&formula| terms.implies(guard, formula)));
            }
        }
        query
    }
}
