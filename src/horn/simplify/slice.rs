//! Drops the arguments on which no constraint depends (Leuschel and Sørensen, LOPSTR 1996).
//!
//! The rules must be normal. They keep their positions and their variables, so a model needs no way
//! back, and a derivation only needs the values that were dropped.

use super::Place;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::horn::origin::Use;
use crate::horn::rules::{Atom, Rule, Rules, TERM_WORK};
use crate::term::{Evaluator, Model, Term, Value};

/// The rules as they were.
pub struct Slice {
    pub parameters: Vec<Vec<Term>>,
    rules: Vec<Rule>,
}

impl Slice {
    pub fn apply(rules: &mut Rules, budget: &Budget) -> Result<Slice, Stop> {
        let mut places: Map<Term, Place> = Map::default();
        let mut heads: Vec<Vec<&Atom>> = vec![Vec::new(); rules.parameters.len()];
        for rule in &rules.rules {
            rule.head.iter().for_each(|head| heads[head.predicate].push(head));
            for atom in &rule.body {
                debug_assert!(atom.args.iter().all(|&arg| rules.terms.is_variable(arg)));
                places.extend(
                    atom.args.iter().zip(0..).map(|(&arg, position)| {
                        (arg, Place { predicate: atom.predicate, position })
                    }),
                );
            }
        }
        let mut needed: Set<Place> = Set::default();
        let mut seen = Set::default();
        let mut pending: Vec<Term> = rules.rules.iter().map(|rule| rule.constraint).collect();
        while let Some(term) = pending.pop().map(Term::positive) {
            if seen.insert(term) {
                pending.extend(rules.terms.args(term));
                if let Some(&place) = places.get(&term)
                    && needed.insert(place)
                {
                    pending.extend(
                        heads[place.predicate].iter().map(|head| head.args[place.position]),
                    );
                }
            }
        }
        budget.spend(TERM_WORK * seen.len() as u64)?;

        let slice = Slice { parameters: rules.parameters.clone(), rules: rules.rules.clone() };
        let cut = |predicate: usize, all: &mut Vec<Term>| {
            let mut positions = 0..;
            all.retain(|_| {
                positions
                    .next()
                    .is_some_and(|position| needed.contains(&Place { predicate, position }))
            });
        };
        rules.parameters.iter_mut().enumerate().for_each(|(predicate, own)| cut(predicate, own));
        for rule in &mut rules.rules {
            for atom in rule.body.iter_mut().chain(&mut rule.head) {
                cut(atom.predicate, &mut atom.args);
            }
        }
        Ok(slice)
    }

    /// Makes `uses` of the sliced `rules` a derivation by the rules as they were, and restores those.
    /// A dropped argument of a body gets the value that an earlier use has derived.
    pub fn undo(self, rules: &mut Rules, uses: &mut [Use], budget: &Budget) -> Result<(), Stop> {
        let mut derived: Map<(usize, Vec<Value>), Vec<Value>> = Map::default();
        let mut evaluator = Evaluator::default();
        for Use { rule, values } in uses {
            let (sliced, whole) = (&rules.rules[*rule], &self.rules[*rule]);
            budget.spend(TERM_WORK * values.len() as u64)?;
            let mut valuation: Map<Term, Value> =
                whole.variables.iter().copied().zip(values.drain(..)).collect();
            for (part, atom) in sliced.body.iter().zip(&whole.body) {
                let kept = part.args.iter().map(|arg| valuation[arg].clone()).collect();
                let all = derived.get(&(atom.predicate, kept)).into_iter().flatten();
                valuation.extend(atom.args.iter().copied().zip(all.cloned()));
            }
            values.extend(whole.variables.iter().map(|own| valuation[own].clone()));
            evaluator.reset();
            valuation.into_iter().for_each(|(own, value)| evaluator.assign(own, value));
            let mut args = |atom: &Atom| -> Vec<Value> {
                let value = |&arg: &Term| evaluator.value(&rules.terms, &Model::default(), arg);
                atom.args.iter().map(value).collect()
            };
            for (part, atom) in sliced.head.iter().zip(&whole.head) {
                derived.insert((atom.predicate, args(part)), args(atom));
            }
        }
        (rules.parameters, rules.rules) = (self.parameters, self.rules);
        Ok(())
    }
}
