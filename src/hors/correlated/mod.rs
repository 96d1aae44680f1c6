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
//! * Demands are met callees first (`ranks`). Before a higher rank gets its turn, the types of
//!   demanded calls (`derive`) are published (`publish`), and the calls that build those closures
//!   are evaluated again. With no demand to meet and nothing to publish, the tree is accepted.
//!
//! Calls and demands made with values that have since grown are harmless but useless. Once they
//! may be the majority, all are dropped and the live ones are found again from the published types.

mod certify;
mod derive;
mod evaluate;
mod flow;
mod live;
mod places;
mod publish;
mod ranks;

use std::collections::VecDeque;

use super::Saturation;
use super::automaton::INITIAL;
use super::facts::{FactId, Facts};
use super::pool::{List, Lists, NONE, Pool};
use super::scheme::{Problem, Symbol};
use super::types::{Type, Value};
use crate::budget::{Budget, Stop};
use derive::Derivation;
use evaluate::Frame;
use flow::{Closure, Flow, Held, Parts, Tuple};
use places::Places;
use publish::Threshold;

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
    /// By slot of a call: the call that it made or the closure that it built last, or `NONE`.
    callees: Vec<u32>,
    reasons: Vec<FactId>,
    /// The lists of callers and of builders.
    readers: Lists<(CallId, u32)>,
    /// By closure: the calls that build it, each with the slot that does.
    builders: Vec<List>,
    /// By symbol: its closures that are not retired.
    closures: Vec<List>,
    closure_lists: Lists<Closure>,
    flow: Flow,
    stack: Vec<Frame>,
    dirty: VecDeque<CallId>,
    /// Demanded calls whose results may not follow from the published types.
    unpublished: Vec<CallId>,
    /// The lowest rank among them, or `NONE`.
    unpublished_rank: u32,
    /// The demands that are being met.
    unmet: Vec<(Closure, Tuple)>,
    /// The number of calls when live holders were last looked for.
    calls_when_marked: usize,
}

impl Graph {
    /// Drops all calls, but keeps their memory.
    fn clear(&mut self, symbols: usize) {
        debug_assert!(
            self.stack.is_empty() && self.unpublished.is_empty() && self.unmet.is_empty()
        );
        self.keys.clear();
        self.calls.clear();
        self.held.clear();
        self.callees.clear();
        self.reasons.clear();
        self.readers.clear();
        self.builders.clear();
        self.closures.clear();
        self.closures.resize(symbols, List::EMPTY);
        self.closure_lists.clear();
        self.flow.clear();
        self.dirty.clear();
        self.unpublished_rank = NONE;
        self.calls_when_marked = 0;
    }
}

/// The engine, which can be run in instalments.
pub struct Correlated<'a> {
    problem: &'a Problem,
    facts: Facts,
    /// By symbol: the value of its closure without arguments.
    published: Vec<Value>,
    places: Places,
    /// By symbol: its position in an order that has callees before their callers.
    ranks: Vec<u32>,
    graph: Graph,
    /// When to restart. It is set by the first publication after each restart.
    threshold: Option<Threshold>,
    /// Terminals with the values of their first children, and whether the next child matters.
    prefixes: Pool<u32>,
    next_child_matters: Vec<bool>,
    derivation: Derivation,
    /// Buffers for the key of a call, and for the arguments of the application at hand.
    key: Vec<u32>,
    operands: Vec<Held>,
}

impl<'a> Correlated<'a> {
    /// An engine that knows nothing yet.
    pub fn new(problem: &'a Problem) -> Self {
        let rules = &problem.scheme.rules;
        let mut engine = Correlated {
            problem,
            facts: Facts::new(problem.automaton.states.len()),
            published: vec![Value::EMPTY; rules.len()],
            places: Places::new(&problem.scheme),
            ranks: ranks::ranks(&problem.scheme),
            graph: Graph::default(),
            threshold: None,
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
        self.graph.clear(self.published.len());
        self.threshold = None;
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
            if let Some(frame) = self.graph.stack.pop() {
                self.advance(frame, budget)?;
            } else if self.facts.types.contains(self.graph.calls[0].result, Type(INITIAL)) {
                return Ok(Some(Saturation::Rejected(self.reason(0, INITIAL))));
            } else if let Some(call) = self.graph.dirty.pop_front() {
                self.start(call);
            } else if let Some((closure, tuple)) = self.graph.unmet.pop() {
                self.demand(closure, tuple, budget)?;
            } else if !self.graph.flow.propagate(&mut self.operands, budget)?
                && !self.next_closure(budget)?
            {
                return Ok(Some(Saturation::Closed));
            }
        }
        Ok(None)
    }

    /// Turns to the next closure with unmet demands, or first publishes what is known of lower
    /// ranks. False if there is nothing left to do.
    fn next_closure(&mut self, budget: &Budget) -> Result<bool, Stop> {
        let Some(rank) = self.graph.flow.next_rank() else {
            return Ok(self.publish(budget)? || self.resume_deferred(budget)?);
        };
        if self.is_overgrown() {
            self.publish(budget)?;
            self.restart();
        } else if rank > self.graph.unpublished_rank {
            self.publish(budget)?;
        } else {
            self.graph.flow.take_demands(&mut self.graph.unmet);
        }
        Ok(true)
    }

    /// Takes up the deferred demands. False if no proof needs any.
    fn resume_deferred(&mut self, budget: &Budget) -> Result<bool, Stop> {
        if !self.graph.flow.has_deferred() {
            return Ok(false);
        }
        // Looking for live holders takes a pass over the calls, so it waits until they have doubled.
        if self.calls() < 2 * self.graph.calls_when_marked {
            return Ok(self.graph.flow.resume_deferred(|_| true));
        }
        self.graph.calls_when_marked = self.calls();
        let is_live = self.live_holders(budget)?;
        Ok(self.graph.flow.resume_deferred(|holder| is_live[holder as usize]))
    }

    /// The call of `symbol` on the operands. A new one is dirty but not queued.
    fn call(&mut self, symbol: Symbol) -> CallId {
        let graph = &mut self.graph;
        self.key.clear();
        self.key.push(symbol);
        self.key.extend(self.operands.iter().map(|&held| graph.flow.value(held).0));
        let call = graph.keys.intern(&self.key);
        if call as usize == graph.calls.len() {
            let rule = self.problem.scheme.rule(symbol);
            let slots = graph.held.len() as u32;
            let given = self.operands.iter().zip(self.places.of(symbol));
            graph.held.extend(given.map(|(&operand, &place)| graph.flow.receive(operand, place)));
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

    /// Makes the call that completes `closure` with `tuple`.
    fn demand(&mut self, closure: Closure, tuple: Tuple, budget: &Budget) -> Result<(), Stop> {
        let Parts { symbol, given, .. } = self.graph.flow.closure(closure);
        self.graph.flow.concatenate(given, tuple, &mut self.operands);
        budget.spend(8 + 4 * self.operands.len() as u64)?;
        let number = self.call(symbol);
        self.bind(number);
        let call = &mut self.graph.calls[number as usize];
        if !std::mem::replace(&mut call.demanded, true) && call.result != Value::EMPTY {
            self.await_publication(number);
        }
        self.start(number);
        Ok(())
    }

    #[inline]
    fn start(&mut self, call: CallId) {
        if let Some(frame) = self.activate(call) {
            self.graph.stack.push(frame);
        }
    }

    /// Queues those of `readers` whose slots still hold the call or closure `number`, but for the
    /// slot that is `waiting` to read it.
    fn notify(
        &mut self,
        mut readers: List,
        number: u32,
        waiting: Option<u32>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let graph = &mut self.graph;
        while let Some((reader, slot)) = graph.readers.next(&mut readers) {
            budget.spend(2)?;
            if graph.callees[slot as usize] == number
                && Some(slot) != waiting
                && !std::mem::replace(&mut graph.calls[reader as usize].dirty, true)
            {
                graph.dirty.push_back(reader);
            }
        }
        Ok(())
    }

    /// The fact that explains why `call` is rejected from `state`.
    fn reason(&self, call: CallId, state: u32) -> FactId {
        let call = &self.graph.calls[call as usize];
        let position = self.facts.types.members(call.result).partition_point(|of| of.0 < state);
        self.graph.reasons[call.reasons as usize + position]
    }
}
