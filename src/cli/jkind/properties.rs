//! `lustrate jkind`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;

use super::Xml;
use crate::analysis::{
    self, Cache, CheckOptions, CoreOptions, Finding, Model, Progress, Property, Verdict,
};
use crate::budget::Budget;
use crate::cli::check::EXPLAINING_TIME;
use crate::cli::console::{self, seconds};
use crate::cli::foreign::{Unused, Words};
use crate::cli::{Console, Exit, cache};
use crate::lustre::CheckKind;
use crate::lustre::weaken::Selection;
use crate::mc::Engine;
use crate::mc::cores::{Extent, Need};
use crate::report::jkind::{self, Answer, Cores};
use crate::report::text;

const UNUSED: Unused = Unused { with_value: "solver", bare: "no_slicing interval scratch" };

/// Check a Lustre program, with JKind's flags, meaning and output
#[derive(Parser)]
#[command(name = "JKind", bin_name = "jkind", version = concat!("4.6.1 (lustrate ", env!("CARGO_PKG_VERSION"), ")"))]
#[command(rename_all = "snake_case")]
#[command(after_help = "Flags may have one dash. -solver, -no_slicing and -scratch are \
    accepted, and have no effect.")]
struct Flags {
    /// The Lustre program
    file: PathBuf,
    /// Analyse this node
    #[arg(long, value_name = "NODE")]
    main: Option<String>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The most steps for bounded model checking and induction
    #[arg(long, value_name = "STEPS")]
    n: Option<usize>,
    /// With 0, do not run IC3
    #[arg(long, value_name = "N")]
    pdr_max: Option<usize>,
    /// Do not run bounded model checking, except as the base of induction
    #[arg(long)]
    no_bmc: bool,
    /// Do not run k-induction
    #[arg(long)]
    no_k_induction: bool,
    /// Do not generate invariants
    #[arg(long)]
    no_inv_gen: bool,
    /// Make the inputs of each counterexample change as little as possible
    #[arg(long)]
    smooth: bool,
    /// Show a counterexample to induction for each unknown property
    #[arg(long)]
    induct_cex: bool,
    /// Try the proofs and counterexamples in this file first
    #[arg(long, value_name = "FILE")]
    read_advice: Option<PathBuf>,
    /// Write the proofs and counterexamples to this file
    #[arg(long, value_name = "FILE")]
    write_advice: Option<PathBuf>,
    /// Find a core of each valid property, among the equations that --%IVC lists
    #[arg(long)]
    ivc: bool,
    /// Find every minimal core
    #[arg(long)]
    all_ivcs: bool,
    /// Write the results to FILE.xml
    #[arg(long)]
    xml: bool,
    /// Print the results as XML
    #[arg(long)]
    xml_to_stdout: bool,
    #[arg(long = "jkind", hide = true)]
    _jkind: bool,
}

impl Flags {
    fn options(&self) -> CheckOptions {
        let is_off = |engine: &Engine| match engine {
            Engine::Bmc | Engine::Simulation | Engine::Extremes => self.no_bmc,
            Engine::Acceleration => self.no_bmc || self.no_inv_gen || self.pdr_max == Some(0),
            Engine::Induction => self.no_k_induction,
            Engine::Invariants | Engine::Ranges | Engine::Quadratic => self.no_inv_gen,
            Engine::Ic3 | Engine::Ic3ia => self.pdr_max == Some(0),
            _ => false,
        };
        CheckOptions {
            engines: Engine::usual().filter(|engine| !is_off(engine)).collect(),
            jobs: console::jobs(None),
            smooth: self.smooth,
            max_steps: self.n,
            trace_callees: self.xml || self.xml_to_stdout,
            ..CheckOptions::default()
        }
    }
}

struct Results<'a> {
    console: &'a mut Console,
    xml: Xml,
    /// Each property's name and answer.
    answers: Vec<(String, &'static str)>,
}

impl Results<'_> {
    fn add(&mut self, answer: Answer) {
        match self.xml {
            Xml::Nowhere => self.console.print(&answer.property_text()),
            _ => self.xml.add(&answer, self.console),
        }
        self.answers.push((answer.name, answer.word));
    }
}

pub fn run(words: &Words, console: &mut Console) -> Exit {
    check(words, console).err().unwrap_or(Exit::Holds)
}

fn check(words: &Words, console: &mut Console) -> Result<(), Exit> {
    let flags: &'static Flags = Box::leak(Box::new(super::parse(words, &UNUSED, console)?));
    let budget = console.budget(flags.timeout);
    let stopped = budget.fork(None);
    let without_model = move |console: &mut Console| report(None, flags, &stopped, console);
    let model = super::load((&flags.file, flags.main.as_ref()), &budget, console, without_model)?;
    report(model, flags, &budget, console)
}

fn report(
    model: Option<&Model>,
    flags: &Flags,
    budget: &Budget,
    console: &mut Console,
) -> Result<(), Exit> {
    let mut xml = match flags {
        Flags { xml_to_stdout: true, .. } => Xml::Console,
        Flags { xml: true, .. } => Xml::beside(&flags.file, console),
        _ => Xml::Nowhere,
    };
    if !matches!(xml, Xml::Nowhere) {
        super::listen_for_cancel(budget);
    }
    if !flags.xml_to_stdout {
        console.print(&jkind::banner("JKind"));
    }
    xml.start(console);
    let mut results = Results { console, xml, answers: Vec::new() };
    let outcome = model.map_or(Ok(()), |model| answer_all(model, flags, budget, &mut results));
    if !flags.xml_to_stdout {
        results.console.print(&jkind::summary(&results.answers));
    }
    results.xml.finish(results.console).and(outcome)
}

fn answer_all(
    model: &Model,
    flags: &Flags,
    budget: &Budget,
    results: &mut Results,
) -> Result<(), Exit> {
    let (wants_cores, mut unexplained) = (flags.ivc || flags.all_ivcs, Vec::new());
    let first_part = if wants_cores { budget.most() } else { budget.share(1) };
    let advice = flags.read_advice.as_ref().map(|file| cache::read(file, results.console));
    let advice = advice.or_else(|| flags.write_advice.is_some().then(Cache::default)).map(Arc::new);
    let check = CheckOptions { cache: advice.clone(), ..flags.options() };
    let is_open = |property: &Property| matches!(property.verdict, Verdict::Unknown(_));
    let mut properties = model.check(&check, &first_part, &mut |finding| match finding {
        Finding::Decided(found) if flags.induct_cex && is_open(found) => {}
        // To JKind, that a value is within its subrange is a matter of types, and no property.
        Finding::Decided(Property {
            kind: CheckKind::Type | CheckKind::Assumption,
            verdict: Verdict::Valid,
            ..
        }) => {}
        Finding::Decided(found)
            if wants_cores
                && found.verdict == Verdict::Valid
                && found.kind != CheckKind::Liveness =>
        {
            unexplained.push(found.clone());
        }
        Finding::Decided(found) => results.add(Answer::of_property(found)),
        _ => results.console.note(&text::finding(finding, false)),
    });
    if flags.induct_cex {
        first_part.afterwards(EXPLAINING_TIME).inspect(|rest| model.explain(&mut properties, rest));
        properties
            .iter()
            .filter(|own| is_open(own))
            .for_each(|own| results.add(Answer::of_property(own)));
    }
    if let Some((file, advice)) = flags.write_advice.as_ref().zip(advice) {
        let written = results.console.files.write(file, advice.to_json());
        written.map_err(|error| super::cannot_write(file, &error, results.console))?;
    }
    let options = CoreOptions {
        selection: Some(Selection { listed: true, ..Selection::default() }),
        extent: if flags.all_ivcs { Extent::All } else { Extent::Minimal },
        must: false,
        per_property: true,
        check: flags.options(),
    };
    let explained = model.cores(&unexplained, &options, budget, &mut |progress| {
        if let Progress::Finished(found) = progress {
            let cores = cores(model, found, flags.all_ivcs);
            results.add(Answer { cores, ..Answer::of_property(&unexplained[found.properties[0]]) });
        }
    });
    explained.map_err(|error| super::refuse(error, Exit::JKindRefused, results.console))?;
    for property in properties {
        if let Verdict::InternalError(cause) = &property.verdict {
            results
                .console
                .note(&format!("Error internal error in `{}`: {cause}\n", property.name));
            return Err(Exit::JKIND_FAILED);
        }
    }
    Ok(())
}

/// An equation stands for all instances of its node, so each of them is named.
fn cores(model: &Model, found: &analysis::Cores, all: bool) -> Cores {
    let instances = model.instances_under(&found.node);
    let names = |elements: &[usize]| -> Vec<String> {
        let each = elements.iter().map(|&at| &found.elements[at]).flat_map(|element| {
            let is_owner = |calls: &&Vec<analysis::CallSite>| {
                calls.last().map_or(&found.node, |call| &call.node) == &element.node
            };
            instances
                .iter()
                .filter(is_owner)
                .map(|calls| jkind::qualified(calls, &element.name))
                .collect::<Vec<_>>()
        });
        each.collect()
    };
    let mut cores: Vec<Vec<String>> =
        found.cores.iter().map(|core| names(&core.elements)).collect();
    if cores.is_empty() {
        // An empty core would say that nothing is needed, where nothing is known.
        cores.push(names(&Vec::from_iter(0..found.elements.len())));
    }
    let (must, is_complete) = (names(&found.with_need(Need::Must)), found.shortfall.is_none());
    if all { Cores::All { cores, must, is_complete } } else { Cores::One(cores.swap_remove(0)) }
}
