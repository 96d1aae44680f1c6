//! The greatest fixpoint of viable states, for one group of guarantees.
//!
//! Each round removes the states from which the environment can force, in one step, a broken
//! guarantee or a state that was removed before. It ends when the first step is lost, or when
//! nothing is removed. A round that the budget stops can be taken again. When rounds only move a
//! constant, a ranked round (`descent`) removes at once what they would.

use super::Arena;
use super::descent::{Descent, guesses};
use super::domain::{assume_filter_bounds, domain};
use super::synthesis::{Synthesis, Synthesized};
use super::witness::Response;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::{minimal_core, project};
use crate::mc::accel::largest_constant;
use crate::mc::unroll::Origin;
use crate::mc::{Proof, attempt};
use crate::smt::{Answer, Solver};
use crate::term::{Term, TermStore};

/// How the component wins.
#[derive(Clone)]
pub struct Plan {
    pub guarantees: Vec<usize>,
    /// It stays in the states that satisfy both of these.
    pub domain: Term,
    pub remaining: Term,
    /// Its outputs, by [`Origin`].
    pub strategies: [Response; 2],
    /// The proofs of what it assumes beyond the contract's assumptions.
    pub lemmas: Vec<Proof>,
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
    /// If present, a step to a state that this round removes is lost too, if this falls.
    pub rank: Option<Term>,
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
    /// How many assumptions the game had when the first round began.
    assumption_count: usize,
    /// An invariant, once one has been found.
    domain: Option<Term>,
    rounds: Vec<Round>,
    /// Cubes over latches, whose union is what the rounds have removed.
    lost: Vec<Term>,
    /// The cubes that each plain round has added to those, since the last ranked one.
    added: Vec<Vec<Term>>,
    /// The losses of the round that is under way.
    losses: Vec<Loss>,
    /// By [`Origin`], and by part of a goal: the response that has been found for it.
    solved: [Map<Term, Response>; 2],
}

impl Fixpoint {
    pub fn new(guarantees: &[usize]) -> Self {
        Fixpoint { guarantees: guarantees.to_vec(), ..Fixpoint::default() }
    }

    pub(super) fn solve(&mut self, arena: &mut Arena, budget: &Budget) -> Result<Winner, Stop> {
        let before = budget.spent();
        let tuning = budget.tuning();
        loop {
            // Each aid may take as much work as the rounds have, so none can hold them up for long.
            let allowance = |least: u64| least + budget.spent() - before;
            let rounds = self.rounds.len() as u64;
            let is_due = rounds >= tuning.realize_fixpoint_first_round_with_domain
                && rounds.is_power_of_two();
            if is_due && arena.lemmas.is_none() {
                let work = allowance(tuning.realize_fixpoint_least_filter_work);
                match budget.limited(work, || assume_filter_bounds(arena, budget)) {
                    Err(Stop::Incomplete(_)) => arena.lemmas = Some(Vec::new()),
                    outcome => _ = outcome?,
                }
            }
            // The environment may no longer have the moves that earlier rounds rest on.
            let assumption_count = arena.system.constraints.len();
            if self.assumption_count != assumption_count {
                *self = Fixpoint { assumption_count, ..Fixpoint::new(&self.guarantees) };
            } else if is_due && self.domain.is_none() {
                let work = allowance(tuning.realize_fixpoint_least_domain_work);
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
                match self.step(arena, origin, viable, None, budget)? {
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
                    lemmas: arena.lemmas.clone().unwrap_or_default(),
                }));
            }
            self.end_round(&mut arena.system.terms, None, budget)?;
            let plain = self.added.len() as u64;
            if plain >= tuning.realize_fixpoint_plain_rounds_before_descent
                && plain.is_power_of_two()
            {
                let work = allowance(tuning.realize_fixpoint_least_descent_work);
                let outcome = attempt(budget, work, || self.descend(arena, budget));
                // A descent that was given up leaves losses that no round has justified.
                self.losses.clear();
                outcome?;
            }
        }
    }

    /// Removes the states of this round's losses.
    fn end_round(
        &mut self,
        terms: &mut TermStore,
        rank: Option<Term>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let lost = self.merged_losses(terms, budget)?;
        match rank {
            Some(_) => self.added.clear(),
            None => {
                self.added.push(lost.iter().copied().filter(|c| !self.lost.contains(c)).collect())
            }
        }
        self.lost = lost;
        let remaining = !terms.any(self.lost.iter().copied());
        self.rounds.push(Round { losses: std::mem::take(&mut self.losses), remaining, rank });
        Ok(())
    }

    /// Takes a ranked round, if the last two plain ones suggest one in which every state is lost.
    fn descend(&mut self, arena: &mut Arena, budget: &Budget) -> Result<(), Stop> {
        let ([.., older, newer], Some(last)) = (&self.added[..], self.rounds.last()) else {
            return Ok(());
        };
        let viable = last.remaining;
        // Plain rounds end a short descent more cheaply, unless it can start at any height.
        let is_early = self.rounds.len() < budget.tuning().realize_fixpoint_patient_rounds as usize;
        let largest = is_early.then(|| largest_constant(arena.system));
        let terms = &mut arena.system.terms;
        let descents = guesses(terms, [older, newer], largest.as_ref());
        if descents.is_empty() {
            return Ok(());
        }
        let mut solver = Solver::new();
        let open = terms.and(viable, self.domain.unwrap_or(Term::TRUE));
        solver.assert(terms, open, budget)?;
        for mut descent in descents {
            for _ in 0..budget.tuning().realize_fixpoint_most_narrowings {
                self.losses.clear();
                self.step(arena, Origin::Later, viable, Some(descent), budget)?;
                let terms = &mut arena.system.terms;
                let lost = terms.any(self.losses.iter().map(|loss| loss.states));
                if lost == Term::FALSE {
                    break;
                }
                if solver.check(terms, &[descent.states, !lost], budget)? == Answer::Unsat {
                    return self.end_round(terms, Some(descent.rank), budget);
                }
                descent.states = terms.and(descent.states, lost);
            }
        }
        Ok(())
    }

    /// Seeks outputs that lead to `viable`, and not down the `descent`. In a later step, states
    /// without any become losses.
    fn step(
        &mut self,
        arena: &mut Arena,
        origin: Origin,
        viable: Term,
        descent: Option<Descent>,
        budget: &Budget,
    ) -> Result<Synthesized, Stop> {
        let assumptions = arena.assumptions(origin);
        let descends = descent.map_or(Term::FALSE, |descent| descent.is_taken(arena));
        let goal = arena.goal(origin, &self.guarantees, viable);
        let goal = arena.system.terms.and(goal, !descends);
        let latches: Set<Term> = arena.system.latches.iter().map(|latch| latch.state).collect();
        let terms = &mut arena.system.terms;
        let outputs = &arena.outputs[origin as usize];
        // What is solved but for the losses of a descent that fails must not be remembered.
        let mut forgotten = Map::default();
        let solved =
            if descent.is_some() { &mut forgotten } else { &mut self.solved[origin as usize] };
        if origin == Origin::Start {
            return Synthesis::new(terms, assumptions, budget)?
                .run(terms, goal, outputs, solved, None, budget);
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
        synthesis.run(terms, goal, outputs, solved, Some(&mut concede), budget)
    }

    /// The lost states with this round's losses, as few and as short cubes as can be found.
    fn merged_losses(&self, terms: &mut TermStore, budget: &Budget) -> Result<Vec<Term>, Stop> {
        let mut solver = Solver::new();
        let mut cubes = self.lost.clone();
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
