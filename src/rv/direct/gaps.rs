//! Which atoms may be unobserved without making a verdict late.
//!
//! Kleene's logic lets an unknown value be true in one place and false in another. Nothing is lost
//! by that if the formula only grows, or only shrinks, with each condition, and if the conditions
//! are independent: each is about one input, which nothing else mentions, and can go either way.

use super::Frame;
use super::earliest::answer;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::ltl::{Core, Timed};
use crate::smt::Answer;
use crate::term::{Op, Term, TermStore};

/// The conditions that `formula` is a monotone function of, with their signs.
fn literals(terms: &TermStore, formula: &Timed, atoms: &[Term]) -> Set<Term> {
    let mut parts = vec![formula.whole];
    let (mut seen, mut pending) = (Set::default(), Vec::new());
    while let Some(part) = parts.pop() {
        match formula.nodes()[part.position] {
            _ if !seen.insert(part) => {}
            Core::Atom(atom) => pending.push(atoms[atom].negated_if(part.is_negated)),
            node => {
                parts.extend(node.operands().map(|operand| operand.negated_if(part.is_negated)))
            }
        }
    }
    let mut literals = Set::default();
    while let Some(term) = pending.pop() {
        if literals.insert(term) && terms.op(term) == Op::And {
            pending.extend(terms.args(term).iter().map(|arg| arg.negated_if(term.is_negated())));
        }
    }
    literals.retain(|&term| terms.op(term) != Op::And);
    literals
}

/// The inputs that `formula` can do without at any step.
pub fn harmless_inputs(
    terms: &mut TermStore,
    frame: &Frame,
    formula: &Timed,
    atoms: &[Term],
    budget: &Budget,
) -> Result<Set<Term>, Stop> {
    let mut users: Map<Term, Vec<Term>> = Map::default();
    for literal in literals(terms, formula, atoms) {
        for variable in terms.variables_of([literal]) {
            users.entry(variable).or_default().push(literal);
        }
    }
    let remembered = frame.latches.iter().filter(|latch| users.contains_key(&latch.state));
    let is_stateless = remembered.clone().all(|latch| frame.inputs.contains(&latch.next));
    let bound =
        terms.variables_of(remembered.map(|latch| latch.next).chain(frame.rules.iter().copied()));
    let mut harmless = Set::default();
    for (input, literals) in users {
        let [literal] = literals[..] else { continue };
        let mut is_harmless = is_stateless
            && frame.inputs.contains(&input)
            && !bound.contains(&input)
            && terms.variables_of([literal]) == [input];
        for value in [literal, !literal] {
            let possible = terms.all(frame.types.iter().copied().chain([value]));
            is_harmless = is_harmless && answer(terms, possible, budget)? == Some(Answer::Sat);
        }
        harmless.extend(is_harmless.then_some(input));
    }
    Ok(harmless)
}
