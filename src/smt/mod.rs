//! The incremental CDCL(T) solver over terms.
//!
//! Terms are encoded once, as definitions, and a query costs only what its cone does: the
//! assertions, the assumptions and the assumed guards' assertions. The solver does not own the
//! term store, so several solvers can share one; each must always be given the same store.

mod encode;
mod lift;
#[cfg(test)]
mod tests;

pub use crate::sat::Answer;

use crate::budget::{Budget, Stop};
use crate::sat::Lit;
use crate::term::{Evaluator, Op, Term, TermStore, Value};
use encode::Encoding;

/// An incremental SMT solver.
///
/// A call that is stopped by its budget leaves the solver usable, but a stopped assertion may
/// hold only in part and must be repeated.
#[derive(Default)]
pub struct Solver {
    encoding: Encoding,
    evaluator: Evaluator,
    /// The last query's assumptions.
    assumed: Vec<(Term, Lit)>,
}

impl Solver {
    /// A solver without assertions.
    pub fn new() -> Self {
        Solver::default()
    }

    /// Makes `formula` hold in every later query.
    pub fn assert(
        &mut self,
        terms: &mut TermStore,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.add_clauses(terms, None, formula, budget)
    }

    /// Makes `formula` hold in the queries that assume the Boolean variable `guard`. The others
    /// pay nothing for it.
    pub fn assert_under(
        &mut self,
        terms: &mut TermStore,
        guard: Term,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.add_clauses(terms, Some(guard), formula, budget)
    }

    /// Makes `guard` false for good, so that what was asserted under it can be deleted.
    pub fn retire(&mut self, guard: Term) {
        self.encoding.reset();
        if let Some(literal) = self.encoding.known_literal(guard) {
            self.encoding.sat.clear_dependencies(literal.var());
            self.encoding.sat.add_clause(&[!literal]);
        }
    }

    /// Decides whether the assertions and `assumptions` can hold together.
    pub fn check(
        &mut self,
        terms: &mut TermStore,
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        self.check_with(terms, assumptions, None, budget)
    }

    /// Like [`Self::check`], and for this query alone one of the terms of `clause` must hold.
    pub(crate) fn check_with(
        &mut self,
        terms: &mut TermStore,
        assumptions: &[Term],
        clause: Option<&[Term]>,
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        let encoding = &mut self.encoding;
        encoding.reset();
        self.evaluator.reset();
        self.assumed.clear();
        let mut literals = Vec::with_capacity(assumptions.len() + 1);
        if let Some(clause) = clause {
            let clause: Vec<Lit> =
                clause.iter().map(|&term| encoding.literal(terms, term)).collect();
            literals.push(encoding.sat.add_query_clause(&clause));
        }
        for &assumption in assumptions {
            let literal = encoding.literal(terms, assumption);
            self.assumed.push((assumption, literal));
            literals.push(literal);
        }
        encoding.define_pending(terms, budget)?;
        encoding.sat.solve(&literals, &mut encoding.arithmetic, budget)
    }

    /// After `Unsat`: assumptions that suffice for that answer, in the order given.
    pub fn core(&self) -> Vec<Term> {
        let mut core = self.encoding.sat.core().to_vec();
        core.sort_unstable();
        let in_core = |assumed: &&(Term, Lit)| core.binary_search(&assumed.1).is_ok();
        self.assumed.iter().filter(in_core).map(|assumed| assumed.0).collect()
    }

    /// After `Sat`, and until the next change: the value of any term in the model.
    pub fn value(&mut self, terms: &TermStore, term: Term) -> Value {
        self.evaluator.value(terms, &self.encoding, term)
    }

    /// After `Sat`, and until the next change: whether the model satisfies `formula`.
    pub fn holds(&mut self, terms: &TermStore, formula: Term) -> bool {
        self.evaluator.holds(terms, &self.encoding, formula)
    }

    /// Adds a clause for each conjunct; a disjunction needs no variable of its own.
    fn add_clauses(
        &mut self,
        terms: &mut TermStore,
        guard: Option<Term>,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let encoding = &mut self.encoding;
        encoding.reset();
        let guard = guard.map(|guard| encoding.literal(terms, guard));
        for conjunct in terms.conjuncts(formula) {
            let disjuncts = match terms.op(conjunct) {
                Op::And => terms.args(conjunct).iter().map(|&arg| !arg).collect(),
                _ => vec![conjunct],
            };
            let mut clause: Vec<Lit> =
                disjuncts.iter().map(|&d| encoding.literal(terms, d)).collect();
            clause.extend(guard.map(|guard| !guard));
            match guard {
                Some(guard) => encoding.sat.define(guard.var(), &clause),
                None => encoding.sat.assert_clause(&clause),
            }
            encoding.define_pending(terms, budget)?;
        }
        Ok(())
    }
}
