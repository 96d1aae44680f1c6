//! Making the types of demanded calls known to closures, and deciding when to start afresh.

use super::flow::Parts;
use super::{Call, CallId, Correlated};
use crate::budget::{Budget, Stop};
use crate::hors::pool::{List, NONE};
use crate::hors::scheme::Symbol;
use crate::hors::types::Value;

/// Fewer calls or demands than this are never worth dropping.
const RESTART_FLOOR: usize = 2_000;

/// By how much the calls may outgrow the work that was known to be live.
const GROWTH: usize = 4;

/// With so many calls, memory counts for more than the time of finding the live ones again.
const LARGE: usize = 2_000_000;

/// The sizes beyond which the graph is dropped.
#[derive(Clone, Copy)]
pub struct Threshold {
    calls: usize,
    /// Unmet demands may exceed this by the number of calls, which is what a restart costs.
    backlog: usize,
}

impl Correlated<'_> {
    /// Notes that the result of a demanded call has grown.
    pub(super) fn await_publication(&mut self, call: CallId) {
        let rank = self.ranks[self.graph.calls[call as usize].symbol as usize];
        self.graph.unpublished_rank = self.graph.unpublished_rank.min(rank);
        self.graph.unpublished.push(call);
    }

    /// Publishes the types of demanded calls. False if they all follow from those published.
    pub(super) fn publish(&mut self, budget: &Budget) -> Result<bool, Stop> {
        let mut news = Vec::new();
        self.graph.unpublished_rank = NONE;
        while let Some(number) = self.graph.unpublished.pop() {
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
            self.revalue(group[0].0, budget)?;
        }
        if !news.is_empty() {
            let backlog = self.graph.flow.backlog;
            let calls = GROWTH * (self.calls() + backlog) + RESTART_FLOOR;
            let calls = calls.min(LARGE.max(2 * self.calls()));
            self.threshold.get_or_insert(Threshold { calls, backlog: backlog + RESTART_FLOOR });
        }
        Ok(!news.is_empty())
    }

    /// Retires the closures of `symbol` whose values have grown, so that they are built again.
    fn revalue(&mut self, symbol: Symbol, budget: &Budget) -> Result<(), Stop> {
        let mut old = std::mem::replace(&mut self.graph.closures[symbol as usize], List::EMPTY);
        while let Some(&closure) = self.graph.closure_lists.first(old) {
            let Parts { given, holder, .. } = self.graph.flow.closure(closure);
            self.operands.clear();
            self.operands.extend(self.graph.flow.tuples.get(given).iter().copied());
            budget.spend(4 + 4 * self.operands.len() as u64)?;
            let value = self.value_on_operands(self.published[symbol as usize], budget)?;
            let graph = &mut self.graph;
            if value == graph.flow.holders[holder].value {
                graph.closure_lists.move_first(&mut old, &mut graph.closures[symbol as usize]);
            } else {
                graph.closure_lists.next(&mut old);
                graph.flow.retire(closure);
                self.notify(self.graph.builders[closure as usize], closure, None, budget)?;
            }
        }
        Ok(())
    }

    /// Whether a restart is due. Each needs a new type since the last, so there are finitely many.
    pub(super) fn is_overgrown(&self) -> bool {
        self.threshold.is_some_and(|Threshold { calls, backlog }| {
            self.calls() > calls || self.graph.flow.backlog > backlog + self.calls()
        })
    }
}
