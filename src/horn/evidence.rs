//! What a derivation and a model must satisfy, on the clauses as they are written. This file is
//! trusted, and shares nothing with the search.

use serde::{Deserialize, Serialize};

use super::clauses::{Atom, Clauses};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::guard::{Fallible, refuse};
use crate::problem::{Claim, Expr, Goal, Op, Problem, Run};
use crate::script::{Meaning, Script, expand};
use crate::smtlib::Reader;
use crate::source::Span;
use crate::term::{Sort, Value};

/// One use of a clause. It derives the head, if earlier steps have derived the body.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The position of the clause among the script's assertions.
    pub clause: usize,
    /// For each of its variables: `true`, `false`, an integer, a fraction or an array such as
    /// `[3: 7, else: 0]`. A word is unsigned.
    pub values: Vec<String>,
}

impl Clauses {
    /// Why `steps` do not derive false, if they do not.
    pub fn derivation_fault(
        &self,
        steps: &[Step],
        budget: &Budget,
    ) -> Result<Option<String>, Stop> {
        let problem = Problem { graph: self.graph().clone(), ..Problem::default() };
        let variables = &problem.graph.variables;
        let mut run = Run {
            states: vec![variables.iter().map(|own| Value::default_of(own.sort)).collect()],
            ..Run::default()
        };
        let mut facts: Set<(usize, Vec<Value>)> = Set::default();
        for (step, number) in steps.iter().zip(1..) {
            let fault = |cause: &str| Ok(Some(format!("step {number} {cause}")));
            let Some(clause) = self
                .clauses
                .get(step.clause)
                .filter(|own| own.variables.len() == step.values.len())
            else {
                return fault("fits no clause");
            };
            for (&variable, text) in clause.variables.iter().zip(&step.values) {
                let Some(value) = problem.graph.parse_value(variables[variable].sort, text) else {
                    return fault("has a value of the wrong sort");
                };
                run.states[0][variable] = value;
            }
            let atoms = || clause.body.iter().chain(&clause.head);
            let exprs: Vec<Expr> = [clause.constraint]
                .into_iter()
                .chain(atoms().flat_map(|atom| atom.args.clone()))
                .collect();
            let mut values = problem.evaluate(&exprs, &run, None, budget)?.into_iter().flatten();
            if !values.next().is_some_and(|truth| truth.is_true()) {
                return fault("breaks its clause's constraint");
            }
            let mut fact =
                |atom: &Atom| (atom.predicate, values.by_ref().take(atom.args.len()).collect());
            if !clause.body.iter().all(|atom| facts.contains(&fact(atom))) {
                return fault("needs a fact that has not been derived");
            }
            match &clause.head {
                Some(head) => facts.insert(fact(head)),
                None => return Ok(None),
            };
        }
        Ok(Some("no step derives false".into()))
    }

    /// The problem whose goals say that each clause holds under `model`, which is a `define-fun` for
    /// each predicate. It has no state, so each goal is a question of validity.
    pub fn under(&self, model: &str, budget: &Budget) -> Fallible<Problem> {
        let mut script = Script::from(self.graph().clone());
        let mut reader = Reader::default();
        reader.feed(model);
        while let Some(outcome) = reader.advance(true) {
            outcome?;
            if reader.command().elements().next().is_none_or(|head| head.text() != "define-fun") {
                return refuse(Span::default(), "a model has nothing but `define-fun`");
            }
            script.command(reader.command(), budget)?;
        }
        let mut definitions = Vec::new();
        for predicate in &self.graph().functions {
            let (parameters, body) = match script.meaning(&predicate.name).cloned() {
                Some(Meaning::Macro { parameters, body }) => (parameters, body),
                Some(Meaning::Term(body)) => (Vec::new(), body),
                _ => {
                    return refuse(Span::default(), format!("`{}` is not defined", predicate.name));
                }
            };
            let sorts = parameters.iter().map(|&own| script.graph.sort(own));
            if !sorts.eq(predicate.parameters.iter().copied())
                || script.graph.sort(body) != Sort::Bool
            {
                return refuse(
                    Span::default(),
                    format!("`{}` has the wrong sorts", predicate.name),
                );
            }
            definitions.push((parameters, body));
        }

        let mut problem = Problem { graph: script.graph, ..Problem::default() };
        for (clause, number) in self.clauses.iter().zip(1..) {
            let graph = &mut problem.graph;
            let mut meaning = |atom: &Atom| {
                let (parameters, body) = &definitions[atom.predicate];
                expand(graph, parameters, *body, &atom.args, budget)
            };
            let mut failure =
                clause.body.iter().map(&mut meaning).collect::<Fallible<Vec<Expr>>>()?;
            let head = clause.head.as_ref().map(meaning).transpose()?;
            failure.extend(head.map(|head| graph.not(head)).into_iter().chain([clause.constraint]));
            let failure = graph.make(Op::And, &failure);
            problem.goals.push(Goal {
                name: format!("clause {number}"),
                instance: String::new(),
                claim: Claim::Invariant(graph.not(failure)),
                is_range_check: false,
                span: clause.span,
            });
        }
        Ok(problem)
    }
}
