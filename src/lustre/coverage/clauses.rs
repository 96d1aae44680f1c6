//! A node's contract without its body, for watching the inputs and outputs of another
//! implementation.

use crate::budget::Budget;
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::arena::Id;
use crate::lustre::elaborate::elaborate_contract;
use crate::lustre::program::{BASE_CLOCK, Choice, ExprId, Node, NodeId, Op, Program, Role, Stream};
use crate::lustre::syntax::ast::{self, Ast, Claim, ContractItem};
use crate::lustre::types::Types;
use crate::lustre::value::Value;
use crate::source::{Sources, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Assumptions,
    Guarantees,
    Modes,
}

/// An assumption, a guarantee, or all that a mode requires or ensures.
pub struct Clause {
    pub section: Section,
    pub name: String,
    /// The position of the stream that has its truth.
    pub stream: usize,
}

/// A program whose root takes the outputs of the node named at `place` as further inputs, and
/// restricts no run.
pub fn contract_alone(
    ast: &Ast,
    sources: &Sources,
    place: Span,
    budget: &Budget,
) -> Fallible<(Program, NodeId, Vec<Clause>)> {
    let is_meant = |node: &&ast::Node| node.name.span == place && !node.contract.is_empty();
    let Some(declaration) = ast.nodes.iter().find(is_meant) else {
        return refuse(place, "this node has no contract to monitor");
    };
    let (mut program, root) = elaborate_contract(ast, sources, declaration, false, budget)?;
    let node = &mut program.nodes[root];
    for output in node.outputs.clone() {
        let Stream { ref name, ty, span, .. } = node.streams[output];
        let choice = Choice { name: name.clone(), ty, span, is_input: true };
        let id = match node.exprs[node.streams[output].definition].op {
            Op::Choice(id) => {
                node.choices[id] = choice;
                id
            }
            _ => node.choices.add(choice),
        };
        node.streams[output].definition = node.add_expr(Op::Choice(id), ty, &[]);
    }

    let written = claims(ast, declaration);
    let mut clauses = Vec::new();
    let mut ensures: Map<usize, Vec<ExprId>> = Map::default();
    for constraint in std::mem::take(&mut node.constraints) {
        match written.get(&constraint.span) {
            Some(&(Section::Modes, _)) => {
                if let Some((mode, conclusion)) = split_ensure(node, constraint.holds) {
                    ensures.entry(mode).or_default().push(conclusion);
                }
            }
            Some(&(section, claim)) => {
                let keyword = if section == Section::Assumptions { "assume" } else { "guarantee" };
                let at = sources.position(claim.span);
                let placed = || format!("{keyword}[L{}C{}]", at.line, at.column);
                let name = claim.label.clone().unwrap_or_else(placed);
                clauses.push(Clause { section, name, stream: add_stream(node, constraint.holds) });
            }
            None => {}
        }
    }
    for id in node.streams.ids() {
        if node.streams[id].role == Some(Role::Mode) {
            node.streams[id].role = None;
            let mode = node.streams[id].name.rsplit("::").next().map(str::to_owned);
            let mode = mode.expect("a split has a last part");
            let mut conclusions = ensures.remove(&id.index()).unwrap_or_default();
            conclusions.push(node.add_expr(Op::Constant(Value::Bool(true)), Types::BOOL, &[]));
            let all = node.add_expr(Op::And, Types::BOOL, &conclusions);
            for (part, stream) in [("requires", id.index()), ("ensures", add_stream(node, all))] {
                clauses.push(Clause {
                    section: Section::Modes,
                    name: format!("{mode}.{part}"),
                    stream,
                });
            }
        }
    }
    Ok((program, root, clauses))
}

/// The claims of `declaration`'s contract and of those that it may import, by their places.
fn claims<'a>(ast: &'a Ast, declaration: &'a ast::Node) -> Map<Span, (Section, &'a Claim)> {
    let mut found = Map::default();
    for item in declaration.contract.iter().chain(ast.contracts.iter().flat_map(|own| &own.items)) {
        let (section, claims) = match item {
            ContractItem::Assume(claim) => (Section::Assumptions, std::slice::from_ref(claim)),
            ContractItem::Guarantee(claim) => (Section::Guarantees, std::slice::from_ref(claim)),
            ContractItem::Mode(mode) => (Section::Modes, &mode.ensures[..]),
            _ => continue,
        };
        found.extend(claims.iter().map(|claim| (claim.span, (section, claim))));
    }
    found
}

/// The stream of the mode and the conclusion of `not mode or conclusion`, in which a conclusion that
/// is false has been folded away.
fn split_ensure(node: &mut Node, holds: ExprId) -> Option<(usize, ExprId)> {
    let (inactive, conclusion) = match (&node.exprs[holds].op, &node.exprs[holds].args[..]) {
        (Op::Or, &[inactive, conclusion]) => (inactive, conclusion),
        _ => (holds, node.add_expr(Op::Constant(Value::Bool(false)), Types::BOOL, &[])),
    };
    match node.exprs[*node.exprs[inactive].args.first()?].op {
        Op::Stream(mode) => Some((mode.index(), conclusion)),
        _ => None,
    }
}

fn add_stream(node: &mut Node, definition: ExprId) -> usize {
    let (name, ty, span) = (String::new(), Types::BOOL, node.span);
    let stream = Stream { name, role: None, ty, clock: BASE_CLOCK, definition, span };
    Id::index(node.streams.add(stream))
}
