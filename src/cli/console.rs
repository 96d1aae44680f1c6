//! Standard output and error, time-outs and Ctrl-C.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use super::Exit;
use crate::budget::{Budget, Interrupter, Stop};

/// The process's output. Once it cannot be written, the work that feeds it is stopped.
#[derive(Default)]
pub struct Console {
    interrupter: Option<Interrupter>,
    failure: Option<std::io::Error>,
}

/// Reads a time-out; 0 means none.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a number of seconds".to_owned())
}

/// Writes a file whole or not at all. A pipe or a device cannot be replaced, and is just written.
pub fn write_whole(path: &Path, contents: &str) -> std::io::Result<()> {
    if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, contents);
    }
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    std::fs::write(&partial, contents)
        .and_then(|()| std::fs::rename(&partial, path))
        .inspect_err(|_| drop(std::fs::remove_file(&partial)))
}

impl Console {
    /// The budget of this run, which ends at `timeout`.
    pub fn plain_budget(&mut self, timeout: Option<Duration>) -> Budget {
        let timeout = timeout.filter(|timeout| !timeout.is_zero());
        let budget = timeout.map_or_else(Budget::unlimited, Budget::with_timeout);
        self.interrupter = Some(budget.interrupter());
        budget
    }

    /// The budget of this run, which ends at `timeout` or on Ctrl-C. A second Ctrl-C exits at once.
    pub fn budget(&mut self, timeout: Option<Duration>) -> Budget {
        let budget = self.plain_budget(timeout);
        let (interrupter, mut pressed) = (budget.interrupter(), false);
        // Without a handler, Ctrl-C still ends the process; it only loses the report.
        drop(ctrlc::set_handler(move || {
            if std::mem::replace(&mut pressed, true) {
                std::process::exit(Exit::Undecided as i32);
            }
            interrupter.stop(Stop::Interrupted);
        }));
        budget
    }

    /// Writes a result.
    pub fn print(&mut self, text: &str) {
        let mut out = std::io::stdout().lock();
        if self.failure.is_none()
            && let Err(error) = out.write_all(text.as_bytes()).and_then(|()| out.flush())
        {
            self.failure = Some(error);
            self.interrupter.iter().for_each(|interrupter| interrupter.stop(Stop::Cancelled));
        }
    }

    /// Writes a diagnostic. If that fails, there is nowhere left to say so.
    pub fn note(&mut self, text: &str) {
        drop(std::io::stderr().write_all(text.as_bytes()));
    }

    /// How the process ends, if the command itself ended with `exit`.
    pub fn close(mut self, exit: Exit) -> Exit {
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
