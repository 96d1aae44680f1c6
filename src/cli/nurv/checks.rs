//! The shell's commands that check specifications.

use super::Outcome;
use super::session::Session;
use super::words::Flags;
use crate::analysis::front::ProblemModel;
use crate::analysis::{CheckOptions, Finding, Property, Verdict, driver};
use crate::budget::Stop;
use crate::cli::console;
use crate::mc::Engine;
use crate::report::nurv::{self, nusmv};
use crate::report::text;
use crate::smv::{Logic, Model, Specification};

const USUAL_BOUND: usize = 10;
const GREATEST_BOUND: usize = 100_000;

/// How results are shown.
#[derive(Default)]
pub struct Style {
    /// Whether traces have NuSMV's form, and not that of `check`.
    pub is_nusmv: bool,
    pub hides_traces: bool,
    /// The counterexamples that have been printed.
    pub counterexamples: usize,
}

pub(super) fn bound(text: Option<&str>) -> Outcome<usize> {
    let bound = text
        .map_or(Some(USUAL_BOUND), |text| text.parse().ok().filter(|&own| own <= GREATEST_BOUND));
    Ok(bound.ok_or("expected a bound of at most 100,000")?)
}

impl Session<'_> {
    /// The specifications in `logic` that `flags` choose; without any, all.
    fn chosen(&mut self, flags: &Flags, logic: Logic) -> Outcome<Vec<usize>> {
        let (loaded, budget, _) = self.parts()?;
        let wanted = match flags.get('p') {
            Some(text) => Some(loaded.add(text, None, logic, budget)?),
            None => loaded.named(flags)?,
        };
        let all = &loaded.assumption.model.specifications;
        match wanted {
            Some(index) if all[index].logic != logic => {
                Err("that property is of another kind".into())
            }
            Some(index) => Ok(vec![index]),
            None => Ok((0..all.len()).filter(|&index| all[index].logic == logic).collect()),
        }
    }

    pub fn check(&mut self, flags: &Flags, logic: Logic) -> Outcome {
        let indices = self.chosen(flags, logic)?;
        let is_all = !"nPp".chars().any(|letter| flags.has(letter));
        self.decide(&indices, logic == Logic::None && is_all, None)
    }

    pub fn check_bounded(&mut self, flags: &Flags) -> Outcome {
        let bound = bound(flags.get('k'))?;
        let indices = self.chosen(flags, Logic::Ltl)?;
        self.decide(&indices, false, Some(bound))
    }

    /// Checks some specifications, and perhaps the ranges of the assignments. With a `bound`, it
    /// only looks for lassos of about that length.
    pub(super) fn decide(
        &mut self,
        indices: &[usize],
        with_ranges: bool,
        bound: Option<usize>,
    ) -> Outcome {
        let is_nusmv = self.style.is_nusmv;
        let (loaded, budget, console) = self.parts()?;
        let model = &loaded.assumption.model;
        let chosen: Vec<Specification> =
            indices.iter().map(|&index| model.specifications[index].clone()).collect();
        let mut problem = model.problem_showing(&chosen, is_nusmv);
        problem.goals.retain(|goal| with_ranges || !goal.is_range_check);
        let jobs = console::jobs(None);
        let mut options = CheckOptions { jobs, ..CheckOptions::default() };
        if let Some(bound) = bound {
            // A loop is recognised from its second turn on.
            options.max_steps = Some(2 * bound + 4);
            options.engines = vec![Engine::Bmc, Engine::Lasso];
        }
        let front = ProblemModel { problem, language: Model::LANGUAGE };
        let properties = driver::check(&front, &options, budget, &mut |finding| {
            if !matches!(finding, Finding::Decided(_)) {
                console.note(&text::finding(finding, false));
            }
        });
        for (&index, property) in indices.iter().zip(&properties) {
            match property.verdict {
                Verdict::Valid => drop(loaded.statuses.insert(index, "True")),
                Verdict::Falsifiable => drop(loaded.statuses.insert(index, "False")),
                _ => {}
            }
        }
        for (position, property) in properties.iter().enumerate() {
            match (chosen.get(position), &property.verdict, bound) {
                (None, Verdict::Valid, _) => {}
                (_, Verdict::Unknown(Stop::Incomplete(_)), Some(bound)) => {
                    (0..=bound).for_each(|own| {
                        self.console
                            .print(&format!("-- no counterexample found with bound {own}\n"))
                    });
                }
                (specification, ..) => self.show_result(specification, property, bound.is_some()),
            }
        }
        Ok(())
    }

    fn show_result(
        &mut self,
        specification: Option<&Specification>,
        property: &Property,
        is_bounded: bool,
    ) {
        self.console.print(&nusmv::result(specification, property));
        let description = match specification.map_or(Logic::None, |own| own.logic) {
            _ if is_bounded => "BMC Counterexample",
            Logic::None => "AG alpha Counterexample",
            Logic::Ctl | Logic::Compute => "CTL Counterexample",
            Logic::Ltl | Logic::Psl => "LTL Counterexample",
        };
        let Style { is_nusmv, hides_traces, counterexamples } = &mut self.style;
        let trace = match (hides_traces, is_nusmv) {
            (true, _) => None,
            (false, true) => nusmv::counterexample(property, description, *counterexamples + 1),
            (false, false) => nurv::counterexample(property),
        };
        *counterexamples += usize::from(trace.is_some());
        trace.iter().for_each(|text| self.console.print(text));
    }
}
