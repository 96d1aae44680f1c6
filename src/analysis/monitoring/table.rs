//! Traces in CSV. A row that has been seen before is not parsed again.

use std::io::Read;

use csv::StringRecord;

use super::columns::{Cells, Column};
use super::rows::{Place, Row, Visit, quoted};
use super::separated::{self, Header, SEPARATORS};
use super::source::Source;
use crate::analysis::{LoadError, stimulus};
use crate::collections::Map;

const MOST_TITLE_LINES: usize = 1000;
const LONGEST_ROW: usize = 16 << 20;
const MOST_KNOWN_ROWS: usize = 1 << 14;
const LONGEST_KNOWN_ROW: usize = 512;

struct Table<'a> {
    cells: Cells<'a>,
    header: Header,
    columns: Vec<Column>,
    has_warned_of_empty_row: bool,
}

pub fn read(mut cells: Cells, mut source: Source, mut visit: impl Visit) -> Result<(), LoadError> {
    let Some(Opening { header, line, unread }) = opening(&mut cells, &mut source)? else {
        return Ok(());
    };
    let mut table = Table::new(cells, header, line)?;
    let lines_before = source.line - 1 - usize::from(unread.ends_with('\n'));
    let mut reader = separated::reader(unread.as_bytes().chain(source), table.header.separator);
    let mut record = StringRecord::new();
    let mut row = Row::default();
    // A known row keeps what the monitors have noted in it, which saves them most of a step.
    let mut known: Map<Box<[u8]>, Row> = Map::default();
    let mut key = Vec::new();
    // Rows with time stamps do not repeat.
    let mut remembers = table.cells.options.time.is_none();
    loop {
        let first_line = lines_before + reader.position().line() as usize;
        reader.get_mut().get_mut().1.allowance = LONGEST_ROW;
        let outcome = reader.read_record(&mut record);
        let line = lines_before + reader.position().line() as usize - 1;
        let source = reader.get_mut().get_mut().1;
        let refusal = |text: String| table.cells.options.refusal(Place::line(first_line), text);
        match outcome {
            Ok(false) => return Ok(()),
            // Every line comes with its end, so only an open quote reads on.
            Ok(true) if source.has_ended => {
                return Err(refusal("this quote is never closed".into()));
            }
            Ok(true) => {}
            Err(error) => {
                return Err(source.failure().unwrap_or_else(|| refusal(error.to_string())));
            }
        }
        if table.is_no_step(&record) {
            continue;
        }
        let has_key = remembers && table.write_key(&record, &mut key);
        if has_key && let Some(row) = known.get_mut(&key[..]) {
            row.line = line;
            visit(table.cells.terms(), row)?;
            continue;
        }
        if table.cells.tidy() {
            known.clear();
        }
        table.parse(&record, line, &mut row)?;
        visit(table.cells.terms(), &mut row)?;
        if has_key {
            known.insert(key[..].into(), row.clone());
            // So many different rows are measurements, which hardly ever repeat.
            remembers = known.len() < MOST_KNOWN_ROWS;
        }
    }
}

struct Opening {
    header: Header,
    line: usize,
    /// The first row, if it had to be read to tell that the header is one.
    unread: String,
}

/// Passes over titles, up to the header; none if the trace is empty.
fn opening(cells: &mut Cells, source: &mut Source) -> Result<Option<Opening>, LoadError> {
    let mut commented: Option<Opening> = None;
    let mut title: Option<(String, usize)> = None;
    while source.line <= MOST_TITLE_LINES {
        let line = source.line;
        let Some(text) = source.next_line()? else { break };
        match separated::header(&text, |cell| cells.is_name(cell)) {
            Some(header) if header.is_comment => {
                if commented.as_ref().is_none_or(|best| header.names >= best.header.names) {
                    commented = Some(Opening { header, line, unread: String::new() });
                }
            }
            Some(header) => return Ok(Some(Opening { header, line, unread: String::new() })),
            None if text.trim().is_empty() || text.trim_start().starts_with('#') => {}
            None => {
                let fits = |opening: &mut Opening| {
                    let Header { cells, separator, .. } = &opening.header;
                    separated::cells(&text, *separator).len() >= cells.len()
                };
                if let Some(opening) = commented.take_if(fits) {
                    return Ok(Some(Opening { unread: text, ..opening }));
                }
                // Without a model, a header need not name any variable: its names may be misspelt.
                if let Some((title, line)) = title.as_ref().filter(|_| cells.assumption.is_free)
                    && let Some(header) = above_values(title, &text)
                {
                    return Ok(Some(Opening { header, line: *line, unread: text }));
                }
                title = Some((text, line));
            }
        }
    }
    if title.is_none() && source.has_ended {
        return Ok(None);
    }
    let names = cells.assumption.model.variables.iter().take(3).map(|variable| &variable.name[..]);
    let example = names.collect::<Vec<_>>().join(",");
    let text = format!("expected a header that names variables, such as `{example}`");
    Err(cells.options.refusal(Place::line(1), text))
}

/// `title` as a header, if the `next` line has a value for each of its cells.
fn above_values(title: &str, next: &str) -> Option<Header> {
    let is_value =
        |c: &String| c == "?" || stimulus::truth(c).is_some() || stimulus::number(c).is_some();
    let is_text = !title.trim_start().starts_with(|c: char| c.is_ascii_digit());
    SEPARATORS.into_iter().rev().filter(|_| is_text).find_map(|separator| {
        let [cells, values] = [title, next].map(|line| separated::cells(line, separator));
        let fits = cells.len() == values.len() && values.iter().all(is_value);
        fits.then_some(Header { cells, separator, names: 0, is_comment: false })
    })
}

/// The column at which a cell starts, quotes aside.
fn offset<'a>(cells: impl Iterator<Item = &'a str>, cell: usize) -> usize {
    1 + cells.take(cell).map(|earlier| earlier.chars().count() + 1).sum::<usize>()
}

impl<'a> Table<'a> {
    fn new(mut cells: Cells<'a>, mut header: Header, line: usize) -> Result<Self, LoadError> {
        let names = &mut header.cells;
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1));
        let mut columns = Vec::new();
        for (at, name) in names.iter().enumerate() {
            let place = Place { line, column: offset(names.iter().map(String::as_str), at) };
            if !name.is_empty() && names[..at].contains(name) {
                return Err(cells
                    .options
                    .refusal(place, format!("{} is given twice", quoted(name))));
            }
            columns.push(cells.column(name, place)?);
        }
        if let Some(time) = cells.options.time
            && !columns.iter().any(|column| matches!(column, Column::Time(_)))
        {
            return Err(cells
                .options
                .refusal(Place::line(line), format!("there is no column {}", quoted(time))));
        }
        cells.warn_of_unobserved(columns.iter());
        Ok(Table { cells, header, columns, has_warned_of_empty_row: false })
    }

    /// Whether `record` is only space, an indented comment, or the header again.
    #[inline]
    fn is_no_step(&self, record: &StringRecord) -> bool {
        let Header { cells, separator, .. } = &self.header;
        let text = record.as_slice();
        if text.starts_with(|first: char| first.is_ascii_digit()) {
            return false;
        }
        let has_cells = record.len() > 1 && !separator.is_ascii_whitespace();
        let is_space =
            text.trim().is_empty() && !has_cells && (record.len() > 1 || !text.is_empty());
        let is_comment = record[0].trim_start().starts_with('#');
        is_space || is_comment || separated::trimmed(record, *separator).take(cells.len()).eq(cells)
    }

    /// Writes what matters of `record`, and says whether that is short enough to remember.
    #[inline]
    fn write_key(&self, record: &StringRecord, key: &mut Vec<u8>) -> bool {
        key.clear();
        let is_aligned = self.header.separator != b' ';
        for (at, cell) in record.as_byte_record().iter().enumerate() {
            if !(is_aligned && matches!(self.columns.get(at), Some(Column::Ignored))) {
                key.extend_from_slice(cell);
            }
            // No text has this byte.
            key.push(0xff);
        }
        key.len() <= LONGEST_KNOWN_ROW
    }

    /// Reads `record`, which ends on `last_line`.
    fn parse(
        &mut self,
        record: &StringRecord,
        last_line: usize,
        row: &mut Row,
    ) -> Result<(), LoadError> {
        let options = self.cells.options;
        let separator = self.header.separator;
        row.clear();
        row.line = last_line;
        let (mut count, mut is_blank) = (0, true);
        for cell in separated::trimmed(record, separator) {
            let outcome = match self.columns.get(count) {
                Some(column) => self.cells.read(column, cell, separator, row),
                None if cell.is_empty() => Ok(()),
                None => Err(LoadError::unplaced("there are more cells than the header has names")),
            };
            let place = || Place {
                line: last_line,
                column: if separator == b' ' { 1 } else { offset(record.iter(), count) },
            };
            outcome.map_err(|error| options.placed(place(), error, ""))?;
            count += 1;
            is_blank &= cell.is_empty();
        }
        if count < self.columns.len() {
            let wanted = self.columns.len();
            let text = format!("this row has {count} of the {wanted} cells that the header names");
            return Err(options.refusal(Place::line(last_line), text));
        }
        if is_blank && !std::mem::replace(&mut self.has_warned_of_empty_row, true) {
            let text = "a row of empty cells is a step at which nothing is observed";
            options.warn_of_line(last_line, text);
        }
        Ok(())
    }
}
