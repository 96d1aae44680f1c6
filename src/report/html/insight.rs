//! The parts of the page that say where it comes from, and that explain its verdicts.

use quick_xml::escape::escape;

use super::waveform::{self, Highlight, Mark};
use super::{Page, badge};
use crate::analysis::{Assumption, Execution, Invariants, Property, Remedy};
use crate::cert::format::hash;
use crate::report::conditions::Conditions;
use crate::report::insight;

/// The most causes that are listed under one waveform, beside the free choices.
const MOST_CAUSES: usize = 24;
/// A longer list of invariants starts folded.
const MOST_UNFOLDED: usize = 30;

impl Page<'_> {
    /// What a reader needs to run it again, and to know what the verdicts rest on.
    pub(super) fn provenance(&self) -> String {
        let row =
            |title: &str, value: &str| format!("<dt>{title}<dd><code>{}</code>\n", escape(value));
        let mut rows = String::new();
        if let Some(sources) = self.sources {
            rows +=
                &row("SHA-256 of the model", &hash(sources.files().map(|own| sources.text(own))));
        }
        rows += &row("Command", self.command);
        rows += &row("Version", concat!("lustrate ", env!("CARGO_PKG_VERSION")));
        let conditions = Conditions::new(self.properties);
        let mut unproved: Vec<&str> =
            self.properties.iter().flat_map(|property| conditions.unproved(property)).collect();
        unproved.sort_unstable();
        unproved.dedup();
        if !unproved.is_empty() {
            rows += &row("Contracts left unproved", &unproved.join(", "));
        }
        format!("<dl>\n{rows}</dl>\n")
    }

    pub(super) fn assumption(&self, found: &Assumption) -> String {
        let is_good = match found.remedy {
            Remedy::Found(_) => Some(true),
            Remedy::Impossible => Some(false),
            Remedy::Unknown(_) => None,
        };
        let names: Vec<&str> =
            found.properties.iter().map(|&at| &self.properties[at].name[..]).collect();
        format!(
            "<h3>{} {}</h3>\n<pre>{}</pre>\n",
            badge(insight::remedy_name(&found.remedy), is_good),
            escape(names.join(", ")),
            escape(insight::remedy(&found.remedy))
        )
    }
}

/// The counterexample or witness of `property`, with what its end rests on.
pub fn trace(property: &Property, trace: &Execution, mark: Mark) -> String {
    let causes = property.causes.iter();
    let highlights: Vec<Highlight> =
        causes.clone().map(|own| Highlight { name: own.qualified(), steps: &own.steps }).collect();
    let mut html = waveform::highlighted(trace, mark, &highlights);
    let inputs = causes.clone().filter(|own| own.is_input);
    if inputs.clone().next().is_some() {
        let mut listed: Vec<String> = inputs.map(insight::cause).take(MOST_CAUSES + 1).collect();
        listed.iter_mut().skip(MOST_CAUSES).for_each(|rest| *rest = "…".into());
        html += &format!(
            "<p>It rests on the <mark>marked</mark> inputs: {}</p>\n",
            escape(listed.join("; "))
        );
    }
    for choice in causes.filter(|own| !own.is_input) {
        html += &format!(
            "<p>It rests on the free choice <code>{}</code></p>\n",
            escape(insight::cause(choice))
        );
    }
    html
}

/// Why `property` is undecided.
pub fn obstacle(property: &Property) -> String {
    let Some(obstacle) = &property.obstacle else { return String::new() };
    let mut html = String::new();
    if let Some(steps) = &obstacle.induction {
        let streams = obstacle.suspect.iter().flat_map(|suspect| &suspect.streams);
        let highlights: Vec<Highlight> =
            streams.map(|name| Highlight { name: name.clone(), steps: &[0] }).collect();
        let word = if property.kind.seeks_witness() { "reached" } else { "fails" };
        html += &format!("<p>{}</p>\n", insight::induction_caption(property));
        html += &waveform::highlighted(steps, Mark::Last(word), &highlights);
    }
    html.extend(insight::advice(obstacle).iter().map(|line| format!("<p>{}</p>\n", escape(line))));
    html
}

/// The invariants of one node, if it has any.
pub fn invariants(found: &Invariants) -> String {
    let count = found.ranges.len() + found.lemmas.len();
    let open = if count <= MOST_UNFOLDED { " open" } else { "" };
    let (node, text) = (escape(&found.node), insight::invariants(found));
    match count {
        0 => String::new(),
        _ => format!(
            "<details{open}><summary>{node}: {count}</summary>\n<pre>{}</pre></details>\n",
            escape(text)
        ),
    }
}
