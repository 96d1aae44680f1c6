//! From a checked derivation of rejection to a part of the tree.
//!
//! The scheme is reduced, and each term on the way is paired with a type that it has. At a
//! terminal, the type says which children must be rejected from which states.

use super::evidence::rejection::{Checker, Typing};
use super::evidence::{Counterexample, Fault, Part, Reducer, Step, Thunk};
use super::facts::{FactId, Facts};
use super::pool::NONE;
use super::scheme::{Problem, Symbol};
use super::types::Type;
use crate::budget::Budget;
use crate::collections::{Map, Set};

/// The work of reduction after which the rest of a counterexample is omitted.
pub const FUEL: u64 = 4_000_000;

/// The number of nodes after which the rest is omitted.
const MAX_PARTS: usize = 200_000;

struct Unfolding<'a> {
    checker: Checker<'a>,
    facts: &'a Facts,
    reducer: Reducer<'a>,
    /// By call of the reducer: the fact that it follows.
    guides: Vec<FactId>,
    /// By fact and slot: the types in its body.
    typings: Map<FactId, Vec<Vec<Typing>>>,
    /// By fact, slot and needed type: how the slot gets that type.
    choices: Map<(FactId, u32, Type), Typing>,
}

/// The counterexample that the fact `goal` stands for, or its beginning.
pub fn unfold(
    problem: &Problem,
    facts: &Facts,
    goal: FactId,
    budget: &Budget,
) -> Result<Counterexample, Fault> {
    let (reducer, root) = Reducer::new(&problem.scheme);
    let checker = Checker::new(problem, facts, budget);
    let (typings, choices) = Default::default();
    let mut unfolding = Unfolding { checker, facts, reducer, guides: vec![goal], typings, choices };
    let mut parts = vec![Part::Omitted];
    let mut open = std::collections::VecDeque::from([(0, root, facts.list[goal as usize].has)]);
    let mut seen = Set::default();
    let mut unfinished = Vec::new();
    while let Some((position, thunk, state)) = open.pop_front() {
        let head =
            if parts.len() < MAX_PARTS { unfolding.head(thunk, state, budget)? } else { None };
        let Some((terminal, has)) = head else {
            unfinished.push(position);
            continue;
        };
        let first = match parts[position] {
            Part::Node(_, first) => first as usize,
            _ => parts.len(),
        };
        parts[position] = Part::Node(terminal, first as u32);
        parts.resize(parts.len().max(first + unfolding.reducer.stack.len()), Part::Irrelevant);
        let children = unfolding.reducer.stack.drain(..).rev().zip(facts.types.arguments(has));
        for (position, (thunk, states)) in (first..).zip(children) {
            for &state in facts.types.members(states) {
                if parts[position] == Part::Irrelevant {
                    parts[position] = Part::Omitted;
                }
                if seen.insert((position, state)) {
                    open.push_back((position, thunk, state));
                }
            }
        }
    }
    // A node that was finished for one state but not for another may need any of its children.
    for position in unfinished {
        omit_below(&mut parts, position, problem, &mut seen);
    }
    Ok(Counterexample { parts })
}

fn omit_below(parts: &mut [Part], top: usize, problem: &Problem, seen: &mut Set<(usize, Type)>) {
    let mut open = vec![top];
    while let Some(position) = open.pop() {
        match parts[position] {
            _ if !seen.insert((position, Type(NONE))) => {}
            Part::Node(terminal, first) => {
                open.extend(first as usize..(first + problem.scheme.rule(terminal).arity) as usize);
            }
            _ => parts[position] = Part::Omitted,
        }
    }
}

impl Unfolding<'_> {
    /// Reduces a term with the type `need` to a terminal and its type, unless the fuel runs out.
    fn head(
        &mut self,
        mut thunk: Thunk,
        mut need: Type,
        budget: &Budget,
    ) -> Result<Option<(Symbol, Type)>, Fault> {
        loop {
            budget.spend(8)?;
            let typing = self.choose(self.guides[thunk.call as usize], thunk.slot, need)?;
            match self.reducer.step(thunk) {
                _ if self.reducer.work > FUEL => {
                    self.reducer.stack.clear();
                    return Ok(None);
                }
                Step::Terminal(terminal) => return Ok(Some((terminal, typing.head))),
                Step::Next(next) if typing.fact == NONE => (thunk, need) = (next, typing.head),
                Step::Next(body) => {
                    self.guides.push(typing.fact);
                    thunk = body;
                    need = Type(self.facts.types.target(typing.head));
                }
            }
        }
    }

    fn choose(&mut self, fact: FactId, slot: u32, need: Type) -> Result<Typing, Fault> {
        if let Some(&known) = self.choices.get(&(fact, slot, need)) {
            return Ok(known);
        }
        let typings = self.typings.entry(fact).or_default();
        if typings.is_empty() {
            self.checker.type_body(fact, typings)?;
        }
        let mut offered = typings[slot as usize].iter();
        let chosen = offered.find(|typing| self.checker.is_subtype(typing.has, need));
        let chosen = *chosen.ok_or(Fault::Wrong("a term lost its type in reduction"))?;
        self.choices.insert((fact, slot, need), chosen);
        Ok(chosen)
    }
}
