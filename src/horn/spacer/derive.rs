//! From the facts that reach the goal to a derivation with values.
//!
//! Every point of a fact can be derived by its rule from its premises, so values are found from the
//! goal downwards, one query for each use.

use super::Spacer;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::horn::Solution;
use crate::horn::origin::Use;
use crate::term::{Term, Value};

enum Task {
    /// Derive a predicate at these arguments, which the fact at this position covers.
    Derive {
        predicate: usize,
        fact: usize,
        point: Vec<Value>,
    },
    Record(Use),
}

impl Spacer<'_> {
    pub(super) fn derivation(mut self, budget: &Budget) -> Result<Solution, Stop> {
        let mut tasks =
            vec![Task::Derive { predicate: self.predicates.len() - 1, fact: 0, point: Vec::new() }];
        let mut seen = Set::default();
        let mut uses = Vec::new();
        while let Some(task) = tasks.pop() {
            let (predicate, fact, point) = match task {
                Task::Record(own) => {
                    uses.push(own);
                    continue;
                }
                Task::Derive { predicate, fact, point } => (predicate, fact, point),
            };
            // Premises are older facts, so one that is met again has been recorded.
            if !seen.insert((predicate, fact, point.clone())) {
                continue;
            }
            let (rule, premises) = (
                self.predicates[predicate].facts[fact].rule,
                self.predicates[predicate].facts[fact].premises.clone(),
            );
            let mut query = Vec::new();
            for (&parameter, value) in
                self.rules.parameters.get(predicate).into_iter().flatten().zip(point)
            {
                let constant = self.rules.terms.constant(self.rules.terms.sort(parameter), value);
                query.push(self.rules.terms.equal(parameter, constant));
            }
            for (atom, &premise) in self.sites[rule].body.iter().zip(&premises) {
                query.push(
                    self.rules.at(atom, self.predicates[atom.predicate].facts[premise].holds),
                );
            }
            if !self.is_satisfiable(rule, &query, budget)? {
                return Ok(Solution::InternalError("a fact has no derivation".into()));
            }
            let site = &mut self.sites[rule];
            let mut values = |all: &[Term]| {
                all.iter().map(|&own| site.solver.value(&self.rules.terms, own)).collect()
            };
            tasks.push(Task::Record(Use { rule, values: values(&site.values) }));
            for (atom, fact) in site.body.iter().zip(premises) {
                tasks.push(Task::Derive {
                    predicate: atom.predicate,
                    fact,
                    point: values(&atom.args),
                });
            }
        }
        Ok(Solution::Derivation(uses))
    }
}
