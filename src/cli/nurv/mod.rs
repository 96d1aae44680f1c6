//! `lustrate nurv`: NuRV's command line and shell.
//!
//! A script stops at its first error. At the prompt, an error ends only its line.

mod arguments;
mod checks;
mod monitors;
mod nusmv;
mod session;
mod states;
mod words;

pub use arguments::Arguments;
pub use nusmv::run_nusmv;

use std::collections::VecDeque;
use std::io::IsTerminal;
use std::path::Path;
use std::process::Command;

use super::feed::Feed;
use super::{Console, Exit, input};
use crate::analysis::LoadError;
use crate::source::decode;
use arguments::Syntax;
use session::Session;

const USAGE: &str =
    "usage: nurv [-int] [-source SCRIPT] [-i ORDER_FILE] [-allow-shell] [-quiet] [-cpp] [MODEL]\n";
const DEEPEST_SOURCE: usize = 64;

/// Why a command did not end normally.
enum Interruption {
    Quit,
    /// What is wrong with the command itself.
    Wrong(String),
    /// What is wrong with something that it read.
    Input(LoadError),
    /// The user has been told.
    Reported,
}

impl<T: Into<String>> From<T> for Interruption {
    fn from(text: T) -> Self {
        Interruption::Wrong(text.into())
    }
}

impl From<LoadError> for Interruption {
    fn from(error: LoadError) -> Self {
        Interruption::Input(error)
    }
}

type Outcome<T = ()> = Result<T, Interruption>;

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let mut session = Session::new(console.plain_budget(None), console);
    let syntax = Syntax { usage: USAGE, switches: &["-quiet", "-cpp"], with_value: &[] };
    let given = match arguments.read(&syntax, &mut session) {
        Ok(given) => given,
        Err(exit) => return exit,
    };
    let script = given.script();
    let is_interactive = given.has("-int");
    let outcome = match script {
        Some(script) => session.source(script),
        None if is_interactive || session.input_file.is_none() => Ok(()),
        // As NuRV does without a shell: check what the model states.
        None => session.line(
            "go; check_ctlspec; check_compute; check_ltlspec; check_pslspec; check_invar; quit",
        ),
    };
    conclude(&mut session, outcome, script.is_none() || is_interactive)
}

/// Ends a run whose script or batch had this `outcome`, perhaps after a conversation.
fn conclude(session: &mut Session, outcome: Outcome, converses: bool) -> Exit {
    match outcome {
        Ok(()) if converses => session.converse(),
        Ok(()) | Err(Interruption::Quit) => Exit::Holds,
        Err(error) => {
            session.report(error, "");
            Exit::Failed
        }
    }
}

impl Session<'_> {
    fn report(&mut self, error: Interruption, place: &str) {
        match error {
            Interruption::Wrong(text) => self.console.note(&format!("{place}error: {text}\n")),
            Interruption::Input(error) => {
                input::report_failure(error, self.console);
                if !place.is_empty() {
                    self.console.note(&format!("{place}the command failed\n"));
                }
            }
            Interruption::Quit | Interruption::Reported => {}
        }
    }

    fn source(&mut self, path: &str) -> Outcome {
        if self.depth >= DEEPEST_SOURCE {
            return Err("scripts are nested more than 64 deep".into());
        }
        self.console.files.protect(path);
        let text = decode(input::read(Path::new(path))?);
        let mut command = String::new();
        for (line, number) in text.lines().chain([""]).zip(1..) {
            command += line.strip_suffix('\\').unwrap_or(line);
            if !line.ends_with('\\') {
                self.depth += 1;
                let outcome = self.line(&std::mem::take(&mut command));
                self.depth -= 1;
                outcome.map_err(|error| {
                    let passed = if matches!(error, Interruption::Quit) {
                        Interruption::Quit
                    } else {
                        Interruption::Reported
                    };
                    self.report(error, &format!("{path}:{number}: "));
                    passed
                })?;
            }
        }
        Ok(())
    }

    /// Reads commands from standard input.
    fn converse(&mut self) -> Exit {
        let (is_terminal, mut lines) = (std::io::stdin().is_terminal(), VecDeque::<String>::new());
        let (feed, mut exit) = (Feed::open(Path::new("-")), Exit::Holds);
        loop {
            if is_terminal && lines.is_empty() {
                self.console.print(if self.style.is_nusmv { "NuSMV > " } else { "NuRV > " });
            }
            let Some(line) = lines.pop_front() else {
                match feed
                    .as_ref()
                    .map_err(LoadError::clone)
                    .and_then(|feed| feed.next(&self.budget))
                {
                    Ok(Some(piece)) => lines.extend(piece.lines().map(str::to_owned)),
                    Ok(None) => return exit,
                    Err(error) => return input::report_failure(error, self.console).1,
                }
                continue;
            };
            match self.line(&line) {
                Ok(()) => {}
                Err(Interruption::Quit) => return exit,
                Err(error) => {
                    self.report(error, "");
                    exit = if is_terminal { exit } else { Exit::Failed };
                }
            }
        }
    }

    fn line(&mut self, line: &str) -> Outcome {
        if let Some(command) = line.trim_start().strip_prefix('!') {
            return self.shell(command);
        }
        for command in words::commands(line)? {
            let outcome = self.execute(&command[0], &command[1..]);
            self.show_warnings();
            outcome?;
        }
        Ok(())
    }

    fn shell(&mut self, command: &str) -> Outcome {
        if !self.allows_shell {
            let command = command.escape_debug();
            self.console
                .note(&format!("warning: `!{command}` was not run; `-allow-shell` permits it\n"));
            return Ok(());
        }
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        match Command::new(shell).args([flag, command]).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(format!("the shell command ended with {status}").into()),
            Err(error) => Err(format!("cannot start a shell: {error}").into()),
        }
    }
}
