//! `lustrate horn`, Horn clauses in `smt`, and their certificates.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::{Console, Exit, console, input, verify};
use crate::analysis::horn::{self, Decision, Stored, Verdict};
use crate::analysis::{CheckOptions, LoadError, Message};
use crate::budget::Budget;
use crate::guard::Failure;
use crate::horn::{Clauses, Request};
use crate::report::json;

#[derive(Args)]
pub struct Arguments {
    /// The clauses, in the format of CHC-COMP, or - for standard input
    file: PathBuf,
    /// After sat, print a definition of each predicate
    #[arg(long)]
    model: bool,
    /// Stop after this long, and answer unknown
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Run at most this many engines at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write the model or the derivation in this folder, for `verify`
    #[arg(long, value_name = "DIR")]
    certificate: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn options(jobs: Option<NonZeroUsize>) -> CheckOptions {
    CheckOptions { jobs: console::jobs(jobs), ..CheckOptions::default() }
}

fn refusal(message: Message) -> String {
    json::report(None, &[message], [("verdict", "unknown".into())])
}

pub fn load(file: &Path, budget: &Budget) -> Result<horn::Source, LoadError> {
    horn::Source::read(&file.to_string_lossy(), input::read(file)?, budget)
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    console.files.protect(&arguments.file);
    let budget = console.budget(arguments.timeout);
    let source = match input::attempt(console, input::failure(arguments.json, refusal), |_| {
        load(&arguments.file, &budget)
    }) {
        Ok(source) => source,
        Err(exit) => return exit,
    };
    let wants_model = arguments.model || arguments.certificate.is_some();
    let decision = horn::decide(&source.clauses, wants_model, &options(arguments.jobs), &budget);
    let Decision { verdict, reason, model, derivation } = &decision;
    if arguments.json {
        let steps = derivation.as_ref().and_then(|steps| serde_json::to_value(steps).ok());
        let results = [
            ("verdict", verdict.name().into()),
            ("reason", reason.clone().into()),
            ("model", model.clone().into()),
            ("derivation", steps.into()),
        ];
        console.print(&json::report(None, &[], results));
    } else {
        console.print(&format!("{}\n", verdict.name()));
        model
            .iter()
            .filter(|_| arguments.model)
            .for_each(|model| console.print(&format!("(\n{model})\n")));
        reason.iter().for_each(|reason| console.note(&format!("note: {reason}\n")));
    }
    if let Some(folder) = &arguments.certificate
        && !verify::save_stored(folder, Stored::of(&source, &decision), console)
    {
        return Exit::Failed;
    }
    match verdict {
        Verdict::Sat => Exit::Holds,
        Verdict::Unsat => Exit::Refuted,
        Verdict::Unknown => Exit::Undecided,
        Verdict::InternalError => Exit::Failed,
    }
}

/// A script in the logic `HORN`, as `smt` answers it. It ends at its first error.
#[derive(Default)]
pub struct Session {
    clauses: Clauses,
    /// The number of clauses when they were last found satisfiable.
    satisfiable: Option<usize>,
    pub exit: Option<Exit>,
}

impl Session {
    /// Answers the commands that `text` completes, and says whether the script goes on.
    pub fn answer(
        &mut self,
        text: &str,
        at_end: bool,
        budget: &Budget,
        console: &mut Console,
    ) -> bool {
        self.clauses.feed(text);
        loop {
            let request = match self.clauses.advance(at_end, budget) {
                Ok(None) => return !at_end,
                Ok(Some(Request::Exit)) => return false,
                Ok(Some(request)) => request,
                Err(Failure::Refused(error)) => {
                    let (line, column) =
                        self.clauses.locate(error.span.map_or(0, |span| span.start as usize));
                    self.complain(
                        &format!("line {line} column {column}: {}", error.message),
                        console,
                    );
                    return false;
                }
                Err(_) => {
                    self.exit = Some(Exit::Undecided);
                    return false;
                }
            };
            let count = Some(self.clauses.clauses.len());
            if request == Request::GetModel && self.satisfiable != count {
                self.complain("there is no model", console);
                continue;
            }
            let decision =
                horn::decide(&self.clauses, request == Request::GetModel, &options(None), budget);
            self.satisfiable = count.filter(|_| decision.verdict == Verdict::Sat);
            match (request, decision) {
                (Request::GetModel, Decision { model: Some(model), .. }) => {
                    console.print(&format!("(\n{model})\n"))
                }
                (Request::GetModel, _) => self.complain("no model was found in time", console),
                (_, Decision { verdict, .. }) => {
                    console.print(&format!("{}\n", verdict.name()));
                    self.exit =
                        self.exit.or((verdict.name() == "unknown").then_some(Exit::Undecided));
                }
            }
        }
    }

    fn complain(&mut self, cause: &str, console: &mut Console) {
        console.print(&format!("(error \"{}\")\n", cause.replace('"', "\"\"")));
        self.exit = Some(Exit::Refused);
    }
}
