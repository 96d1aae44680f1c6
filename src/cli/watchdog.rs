//! The thread that watches a run from outside: its memory, and that it ends when told to.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Exit;
use super::progress::Line;
use crate::budget::{Budget, Stop};

/// The time between two looks.
const PERIOD: Duration = Duration::from_millis(10);
/// A command that has not written anything this long after it was stopped is waiting for input
/// that does not come, and is ended.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

pub struct Watchdog {
    /// A fork of the run's budget.
    pub budget: Budget,
    pub megabytes: Option<u64>,
    pub line: Option<Line>,
    /// Set whenever the command writes.
    pub has_written: Arc<AtomicBool>,
}

impl Watchdog {
    /// Watches until the process ends.
    pub fn start(self) -> std::io::Result<()> {
        std::thread::Builder::new().name("watchdog".into()).spawn(move || self.run()).map(drop)
    }

    fn run(self) {
        let started = Instant::now();
        let stop = loop {
            if self.megabytes.zip(resident_megabytes()).is_some_and(|(limit, used)| used >= limit) {
                self.budget.interrupter().stop(Stop::Memory);
            }
            if let Err(stop) = self.budget.poll() {
                break stop;
            }
            self.line.iter().for_each(|line| line.tick(started));
            std::thread::sleep(PERIOD);
        };
        self.has_written.store(false, Ordering::Relaxed);
        std::thread::sleep(LONGEST_SILENCE);
        if !self.has_written.load(Ordering::Relaxed) && stop != Stop::Cancelled {
            self.line.iter().for_each(Line::clear);
            drop(writeln!(std::io::stderr(), "error: stopped before any further result: {stop}"));
            std::process::exit(Exit::Undecided as i32);
        }
    }
}

/// The memory that the process holds, where the system tells.
pub fn resident_megabytes() -> Option<u64> {
    Some(memory_stats::memory_stats()?.physical_mem as u64 >> 20)
}
