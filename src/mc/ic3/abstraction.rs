//! Implicit predicate abstraction (Cimatti, Griggio, Mover and Tonetta, TACAS 2014).
//!
//! An obligation is the valuation of some predicates, so every lemma is a clause over them. For
//! such frames and cubes the concrete step relation gives the same answers as the abstract one,
//! which is therefore never built. A chain of obligations that no run follows is refuted, and the
//! atoms of its interpolants become predicates. The frames stay valid throughout.

use crate::budget::{Budget, Stop};
use crate::interp::sequence_interpolants;
use crate::mc::generalise::Cube;
use crate::mc::relevance::atoms_of_states;
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::Solver;
use crate::system::System;
use crate::term::{Sort, Substitution, Term, TermStore};

pub struct Predicates {
    /// Sorted, distinct, and not negated.
    atoms: Vec<Term>,
}

impl Predicates {
    /// Begins with the Boolean latches, and what the properties say of the others.
    pub fn new(system: &mut System) -> Self {
        let goal = Unrolling::new(Origin::Later).all_at(system, 0, &system.properties.clone());
        let flags = system.latches.iter().map(|latch| latch.state);
        let roots: Vec<Term> =
            flags.filter(|&flag| system.terms.sort(flag) == Sort::Bool).chain([goal]).collect();
        Predicates { atoms: atoms_of_states(system, &roots) }
    }

    /// The abstract state of the solver's model.
    pub fn valuation(
        &self,
        terms: &TermStore,
        solver: &mut Solver,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        budget.spend(20 * self.atoms.len() as u64)?;
        Ok(self.atoms.iter().map(|&atom| atom.negated_if(!solver.holds(terms, atom))).collect())
    }

    /// Adds predicates that rule out reaching a failure of `property` through `path`, which no run
    /// does.
    pub fn refine(
        &mut self,
        system: &mut System,
        property: usize,
        path: &[Cube],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let mut run = Unrolling::new(Origin::Start);
        let (mut parts, mut renamings) = (Vec::new(), Vec::new());
        for step in 0..=path.len() {
            let mut part = vec![run.constraint_at(system, step, budget)?];
            if let Some(before) = step.checked_sub(1) {
                part.push(run.all_at(system, step, &path[before]));
            }
            if step == path.len() {
                part.push(!run.at(system, step, system.properties[property]));
            } else {
                let mut renaming = Substitution::default();
                for (latch, (variable, value)) in
                    run.name_state(system, step + 1).into_iter().enumerate()
                {
                    part.push(system.terms.equal(variable, value));
                    renaming.bind(variable, system.latches[latch].state);
                }
                renamings.push(renaming);
            }
            parts.push(system.terms.all(part));
        }
        let interpolants =
            sequence_interpolants(&mut system.terms, &parts, budget)?.unwrap_or_default();
        let renamed = |(interpolant, mut renaming): (Term, Substitution)| {
            renaming.apply(&mut system.terms, interpolant)
        };
        let mut roots: Vec<Term> = interpolants.into_iter().zip(renamings).map(renamed).collect();
        roots.extend(&self.atoms);
        let known = std::mem::replace(&mut self.atoms, atoms_of_states(system, &roots)).len();
        if self.atoms.len() > known {
            Ok(())
        } else {
            Err(Stop::Incomplete("IC3IA found no new predicate"))
        }
    }
}
