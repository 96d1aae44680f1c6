//! The node that is tested, with the obligations of one criterion. This file is trusted.

use crate::analysis::execution::Tree;
use crate::analysis::{Message, Model};
use crate::budget::{Budget, Stop};
use crate::diagnostic::Diagnostic;
use crate::lustre::coverage::{self, Criterion, Instrumented, Obligation};
use crate::lustre::{self, Elaborated, Failure, Instances, Node, NodeId, Program, Rules};
use crate::source::Sources;

/// A call tree that has been elaborated with probes.
pub(in crate::analysis) struct Probed<'a> {
    sources: &'a Sources,
    pub criterion: Criterion,
    pub program: Program,
    pub instances: Instances,
    pub obligations: Vec<Obligation>,
    /// Those that the model did not have before.
    pub warnings: Vec<Message>,
}

/// The main nodes, in order.
pub(in crate::analysis) fn main_nodes(core: &Elaborated) -> impl Iterator<Item = NodeId> {
    let goals = core.goals.iter().filter(|goal| !goal.is_mode_check && !goal.is_induction);
    let roots = goals.map(|goal| goal.root);
    roots.filter(|&root| core.program.nodes[root].name != lustre::GLOBAL_CONSTANTS)
}

/// The last main node that claims something, or else the last one. The others are mostly library
/// nodes that happen not to be called.
fn tested(core: &Elaborated) -> Result<NodeId, Failure> {
    let rank = |&root: &NodeId| {
        let node = &core.program.nodes[root];
        (!node.is_abstract, !node.checks.is_empty())
    };
    let none = || Diagnostic::unplaced("there is no node to test").into();
    main_nodes(core).max_by_key(rank).ok_or_else(none)
}

impl Model {
    pub(super) fn tested_root(&self) -> Result<NodeId, Failure> {
        tested(&self.core)
    }

    pub(in crate::analysis) fn tested_node(&self) -> Result<&Node, Failure> {
        Ok(&self.core.program.nodes[self.tested_root()?])
    }

    /// Says which node is tested, if there is a choice.
    pub(super) fn choice_of_node(&self) -> Option<Message> {
        let count = main_nodes(&self.core).count();
        let name = &self.tested_node().ok().filter(|_| count > 1)?.name;
        let text = format!("of {count} main nodes, `{name}` is taken; `--main` chooses another");
        Some(Message::warning(text))
    }

    pub(in crate::analysis) fn probed(
        &self,
        criterion: Criterion,
        budget: &Budget,
    ) -> Result<Probed<'_>, Failure> {
        let Model { sources, ast, .. } = self;
        let rules = Rules { coverage: Some(criterion), ..self.rules.clone() };
        let core = lustre::elaborate(ast, sources, &rules, budget)?;
        let instances = Instances::new(&core.program, tested(&core)?);
        let obligations =
            coverage::obligations(ast, sources, &core.program, &instances, criterion)?;
        let new = core.warnings.iter().filter(|own| !self.core.warnings.contains(own));
        let new = new.map(|warning| Message::new(sources, warning));
        let warnings = self.choice_of_node().into_iter().chain(new).collect();
        Ok(Probed { sources, criterion, program: core.program, instances, obligations, warnings })
    }
}

impl Probed<'_> {
    pub fn tree(&self) -> Tree<'_> {
        Tree { sources: self.sources, program: &self.program, instances: &self.instances }
    }

    /// Adds the node whose checks are the obligations.
    pub fn instrument(&mut self, budget: &Budget) -> Result<Instrumented, Stop> {
        let Probed { program, instances, obligations, criterion, .. } = self;
        coverage::instrument(program, instances, obligations, *criterion, budget)
    }
}
