//! Several ways to one answer, side by side.

use super::{Agenda, Pace, Plan, Tell, run};
use crate::budget::{Budget, Stop};

struct Ways<'a, T> {
    dilutions: &'a [u64],
    /// The first answer, or else the last reason that a way had for finding none.
    outcome: Result<T, Stop>,
}

/// The first answer that `attempt` gives for any way. Each way is a position in `dilutions`, which
/// says by how much its share of the work is divided.
pub fn first_of<T: Send>(
    dilutions: &[u64],
    jobs: usize,
    budget: &Budget,
    attempt: impl Fn(usize, &Budget) -> Result<T, Stop> + Sync,
) -> Result<T, Stop> {
    let mut plan = Ways { dilutions, outcome: Err(Stop::Incomplete("no engine applies")) };
    let pace = Pace { jobs, lanes: 1, quantum: budget.tuning().group_quantum };
    let work = |way, budget: &Budget, tell: Tell<Result<T, Stop>>| tell(attempt(way, budget));
    let ended = run(&mut plan, (0..dilutions.len()).collect(), pace, budget, work);
    plan.outcome.map_err(|reason| ended.err().unwrap_or(reason))
}

impl<T: Send> Plan for Ways<'_, T> {
    type Ticket = usize;
    type Job = usize;
    type News = Result<T, Stop>;

    fn prepare(&mut self, way: &usize) -> Option<usize> {
        self.is_wanted(way).then_some(*way)
    }

    fn hear(&mut self, outcome: Result<T, Stop>, _: &mut Agenda<usize>) {
        if self.outcome.is_err() {
            self.outcome = outcome;
        }
    }

    fn may_run_alone(&self, _: &usize) -> bool {
        true
    }

    fn is_wanted(&self, _: &usize) -> bool {
        self.outcome.is_err()
    }

    fn dilution(&self, &way: &usize) -> u64 {
        self.dilutions[way]
    }
}
