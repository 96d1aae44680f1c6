//! Quantifiers that cannot be eliminated, such as axioms on imported functions.
//!
//! `forall x. P(x)` becomes `P(w)` for a new input `w`, with constraints that `P(w)` implies chosen
//! instances of `P`. Every run of the model is one of the system: `w` is a value that fails `P`, if
//! there is one. So what is valid in the system is valid in the model, but the system has more
//! runs, and only safety checks, whose counterexamples are replayed, may use it.

use super::Lowering;
use crate::budget::Stop;
use crate::collections::Set;
use crate::interp::{Universal, instances};
use crate::source::Span;
use crate::term::{Substitution, Term};

const UNSUPPORTED: Stop = Stop::Incomplete(
    "a quantifier that cannot be eliminated is nested, or constrains its variable",
);

impl Lowering<'_> {
    /// The formula that stands for a quantifier, unless the system must be exact.
    pub(super) fn universal(&mut self, variables: &[Term], body: Term) -> Option<Term> {
        let universals = self.universals.as_mut()?;
        let system = &mut self.out.system;
        let mut witnesses = Substitution::default();
        for &variable in variables {
            witnesses.bind(variable, system.add_input(system.terms.sort(variable)));
        }
        let name = witnesses.apply(&mut system.terms, body);
        universals.push(Universal { name, variables: variables.to_vec(), body });
        Some(name)
    }

    /// Constrains the system by instances of its quantifiers, once it is complete.
    pub(super) fn instantiate(&mut self) -> Result<(), Stop> {
        let Some(mut universals) = self.universals.take().filter(|own| !own.is_empty()) else {
            return Ok(());
        };
        let system = &mut self.out.system;
        for &(merged, kept) in &self.out.merged {
            let mut renaming = Substitution::default();
            renaming.bind(merged, kept);
            for root in universals.iter_mut().flat_map(|own| [&mut own.name, &mut own.body]) {
                *root = renaming.apply(&mut system.terms, *root);
            }
            self.guard.budget.spend(60 * renaming.size() as u64)?;
        }
        // A witness is right for one step, not for each value of an outer quantifier.
        let roots: Vec<Term> = system.roots().collect();
        let known: Set<Term> = system.variables().chain([system.first]).collect();
        let names = universals.iter().map(|own| own.name);
        let mentioned = system.terms.variables_of(roots.iter().copied().chain(names));
        if !mentioned.iter().all(|variable| known.contains(variable)) {
            return Err(UNSUPPORTED);
        }
        for instance in instances(&mut system.terms, &universals, &roots, self.guard.budget)? {
            self.constrain(instance, Span::default());
        }
        Ok(())
    }
}
