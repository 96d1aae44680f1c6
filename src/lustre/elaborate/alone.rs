//! Elaborates a node's contract apart from everything that is checked against it.

use super::nodes::View;
use super::{Elaborator, Rules};
use crate::budget::Budget;
use crate::lustre::guard::{Fallible, Guard};
use crate::lustre::program::{NodeId, Program};
use crate::lustre::syntax::ast::{self, Ast};
use crate::source::Sources;

/// A program whose root has the assumptions and guarantees of `node` as constraints. If
/// `with_body`, the root is the node as it is analysed.
pub fn elaborate_contract(
    ast: &Ast,
    sources: &Sources,
    node: &ast::Node,
    with_body: bool,
    budget: &Budget,
) -> Fallible<(Program, NodeId)> {
    let rules = Rules::default();
    Guard::run(budget, |guard| {
        let mut elaborator = Elaborator::new(ast, sources, &rules, guard);
        let root = elaborator.top_level(node, if with_body { View::Top } else { View::Modes })?;
        Ok((elaborator.program, root))
    })
}
