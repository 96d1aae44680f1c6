//! Facts about the graph of states itself, and random walks through it. These inform a user, and
//! are no verdicts. The solver finds the inputs of each step of a walk; the rest is not rechecked.

use num_bigint::BigUint;

use super::Checker;
use crate::budget::{Budget, Stop};
use crate::problem::symbolic::{Circuit, Direction, Machine, Path, Set};
use crate::problem::{Expr, Problem, Run};
use crate::random::Random;
use crate::term::Value;

pub struct Census {
    pub reachable: BigUint,
    /// The number of states on the longest of the shortest paths.
    pub diameter: usize,
}

/// A state without a successor.
pub struct Deadlock {
    /// By position: the value of each state variable.
    pub values: Vec<(usize, Value)>,
    pub is_reachable: bool,
}

impl Checker<'_> {
    fn machine(&mut self) -> &mut Machine {
        &mut self.fixpoints.as_mut().expect("they are prepared").machine
    }

    /// The states, or steps, that satisfy `expr`.
    fn satisfying(&mut self, problem: &Problem, expr: Expr, budget: &Budget) -> Result<Set, Stop> {
        let term = self.kripke.terms(problem, &[expr], budget)?[0];
        let machine = &mut self.fixpoints.as_mut().expect("they are prepared").machine;
        let own = machine.terms.import(&self.kripke.system.terms, self.common_terms, term);
        machine.truth(own, budget)
    }

    fn reachable(&mut self, budget: &Budget) -> Result<Set, Stop> {
        let fixpoints = self.prepare(budget)?;
        fixpoints.reachable.complete(&mut fixpoints.machine, budget)
    }

    pub fn census(&mut self, budget: &Budget) -> Result<Census, Stop> {
        let states = self.reachable(budget)?;
        let fixpoints = self.prepare(budget)?;
        let diameter = if states.is_empty() { 0 } else { fixpoints.reachable.rings.len() };
        Ok(Census { reachable: fixpoints.machine.count(&states), diameter })
    }

    /// A reachable deadlock if there is one, and else any.
    pub fn deadlock(
        &mut self,
        problem: &Problem,
        budget: &Budget,
    ) -> Result<Option<Deadlock>, Stop> {
        let reachable = self.reachable(budget)?;
        let mut stuck =
            !&self.machine().neighbours(Direction::Backward, &Set::everything(), budget)?;
        for holds in problem.rules().map_err(Stop::Incomplete)?.of_states {
            let allowed = self.satisfying(problem, holds, budget)?;
            stuck = self.machine().sets.and(&stuck, &allowed, budget)?;
        }
        if stuck.is_empty() {
            return Ok(None);
        }
        let is_reachable = self.machine().sets.meet(&stuck, &reachable, budget)?;
        let state =
            self.machine().pick(&stuck, if is_reachable { &reachable } else { &stuck }, budget)?;
        let values = self.machine().values(&state);
        Ok(Some(Deadlock {
            values: self.kripke.latch_variables.iter().copied().zip(values).collect(),
            is_reachable,
        }))
    }

    /// A run of at most so many `steps`, each of whose states but the first satisfies `condition`.
    /// Without `random`, it takes the least values. `None` if there is no initial state. The inputs
    /// of its last state mean nothing.
    pub fn walk(
        &mut self,
        problem: &Problem,
        steps: usize,
        condition: Option<Expr>,
        mut random: Option<&mut Random>,
        budget: &Budget,
    ) -> Result<Option<Run>, Stop> {
        let initial = self.prepare(budget)?.initial().clone();
        let allowed =
            condition.map_or(Ok(Set::everything()), |own| self.satisfying(problem, own, budget))?;
        let mut prefers = || random.as_mut().is_some_and(|random| random.chance(50));
        let machine = &mut self.fixpoints.as_mut().expect("they are prepared").machine;
        if initial.is_empty() {
            return Ok(None);
        }
        let mut path = Path::new(machine.pick_by(&initial, &initial, &mut prefers, budget)?);
        for _ in 0..steps {
            let successors = machine.neighbours(Direction::Forward, path.end(), budget)?;
            if !machine.sets.meet(&successors, &allowed, budget)? {
                break;
            }
            path.push(machine.pick_by(&successors, &allowed, &mut prefers, budget)?);
        }
        let mut trace =
            machine.trace(&mut self.kripke.system, &self.phases, Some(&path), None, budget)?;
        // The step that picks the initial state has no inputs that matter, and neither has the last.
        trace.steps.rotate_left(1);
        Ok(Some(self.kripke.run(&trace)))
    }

    /// The graph in bits. Its outputs are the initial states, each of `exprs`, and then the
    /// conjuncts of the transition relation. Its variables are the problem's.
    pub fn circuit(
        &mut self,
        problem: &Problem,
        exprs: &[Expr],
        budget: &Budget,
    ) -> Result<Circuit, Stop> {
        let mut outputs = vec![self.prepare(budget)?.initial().clone()];
        for &expr in exprs {
            outputs.push(self.satisfying(problem, expr, budget)?);
        }
        let machine = &self.fixpoints.as_ref().expect("they are prepared").machine;
        Ok(machine.circuit(&outputs, [&self.kripke.latch_variables, &self.kripke.input_variables]))
    }
}
