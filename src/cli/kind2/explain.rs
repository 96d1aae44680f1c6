//! Realizability, cores and cuts, as Kind 2 asks for them and reports them.

use std::path::Path;
use std::time::Duration;

use super::Report;
use super::flags::{self, Contracts, Flags};
use crate::analysis::{
    ContractCheck, CoreOptions, Cores, CutOptions, Cuts, Element, LoadError, Model, Progress,
    Property, RealizeOptions, Verdict,
};
use crate::budget::{Budget, Stop};
use crate::cli::Exit;
use crate::cli::explain::gravest;
use crate::cli::files::Files;
use crate::lustre::outline::Category;
use crate::lustre::weaken::Selection;
use crate::mc::cores::{Core, Extent, Need, Shortfall};
use crate::mc::realize::Realizability;
use crate::report::kind2::{self, Level, Record, Set, names};

pub fn contracts(
    model: &Model,
    flags: &Contracts,
    budget: &Budget,
    report: &mut Report,
) -> Result<Exit, LoadError> {
    let options = RealizeOptions {
        environment: flags.check_environment,
        deadlocks: flags.print_deadlock,
        satisfiability: flags.check_contract_is_sat,
        viable_states: flags.print_viable_states,
        ..RealizeOptions::default()
    };
    let mut exits = Vec::new();
    let checks =
        model.realize(&options, budget, &mut |check| exits.push(contract(check, report)))?;
    if checks.is_empty() {
        report.log(Level::Note, "There is no contract to check.");
    }
    Ok(gravest(exits))
}

fn contract(check: &ContractCheck, report: &mut Report) -> Exit {
    report.write(&match check.node.split_once(' ') {
        Some((_, declared)) => Record::StartContract(declared, "type"),
        None => Record::StartContract(&check.node, check.party.name()),
    });
    let deadlock = check.deadlock();
    let result = kind2::Realizability {
        result: check.verdict.name(),
        time: check.time,
        viable_states: check.viable.as_deref(),
        deadlock: deadlock.map(|deadlock| &deadlock.trace),
        conflict: deadlock.map(|found| set("conflicting constraints", &found.conflict, check.time)),
    };
    // Kind 2 gives no result for a check that a time-out ends.
    if check.verdict != Realizability::Unknown(Stop::Timeout) {
        report.write(&Record::Realizability(&result));
    }
    if let Some(satisfiable) = check.satisfiable {
        let result = if satisfiable { "satisfiable" } else { "unsatisfiable" };
        report.write(&Record::Satisfiability(result, check.time));
    }
    let exit = match &check.verdict {
        Realizability::Realizable => Exit::Holds,
        Realizability::Unrealizable => Exit::Refuted,
        Realizability::Unknown(stop) => shortfall(&check.node, Some(&(*stop).into()), report),
        Realizability::InternalError(cause) => {
            shortfall(&check.node, Some(&Shortfall::Internal(cause.clone())), report)
        }
    };
    report.write(&Record::Stop(&[]));
    exit
}

/// Says why a search is incomplete, if it is.
fn shortfall(subject: &str, shortfall: Option<&Shortfall>, report: &mut Report) -> Exit {
    match shortfall {
        None => Exit::Holds,
        Some(Shortfall::Stopped(stop)) => {
            report.stopped(subject, *stop);
            Exit::Undecided
        }
        Some(fault) => {
            report.log(Level::Error, &format!("{subject}: {fault}"));
            Exit::Failed
        }
    }
}

fn set<'a, 'e>(
    class: &'static str,
    elements: impl IntoIterator<Item = &'e Element>,
    time: Duration,
) -> Set<'a> {
    let elements = elements.into_iter().cloned().collect();
    Set { class, elements, property: None, is_approximate: false, time, counterexample: None }
}

/// The elements at the positions `chosen` if `inside`, and else the others.
fn part<'e>(elements: &'e [Element], chosen: &[usize], inside: bool) -> Vec<&'e Element> {
    let wanted = (0..elements.len()).filter(|at| chosen.binary_search(at).is_ok() == inside);
    wanted.map(|at| &elements[at]).collect()
}

fn selection(categories: &[flags::Category], main_only: bool) -> Selection {
    let is_wanted = |category| categories.is_empty() || categories.contains(&category);
    let mut selected = Category::ALL.to_vec();
    selected.retain(|category| {
        is_wanted(match category {
            Category::Equation => flags::Category::Equations,
            Category::Call => flags::Category::NodeCalls,
            Category::Assertion => flags::Category::Assertions,
            Category::Assumption | Category::Guarantee => flags::Category::Contracts,
        })
    });
    let weak = is_wanted(flags::Category::Annotations);
    Selection { categories: selected, weak, listed: false, main_only }
}

/// What the search for cores or cuts of one analysis works with.
pub struct Search<'a> {
    pub model: &'a Model,
    pub flags: &'a Flags,
    pub budget: &'a Budget,
}

impl Search<'_> {
    pub fn cores(&self, properties: &[Property], report: &mut Report) -> Exit {
        let flags = &self.flags.cores;
        if properties.iter().all(|property| property.verdict != Verdict::Valid) {
            return Exit::Holds;
        }
        let options = CoreOptions {
            selection: Some(selection(&flags.ivc_category, flags.ivc_only_main_node)),
            extent: match (flags.ivc_all, flags.ivc_smallest_first) {
                (true, true) => Extent::AllBySize,
                (true, false) => Extent::All,
                (false, true) => Extent::Smallest,
                _ if flags.ivc_approximate && !flags.ivc_must_set => Extent::Quick,
                _ => Extent::Minimal,
            },
            must: flags.ivc_must_set,
            per_property: false,
            check: self.flags.check_options(),
        };
        report.write(&Record::StartCores);
        let exit = match self.model.cores(properties, &options, self.budget, &mut |_| {}) {
            Ok(all) => gravest(all.iter().map(|found| self.write_cores(found, report))),
            Err(error) => report.failure(error, Exit::Refused),
        };
        report.write(&Record::StopPostAnalysis);
        exit
    }

    fn write_cores(&self, found: &Cores, report: &mut Report) -> Exit {
        let flags = &self.flags.cores;
        let mut write = |classes: [&'static str; 2], chosen: &[usize], is_approximate| {
            let sides = [(flags.print_ivc, true), (flags.print_ivc_complement, false)];
            for (class, (_, inside)) in classes.into_iter().zip(sides).filter(|side| side.1.0) {
                let set = set(class, part(&found.elements, chosen, inside), found.time);
                report.write(&Record::Set(&Set { is_approximate, ..set }));
            }
        };
        if flags.ivc_must_set && !found.cores.is_empty() {
            write(
                ["must", "must complement"],
                &found.with_need(Need::Must),
                found.shortfall.is_some(),
            );
        }
        for core in &found.cores {
            write(["ivc", "ivc complement"], &core.elements, !core.is_minimal);
        }
        if flags.ivc_all {
            report.write(&Record::Enumerated(found.shortfall.is_none()));
        }
        let mut written = found.cores.iter().enumerate().filter(|_| flags.minimize_program != "no");
        if let Err(error) =
            written.try_for_each(|core| self.write_program(found, core, &report.console.files))
        {
            report.log(Level::Error, &format!("Cannot write the minimized program: {error}"));
            return Exit::Failed;
        }
        // The verdicts stand even if the search for their cores is cut short.
        match shortfall("Cores", found.shortfall.as_ref(), report) {
            Exit::Undecided => Exit::Holds,
            other => other,
        }
    }

    /// Writes `all_N.lus`, or `NODE_N.lus` if there are other analyses, with all that it includes.
    fn write_program(
        &self,
        found: &Cores,
        (number, core): (usize, &Core),
        output: &Files,
    ) -> std::io::Result<()> {
        let beside =
            self.flags.fake_filepath.as_ref().unwrap_or(&self.flags.file).with_extension("");
        let folder: &Path = self.flags.cores.ivc_output_dir.as_ref().unwrap_or(&beside);
        let stem = if self.model.analysed_nodes().len() > 1 { &found.node } else { "all" };
        std::fs::create_dir_all(folder)?;
        let files = self.model.reduced(found, core);
        let text: String =
            files.iter().flat_map(|file| file.1.lines()).map(without_include).collect();
        output.write(&folder.join(format!("{stem}_{number}.lus")), &text)
    }

    pub fn cuts(&self, properties: &[Property], report: &mut Report) -> Exit {
        let flags = &self.flags.cuts;
        let options = CutOptions {
            selection: Some(selection(&flags.mcs_category, flags.mcs_only_main_node)),
            all: flags.mcs_all,
            max_size: usize::try_from(flags.mcs_max_cardinality).ok(),
            together: !flags.mcs_per_property,
            check: self.flags.check_options(),
        };
        let mut exits = Vec::new();
        let outcome = self.model.cuts(properties, &options, self.budget, &mut |progress| {
            if let Progress::Finished(found) = progress {
                match flags.print_mcs_legacy {
                    true => write_as_properties(found, properties, report),
                    false => self.write_cuts(found, properties, report),
                }
                exits.push(shortfall("Cut sets", found.shortfall.as_ref(), report));
            }
        });
        outcome.map_or_else(|error| report.failure(error, Exit::Refused), |_| gravest(exits))
    }

    fn write_cuts(&self, found: &Cuts, properties: &[Property], report: &mut Report) {
        let (flags, is_certain) = (&self.flags.cuts, found.shortfall.is_none());
        let property =
            found.properties.first().filter(|_| flags.mcs_per_property).map(|&at| &properties[at]);
        if found.cuts.is_empty() {
            return report.write(&Record::NoCut { property, is_certain, time: found.time });
        }
        let sides =
            [(flags.print_mcs, "mcs", true), (flags.print_mcs_complement, "mcs complement", false)];
        for cut in &found.cuts {
            for (_, class, inside) in sides.into_iter().filter(|side| side.0) {
                let set = set(class, part(&found.elements, &cut.elements, inside), found.time);
                let counterexample = flags.print_mcs_cex.then_some(&cut.trace);
                report.write(&Record::Set(&Set { property, counterexample, ..set }));
            }
        }
        if flags.mcs_all {
            report.write(&Record::Enumerated(is_certain));
        }
    }
}

/// A line, less the `include "…"` that it starts with.
fn without_include(line: &str) -> String {
    let quoted = line.trim_start().strip_prefix("include").map(str::trim_start);
    match quoted.and_then(|quoted| quoted.strip_prefix('"')?.split_once('"')) {
        Some((_, rest)) => without_include(rest.trim_start().trim_start_matches(';')),
        None => format!("{line}\n"),
    }
}

/// The legacy format: each cut is a counterexample, and a property without any is valid.
fn write_as_properties(found: &Cuts, properties: &[Property], report: &mut Report) {
    for cut in &found.cuts {
        let mut property = properties[cut.property].clone();
        (property.verdict, property.engine) = (Verdict::Falsifiable, None);
        (property.depth, property.trace) = (cut.trace.steps, Some(cut.trace.clone()));
        let holds = |(at, element)| (names::element(element), !cut.elements.contains(&at));
        let candidates: Vec<_> = found.elements.iter().enumerate().map(holds).collect();
        report.write(&Record::Weakened(&property, &candidates));
    }
    for &at in found.properties.iter().filter(|_| found.cuts.is_empty()) {
        let mut property = properties[at].clone();
        if found.shortfall.is_some() {
            (property.verdict, property.depth) = (Verdict::Unknown(Stop::Timeout), 0);
        }
        report.write(&Record::Weakened(&property, &[]));
    }
}
