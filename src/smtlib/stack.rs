//! The assertion stack, on a solver that knows only guards and assumptions.
//!
//! Each level has a guard, and so has each assertion that may appear in an unsatisfiable core.
//! Assertions reach the solver at the next check, where a budget is at hand.
//!
//! Invariant: a check answers `Sat` only after every formula in force has been evaluated in the model.

use std::collections::BTreeMap;

use super::elaborate::Context;
use super::scope::Meaning;
use super::soft;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp;
use crate::smt::{Answer, Definitions, Solver};
use crate::term::{Sort, Term, TermStore, Value};

/// The result of a check.
pub enum Outcome {
    Sat,
    /// The labels and the assumptions that the refutation used, as they were written.
    Unsat {
        labels: Vec<Named>,
        assumptions: Vec<Named>,
    },
    Unknown(Stop),
}

/// What the solver assumes in a check, and what a core calls it.
#[derive(Clone)]
pub struct Named {
    pub term: Term,
    pub text: String,
}

/// A formula that a model should satisfy, and what it costs not to.
pub struct SoftAssertion {
    pub formula: Term,
    pub weight: u32,
}

/// A formula on the stack.
pub struct Assertion {
    pub formula: Term,
    /// The name of the whole formula.
    pub label: Option<String>,
    /// Whether the solver tells if a refutation uses it. If not, its label is in every core.
    pub is_tracked: bool,
    /// As it was written, if `get-assertions` was announced.
    pub text: Option<String>,
}

/// What one `push` saved.
struct Level {
    /// The depth below it; a `push` of several levels saves one state.
    depth: u64,
    guard: Option<Term>,
    assertions: usize,
    soft: usize,
    declared: usize,
    labels: usize,
    names: usize,
    sorts: usize,
    lacks_assertion: bool,
}

/// The assertions and declarations in force.
#[derive(Default)]
pub struct AssertionStack {
    pub solver: Solver,
    /// The variables that the first assertions define. The solver never sees them.
    definitions: Definitions,
    /// The symbols that a model must interpret.
    pub declared: Vec<Meaning>,
    /// The terms that assertions have named.
    pub labels: Vec<(String, Term)>,
    pub soft: Vec<SoftAssertion>,
    assertions: Vec<Assertion>,
    /// The assertions that the solver has, without quantifiers and defined variables. Those that
    /// were sent together count as true here, and are in `together`.
    sent: Vec<Term>,
    together: Option<Term>,
    has_begun: bool,
    /// Below this position, the untracked assertions were sent together.
    presolved: usize,
    /// The guards of the tracked assertions that were sent, with their labels.
    tracked: Vec<Named>,
    levels: Vec<Level>,
    depth: u64,
    lacks_assertion: bool,
}

impl AssertionStack {
    /// The number of levels that can be popped.
    pub fn depth(&self) -> u64 {
        self.depth
    }

    /// The formulas asserted.
    pub fn formulas(&self) -> impl Iterator<Item = Term> {
        self.assertions.iter().map(|assertion| assertion.formula)
    }

    /// The assertions as they were written, unless some were not kept.
    pub fn texts(&self) -> Option<Vec<String>> {
        self.assertions.iter().map(|assertion| assertion.text.clone()).collect()
    }

    /// The labels of the assertions that any refutation may have used.
    pub fn untracked_labels(&self) -> impl Iterator<Item = String> {
        let untracked = self.assertions.iter().filter(|assertion| !assertion.is_tracked);
        untracked.filter_map(|assertion| assertion.label.clone())
    }

    /// The value of `term` in the last model.
    pub fn value(&mut self, terms: &mut TermStore, term: Term) -> Value {
        let term = self.definitions.expand(terms, term);
        self.solver.value(terms, term)
    }

    /// Adds an assertion.
    pub fn assert(&mut self, assertion: Assertion) {
        self.assertions.push(assertion);
    }

    /// Records that the current level should have had one more assertion.
    pub fn note_refusal(&mut self) {
        self.lacks_assertion = true;
    }

    /// Opens `count` levels.
    pub fn push(&mut self, context: &Context, count: u64) {
        if count > 0 {
            self.levels.push(Level {
                depth: self.depth,
                guard: None,
                assertions: self.assertions.len(),
                soft: self.soft.len(),
                declared: self.declared.len(),
                labels: self.labels.len(),
                names: context.names.mark(),
                sorts: context.sorts.mark(),
                lacks_assertion: self.lacks_assertion,
            });
            self.depth += count;
        }
    }

    /// Closes `count` levels, at most [`Self::depth`].
    pub fn pop(&mut self, context: &mut Context, count: u64, keep_names: bool) {
        let target = self.depth - count;
        while self.depth > target
            && let Some(level) = self.levels.pop()
        {
            let sent = self.assertions.get(level.assertions..self.sent.len()).unwrap_or_default();
            let dropped = sent.iter().filter(|assertion| assertion.is_tracked).count();
            let tracked = self.tracked.drain(self.tracked.len() - dropped..);
            for guard in tracked.map(|own| own.term).chain(level.guard) {
                self.solver.retire(guard);
            }
            self.assertions.truncate(level.assertions);
            self.soft.truncate(level.soft);
            self.sent.truncate(level.assertions);
            self.labels.truncate(level.labels);
            (self.depth, self.lacks_assertion) = (level.depth, level.lacks_assertion);
            if !keep_names {
                self.declared.truncate(level.declared);
                context.names.restore(level.names);
                context.sorts.restore(level.sorts);
            }
        }
        self.push(context, target - self.depth);
    }

    /// Checks the assertions together with `assumptions`, each given with its text.
    pub fn check(
        &mut self,
        context: &mut Context,
        assumptions: Vec<Named>,
        budget: &Budget,
    ) -> Outcome {
        self.solver.allow_irrational_models();
        self.try_check(context, assumptions, budget).unwrap_or_else(Outcome::Unknown)
    }

    fn try_check(
        &mut self,
        context: &mut Context,
        mut assumptions: Vec<Named>,
        budget: &Budget,
    ) -> Result<Outcome, Stop> {
        self.send(context, budget)?;
        for Named { term, .. } in &mut assumptions {
            *term = context.quantifiers.eliminate(&mut context.terms, *term, budget)?;
            *term = self.definitions.expand(&mut context.terms, *term);
        }
        let mut weights: BTreeMap<Term, u64> = BTreeMap::new();
        for &SoftAssertion { formula, weight } in &self.soft {
            let formula = context.quantifiers.eliminate(&mut context.terms, formula, budget)?;
            let formula = self.definitions.expand(&mut context.terms, formula);
            *weights.entry(formula).or_default() += u64::from(weight);
        }
        let named = self.tracked.iter().chain(&assumptions).map(|own| own.term);
        let assumed: Vec<Term> = self.guards().chain(named).collect();
        match soft::check(&mut context.terms, &mut self.solver, &assumed, weights, budget)? {
            Answer::Sat if self.lacks_assertion => {
                Err(Stop::Incomplete("an assertion was refused"))
            }
            Answer::Sat => {
                let asserted = self.together.iter().chain(&self.sent).copied();
                let formulas = asserted.chain(assumptions.iter().map(|own| own.term));
                self.solver.confirm(&context.terms, formulas).map(|()| Outcome::Sat)
            }
            Answer::Unsat => {
                let core: Set<Term> = self.solver.core().into_iter().collect();
                let used = |named: &[Named]| {
                    named.iter().filter(|own| core.contains(&own.term)).cloned().collect()
                };
                Ok(Outcome::Unsat { labels: used(&self.tracked), assumptions: used(&assumptions) })
            }
        }
    }

    fn guards(&self) -> impl Iterator<Item = Term> {
        self.levels.iter().filter_map(|level| level.guard)
    }

    /// Those of the terms that the last refutation `used` that no refutation by them can spare.
    pub fn minimal_core(
        &mut self,
        terms: &mut TermStore,
        used: Vec<Term>,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let levels = terms.all(self.guards());
        let core = interp::minimal_core(terms, &mut self.solver, levels, used, budget)?;
        Ok(core.expect("a core is unsatisfiable"))
    }

    /// Gives the solver the assertions that it lacks.
    fn send(&mut self, context: &mut Context, budget: &Budget) -> Result<(), Stop> {
        let Context { terms, quantifiers, .. } = context;
        if !std::mem::replace(&mut self.has_begun, true) {
            let lasting =
                self.levels.first().map_or(self.assertions.len(), |level| level.assertions);
            let plain =
                self.assertions[..lasting].iter().filter(|a| !a.is_tracked).map(|a| a.formula);
            let together = terms.all(plain);
            let together = quantifiers.prepare_assertion(terms, together, budget)?;
            let rest = self.definitions.solve(terms, together, &|_| true, budget)?;
            self.solver.assert(terms, rest, budget)?;
            self.together = Some(rest);
            self.presolved = lasting;
        }
        while let Some(Assertion { formula, label, is_tracked, .. }) =
            self.assertions.get(self.sent.len())
        {
            let label = label.as_ref().filter(|_| *is_tracked);
            if label.is_none() && self.sent.len() < self.presolved {
                self.sent.push(Term::TRUE);
                continue;
            }
            let formula = quantifiers.prepare_assertion(terms, *formula, budget)?;
            let formula = self.definitions.expand(terms, formula);
            let levels_below =
                self.levels.partition_point(|level| level.assertions <= self.sent.len());
            match (label, self.levels[..levels_below].last_mut()) {
                (Some(label), _) => {
                    let guard = terms.variable(Sort::Bool);
                    self.solver.assert_under(terms, guard, formula, budget)?;
                    self.tracked.push(Named { term: guard, text: label.clone() });
                }
                (None, Some(level)) => {
                    let guard = *level.guard.get_or_insert_with(|| terms.variable(Sort::Bool));
                    self.solver.assert_under(terms, guard, formula, budget)?;
                }
                (None, None) => self.solver.assert(terms, formula, budget)?,
            }
            self.sent.push(formula);
        }
        Ok(())
    }
}
