//! The rejection types of terminals: the minimal ways to make a transition false.
//!
//! The SAT core lists them one at a time, and only those that the children's bounds allow, so no
//! normal form of the formula is ever built.

use super::Merged;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::hors::automaton::State;
use crate::hors::circuit::Circuit;
use crate::hors::questions::Questions;
use crate::hors::scheme::Symbol;
use crate::hors::types::{Type, Value};

impl Merged<'_> {
    /// Learns every minimal type of `terminal` within the bounds of its children.
    pub(super) fn dualise(&mut self, terminal: Symbol, budget: &Budget) -> Result<(), Stop> {
        let automaton = &self.problem.automaton;
        let mut circuit = Circuit::new();
        budget.spend(500 + 50 * automaton.cost(terminal))?;
        let subset = |child| circuit.subset_of_one(self.bounds(terminal, child), &self.facts.types);
        let children: Vec<_> = (0..self.problem.scheme.rule(terminal).arity).map(subset).collect();
        let mut questions = Questions::default();
        for state in automaton.all_states() {
            let refuted = circuit.refutes(automaton.formula(terminal, state), &children);
            let this_state = circuit.input();
            let mut excluded = self.known_reasons(terminal, state);
            loop {
                for reasons in excluded.drain(..) {
                    let absent = |&(child, has): &(u32, Type)| {
                        !circuit.condition(&children[child as usize], has)
                    };
                    let clause: Vec<_> = reasons.iter().map(absent).chain([!this_state]).collect();
                    circuit.require(&clause);
                }
                if refuted == !circuit.truth()
                    || !questions.is_satisfiable(
                        &circuit.clauses,
                        &[this_state, refuted],
                        budget,
                    )?
                {
                    break;
                }
                let rejected = |child: u32, state| {
                    questions.holds(circuit.condition(&children[child as usize], Type(state)))
                };
                let reasons = automaton.reasons(terminal, state, rejected);
                let reasons = self.minimise(terminal, state, reasons, budget)?;
                self.learn(terminal, Type(state), &reasons, &[], budget)?;
                excluded.push(reasons);
            }
        }
        Ok(())
    }

    /// What each known type of `terminal` that ends in `state` asks of the children.
    fn known_reasons(&self, terminal: Symbol, state: State) -> Vec<Vec<(u32, Type)>> {
        let types = &self.facts.types;
        let known = self.known[terminal as usize].iter().map(|&f| self.facts.list[f as usize].has);
        let pairs =
            |(child, asked): (u32, Value)| types.members(asked).iter().map(move |&q| (child, q));
        let reasons = |has| (0..).zip(types.arguments(has)).flat_map(pairs).collect();
        known.filter(|&has| types.target(has) == state).map(reasons).collect()
    }

    /// Drops the reasons without which the transition is still false.
    fn minimise(
        &self,
        terminal: Symbol,
        state: State,
        reasons: Vec<(u32, State)>,
        budget: &Budget,
    ) -> Result<Vec<(u32, Type)>, Stop> {
        let automaton = &self.problem.automaton;
        let mut kept: Set<(u32, State)> = reasons.iter().copied().collect();
        for reason in reasons {
            budget.spend(4 * automaton.formula(terminal, state).len() as u64)?;
            if kept.remove(&reason)
                && !automaton
                    .rejects(terminal, state, |child, state| kept.contains(&(child, state)))
            {
                kept.insert(reason);
            }
        }
        Ok(kept.into_iter().map(|(child, state)| (child, Type(state))).collect())
    }
}
