//! Elaborates a node's contract apart from everything that is checked against it.

use super::nodes::View;
use super::{Elaborator, Rules};
use crate::budget::{Budget, Stop};
use crate::guard::{Fallible, Guard};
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
    if !node.statics.is_empty() {
        let cause = "realizability is not decided for a node with static parameters";
        return Err(Stop::Incomplete(cause).into());
    }
    let rules = Rules::default();
    Guard::run(budget, |guard| {
        let mut elaborator = Elaborator::new(ast, sources, &rules, guard);
        let root = elaborator.top_level(node, if with_body { View::Top } else { View::Modes });
        let is_encoded = |root: &NodeId| elaborator.summaries[root.index()].is_encoded;
        if elaborator.lacks_plan || root.as_ref().is_ok_and(is_encoded) {
            let cause = "realizability is not decided with recursion, or with sets, maps and arrays \
                         that have no bound";
            return Err(Stop::Incomplete(cause).into());
        }
        let root = root?;
        Ok((elaborator.program, root))
    })
}
