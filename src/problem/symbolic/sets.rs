//! Diagrams that stay alive for as long as they are held, so that any operation may free nodes and
//! reorder variables.
//!
//! An operation that outgrows its ceiling is abandoned, and tried again after sifting. Sifting gets
//! no more work than the operations have had, so it at most doubles the time.

use std::ops::Not;
use std::sync::{Arc, Weak};

use super::compile::Compiler;
use crate::bdd::{Bdd, MOST_NODES, Manager, TOO_LARGE};
use crate::budget::{Budget, Stop};

/// Nodes are first collected at this count, and first reordered if that many are in use.
const FIRST_COLLECTION: usize = 100_000;
const FIRST_SIFTING: usize = 10_000;

/// A set of states or of steps. `!` gives its complement.
#[derive(Clone)]
pub struct Set {
    root: Arc<Bdd>,
    is_negated: bool,
}

impl Set {
    pub fn everything() -> Set {
        Set { root: Arc::new(Bdd::TRUE), is_negated: false }
    }

    pub fn nothing() -> Set {
        !&Set::everything()
    }

    /// Equal sets have equal diagrams, while either is held.
    pub fn bdd(&self) -> Bdd {
        self.root.negated_if(self.is_negated)
    }

    pub fn is_empty(&self) -> bool {
        self.bdd() == Bdd::FALSE
    }
}

impl PartialEq for Set {
    fn eq(&self, other: &Set) -> bool {
        self.bdd() == other.bdd()
    }
}

impl Eq for Set {}

impl std::hash::Hash for Set {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.bdd().hash(state);
    }
}

impl Not for &Set {
    type Output = Set;
    fn not(self) -> Set {
        Set { root: Arc::clone(&self.root), is_negated: !self.is_negated }
    }
}

pub struct Sets {
    pub(super) compiler: Compiler,
    roots: Vec<Weak<Bdd>>,
    next_collection: usize,
    next_sifting: usize,
    /// The work of operations that sifting has not matched yet.
    credit: u64,
    /// Operations fail if they need more nodes than this.
    pub most_nodes: usize,
}

impl Sets {
    pub(super) fn new(compiler: Compiler, most_nodes: usize) -> Sets {
        Sets {
            compiler,
            roots: Vec::new(),
            next_collection: FIRST_COLLECTION,
            next_sifting: FIRST_SIFTING,
            credit: 0,
            most_nodes: most_nodes.min(MOST_NODES),
        }
    }

    pub fn manager(&self) -> &Manager {
        &self.compiler.manager
    }

    pub(super) fn hold(&mut self, bdd: Bdd) -> Set {
        if self.roots.len() == self.roots.capacity() {
            self.roots.retain(|root| root.strong_count() > 0);
            self.roots.reserve(self.roots.len());
        }
        let root = Arc::new(bdd);
        self.roots.push(Arc::downgrade(&root));
        Set { root, is_negated: false }
    }

    /// Frees what is not held, and reorders if much is. After an abandoned operation, what the
    /// compiler has made so far is kept, so that the order comes to suit it.
    pub fn tidy(&mut self, is_abandoned: bool, budget: &Budget) -> Result<(), Stop> {
        if !is_abandoned {
            self.compiler.clear();
        }
        let held = self.roots.iter().filter_map(|root| Some(*root.upgrade()?));
        let roots: Vec<Bdd> = held.chain(self.compiler.results()).collect();
        let manager = &mut self.compiler.manager;
        let before = manager.len();
        manager.collect(&roots);
        let live = manager.len();
        self.next_collection = self.next_collection.max(3 * live);
        budget.spend(before as u64)?;
        if live >= self.next_sifting || is_abandoned {
            let sifted = manager.sift(&roots, std::mem::take(&mut self.credit), budget);
            self.next_sifting = self.next_sifting.max(2 * manager.len());
            sifted?;
        }
        Ok(())
    }

    /// The result of `operation`, whose operands must be held.
    pub(super) fn attempt<T>(
        &mut self,
        budget: &Budget,
        operation: impl Fn(&mut Compiler) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        if self.manager().len() >= self.next_collection {
            self.tidy(false, budget)?;
        }
        loop {
            let ceiling = self.most_nodes.min(3 * self.next_collection);
            self.compiler.manager.ceiling = ceiling;
            let before = budget.spent();
            let result = operation(&mut self.compiler);
            self.credit += budget.spent() - before;
            match result {
                Err(TOO_LARGE)
                    if ceiling < self.most_nodes || self.next_collection < self.most_nodes =>
                {
                    self.next_collection *= 2;
                    self.tidy(true, budget)?;
                }
                other => return other,
            }
        }
    }

    pub(super) fn make(
        &mut self,
        budget: &Budget,
        operation: impl Fn(&mut Manager) -> Result<Bdd, Stop>,
    ) -> Result<Set, Stop> {
        let result = self.attempt(budget, |compiler| operation(&mut compiler.manager))?;
        Ok(self.hold(result))
    }

    pub fn and(&mut self, a: &Set, b: &Set, budget: &Budget) -> Result<Set, Stop> {
        self.make(budget, |manager| manager.and(a.bdd(), b.bdd(), budget))
    }

    pub fn or(&mut self, a: &Set, b: &Set, budget: &Budget) -> Result<Set, Stop> {
        self.make(budget, |manager| manager.or(a.bdd(), b.bdd(), budget))
    }

    pub fn meet(&mut self, a: &Set, b: &Set, budget: &Budget) -> Result<bool, Stop> {
        Ok(!self.and(a, b, budget)?.is_empty())
    }

    /// A set that agrees with `set` within `care`, and has no larger a diagram.
    pub fn simplified(&mut self, set: &Set, care: &Set, budget: &Budget) -> Result<Set, Stop> {
        let restricted =
            self.make(budget, |manager| manager.restrict(set.bdd(), care.bdd(), budget))?;
        let is_smaller = self.size(&restricted, budget)? <= self.size(set, budget)?;
        Ok(if is_smaller { restricted } else { set.clone() })
    }

    pub fn size(&self, set: &Set, budget: &Budget) -> Result<usize, Stop> {
        let size = self.manager().size(set.bdd());
        budget.spend(2 * size as u64).map(|()| size)
    }

    pub(super) fn cube(&mut self, variables: impl IntoIterator<Item = u32>) -> Set {
        let cube = self.compiler.manager.cube(variables);
        self.hold(cube)
    }

    /// `exists cube. a and b`.
    pub(super) fn and_exists(
        &mut self,
        a: &Set,
        b: &Set,
        cube: &Set,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        self.make(budget, |manager| manager.and_exists(a.bdd(), b.bdd(), cube.bdd(), budget))
    }

    pub(super) fn swapped(&mut self, set: &Set, budget: &Budget) -> Result<Set, Stop> {
        self.make(budget, |manager| manager.swap_pairs(set.bdd(), budget))
    }

    /// `set` where `variable` has this `value`, as a function of the others.
    pub(super) fn cofactor(
        &mut self,
        set: &Set,
        variable: u32,
        value: bool,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        let literal = self.cube([variable]);
        self.and_exists(set, &if value { literal.clone() } else { !&literal }, &literal, budget)
    }
}
