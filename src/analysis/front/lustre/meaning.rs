//! Finds the call tree that a part of a certificate is about. This file is trusted.

use crate::analysis::execution::Tree;
use crate::analysis::{Model, Party};
use crate::budget::Budget;
use crate::cert::format::Part;
use crate::cert::{self, Fault, Meaning, Names};
use crate::lustre::contract::{self, Contract};
use crate::lustre::coverage::Criterion;
use crate::lustre::outline::Outline;
use crate::lustre::{self, Failure, Goal, Instances};

impl Model {
    /// The nodes that `command` analyses.
    pub(in crate::analysis) fn nodes_of_command(&self, command: &str) -> Vec<String> {
        let mut nodes: Vec<String> = if command == "realize" {
            let outline = Outline::new(&self.ast, &self.sources);
            let subjects = contract::subjects(&outline, &self.rules.main).into_iter();
            subjects.map(|own| outline.text(self.ast.nodes[own.node].name).to_owned()).collect()
        } else {
            self.core.goals.iter().map(|g| self.core.program.nodes[g.root].name.clone()).collect()
        };
        nodes.dedup();
        nodes.retain(|node| node != lustre::GLOBAL_CONSTANTS);
        nodes
    }

    /// The meaning of the call tree that `part` is about, with its game if it is about one.
    pub(super) fn meaning(
        &self,
        command: &str,
        part: &Part,
        budget: &Budget,
    ) -> Result<Meaning, Fault> {
        let missing =
            || Fault::rejected(format!("the model has no such analysis of {}", part.node));
        let fault =
            |failure| if let Failure::Stopped(stop) = failure { stop.into() } else { missing() };
        if let Some(criterion) = Criterion::of_command(command) {
            let mut probed = self.probed(criterion, budget).map_err(fault)?;
            let root = probed.instrument(budget)?.root;
            if probed.program.nodes[root].name != part.node || !part.concrete.is_empty() {
                return Err(missing());
            }
            let abstracted = probed.tree().abstracted_nodes();
            let instances = Instances::new(&probed.program, root);
            let names = Names::new(&probed.program, &instances);
            return Ok(Meaning {
                abstracted,
                ..cert::lustre::meaning(&names, part, None, budget)?
            });
        }
        if command == "realize" {
            let outline = Outline::new(&self.ast, &self.sources);
            let is_meant = |subject: &contract::Subject| {
                subject.node == part.analysis
                    && outline.text(self.ast.nodes[subject.node].name) == part.node
            };
            let subject = contract::subjects(&outline, &self.rules.main).into_iter().find(is_meant);
            let contract =
                Contract::new(&outline, &subject.ok_or_else(missing)?, budget).map_err(fault)?;
            let is_claimed =
                |party: &Party| part.claims.iter().all(|claim| claim.property == party.name());
            let party = [Party::Component, Party::Environment].into_iter().find(is_claimed);
            let roles = Some(contract.roles(party.ok_or_else(missing)? == Party::Environment));
            let names = Names::new(&contract.program, &contract.instances);
            return cert::lustre::meaning(&names, part, roles.as_ref(), budget);
        }
        let is_meant = |goal: &&Goal| self.core.program.nodes[goal.root].name == part.node;
        let mut goal = *self.core.goals.get(part.analysis).filter(is_meant).ok_or_else(missing)?;
        let (refined, mut program);
        program = &self.core.program;
        if !part.concrete.is_empty() {
            let concrete = part.concrete.iter().cloned().collect();
            (refined, goal) =
                self.refined(&part.node, goal.is_mode_check, concrete, budget).map_err(fault)?;
            program = &refined.program;
        }
        let instances = &Instances::new(program, goal.root);
        let abstracted = Tree { sources: &self.sources, program, instances }.abstracted_nodes();
        let meaning = cert::lustre::meaning(&Names::new(program, instances), part, None, budget)?;
        Ok(Meaning { abstracted, ..meaning })
    }
}
