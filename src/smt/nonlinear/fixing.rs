//! Models by fixing a factor: with one factor of every product given a value, the query is linear.

use super::methods::{Attempt, Finding};
use crate::budget::Stop;
use crate::collections::{Map, Set};
use crate::random::Random;
use crate::smt::{Answer, Solver};
use crate::term::{Evaluator, Model, Op, Relation, Sort, Substitution, Term, Value};

/// A variable's value is rounded to so many bits, or the products would grow ever longer.
const LONGEST_VALUE: u32 = 24;

/// A model in which a factor of each product keeps the value that it has in `near`, or else in
/// the candidate. The attempt's `number` varies which factor that is.
pub fn search(attempt: &mut Attempt, near: &Model, number: usize) -> Result<Finding, Stop> {
    let Attempt { terms, candidate, checker, budget, .. } = attempt;
    if checker.nodes.iter().any(|&node| matches!(terms.op(node), Op::Math(_))) {
        return Ok(Finding::Nothing);
    }
    // The values must agree with each other, so all come from those of the variables.
    let mut evaluator = Evaluator::default();
    for &variable in checker
        .nodes
        .iter()
        .filter(|&&node| terms.is_variable(node) && terms.sort(node).is_numeric())
    {
        let value = near
            .variables
            .get(&variable)
            .cloned()
            .unwrap_or_else(|| candidate.value(terms, variable));
        let rounded = value.number().rounded_down(LONGEST_VALUE);
        let rounded =
            if terms.sort(variable) == Sort::Int { value.number().floor() } else { rounded };
        evaluator.assign(variable, Value::Number(rounded));
    }
    let mut random = Random::new(number as u64);
    let mut substitution = Substitution::default();
    let mut fixed = Set::default();
    // The size of each node as a tree.
    let mut sizes: Map<Term, u32> = Map::default();
    let mut parts = Vec::new();
    for &node in &checker.nodes {
        budget.spend(100)?;
        let size = terms
            .args(node)
            .iter()
            .fold(1_u32, |sum, arg| sum.saturating_add(sizes[&arg.positive()]));
        sizes.insert(node, size);
        let op = terms.op(node);
        if !matches!(op, Op::Product | Op::Quotient) {
            continue;
        }
        let originals = [0, 1].map(|position| terms.args(node)[position]);
        let mut args = originals.map(|arg| substitution.apply(terms, arg));
        let is_fixed = originals.map(|arg| fixed.contains(&arg));
        let is_constant = args.map(|arg| terms.as_constant(arg).is_some());
        let position = match [0, 1].map(|position| is_fixed[position] || is_constant[position]) {
            _ if op == Op::Quotient => 1,
            [true, _] => 0,
            [_, true] => 1,
            // A small factor is most likely an input, which can take any value.
            _ if sizes[&originals[0]] != sizes[&originals[1]] && number % 4 != 3 => {
                usize::from(sizes[&originals[1]] < sizes[&originals[0]])
            }
            _ if number < 2 => number,
            _ => random.below(2),
        };
        if !is_constant[position] {
            let factor = originals[position];
            let value = evaluator.value(terms, &candidate.amended(&candidate.additions), factor);
            parts.push(terms.compare_to(args[position], Relation::Equal, value.number()));
            args[position] = terms.constant(terms.sort(factor), value);
            fixed.insert(factor);
        }
        substitution.bind(node, terms.rebuild(node, &args));
    }
    parts.push(substitution.apply(terms, checker.query));
    let mut solver = Solver::new();
    let linear = terms.all(parts);
    solver.assert(terms, linear, budget)?;
    if solver.check(terms, &[], budget)? == Answer::Unsat {
        return Ok(Finding::Nothing);
    }
    Ok(checker.adopt(terms, candidate, &mut solver, budget)?.into())
}
