//! Monitors for other programs to embed.

use super::columns::{Cells, Column, ticks};
use super::{Assumption, Panel, Place, Row, Settings, TraceOptions};
use crate::analysis::model::no_files;
use crate::analysis::{LoadError, Message, Model};
use crate::budget::Budget;
use crate::collections::Map;
use crate::rv::direct::Mode;
use crate::rv::{Reset, Verdict};

/// What a monitor takes for granted about the system.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Assumed<'a> {
    /// Only these types, each written as `level: 0..9`. Other variables get theirs from their use.
    Types(&'a [&'a str]),
    /// The text of an SMV model.
    Smv(&'a str),
    /// The main node of a Lustre program.
    Lustre(&'a Model),
}

/// How to monitor. Each field is a flag of `lustrate monitor`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// A verdict may wait for the step that shows it.
    pub late: bool,
    /// A verdict is `False` at each step that shows a violation, and does not last.
    pub violations: bool,
    /// Windows are in the unit of [`Step::time`].
    pub timed: bool,
}

/// The value of a variable at one step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Observed<'a> {
    /// A truth value.
    Bool(bool),
    /// An integer, or the value of a word.
    Integer(i64),
    /// A real: the shortest decimal that rounds to this number. NaN is out of model.
    Real(f64),
    /// An enumerator, or any value as a trace writes it.
    Text(&'a str),
}

/// What is known of one step. A variable that it does not list is unobserved.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step<'a> {
    /// Variables, by name.
    pub values: &'a [(&'a str, Observed<'a>)],
    /// What happens before the step.
    pub reset: Reset,
    /// Its time stamp, under [`Options::timed`].
    pub time: Option<f64>,
}

/// Watches formulas on a trace that is given step by step.
pub struct Monitor {
    assumption: Assumption,
    panel: Panel,
    columns: Map<String, Column>,
    row: Row,
    verdicts: Vec<Verdict>,
}

impl Monitor {
    /// A monitor of `formulas`, before its first step.
    pub fn new(
        formulas: &[&str],
        assumed: Assumed,
        options: Options,
        budget: &Budget,
    ) -> Result<Monitor, LoadError> {
        let mut assumption = match assumed {
            Assumed::Types(types) => Assumption::free(
                &types.iter().map(|&line| line.to_owned()).collect::<Vec<_>>(),
                budget,
            )?,
            Assumed::Smv(text) => {
                Assumption::for_monitors("model", text.into(), &mut no_files, budget)?
            }
            Assumed::Lustre(model) => Assumption::from_node(model, false, budget)?,
        };
        let read = |text: &&str| assumption.requirement(text, ("formula", text), budget);
        let requirements = formulas.iter().map(read).collect::<Result<_, _>>()?;
        let mode = Mode { counts_all: options.violations, has_clock: options.timed };
        let settings = Settings { may_be_late: options.late, mode, ..Settings::default() };
        let mut early = Vec::new();
        let mut panel = Panel::new(
            &assumption,
            requirements,
            settings,
            &mut |warning| early.push(warning),
            budget,
        )?;
        panel.warnings.append(&mut early);
        Ok(Monitor {
            assumption,
            panel,
            columns: Map::default(),
            row: Row::default(),
            verdicts: Vec::new(),
        })
    }

    /// Takes a step, and gives a verdict for each formula.
    ///
    /// A step with a wrong name, value or time is refused and changes nothing. After
    /// [`LoadError::Stopped`], the next step must have a hard reset.
    pub fn step(&mut self, step: Step, budget: &Budget) -> Result<&[Verdict], LoadError> {
        let Monitor { assumption, panel, columns, row, verdicts } = self;
        // The verdict says it when a value is outside its type.
        let options =
            TraceOptions { name: "step", ignored: &[], time: None, warn: &|_| {}, budget };
        let mut cells = Cells::new(assumption, &options);
        row.clear();
        row.reset = step.reset;
        row.time = step.time.and_then(|time| ticks(&time.to_string()));
        for &(name, value) in step.values {
            if !columns.contains_key(name) {
                // Unlike a trace, a caller has no columns to spare, so this is a misspelling.
                let column @ Column::Value(_) = cells.column(name, Place::line(1))? else {
                    return Err(LoadError::unplaced(format!("`{name}` is not a variable")));
                };
                columns.insert(name.to_owned(), column);
            }
            let text = match value {
                Observed::Bool(true) => "1",
                Observed::Bool(false) => "0",
                Observed::Integer(number) => &number.to_string(),
                Observed::Real(number) => &number.to_string(),
                Observed::Text(text) => text,
            };
            cells.read(&columns[name], text, b',', row)?;
        }
        panel.step(cells.terms(), row, budget)?;
        verdicts.clear();
        verdicts.extend(panel.statuses().iter().map(|status| status.verdict));
        Ok(verdicts)
    }

    /// Why the last `Unknown` of the formula at this position may stand for another verdict.
    pub fn doubt(&self, formula: usize) -> Option<&str> {
        self.panel.statuses().get(formula)?.doubt()
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<Message> {
        let mut warnings = self.assumption.take_warnings();
        warnings.append(&mut self.panel.warnings);
        warnings
    }
}
