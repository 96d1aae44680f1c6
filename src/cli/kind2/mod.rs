//! `lustrate kind2`: the analyses, under Kind 2's flags and with its output and exit codes.
//!
//! Everything goes to standard output, within one frame that is closed however the run ends.

mod analyses;
mod explain;
mod flags;
mod testing;

use clap::CommandFactory;
use clap::error::ErrorKind;

use super::foreign::{self, Words};
use super::{Console, Exit, input};
use crate::analysis::front::ProblemModel;
use crate::analysis::{LoadError, Message, Model};
use crate::budget::{Budget, Stop};
use crate::diagnostic::Severity;
use crate::report::kind2::{Format, Level, Record, Settings, Style};
use flags::{Flags, Module};

/// The message by which callers recognise a time-out. It must be the last.
const TIMEOUT: &str = "Wallclock timeout.";

/// Where records go.
struct Report<'a> {
    console: &'a mut Console,
    style: Style,
    level: Option<Level>,
    /// The end of the frame.
    closing: String,
    /// What cut some result short, unless the last message has said so.
    unreported: Option<Stop>,
}

impl<'a> Report<'a> {
    fn new(console: &'a mut Console, style: Style, level: Option<Level>) -> Self {
        Report { console, style, level, closing: String::new(), unreported: None }
    }

    /// Runs `task` within the frame of the format.
    fn framed(&mut self, settings: &Settings, task: impl FnOnce(&mut Self) -> Exit) -> Exit {
        let (head, tail) = self.style.frame(settings);
        self.console.print(&head);
        self.closing = tail;
        self.log(Level::Information, concat!("lustrate ", env!("CARGO_PKG_VERSION")));
        let exit = task(self);
        self.close();
        exit
    }

    fn close(&mut self) {
        self.console.dismiss_stand_in();
        self.log_stop();
        self.console.print(&self.closing);
    }

    /// How the watchdog closes this report, after a stop.
    fn stand_in(&self, exit: Exit) -> impl FnOnce(Stop, &mut Console) -> Exit + Send + use<> {
        let (style, level, closing) = (self.style, self.level, self.closing.clone());
        move |stop, console| {
            Report { console, style, level, closing, unreported: Some(stop) }.close();
            exit
        }
    }

    fn write(&mut self, record: &Record) {
        let importance = if let Record::Log(level, ..) = *record { level } else { Level::Warning };
        if Some(importance) <= self.level {
            self.console.print(&self.style.render(record));
        }
    }

    fn log(&mut self, level: Level, text: &str) {
        self.write(&Record::Log(level, text, None));
    }

    /// Logs lines that are laid out for people.
    fn passage(&mut self, text: &str) {
        self.log(Level::Information, text.trim_end());
    }

    fn message(&mut self, message: &Message) {
        let level = if message.severity == Severity::Error { Level::Error } else { Level::Warning };
        self.write(&Record::Log(level, &message.text, message.position.as_ref()));
    }

    /// Notes that `subject` has no answer. A limit on the whole run is reported once, at its end.
    fn stopped(&mut self, subject: &str, stop: Stop) {
        match stop {
            Stop::Timeout | Stop::Interrupted | Stop::Memory => self.unreported = Some(stop),
            _ => self.log(Level::Note, &format!("{subject}: {stop}")),
        }
    }

    fn log_stop(&mut self) {
        match self.unreported.take() {
            Some(Stop::Timeout) => self.log(Level::Fatal, TIMEOUT),
            Some(stop) => self.log(Level::Fatal, &format!("Stopped: {stop}.")),
            None => {}
        }
    }

    fn failure(&mut self, error: LoadError, refused: Exit) -> Exit {
        match error {
            LoadError::Refused(message) => {
                message.with_further().for_each(|message| self.message(message));
                refused
            }
            LoadError::Stopped(stop) => {
                self.stopped("Reading", stop);
                Exit::Undecided
            }
        }
    }
}

pub fn run(words: &Words, console: &mut Console) -> Exit {
    let (flags, unused): (Flags, _) = match words.parse(&flags::UNUSED) {
        Ok(parsed) => parsed,
        Err(error)
            if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) =>
        {
            console.print(&error.to_string());
            return Exit::Holds;
        }
        Err(error) => return wrong_usage(words, &foreign::cause(&error), console),
    };
    if flags.help_of.is_some() {
        console.print(&Flags::command().render_help().to_string());
        return Exit::Holds;
    }
    if let Some(flag) = flags.unsupported() {
        return wrong_usage(words, &format!("lustrate does not support {flag}"), console);
    }
    let budget = console.budget(Some(flags.timeout));
    let (style, level) = (flags.output.style(), flags.output.level());
    let exit = Report::new(console, style, level).framed(&flags.settings(), |report| {
        unused.iter().for_each(|note| report.log(Level::Note, note));
        analyse(&flags, &budget, report).unwrap_or_else(|exit| exit)
    });
    in_mode(exit, &flags)
}

/// `exit`, as `--exit_code_mode` has it.
fn in_mode(exit: Exit, flags: &Flags) -> Exit {
    let is_result = matches!(exit, Exit::Refuted | Exit::Undecided);
    if is_result && flags.exit_code_mode.as_deref() == Some("only_errors") {
        Exit::Holds
    } else {
        exit
    }
}

/// Says what is wrong with the flags, in the format that they seem to ask for.
fn wrong_usage(words: &Words, cause: &str, console: &mut Console) -> Exit {
    let formats = [("json", Format::Json), ("ijson", Format::JsonStream), ("xml", Format::Xml)];
    let format = formats.iter().find(|format| words.has(format.0)).map_or(Format::Text, |f| f.1);
    let (style, level) = (Style { format, ..Style::default() }, Some(Level::Error));
    Report::new(console, style, level).framed(&Settings::default(), |report| {
        report.log(Level::Error, cause);
        Exit::Usage
    })
}

fn analyse(flags: &Flags, budget: &Budget, report: &mut Report) -> Result<Exit, Exit> {
    report.console.stand_in(report.stand_in(in_mode(Exit::Undecided, flags)));
    let contents = input::read(&flags.file).map_err(|error| report.failure(error, Exit::Failed))?;
    let name = flags.fake_filepath.as_ref().unwrap_or(&flags.file);
    if flags.is_native() {
        let includer = &mut input::includer(name, &[]);
        let model = ProblemModel::load(
            crate::native::LANGUAGE,
            &name.to_string_lossy(),
            contents,
            includer,
            budget,
        )
        .map_err(|error| report.failure(error, Exit::Refused))?;
        report.console.close_if_stuck(report.stand_in(Exit::Failed));
        return Ok(if flags.only_parse {
            Exit::Holds
        } else {
            analyses::check_native(&model, flags, budget, report)
        });
    }
    let model =
        input::load_contents(name, contents, &flags.include_dir, &flags.load_options(), budget)
            .map_err(|error| report.failure(error, Exit::Refused))?;
    report.console.files.protect(&flags.file);
    report.console.files.protect_sources(model.sources());
    if !flags.runs(Module::Interpreter) && !flags.runs(Module::ContractMonitor) {
        report.console.close_if_stuck(report.stand_in(Exit::Failed));
    }
    if flags.lsp {
        model.declarations().iter().for_each(|found| report.write(&Record::Declaration(found)));
    }
    model.warnings().iter().for_each(|warning| report.message(warning));
    if flags.only_parse {
        report.log(Level::Note, "No parse errors found!");
        Ok(Exit::Holds)
    } else if flags.runs(Module::Interpreter) {
        interpret(model, flags, budget, report).map_err(|error| report.failure(error, Exit::Failed))
    } else if flags.runs(Module::ContractMonitor) {
        testing::monitor(model, flags, budget, report)
            .map_err(|error| report.failure(error, Exit::Failed))
    } else if flags.runs(Module::ContractCk) {
        explain::contracts(model, &flags.contracts, budget, report)
            .map_err(|error| report.failure(error, Exit::Refused))
    } else {
        Ok(analyses::check(model, flags, budget, report))
    }
}

fn interpret(
    model: &Model,
    flags: &Flags,
    budget: &Budget,
    report: &mut Report,
) -> Result<Exit, LoadError> {
    let steps = Some(flags.interpreter_steps as usize).filter(|&steps| steps > 0);
    let inputs = input::inputs(flags.interpreter_input_file.as_deref(), steps)?;
    let simulation = model.simulate(&inputs, budget)?;
    report.console.dismiss_stand_in();
    if simulation.used_defaults {
        report.log(Level::Warning, crate::report::text::DEFAULT_CHOICES);
    }
    for violation in &simulation.violations {
        let text = format!("`{}` fails at step {}", violation.name, violation.steps[0]);
        report.write(&Record::Log(Level::Warning, &text, Some(&violation.position)));
    }
    report.write(&Record::Execution(&simulation.trace));
    Ok(Exit::Holds)
}
