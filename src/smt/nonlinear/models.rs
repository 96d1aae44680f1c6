//! Making a model from values for some terms, and checking it by evaluation.

use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::smt::Solver;
use crate::smt::refiner::Candidate;
use crate::term::{Evaluator, Model, Op, Sort, Term, TermStore, Value};

/// Checks proposals against one query.
pub struct Checker {
    pub query: Term,
    /// The query's nodes, arguments before their users.
    pub nodes: Vec<Term>,
    /// Whether a true model was refused, because the solver's user cannot take it.
    pub has_refused_irrational: bool,
    evaluator: Evaluator,
}

impl Checker {
    pub fn new(
        terms: &mut TermStore,
        formulas: Vec<Term>,
        budget: &Budget,
    ) -> Result<Checker, Stop> {
        let query = terms.all(formulas);
        let nodes = terms.subterms([query]);
        budget.spend(40 * nodes.len() as u64)?;
        Ok(Checker { query, nodes, has_refused_irrational: false, evaluator: Evaluator::default() })
    }

    /// The candidate with other `values` for some variables and applications, if the query then holds.
    pub fn amend(
        &mut self,
        terms: &TermStore,
        candidate: &mut Candidate,
        values: &Map<Term, Value>,
        budget: &Budget,
    ) -> Result<Option<Model>, Stop> {
        // Earlier refiners have given arrays their values.
        let mut model =
            Model { variables: candidate.additions.variables.clone(), ..Model::default() };
        let variables = values.iter().filter(|&(&term, _)| terms.is_variable(term));
        model.variables.extend(variables.map(|(&variable, value)| (variable, value.clone())));
        self.evaluator.reset();
        for &node in &self.nodes {
            let Op::Apply(function) = terms.op(node) else { continue };
            let value = |&arg: &Term| self.evaluator.value(terms, &candidate.amended(&model), arg);
            let point: Vec<Value> = terms.args(node).iter().map(value).collect();
            // The applications that the proposal knows matter; the others may lie in dead branches.
            match values.get(&node) {
                Some(value) => _ = model.functions.insert((function, point), value.clone()),
                None => {
                    _ = model
                        .functions
                        .entry((function, point))
                        .or_insert(candidate.value(terms, node))
                }
            }
        }
        model.functions.retain(|(_, point), _| !point.iter().any(Value::is_irrational));
        self.check(terms, candidate, model, budget)
    }

    /// The model that `solver` has found for a stronger query, if this one holds in it.
    pub fn adopt(
        &mut self,
        terms: &TermStore,
        candidate: &Candidate,
        solver: &mut Solver,
        budget: &Budget,
    ) -> Result<Option<Model>, Stop> {
        let variables = self.nodes.iter().copied().filter(|&node| terms.is_variable(node));
        let variables =
            variables.map(|variable| (variable, solver.value(terms, variable))).collect();
        let model = Model { variables, functions: solver.function_tables().clone() };
        self.check(terms, candidate, model, budget)
    }

    /// `model`, if the query certainly holds in it and the solver's user can take it.
    pub fn check(
        &mut self,
        terms: &TermStore,
        candidate: &Candidate,
        model: Model,
        budget: &Budget,
    ) -> Result<Option<Model>, Stop> {
        let cost = |&node: &Term| if matches!(terms.op(node), Op::Math(_)) { 30_000 } else { 40 };
        budget.spend(self.nodes.iter().map(cost).sum())?;
        let fits = |sort: Sort, value: &Value| {
            sort != Sort::Int || !value.is_irrational() && value.number().is_integer()
        };
        self.evaluator.reset();
        let holds =
            model.variables.iter().all(|(&variable, value)| fits(terms.sort(variable), value))
                && model
                    .functions
                    .iter()
                    .all(|((function, _), value)| fits(terms.signature(*function).1, value))
                && self.evaluator.holds(terms, &candidate.amended(&model), self.query)
                && !self.evaluator.is_uncertain();
        let is_irrational =
            model.variables.values().chain(model.functions.values()).any(Value::is_irrational);
        let is_refused = holds && is_irrational && !candidate.may_be_irrational();
        self.has_refused_irrational |= is_refused;
        Ok((holds && !is_refused).then_some(model))
    }
}
