//! Traces in JSON lines: an object for each step.
//!
//! Members of members are named as in a formula, `gps.alt` and `wheel[0]`. A member that is null or
//! left out is unobserved.

use serde_json::Value as Json;

use super::columns::{Cells, Column};
use super::rows::{Place, Row, Visit};
use super::source::Source;
use crate::analysis::LoadError;
use crate::collections::Map;

/// Calls `visit` with the name and text of each scalar in `json`. The parser bounds the depth.
fn for_scalars(
    name: &str,
    json: &Json,
    visit: &mut impl FnMut(&str, &str) -> Result<(), LoadError>,
) -> Result<(), LoadError> {
    match json {
        Json::Null => Ok(()),
        Json::Bool(truth) => visit(name, if *truth { "true" } else { "false" }),
        Json::Number(number) => visit(name, number.as_str()),
        Json::String(text) => visit(name, text.trim()),
        Json::Array(items) => (items.iter().enumerate())
            .try_for_each(|(at, item)| for_scalars(&format!("{name}[{at}]"), item, visit)),
        Json::Object(members) => members.iter().try_for_each(|(key, member)| match name {
            "" => for_scalars(key, member, visit),
            _ => for_scalars(&format!("{name}.{key}"), member, visit),
        }),
    }
}

/// `line` with quotes around the words for numbers that JSON lacks, which Python writes bare.
fn with_quoted_words(line: &str) -> String {
    let mut quoted = String::new();
    let (mut rest, mut is_in_string, mut is_escaped) = (line, false, false);
    while let Some(next) = rest.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        if let Some(word) = word.filter(|_| !is_in_string) {
            quoted.extend(["\"", word, "\""]);
            rest = &rest[word.len()..];
            continue;
        }
        is_in_string ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        quoted.push(next);
        rest = &rest[next.len_utf8()..];
    }
    quoted
}

pub fn read(mut cells: Cells, mut source: Source, mut visit: impl Visit) -> Result<(), LoadError> {
    let options = cells.options;
    let mut columns: Map<String, Column> = Map::default();
    let mut row = Row::default();
    loop {
        let line = source.line;
        let Some(text) = source.next_line()? else { break };
        if text.trim().is_empty() {
            continue;
        }
        let parsed = serde_json::from_str::<Json>(&text);
        let object = parsed.or_else(|_| serde_json::from_str(&with_quoted_words(&text)));
        let object = object.ok().filter(Json::is_object).ok_or_else(|| {
            options.refusal(Place::line(line), "expected a whole JSON object on each line".into())
        })?;
        // New names come first, as reading one may free the terms of a constraint.
        for_scalars("", &object, &mut |name, _| {
            if !columns.contains_key(name) {
                columns.insert(name.to_owned(), cells.column(name, Place::line(line))?);
            }
            Ok(())
        })?;
        cells.tidy();
        row.clear();
        row.line = line;
        for_scalars("", &object, &mut |name, cell| {
            cells.read(&columns[name], cell, b',', &mut row)
        })
        .map_err(|error| options.placed(Place::line(line), error, ""))?;
        visit(cells.terms(), &mut row)?;
    }
    cells.warn_of_unobserved(columns.values());
    Ok(())
}
