//! `lustrate jkind` and `lustrate jrealizability`: the analyses, under those tools' flags and with
//! their output and exit codes. Whatever the answers are, the exit code is 0.

mod properties;
mod realizability;

use std::fs::File;
use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use clap::Parser;
use clap::error::ErrorKind;

use super::foreign::{self, Unused, Words};
use super::{Console, Exit, input};
use crate::analysis::{LoadError, LoadOptions, Model};
use crate::budget::{Budget, Stop};
use crate::lustre::Dialect;
use crate::lustre::survey::{Kind, Survey};
use crate::report::jkind::{self, Answer};
use crate::source::decode;

pub use realizability::run as realize;

/// The byte by which a caller cancels a run.
const END_OF_TEXT: u8 = 3;

/// Runs JKind, or JRealizability if the first word says so, as it does to JKind's jar.
pub fn run(words: &Words, console: &mut Console) -> Exit {
    match words.words.first().and_then(|word| word.to_str()) {
        Some("-jrealizability") => realize(words, console),
        _ => properties::run(words, console),
    }
}

/// The flags, unless they are wrong or only ask for help.
fn parse<T: Parser>(words: &Words, unused: &Unused, console: &mut Console) -> Result<T, Exit> {
    match words.parse(unused) {
        _ if words.has("excel") => {
            console.note("Error lustrate does not support -excel\n");
            Err(Exit::JKindUsage)
        }
        Ok((flags, note)) => {
            note.iter().for_each(|note| console.note(&format!("Note {note}\n")));
            Ok(flags)
        }
        Err(error)
            if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) =>
        {
            console.print(&error.to_string());
            Err(Exit::Holds)
        }
        Err(error) => {
            console.note(&format!(
                "Error reading command line arguments: {}\n",
                foreign::cause(&error)
            ));
            Err(Exit::JKindUsage)
        }
    }
}

/// The model; none if the budget ends first. `without_model` is what the command then does.
fn load(
    (file, main): (&Path, Option<&String>),
    budget: &Budget,
    console: &mut Console,
    without_model: impl FnOnce(&mut Console) -> Result<(), Exit> + Send + 'static,
) -> Result<Option<&'static Model>, Exit> {
    console.stand_in(|stop, console| {
        input::report_failure(LoadError::Stopped(stop), console);
        without_model(console).err().unwrap_or(Exit::Holds)
    });
    let main = main.into_iter().cloned().collect();
    let options = LoadOptions { dialect: Some(Dialect::JKind), main, ..LoadOptions::default() };
    let loaded = input::read(file).map(|text| {
        let loaded = input::load_contents(file, text.clone(), &[], &options, budget);
        loaded.map_err(|error| (error, refusal_code(file, text, &options, budget)))
    });
    console.dismiss_stand_in();
    match loaded.map_err(|error| refuse(error, Exit::JKindUnreadable, console))? {
        Ok(model) => {
            console.files.protect_sources(model.sources());
            console.show(&model.warnings());
            Ok(Some(model))
        }
        Err((error @ LoadError::Stopped(_), _)) => {
            input::report_failure(error, console);
            Ok(None)
        }
        Err((error, exit)) => Err(refuse(error, exit, console)),
    }
}

/// JKind tells an error of syntax from a main node that is not there, and both from any other error.
fn refusal_code(file: &Path, text: Vec<u8>, options: &LoadOptions, budget: &Budget) -> Exit {
    let includer = &mut input::includer(file, &[]);
    let name = file.to_string_lossy();
    let Ok(survey) = Survey::new(&name, decode(text), options.dialect, includer, budget) else {
        return Exit::JKindUnparsed;
    };
    let nodes =
        survey.entities.iter().filter(|own| matches!(own.kind, Kind::Node | Kind::Function));
    let is_absent = |main: &String| nodes.clone().all(|own| survey.sources.slice(own.name) != main);
    if survey.has_syntax_errors {
        Exit::JKindUnparsed
    } else if options.main.iter().any(is_absent) {
        Exit::JKindUsage
    } else {
        Exit::JKindRefused
    }
}

fn refuse(error: LoadError, exit: Exit, console: &mut Console) -> Exit {
    input::report_failure(error, console);
    exit
}

/// `FILE.extension`.
fn beside(file: &Path, extension: &str) -> PathBuf {
    let mut path = file.as_os_str().to_owned();
    path.push(extension);
    path.into()
}

/// Lets the program that started this one end the run through standard input.
fn listen_for_cancel(budget: &Budget) {
    if std::io::stdin().is_terminal() {
        return;
    }
    let interrupter = budget.interrupter();
    // Without this thread, the run still ends at its time-out.
    drop(std::thread::Builder::new().spawn(move || {
        if std::io::stdin().lock().bytes().map_while(Result::ok).any(|byte| byte == END_OF_TEXT) {
            interrupter.stop(Stop::Interrupted);
        }
    }));
}

/// Where XML goes. Callers follow the file as it grows, so it is written answer by answer.
enum Xml {
    Nowhere,
    Console,
    File(PathBuf, std::io::Result<File>),
}

impl Xml {
    fn beside(file: &Path, console: &Console) -> Xml {
        let path = beside(file, ".xml");
        let file = console.files.permit(&path).and_then(|()| File::create(&path));
        Xml::File(path, file)
    }

    fn start(&mut self, console: &mut Console) {
        self.write(&jkind::frame().0, console);
        let twin = match self {
            Xml::File(path, Ok(file)) => Xml::File(path.clone(), file.try_clone()),
            Xml::Console => Xml::Console,
            _ => Xml::Nowhere,
        };
        console.close_if_stuck(|_, console| twin.finish(console).err().unwrap_or(Exit::Failed));
    }

    fn add(&mut self, answer: &Answer, console: &mut Console) {
        if !matches!(self, Xml::Nowhere) {
            self.write(&answer.xml(), console);
        }
    }

    fn write(&mut self, text: &str, console: &mut Console) {
        match self {
            Xml::Console => console.print(text),
            Xml::File(path, state) => {
                if let Ok(file) = state
                    && let Err(error) = file.write_all(text.as_bytes())
                {
                    *state = Err(error);
                    // A link or a device is not ours to remove.
                    if path.symlink_metadata().is_ok_and(|found| found.is_file()) {
                        drop(std::fs::remove_file(path));
                    }
                }
            }
            Xml::Nowhere => {}
        }
    }

    fn finish(mut self, console: &mut Console) -> Result<(), Exit> {
        console.dismiss_stand_in();
        self.write(&jkind::frame().1, console);
        match self {
            Xml::File(path, Err(error)) => Err(cannot_write(&path, &error, console)),
            _ => Ok(()),
        }
    }
}

fn cannot_write(path: &Path, error: &std::io::Error, console: &mut Console) -> Exit {
    console.note(&format!("Error cannot write {}: {error}\n", path.display()));
    Exit::JKIND_FAILED
}
