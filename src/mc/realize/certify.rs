//! What a certificate needs of a game that has been decided.

use super::fixpoint::{Attack, Winner};
use super::synthesis::{Synthesis, Synthesized};
use super::witness::Response;
use super::{Arena, Group, Realizability, overall};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::Proof;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::system::{Game, Trace};
use crate::term::Term;

/// A winning strategy, as terms of the game.
pub enum Strategy {
    /// The outputs at the first step and at later ones keep the play in the `viable` states.
    /// That may rest on `lemmas` about all plays.
    Component { viable: Term, outputs: [Response; 2], lemmas: Vec<Proof> },
    /// The rounds remove states until the opening has no answer.
    Environment { domain: Term, rounds: Vec<Removal>, opening: Trace },
}

/// The states that a round leaves, and moves that win from those it removes.
pub struct Removal {
    pub remaining: Term,
    pub moves: Vec<Response>,
    /// If present, the moves may also lead to removed states in which this is lower.
    pub rank: Option<Term>,
}

/// The winner's strategy, if these groups decide the game.
pub fn strategy(
    game: &mut Game,
    groups: &[Group],
    budget: &Budget,
) -> Result<Option<Strategy>, Stop> {
    let verdict = overall(groups);
    let mut regions = Vec::new();
    let mut outputs = <[Response; 2]>::default();
    let mut lemmas = Vec::new();
    for group in groups.iter().filter(|group| group.verdict == verdict) {
        match (&group.winner, &verdict) {
            (Some(Winner::Environment(attack)), Realizability::Unrealizable) => {
                return moves(&mut Arena::new(game), attack, budget).map(Some);
            }
            (Some(Winner::Component(plan)), _) => {
                regions.extend([plan.domain, plan.remaining]);
                if lemmas.is_empty() {
                    lemmas.clone_from(&plan.lemmas);
                }
                outputs.iter_mut().zip(&plan.strategies).for_each(|(all, own)| all.extend(own));
            }
            _ => {}
        }
    }
    let viable = game.system.terms.all(regions);
    Ok((verdict == Realizability::Realizable).then_some(Strategy::Component {
        viable,
        outputs,
        lemmas,
    }))
}

fn moves(arena: &mut Arena, attack: &Attack, budget: &Budget) -> Result<Strategy, Stop> {
    let lost = Stop::Incomplete("the environment's strategy was not found again");
    let inputs = arena.system.inputs.iter().copied();
    let inputs: Set<Term> =
        inputs.filter(|input| !arena.outputs(Origin::Later).contains(input)).collect();
    let assumptions = arena.assumptions(Origin::Later);
    let mut rounds = Vec::new();
    for round in &attack.rounds {
        let terms = &mut arena.system.terms;
        let mut moves = Vec::new();
        for loss in &round.losses {
            let goal = terms.and(assumptions, loss.region);
            let mut search = Synthesis::new(terms, loss.states, budget)?;
            match search.run(terms, goal, &inputs, &mut Map::default(), None, budget)? {
                Synthesized::Strategy(response) => moves.push(response),
                Synthesized::Lost(_) => return Err(lost),
            }
        }
        rounds.push(Removal { remaining: round.remaining, moves, rank: round.rank });
    }
    let first = [arena.assumptions(Origin::Start), attack.opening];
    let mut solver = Solver::new();
    let mut start = Unrolling::new(Origin::Start);
    if solver.check(&mut arena.system.terms, &first, budget)? == Answer::Unsat {
        return Err(lost);
    }
    let opening = start.trace(arena.system, &mut solver, 1, &first);
    Ok(Strategy::Environment { domain: attack.domain, rounds, opening })
}
