//! The one limit on effort: counted work, a deadline, and interruption from outside.
//!
//! Every loop whose length is not linear in its input calls [`Budget::spend`] and passes a
//! [`Stop`] upwards. One unit of work is about one visit to a clause or a tableau entry, a few
//! nanoseconds. Only the deadline reads the clock, so a run without one is reproducible.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::schedule::Seat;
use crate::tuning::Tuning;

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

/// What one thread may spend.
pub struct Budget {
    deadline: Option<Instant>,
    interrupter: Interrupter,
    tuning: Arc<Tuning>,
    meter: Arc<Meter>,
}

/// The count of one thread's work. Budgets that differ only in their deadline share it.
struct Meter {
    /// Where the thread takes turns with others, if it does.
    seat: Option<Arc<Seat>>,
    spent: AtomicU64,
    next_poll: AtomicU64,
    work_limit: AtomicU64,
}

impl Meter {
    fn new(seat: Option<Arc<Seat>>) -> Arc<Meter> {
        Arc::new(Meter { seat, spent: 0.into(), next_poll: 0.into(), work_limit: u64::MAX.into() })
    }
}

impl Budget {
    /// A budget that only an [`Interrupter`] ends.
    pub fn unlimited() -> Self {
        let interrupter = Interrupter::default();
        Budget { deadline: None, interrupter, tuning: Arc::default(), meter: Meter::new(None) }
    }

    /// A budget that ends `timeout` from now.
    pub fn with_timeout(timeout: Duration) -> Self {
        Budget { deadline: Instant::now().checked_add(timeout), ..Budget::unlimited() }
    }

    /// A handle that ends this budget and its forks.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    /// This budget, with other tuning constants for all that runs under it.
    pub fn tuned(self, tuning: Tuning) -> Self {
        Budget { tuning: Arc::new(tuning), ..self }
    }

    pub(crate) fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// A budget for another thread, with this deadline and interrupter but its own work count.
    pub(crate) fn fork(&self, seat: Option<Arc<Seat>>) -> Budget {
        Budget { meter: Meter::new(seat), ..self.until(self.deadline) }
    }

    pub(crate) fn seat(&self) -> Option<Arc<Seat>> {
        self.meter.seat.clone()
    }

    fn until(&self, deadline: Option<Instant>) -> Budget {
        let tuning = Arc::clone(&self.tuning);
        Budget { deadline, interrupter: self.interrupter(), tuning, meter: Arc::clone(&self.meter) }
    }

    /// This budget, with one of so many equal `parts` of the time that is left.
    pub(crate) fn share(&self, parts: usize) -> Budget {
        let now = Instant::now();
        let part = |end: Instant| now + end.saturating_duration_since(now) / parts.max(1) as u32;
        self.until(self.deadline.map(part))
    }

    /// This budget, ending after `time` at the latest.
    pub(crate) fn within(&self, time: Duration) -> Budget {
        self.until(self.deadline.into_iter().chain(Instant::now().checked_add(time)).min())
    }

    /// The budget for saying more of a search that had this one: the same if that still lasts, and
    /// else a new one of so much `time`. None after a stop that leaves no means or no reader.
    pub(crate) fn afterwards(&self, time: Duration) -> Option<Budget> {
        match self.check_clock() {
            Ok(()) => Some(self.until(self.deadline)),
            Err(Stop::Timeout | Stop::Interrupted) => {
                Some(Budget { tuning: Arc::clone(&self.tuning), ..Budget::with_timeout(time) })
            }
            Err(_) => None,
        }
    }

    /// This budget, leaving a quarter of the time for what comes after it.
    pub(crate) fn most(&self) -> Budget {
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        self.within(left.map_or(Duration::MAX, |left| left - left / 4))
    }

    /// The work left under the limit in force, if there is one.
    pub(crate) fn remaining_work(&self) -> Option<u64> {
        let limit = self.meter.work_limit.load(Relaxed);
        (limit != u64::MAX).then(|| limit.saturating_sub(self.spent()))
    }

    /// Gives up the work left under the limit in force, and returns the stop that says so.
    pub(crate) fn exhaust(&self) -> Stop {
        self.spend(self.remaining_work().unwrap_or(0)).err().unwrap_or(Stop::Exhausted)
    }

    /// The work spent so far.
    #[inline]
    pub fn spent(&self) -> u64 {
        self.meter.spent.load(Relaxed)
    }

    /// Records `work` without looking at any limit, and returns the new total.
    #[inline]
    pub(crate) fn record(&self, work: u64) -> u64 {
        // Only one thread uses a meter at a time, so this need not be one atomic step.
        let spent = self.spent().saturating_add(work);
        self.meter.spent.store(spent, Relaxed);
        spent
    }

    /// Records `work`, and fails once a limit is reached.
    #[inline]
    pub fn spend(&self, work: u64) -> Result<(), Stop> {
        if self.record(work) < self.meter.next_poll.load(Relaxed) { Ok(()) } else { self.poll() }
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
        let Meter { seat, next_poll, work_limit, .. } = &*self.meter;
        if let Some(seat) = seat {
            seat.pace(self)?;
        }
        let limit = work_limit.load(Relaxed);
        if self.spent() >= limit {
            return Err(Stop::Exhausted);
        }
        next_poll.store(self.spent().saturating_add(POLL_INTERVAL).min(limit), Relaxed);
        Ok(())
    }

    /// Runs `task` with `factor` times this thread's share of its team's turns.
    pub(crate) fn urgently<T>(&self, factor: u64, task: impl FnOnce() -> T) -> T {
        let Some(seat) = &self.meter.seat else { return task() };
        let usual = seat.set_urgency(factor);
        let result = task();
        seat.set_urgency(usual);
        result
    }

    /// Runs `task` with at most `work` more units; `None` if that was not enough.
    pub fn limited<T>(
        &self,
        work: u64,
        task: impl FnOnce() -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let Meter { next_poll, work_limit, .. } = &*self.meter;
        let outer = work_limit.load(Relaxed);
        let inner = outer.min(self.spent().saturating_add(work));
        work_limit.store(inner, Relaxed);
        next_poll.store(next_poll.load(Relaxed).min(inner), Relaxed);
        let result = task();
        work_limit.store(outer, Relaxed);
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
        assert_eq!(budget.limited(100, || spin(&budget.share(2).within(Duration::MAX))), Ok(None));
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
