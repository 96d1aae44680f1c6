//! Lists what a criterion asks of each instance of a call tree. This file is trusted.
//!
//! Nodes without a body have no obligations, and neither have those that only specification calls.

use super::marks::specification;
use super::{Criterion, Probe, Subject};
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CheckKind, Instances, Node, Program};
use crate::lustre::syntax::ast::Ast;
use crate::lustre::syntax::quote;
use crate::source::{Sources, Span};

const MOST_OBLIGATIONS: usize = 1_000_000;
/// The most characters of source text that an obligation quotes.
const LONGEST_QUOTE: usize = 60;

/// Something that one step of some test has to show.
#[derive(Clone)]
pub struct Obligation {
    pub instance: usize,
    /// Positions among the probes of the instance's node, all of one place. Any of them will do.
    pub probes: Vec<usize>,
    pub aim: Aim,
    pub span: Span,
    pub text: String,
}

/// What must be so when the place of a probe is reached.
#[derive(Clone, Copy)]
pub enum Aim {
    Nothing,
    /// The decision has this value.
    Outcome(bool),
    /// The condition at this position has this value, and the other would change the decision.
    Condition {
        position: usize,
        truth: bool,
    },
    Boundary(Side),
}

/// Where the left operand of a comparison is, seen from the right one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// It is less, and near.
    Below,
    At,
    Above,
}

impl Obligation {
    /// What a certificate calls the check of the obligation at `position`, after its kind.
    pub(super) fn check_name(&self, position: usize) -> String {
        format!("obligation {}: {}", position + 1, self.text)
    }
}

/// The position of the obligation that is infeasible if the check of this name is unreachable.
pub fn obligation_number(property: &str) -> Option<usize> {
    let rest = property.strip_prefix(CheckKind::Reachability.name())?;
    let (number, _) = rest.strip_prefix(" obligation ")?.split_once(':')?;
    number.parse::<usize>().ok()?.checked_sub(1)
}

/// The text at `span` on one line, or its start if it is long.
pub(in crate::lustre) fn shortened(sources: &Sources, span: Span) -> String {
    let text = quote(sources, span);
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{} …", text[..end].trim_end()),
        None => text,
    }
}

/// The obligations of `instances`, instance by instance and then in the order of the text. The
/// program must have been elaborated for `criterion`.
pub fn obligations(
    ast: &Ast,
    sources: &Sources,
    program: &Program,
    instances: &Instances,
    criterion: Criterion,
) -> Fallible<Vec<Obligation>> {
    let specified = specification(ast);
    let is_specification = |call: Span| {
        let after =
            specified.partition_point(|own| (own.file, own.start) <= (call.file, call.start));
        specified[..after].last().is_some_and(|own| own.file == call.file && call.start < own.end)
    };
    let mut is_code: Vec<bool> = Vec::with_capacity(instances.len());
    let mut by_node = Map::default();
    let mut all = Vec::new();
    for (position, instance) in instances.iter().enumerate() {
        is_code.push(instance.caller.is_none_or(|(caller, call)| {
            let call = &program.nodes[instances[caller].node].calls[call];
            is_code[caller] && !is_specification(call.span)
        }));
        let node = &program.nodes[instance.node];
        if is_code[position] && !node.is_abstract {
            let own =
                by_node.entry(instance.node).or_insert_with(|| of_node(sources, node, criterion));
            all.extend(own.iter().map(|own| Obligation { instance: position, ..own.clone() }));
        }
        if all.len() > MOST_OBLIGATIONS {
            let root = &program.nodes[instances[0].node];
            return refuse(root.span, "this node exceeds the limit of 1 million obligations");
        }
    }
    Ok(all)
}

fn of_node(sources: &Sources, node: &Node, criterion: Criterion) -> Vec<Obligation> {
    let mut places: Map<(Span, &str), usize> = Map::default();
    let mut copies: Vec<Vec<usize>> = Vec::new();
    for (position, probe) in node.probes.iter().enumerate() {
        let text = if let Subject::Event(text) = &probe.subject { &text[..] } else { "" };
        let place = *places.entry((probe.span, text)).or_insert(copies.len());
        if place == copies.len() {
            copies.push(Vec::new());
        }
        copies[place].push(position);
    }
    let of_place =
        |probes: &Vec<usize>| of_probe(sources, &node.probes[probes[0]], probes, criterion);
    let mut all: Vec<Obligation> = copies.iter().flat_map(of_place).collect();
    all.sort_by_key(|own| own.span);
    all
}

fn of_probe(
    sources: &Sources,
    probe: &Probe,
    copies: &[usize],
    criterion: Criterion,
) -> Vec<Obligation> {
    let new =
        |aim, span, text| Obligation { instance: 0, probes: copies.to_vec(), aim, span, text };
    let whole = || shortened(sources, probe.span);
    match &probe.subject {
        Subject::Event(text) => vec![new(Aim::Nothing, probe.span, text.clone())],
        Subject::Decision(_) if criterion == Criterion::Decision => {
            let text = |truth| format!("decision `{}` is {truth}", whole());
            [true, false].map(|truth| new(Aim::Outcome(truth), probe.span, text(truth))).into()
        }
        Subject::Decision(decision) => {
            let mut all = Vec::new();
            for (position, condition) in decision.formula.conditions.iter().enumerate() {
                let quoted = shortened(sources, condition.span);
                all.extend([true, false].map(|truth| {
                    let text = format!("condition `{quoted}` is {truth}");
                    new(Aim::Condition { position, truth }, condition.span, text)
                }));
            }
            all
        }
        Subject::Comparison(comparison) => {
            let of_side = |&side: &Side| {
                let place = match side {
                    Side::Below => "just below",
                    Side::At => "at",
                    Side::Above => "just above",
                };
                let text = format!("comparison `{}` is {place} its boundary", whole());
                new(Aim::Boundary(side), probe.span, text)
            };
            comparison.sides.iter().map(of_side).collect()
        }
    }
}
