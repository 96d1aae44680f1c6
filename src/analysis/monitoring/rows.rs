//! What the formats of traces share: rows, the names of columns, and the reading of values.

use super::{Assumption, table, xml};
use crate::analysis::{LoadError, Message, stimulus};
use crate::budget::Budget;
use crate::diagnostic::Severity;
use crate::rv::Reset;
use crate::smv::{Domain, Observable};
use crate::source::Position;
use crate::term::{Rational, Term, TermStore, Value};

/// Gives a trace piece by piece, decoded. A piece ends with a line, or in XML with a tag.
pub type Chunks<'a> = dyn FnMut() -> Result<Option<String>, LoadError> + 'a;

/// One step of a trace. Its terms are in a store that grew from the model's.
#[derive(Clone, Default)]
pub struct Row {
    pub values: Vec<(Term, Value)>,
    /// A Boolean expression that holds too, with its text.
    pub constraint: Option<(String, Term)>,
    pub reset: Reset,
    /// Set by the one monitor that has seen this row, so that it need not classify it again.
    pub letter: Option<u64>,
}

pub struct TraceOptions<'a> {
    /// What messages call the trace.
    pub name: &'a str,
    /// Columns to pass over.
    pub ignored: &'a [String],
    /// Told of what is legal but probably not meant.
    pub warn: &'a dyn Fn(Message),
    pub budget: &'a Budget,
}

pub fn position(file: &str, line: usize, column: usize) -> Position {
    Position { file: file.to_owned(), line, column }
}

impl TraceOptions<'_> {
    pub(super) fn refusal(&self, (line, column): (usize, usize), text: String) -> LoadError {
        let position = Some(position(self.name, line, column));
        LoadError::Refused(Box::new(Message {
            severity: Severity::Error,
            position,
            ..Message::warning(text)
        }))
    }

    /// `error`, which is about a part of the trace, at the `place` of that part.
    pub(super) fn placed(
        &self,
        place: (usize, usize),
        error: LoadError,
        advice: &str,
    ) -> LoadError {
        match error {
            LoadError::Refused(message) => self.refusal(place, message.text + advice),
            stopped => stopped,
        }
    }
}

/// The one of `names` that is `text`, perhaps in another letter case.
fn find<'a>(names: impl Iterator<Item = &'a str> + Clone, text: &str) -> Option<usize> {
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

impl Row {
    pub(super) fn clear(&mut self) {
        self.values.clear();
        (self.constraint, self.reset, self.letter) = (None, Reset::None, None);
    }

    /// Notes that `column` has the value `text`, unless that says that it is unobserved.
    pub(super) fn observe(&mut self, column: &Observable, text: &str) -> Result<(), String> {
        if text.is_empty() || text == "?" {
            return Ok(());
        }
        let value = match &column.domain {
            Domain::Boolean => stimulus::truth(text).map(Value::Bool),
            Domain::Symbols(symbols) => find(symbols.iter().map(|symbol| &**symbol), text)
                .map(|at| Value::Number((at as i64).into())),
            _ => short_decimal(text).or_else(|| stimulus::number(text)).map(Value::Number),
        };
        let Some(value) = value.and_then(|value| column.domain.encode(value)) else {
            let Observable { name, domain, .. } = column;
            return Err(format!(
                "{} is not a value of `{name}`, whose type is `{domain}`",
                quoted(text)
            ));
        };
        self.values.push((column.term, value));
        Ok(())
    }
}

impl Assumption {
    /// Reads a trace in CSV or in NuRV's XML, and passes each row to `visit` as soon as it is whole.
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
        let (is_xml, mut opening) = (opening.trim_start().starts_with('<'), Some(opening));
        let chunks = &mut || opening.take().map_or_else(&mut *chunks, |first| Ok(Some(first)));
        if is_xml {
            xml::read(self, chunks, options, visit)
        } else {
            table::read(self, chunks, options, visit)
        }
    }

    /// What the column `name` observes; nothing if it is to be passed over.
    pub(super) fn column(
        &mut self,
        name: &str,
        options: &TraceOptions,
    ) -> Result<Option<Observable>, LoadError> {
        if options.ignored.iter().any(|ignored| ignored.eq_ignore_ascii_case(name)) {
            return Ok(None);
        }
        let error = match self.observable((options.name, name), options.budget) {
            Err(error @ LoadError::Refused(_)) => error,
            other => return other.map(Some),
        };
        let variables = &self.model.variables;
        match find(variables.iter().map(|variable| &variable.name[..]), name) {
            Some(alike) => Ok(Some(variables[alike].observable())),
            None if self.is_free => Ok(None),
            None => Err(error),
        }
    }

    /// What to add to a message about a value of the wrong type.
    pub(super) fn typing_advice(&self) -> &'static str {
        if self.is_free { "; `--var 'NAME: TYPE'` declares another type" } else { "" }
    }

    /// Without a model, a misspelt name is just one more free variable. This says which of those
    /// the `observed` terms do not mention.
    pub(super) fn warn_of_unobserved(
        &self,
        observed: impl Iterator<Item = Term>,
        options: &TraceOptions,
    ) {
        let mentioned = self.model.base.terms.variables_of(observed);
        for variable in
            self.model.variables.iter().filter(|v| self.is_free && !mentioned.contains(&v.now))
        {
            let text = format!("{} never observes `{}`", options.name, variable.name);
            (options.warn)(Message::warning(text));
        }
    }
}
