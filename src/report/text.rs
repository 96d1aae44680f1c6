//! Reports for people.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::signals::{self, Grain};
use super::{abridged, dotted, role_name};
use crate::analysis::{
    Execution, Finding, Message, NodeTrace, Point, Property, Simulation, Value, Verdict, Violation,
};
use crate::lustre::{CheckKind, Dialect, Role};

/// A table is continued below once its lines are this long.
const TABLE_WIDTH: usize = 120;

/// The warning for a simulation whose inputs leave something open.
pub const DEFAULT_CHOICES: &str = "free choices that are not inputs were taken as false or zero";

/// An error with its source line, or a warning on one line.
pub fn message(message: &Message) -> String {
    message.with_further().map(one_message).collect()
}

fn one_message(message: &Message) -> String {
    let (Some(position), Some((line, marked))) = (&message.position, &message.excerpt) else {
        return format!("{message}\n");
    };
    let snippet = Snippet::source(line).line_start(position.line).path(&position.file);
    let snippet = snippet.annotation(AnnotationKind::Primary.span(marked.clone()));
    Renderer::plain().render(&[Level::ERROR.primary_title(&message.text).element(snippet)]) + "\n"
}

/// A user's text on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").replace(char::is_control, "\u{fffd}")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// One finding, with its trace if `traces` are wanted.
pub fn finding(finding: Finding, traces: bool) -> String {
    match finding {
        Finding::Decided(property) => {
            let shown = traces && property.kind != CheckKind::NonVacuity;
            let table = property
                .trace
                .as_ref()
                .filter(|_| shown)
                .map(|trace| format!("\n{}", execution(trace)));
            let argument = property.argument.as_ref().filter(|_| traces);
            let argument = argument.map(|argument| super::argument::text(argument, property.depth));
            verdict_line(property) + &table.unwrap_or_default() + &argument.unwrap_or_default()
        }
        Finding::Analysing(_) | Finding::Finished => String::new(),
        Finding::NoRun { .. } | Finding::NoFairRun { .. } => {
            warning(finding).iter().map(message).collect()
        }
        Finding::Refining { node, callees } => {
            format!("note: analysing `{node}` again, with the bodies of {}\n", callees.join(", "))
        }
    }
}

/// The warning that `finding` is, if it is one.
pub fn warning(finding: Finding) -> Option<Message> {
    match finding {
        Finding::NoRun { node, steps } => Some(Message::warning(no_run(node, steps))),
        Finding::NoFairRun { node } => Some(Message::warning(no_fair_run(node))),
        _ => None,
    }
}

/// Says that a node's constraints leave no run of so many steps.
pub fn no_run(node: &str, steps: usize) -> String {
    let (length, when) = match steps {
        1 => (String::new(), ""),
        _ => (format!(" longer than {}", counted(steps - 1, "step")), " from there on"),
    };
    format!(
        "the assertions and assumptions of `{node}` leave no execution{length}, so its properties hold vacuously{when}"
    )
}

/// Says that a node has no infinite run that counts.
pub fn no_fair_run(node: &str) -> String {
    format!(
        "`{node}` has no infinite execution that is allowed and fair, so its liveness properties hold vacuously"
    )
}

/// How a property was decided, or why it was not.
pub fn method(property: &Property) -> String {
    let Property { kind, verdict, depth, .. } = property;
    let engine = property.engine.map_or(String::new(), |engine| format!("{}, ", engine.name()));
    let how = match verdict {
        Verdict::Valid if *kind == CheckKind::Liveness => engine.trim_end_matches(", ").to_owned(),
        Verdict::Unknown(stop) if *kind == CheckKind::Liveness => stop.to_string(),
        Verdict::Valid | Verdict::Unreachable => format!("{engine}depth {depth}"),
        Verdict::Falsifiable | Verdict::Reachable => format!("{engine}{}", counted(*depth, "step")),
        Verdict::Unknown(stop) => format!("{stop}, none found in {}", counted(*depth, "step")),
        Verdict::InternalError(cause) => format!("internal error: {cause}"),
    };
    match &property.abstracted[..] {
        [] => how,
        nodes => format!("{how}, given the contracts of {}", nodes.join(", ")),
    }
}

fn verdict_line(property: &Property) -> String {
    let Property { name, kind, position, node, instance, verdict, .. } = property;
    let owner = dotted(node, instance);
    let how = method(property);
    format!(
        "{:<11} {}  [{} of {owner}, {position}; {how}; {:.3} s]\n",
        verdict.name(),
        printable(name),
        kind.name(),
        property.time.as_secs_f64(),
    )
}

/// The last line of a check.
pub fn summary(properties: &[Property], dialect: Dialect) -> String {
    format!("{} (dialect {})\n", counts(properties), dialect.name())
}

/// How many properties have each verdict.
pub fn counts(properties: &[Property]) -> String {
    let count = |name: &str| properties.iter().filter(|p| p.verdict.name() == name).count();
    let names = ["valid", "reachable", "falsifiable", "unreachable", "unknown"];
    let counts: Vec<String> =
        names.iter().filter(|n| count(n) > 0).map(|n| format!("{} {n}", count(n))).collect();
    if counts.is_empty() { "there is no property to check".to_owned() } else { counts.join(", ") }
}

/// A simulation's streams, and what fails along it.
pub fn simulation(simulation: &Simulation) -> String {
    execution(&simulation.trace) + &violations(simulation)
}

/// What fails in a simulation, and the counts.
pub fn violations(simulation: &Simulation) -> String {
    let line = |violation: &Violation| {
        let Violation { name, position, instance, steps, .. } = violation;
        let place = if instance.is_empty() { String::new() } else { format!(" of {instance}") };
        let later = match steps.len() - 1 {
            0 => String::new(),
            _ if simulation.trace.abridged.is_some() => " and later".to_owned(),
            more => format!(" and {} after it", counted(more, "step")),
        };
        let (name, kind) = (printable(name), super::violation_kind(violation));
        format!("violated    {name}  [{kind}{place}, {position}; at step {}{later}]\n", steps[0])
    };
    let (steps, violations) = (simulation.trace.steps, &simulation.violations);
    let summary =
        format!("{}, {}\n", counted(steps, "step"), counted(violations.len(), "violation"));
    violations.iter().map(line).collect::<String>() + &summary
}

/// A run, as tables of streams by step.
pub fn execution(execution: &Execution) -> String {
    let mut text: String =
        execution.functions.iter().map(|at| format!("  {}\n", point(at))).collect();
    text.extend(abridged::legend(execution).iter().map(|line| format!("  {line}\n")));
    for node in &execution.nodes {
        text += &table(&rows(node, execution));
    }
    text
}

/// The value of a free constant, or of a function at one point.
pub fn point(Point { name, arguments, value, .. }: &Point) -> String {
    match arguments.is_empty() {
        true => format!("{name} = {value}"),
        false => format!("{name}{} = {value}", Value::Tuple(arguments.clone())),
    }
}

/// What heads the streams of a node instance.
pub fn title(node: &NodeTrace) -> String {
    let title = if node.instance.is_empty() { &node.node } else { &node.instance };
    if node.is_abstract { format!("{title} (contract)") } else { title.clone() }
}

fn rows(node: &NodeTrace, execution: &Execution) -> Vec<Vec<String>> {
    let row = |label: String, cell: &dyn Fn(usize) -> String| {
        std::iter::once(label).chain(abridged::cells(execution, cell)).collect()
    };
    let shown = execution.shown_steps();
    let mut rows = vec![row(title(node), &|at| shown[at].to_string())];
    let (modes, variables): (Vec<_>, Vec<_>) =
        node.streams.iter().partition(|stream| stream.role == Role::Mode);
    for stream in variables {
        for signal in signals::of(stream, Grain::Lists) {
            let label = format!("  {:<6} {}", role_name(stream.role), signal.name);
            rows.push(row(label, &|at| signal.values[at].map_or("-".to_owned(), Value::to_string)));
        }
    }
    if !modes.is_empty() {
        let active = |step: usize| {
            let on = modes.iter().filter(|mode| mode.values[step] == Some(Value::Bool(true)));
            let names: Vec<&str> = on.map(|mode| &mode.name[..]).collect();
            if names.is_empty() { "-".to_owned() } else { names.join("+") }
        };
        rows.push(row("  active modes".to_owned(), &active));
    }
    rows
}

/// Aligns `rows`, whose first cells are labels.
fn table(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let pad = |width: usize, cell: &str| " ".repeat(width - cell.chars().count());
    let (mut text, mut start) = (String::new(), 1);
    while start < widths.len() {
        let mut used = widths[0].min(TABLE_WIDTH / 2);
        let fitting = widths[start..].iter().take_while(|&&width| {
            used += width + 2;
            used <= TABLE_WIDTH
        });
        let end = start + fitting.count().max(1);
        for row in rows {
            text += &format!("  {}{}", row[0], pad(widths[0], &row[0]));
            text.extend(
                (start..end).map(|column| {
                    format!("  {}{}", pad(widths[column], &row[column]), row[column])
                }),
            );
            text.push('\n');
        }
        text.push('\n');
        start = end;
    }
    text
}
