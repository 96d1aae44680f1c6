//! Rules that another analysis builds as terms, and their answers as terms.

use super::rules::{Atom, Firing, Instance, Rule, Rules};
use super::spacer::Spacer;
use super::{Proof, Solution, inline};
use crate::budget::{Budget, Stop};
use crate::term::{Term, TermStore};

/// For all values of the variables, the body and the constraint imply the head; or without one, false.
#[derive(Clone)]
pub struct Clause {
    pub variables: Vec<Term>,
    pub body: Vec<Atom>,
    pub constraint: Term,
    pub head: Option<Atom>,
}

/// An answer, which the caller has to check.
pub enum Decision {
    /// By predicate, a formula over its parameters. The store extends that of the rules.
    Model {
        terms: Box<TermStore>,
        meanings: Vec<Term>,
    },
    /// Each firing comes after those that derive its body, and the last is a query's.
    Derivation(Vec<Firing>),
    InternalError(String),
}

impl Rules {
    /// Adds a copy of `clause` in new variables.
    pub fn add(&mut self, number: usize, clause: Clause, budget: &Budget) -> Result<(), Stop> {
        let Clause { variables, body, constraint, head } = clause;
        let origin = vec![Instance { clause: number, values: variables.clone() }];
        let rule = Rule { variables, body, constraint, head, origin };
        self.rules.push(rule.bound(&mut self.terms, [], budget)?.0);
        Ok(())
    }

    /// Decides the rules by Spacer alone, which starts no thread and gives a plain model.
    pub fn decide(mut self, budget: &Budget) -> Result<Decision, Stop> {
        let inlined = inline::inline(&mut self, budget)?;
        let original = std::mem::replace(&mut self.rules, inlined.rules.clone());
        Ok(match Spacer::new(&mut self, budget)?.solve(budget)? {
            Solution::InternalError(cause) => Decision::InternalError(cause),
            Solution::Derivation(uses) => Decision::Derivation(self.firings(&uses, budget)?),
            solution => {
                self.rules = original;
                match (Proof { original: self, inlined, solution }).meanings(budget)? {
                    Ok((rules, meanings)) => {
                        Decision::Model { terms: Box::new(rules.terms), meanings }
                    }
                    Err(cause) => Decision::InternalError(cause),
                }
            }
        })
    }
}
