//! Fair cycles by decision diagrams, for systems whose memory is finite.
//!
//! If no reachable state has a fair path, the layers in which they were removed are ranks: no step
//! leads back into a layer, and an accepting step leaves one.

use super::problem::Problem;
use super::{Evidence, Found, Method, Undecided};
use crate::budget::{Budget, Stop};
use crate::mc::Engine;
use crate::problem::symbolic::{FairStates, Finite, Formulas, Machine, Phase, Reach, Stage};
use crate::term::Term;

#[derive(Default)]
pub struct FairCycles(Option<Progress>);

/// What earlier attempts have found.
struct Progress {
    /// It watches for accepting steps.
    machine: Machine,
    reachable: Reach,
    fair: Option<FairStates>,
}

impl Method for FairCycles {
    fn attempt(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Found>, Undecided> {
        let Progress { machine, reachable, fair } = match &mut self.0 {
            Some(progress) => progress,
            None => {
                let finite = Finite::of(&mut problem.system, &[problem.accept], budget)?;
                let mut machine = Machine::for_checking(finite, budget)?;
                self.0.insert(Progress {
                    reachable: machine.reachability(budget)?,
                    machine,
                    fair: None,
                })
            }
        };
        let states = reachable.complete(machine, budget)?;
        machine.focus_on(&states, budget)?;
        let accepting = machine.watched(Stage::Later).to_vec();
        let fair = fair.get_or_insert_with(|| FairStates::new(states.clone(), accepting));
        if !fair.complete(machine, budget)?.is_empty() {
            let evidence = lasso(problem, machine, fair, budget)?;
            return Ok(Some(Found { engine: Engine::Diagrams, evidence }));
        }
        let terms = &mut problem.system.terms;
        let formulas = Formulas::for_arithmetic(machine, terms);
        let [one, zero] = [1, 0].map(|value| terms.integer(value));
        let mut ranks: Vec<Term> = Vec::new();
        for layer in fair.layers.iter().rev().skip(1) {
            let simpler = machine.sets.simplified(&layer.remaining, &states, budget)?;
            let is_inside = formulas.term(machine, terms, &simpler, budget)?;
            ranks.push(terms.ite(is_inside, one, zero));
        }
        let is_reachable = formulas.invariant(machine, terms, &states, budget)?;
        let invariant = vec![terms.or(problem.system.first, is_reachable)];
        problem.add_inductive_facts(invariant.clone(), budget)?;
        let evidence = Evidence::Ranking { invariant, ranks };
        Ok(Some(Found { engine: Engine::Diagrams, evidence }))
    }
}

fn lasso(
    problem: &mut Problem,
    machine: &mut Machine,
    fair: &FairStates,
    budget: &Budget,
) -> Result<Evidence, Stop> {
    let mut stem = machine.reachability(budget)?;
    stem.seek(machine, &fair.states, budget)?;
    let mut path = machine.path_to(&stem, &fair.states, budget)?;
    let head = machine.close_loop(&mut path, &fair.states, &[0], budget)?;
    let phases = Phase::both(&mut problem.system, &[problem.accept]);
    let trace = machine.trace(&mut problem.system, &phases, Some(&path), None, budget)?;
    Ok(Evidence::Lasso { trace, loop_start: head + 1 })
}
