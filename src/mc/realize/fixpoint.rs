//! The greatest fixpoint of viable states, for one group of guarantees.
//!
//! Each round removes the states from which the environment can force, in one step, a broken
//! guarantee or a state that was removed before. It ends when the first step is lost, or when
//! nothing is removed. A round that the budget stops can be taken again.

use super::Arena;
use super::domain::domain;
use super::synthesis::{Synthesis, Synthesized};
use super::witness::Response;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::{minimal_core, project};
use crate::mc::unroll::Origin;
use crate::smt::{Answer, Solver};
use crate::term::{Term, TermStore};

/// An invariant is sought before this round, and before each that is a power of two after it.
const FIRST_ROUND_WITH_DOMAIN: usize = 4;
/// That search gets this much work more than the rounds have had.
const LEAST_DOMAIN_WORK: u64 = 5_000_000;

/// How the component wins.
#[derive(Clone)]
pub struct Plan {
    pub guarantees: Vec<usize>,
    /// It stays in the states that satisfy both of these.
    pub domain: Term,
    pub remaining: Term,
    /// Its outputs, by [`Origin`].
    pub strategies: [Response; 2],
}

/// States that are lost, because the environment can move from each into a region.
#[derive(Clone)]
pub struct Loss {
    pub states: Term,
    /// States and inputs for which no outputs will do.
    pub region: Term,
}

/// What one round removed, and the states that it left.
#[derive(Clone)]
pub struct Round {
    pub losses: Vec<Loss>,
    pub remaining: Term,
}

/// How the environment wins.
#[derive(Clone)]
pub struct Attack {
    pub guarantees: Vec<usize>,
    /// States that no play leaves. The rounds say nothing of others.
    pub domain: Term,
    pub rounds: Vec<Round>,
    /// First inputs for which no outputs lead to a state that the last round left.
    pub opening: Term,
}

pub enum Winner {
    Component(Plan),
    Environment(Attack),
}

#[derive(Default)]
pub struct Fixpoint {
    guarantees: Vec<usize>,
    /// An invariant, once one has been found.
    domain: Option<Term>,
    rounds: Vec<Round>,
    /// Cubes over latches, whose union is what the rounds have removed.
    lost: Vec<Term>,
    /// The losses of the round that is under way.
    losses: Vec<Loss>,
    /// By [`Origin`].
    solved: [Map<Term, Response>; 2],
}

impl Fixpoint {
    pub fn new(guarantees: &[usize]) -> Self {
        Fixpoint { guarantees: guarantees.to_vec(), ..Fixpoint::default() }
    }

    pub(super) fn solve(&mut self, arena: &mut Arena, budget: &Budget) -> Result<Winner, Stop> {
        let before = budget.spent();
        loop {
            let round = self.rounds.len();
            if self.domain.is_none() && round >= FIRST_ROUND_WITH_DOMAIN && round.is_power_of_two()
            {
                let work = LEAST_DOMAIN_WORK + budget.spent() - before;
                self.domain = match budget.limited(work, || domain(arena, &self.guarantees, budget))
                {
                    Err(Stop::Incomplete(_)) => Some(Term::TRUE),
                    found => found?,
                };
            }
            let domain = self.domain.unwrap_or(Term::TRUE);
            let viable = self.rounds.last().map_or(Term::TRUE, |round| round.remaining);
            let mut strategies = [Response::new(), Response::new()];
            for origin in [Origin::Start, Origin::Later] {
                match self.step(arena, origin, viable, budget)? {
                    Synthesized::Strategy(strategy) => strategies[origin as usize] = strategy,
                    Synthesized::Lost(opening) => {
                        let Fixpoint { guarantees, rounds, .. } = std::mem::take(self);
                        return Ok(Winner::Environment(Attack {
                            guarantees,
                            domain,
                            rounds,
                            opening,
                        }));
                    }
                }
            }
            if self.losses.is_empty() {
                let guarantees = self.guarantees.clone();
                return Ok(Winner::Component(Plan {
                    guarantees,
                    domain,
                    remaining: viable,
                    strategies,
                }));
            }
            let terms = &mut arena.system.terms;
            self.lost = self.merged_losses(terms, budget)?;
            let remaining = !terms.any(self.lost.iter().copied());
            self.rounds.push(Round { losses: std::mem::take(&mut self.losses), remaining });
        }
    }

    /// Seeks outputs that lead to `viable`. In a later step, states without any become losses.
    fn step(
        &mut self,
        arena: &mut Arena,
        origin: Origin,
        viable: Term,
        budget: &Budget,
    ) -> Result<Synthesized, Stop> {
        let (assumptions, goal) =
            (arena.assumptions(origin), arena.goal(origin, &self.guarantees, viable));
        let latches: Set<Term> = arena.system.latches.iter().map(|latch| latch.state).collect();
        let (terms, task) = (&mut arena.system.terms, (goal, &arena.outputs[origin as usize]));
        let solved = &mut self.solved[origin as usize];
        if origin == Origin::Start {
            return Synthesis::new(terms, assumptions, budget)?
                .run(terms, task, solved, None, budget);
        }
        let context = terms.all([assumptions, viable, self.domain.unwrap_or(Term::TRUE)]);
        let mut synthesis = Synthesis::new(terms, context, budget)?;
        for loss in &self.losses {
            synthesis.challenger.assert(terms, !loss.states, budget)?;
        }
        let mut concede = |terms: &mut TermStore, solver: &mut Solver, region| {
            let mut model = |terms: &TermStore, term| solver.value(terms, term);
            let keep = |variable| latches.contains(&variable);
            let cube = project(terms, &[assumptions, region], &mut model, &keep, budget)?;
            let states = terms.all(cube);
            self.losses.push(Loss { states, region });
            Ok(states)
        };
        synthesis.run(terms, task, solved, Some(&mut concede), budget)
    }

    /// The lost states with this round's losses, as few and as short cubes as can be found.
    fn merged_losses(&self, terms: &mut TermStore, budget: &Budget) -> Result<Vec<Term>, Stop> {
        let (mut solver, mut cubes) = (Solver::new(), self.lost.clone());
        solver.assert(terms, self.domain.unwrap_or(Term::TRUE), budget)?;
        let new = || self.losses.iter().map(|loss| loss.states);
        let outside = !terms.any(cubes.iter().copied().chain(new()));
        for cube in new() {
            let literals = terms.conjuncts(cube);
            let prime = minimal_core(terms, &mut solver, outside, literals, budget)?;
            let prime = prime.map_or(cube, |literals| terms.all(literals));
            cubes.extend((!cubes.contains(&prime)).then_some(prime));
        }
        let mut position = 0;
        while position < cubes.len() {
            budget.spend(20 * cubes.len() as u64)?;
            let alone = cubes.iter().enumerate().map(|(i, cube)| cube.negated_if(i != position));
            match solver.check(terms, &alone.collect::<Vec<_>>(), budget)? {
                Answer::Unsat => drop(cubes.remove(position)),
                Answer::Sat => position += 1,
            }
        }
        Ok(cubes)
    }
}
