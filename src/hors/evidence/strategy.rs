//! Winning strategies for parity automata, and their checker (Kobayashi and Ong, LICS 2009).
//!
//! A type says from which state a term's tree is won, given what it *needs* of each argument: some
//! types, each with the largest priority that is seen before that use. A *position* gives a
//! non-terminal a type. Its *move* lists the positions that its body uses, with priorities likewise.
//! The strategy wins if each body has its type by its move, and the largest priority on each cycle
//! of moves is the winner's.
//!
//! The automaton wins even priorities. Its opponent wins odd ones, and reads each transition with
//! `/\` and `\/` exchanged. Until a terminal is read the priority is 0, so a subtree that never
//! produces one is accepted. A strategy may state a priority that is worse for it than the true one.

use serde::{Deserialize, Serialize};

use super::Fault;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, components};
use crate::guard::{Failure, Fallible, Guard};
use crate::hors::automaton::{INITIAL, State};
use crate::hors::scheme::{Head, Problem, Symbol};
use crate::source::Span;

/// A player of the acceptance game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// It shows that the tree is accepted.
    Automaton,
    /// It shows that the tree is rejected.
    Opponent,
}

impl Side {
    /// Whether this side wins a path on which `priority` is the largest to recur.
    pub fn wins(self, priority: u32) -> bool {
        priority.is_multiple_of(2) == (self == Side::Automaton)
    }

    /// Whether `stated` is no better for this side than `actual`.
    pub fn may_state(self, stated: u32, actual: u32) -> bool {
        let reward =
            |priority| (i64::from(priority) + 1) * if self.wins(priority) { 1 } else { -1 };
        reward(stated) <= reward(actual)
    }
}

/// A type or a position, by its number, with the largest priority on the way to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Need {
    /// The number.
    pub of: u32,
    /// The priority.
    pub priority: u32,
}

/// A type with priorities.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameType {
    /// By argument: earlier types.
    pub arguments: Vec<Vec<Need>>,
    /// The state from which the tree is won.
    pub state: State,
}

/// A non-terminal with a type, and the move from there.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// The non-terminal.
    pub symbol: Symbol,
    /// Its type.
    pub has: u32,
    /// The positions that its body uses.
    pub uses: Vec<Need>,
}

/// A strategy without memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    /// Whose it is.
    pub side: Side,
    /// By number.
    pub types: Vec<GameType>,
    /// The first is the start symbol in the initial state.
    pub positions: Vec<Position>,
}

struct Checker<'a> {
    problem: &'a Problem,
    strategy: &'a Strategy,
    guard: &'a Guard<'a>,
    position: &'a Position,
    /// By slot and need: whether the slot meets it.
    judgements: Map<(u32, Need), bool>,
    subtypes: Map<(u32, u32), bool>,
}

impl Strategy {
    /// Checks that the strategy wins.
    pub fn check(&self, problem: &Problem, budget: &Budget) -> Result<(), Fault> {
        if !self.is_well_formed(problem) {
            return Err(Fault::Wrong("a reference is missing, or a type does not fit its symbol"));
        }
        let start = &self.positions[0];
        if (start.symbol, self.types[start.has as usize].state) != (problem.scheme.start, INITIAL) {
            return Err(Fault::Wrong("the strategy does not begin at the start symbol"));
        }
        let is_legal = Guard::run(budget, |guard| {
            for position in &self.positions {
                let (judgements, subtypes) = Default::default();
                let mut checker =
                    Checker { problem, strategy: self, guard, position, judgements, subtypes };
                let state = self.types[position.has as usize].state;
                let root = problem.scheme.rule(position.symbol).slots() - 1;
                if !checker.application(root, &GameType { arguments: Vec::new(), state }, 0)? {
                    return Ok(false);
                }
            }
            Ok(true)
        });
        match is_legal {
            Ok(true) => self.require_winning_cycles(budget),
            Ok(false) => Err(Fault::Wrong("a body does not have its type by the strategy's move")),
            Err(Failure::Stopped(stop)) => Err(stop.into()),
            Err(_) => Err(Stop::Memory.into()),
        }
    }

    fn is_well_formed(&self, problem: &Problem) -> bool {
        let scheme = &problem.scheme;
        let is_type = |(own, number): (&GameType, u32)| {
            problem.automaton.all_states().contains(&own.state)
                && own.arguments.iter().flatten().all(|need| need.of < number)
        };
        let is_position = |position: &Position| {
            let arity = self.types.get(position.has as usize).map(|own| own.arguments.len());
            (scheme.start..scheme.symbols().end).contains(&position.symbol)
                && arity == Some(scheme.rule(position.symbol).arity as usize)
                && position.uses.iter().all(|used| (used.of as usize) < self.positions.len())
        };
        !self.positions.is_empty()
            && self.types.iter().zip(0..).all(is_type)
            && self.positions.iter().all(is_position)
    }

    /// No move with a losing priority may lie on a cycle that has no larger one.
    fn require_winning_cycles(&self, budget: &Budget) -> Result<(), Fault> {
        let moves = || self.positions.iter().map(|position| &position.uses);
        let mut losing: Vec<u32> = moves().flatten().map(|used| used.priority).collect();
        let size = (losing.len() + self.positions.len()) as u64;
        losing.retain(|&priority| !self.side.wins(priority));
        losing.sort_unstable();
        losing.dedup();
        for largest in losing {
            budget.spend(8 * size)?;
            let successors = |uses: &Vec<Need>| {
                let kept = uses.iter().filter(|used| used.priority <= largest);
                kept.map(|used| used.of as usize).collect()
            };
            let component = components(moves().map(successors).collect());
            for (uses, &own) in moves().zip(&component) {
                let recurs = |used: &Need| component[used.of as usize] == own;
                if uses.iter().any(|used| used.priority == largest && recurs(used)) {
                    return Err(Fault::Wrong("the strategy has a cycle that it loses"));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Checker<'a> {
    fn get(&self, number: u32) -> &'a GameType {
        &self.strategy.types[number as usize]
    }

    /// Whether what is `offered` of an argument gives what is `needed` of it.
    fn offers(&mut self, offered: &[Need], needed: Need) -> Fallible<bool> {
        for offer in offered {
            if self.strategy.side.may_state(offer.priority, needed.priority)
                && self.is_subtype(offer.of, needed.of)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_subtype(&mut self, strong: u32, weak: u32) -> Fallible<bool> {
        self.guard.descend(Span::default())?;
        if let Some(&known) = self.subtypes.get(&(strong, weak)) {
            return Ok(known);
        }
        let holds = strong == weak || self.ends_in(self.get(strong), 0, self.get(weak))?;
        self.subtypes.insert((strong, weak), holds);
        Ok(holds)
    }

    /// Whether `head`, once it has so many `given` arguments, has the type `wanted`.
    fn ends_in(&mut self, head: &GameType, given: usize, wanted: &GameType) -> Fallible<bool> {
        if head.state != wanted.state || head.arguments.len() != given + wanted.arguments.len() {
            return Ok(false);
        }
        for (needed, offered) in head.arguments[given..].iter().zip(&wanted.arguments) {
            for &need in needed {
                if !self.offers(offered, need)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether a slot has a type, where the largest priority since the body's root is that of `need`.
    fn meets(&mut self, slot: u32, need: Need) -> Fallible<bool> {
        self.guard.descend(Span::default())?;
        if let Some(offered) = self.get(self.position.has).arguments.get(slot as usize) {
            return self.offers(offered, need);
        }
        if let Some(&known) = self.judgements.get(&(slot, need)) {
            return Ok(known);
        }
        let holds = self.application(slot, self.get(need.of), need.priority)?;
        self.judgements.insert((slot, need), holds);
        Ok(holds)
    }

    fn application(&mut self, slot: u32, wanted: &GameType, priority: u32) -> Fallible<bool> {
        let scheme = &self.problem.scheme;
        let strategy = self.strategy;
        let node = scheme.node(scheme.rule(self.position.symbol), slot);
        let given = scheme.arguments(node);
        let heads: Vec<Need> = match node.head {
            Head::Symbol(symbol) if scheme.is_terminal(symbol) => {
                return self.terminal(symbol, given, wanted, priority);
            }
            Head::Symbol(symbol) => {
                let typed = |used: &Need| {
                    let position = &strategy.positions[used.of as usize];
                    (position.symbol == symbol).then_some(Need { of: position.has, ..*used })
                };
                self.position.uses.iter().filter_map(typed).collect()
            }
            Head::Parameter(slot) => self.get(self.position.has).arguments[slot as usize].clone(),
        };
        'heads: for head in heads {
            self.guard.descend(Span::default())?;
            let own = self.get(head.of);
            if !strategy.side.may_state(head.priority, priority)
                || !self.ends_in(own, given.len(), wanted)?
            {
                continue;
            }
            for (&argument, needs) in given.iter().zip(&own.arguments) {
                for &need in needs {
                    if !self
                        .meets(argument, Need { priority: priority.max(need.priority), ..need })?
                    {
                        continue 'heads;
                    }
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn terminal(
        &mut self,
        terminal: Symbol,
        given: &[u32],
        wanted: &GameType,
        priority: u32,
    ) -> Fallible<bool> {
        let automaton = &self.problem.automaton;
        let side = self.strategy.side;
        if given.len() + wanted.arguments.len() != self.problem.scheme.rule(terminal).arity as usize
        {
            return Ok(false);
        }
        let own = automaton.priority(wanted.state);
        let mut is_won = Map::default();
        for (child, state) in automaton.atoms(terminal, wanted.state) {
            // The types of trees come first, in the order of their states.
            let tree = GameType { arguments: Vec::new(), state };
            let is_listed = self.strategy.types.get(state as usize) == Some(&tree);
            let wins = is_listed
                && match given.get(child as usize) {
                    Some(&slot) => {
                        self.meets(slot, Need { of: state, priority: priority.max(own) })?
                    }
                    None => {
                        let offered = &wanted.arguments[child as usize - given.len()];
                        self.offers(offered, Need { of: state, priority: own })?
                    }
                };
            is_won.insert((child, state), wins);
        }
        let is_opponent = side == Side::Opponent;
        let is_rejected = |child, state| is_won[&(child, state)] == is_opponent;
        Ok(automaton.rejects(terminal, wanted.state, is_rejected) == is_opponent)
    }
}
