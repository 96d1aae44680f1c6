//! Results as text and as JSON. Everything here returns strings; `cli` writes them.

mod abridged;
pub mod argument;
pub mod conditions;
pub mod explanation;
pub mod explanation_json;
pub mod hes;
pub mod hors;
mod hors_types;
pub mod horsat2;
pub mod html;
pub mod insight;
pub mod jkind;
pub mod json;
pub mod junit;
pub mod kind2;
pub mod nurv;
pub mod requirements;
mod signals;
pub mod testing;
pub mod text;
pub mod traces;
pub mod verdicts;
pub mod verification;
mod xml;

use crate::analysis::Violation;
use crate::lustre::{CheckKind, Role};

/// The two parts of a path with a dot between them, or the one that is not empty.
fn dotted(outer: &str, inner: &str) -> String {
    let dot = if outer.is_empty() || inner.is_empty() { "" } else { "." };
    [outer, dot, inner].concat()
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Input => "input",
        Role::Output => "output",
        Role::Local => "local",
        Role::Ghost => "ghost",
        Role::Mode => "mode",
    }
}

fn violation_kind(violation: &Violation) -> &'static str {
    violation.kind.map_or("constraint", CheckKind::name)
}
