//! What `realize`, `cores` and `cuts` share: their common flags, loading, and the end of a report.

mod realize;
mod removal;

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
use crate::report::html::Page;
use crate::report::{json, text};

// The flags of all three commands.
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
        let (title, sources) =
            (&self.common.reading.file.to_string_lossy(), model.map(Model::sources));
        let page = Page { title, sources, messages: &self.messages, ..page };
        artifacts::write(self.common.html.as_deref(), self.console, || page.render())
            .err()
            .unwrap_or(Exit::Holds)
    }

    /// Prints text, unless JSON is wanted.
    fn tell(&mut self, text: impl FnOnce() -> String) {
        if !self.common.json {
            self.console.print(&text());
        }
    }
}

/// Loads the model and runs `analysis`, which gives the exit code and the members `keys` of the
/// JSON report.
fn run<const N: usize>(
    (common, options): (&Common, LoadOptions),
    keys: [&str; N],
    console: &mut Console,
    analysis: impl FnOnce(&Model, &Budget, &mut Session) -> Result<(Exit, [Json; N]), LoadError>,
) -> Exit {
    let (budget, Reading { file, include_dir, .. }) =
        (console.budget(common.timeout), &common.reading);
    let (mut session, mut dialect) = (Session { console, common, messages: Vec::new() }, None);
    let outcome = input::load(file, include_dir, &options, &budget).and_then(|model| {
        model.warnings().into_iter().for_each(|warning| session.warn(warning));
        dialect = Some(model.dialect());
        analysis(&model, &budget, &mut session)
    });
    let (exit, mut results) = outcome.unwrap_or_else(|error| {
        let (message, exit) = input::report_failure(error, session.console);
        session.messages.push(message);
        let exit =
            if session.publish(None, Page::default()) == Exit::Holds { exit } else { Exit::Failed };
        (exit, keys.map(|_| Json::Array(Vec::new())))
    });
    if common.json {
        let members: [_; N] = std::array::from_fn(|at| (keys[at], results[at].take()));
        session.console.print(&json::report(dialect, &session.messages, members));
    }
    exit
}

/// The exit code that says most.
pub fn gravest(exits: impl IntoIterator<Item = Exit>) -> Exit {
    let order = [Exit::Holds, Exit::Undecided, Exit::Refuted, Exit::Failed];
    let rank = |exit: &Exit| order.iter().position(|other| other == exit);
    exits.into_iter().max_by_key(rank).unwrap_or(Exit::Holds)
}
