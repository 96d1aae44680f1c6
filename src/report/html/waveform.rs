//! A run as waveforms: a table whose borders draw each signal, so that values remain text.

use std::ops::Range;

use quick_xml::escape::escape;

use crate::analysis::{Execution, NodeTrace, Value};
use crate::report::signals::{self, Grain};
use crate::report::{abridged, dotted, role_name, text};

/// Of a longer run, this many steps are shown at each end.
const STEPS_AT_EACH_END: usize = 150;

/// The steps that matter in a run.
#[derive(Clone, Copy)]
pub enum Mark {
    /// Something goes wrong at the last step, as this word says.
    Last(&'static str),
    /// The last step reaches what was sought.
    Goal(&'static str),
    /// The steps from this one on repeat for ever.
    Loop(usize),
}

impl Mark {
    /// The first marked step, the class of the marked steps, and their caption.
    fn place(self, steps: usize) -> (usize, &'static str, &'static str) {
        match self {
            Mark::Last(word) => (steps.saturating_sub(1), "failing", word),
            Mark::Goal(word) => (steps.saturating_sub(1), "loop", word),
            Mark::Loop(start) => (start, "loop", "loop"),
        }
    }
}

/// Values to highlight: those of one signal at some steps.
pub struct Highlight<'a> {
    /// The signal or an element of it, after the calls that lead there.
    pub name: String,
    pub steps: &'a [usize],
}

pub fn render(execution: &Execution, mark: Mark) -> String {
    highlighted(execution, mark, &[])
}

pub fn highlighted(execution: &Execution, mark: Mark, highlights: &[Highlight]) -> String {
    let steps = execution.steps;
    let shown = execution.shown_steps();
    let head = 0..STEPS_AT_EACH_END;
    let tail = shown.len().saturating_sub(STEPS_AT_EACH_END)..shown.len();
    let ends =
        if head.end < tail.start { vec![head, tail] } else { Vec::from([0..shown.len(); 1]) };
    let mut stretches = Vec::new();
    for end in ends {
        let clipped = |all: Range<usize>| all.start.max(end.start)..all.end.min(end.end);
        stretches.extend(execution.stretches().into_iter().map(clipped).filter(|s| !s.is_empty()));
    }
    let points = execution.functions.iter().map(text::point);
    let mut html: String =
        points.map(|point| format!("<p><code>{}</code></p>\n", escape(point))).collect();
    html.extend(
        abridged::legend(execution).iter().map(|line| format!("<p>{}</p>\n", escape(line))),
    );
    let tables = execution
        .nodes
        .iter()
        .map(|node| table(node, &shown, &stretches, mark.place(steps), highlights));
    let mut tables = tables.collect::<Vec<_>>().into_iter();
    html.extend(tables.next());
    if tables.len() > 0 {
        let (count, rest) =
            (text::counted(tables.len(), "called node"), tables.collect::<String>());
        html += &format!("<details><summary>{count}</summary>\n{rest}</details>\n");
    }
    html
}

fn table(
    node: &NodeTrace,
    shown: &[usize],
    stretches: &[Range<usize>],
    (from, class, caption): (usize, &str, &str),
    highlights: &[Highlight],
) -> String {
    let joined = |gap: &str, stretch: &dyn Fn(Range<usize>) -> String| {
        stretches.iter().cloned().map(stretch).collect::<Vec<_>>().join(gap)
    };
    let column =
        |step| if step >= from { format!("<col class=\"{class}\">") } else { "<col>".into() };
    let heading = |step| match step == from {
        true => format!("<th>{step}<br><small>{caption}</small>"),
        false => format!("<th>{step}"),
    };
    let mut html = format!(
        "<div class=\"scroll\"><table class=\"wave\"><col>{}\n<tr><th>{}{}\n",
        joined("<col>", &|steps| shown[steps].iter().copied().map(column).collect()),
        escape(text::title(node)),
        joined("<th>…", &|steps| shown[steps].iter().copied().map(heading).collect()),
    );
    for stream in &node.streams {
        for signal in signals::of(stream, Grain::Lists) {
            let (role, name) = (role_name(stream.role), escape(&signal.name));
            let whole = dotted(&node.instance, &signal.name);
            let is_own = |own: &&Highlight| {
                own.name
                    .strip_prefix(&whole)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
            };
            let own: Vec<&Highlight> = highlights.iter().filter(is_own).collect();
            let cell = |at: usize| Cell {
                value: signal.values[at],
                is_highlighted: own.iter().any(|own| own.steps.binary_search(&shown[at]).is_ok()),
            };
            let cells = joined("<td>", &|steps| cells(&steps.map(cell).collect::<Vec<_>>()));
            html += &format!("<tr><th><small>{role}</small> {name}{cells}\n");
        }
    }
    html + "</table></div>\n"
}

#[derive(PartialEq)]
struct Cell<'a> {
    value: Option<&'a Value>,
    is_highlighted: bool,
}

/// One cell for each stretch over which the signal keeps its value.
fn cells(values: &[Cell]) -> String {
    let cell = |same: &[Cell]| {
        let class = match same[0].value {
            None => "absent",
            Some(Value::Bool(true)) => "high",
            Some(Value::Bool(false)) => "low",
            Some(_) => "bus",
        };
        let text = escape(same[0].value.map_or("-".to_owned(), Value::to_string)).into_owned();
        let text = if same[0].is_highlighted { format!("<mark>{text}</mark>") } else { text };
        format!("<td class=\"{class}\" colspan=\"{}\">{text}", same.len())
    };
    values.chunk_by(|a, b| a == b).map(cell).collect()
}
