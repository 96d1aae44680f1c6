//! Tests and their coverage, as text, JSON, CSV and LCOV.

pub mod harness;

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::json::{object, value};
use super::text::{counted, printable};
use crate::analysis::Value;
use crate::analysis::testing::{
    Comparison, Criterion, Difference, Obligation, Status, Suite, Test,
};

/// Why an obligation has its status.
pub fn explanation(suite: &Suite, status: &Status) -> String {
    match status {
        Status::Covered { test, step } => format!("{}, step {step}", suite.tests[*test].name),
        Status::Infeasible { may_be_undefined } => {
            let dead = match suite.criterion {
                Criterion::Omcdc => "dead logic, or without effect on the outputs",
                Criterion::Modes | Criterion::Requirements => "no run has it",
                Criterion::Boundary => "no run comes so near",
                _ => "dead logic",
            };
            format!("{dead}{}", if *may_be_undefined { ", but for undefined values" } else { "" })
        }
        Status::Open(reason) => reason.clone(),
        Status::InternalError(cause) => format!("internal error: {cause}"),
    }
}

pub fn counts(suite: &Suite) -> String {
    let steps = suite.tests.iter().map(|test| test.steps).sum();
    let statuses =
        ["covered", "infeasible", "open"].map(|own| format!("{} {own}", suite.count(own)));
    format!(
        "{} of {}: {}: {}; {}, {}",
        suite.criterion.name(),
        suite.node,
        counted(suite.obligations.len(), "obligation"),
        statuses.join(", "),
        counted(suite.tests.len(), "test"),
        counted(steps, "step"),
    )
}

/// A line for each obligation that is not covered, or if `is_verbose` for each; and for each test.
pub fn text(suite: &Suite, is_verbose: bool) -> String {
    let mut text = String::new();
    for Obligation { text: what, start, instance, status, .. } in &suite.obligations {
        if is_verbose || !matches!(status, Status::Covered { .. }) {
            let owner = if instance.is_empty() { &suite.node } else { instance };
            let (what, why) = (printable(what), printable(&explanation(suite, status)));
            text += &format!("{:<11} {what}  [in {owner}, {start}; {why}]\n", status.name());
        }
    }
    for test in &suite.tests {
        let (steps, met) = (counted(test.steps, "step"), counted(test.hits.len(), "obligation"));
        let origin = if test.is_new { "written" } else { "read" };
        text += &format!("{origin:<11} {}  [{steps}; meets {met}]\n", printable(&test.name));
    }
    text + &counts(suite) + "\n"
}

/// The members of a JSON report.
pub fn json(suite: &Suite) -> Json {
    let obligation = |(own, number): (&Obligation, usize)| {
        let mut json = json!({
            "number": number,
            "text": own.text,
            "file": own.start.file,
            "line": own.start.line,
            "column": own.start.column,
            "end_line": own.end.line,
            "end_column": own.end.column,
            "instance": own.instance,
            "status": own.status.name(),
        });
        match own.status {
            Status::Covered { test, step } => {
                json["test"] = suite.tests[test].name.clone().into();
                json["step"] = step.into();
            }
            _ => json["reason"] = explanation(suite, &own.status).into(),
        }
        json
    };
    let test = |test: &Test| {
        let numbers: Vec<usize> = test.hits.iter().map(|hit| hit.goal + 1).collect();
        json!({ "file": test.name, "new": test.is_new, "steps": test.steps, "meets": numbers })
    };
    let counts = ["covered", "infeasible", "open"].map(|own| (own, suite.count(own).into()));
    let members = [
        ("criterion", suite.criterion.name().into()),
        ("node", suite.node.clone().into()),
        ("obligations", suite.obligations.iter().zip(1..).map(obligation).collect()),
        ("tests", suite.tests.iter().map(test).collect()),
    ];
    object(members.into_iter().chain(counts))
}

/// A row for each step. An output that is undefined or absent has an empty cell.
pub fn csv(test: &Test) -> String {
    let names = test.columns.iter().map(|column| column.name.clone());
    let row = |step: usize| {
        let cell = |value: &Option<Value>| value.as_ref().map_or(String::new(), Value::to_string);
        let cells = test.columns.iter().map(|column| cell(&column.values[step]));
        std::iter::once(step.to_string()).chain(cells).collect()
    };
    super::traces::numbered_table(names.collect(), (0..test.steps).map(row))
}

/// The tracefile of `geninfo(1)`. Each obligation is a branch, and its count is of the tests that
/// meet it. Those that are infeasible are left out, so that a complete suite has 100%.
pub fn lcov(suite: &Suite) -> String {
    let mut counts = vec![0_usize; suite.obligations.len()];
    suite.tests.iter().flat_map(|test| &test.hits).for_each(|hit| counts[hit.goal] += 1);
    let mut files: BTreeMap<&str, BTreeMap<usize, Vec<usize>>> = BTreeMap::new();
    for (Obligation { start, status, .. }, count) in suite.obligations.iter().zip(counts) {
        if !matches!(status, Status::Infeasible { .. }) {
            files.entry(&start.file).or_default().entry(start.line).or_default().push(count);
        }
    }
    let mut text = String::new();
    for (file, lines) in files {
        let file = file.replace(char::is_control, "\u{fffd}");
        text += &format!("TN:{}\nSF:{file}\n", suite.criterion.name());
        for (line, counts) in &lines {
            let branch = |(branch, count)| format!("BRDA:{line},0,{branch},{count}\n");
            text.extend(counts.iter().enumerate().map(branch));
        }
        let branches = || lines.values().flatten();
        let taken = branches().filter(|&&count| count > 0).count();
        text += &format!("BRF:{}\nBRH:{taken}\n", branches().count());
        let mut reached = 0;
        for (line, counts) in &lines {
            let most = counts.iter().copied().fold(0, usize::max);
            reached += usize::from(most > 0);
            text += &format!("DA:{line},{most}\n");
        }
        text += &format!("LF:{}\nLH:{reached}\nend_of_record\n", lines.len());
    }
    text
}

/// The first difference of the trace `file` from the model, and the counts.
pub fn comparison_text(comparison: &Comparison, file: &str) -> String {
    let first = comparison.first.iter().map(|Difference { signal, step, place, model, trace }| {
        format!(
            "differs     {signal} at step {step}: the model has {model}, and the trace has {trace}  \
             [{}, {place}]\n",
            printable(file)
        )
    });
    let compared = counted(comparison.compared, "value");
    first.collect::<String>()
        + &format!("{compared} compared, {}\n", counted(comparison.different, "difference"))
}

pub fn comparison_json(comparison: &Comparison) -> Json {
    let first = comparison.first.as_ref().map(|first| {
        let Difference { signal, step, model, trace, .. } = first;
        json!({ "signal": signal, "step": step, "model": value(model), "trace": value(trace) })
    });
    json!({ "compared": comparison.compared, "differences": comparison.different, "first": first })
}
