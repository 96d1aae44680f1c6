//! The cone of influence: the part of a system that some formulas depend on, at any step.

use super::System;
use crate::collections::{Map, Set};
use crate::term::Term;

impl System {
    /// By node: whether `roots` or the constraints depend on it, now or through latches.
    pub(crate) fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<bool> {
        let constraints = self.constraints.iter().map(|constraint| constraint.holds);
        self.influence(roots.into_iter().chain(constraints))
    }

    /// By node: whether `roots` depend on it, now or through latches.
    pub(crate) fn influence(&self, roots: impl IntoIterator<Item = Term>) -> Vec<bool> {
        let next_of: Map<Term, Term> =
            self.latches.iter().map(|latch| (latch.state, latch.next)).collect();
        let mut in_cone = vec![false; self.terms.len()];
        let mut pending: Vec<Term> = roots.into_iter().collect();

        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut in_cone[term.index()], true) {
                pending.extend(self.terms.args(term));
                if self.terms.is_variable(term) {
                    pending.extend(next_of.get(&term.positive()));
                }
            }
        }
        in_cone
    }

    /// This system without the latches and inputs that no property or constraint depends on.
    pub(crate) fn sliced(&self) -> System {
        self.clone().into_sliced()
    }

    /// The same, without a copy of the terms.
    pub(crate) fn into_sliced(mut self) -> System {
        let in_cone = self.cone(self.properties.iter().copied());
        self.latches.retain(|latch| in_cone[latch.state.index()]);
        self.inputs.retain(|input| in_cone[input.index()]);
        debug_assert!(self.declares_its_variables());
        self
    }

    /// Whether the invariant of a system holds.
    fn declares_its_variables(&self) -> bool {
        let declared: Set<Term> = self.variables().chain([self.first]).collect();
        self.terms.variables_of(self.roots()).iter().all(|variable| declared.contains(variable))
    }

    /// Those of `formulas` that mention no variable but `first` and latches.
    pub(crate) fn about_states(&self, mut formulas: Vec<Term>) -> Vec<Term> {
        let allowed: Set<Term> =
            self.latches.iter().map(|latch| latch.state).chain([self.first]).collect();
        formulas.retain(|&formula| {
            self.terms.variables_of([formula]).iter().all(|v| allowed.contains(v))
        });
        formulas
    }

    /// The conjunction of the constraints.
    pub(crate) fn constraint(&mut self) -> Term {
        self.terms.all(self.constraints.iter().map(|constraint| constraint.holds))
    }
}
