//! Reordering by sifting (Rudell, ICCAD 1993): each pair of variables in turn is moved through the
//! order, and left where the diagrams are smallest. Nodes are rewritten in place, so every handle
//! keeps its function.

use super::{Bdd, FREED, Manager, Node};
use crate::budget::{Budget, Stop};

/// A pair stops moving in one direction once the diagrams are this much larger than at best.
const GROWTH_PERCENT: usize = 120;
/// The work of one visit to a node.
const VISIT_WORK: u64 = 4;

struct Sifter<'a> {
    manager: &'a mut Manager,
    /// By node: the edges and roots that point to it.
    references: Vec<u32>,
    nodes_by_variable: Vec<Vec<u32>>,
    visits: u64,
}

impl Manager {
    /// Frees what `roots` do not need, and improves the order for them. No further pair is moved
    /// once so much `work` is done.
    pub fn sift(&mut self, roots: &[Bdd], work: u64, budget: &Budget) -> Result<(), Stop> {
        self.collect(roots);
        let mut references = vec![0; self.nodes.len()];
        let mut nodes_by_variable = vec![Vec::new(); self.level_of.len() - 1];
        roots.iter().for_each(|root| references[root.index()] += 1);
        for (node, at) in self.nodes.iter().zip(0..).skip(1).filter(|n| n.0.variable != FREED) {
            references[node.low.index()] += 1;
            references[node.high.index()] += 1;
            nodes_by_variable[node.variable as usize].push(at);
        }
        let width = |pair: usize| nodes_by_variable[2 * pair..][..2].iter().flatten().count();
        let mut pairs: Vec<usize> = (0..nodes_by_variable.len() / 2).collect();
        pairs.sort_by_cached_key(|&pair| std::cmp::Reverse(width(pair)));
        let mut sifter = Sifter { manager: self, references, nodes_by_variable, visits: 0 };
        for pair in pairs {
            if VISIT_WORK * sifter.visits < work {
                sifter.place(pair, budget)?;
            }
        }
        Ok(())
    }
}

impl Sifter<'_> {
    fn place(&mut self, pair: usize, budget: &Budget) -> Result<(), Stop> {
        let last = self.nodes_by_variable.len() / 2 - 1;
        let start = self.manager.level_of[2 * pair] as usize / 2;
        let (mut at, mut best) = (start, start);
        let mut least_size = self.manager.len();
        for end in if start < last / 2 { [0, last] } else { [last, 0] } {
            self.shift(&mut at, start, budget)?;
            while at != end && self.manager.len() * 100 <= least_size * GROWTH_PERCENT {
                let next = if at < end { at + 1 } else { at - 1 };
                self.shift(&mut at, next, budget)?;
                if self.manager.len() < least_size {
                    (best, least_size) = (at, self.manager.len());
                }
            }
        }
        self.shift(&mut at, best, budget)
    }

    /// Moves the pair at position `at` to `target`.
    fn shift(&mut self, at: &mut usize, target: usize, budget: &Budget) -> Result<(), Stop> {
        while *at != target {
            let (from, before) = (*at, self.visits);
            *at = if from < target { from + 1 } else { from - 1 };
            for offset in [1, 2, 0, 1] {
                self.exchange(2 * from.min(*at) + offset);
            }
            budget.spend(VISIT_WORK * (self.visits - before))?;
        }
        Ok(())
    }

    /// Exchanges the variables at `level` and below it.
    fn exchange(&mut self, level: usize) {
        let (upper, lower) = (self.manager.variable_at[level], self.manager.variable_at[level + 1]);
        let below = level as u32 + 1;
        let uppers = std::mem::take(&mut self.nodes_by_variable[upper as usize]);
        self.visits += (1 + uppers.len() + self.nodes_by_variable[lower as usize].len()) as u64;
        for at in uppers {
            let Node { low, high, .. } = self.manager.nodes[at as usize];
            let (low0, low1) = self.manager.branches(low, below);
            let (high0, high1) = self.manager.branches(high, below);
            if low0 == low1 && high0 == high1 {
                self.nodes_by_variable[upper as usize].push(at);
                continue;
            }
            let (new_low, new_high) =
                (self.refer(upper, low0, high0), self.refer(upper, low1, high1));
            self.release(at);
            self.manager.nodes[at as usize] =
                Node { variable: lower, low: new_low, high: new_high, chain: 0 };
            self.manager.link(at);
            self.nodes_by_variable[lower as usize].push(at);
        }
        // Only nodes of the variable that has moved up can have lost their last reference.
        let mut lowers = std::mem::take(&mut self.nodes_by_variable[lower as usize]);
        for at in lowers.extract_if(.., |at| self.references[*at as usize] == 0).collect::<Vec<_>>()
        {
            self.release(at);
            self.manager.nodes[at as usize].variable = FREED;
            self.manager.free.push(at);
        }
        self.nodes_by_variable[lower as usize] = lowers;
        self.manager.variable_at.swap(level, level + 1);
        self.manager.level_of.swap(upper as usize, lower as usize);
    }

    /// A counted reference to the node with these parts.
    fn refer(&mut self, variable: u32, low: Bdd, high: Bdd) -> Bdd {
        let before = self.manager.len();
        let f = self.manager.node(variable, low, high);
        if self.manager.len() > before {
            self.references.resize(self.manager.nodes.len(), 0);
            self.references[low.index()] += 1;
            self.references[high.index()] += 1;
            self.nodes_by_variable[variable as usize].push(f.index() as u32);
        }
        self.references[f.index()] += 1;
        f
    }

    /// Takes a node out of its bucket, and drops its edges.
    fn release(&mut self, at: u32) {
        let Node { low, high, chain, .. } = self.manager.nodes[at as usize];
        self.references[low.index()] -= 1;
        self.references[high.index()] -= 1;
        let bucket = self.manager.bucket_of(at);
        let mut previous = self.manager.buckets[bucket];
        if previous == at {
            self.manager.buckets[bucket] = chain;
            return;
        }
        while self.manager.nodes[previous as usize].chain != at {
            previous = self.manager.nodes[previous as usize].chain;
        }
        self.manager.nodes[previous as usize].chain = chain;
    }
}
