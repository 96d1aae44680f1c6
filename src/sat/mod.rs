//! Incremental CDCL search with assumptions, and the interface that theories implement.
//!
//! The search follows MiniSat (Eén and Sörensson, SAT 2003), with glue-based clause deletion
//! (Audemard and Simon, IJCAI 2009). Each query is confined to its *domain*, the cone of
//! what is asserted and assumed, as in GipSAT (Su, Yang, Ci, Li, Bu and Huang, 2025); see `domain`.
//!
//! After a satisfiable query the assignment stays in place until the next change.

mod analyze;
mod arena;
mod domain;
mod late;
mod literal;
mod order;
mod proof;
mod propagate;
mod reduce;
mod search;
#[cfg(test)]
mod tests;
mod theory;
mod trail;

pub use literal::{Lit, Var};
pub use proof::Step;
pub use search::Answer;
pub use theory::{FinalCheck, NoTheory, Theory};
pub use trail::Trail;

use analyze::Analysis;
use arena::{Arena, ClauseRef};
use domain::Domain;
use late::Late;
use order::Order;
use propagate::Watch;
use reduce::Housekeeping;
use trail::Reason;

/// Counters of what the search has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// Calls of [`Solver::solve`].
    pub queries: u64,
    /// Literals chosen freely.
    pub decisions: u64,
    /// Conflicts, from clauses and from the theory.
    pub conflicts: u64,
}

/// A CDCL solver.
#[derive(Default)]
pub struct Solver {
    trail: Trail,
    /// How much of the trail unit propagation has seen.
    propagated: usize,
    arena: Arena,
    /// By literal: the clauses to visit when it becomes false.
    watches: Vec<Vec<Watch>>,
    domain: Domain,
    order: Order,
    analysis: Analysis,
    housekeeping: Housekeeping,
    /// The clauses are unsatisfiable without any assumption.
    contradictory: bool,
    /// The literals of the current conflict, all false.
    conflict: Vec<Lit>,
    core: Vec<Lit>,
    /// Present while a query is suspended.
    late: Option<Late>,
    statistics: Statistics,
}

impl Solver {
    /// A new variable, outside the domain. Search chooses a value for it only if it is `decided`.
    pub fn new_var(&mut self, decided: bool) -> Var {
        let var = Var::from_index(self.watches.len() / 2);
        self.watches.extend([Vec::new(), Vec::new()]);
        self.trail.add_var();
        self.domain.add_var();
        self.order.add_var(decided);
        self.analysis.add_var();
        var
    }

    /// The current assignment.
    pub fn trail(&self) -> &Trail {
        &self.trail
    }

    /// After an unsatisfiable query: assumptions that suffice for that answer.
    pub fn core(&self) -> &[Lit] {
        &self.core
    }

    /// What the search has done so far.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// Drops the last query's assignment. Clauses and dependencies are added only after this, or
    /// after [`Self::suspend`].
    pub fn reset(&mut self, theory: &mut impl Theory) {
        self.order.stop();
        self.backtrack(0, theory);
        self.leave_query_domain();
        for clause in self.late.take().into_iter().flat_map(|late| late.clauses) {
            self.add_clause(&clause);
        }
    }

    /// Adds a clause that every query must satisfy.
    pub fn assert_clause(&mut self, literals: &[Lit]) {
        for literal in literals {
            self.add_root(literal.var());
        }
        self.add_clause(literals);
    }

    /// Adds a clause that matters only while `owner` is in the domain. Whatever the values of the
    /// variables that it depends on, some value of `owner` must satisfy all the clauses it owns.
    pub fn define(&mut self, owner: Var, literals: &[Lit]) {
        for literal in literals {
            self.add_dependency(owner, literal.var());
        }
        self.add_clause(literals);
    }

    /// Adds a clause without touching the domain: a consequence of the others, or part of a
    /// definition whose dependencies are declared with [`Self::add_dependency`].
    pub fn add_clause(&mut self, literals: &[Lit]) {
        if let Some(late) = &mut self.late {
            return late.clauses.push(literals.to_vec());
        }
        debug_assert_eq!(self.trail.level(), 0);
        self.trail.log(literals.iter().copied(), false);
        let mut clause = std::mem::take(&mut self.conflict);
        clause.clear();
        clause.extend(literals.iter().filter(|&&literal| !self.trail.is_false(literal)));
        clause.sort_unstable();
        clause.dedup();
        let satisfied = clause.iter().any(|&literal| self.trail.is_true(literal))
            || clause.windows(2).any(|pair| pair[0] == !pair[1]);
        match clause[..] {
            _ if satisfied => {}
            [] => self.contradictory = true,
            [unit] => self.trail.assign(unit, Reason::Decision),
            _ => drop(self.attach(&clause, None)),
        }
        self.conflict = clause;
    }

    /// Stores a clause of two or more literals and watches its first two. A learnt clause has a
    /// glue. Returns the clause as a reason for its first literal.
    fn attach(&mut self, literals: &[Lit], glue: Option<u32>) -> Reason {
        let (first, second) = (literals[0], literals[1]);
        let clause = match literals.len() {
            2 => ClauseRef::BINARY,
            _ => self.arena.add(literals, glue),
        };
        self.watches[first.index()].push(Watch { blocker: second, clause });
        self.watches[second.index()].push(Watch { blocker: first, clause });
        if clause == ClauseRef::BINARY { Reason::Binary(second) } else { Reason::Clause(clause) }
    }

    fn backtrack(&mut self, level: u32, theory: &mut impl Theory) {
        if self.trail.level() > level {
            let order = &mut self.order;
            self.trail.backtrack(level, |literal| order.unassign(literal));
            self.propagated = self.propagated.min(self.trail.literals().len());
            theory.backtrack(self.trail.literals().len());
        }
    }
}
