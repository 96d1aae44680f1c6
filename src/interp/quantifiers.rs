//! Quantified formulas, which the term store does not know.
//!
//! `exists xs. body` is kept as a reserved function applied to `xs` and `body`, so substitution
//! and sharing work unchanged. Bound variables never occur free. Quantifiers go before a formula
//! reaches the solver: outer existentials become fresh constants, the rest are eliminated from
//! the inside out.

use super::eliminate;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Function, Op, Sort, Substitution, Term, TermStore};

/// Builds and removes the quantifiers of one term store.
#[derive(Default)]
pub struct Quantifiers {
    binders: Set<Function>,
    eliminated: Substitution,
}

impl Quantifiers {
    /// `exists variables. body`.
    pub fn exists(&mut self, terms: &mut TermStore, variables: &[Term], body: Term) -> Term {
        let args = [variables, &[body]].concat();
        let sorts: Vec<Sort> = args.iter().map(|&arg| terms.sort(arg)).collect();
        let binder = terms.function(&sorts, Sort::Bool);
        self.binders.insert(binder);
        terms.apply(binder, &args)
    }

    /// An equivalent of `term` without quantifiers.
    pub fn eliminate(
        &mut self,
        terms: &mut TermStore,
        term: Term,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        if self.binders.is_empty() {
            return Ok(term);
        }
        let mut failure = None;
        let result = self.eliminated.apply_with(terms, term, |terms, node| {
            match open(&self.binders, terms, node).filter(|_| failure.is_none()) {
                Some(Opened { variables, body }) => {
                    let result = eliminate(terms, &variables, body, budget);
                    result.inspect_err(|&stop| failure = Some(stop)).unwrap_or(node)
                }
                None => node,
            }
        });
        if failure.is_some() {
            self.eliminated = Substitution::default();
        }
        failure.map_or(Ok(result), Err)
    }

    /// A formula without quantifiers that has the models of `formula`, but for fresh constants.
    pub fn prepare_assertion(
        &mut self,
        terms: &mut TermStore,
        mut formula: Term,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        while !self.binders.is_empty() {
            let mut witnesses = Substitution::default();
            let existentials = self.outer_existentials(terms, formula, budget)?;
            if existentials.is_empty() {
                break;
            }
            for (node, Opened { variables, body }) in existentials {
                let mut renaming = Substitution::default();
                for variable in variables {
                    renaming.bind(variable, terms.variable(terms.sort(variable)));
                }
                witnesses.bind(node, renaming.apply(terms, body));
            }
            formula = witnesses.apply(terms, formula);
        }
        self.eliminate(terms, formula, budget)
    }

    /// The quantifiers that occur only positively, and only below conjunctions and disjunctions.
    fn outer_existentials(
        &self,
        terms: &TermStore,
        formula: Term,
        budget: &Budget,
    ) -> Result<Vec<(Term, Opened)>, Stop> {
        const POSITIVE: u8 = 1;
        const NEGATIVE: u8 = 2;
        let flip = |polarity: u8, term: Term| match (polarity, term.is_negated()) {
            (POSITIVE, true) => NEGATIVE,
            (NEGATIVE, true) => POSITIVE,
            _ => polarity,
        };
        let mut polarities: Map<Term, u8> = Map::default();
        polarities.insert(formula.positive(), flip(POSITIVE, formula));
        let mut found = Vec::new();
        for node in terms.subterms([formula]).into_iter().rev() {
            budget.spend(20)?;
            let own = polarities[&node];
            let passed = if terms.op(node) == Op::And { own } else { POSITIVE | NEGATIVE };
            for &arg in terms.args(node) {
                *polarities.entry(arg.positive()).or_default() |= flip(passed, arg);
            }
            if own == POSITIVE {
                found.extend(open(&self.binders, terms, node).map(|opened| (node, opened)));
            }
        }
        Ok(found)
    }
}

/// The variables and the body of a quantifier.
struct Opened {
    variables: Vec<Term>,
    body: Term,
}

fn open(binders: &Set<Function>, terms: &TermStore, node: Term) -> Option<Opened> {
    let Op::Apply(function) = terms.op(node) else { return None };
    let (body, variables) =
        terms.args(node).split_last().filter(|_| binders.contains(&function))?;
    Some(Opened { variables: variables.to_vec(), body: *body })
}
