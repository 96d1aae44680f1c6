//! Standard output and error, and what ends a run: time, memory and signals.

use std::borrow::Cow;
use std::io::{ErrorKind, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::AnsiColor;

use super::files::Files;
pub use super::files::write_whole;
use super::progress::Line;
use super::watchdog::{self, SharedDuty, Watchdog};
use super::{Exit, signals};
use crate::analysis::Message;
use crate::budget::{Budget, Interrupter, Stop};
use crate::mc::Watch;
use crate::report::text;
use crate::tuning::Tuning;

/// The process's output. Once it cannot be written, the work that feeds it is stopped.
#[derive(Default)]
pub struct Console {
    pub files: Files,
    pub tuning: Tuning,
    interrupter: Option<Interrupter>,
    failure: Option<std::io::Error>,
    /// The limit on memory.
    megabytes: Option<u64>,
    /// Whether the output is for people, who get colour and progress at a terminal.
    is_for_people: bool,
    /// The same, or it goes to a terminal all the same.
    is_read_by_people: bool,
    line: Option<Line>,
    duty: SharedDuty,
}

/// A fuzzer runs many commands in one process, which no watchdog or signal handler may end. Each
/// command has this long.
const FUZZING_TIMEOUT: Duration = Duration::from_millis(100);

/// The words that are coloured where they start a line.
const COLOURS: [(AnsiColor, &[&str]); 3] = [
    (
        AnsiColor::Green,
        &["valid", "reachable", "realizable", "satisfied", "accepted", "covered", "repaired"],
    ),
    (
        AnsiColor::Red,
        &[
            "falsifiable",
            "unreachable",
            "unrealizable",
            "violated",
            "rejected",
            "differs",
            "impossible",
            "error:",
        ],
    ),
    (AnsiColor::Yellow, &["unknown", "unchecked", "infeasible", "open", "warning:"]),
];

fn coloured(line: &str) -> String {
    let (word, rest) = line.split_once(' ').unwrap_or_default();
    match COLOURS.iter().find(|entry| entry.1.contains(&word)) {
        Some((colour, _)) => format!("{0}{word}{0:#} {rest}", colour.on_default().bold()),
        None => line.to_owned(),
    }
}

/// `text` without the control characters that a terminal would obey, which a name in a model or
/// a file's name may hold. JSON and XML have escaped theirs already.
fn harmless(text: &str) -> Cow<'_, str> {
    let is_control = |own: char| own < ' ' && own != '\n' && own != '\t';
    match text.contains(is_control) {
        true => text.replace(is_control, "\u{fffd}").into(),
        false => text.into(),
    }
}

fn write_now(mut stream: impl Write, text: &str) -> std::io::Result<()> {
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
}

/// Reads a time-out; 0 means none.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a number of seconds".to_owned())
}

/// The number of jobs: what was `asked` for, or else one for each core.
pub fn jobs(asked: Option<NonZeroUsize>) -> usize {
    asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
}

impl Console {
    /// Fails if there is a limit on memory that this system cannot watch.
    pub fn new(megabytes: Option<u64>, is_for_people: bool) -> Result<Console, &'static str> {
        if megabytes.is_some() && watchdog::resident_megabytes().is_none() {
            return Err(
                "`--memory` cannot be used here: the system does not tell the memory in use",
            );
        }
        let is_read_by_people = is_for_people || std::io::stdout().is_terminal();
        Ok(Console { megabytes, is_for_people, is_read_by_people, ..Console::default() })
    }

    /// The budget of this run, which ends at `timeout` or at the limit on memory.
    pub fn plain_budget(&mut self, timeout: Option<Duration>) -> Budget {
        if cfg!(fuzzing) {
            return Budget::with_timeout(FUZZING_TIMEOUT);
        }
        self.watched_budget(timeout).0
    }

    /// The same, and its watchdog if there is as yet no reason to start that.
    fn watched_budget(&mut self, timeout: Option<Duration>) -> (Budget, Option<Watchdog>) {
        let timeout = timeout.filter(|timeout| !timeout.is_zero());
        let budget =
            timeout.map_or_else(Budget::unlimited, Budget::with_timeout).tuned(self.tuning.clone());
        self.interrupter = Some(budget.interrupter());
        self.line = self.is_for_people.then(Line::on_terminal).flatten();
        let (megabytes, line, duty) = (self.megabytes, self.line.clone(), self.duty.clone());
        let files = self.files.clone();
        let watchdog = Watchdog { budget: budget.fork(None), megabytes, line, duty, files };
        if timeout.is_none() && megabytes.is_none() && self.line.is_none() {
            return (budget, Some(watchdog));
        }
        if let Err(error) = watchdog.start()
            && megabytes.is_some()
        {
            self.note(&format!("warning: the memory in use cannot be watched: {error}\n"));
        }
        (budget, None)
    }

    /// From now on the command has nothing to say of a stop that `report` does not. If it is slow
    /// to end, the watchdog calls `report` and exits with its code.
    pub fn stand_in(&self, report: impl FnOnce(Stop, &mut Console) -> Exit + Send + 'static) {
        let mut duty = self.duty.lock();
        duty.stand_in = Some(Box::new(report));
        duty.loses_nothing = true;
    }

    /// From now on the command may have results. Only if it gets stuck is `close` called, to leave
    /// the output well formed.
    pub fn close_if_stuck(&self, close: impl FnOnce(Stop, &mut Console) -> Exit + Send + 'static) {
        let mut duty = self.duty.lock();
        duty.stand_in = Some(Box::new(close));
        duty.loses_nothing = false;
    }

    /// From now on only the command itself reports.
    pub fn dismiss_stand_in(&self) {
        let mut duty = self.duty.lock();
        duty.stand_in = None;
        duty.loses_nothing = false;
    }

    /// `inner`, made to keep the line of progress up to date too.
    pub fn watch(&self, inner: Option<Arc<dyn Watch>>) -> Option<Arc<dyn Watch>> {
        match &self.line {
            Some(line) => Some(line.watching(inner)),
            None => inner,
        }
    }

    /// The budget of this run, which ends at `timeout`, at the limit on memory or on a signal.
    pub fn budget(&mut self, timeout: Option<Duration>) -> Budget {
        if cfg!(fuzzing) {
            return Budget::with_timeout(FUZZING_TIMEOUT);
        }
        signals::respect_nohup();
        let (budget, mut idle_watchdog) = self.watched_budget(timeout);
        let interrupter = budget.interrupter();
        signals::on_request(move || {
            interrupter.stop(Stop::Interrupted);
            drop(idle_watchdog.take().map(Watchdog::start));
        });
        budget
    }

    fn write<S>(&self, stream: S, text: &str) -> std::io::Result<()>
    where
        S: anstream::stream::RawStream + anstream::stream::AsLockedWrite,
    {
        let mut duty = self.duty.lock();
        duty.has_written = true;
        let write = || match self.is_for_people && AutoStream::choice(&stream) != ColorChoice::Never
        {
            true => write_now(
                AutoStream::auto(stream),
                &text.split_inclusive('\n').map(coloured).collect::<String>(),
            ),
            false => write_now(stream, text),
        };
        match &self.line {
            Some(line) => line.suspend(write),
            None => write(),
        }
    }

    /// Writes a result.
    pub fn print(&mut self, text: &str) {
        let text = if self.is_read_by_people { harmless(text) } else { text.into() };
        if self.failure.is_none()
            && let Err(error) = self.write(std::io::stdout(), &text)
        {
            self.failure = Some(error);
            self.interrupter.iter().for_each(|interrupter| interrupter.stop(Stop::Cancelled));
        }
    }

    /// Writes a diagnostic. If that fails, there is nowhere left to say so.
    pub fn note(&mut self, text: &str) {
        drop(self.write(std::io::stderr(), &harmless(text)));
    }

    /// Writes errors and warnings about an input.
    pub fn show(&mut self, messages: &[Message]) {
        self.note(&messages.iter().map(text::message).collect::<String>());
    }

    /// Says that the file or folder at `path` could not be dealt with as the `verb` says.
    pub fn cannot(&mut self, verb: &str, path: &Path, error: std::io::Error) -> Exit {
        self.note(&format!("error: cannot {verb} {}: {error}\n", path.display()));
        Exit::Failed
    }

    /// Writes a file, or says why not.
    pub fn save(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Exit> {
        self.files.write(path, contents).map_err(|error| self.cannot("write", path, error))
    }

    /// How the process ends, if the command itself ended with `exit`.
    pub fn close(mut self, exit: Exit) -> Exit {
        self.dismiss_stand_in();
        self.line.iter().for_each(Line::clear);
        match self.failure.take() {
            None => exit,
            Some(error) => {
                if error.kind() != ErrorKind::BrokenPipe {
                    self.note(&format!("error: cannot write the results: {error}\n"));
                }
                Exit::Failed
            }
        }
    }
}
