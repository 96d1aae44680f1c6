//! Kind 2's plain text: the lines that scripts search for, around this program's own tables.

use std::time::Duration;

use super::{Level, Realizability, Record, Set, Style, names};
use crate::analysis::testing::Monitoring;
use crate::analysis::{Execution, Property, Stream, Verdict};
use crate::report::text::{execution, printable};

const RULE_WIDTH: usize = 80;

pub fn record(record: &Record, style: Style) -> String {
    let rule = |mark: &str| mark.repeat(RULE_WIDTH);
    match *record {
        Record::Log(Level::Information, text, _) => format!("{text}\n\n"),
        Record::Log(level, text, at) => {
            let tag = ["Error", "Error", "Warning", "Note"][level as usize];
            let place = at.map_or(String::new(), |at| format!("{at}: "));
            format!("<{tag}> {place}{}\n\n", printable(text))
        }
        Record::Declaration(_)
        | Record::StartCores
        | Record::StartTests
        | Record::StopPostAnalysis => String::new(),
        Record::Start(scope) => {
            let list = |title: &str, nodes: &[String]| match nodes {
                [] => String::new(),
                _ => format!("  {title}: {}\n", nodes.join(", ")),
            };
            let lists = list("concrete", &scope.concrete) + &list("abstract", &scope.abstracted);
            format!("{}\nAnalyzing {}\n{lists}\n", rule("="), scope.node)
        }
        Record::StartContract(node, context) => {
            format!("{}\nChecking realizability of the {context} of {node}\n\n", rule("="))
        }
        Record::Stop([]) => String::new(),
        Record::Stop(properties) => {
            let lines: String = properties.iter().map(|found| summary_line(found, style)).collect();
            format!("{0}\nSummary of Properties:\n{0}\n{lines}{1}\n\n", rule("-"), rule("="))
        }
        Record::Property(found) => property(found, style),
        Record::Weakened(found, candidates) => {
            let broken = candidates.iter().filter(|candidate| !candidate.1);
            let lines = broken.map(|(name, _)| format!("Unsatisfied: {}\n", printable(name)));
            property(found, style) + &lines.collect::<String>()
        }
        Record::Execution(run) => table("Execution", Some(run)),
        Record::Monitoring(Monitoring { trace, assumptions, guarantees, modes }) => {
            let mut run = trace.clone();
            let clauses = assumptions.iter().chain(guarantees).chain(modes);
            let row = |clause: &Stream| Stream { name: printable(&clause.name), ..clause.clone() };
            if let Some(main) = run.nodes.first_mut() {
                main.streams.splice(0..0, clauses.map(row));
            }
            table("Execution", Some(&run))
        }
        Record::Set(found) => set(found),
        Record::NoCut { property, is_certain, .. } => {
            let answer = if is_certain { "exists" } else { "was found" };
            format!("No MCS {answer}{}.\n\n", for_property(property))
        }
        Record::Enumerated(true) => "The enumeration is complete.\n\n".into(),
        Record::Enumerated(false) => "The enumeration is incomplete.\n\n".into(),
        Record::Realizability(found) => realizability(found),
        Record::Satisfiability(result, time) => contract_line(result, time),
    }
}

fn table(title: &str, run: Option<&Execution>) -> String {
    run.map_or(String::new(), |run| format!("{title}:\n{}", execution(run)))
}

fn property(property: &Property, style: Style) -> String {
    let (name, k) = (printable(&names::property(property)), names::k(property).unwrap_or(0));
    let by =
        property.engine.map_or(String::new(), |engine| format!(" by {}", names::module(engine).1));
    let (tag, answer) = match &property.verdict {
        Verdict::Valid => ("Success", format!("valid{by}")),
        Verdict::Reachable => ("Success", format!("reachable in {k} steps{by}")),
        Verdict::Unreachable => ("Failure", format!("unreachable{by}")),
        Verdict::Falsifiable => ("Failure", format!("invalid{by} for k={k}")),
        Verdict::Unknown(_) | Verdict::InternalError(_) => return String::new(),
    };
    let run = match property.kind.seeks_witness() {
        true => table("Witness", property.trace.as_ref().filter(|_| style.witnesses)),
        false => table("Counterexample", property.trace.as_ref().filter(|_| style.counterexamples)),
    };
    format!(
        "<{tag}> Property {name} is {answer} after {:.3}s.\n\n{run}",
        property.time.as_secs_f64()
    )
}

fn summary_line(property: &Property, style: Style) -> String {
    let k = names::k(property).unwrap_or(0);
    let answer = match (&property.verdict, names::searched_to(property)) {
        (Verdict::Valid | Verdict::Unreachable, _) => {
            format!("{} (k={k})", property.verdict.name())
        }
        (Verdict::Reachable, _) => format!("reachable in {k} steps"),
        (Verdict::Falsifiable, _) => format!("invalid after {k} steps"),
        (_, Some(step)) if property.kind.seeks_witness() => format!("unreachable in {step} steps"),
        (_, Some(step)) => format!("true up to {step} steps"),
        (_, None) => "unknown".into(),
    };
    let expression = property.wording.expression.as_ref().filter(|_| style.expressions);
    let expression = expression.map_or(String::new(), |text| format!("  {}\n", printable(text)));
    format!("{}: {answer}\n{expression}", printable(&names::property(property)))
}

fn for_property(property: Option<&Property>) -> String {
    let name = property.map(|property| printable(&names::property(property)));
    name.map_or(String::new(), |name| format!(" for property {name}"))
}

fn set(set: &Set) -> String {
    let approximate = if set.is_approximate { "APPROXIMATE " } else { "" };
    let (class, size) = (set.class.to_uppercase(), set.elements.len());
    let mut text =
        format!("{approximate}{class} ({size} elements){}:\n", for_property(set.property));
    for (node, members) in set.by_node() {
        text += &format!("  Node {node}\n");
        for member in members {
            let (initial, rest) = names::category(member).split_at(1);
            let category = initial.to_uppercase() + &rest.replace('_', " ");
            let place = names::placed("", &member.position);
            text += &format!(
                "    {category} {} at position {place}\n",
                printable(&names::element(member))
            );
        }
    }
    text + "\n" + &table("Counterexample", set.counterexample)
}

fn contract_line(result: &str, time: Duration) -> String {
    let tag = match result {
        "realizable" | "satisfiable" => "Success",
        "unknown" => return "<Warning> The result is unknown.\n\n".into(),
        _ => "Failure",
    };
    format!("<{tag}> It was proven {result} after {:.3}s.\n\n", time.as_secs_f64())
}

fn realizability(found: &Realizability) -> String {
    contract_line(found.result, found.time)
        + &found
            .viable_states
            .map_or(String::new(), |states| format!("Viable states:\n  {states}\n\n"))
        + &table("Deadlocking trace", found.deadlock)
        + &found.conflict.as_ref().map_or(String::new(), set)
}
