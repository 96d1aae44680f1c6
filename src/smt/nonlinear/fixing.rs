//! Models by fixing a factor: with one factor of every product given a value, the query is linear.

use super::lemmas::rounded;
use crate::budget::{Budget, Stop};
use crate::smt::refiner::Candidate;
use crate::smt::{Answer, Solver};
use crate::term::{Evaluator, Model, Op, Relation, Substitution, Term, TermStore};

/// The work granted to each search.
const WORK: u64 = 1_000_000;

/// An exact model in which the factor at `position` of each product is near its present value.
pub fn search(
    terms: &mut TermStore,
    candidate: &mut Candidate,
    position: usize,
    budget: &Budget,
) -> Result<Option<Model>, Stop> {
    let query = candidate.query(terms);
    let query = terms.all(query);
    let mut substitution = Substitution::default();
    let mut parts = Vec::new();
    for node in terms.subterms([query]) {
        budget.spend(50)?;
        let fixed = match terms.op(node) {
            Op::Product => position,
            Op::Quotient => 1,
            _ => continue,
        };
        let value = rounded(candidate.value(terms, terms.args(node)[fixed]).number());
        let mut args: Vec<Term> = terms.args(node).to_vec();
        args.iter_mut().for_each(|arg| *arg = substitution.apply(terms, *arg));
        parts.push(terms.compare_to(args[fixed], Relation::Equal, &value));
        args[fixed] = terms.number(terms.sort(args[fixed]), value);
        substitution.bind(node, terms.rebuild(node, &args));
    }
    parts.push(substitution.apply(terms, query));
    let mut solver = Solver::new();
    if budget.limited(WORK, || solver.check(terms, &parts, budget))? != Some(Answer::Sat) {
        return Ok(None);
    }
    let variables = terms.variables_of([query]).into_iter();
    let variables = variables.map(|variable| (variable, solver.value(terms, variable))).collect();
    let model = Model { variables, functions: solver.function_tables().clone() };
    let mut evaluator = Evaluator::default();
    let holds = evaluator.holds(terms, &candidate.amended(&model), query);
    Ok((holds && !evaluator.is_uncertain()).then_some(model))
}
