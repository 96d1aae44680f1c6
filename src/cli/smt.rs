//! `lustrate smt`, and `lustrate z3`, which is the same under some of Z3's flags.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::foreign::Words;
use super::stream::Stream;
use super::{Console, Exit, console, horn, input};
use crate::analysis::LoadError;
use crate::budget::{Budget, Stop};
use crate::horn::is_horn;
use crate::smtlib::Interpreter;
use crate::source::decode;

/// Kind 2 reads the number to see which commands it may use.
const Z3_VERSION: &str = concat!("Z3 version 4.13.0 (lustrate ", env!("CARGO_PKG_VERSION"), ")\n");
const Z3_USAGE: &str = "Usage: z3 [-smt2] [-T:SECONDS] [-st] [-in | FILE]\n       z3 -version\n";

#[derive(Args, Default)]
pub struct Arguments {
    /// The script [default: standard input, where each command is answered at once]
    file: Option<PathBuf>,
    /// Stop after this long; the running check answers unknown
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Give up on each command after this much counted work, the same on every machine
    #[arg(long, value_name = "UNITS")]
    work: Option<u64>,
    /// Print the solver's counters on standard error
    #[arg(long)]
    stats: bool,
}

struct Run<'a> {
    interpreter: Interpreter,
    budget: Budget,
    work: u64,
    console: &'a mut Console,
    /// The script so far, until it shows its logic; and the session that answers it, if that is `HORN`.
    opening: Option<String>,
    horn: Option<horn::Session>,
    /// Why the rest of the script was not run.
    stop: Option<Stop>,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let file = arguments.file.as_deref().filter(|&path| path != Path::new("-"));
    let mut run = Run {
        interpreter: if file.is_some() { Interpreter::for_batch() } else { Interpreter::default() },
        // Every response is written at once, so Ctrl-C needs no handler to save them.
        budget: console.plain_budget(arguments.timeout),
        work: arguments.work.unwrap_or(u64::MAX),
        console,
        opening: Some(String::new()),
        horn: None,
        stop: None,
    };
    run.console.stand_in(cut_short);
    let read = match file {
        Some(path) => input::read(path).map(|bytes| _ = run.answer(&decode(bytes), true)),
        None => run
            .converse()
            .map_err(|error| LoadError::unplaced(format!("cannot read standard input: {error}"))),
    };
    let Run { interpreter, stop, horn, .. } = run;
    console.dismiss_stand_in();
    if arguments.stats {
        let counters = interpreter.statistics().counters();
        console.note(&counters.map(|(name, count)| format!("{name:12}{count:>12}\n")).concat());
    }
    let exit = match read {
        Err(error) => input::report_failure(error, console).1,
        Ok(()) if horn.is_some() => horn.and_then(|session| session.exit).unwrap_or(Exit::Holds),
        Ok(()) if interpreter.has_refused() => Exit::Refused,
        Ok(()) if interpreter.has_given_up() => Exit::Undecided,
        Ok(()) => stop.map_or(Exit::Holds, |stop| cut_short(stop, console)),
    };
    // The process is about to end, and freeing a large solver piece by piece would delay that.
    std::mem::forget(interpreter);
    exit
}

pub fn run_as_z3(Words { words }: &Words, console: &mut Console) -> Exit {
    let mut arguments = Arguments::default();
    for word in words {
        let text = word.to_string_lossy();
        let timeout = text.strip_prefix("-T:").and_then(|seconds| console::seconds(seconds).ok());
        match &*text {
            "-version" | "--version" => {
                console.print(Z3_VERSION);
                return Exit::Holds;
            }
            "-h" | "--help" => {
                console.print(Z3_USAGE);
                return Exit::Holds;
            }
            "-smt2" => {}
            "-st" => arguments.stats = true,
            "-in" if arguments.file.is_none() => arguments.file = Some("-".into()),
            _ if timeout.is_some() => arguments.timeout = timeout,
            _ if arguments.file.is_none() && !text.starts_with('-') => {
                arguments.file = Some(word.into())
            }
            _ => {
                console.note(&format!("error: unexpected argument `{text}`\n{Z3_USAGE}"));
                return Exit::Usage;
            }
        }
    }
    run(&arguments, console)
}

fn cut_short(stop: Stop, console: &mut Console) -> Exit {
    console.note(&format!("error: stopped before the end of the script: {stop}\n"));
    Exit::Undecided
}

fn give_up_check(_: Stop, console: &mut Console) -> Exit {
    console.print("unknown\n");
    Exit::Undecided
}

impl Run<'_> {
    /// Answers the commands that `text` completes, and says whether the script goes on.
    fn answer(&mut self, text: &str, at_end: bool) -> bool {
        let opening = self.opening.take().map(|earlier| earlier + text);
        match opening.as_deref().map(is_horn) {
            Some(None) => self.opening = opening.clone(),
            Some(Some(true)) => self.horn = Some(horn::Session::default()),
            _ => {}
        }
        let Run { interpreter, budget, console, .. } = self;
        if let Some(session) = &mut self.horn {
            console.dismiss_stand_in();
            return session.answer(opening.as_deref().unwrap_or(text), at_end, budget, console);
        }
        interpreter.feed(text);
        let mut response = String::new();
        loop {
            let before_check = || console.stand_in(give_up_check);
            let step = || Ok(interpreter.step(at_end, budget, &mut response, before_check));
            if budget.limited(self.work, step) != Ok(Some(true)) {
                break;
            }
            if !response.is_empty() {
                console.dismiss_stand_in();
                console.print(&std::mem::take(&mut response));
            }
            if !interpreter.has_exited()
                && let Err(stop) = budget.spend(100)
            {
                self.stop = Some(stop);
                return false;
            }
            console.stand_in(cut_short);
        }
        !at_end && !interpreter.has_exited()
    }

    /// Answers standard input as it arrives.
    fn converse(&mut self) -> std::io::Result<()> {
        let mut stream = Stream::open(std::io::stdin().lock())?;
        while let Some(text) = stream.next()? {
            if !self.answer(&text, false) {
                return Ok(());
            }
        }
        self.answer("", true);
        Ok(())
    }
}
