//! Errors and verdicts as diagnostics, and verdicts and counterexamples as inlay hints.

use std::collections::BTreeMap;

use lsp_types::notification::{Notification, PublishDiagnostics};
use lsp_types::{
    Diagnostic, DiagnosticSeverity, InlayHint, InlayHintLabel, InlayHintParams, InlayHintTooltip,
    NumberOrString, Position, PublishDiagnosticsParams, Range, Uri,
};
use serde_json::json;

use super::places::{self, Lines};
use super::workspace::{Document, Stage};
use super::{Answer, Server, notify};
use crate::analysis::{Message, NodeTrace, Property, Stream, Value, Verdict};
use crate::collections::Map;
use crate::diagnostic::Severity;
use crate::lustre::CheckKind;
use crate::lustre::survey::Survey;
use crate::report::{insight, text};
use crate::source::{FileId, Span};

/// Says that all diagnostics of a version have been published. Clients may ignore it.
const CHECKED: &str = "$/lustrate/checked";
/// A hint has the values of so many last steps.
const MOST_STEPS: usize = 10;
/// A diagnostic lists so many causes.
const MOST_CAUSES: usize = 6;

/// The properties that are shown at one place. One that is written in a called node is there once
/// for each call.
pub struct Group<'a> {
    pub range: Range,
    /// The one whose verdict matters most.
    pub worst: &'a Property,
    count: usize,
    /// Whether the place is another than the one where it is written.
    is_elsewhere: bool,
}

fn gravity(property: &Property) -> u8 {
    match &property.verdict {
        Verdict::InternalError(_) => 4,
        verdict if verdict.is_refutation() => 3,
        Verdict::Unknown(_) => 2,
        _ => u8::from(property.kind != CheckKind::NonVacuity),
    }
}

pub fn groups<'a>(document: &'a Document, lines: &Lines) -> Vec<Group<'a>> {
    let statement = |rest: &str| rest.find(';').map_or(rest.len(), |end| end + 1);
    let mut groups: BTreeMap<Position, Group> = BTreeMap::new();
    for property in &document.known.properties {
        let calls = property.calls.iter().rev().map(|call| &call.position);
        let mut places = std::iter::once(&property.position).chain(calls);
        let is_elsewhere = property.position.file != document.name;
        if is_elsewhere && gravity(property) < 2 {
            continue;
        }
        let range = match places.find(|place| place.file == document.name) {
            Some(place) => lines.range(place, statement),
            None => lines.of_other_files(),
        };
        let new = Group { range, worst: property, count: 0, is_elsewhere };
        let group = groups.entry(range.start).or_insert(new);
        if gravity(property) > gravity(group.worst) {
            *group = Group { worst: property, is_elsewhere, ..*group };
        }
        group.count += usize::from(property.kind != CheckKind::NonVacuity);
    }
    groups.into_values().collect()
}

impl Group<'_> {
    /// The verdict, and on further lines what explains it.
    pub fn message(&self) -> String {
        let own = self.worst;
        let name = text::printable(&own.name);
        let mut message = format!("{}: {name} ({})", own.verdict.name(), text::method(own));
        if self.count > 1 && gravity(own) < 2 {
            message += &format!(", as are all {} here", self.count);
        } else if !own.instance.is_empty() {
            message += &format!(", in {}.{}", own.node, own.instance);
        }
        if self.is_elsewhere {
            message += &format!(", at {}", own.position);
        }
        if own.verdict == Verdict::Falsifiable {
            let causes = own.causes.iter().take(MOST_CAUSES).map(insight::cause);
            message.extend(causes.map(|cause| format!("\nrests on {cause}")));
        }
        message
            .extend(own.obstacle.iter().flat_map(insight::advice).map(|line| format!("\n{line}")));
        message
    }

    fn diagnostic(&self) -> Diagnostic {
        let severity = match gravity(self.worst) {
            0 | 1 => DiagnosticSeverity::HINT,
            2 => DiagnosticSeverity::WARNING,
            _ => DiagnosticSeverity::ERROR,
        };
        let code = Some(NumberOrString::String(self.worst.verdict.name().into()));
        Diagnostic { code, ..diagnostic(self.range, severity, self.message()) }
    }
}

fn diagnostic(range: Range, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    let source = Some("lustrate".into());
    Diagnostic { range, severity: Some(severity), source, message, ..Diagnostic::default() }
}

fn of_message(message: &Message, document: &Document, lines: &Lines) -> Diagnostic {
    let severity = match message.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
    };
    let length = |rest: &str| match &message.excerpt {
        Some((_, marked)) => marked.len(),
        None => rest.find([' ', ';']).unwrap_or(rest.len()),
    };
    let (range, text) = match &message.position {
        Some(own) if own.file == document.name => (lines.range(own, length), message.text.clone()),
        Some(other) => (lines.of_other_files(), format!("{other}: {}", message.text)),
        None => (Range::default(), message.text.clone()),
    };
    diagnostic(range, severity, text)
}

pub fn publish(document: &Document) {
    let lines = Lines::new(&document.text);
    let messages = document.known.messages.iter().map(|own| of_message(own, document, &lines));
    let diagnostics =
        messages.chain(groups(document, &lines).iter().map(Group::diagnostic)).collect();
    let version = Some(document.version);
    let parameters = PublishDiagnosticsParams { uri: document.uri.clone(), diagnostics, version };
    notify(PublishDiagnostics::METHOD, parameters);
    if document.known.stage == Stage::Done {
        notify(CHECKED, json!({"uri": document.uri, "version": document.version}));
    }
}

pub fn withdraw(uri: Uri) {
    notify(PublishDiagnostics::METHOD, PublishDiagnosticsParams::new(uri, Vec::new(), None));
}

fn hint(position: Position, label: String, tooltip: String) -> InlayHint {
    InlayHint {
        position,
        label: InlayHintLabel::String(label),
        kind: None,
        text_edits: None,
        tooltip: Some(InlayHintTooltip::String(tooltip)),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    }
}

/// The last values of `stream`.
fn values(stream: &Stream) -> String {
    let skipped = stream.values.len().saturating_sub(MOST_STEPS);
    let shown = |value: &Option<Value>| value.as_ref().map_or("-".to_owned(), Value::to_string);
    let last: Vec<String> = stream.values[skipped..].iter().map(shown).collect();
    format!("[{}{}]", if skipped > 0 { "… " } else { "" }, last.join(" "))
}

/// By node: one of its instances in the first counterexample that has it. The instance in which the
/// property fails is preferred.
fn shown_instances(properties: &[Property]) -> Map<&str, (&Property, &NodeTrace)> {
    let mut shown = Map::default();
    for property in properties.iter().filter(|own| own.verdict == Verdict::Falsifiable) {
        let nodes = property.trace.iter().flat_map(|trace| &trace.nodes);
        let on_path = nodes.clone().filter(|node| property.instance.starts_with(&node.instance));
        for node in on_path.chain(nodes) {
            shown.entry(&node.node[..]).or_insert((property, node));
        }
    }
    shown
}

/// The values of each stream, after its name in its first equation or else in its declaration.
fn value_hints(properties: &[Property], survey: &Survey) -> Vec<InlayHint> {
    let shown = shown_instances(properties);
    let sources = &survey.sources;
    let defined: Map<Span, Span> =
        survey.definitions.iter().rev().map(|own| (own.declared, own.target)).collect();
    let mut hints = Vec::new();
    for entity in survey.entities.iter().filter(|own| own.kind.is_stream()) {
        let owner = entity.owner.map(|owner| sources.slice(survey.entities[owner].name));
        let Some((property, node)) = owner.and_then(|owner| shown.get(owner)) else { continue };
        let name = sources.slice(entity.name);
        // The local of a state is called after its automaton and that state.
        let state = entity.clock.as_deref().and_then(|clock| clock.strip_prefix("state "));
        let ending = state.map(|state| format!(".{state}.{name}"));
        let is_meant =
            |own: &&Stream| ending.as_ref().map_or(own.name == name, |end| own.name.ends_with(end));
        let place = *defined.get(&entity.name).unwrap_or(&entity.name);
        if let Some(stream) = node.streams.iter().find(is_meant)
            && place.file == FileId::default()
        {
            let failing = text::printable(&property.name);
            let tooltip =
                format!("{name} in {}, in the counterexample to {failing}", text::title(node));
            hints.push(hint(places::range(sources, place).end, values(stream), tooltip));
        }
    }
    hints
}

impl Server<'_> {
    pub(super) fn hints(&self, asked: InlayHintParams) -> Answer<Option<Vec<InlayHint>>> {
        let uri = &asked.text_document.uri;
        let fails = |own: &Document| {
            own.known.properties.iter().any(|own| own.verdict == Verdict::Falsifiable)
        };
        let has_failure = self.workspace().documents.get(uri.as_str()).is_some_and(fails);
        let survey = if has_failure { self.survey(uri) } else { None };
        let workspace = self.workspace();
        let Some(document) = workspace.documents.get(uri.as_str()) else { return Ok(None) };
        let lines = Lines::new(&document.text);
        let verdict = |group: &Group| {
            let place = lines.end_of(group.range.start.line);
            hint(place, group.worst.verdict.name().to_owned(), group.message())
        };
        let mut hints: Vec<InlayHint> = groups(document, &lines).iter().map(verdict).collect();
        hints.extend(
            survey.iter().flat_map(|survey| value_hints(&document.known.properties, survey)),
        );
        hints.retain(|hint| (asked.range.start..=asked.range.end).contains(&hint.position));
        hints.sort_by_key(|hint| hint.position);
        Ok(Some(hints))
    }
}
