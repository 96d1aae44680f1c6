//! What is to be monitored, and the choice of a representation for it.

use super::Space;
use super::diagrams::Diagrams;
use super::formulas::Formulas;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::ltl::{Formula, Tableau};
use crate::problem::symbolic::{Finite, Phase, ranges};
use crate::source::Span;
use crate::system::System;
use crate::term::{Op, Sort, Term};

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

/// A comparison, and the inputs that it reads.
pub struct Test {
    pub holds: Term,
    pub variables: Vec<Term>,
}

impl Problem {
    /// Monitors `formula` on the runs of `system` on which each of `fairness` recurs.
    pub fn new(
        mut system: System,
        mut fairness: Vec<Term>,
        formula: &Formula,
        atoms: &[Term],
    ) -> Self {
        let Tableau { truth: goal, conditions } =
            formula.add_tableau(&mut system, atoms, Span::default());
        fairness.extend(conditions);
        Problem { system, fairness, goal, order: Vec::new() }
    }

    /// The comparisons that are all the system asks about some numeric inputs, which they alone
    /// mention. Two steps that agree on these and on all other inputs cannot be told apart.
    pub fn tests(&self) -> Vec<Test> {
        let System { terms, latches, inputs, .. } = &self.system;
        let roots = self.system.roots().chain(self.fairness.iter().copied()).chain([self.goal]);
        let nodes = terms.subterms(roots);
        let comparisons = nodes.iter().filter(|&&node| matches!(terms.op(node), Op::Compare(_)));
        let mut tests: Vec<Test> = comparisons
            .map(|&holds| Test { holds, variables: terms.variables_of([holds]) })
            .collect();
        let mut tested: Set<Term> =
            inputs.iter().copied().filter(|&input| terms.sort(input).is_numeric()).collect();
        let stored =
            latches.iter().map(|latch| latch.next).filter(|&next| terms.sort(next) != Sort::Bool);
        let foreign =
            nodes.iter().copied().filter(|&n| matches!(terms.op(n), Op::Apply(_) | Op::Bits(_)));
        let compared = terms.variables_of(tests.iter().map(|test| test.holds));
        let mut excluded = terms.variables_of(stored.chain(foreign));
        loop {
            for variable in excluded.drain(..) {
                tested.remove(&variable);
            }
            let mixed =
                tests.extract_if(.., |test| !test.variables.iter().all(|v| tested.contains(v)));
            excluded.extend(mixed.flat_map(|test| test.variables));
            if excluded.is_empty() {
                // An input that nothing asks about has the test that is always true.
                tested.retain(|input| compared.binary_search(input).is_err());
                tests.extend(
                    tested
                        .into_iter()
                        .map(|input| Test { holds: Term::TRUE, variables: vec![input] }),
                );
                return tests;
            }
        }
    }

    pub(super) fn space(mut self, method: Method, budget: &Budget) -> Result<Box<dyn Space>, Stop> {
        let phases = Phase::both(&mut self.system, &[&[self.goal], &self.fairness[..]].concat());
        let ranges = ranges::infer(&mut self.system, &phases, budget)?;
        if method != Method::Formulas {
            let is_wide = ranges.values().filter_map(|range| range.finite());
            let is_wide = is_wide.into_iter().any(|(low, high)| high.abs_diff(low) > WIDE_RANGE);
            let work =
                if is_wide && method == Method::Automatic { WIDE_RANGE_WORK } else { u64::MAX };
            let build = || {
                let finite = Finite::new(&self.system, phases.clone(), &ranges, budget)?;
                Diagrams::new(Finite { order: self.order.clone(), ..finite }, budget)
            };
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
