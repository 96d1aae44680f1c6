//! `lustrate verify`: reads a certificate and its model, and reports what is accepted.

mod folder;
mod pinned;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use self::folder::write_scripts;
pub use self::folder::{save, save_stored, save_text};
use self::pinned::Pinned;
use super::{Console, Exit, console, horn, hors, input};
use crate::analysis::front::{FrontEnd, Lustre};
use crate::analysis::{self, certificate};
use crate::analysis::{Certificate, LoadError, LoadOptions, Verification};
use crate::budget::Budget;
use crate::cert::Fault;
use crate::cert::format::{self, Header};
use crate::report::verification as report;
use crate::source::decode;

pub const FILE: &str = "certificate.json";

#[derive(Args)]
pub struct Arguments {
    /// The folder that --certificate wrote
    folder: PathBuf,
    /// The model, or - for standard input
    file: PathBuf,
    /// Also look for included files in this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    #[command(flatten)]
    pinned: Pinned,
    /// Also rebuild the SMT-LIB scripts from the model, into this folder
    #[arg(long, value_name = "DIR")]
    scripts: Option<PathBuf>,
    /// Stop after this long; what is left is unchecked
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let budget = console.budget(arguments.timeout);
    let outcome =
        input::attempt(console, input::failure(arguments.json, report::refusal), |console| {
            verify(arguments, &budget, console)
        });
    let outcome = match outcome {
        Ok(outcome) => outcome,
        Err(exit) => return exit,
    };
    console.print(&if arguments.json { report::json(&outcome) } else { report::text(&outcome) });
    match outcome.and_then(|verification| verification.overall()) {
        Ok(()) => Exit::Holds,
        Err(Fault::Rejected(_)) => Exit::Refuted,
        Err(Fault::Unchecked(_)) => Exit::Undecided,
    }
}

fn verify(
    arguments: &Arguments,
    budget: &Budget,
    console: &mut Console,
) -> Result<Result<Verification, Fault>, LoadError> {
    let text = decode(input::read(&arguments.folder.join(FILE))?);
    if format::parse::<Header>(&text).is_ok_and(|header| header.command == "hors") {
        if let Err(fault) = arguments.pinned.require_none() {
            return Ok(Err(fault));
        }
        let program =
            hors::load(&arguments.file, true, budget, console).map_err(|own| own.error)?;
        return Ok(program.verify(&text, budget));
    }
    if format::parse::<Header>(&text).is_ok_and(|header| header.command == "horn") {
        let source = horn::load(&arguments.file, budget)?;
        console.dismiss_stand_in();
        let stored =
            arguments.pinned.require_none().and(format::parse::<analysis::horn::Stored>(&text));
        return Ok(stored.and_then(|stored| stored.verify(&source, budget)));
    }
    let certificate = match Certificate::from_json(&text) {
        Ok(certificate) => certificate,
        Err(fault) => return Ok(Err(fault)),
    };
    let Arguments { file, include_dir, .. } = arguments;
    let mut verify = |front: &dyn FrontEnd| {
        console.dismiss_stand_in();
        if let Some(folder) = &arguments.scripts {
            let written = write_scripts(folder, front, &certificate, budget, console);
            written.map_err(|error| {
                LoadError::unplaced(format!("cannot write in {}: {error}", folder.display()))
            })?;
        }
        Ok::<_, LoadError>(certificate::verify(front, &certificate, budget))
    };
    if let Some(language) = input::language(file) {
        let verification = verify(&input::load_problem(language, file, include_dir, budget)?)?;
        let reading = verification.iter().flat_map(|found| &found.reading).next();
        return Ok(reading.map_or(Ok(()), |own| arguments.pinned.require(own)).and(verification));
    }
    let options = certificate.load_options();
    let contents = input::read(file)?;
    let load = |options: &LoadOptions| {
        input::load_contents(file, contents.clone(), include_dir, options, budget)
    };
    let verification = verify(&Lustre::new(load(&options)?))?;
    let Some(reading) = verification.iter().flat_map(|found| &found.reading).next() else {
        return Ok(verification);
    };
    let mut pinned = arguments.pinned.clone();
    if pinned.exact_reading && pinned.dialect.is_none() {
        pinned.dialect = Some(load(&LoadOptions { dialect: None, ..options })?.dialect());
    }
    Ok(pinned.require(reading).and(verification))
}
