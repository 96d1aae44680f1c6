//! What the names in a trace stand for, and the reading of their cells. Every format uses this.

use std::borrow::Cow;

use super::Assumption;
use super::rows::{Place, Row, TraceOptions, find, quoted};
use crate::analysis::{LoadError, Message, stimulus};
use crate::rv::Reset;
use crate::rv::direct::{TICKS_PER_UNIT, Time};
use crate::smv::{self, Domain, Observable};
use crate::term::{Term, TermStore};

/// So many constraints are read in one copy of the model.
const MOST_CONSTRAINTS: usize = 20_000;

pub enum Column {
    Ignored,
    Value(Observable),
    /// The time stamps, which a formula may also use as a variable.
    Time(Option<Observable>),
    Reset,
    Constraint,
}

impl Column {
    pub fn observed(&self) -> Option<Term> {
        match self {
            Column::Value(observable) | Column::Time(Some(observable)) => Some(observable.term),
            _ => None,
        }
    }
}

pub struct Cells<'a> {
    pub assumption: &'a mut Assumption,
    pub options: &'a TraceOptions<'a>,
    /// A copy of the model, so that the terms of constraints can be freed.
    scratch: Option<smv::Model>,
    constraints: usize,
    /// The variables that have had a value outside their types.
    strayed: Vec<Term>,
}

impl<'a> Cells<'a> {
    pub fn new(assumption: &'a mut Assumption, options: &'a TraceOptions<'a>) -> Self {
        Cells { assumption, options, scratch: None, constraints: 0, strayed: Vec::new() }
    }

    /// Owns the terms of the rows.
    pub fn terms(&self) -> &TermStore {
        &self.scratch.as_ref().unwrap_or(&self.assumption.model).base.terms
    }

    /// Frees the terms of earlier rows if they are many, and says whether it did.
    pub fn tidy(&mut self) -> bool {
        let is_crowded = self.constraints >= MOST_CONSTRAINTS;
        if is_crowded {
            self.scratch = None;
            self.constraints = 0;
        }
        is_crowded
    }

    /// Whether a cell that reads `name` makes its line a header.
    pub fn is_name(&mut self, name: &str) -> bool {
        let term = self.observable(name).ok().flatten().map(|column| column.term);
        name.starts_with('@') || !self.assumption.model.base.terms.variables_of(term).is_empty()
    }

    /// What the column `name` observes; nothing if it is to be passed over.
    fn observable(&mut self, name: &str) -> Result<Option<Observable>, LoadError> {
        let Cells { assumption, options, .. } = self;
        if options.ignored.iter().any(|ignored| ignored.eq_ignore_ascii_case(name)) {
            return Ok(None);
        }
        let error = match assumption.observable((options.name, name), options.budget) {
            Err(error @ LoadError::Refused(_)) => error,
            other => return other.map(Some),
        };
        let variables = &assumption.model.variables;
        match find(variables.iter().map(|variable| &variable.name[..]), name) {
            Some(alike) => Ok(Some(variables[alike].observable())),
            None if assumption.is_free => Ok(None),
            None => Err(error),
        }
    }

    /// The column called `name`, which stands at `place`.
    pub fn column(&mut self, name: &str, place: Place) -> Result<Column, LoadError> {
        let options = self.options;
        if options.time.is_some_and(|time| time.eq_ignore_ascii_case(name)) {
            return Ok(Column::Time(self.observable(name).ok().flatten()));
        }
        let column = match &name.to_ascii_lowercase()[..] {
            "" => Column::Ignored,
            "@reset" => Column::Reset,
            "@constraint" => Column::Constraint,
            other if other.starts_with('@') => {
                let text = format!("expected `@reset` or `@constraint`, found {}", quoted(name));
                return Err(options.refusal(place, text));
            }
            _ => match self.observable(name) {
                Ok(observable) => observable.map_or(Column::Ignored, Column::Value),
                Err(error) => {
                    return Err(options.placed(place, error, "; `--ignore` passes over a column"));
                }
            },
        };
        // The copy lacks the terms that this may have added.
        if column.observed().is_some() {
            self.scratch = None;
        }
        Ok(column)
    }

    /// Without a model, a misspelt name is just one more free variable. This says which of those
    /// the `columns` do not mention.
    pub fn warn_of_unobserved<'c>(&self, columns: impl Iterator<Item = &'c Column> + Clone) {
        let model = &self.assumption.model;
        if !self.assumption.is_free || columns.clone().any(|c| matches!(c, Column::Constraint)) {
            return;
        }
        let mentioned = model.base.terms.variables_of(columns.filter_map(Column::observed));
        for variable in model.variables.iter().filter(|v| !mentioned.contains(&v.now)) {
            let text = format!("{} never observes `{}`", self.options.name, variable.name);
            (self.options.warn)(Message::warning(text));
        }
    }

    /// Enters `cell` in `row`. Where semicolons separate cells, a comma may be a decimal point.
    #[inline]
    pub fn read(
        &mut self,
        column: &Column,
        cell: &str,
        separator: u8,
        row: &mut Row,
    ) -> Result<(), LoadError> {
        let pointed = || match separator == b';' {
            true => stimulus::with_decimal_point(cell, separator).into(),
            false => Cow::from(cell),
        };
        match column {
            Column::Ignored => {}
            _ if cell.is_empty() || cell == "?" => {}
            Column::Value(column) if column.domain == Domain::Real => {
                self.observe(column, &pointed(), row)?
            }
            Column::Value(column) => self.observe(column, cell, row)?,
            Column::Time(column) => {
                let text = pointed();
                let wrong = || LoadError::unplaced(format!("{} is not a time stamp", quoted(cell)));
                row.time = Some(ticks(&text).ok_or_else(wrong)?);
                column.iter().try_for_each(|column| self.observe(column, &text, row))?;
            }
            Column::Reset => {
                let words = [("none", Reset::None), ("soft", Reset::Soft), ("hard", Reset::Hard)];
                let Some(&(_, reset)) = words.iter().find(|word| word.0.eq_ignore_ascii_case(cell))
                else {
                    let text = format!("expected `none`, `soft` or `hard`, found {}", quoted(cell));
                    return Err(LoadError::unplaced(text));
                };
                row.reset = reset;
            }
            Column::Constraint => {
                let model = self.scratch.get_or_insert_with(|| self.assumption.model.clone());
                self.constraints += 1;
                let holds = model.condition((self.options.name, cell), self.options.budget);
                let holds = holds.map_err(|failure| LoadError::new(&model.sources, failure))?;
                row.constraint = Some((cell.to_owned(), holds));
            }
        }
        Ok(())
    }

    #[inline]
    fn observe(&mut self, column: &Observable, text: &str, row: &mut Row) -> Result<(), LoadError> {
        let fits = row.observe(column, text);
        if fits == Some(true) || (fits.is_some() && self.strayed.contains(&column.term)) {
            return Ok(());
        }
        let Observable { name, domain, term } = column;
        let text = format!("{} is not a value of `{name}`, whose type is `{domain}`", quoted(text));
        if fits.is_none() {
            let advice = "; `--var 'NAME: TYPE'` declares another type";
            return Err(LoadError::unplaced(
                text + if self.assumption.is_free { advice } else { "" },
            ));
        }
        self.strayed.push(*term);
        self.options.warn_of_line(row.line, text + ", so the step is out of model");
        Ok(())
    }
}

/// A time stamp, rounded to ticks. Its size leaves room for any window.
pub fn ticks(text: &str) -> Option<Time> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_plain = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    if fraction.len() <= 9
        && is_plain(fraction)
        && let Ok(whole) = whole.parse::<u64>()
    {
        let digits = fraction.bytes().chain([b'0'; 9]).take(9);
        return Some(digits.fold(whole.into(), |sum, digit| 10 * sum + Time::from(digit - b'0')));
    }
    let half = &crate::term::Rational::ONE / &2.into();
    let rounded = (&(&stimulus::number(text)? * &TICKS_PER_UNIT.into()) + &half).floor();
    Time::try_from(rounded.to_bigint()).ok().filter(|ticks| ticks.unsigned_abs() < 1 << 100)
}
