//! Traces in the XML of NuSMV and NuRV, read tag by tag.
//!
//! A `<state>` is a step, and a variable that it omits is unobserved. The `<input>` and
//! `<combinatorial>` that follow a state in its `<node>` belong to the same step, so a step is
//! passed on when the next state starts or its node ends.

use std::io::{BufRead, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Assumption;
use super::rows::{Chunks, Row, TraceOptions, quoted};
use crate::analysis::LoadError;
use crate::collections::Map;
use crate::smv::Observable;
use crate::term::TermStore;

/// The chunks as a stream, with the place that has been reached.
struct Source<'a, 'b> {
    chunks: &'a mut Chunks<'b>,
    chunk: Vec<u8>,
    at: usize,
    line: usize,
    column: usize,
    failure: Option<LoadError>,
}

impl BufRead for Source<'_, '_> {
    fn fill_buf(&mut self) -> std::io::Result<&[u8]> {
        while self.at == self.chunk.len() {
            match (self.chunks)() {
                Ok(Some(chunk)) => (self.chunk, self.at) = (chunk.into_bytes(), 0),
                Ok(None) => break,
                Err(failure) => {
                    self.failure = Some(failure);
                    return Err(std::io::ErrorKind::Other.into());
                }
            }
        }
        Ok(&self.chunk[self.at..])
    }

    fn consume(&mut self, amount: usize) {
        for &byte in &self.chunk[self.at..self.at + amount] {
            (self.line, self.column) =
                if byte == b'\n' { (self.line + 1, 1) } else { (self.line, self.column + 1) };
        }
        self.at += amount;
    }
}

impl Read for Source<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[derive(Default)]
struct Steps {
    columns: Map<String, Option<Observable>>,
    row: Row,
    /// Whether `row` is a step that has not been passed on.
    is_open: bool,
    /// Inside a `<value>`: its variable and place, and its text so far.
    value: Option<(String, (usize, usize))>,
    text: String,
    depth: usize,
}

pub fn read(
    assumption: &mut Assumption,
    chunks: &mut Chunks,
    options: &TraceOptions,
    mut visit: impl FnMut(&TermStore, &mut Row) -> Result<(), LoadError>,
) -> Result<(), LoadError> {
    let source = Source { chunks, chunk: Vec::new(), at: 0, line: 1, column: 1, failure: None };
    let (mut reader, mut buffer, mut steps) =
        (Reader::from_reader(source), Vec::new(), Steps::default());
    reader.config_mut().expand_empty_elements = true;
    loop {
        buffer.clear();
        let place = (reader.get_ref().line, reader.get_ref().column);
        let refusal = |text: String| options.refusal(place, text);
        let event = reader.read_event_into(&mut buffer).map_err(|error| {
            reader.get_mut().failure.take().unwrap_or_else(|| refusal(error.to_string()))
        })?;
        let ends_step = match &event {
            Event::Start(tag) => tag.name().0 == "state",
            Event::End(tag) => matches!(tag.name().0, "node" | "counter-example"),
            _ => false,
        };
        if ends_step && std::mem::take(&mut steps.is_open) {
            visit(&assumption.model.base.terms, &mut steps.row)?;
        }
        match event {
            Event::Start(tag) => steps.open(&tag, place).map_err(refusal)?,
            Event::End(_) => steps.close(assumption, options)?,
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
    assumption
        .warn_of_unobserved(steps.columns.values().flatten().map(|column| column.term), options);
    Ok(())
}

impl Steps {
    fn open(&mut self, tag: &BytesStart, place: (usize, usize)) -> Result<(), String> {
        self.depth += 1;
        match (tag.name().0, self.depth) {
            (name, _) if self.value.is_some() => {
                return Err(format!("a value cannot hold {}", quoted(name)));
            }
            ("counter-example", 1) | ("node" | "loops" | "input" | "combinatorial", 2..) => {}
            (name, 1) => return Err(format!("expected `counter-example`, found {}", quoted(name))),
            ("state", _) => {
                self.row.clear();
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

    fn close(
        &mut self,
        assumption: &mut Assumption,
        options: &TraceOptions,
    ) -> Result<(), LoadError> {
        self.depth -= 1;
        let Some((name, place)) = self.value.take() else { return Ok(()) };
        if !self.columns.contains_key(&name) {
            let column = assumption
                .column(&name, options)
                .map_err(|error| options.placed(place, error, ""))?;
            self.columns.insert(name.clone(), column);
        }
        let Some(column) = &self.columns[&name] else { return Ok(()) };
        let text = quick_xml::escape::unescape(&self.text).map_err(|error| error.to_string());
        let observed = text.and_then(|text| self.row.observe(column, text.trim()));
        observed.map_err(|cause| options.refusal(place, cause + assumption.typing_advice()))
    }
}
