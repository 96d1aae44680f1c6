//! What helps an author on after a check: why a property is undecided, what has been proved, and
//! which assumption would repair a failure.
//!
//! Each of these lowers a node once more, with a term for every stream that the user has declared,
//! so that formulas can be written with those names. None of them changes a verdict.

mod assume;
mod invariants;
mod obstacle;

pub use assume::{AssumeOptions, Assumption, Proposal, Remedy};
pub use invariants::{Invariant, Invariants};
pub use obstacle::{Obstacle, Stall, Suspect};

use super::execution::Tree;
use super::replay::stop_of;
use super::{Model, Property, Verdict};
use crate::budget::{Budget, Stop};
use crate::lustre::observe::{Observed, Signal, Writer};
use crate::lustre::{self, Abstraction, Dialect, Instances, Program, Role, Site};

/// The call tree of one analysis.
struct Studied<'a> {
    model: &'a Model,
    /// The program, if it is not the one that the model was loaded as.
    refined: Option<Program>,
    instances: Instances,
}

impl<'a> Studied<'a> {
    fn of_goal(model: &'a Model, goal: &lustre::Goal) -> Self {
        Studied { model, refined: None, instances: Instances::new(&model.core.program, goal.root) }
    }

    /// The tree in which the properties at the positions `class` were checked, and their checks.
    fn of_class(
        model: &'a Model,
        properties: &[Property],
        class: &[usize],
        budget: &Budget,
    ) -> Result<(Self, Vec<Site>), Stop> {
        let core = &model.core;
        let is_named = |goal: &&lustre::Goal| {
            core.program.nodes[goal.root].name == properties[class[0]].node
                && matches!(model.rules.abstraction, Abstraction::None)
        };
        for goal in core.goals.iter().filter(is_named) {
            let studied = Studied::of_goal(model, goal);
            let abstracted = studied.tree().abstracted_nodes();
            let site = |&position: &usize| studied.site_of(&properties[position], &abstracted);
            if let Some(sites) = class.iter().map(site).collect() {
                return Ok((studied, sites));
            }
        }
        let (program, root, sites) =
            model.program_of((properties, class), budget).map_err(stop_of)?;
        let instances = Instances::new(&program, root);
        Ok((Studied { model, refined: Some(program), instances }, sites))
    }

    fn tree(&self) -> Tree<'_> {
        let program = self.refined.as_ref().unwrap_or(&self.model.core.program);
        Tree { sources: &self.model.sources, program, instances: &self.instances }
    }

    /// The check of `property`, if it was made in this tree, whose `abstracted` nodes are given.
    fn site_of(&self, property: &Property, abstracted: &[String]) -> Option<Site> {
        let tree = self.tree();
        let (instance, position) = property.site.filter(|site| site.0 < tree.instances.len())?;
        let check = tree.node(instance).checks.get(position)?;
        let is_same = property.node == tree.node(0).name
            && property.abstracted == abstracted
            && check.name == property.name
            && check.kind == property.kind;
        is_same.then_some((instance, position))
    }

    /// The checks in this tree that `properties` say are proved.
    fn proved(&self, properties: &[Property]) -> Vec<Site> {
        let abstracted = self.tree().abstracted_nodes();
        let proved = properties.iter().filter(|own| is_proved(own));
        proved.filter_map(|own| self.site_of(own, &abstracted)).collect()
    }

    fn observe(&self, checks: &[Site], budget: &Budget) -> Result<Observed, Stop> {
        let tree = self.tree();
        let streams = tree.visible_streams(1, true);
        Observed::new(tree.program, tree.instances, checks, streams, budget).map_err(stop_of)
    }

    /// The name of `signal`, after the calls that lead to it.
    fn qualified(&self, signal: &Signal) -> String {
        match signal.instance {
            0 => signal.name.clone(),
            instance => format!("{}.{}", self.tree().path(instance), signal.name),
        }
    }

    /// Writes only what can stand in the body of the root.
    fn body_writer(&self, observed: &Observed) -> Writer<'_> {
        let name_of = |signal: &Signal, _| is_in_body(signal).then(|| signal.name.clone());
        Writer::new(self.tree().program, &self.instances, observed, name_of)
    }

    /// Writes with the streams of every instance, for people to read.
    fn full_writer(&self, observed: &Observed) -> Writer<'_> {
        let name_of = |signal: &Signal, _| Some(self.qualified(signal));
        Writer::new(self.tree().program, &self.instances, observed, name_of)
    }

    /// The statement that makes `expression` a property. `check` is not of JKind's dialect.
    fn as_property(&self, expression: &str) -> String {
        match self.model.dialect() {
            Dialect::Kind2 => format!("check {expression};"),
            Dialect::JKind => format!("--%PROPERTY {expression};"),
        }
    }
}

/// Whether the check of `property` holds at every step.
fn is_proved(property: &Property) -> bool {
    matches!(property.verdict, Verdict::Valid | Verdict::Unreachable)
}

/// Whether a statement of the root's body can read `signal` by its name, at every step.
fn is_in_body(signal: &Signal) -> bool {
    signal.instance == 0
        && signal.is_always_present
        && signal.role != Some(Role::Ghost)
        && !signal.stream.contains('.')
}
