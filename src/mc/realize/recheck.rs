//! The second look at both sides' strategies, in fresh solvers and against the game as given.
//!
//! A strategy gives a term for each variable of its side, so putting those in leaves a formula
//! without quantifiers. Nothing here relies on projection, or on how guarantees were grouped.

use super::Arena;
use super::descent::Descent;
use super::fixpoint::{Attack, Loss, Plan};
use super::synthesis::{Synthesis, Synthesized};
use super::witness::substitution;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::unroll::Origin;
use crate::smt::{Answer, Solver};
use crate::term::{Term, TermStore};

/// What is wrong, if anything.
type Fault = Result<Option<&'static str>, Stop>;

/// Checks that the plans, followed together, keep all their guarantees and stay viable.
pub(super) fn plans(arena: &mut Arena, plans: &[Plan], budget: &Budget) -> Fault {
    let viable =
        arena.system.terms.all(plans.iter().flat_map(|plan| [plan.domain, plan.remaining]));
    if !is_about_states(arena, viable) {
        return Ok(Some("the viable states depend on an input"));
    }
    let guarantees: Vec<usize> = plans.iter().flat_map(|plan| plan.guarantees.clone()).collect();
    for (origin, states) in [(Origin::Start, Term::TRUE), (Origin::Later, viable)] {
        let strategy: Vec<(Term, Term)> =
            plans.iter().flat_map(|plan| plan.strategies[origin as usize].clone()).collect();
        let assumptions = arena.assumptions(origin);
        let goal = arena.goal(origin, &guarantees, viable);
        if !is_within(&arena.system.terms, &strategy, arena.outputs(origin)) {
            return Ok(Some("the component's strategy sets an input or reads an output"));
        }
        let terms = &mut arena.system.terms;
        let context = terms.and(assumptions, states);
        let goal = substitution(&strategy).apply(terms, goal);
        if !implies(terms, context, goal, budget)? {
            return Ok(Some("the component can break a guarantee or leave the viable states"));
        }
    }
    Ok(None)
}

/// Checks that every round removes only lost states, and that the first step can reach no other.
pub(super) fn attack(arena: &mut Arena, attack: &Attack, budget: &Budget) -> Fault {
    for (origin, states) in [(Origin::Start, Term::TRUE), (Origin::Later, attack.domain)] {
        let kept =
            [states, arena.assumptions(origin), arena.goal(origin, &attack.guarantees, Term::TRUE)];
        let kept = arena.system.terms.all(kept);
        let stays = arena.goal(origin, &[], attack.domain);
        if !is_about_states(arena, attack.domain)
            || !implies(&mut arena.system.terms, kept, stays, budget)?
        {
            return Ok(Some("a play can leave the states that were searched"));
        }
    }
    let mut viable = Term::TRUE;
    for round in &attack.rounds {
        let assumptions = arena.assumptions(Origin::Later);
        let goal = arena.goal(Origin::Later, &attack.guarantees, viable);
        let mut descends = Term::FALSE;
        if let Some(rank) = round.rank {
            if !is_about_states(arena, rank) {
                return Ok(Some("a rank depends on an input"));
            }
            descends = Descent { states: !round.remaining, rank }.is_taken(arena);
        }
        let mut solver = Solver::new();
        let mut kept = vec![attack.domain, viable];
        let answered =
            arena.system.terms.all([assumptions, attack.domain, viable, goal, !descends]);
        solver.assert(&mut arena.system.terms, answered, budget)?;
        for loss in &round.losses {
            if solver.check(&mut arena.system.terms, &[loss.region], budget)? == Answer::Sat {
                return Ok(Some("a lost region has a response"));
            }
            if !can_force(arena, loss, budget)? {
                return Ok(Some("the environment cannot reach a lost region"));
            }
            kept.push(!loss.states);
        }
        let kept = arena.system.terms.all(kept);
        if !implies(&mut arena.system.terms, kept, round.remaining, budget)? {
            return Ok(Some("a state is removed without being lost"));
        }
        if !is_about_states(arena, round.remaining) {
            return Ok(Some("the remaining states depend on an input"));
        }
        viable = round.remaining;
    }
    let assumptions = arena.assumptions(Origin::Start);
    let goal = arena.goal(Origin::Start, &attack.guarantees, viable);
    let reads_output = reads(&arena.system.terms, attack.opening, arena.outputs(Origin::Start));
    let terms = &mut arena.system.terms;
    let opening = terms.and(assumptions, attack.opening);
    let is_lost = !reads_output
        && !implies(&mut arena.system.terms, opening, Term::FALSE, budget)?
        && implies(&mut arena.system.terms, opening, !goal, budget)?;
    Ok((!is_lost).then_some("the first step is not lost"))
}

/// Whether, in each of the lost states, some allowed inputs lead into the region.
fn can_force(arena: &mut Arena, loss: &Loss, budget: &Budget) -> Result<bool, Stop> {
    let assumptions = arena.assumptions(Origin::Later);
    let outputs = arena.outputs(Origin::Later);
    if reads(&arena.system.terms, loss.region, outputs) || !is_about_states(arena, loss.states) {
        return Ok(false);
    }
    let inputs: Set<Term> =
        arena.system.inputs.iter().copied().filter(|input| !outputs.contains(input)).collect();
    let terms = &mut arena.system.terms;
    let goal = terms.and(assumptions, loss.region);
    can_reach(terms, loss.states, goal, &inputs, budget)
}

/// Whether, wherever `context` holds, some values of the `own` variables reach `goal`.
fn can_reach(
    terms: &mut TermStore,
    context: Term,
    goal: Term,
    own: &Set<Term>,
    budget: &Budget,
) -> Result<bool, Stop> {
    let mut search = Synthesis::new(terms, context, budget)?;
    match search.run(terms, goal, own, &mut Map::default(), None, budget)? {
        Synthesized::Strategy(strategy) if is_within(terms, &strategy, own) => {
            let goal = substitution(&strategy).apply(terms, goal);
            implies(terms, context, goal, budget)
        }
        _ => Ok(false),
    }
}

/// Whether `shadow` holds exactly where some values of the `own` variables make `formula` true.
pub(super) fn is_projection(
    terms: &mut TermStore,
    shadow: Term,
    formula: Term,
    own: &Set<Term>,
    budget: &Budget,
) -> Result<bool, Stop> {
    Ok(!reads(terms, shadow, own)
        && implies(terms, formula, shadow, budget)?
        && can_reach(terms, shadow, formula, own, budget)?)
}

fn is_about_states(arena: &Arena, formula: Term) -> bool {
    let others = arena.system.inputs.iter().copied().chain([arena.system.first]).collect();
    !reads(&arena.system.terms, formula, &others)
}

fn reads(terms: &TermStore, term: Term, variables: &Set<Term>) -> bool {
    terms.variables_of([term]).iter().any(|variable| variables.contains(variable))
}

/// Whether `strategy` sets only variables of its `own`, and reads none of them.
fn is_within(terms: &TermStore, strategy: &[(Term, Term)], own: &Set<Term>) -> bool {
    let read = terms.variables_of(strategy.iter().map(|&(_, value)| value));
    strategy.iter().all(|(variable, _)| own.contains(variable))
        && !read.iter().any(|v| own.contains(v))
}

fn implies(terms: &mut TermStore, given: Term, goal: Term, budget: &Budget) -> Result<bool, Stop> {
    let mut solver = Solver::new();
    solver.assert(terms, given, budget)?;
    for conjunct in terms.conjuncts(goal) {
        if solver.check(terms, &[!conjunct], budget)? == Answer::Sat {
            return Ok(false);
        }
    }
    Ok(true)
}
