//! Lustre behind the front-end trait.
//!
//! An analysis is of one node, or of the modes of its contract. Its abstract parts are the called
//! nodes whose contracts stand in for their bodies.

mod cone;
mod coverage;
mod lasso;
mod lasting;
mod lowering;
mod meaning;

use std::sync::Arc;

pub(in crate::analysis) use lasting::lasting_vocabulary;
pub use lowering::vocabulary;

use super::{FrontEnd, Goal, GoalKind, Heading, Key, Lowering, Refinable, Subject};
use crate::analysis::certificate::Coverage;
use crate::analysis::execution::Tree;
use crate::analysis::replay::stop_of;
use crate::analysis::{CheckOptions, Model, Property, Scope, Verdict};
use crate::budget::{Budget, Stop};
use crate::cert::{self, Fault, format};
use crate::collections::{Map, Set};
use crate::lustre::coverage::Criterion;
use crate::lustre::{
    self, Abstraction, Check, CheckKind, Elaborated, Failure, Instances, Rules, Site, Wording,
};
use crate::source::{Sources, Span};
use coverage::Exemptions;

/// A property is named by all the calls that lead to it, so a chain of calls takes quadratic space.
/// One analysis lists so many calls, not counting the first few of each property.
const MOST_LISTED_CALLS: usize = 500_000;
const FREE_CALLS: usize = 32;
const TOO_DEEP: Stop =
    Stop::Incomplete("the calls are nested too deeply; `--compositional` avoids that");

pub struct Lustre<'a> {
    model: &'a Model,
    exemptions: Exemptions<'a>,
}

impl<'a> Lustre<'a> {
    pub fn new(model: &'a Model) -> Self {
        Lustre { model, exemptions: model.exemptions() }
    }
}

impl Model {
    /// The program for one analysis of `node`, with the bodies of the `concrete` callees.
    pub(in crate::analysis) fn refined(
        &self,
        node: &str,
        is_mode_check: bool,
        concrete: Set<String>,
        budget: &Budget,
    ) -> Result<(Elaborated, lustre::Goal), Failure> {
        let (main, abstraction) = (vec![node.to_owned()], Abstraction::AllBut(concrete));
        let rules = Rules { main, modular: false, abstraction, ..self.rules.clone() };
        let core = lustre::elaborate(&self.ast, &self.sources, &rules, budget)?;
        let same = |goal: &&lustre::Goal| {
            goal.is_mode_check == is_mode_check && core.program.nodes[goal.root].name == node
        };
        let goal =
            *core.goals.iter().find(same).ok_or(Stop::Incomplete("the node cannot be refined"))?;
        Ok((core, goal))
    }
}

impl FrontEnd for Lustre<'_> {
    fn sources(&self) -> &Sources {
        &self.model.sources
    }

    fn analyses(&self, options: &CheckOptions) -> Vec<Heading> {
        let Elaborated { program, goals, .. } = &self.model.core;
        let heading = |(position, goal): (usize, &lustre::Goal)| {
            let node = &program.nodes[goal.root];
            let is_wanted = if goal.is_mode_check {
                options.mode_checks
            } else {
                options.bodies || node.is_abstract
            };
            is_wanted.then(|| Heading { position, node: node.name.clone(), span: node.span })
        };
        goals.iter().enumerate().filter_map(heading).collect()
    }

    fn subject<'a>(
        &'a self,
        analysis: usize,
        concrete: &[String],
        options: &'a CheckOptions,
        budget: &Budget,
    ) -> Result<Arc<dyn Subject + 'a>, Stop> {
        let core = &self.model.core;
        let mut goal = core.goals[analysis];
        let mut refined = None;
        if !concrete.is_empty() {
            let node = &core.program.nodes[goal.root].name;
            let bodies = concrete.iter().cloned().collect();
            let found =
                self.model.refined(node, goal.is_mode_check, bodies, budget).map_err(stop_of)?;
            (refined, goal) = (Some(found.0), found.1);
        }
        let instances = Instances::new(&refined.as_ref().unwrap_or(core).program, goal.root);
        let mut subject = CallTree {
            model: self.model,
            options,
            refined,
            instances,
            checks: Vec::new(),
            unlisted: None,
        };
        subject.checks = self.selected_checks(subject.tree(), options);
        subject.drop_deepest_checks();
        Ok(Arc::new(subject))
    }

    fn reading(&self) -> format::Reading {
        self.model.reading()
    }

    fn coverage(&self, command: &str, parts: &[format::Part], budget: &Budget) -> Coverage {
        // Such a certificate speaks of no property, and owes no obligation: a test may meet it.
        if Criterion::of_command(command).is_some() {
            let nodes = self.model.tested_node().map(|node| node.name.clone()).into_iter();
            return Coverage {
                nodes: nodes.collect(),
                unclaimed: Vec::new(),
                left_out: Vec::new(),
            };
        }
        Coverage {
            nodes: self.model.nodes_of_command(command),
            unclaimed: self.model.unclaimed(command, parts, budget),
            left_out: self.model.left_out(command, parts),
        }
    }

    fn meaning(
        &self,
        command: &str,
        part: &format::Part,
        budget: &Budget,
    ) -> Result<cert::Meaning, Fault> {
        self.model.meaning(command, part, budget)
    }
}

impl Lustre<'_> {
    fn selected_checks(&self, tree: Tree, options: &CheckOptions) -> Vec<Site> {
        let is_selected = |instance: usize, check: &Check| match check.kind {
            CheckKind::NonVacuity => options.non_vacuity,
            CheckKind::Reachability if !options.reachability => false,
            CheckKind::Exhaustiveness if !options.mode_checks => false,
            kind if instance == 0 || coverage::is_owed_at_each_call(kind) => true,
            _ => {
                options.subproperties
                    && !self.exemptions.cover(tree.node(0), tree.node(instance), check)
            }
        };
        let of_instance = |instance| {
            let checks = tree.node(instance).checks.iter().enumerate();
            checks
                .filter(move |(_, check)| is_selected(instance, check))
                .map(move |(at, _)| (instance, at))
        };
        (0..tree.instances.len()).flat_map(of_instance).collect()
    }
}

/// A node with all that it calls. Its goals are its `checks`, and then its temporal properties.
struct CallTree<'a> {
    model: &'a Model,
    options: &'a CheckOptions,
    /// The program, once some contracts have been replaced by bodies.
    refined: Option<Elaborated>,
    instances: Instances,
    checks: Vec<Site>,
    /// The first check that is too deep to list. One last goal stands for it and all after it.
    unlisted: Option<Site>,
}

impl CallTree<'_> {
    fn drop_deepest_checks(&mut self) {
        let mut depths: Vec<usize> = Vec::with_capacity(self.instances.len());
        for instance in self.instances.iter() {
            depths.push(instance.caller.map_or(0, |(caller, _)| depths[caller] + 1));
        }
        let mut listed = 0;
        let first = self.checks.iter().position(|&(instance, _)| {
            listed += depths[instance].saturating_sub(FREE_CALLS);
            listed > MOST_LISTED_CALLS
        });
        self.unlisted = first.and_then(|first| self.checks.drain(first..).next());
    }

    fn tree(&self) -> Tree<'_> {
        let program = &self.refined.as_ref().unwrap_or(&self.model.core).program;
        Tree { sources: &self.model.sources, program, instances: &self.instances }
    }
}

impl Subject for CallTree<'_> {
    fn scope(&self, number: usize) -> Scope {
        self.tree().scope(number)
    }

    fn goals(&self) -> Vec<Goal> {
        let tree = self.tree();
        let abstracted = tree.abstracted_nodes();
        let mut counts: Map<Key, usize> = Map::default();
        let mut goal = |instance: usize,
                        name: &str,
                        wording: &Wording,
                        check: CheckKind,
                        span: Span| {
            let calls =
                tree.instances.path(tree.program, instance).into_iter().map(|call| call.span);
            let mut key = Key { calls: calls.collect(), span, ordinal: 0, kind: check.name() };
            key.ordinal = *counts.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            let position = tree.sources.position(span);
            let property = Property {
                instance: tree.path(instance),
                wording: wording.clone(),
                calls: tree.calls(instance),
                abstracted: abstracted.clone(),
                ..Property::undecided(name.to_owned(), check, position, tree.node(0).name.clone())
            };
            let kind = match check {
                CheckKind::Liveness => GoalKind::Temporal,
                CheckKind::Guarantee | CheckKind::Ensure | CheckKind::Type if instance == 0 => {
                    GoalKind::Promise
                }
                _ => GoalKind::Safety,
            };
            Goal { key, property, kind }
        };
        let mut goals = Vec::new();
        for &(instance, position) in &self.checks {
            let check = &tree.node(instance).checks[position];
            let mut own = goal(instance, &check.name, &check.wording, check.kind, check.span);
            own.property.site = Some((instance, position));
            goals.push(own);
        }
        for temporal in &tree.node(0).temporal {
            goals.push(goal(
                0,
                &temporal.name,
                &temporal.wording,
                CheckKind::Liveness,
                temporal.span,
            ));
        }
        if let Some((instance, position)) = self.unlisted {
            let Check { span, kind, .. } = tree.node(instance).checks[position];
            let name = "this property, and those of all deeper calls";
            let mut rest = goal(instance, name, &Wording::default(), kind, span);
            rest.property.verdict = Verdict::Unknown(TOO_DEEP);
            goals.push(Goal { kind: GoalKind::Unchecked, ..rest });
        }
        goals
    }

    fn refinable(&self) -> Vec<Refinable> {
        let tree = self.tree();
        let part = |instance: usize| Refinable {
            name: tree.node(instance).name.clone(),
            depth: tree.instances.path(tree.program, instance).len(),
        };
        (1..tree.instances.len())
            .filter(|&instance| tree.node(instance).is_refinable)
            .map(part)
            .collect()
    }

    fn lower(
        &self,
        safety: &[usize],
        temporal: Option<usize>,
        budget: &Budget,
    ) -> Result<Box<dyn Lowering + '_>, Stop> {
        let sites = safety.iter().map(|&goal| self.checks[goal]).collect();
        let temporal = temporal.map(|goal| goal - self.checks.len());
        Ok(Box::new(lowering::LoweredTree::new(
            self.tree(),
            sites,
            temporal,
            self.options,
            budget,
        )?))
    }
}
