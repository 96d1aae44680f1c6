//! The exact states of the floats that only switches drive: timers, faders, ramps and decays.
//!
//! What such a float does depends on its last bits, which no bound on errors can follow; but it
//! takes few values. A latch is *driven* if its next value depends only on driven latches and on
//! Booleans. Every comparison that reads anything else counts as a free switch. The states that the
//! driven latches can reach are listed, and their disjunction is an inductive invariant.

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::induction;
use crate::mc::stepper::claim_about_states;
use crate::mc::unroll::{Origin, Unrolling};
use crate::mc::worker::{Progress, Search, Worker};
use crate::system::{Latch, System};
use crate::term::{Evaluator, FloatOp, Model, Op, Sort, Term, TermStore, Value};

/// The engine, which has one step.
pub struct Closure;

/// The driven latches that numbers depend on, and what their steps read besides.
struct Driven {
    latches: Vec<Latch>,
    switches: Vec<Term>,
}

impl Driven {
    fn of(system: &mut System, budget: &Budget) -> Result<Driven, Stop> {
        let mut start = Unrolling::new(Origin::Start);
        let states: Set<Term> = system.latches.iter().map(|latch| latch.state).collect();
        let mut latches = system.latches.clone();
        // What a latch holds before the first step is arbitrary.
        latches.retain(|latch| {
            let first_value = start.at(system, 0, latch.next);
            system.terms.variables_of([first_value]).iter().all(|v| !states.contains(v))
        });
        let terms = &system.terms;
        let nodes = terms.subterms(latches.iter().map(|latch| latch.next));
        let mut foreign = Set::default();
        loop {
            // A chain of delays loses one latch in each round.
            budget.spend(nodes.len() as u64)?;
            let driven: Set<Term> = latches.iter().map(|latch| latch.state).collect();
            for &node in &nodes {
                let is_foreign = match terms.op(node) {
                    Op::Variable(_) => node != system.first && !driven.contains(&node),
                    Op::Apply(_) | Op::Math(_) => true,
                    _ => terms
                        .args(node)
                        .iter()
                        .any(|&arg| terms.sort(arg) != Sort::Bool && foreign.contains(&arg)),
                };
                foreign.extend(is_foreign.then_some(node));
            }
            latches.retain(|latch| {
                terms.sort(latch.next) == Sort::Bool || !foreign.contains(&latch.next)
            });
            if latches.len() == driven.len() {
                break;
            }
        }

        let numbers =
            latches.iter().map(|latch| latch.state).filter(|&v| terms.sort(v) != Sort::Bool);
        let mut pending: Vec<Term> = numbers.collect();
        let mut seen = Set::default();
        let mut switches = Vec::new();
        let next_of: Map<Term, Term> = latches.iter().map(|own| (own.state, own.next)).collect();
        while let Some(node) = pending.pop().map(Term::positive) {
            if !seen.insert(node) {
                continue;
            }
            if foreign.contains(&node) {
                switches.push(node);
            } else if terms.is_variable(node) {
                pending.extend(next_of.get(&node));
            } else {
                pending.extend(terms.args(node));
            }
        }
        latches.retain(|latch| seen.contains(&latch.state));
        Ok(Driven { latches, switches })
    }

    /// The states after the first step and after any later one, unless they are too many.
    fn reachable(&self, system: &System, budget: &Budget) -> Result<Option<Vec<Vec<Value>>>, Stop> {
        let step_cost =
            4 * system.terms.subterms(self.latches.iter().map(|latch| latch.next)).len();
        let mut evaluator = Evaluator::default();
        let mut found: Vec<Vec<Value>> = Vec::new();
        let mut seen = Set::default();
        // Position 0 stands for the start, and the others for the states that have been found.
        let mut position = 0;
        while position <= found.len() {
            for setting in 0..1_usize << self.switches.len() {
                budget.spend(step_cost as u64)?;
                evaluator.reset();
                evaluator.assign(system.first, Value::Bool(position == 0));
                for (bit, &switch) in self.switches.iter().enumerate() {
                    evaluator.assign(switch, Value::Bool(setting >> bit & 1 == 1));
                }
                for (latch, value) in
                    self.latches.iter().zip(found[..position].last().into_iter().flatten())
                {
                    evaluator.assign(latch.state, value.clone());
                }
                let next =
                    |latch: &Latch| evaluator.value(&system.terms, &Model::default(), latch.next);
                let state: Vec<Value> = self.latches.iter().map(next).collect();
                if state.iter().any(|value| {
                    value.number().bits() > budget.tuning().floats_closure_longest_value
                }) {
                    return Ok(None);
                }
                if seen.insert(state.clone()) {
                    found.push(state);
                }
            }
            if found.len() as u64 > budget.tuning().floats_closure_most_states {
                return Ok(None);
            }
            position += 1;
        }
        Ok(Some(found))
    }

    /// Whether a step can tell -0 from +0. Other operators keep them equal as numbers.
    fn sees_zero_signs(&self, terms: &TermStore) -> bool {
        let nodes = terms.subterms(self.latches.iter().map(|latch| latch.next));
        nodes.into_iter().any(|node| match terms.op(node) {
            Op::Float(FloatOp::Divide(_)) => terms.as_constant(terms.args(node)[1]).is_none(),
            Op::Float(FloatOp::IsNegative | FloatOp::ToBits) => true,
            Op::Equal => terms.format(terms.args(node)[0]).is_some(),
            _ => false,
        })
    }
}

impl Search for Closure {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let mut simpler = super::without_idle_choices(&worker.system);
        let driven = Driven::of(&mut simpler, budget)?;
        let system = &mut worker.system;
        system.terms = simpler.terms;
        let has_float =
            driven.latches.iter().any(|latch| system.terms.format(latch.state).is_some());
        if !has_float || driven.switches.len() as u64 > budget.tuning().floats_closure_most_switches
        {
            return Ok(Progress::Finished);
        }
        let Some(states) = driven.reachable(system, budget)? else { return Ok(Progress::Finished) };
        let terms = &mut system.terms;
        let sees_zero_signs = driven.sees_zero_signs(terms);
        let mut cubes = Vec::new();
        for state in states {
            let has_value = |(latch, value): (&Latch, Value)| {
                let is_nan = terms.format(latch.state).map(|format| format.is_nan(value.number()));
                let constant = terms.constant(terms.sort(latch.state), value);
                // The relaxation knows nothing of the signs of zeros, so they are left out.
                match is_nan {
                    Some(false) if !sees_zero_signs => terms.float_equal(latch.state, constant),
                    _ => terms.equal(latch.state, constant),
                }
            };
            let literals: Vec<Term> = driven.latches.iter().zip(state).map(has_value).collect();
            cubes.push(terms.all(literals));
        }
        let invariant = terms.any(cubes);
        let claim = claim_about_states(system, invariant);
        worker.share(vec![claim]);
        induction::retry(worker, 1, budget)?;
        Ok(Progress::Finished)
    }
}
