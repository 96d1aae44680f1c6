//! Reduced ordered binary decision diagrams with complemented edges (Brace, Rudell and Bryant,
//! DAC 1990).
//!
//! Variables come in pairs, `2k` and `2k + 1`, which stay neighbours in the order: a bit of state
//! and its next value. Nodes are freed only by [`Manager::collect`] and [`Manager::sift`], which
//! are told every diagram that is still needed; the handles of those stay valid.
//!
//! Invariants: equal functions have equal handles, and no `high` edge is complemented.

mod inspect;
mod operations;
mod sift;
#[cfg(test)]
mod tests;
mod word;

pub use word::Word;

use std::ops::Not;

use crate::budget::Stop;
use crate::collections::Set;

/// The most pairs of variables. Operations recurse once for each variable.
pub const MOST_PAIRS: usize = 4096;
/// The most nodes, which take about 600 MB with their tables.
pub const MOST_NODES: usize = (1 << 24) - 4 * MOST_PAIRS;
/// Why an operation fails at that limit.
pub const TOO_LARGE: Stop = Stop::Incomplete("the decision diagrams exceed 16 million nodes");
const FIRST_TABLE_SIZE: usize = 1 << 10;
const LARGEST_CACHE: usize = 1 << 22;
/// The variable of a node that is not in use.
const FREED: u32 = u32::MAX;

/// A Boolean function in a [`Manager`]. `!` negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bdd(pub u32);

impl Bdd {
    pub const FALSE: Bdd = Bdd(0);
    pub const TRUE: Bdd = Bdd(1);

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    fn is_complemented(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    pub fn negated_if(self, negate: bool) -> Bdd {
        Bdd(self.0 ^ u32::from(negate))
    }
}

impl Not for Bdd {
    type Output = Bdd;
    fn not(self) -> Bdd {
        Bdd(self.0 ^ 1)
    }
}

#[derive(Clone, Copy)]
struct Node {
    variable: u32,
    low: Bdd,
    high: Bdd,
    /// The next node in the same bucket, or 0.
    chain: u32,
}

/// A recent operation.
#[derive(Clone, Copy)]
struct Computed {
    key: [u32; 3],
    result: Bdd,
}

/// No operation has the key zero.
const NOTHING_COMPUTED: Computed = Computed { key: [0; 3], result: Bdd::FALSE };

/// Owns diagrams over a fixed number of variables.
pub struct Manager {
    /// The first is the constant, whose variable is below all others.
    nodes: Vec<Node>,
    free: Vec<u32>,
    buckets: Vec<u32>,
    cache: Vec<Computed>,
    /// An operation fails once there are more nodes than this.
    pub ceiling: usize,
    level_of: Vec<u32>,
    variable_at: Vec<u32>,
}

#[inline]
fn slot([a, b, c]: [u32; 3], slots: usize) -> usize {
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ u64::from(c)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 36) as usize & (slots - 1)
}

impl Manager {
    /// A manager of so many pairs of variables, ordered by number.
    pub fn new(pairs: usize) -> Manager {
        let count = 2 * pairs as u32;
        Manager {
            nodes: vec![Node { variable: count, low: Bdd::FALSE, high: Bdd::FALSE, chain: 0 }],
            free: Vec::new(),
            buckets: vec![0; FIRST_TABLE_SIZE],
            cache: vec![NOTHING_COMPUTED; FIRST_TABLE_SIZE],
            ceiling: MOST_NODES,
            level_of: (0..=count).collect(),
            variable_at: (0..=count).collect(),
        }
    }

    /// The number of nodes that have not been freed.
    pub fn len(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    /// The function that is this variable.
    pub fn variable(&mut self, variable: u32) -> Bdd {
        self.node(variable, Bdd::FALSE, Bdd::TRUE)
    }

    /// The conjunction of `variables`, which is how a set of them is given to a quantifier.
    pub fn cube(&mut self, variables: impl IntoIterator<Item = u32>) -> Bdd {
        self.literals(variables.into_iter().map(|variable| (variable, true)))
    }

    #[inline]
    fn level(&self, f: Bdd) -> u32 {
        self.level_of[self.nodes[f.index()].variable as usize]
    }

    /// `f` where the variable at `level`, which is not below its root, is false and is true.
    #[inline]
    fn branches(&self, f: Bdd, level: u32) -> (Bdd, Bdd) {
        let Node { variable, low, high, .. } = self.nodes[f.index()];
        if self.level_of[variable as usize] != level {
            return (f, f);
        }
        (low.negated_if(f.is_complemented()), high.negated_if(f.is_complemented()))
    }

    /// `if variable then high else low`, where both lie below the variable.
    fn node(&mut self, variable: u32, low: Bdd, high: Bdd) -> Bdd {
        if low == high {
            return low;
        }
        let flip = high.is_complemented();
        let (low, high) = (low.negated_if(flip), high.negated_if(flip));
        let mut at = self.buckets[slot([variable, low.0, high.0], self.buckets.len())];
        while at != 0 {
            let node = self.nodes[at as usize];
            if (node.variable, node.low, node.high) == (variable, low, high) {
                return Bdd(at << 1).negated_if(flip);
            }
            at = node.chain;
        }
        if self.len() >= self.buckets.len() {
            self.rebuild_tables(4 * self.buckets.len());
        }
        let node = Node { variable, low, high, chain: 0 };
        let at = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
        self.nodes[at as usize] = node;
        self.link(at);
        Bdd(at << 1).negated_if(flip)
    }

    fn bucket_of(&self, at: u32) -> usize {
        let Node { variable, low, high, .. } = self.nodes[at as usize];
        slot([variable, low.0, high.0], self.buckets.len())
    }

    fn link(&mut self, at: u32) {
        let bucket = self.bucket_of(at);
        self.nodes[at as usize].chain = std::mem::replace(&mut self.buckets[bucket], at);
    }

    /// Enters every node in a table of so many `buckets`, and empties the cache.
    fn rebuild_tables(&mut self, buckets: usize) {
        self.buckets = vec![0; buckets];
        self.cache = vec![NOTHING_COMPUTED; buckets.min(LARGEST_CACHE)];
        for at in 1..self.nodes.len() as u32 {
            if self.nodes[at as usize].variable != FREED {
                self.link(at);
            }
        }
    }

    /// Calls `enter` for the nodes of `roots`, going below a node only if it returns true.
    fn visit(&self, roots: &[Bdd], mut enter: impl FnMut(usize) -> bool) {
        let mut pending = roots.to_vec();
        while let Some(f) = pending.pop() {
            if !f.is_constant() && enter(f.index()) {
                pending.extend([self.nodes[f.index()].low, self.nodes[f.index()].high]);
            }
        }
    }

    fn nodes_of(&self, f: Bdd) -> Set<usize> {
        let mut seen = Set::default();
        self.visit(&[f], |at| seen.insert(at));
        seen
    }

    /// The number of decisions in `f`.
    pub fn size(&self, f: Bdd) -> usize {
        self.nodes_of(f).len()
    }

    /// The variables that `f` depends on.
    pub fn support(&self, f: Bdd) -> Set<u32> {
        self.nodes_of(f).iter().map(|&at| self.nodes[at].variable).collect()
    }

    /// Frees every node that `roots` do not need.
    pub fn collect(&mut self, roots: &[Bdd]) {
        let mut is_needed = vec![false; self.nodes.len()];
        self.visit(roots, |at| !std::mem::replace(&mut is_needed[at], true));
        self.free.clear();
        for at in (1..self.nodes.len()).rev().filter(|&at| !is_needed[at]) {
            self.nodes[at].variable = FREED;
            self.free.push(at as u32);
        }
        self.rebuild_tables(self.buckets.len());
    }
}
