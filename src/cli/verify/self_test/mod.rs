//! `verify --self-test`: the checker's own cases, which `docs/qualification.md` traces to its
//! requirements. Those in `cases.txt` go through the command itself, and `kernel` gives single rules
//! right and wrong hints.

mod kernel;

use std::path::Path;

use clap::Parser;

use super::{Arguments, FILE, exit_code, verify};
use crate::analysis::{LoadOptions, certificate};
use crate::budget::Budget;
use crate::cert::format;
use crate::cli::{Console, Exit, input};
use crate::report::verification as report;

const CASES: &str = include_str!("cases.txt");
/// Stands for the hash of the model, as that is after a case's edits.
const HASH: &str = "$SHA256";

/// What became of one case.
struct Finding {
    requirement: &'static str,
    /// `accept`, `reject`, or `leave` unchecked.
    expected: &'static str,
    title: &'static str,
    /// What went otherwise.
    fault: Option<String>,
}

/// One run of the command; the head of `cases.txt` explains the parts.
#[derive(Clone, Default)]
struct Case {
    file: &'static str,
    model: String,
    certificate: String,
    expected: &'static str,
    requirement: &'static str,
    title: &'static str,
    /// Each text to find, with what replaces it.
    edits: Vec<[&'static str; 2]>,
    flags: &'static str,
    says: &'static str,
}

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    arguments: Arguments,
}

fn cases() -> Vec<Case> {
    let mut sample = Case::default();
    let mut cases: Vec<Case> = Vec::new();
    for line in CASES.lines().map(str::trim).filter(|own| !own.is_empty() && !own.starts_with('#'))
    {
        let (key, text) = line.split_once(' ').unwrap_or((line, ""));
        match (key, cases.last_mut()) {
            ("model", _) => sample = Case { file: text, ..Case::default() },
            ("|", _) => sample.model += &format!("{text}\n"),
            (">", _) => sample.certificate += &format!("{text}\n"),
            ("accept" | "reject" | "leave", _) => {
                let (requirement, title) = text.split_once(' ').unwrap_or((text, ""));
                cases.push(Case { expected: key, requirement, title, ..sample.clone() });
            }
            ("-", Some(case)) => case.edits.push([text, ""]),
            ("+", Some(case)) => case.edits.last_mut().expect("it follows a `-`")[1] = text,
            ("flags", Some(case)) => case.flags = text,
            ("says", Some(case)) => case.says = text,
            _ => unreachable!("the cases are a part of the program, and a test reads them all"),
        }
    }
    cases
}

impl Case {
    /// Runs the command in `folder`, and fails unless it does what is expected, for the right reason.
    fn run(mut self, folder: &Path, budget: &Budget, console: &mut Console) -> Result<(), String> {
        for [old, new] in self.edits {
            if self.model.matches(old).count() + self.certificate.matches(old).count() != 1 {
                return Err(format!("`{old}` is not there exactly once"));
            }
            self.model = self.model.replace(old, new);
            self.certificate = self.certificate.replace(old, new);
        }
        let write = |path: &Path, text: &str| {
            std::fs::write(path, text).map_err(|error| format!("{}: {error}", path.display()))
        };
        let file = folder.join(self.file);
        write(&file, &self.model)?;
        // The hash of a Lustre model also covers the libraries that it opens.
        let hash = match self.file.ends_with(".lus") {
            true => input::load(&file, &[], &LoadOptions::default(), budget)
                .map(|model| certificate::hash(model.sources()))
                .map_err(|error| error.to_string())?,
            false => format::hash([&self.model[..]]),
        };
        write(&folder.join(FILE), &self.certificate.replace(HASH, &hash))?;
        let words = ["verify".as_ref(), folder.as_os_str(), file.as_os_str()].into_iter();
        let words = words.chain(self.flags.split_whitespace().map(AsRef::as_ref));
        let Command { arguments } =
            Command::try_parse_from(words).map_err(|own| own.to_string())?;
        let outcome = verify(&arguments, folder, &file, budget, console);
        let outcome = outcome.map_err(|error| error.to_string())?;
        let done = match exit_code(&outcome) {
            Exit::Holds => "accept",
            Exit::Refuted => "reject",
            _ => "leave",
        };
        let text = report::text(&outcome);
        if done == self.expected && text.contains(self.says) { Ok(()) } else { Err(text) }
    }
}

pub fn run(console: &mut Console) -> Exit {
    let folder = match tempfile::tempdir() {
        Ok(folder) => folder,
        Err(error) => {
            console.note(&format!("error: cannot create a temporary folder: {error}\n"));
            return Exit::Failed;
        }
    };
    let budget = console.plain_budget(None);
    let mut findings = kernel::findings(&budget);
    for case in cases() {
        let Case { requirement, expected, title, .. } = case;
        let fault = case.run(folder.path(), &budget, console).err();
        findings.push(Finding { requirement, expected, title, fault });
    }
    // By group, and within that by number.
    findings.sort_by_key(|Finding { requirement: own, .. }| (own.chars().next(), own.len(), *own));
    let mut text = String::new();
    for Finding { requirement, expected, title, fault } in &findings {
        let result = if fault.is_none() { "passed" } else { "FAILED" };
        text += &format!("{result}  {requirement:4} {expected:7} {title}\n");
        text.extend(fault.iter().flat_map(|own| own.lines()).map(|own| format!("{:8}{own}\n", "")));
    }
    let passed = findings.iter().filter(|finding| finding.fault.is_none()).count();
    let version = env!("CARGO_PKG_VERSION");
    text += &format!("lustrate {version}: {passed} of {} cases passed.\n", findings.len());
    console.print(&text);
    if passed == findings.len() { Exit::Holds } else { Exit::Failed }
}
