//! Watching a solver from outside: its calls, and its counters.

use crate::sat::Answer;
use crate::term::{Term, TermStore};

/// Is told every call that changes or queries a solver.
pub trait Observer: Send {
    /// `formula` was asserted, under `guard` if there is one.
    fn assert(&mut self, terms: &TermStore, guard: Option<Term>, formula: Term);

    /// `guard` was made false for good.
    fn retire(&mut self, guard: Term);

    /// A query has ended, with an answer unless it was stopped. The counters are the totals.
    fn check(
        &mut self,
        terms: &TermStore,
        query: Query,
        answer: Option<Answer>,
        totals: Statistics,
    );
}

/// What holds for one query alone.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// All of these.
    pub assumptions: &'a [Term],
    /// One of these.
    pub clause: Option<&'a [Term]>,
}

/// Counters of what a solver has done.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    /// Searches: one for each query, and more for each refinement.
    pub searches: u64,
    /// Literals chosen freely.
    pub decisions: u64,
    /// Conflicts, from clauses and from theories.
    pub conflicts: u64,
    /// Simplex pivots.
    pub pivots: u64,
    /// Models rejected for a wrong function or product.
    pub refinements: u64,
}

impl Statistics {
    /// Each counter with its name.
    pub fn counters(&self) -> [(&'static str, u64); 5] {
        [
            ("searches", self.searches),
            ("decisions", self.decisions),
            ("conflicts", self.conflicts),
            ("pivots", self.pivots),
            ("refinements", self.refinements),
        ]
    }
}
