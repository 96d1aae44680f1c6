//! `lustrate check`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::artifacts::Artifacts;
use super::recorder::Recording;
use super::{Console, Exit, console, input, smv};
use crate::analysis::monitoring::Assumption;
use crate::analysis::{
    CheckOptions, Finding, LoadError, LoadOptions, Message, Model, Property, Verdict,
    specifications,
};
use crate::budget::Budget;
use crate::lustre::{Dialect, RuntimeChecks};
use crate::mc::Engine;
use crate::report::html::Page;
use crate::report::{json, text};

impl ValueEnum for Engine {
    fn value_variants<'a>() -> &'a [Self] {
        Engine::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

/// How much of each trace to show.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Detail {
    /// No trace
    None,
    /// The streams of the main node
    Main,
    /// Those of called nodes too
    #[default]
    All,
}

// The flags that say how to read a model.
#[derive(Args, Default)]
pub struct Reading {
    /// The Lustre program, or - for standard input
    pub file: PathBuf,
    /// Analyse this node; may be repeated
    #[arg(long, value_name = "NODE")]
    pub main: Vec<String>,
    /// Whose meaning to use [default: kind2, unless the syntax is JKind's alone]
    #[arg(long)]
    pub dialect: Option<Dialect>,
    /// Also look for included files in this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    pub include_dir: Vec<PathBuf>,
    /// Refuse a `pre` that no `->` guards
    #[arg(long)]
    pub strict: bool,
    /// Check that machine arithmetic and conversions never wrap
    #[arg(long)]
    pub check_overflow: bool,
    /// Check that no divisor is zero
    #[arg(long)]
    pub check_division: bool,
    /// Check that every index is within its array
    #[arg(long)]
    pub check_bounds: bool,
}

impl Reading {
    pub fn options(&self) -> LoadOptions {
        let (overflow, division, bounds) =
            (self.check_overflow, self.check_division, self.check_bounds);
        LoadOptions {
            dialect: self.dialect,
            main: self.main.clone(),
            runtime_checks: RuntimeChecks { overflow, division, bounds },
            strict: self.strict,
            ..LoadOptions::default()
        }
    }
}

#[derive(Args, Default)]
pub struct Arguments {
    #[command(flatten)]
    pub reading: Reading,
    /// Also analyse each called node on its own
    #[arg(long)]
    pub modular: bool,
    /// Replace called nodes by their contracts, unless those prove too weak
    #[arg(long)]
    pub compositional: bool,
    /// Skip the properties, guarantees and types of called nodes
    #[arg(long)]
    pub no_subproperties: bool,
    /// Skip the checks that modes and `provided` conditions can be reached
    #[arg(long)]
    pub no_non_vacuity: bool,
    /// Run only these engines; may be repeated, or a list with commas
    #[arg(long, value_delimiter = ',')]
    pub engine: Vec<Engine>,
    /// Stop after this long, and report what is known
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    pub timeout: Option<Duration>,
    /// Run at most this many engines at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Make the inputs of each trace change as little as possible
    #[arg(long)]
    pub smooth: bool,
    /// How much of each trace to show
    #[arg(long, value_name = "DETAIL", default_value = "all")]
    pub traces: Detail,
    /// Write evidence for every verdict in this folder, for `verify` and other SMT solvers
    #[arg(long, value_name = "DIR")]
    pub certificate: Option<PathBuf>,
    #[command(flatten)]
    pub artifacts: Artifacts,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub recording: Recording,
}

impl Arguments {
    pub fn options(&self) -> CheckOptions {
        let jobs = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        CheckOptions {
            engines: if self.engine.is_empty() {
                Engine::ALL.to_vec()
            } else {
                self.engine.clone()
            },
            jobs: jobs.map_or(1, usize::from),
            subproperties: !self.no_subproperties,
            non_vacuity: !self.no_non_vacuity,
            smooth: self.smooth,
            trace_callees: self.traces == Detail::All,
            ..CheckOptions::default()
        }
    }
}

/// A loaded model, in either language.
enum Subject {
    Lustre(&'static Model),
    Smv(Box<Assumption>),
}

impl Subject {
    fn load(arguments: &Arguments, budget: &Budget) -> Result<(Self, Vec<Message>), LoadError> {
        let Arguments { reading, modular, compositional, .. } = arguments;
        if smv::is_smv(&reading.file) {
            let mut assumption = smv::load(&reading.file, &reading.include_dir, budget)?;
            let warnings = assumption.take_warnings();
            return Ok((Subject::Smv(Box::new(assumption)), warnings));
        }
        let options =
            LoadOptions { modular: *modular, compositional: *compositional, ..reading.options() };
        let model = input::load(&reading.file, &reading.include_dir, &options, budget)?;
        let warnings = model.warnings();
        Ok((Subject::Lustre(model), warnings))
    }

    fn lustre(&self) -> Option<&Model> {
        match self {
            Subject::Lustre(model) => Some(model),
            Subject::Smv(_) => None,
        }
    }
}

fn fail(arguments: &Arguments, error: LoadError, console: &mut Console) -> Exit {
    let (message, exit) = input::report_failure(error, console);
    let title = &arguments.reading.file.to_string_lossy();
    let exit = arguments.artifacts.refusal(title, &message, console).err().unwrap_or(exit);
    if arguments.json {
        console.print(&json::check_report(None, &[message], &[], false));
    }
    exit
}

pub fn run(arguments: &'static Arguments, console: &mut Console) -> Exit {
    let file = &arguments.reading.file;
    if let Some(flag) = smv::foreign_flag(arguments).filter(|_| smv::is_smv(file)) {
        console.note(&format!("error: `{flag}` does not apply to SMV models\n"));
        return Exit::Usage;
    }
    let (budget, title) = (console.budget(arguments.timeout), &file.to_string_lossy());
    console.files.protect(file);
    let loaded = input::attempt(
        console,
        |error, console| fail(arguments, error, console),
        |_| Subject::load(arguments, &budget),
    );
    let (subject, mut messages) = match loaded {
        Ok(loaded) => loaded,
        Err(exit) => return exit,
    };

    console.files.protect_sources(match &subject {
        Subject::Lustre(model) => model.sources(),
        Subject::Smv(assumption) => &assumption.model.sources,
    });
    console.note(&messages.iter().map(text::message).collect::<String>());
    let traces = arguments.traces != Detail::None;
    let recorder = arguments.recording.start();
    let watch = console.watch(recorder.clone().map(|recorder| Arc::new(recorder) as _));
    let options = CheckOptions { watch, ..arguments.options() };
    let mut observer = |finding: Finding| match finding {
        Finding::Decided(_) if arguments.json => {}
        Finding::Decided(_) => console.print(&text::finding(finding, traces)),
        _ => {
            messages.extend(match finding {
                Finding::NoRun { node, steps } => Some(Message::warning(text::no_run(node, steps))),
                Finding::NoFairRun { node } => Some(Message::warning(text::no_fair_run(node))),
                _ => None,
            });
            console.note(&text::finding(finding, traces));
        }
    };
    let (properties, certificate) = match (&subject, &arguments.certificate) {
        (Subject::Lustre(model), Some(folder)) => {
            let (properties, certificate) = model.certify(&options, &budget, &mut observer);
            (properties, Some((folder, model, certificate)))
        }
        (Subject::Lustre(model), None) => (model.check(&options, &budget, &mut observer), None),
        (Subject::Smv(assumption), _) => {
            let model = &assumption.model;
            (
                specifications::check(
                    model,
                    &model.specifications,
                    &options,
                    &budget,
                    &mut observer,
                ),
                None,
            )
        }
    };
    let dialect = subject.lustre().map(Model::dialect);
    if arguments.json {
        messages.extend(
            properties.is_empty().then(|| Message::warning("there is no property to check")),
        );
        console.print(&json::check_report(dialect, &messages, &properties, traces));
    } else {
        console.print(&match dialect {
            Some(dialect) => text::summary(&properties, dialect),
            None => text::counts(&properties) + "\n",
        });
    }
    let plain_options = arguments.options();
    let page = Page { title, messages: &messages, properties: &properties, ..Page::default() };
    let lustre = subject.lustre().map(|model| (model, &plain_options, &budget));
    if let Err(exit) = arguments.artifacts.results(page, lustre, console) {
        return exit;
    }
    if let Some((folder, model, certificate)) = certificate
        && !super::verify::save(folder, model, &certificate, &budget, console)
    {
        return Exit::Failed;
    }
    let failure =
        recorder.and_then(|recorder| arguments.recording.finish(&recorder, console).err());
    // Freeing long traces would only delay the end of the process.
    failure.unwrap_or_else(|| exit_code(Vec::leak(properties)))
}

pub fn exit_code(properties: &[Property]) -> Exit {
    let any =
        |test: fn(&Verdict) -> bool| properties.iter().any(|property| test(&property.verdict));
    if any(|verdict| matches!(verdict, Verdict::InternalError(_))) {
        Exit::Failed
    } else if any(Verdict::is_refutation) {
        Exit::Refuted
    } else if any(|verdict| matches!(verdict, Verdict::Unknown(_))) {
        Exit::Undecided
    } else {
        Exit::Holds
    }
}
