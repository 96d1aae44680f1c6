//! `lustrate monitor`.

mod follow;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::feed::Feed;
use super::{Console, Exit, console, input};
use crate::analysis::monitoring::{Assumption, Generation, Panel, Requirement, Settings};
use crate::analysis::{LoadError, LoadOptions};
use crate::budget::Budget;
use crate::report::requirements::Journal;
use crate::report::text;
use crate::report::verdicts::{Lines, Style};
use crate::rv::direct::Mode;
use crate::rv::emit::Language;
use crate::rv::{Level, Method};
use crate::smv::{Claim, Logic, Observable};
use crate::source::decode;
use follow::{Listing, Trace};

impl ValueEnum for Language {
    fn value_variants<'a>() -> &'a [Self] {
        Language::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Engine {
    /// Whichever is fastest of those that give the earliest verdicts
    Auto,
    /// Automata, as decision diagrams
    Bdd,
    /// Automata, as formulas
    Smt,
    /// Direct evaluation, which counts windows
    Direct,
}

fn level(text: &str) -> Result<Level, &'static str> {
    text.parse().ok().and_then(Level::from_number).ok_or("expected 1, 2, 3 or 4")
}

#[derive(Args)]
pub struct Arguments {
    /// The trace, in CSV, JSON lines or NuRV's XML [default: standard input]
    #[arg(conflicts_with = "emit")]
    trace: Option<PathBuf>,
    /// A requirement; may be repeated [default: the model's only LTLSPEC]
    #[arg(
        long,
        value_name = "FORMULA",
        allow_hyphen_values = true,
        required_unless_present_any = ["assume", "requirements"]
    )]
    ltl: Vec<String>,
    /// A file with `NAME: FORMULA` on each line, or FRET's export
    #[arg(long, value_name = "FILE")]
    requirements: Option<PathBuf>,
    /// Monitor all that the model states: LTLSPECs and INVARSPECs, or Lustre properties
    #[arg(long, requires = "assume")]
    all: bool,
    /// Monitor the LTLSPEC with this name, or this number from 0
    #[arg(long, value_name = "NAME", conflicts_with_all = ["ltl", "requirements", "all"])]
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
    /// Report every step that shows a violation, and not only the first
    #[arg(long)]
    violations: bool,
    /// Measure windows by this column's time stamps, and not in steps
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// Accept a verdict at the step that shows it, where finding it earlier is costly
    #[arg(long)]
    late: bool,
    /// How to monitor
    #[arg(long, default_value = "auto")]
    engine: Engine,
    /// Stop after this long; verdicts already printed stand
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Print each line as a JSON object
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

impl Arguments {
    fn settings(&self) -> Settings {
        let method = match self.engine {
            Engine::Bdd => Method::Diagrams,
            Engine::Smt => Method::Formulas,
            Engine::Auto | Engine::Direct => Method::Automatic,
        };
        let mode = Mode { counts_all: self.violations, has_clock: self.time.is_some() };
        Settings { method, is_direct: self.engine == Engine::Direct, may_be_late: self.late, mode }
    }
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    if arguments.time.is_some() && arguments.settings().forces_automata() {
        console.note("error: the automata count steps, so `--time` needs another `--engine`\n");
        return Exit::Usage;
    }
    let budget = &console.budget(arguments.timeout);
    let fail = |error, console: &mut Console| input::report_failure(error, console).1;
    let outcome = input::attempt(console, fail, |console| {
        let mut assumption = assumption(arguments, budget)?;
        let requirements = requirements(arguments, &mut assumption, budget)?;
        console.show(&assumption.take_warnings());
        match arguments.emit.zip(arguments.output.as_deref()) {
            Some(target) => emit(arguments, assumption, &requirements, target, console, budget),
            None => watch(arguments, assumption, requirements, console, budget),
        }
    });
    outcome.unwrap_or_else(|exit| exit)
}

fn watch(
    arguments: &Arguments,
    mut assumption: Assumption,
    requirements: Vec<Requirement>,
    console: &mut Console,
    budget: &Budget,
) -> Result<Exit, LoadError> {
    let feed = Feed::open(arguments.trace.as_deref().unwrap_or(Path::new("-")))?;
    let mut warn = |warning| console.note(&text::message(&warning));
    let mut panel = Panel::new(&assumption, requirements, arguments.settings(), &mut warn, budget)?;
    panel.warnings.drain(..).for_each(warn);
    console.dismiss_stand_in();
    let Arguments { ltl, all, violations, json, .. } = arguments;
    let listing = match ltl.len() > 1 || arguments.requirements.is_some() || *all || *violations {
        true => Listing::News(Journal::new(panel.names(), *violations, *json)),
        false => Listing::Steps(Lines::new(if *json { Style::Json } else { Style::Plain })),
    };
    let trace = Trace { feed, ignored: &arguments.ignore, time: arguments.time.as_deref() };
    follow::follow(trace, &mut assumption, panel, listing, console, budget)
}

fn emit(
    arguments: &Arguments,
    mut assumption: Assumption,
    requirements: &[Requirement],
    (language, output): (Language, &Path),
    console: &mut Console,
    budget: &Budget,
) -> Result<Exit, LoadError> {
    console.files.protect_sources(&assumption.model.sources);
    arguments
        .order
        .iter()
        .chain(&arguments.requirements)
        .for_each(|path| console.files.protect(path));
    let observed =
        arguments.observe.iter().map(|text| assumption.observable(("--observe", text), budget));
    let observed: Vec<Observable> = observed.collect::<Result<_, _>>()?;
    let settings = arguments.settings();
    let generation = Generation {
        language,
        level: arguments.level.unwrap_or(Level::Resettable),
        is_ternary: arguments.ternary,
        observed: (!observed.is_empty()).then_some(observed),
        encoded: None,
        method: settings.method,
        stem: &stem(output, language),
        name: arguments.name.as_deref(),
        package: arguments.package.as_deref(),
    };
    let files = assumption.generate_any(requirements, settings, generation, budget)?;
    console.dismiss_stand_in();
    console.show(&assumption.take_warnings());
    Ok(save(output, language, &files, console).err().unwrap_or(Exit::Holds))
}

/// The name of generated files, without folder or extension.
pub fn stem(output: &Path, language: Language) -> String {
    let has_extension = output.extension().is_some_and(|own| own == language.extension());
    let name = if has_extension { output.file_stem() } else { output.file_name() };
    name.map_or("monitor".into(), |name| name.to_string_lossy().into_owned())
}

/// Writes generated files, or says why not.
pub fn save(
    output: &Path,
    language: Language,
    files: &[(&str, String)],
    console: &mut Console,
) -> Result<(), Exit> {
    files.iter().try_for_each(|(suffix, text)| {
        let path = output.with_file_name(stem(output, language) + suffix);
        if let Some(folder) = path.parent().filter(|_| suffix.starts_with('/')) {
            // If this fails, so does the writing, which says why.
            drop(std::fs::create_dir_all(folder));
        }
        console.save(&path, text)
    })
}

fn assumption(arguments: &Arguments, budget: &Budget) -> Result<Assumption, LoadError> {
    let is_lustre =
        |path: &Path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case("lus"));
    match &arguments.assume {
        None => Assumption::free(&arguments.var, budget),
        Some(path) if is_lustre(path) || arguments.main.is_some() => {
            let main = arguments.main.iter().cloned().collect();
            let model =
                input::load(path, &[], &LoadOptions { main, ..LoadOptions::default() }, budget)?;
            Assumption::from_node(model, arguments.all, budget)
        }
        Some(path) => {
            let mut includer = input::includer(path, &[]);
            Assumption::for_monitors(
                &path.to_string_lossy(),
                input::read(path)?,
                &mut includer,
                budget,
            )
        }
    }
}

/// Reads the requirements, and then what else is assumed, since that may use their variables.
fn requirements(
    arguments: &Arguments,
    assumption: &mut Assumption,
    budget: &Budget,
) -> Result<Vec<Requirement>, LoadError> {
    let mut all = if arguments.all { assumption.stated(budget) } else { Vec::new() };
    if let Some(path) = &arguments.requirements {
        let text = decode(input::read(path)?);
        all.extend(assumption.read_requirements(&path.display().to_string(), &text, budget)?);
    }
    for text in &arguments.ltl {
        all.push(assumption.requirement(text.trim(), ("--ltl", text), budget)?);
    }
    if all.is_empty() && (arguments.all || arguments.requirements.is_some()) {
        return Err(LoadError::unplaced("there is no requirement to monitor"));
    } else if all.is_empty() {
        all.push(chosen(assumption, arguments.property.as_deref(), budget)?);
    }
    for text in &arguments.assume_ltl {
        let assumed = assumption.formula(("--assume-ltl", text), budget)?;
        assumption.model.assumed.push(assumed);
    }
    if let Some(path) = &arguments.order {
        assumption.read_order(&path.display().to_string(), input::read(path)?);
    }
    Ok(all)
}

/// The `LTLSPEC` that is `wanted`, or else the only one.
fn chosen(
    assumption: &mut Assumption,
    wanted: Option<&str>,
    budget: &Budget,
) -> Result<Requirement, LoadError> {
    let specifications = assumption.model.specifications.clone();
    let linear = specifications
        .iter()
        .filter(|own| own.logic == Logic::Ltl || matches!(own.claim, Claim::Temporal(_)));
    let mut fitting = linear.enumerate().filter(|(number, specification)| {
        wanted.is_none_or(|wanted| {
            specification.name.as_deref() == Some(wanted) || wanted == number.to_string()
        })
    });
    let cause = match (fitting.next(), fitting.next(), wanted) {
        (Some((_, only)), None, _) => match assumption.specified(only, budget) {
            Some(requirement) => return Ok(requirement),
            None => "this LTLSPEC cannot be monitored".to_owned(),
        },
        (None, _, Some(wanted)) => format!("the model has no LTLSPEC `{wanted}`"),
        (None, ..) => {
            "the model has no LTLSPEC; give a formula with `--ltl`, or use `--all`".to_owned()
        }
        _ => "the model has several LTLSPECs; choose one with `--property`, or use `--all`"
            .to_owned(),
    };
    Err(LoadError::unplaced(cause))
}
