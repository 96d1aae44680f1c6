//! The states that can still lead to a failure, as far as a look at the terms shows.
//!
//! Models often state their environment inside the property: `env => goal`, where `env` says that
//! the inputs have behaved so far, or that a parameter is in range. Once such a condition is false
//! it stays false, and the property holds for ever. Engines treat it as an assumption.

use super::unroll::{Origin, Unrolling};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::system::System;
use crate::term::{Sort, Substitution, Term};

/// Literals over latches that hold in every state that fails a property, and that hold before any
/// later step after which they hold.
pub fn relevant_literals(system: &mut System, budget: &Budget) -> Result<Vec<Term>, Stop> {
    let mut later = Unrolling::new(Origin::Later);
    let goal = later.all_at(system, 0, &system.properties.clone());
    let mut literals = Vec::new();
    for atom in atoms_of_states(system, &[goal]) {
        let next = later.at(system, 1, atom);
        for literal in [atom, !atom] {
            if !system.terms.conjuncts(next.negated_if(literal.is_negated())).contains(&literal) {
                continue;
            }
            let mut broken = Substitution::default();
            broken.bind(literal, Term::FALSE);
            if broken.apply(&mut system.terms, goal) == Term::TRUE {
                literals.push(literal);
            }
            budget.spend(50 * broken.size() as u64)?;
        }
    }
    Ok(literals)
}

/// The Boolean latches in `roots`, and the comparisons there that mention no input.
pub fn atoms_of_states(system: &System, roots: &[Term]) -> Vec<Term> {
    let terms = &system.terms;
    let mut with_inputs: Set<Term> = system.inputs.iter().copied().collect();
    let mut found = terms.subterms(roots.iter().copied());
    found.retain(|&term| {
        let args = terms.args(term);
        if args.iter().any(|arg| with_inputs.contains(&arg.positive())) {
            with_inputs.insert(term);
        }
        let is_atom =
            terms.is_variable(term) || args.iter().any(|&arg| terms.sort(arg) != Sort::Bool);
        is_atom && terms.sort(term) == Sort::Bool && !with_inputs.contains(&term)
    });
    found
}
