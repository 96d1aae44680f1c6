//! `lustrate horsat2`: `hors`, under HorSat2's flags, output and exit codes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;

use super::hors::{load, unlisted};
use super::{Console, Exit, input};
use crate::analysis::schemes::{Question, Unloaded};
use crate::hors::{self, Evidence, Mode};
use crate::report::{self, horsat2};

/// HorSat2 ends with 2 on every fault after parsing.
const UNCAUGHT: Exit = Exit::Usage;

/// Flags that tune or trace HorSat2's own search, and so mean nothing here.
const IDLE_FLAGS: [&str; 18] = [
    "-d",
    "-nn",
    "-noinc",
    "-lazy",
    "-c",
    "-tyterm2",
    "-nooverwrite",
    "-subty",
    "-nosubty",
    "-gfp",
    "-bdd",
    "-bdd2",
    "-ne",
    "-subt",
    "-prof",
    "-flowcts",
    "-notenv",
    "-v",
];

#[derive(Args)]
pub struct Arguments {
    /// [-merge] [-noce] [-cert] [-o FILE] [FILE]; without a file, standard input is read
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

#[derive(Default)]
struct Options {
    mode: Mode,
    no_counterexample: bool,
    certificate: bool,
    output: Option<PathBuf>,
    file: Option<PathBuf>,
}

/// As in HorSat2, the first word that is no flag is the file, and the rest are ignored.
fn options(words: &[OsString]) -> Result<Options, String> {
    let (mut options, mut words) = (Options::default(), words.iter());
    while let Some(word) = words.next() {
        match word.to_str().unwrap_or_default() {
            "-merge" => options.mode = Mode::Merged,
            "-noce" => options.no_counterexample = true,
            "-cert" => options.certificate = true,
            "-o" => options.output = Some(words.next().ok_or("-o needs a file")?.into()),
            flag @ ("-n" | "-r") => {
                let number = words.next().and_then(|word| word.to_str()?.parse::<i64>().ok());
                number.ok_or(format!("{flag} needs a number"))?;
            }
            flag if IDLE_FLAGS.contains(&flag) => {}
            _ => return Ok(Options { file: Some(word.into()), ..options }),
        }
    }
    Ok(options)
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let (started, budget) = (Instant::now(), console.plain_budget(None));
    let options = match options(&arguments.words) {
        Ok(options) => options,
        Err(cause) => {
            console.note(&format!("error: {cause}\n"));
            return Exit::Unparsed;
        }
    };
    let file = options.file.as_deref();
    console.print(&horsat2::banner(file.map(Path::to_string_lossy).as_deref()));
    let problem = match load(file.unwrap_or(Path::new("-")), false, &budget, console) {
        Ok(program) => match program.question {
            Question::Scheme(problem) if problem.automaton.priorities.is_empty() => problem,
            _ => {
                console.note("error: `%HES` and parity automata need `lustrate hors`\n");
                console.print("Parse error\n");
                return Exit::Unparsed;
            }
        },
        Err(Unloaded { error, parsed }) => {
            input::report_failure(error, console);
            if parsed {
                return UNCAUGHT;
            }
            console.print("Parse error\n");
            return Exit::Unparsed;
        }
    };
    console.print(&horsat2::sizes(&problem));
    let outcome = match hors::decide(&problem, options.mode, &budget) {
        Ok(outcome) => outcome,
        Err(fault) => {
            console.note(&format!("error: {}\n", report::hors::reason(fault)));
            return UNCAUGHT;
        }
    };
    let (verdict, saved) = horsat2::verdict(&problem, &outcome, !options.no_counterexample);
    console.print(&verdict);
    if options.certificate && !matches!(outcome.evidence, Evidence::Rejected(_)) {
        match horsat2::certificate(&problem, &outcome, &budget) {
            Ok(types) => console.print(&types),
            Err(stop) => unlisted(stop, console),
        }
    }
    console.print(&format!("Elapsed Time: {:.6}sec\n", started.elapsed().as_secs_f64()));
    match options.output {
        Some(path) if console.save(&path, &saved).is_err() => UNCAUGHT,
        _ => Exit::Holds,
    }
}
