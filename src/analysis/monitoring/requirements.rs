//! Named formulas, from the command line, a file or a model.

use serde_json::Value as Json;

use super::Assumption;
use super::rows::{Place, quoted};
use crate::analysis::{LoadError, Message};
use crate::budget::Budget;
use crate::ltl::{Core, Timed, Unary};
use crate::smv::{Claim, Logic, Specification, Temporal, TimedFormula};
use crate::source::Span;
use crate::term::Term;

/// The most steps of windows that are spelt out for the automata, in one formula.
const MOST_UNROLLED: u64 = 300_000;
const FARTHEST_UNROLLED: u64 = 10_000;

#[derive(Clone)]
pub struct Requirement {
    pub name: String,
    /// As it was written.
    pub text: String,
    pub formula: Timed,
    /// They may mention next values.
    pub atoms: Vec<Term>,
    pub span: Span,
}

impl Requirement {
    /// That `holds` at every step.
    pub(super) fn invariant(name: String, text: String, holds: Term, span: Span) -> Requirement {
        let mut formula = Timed::default();
        let atom = formula.add(Core::Atom(0));
        formula.whole = formula.unary(Unary::Always, None, atom);
        Requirement { name, text, formula, atoms: vec![holds], span }
    }

    pub fn from_temporal(name: &str, text: &str, temporal: &Temporal) -> Requirement {
        let Temporal { formula, atoms, span, .. } = temporal;
        let (name, text) = (name.to_owned(), text.to_owned());
        Requirement { name, text, formula: formula.into(), atoms: atoms.clone(), span: *span }
    }

    /// A formula about the past alone is meant of every step, where `--ltl` would judge it once.
    pub fn at_every_step(mut self) -> Requirement {
        if !self.formula.looks_ahead() {
            let body = self.formula.historical().unwrap_or(self.formula.whole);
            self.formula.whole = self.formula.unary(Unary::Always, None, body);
        }
        self
    }

    /// The formula for the automata, unless its windows are too long to spell out.
    pub fn unrolled(&self) -> Option<Temporal> {
        let is_long = |node| match node {
            Core::Next(steps, _) | Core::Previous(steps, _) => steps > FARTHEST_UNROLLED,
            Core::Until(window, ..) | Core::Since(window, ..) => window.reach() > FARTHEST_UNROLLED,
            _ => false,
        };
        if self.formula.reach() > MOST_UNROLLED || self.formula.operators().any(is_long) {
            return None;
        }
        let atoms = [&self.atoms[..], &[Term::TRUE]].concat();
        Some(Temporal {
            formula: self.formula.unrolled(self.atoms.len()),
            conditions: Vec::new(),
            atoms,
            span: self.span,
        })
    }
}

impl Assumption {
    /// Reads a formula. `source` is the name that messages use, and the text.
    pub fn requirement(
        &mut self,
        name: &str,
        source: (&str, &str),
        budget: &Budget,
    ) -> Result<Requirement, LoadError> {
        let is_free = self.is_free;
        let TimedFormula { formula, atoms, span } =
            self.with_model(|model| model.timed(source, is_free, budget))?;
        Ok(Requirement {
            name: name.to_owned(),
            text: source.1.trim().to_owned(),
            formula,
            atoms,
            span,
        })
    }

    /// A specification of the model, if it is one that a monitor can watch.
    pub fn specified(
        &mut self,
        specification: &Specification,
        budget: &Budget,
    ) -> Option<Requirement> {
        let Specification { name, text, instance, logic, claim, span } = specification;
        let name = name.clone().unwrap_or_else(|| text.clone());
        let name = if instance.is_empty() { name } else { format!("{instance}.{name}") };
        // The model has spelt its windows out. Only in `main` can they be read again.
        if *logic == Logic::Ltl
            && instance.is_empty()
            && let Ok(requirement) = self.requirement(&name, (&name, text), budget)
        {
            return Some(requirement);
        }
        match claim {
            Claim::Invariant(holds) => {
                let holds = self.model.term(*holds, budget).ok()?;
                Some(Requirement::invariant(name, text.clone(), holds, *span))
            }
            Claim::Temporal(temporal) => Some(Requirement::from_temporal(&name, text, temporal)),
            _ => None,
        }
    }

    /// All that the model states, with a warning for what cannot be watched.
    pub fn stated(&mut self, budget: &Budget) -> Vec<Requirement> {
        let mut all = self.checks.clone();
        for specification in self.model.specifications.clone() {
            match self.specified(&specification, budget) {
                Some(requirement) => all.push(requirement),
                None => {
                    let text = "only LTL and invariants can be monitored, so this is not";
                    let position = self.model.sources.position(specification.span);
                    self.warnings.push(Message::warning(text).at(position));
                }
            }
        }
        all
    }

    /// Reads a file that has `NAME: FORMULA` on each line, or FRET's export in JSON.
    pub fn read_requirements(
        &mut self,
        file: &str,
        text: &str,
        budget: &Budget,
    ) -> Result<Vec<Requirement>, LoadError> {
        if let Ok(json @ (Json::Array(_) | Json::Object(_))) = serde_json::from_str(text) {
            return self.read_fret(file, &json, budget);
        }
        let mut all = Vec::new();
        for Entry { line, text } in entries(text) {
            let is_in_name = |c: char| c.is_alphanumeric() || "_-./".contains(c);
            let name = text
                .split_once(':')
                .map(|parts| parts.0)
                .filter(|name| name.trim().chars().all(is_in_name));
            // The name gives way to spaces, so that a message has the right column.
            let blank = " ".repeat(name.map_or(0, |name| name.chars().count() + 1));
            let formula = blank + &text[name.map_or(0, |name| name.len() + 1)..];
            let name = name.map_or(format!("line{line}"), |name| name.trim().to_owned());
            let requirement = self.requirement(&name, (file, &formula), budget);
            all.push(requirement.map_err(|error| from_line(error, line))?.at_every_step());
        }
        Ok(all)
    }

    fn read_fret(
        &mut self,
        file: &str,
        json: &Json,
        budget: &Budget,
    ) -> Result<Vec<Requirement>, LoadError> {
        let Some(listed) = json.as_array().or_else(|| json["requirements"].as_array()) else {
            let text = "expected FRET's export: a list, or an object with `requirements`";
            return Err(LoadError::at(Place::line(1).within(file), text));
        };
        let mut all = Vec::new();
        for (entry, number) in listed.iter().zip(1..) {
            let name =
                entry["reqid"].as_str().map_or(format!("requirement{number}"), str::to_owned);
            let Some(marked_up) =
                entry["semantics"]["ptExpanded"].as_str().filter(|text| !text.is_empty())
            else {
                let text = format!(
                    "{file}: {} has no past-time formula, and is not monitored",
                    quoted(&name)
                );
                self.warnings.push(Message::warning(text));
                continue;
            };
            let plain = ["<b>", "</b>", "<i>", "</i>"]
                .iter()
                .fold(marked_up.to_owned(), |text, tag| text.replace(tag, ""));
            let formula = plain.replace("<=>", "<->").replace("=>", "->");
            all.push(
                self.requirement(&name, (&format!("{file}, {name}"), &formula), budget)?
                    .at_every_step(),
            );
        }
        Ok(all)
    }
}

/// `error`, which is about a text that starts on `line`.
fn from_line(mut error: LoadError, line: usize) -> LoadError {
    if let LoadError::Refused(message) = &mut error
        && let Some(position) = &mut message.position
    {
        position.line += line - 1;
    }
    error
}

struct Entry {
    line: usize,
    text: String,
}

/// The lines that are not comments, each with the indented ones after it.
fn entries(text: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for (text, line) in text.lines().zip(1..) {
        let is_comment = ["#", "--", "//"].iter().any(|mark| text.trim_start().starts_with(mark));
        let text = if is_comment { "" } else { text };
        match entries.last_mut() {
            Some(last) if text.is_empty() || text.starts_with([' ', '\t']) => {
                last.text.extend(["\n", text])
            }
            None if text.trim().is_empty() => {}
            _ => entries.push(Entry { line, text: text.to_owned() }),
        }
    }
    entries
}
