//! Results as JUnit XML, which CI servers show: a suite for each analysed node, and a case for each
//! property. A refuted property is a failure, and an undecided one is an error.

use super::text;
use super::xml::{DECLARATION, Element};
use crate::analysis::{Finding, Message, Property, Verdict};

fn is_undecided(property: &Property) -> bool {
    matches!(property.verdict, Verdict::Unknown(_) | Verdict::InternalError(_))
}

fn case(property: &Property) -> Element {
    let Property { name, node, instance, position, verdict, .. } = property;
    let details = |tag| {
        let text = text::finding(Finding::Decided(property), true);
        Element::leaf(tag, text).with("type", verdict.name()).with("message", verdict.name())
    };
    let failure = verdict.is_refutation().then(|| details("failure"));
    Element::new("testcase")
        .with("name", format!("{name} ({}, line {})", property.kind.name(), position.line))
        .with(
            "classname",
            if instance.is_empty() { node.clone() } else { format!("{node}.{instance}") },
        )
        .with("file", &position.file)
        .with("line", position.line)
        .with("time", format!("{:.3}", property.time.as_secs_f64()))
        .holding(failure.or_else(|| is_undecided(property).then(|| details("error"))))
}

fn counted(tag: &'static str, name: &str, properties: &[Property]) -> Element {
    Element::new(tag)
        .with("name", name)
        .with("tests", properties.len())
        .with("failures", properties.iter().filter(|p| p.verdict.is_refutation()).count())
        .with("errors", properties.iter().filter(|p| is_undecided(p)).count())
}

pub fn report(file: &str, properties: &[Property]) -> String {
    let suite = |of_node: &[Property]| {
        counted("testsuite", &of_node[0].node, of_node).holding(of_node.iter().map(case))
    };
    let suites = properties.chunk_by(|a, b| a.node == b.node).map(suite);
    DECLARATION.to_owned() + &counted("testsuites", file, properties).holding(suites).render()
}

/// The report on a file that was not loaded: one case, with an error.
pub fn refusal(file: &str, message: &Message) -> String {
    let error = Element::leaf("error", message).with("message", &message.text);
    let case = Element::new("testcase").with("name", "reading").with("classname", file);
    let suite = Element::new("testsuite").with("name", file).with("tests", 1).with("errors", 1);
    let suites = Element::new("testsuites").holding([suite.holding([case.holding([error])])]);
    DECLARATION.to_owned() + &suites.render()
}
