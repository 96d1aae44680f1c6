//! The type checker for rejection.
//!
//! A fact holds if its symbol's body has its type, assuming only *earlier* facts. The order makes
//! the derivation finite, so it stands for a finite counterexample, however large. The checker has
//! its own subtyping, and reads from the table of types only how they are built.

use super::Fault;
use crate::budget::Budget;
use crate::collections::Map;
use crate::hors::automaton::INITIAL;
use crate::hors::facts::{FactId, Facts};
use crate::hors::pool::NONE;
use crate::hors::scheme::{Head, Problem};
use crate::hors::types::{Type, Value};

/// A type of a slot, and where it comes from.
#[derive(Clone, Copy, Debug)]
pub struct Typing {
    /// The type of the slot.
    pub has: Type,
    /// The type of its head that gives this.
    pub head: Type,
    /// The fact for the head's type, or `NONE` for a parameter's.
    pub fact: FactId,
}

/// Checks facts.
pub struct Checker<'a> {
    problem: &'a Problem,
    facts: &'a Facts,
    budget: &'a Budget,
    subtypes: Map<(Type, Type), bool>,
}

impl<'a> Checker<'a> {
    /// A checker for these facts.
    pub fn new(problem: &'a Problem, facts: &'a Facts, budget: &'a Budget) -> Self {
        Checker { problem, facts, budget, subtypes: Map::default() }
    }

    /// Checks that `goal` rejects the start symbol, and that it and all that it rests on hold.
    pub fn check(&mut self, goal: FactId) -> Result<(), Fault> {
        let claim = self.facts.list[goal as usize];
        if (claim.symbol, claim.has) != (self.problem.scheme.start, Type(INITIAL)) {
            return Err(Fault::Wrong("the last fact does not reject the start symbol"));
        }
        let mut needed = vec![false; goal as usize + 1];
        needed[goal as usize] = true;
        let mut typings = Vec::new();
        for fact in (0..=goal).rev() {
            if !needed[fact as usize] {
                continue;
            }
            for &premise in self.facts.premises(fact) {
                if premise >= fact {
                    return Err(Fault::Wrong("a fact rests on itself or on a later one"));
                }
                needed[premise as usize] = true;
            }
            if !self.holds(fact, &mut typings)? {
                return Err(Fault::Wrong("a fact does not follow from its premises"));
            }
        }
        Ok(())
    }

    fn holds(&mut self, fact: FactId, typings: &mut Vec<Vec<Typing>>) -> Result<bool, Fault> {
        let types = &self.facts.types;
        let claim = self.facts.list[fact as usize];
        let assumptions: Vec<Value> = types.arguments(claim.has).collect();
        let rule = self.problem.scheme.rule(claim.symbol);
        let state = types.target(claim.has);
        if assumptions.len() != rule.arity as usize {
            return Ok(false);
        }
        if self.problem.scheme.is_terminal(claim.symbol) {
            let rejected =
                |child: u32, state| types.contains(assumptions[child as usize], Type(state));
            return Ok(self.problem.automaton.rejects(claim.symbol, state, rejected));
        }
        self.type_body(fact, typings)?;
        Ok(typings[rule.slots() as usize - 1].iter().any(|typing| typing.has == Type(state)))
    }

    /// Fills `typings`, by slot, with all that follows from a fact's assumptions and premises.
    pub fn type_body(&mut self, fact: FactId, typings: &mut Vec<Vec<Typing>>) -> Result<(), Fault> {
        let scheme = &self.problem.scheme;
        let facts = self.facts;
        let claim = facts.list[fact as usize];
        let rule = scheme.rule(claim.symbol);
        typings.resize(typings.len().max(rule.slots() as usize), Vec::new());
        typings[..rule.slots() as usize].iter_mut().for_each(Vec::clear);
        for (slot, assumed) in facts.types.arguments(claim.has).enumerate() {
            let assume = |&has| Typing { has, head: has, fact: NONE };
            typings[slot].extend(facts.types.members(assumed).iter().map(assume));
        }
        let mut premises = facts.premises(fact).to_vec();
        premises.sort_unstable_by_key(|&fact| facts.list[fact as usize].symbol);
        for (node, slot) in scheme.body(rule).iter().zip(rule.arity as usize..) {
            let (earlier, rest) = typings.split_at_mut(slot);
            let own = &mut rest[0];
            match node.head {
                Head::Parameter(parameter) => own.extend(&earlier[parameter as usize]),
                Head::Symbol(symbol) => {
                    let first =
                        premises.partition_point(|&f| facts.list[f as usize].symbol < symbol);
                    let stated = premises[first..].iter().map(|&f| (f, facts.list[f as usize]));
                    let stated = stated.take_while(|(_, premise)| premise.symbol == symbol);
                    own.extend(stated.map(|(fact, p)| Typing { has: p.has, head: p.has, fact }));
                }
            }
            for &argument in scheme.arguments(node) {
                let offered = &earlier[argument as usize];
                self.budget.spend((1 + own.len() * (1 + offered.len())) as u64)?;
                own.retain_mut(|typing| {
                    let needed;
                    (needed, typing.has) = facts.types.split(typing.has);
                    let mut needed = facts.types.members(needed).iter();
                    needed
                        .all(|&weak| offered.iter().any(|strong| self.is_subtype(strong.has, weak)))
                });
            }
        }
        Ok(())
    }

    /// Whether whatever has the type `strong` has the type `weak`.
    pub fn is_subtype(&mut self, strong: Type, weak: Type) -> bool {
        let types = &self.facts.types;
        if strong == weak || types.target(strong) != types.target(weak) {
            return strong == weak;
        }
        if let Some(&known) = self.subtypes.get(&(strong, weak)) {
            return known;
        }
        let holds = types.arguments(strong).count() == types.arguments(weak).count()
            && types.arguments(strong).zip(types.arguments(weak)).all(|(needed, offered)| {
                types.members(needed).iter().all(|&need| {
                    let offers = types.ending_in(offered, types.target(need));
                    offers.iter().any(|&offer| self.is_subtype(offer, need))
                })
            });
        self.subtypes.insert((strong, weak), holds);
        holds
    }
}
