//! The text of a program without some of its elements.
//!
//! A clause becomes `true`. An equation keeps its left side and gets an arbitrary value, and so does a
//! call. What cannot be taken out on its own stays, which can only help a proof.

use super::Dialect;
use super::outline::{Category, Element, Outline, Written};
use super::program::Program;
use super::syntax::ast::{self, ExprKind};
use crate::collections::Set;
use crate::source::{FileId, Span};

/// The places that restrict runs or state properties: constraints, and the calls of nodes that
/// have any, or any checks.
fn binding_places(program: &Program) -> Vec<Span> {
    let (mut binds, mut places) = (Vec::new(), Vec::new());
    for node in program.nodes.iter() {
        let before = places.len();
        places.extend(node.constraints.iter().map(|constraint| constraint.span));
        places.extend(node.calls.iter().filter(|call| binds[call.callee.index()]).map(|c| c.span));
        binds.push(places.len() > before || !node.checks.is_empty());
    }
    places
}

/// The text of `file`, less the elements `dropped`. It still has the elements `kept`, and `main`
/// stays a main node.
pub fn reduce(
    (outline, program): (&Outline, &Program),
    (file, main): (FileId, &str),
    dropped: &[&Element],
    kept: &[&Element],
) -> String {
    let places = |category| -> Set<Span> {
        dropped.iter().filter(|e| e.category == category).map(|e| e.span).collect()
    };
    let (targets, calls) = (places(Category::Equation), places(Category::Call));
    let text = outline.sources.text(file);
    let mut edits: Vec<(Span, String)> = Vec::new();
    for clause in dropped.iter().filter(|element| outline.clauses.contains_key(&element.span)) {
        let keyword = outline.sources.slice(clause.span).trim_start_matches("weakly").trim_start();
        let keyword: String = keyword.chars().take_while(char::is_ascii_alphabetic).collect();
        edits.push((clause.span, keyword + " true"));
    }
    for written in outline.equations.values().filter(|written| !written.is_nested) {
        let is_dropped = |t: &ast::Target| t.path.is_empty() && targets.contains(&t.name.span);
        if written.equation.targets.iter().all(is_dropped) {
            edits.extend(
                arbitrary_equation(outline, written).map(|new| (written.equation.span, new)),
            );
        }
    }
    for (expr, call) in outline.ast.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Call(call) if calls.contains(&expr.span) => Some((expr, call)),
        _ => None,
    }) {
        edits.extend(arbitrary_results(outline, expr.span, call).map(|new| (expr.span, new)));
    }
    let gone: Set<Span> = dropped.iter().map(|element| element.span).collect();
    let mut needed = binding_places(program);
    needed.retain(|span| !gone.contains(span));
    needed.extend(kept.iter().map(|element| element.span));
    needed.sort_unstable();
    edits.retain(|&(span, _)| {
        let next = needed
            .get(needed.partition_point(|other| (other.file, other.start) < (file, span.start)));
        span.file == file && next.is_none_or(|next| next.file != file || next.start >= span.end)
    });
    // A node whose calls have all gone would otherwise become a main node.
    let nodes = &outline.ast.nodes;
    if nodes.len() > 1 && !nodes.iter().any(|node| node.is_main) {
        let own = |w: &&Written| !w.is_nested && outline.text(w.node.name) == main;
        let first = outline.equations.values().filter(own).map(|w| w.equation.span).min();
        let place =
            first.filter(|span| span.file == file).map(|span| Span { end: span.start, ..span });
        edits.extend(place.map(|span| (span, "--%MAIN; ".to_owned())));
    }
    edits.sort_by_key(|(span, _)| (span.start, span.start < span.end, std::cmp::Reverse(span.end)));
    let (mut reduced, mut copied) = (String::new(), 0);
    for (span, new) in edits {
        if span.start as usize >= copied {
            reduced += &text[copied..span.start as usize];
            reduced += &new;
            // Lines keep their numbers.
            reduced.extend(outline.sources.slice(span).matches('\n'));
            copied = span.end as usize;
        }
    }
    reduced + &text[copied..]
}

fn any(outline: &Outline, variable: &ast::Variable) -> Option<String> {
    let ty = outline.sources.slice(outline.ast.types[variable.ty].span);
    let value = format!("any {{ {}: {ty} | true }}", outline.text(variable.name));
    (variable.clock.is_none() && !ty.contains('\n')).then_some(value)
}

/// JKind has no `any`, but reads `x = x` as a constraint that every value meets.
fn arbitrary_equation(outline: &Outline, written: &Written) -> Option<String> {
    let Written { equation, node, .. } = written;
    let definition = |target: &ast::Target| {
        let locals = node.body.iter().flat_map(|body| &body.locals);
        let mut variables = locals.chain(&node.signature.outputs);
        let name = outline.text(target.name);
        let value = match outline.ast.dialect {
            Dialect::JKind => name.to_owned(),
            _ if node.is_function => return None,
            _ => any(outline, variables.find(|v| v.name.symbol == target.name.symbol)?)?,
        };
        Some(format!("{name} = {value}"))
    };
    let definitions: Vec<String> =
        equation.targets.iter().map(definition).collect::<Option<_>>()?;
    (!definitions.is_empty()).then(|| definitions.join("; "))
}

/// Only for a plain call in an equation of a node, whose result types mean the same there.
fn arbitrary_results(outline: &Outline, span: Span, call: &ast::Call) -> Option<String> {
    let nodes = &outline.ast.nodes;
    let callee = nodes.iter().find(|node| node.name.symbol == call.callee.symbol)?;
    let caller = nodes.iter().rfind(|n| n.name.span.file == span.file && n.name.span < span)?;
    let ast::Signature { type_parameters, inputs, outputs } = &callee.signature;
    let is_closed = |output: &ast::Variable| {
        !matches!(outline.ast.types[output.ty].kind, ast::TypeKind::Refined { .. })
    };
    let is_plain = outline.ast.dialect != Dialect::JKind
        && !caller.is_function
        && call.activation.or(call.restart).is_none()
        && type_parameters.is_empty()
        && !inputs.iter().any(|input| input.constant)
        && !outputs.is_empty()
        && outputs.iter().all(is_closed);
    let values: Vec<String> = outputs.iter().map(|v| any(outline, v)).collect::<Option<_>>()?;
    is_plain.then(|| format!("({})", values.join(", ")))
}
