//! The incremental CDCL(T) solver over terms.
//!
//! Terms are encoded once, as definitions, and a query costs only what its cone does: the
//! assertions, the assumptions and the assumed guards' assertions. The solver does not own the
//! term store, so several solvers can share one; each must always be given the same store.

mod abstraction;
mod applications;
#[cfg(test)]
mod array_tests;
mod arrays;
mod confirm;
mod congruence;
mod conversions;
mod definitions;
mod diamonds;
mod encode;
mod equality;
pub mod float;
mod formulas;
mod functions;
mod lift;
mod nonlinear;
mod observer;
mod outcomes;
mod refiner;
mod refutation;
#[cfg(test)]
mod tests;

pub use crate::sat::{Answer, Step};
pub use definitions::Definitions;
pub use observer::{Observer, Query, Statistics};

use crate::budget::{Budget, Stop};
use crate::sat::Lit;
use crate::term::{Evaluator, FunctionTables, Term, TermStore, Value};
use encode::Encoding;
use float::{Assertion, Floats};

/// An incremental SMT solver.
///
/// A call that is stopped by its budget leaves the solver usable, but a stopped assertion may
/// hold only in part and must be repeated.
#[derive(Default)]
pub struct Solver {
    encoding: Encoding,
    evaluator: Evaluator,
    /// The last query's assumptions.
    assumed: Vec<Assumption>,
    observer: Option<Box<dyn Observer>>,
    /// Present once a float has been met.
    floats: Option<Box<Floats>>,
    /// The negation of every guard that is retired.
    retired: Vec<Term>,
    /// Those of them that had no literal then, and get one at the next search.
    newly_retired: Vec<Term>,
}

/// A formula that a query assumes, and the literal that the search knows it by.
struct Assumption {
    formula: Term,
    literal: Lit,
}

impl Solver {
    /// A solver without assertions.
    pub fn new() -> Self {
        Solver::default()
    }

    /// A solver that can give a [`Self::refutation`].
    pub(crate) fn with_proof() -> Self {
        let mut solver = Solver::new();
        solver.encoding.sat.log_proof();
        solver.encoding.gates = Some(Default::default());
        solver
    }

    /// Lets later models give variables irrational values. Without this, a query that has only
    /// such models ends with [`Stop::Incomplete`].
    pub(crate) fn allow_irrational_models(&mut self) {
        self.encoding.abstractions.allows_irrational = true;
    }

    /// Tells `observer` of every later call.
    pub(crate) fn observe(&mut self, observer: Box<dyn Observer>) {
        self.observer = Some(observer);
    }

    /// Makes `formula` hold in every later query.
    pub fn assert(
        &mut self,
        terms: &mut TermStore,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.add_assertion(terms, None, formula, budget)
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
        self.add_assertion(terms, Some(guard), formula, budget)
    }

    /// Makes `guard` false for good, so that what was asserted under it can be deleted.
    pub fn retire(&mut self, guard: Term) {
        if let Some(observer) = &mut self.observer {
            observer.retire(guard);
        }
        self.encoding.reset();
        self.encoding.formulas.guarded.remove(&guard);
        if let Some(floats) = &mut self.floats {
            floats.retire(guard);
        }
        self.retired.push(!guard);
        match self.encoding.known_literal(guard) {
            Some(literal) => {
                self.encoding.sat.clear_dependencies(literal.var());
                self.encoding.sat.add_clause(&[!literal]);
            }
            None => self.newly_retired.push(!guard),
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
        self.evaluator.reset();
        let mut formulas = assumptions.iter().chain(clause.unwrap_or(&[]));
        if formulas.any(|&formula| self.must_wait(terms, formula)) {
            self.floats.get_or_insert_default();
        }
        let query = Query { assumptions, clause };
        let answer = match self.floats.take() {
            None => self.search(terms, assumptions, clause, budget),
            Some(mut floats) => {
                let answer = self.check_floats(&mut floats, terms, query, budget);
                self.floats = Some(floats);
                answer
            }
        };
        let totals = self.statistics();
        if let Some(observer) = &mut self.observer {
            observer.check(terms, query, answer.ok(), totals);
        }
        answer
    }

    /// Whether `formula` is to be encoded only when cheaper methods have failed. A proof can come
    /// only from the encoding.
    fn must_wait(&self, terms: &TermStore, formula: Term) -> bool {
        terms.uses_floats(formula) && self.encoding.gates.is_none()
    }

    /// Decides a query by CDCL(T) over what has been encoded.
    fn search(
        &mut self,
        terms: &mut TermStore,
        assumptions: &[Term],
        clause: Option<&[Term]>,
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        let encoding = &mut self.encoding;
        encoding.reset();
        for fact in self.newly_retired.drain(..) {
            let literal = encoding.literal(terms, fact);
            encoding.sat.add_clause(&[literal]);
        }
        self.assumed.clear();
        let mut literals = Vec::with_capacity(assumptions.len() + 1);
        if let Some(clause) = clause {
            let clause: Vec<Lit> =
                clause.iter().map(|&term| encoding.literal(terms, term)).collect();
            literals.push(encoding.sat.add_query_clause(&clause));
        }
        for &assumption in assumptions {
            let literal = encoding.literal(terms, assumption);
            self.assumed.push(Assumption { formula: assumption, literal });
            literals.push(literal);
        }
        encoding.formulas.ask(assumptions, clause);
        encoding.solve(terms, &literals, budget)
    }

    /// After `Unsat`, on a solver [`Self::with_proof`]: the steps that derive the empty clause.
    pub(crate) fn refutation(
        mut self,
        terms: &mut TermStore,
        budget: &Budget,
    ) -> Result<Vec<Step<Term>>, Stop> {
        let assumptions: Vec<Lit> = self.assumed.iter().map(|assumed| assumed.literal).collect();
        self.encoding.refutation(terms, &assumptions, budget)
    }

    /// What the solver has done so far.
    pub fn statistics(&self) -> Statistics {
        let search = self.encoding.sat.statistics();
        Statistics {
            searches: search.queries,
            decisions: search.decisions,
            conflicts: search.conflicts,
            pivots: self.encoding.theories.arithmetic.pivots(),
            refinements: self.encoding.abstractions.refinements,
        }
    }

    /// After `Sat`: the model's functions. At other points they are false or zero.
    pub(crate) fn function_tables(&self) -> &FunctionTables {
        &self.encoding.abstractions.additions.functions
    }

    /// After `Unsat`: assumptions that suffice for that answer, in the order given.
    pub fn core(&self) -> Vec<Term> {
        if let Some(core) = self.floats.as_ref().and_then(|floats| floats.core.clone()) {
            return core;
        }
        let mut core = self.encoding.sat.core().to_vec();
        core.sort_unstable();
        let in_core = |assumed: &&Assumption| core.binary_search(&assumed.literal).is_ok();
        self.assumed.iter().filter(in_core).map(|assumed| assumed.formula).collect()
    }

    /// After `Sat`, and until the next change: the value of any term in the model.
    pub fn value(&mut self, terms: &TermStore, term: Term) -> Value {
        self.evaluator.value(terms, &self.encoding.model(), term)
    }

    /// After `Sat`, and until the next change: whether the model satisfies `formula`.
    pub fn holds(&mut self, terms: &TermStore, formula: Term) -> bool {
        self.evaluator.holds(terms, &self.encoding.model(), formula)
    }

    fn add_assertion(
        &mut self,
        terms: &mut TermStore,
        guard: Option<Term>,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Stop> {
        if let Some(observer) = &mut self.observer {
            observer.assert(terms, guard, formula);
        }
        self.encoding.formulas.assert(guard, formula);
        if self.must_wait(terms, formula) {
            self.floats.get_or_insert_default().unblasted.push_back(Assertion { guard, formula });
            return Ok(());
        }
        self.add_clauses(terms, guard, formula, budget)
    }

    /// Adds a clause for each conjunct.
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
        let mut conjuncts = terms.conjuncts(formula);
        for position in 0..conjuncts.len() {
            let implied = diamonds::common_equalities(terms, conjuncts[position]);
            conjuncts.extend(implied);
        }
        for conjunct in conjuncts {
            let mut clause = encoding.clause(terms, conjunct);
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
