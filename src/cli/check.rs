//! `lustrate check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::recorder::Recording;
use super::{Console, Exit, console, input};
use crate::analysis::{CheckOptions, Finding, LoadOptions, Message, Property, Verdict};

use crate::lustre::{Dialect, RuntimeChecks};
use crate::mc::Engine;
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

/// The flags that say how to read a model.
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
    /// Save each counterexample and witness in this folder, for `simulate`
    #[arg(long, value_name = "DIR")]
    pub save_traces: Option<PathBuf>,
    /// Write evidence for every verdict in this folder, for `verify` and other SMT solvers
    #[arg(long, value_name = "DIR")]
    pub certificate: Option<PathBuf>,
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

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    if super::smv::is_smv(&arguments.reading.file) {
        return super::smv::check(arguments, console);
    }
    let Arguments { reading, modular, compositional, .. } = arguments;
    let budget = console.budget(arguments.timeout);
    let options =
        LoadOptions { modular: *modular, compositional: *compositional, ..reading.options() };
    let model = match input::load(&reading.file, &reading.include_dir, &options, &budget) {
        Ok(model) => model,
        Err(error) => {
            let (message, exit) = input::report_failure(error, console);
            if arguments.json {
                console.print(&json::report(
                    None,
                    &[message],
                    [("properties", serde_json::json!([]))],
                ));
            }
            return exit;
        }
    };
    let mut messages = model.warnings();
    console.note(&messages.iter().map(text::message).collect::<String>());
    let traces = arguments.traces != Detail::None;
    let recorder = arguments.recording.start();
    let watch = recorder.clone().map(|recorder| Arc::new(recorder) as _);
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
    let (properties, certificate) = match &arguments.certificate {
        Some(folder) => {
            let (properties, certificate) = model.certify(&options, &budget, &mut observer);
            (properties, Some((folder, certificate)))
        }
        None => (model.check(&options, &budget, &mut observer), None),
    };
    if arguments.json {
        messages.extend(
            properties.is_empty().then(|| Message::warning("there is no property to check")),
        );
        let listed = properties.iter().map(|property| json::property(property, traces)).collect();
        console.print(&json::report(Some(model.dialect()), &messages, [("properties", listed)]));
    } else {
        console.print(&text::summary(&properties, model.dialect()));
    }
    if let Some(folder) = &arguments.save_traces
        && let Err(error) = save_traces(folder, &properties)
    {
        console.note(&format!("error: cannot save the traces in {}: {error}\n", folder.display()));
        return Exit::Failed;
    }
    if let Some((folder, certificate)) = certificate
        && !super::verify::save(folder, &model, &certificate, &budget, console)
    {
        return Exit::Failed;
    }
    let failure =
        recorder.and_then(|recorder| arguments.recording.finish(&recorder, console).err());
    failure.unwrap_or_else(|| exit_code(&properties))
}

/// Writes each trace, whole or not at all, under its property's number and name.
fn save_traces(folder: &Path, properties: &[Property]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for (property, number) in properties.iter().zip(1..) {
        let Some(trace) = &property.trace else { continue };
        let words = property
            .name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let name: String =
            words.flat_map(|word| std::iter::once('-').chain(word.chars())).take(40).collect();
        let path = folder.join(format!("{number}{name}.json"));
        console::write_whole(&path, &json::saved_trace(&property.name, trace))?;
    }
    Ok(())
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
