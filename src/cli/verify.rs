//! `lustrate verify`: reads a certificate and its model, and reports what is accepted.

mod folder;
mod pinned;
mod self_test;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use self::folder::write_scripts;
pub use self::folder::{save, save_stored, save_text};
use self::pinned::Pinned;
use super::{Console, Exit, console, horn, hors, input, smv};
use crate::analysis::certificate::{Request, Source};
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
    #[arg(required = true)]
    folder: Option<PathBuf>,
    /// The model, or - for standard input
    #[arg(required = true)]
    file: Option<PathBuf>,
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
    /// Run the checker's own cases, which it must accept and reject, and nothing else
    #[arg(long, exclusive = true)]
    self_test: bool,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let (Some(folder), Some(file), false) =
        (&arguments.folder, &arguments.file, arguments.self_test)
    else {
        return self_test::run(console);
    };
    let budget = console.budget(arguments.timeout);
    let outcome =
        input::attempt(console, input::failure(arguments.json, report::refusal), |console| {
            verify(arguments, folder, file, &budget, console)
        });
    let outcome = match outcome {
        Ok(outcome) => outcome,
        Err(exit) => return exit,
    };
    console.print(&if arguments.json { report::json(&outcome) } else { report::text(&outcome) });
    exit_code(&outcome)
}

fn exit_code(outcome: &Result<Verification, Fault>) -> Exit {
    match outcome.as_ref().map_err(Fault::clone).and_then(Verification::overall) {
        Ok(()) => Exit::Holds,
        Err(Fault::Rejected(_)) => Exit::Refuted,
        Err(Fault::Unchecked(_)) => Exit::Undecided,
    }
}

/// What becomes of the certificate in `folder`, unless that or the model in `file` cannot be read.
fn verify(
    arguments: &Arguments,
    folder: &Path,
    file: &Path,
    budget: &Budget,
    console: &mut Console,
) -> Result<Result<Verification, Fault>, LoadError> {
    let text = decode(input::read(&folder.join(FILE))?);
    if format::parse::<Header>(&text).is_ok_and(|header| header.command == "hors") {
        if let Err(fault) = arguments.pinned.require_none() {
            return Ok(Err(fault));
        }
        let program = hors::load(file, true, budget, console).map_err(|own| own.error)?;
        return Ok(program.verify(&text, budget));
    }
    if format::parse::<Header>(&text).is_ok_and(|header| header.command == "horn") {
        let source = horn::load(file, budget)?;
        console.dismiss_stand_in();
        let stored =
            arguments.pinned.require_none().and(format::parse::<analysis::horn::Stored>(&text));
        return Ok(stored.and_then(|stored| stored.verify(&source, budget)));
    }
    let certificate = match Certificate::from_json(&text) {
        Ok(certificate) => certificate,
        Err(fault) => return Ok(Err(fault)),
    };
    let include_dir = &arguments.include_dir;
    let request = Request::of_command(&certificate.0.command);
    let mut verify = |front: &dyn FrontEnd, source: Option<Source>| {
        console.dismiss_stand_in();
        if let Some(folder) = &arguments.scripts {
            let written = write_scripts(folder, front, &certificate, budget, console);
            written.map_err(|error| {
                LoadError::unplaced(format!("cannot write in {}: {error}", folder.display()))
            })?;
        }
        Ok::<_, LoadError>(match source.zip(request.as_ref()) {
            Some((source, request)) => {
                certificate::verify_sets(source, request, &certificate, budget)
            }
            None => certificate::verify(front, &certificate, budget),
        })
    };
    if let Some(language) = input::language(file) {
        let front = input::load_problem(language, file, include_dir, budget)?;
        // A problem no longer knows the elements that its model is written with.
        let has_elements = request.is_some() && language.name == crate::smv::Model::LANGUAGE.name;
        let written = has_elements.then(|| smv::load(file, include_dir, budget)).transpose()?;
        let verification = verify(&front, written.as_ref().map(|own| Source::Smv(&own.model)))?;
        let reading = verification.iter().flat_map(|found| &found.reading).next();
        return Ok(reading.map_or(Ok(()), |own| arguments.pinned.require(own)).and(verification));
    }
    let options = certificate.load_options();
    let contents = input::read(file)?;
    let load = |options: &LoadOptions| {
        input::load_contents(file, contents.clone(), include_dir, options, budget)
    };
    let model = load(&options)?;
    let verification = verify(&Lustre::new(model), Some(Source::Lustre(model)))?;
    let Some(reading) = verification.iter().flat_map(|found| &found.reading).next() else {
        return Ok(verification);
    };
    let mut pinned = arguments.pinned.clone();
    if pinned.exact_reading && pinned.dialect.is_none() {
        pinned.dialect = Some(load(&LoadOptions { dialect: None, ..options })?.dialect());
    }
    Ok(pinned.require(reading).and(verification))
}
