//! `lustrate hors`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::{Console, Exit, console, input};
use crate::analysis::schemes::{Question, Unloaded};
use crate::analysis::{LoadError, Message};
use crate::budget::{Budget, Stop};
use crate::higher_order::{Decision, Mode, Options, Program, Verdict};
use crate::report::{self, json};

impl ValueEnum for Mode {
    fn value_variants<'a>() -> &'a [Self] {
        &[Mode::Auto, Mode::Correlated, Mode::Merged, Mode::Bounded, Mode::Game]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(report::hors::mode_name(*self).into())
    }
}

#[derive(Args)]
pub struct Arguments {
    /// A scheme with its automaton, or a formula in the format %HES, or - for standard input
    file: PathBuf,
    /// Which search to run on a scheme
    #[arg(long, default_value = "auto")]
    mode: Mode,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// The most threads to use; a scheme uses one
    #[arg(long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// On success, list the types or the strategy that prove it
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

/// Reads a program, and shows its warnings.
pub fn load(
    path: &Path,
    is_certified: bool,
    budget: &Budget,
    console: &mut Console,
) -> Result<Program, Unloaded> {
    let contents = input::read(path).map_err(|error| Unloaded { error, parsed: false })?;
    let program = Program::read(&path.to_string_lossy(), contents, is_certified, budget)?;
    console.show(program.warnings());
    Ok(program)
}

fn refusal(message: Message) -> String {
    let result = report::hors::json_without_verdict(&message.text);
    json::report(None, &[message], [("result", result)])
}

pub fn run(arguments: &'static Arguments, console: &mut Console) -> Exit {
    let budget = console.budget(arguments.timeout);
    console.files.protect(&arguments.file);
    let load = |console: &mut Console| {
        let loaded = load(&arguments.file, arguments.certificate.is_some(), &budget, console);
        let program = loaded.map_err(|unloaded| unloaded.error)?;
        let has_scheme_flag = arguments.mode != Mode::Auto || arguments.dot.is_some();
        if has_scheme_flag && matches!(program.question, Question::Formula(..)) {
            return Err(LoadError::unplaced("`--mode` and `--dot` do not apply to `%HES`"));
        }
        Ok(program)
    };
    let program = match input::attempt(console, input::failure(arguments.json, refusal), load) {
        Ok(program) => &*Box::leak(Box::new(program)),
        Err(exit) => return exit,
    };
    // Freeing the tables of a long search takes seconds.
    console.stand_in(move |stop, console| {
        conclude(arguments, program, &program.undecided(stop), &Budget::unlimited(), console)
    });
    let options = Options { mode: arguments.mode, jobs: console::jobs(arguments.jobs) };
    let decision = &*Box::leak(Box::new(program.decide(&options, &budget)));
    console.dismiss_stand_in();
    conclude(arguments, program, decision, &budget, console)
}

fn conclude(
    arguments: &Arguments,
    program: &Program,
    decision: &Decision,
    budget: &Budget,
    console: &mut Console,
) -> Exit {
    // Types that refute stand in for a counterexample, so they are always shown.
    let is_listed = arguments.environment || decision.verdict() == Verdict::Fails;
    let listing = is_listed.then(|| decision.listing(budget)).flatten();
    let listing = listing.and_then(|own| own.map_err(|stop| unlisted(stop, console)).ok());
    console.print(&if arguments.json {
        json::report(None, program.warnings(), [("result", decision.json(listing))])
    } else {
        decision.text(listing)
    });
    if let Some(folder) = &arguments.certificate
        && !super::verify::save_text(folder, decision.certificate(), console)
    {
        return Exit::Failed;
    }
    if let Some(path) = &arguments.dot
        && let Some(graph) = decision.graphviz()
        && console.save(path, graph).is_err()
    {
        return Exit::Failed;
    }
    match decision.verdict() {
        Verdict::Holds => Exit::Holds,
        Verdict::Fails => Exit::Refuted,
        Verdict::Unknown(_) => Exit::Undecided,
        Verdict::InternalError(_) => Exit::Failed,
    }
}

/// Says why the types of a success are not shown.
pub fn unlisted(stop: Stop, console: &mut Console) {
    console.note(&format!("warning: the type environment is not listed: {stop}\n"));
}
