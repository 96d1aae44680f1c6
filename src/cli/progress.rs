//! A line of live progress, for a person who waits at a terminal.

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::mc::{Engine, Watch};
use crate::report::text::counted;
use crate::smt::Observer;
use crate::system::System;

/// Runs shorter than this show no progress.
const QUIET_TIME: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// The line. It is drawn on standard error, and is gone when the command ends.
#[derive(Clone, Debug)]
pub struct Line {
    bar: ProgressBar,
    has_appeared: Arc<OnceLock<()>>,
}

impl Line {
    /// A line that appears after a short while, if standard error is a terminal.
    pub fn on_terminal() -> Option<Line> {
        let bar = std::io::stderr().is_terminal().then(ProgressBar::hidden)?;
        let style = ProgressStyle::with_template("{spinner} {elapsed}  {prefix}{wide_msg}").ok()?;
        Some(Line {
            bar: bar.with_style(style).with_message("working"),
            has_appeared: Arc::default(),
        })
    }

    /// Redraws the line. The watchdog calls this all through a run that `started` then.
    pub fn tick(&self, started: Instant) {
        if started.elapsed() >= QUIET_TIME && !self.bar.is_finished() {
            let target = indicatif::ProgressDrawTarget::stderr_with_hz;
            let rate = (Duration::from_secs(1).as_millis() / TICK.as_millis()) as u8;
            self.has_appeared.get_or_init(|| self.bar.set_draw_target(target(rate)));
            self.bar.tick();
        }
    }

    /// Takes the line away while `write` uses the terminal.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// A watch that keeps this line up to date, and passes all else on to `inner`.
    pub fn watching(&self, inner: Option<Arc<dyn Watch>>) -> Arc<dyn Watch> {
        Arc::new(Gauge { line: self.clone(), inner })
    }
}

#[derive(Debug)]
struct Gauge {
    line: Line,
    inner: Option<Arc<dyn Watch>>,
}

impl Watch for Gauge {
    fn observer(&self, engine: Engine, system: &System) -> Option<Box<dyn Observer>> {
        self.inner.as_ref()?.observer(engine, system)
    }

    fn keeps_records(&self) -> bool {
        self.inner.as_ref().is_some_and(|inner| inner.keeps_records())
    }

    fn left(&self, open: usize, total: usize) {
        let noun = if total == 1 { "property" } else { "properties" };
        self.line.bar.set_prefix(format!("{open} of {total} {noun} left, "));
    }

    fn progress(&self, safe_steps: usize) {
        self.line.bar.set_message(format!("no failure within {}", counted(safe_steps, "step")));
    }
}
