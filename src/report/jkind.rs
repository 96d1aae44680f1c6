//! Results as JKind and JRealizability print them: plain text, XML, and the JSON that FRET reads.

use std::time::Duration;

use serde_json::Value as Json;

use super::json::{number, object};
use super::text::{execution, printable};
use super::xml::Element;
use crate::analysis::{CallSite, Execution, Point, Property, Shape, Stream, Value, Verdict};
use crate::lustre::Role;
use crate::mc::Engine;

/// What JKind says of one property, or JRealizability of a contract.
pub struct Answer<'a> {
    pub name: String,
    /// `valid`, `falsifiable`, `unknown` or `inconsistent`.
    pub word: &'static str,
    pub source: Option<&'static str>,
    /// The depth of a proof, the length of a run, or the number of steps that are known to be safe.
    pub depth: usize,
    pub time: Duration,
    pub trace: Option<&'a Execution>,
    pub cores: Cores,
    pub conflict: Vec<String>,
}

/// The variables whose equations a proof needs.
#[derive(Default)]
pub enum Cores {
    #[default]
    NotAsked,
    One(Vec<String>),
    All {
        cores: Vec<Vec<String>>,
        must: Vec<String>,
        is_complete: bool,
    },
}

/// `name` as JKind calls it once `calls` are inlined: `f~0.g~condact~2.h~clocked~0.name`.
pub fn qualified(calls: &[CallSite], name: &str) -> String {
    let mut text = String::new();
    let mut is_under_condact = false;
    for call in calls {
        let inherited = if is_under_condact { "~clocked" } else { "" };
        let mark = if call.is_clocked { "~condact" } else { inherited };
        text += &format!("{}{mark}~{}.", call.node, call.ordinal);
        is_under_condact |= call.is_clocked;
    }
    text + name
}

/// The title that a run starts with.
pub fn banner(tool: &str) -> String {
    let (rule, version) = ("=".repeat(42), env!("CARGO_PKG_VERSION"));
    format!("{rule}\n  lustrate {version}, as {tool}\n{rule}\n\n")
}

/// The XML before the first answer, and after the last.
pub fn frame() -> (String, String) {
    let root =
        Element::new("Results").with("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
    let (start, end) = root.tags();
    (super::xml::DECLARATION.to_owned() + &start, end)
}

/// The names of the properties, by answer.
pub fn summary(answers: &[(String, &str)]) -> String {
    let rule = "-".repeat(37);
    let mut text = format!("    {rule}\n    --^^--        SUMMARY          --^^--\n    {rule}\n\n");
    for (word, title) in [("valid", "VALID"), ("falsifiable", "INVALID"), ("unknown", "UNKNOWN")] {
        let those = answers.iter().filter(|answer| answer.1 == word);
        let names: Vec<String> = those.map(|answer| printable(&answer.0)).collect();
        if !names.is_empty() {
            text += &format!("{title} PROPERTIES: [{}]\n\n", names.join(", "));
        }
    }
    text
}

impl<'a> Answer<'a> {
    /// JKind has no reachability properties, so one that comes out as hoped is called valid.
    pub fn of_property(property: &'a Property) -> Answer<'a> {
        let source = property.engine.map(|engine| match engine {
            Engine::Induction => "k-induction",
            Engine::Ic3 | Engine::Ic3ia => "pdr",
            Engine::Invariants => "invariant-generation",
            other => other.name(),
        });
        let word = match property.verdict {
            Verdict::Valid | Verdict::Reachable => "valid",
            Verdict::Falsifiable | Verdict::Unreachable => "falsifiable",
            Verdict::Unknown(_) | Verdict::InternalError(_) => "unknown",
        };
        let is_clocked = property.calls.iter().any(|call| call.is_clocked);
        let ending = if is_clocked { "~clocked_property" } else { "" };
        let counterexample =
            property.trace.as_ref().filter(|_| property.verdict == Verdict::Falsifiable);
        Answer {
            name: qualified(&property.calls, &property.name) + ending,
            word,
            source,
            depth: property.depth,
            time: property.time,
            trace: counterexample.or_else(|| property.obstacle.as_ref()?.induction.as_ref()),
            cores: Cores::NotAsked,
            conflict: Vec::new(),
        }
    }

    pub fn property_text(&self) -> String {
        let Answer { depth, word, .. } = self;
        let (name, source) = (printable(&self.name), self.source.unwrap_or_default());
        let list = |title: &str, names: &[String]| {
            format!("{title}:\n")
                + &names.iter().map(|name| format!("  {name}\n")).collect::<String>()
        };
        let cores = match &self.cores {
            Cores::NotAsked => String::new(),
            Cores::One(core) => list("INDUCTIVE VALIDITY CORE", core),
            Cores::All { cores, must, .. } => {
                let each = cores
                    .iter()
                    .zip(1..)
                    .map(|(core, n)| list(&format!("INDUCTIVE VALIDITY CORE #{n}"), core));
                list("MUST ELEMENTS", must) + &each.collect::<String>()
            }
        };
        let head = match *word {
            "valid" => format!("VALID PROPERTIES: [{name}] || {source} || K = {depth}"),
            "falsifiable" => format!("INVALID PROPERTY: {name} || {source} || K = {depth}"),
            _ => format!("UNKNOWN PROPERTIES: [{name}] || True for {depth} steps"),
        };
        match self.induction() {
            Some(steps) => self.boxed(
                &head,
                &format!("INDUCTIVE COUNTEREXAMPLE: {name} || K = {}\n", steps.steps),
            ),
            None => self.boxed(&head, &cores),
        }
    }

    /// The counterexample to induction of an undecided property.
    fn induction(&self) -> Option<&Execution> {
        self.trace.filter(|_| self.word == "unknown")
    }

    pub fn contract_text(&self) -> String {
        let names: Vec<String> = self.conflict.iter().map(|name| printable(name)).collect();
        let conflict =
            if names.is_empty() { String::new() } else { format!(": [{}]", names.join(", ")) };
        let head = match self.word {
            "unknown" => "UNKNOWN".to_owned(),
            _ => format!("{}{conflict} || K = {}", self.contract_word().to_uppercase(), self.depth),
        };
        self.boxed(&head, "")
    }

    fn contract_word(&self) -> &'static str {
        match self.word {
            "valid" => "realizable",
            "falsifiable" => "unrealizable",
            other => other,
        }
    }

    fn boxed(&self, head: &str, details: &str) -> String {
        let (rule, table) = ("+".repeat(72), self.trace.map_or(String::new(), execution));
        format!(
            "{rule}\n{head} || Time = {:.3}s\n{details}{table}{rule}\n\n",
            self.time.as_secs_f64()
        )
    }

    pub fn xml(&self) -> String {
        let each = |tag, names: &[String]| {
            names.iter().map(|name| Element::leaf(tag, name)).collect::<Vec<_>>()
        };
        let cores = match &self.cores {
            Cores::NotAsked => Vec::new(),
            Cores::One(core) => each("Ivc", core),
            Cores::All { cores, must, is_complete } => {
                let head = [
                    Element::leaf("NumberOfIVCs", cores.len()),
                    Element::leaf("TimedoutLoop", if *is_complete { "no" } else { "yes" }),
                ];
                let set = |(core, n): (&Vec<String>, usize)| {
                    Element::new("IvcSet").with("number", n).holding(each("Ivc", core))
                };
                head.into_iter()
                    .chain(each("MustElem", must))
                    .chain(cores.iter().zip(1..).map(set))
                    .collect()
            }
        };
        let conflicts = Element::new("Conflicts").holding(each("Conflict", &self.conflict));
        Element::new("Property")
            .with("name", &self.name)
            .holding([
                Element::leaf("Runtime", format!("{:.3}", self.time.as_secs_f64()))
                    .with("unit", "sec"),
                Element::leaf("Answer", self.word).with_some("source", self.source),
                Element::leaf(if self.word == "unknown" { "TrueFor" } else { "K" }, self.depth),
            ])
            .holding(cores)
            .holding(self.induction().map(|steps| Element::leaf("K", steps.steps)))
            .holding(self.trace.filter(|_| self.word != "valid").map(counterexample))
            .holding((!self.conflict.is_empty()).then_some(conflicts))
            .render()
    }

    /// A contract's answer, with a row for each signal and a member of the row for each step.
    pub fn json(&self) -> String {
        let row = |Signal { name, scalar, values }: Signal| {
            let cell = |(step, value): (usize, &Value)| {
                let json = match value {
                    Value::Integer(digits) => number(digits),
                    Value::Real(text) if text.contains('.') => number(text),
                    _ => super::json::value(value),
                };
                (format!("Step {step}"), json)
            };
            let head = [("name".into(), name.into()), ("type".into(), type_name(scalar).into())];
            Json::Object(head.into_iter().chain(values.into_iter().map(cell)).collect())
        };
        let seconds = self.time.as_millis() as f64 / 1e3;
        let whole = object([
            ("Runtime", object([("unit", "sec".into()), ("value", seconds.into())])),
            (
                "Answer",
                object([("source", self.source.into()), ("text", self.contract_word().into())]),
            ),
            ("K", self.depth.into()),
            ("Counterexample", self.trace.into_iter().flat_map(signals).map(row).collect()),
            ("Conflicts", self.conflict.clone().into()),
        ]);
        format!("{whole:#}\n")
    }
}

/// One scalar of a stream, at the steps at which it has a value.
struct Signal<'a> {
    name: String,
    scalar: &'a Shape,
    values: Vec<(usize, &'a Value)>,
}

impl<'a> Signal<'a> {
    /// The signals of a value that may be compound.
    fn split(self) -> Vec<Signal<'a>> {
        let parts: Vec<(String, &Shape)> = match self.scalar {
            Shape::Fields(fields) => {
                fields.iter().map(|(name, shape)| (format!(".{name}"), shape)).collect()
            }
            Shape::Array(element, size) => {
                (0..*size).map(|at| (format!("[{at}]"), &**element)).collect()
            }
            _ => return vec![self],
        };
        let part = |(at, (selector, scalar)): (usize, (String, &'a Shape))| {
            let values =
                self.values.iter().filter_map(|&(step, value)| Some((step, value.part(at)?)));
            Signal { name: format!("{}{selector}", self.name), scalar, values: values.collect() }
                .split()
        };
        parts.into_iter().enumerate().flat_map(part).collect()
    }
}

fn signals(run: &Execution) -> impl Iterator<Item = Signal<'_>> {
    let streams =
        run.nodes.iter().flat_map(|node| node.streams.iter().map(move |stream| (node, stream)));
    streams.flat_map(|(node, Stream { name, shape, values, .. })| {
        let values = run.shown_steps().into_iter().zip(values);
        let values = values.filter_map(|(step, value)| Some((step, value.as_ref()?)));
        Signal { name: qualified(&node.calls, name), scalar: shape, values: values.collect() }
            .split()
    })
}

fn type_name(scalar: &Shape) -> &str {
    match scalar {
        Shape::Bool => "bool",
        Shape::Real => "real",
        Shape::Enum { name, .. } => name,
        _ => "int",
    }
}

fn cell(tag: &'static str, value: &Value) -> Element {
    match value {
        Value::Bool(truth) => Element::leaf(tag, u8::from(*truth)),
        _ => Element::leaf(tag, value.as_quotient()),
    }
}

fn counterexample(run: &Execution) -> Element {
    let signal = |Signal { name, scalar, values }| {
        let values =
            values.into_iter().map(|(step, value)| cell("Value", value).with("time", step));
        Element::new("Signal").with("name", name).with("type", type_name(scalar)).holding(values)
    };
    let tables =
        run.functions.chunk_by(|a, b| a.name == b.name).flat_map(|points| tables(run, points));
    Element::new("Counterexample").holding(signals(run).map(signal)).holding(tables)
}

/// A table for each scalar of a function's output. Each point is a step of these signals.
fn tables<'a>(run: &'a Execution, points: &'a [Point]) -> Vec<Element> {
    let Some((function, output)) = points[0].name.rsplit_once('.') else { return Vec::new() };
    let Some(callee) = run.nodes.iter().find(|node| node.node == function) else {
        return Vec::new();
    };
    let input = |(at, stream): (usize, &'a Stream)| {
        let values =
            points.iter().filter_map(|point| point.arguments.get(at)).enumerate().collect();
        Signal { name: stream.name.clone(), scalar: &stream.shape, values }.split()
    };
    let inputs = callee.streams.iter().filter(|stream| stream.role == Role::Input);
    let inputs: Vec<Signal> = inputs.enumerate().flat_map(input).collect();
    let declared = |tag, signal: &Signal| {
        Element::new(tag).with("name", &signal.name).with("type", type_name(signal.scalar))
    };
    let table = |output: Signal| {
        let row = |&(at, value): &(usize, &Value)| {
            let arguments = inputs.iter().filter_map(|input| input.values.get(at));
            Element::new("FunctionValue")
                .holding(arguments.map(|argument| cell("InputValue", argument.1)))
                .holding([cell("OutputValue", value)])
        };
        Element::new("Function")
            .with("name", format!("{function}.{}", output.name))
            .holding(inputs.iter().map(|input| declared("Input", input)))
            .holding([declared("Output", &output)])
            .holding(output.values.iter().map(row))
    };
    let values = points.iter().map(|point| &point.value).enumerate().collect();
    let outputs = Signal { name: output.to_owned(), scalar: &points[0].shape, values }.split();
    outputs.into_iter().map(table).collect()
}
