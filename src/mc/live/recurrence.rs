//! Recurrent sets in a graph that could not be ranked.
//!
//! The steps that are not accepting are ranked instead, so that the ranks count down to the next
//! accepting step. The set is then the greatest one from which a run can go on accepting or
//! counting down. A stem or a loop of a million steps costs no more than one of ten.

use super::evidence::{implies, sustaining_states};
use super::graph::{Edge, Graph};
use super::problem::{Problem, Safety};
use super::ranking::rank;
use super::{Evidence, Undecided};
use crate::budget::Budget;
use crate::mc::unroll::{Origin, Unrolling};
use crate::term::Term;

/// Looks for a fair run that reaches and stays among the unranked `cycles` of `graph`.
pub fn within(
    problem: &mut Problem,
    graph: &Graph,
    cycles: &[Edge],
    budget: &Budget,
) -> Result<Option<Evidence>, Undecided> {
    let mut is_useful = vec![false; graph.locations.len()];
    cycles.iter().for_each(|edge| is_useful[edge.source] = true);
    while let Some(edge) =
        graph.edges.iter().find(|edge| is_useful[edge.target] && !is_useful[edge.source])
    {
        budget.spend(graph.edges.len() as u64)?;
        is_useful[edge.source] = true;
    }
    let waiting = graph.edges.iter().filter(|edge| !edge.accepts && is_useful[edge.target]);
    let waiting = waiting.map(|edge| Edge { accepts: true, ..edge.clone() }).collect();
    let system = &mut problem.system;
    let ranks = rank(&mut system.terms, graph, waiting, budget)?.ranks;

    let useful = graph
        .locations
        .iter()
        .zip(&is_useful)
        .filter(|(_, useful)| **useful)
        .map(|(&location, _)| location);
    let mut bounds = vec![system.terms.any(useful)];
    let mut later = Unrolling::new(Origin::Later);
    for &fact in &problem.facts {
        let fact = later.at(system, 0, fact);
        let read = system.terms.variables_of([fact]);
        if read.iter().all(|variable| !system.inputs.contains(variable)) {
            bounds.push(fact);
        }
    }
    let mut set = system.terms.all(bounds);
    // A round may do no more than drop one location, so a larger graph gets more of them.
    let rounds = budget.tuning().live_recurrence_most_rounds as usize;
    for _ in 0..rounds + graph.locations.len().min(rounds) {
        let sustaining = sustaining_states(problem, set, 1, &ranks, budget)?;
        if implies(&mut problem.system.terms, set, sustaining, budget)? {
            return reach(problem, sustaining, 1, ranks, budget);
        }
        set = sustaining;
    }
    Ok(None)
}

/// Completes a recurrent set with a stem, if a run reaches it.
pub fn reach(
    problem: &mut Problem,
    set: Term,
    period: usize,
    ranks: Vec<Term>,
    budget: &Budget,
) -> Result<Option<Evidence>, Undecided> {
    let monitor = |problem: &mut Problem| problem.system.terms.and(!problem.system.first, set);
    let Safety::Fails(mut stem) = problem.check_monitor(monitor, budget)? else { return Ok(None) };
    stem.drop_last_step();
    Ok(Some(Evidence::Recurrence { stem, set, period, ranks }))
}
