//! What `realize`, `cores`, `cuts` and `assume` share: their common flags, loading, and the end of a
//! report.

mod assume;
mod languages;
mod realize;
mod removal;

pub use assume::{Assume, assume};
pub use realize::{Realize, realize};
pub use removal::{FindCores, FindCuts, cores, cuts};

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::Value as Json;

use super::check::Reading;
use super::{Console, Exit, artifacts, console, input};
use crate::analysis::{LoadError, LoadOptions, Message, Model};
use crate::budget::Budget;
use crate::lustre::Dialect;
use crate::report::html::Page;
use crate::report::{json, text};
use crate::source::Sources;
use languages::Explained;

// The flags of all these commands.
#[derive(Args)]
struct Common {
    #[command(flatten)]
    reading: Reading,
    /// Stop after this long, and report what is known
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Run at most this many engines at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write a page with the results, waveforms and the coloured source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// One run of a command: its model, and the messages so far.
struct Session<'a> {
    console: &'a mut Console,
    common: &'a Common,
    messages: Vec<Message>,
}

impl Session<'_> {
    fn warn(&mut self, message: Message) {
        self.console.note(&text::message(&message));
        self.messages.push(message);
    }

    /// Writes `page` with the messages so far, if it is wanted, and says how that went.
    fn publish(&mut self, model: Option<&Model>, page: Page) -> Exit {
        self.publish_with(model.map(Model::sources), page)
    }

    fn publish_with(&mut self, sources: Option<&Sources>, page: Page) -> Exit {
        let title = &self.common.reading.file.to_string_lossy();
        let page = Page { title, sources, messages: &self.messages, ..page };
        artifacts::write(self.common.html.as_deref(), self.console, || artifacts::rendered(page))
            .err()
            .unwrap_or(Exit::Holds)
    }

    /// Prints the JSON report, if it is wanted.
    fn conclude<const N: usize>(
        &mut self,
        dialect: Option<Dialect>,
        keys: [&str; N],
        mut results: [Json; N],
    ) {
        if self.common.json {
            let members: [_; N] = std::array::from_fn(|at| (keys[at], results[at].take()));
            self.console.print(&json::report(dialect, &self.messages, members));
        }
    }

    /// Reports a run that has no results.
    fn fail<const N: usize>(
        &mut self,
        dialect: Option<Dialect>,
        keys: [&str; N],
        error: LoadError,
    ) -> Exit {
        let (message, exit) = input::report_failure(error, self.console);
        self.messages.push(message);
        let published = self.publish(None, Page::default());
        self.conclude(dialect, keys, keys.map(|_| Json::Array(Vec::new())));
        if published == Exit::Holds { exit } else { Exit::Failed }
    }

    /// Prints text, unless JSON is wanted.
    fn tell(&mut self, text: impl FnOnce() -> String) {
        if !self.common.json {
            self.console.print(&text());
        }
    }
}

/// Loads a Lustre model and runs `analysis` on it, as [`run_loaded`] does.
fn run<const N: usize>(
    (common, options): (&'static Common, LoadOptions),
    keys: [&'static str; N],
    console: &mut Console,
    analysis: impl FnOnce(&Model, &Budget, &mut Session) -> Result<(Exit, [Json; N]), LoadError>,
) -> Exit {
    let Reading { file, include_dir, .. } = &common.reading;
    let load =
        |budget: &Budget| input::load(file, include_dir, &options, budget).map(Explained::Lustre);
    run_loaded(common, load, keys, console, |model, budget, session| {
        analysis(model.lustre().expect("it has been loaded as Lustre"), budget, session)
    })
}

/// Loads the model and runs `analysis`, which gives the exit code and the members `keys` of the
/// JSON report.
fn run_loaded<const N: usize>(
    common: &'static Common,
    load: impl FnOnce(&Budget) -> Result<Explained, LoadError>,
    keys: [&'static str; N],
    console: &mut Console,
    analysis: impl FnOnce(Explained, &Budget, &mut Session) -> Result<(Exit, [Json; N]), LoadError>,
) -> Exit {
    let (budget, file) = (console.budget(common.timeout), &common.reading.file);
    console.files.protect(file);
    let fail = move |error, console: &mut Console| {
        Session { console, common, messages: Vec::new() }.fail(None, keys, error)
    };
    let loaded = input::attempt(console, fail, |_| load(&budget));
    let model = match loaded {
        Ok(model) => model,
        Err(exit) => return exit,
    };
    console.files.protect_sources(model.sources());
    let mut session = Session { console, common, messages: Vec::new() };
    model.warnings().into_iter().for_each(|warning| session.warn(warning));
    let dialect = model.lustre().map(Model::dialect);
    match analysis(model, &budget, &mut session) {
        Ok((exit, results)) => {
            session.conclude(dialect, keys, results);
            exit
        }
        Err(error) => session.fail(dialect, keys, error),
    }
}

/// The exit code that says most.
pub fn gravest(exits: impl IntoIterator<Item = Exit>) -> Exit {
    let order = [Exit::Holds, Exit::Undecided, Exit::Refuted, Exit::Failed];
    let rank = |exit: &Exit| order.iter().position(|other| other == exit);
    exits.into_iter().max_by_key(rank).unwrap_or(Exit::Holds)
}
