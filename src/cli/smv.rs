//! Reading SMV models, and `lustrate check` on them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::check::{self, Arguments, Detail};
use super::{Console, Exit, input};
use crate::analysis::monitoring::Assumption;
use crate::analysis::{CheckOptions, Finding, LoadError, Message, specifications};
use crate::budget::Budget;
use crate::report::{json, text};

pub fn is_smv(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("smv"))
}

/// Loads a model. Its includes are sought beside the including file, and then in `folders`.
pub fn load(path: &Path, folders: &[PathBuf], budget: &Budget) -> Result<Assumption, LoadError> {
    let mut includer = input::includer(path, folders);
    Assumption::from_smv(&path.to_string_lossy(), input::read(path)?, &mut includer, budget)
}

/// A flag that was given, but has a meaning only for Lustre.
fn foreign_flag(arguments: &Arguments) -> Option<&'static str> {
    let Arguments { reading, .. } = arguments;
    let flags = [
        ("--main", !reading.main.is_empty()),
        ("--dialect", reading.dialect.is_some()),
        ("--strict", reading.strict),
        ("--check-overflow", reading.check_overflow),
        ("--check-division", reading.check_division),
        ("--check-bounds", reading.check_bounds),
        ("--modular", arguments.modular),
        ("--compositional", arguments.compositional),
        ("--no-subproperties", arguments.no_subproperties),
        ("--smooth", arguments.smooth),
        ("--save-traces", arguments.save_traces.is_some()),
    ];
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}

pub fn check(arguments: &Arguments, console: &mut Console) -> Exit {
    if let Some(flag) = foreign_flag(arguments) {
        console.note(&format!("error: `{flag}` does not apply to SMV models\n"));
        return Exit::Usage;
    }
    let (budget, traces) = (console.budget(arguments.timeout), arguments.traces != Detail::None);
    let mut assumption =
        match load(&arguments.reading.file, &arguments.reading.include_dir, &budget) {
            Ok(assumption) => assumption,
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
    let (mut messages, model) = (assumption.take_warnings(), &assumption.model);
    console.note(&messages.iter().map(text::message).collect::<String>());
    let recorder = arguments.recording.start();
    let watch = recorder.clone().map(|recorder| Arc::new(recorder) as _);
    let options = CheckOptions { watch, ..arguments.options() };
    let mut observer = |finding: Finding| {
        let warning = match finding {
            Finding::NoRun { node, steps } => text::no_run(node, steps),
            Finding::NoFairRun { node } => text::no_fair_run(node),
            _ if arguments.json => return,
            _ => return console.print(&text::finding(finding, traces)),
        };
        console.note(&text::finding(finding, traces));
        messages.push(Message::warning(warning));
    };
    let properties =
        specifications::check(model, &model.specifications, &options, &budget, &mut observer);
    if arguments.json {
        let listed = properties.iter().map(|property| json::property(property, traces)).collect();
        console.print(&json::report(None, &messages, [("properties", listed)]));
    } else {
        console.print(&(text::counts(&properties) + "\n"));
    }
    let failure =
        recorder.and_then(|recorder| arguments.recording.finish(&recorder, console).err());
    failure.unwrap_or_else(|| check::exit_code(&properties))
}
