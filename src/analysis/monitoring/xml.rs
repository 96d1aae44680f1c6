//! Traces in the XML of NuSMV and NuRV, read tag by tag.
//!
//! A `<state>` is a step, and a variable that it omits is unobserved. The `<input>` and
//! `<combinatorial>` that follow a state in its `<node>` belong to the same step, so a step is
//! passed on when the next state starts or its node ends.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::columns::{Cells, Column};
use super::rows::{Place, Row, Visit, quoted};
use super::source::Source;
use crate::analysis::LoadError;
use crate::collections::Map;

#[derive(Default)]
struct Steps {
    columns: Map<String, Column>,
    row: Row,
    /// Whether `row` is a step that has not been passed on.
    is_open: bool,
    /// Inside a `<value>`: its variable and place, and its text so far.
    value: Option<(String, Place)>,
    text: String,
    depth: usize,
}

pub fn read(mut cells: Cells, source: Source, mut visit: impl Visit) -> Result<(), LoadError> {
    let options = cells.options;
    let (mut reader, mut buffer, mut steps) =
        (Reader::from_reader(source), Vec::new(), Steps::default());
    reader.config_mut().expand_empty_elements = true;
    loop {
        buffer.clear();
        let place = Place { line: reader.get_ref().line, column: reader.get_ref().column };
        let refusal = |text: String| options.refusal(place, text);
        let event = reader.read_event_into(&mut buffer).map_err(|error| {
            reader.get_mut().failure().unwrap_or_else(|| refusal(error.to_string()))
        })?;
        let ends_step = match &event {
            Event::Start(tag) => tag.name().0 == "state",
            Event::End(tag) => matches!(tag.name().0, "node" | "counter-example"),
            _ => false,
        };
        if ends_step && std::mem::take(&mut steps.is_open) {
            visit(cells.terms(), &mut steps.row)?;
        }
        match event {
            Event::Start(tag) => steps.open(&tag, place).map_err(refusal)?,
            Event::End(_) => steps.close(&mut cells)?,
            Event::Text(text) if steps.value.is_some() => steps.text += &text,
            Event::CData(text) if steps.value.is_some() => steps.text += &text,
            Event::GeneralRef(name) if steps.value.is_some() => {
                steps.text += &format!("&{};", &*name)
            }
            Event::Eof if steps.depth > 0 => {
                return Err(refusal("the trace ends inside an element".into()));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    cells.warn_of_unobserved(steps.columns.values());
    Ok(())
}

impl Steps {
    fn open(&mut self, tag: &BytesStart, place: Place) -> Result<(), String> {
        self.depth += 1;
        match (tag.name().0, self.depth) {
            (name, _) if self.value.is_some() => {
                return Err(format!("a value cannot hold {}", quoted(name)));
            }
            ("counter-example", 1) | ("node" | "loops" | "input" | "combinatorial", 2..) => {}
            (name, 1) => return Err(format!("expected `counter-example`, found {}", quoted(name))),
            ("state", _) => {
                self.row.clear();
                self.row.line = place.line;
                self.is_open = true;
            }
            ("value", _) if self.is_open => {
                let variable =
                    tag.try_get_attribute("variable").map_err(|error| error.to_string())?;
                let variable = variable.ok_or("this value has no attribute `variable`")?;
                let name = quick_xml::escape::unescape(&variable.value)
                    .map_err(|error| error.to_string())?;
                self.value = Some((name.into_owned(), place));
                self.text.clear();
            }
            (name, _) => return Err(format!("the element {} is not expected here", quoted(name))),
        }
        Ok(())
    }

    fn close(&mut self, cells: &mut Cells) -> Result<(), LoadError> {
        self.depth -= 1;
        let Some((name, place)) = self.value.take() else { return Ok(()) };
        let options = cells.options;
        if name.eq_ignore_ascii_case("@constraint") {
            return Err(options.refusal(place, "a trace in XML cannot have constraints".into()));
        } else if !self.columns.contains_key(&name) {
            self.columns.insert(name.clone(), cells.column(&name, place)?);
        }
        let text = quick_xml::escape::unescape(&self.text);
        let text = text.map_err(|error| options.refusal(place, error.to_string()))?;
        let outcome = cells.read(&self.columns[&name], text.trim(), b',', &mut self.row);
        outcome.map_err(|error| options.placed(place, error, ""))
    }
}
