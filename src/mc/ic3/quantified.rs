//! IC3 with universally quantified lemmas, as in Quic3 (Gurfinkel, Shoham and Vizel, ATVA 2018).
//!
//! The indices of an obligation are bound variables, and it stands for the states in which it holds
//! for some values of them. Its lemma then holds for all. The solver sees no quantifier: it has each
//! lemma as it is, and at every *instance* that a projection has been true at. That is what keeps
//! a blocked obligation from coming back.
//!
//! Inductive lemmas are not shared, since they are inductive only with their instances. They go to
//! the board together, when they prove a property.

use super::Ic3;
use crate::budget::{Budget, Stop};
use crate::interp::{Binding, Instance, project_with_indices};
use crate::mc::generalise::Cube;
use crate::mc::recheck::Proof;
use crate::mc::stepper::claim_about_states;
use crate::mc::worker::Worker;
use crate::system::System;
use crate::term::{Term, TermStore};

impl Ic3 {
    /// This engine, with quantified lemmas.
    pub fn quantifying(self) -> Self {
        Ic3 { settled: Some(Vec::new()), ..self }
    }

    /// The projection of `formulas` around the step solver's model, with its indices named.
    pub(super) fn project_quantified(
        &mut self,
        terms: &mut TermStore,
        formulas: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let solver = &mut self.stepper.step_solver;
        let model = &mut |terms: &TermStore, term| solver.value(terms, term);
        let keep = |variable| self.latches.contains(&variable);
        let most = budget.tuning().ic3_quantified_most_variables as u32;
        let (literals, instance) =
            project_with_indices(terms, formulas, model, &keep, most, budget)?;
        // What is known of one bound variable may be wanted of another.
        for &Binding { variable, .. } in &instance.0 {
            let first = terms.bound_variable(terms.sort(variable), 0);
            if variable != first {
                let swap = [
                    Binding { variable, value: first },
                    Binding { variable: first, value: variable },
                ];
                self.add_instance(terms, Instance(swap.into()), budget)?;
            }
        }
        self.add_instance(terms, instance, budget)?;
        Ok(literals)
    }

    fn add_instance(
        &mut self,
        terms: &mut TermStore,
        instance: Instance,
        budget: &Budget,
    ) -> Result<(), Stop> {
        if instance.0.is_empty() || self.frames.instances().contains(&instance) {
            return Ok(());
        }
        if self.frames.instances().len() as u64 >= budget.tuning().ic3_quantified_most_instances {
            return Err(Stop::Incomplete("quantified lemmas need too many instances"));
        }
        let solver = &mut self.stepper.step_solver;
        let mut substitution = instance.substitution();
        for cube in self.settled.iter().flatten() {
            let lemma = !terms.all(cube.iter().copied());
            let lemma = substitution.apply(terms, lemma);
            solver.assert(terms, lemma, budget)?;
        }
        self.frames.add_instance(terms, solver, instance, budget)
    }

    /// Excludes the `inductive` cubes for good, in this engine alone.
    pub(super) fn settle(
        &mut self,
        terms: &mut TermStore,
        inductive: Vec<Cube>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        for cube in inductive {
            let lemma = self.frames.exclusion(terms, &cube);
            self.stepper.step_solver.assert(terms, lemma, budget)?;
            self.frames.touch(0..=self.frames.top());
            self.settled.get_or_insert_default().push(cube);
        }
        Ok(())
    }

    /// Gives the board the lemmas that hold for good, if this engine has kept them to itself.
    pub(super) fn publish_settled(&self, worker: &mut Worker) {
        let Some(settled) = &self.settled else { return };
        let system: &mut System = &mut worker.system;
        let claim = |cube: &Cube| {
            let lemma = !system.terms.all(cube.iter().copied());
            claim_about_states(system, lemma)
        };
        let claims: Vec<Term> = settled.iter().map(claim).collect();
        let is_quantified = !system.terms.bound_variables_of(claims.iter().copied()).is_empty();
        let instances = if is_quantified { self.frames.instances().to_vec() } else { Vec::new() };
        worker
            .board
            .publish(&system.terms, Proof { is_quantified, instances, ..Proof::new(claims, 1) });
    }
}
