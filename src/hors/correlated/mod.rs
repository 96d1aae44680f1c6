//! Saturation over calls: a symbol with the exact value of each of its arguments.
//!
//! This is the saturation of Broadbent and Kobayashi (CSL 2013), with HorSat2's ideas of
//! correlated argument tuples and of one type for each call and state. A call's result is the set
//! of states from which its tree is known to be rejected, and only grows.
//!
//! * An application with all its arguments and a symbol at its head is a call, and is evaluated
//!   first, depth first (`evaluate`).
//! * A partial application is a *closure*. Its value comes from the types *published* for its
//!   symbol. Where a parameter is applied, `flow` finds the closures that it may be, and *demands*
//!   the calls that complete them.
//! * When no call can change, the types of demanded calls (`derive`) are published, and the calls
//!   that build those closures are evaluated again. With nothing to publish, the tree is accepted.
//!
//! Calls made with values that have since grown are harmless but useless. Once they may be the
//! majority, all calls are dropped and the live ones are found again from the published types.

mod certify;
mod derive;
mod evaluate;
mod flow;

use std::collections::VecDeque;

use super::Saturation;
use super::automaton::INITIAL;
use super::facts::{FactId, Facts};
use super::pool::{List, Lists, NONE, Pool};
use super::scheme::{Problem, Symbol, TREE};
use super::types::{Type, Value};
use crate::budget::{Budget, Stop};
use derive::Derivation;
use evaluate::Frame;
use flow::{Flow, Held};

/// Fewer calls than this are never worth dropping.
const RESTART_FLOOR: usize = 2_000;

/// A call's number. The start symbol's is 0.
type CallId = u32;

#[derive(Clone, Copy)]
struct Call {
    symbol: Symbol,
    /// Where its slots start in [`Graph::held`] and [`Graph::callees`].
    slots: u32,
    result: Value,
    /// Where the facts for the states of `result` start in [`Graph::reasons`].
    reasons: u32,
    /// The calls that read `result`, each with the slot that does.
    callers: List,
    /// It has to be evaluated again.
    dirty: bool,
    /// It is being evaluated.
    active: bool,
    /// It completes a closure, so its types are published.
    demanded: bool,
}

/// The calls found so far. A restart drops all of this.
#[derive(Default)]
struct Graph {
    /// By call: its symbol and the values of its arguments.
    keys: Pool<u32>,
    calls: Vec<Call>,
    /// By slot of a call: what it held in the last evaluation.
    held: Vec<Held>,
    /// By slot of a call: the call that it made last. A closure's is `NONE` until it is built.
    callees: Vec<CallId>,
    reasons: Vec<FactId>,
    callers: Lists<(CallId, u32)>,
    /// By symbol: the calls that build a closure of it.
    builders: Vec<List>,
    builder_lists: Lists<CallId>,
    flow: Flow,
    stack: Vec<Frame>,
    dirty: VecDeque<CallId>,
    /// Demanded calls whose results may not follow from the published types.
    unpublished: Vec<CallId>,
}

/// The engine, which can be run in instalments.
pub struct Correlated<'a> {
    problem: &'a Problem,
    facts: Facts,
    /// By symbol: the value of its closure without arguments.
    published: Vec<Value>,
    /// By symbol: the number of its first slot among the slots of all rules.
    first_slots: Vec<u32>,
    graph: Graph,
    /// How many calls there were when the graph first settled after the last restart.
    live_calls: Option<usize>,
    /// Terminals with the values of their first children, and whether the next child matters.
    prefixes: Pool<u32>,
    next_child_matters: Vec<bool>,
    derivation: Derivation,
    key: Vec<u32>,
    operands: Vec<Held>,
}

impl<'a> Correlated<'a> {
    /// An engine that knows nothing yet.
    pub fn new(problem: &'a Problem) -> Self {
        let rules = &problem.scheme.rules;
        // One more than the slots of each rule: the last stands for the symbol's bare closure.
        let sizes = rules.iter().map(|rule| rule.slots() + 1);
        let first_slots = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
        let mut engine = Correlated {
            problem,
            facts: Facts::new(problem.automaton.states.len()),
            published: vec![Value::EMPTY; rules.len()],
            first_slots: first_slots.collect(),
            graph: Graph::default(),
            live_calls: None,
            prefixes: Pool::default(),
            next_child_matters: Vec::new(),
            derivation: Derivation::default(),
            key: Vec::new(),
            operands: Vec::new(),
        };
        engine.restart();
        engine
    }

    /// How many calls are held.
    pub fn calls(&self) -> usize {
        self.graph.calls.len()
    }

    /// Gives up the engine for what it has proved.
    pub fn into_facts(self) -> Facts {
        self.facts
    }

    fn restart(&mut self) {
        self.graph = Graph::default();
        self.graph.builders = vec![List::EMPTY; self.published.len()];
        self.live_calls = None;
        self.operands.clear();
        let start = self.call(self.problem.scheme.start);
        self.graph.dirty.push_back(start);
    }

    /// Saturates for about `work` units. `None` means that there is more to do.
    pub fn run(&mut self, work: u64, budget: &Budget) -> Result<Option<Saturation>, Stop> {
        let pause = budget.spent().saturating_add(work);
        while budget.spent() < pause {
            budget.spend(4)?;
            if self.graph.held.len().max(self.graph.flow.size()) > Held::LIMIT {
                return Err(Stop::Memory);
            }
            if !self.graph.stack.is_empty() {
                self.advance(budget)?;
            } else if self.facts.types.contains(self.graph.calls[0].result, Type(INITIAL)) {
                return Ok(Some(Saturation::Rejected(self.reason(0, INITIAL))));
            } else if let Some(call) = self.graph.dirty.pop_front() {
                self.activate(call);
            } else if let Some(symbol) = self.graph.flow.next_demand(&mut self.operands, budget)? {
                self.demand(symbol);
            } else if !self.publish(budget)? {
                return Ok(Some(Saturation::Closed));
            }
        }
        Ok(None)
    }

    /// The call of `symbol` on the operands. A new one is dirty but not queued.
    fn call(&mut self, symbol: Symbol) -> CallId {
        let graph = &mut self.graph;
        self.key.clear();
        self.key.push(symbol);
        self.key.extend(self.operands.iter().map(|&held| graph.flow.value(held).0));
        let call = graph.keys.intern(&self.key);
        if call as usize == graph.calls.len() {
            let (rule, slots) = (self.problem.scheme.rule(symbol), graph.held.len() as u32);
            for (index, sort) in self.problem.scheme.argument_sorts(rule.sort).enumerate() {
                let value = Value(self.key[index + 1]);
                let place = self.first_slots[symbol as usize] + index as u32;
                let held =
                    if sort == TREE { Held::tree(value) } else { graph.flow.hold(place, value) };
                graph.held.push(held);
            }
            graph.held.resize((slots + rule.slots()) as usize, Held::SKIPPED);
            graph.callees.resize(graph.held.len(), NONE);
            graph.calls.push(Call {
                symbol,
                slots,
                result: Value::EMPTY,
                reasons: 0,
                callers: List::EMPTY,
                dirty: true,
                active: false,
                demanded: false,
            });
        }
        call
    }

    /// Lets the functions among the operands flow into the parameters of `call`.
    fn bind(&mut self, call: CallId) {
        let slots = self.graph.calls[call as usize].slots as usize;
        for (&parameter, &operand) in self.graph.held[slots..].iter().zip(&self.operands) {
            self.graph.flow.pass(operand, parameter);
        }
    }

    /// Makes the call that completes a closure of `symbol`.
    fn demand(&mut self, symbol: Symbol) {
        let number = self.call(symbol);
        self.bind(number);
        let call = &mut self.graph.calls[number as usize];
        if !std::mem::replace(&mut call.demanded, true) && call.result != Value::EMPTY {
            self.graph.unpublished.push(number);
        }
        self.activate(number);
    }

    fn mark_dirty(&mut self, call: CallId) {
        if !std::mem::replace(&mut self.graph.calls[call as usize].dirty, true) {
            self.graph.dirty.push_back(call);
        }
    }

    /// The fact that explains why `call` is rejected from `state`.
    fn reason(&self, call: CallId, state: u32) -> FactId {
        let call = &self.graph.calls[call as usize];
        let position = self.facts.types.members(call.result).partition_point(|of| of.0 < state);
        self.graph.reasons[call.reasons as usize + position]
    }

    /// Publishes the types of demanded calls. False if they all follow from those published.
    fn publish(&mut self, budget: &Budget) -> Result<bool, Stop> {
        let mut news = Vec::new();
        for number in std::mem::take(&mut self.graph.unpublished) {
            budget.spend(8)?;
            let Call { symbol, result, .. } = self.graph.calls[number as usize];
            let mut known = self.published[symbol as usize];
            for &argument in &self.graph.keys.get(number)[1..] {
                known = self.facts.types.apply(known, Value(argument), budget)?;
            }
            let types = &self.facts.types;
            for state in types.members(result).iter().filter(|&&of| !types.contains(known, of)) {
                news.push((symbol, self.facts.list[self.reason(number, state.0) as usize].has));
            }
        }
        news.sort_unstable();
        let mut members = Vec::new();
        for group in news.chunk_by(|a, b| a.0 == b.0) {
            let symbol = group[0].0 as usize;
            members.clear();
            members.extend(self.facts.types.members(self.published[symbol]));
            members.extend(group.iter().map(|&(_, has)| has));
            self.published[symbol] = self.facts.types.strongest(&mut members, budget)?;
            let mut builders = self.graph.builders[symbol];
            while let Some(builder) = self.graph.builder_lists.next(&mut builders) {
                budget.spend(1)?;
                self.mark_dirty(builder);
            }
        }
        let calls = self.calls();
        let live = *self.live_calls.get_or_insert(calls);
        if !news.is_empty() && calls > 2 * live + RESTART_FLOOR {
            self.restart();
        }
        Ok(!news.is_empty())
    }
}
