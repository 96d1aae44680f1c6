//! What the formats of traces share: rows, and the reading of values.

use super::columns::Cells;
use super::evaluation::Evaluated;
use super::source::{Chunks, Source};
use super::{Assumption, lines, table, xml};
use crate::analysis::{LoadError, Message, stimulus};
use crate::budget::Budget;
use crate::rv::Reset;
use crate::rv::direct::Time;
use crate::smv::{Domain, Observable};
use crate::source::Position;
use crate::term::{Rational, Term, TermStore, Value};

/// Takes each step of a trace, with the store that owns its terms.
pub trait Visit: FnMut(&TermStore, &mut Row) -> Result<(), LoadError> {}

impl<F: FnMut(&TermStore, &mut Row) -> Result<(), LoadError>> Visit for F {}

/// One step of a trace. Its terms are in a store that grew from the model's.
#[derive(Clone, Default)]
pub struct Row {
    pub values: Vec<(Term, Value)>,
    /// The terms whose values were outside their types, as NaN is.
    pub outside: Vec<Term>,
    /// A Boolean expression that holds too, with its text.
    pub constraint: Option<(String, Term)>,
    pub reset: Reset,
    pub time: Option<Time>,
    /// Where it ends in the trace.
    pub line: usize,
    /// Set by the one monitor that has seen this row, so that it need not classify it again.
    pub letter: Option<u64>,
    /// Set likewise by the direct monitors.
    pub evaluated: Option<Evaluated>,
}

pub struct TraceOptions<'a> {
    /// What messages call the trace.
    pub name: &'a str,
    /// Columns to pass over.
    pub ignored: &'a [String],
    /// The column of the time stamps.
    pub time: Option<&'a str>,
    /// Told of what is legal but probably not meant.
    pub warn: &'a dyn Fn(Message),
    pub budget: &'a Budget,
}

/// A line and a column, both from 1.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    /// The start of a line.
    pub fn line(line: usize) -> Place {
        Place { line, column: 1 }
    }

    pub fn within(self, file: &str) -> Position {
        Position { file: file.to_owned(), line: self.line, column: self.column }
    }
}

impl TraceOptions<'_> {
    pub(super) fn refusal(&self, place: Place, text: String) -> LoadError {
        LoadError::at(place.within(self.name), text)
    }

    pub(super) fn warn_of_line(&self, line: usize, text: impl Into<String>) {
        (self.warn)(Message::warning(text).at(Place::line(line).within(self.name)));
    }

    /// `error`, which is about a part of the trace, at the `place` of that part.
    pub fn placed(&self, place: Place, error: LoadError, advice: &str) -> LoadError {
        match error {
            LoadError::Refused(message) => self.refusal(place, message.text + advice),
            stopped => stopped,
        }
    }
}

/// The one of `names` that is `text`, perhaps in another letter case.
pub fn find<'a>(names: impl Iterator<Item = &'a str> + Clone, text: &str) -> Option<usize> {
    names.clone().position(|name| name == text).or_else(|| {
        let mut alike = names.enumerate().filter(|entry| entry.1.eq_ignore_ascii_case(text));
        Some(alike.next().filter(|_| alike.next().is_none())?.0)
    })
}

/// A user's text, short enough and safe to show.
pub fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(60).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if text.chars().count() > 60 { "…" } else { "" })
}

/// A decimal of at most 18 characters, without big numbers.
fn short_decimal(text: &str) -> Option<Rational> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if text.len() > 18 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let magnitude = whole.parse::<i64>().ok()?.abs();
    let digits = fraction.bytes().fold(magnitude, |sum, digit| 10 * sum + i64::from(digit - b'0'));
    let signed = Rational::from(if text.starts_with('-') { -digits } else { digits });
    Some(if fraction.is_empty() {
        signed
    } else {
        &signed / &10_i64.pow(fraction.len() as u32).into()
    })
}

/// A number, in decimal or after `0x` or `0b`.
fn number(text: &str) -> Option<Rational> {
    let in_base = |prefix: &str, radix: u32| {
        let digits =
            text.get(..2).filter(|own| own.eq_ignore_ascii_case(prefix)).map(|_| &text[2..])?;
        num_bigint::BigInt::parse_bytes(digits.as_bytes(), radix).map(Rational::from)
    };
    short_decimal(text)
        .or_else(|| in_base("0x", 16))
        .or_else(|| in_base("0b", 2))
        .or_else(|| stimulus::number(text))
}

impl Row {
    pub(super) fn clear(&mut self) {
        self.values.clear();
        self.outside.clear();
        self.constraint = None;
        self.reset = Reset::None;
        self.time = None;
        self.letter = None;
        self.evaluated = None;
    }

    /// Notes that `column` has the value `text`, and says whether that is within its type. There is
    /// no answer if the text is not even of the right kind.
    #[inline]
    pub(super) fn observe(&mut self, column: &Observable, text: &str) -> Option<bool> {
        let value = match &column.domain {
            // A column of truth values with gaps comes out of many tools as `1.0` and `0.0`.
            Domain::Boolean => {
                let whole = || text.strip_suffix(".0").and_then(stimulus::truth);
                stimulus::truth(text).or_else(whole).map(Value::Bool)
            }
            Domain::Symbols(symbols) => find(symbols.iter().map(|symbol| &**symbol), text)
                .map(|at| Value::Number((at as i64).into())),
            _ => number(text).map(Value::Number),
        };
        let is_no_number = || text.parse::<f64>().is_ok_and(|number| !number.is_finite());
        if value.is_none() && !is_no_number() && !matches!(column.domain, Domain::Symbols(_)) {
            return None;
        }
        let value = value.and_then(|value| column.domain.encode(value));
        let fits = value.is_some();
        match value {
            Some(value) => self.values.push((column.term, value)),
            None => self.outside.push(column.term),
        }
        Some(fits)
    }
}

impl Assumption {
    /// Reads a trace in CSV, JSON lines or NuRV's XML, and passes each row to `visit` as soon as it
    /// is whole.
    pub fn read_trace(
        &mut self,
        chunks: &mut Chunks,
        options: &TraceOptions,
        visit: impl FnMut(&TermStore, &mut Row) -> Result<(), LoadError>,
    ) -> Result<(), LoadError> {
        let mut opening = String::new();
        while opening.trim().is_empty() {
            let Some(chunk) = chunks()? else { return Ok(()) };
            opening += &chunk;
        }
        let first = opening.trim_start().chars().next();
        let (cells, source) = (Cells::new(self, options), Source::new(opening, chunks));
        match first {
            Some('<') => xml::read(cells, source, visit),
            Some('{') => lines::read(cells, source, visit),
            _ => table::read(cells, source, visit),
        }
    }
}
