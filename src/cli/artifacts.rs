//! The files that a run writes beside its report: the HTML page, JUnit XML and traces.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::{Console, Exit, input};
use crate::analysis::{CheckOptions, CoreOptions, Message, Model, Property};
use crate::budget::Budget;
use crate::mc::cores::Extent;
use crate::report::html::Page;
use crate::report::{json, junit, traces};

/// The time that `check --html` spends on cores, to colour the source; and again on invariants.
pub const PAGE_TIME: Duration = Duration::from_secs(3);
/// The most characters of a property's name that go into a file's name.
const LONGEST_NAME: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum TraceFormat {
    /// With every free choice, for `simulate`
    Json,
    /// For spreadsheets
    Csv,
    /// For waveform viewers
    Vcd,
}

// The flags of `check` that ask for files.
#[derive(Args, Default)]
pub struct Artifacts {
    /// Write a page with the verdicts, waveforms and the coloured source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Save each counterexample and witness in this folder
    #[arg(long, value_name = "DIR")]
    save_traces: Option<PathBuf>,
    /// The formats of saved traces; a list with commas [default: json]
    #[arg(long, value_delimiter = ',', value_name = "FORMAT", requires = "save_traces")]
    trace_format: Vec<TraceFormat>,
    /// Write the counterexamples of a BTOR2 model in its witness format
    #[arg(long, value_name = "FILE")]
    witness: Option<PathBuf>,
}

/// `page` as HTML, with the command line of this process.
pub fn rendered(page: Page) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=./,:+@".contains(c);
    let quoted = |word: std::ffi::OsString| match word.to_string_lossy() {
        word if !word.is_empty() && word.chars().all(is_plain) => word.into_owned(),
        word => format!("'{}'", word.replace('\'', "'\\''")),
    };
    let words: Vec<String> = std::env::args_os().skip(1).map(quoted).collect();
    Page { command: &format!("lustrate {}", words.join(" ")), ..page }.render()
}

/// Writes the file at `path`, if one is wanted, and says why it could not.
pub fn write(
    path: Option<&Path>,
    console: &mut Console,
    contents: impl FnOnce() -> String,
) -> Result<(), Exit> {
    let Some(path) = path else { return Ok(()) };
    // Such a file may be an input that this run has not reached, or that it got through a pipe.
    let has_extension =
        |own: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(own));
    let is_model = has_extension("lus") || input::language(path).is_some();
    if is_model && path.is_file() {
        let error = std::io::Error::other("a report must not replace a model");
        return Err(console.cannot("write", path, error));
    }
    console.save(path, contents())
}

impl Artifacts {
    pub fn saves_traces(&self) -> bool {
        self.save_traces.is_some()
    }

    pub fn shows_traces(&self) -> bool {
        self.saves_traces() || self.html.is_some() || self.junit.is_some()
    }

    pub fn has_page(&self) -> bool {
        self.html.is_some()
    }

    pub fn has_witness(&self) -> bool {
        self.witness.is_some()
    }

    /// Writes the reports on a file that was not loaded, so that none of an earlier run remains.
    pub fn refusal(
        &self,
        file: &str,
        message: &Message,
        console: &mut Console,
    ) -> Result<(), Exit> {
        let page = Page { title: file, messages: std::slice::from_ref(message), ..Page::default() };
        let junit = write(self.junit.as_deref(), console, || junit::refusal(file, message));
        write(self.html.as_deref(), console, || rendered(page)).and(junit)
    }

    /// Writes every file that is wanted for the results on `page`, even if one fails.
    pub fn results(
        &self,
        page: Page,
        lustre: Option<(&Model, &CheckOptions, &Budget)>,
        console: &mut Console,
    ) -> Result<(), Exit> {
        let junit = write(self.junit.as_deref(), console, || {
            junit::report(page.title, page.properties, page.messages)
        });
        let saved = self.save_traces(page.properties, console);
        let html = write(self.html.as_deref(), console, || {
            let Some((model, check, budget)) = lustre else { return rendered(page) };
            let options = CoreOptions {
                extent: Extent::All,
                must: true,
                check: check.clone(),
                ..CoreOptions::default()
            };
            let cores =
                model.cores(page.properties, &options, &budget.within(PAGE_TIME), &mut |_| {});
            let mut cores = cores.unwrap_or_default();
            // Nobody has asked for cores, so a search that found none has nothing to say.
            cores.retain(|found| !found.cores.is_empty());
            rendered(Page { sources: Some(model.sources()), cores: &cores, ..page })
        });
        let witnesses = page.properties.iter().filter_map(|property| property.witness.as_deref());
        let witness = write(self.witness.as_deref(), console, || witnesses.collect());
        junit.and(saved).and(html).and(witness)
    }

    /// Writes each trace under its property's number and name.
    fn save_traces(&self, properties: &[Property], console: &mut Console) -> Result<(), Exit> {
        let Some(folder) = &self.save_traces else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|error| console.cannot("create", folder, error))?;
        let formats = if self.trace_format.is_empty() {
            &[TraceFormat::Json][..]
        } else {
            &self.trace_format
        };
        for (property, number) in properties.iter().zip(1..) {
            let Some(trace) = &property.trace else { continue };
            let words = property.name.split(|c: char| !c.is_ascii_alphanumeric());
            let words = words.filter(|word| !word.is_empty());
            let name: String = words
                .flat_map(|word| std::iter::once('-').chain(word.chars()))
                .take(LONGEST_NAME)
                .collect();
            for format in formats {
                let (extension, contents) = match format {
                    TraceFormat::Json => ("json", json::saved_trace(&property.name, trace)),
                    TraceFormat::Csv => ("csv", traces::csv(trace)),
                    TraceFormat::Vcd => ("vcd", traces::vcd(trace)),
                };
                write(Some(&folder.join(format!("{number}{name}.{extension}"))), console, || {
                    contents
                })?;
            }
        }
        Ok(())
    }
}
