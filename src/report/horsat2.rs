//! HorSat2's output. Its callers read the verdict from line 7 and the counterexample from line 9.

use std::fmt::Write;

use super::hors;
use super::hors_types::{Rejection, bounded};
use crate::budget::{Budget, Stop};
use crate::hors::{Evidence, Outcome, Problem};

/// Lines 1 and 2. Callers match the version whose output this follows.
pub fn banner(file: Option<&str>) -> String {
    let source = match file {
        Some(file) => format!("analyzing {}...", file.replace(char::is_control, "?")),
        None => "reading standard input ...".to_owned(),
    };
    format!("HorSat2 0.95: compatible output of lustrate {}\n{source}\n", env!("CARGO_PKG_VERSION"))
}

/// Lines 3 to 6. The last gives the number of applications, since there is no such graph here.
pub fn sizes(problem: &Problem) -> String {
    format!(
        "The number of rewrite rules: {}\nThe size of recursion scheme: {}\n\
         The number of states: {}\nsize of ACG: {}\n",
        problem.written_rules,
        problem.written_size,
        problem.automaton.states.len(),
        problem.scheme.nodes.len(),
    )
}

/// The verdict for standard output, and for the file of `-o`.
pub fn verdict(problem: &Problem, outcome: &Outcome, counterexample: bool) -> (String, String) {
    let (sentence, word) = ("The property is NOT satisfied.\n", "VIOLATED\n");
    match &outcome.evidence {
        Evidence::Rejected(found) if counterexample => {
            let line = hors::counterexample(problem, found);
            (format!("{sentence}A counterexample is:\n{line}\n"), format!("{word}{line}\n"))
        }
        Evidence::Rejected(_) => (sentence.into(), word.into()),
        _ => ("The property is satisfied.\n".into(), "SATISFIED\n".into()),
    }
}

/// What `-cert` prints: the rejection types that saturation found.
pub fn certificate(problem: &Problem, outcome: &Outcome, budget: &Budget) -> Result<String, Stop> {
    let mut facts = outcome.facts.list.clone();
    facts.sort_by_key(|fact| fact.symbol);
    let mut facts = facts.iter().peekable();
    let writer = Rejection { problem, types: &outcome.facts.types, budget };
    let mut text = "Constant types:\n=============\n".to_owned();
    bounded(budget, || {
        for symbol in problem.scheme.symbols() {
            if symbol == problem.scheme.start {
                text += "types for nt:\n===========\n";
            }
            _ = writeln!(text, "{}:", problem.scheme.rule(symbol).name);
            while let Some(fact) = facts.next_if(|fact| fact.symbol == symbol) {
                _ = writeln!(text, "{}", writer.one(fact.has)?);
            }
        }
        Ok(text)
    })
}
