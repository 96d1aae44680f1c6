//! Completion: the names in scope and the keywords, or after a dot the fields of a record.

use lsp_types::{CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse};

use super::navigation::summary;
use super::{Answer, Server, places};
use crate::lustre::survey::{Entity, Kind, Survey};
use crate::source::Span;

const KEYWORDS: &str = "and assert assume automaton bool check condact const contract current div \
    else ensure enum exists false forall function guarantee if import imported include int let merge \
    mod mode node not or pre provided reachable real require returns struct subrange tel then true \
    type var when xor";

/// The most aliases that are followed from a type to its record.
const MOST_ALIASES: usize = 16;

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// What can be named at `cursor`, the innermost first.
fn in_scope(survey: &Survey, cursor: Span) -> Vec<&Entity> {
    let scope = survey.enclosing(cursor);
    let entities = survey.entities.iter();
    let locals = entities.clone().filter(|own| scope.is_some() && own.owner == scope);
    locals
        .chain(entities.filter(|own| own.owner.is_none() || own.kind == Kind::Enumerator))
        .collect()
}

/// The fields of `entity`, or of its elements, if its type is written as the name of a record's.
fn fields_of<'a>(survey: &'a Survey, entity: &Entity) -> Option<Vec<&'a Entity>> {
    let mut written = entity.ty.as_deref()?;
    for _ in 0..MOST_ALIASES {
        let name = written.split(|c| !is_word(c)).next()?;
        let is_meant =
            |own: &Entity| own.kind == Kind::Type && survey.sources.slice(own.name) == name;
        let ty = survey.entities.iter().position(is_meant)?;
        let is_field = |own: &&Entity| own.owner == Some(ty) && own.kind == Kind::Field;
        let fields: Vec<&Entity> = survey.entities.iter().filter(is_field).collect();
        if !fields.is_empty() {
            return Some(fields);
        }
        written = survey.entities[ty].value.as_deref()?;
    }
    None
}

/// The fields after the path such as `a.b[i].c` that `text` ends with.
fn fields_after<'a>(
    survey: &'a Survey,
    scope: Vec<&'a Entity>,
    text: &str,
) -> Option<Vec<&'a Entity>> {
    let mut path = String::new();
    let mut depth = 0_usize;
    for character in text.chars().rev() {
        match character {
            ']' => depth += 1,
            '[' if depth > 0 => depth -= 1,
            '\n' => break,
            _ if depth > 0 => {}
            _ if is_word(character) || character == '.' => path.push(character),
            _ => break,
        }
    }
    let path: String = path.chars().rev().collect();
    path.split('.').try_fold(scope, |known, name| {
        fields_of(survey, known.iter().find(|own| survey.sources.slice(own.name) == name)?)
    })
}

fn item(survey: &Survey, entity: &Entity) -> CompletionItem {
    let kind = match entity.kind {
        Kind::Type => CompletionItemKind::STRUCT,
        Kind::Field => CompletionItemKind::FIELD,
        Kind::Enumerator | Kind::Mode | Kind::State => CompletionItemKind::ENUM_MEMBER,
        Kind::Constant => CompletionItemKind::CONSTANT,
        Kind::Node | Kind::Function => CompletionItemKind::FUNCTION,
        Kind::Contract => CompletionItemKind::INTERFACE,
        Kind::Input | Kind::Output | Kind::Local | Kind::Ghost => CompletionItemKind::VARIABLE,
    };
    let name = survey.sources.slice(entity.name).to_owned();
    CompletionItem { kind: Some(kind), ..CompletionItem::new_simple(name, summary(survey, entity)) }
}

impl Server<'_> {
    pub(super) fn completion(&self, asked: CompletionParams) -> Answer<Option<CompletionResponse>> {
        let place = &asked.text_document_position;
        let Some(survey) = self.survey(&place.text_document.uri) else { return Ok(None) };
        let cursor = places::cursor(&survey.sources, place.position);
        let before = survey.sources.slice(Span { start: 0, ..cursor }).trim_end_matches(is_word);
        let scope = in_scope(&survey, cursor);
        let items: Vec<CompletionItem> = match before.strip_suffix('.') {
            Some(path) => {
                let fields = fields_after(&survey, scope, path);
                fields.iter().flatten().map(|field| item(&survey, field)).collect()
            }
            None => {
                let keyword = |word: &str| CompletionItem {
                    label: word.to_owned(),
                    kind: Some(CompletionItemKind::KEYWORD),
                    ..CompletionItem::default()
                };
                let names = scope.into_iter().map(|entity| item(&survey, entity));
                names.chain(KEYWORDS.split_whitespace().map(keyword)).collect()
            }
        };
        Ok(Some(items.into()))
    }
}
