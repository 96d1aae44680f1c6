//! Goes on from the known states at random, which reaches most goals without a solver.

use super::pool::{Point, Pool, START};
use crate::budget::{Budget, Stop};
use crate::system::Trace;

impl Pool {
    /// Takes random steps, from the start and from the points, until `idle_work` has been spent
    /// without reaching anything new.
    pub fn walk(&mut self, idle_work: u64, budget: &Budget) -> Result<(), Stop> {
        let mut last_success = budget.spent();
        while !self.open.is_empty() && budget.spent() - last_success < idle_work {
            self.walks += 1;
            let from =
                if self.walks % 2 == 1 { START } else { self.random.below(self.points.len()) };
            let length = 8 << self.walks.div_ceil(2).trailing_zeros().min(8);
            let mut trace = Trace { initial: self.walker.begin(&self.system), ..Trace::default() };
            let mut state =
                if from == START { &trace.initial } else { &self.points[from].state }.clone();
            let mut unreached = self.open.clone();
            budget.spend(100 + unreached.len() as u64)?;
            while trace.steps.len() < length
                && let Some(next) = self.walker.step(
                    &self.system,
                    from == START && trace.steps.is_empty(),
                    &state,
                    budget,
                )?
            {
                trace.steps.push(self.walker.inputs.clone());
                self.walker.take_failed(&self.system, &mut unreached);
                state = next;
            }
            // The walker's guesses are random, so with promises it cannot tell what is reached.
            let is_promising = unreached.len() < self.open.len() || !self.promises.is_empty();
            if is_promising && self.add(from, trace, budget)? {
                last_success = budget.spent();
            }
        }
        Ok(())
    }

    /// Goes on from the points with the inputs that led there, and now and then changes one to a
    /// value that some run has. Such runs wait out timers that any random step would restart.
    pub fn drift(&mut self, idle_work: u64, budget: &Budget) -> Result<(), Stop> {
        let mut last_success = budget.spent();
        while !self.open.is_empty()
            && self.points.len() > 1
            && budget.spent() - last_success < idle_work
        {
            // The newest points are nearest to what is open.
            let recent = 1 + self.random.below(self.points.len() - 1);
            let from = self.points.len() - 1 - self.random.below(recent);
            let Point { run, steps, .. } = self.points[from];
            let mut inputs = self.runs[run].trace.steps[steps - 1].clone();
            let length = 8 << self.random.below(4);
            let percent = *self.random.pick(&[0, 10, 30, 60]);
            let mut trace = Trace::default();
            for _ in 0..length {
                while !inputs.is_empty() && self.random.chance(percent) {
                    let position = self.random.below(inputs.len());
                    let donor = &self.random.pick(&self.runs).trace.steps;
                    inputs[position] = self.random.pick(donor)[position].clone();
                }
                trace.steps.push(inputs.clone());
            }
            budget.spend((length * (10 + inputs.len())) as u64)?;
            if self.add(from, trace, budget)? {
                last_success = budget.spent();
            }
        }
        Ok(())
    }
}
