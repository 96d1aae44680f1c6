//! What is to be monitored, and the choice of a representation for it.

use super::diagrams::Diagrams;
use super::formulas::Formulas;
use super::{Space, bounds, finite};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::ltl::Formula;
use crate::source::Span;
use crate::system::System;
use crate::term::{Op, Sort, Substitution, Term};

/// Diagrams over a range wider than this get only so much work before formulas take over, because
/// a fixpoint may need a round for each value.
const WIDE_RANGE: u64 = 1 << 12;
const WIDE_RANGE_WORK: u64 = 100_000_000;

/// How sets of states are represented.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// By diagrams if the memory is finite and they fit, and else by formulas.
    #[default]
    Automatic,
    Diagrams,
    Formulas,
}

#[derive(Clone)]
pub struct Problem {
    /// The assumption with the formula's tableau. Observations are terms over its inputs.
    pub system: System,
    pub fairness: Vec<Term>,
    /// The formula's truth at a step.
    pub goal: Term,
    /// Inputs in the order that the user wants them in diagrams.
    pub order: Vec<Term>,
}

/// The terms of the first step, or of any later one.
#[derive(Clone)]
pub struct Phase {
    pub constraints: Vec<Term>,
    /// By latch.
    pub nexts: Vec<Term>,
    pub fairness: Vec<Term>,
    pub goal: Term,
}

impl Phase {
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        self.constraints.iter().chain(&self.nexts).chain(&self.fairness).copied().chain([self.goal])
    }
}

impl Problem {
    /// Monitors `formula` on the runs of `system` on which each of `fairness` recurs.
    pub fn new(
        mut system: System,
        mut fairness: Vec<Term>,
        formula: &Formula,
        atoms: &[Term],
    ) -> Self {
        let (goal, conditions) = formula.add_tableau(&mut system, atoms, Span::default());
        fairness.extend(conditions);
        Problem { system, fairness, goal, order: Vec::new() }
    }

    pub(super) fn phase(&mut self, is_first: bool) -> Phase {
        let System { terms, first, latches, constraints, .. } = &mut self.system;
        let mut fixed = Substitution::default();
        fixed.bind(*first, is_first.into());
        let mut fix = |term| fixed.apply(terms, term);
        let required: Vec<Term> =
            constraints.iter().map(|constraint| fix(constraint.holds)).collect();
        let nexts = latches.iter().map(|latch| fix(latch.next)).collect();
        let fairness = self.fairness.iter().filter(|_| !is_first).map(|&term| fix(term)).collect();
        let (goal, mut seen) = (fix(self.goal), Set::default());
        let conjuncts = required.into_iter().flat_map(|term| terms.conjuncts(term));
        Phase {
            constraints: conjuncts.filter(|&term| seen.insert(term)).collect(),
            nexts,
            fairness,
            goal,
        }
    }

    /// The comparisons that are all the system asks about some numeric inputs, which they alone
    /// mention. Two steps that agree on these and on all other inputs cannot be told apart.
    pub fn tests(&self) -> Vec<(Term, Vec<Term>)> {
        let System { terms, latches, inputs, .. } = &self.system;
        let roots = self.system.roots().chain(self.fairness.iter().copied()).chain([self.goal]);
        let nodes = terms.subterms(roots);
        let comparisons = nodes.iter().filter(|&&node| matches!(terms.op(node), Op::Compare(_)));
        let mut tests: Vec<(Term, Vec<Term>)> =
            comparisons.map(|&test| (test, terms.variables_of([test]))).collect();
        let mut tested: Set<Term> =
            inputs.iter().copied().filter(|&input| terms.sort(input).is_numeric()).collect();
        let stored =
            latches.iter().map(|latch| latch.next).filter(|&next| terms.sort(next) != Sort::Bool);
        let foreign =
            nodes.iter().copied().filter(|&n| matches!(terms.op(n), Op::Apply(_) | Op::Bits(_)));
        let compared = terms.variables_of(tests.iter().map(|test| test.0));
        let mut excluded = terms.variables_of(stored.chain(foreign));
        loop {
            for variable in excluded.drain(..) {
                tested.remove(&variable);
            }
            let mixed = tests.extract_if(.., |test| !test.1.iter().all(|v| tested.contains(v)));
            excluded.extend(mixed.flat_map(|test| test.1));
            if excluded.is_empty() {
                // An input that nothing asks about has the test that is always true.
                tested.retain(|input| compared.binary_search(input).is_err());
                tests.extend(tested.into_iter().map(|input| (Term::TRUE, vec![input])));
                return tests;
            }
        }
    }

    pub(super) fn space(mut self, method: Method, budget: &Budget) -> Result<Box<dyn Space>, Stop> {
        let phases = [self.phase(true), self.phase(false)];
        let ranges = bounds::infer(&mut self.system, &phases, budget)?;
        if method != Method::Formulas {
            let is_wide = ranges.values().filter_map(|range| range.finite());
            let is_wide = is_wide.into_iter().any(|(low, high)| high.abs_diff(low) > WIDE_RANGE);
            let work =
                if is_wide && method == Method::Automatic { WIDE_RANGE_WORK } else { u64::MAX };
            let build = || Diagrams::new(finite::view(&self, &phases, &ranges, budget)?, budget);
            match budget.limited(work, build) {
                Ok(Some(diagrams)) => return Ok(Box::new(diagrams)),
                Ok(None) => {}
                Err(Stop::Incomplete(_)) if method == Method::Automatic => {}
                Err(stop) => return Err(stop),
            }
        }
        Ok(Box::new(Formulas::new(self.system, phases, &ranges, budget)?))
    }
}
