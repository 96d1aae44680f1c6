//! Results as Kind 2 prints them: plain text, JSON and XML.
//!
//! A run is a sequence of [`Record`]s, and each format has one function that writes a record.
//! Where Kind 2's own output departs from its published schemas, the schemas are followed.

mod json;
pub mod names;
mod streams;
pub mod testgen;
mod text;
mod xml;

use std::time::Duration;

use crate::analysis::testing::Monitoring;
use crate::analysis::{Declaration, Element, Execution, Property, Scope};
use crate::source::Position;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    /// One array.
    Json,
    /// The elements of that array, with nothing between them.
    JsonStream,
    Xml,
}

/// The importance of a message, highest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Fatal,
    Error,
    Warning,
    Note,
    Information,
}

impl Level {
    fn name(self) -> &'static str {
        ["fatal", "error", "warn", "note", "info"][self as usize]
    }
}

/// How records are written.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub format: Format,
    /// Whether reals are rounded to floating point.
    pub rounds_reals: bool,
    /// Whether plain text shows counterexamples, witnesses, and expressions in the summary.
    pub counterexamples: bool,
    pub witnesses: bool,
    pub expressions: bool,
}

/// The options that a run reports at its start.
#[derive(Default)]
pub struct Settings {
    pub enabled: Vec<String>,
    pub timeout: Duration,
    pub depth: usize,
    pub compositional: bool,
    pub modular: bool,
    pub searches: Vec<Search>,
}

/// The options of a search for cores or cuts.
pub struct Search {
    /// `ivc` or `mcs`.
    pub name: &'static str,
    pub categories: Vec<String>,
    /// Each with its value.
    pub switches: Vec<(&'static str, bool)>,
}

/// A core, a cut or a conflict, or the complement of one.
pub struct Set<'a> {
    pub class: &'static str,
    pub elements: Vec<Element>,
    /// The property that it is for, unless it is for all.
    pub property: Option<&'a Property>,
    pub is_approximate: bool,
    pub time: Duration,
    pub counterexample: Option<&'a Execution>,
}

impl Set<'_> {
    /// The elements, node by node.
    fn by_node(&self) -> Vec<(&str, Vec<&Element>)> {
        let mut elements: Vec<&Element> = self.elements.iter().collect();
        elements.sort_by_key(|element| &element.node);
        let groups = elements.chunk_by(|a, b| a.node == b.node);
        groups.map(|group| (&group[0].node[..], group.to_vec())).collect()
    }
}

/// The answer to whether a contract can be implemented.
pub struct Realizability<'a> {
    pub result: &'static str,
    pub time: Duration,
    pub viable_states: Option<&'a str>,
    pub deadlock: Option<&'a Execution>,
    pub conflict: Option<Set<'a>>,
}

/// One thing that a run reports.
pub enum Record<'a> {
    Log(Level, &'a str, Option<&'a Position>),
    Declaration(&'a Declaration),
    Start(&'a Scope),
    /// The start of a realizability check: the node, and `contract`, `environment` or `type`.
    StartContract(&'a str, &'static str),
    /// The end of an analysis, with its properties.
    Stop(&'a [Property]),
    Property(&'a Property),
    /// A property after a search for cuts, and whether each candidate holds in its counterexample.
    Weakened(&'a Property, &'a [(String, bool)]),
    Execution(&'a Execution),
    Monitoring(&'a Monitoring),
    StartCores,
    StartTests,
    StopPostAnalysis,
    Set(&'a Set<'a>),
    /// There is no cut for a property, or if not `is_certain`, none was found.
    NoCut {
        property: Option<&'a Property>,
        is_certain: bool,
        time: Duration,
    },
    /// The end of a list of sets, and whether it has them all.
    Enumerated(bool),
    Realizability(&'a Realizability<'a>),
    Satisfiability(&'static str, Duration),
}

impl Style {
    /// What comes before the first record, and after the last.
    pub fn frame(self, settings: &Settings) -> (String, String) {
        match self.format {
            Format::Text => Default::default(),
            Format::Json => (format!("[\n{}\n", json::settings(settings)), "]\n".into()),
            Format::JsonStream => (format!("{}\n", json::settings(settings)), String::new()),
            Format::Xml => {
                let (start, end) = xml::root(settings).tags();
                (super::xml::DECLARATION.to_owned() + &start, end)
            }
        }
    }

    /// A record, to be written anywhere within the frame.
    pub fn render(self, record: &Record) -> String {
        match self.format {
            Format::Text => text::record(record, self),
            Format::Json => format!(",\n{}\n", json::record(record, self)),
            Format::JsonStream => format!("{}\n", json::record(record, self)),
            Format::Xml => xml::record(record, self)
                .as_ref()
                .map_or(String::new(), super::xml::Element::render),
        }
    }
}
