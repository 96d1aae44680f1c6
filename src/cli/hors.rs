//! `lustrate hors`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::{Console, Exit, console, input};
use crate::analysis::{LoadError, Message};
use crate::budget::{Budget, Stop};
use crate::cert::format;
use crate::hors::{self, Evidence, Fault, Mode, Outcome, Problem, Unread};
use crate::report::{self, json, text};
use crate::source::{self, Sources};

impl ValueEnum for Mode {
    fn value_variants<'a>() -> &'a [Self] {
        &[Mode::Auto, Mode::Correlated, Mode::Merged]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(report::hors::mode_name(*self).into())
    }
}

#[derive(Args)]
pub struct Arguments {
    /// The scheme and the automaton in HorSat2's format, or - for standard input
    file: PathBuf,
    /// Whether to track the arguments of a call together or each on its own
    #[arg(long, default_value = "auto")]
    mode: Mode,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// The most threads to use; this search uses one
    #[arg(long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// On success, list the type environment that proves it
    #[arg(long)]
    environment: bool,
    /// On a violation, write the counterexample to this file, for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Write the evidence for the verdict in this folder, for `verify`
    #[arg(long, value_name = "DIR")]
    certificate: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Why a problem was not loaded.
pub struct Unloaded {
    pub error: LoadError,
    /// The file was read and parsed as far as the fault.
    pub parsed: bool,
}

/// Reads a problem and its warnings, which are also shown.
pub fn load(
    path: &Path,
    budget: &Budget,
    console: &mut Console,
) -> Result<(Problem, Vec<Message>), Unloaded> {
    let text = read_text(path)?;
    parse(path, text, budget, console)
}

pub fn read_text(path: &Path) -> Result<String, Unloaded> {
    input::read(path).map(source::decode).map_err(|error| Unloaded { error, parsed: false })
}

/// The same as [`load`], for the text of a file that has been read.
pub fn parse(
    path: &Path,
    text: String,
    budget: &Budget,
    console: &mut Console,
) -> Result<(Problem, Vec<Message>), Unloaded> {
    let (mut sources, mut warnings) = (Sources::default(), Vec::new());
    let file = sources.add(path.to_string_lossy().into_owned(), text);
    let refused = |diagnostic| LoadError::Refused(Box::new(Message::new(&sources, &diagnostic)));
    let problem =
        hors::read(&sources, file, &mut warnings, budget).map_err(|unread| match unread {
            Unread::Syntax(diagnostic) => Unloaded { error: refused(diagnostic), parsed: false },
            Unread::Meaning(diagnostic) => Unloaded { error: refused(diagnostic), parsed: true },
            Unread::Stopped(stop) => Unloaded { error: LoadError::Stopped(stop), parsed: true },
        })?;
    let warnings: Vec<_> = warnings.iter().map(|warning| Message::new(&sources, warning)).collect();
    console.note(&warnings.iter().map(text::message).collect::<String>());
    Ok((problem, warnings))
}

fn refusal(message: Message) -> String {
    let result = report::hors::json_without_verdict(&message.text);
    json::report(None, &[message], [("result", result)])
}

pub fn run(arguments: &'static Arguments, console: &mut Console) -> Exit {
    let budget = console.budget(arguments.timeout);
    console.files.protect(&arguments.file);
    let mut hash = None;
    let load = |console: &mut Console| {
        let text = read_text(&arguments.file).map_err(|unloaded| unloaded.error)?;
        hash = arguments.certificate.as_ref().map(|_| format::hash([&text[..]]));
        parse(&arguments.file, text, &budget, console).map_err(|unloaded| unloaded.error)
    };
    let loaded = input::attempt(console, input::failure(arguments.json, refusal), load);
    let (problem, warnings) = match loaded {
        Ok((problem, warnings)) => (&*Box::leak(Box::new(problem)), warnings),
        Err(exit) => return exit,
    };
    // Freeing the tables of a long search takes seconds.
    let (known, unchanged) = (warnings.clone(), hash.clone());
    console.stand_in(move |stop, console| {
        let result = Err(Fault::Stopped(stop));
        conclude(arguments, (problem, &known, unchanged), result, &Budget::unlimited(), console)
    });
    let result = hors::decide(problem, arguments.mode, &budget);
    console.dismiss_stand_in();
    conclude(arguments, (problem, &warnings, hash), result, &budget, console)
}

/// Reports on a problem, which comes with its warnings and, for a certificate, its hash.
fn conclude(
    arguments: &Arguments,
    (problem, warnings, hash): (&Problem, &[Message], Option<String>),
    result: Result<Outcome, Fault>,
    budget: &Budget,
    console: &mut Console,
) -> Exit {
    let listed = result.as_ref().ok().filter(|_| arguments.environment);
    let listing = listed.and_then(|outcome| {
        let listing = report::hors::environment(problem, outcome, budget);
        listing.map_err(|stop| unlisted(stop, console)).ok()
    });
    console.print(&if arguments.json {
        let result = report::hors::json(problem, &result, listing);
        json::report(None, warnings, [("result", result)])
    } else {
        report::hors::text(problem, &result, listing)
    });
    if let Some((folder, hash)) = arguments.certificate.as_ref().zip(hash) {
        let stored = result.as_ref().ok().map(|outcome| outcome.stored(problem, hash));
        if !super::verify::save_stored(folder, stored, console) {
            return Exit::Failed;
        }
    }
    match result {
        Ok(Outcome { evidence: Evidence::Rejected(found), .. }) => match &arguments.dot {
            Some(path) if !save(path, report::hors::graphviz(problem, &found), console) => {
                Exit::Failed
            }
            _ => Exit::Refuted,
        },
        Ok(_) => Exit::Holds,
        Err(Fault::Stopped(_)) => Exit::Undecided,
        Err(Fault::Wrong(_)) => Exit::Failed,
    }
}

/// Says why the types of a success are not shown.
pub fn unlisted(stop: Stop, console: &mut Console) {
    console.note(&format!("warning: the type environment is not listed: {stop}\n"));
}

/// Writes a file, or says why not.
pub fn save(path: &Path, contents: impl AsRef<[u8]>, console: &mut Console) -> bool {
    let written = console.files.write(path, contents);
    let complain =
        |error| console.note(&format!("error: cannot write {}: {error}\n", path.display()));
    written.map_err(complain).is_ok()
}
