//! The one limit on effort: counted work, a deadline, and interruption from outside.
//!
//! Every loop whose length is not linear in its input calls [`Budget::spend`] and passes a
//! [`Stop`] upwards. One unit of work is about one visit to a clause or a tableau entry, a few
//! nanoseconds. Only the deadline reads the clock, so a run without one is reproducible.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Work between two looks at the clock and at the interrupt flag.
const POLL_INTERVAL: u64 = 10_000;

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The deadline passed.
    #[error("time-out")]
    Timeout,
    /// The user interrupted the run.
    #[error("interrupted")]
    Interrupted,
    /// The memory limit was reached.
    #[error("memory limit reached")]
    Memory,
    /// The work granted by [`Budget::limited`] is used up.
    #[error("work limit reached")]
    Exhausted,
    /// The answer is no longer needed.
    #[error("cancelled")]
    Cancelled,
    /// The method cannot decide this problem, for the reason given.
    #[error("{0}")]
    Incomplete(&'static str),
}

/// Ends a run from another thread, or from a signal handler's.
#[derive(Clone, Debug, Default)]
pub struct Interrupter(Arc<OnceLock<Stop>>);

impl Interrupter {
    /// Makes the budget, and all forks of it, fail with `reason`. The first reason stands.
    pub fn stop(&self, reason: Stop) {
        self.0.get_or_init(|| reason);
    }
}

/// Told the total work at every poll. It may block, which is how engines take turns.
pub type Pacer = Box<dyn Fn(u64) -> Result<(), Stop> + Send>;

/// What one thread may spend.
pub struct Budget {
    deadline: Option<Instant>,
    interrupter: Interrupter,
    pacer: Option<Pacer>,
    spent: Cell<u64>,
    next_poll: Cell<u64>,
    work_limit: Cell<u64>,
}

impl Budget {
    /// A budget that only an [`Interrupter`] ends.
    pub fn unlimited() -> Self {
        Budget {
            deadline: None,
            interrupter: Interrupter::default(),
            pacer: None,
            spent: Cell::new(0),
            next_poll: Cell::new(0),
            work_limit: Cell::new(u64::MAX),
        }
    }

    /// A budget that ends `timeout` from now.
    pub fn with_timeout(timeout: Duration) -> Self {
        Budget { deadline: Instant::now().checked_add(timeout), ..Budget::unlimited() }
    }

    /// A handle that ends this budget and its forks.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    /// A budget for another thread, with this deadline and interrupter but its own work count.
    pub(crate) fn fork(&self, pacer: Option<Pacer>) -> Budget {
        let (deadline, interrupter) = (self.deadline, self.interrupter());
        Budget { deadline, interrupter, pacer, ..Budget::unlimited() }
    }

    /// A fork that gets one of so many equal `parts` of the time that is left.
    pub(crate) fn share(&self, parts: usize) -> Budget {
        let now = Instant::now();
        let part = |end: Instant| now + end.saturating_duration_since(now) / parts.max(1) as u32;
        Budget { deadline: self.deadline.map(part), ..self.fork(None) }
    }

    /// A fork that ends after `time` at the latest.
    pub(crate) fn within(&self, time: Duration) -> Budget {
        let ends = self.deadline.into_iter().chain(Instant::now().checked_add(time));
        Budget { deadline: ends.min(), ..self.fork(None) }
    }

    /// A fork that leaves a quarter of the time for what comes after it.
    pub(crate) fn most(&self) -> Budget {
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        self.within(left.map_or(Duration::MAX, |left| left - left / 4))
    }

    /// The work left under the limit in force, if there is one.
    pub(crate) fn remaining_work(&self) -> Option<u64> {
        let limit = self.work_limit.get();
        (limit != u64::MAX).then(|| limit.saturating_sub(self.spent()))
    }

    /// Gives up the work left under the limit in force, and returns the stop that says so.
    pub(crate) fn exhaust(&self) -> Stop {
        self.spend(self.remaining_work().unwrap_or(0)).err().unwrap_or(Stop::Exhausted)
    }

    /// The work spent so far.
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Records `work`, and fails once a limit is reached.
    #[inline]
    pub fn spend(&self, work: u64) -> Result<(), Stop> {
        let spent = self.spent.get().saturating_add(work);
        self.spent.set(spent);
        if spent < self.next_poll.get() { Ok(()) } else { self.poll() }
    }

    /// Fails if the run has been interrupted or its deadline has passed, whatever work is left.
    pub(crate) fn check_clock(&self) -> Result<(), Stop> {
        if let Some(&reason) = self.interrupter.0.get() {
            return Err(reason);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Stop::Timeout);
        }
        Ok(())
    }

    /// Fails if a limit has been reached, looking at the clock now.
    #[cold]
    pub fn poll(&self) -> Result<(), Stop> {
        self.check_clock()?;
        let spent = self.spent.get();
        if let Some(pacer) = &self.pacer {
            pacer(spent)?;
        }
        if spent >= self.work_limit.get() {
            return Err(Stop::Exhausted);
        }
        self.next_poll.set(spent.saturating_add(POLL_INTERVAL).min(self.work_limit.get()));
        Ok(())
    }

    /// Runs `task` with at most `work` more units; `None` if that was not enough.
    pub fn limited<T>(
        &self,
        work: u64,
        task: impl FnOnce() -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let outer = self.work_limit.get();
        let inner = outer.min(self.spent().saturating_add(work));
        self.work_limit.set(inner);
        self.next_poll.set(self.next_poll.get().min(inner));
        let result = task();
        self.work_limit.set(outer);
        match result {
            Err(Stop::Exhausted) if self.spent() < outer => Ok(None),
            other => other.map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spin(budget: &Budget) -> Result<(), Stop> {
        loop {
            budget.spend(7)?;
        }
    }

    #[test]
    fn a_limit_is_reported_to_the_caller_that_set_it() {
        let budget = Budget::unlimited();
        assert_eq!(budget.limited(100, || spin(&budget)), Ok(None));
        let nested = budget.limited(100, || budget.limited(1000, || spin(&budget)));
        assert_eq!(nested, Ok(None));
        assert_eq!(budget.spend(1_000_000), Ok(()));
    }

    #[test]
    fn interruption_and_deadline_reach_forks() {
        let budget = Budget::unlimited();
        let fork = budget.fork(None);
        budget.interrupter().stop(Stop::Interrupted);
        assert_eq!(spin(&fork), Err(Stop::Interrupted));
        assert_eq!(spin(&Budget::with_timeout(Duration::ZERO).fork(None)), Err(Stop::Timeout));
    }
}
