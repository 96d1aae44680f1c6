//! The value of a call's body, on an explicit stack that also holds the calls it waits for.

use super::flow::Held;
use super::{Call, CallId, Correlated};
use crate::budget::{Budget, Stop};
use crate::hors::pool::{List, NONE};
use crate::hors::scheme::{Head, Node, Symbol};
use crate::hors::types::{Type, Value};

/// An application under evaluation.
#[derive(Clone, Copy)]
pub struct Frame {
    call: CallId,
    /// Its slot, or `NONE` for the transitions of a terminal.
    slot: u32,
    /// How many of its arguments have been evaluated; one more once its callee has been.
    progress: u32,
}

impl Correlated<'_> {
    /// The first frame for evaluating `number`, if it needs that and is not under way.
    #[inline]
    pub(super) fn activate(&mut self, number: CallId) -> Option<Frame> {
        let call = &mut self.graph.calls[number as usize];
        if !call.dirty || call.active {
            return None;
        }
        call.dirty = false;
        call.active = true;
        let rule = self.problem.scheme.rule(call.symbol);
        let slot = if rule.body.is_empty() { NONE } else { rule.slots() - 1 };
        Some(Frame { call: number, slot, progress: 0 })
    }

    /// Works on the top frame until its call is done or has to wait for another.
    pub(super) fn advance(&mut self, mut frame: Frame, budget: &Budget) -> Result<(), Stop> {
        let Call { symbol, slots, .. } = self.graph.calls[frame.call as usize];
        if frame.slot == NONE {
            let value = self.transitions(frame.call, budget)?;
            return self.finish(frame.call, value, budget);
        }
        let scheme = &self.problem.scheme;
        let rule = scheme.rule(symbol);
        loop {
            let node = scheme.node(rule, frame.slot);
            let arguments = scheme.arguments(node);
            let here = (slots + frame.slot) as usize;
            if let Some(slot) = self.next_argument(&mut frame, node, rule.arity, slots, budget)? {
                self.graph.stack.push(frame);
                frame = Frame { slot, progress: 0, ..frame };
                continue;
            }
            let is_resumed = frame.progress as usize > arguments.len();
            if !is_resumed {
                budget.spend(8 + 4 * arguments.len() as u64)?;
                let held = &self.graph.held[slots as usize..];
                self.operands.clear();
                self.operands.extend(arguments.iter().map(|&slot| held[slot as usize]));
            }
            self.graph.held[here] = match node.head {
                Head::Symbol(callee) if node.is_tree => {
                    if !is_resumed {
                        let callee = self.call_from(frame.call, here, callee);
                        if let Some(first) = self.activate(callee) {
                            frame.progress = arguments.len() as u32 + 1;
                            self.graph.stack.extend([frame, first]);
                            return Ok(());
                        }
                    }
                    Held::tree(self.graph.calls[self.graph.callees[here] as usize].result)
                }
                _ => self.apply(frame, node, budget)?,
            };
            if frame.slot + 1 == rule.slots() {
                return self.finish(
                    frame.call,
                    self.graph.flow.value(self.graph.held[here]),
                    budget,
                );
            }
            frame = self.graph.stack.pop().expect("an argument has its application below it");
        }
    }

    /// The next argument of the application in `frame` that has to be evaluated.
    #[inline]
    fn next_argument(
        &mut self,
        frame: &mut Frame,
        node: &Node,
        arity: u32,
        slots: u32,
        budget: &Budget,
    ) -> Result<Option<u32>, Stop> {
        let scheme = &self.problem.scheme;
        let arguments = scheme.arguments(node);
        for (index, &slot) in arguments.iter().enumerate().skip(frame.progress as usize) {
            if slot < arity {
                continue;
            }
            if let Head::Symbol(head) = node.head
                && node.is_tree
                && scheme.is_terminal(head)
                && !self.matters(head, &arguments[..index], slots, budget)?
            {
                self.graph.held[(slots + slot) as usize] = Held::SKIPPED;
                continue;
            }
            frame.progress = index as u32 + 1;
            return Ok(Some(slot));
        }
        Ok(None)
    }

    /// Whether the child of `terminal` that follows those in the slots `before` can affect it.
    fn matters(
        &mut self,
        terminal: Symbol,
        before: &[u32],
        slots: u32,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        /// Later children are always evaluated, so that wide terminals cost linear time.
        const MAX_PREFIX: usize = 16;
        if before.len() > MAX_PREFIX {
            return Ok(true);
        }
        let graph = &self.graph;
        self.key.clear();
        self.key.push(terminal);
        self.key.extend(
            before.iter().map(|slot| graph.flow.value(graph.held[(slots + slot) as usize]).0),
        );
        let prefix = self.prefixes.intern(&self.key) as usize;
        if prefix == self.next_child_matters.len() {
            let automaton = &self.problem.automaton;
            budget.spend(automaton.cost(terminal))?;
            let rejected = |child: u32, state| {
                self.facts.types.contains(Value(self.key[child as usize + 1]), Type(state))
            };
            self.next_child_matters.push(automaton.depends_on(
                terminal,
                before.len() as u32,
                rejected,
            ));
        }
        Ok(self.next_child_matters[prefix])
    }

    /// Makes the slot `here` of `caller` a call of `symbol` on the operands.
    fn call_from(&mut self, caller: CallId, here: usize, symbol: Symbol) -> CallId {
        let callee = self.call(symbol);
        if std::mem::replace(&mut self.graph.callees[here], callee) != callee
            && !self.problem.scheme.is_terminal(symbol)
        {
            self.bind(callee);
            let callers = &mut self.graph.calls[callee as usize].callers;
            self.graph.readers.push(callers, (caller, here as u32));
        }
        callee
    }

    /// Applies a parameter, or a symbol that lacks arguments, to the operands.
    fn apply(&mut self, frame: Frame, node: &Node, budget: &Budget) -> Result<Held, Stop> {
        let Call { symbol: owner, slots, .. } = self.graph.calls[frame.call as usize];
        let mut place = self.places.of(owner)[frame.slot as usize];
        match node.head {
            Head::Parameter(parameter) => {
                let held = self.graph.held[(slots + parameter) as usize];
                let Some(holder) = held.holder() else { return Ok(held) };
                let value = self.value_on_operands(self.graph.flow.value(held), budget)?;
                if node.is_tree {
                    self.graph.flow.apply(holder, &self.operands);
                    return Ok(Held::tree(value));
                }
                let function = self.graph.flow.hold(place, value);
                self.graph.flow.extend(function, holder, &self.operands);
                Ok(function)
            }
            Head::Symbol(symbol) => {
                let value = self.value_on_operands(self.published[symbol as usize], budget)?;
                let graph = &mut self.graph;
                if self.operands.is_empty() {
                    place =
                        self.places.of(symbol)[self.problem.scheme.rule(symbol).slots() as usize];
                }
                let function = graph.flow.hold(place, value);
                let closure =
                    graph.flow.build(function, symbol, self.ranks[symbol as usize], &self.operands);
                if closure as usize == graph.builders.len() {
                    graph.builders.push(List::EMPTY);
                    graph.closure_lists.push(&mut graph.closures[symbol as usize], closure);
                }
                let here = slots + frame.slot;
                if std::mem::replace(&mut graph.callees[here as usize], closure) != closure {
                    graph.readers.push(&mut graph.builders[closure as usize], (frame.call, here));
                }
                Ok(function)
            }
        }
    }

    /// The value of `function` applied to the operands.
    pub(super) fn value_on_operands(
        &mut self,
        function: Value,
        budget: &Budget,
    ) -> Result<Value, Stop> {
        self.operands.iter().try_fold(function, |function, &operand| {
            self.facts.types.apply(function, self.graph.flow.value(operand), budget)
        })
    }

    /// The states from which the call of a terminal is rejected.
    fn transitions(&mut self, call: CallId, budget: &Budget) -> Result<Value, Stop> {
        let automaton = &self.problem.automaton;
        let key = self.graph.keys.get(call);
        budget.spend(automaton.cost(key[0]))?;
        let types = &mut self.facts.types;
        let rejected =
            |child: u32, state| types.contains(Value(key[child as usize + 1]), Type(state));
        let states =
            automaton.all_states().filter(|&state| automaton.rejects(key[0], state, rejected));
        let mut members = states.map(Type).collect();
        Ok(types.value(&mut members))
    }

    /// Ends an evaluation in which the body had `value`, and tells those who read the result.
    fn finish(&mut self, number: CallId, value: Value, budget: &Budget) -> Result<(), Stop> {
        let call = &mut self.graph.calls[number as usize];
        call.active = false;
        let Call { result: old, demanded, callers, .. } = *call;
        if self.facts.types.entails(old, value) {
            return Ok(());
        }
        let types = &mut self.facts.types;
        let result = match types.entails(value, old) {
            true => value,
            false => types.value(&mut [types.members(old), types.members(value)].concat()),
        };
        let reasons = self.graph.reasons.len() as u32;
        for position in 0..self.facts.types.members(result).len() {
            let state = self.facts.types.members(result)[position];
            let reason = match self.facts.types.contains(old, state) {
                true => self.reason(number, state.0),
                false => self.derive(number, state.0, budget)?,
            };
            self.graph.reasons.push(reason);
        }
        let call = &mut self.graph.calls[number as usize];
        call.result = result;
        call.reasons = reasons;
        if demanded {
            self.await_publication(number);
        }
        // The frame that started this evaluation has yet to read the result.
        let waiting = self.graph.stack.last();
        let waiting = waiting.map(|frame| self.graph.calls[frame.call as usize].slots + frame.slot);
        self.notify(callers, number, waiting, budget)
    }
}
