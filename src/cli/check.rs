//! `lustrate check`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::artifacts::{Artifacts, PAGE_TIME};
use super::recorder::Recording;
use super::{Console, Exit, cache, console, input};
use crate::analysis::front::{FrontEnd, Lustre, ProblemModel};
use crate::analysis::{
    Cache, CheckOptions, Finding, Invariants, LoadError, LoadOptions, Message, Model, Property,
    Verdict, driver, is_match,
};
use crate::budget::Budget;
use crate::diagnostic::Severity;
use crate::lustre::{CheckKind, Dialect, FloatType, RuntimeChecks, WordType};
use crate::mc::Engine;
use crate::report::html::Page;
use crate::report::{insight, json, text};

impl ValueEnum for Engine {
    fn value_variants<'a>() -> &'a [Self] {
        Engine::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

/// Where a program reads the result, a run of up to this many steps keeps its plain form.
const LONGEST_LISTED_FOR_PROGRAMS: u64 = 10_000;

/// After a stop, explanations get this long, which keeps the end within half a second.
pub const EXPLAINING_TIME: Duration = Duration::from_millis(200);

/// How much of each trace to show.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Detail {
    /// No trace
    None,
    /// Only the streams that the counterexample rests on
    Cone,
    /// The streams of the main node
    Main,
    /// Those of called nodes too
    #[default]
    All,
}

// The flags that say how to read a model.
#[derive(Args, Default)]
pub struct Reading {
    /// The model, or - for a Lustre program on standard input
    pub file: PathBuf,
    /// Analyse this node; may be repeated
    #[arg(long, value_name = "NODE")]
    pub main: Vec<String>,
    /// Whose meaning to use [default: kind2, unless the syntax is JKind's alone]
    #[arg(long)]
    pub dialect: Option<Dialect>,
    /// Also look for included files in this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    pub include_dir: Vec<PathBuf>,
    /// Refuse a `pre` that no `->` guards
    #[arg(long)]
    pub strict: bool,
    /// Check that machine arithmetic and conversions never wrap
    #[arg(long)]
    pub check_overflow: bool,
    /// Check that no divisor is zero
    #[arg(long)]
    pub check_division: bool,
    /// Check that every index is within its array
    #[arg(long)]
    pub check_bounds: bool,
    /// Check that every mathematical function is called within its domain
    #[arg(long)]
    pub check_domain: bool,
    /// Check that no operation on floats gives a new infinity or a new NaN
    #[arg(long)]
    pub check_float: bool,
    /// Read every `real` as this type of floats
    #[arg(long, value_name = "TYPE")]
    pub real_as: Option<FloatType>,
    /// Read every `int` as this type of machine integers
    #[arg(long, value_name = "TYPE")]
    pub int_as: Option<WordType>,
    /// Give a global constant another value, which may be any expression; may be repeated
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = assignment)]
    pub constants: Vec<(String, String)>,
}

/// Reads `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

impl Reading {
    pub fn options(&self) -> LoadOptions {
        let (overflow, division, bounds) =
            (self.check_overflow, self.check_division, self.check_bounds);
        LoadOptions {
            dialect: self.dialect,
            main: self.main.clone(),
            runtime_checks: RuntimeChecks { overflow, division, bounds, domain: self.check_domain },
            check_float: self.check_float,
            real_as: self.real_as,
            int_as: self.int_as,
            strict: self.strict,
            constants: self.constants.clone(),
            ..LoadOptions::default()
        }
    }
}

#[derive(Args, Default)]
pub struct Arguments {
    #[command(flatten)]
    pub reading: Reading,
    /// Also analyse each called node on its own
    #[arg(long)]
    pub modular: bool,
    /// Replace called nodes by their contracts, unless those prove too weak
    #[arg(long)]
    pub compositional: bool,
    /// Skip the properties, guarantees and types of called nodes
    #[arg(long)]
    pub no_subproperties: bool,
    /// Skip the checks that modes and `provided` conditions can be reached
    #[arg(long)]
    pub no_non_vacuity: bool,
    /// Check only the properties with this name, in which * and ? are wildcards; may be repeated
    #[arg(long, value_name = "NAME")]
    pub property: Vec<String>,
    /// Run only these engines; may be repeated, or a list with commas
    #[arg(long, value_delimiter = ',')]
    pub engine: Vec<Engine>,
    /// Stop after this long, and report what is known
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    pub timeout: Option<Duration>,
    /// Run at most this many engines at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Make the inputs of each trace change as little as possible
    #[arg(long)]
    pub smooth: bool,
    /// How much of each trace to show
    #[arg(long, value_name = "DETAIL", default_value = "all")]
    pub traces: Detail,
    /// Print the proved ranges of streams, and the lemmas that the proofs use, as Lustre
    #[arg(long)]
    pub invariants: bool,
    /// After a time-out, take this long to explain what is unknown and to list invariants [default: 0.2]
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    pub explain_time: Option<Duration>,
    /// Keep proofs and counterexamples in this folder, and try those of earlier runs first
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Write evidence for every verdict in this folder, for `verify` and other SMT solvers
    #[arg(long, value_name = "DIR")]
    pub certificate: Option<PathBuf>,
    #[command(flatten)]
    pub artifacts: Artifacts,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub recording: Recording,
}

impl Arguments {
    pub fn options(&self) -> CheckOptions {
        let jobs = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        CheckOptions {
            engines: if self.engine.is_empty() {
                Engine::ALL.to_vec()
            } else {
                self.engine.clone()
            },
            jobs: jobs.map_or(1, usize::from),
            subproperties: !self.no_subproperties,
            non_vacuity: !self.no_non_vacuity,
            smooth: self.smooth,
            longest_listed: match self.json || self.artifacts.saves_traces() {
                true => LONGEST_LISTED_FOR_PROGRAMS,
                false => 0,
            },
            trace_callees: self.traces == Detail::All,
            // A trace that nothing shows need not be made whole.
            trace_cone: match self.traces {
                Detail::Cone => !self.artifacts.saves_traces(),
                Detail::None => !self.artifacts.shows_traces(),
                Detail::Main | Detail::All => false,
            },
            causes: self.shows_traces(),
            properties: self.property.clone(),
            ..CheckOptions::default()
        }
    }

    fn shows_traces(&self) -> bool {
        self.traces != Detail::None || self.artifacts.has_page()
    }

    /// Adds the reasons for what is undecided, and returns the invariants if anything shows them.
    fn look_closer(
        &self,
        model: &Model,
        properties: &mut [Property],
        cache: Option<&Cache>,
        budget: &Budget,
    ) -> Vec<Invariants> {
        let is_open = |property: &Property| matches!(property.verdict, Verdict::Unknown(_));
        let explains = self.shows_traces() && properties.iter().any(is_open);
        let lists = self.invariants || self.artifacts.has_page();
        let Some(budget) = budget.afterwards(self.explain_time.unwrap_or(EXPLAINING_TIME)) else {
            return Vec::new();
        };
        if explains {
            model.explain(properties, &budget.share(1 + usize::from(lists)));
        }
        // A page that nobody has asked to have them all is not to wait long for them.
        let budget = budget.within(if self.invariants { Duration::MAX } else { PAGE_TIME });
        if lists { model.invariants(properties, cache, &budget) } else { Vec::new() }
    }

    /// Says which flag was given that has no meaning for the model's language.
    fn misuse(&self) -> Option<String> {
        let language = input::language(&self.reading.file);
        let name = language.map(|language| language.name);
        if self.artifacts.has_witness()
            && language.is_none_or(|language| language.witness.is_none())
        {
            return Some(format!(
                "`--witness` does not apply to {} models",
                name.unwrap_or("Lustre")
            ));
        }
        let flags = [
            ("--main", !self.reading.main.is_empty()),
            ("--dialect", self.reading.dialect.is_some()),
            ("--strict", self.reading.strict),
            ("--check-overflow", self.reading.check_overflow),
            ("--check-division", self.reading.check_division),
            ("--check-domain", self.reading.check_domain),
            ("--check-float", self.reading.check_float),
            ("--real-as", self.reading.real_as.is_some()),
            ("--int-as", self.reading.int_as.is_some()),
            ("--check-bounds", self.reading.check_bounds),
            ("--const", !self.reading.constants.is_empty()),
            ("--invariants", self.invariants),
            ("--modular", self.modular),
            ("--compositional", self.compositional),
            ("--no-subproperties", self.no_subproperties),
            ("--smooth", self.smooth),
        ];
        let (flag, _) = flags.into_iter().find(|&(_, is_given)| is_given)?;
        Some(format!("`{flag}` does not apply to {} models", name?))
    }
}

/// A loaded model, in any language.
enum Subject {
    Lustre(&'static Model),
    Problem(Box<ProblemModel>),
}

impl Subject {
    fn load(arguments: &Arguments, budget: &Budget) -> Result<(Self, Vec<Message>), LoadError> {
        let Arguments { reading, modular, compositional, .. } = arguments;
        if let Some(language) = input::language(&reading.file) {
            let model = input::load_problem(language, &reading.file, &reading.include_dir, budget)?;
            let warnings = model.warnings();
            return Ok((Subject::Problem(Box::new(model)), warnings));
        }
        let options =
            LoadOptions { modular: *modular, compositional: *compositional, ..reading.options() };
        let model = input::load(&reading.file, &reading.include_dir, &options, budget)?;
        let warnings = model.warnings();
        Ok((Subject::Lustre(model), warnings))
    }

    fn lustre(&self) -> Option<&Model> {
        match self {
            Subject::Lustre(model) => Some(model),
            Subject::Problem(_) => None,
        }
    }
}

fn fail(arguments: &Arguments, error: LoadError, console: &mut Console) -> Exit {
    let (message, exit) = input::report_failure(error, console);
    let title = &arguments.reading.file.to_string_lossy();
    let exit = arguments.artifacts.refusal(title, &message, console).err().unwrap_or(exit);
    if arguments.json {
        console.print(&json::check_report(None, &[message], &[], None, false));
    }
    exit
}

pub fn run(arguments: &'static Arguments, console: &mut Console) -> Exit {
    let file = &arguments.reading.file;
    if let Some(misuse) = arguments.misuse() {
        console.note(&format!("error: {misuse}\n"));
        return Exit::Usage;
    }
    let (budget, title) = (console.budget(arguments.timeout), &file.to_string_lossy());
    console.files.protect(file);
    let loaded = input::attempt(
        console,
        |error, console| fail(arguments, error, console),
        |_| Subject::load(arguments, &budget),
    );
    let (subject, mut messages) = match loaded {
        Ok(loaded) => loaded,
        Err(exit) => return exit,
    };

    console.files.protect_sources(match &subject {
        Subject::Lustre(model) => model.sources(),
        Subject::Problem(model) => model.sources(),
    });
    console.note(&messages.iter().map(text::message).collect::<String>());
    let traces = arguments.traces != Detail::None;
    let recorder = arguments.recording.start();
    let watch = console.watch(recorder.clone().map(|recorder| Arc::new(recorder) as _));
    let cache_file = arguments.cache.as_ref().map(|folder| cache::file_in(folder, file));
    // The lemmas that are listed as invariants come from a cache too.
    let lists =
        subject.lustre().is_some() && (arguments.invariants || arguments.artifacts.has_page());
    let known = cache_file.as_ref().map(|file| cache::read(file, console));
    let options = CheckOptions {
        watch,
        cache: known.or_else(|| lists.then(Cache::default)).map(Arc::new),
        reads_segments: matches!(subject, Subject::Lustre(_)),
        ..arguments.options()
    };
    let mut observer = |finding: Finding| match finding {
        Finding::Decided(_) if arguments.json => {}
        Finding::Decided(property) => {
            let is_shown = traces && property.kind != CheckKind::NonVacuity;
            let causes = if is_shown { insight::causes(property) } else { String::new() };
            console.print(&(text::finding(finding, traces) + &causes));
        }
        _ => {
            messages.extend(match finding {
                Finding::NoRun { node, steps } => Some(Message::warning(text::no_run(node, steps))),
                Finding::NoFairRun { node } => Some(Message::warning(text::no_fair_run(node))),
                _ => None,
            });
            console.note(&text::finding(finding, traces));
        }
    };
    let front: &dyn FrontEnd = match &subject {
        Subject::Lustre(model) => &Lustre::new(model),
        Subject::Problem(model) => &**model,
    };
    let (mut properties, certificate) = match &arguments.certificate {
        Some(folder) => {
            let (properties, certificate) =
                driver::certify(front, &options, &budget, &mut observer);
            (properties, Some((folder, certificate)))
        }
        None => (driver::check(front, &options, &budget, &mut observer), None),
    };
    let is_unmatched =
        |pattern: &&String| !properties.iter().any(|own| is_match(pattern, &own.name));
    let unmatched =
        arguments.property.iter().find(is_unmatched).filter(|_| budget.check_clock().is_ok());
    if let Some(pattern) = unmatched {
        let message = Message::warning(format!("no property is called `{pattern}`"));
        let message = Message { severity: Severity::Error, ..message };
        console.note(&text::message(&message));
        messages.push(message);
    }
    let mut invariants = Vec::new();
    if let Some(model) = subject.lustre() {
        invariants =
            arguments.look_closer(model, &mut properties, options.cache.as_deref(), &budget);
        let found = model.vacuous_guarantees(&properties, &options, &budget);
        console.note(&found.iter().map(text::message).collect::<String>());
        messages.extend(found);
    }
    if let Some((file, known)) = cache_file.as_ref().zip(options.cache.as_ref())
        && let Err(error) = cache::write(file, known, console)
    {
        let message = Message::warning(format!("cannot write {}: {error}", file.display()));
        console.note(&text::message(&message));
        messages.push(message);
    }
    let dialect = subject.lustre().map(Model::dialect);
    let listed = arguments.invariants.then_some(&invariants[..]);
    if arguments.json {
        messages.extend(
            properties.is_empty().then(|| Message::warning("there is no property to check")),
        );
        console.print(&json::check_report(dialect, &messages, &properties, listed, traces));
    } else {
        console.print(
            &properties.iter().filter(|_| traces).map(insight::obstacle).collect::<String>(),
        );
        let blocks =
            listed.into_iter().flatten().map(|own| format!("\n{}\n", insight::invariants(own)));
        console.print(&blocks.collect::<String>());
        console.print(&match dialect {
            Some(dialect) => text::summary(&properties, dialect),
            None => text::counts(&properties) + "\n",
        });
    }
    let plain_options = CheckOptions { causes: false, ..arguments.options() };
    let sources = Some(front.sources());
    let page = Page {
        title,
        messages: &messages,
        properties: &properties,
        invariants: &invariants,
        sources,
        ..Page::default()
    };
    let lustre = subject.lustre().map(|model| (model, &plain_options, &budget));
    if let Err(exit) = arguments.artifacts.results(page, lustre, console) {
        return exit;
    }
    if let Some((folder, certificate)) = certificate
        && !super::verify::save(folder, front, &certificate, &budget, console)
    {
        return Exit::Failed;
    }
    let failure =
        recorder.and_then(|recorder| arguments.recording.finish(&recorder, console).err());
    let failure = failure.or(unmatched.map(|_| Exit::Usage));
    // Freeing long traces would only delay the end of the process.
    failure.unwrap_or_else(|| exit_code(Vec::leak(properties)))
}

pub fn exit_code(properties: &[Property]) -> Exit {
    let any =
        |test: fn(&Verdict) -> bool| properties.iter().any(|property| test(&property.verdict));
    if any(|verdict| matches!(verdict, Verdict::InternalError(_))) {
        Exit::Failed
    } else if any(Verdict::is_refutation) {
        Exit::Refuted
    } else if any(|verdict| matches!(verdict, Verdict::Unknown(_))) {
        Exit::Undecided
    } else {
        Exit::Holds
    }
}
