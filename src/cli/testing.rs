//! `lustrate tests` and `lustrate coverage`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use serde_json::Value as Json;

use super::check::Reading;
use super::{Console, Exit, artifacts, console, input, verify};
use crate::analysis::testing::{Criterion, Status, Suite, Usage};
use crate::analysis::{Certificate, CheckOptions, Inputs, LoadError, Message, Model};
use crate::budget::Budget;
use crate::report::html::Page;
use crate::report::json;
use crate::report::testing::{self, harness};
use crate::source::decode;

/// The folder of the certificate, within that of the tests.
const CERTIFICATE: &str = "certificate";

impl ValueEnum for Criterion {
    fn value_variants<'a>() -> &'a [Self] {
        Criterion::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    /// C99
    C,
}

// The flags of both commands.
#[derive(Args)]
struct Common {
    #[command(flatten)]
    reading: Reading,
    /// What the tests must cover
    #[arg(long, value_name = "CRITERION", default_value = "mcdc")]
    coverage: Criterion,
    /// Stop after this long, and report what is known
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// List the covered obligations too, each with its test and step
    #[arg(long)]
    verbose: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write a page with the coloured source, and a matrix from requirements to tests
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the coverage as an LCOV tracefile
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
}

#[derive(Args)]
pub struct Generate {
    #[command(flatten)]
    common: Common,
    /// Write the tests in this folder, in place of those of an earlier run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Add only what these tests miss; a folder stands for its CSV files
    #[arg(long, value_name = "TRACE", num_args = 1..)]
    from: Vec<PathBuf>,
    /// Also write a driver that runs the suite against a step function
    #[arg(long, value_name = "LANGUAGE")]
    harness: Option<Language>,
    /// Run at most this many engines at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct Measure {
    #[command(flatten)]
    common: Common,
    /// The tests, in any form that `simulate` reads; a folder stands for its CSV files
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// Check this certificate of `tests`, and count what it proves as infeasible
    #[arg(long, value_name = "DIR")]
    infeasible: Option<PathBuf>,
}

pub fn generate(arguments: &'static Generate, console: &mut Console) -> Exit {
    let Generate { common, out, from, .. } = arguments;
    let options = CheckOptions { jobs: console::jobs(arguments.jobs), ..CheckOptions::default() };
    common.run(from, console, |model, given, budget, console| {
        // A long search should not end in finding that its tests cannot be kept.
        std::fs::create_dir_all(out).map_err(|error| console.cannot("create", out, error))?;
        let (mut suite, certificate) = (model.tests(common.coverage, given, &options, budget))
            .map_err(|error| common.fail(error, console))?;
        save_tests(&mut suite, out, console)?;
        let folder = out.join(CERTIFICATE);
        let stored = certificate.as_ref().map(|certificate| &certificate.0);
        let mut is_whole = true;
        if stored.is_some() || folder.exists() {
            is_whole &= verify::save_stored(&folder, stored, console);
        }
        if let Some(Language::C) = arguments.harness {
            is_whole &= save_harness(&mut suite, out, console).is_ok();
        }
        Ok((suite, if is_whole { Exit::Holds } else { Exit::Failed }))
    })
}

pub fn measure(arguments: &'static Measure, console: &mut Console) -> Exit {
    let Measure { common, traces, infeasible } = arguments;
    common.run(traces, console, |model, given, budget, console| {
        let read = |folder: &PathBuf| {
            let path = folder.join(verify::FILE);
            console.files.protect(&path);
            Certificate::from_json(&decode(input::read(&path)?)).map_err(|fault| {
                LoadError::unplaced(format!("{}: {}", path.display(), fault.cause()))
            })
        };
        let suite = (infeasible.as_ref().map(read).transpose())
            .and_then(|proof| model.coverage(common.coverage, given, proof.as_ref(), budget));
        Ok((suite.map_err(|error| common.fail(error, console))?, Exit::Holds))
    })
}

impl Common {
    /// Loads the model and the `traces`, and reports the suite that `task` makes of them. The task
    /// also says whether its own files were written.
    fn run(
        &'static self,
        traces: &[PathBuf],
        console: &mut Console,
        task: impl FnOnce(&Model, &[Inputs], &Budget, &mut Console) -> Result<(Suite, Exit), Exit>,
    ) -> Exit {
        let Reading { file, include_dir, main, .. } = &self.reading;
        let misuse = match input::language(file) {
            Some(language) => Some(format!("only Lustre is tested, not {}", language.name)),
            None => (main.len() > 1).then(|| "a suite is for one node".to_owned()),
        };
        if let Some(misuse) = misuse {
            console.note(&format!("error: {misuse}\n"));
            return Exit::Usage;
        }
        let budget = console.budget(self.timeout);
        console.files.protect(file);
        let fail = |error, console: &mut Console| self.fail(error, console);
        let loaded = input::attempt(console, fail, |console| {
            traces.iter().for_each(|trace| console.files.protect(trace));
            let given = read_tests(traces, console)?;
            Ok((input::load(file, include_dir, &self.reading.options(), &budget)?, given))
        });
        let outcome = loaded.and_then(|(model, given)| {
            console.files.protect_sources(model.sources());
            console.show(&model.warnings());
            let (suite, saved) = task(model, &given, &budget, console)?;
            self.report(model, &suite, given, &budget, console)?;
            let has_fault = |own: &Status| matches!(own, Status::InternalError(_));
            Ok(match suite.count("open") {
                _ if saved != Exit::Holds => saved,
                _ if suite.obligations.iter().any(|own| has_fault(&own.status)) => Exit::Failed,
                0 => Exit::Holds,
                _ => Exit::Undecided,
            })
        });
        outcome.unwrap_or_else(|exit| exit)
    }

    /// Reports a run without results, so that no report of an earlier one remains.
    fn fail(&self, error: LoadError, console: &mut Console) -> Exit {
        let (message, exit) = input::report_failure(error, console);
        let (title, messages) = (&self.reading.file.to_string_lossy(), &[message]);
        if self.json {
            console.print(&json::report(None, messages, [("coverage", Json::Null)]));
        }
        let page = Page { title, messages, ..Page::default() };
        let lcov = artifacts::write(self.lcov.as_deref(), console, String::new);
        artifacts::write(self.html.as_deref(), console, || artifacts::rendered(page))
            .and(lcov)
            .err()
            .unwrap_or(exit)
    }

    fn report(
        &self,
        model: &Model,
        suite: &Suite,
        mut tests: Vec<Inputs>,
        budget: &Budget,
        console: &mut Console,
    ) -> Result<(), Exit> {
        console.show(&suite.warnings);
        let mut messages = [model.warnings(), suite.warnings.clone()].concat();
        console.print(&match self.json {
            true => {
                json::report(Some(model.dialect()), &messages, [("coverage", testing::json(suite))])
            }
            false => testing::text(suite, self.verbose),
        });
        let lcov = artifacts::write(self.lcov.as_deref(), console, || testing::lcov(suite));
        let html = artifacts::write(self.html.as_deref(), console, || {
            let mut measured = None;
            if suite.criterion != Criterion::Requirements {
                tests.extend(suite.tests.iter().filter(|test| test.is_new).map(|test| Inputs {
                    name: test.name.clone(),
                    contents: testing::csv(test).into(),
                    steps: None,
                }));
                match model.coverage(Criterion::Requirements, &tests, None, budget) {
                    Ok(found) => measured = Some(found),
                    Err(why) => {
                        messages.push(Message::warning(format!("there is no matrix: {why}")))
                    }
                }
            }
            let own = Some(suite).filter(|suite| suite.criterion == Criterion::Requirements);
            let page = Page {
                title: &self.reading.file.to_string_lossy(),
                sources: Some(model.sources()),
                messages: &messages,
                suite: Some(suite),
                requirements: measured.as_ref().or(own),
                ..Page::default()
            };
            artifacts::rendered(page)
        });
        lcov.and(html)
    }
}

/// The files in `folder`, in the order of their names.
fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = entries.collect::<std::io::Result<_>>()?;
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

fn read_tests(traces: &[PathBuf], console: &Console) -> Result<Vec<Inputs>, LoadError> {
    let mut files = Vec::new();
    for trace in traces {
        if !trace.is_dir() {
            files.push(trace.clone());
            continue;
        }
        let unreadable =
            |error| LoadError::unplaced(format!("cannot read {}: {error}", trace.display()));
        let is_table =
            |file: &PathBuf| file.extension().is_some_and(|own| own.eq_ignore_ascii_case("csv"));
        files.extend(files_in(trace).map_err(unreadable)?.into_iter().filter(is_table));
    }
    files.iter().for_each(|file| console.files.protect(file));
    files.iter().map(|file| input::inputs(Some(file), None)).collect()
}

/// Names and writes the new tests, and removes those of an earlier run that this one has not read.
fn save_tests(suite: &mut Suite, folder: &Path, console: &mut Console) -> Result<(), Exit> {
    let is_numbered = |file: &PathBuf| {
        let name = file.file_name().and_then(|name| name.to_str());
        let number = name.and_then(|name| name.strip_prefix("test-")?.strip_suffix(".csv"));
        number.is_some_and(|number| number.parse::<usize>().is_ok())
    };
    let mut stale = files_in(folder).map_err(|error| console.cannot("read", folder, error))?;
    stale.retain(is_numbered);
    let files = console.files.clone();
    let mut free = (1..).map(|number: usize| folder.join(format!("test-{number:03}.csv")));
    for test in suite.tests.iter_mut().filter(|test| test.is_new) {
        let path = free.find(|path| files.permit(path).is_ok()).expect("the inputs are finite");
        artifacts::write(Some(&path), console, || testing::csv(test))?;
        stale.retain(|old| *old != path);
        test.name = path.display().to_string();
    }
    for old in stale.iter().filter(|old| files.permit(old).is_ok()) {
        std::fs::remove_file(old).map_err(|error| console.cannot("remove", old, error))?;
    }
    Ok(())
}

fn save_harness(suite: &mut Suite, folder: &Path, console: &mut Console) -> Result<(), Exit> {
    let [header, driver] = ["harness.h", "harness.c"].map(|name| folder.join(name));
    let harness = harness::c(suite).map_err(|cause| {
        console.note(&format!("error: no harness is written: {cause}; see `--int-as`\n"));
        Exit::Failed
    })?;
    if suite.tests.iter().flat_map(|test| &test.columns).any(|own| own.usage == Usage::Point) {
        suite.warnings.push(Message::warning(
            "the harness does not supply imported functions; the tests' files list the values that \
             they assume",
        ));
    }
    artifacts::write(Some(&header), console, || harness.header)?;
    artifacts::write(Some(&driver), console, || harness.driver)
}
