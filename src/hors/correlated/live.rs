//! Which holders the start symbol still depends on.
//!
//! Calls that were made with values that have since grown stay in the graph, and so do their
//! holders. No proof mentions those, so their deferred demands need never be met.

use super::Correlated;
use super::flow::{Held, Parts, Tuple};
use crate::budget::{Budget, Stop};
use crate::hors::pool::NONE;
use crate::hors::scheme::Head;

impl Correlated<'_> {
    /// By holder: whether a call that the start symbol leads to holds it, or applies a function to it.
    pub(super) fn live_holders(&mut self, budget: &Budget) -> Result<Vec<bool>, Stop> {
        let scheme = &self.problem.scheme;
        let graph = &self.graph;
        let flow = &graph.flow;
        let mut is_live = vec![false; flow.holders.len()];
        let mut is_reached = vec![false; graph.calls.len()];
        let mut is_completed = vec![false; graph.builders.len()];
        let mut calls = vec![0];
        let mut holders: Vec<u32> = Vec::new();
        while let Some(number) = calls.pop() {
            if number == NONE || std::mem::replace(&mut is_reached[number as usize], true) {
                continue;
            }
            let call = graph.calls[number as usize];
            let rule = scheme.rule(call.symbol);
            budget.spend(2 * u64::from(rule.slots()))?;
            let held = &graph.held[call.slots as usize..][..rule.slots() as usize];
            holders.extend(held.iter().filter_map(|own| own.holder()));
            while let Some(holder) = holders.pop() {
                if !std::mem::replace(&mut is_live[holder as usize], true) {
                    let tuples = flow.demands(&flow.holders[holder as usize]);
                    let arguments = tuples.flat_map(|tuple| flow.tuples.get(tuple));
                    holders.extend(arguments.filter_map(|own| own.holder()));
                }
            }
            let callees = &graph.callees[(call.slots + rule.arity) as usize..];
            for (node, &callee) in scheme.body(rule).iter().zip(callees) {
                if matches!(node.head, Head::Parameter(_)) || callee == NONE {
                    continue;
                }
                if node.is_tree {
                    calls.push(callee);
                } else if !std::mem::replace(&mut is_completed[callee as usize], true) {
                    let Parts { symbol, given, holder } = flow.closure(callee);
                    for demand in flow.demands(&flow.holders[holder]) {
                        budget.spend(8)?;
                        let values = |tuple: Tuple| {
                            flow.tuples.get(tuple).iter().map(|&own: &Held| flow.value(own).0)
                        };
                        self.key.clear();
                        self.key.push(symbol);
                        self.key.extend(values(given).chain(values(demand)));
                        calls.extend(graph.keys.find(&self.key));
                    }
                }
            }
        }
        Ok(is_live)
    }
}
