//! Checks, in debug builds, what the header of `program` promises of every core node.
//!
//! Prover, simulator and certificate checker all read the core, so none of them would notice.

use super::program::{BASE_CLOCK, ClockId, Expr, ExprId, Node, Op, Program};
use super::types::{Type, TypeId, Types};
use crate::collections::Set;

impl Program {
    /// An invariant that `node`, which is about to be added, breaks.
    pub(super) fn broken_invariant(&self, node: &Node) -> Option<&'static str> {
        let ty = |expr: ExprId| node.exprs[expr].ty;
        let is_ordered = |id: ExprId| node.exprs[id].args.iter().all(|a| a.index() < id.index());
        let is_rooted =
            |id: ClockId| id == BASE_CLOCK || node.clocks[id].parent.index() < id.index();
        let mut conditions = (node.constraints.iter().map(|constraint| constraint.holds))
            .chain(node.checks.iter().map(|check| check.holds))
            .chain(node.clocks.iter().flat_map(|clock| [clock.active, clock.restart]));
        if !node.exprs.ids().all(is_ordered) {
            Some("an expression's arguments are older than it")
        } else if !node.clocks.ids().all(is_rooted) {
            Some("a clock's parent is older than it")
        } else if node.calls.iter().any(|call| call.callee.index() >= self.nodes.len()) {
            Some("callees come before callers")
        } else if !node.exprs.iter().all(|expr| self.is_well_typed(node, expr)) {
            Some("expressions are well typed")
        } else if node.streams.iter().any(|stream| ty(stream.definition) != stream.ty) {
            Some("a stream is of the type of its definition")
        } else if conditions.any(|condition| ty(condition) != Types::BOOL) {
            Some("conditions are Boolean")
        } else if has_unguarded_pre(node) {
            Some("a `pre` is not observed at its clock's first tick")
        } else {
            None
        }
    }

    fn is_well_typed(&self, node: &Node, expr: &Expr) -> bool {
        let args: Vec<TypeId> = expr.args.iter().map(|&arg| node.exprs[arg].ty).collect();
        let all_are = |ty: TypeId| args.iter().all(|&arg| arg == ty);
        let is_array_of = |array: TypeId, element: TypeId| matches!(*self.types.get(array), Type::Array(found, _) if found == element);
        match (&expr.op, &args[..]) {
            (Op::Constant(value), _) => value.belongs_to(&self.types, expr.ty),
            (&Op::Stream(stream), _) => node.streams[stream].ty == expr.ty,
            (&Op::Apply(function), _) => {
                let function = &self.functions[function];
                function.parameters == args && function.result == expr.ty
            }
            (Op::If, _) => args == [Types::BOOL, expr.ty, expr.ty],
            (Op::Not | Op::And | Op::Or, _) => expr.ty == Types::BOOL && all_are(Types::BOOL),
            (Op::Equal | Op::Less | Op::AtMost, &[a, b]) => expr.ty == Types::BOOL && a == b,
            (Op::Pre(_) | Op::Arrow(_) | Op::Add | Op::Subtract | Op::Negate, _) => {
                all_are(expr.ty)
            }
            (Op::Multiply | Op::Divide | Op::Modulo, _) => all_are(expr.ty),
            (Op::Construct, _) => self.types.parts(expr.ty).eq(args.iter().copied()),
            (&Op::Select(position), &[whole]) => self.types.part(whole, position) == expr.ty,
            (Op::Index, &[array, index, outside]) => {
                is_array_of(array, expr.ty) && index == Types::INT && outside == expr.ty
            }
            (Op::Update, &[array, index, element]) => {
                array == expr.ty && index == Types::INT && is_array_of(array, element)
            }
            _ => true,
        }
    }
}

/// Whether a stream, an argument or a clock reads a `pre` with no `->` above it.
fn has_unguarded_pre(node: &Node) -> bool {
    let mut pending: Vec<ExprId> = node.streams.iter().map(|stream| stream.definition).collect();
    pending.extend(node.calls.iter().flat_map(|call| &call.arguments));
    pending.extend(node.clocks.iter().flat_map(|clock| [clock.active, clock.restart]));
    let mut seen = Set::default();
    while let Some(id) = pending.pop() {
        let expr = &node.exprs[id];
        match expr.op {
            _ if !seen.insert(id) => {}
            Op::Pre(_) => return true,
            Op::Arrow(_) => pending.push(expr.args[0]),
            _ => pending.extend(&expr.args),
        }
    }
    false
}
