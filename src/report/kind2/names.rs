//! What Kind 2 calls properties, their origins and its engines.

use crate::analysis::{Element, Property, Verdict};
use crate::lustre::CheckKind;
use crate::lustre::outline::Category;
use crate::mc::Engine;
use crate::source::Position;

/// `stem[L3C7]`.
pub fn placed(stem: &str, at: &Position) -> String {
    format!("{stem}[L{}C{}]", at.line, at.column)
}

/// The quoted name or else the kind and place, after the calls, imports and mode that lead there.
pub fn property(property: &Property) -> String {
    let Property { name, wording, instance, position, .. } = property;
    let stem = match property.kind {
        CheckKind::Exhaustiveness => return "_one_mode_active".into(),
        _ if wording.is_conditional => "ProvProp",
        // It is not of Lustre, and has only its name.
        CheckKind::Invariant if wording.expression.is_none() => return name.clone(),
        CheckKind::Invariant => "InvProp",
        CheckKind::Reachability => "ReachProp",
        CheckKind::Liveness => "LiveProp",
        CheckKind::NonVacuity => name.rsplit("::").next().unwrap_or(name),
        CheckKind::Assumption if wording.expression.is_some() => "assume",
        CheckKind::Assumption | CheckKind::Type => "SubRange",
        other => other.name(),
    };
    let own = wording.label.clone().unwrap_or_else(|| placed(stem, position));
    let is_guard = wording.is_conditional && property.kind == CheckKind::NonVacuity;
    let (guard, dot) =
        (if is_guard { "Guard of " } else { "" }, if instance.is_empty() { "" } else { "." });
    format!("{instance}{dot}{guard}{}{own}", wording.scope)
}

/// The variable, the callee or the quoted name, or else the kind and place.
pub fn element(element: &Element) -> String {
    let stem = match element.category {
        _ if element.is_named => return element.name.clone(),
        Category::Equation | Category::Call => return element.name.clone(),
        Category::Assumption => "assume",
        _ => category(element),
    };
    placed(&format!("{}{stem}", if element.is_weak { "weakly_" } else { "" }), &element.position)
}

/// What kind of thing an element is, as XML spells it.
pub(super) fn category(element: &Element) -> &'static str {
    match element.category {
        Category::Call => "node_call",
        Category::Guarantee if element.is_ensure => "ensure",
        other => other.name(),
    }
}

/// The node in which a property is stated.
pub(super) fn scope(property: &Property) -> &str {
    property.calls.last().map_or(&property.node, |call| &call.node)
}

pub(super) fn source(kind: CheckKind) -> &'static str {
    match kind {
        CheckKind::Invariant | CheckKind::Reachability | CheckKind::Liveness => "PropAnnot",
        CheckKind::Guarantee | CheckKind::Type => "Guarantee",
        CheckKind::Ensure => "Ensure",
        CheckKind::Assumption => "Assumption",
        CheckKind::Exhaustiveness => "OneModeActive",
        CheckKind::NonVacuity => "NonVacuityCheck",
        CheckKind::Overflow
        | CheckKind::FloatOverflow
        | CheckKind::InvalidOperation
        | CheckKind::Division
        | CheckKind::Domain
        | CheckKind::Bounds => "Generated",
    }
}

/// The module that does an engine's job: its short name, and its name in a sentence.
pub(super) fn module(engine: Engine) -> (&'static str, &'static str) {
    match engine {
        Engine::Bmc => ("bmc", "bounded model checking"),
        Engine::Induction => ("ind", "inductive step"),
        Engine::Ic3 => ("ic3qe", "property directed reachability (QE)"),
        Engine::Ic3ia => ("ic3ia", "property directed reachability (IA)"),
        Engine::Invariants => ("invgen", "invariant generation"),
        other => (other.name(), other.name()),
    }
}

/// The depth of a proof, or the last step of a run.
pub(super) fn k(property: &Property) -> Option<usize> {
    match property.verdict {
        Verdict::Valid | Verdict::Unreachable => Some(property.depth),
        Verdict::Falsifiable | Verdict::Reachable => property.depth.checked_sub(1),
        _ => None,
    }
}

/// The last step up to which an undecided property is known to have no counterexample or witness.
pub(super) fn searched_to(property: &Property) -> Option<usize> {
    property.depth.checked_sub(1).filter(|_| matches!(property.verdict, Verdict::Unknown(_)))
}
