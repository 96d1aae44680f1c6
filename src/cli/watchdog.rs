//! The thread that watches a run from outside: its memory, and that it ends when told to.
//!
//! A stopped command normally reports by itself. Some steps cannot be cut short, such as waiting
//! for input or freeing a half-built model. So while a command has nothing to report, it leaves a
//! *stand-in*: its own report of a stop, which this thread gives in its place before it ends the
//! process. The lock on [`Duty`] keeps the two threads from both writing.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::files::Files;
use super::progress::Line;
use super::{Console, Exit};
use crate::budget::{Budget, Stop};

/// The time between two looks.
const PERIOD: Duration = Duration::from_millis(10);
/// How long a stopped command that has nothing to report is waited for.
const GRACE: Duration = Duration::from_millis(150);
/// A command that writes nothing for this long after it was stopped is stuck, which is a fault.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

pub type StandIn = Box<dyn FnOnce(Stop, &mut Console) -> Exit + Send>;

/// What the watchdog is to do if the command does not end.
#[derive(Default)]
pub struct Duty {
    pub stand_in: Option<StandIn>,
    /// Whether the stand-in says all that the command would.
    pub loses_nothing: bool,
    /// Set whenever the command writes.
    pub has_written: bool,
}

#[derive(Clone, Default)]
pub struct SharedDuty(Arc<Mutex<Duty>>);

impl SharedDuty {
    pub fn lock(&self) -> MutexGuard<'_, Duty> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Watchdog {
    /// A fork of the run's budget.
    pub budget: Budget,
    pub megabytes: Option<u64>,
    pub line: Option<Line>,
    pub duty: SharedDuty,
    pub files: Files,
}

impl Watchdog {
    /// Watches until the process ends.
    pub fn start(self) -> std::io::Result<()> {
        std::thread::Builder::new().name("watchdog".into()).spawn(move || self.run()).map(drop)
    }

    fn run(self) {
        let stop = self.wait_for_stop();
        // The output has failed, so there is nobody to report to.
        if stop == Stop::Cancelled {
            return;
        }
        self.duty.lock().has_written = false;
        let stopped = Instant::now();
        std::thread::sleep(GRACE);
        loop {
            std::thread::sleep(PERIOD);
            let mut duty = self.duty.lock();
            if duty.loses_nothing || (!duty.has_written && stopped.elapsed() > LONGEST_SILENCE) {
                self.line.iter().for_each(Line::clear);
                std::process::exit(report_in_place(&mut duty, stop, self.files) as i32);
            }
        }
    }

    fn wait_for_stop(&self) -> Stop {
        let started = Instant::now();
        loop {
            if self.megabytes.is_some_and(|limit| resident_megabytes() >= Some(limit)) {
                self.budget.interrupter().stop(Stop::Memory);
            }
            if let Err(stop) = self.budget.poll() {
                return stop;
            }
            self.line.iter().for_each(|line| line.tick(started));
            std::thread::sleep(PERIOD);
        }
    }
}

fn report_in_place(duty: &mut Duty, stop: Stop, files: Files) -> Exit {
    let mut console = Console::default();
    console.files = files;
    let exit = duty.stand_in.take().map(|report| report(stop, &mut console));
    match exit.filter(|_| duty.loses_nothing) {
        Some(exit) => console.close(exit),
        None => {
            console.note(&format!("internal error: a step went on after the stop ({stop})\n"));
            Exit::Failed
        }
    }
}

/// The memory that the process holds, where the system tells.
pub fn resident_megabytes() -> Option<u64> {
    Some(memory_stats::memory_stats()?.physical_mem as u64 >> 20)
}
