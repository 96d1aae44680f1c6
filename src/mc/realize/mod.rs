//! Realizability: whether a component can keep its guarantees in every environment.
//!
//! The viable states are a greatest fixpoint (Katis et al., TACAS 2018), computed for each
//! independent group of guarantees. Both answers come with strategies as terms, so that `recheck`
//! confirms them with quantifier-free queries in fresh solvers.

mod certify;
mod deadlock;
mod descent;
mod domain;
mod example;
mod fixpoint;
mod groups;
mod late;
mod recheck;
mod synthesis;
#[cfg(test)]
mod tests;
mod witness;

pub use certify::{Removal, Strategy, strategy};
pub use deadlock::{Deadlock, deadlock};
pub use example::example;
pub(super) use witness::{response, substitution};

use super::Proof;
use super::unroll::{Origin, Unrolling};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::eliminate;
use crate::source::Span;
use crate::system::{Constraint, Game, System};
use crate::term::Term;
use fixpoint::{Fixpoint, Winner};

/// The answer for a contract, or for a group of its guarantees.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Realizability {
    /// The component has a winning strategy, which has been rechecked.
    Realizable,
    /// The environment has one, which has been rechecked.
    Unrealizable,
    /// The search ended first.
    Unknown(Stop),
    /// A strategy failed its recheck.
    InternalError(String),
}

impl Realizability {
    /// The name used in reports. An internal error is `unknown` there.
    pub fn name(&self) -> &'static str {
        match self {
            Realizability::Realizable => "realizable",
            Realizability::Unrealizable => "unrealizable",
            Realizability::Unknown(_) | Realizability::InternalError(_) => "unknown",
        }
    }
}

/// Guarantees that share no output with any others.
pub struct Group {
    /// Positions among the game's properties.
    pub guarantees: Vec<usize>,
    /// The controlled variables that they depend on.
    pub outputs: Vec<Term>,
    pub verdict: Realizability,
    /// If it is realizable, a formula over latches: its viable states, among those that plays reach.
    pub viable: Term,
    winner: Option<Winner>,
}

impl Group {
    fn undecided(guarantees: Vec<usize>, outputs: Vec<Term>, stop: Stop) -> Group {
        let verdict = Realizability::Unknown(stop);
        Group { guarantees, outputs, verdict, viable: Term::TRUE, winner: None }
    }
}

/// The answer for a whole contract with these groups.
pub fn overall(groups: &[Group]) -> Realizability {
    let gravity = |verdict: &&Realizability| match verdict {
        Realizability::Realizable => 0,
        Realizability::Unknown(_) => 1,
        Realizability::Unrealizable => 2,
        Realizability::InternalError(_) => 3,
    };
    let gravest = groups.iter().map(|group| &group.verdict).max_by_key(gravity);
    gravest.cloned().unwrap_or(Realizability::Realizable)
}

/// Decides each group of `game`. The formulas of the result are added to its store.
pub fn realize(game: &mut Game, budget: &Budget) -> Vec<Group> {
    let mut groups = match groups::split(game, budget) {
        Ok(groups) => groups,
        Err(stop) => {
            let all = (0..game.system.properties.len()).collect();
            return vec![Group::undecided(all, Vec::new(), stop)];
        }
    };
    let mut arena = Arena::new(game);
    let mut open: Vec<(usize, Fixpoint)> =
        groups.iter().map(|group| Fixpoint::new(&group.guarantees)).enumerate().collect();
    let mut won = Vec::new();
    let mut turn = budget.tuning().realize_first_turn;
    let mut is_lost = false;
    // Groups take turns, so that an endless one hides no loss. One loss decides the contract, and
    // the others then get only a little more work.
    while !open.is_empty() && (!is_lost || turn <= budget.tuning().realize_last_turn_after_loss) {
        let work = if open.len() == 1 && !is_lost { u64::MAX } else { turn };
        open.retain_mut(|(position, fixpoint)| {
            groups[*position].verdict =
                match budget.limited(work, || fixpoint.solve(&mut arena, budget)) {
                    Ok(None) => return true,
                    Ok(Some(Winner::Component(plan))) => {
                        won.push((*position, plan));
                        return false;
                    }
                    Ok(Some(Winner::Environment(attack))) => {
                        is_lost = true;
                        // Its moves must stay allowed.
                        arena.lemmas.get_or_insert_default();
                        let fault = recheck::attack(&mut arena, &attack, budget);
                        groups[*position].winner = Some(Winner::Environment(attack));
                        confirmed(fault, Realizability::Unrealizable)
                    }
                    Err(stop) => Realizability::Unknown(stop),
                };
            false
        });
        turn = turn.saturating_mul(4);
    }
    let (positions, plans): (Vec<usize>, Vec<_>) = won.into_iter().unzip();
    let verdict = confirmed(recheck::plans(&mut arena, &plans, budget), Realizability::Realizable);
    for (position, plan) in positions.into_iter().zip(plans) {
        let group = &mut groups[position];
        group.verdict = verdict.clone();
        group.viable = plan.remaining;
        group.winner = Some(Winner::Component(plan));
    }
    groups
}

/// Lets the environment make only those moves after which some outputs keep the properties at the
/// positions `duties`, and the unstated ones.
pub fn assume_possible(game: &mut Game, duties: &[usize], budget: &Budget) -> Result<(), Stop> {
    let Game { system, controlled, stated, .. } = game;
    let all = duties.iter().copied().chain(*stated..system.properties.len());
    let kept = system.terms.all(all.map(|duty| system.properties[duty]));
    let outputs: Vec<Term> =
        system.inputs.iter().copied().filter(|i| controlled.contains(i)).collect();
    let holds = eliminate(&mut system.terms, &outputs, kept, budget)?;
    if !recheck::is_projection(&mut system.terms, holds, kept, controlled, budget)? {
        return Err(Stop::Incomplete("the outputs were not eliminated from the assertions"));
    }
    system.constraints.push(Constraint { holds, origin: Span::default() });
    Ok(())
}

/// Whether some endless run keeps every assumption and guarantee, if limited work can tell.
pub fn is_satisfiable(game: &Game, budget: &Budget) -> Option<bool> {
    let solve = || Ok(overall(&realize(&mut game.cooperative(), budget)));
    match budget.limited(budget.tuning().realize_satisfiability_work, solve) {
        Ok(Some(Realizability::Realizable)) => Some(true),
        Ok(Some(Realizability::Unrealizable)) => Some(false),
        _ => None,
    }
}

fn confirmed(fault: Result<Option<&str>, Stop>, verdict: Realizability) -> Realizability {
    match fault {
        Ok(None) => verdict,
        Ok(Some(fault)) => {
            Realizability::InternalError(format!("a strategy failed its recheck: {fault}"))
        }
        Err(stop) => Realizability::Unknown(stop),
    }
}

/// A game, with the formulas of its first step and of any later one.
struct Arena<'a> {
    system: &'a mut System,
    /// Both by [`Origin`].
    steps: [Unrolling; 2],
    outputs: [Set<Term>; 2],
    /// The proofs of what has been added to the assumptions, once nothing more will be.
    lemmas: Option<Vec<Proof>>,
}

impl<'a> Arena<'a> {
    fn new(Game { system, controlled, .. }: &'a mut Game) -> Self {
        let later = system.inputs.iter().copied().filter(|i| controlled.contains(i)).collect();
        let steps = [Origin::Start, Origin::Later].map(Unrolling::new);
        Arena { system, steps, outputs: [controlled.clone(), later], lemmas: None }
    }

    /// What the component may set in such a step.
    fn outputs(&self, origin: Origin) -> &Set<Term> {
        &self.outputs[origin as usize]
    }

    /// What the environment must respect in such a step.
    fn assumptions(&mut self, origin: Origin) -> Term {
        let assumptions = self.system.constraint();
        self.steps[origin as usize].at(self.system, 0, assumptions)
    }

    /// Such a step keeps `guarantees`, and leads to one of the states `target`.
    fn goal(&mut self, origin: Origin, guarantees: &[usize], target: Term) -> Term {
        let guarantees: Vec<Term> = guarantees.iter().map(|&g| self.system.properties[g]).collect();
        let step = &mut self.steps[origin as usize];
        let now = step.all_at(self.system, 0, &guarantees);
        let next = step.at(self.system, 1, target);
        self.system.terms.and(now, next)
    }
}
