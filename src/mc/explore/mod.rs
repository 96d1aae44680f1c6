//! Explicit exploration: a search tree of distinct states, grown by random steps.
//!
//! A plain random run forgets where it has been. Here turns alternate between the oldest state not
//! yet expanded, which covers a small state space breadth first, and the newest state that gave some
//! latch a new value, which follows counters and sequences deep (Lipovetzky and Geffner, ECAI 2012).

pub mod extremes;

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::simulate::{Walker, shortened};
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::system::Trace;
use crate::term::Value;

/// A state, and the step that first led to it.
struct Visit {
    /// `None` for the values that the latches start with.
    parent: Option<usize>,
    /// The inputs of the step from the parent.
    inputs: Vec<Value>,
    state: Vec<Value>,
}

pub struct Exploration {
    walker: Walker,
    tree: Vec<Visit>,
    /// Hashes of the states, and of each latch's values. A collision only hides a state.
    seen: Set<u64>,
    oldest: VecDeque<usize>,
    novel: Vec<usize>,
    turns: usize,
}

impl Exploration {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let walker = Walker::towards_failures(&mut worker.system, budget)?;
        Ok(Exploration {
            walker,
            tree: Vec::new(),
            seen: Set::default(),
            oldest: VecDeque::new(),
            novel: Vec::new(),
            turns: 0,
        })
    }

    fn is_new(&mut self, item: impl Hash) -> bool {
        self.seen.insert(FxBuildHasher.hash_one(item))
    }

    /// The run that leads to `node` and then takes the walker's last step.
    fn trace_through(&self, node: usize) -> Trace {
        let path = std::iter::successors(Some(node), |&node| self.tree[node].parent);
        let mut path: Vec<&Visit> = path.map(|node| &self.tree[node]).collect();
        let initial = path.pop().expect("the path ends in a root").state.clone();
        let inputs = path.into_iter().rev().map(|node| &node.inputs).chain([&self.walker.inputs]);
        Trace { initial, steps: inputs.cloned().collect(), ..Trace::default() }
    }

    fn expand(&mut self, worker: &Worker, node: usize, budget: &Budget) -> Result<(), Stop> {
        let system = &worker.system;
        let mut open = worker.board.open();
        let full = self.tree.len() + budget.tuning().explore_widest_expansion as usize;
        let mut misses = 0;
        while misses < budget.tuning().explore_patience && self.tree.len() < full {
            misses += 1;
            self.walker.change_temperament(system);
            let Visit { parent, state, .. } = &self.tree[node];
            let Some(state) = self.walker.step(system, parent.is_none(), state, budget)? else {
                // That took many draws, and most states without a successor have none at all.
                break;
            };
            for property in self.walker.take_failed(system, &mut open) {
                worker.refute(
                    property,
                    shortened(system, property, self.trace_through(node), budget)?,
                );
            }
            budget.spend(30 + 3 * state.len() as u64)?;
            if self.is_new(&state) {
                budget.spend(8 * (state.len() + system.inputs.len()) as u64)?;
                let new_values =
                    state.iter().enumerate().filter(|&value| self.is_new(value)).count();
                self.novel.extend((new_values > 0).then_some(self.tree.len()));
                self.oldest.push_back(self.tree.len());
                self.tree.push(Visit {
                    parent: Some(node),
                    inputs: self.walker.inputs.clone(),
                    state,
                });
                misses = 0;
            }
        }
        Ok(())
    }
}

impl Search for Exploration {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let system = &worker.system;
        let size = self.tree.len() * (4 + system.latches.len() + system.inputs.len());
        if size as u64 > budget.tuning().explore_largest_tree {
            return Ok(Progress::Finished);
        }
        self.turns += 1;

        let novel = if self.turns.is_multiple_of(2) { self.novel.pop() } else { None };
        let node = novel.or_else(|| self.oldest.pop_front()).unwrap_or_else(|| {
            // Random steps may have missed some successors, so all states get another turn.
            self.oldest
                .extend((0..self.tree.len()).filter(|&node| self.tree[node].parent.is_some()));
            self.tree.push(Visit {
                parent: None,
                inputs: Vec::new(),
                state: self.walker.begin(system),
            });
            self.tree.len() - 1
        });
        self.expand(worker, node, budget)?;
        Ok(Progress::Continuing)
    }
}
