//! From a saturated graph to an environment of acceptance types.
//!
//! Each call becomes a binding, and each holder a function type with a row for each demand. What
//! saturation could not reject is what the types promise to accept.

use super::Correlated;
use super::flow::Held;
use crate::budget::{Budget, Stop};
use crate::hors::evidence::{Binding, Environment, Promise, Row};
use crate::hors::facts::Facts;
use crate::hors::pool::Pool;
use crate::hors::types::Type;

impl Correlated<'_> {
    /// The evidence that the tree is accepted, once saturation is closed.
    pub fn certify(mut self, budget: &Budget) -> Result<(Facts, Environment), Stop> {
        let graph = self.graph;
        let types = &mut self.facts.types;
        let flow = &graph.flow;
        let nothing = types.value(&mut self.problem.automaton.all_states().map(Type).collect());
        let promise = |held: Held| match held.holder() {
            Some(holder) => Promise::function(holder),
            None if held == Held::SKIPPED => Promise::tree(nothing),
            None => Promise::tree(flow.value(held)),
        };
        let mut tuples = Pool::default();
        let mut tuple = Vec::new();
        let mut numbers = Vec::new();
        for number in 0..flow.tuples.count() {
            budget.spend(8)?;
            tuple.clear();
            tuple.extend(flow.tuples.get(number).iter().map(|&held| promise(held)));
            numbers.push(tuples.intern(&tuple));
        }
        let mut rows = Vec::new();
        let mut row_starts = vec![0];
        for holder in &flow.holders {
            let first = rows.len();
            for demand in flow.demands(holder) {
                budget.spend(8)?;
                let mut except = holder.value;
                for &argument in flow.tuples.get(demand) {
                    except = types.apply(except, flow.value(argument), budget)?;
                }
                rows.push(Row { arguments: numbers[demand as usize], except });
            }
            rows[first..].sort_unstable_by_key(|row| row.arguments);
            row_starts.push(rows.len() as u32);
        }
        let binding = |call: super::Call| Binding { slots: call.slots, except: call.result };
        let environment = Environment {
            tuples,
            rows,
            row_starts,
            labels: flow.holders.iter().map(|holder| holder.value).collect(),
            slots: graph.held.into_iter().map(promise).collect(),
            bindings: graph.calls.into_iter().map(binding).collect(),
            keys: graph.keys,
            proof: Vec::new(),
        };
        Ok((self.facts, environment))
    }
}
