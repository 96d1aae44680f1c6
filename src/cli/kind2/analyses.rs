//! Reports a check as Kind 2's sequence of analyses.
//!
//! Analyses take turns here, but Kind 2's readers expect each once and whole. So a result is
//! written as soon as all analyses before its own have finished, and is kept until then.

use super::flags::{Flags, Module};
use super::{Report, explain, testing};
use crate::analysis::front::ProblemModel;
use crate::analysis::{
    AssumeOptions, CheckOptions, Finding, Model, Property, Scope, Verdict, driver,
};
use crate::budget::Budget;
use crate::cli::Exit;
use crate::cli::check::{EXPLAINING_TIME, exit_code};
use crate::cli::explain::gravest;
use crate::report::conditions::Conditions;
use crate::report::kind2::{Level, Record, names};
use crate::report::{argument, insight, text};

/// The results for one node, with one choice of contracts for bodies.
struct Analysis {
    scope: Scope,
    properties: Vec<Property>,
    is_finished: bool,
}

/// The analyses so far, in the order in which they are reported.
#[derive(Default)]
struct Queue {
    analyses: Vec<Analysis>,
    /// The one that findings now belong to.
    current: usize,
    /// How many have been written whole.
    written: usize,
    /// How many properties of the next have been written.
    written_of_next: usize,
}

impl Queue {
    fn add(&mut self, finding: Finding, report: &mut Report) {
        match finding {
            Finding::Analysing(scope) => self.resume(scope),
            Finding::Finished => self.analyses[self.current].is_finished = true,
            Finding::Decided(found) => self.analyses[self.current].properties.push(found.clone()),
            Finding::NoRun { node, steps } => {
                // Callers look for Kind 2's words.
                let opening = if steps == 1 { "the system has no reachable states: " } else { "" };
                report.log(Level::Warning, &(opening.to_owned() + &text::no_run(node, steps)))
            }
            Finding::NoFairRun { node } => report.log(Level::Warning, &text::no_fair_run(node)),
            _ => {}
        }
    }

    /// Makes `scope` the current analysis. A refinement finishes the analysis that it refines.
    fn resume(&mut self, scope: &Scope) {
        let end = self.analyses.partition_point(|earlier| earlier.scope.number <= scope.number);
        match self.analyses[..end].last_mut().filter(|last| last.scope.number == scope.number) {
            Some(last) if last.scope == *scope => return self.current = end - 1,
            Some(last) => last.is_finished = true,
            None => {}
        }
        let analysis =
            Analysis { scope: scope.clone(), properties: Vec::new(), is_finished: false };
        self.analyses.insert(end, analysis);
        self.current = end;
    }

    /// Writes all that can be written.
    fn flush(&mut self, report: &mut Report) {
        while let Some(analysis) = self.analyses.get_mut(self.written) {
            analysis.write_from(self.written_of_next, report);
            self.written_of_next = analysis.properties.len();
            if !analysis.is_finished {
                return;
            }
            self.written += 1;
            self.written_of_next = 0;
        }
    }
}

impl Analysis {
    /// Writes the properties from the position `first` on. An analysis without any is left out.
    fn write_from(&mut self, first: usize, report: &mut Report) {
        if first == 0 && !self.properties.is_empty() {
            report.write(&Record::Start(&self.scope));
        }
        for property in &mut self.properties[first..] {
            report.write(&Record::Property(property));
            remark(property, report);
            property.trace = None;
        }
        if self.is_finished && !self.properties.is_empty() {
            report.write(&Record::Stop(&self.properties));
        }
    }
}

/// Logs what Kind 2's formats have no place for.
fn remark(property: &Property, report: &mut Report) {
    let subject = || format!("Property {}", names::property(property));
    match (&property.verdict, &property.argument) {
        (Verdict::Unknown(stop), _) => report.stopped(&subject(), *stop),
        (Verdict::InternalError(cause), _) => {
            report.log(Level::Error, &format!("{}: internal error: {cause}", subject()));
        }
        (Verdict::Falsifiable, Some(reason)) => {
            let reason = argument::text(reason, property.depth);
            report.log(Level::Note, &format!("{}: {}", subject(), reason.trim()));
        }
        _ => {}
    }
}

pub fn check_native(
    model: &ProblemModel,
    flags: &Flags,
    budget: &Budget,
    report: &mut Report,
) -> Exit {
    let mut queue = Queue::default();
    exit_code(&driver::check(model, &flags.check_options(), budget, &mut |finding| {
        queue.add(finding, report);
        queue.flush(report);
    }))
}

/// Reports what `--ind_print_cex`, `--print_invs` and `--assumption_gen` ask for.
fn look_closer(
    model: &Model,
    flags: &Flags,
    (properties, options): (&mut [Property], &CheckOptions),
    budget: &Budget,
    report: &mut Report,
) {
    let Some(rest) = budget.afterwards(EXPLAINING_TIME) else { return };
    if flags.ind_print_cex {
        model.explain(properties, &rest);
        let texts = properties.iter().map(insight::obstacle).filter(|text| !text.is_empty());
        texts.for_each(|text| report.passage(text.trim()));
    }
    if flags.print_invs {
        let all = model.invariants(properties, options.cache.as_deref(), &rest);
        all.iter().for_each(|found| report.passage(&insight::invariants(found)));
    }
    if flags.assumption_gen {
        let options = AssumeOptions { inputs: Vec::new(), check: options.clone() };
        match model.assume(properties, &options, budget) {
            Ok(all) => {
                all.iter().for_each(|found| report.passage(&insight::assumption(found, properties)))
            }
            Err(error) => _ = report.failure(error, Exit::Refused),
        }
    }
}

pub fn check(model: &Model, flags: &Flags, budget: &Budget, report: &mut Report) -> Exit {
    let (options, mut queue) = (flags.check_options(), Queue::default());
    let (cuts, cores) = (flags.runs(Module::Mcs), flags.cores.ivc);
    let tests = flags.testing.testgen;
    let has_sequel = cuts || cores || tests || flags.assumption_gen;
    let first_part = if has_sequel { budget.most() } else { budget.share(1) };
    let mut properties = model.check(&options, &first_part, &mut |finding| {
        queue.add(finding, report);
        if !cuts && !cores {
            queue.flush(report);
        }
    });
    if properties.is_empty() {
        report.log(Level::Note, "There is no property to check.");
    }
    let conditions = Conditions::new(&properties);
    for property in &properties {
        if let Some(condition) = conditions.of(property) {
            let name = names::property(property);
            report.log(Level::Note, &format!("Property {name} is {condition}."));
        }
    }
    drop(conditions);
    // As in Kind 2, that a cut set exists is no refutation.
    let mut exits = Vec::from_iter((!cuts).then(|| exit_code(&properties)));
    let mut waiting = queue.analyses.split_off(queue.written);
    waiting.retain(|analysis| !analysis.properties.is_empty());
    for (left, analysis) in (1..=waiting.len()).rev().zip(&mut waiting) {
        let search = explain::Search { model, flags, budget: &budget.share(left) };
        if cuts {
            report.write(&Record::Start(&analysis.scope));
            exits.push(search.cuts(&analysis.properties, report));
            report.write(&Record::Stop(&[]));
        } else {
            analysis.write_from(0, report);
            exits.push(search.cores(&analysis.properties, report));
        }
    }
    exits.extend(tests.then(|| testing::generate(model, &properties, flags, budget, report)));
    look_closer(model, flags, (&mut properties, &options), budget, report);
    gravest(exits)
}
