//! Results as JUnit XML, which CI servers show: a suite for each analysed node, and a case for each
//! property. A refuted property is a failure, and an undecided one is an error. One that rests
//! on an unproved contract is skipped, since it has neither passed nor failed.

use super::conditions::Conditions;
use super::xml::{DECLARATION, Element};
use super::{dotted, text};
use crate::analysis::{Finding, Message, Property, Verdict};

fn is_undecided(property: &Property) -> bool {
    matches!(property.verdict, Verdict::Unknown(_) | Verdict::InternalError(_))
}

fn case(property: &Property, conditions: &Conditions) -> Element {
    let Property { name, node, instance, position, verdict, .. } = property;
    let details = |tag| {
        let text = text::finding(Finding::Decided(property), true);
        Element::leaf(tag, text).with("type", verdict.name()).with("message", verdict.name())
    };
    let failure = verdict.is_refutation().then(|| details("failure"));
    let skipped = conditions.of(property).map(|text| Element::new("skipped").with("message", text));
    let method = || Element::leaf("system-out", text::method(property));
    Element::new("testcase")
        .with("name", format!("{name} ({}, line {})", property.kind.name(), position.line))
        .with("classname", dotted(node, instance))
        .with("file", &position.file)
        .with("line", position.line)
        .with("time", format!("{:.3}", property.time.as_secs_f64()))
        .holding(failure.or_else(|| is_undecided(property).then(|| details("error"))))
        .holding(skipped)
        .holding((!property.abstracted.is_empty()).then(method))
}

fn counted(tag: &'static str, name: &str, properties: &[Property]) -> Element {
    Element::new(tag)
        .with("name", name)
        .with("tests", properties.len())
        .with("failures", properties.iter().filter(|p| p.verdict.is_refutation()).count())
        .with("errors", properties.iter().filter(|p| is_undecided(p)).count())
}

/// Every suite carries the `warnings`, which may qualify its verdicts.
pub fn report(file: &str, properties: &[Property], warnings: &[Message]) -> String {
    let conditions = Conditions::new(properties);
    let warnings: String = warnings.iter().map(text::message).collect();
    let suite = |of_node: &[Property]| {
        let skipped = of_node.iter().filter(|p| !conditions.unproved(p).is_empty()).count();
        counted("testsuite", &of_node[0].node, of_node)
            .with_some("skipped", (skipped > 0).then_some(skipped))
            .holding(of_node.iter().map(|property| case(property, &conditions)))
            .holding((!warnings.is_empty()).then(|| Element::leaf("system-err", &warnings)))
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
