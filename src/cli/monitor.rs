//! `lustrate monitor`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::feed::Feed;
use super::{Console, Exit, console, input, smv};
use crate::analysis::monitoring::{Assumption, Generation, TraceOptions};
use crate::analysis::{LoadError, LoadOptions};
use crate::budget::{Budget, Stop};
use crate::report::text;
use crate::report::verdicts::{self, Lines, Style};
use crate::rv::emit::Language;
use crate::rv::{Level, Method, Verdict};
use crate::smv::{Claim, Observable, Temporal};

/// While input is at hand, verdicts are held back until the steps have taken this much work.
const WORK_BETWEEN_PRINTS: u64 = 1_000_000;

impl ValueEnum for Language {
    fn value_variants<'a>() -> &'a [Self] {
        Language::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

impl ValueEnum for Method {
    fn value_variants<'a>() -> &'a [Self] {
        &[Method::Automatic, Method::Diagrams, Method::Formulas]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Method::Automatic => "auto",
            Method::Diagrams => "bdd",
            Method::Formulas => "smt",
        }))
    }
}

fn level(text: &str) -> Result<Level, &'static str> {
    text.parse().ok().and_then(Level::from_number).ok_or("expected 1, 2, 3 or 4")
}

#[derive(Args)]
pub struct Arguments {
    /// The trace, in CSV or NuRV's XML [default: standard input]
    #[arg(conflicts_with = "emit")]
    trace: Option<PathBuf>,
    /// The property [default: the model's only LTLSPEC]
    #[arg(
        long,
        value_name = "FORMULA",
        allow_hyphen_values = true,
        required_unless_present = "assume"
    )]
    ltl: Option<String>,
    /// Monitor the LTLSPEC with this name, or this number from 0
    #[arg(long, value_name = "NAME", conflicts_with = "ltl")]
    property: Option<String>,
    /// What the system can do: an SMV model, or a Lustre program in a .lus file
    #[arg(long, value_name = "FILE")]
    assume: Option<PathBuf>,
    /// Also assume this formula; may be repeated
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    assume_ltl: Vec<String>,
    /// The Lustre node to assume
    #[arg(long, value_name = "NODE", requires = "assume")]
    main: Option<String>,
    /// Without a model, give a variable its type, as in 'level: 0..9'; may be repeated
    #[arg(long, value_name = "NAME: TYPE", conflicts_with = "assume")]
    var: Vec<String>,
    /// Order the variables as this file lists them
    #[arg(long, value_name = "FILE")]
    order: Option<PathBuf>,
    /// Pass over this column of the trace; may be repeated
    #[arg(long, value_name = "COLUMN", conflicts_with = "emit")]
    ignore: Vec<String>,
    /// How to represent sets of states
    #[arg(long, default_value = "auto")]
    engine: Method,
    /// Stop after this long; verdicts already printed stand
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Print a JSON object for each step
    #[arg(long, conflicts_with = "emit")]
    json: bool,
    /// Generate a monitor in this language, and read no trace
    #[arg(long, value_name = "LANG", requires = "output", help_heading = "Code generation")]
    emit: Option<Language>,
    /// The files to write, without their extension
    #[arg(short, long, value_name = "NAME", requires = "emit", help_heading = "Code generation")]
    output: Option<PathBuf>,
    /// 1: stop at a verdict; 2: go on; 3: with soft resets; 4: reset at every step [default: 3]
    #[arg(long, value_name = "N", value_parser = level, requires = "emit", help_heading = "Code generation")]
    level: Option<Level>,
    /// Let each input be unobserved at any step
    #[arg(long, requires = "emit", help_heading = "Code generation")]
    ternary: bool,
    /// A variable or Boolean expression that is an input; may be repeated [default: all]
    #[arg(
        long,
        value_name = "EXPR",
        allow_hyphen_values = true,
        requires = "emit",
        help_heading = "Code generation"
    )]
    observe: Vec<String>,
    /// The name of the function, class or module [default: that of the files]
    #[arg(long, requires = "emit", help_heading = "Code generation")]
    name: Option<String>,
    /// The namespace or package [default: rvsynth]
    #[arg(long, requires = "emit", help_heading = "Code generation")]
    package: Option<String>,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let budget = &console.budget(arguments.timeout);
    let fail = |error, console: &mut Console| input::report_failure(error, console).1;
    let outcome = input::attempt(console, fail, |console| {
        let (mut assumption, property, text) = load(arguments, budget)?;
        console.files.protect_sources(&assumption.model.sources);
        arguments.order.iter().for_each(|path| console.files.protect(path));
        console.note(&assumption.take_warnings().iter().map(text::message).collect::<String>());
        let (Some(language), Some(output)) = (arguments.emit, &arguments.output) else {
            return follow(arguments, &mut assumption, &property, console, budget);
        };
        let observed =
            arguments.observe.iter().map(|text| assumption.observable(("--observe", text), budget));
        let observed: Vec<Observable> = observed.collect::<Result<_, _>>()?;
        let generation = Generation {
            language,
            level: arguments.level.unwrap_or(Level::Resettable),
            is_ternary: arguments.ternary,
            observed: (!observed.is_empty()).then_some(observed),
            encoded: None,
            method: arguments.engine,
            stem: &stem(output, language),
            name: arguments.name.as_deref(),
            package: arguments.package.as_deref(),
        };
        let files = assumption.generate((&property, &text), generation, budget)?;
        console.dismiss_stand_in();
        Ok(if save(output, language, &files, console) { Exit::Holds } else { Exit::Failed })
    });
    outcome.unwrap_or_else(|exit| exit)
}

/// The name of generated files, without folder or extension.
pub fn stem(output: &Path, language: Language) -> String {
    let has_extension = output.extension().is_some_and(|own| own == language.extension());
    let name = if has_extension { output.file_stem() } else { output.file_name() };
    name.map_or("monitor".into(), |name| name.to_string_lossy().into_owned())
}

/// Writes generated files, and says whether that worked.
pub fn save(
    output: &Path,
    language: Language,
    files: &[(&str, String)],
    console: &mut Console,
) -> bool {
    files.iter().all(|(suffix, text)| {
        let path = output.with_file_name(stem(output, language) + suffix);
        if let Some(folder) = path.parent().filter(|_| suffix.starts_with('/')) {
            // If this fails, so does the writing, which says why.
            drop(std::fs::create_dir_all(folder));
        }
        super::hors::save(&path, text, console)
    })
}

/// The assumption, and the property with its text.
fn load(
    arguments: &Arguments,
    budget: &Budget,
) -> Result<(Assumption, Temporal, String), LoadError> {
    let is_lustre =
        |path: &Path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case("lus"));
    let mut assumption = match &arguments.assume {
        None => Assumption::free(&arguments.var, budget)?,
        Some(path) if is_lustre(path) || arguments.main.is_some() => {
            let options = LoadOptions {
                main: arguments.main.iter().cloned().collect(),
                ..LoadOptions::default()
            };
            Assumption::from_node(input::load(path, &[], &options, budget)?, budget)?
        }
        Some(path) => smv::load(path, &[], budget)?,
    };
    let (property, text) = match &arguments.ltl {
        Some(text) => (assumption.formula(("--ltl", text), budget)?, text.clone()),
        None => stated(&assumption, arguments.property.as_deref())?,
    };
    for text in &arguments.assume_ltl {
        let assumed = assumption.formula(("--assume-ltl", text), budget)?;
        assumption.model.assumed.push(assumed);
    }
    if let Some(path) = &arguments.order {
        assumption.read_order(&path.display().to_string(), input::read(path)?);
    }
    Ok((assumption, property, text))
}

/// The `LTLSPEC` that is `wanted`, or else the only one.
fn stated(assumption: &Assumption, wanted: Option<&str>) -> Result<(Temporal, String), LoadError> {
    let all =
        assumption.model.specifications.iter().filter_map(|specification| {
            match &specification.claim {
                Claim::Temporal(temporal) => Some((temporal, specification)),
                _ => None,
            }
        });
    let mut fitting = all.enumerate().filter(|(number, (_, specification))| {
        wanted.is_none_or(|wanted| {
            specification.name.as_deref() == Some(wanted) || wanted == number.to_string()
        })
    });
    match (fitting.next(), fitting.next(), wanted) {
        (Some((_, (temporal, specification))), None, _) => {
            Ok((temporal.clone(), specification.text.clone()))
        }
        (None, _, Some(wanted)) => {
            Err(LoadError::unplaced(format!("the model has no LTLSPEC `{wanted}`")))
        }
        (None, ..) => {
            Err(LoadError::unplaced("the model has no LTLSPEC; give a formula with `--ltl`"))
        }
        _ => {
            Err(LoadError::unplaced("the model has several LTLSPECs; choose one with `--property`"))
        }
    }
}

fn follow(
    arguments: &Arguments,
    assumption: &mut Assumption,
    property: &Temporal,
    console: &mut Console,
    budget: &Budget,
) -> Result<Exit, LoadError> {
    let feed = Feed::open(arguments.trace.as_deref().unwrap_or(Path::new("-")))?;
    let mut watch =
        assumption.watch(property, arguments.engine, budget).map_err(LoadError::Stopped)?;
    if watch.is_vacuous(budget).map_err(LoadError::Stopped)? {
        console.note(verdicts::VACUOUS);
    }
    console.dismiss_stand_in();
    let lines = Lines::new(if arguments.json { Style::Json } else { Style::Plain });
    let (lines, console) = (RefCell::new(lines), RefCell::new(console));
    let print = || lines.borrow_mut().drain(|text| console.borrow_mut().print(text));
    let note = |text: &str| {
        print();
        console.borrow_mut().note(text);
    };
    let warn = |warning| note(&text::message(&warning));
    let options =
        TraceOptions { name: &feed.name, ignored: &arguments.ignore, warn: &warn, budget };
    let (mut steps, mut exit, mut was_decided, mut printed_at) =
        (0, Exit::Holds, true, budget.spent());
    // Every verdict is printed before the monitor waits for input.
    let mut chunks = || {
        print();
        feed.next(budget)
    };
    let outcome = assumption.read_trace(&mut chunks, &options, |terms, row| {
        let verdict = watch.step(terms, row, budget).map_err(LoadError::Stopped)?;
        steps += 1;
        if std::mem::replace(&mut was_decided, verdict.is_some()) && verdict.is_none() {
            note(&verdicts::undecided(steps));
        }
        match verdict {
            Some(Verdict::False | Verdict::OutOfModel) => exit = Exit::Refuted,
            None if exit == Exit::Holds => exit = Exit::Undecided,
            _ => {}
        }
        lines.borrow_mut().push(verdict.unwrap_or(Verdict::Unknown));
        if budget.spent() > printed_at + WORK_BETWEEN_PRINTS {
            printed_at = budget.spent();
            print();
        }
        Ok(())
    });
    print();
    match outcome {
        Ok(()) if steps == 0 => note(&format!("warning: {} has no steps\n", feed.name)),
        Ok(()) | Err(LoadError::Stopped(Stop::Cancelled)) => {}
        Err(LoadError::Stopped(stop)) => {
            note(&format!("error: stopped before step {}: {stop}\n", steps + 1));
            return Ok(if exit == Exit::Refuted { exit } else { Exit::Undecided });
        }
        Err(refusal) => return Err(refusal),
    }
    Ok(exit)
}
