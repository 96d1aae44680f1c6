//! `lustrate jrealizability`, with the further flags of the variant that FRET calls.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;

use super::Xml;
use crate::analysis::{ContractCheck, LoadError, Model, Party, RealizeOptions};
use crate::budget::Budget;
use crate::cli::console::seconds;
use crate::cli::foreign::{Unused, Words};
use crate::cli::{Console, Exit};
use crate::mc::realize::Realizability;
use crate::report::jkind::{self, Answer, Cores};

const UNUSED: Unused = Unused { with_value: "solver n", bare: "fixpoint extend_cex scratch" };

/// Decide whether a --%REALIZABLE contract can be implemented, with JRealizability's flags and output
#[derive(Parser)]
#[command(name = "JRealizability", bin_name = "jrealizability")]
#[command(version = concat!("4.6.1 (lustrate ", env!("CARGO_PKG_VERSION"), ")"))]
#[command(rename_all = "snake_case")]
#[command(
    after_help = "Flags may have one dash. -solver, -n, -fixpoint, -extend_cex and -scratch \
    are accepted, and have no effect."
)]
struct Flags {
    /// The Lustre program
    file: PathBuf,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "100")]
    timeout: Duration,
    /// Name a minimal set of properties that conflict
    #[arg(long)]
    reduce: bool,
    /// Write the result to FILE.xml
    #[arg(long)]
    xml: bool,
    /// Write the result to FILE.json
    #[arg(long)]
    json: bool,
    /// If the contract is realizable, show a run of so many steps that keeps it
    #[arg(long, value_name = "STEPS", default_value_t = 0)]
    tracelength: usize,
    #[arg(long = "jrealizability", hide = true)]
    _jrealizability: bool,
}

pub fn run(words: &Words, console: &mut Console) -> Exit {
    realize(words, console).err().unwrap_or(Exit::Holds)
}

fn realize(words: &Words, console: &mut Console) -> Result<(), Exit> {
    let flags: &'static Flags = Box::leak(Box::new(super::parse(words, &UNUSED, console)?));
    let (started, budget) = (Instant::now(), console.budget(Some(flags.timeout)));
    let without_model = move |console: &mut Console| report(&[], flags, started, console);
    let model = super::load((&flags.file, None), &budget, console, without_model)?;
    if flags.xml {
        super::listen_for_cancel(&budget);
    }
    let checks = model.map_or(Ok(Vec::new()), |model| main_checks(model, flags, &budget));
    let checks = checks.map_err(|error| super::refuse(error, Exit::JKindRefused, console))?;
    report(&checks, flags, started, console)
}

fn report(
    checks: &[ContractCheck],
    flags: &Flags,
    started: Instant,
    console: &mut Console,
) -> Result<(), Exit> {
    let answer = answer(checks, flags, started.elapsed());
    // Whoever sees the answer may read the files at once.
    let mut xml = if flags.xml { Xml::beside(&flags.file, console) } else { Xml::Nowhere };
    xml.start(console);
    xml.add(&answer, console);
    xml.finish(console)?;
    if flags.json {
        let path = super::beside(&flags.file, ".json");
        console
            .files
            .write(&path, answer.json())
            .map_err(|error| super::cannot_write(&path, &error, console))?;
    }
    console.print(&(jkind::banner("JRealizability") + &answer.contract_text()));
    for check in checks {
        if let Realizability::InternalError(cause) = &check.verdict {
            console.note(&format!("Error internal error: {cause}\n"));
            return Err(Exit::JKIND_FAILED);
        }
    }
    Ok(())
}

/// The checks of the main node's contract, and of its environment.
fn main_checks(
    model: &Model,
    flags: &Flags,
    budget: &Budget,
) -> Result<Vec<ContractCheck>, LoadError> {
    let options = RealizeOptions { example_steps: flags.tracelength, ..RealizeOptions::default() };
    let mut checks = model.realize(&options, budget, &mut |_| {})?;
    checks.retain(|check| model.analysed_nodes().last() == Some(&&check.node[..]));
    if checks.is_empty() {
        return Err(LoadError::unplaced("the main node has no `--%REALIZABLE`"));
    }
    Ok(checks)
}

fn answer<'a>(checks: &'a [ContractCheck], flags: &Flags, time: Duration) -> Answer<'a> {
    let of = |party| checks.iter().find(|check| check.party == party);
    let is_inconsistent =
        of(Party::Environment).is_some_and(|check| check.satisfiable == Some(false));
    let (word, source) = match of(Party::Component).map(|check| &check.verdict) {
        Some(Realizability::Realizable) if is_inconsistent => ("inconsistent", Some("base")),
        Some(Realizability::Realizable) => ("valid", Some("extend")),
        Some(Realizability::Unrealizable) => ("falsifiable", Some("base")),
        _ => ("unknown", None),
    };
    let deadlock = of(Party::Component).and_then(ContractCheck::deadlock);
    let example = of(Party::Component).and_then(|check| check.example.as_ref());
    let trace = deadlock.map(|deadlock| &deadlock.trace).or(example);
    let conflict = deadlock.iter().filter(|_| flags.reduce).flat_map(|deadlock| &deadlock.conflict);
    Answer {
        name: "%REALIZABLE".into(),
        word,
        source,
        depth: trace.map_or(0, |trace| trace.steps),
        time,
        trace,
        cores: Cores::NotAsked,
        conflict: conflict.map(|element| element.name.clone()).collect(),
    }
}
