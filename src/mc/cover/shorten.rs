//! Leaves out the steps of a suite that no goal needs, as far as a small effort finds them (Zeller
//! and Hildebrandt, 2002). A random walk reaches its goals among many idle steps.
//!
//! Invariant: whenever the work stops, the runs together reach all that they did.

use super::pool::{Pool, Run};
use crate::budget::{Budget, Stop};

impl Pool {
    /// Shares `work` among the `runs`. One that ends up with no step is not needed.
    pub fn shorten(&mut self, runs: &mut [Run], work: u64, budget: &Budget) -> Result<(), Stop> {
        // By goal: how many of the runs reach it.
        let mut reachers = vec![0_usize; self.is_reached.len()];
        runs.iter().flat_map(|run| &run.hits).for_each(|hit| reachers[hit.goal] += 1);
        let end = budget.spent().saturating_add(work);
        // The last runs have the fewest goals of their own, and so the most to lose.
        for (earlier, run) in runs.iter_mut().enumerate().rev() {
            run.hits.iter().for_each(|hit| reachers[hit.goal] -= 1);
            let goals = run.hits.iter().map(|hit| hit.goal);
            let needed: Vec<usize> = goals.filter(|&goal| reachers[goal] == 0).collect();
            let share = end.saturating_sub(budget.spent()) / (earlier as u64 + 1);
            budget.limited(share, || self.drop_stretches(run, &needed, budget))?;
            run.hits.iter().for_each(|hit| reachers[hit.goal] += 1);
        }
        Ok(())
    }

    /// Tries to do without stretches of ever fewer steps, and keeps the `needed` goals.
    fn drop_stretches(
        &mut self,
        run: &mut Run,
        needed: &[usize],
        budget: &Budget,
    ) -> Result<(), Stop> {
        if needed.is_empty() {
            *run = Run::default();
        }
        let mut stretch = run.trace.steps.len() / 2;
        while stretch > 0 {
            let mut start = 0;
            while start + stretch <= run.trace.steps.len() {
                let mut trace = run.trace.clone();
                trace.steps.drain(start..start + stretch);
                let hits = self.hits(&mut trace, needed.to_vec(), budget)?;
                match hits.iter().map(|hit| hit.steps).max() {
                    Some(steps) if hits.len() == needed.len() => {
                        trace.steps.truncate(steps);
                        let hits = self.hits(&mut trace, self.wanted.clone(), budget)?;
                        *run = Run { trace, hits };
                    }
                    _ => start += stretch,
                }
            }
            stretch /= 2;
        }
        Ok(())
    }
}
