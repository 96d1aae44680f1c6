//! The value of a call's body, on an explicit stack that also holds the calls it waits for.

use super::flow::{Held, Origin};
use super::{Call, CallId, Correlated};
use crate::budget::{Budget, Stop};
use crate::hors::pool::NONE;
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
    /// Starts to evaluate `number` if it needs that and is not under way.
    pub(super) fn activate(&mut self, number: CallId) -> bool {
        let call = &mut self.graph.calls[number as usize];
        if !call.dirty || call.active {
            return false;
        }
        (call.dirty, call.active) = (false, true);
        let rule = self.problem.scheme.rule(call.symbol);
        let slot = if rule.body.is_empty() { NONE } else { rule.slots() - 1 };
        self.graph.stack.push(Frame { call: number, slot, progress: 0 });
        true
    }

    /// Works on the top frame until it is done or has to wait for another.
    pub(super) fn advance(&mut self, budget: &Budget) -> Result<(), Stop> {
        let top = self.graph.stack.len() - 1;
        let frame = self.graph.stack[top];
        let Call { symbol, slots, .. } = self.graph.calls[frame.call as usize];
        if frame.slot == NONE {
            let value = self.transitions(frame.call, budget)?;
            self.graph.stack.pop();
            return self.finish(frame.call, value, budget);
        }
        let scheme = &self.problem.scheme;
        let rule = scheme.rule(symbol);
        let node = scheme.node(rule, frame.slot);
        let arguments = scheme.arguments(node);
        for (index, &slot) in arguments.iter().enumerate().skip(frame.progress as usize) {
            if slot < rule.arity {
                continue;
            }
            if self.matters(node, &arguments[..index], slots, budget)? {
                self.graph.stack[top].progress = index as u32 + 1;
                self.graph.stack.push(Frame { slot, progress: 0, ..frame });
                return Ok(());
            }
            self.graph.held[(slots + slot) as usize] = Held::SKIPPED;
        }
        let here = (slots + frame.slot) as usize;
        if frame.progress as usize <= arguments.len() {
            budget.spend(8 + 4 * arguments.len() as u64)?;
            self.operands.clear();
            self.operands
                .extend(arguments.iter().map(|slot| self.graph.held[(slots + slot) as usize]));
        }
        let held = match node.head {
            Head::Symbol(callee) if node.is_tree => {
                if frame.progress as usize <= arguments.len() {
                    self.graph.stack[top].progress = arguments.len() as u32 + 1;
                    let callee = self.call_from(frame.call, here, callee);
                    if self.activate(callee) {
                        return Ok(());
                    }
                }
                Held::tree(self.graph.calls[self.graph.callees[here] as usize].result)
            }
            _ => self.apply(frame, node, budget)?,
        };
        self.graph.held[here] = held;
        self.graph.stack.pop();
        if frame.slot + 1 == rule.slots() {
            self.finish(frame.call, self.graph.flow.value(held), budget)?;
        }
        Ok(())
    }

    /// Whether the argument of `node` that follows those in the slots `before` can affect it.
    fn matters(
        &mut self,
        node: &Node,
        before: &[u32],
        slots: u32,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        /// Later children are always evaluated, so that wide terminals cost linear time.
        const MAX_PREFIX: usize = 16;
        let Head::Symbol(terminal) = node.head else { return Ok(true) };
        if !node.is_tree || !self.problem.scheme.is_terminal(terminal) || before.len() > MAX_PREFIX
        {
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
            self.graph.callers.push(callers, (caller, here as u32));
        }
        callee
    }

    /// Applies a parameter, or a symbol that lacks arguments, to the operands.
    fn apply(&mut self, frame: Frame, node: &Node, budget: &Budget) -> Result<Held, Stop> {
        let graph = &mut self.graph;
        let Call { symbol: owner, slots, .. } = graph.calls[frame.call as usize];
        let mut place = self.first_slots[owner as usize] + frame.slot;
        let (origin, mut value) = match node.head {
            Head::Parameter(parameter) => {
                let held = graph.held[(slots + parameter) as usize];
                let Some(holder) = held.holder() else { return Ok(held) };
                (Origin::Holder(holder), graph.flow.value(held))
            }
            Head::Symbol(symbol) => {
                let built = &mut graph.callees[(slots + frame.slot) as usize];
                if std::mem::replace(built, frame.call) == NONE {
                    graph.builder_lists.push(&mut graph.builders[symbol as usize], frame.call);
                }
                if self.operands.is_empty() {
                    place = self.first_slots[symbol as usize]
                        + self.problem.scheme.rule(symbol).slots();
                }
                (Origin::Symbol(symbol), self.published[symbol as usize])
            }
        };
        for &operand in &self.operands {
            value = self.facts.types.apply(value, graph.flow.value(operand), budget)?;
        }
        if let (Origin::Holder(holder), true) = (origin, node.is_tree) {
            graph.flow.apply(holder, &self.operands);
            return Ok(Held::tree(value));
        }
        let closure = graph.flow.hold(place, value);
        graph.flow.build(closure, origin, &self.operands);
        Ok(closure)
    }

    /// The states from which the call of a terminal is rejected.
    fn transitions(&mut self, call: CallId, budget: &Budget) -> Result<Value, Stop> {
        let (automaton, key) = (&self.problem.automaton, self.graph.keys.get(call));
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
        let Call { result: old, demanded, mut callers, .. } = *call;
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
        (call.result, call.reasons) = (result, reasons);
        if demanded {
            self.graph.unpublished.push(number);
        }
        // The frame that started this evaluation has yet to read the result.
        let waiting = self.graph.stack.last();
        let waiting = waiting.map(|frame| self.graph.calls[frame.call as usize].slots + frame.slot);
        while let Some((caller, slot)) = self.graph.callers.next(&mut callers) {
            budget.spend(2)?;
            if self.graph.callees[slot as usize] == number && Some(slot) != waiting {
                self.mark_dirty(caller);
            }
        }
        Ok(())
    }
}
