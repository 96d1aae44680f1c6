//! `lustrate check`: loads a model, has the driver decide it, and then reports and writes files.

mod flags;

pub use flags::{Arguments, Detail, Reading, assignment};

use std::sync::Arc;
use std::time::Duration;

use super::artifacts::PAGE_TIME;
use super::{Console, Exit, cache, input};
use crate::analysis::front::{FrontEnd, Lustre, ProblemModel};
use crate::analysis::{
    Cache, CheckOptions, Finding, Invariants, LoadError, LoadOptions, Message, Model, Property,
    Verdict, driver, is_match,
};
use crate::budget::Budget;
use crate::lustre::{CheckKind, Dialect};
use crate::report::html::Page;
use crate::report::{insight, json, text};

/// After a stop, explanations get this long, which keeps the end within half a second.
pub const EXPLAINING_TIME: Duration = Duration::from_millis(200);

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

/// What a check prints, and the messages that its reports repeat.
struct Output<'a> {
    arguments: &'a Arguments,
    console: &'a mut Console,
    messages: Vec<Message>,
}

impl Output<'_> {
    fn tell(&mut self, message: Message) {
        self.console.note(&text::message(&message));
        self.messages.push(message);
    }

    fn finding(&mut self, finding: Finding) {
        let traces = self.arguments.traces != Detail::None;
        match finding {
            Finding::Decided(_) if self.arguments.json => {}
            Finding::Decided(property) => {
                let is_shown = traces && property.kind != CheckKind::NonVacuity;
                let causes = if is_shown { insight::causes(property) } else { String::new() };
                self.console.print(&(text::finding(finding, traces) + &causes));
            }
            _ => match text::warning(finding) {
                Some(warning) => self.tell(warning),
                None => self.console.note(&text::finding(finding, traces)),
            },
        }
    }

    /// Prints the JSON report, or else what follows the verdicts in text.
    fn conclude(
        &mut self,
        dialect: Option<Dialect>,
        properties: &[Property],
        invariants: &[Invariants],
    ) {
        let Output { arguments, console, messages } = self;
        let traces = arguments.traces != Detail::None;
        let listed = arguments.invariants.then_some(invariants);
        if arguments.json {
            if properties.is_empty() {
                messages.push(Message::warning("there is no property to check"));
            }
            return console
                .print(&json::check_report(dialect, messages, properties, listed, traces));
        }
        let obstacles = properties.iter().filter(|_| traces).map(insight::obstacle);
        let blocks =
            listed.into_iter().flatten().map(|own| format!("\n{}\n", insight::invariants(own)));
        let summary = match dialect {
            Some(dialect) => text::summary(properties, dialect),
            None => text::counts(properties) + "\n",
        };
        console.print(&obstacles.chain(blocks).chain([summary]).collect::<String>());
    }
}

impl Arguments {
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
}

/// Says which of the `patterns` of `--property` names nothing, if one does. After a stop, some
/// properties may not have been listed.
pub fn unmatched(patterns: &[String], properties: &[Property], budget: &Budget) -> Option<String> {
    let is_unmatched =
        |pattern: &&String| !properties.iter().any(|own| is_match(pattern, &own.name));
    let pattern = patterns.iter().find(is_unmatched).filter(|_| budget.check_clock().is_ok())?;
    Some(format!("no property is called `{pattern}`"))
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
    let (subject, messages) = match loaded {
        Ok(loaded) => loaded,
        Err(exit) => return exit,
    };

    console.files.protect_sources(match &subject {
        Subject::Lustre(model) => model.sources(),
        Subject::Problem(model) => model.sources(),
    });
    console.show(&messages);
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
    let mut output = Output { arguments, console, messages };
    let mut observer = |finding: Finding| output.finding(finding);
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
    let misnamed = unmatched(&arguments.property, &properties, &budget);
    if let Some(cause) = &misnamed {
        output.tell(Message::error(cause));
    }

    let mut invariants = Vec::new();
    if let Some(model) = subject.lustre() {
        invariants =
            arguments.look_closer(model, &mut properties, options.cache.as_deref(), &budget);
        for warning in model.vacuous_guarantees(&properties, &options, &budget) {
            output.tell(warning);
        }
    }
    if let Some((file, known)) = cache_file.as_ref().zip(options.cache.as_ref())
        && let Err(error) = cache::write(file, known, output.console)
    {
        output.tell(Message::warning(format!("cannot write {}: {error}", file.display())));
    }
    output.conclude(subject.lustre().map(Model::dialect), &properties, &invariants);

    let Output { console, messages, .. } = output;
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
    let failure = failure.or(misnamed.map(|_| Exit::Usage));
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
