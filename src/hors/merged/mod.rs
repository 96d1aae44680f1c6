//! Saturation that ignores correlations between arguments (Broadbent and Kobayashi, CSL 2013).
//!
//! Each parameter has its own list of *bounds*: the largest sets of types that an argument may
//! have. A rule gets every minimal type that asks of each parameter a subset of one bound. So `n`
//! Boolean parameters cost `2n` bounds and not `2^n` calls, but types that no call needs are found
//! too.
//!
//! There is no subtyping here, and no type is ever dropped. That keeps application monotone in
//! plain inclusion, which is what makes it sound to keep only the largest bounds.

mod dualise;
mod places;
mod ways;

use std::collections::VecDeque;

use super::Saturation;
use super::automaton::INITIAL;
use super::evidence::Closure;
use super::facts::{FactId, Facts};
use super::scheme::{Head, Problem, Symbol};
use super::types::{Type, Value};
use crate::budget::{Budget, Stop};
use places::{Places, add_bound};

/// The engine, which can be run in instalments.
pub struct Merged<'a> {
    problem: &'a Problem,
    facts: Facts,
    /// By symbol.
    known: Vec<Vec<FactId>>,
    /// By symbol: the rules that mention it.
    users: Vec<Vec<Symbol>>,
    places: Places,
    queue: VecDeque<Symbol>,
    queued: Vec<bool>,
}

impl<'a> Merged<'a> {
    /// An engine that knows nothing yet.
    pub fn new(problem: &'a Problem, budget: &Budget) -> Result<Self, Stop> {
        let scheme = &problem.scheme;
        let places = Places::new(scheme, budget)?;
        let mut users = vec![Vec::new(); scheme.rules.len()];
        for symbol in scheme.symbols() {
            for node in scheme.body(scheme.rule(symbol)) {
                if let Head::Symbol(head) = node.head
                    && users[head as usize].last() != Some(&symbol)
                {
                    users[head as usize].push(symbol);
                }
            }
        }
        Ok(Merged {
            problem,
            facts: Facts::new(problem.automaton.states.len()),
            known: vec![Vec::new(); scheme.rules.len()],
            users,
            places,
            queue: scheme.symbols().collect(),
            queued: vec![true; scheme.rules.len()],
        })
    }

    /// Saturates until it is done or the budget ends. After [`Stop::Exhausted`] it can go on.
    pub fn run(&mut self, budget: &Budget) -> Result<Saturation, Stop> {
        loop {
            if let Some(fact) = self.facts.find(self.problem.scheme.start, Type(INITIAL)) {
                return Ok(Saturation::Rejected(fact));
            }
            while let Some(owner) = self.places.propagate(&self.facts.types, budget)? {
                self.enqueue(owner);
            }
            let Some(symbol) = self.queue.pop_front() else { return Ok(Saturation::Closed) };
            self.queued[symbol as usize] = false;
            self.visit(symbol, budget).inspect_err(|_| self.enqueue(symbol))?;
        }
    }

    /// Gives up the engine for what it has proved, and for the claim that this is all.
    pub fn finish(self) -> (Facts, Closure) {
        let has =
            |facts: &Vec<FactId>| facts.iter().map(|&f| self.facts.list[f as usize].has).collect();
        let types = self.known.iter().map(has).collect();
        (
            self.facts,
            Closure { types, parameters: self.places.parameters, places: self.places.list },
        )
    }

    fn enqueue(&mut self, symbol: Symbol) {
        if !std::mem::replace(&mut self.queued[symbol as usize], true) {
            self.queue.push_back(symbol);
        }
    }

    fn visit(&mut self, symbol: Symbol, budget: &Budget) -> Result<(), Stop> {
        if self.problem.scheme.is_terminal(symbol) {
            return self.dualise(symbol, budget);
        }
        self.bound_arguments(symbol, budget)?;
        self.infer(symbol, budget)
    }

    /// The bounds of a parameter.
    fn bounds(&self, symbol: Symbol, parameter: u32) -> &[Value] {
        &self.places.list[(self.places.parameters[symbol as usize].start + parameter) as usize]
            .bounds
    }

    /// Passes the sets of types that each argument in a body may have to the place it goes to.
    fn bound_arguments(&mut self, symbol: Symbol, budget: &Budget) -> Result<(), Stop> {
        let scheme = &self.problem.scheme;
        let rule = scheme.rule(symbol);
        let mut slots: Vec<_> =
            (0..rule.arity).map(|slot| self.bounds(symbol, slot).to_vec()).collect();
        for node in scheme.body(rule) {
            let mut values = match node.head {
                Head::Parameter(slot) => slots[slot as usize].clone(),
                Head::Symbol(head) => {
                    let known = self.known[head as usize].iter();
                    let mut members = known.map(|&f| self.facts.list[f as usize].has).collect();
                    vec![self.facts.types.value(&mut members)]
                }
            };
            let places = self.places.of_arguments(symbol, node.head);
            for (&argument, place) in scheme.arguments(node).iter().zip(places) {
                let offers = &slots[argument as usize];
                offers.iter().for_each(|&offer| self.places.offer(place, offer));
                values = self.apply(&values, offers, budget)?;
            }
            slots.push(values);
        }
        Ok(())
    }

    /// The largest values of an application.
    fn apply(
        &mut self,
        functions: &[Value],
        offers: &[Value],
        budget: &Budget,
    ) -> Result<Vec<Value>, Stop> {
        let types = &mut self.facts.types;
        let mut values = Vec::new();
        for &function in functions {
            for &offer in offers.iter().chain(offers.is_empty().then_some(&Value::EMPTY)) {
                budget.spend(20 + 8 * (types.members(function).len() + values.len()) as u64)?;
                let parts = types.members(function).iter().map(|&has| types.split(has));
                let met = parts.filter(|&(needed, _)| types.includes(offer, needed));
                let value = types.value(&mut met.map(|(_, result)| result).collect());
                add_bound(&mut values, value, types);
            }
        }
        Ok(values)
    }

    /// Records that `symbol` is rejected from `state` if its parameters have the types in
    /// `assumptions`, unless a known type asks no more.
    fn learn(
        &mut self,
        symbol: Symbol,
        state: Type,
        assumptions: &[(u32, Type)],
        premises: &[FactId],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let arity = self.problem.scheme.rule(symbol).arity;
        let types = &mut self.facts.types;
        budget.spend(8 * u64::from(arity) + 4 * self.known[symbol as usize].len() as u64)?;
        let mut asked = vec![Vec::new(); arity as usize];
        assumptions.iter().for_each(|&(parameter, has)| asked[parameter as usize].push(has));
        let asked: Vec<Value> = asked.iter_mut().map(|members| types.value(members)).collect();
        let subsumes = |&fact: &FactId| {
            let has = self.facts.list[fact as usize].has;
            types.target(has) == state.0
                && types.arguments(has).zip(&asked).all(|(old, &new)| types.includes(new, old))
        };
        if !self.known[symbol as usize].iter().any(subsumes) {
            let has = types.function(&asked, state.0);
            self.known[symbol as usize].push(self.facts.add(symbol, has, premises));
            for position in 0..self.users[symbol as usize].len() {
                self.enqueue(self.users[symbol as usize][position]);
            }
        }
        Ok(())
    }
}
