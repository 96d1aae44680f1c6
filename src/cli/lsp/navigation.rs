//! The requests about names: hover, definition, references, rename and symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lsp_types::{
    DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, GotoDefinitionParams,
    GotoDefinitionResponse, Hover, HoverContents, HoverParams, Location, MarkupContent, MarkupKind,
    PrepareRenameResponse, ReferenceParams, RenameParams, SymbolKind, TextDocumentPositionParams,
    TextEdit, Uri, WorkspaceEdit,
};

use super::places::{self, Lines};
use super::workspace::{Buffers, identity};
use super::{Answer, Refusal, Server, verdicts};
use crate::analysis::Verdict;
use crate::collections::Map;
use crate::lustre::Reference;
use crate::lustre::survey::{Entity, Kind, Survey};
use crate::report::text;
use crate::source::{FileId, Span};

/// Messages wait while a request is answered, so neither of these may take longer.
const SURVEY_TIME: Duration = Duration::from_secs(2);
const RANGE_TIME: Duration = Duration::from_millis(300);
/// The most characters of a counterexample in a hover.
const LONGEST_TRACE: usize = 8_000;

/// One occurrence of a name, in the survey of some document.
struct Occurrence {
    survey: Arc<Survey>,
    span: Span,
    is_declaration: bool,
}

fn word(kind: Kind) -> &'static str {
    match kind {
        Kind::Type => "type",
        Kind::Field => "field",
        Kind::Enumerator => "value",
        Kind::Constant => "const",
        Kind::Node => "node",
        Kind::Function => "function",
        Kind::Contract => "contract",
        Kind::Input => "input",
        Kind::Output => "output",
        Kind::Local => "var",
        Kind::Ghost => "ghost",
        Kind::Mode => "mode",
        Kind::State => "state",
    }
}

/// The declaration of `entity` on one line.
pub fn summary(survey: &Survey, entity: &Entity) -> String {
    let mut text = format!("{} {}", word(entity.kind), survey.sources.slice(entity.name));
    let is_scope = matches!(entity.kind, Kind::Node | Kind::Function | Kind::Contract);
    text.extend(entity.ty.iter().map(|ty| if is_scope { ty.clone() } else { format!(": {ty}") }));
    text.extend(entity.value.iter().map(|value| format!(" = {value}")));
    text
}

/// `text` as a block of Markdown that nothing in it can end.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

/// For each reference, the position of the first one to the same declaration. Renaming leaves this
/// as it is, unless the new name captures a use or is captured.
fn bindings(survey: &Survey) -> Vec<usize> {
    let mut first: Map<Span, usize> = Map::default();
    let number = |(at, own): (usize, &Reference)| *first.entry(own.declared).or_insert(at);
    survey.references.iter().enumerate().map(number).collect()
}

impl Server<'_> {
    pub(super) fn survey_of(&self, name: &str, text: &str, buffers: &Buffers) -> Option<Survey> {
        let includer = &mut buffers.includer(name, &self.arguments.include_dir);
        let budget = self.budget(SURVEY_TIME);
        Survey::new(name, text.to_owned(), self.arguments.dialect, includer, &budget).ok()
    }

    /// The survey of the present text of a document. Only this thread edits, so that text stays.
    pub(super) fn survey(&self, uri: &Uri) -> Option<Arc<Survey>> {
        let workspace = self.workspace();
        let document = workspace.documents.get(uri.as_str())?;
        if let Some(survey) = &document.known.survey {
            return Some(survey.clone());
        }
        let name = document.name.clone();
        let text = document.text.clone();
        let buffers = workspace.buffers();
        drop(workspace);
        let survey = Arc::new(self.survey_of(&name, &text, &buffers)?);
        self.workspace().documents.get_mut(uri.as_str())?.known.survey = Some(survey.clone());
        Some(survey)
    }

    fn name_at(&self, place: &TextDocumentPositionParams) -> Option<(Arc<Survey>, Reference)> {
        let survey = self.survey(&place.text_document.uri)?;
        let found = survey.name_at(places::cursor(&survey.sources, place.position))?;
        Some((survey, found))
    }

    /// Where `span` is, under the client's own URI if the file is open.
    fn location(&self, survey: &Survey, span: Span) -> Option<Location> {
        let name = survey.sources.name(span.file);
        let wanted = identity(name);
        let workspace = self.workspace();
        let open = workspace.documents.values().find(|own| identity(&own.name) == wanted);
        let uri = open.map(|document| document.uri.clone()).or_else(|| places::uri_of(name))?;
        Some(Location::new(uri, places::range(&survey.sources, span)))
    }

    pub(super) fn hover(&self, asked: HoverParams) -> Answer<Option<Hover>> {
        let place = &asked.text_document_position_params;
        let of_name = self.name_at(place).and_then(|(survey, found)| {
            let text =
                self.describe(&place.text_document.uri, &survey, survey.entity(found.declared)?);
            Some((fenced("lustre", &text), places::range(&survey.sources, found.used)))
        });
        Ok(of_name.or_else(|| self.evidence(place)).map(|(value, range)| Hover {
            contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
            range: Some(range),
        }))
    }

    /// The declaration of `entity`, and for a stream its clock and its range.
    fn describe(&self, uri: &Uri, survey: &Survey, entity: &Entity) -> String {
        let mut text = summary(survey, entity);
        let Some(owner) = entity.owner.filter(|_| entity.kind.is_stream()) else { return text };
        text += &match &entity.clock {
            Some(clock) if clock.starts_with("state ") => format!("\n-- clock: {clock}"),
            Some(clock) => format!("\n-- clock: when {clock}"),
            None => "\n-- clock: base".to_owned(),
        };
        let known = self.workspace().documents.get(uri.as_str()).and_then(|document| {
            let proved =
                document.known.properties.iter().filter(|own| own.verdict == Verdict::Valid);
            Some((document.known.model.clone()?, proved.cloned().collect::<Vec<_>>()))
        });
        let Some((model, proved)) = known else { return text };
        let names =
            (survey.sources.slice(survey.entities[owner].name), survey.sources.slice(entity.name));
        match model.ranges_of(names, &proved, &self.budget(RANGE_TIME)) {
            Ok(ranges) => text.extend(ranges.iter().map(|range| match &range.bounds {
                Some(bounds) => format!("\n-- proved: {bounds}"),
                None => format!("\n-- no bound was proved for {}", range.name),
            })),
            Err(stop) => text += &format!("\n-- no range: {stop}"),
        }
        text
    }

    /// The counterexample, the witness or the failed induction of the property at `place`.
    fn evidence(&self, place: &TextDocumentPositionParams) -> Option<(String, lsp_types::Range)> {
        let workspace = self.workspace();
        let document = workspace.documents.get(place.text_document.uri.as_str())?;
        let groups = verdicts::groups(document, &Lines::new(&document.text));
        let group = groups
            .iter()
            .rfind(|own| (own.range.start..=own.range.end).contains(&place.position))?;
        let induction = group.worst.obstacle.as_ref().and_then(|own| own.induction.as_ref());
        let mut table = text::execution(group.worst.trace.as_ref().or(induction)?);
        if let Some((end, _)) = table.char_indices().nth(LONGEST_TRACE) {
            table.replace_range(end.., "…");
        }
        Some((fenced("text", &table), group.range))
    }

    pub(super) fn definition(
        &self,
        asked: GotoDefinitionParams,
    ) -> Answer<Option<GotoDefinitionResponse>> {
        let found = self.name_at(&asked.text_document_position_params);
        Ok(found.and_then(|(survey, own)| self.location(&survey, own.declared)).map(Into::into))
    }

    /// Every occurrence of the name `declared`, in all open documents and what those include.
    fn occurrences(&self, survey: &Survey, declared: Span) -> Vec<Occurrence> {
        let home = identity(survey.sources.name(declared.file));
        let uris: Vec<Uri> =
            self.workspace().documents.values().map(|own| own.uri.clone()).collect();
        let mut seen: BTreeSet<(PathBuf, u32)> = BTreeSet::new();
        let mut found = Vec::new();
        for survey in uris.iter().filter_map(|uri| self.survey(uri)) {
            let sources = &survey.sources;
            let files: Map<FileId, PathBuf> =
                sources.files().map(|file| (file, identity(sources.name(file)))).collect();
            let Some(file) = sources.files().find(|file| files[file] == home) else { continue };
            let declared = Span { file, ..declared };
            let uses = survey.references.iter().filter(|own| own.declared == declared);
            for span in std::iter::once(declared).chain(uses.map(|own| own.used)) {
                let is_there = sources.text(span.file).get(span.start as usize..span.end as usize);
                if is_there.is_some() && seen.insert((files[&span.file].clone(), span.start)) {
                    found.push(Occurrence {
                        survey: survey.clone(),
                        span,
                        is_declaration: span == declared,
                    });
                }
            }
        }
        found
    }

    pub(super) fn references(&self, asked: ReferenceParams) -> Answer<Option<Vec<Location>>> {
        let Some((survey, found)) = self.name_at(&asked.text_document_position) else {
            return Ok(None);
        };
        let mut all = self.occurrences(&survey, found.declared);
        all.retain(|own| asked.context.include_declaration || !own.is_declaration);
        all.sort_by_key(|own| own.span);
        Ok(Some(all.iter().filter_map(|own| self.location(&own.survey, own.span)).collect()))
    }

    pub(super) fn prepare_rename(
        &self,
        place: TextDocumentPositionParams,
    ) -> Answer<Option<PrepareRenameResponse>> {
        let found =
            self.name_at(&place).map(|(survey, own)| places::range(&survey.sources, own.used));
        Ok(found.map(PrepareRenameResponse::Range))
    }

    #[expect(clippy::mutable_key_type, reason = "the protocol's type has URIs for keys")]
    pub(super) fn rename(&self, asked: RenameParams) -> Answer<Option<WorkspaceEdit>> {
        let Some((survey, found)) = self.name_at(&asked.text_document_position) else {
            return Ok(None);
        };
        let new = &asked.new_name;
        let is_word = new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_word || !new.starts_with(|c: char| !c.is_ascii_digit()) {
            return Err(Refusal::new(format!("`{new}` is not a name")));
        }
        let all = self.occurrences(&survey, found.declared);
        let mut changes = std::collections::HashMap::<Uri, Vec<TextEdit>>::new();
        for Occurrence { survey, span, .. } in &all {
            let location = self.location(survey, *span);
            let location = location.ok_or_else(|| Refusal::new("a library declares this name"))?;
            changes
                .entry(location.uri)
                .or_default()
                .push(TextEdit::new(location.range, new.clone()));
        }
        self.try_renaming(&all, new)?;
        Ok(Some(WorkspaceEdit::new(changes)))
    }

    /// Reads the renamed program, which must mean the same as the present one.
    fn try_renaming(&self, all: &[Occurrence], new: &str) -> Answer<()> {
        let mut texts: BTreeMap<PathBuf, (String, String)> = BTreeMap::new();
        let mut backwards: Vec<&Occurrence> = all.iter().collect();
        backwards.sort_by_key(|own| std::cmp::Reverse(own.span.start));
        for Occurrence { survey, span, .. } in backwards {
            let name = survey.sources.name(span.file);
            let whole = || (name.to_owned(), survey.sources.text(span.file).to_owned());
            let (_, text) = texts.entry(identity(name)).or_insert_with(whole);
            text.replace_range(span.start as usize..span.end as usize, new);
        }
        let mut buffers = self.workspace().buffers();
        buffers.0.retain(|name, _| !texts.contains_key(&identity(name)));
        buffers.0.extend(texts.into_values().map(|(name, text)| (name, text.into())));

        let mut affected: Vec<&Arc<Survey>> = all.iter().map(|own| &own.survey).collect();
        affected.dedup_by(|a, b| Arc::ptr_eq(a, b));
        for before in affected {
            let name = before.sources.name(FileId::default());
            if before.has_syntax_errors {
                return Err(Refusal::new(format!("a syntax error in {name} may hide some uses")));
            }
            let after = buffers.text_of(name).and_then(|text| self.survey_of(name, text, &buffers));
            let is_same = |after: Survey| {
                !after.has_syntax_errors
                    && after.error_count <= before.error_count
                    && bindings(&after) == bindings(before)
            };
            if !after.is_some_and(is_same) {
                return Err(Refusal::new(format!(
                    "with the name `{new}`, {name} would mean something else"
                )));
            }
        }
        Ok(())
    }

    pub(super) fn symbols(
        &self,
        asked: DocumentSymbolParams,
    ) -> Answer<Option<DocumentSymbolResponse>> {
        let Some(survey) = self.survey(&asked.text_document.uri) else { return Ok(None) };
        let mut children: Map<Option<usize>, Vec<DocumentSymbol>> = Map::default();
        for (position, entity) in survey.entities.iter().enumerate().rev() {
            if entity.name.file == FileId::default() && entity.name.start < entity.name.end {
                let mut own = children.remove(&Some(position));
                own.iter_mut().for_each(|own| own.sort_by_key(|own| own.selection_range.start));
                children.entry(entity.owner).or_default().push(symbol(&survey, entity, own));
            }
        }
        let mut top = children.remove(&None).unwrap_or(Vec::new());
        top.sort_by_key(|own| own.selection_range.start);
        Ok(Some(DocumentSymbolResponse::Nested(top)))
    }
}

#[expect(deprecated, reason = "the protocol's type has a field that has been replaced")]
fn symbol(
    survey: &Survey,
    entity: &Entity,
    children: Option<Vec<DocumentSymbol>>,
) -> DocumentSymbol {
    let kind = match entity.kind {
        Kind::Type => SymbolKind::STRUCT,
        Kind::Field => SymbolKind::FIELD,
        Kind::Enumerator | Kind::Mode | Kind::State => SymbolKind::ENUM_MEMBER,
        Kind::Constant => SymbolKind::CONSTANT,
        Kind::Node | Kind::Function => SymbolKind::FUNCTION,
        Kind::Contract => SymbolKind::INTERFACE,
        Kind::Input | Kind::Output | Kind::Local | Kind::Ghost => SymbolKind::VARIABLE,
    };
    DocumentSymbol {
        name: survey.sources.slice(entity.name).to_owned(),
        detail: entity.ty.clone(),
        kind,
        tags: None,
        deprecated: None,
        range: places::range(&survey.sources, entity.extent),
        selection_range: places::range(&survey.sources, entity.name),
        children,
    }
}
