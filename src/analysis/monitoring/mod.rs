//! Runtime monitoring: what is assumed, the reading of traces, and the making of monitors.
//!
//! Whatever the assumption is written in, it becomes an SMV model, in whose scope formulas and
//! observations are read. `plan` chooses an engine for each requirement, `panel` runs them on a trace,
//! and `stepping` generates their code.

mod columns;
mod compile;
mod evaluation;
mod generate;
pub mod library;
mod lines;
mod node;
mod panel;
mod plan;
mod requirements;
mod rows;
pub mod separated;
mod source;
mod stepping;
mod table;
mod watch;
mod xml;

pub use generate::Generation;
pub use panel::{Panel, UNDECIDED};
pub use plan::Settings;
pub use requirements::Requirement;
pub use rows::{Place, Row, TraceOptions};
pub use watch::Watch;

use super::model::no_files;
use super::{LoadError, Message};
use crate::budget::Budget;
use crate::guard::Fallible;
use crate::rv::Problem;
use crate::rv::direct::Computed;
use crate::smv::{self, Includer, Logic, Observable, Specification, Temporal};
use crate::source::decode;
use crate::term::Term;

/// What a monitor takes for granted about the system.
#[derive(Clone)]
pub struct Assumption {
    pub model: smv::Model,
    /// Whether there is no model, so that a formula declares the names that it uses.
    is_free: bool,
    /// Of a Lustre node: the streams that are not inputs, and its properties if they are wanted.
    computed: Vec<Computed>,
    checks: Vec<Requirement>,
    /// The variables of an order file.
    order: Vec<Term>,
    /// Warnings about other files than the model.
    warnings: Vec<Message>,
}

impl Assumption {
    fn new(model: smv::Model, is_free: bool) -> Assumption {
        let (computed, checks, order, warnings) = Default::default();
        Assumption { model, is_free, computed, checks, order, warnings }
    }

    /// Nothing but the types in `declarations`, each as in an SMV `VAR` section.
    pub fn free(declarations: &[String], budget: &Budget) -> Result<Assumption, LoadError> {
        let lines =
            declarations.iter().map(|line| format!(" {};", line.trim_end_matches([';', ' '])));
        let text = format!("MODULE main VAR{}", lines.collect::<String>());
        Ok(Assumption {
            is_free: true,
            ..Assumption::from_smv("--var", text.into(), &mut no_files, budget)?
        })
    }

    pub fn from_smv(
        name: &str,
        contents: Vec<u8>,
        includer: &mut Includer,
        budget: &Budget,
    ) -> Result<Assumption, LoadError> {
        Assumption::read(smv::Model::default(), name, contents, includer, budget)
    }

    /// The same, for a model whose specifications are only monitored, and so may use all that
    /// monitors have.
    pub fn for_monitors(
        name: &str,
        contents: Vec<u8>,
        includer: &mut Includer,
        budget: &Budget,
    ) -> Result<Assumption, LoadError> {
        let mut model = smv::Model::default();
        model.is_for_monitors = true;
        Assumption::read(model, name, contents, includer, budget)
    }

    fn read(
        empty: smv::Model,
        name: &str,
        contents: Vec<u8>,
        includer: &mut Includer,
        budget: &Budget,
    ) -> Result<Assumption, LoadError> {
        let mut this = Assumption::new(empty, false);
        this.with_model(|model| model.read(name, decode(contents), includer, budget))?;
        this.model.warnings.extend(this.model.range_warnings());
        Ok(this)
    }

    fn with_model<T>(
        &mut self,
        task: impl FnOnce(&mut smv::Model) -> Fallible<T>,
    ) -> Result<T, LoadError> {
        task(&mut self.model).map_err(|failure| LoadError::new(&self.model.sources, failure))
    }

    /// Reads an LTL formula. A `source` is the name that messages use, and the text.
    pub fn formula(
        &mut self,
        source: (&str, &str),
        budget: &Budget,
    ) -> Result<Temporal, LoadError> {
        let is_free = self.is_free;
        self.with_model(|model| model.formula(source, is_free, budget))
    }

    /// Reads a specification in `logic`.
    pub fn specification(
        &mut self,
        source: (&str, &str),
        logic: Logic,
        budget: &Budget,
    ) -> Result<Specification, LoadError> {
        self.with_model(|model| model.specification(source, logic, budget))
    }

    /// Reads a variable, or an expression about one step.
    pub fn observable(
        &mut self,
        source: (&str, &str),
        budget: &Budget,
    ) -> Result<Observable, LoadError> {
        self.with_model(|model| model.observable(source, budget))
    }

    /// Reads an observation that is a Boolean expression.
    pub fn observation(&mut self, source: (&str, &str), budget: &Budget) -> Result<Row, LoadError> {
        let holds = self.with_model(|model| model.condition(source, budget))?;
        Ok(Row { constraint: Some((source.1.to_owned(), holds)), ..Row::default() })
    }

    /// Reads an order file, which has a variable on each line.
    pub fn read_order(&mut self, name: &str, contents: Vec<u8>) {
        for (text, line) in listed(&decode(contents)) {
            // NuSMV lists the bits of a variable as `x.0`, `x.1` and so on.
            let whole = text.rsplit_once('.').filter(|parts| parts.1.parse::<u8>().is_ok());
            match self.model.variable(whole.map_or(text, |parts| parts.0)) {
                Some(variable) if self.order.contains(&variable.now) => {}
                Some(variable) => self.order.push(variable.now),
                None => {
                    let text = format!("`{}` is not a variable", text.escape_debug());
                    self.warnings.push(Message::warning(text).at(Place::line(line).within(name)));
                }
            }
        }
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<Message> {
        let own = std::mem::take(&mut self.model.warnings);
        let own = own.iter().map(|warning| Message::new(&self.model.sources, warning));
        own.chain(self.warnings.drain(..)).collect()
    }

    fn problem(&self, property: &Temporal) -> Problem {
        let runs = self.model.runs(&property.atoms);
        let problem =
            Problem::new(runs.system, runs.fairness, &property.formula, &runs.expressions);
        Problem { order: self.order.clone(), ..problem }
    }
}

/// The lines of a list that are not empty or comments, each with its number.
pub fn listed(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let lines =
        text.lines().map(|line| line.split_once("--").map_or(line, |(kept, _)| kept).trim());
    lines.zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
}
