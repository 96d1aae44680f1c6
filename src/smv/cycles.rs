//! Refuses assignments that compute a value from itself within one step, by a depth-first search.

use super::Model;
use super::assign::Assignment;
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::problem::{Expr, Op, When};

/// Something whose value a step needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Variable(usize),
    /// An expression about this step.
    Present(Expr),
    /// An expression about the transition into this step, of which only next values are new.
    Arriving(Expr),
}

pub fn refuse_any(model: &Model) -> Fallible<()> {
    // The first step has no `next` assignments, and the others have no `init`.
    for absent in [When::Step, When::Initially] {
        let applying = || model.assignments.iter().filter(|own| own.when != absent);
        let by_variable: Map<usize, &Assignment> =
            applying().map(|own| (own.variable, own)).collect();
        let roots = applying().rev().map(|own| Need::Variable(own.variable)).collect();
        if let Some(variable) = variable_on_cycle(roots, |need| needs(model, &by_variable, need)) {
            let name = &model.variables[variable].name;
            return refuse(
                by_variable[&variable].span,
                format!("`{name}` is assigned in terms of itself"),
            );
        }
    }
    Ok(())
}

fn needs(model: &Model, assignments: &Map<usize, &Assignment>, need: Need) -> Vec<Need> {
    let graph = &model.build.graph;
    let (parts, is_arriving) = match need {
        Need::Variable(variable) => match assignments.get(&variable) {
            Some(assignment) => (assignment.value.exprs(), assignment.when == When::Step),
            None => return Vec::new(),
        },
        Need::Present(expr) | Need::Arriving(expr) => match *graph.op(expr) {
            Op::Variable(variable) | Op::Next(variable) => return vec![Need::Variable(variable)],
            _ => (graph.args(expr).to_vec(), need == Need::Arriving(expr)),
        },
    };
    match is_arriving {
        true => {
            parts.into_iter().filter(|&part| graph.looks_ahead(part)).map(Need::Arriving).collect()
        }
        false => parts.into_iter().map(Need::Present).collect(),
    }
}

fn variable_on_cycle(roots: Vec<Need>, needs: impl Fn(Need) -> Vec<Need>) -> Option<usize> {
    let mut path: Vec<Need> = Vec::new();
    // What is still to be visited: from the start, and from each need of the path.
    let mut pending = vec![roots];
    let mut entered = Set::default();
    let mut finished = Set::default();
    loop {
        match pending.last_mut()?.pop() {
            None => {
                pending.pop();
                finished.extend(path.pop());
            }
            Some(need) if entered.insert(need) => {
                path.push(need);
                pending.push(needs(need));
            }
            Some(need) if finished.contains(&need) => {}
            // Expressions alone make no cycle, so the last variable of the path is on it.
            Some(_) => {
                return path.iter().rev().find_map(|need| match *need {
                    Need::Variable(variable) => Some(variable),
                    _ => None,
                });
            }
        }
    }
}
