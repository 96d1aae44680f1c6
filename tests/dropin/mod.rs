//! The command lines with which other programs call Kind 2, JKind and JRealizability, and what they
//! then read. The models are in this folder.

mod callers;
mod jkind;
mod kind2;
mod z3;

use roxmltree::{Document, Node};

use super::{Outcome, run};

/// Runs a command line whose words hold no spaces. `@name` is a file in this folder.
fn call(line: &str, input: &str) -> Outcome {
    let line = line.replace('@', "../dropin/");
    run(&line.split_whitespace().collect::<Vec<_>>(), input)
}

fn parse(xml: &str) -> Document<'_> {
    Document::parse(xml).unwrap_or_else(|error| panic!("{error}\n{xml}"))
}

/// The elements called `tag` under `root`.
fn all<'a, 'b>(root: Node<'a, 'b>, tag: &str) -> Vec<Node<'a, 'b>> {
    root.descendants().filter(|node| node.has_tag_name(tag)).collect()
}

/// The first of them that has this `name`.
fn named<'a, 'b>(root: Node<'a, 'b>, tag: &str, name: &str) -> Node<'a, 'b> {
    let found = all(root, tag).into_iter().find(|node| node.attribute("name") == Some(name));
    found.unwrap_or_else(|| panic!("no {tag} {name} in\n{}", root.document().input_text()))
}

fn texts<'a>(root: Node<'a, '_>, tag: &str) -> Vec<&'a str> {
    all(root, tag).iter().map(|node| node.text().unwrap_or_default()).collect()
}

fn attributes<'a>(root: Node<'a, '_>, tag: &str, attribute: &str) -> Vec<&'a str> {
    all(root, tag).iter().map(|node| node.attribute(attribute).unwrap_or_default()).collect()
}

#[cfg(unix)]
#[test]
fn a_link_chooses_the_tool_and_answers_its_probes() {
    let probes = [
        ("kind2", "-h", "--lus_main"),
        ("kind2", "--version", "kind2 v3"),
        ("jkind", "-help", "all_ivcs"),
        ("jkind", "-version", "JKind 4"),
        ("jrealizability", "-help", "tracelength"),
    ];
    for (tool, flag, expected) in probes {
        let link = super::scratch("links").join(tool);
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_lustrate"), &link).unwrap();
        let output = std::process::Command::new(link).arg(flag).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && text.contains(expected), "{tool} {flag}: {text}");
    }
}
