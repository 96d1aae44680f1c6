//! One type for a call that has become rejected from a state.
//!
//! The rejection is traced from the root of the body to the parameters. The type asks of them only
//! what that one derivation uses, so it also serves other calls.

use super::{CallId, Correlated};
use crate::budget::{Budget, Stop};
use crate::hors::automaton::State;
use crate::hors::facts::FactId;
use crate::hors::scheme::{Head, Node};
use crate::hors::types::{Type, Value};

/// Buffers, empty between derivations.
#[derive(Default)]
pub struct Derivation {
    /// By slot: the types that it must have.
    needs: Vec<Vec<Type>>,
    premises: Vec<FactId>,
    assumptions: Vec<Value>,
}

const LOST: Stop = Stop::Incomplete("internal error: a rejection has no derivation");

impl Correlated<'_> {
    /// The fact that explains why the call just evaluated is rejected from `state`.
    pub(super) fn derive(
        &mut self,
        call: CallId,
        state: State,
        budget: &Budget,
    ) -> Result<FactId, Stop> {
        let symbol = self.graph.calls[call as usize].symbol;
        let rule = self.problem.scheme.rule(symbol);
        let mut derivation = std::mem::take(&mut self.derivation);
        if derivation.needs.len() < rule.slots() as usize {
            derivation.needs.resize(rule.slots() as usize, Vec::new());
        }
        budget.spend(8 + 2 * u64::from(rule.slots()))?;
        if rule.body.is_empty() {
            let children = &self.graph.keys.get(call)[1..];
            let rejected = |child: u32, state| {
                self.facts.types.contains(Value(children[child as usize]), Type(state))
            };
            for (child, state) in self.problem.automaton.reasons(symbol, state, rejected) {
                derivation.needs[child as usize].push(Type(state));
            }
        } else {
            derivation.needs[rule.slots() as usize - 1].push(Type(state));
            self.trace(call, &mut derivation, budget)?;
        }
        for needs in &mut derivation.needs[..rule.arity as usize] {
            derivation.assumptions.push(self.facts.types.strongest(needs, budget)?);
            needs.clear();
        }
        let has = self.facts.types.function(&derivation.assumptions, state);
        derivation.premises.sort_unstable();
        derivation.premises.dedup();
        let fact = self.facts.add(symbol, has, &derivation.premises);
        derivation.assumptions.clear();
        derivation.premises.clear();
        self.derivation = derivation;
        Ok(fact)
    }

    /// Passes the needs of each application on to its head and its arguments.
    fn trace(
        &mut self,
        call: CallId,
        derivation: &mut Derivation,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let scheme = &self.problem.scheme;
        let call = self.graph.calls[call as usize];
        let rule = scheme.rule(call.symbol);
        for slot in (rule.arity..rule.slots()).rev() {
            let (earlier, rest) = derivation.needs.split_at_mut(slot as usize);
            let node = scheme.node(rule, slot);
            let needs = &mut rest[0];
            needs.sort_unstable();
            needs.dedup();
            for need in needs.drain(..) {
                budget.spend(8)?;
                let chosen = match node.head {
                    Head::Symbol(_) if node.is_tree => {
                        let fact =
                            self.reason(self.graph.callees[(call.slots + slot) as usize], need.0);
                        derivation.premises.push(fact);
                        self.facts.list[fact as usize].has
                    }
                    Head::Symbol(symbol) => {
                        let offered = self.published[symbol as usize];
                        let chosen = self.choose(offered, node, call.slots, need, budget)?;
                        derivation.premises.push(self.facts.find(symbol, chosen).ok_or(LOST)?);
                        chosen
                    }
                    Head::Parameter(parameter) => {
                        let offered = self.slot_value(call.slots + parameter);
                        let chosen = self.choose(offered, node, call.slots, need, budget)?;
                        earlier[parameter as usize].push(chosen);
                        chosen
                    }
                };
                let types = &self.facts.types;
                for (&argument, asked) in scheme.arguments(node).iter().zip(types.arguments(chosen))
                {
                    earlier[argument as usize].extend(types.members(asked));
                }
            }
        }
        Ok(())
    }

    fn slot_value(&self, slot: u32) -> Value {
        self.graph.flow.value(self.graph.held[slot as usize])
    }

    /// A type among those `offered` by the head of `node` that gives `node` the type `need`.
    fn choose(
        &mut self,
        offered: Value,
        node: &Node,
        slots: u32,
        need: Type,
        budget: &Budget,
    ) -> Result<Type, Stop> {
        let types = &self.facts.types;
        let candidates = types.ending_in(offered, types.target(need));
        for candidate in smallvec::SmallVec::<[Type; 16]>::from(candidates) {
            budget.spend(4)?;
            let mut rest = candidate;
            let fits = self.problem.scheme.arguments(node).iter().all(|argument| {
                let asked;
                (asked, rest) = self.facts.types.split(rest);
                let value = self.slot_value(slots + argument);
                self.facts.types.entails(value, asked)
            });
            if fits && self.facts.types.implies(rest, need) {
                return Ok(candidate);
            }
        }
        Err(LOST)
    }
}
