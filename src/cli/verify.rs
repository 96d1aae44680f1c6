//! `lustrate verify`, and the folders that `--certificate` writes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::{Console, Exit, console, input};
use crate::analysis::{Certificate, LoadError, Model, Verification};
use crate::budget::Budget;
use crate::cert::Fault;
use crate::report::verification as report;
use crate::source::decode;

const FILE: &str = "certificate.json";
/// Scripts get this long even after a time-out or Ctrl-C, so that the command still ends promptly.
const GRACE: Duration = Duration::from_millis(300);

#[derive(Args)]
pub struct Arguments {
    /// The folder that --certificate wrote
    folder: PathBuf,
    /// The model, or - for standard input
    file: PathBuf,
    /// Also look for included files in this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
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
    let outcome = match verify(arguments, &budget, console) {
        Ok(outcome) => outcome,
        Err(error) => {
            let (message, exit) = input::report_failure(error, console);
            if arguments.json {
                console.print(&report::refusal(message));
            }
            return exit;
        }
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
    let certificate = match Certificate::from_json(&text) {
        Ok(certificate) => certificate,
        Err(fault) => return Ok(Err(fault)),
    };
    let options = certificate.load_options();
    let model = input::load(&arguments.file, &arguments.include_dir, &options, budget)?;
    if let Some(folder) = &arguments.scripts {
        let written = write_scripts(folder, &model, &certificate, budget, console);
        written.map_err(|error| {
            LoadError::unplaced(format!("cannot write in {}: {error}", folder.display()))
        })?;
    }
    Ok(model.verify(&certificate, budget))
}

/// Writes a certificate and its scripts, or says why not. The certificate of an earlier run goes
/// first and the new one comes last, so a folder that has one is whole.
pub fn save(
    folder: &Path,
    model: &Model,
    certificate: &Certificate,
    budget: &Budget,
    console: &mut Console,
) -> bool {
    let grace = budget.poll().is_err().then(|| Budget::with_timeout(GRACE));
    drop(std::fs::remove_file(folder.join(FILE)));
    let written =
        write_scripts(folder, model, certificate, grace.as_ref().unwrap_or(budget), console)
            .and_then(|()| console::write_whole(&folder.join(FILE), &certificate.to_json()));
    let complain = |error| {
        console.note(&format!(
            "error: cannot write the certificate in {}: {error}\n",
            folder.display()
        ));
    };
    written.map_err(complain).is_ok()
}

/// Replaces the scripts of any earlier run.
fn write_scripts(
    folder: &Path,
    model: &Model,
    certificate: &Certificate,
    budget: &Budget,
    console: &mut Console,
) -> std::io::Result<()> {
    clear(folder)?;
    for (position, script) in model.scripts(certificate, budget) {
        let name = format!("part-{}.smt2", position + 1);
        match script {
            Ok(text) => console::write_whole(&folder.join(name), &text)?,
            Err(fault) => {
                console.note(&format!("warning: {name} is not written: {}\n", fault.cause()))
            }
        }
    }
    Ok(())
}

/// Makes sure that `folder` exists, and has no script of an earlier run.
fn clear(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in std::fs::read_dir(folder)? {
        let name = entry?.file_name();
        let number =
            name.to_str().and_then(|name| name.strip_prefix("part-")?.strip_suffix(".smt2"));
        if number.is_some_and(|number| number.parse::<usize>().is_ok()) {
            std::fs::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}
