//! What a monitor of several requirements prints: a line for each piece of news, and a summary.

use serde_json::json;

use super::text::{counted, printable};
use crate::rv::Verdict;

/// The version of the JSON summary.
const VERSION: u64 = 1;

/// Where in a trace something happened.
#[derive(Clone, Copy)]
pub struct Place {
    /// From 1.
    pub step: u64,
    pub line: usize,
}

struct Tally {
    name: String,
    verdict: Verdict,
    violations: u64,
    /// The steps that were out of model.
    strays: u64,
    first: Option<Place>,
}

pub struct Journal {
    tallies: Vec<Tally>,
    /// Whether every violation is news, and not every change of verdict.
    counts_all: bool,
    is_json: bool,
    /// The lines that have not been printed.
    pub text: String,
}

impl Journal {
    pub fn new<'a>(
        names: impl Iterator<Item = &'a str>,
        counts_all: bool,
        is_json: bool,
    ) -> Journal {
        let tally = |name: &str| Tally {
            name: name.to_owned(),
            verdict: Verdict::Unknown,
            violations: 0,
            strays: 0,
            first: None,
        };
        Journal { tallies: names.map(tally).collect(), counts_all, is_json, text: String::new() }
    }

    /// Notes the verdict of the requirement at position `number`.
    #[inline]
    pub fn push(&mut self, number: usize, verdict: Verdict, place: Place) {
        if verdict != self.tallies[number].verdict {
            self.push_news(number, verdict, place);
        }
    }

    fn push_news(&mut self, number: usize, verdict: Verdict, place: Place) {
        let tally = &mut self.tallies[number];
        if !self.counts_all {
            tally.verdict = verdict;
        }
        tally.violations += u64::from(verdict == Verdict::False);
        tally.strays += u64::from(verdict == Verdict::OutOfModel);
        if matches!(verdict, Verdict::False | Verdict::OutOfModel) {
            tally.first.get_or_insert(place);
        }
        let word =
            if self.counts_all && verdict == Verdict::False { "violated" } else { verdict.name() };
        let Place { step, line } = place;
        self.text += &match self.is_json {
            true => json!({"step": step, "line": line, "requirement": tally.name, "verdict": word})
                .to_string(),
            false => format!("{step}, {word}, {} (line {line})", printable(&tally.name)),
        };
        self.text.push('\n');
    }

    /// The end of a run of so many steps.
    pub fn summary(&self, steps: u64) -> String {
        let word = |tally: &Tally| match self.counts_all {
            true if tally.violations > 0 => "violated",
            true if tally.strays > 0 => Verdict::OutOfModel.name(),
            true => "not violated",
            false => tally.verdict.name(),
        };
        if self.is_json {
            let entry = |tally: &Tally| {
                json!({
                    "name": tally.name,
                    "verdict": word(tally),
                    "violations": tally.violations,
                    "out_of_model": tally.strays,
                    "first_step": tally.first.map(|first| first.step),
                })
            };
            let requirements: Vec<_> = self.tallies.iter().map(entry).collect();
            return json!({"version": VERSION, "steps": steps, "requirements": requirements})
                .to_string()
                + "\n";
        }
        let line = |tally: &Tally| {
            let details = tally.first.map_or(String::new(), |Place { step, line }| {
                let violations =
                    (tally.violations > 0).then(|| counted(tally.violations as usize, "violation"));
                let strays = (tally.strays > 0).then(|| format!("{} out of model", tally.strays));
                let counts: Vec<String> = violations.into_iter().chain(strays).collect();
                format!("  [{}; first at step {step}, line {line}]", counts.join(", "))
            });
            format!("{:<12} {}{details}\n", word(tally), printable(&tally.name))
        };
        let violated = self.tallies.iter().filter(|tally| tally.violations > 0).count();
        let lines: String = self.tallies.iter().map(line).collect();
        let (all, steps) =
            (counted(self.tallies.len(), "requirement"), counted(steps as usize, "step"));
        format!("{lines}{violated} of {all} violated in {steps}\n")
    }
}
