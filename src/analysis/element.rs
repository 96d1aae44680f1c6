//! What explanations are made of.

use crate::lustre::outline::{self, Category};
use crate::source::{Position, Sources, Span};

/// An equation, call, assertion, assumption or guarantee. It stands for all instances of the node
/// that it is written in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Element {
    /// What kind of thing it is.
    pub category: Category,
    /// The variable, the callee, or the clause's quoted name or else its text.
    pub name: String,
    /// The node or contract in which it is written.
    pub node: String,
    /// Where it is written. For an equation, that is its variable on the left.
    pub position: Position,
    /// The start of its whole text, and the place just after it.
    pub extent: [Position; 2],
    /// Whether it is marked `weakly`.
    pub is_weak: bool,
    /// Whether the name is a quoted one, and whether it is the `ensure` of a mode.
    pub(crate) is_named: bool,
    pub(crate) is_ensure: bool,
    pub(super) written: outline::Element,
}

impl Element {
    pub(super) fn new(sources: &Sources, written: &outline::Element) -> Element {
        let end = Span { start: written.extent.end, ..written.extent };
        Element {
            category: written.category,
            name: written.name.clone(),
            node: written.owner.clone(),
            position: sources.position(written.span),
            extent: [written.extent, end].map(|span| sources.position(span)),
            is_weak: written.is_weak,
            is_named: sources.slice(written.extent).split('"').nth(1) == Some(&written.name),
            is_ensure: sources.slice(written.extent).starts_with("ensure"),
            written: written.clone(),
        }
    }
}

/// News from a search for cores or cuts, with its results so far.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress<'a, T> {
    /// The last of its sets is new.
    Found(&'a T),
    /// It has ended.
    Finished(&'a T),
}
