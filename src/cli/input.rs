//! Reading models and other files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::{Console, Exit};
use crate::analysis::front::{LANGUAGES, ProblemModel};
use crate::analysis::{Inputs, LoadError, LoadOptions, Message, Model};
use crate::budget::Budget;
use crate::collections::Map;
use crate::language::Language;
use crate::lustre::{Dialect, FloatType, WordType};
use crate::report::text;
use crate::source::MAX_INPUT_BYTES;

impl ValueEnum for Dialect {
    fn value_variants<'a>() -> &'a [Self] {
        &[Dialect::Kind2, Dialect::JKind]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

impl ValueEnum for FloatType {
    fn value_variants<'a>() -> &'a [Self] {
        FloatType::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

impl ValueEnum for WordType {
    fn value_variants<'a>() -> &'a [Self] {
        WordType::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

/// The contents of a file, or of standard input for `-`.
fn contents(path: &Path) -> std::io::Result<Vec<u8>> {
    let limit = MAX_INPUT_BYTES as u64;
    let too_large = || std::io::Error::other("it exceeds the limit of 256 MB");
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().take(limit + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        if length > limit {
            return Err(too_large());
        }
        bytes.reserve(length as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() > MAX_INPUT_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a file that the user named.
pub fn read(path: &Path) -> Result<Vec<u8>, LoadError> {
    contents(path)
        .map_err(|error| LoadError::unplaced(format!("cannot read {}: {error}", path.display())))
}

/// Loads a model. Its includes are sought beside the including file, and then in `folders`. It is
/// never freed, since that would only delay the end of the process.
pub fn load(
    path: &Path,
    folders: &[PathBuf],
    options: &LoadOptions,
    budget: &Budget,
) -> Result<&'static Model, LoadError> {
    load_contents(path, read(path)?, folders, options, budget)
}

/// The same, for a model that has been read, or that is only said to be at `path`.
pub fn load_contents(
    path: &Path,
    text: Vec<u8>,
    folders: &[PathBuf],
    options: &LoadOptions,
    budget: &Budget,
) -> Result<&'static Model, LoadError> {
    let name = path.to_string_lossy();
    let model =
        Model::load_with_includes(&name, text, &mut includer(path, folders), options, budget)?;
    Ok(Box::leak(Box::new(model)))
}

/// The language other than Lustre that the extension of `path` names.
pub fn language(path: &Path) -> Option<Language> {
    let extension = path.extension()?;
    let has_it = |language: &&Language| {
        language.extensions.iter().any(|own| extension.eq_ignore_ascii_case(own))
    };
    LANGUAGES.iter().find(has_it).copied()
}

/// Loads a model in such a language.
pub fn load_problem(
    language: Language,
    path: &Path,
    folders: &[PathBuf],
    budget: &Budget,
) -> Result<ProblemModel, LoadError> {
    ProblemModel::load(
        language,
        &path.to_string_lossy(),
        read(path)?,
        &mut includer(path, folders),
        budget,
    )
}

/// Reads what the model at `path` includes, under one name for each file.
pub fn includer(
    path: &Path,
    folders: &[PathBuf],
) -> impl FnMut(&str, &str) -> Result<(String, Vec<u8>), String> {
    let main = path.to_string_lossy().into_owned();
    let mut names: Map<PathBuf, String> = Map::default();
    move |from: &str, written: &str| {
        if names.is_empty() {
            names.extend(path.canonicalize().ok().map(|real| (real, main.clone())));
        }
        let beside = Path::new(from).with_file_name("").join(written);
        let elsewhere = folders.iter().map(|folder| folder.join(written));
        let found = std::iter::once(beside.clone())
            .chain(elsewhere)
            .find(|path| path.exists())
            .unwrap_or(beside);
        let real = found.canonicalize().map_err(|error| error.to_string())?;
        let bytes = contents(&real).map_err(|error| error.to_string())?;
        Ok((
            names.entry(real).or_insert_with(|| found.to_string_lossy().into_owned()).clone(),
            bytes,
        ))
    }
}

/// The inputs of a simulation, from a trace if there is one.
pub fn inputs(trace: Option<&Path>, steps: Option<usize>) -> Result<Inputs, LoadError> {
    Ok(Inputs {
        name: trace.map_or("no trace".into(), |path| path.display().to_string()),
        contents: trace.map(read).transpose()?.unwrap_or_default(),
        steps,
    })
}

/// Tells the user why an input was not loaded, and returns that message and the exit code.
pub fn report_failure(error: LoadError, console: &mut Console) -> (Message, Exit) {
    match error {
        LoadError::Refused(message) => {
            console.note(&text::message(&message));
            (*message, Exit::Refused)
        }
        LoadError::Stopped(stop) => {
            let error = LoadError::unplaced(format!("stopped before any result: {stop}"));
            (report_failure(error, console).0, Exit::Undecided)
        }
    }
}

/// How a command without files of its own fails: as [`report_failure`] does, and if `json` is
/// wanted, with the report that `render` makes of the message.
pub fn failure(
    json: bool,
    render: fn(Message) -> String,
) -> impl Fn(LoadError, &mut Console) -> Exit + Copy + Send + 'static {
    move |error, console| {
        let (message, exit) = report_failure(error, console);
        if json {
            console.print(&render(message));
        }
        exit
    }
}

/// Runs `task`, which prints no result, and has `fail` report it if it fails or is stopped.
pub fn attempt<T>(
    console: &mut Console,
    fail: impl Fn(LoadError, &mut Console) -> Exit + Copy + Send + 'static,
    task: impl FnOnce(&mut Console) -> Result<T, LoadError>,
) -> Result<T, Exit> {
    console.stand_in(move |stop, console| fail(LoadError::Stopped(stop), console));
    let outcome = task(console);
    console.dismiss_stand_in();
    outcome.map_err(|error| fail(error, console))
}
