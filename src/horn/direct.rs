//! Rules that another analysis builds as terms, and their answers as terms.

use super::origin::{Firing, Instance};
use super::rules::{Atom, Rule, Rules};
use super::spacer::Spacer;
use super::{Proof, Solution, simplify};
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
        let origin = vec![Instance::of_clause(number, variables.clone())];
        let rule = Rule { variables, body, constraint, head, origin, size: 0 };
        self.rules.push(rule.bound(&mut self.terms, [], budget)?.rule);
        Ok(())
    }

    /// Decides the rules by Spacer alone, which starts no thread and gives a plain model.
    pub fn decide(mut self, budget: &Budget) -> Result<Decision, Stop> {
        let changes = simplify::lightly(&mut self, budget)?;
        Ok(match Spacer::new(&mut self, budget)?.solve(budget)? {
            Solution::InternalError(cause) => Decision::InternalError(cause),
            Solution::Derivation(uses) => Decision::Derivation(self.firings(&uses, budget)?),
            solution => {
                let parameters = self.parameters.clone();
                match (Proof { rules: self, parameters, changes, solution }).meanings(budget)? {
                    Ok((rules, meanings)) => {
                        Decision::Model { terms: Box::new(rules.terms), meanings }
                    }
                    Err(cause) => Decision::InternalError(cause),
                }
            }
        })
    }
}
