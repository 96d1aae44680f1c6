//! From uses of rules back to uses of the clauses as they are written.
//!
//! Invariant: whenever a rule's constraint and body hold, the instances of its origin that are
//! taken derive its head, each after those that it needs.

use super::evidence::Step;
use super::rules::{Rule, Rules, TERM_WORK};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::term::{Evaluator, Model, Sort, Term, Value};

#[derive(Clone, Copy)]
pub enum Source {
    Clause(usize),
    /// A position among the recipes.
    Recipe(usize),
}

/// A source, with a term for each of its variables.
#[derive(Clone)]
pub struct Instance {
    pub source: Source,
    pub taken: Term,
    pub values: Vec<Term>,
}

/// An origin that has been put aside, so that a copy of its rule need not copy it. A variable that
/// is not listed may have any value.
#[derive(Clone)]
pub struct Recipe {
    variables: Vec<Term>,
    origin: Vec<Instance>,
}

/// A rule, with a value for each of its variables.
pub struct Use {
    pub rule: usize,
    pub values: Vec<Value>,
}

/// A clause, with a sort and a value for each of its variables.
pub struct Firing {
    pub clause: usize,
    sorts: Vec<Sort>,
    pub values: Vec<Value>,
}

/// An instance that is taken, with its values.
struct Pending<'a> {
    instance: &'a Instance,
    values: Vec<Value>,
}

impl Instance {
    pub fn of_clause(position: usize, values: Vec<Term>) -> Instance {
        Instance { source: Source::Clause(position), taken: Term::TRUE, values }
    }
}

impl Rules {
    /// `rule` with only the variables that it mentions, its size measured, and its origin put aside.
    pub(super) fn sealed(&mut self, rule: Rule, budget: &Budget) -> Result<Rule, Stop> {
        let mut variables = self.terms.subterms(rule.roots());
        budget.spend(TERM_WORK * variables.len() as u64)?;
        let size = variables.iter().map(|&own| self.terms.args(own).len()).sum();
        variables.retain(|&own| self.terms.is_variable(own));
        let source = Source::Recipe(self.recipes.len());
        self.recipes.push(Recipe { variables: variables.clone(), origin: rule.origin });
        let origin = vec![Instance { source, taken: Term::TRUE, values: variables.clone() }];
        Ok(Rule { variables, origin, size, ..rule })
    }

    /// `uses` of rules as uses of clauses.
    pub(super) fn firings(&self, uses: &[Use], budget: &Budget) -> Result<Vec<Firing>, Stop> {
        let mut firings = Vec::new();
        let mut evaluator = Evaluator::default();
        for Use { rule, values } in uses {
            let Rule { variables, origin, .. } = &self.rules[*rule];
            let mut stack = self.taken(&mut evaluator, variables, values, origin);
            while let Some(Pending { instance, values }) = stack.pop() {
                budget.spend(TERM_WORK * (1 + values.len() as u64))?;
                match instance.source {
                    Source::Clause(clause) => {
                        let sorts = instance.values.iter().map(|&own| self.terms.sort(own));
                        firings.push(Firing { clause, sorts: sorts.collect(), values });
                    }
                    Source::Recipe(position) => {
                        let Recipe { variables, origin } = &self.recipes[position];
                        stack.extend(self.taken(&mut evaluator, variables, &values, origin));
                    }
                }
            }
        }
        Ok(firings)
    }

    /// The instances of `origin` that these values take, the last first.
    fn taken<'a>(
        &self,
        evaluator: &mut Evaluator,
        variables: &[Term],
        values: &[Value],
        origin: &'a [Instance],
    ) -> Vec<Pending<'a>> {
        evaluator.reset();
        variables.iter().zip(values).for_each(|(&own, value)| evaluator.assign(own, value.clone()));
        let mut value = |term| evaluator.value(&self.terms, &Model::default(), term);
        let pending = |instance: &'a Instance| {
            value(instance.taken).is_true().then(|| Pending {
                instance,
                values: instance.values.iter().map(|&own| value(own)).collect(),
            })
        };
        origin.iter().rev().filter_map(pending).collect()
    }

    /// The firings as text, and none of them twice.
    pub(super) fn steps(&self, uses: &[Use], budget: &Budget) -> Result<Vec<Step>, Stop> {
        let mut steps = Vec::new();
        let mut seen = Set::default();
        for Firing { clause, sorts, values } in self.firings(uses, budget)? {
            let text = |(sort, value)| self.terms.array_sorts.text(sort, value);
            let values: Vec<String> = sorts.into_iter().zip(&values).map(text).collect();
            if seen.insert((clause, values.clone())) {
                steps.push(Step { clause, values });
            }
        }
        Ok(steps)
    }
}
