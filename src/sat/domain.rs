//! The variables that a query has to assign.
//!
//! A variable *depends* on the variables of the clauses that define it. The domain is the closure
//! under dependency of the asserted clauses, which stays, and of the assumptions, which lasts for
//! one query. Above level 0 nothing outside the domain is decided or propagated.
//!
//! That is sound because definitions are total: any assignment to the domain extends to the rest
//! by evaluation, and learnt clauses follow from the others.

use smallvec::SmallVec;

use super::trail::state;
use super::{Solver, Var};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Membership {
    Outside,
    ThisQuery,
    Always,
}

#[derive(Default)]
pub struct Domain {
    dependencies: Vec<SmallVec<[Var; 4]>>,
    membership: Vec<Membership>,
    always: Vec<Var>,
    this_query: Vec<Var>,
}

impl Domain {
    pub fn add_var(&mut self) {
        self.dependencies.push(SmallVec::new());
        self.membership.push(Membership::Outside);
    }

    /// The variables that have entered the domain for this query, in that order.
    pub fn this_query(&self) -> &[Var] {
        &self.this_query
    }
}

impl Solver {
    /// Declares that whenever `user` is in the domain, so is `used`.
    pub fn add_dependency(&mut self, user: Var, used: Var) {
        if user == used || self.domain.membership[used.index()] == Membership::Always {
            return;
        }
        self.domain.dependencies[user.index()].push(used);
        if self.is_suspended() && self.in_domain(user) {
            self.include(used, Membership::ThisQuery);
        }
        if self.domain.membership[user.index()] == Membership::Always {
            self.add_root(used);
        }
    }

    /// Forgets what `var` depends on, because its clauses are satisfied for good.
    pub fn clear_dependencies(&mut self, var: Var) {
        self.domain.dependencies[var.index()] = SmallVec::new();
    }

    /// Whether `var` is in the domain.
    #[inline]
    pub fn in_domain(&self, var: Var) -> bool {
        self.domain.membership[var.index()] != Membership::Outside
    }

    /// Whether every variable of the domain that the search has to decide has a value.
    pub(super) fn is_domain_assigned(&self) -> bool {
        let mut domain = self.domain.always.iter().chain(&self.domain.this_query);
        domain.all(|&var| !self.trail.is_open(var) || !self.order.is_decided(var))
    }

    /// During a final check: brings `var` into this query's domain, and has the search decide it.
    ///
    /// Propagation has skipped the clauses that `var` is in, and may now miss a conflict in one.
    /// That is harmless, since the domain was complete without them.
    pub fn demand_decision(&mut self, var: Var) {
        self.include(var, Membership::ThisQuery);
        self.set_decided(var);
    }

    /// Has the search choose a value for `var` whenever it is in the domain.
    pub fn set_decided(&mut self, var: Var) {
        self.order.set_decided(var);
        if self.trail.is_open(var) {
            self.order.insert(var);
        }
    }

    /// Puts `var` in the domain of every query.
    pub fn add_root(&mut self, var: Var) {
        debug_assert!(self.domain.this_query.is_empty() || self.is_suspended());
        self.include(var, Membership::Always);
    }

    /// Extends the domain to `roots`, and queues its open variables. Returns the work done.
    pub(super) fn enter_query_domain(&mut self, roots: impl Iterator<Item = Var>) -> u64 {
        for root in roots {
            self.include(root, Membership::ThisQuery);
        }
        self.domain.always.retain(|&var| self.trail.is_open(var));
        self.order.start();
        for &var in self.domain.always.iter().chain(&self.domain.this_query) {
            self.order.insert(var);
        }
        (self.domain.always.len() + 3 * self.domain.this_query.len()) as u64
    }

    pub(super) fn leave_query_domain(&mut self) {
        for var in self.domain.this_query.drain(..) {
            // A lemma may have made it part of every query.
            if self.domain.membership[var.index()] == Membership::Always {
                continue;
            }
            self.domain.membership[var.index()] = Membership::Outside;
            if self.trail.is_open(var) {
                self.trail.set_unassigned(var, state::OUTSIDE);
            }
        }
    }

    fn include(&mut self, root: Var, wanted: Membership) {
        let Domain { dependencies, membership, always, this_query } = &mut self.domain;
        let members = if wanted == Membership::Always { always } else { this_query };
        if membership[root.index()] >= wanted {
            return;
        }
        membership[root.index()] = wanted;
        let mut visited = members.len();
        members.push(root);
        while let Some(&var) = members.get(visited) {
            visited += 1;
            if self.trail.states[var.lit(true).index()] == state::OUTSIDE {
                self.trail.set_unassigned(var, state::OPEN);
            }
            for &used in &dependencies[var.index()] {
                if membership[used.index()] < wanted {
                    membership[used.index()] = wanted;
                    members.push(used);
                }
            }
        }
    }
}
