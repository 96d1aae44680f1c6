//! Queries about floats: relax first, blast second.
//!
//! Four methods take turns, with twice the work in each round. The relaxation to the reals is
//! refined by the lemmas that its models break; it refutes whatever has slack, at a cost that does
//! not depend on the format. Local search finds models, and intervals refute range claims. Circuits
//! decide everything, and are built only when their first turn comes.
//!
//! Invariant: a model that does not come from the circuits has been evaluated exactly.

use std::collections::VecDeque;

use super::Relaxation;
use super::boxes::{Boxes, Finding};
use super::descent::Descent;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::smt::{Answer, Query, Solver};
use crate::term::{Evaluator, Model, Term, TermStore, Value};

/// A formula, and the guard that it is asserted under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Assertion {
    pub guard: Option<Term>,
    pub formula: Term,
}

/// What a solver keeps once it has met a float.
#[derive(Default)]
pub struct Floats {
    /// The assertions that have no circuits yet.
    pub unblasted: VecDeque<Assertion>,
    relaxation: Relaxation,
    relaxed: Solver,
    /// The assertions that `relaxed` has.
    sent: Set<Assertion>,
    /// Axioms and lemmas that it does not have yet.
    unsent: Vec<Term>,
    /// The core of the last query, if the circuits did not answer it.
    pub core: Option<Vec<Term>>,
}

/// One query, and the methods that may still answer it.
struct Attempt<'a> {
    assumptions: &'a [Term],
    clause: Option<&'a [Term]>,
    assertions: Vec<Assertion>,
    /// All that is to hold.
    formula: Term,
    /// The last model of the relaxation, rounded to floats.
    guess: Model,
    may_relax: bool,
}

/// An answer without circuits.
enum Shortcut {
    Model(Model),
    Core(Vec<Term>),
}

impl Floats {
    /// Forgets what was asserted under `guard`.
    pub fn retire(&mut self, guard: Term) {
        self.unblasted.retain(|assertion| assertion.guard != Some(guard));
        self.relaxed.retire(guard);
    }

    /// Refines the relaxation until it answers, or has nothing more to learn.
    fn relax(
        &mut self,
        terms: &mut TermStore,
        attempt: &mut Attempt,
        budget: &Budget,
    ) -> Result<Option<Shortcut>, Stop> {
        let mut new = attempt.assertions.clone();
        new.retain(|assertion| !self.sent.contains(assertion));
        let lasting = new.iter().filter(|assertion| assertion.guard.is_none());
        let lasting: Vec<Term> = lasting.map(|assertion| assertion.formula).collect();
        if !self.relaxation.ranges.assume(terms, &lasting) {
            return Ok(Some(Shortcut::Core(Vec::new())));
        }
        for assertion in new {
            let image = self.relaxation.relax(terms, assertion.formula);
            self.relaxed.add_assertion(terms, assertion.guard, image, budget)?;
            self.sent.insert(assertion);
        }
        let mut relax_all = |formulas: &[Term]| -> Vec<Term> {
            formulas.iter().map(|&formula| self.relaxation.relax(terms, formula)).collect()
        };
        let assumptions = relax_all(attempt.assumptions);
        let clause = attempt.clause.map(relax_all);
        self.unsent.append(&mut self.relaxation.axioms);
        loop {
            while let Some(&fact) = self.unsent.last() {
                self.relaxed.assert(terms, fact, budget)?;
                self.unsent.pop();
            }
            let answer = self.relaxed.check_with(terms, &assumptions, clause.as_deref(), budget)?;
            if answer == Answer::Unsat {
                let core = self.relaxed.core();
                let pairs = attempt.assumptions.iter().zip(&assumptions);
                let used = pairs.filter(|(_, image)| core.contains(image));
                return Ok(Some(Shortcut::Core(used.map(|(&original, _)| original).collect())));
            }
            attempt.guess.functions = self.relaxed.function_tables().clone();
            let mut model = |terms: &TermStore, term| self.relaxed.value(terms, term);
            for (&variable, value) in &mut attempt.guess.variables {
                *value = self.relaxation.nearest_value(terms, variable, &mut model);
            }
            if holds(terms, &attempt.guess, attempt.formula) {
                return Ok(Some(Shortcut::Model(attempt.guess.clone())));
            }
            self.unsent = self.relaxation.lemmas(terms, &mut model);
            if self.unsent.is_empty() {
                return Ok(None);
            }
            budget
                .spend(1000 * self.relaxation.size() as u64 + self.relaxation.ranges.take_work())?;
        }
    }
}

fn holds(terms: &TermStore, model: &Model, formula: Term) -> bool {
    let mut evaluator = Evaluator::default();
    evaluator.holds(terms, model, formula) && !evaluator.is_uncertain()
}

impl Solver {
    /// Decides a query of a solver that has met floats.
    pub(in crate::smt) fn check_floats(
        &mut self,
        floats: &mut Floats,
        terms: &mut TermStore,
        Query { assumptions, clause }: Query,
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        let assertions = self.encoding.formulas.assertions();
        let mut conjuncts = [assumptions, &self.retired].concat();
        conjuncts.extend(clause.map(|clause| terms.any(clause.iter().copied())));
        for &Assertion { guard, formula } in &assertions {
            let guard = guard.filter(|guard| !assumptions.contains(guard));
            conjuncts.push(terms.implies(guard.unwrap_or(Term::TRUE), formula));
        }
        let may_relax = Relaxation::can_relax(terms, &conjuncts);
        let formula = terms.all(conjuncts);
        let mut guess = Model::default();
        for variable in terms.variables_of([formula]) {
            guess.variables.insert(variable, Value::default_of(terms.sort(variable)));
        }
        let mut attempt = Attempt { assumptions, clause, assertions, formula, guess, may_relax };
        let mut descent = None;
        let mut boxes = None;
        let mut work = budget.tuning().float_first_work;
        floats.core = None;
        self.encoding.abstractions.additions = Model::default();
        let shortcut = loop {
            if attempt.may_relax {
                match budget.limited(work, || floats.relax(terms, &mut attempt, budget)) {
                    Ok(Some(Some(shortcut))) => break shortcut,
                    Ok(Some(None)) | Err(Stop::Incomplete(_)) => attempt.may_relax = false,
                    Ok(None) => {}
                    Err(stop) => return Err(stop),
                }
            }
            let descent =
                descent.get_or_insert_with(|| Descent::new(terms, formula, &attempt.guess));
            if let Some(Some(model)) = budget.limited(work, || descent.search(terms, budget))?
                && holds(terms, &model, formula)
            {
                break Shortcut::Model(model);
            }
            let boxes = boxes.get_or_insert_with(|| Boxes::new(terms, formula));
            match budget.limited(work / 2, || boxes.search(terms, &attempt.guess, budget))? {
                Some(Finding::Refuted) => break Shortcut::Core(assumptions.to_vec()),
                Some(Finding::Model(model)) if holds(terms, &model, formula) => {
                    break Shortcut::Model(model);
                }
                _ => {}
            }
            let blast = || {
                while let Some(&Assertion { guard, formula }) = floats.unblasted.front() {
                    self.add_clauses(terms, guard, formula, budget)?;
                    floats.unblasted.pop_front();
                }
                self.search(terms, assumptions, clause, budget)
            };
            if let Some(answer) = budget.limited(3 * work, blast)? {
                return Ok(answer);
            }
            work = work.saturating_mul(2).min(u64::MAX / 4);
        };
        self.encoding.reset();
        Ok(match shortcut {
            Shortcut::Core(core) => {
                floats.core = Some(core);
                Answer::Unsat
            }
            Shortcut::Model(model) => {
                self.encoding.abstractions.additions = model;
                Answer::Sat
            }
        })
    }
}
