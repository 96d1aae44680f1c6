//! Traces in CSV, read line by line. A line that has been seen before is not parsed again.

use std::borrow::Cow;

use super::Assumption;
use super::rows::{Chunks, Row, TraceOptions, position, quoted};
use crate::analysis::{LoadError, Message, stimulus};
use crate::collections::Map;
use crate::rv::Reset;
use crate::smv::{self, Domain, Observable};
use crate::term::TermStore;

/// Of those that fit a header equally well, the last is taken.
const SEPARATORS: [u8; 5] = *b" |\t;,";
const MOST_TITLE_LINES: usize = 1000;
const MOST_KNOWN_LINES: usize = 1 << 16;
const LONGEST_KNOWN_LINE: usize = 512;
/// So many constraints are read in one copy of the model.
const MOST_CONSTRAINTS: usize = 20_000;

enum Column {
    Ignored,
    Value(Observable),
    Reset,
    Constraint,
}

struct Table<'a> {
    assumption: &'a mut Assumption,
    options: &'a TraceOptions<'a>,
    /// The number of the line at hand.
    line: usize,
    header: String,
    separator: u8,
    columns: Vec<Column>,
    /// A copy of the model, so that the terms of constraints can be freed; and their number.
    scratch: Option<(smv::Model, usize)>,
    has_warned_of_empty_row: bool,
}

fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}

/// Calls `visit` with each cell of `line`.
fn for_cells<E>(
    line: &str,
    separator: u8,
    mut visit: impl FnMut(&str) -> Result<(), E>,
) -> Result<(), E> {
    let is_simple = |cell: &str| !unquoted(cell).contains('"');
    if line.contains('"') && !line.split(char::from(separator)).all(is_simple) {
        return stimulus::cells(line, separator).iter().try_for_each(|cell| visit(cell));
    }
    let mut start = 0;
    for (at, byte) in line.bytes().chain([separator]).enumerate() {
        if byte == separator {
            let cell = unquoted(&line[std::mem::replace(&mut start, at + 1)..at]);
            if separator != b' ' || !cell.is_empty() {
                visit(cell)?;
            }
        }
    }
    Ok(())
}

/// What follows the first `count` cells, if none of them is quoted.
#[inline]
fn after_cells(line: &str, count: usize, separator: u8) -> Option<&str> {
    (0..count).try_fold(line, |rest, _| {
        let end =
            rest.bytes().position(|byte| byte == separator || byte == b'"' || byte == b'#')?;
        (rest.as_bytes()[end] == separator).then(|| &rest[end + 1..])
    })
}

pub fn read(
    assumption: &mut Assumption,
    chunks: &mut Chunks,
    options: &TraceOptions,
    mut visit: impl FnMut(&TermStore, &mut Row) -> Result<(), LoadError>,
) -> Result<(), LoadError> {
    let (header, columns, scratch, has_warned_of_empty_row) = Default::default();
    let mut table = Table {
        assumption,
        options,
        line: 0,
        header,
        separator: b',',
        columns,
        scratch,
        has_warned_of_empty_row,
    };
    let (mut known, mut row) = (Map::<Box<str>, Row>::default(), Row::default());
    // Leading columns that are ignored, such as a time, are no part of what is remembered.
    let mut leading = 0;
    while let Some(chunk) = chunks()? {
        for line in chunk.split_terminator('\n') {
            table.line += 1;
            let key = after_cells(line, leading, table.separator);
            if let Some(row) = key.and_then(|key| known.get_mut(key)) {
                visit(table.terms(), row)?;
                continue;
            }
            let trimmed = line.trim();
            if trimmed.is_empty() || trimmed.starts_with('#') || trimmed == table.header {
                continue;
            }
            if table.columns.is_empty() && !table.seek_header(line)? {
                let ignored = table.columns.iter().take_while(|c| matches!(c, Column::Ignored));
                leading = if table.separator == b' ' { 0 } else { ignored.count() };
                continue;
            }
            if table.scratch.take_if(|scratch| scratch.1 >= MOST_CONSTRAINTS).is_some() {
                known.clear();
            }
            table.parse(line, &mut row)?;
            visit(table.terms(), &mut row)?;
            if let Some(key) =
                key.filter(|key| key.len() <= LONGEST_KNOWN_LINE && !key.trim().is_empty())
                && known.len() < MOST_KNOWN_LINES
            {
                known.insert(key.into(), row.clone());
            }
        }
    }
    if table.columns.is_empty() && !table.header.is_empty() {
        return Err(table.missing_header());
    }
    Ok(())
}

impl Table<'_> {
    fn terms(&self) -> &TermStore {
        &self.scratch.as_ref().map_or(&self.assumption.model, |scratch| &scratch.0).base.terms
    }

    fn missing_header(&self) -> LoadError {
        let names =
            self.assumption.model.variables.iter().take(3).map(|variable| &variable.name[..]);
        let example = names.collect::<Vec<_>>().join(",");
        self.options
            .refusal((1, 1), format!("expected a header that names variables, such as `{example}`"))
    }

    fn is_name(&mut self, cell: &str) -> bool {
        let found = || self.assumption.column(cell, self.options).ok().flatten();
        cell.starts_with('@')
            || (!cell.is_empty()).then(found).flatten().is_some_and(|column| {
                !self.assumption.model.base.terms.variables_of([column.term]).is_empty()
            })
    }

    /// Takes `line` as the header, or passes over it as a title. Returns true if instead it holds
    /// values, in which case the line before it has been taken.
    fn seek_header(&mut self, line: &str) -> Result<bool, LoadError> {
        let mut best = None;
        for separator in SEPARATORS {
            let mut cells = stimulus::cells(line, separator);
            cells.retain(|cell| !cell.is_empty());
            let names = cells.iter().filter(|cell| self.is_name(cell)).count();
            if names > 0 && (separator != b' ' || names == cells.len()) {
                best = best.max(Some((
                    names,
                    SEPARATORS.iter().position(|&s| s == separator),
                    separator,
                )));
            }
        }
        if let Some((.., separator)) = best {
            self.header = line.trim().to_owned();
            return self.take_header(line, separator).map(|()| false);
        }
        let is_value =
            |c: &String| c == "?" || stimulus::truth(c).is_some() || stimulus::number(c).is_some();
        let fitting = SEPARATORS.into_iter().rev().find(|&separator| {
            let cells = stimulus::cells(line, separator);
            cells.iter().all(is_value)
                && cells.len() == stimulus::cells(&self.header, separator).len()
        });
        match fitting {
            Some(separator)
                if !self.header.starts_with(|c: char| c.is_ascii_digit())
                    && self.assumption.is_free =>
            {
                self.take_header(&self.header.clone(), separator).map(|()| true)
            }
            _ if self.line > MOST_TITLE_LINES => Err(self.missing_header()),
            _ => {
                self.header = line.trim().to_owned();
                Ok(false)
            }
        }
    }

    fn take_header(&mut self, line: &str, separator: u8) -> Result<(), LoadError> {
        let names = stimulus::cells(line, separator);
        self.separator = separator;
        for (at, name) in names
            .iter()
            .enumerate()
            .take(names.iter().rposition(|n| !n.is_empty()).map_or(1, |last| last + 1))
        {
            let place = self.place(line, at);
            if !name.is_empty() && names[..at].contains(name) {
                return Err(self
                    .options
                    .refusal(place, format!("{} is given twice", quoted(name))));
            }
            let column = match &name.to_ascii_lowercase()[..] {
                "" => Column::Ignored,
                "@reset" => Column::Reset,
                "@constraint" => Column::Constraint,
                other if other.starts_with('@') => {
                    let text =
                        format!("expected `@reset` or `@constraint`, found {}", quoted(name));
                    return Err(self.options.refusal(place, text));
                }
                _ => match self.assumption.column(name, self.options) {
                    Ok(column) => column.map_or(Column::Ignored, Column::Value),
                    Err(error) => {
                        return Err(self.options.placed(
                            place,
                            error,
                            "; `--ignore` passes over a column",
                        ));
                    }
                },
            };
            self.columns.push(column);
        }
        if !self.columns.iter().any(|column| matches!(column, Column::Constraint)) {
            let observed = self.columns.iter().filter_map(|column| match column {
                Column::Value(observable) => Some(observable.term),
                _ => None,
            });
            self.assumption.warn_of_unobserved(observed, self.options);
        }
        Ok(())
    }

    /// The line and column at which a cell starts.
    fn place(&self, line: &str, cell: usize) -> (usize, usize) {
        let rest = after_cells(line, cell, self.separator).filter(|_| self.separator != b' ');
        (self.line, line[..line.len() - rest.unwrap_or(line).len()].chars().count() + 1)
    }

    fn parse(&mut self, line: &str, row: &mut Row) -> Result<(), LoadError> {
        row.clear();
        let (mut count, mut is_blank) = (0, true);
        let parsed = for_cells(line, self.separator, |cell| {
            (count, is_blank) = (count + 1, is_blank && cell.is_empty());
            self.cell(count - 1, cell, row)
        });
        parsed.map_err(|error| self.options.placed(self.place(line, count - 1), error, ""))?;
        if count < self.columns.len() {
            let text = format!(
                "this row has {count} of the {} cells that the header names",
                self.columns.len()
            );
            return Err(self.options.refusal((self.line, 1), text));
        }
        if is_blank && !std::mem::replace(&mut self.has_warned_of_empty_row, true) {
            let text = "a row of empty cells is a step at which nothing is observed";
            let position = Some(position(self.options.name, self.line, 1));
            (self.options.warn)(Message { position, ..Message::warning(text) });
        }
        Ok(())
    }

    fn cell(&mut self, at: usize, cell: &str, row: &mut Row) -> Result<(), LoadError> {
        match self.columns.get(at) {
            Some(Column::Ignored) => {}
            _ if cell.is_empty() => {}
            None => {
                return Err(LoadError::unplaced("there are more cells than the header has names"));
            }
            Some(Column::Value(column)) => {
                let text = match column.domain {
                    Domain::Real if cell.contains(',') => {
                        stimulus::with_decimal_point(cell, self.separator).into()
                    }
                    _ => Cow::from(cell),
                };
                let advice = self.assumption.typing_advice();
                row.observe(column, &text).map_err(|cause| LoadError::unplaced(cause + advice))?;
            }
            Some(Column::Reset) => {
                let words = [("none", Reset::None), ("soft", Reset::Soft), ("hard", Reset::Hard)];
                let Some(&(_, reset)) = words.iter().find(|word| word.0.eq_ignore_ascii_case(cell))
                else {
                    return Err(LoadError::unplaced(format!(
                        "expected `none`, `soft` or `hard`, found {}",
                        quoted(cell)
                    )));
                };
                row.reset = reset;
            }
            Some(Column::Constraint) if cell == "?" => {}
            Some(Column::Constraint) => {
                let (model, count) =
                    self.scratch.get_or_insert_with(|| (self.assumption.model.clone(), 0));
                *count += 1;
                let holds = model.condition((self.options.name, cell), self.options.budget);
                row.constraint =
                    Some((cell.to_owned(), holds.map_err(|f| LoadError::new(&model.sources, f))?));
            }
        }
        Ok(())
    }
}
