//! Clauses as terms. A *rule* is a clause, or what several resolve to.
//!
//! Invariants: no two rules share a variable. Whenever a rule's constraint and body hold, its
//! `origin` lists uses of clauses that derive its head, each after those that it needs.

use super::clauses::{self, Clauses};
use super::evidence::Step;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::problem::Frames;
use crate::smt::{Answer, Solver};
use crate::term::{Evaluator, Model, Sort, Substitution, Term, TermStore, Value};

/// The work of copying one term of a rule.
const TERM_WORK: u64 = 30;

#[derive(Clone)]
pub struct Atom {
    pub predicate: usize,
    pub args: Vec<Term>,
}

#[derive(Clone)]
pub struct Rule {
    pub variables: Vec<Term>,
    pub body: Vec<Atom>,
    pub constraint: Term,
    /// `None` in a *query*.
    pub head: Option<Atom>,
    pub origin: Vec<Instance>,
}

/// A clause, with a term for each of its variables.
#[derive(Clone)]
pub struct Instance {
    pub clause: usize,
    pub values: Vec<Term>,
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

#[derive(Clone)]
pub struct Rules {
    pub terms: TermStore,
    /// By predicate: the variables in which formulas about it are written.
    pub parameters: Vec<Vec<Term>>,
    pub rules: Vec<Rule>,
}

impl Rule {
    /// A copy in new variables, in which the first term of each of `bindings` equals the second. A
    /// variable there is replaced; any other term adds an equation. Also gives what each of this
    /// rule's variables has become.
    pub fn bound(
        &self,
        terms: &mut TermStore,
        bindings: impl IntoIterator<Item = (Term, Term)>,
        budget: &Budget,
    ) -> Result<(Rule, Vec<Term>), Stop> {
        let mut images = Substitution::default();
        let mut equations = Vec::new();
        for (own, value) in bindings {
            if terms.is_variable(own) && images.image(own).is_none() {
                images.bind(own, value);
            } else {
                equations.push((own, value));
            }
        }
        let mut variables = Vec::new();
        for &own in &self.variables {
            if images.image(own).is_none() {
                let fresh = terms.variable(terms.sort(own));
                images.bind(own, fresh);
                variables.push(fresh);
            }
        }
        let mut conjuncts = vec![images.apply(terms, self.constraint)];
        for (own, value) in equations {
            let own = images.apply(terms, own);
            conjuncts.push(terms.equal(own, value));
        }
        let constraint = terms.all(conjuncts);
        let mut copy = |all: &[Term]| -> Vec<Term> {
            all.iter().map(|&own| images.apply(terms, own)).collect()
        };
        let mut atom = |atom: &Atom| Atom { predicate: atom.predicate, args: copy(&atom.args) };
        let (body, head) =
            (self.body.iter().map(&mut atom).collect(), self.head.as_ref().map(atom));
        let origin = self
            .origin
            .iter()
            .map(|own| Instance { clause: own.clause, values: copy(&own.values) })
            .collect();
        let became = copy(&self.variables);
        budget.spend(TERM_WORK * images.size() as u64)?;
        Ok((Rule { variables, body, constraint, head, origin }, became))
    }
}

impl Rules {
    pub fn of(clauses: &Clauses, budget: &Budget) -> Result<Rules, Stop> {
        let mut graph = clauses.graph().clone();
        let mut terms = TermStore::new();
        terms.array_sorts = graph.array_sorts.clone();
        let predicates = std::mem::take(&mut graph.functions);
        let parameters = (predicates.iter())
            .map(|predicate| {
                predicate.parameters.iter().map(|&sort| terms.variable(sort)).collect()
            })
            .collect();
        let variables: Vec<Term> =
            graph.variables.iter().map(|own| terms.variable(own.sort)).collect();
        let mut frames = Frames::default();
        variables.iter().for_each(|&own| frames.declare(own, own));

        let mut rules = Vec::new();
        for (position, clause) in clauses.clauses.iter().enumerate() {
            let constraint = frames.term(&graph, &mut terms, clause.constraint, budget)?;
            let mut atom = |atom: &clauses::Atom| {
                let args =
                    atom.args.iter().map(|&arg| frames.term(&graph, &mut terms, arg, budget));
                Ok(Atom { predicate: atom.predicate, args: args.collect::<Result<_, Stop>>()? })
            };
            let own: Vec<Term> = clause.variables.iter().map(|&at| variables[at]).collect();
            rules.push(Rule {
                body: clause.body.iter().map(&mut atom).collect::<Result<_, Stop>>()?,
                head: clause.head.as_ref().map(atom).transpose()?,
                origin: vec![Instance { clause: position, values: own.clone() }],
                variables: own,
                constraint,
            });
        }
        Ok(Rules { terms, parameters, rules })
    }

    /// `formula`, which is over the parameters of the atom's predicate, at the atom's arguments.
    pub fn at(&mut self, atom: &Atom, formula: Term) -> Term {
        let mut arguments = Substitution::default();
        self.parameters[atom.predicate]
            .iter()
            .zip(&atom.args)
            .for_each(|(&own, &arg)| arguments.bind(own, arg));
        arguments.apply(&mut self.terms, formula)
    }

    /// Whether every rule holds if each predicate means the conjunction of its formulas in `model`.
    pub fn hold_under(&mut self, model: &[Vec<Term>], budget: &Budget) -> Result<bool, Stop> {
        let meanings: Vec<Term> =
            model.iter().map(|own| self.terms.all(own.iter().copied())).collect();
        for rule in self.rules.clone() {
            let mut failure = vec![rule.constraint];
            failure.extend(rule.body.iter().map(|atom| self.at(atom, meanings[atom.predicate])));
            failure.extend(rule.head.iter().map(|atom| !self.at(atom, meanings[atom.predicate])));
            let failure = self.terms.all(failure);
            let mut solver = Solver::new();
            solver.assert(&mut self.terms, failure, budget)?;
            if solver.check(&mut self.terms, &[], budget)? == Answer::Sat {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `uses` of rules as uses of clauses.
    pub(super) fn firings(&self, uses: &[Use], budget: &Budget) -> Result<Vec<Firing>, Stop> {
        let mut firings = Vec::new();
        let mut evaluator = Evaluator::default();
        for Use { rule, values } in uses {
            let rule = &self.rules[*rule];
            budget.spend(TERM_WORK * values.len() as u64)?;
            evaluator.reset();
            rule.variables
                .iter()
                .zip(values)
                .for_each(|(&own, value)| evaluator.assign(own, value.clone()));
            for Instance { clause, values } in &rule.origin {
                let sorts = values.iter().map(|&term| self.terms.sort(term)).collect();
                let value = |&term: &Term| evaluator.value(&self.terms, &Model::default(), term);
                let values = values.iter().map(value).collect();
                firings.push(Firing { clause: *clause, sorts, values });
            }
        }
        Ok(firings)
    }

    /// The same as text, and none of them twice.
    pub fn steps(&self, uses: &[Use], budget: &Budget) -> Result<Vec<Step>, Stop> {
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
