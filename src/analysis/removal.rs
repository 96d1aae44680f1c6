//! What cores and cuts share: a checked node, elaborated again with its elements removable.

use std::sync::Arc;

use super::execution::Tree;
use super::replay::stop_of;
use super::{CheckOptions, Element, Execution, LoadError, Model, Property};
use crate::budget::{Budget, Stop};
use crate::lustre::outline::{Category, Outline};
use crate::lustre::weaken::{Selection, listed_equations, weaken};
use crate::lustre::{
    self, Failure, FunctionId, GLOBAL_CONSTANTS, Instances, Lowered, NodeId, Program, Scenario,
    Site,
};
use crate::mc::cores::{Cut, Oracle, Shortfall};
use crate::term::Term;

/// The positions of the `wanted` safety properties, in classes that one analysis decided.
pub(super) fn analyses(
    properties: &[Property],
    wanted: impl Fn(&Property) -> bool,
) -> Vec<Vec<usize>> {
    let mut classes: Vec<Vec<usize>> = Vec::new();
    for (position, property) in properties.iter().enumerate() {
        if property.site.is_none() || property.node == GLOBAL_CONSTANTS || !wanted(property) {
            continue;
        }
        let is_same = |class: &&mut Vec<usize>| {
            let other = &properties[class[0]];
            other.node == property.node && other.abstracted == property.abstracted
        };
        match classes.iter_mut().rev().find(is_same) {
            Some(class) => class.push(position),
            None => classes.push(vec![position]),
        }
    }
    classes
}

impl Model {
    /// The elements that the program marks, with `--%IVC` or if `weak` with `weakly`; or else all.
    pub fn usual_selection(&self, weak: bool) -> Selection {
        let outline = Outline::new(&self.ast, &self.sources);
        let weak = weak && outline.clauses.values().any(|clause| clause.is_weak);
        let listed = !outline.directives("IVC").is_empty();
        let categories = if weak || listed { Vec::new() } else { Category::ALL.to_vec() };
        Selection { categories, weak, listed, main_only: false }
    }

    /// The outline, unless `selection` asks for a `--%IVC` that is wrong.
    pub(super) fn outline_for(&self, selection: &Selection) -> Result<Outline<'_>, LoadError> {
        let outline = Outline::new(&self.ast, &self.sources);
        match selection.listed.then(|| listed_equations(&outline)) {
            Some(Err(failure)) => Err(LoadError::new(&self.sources, failure)),
            _ => Ok(outline),
        }
    }

    /// The program and the root on which the properties at the positions `class` were decided, and
    /// their checks there.
    pub(super) fn program_of(
        &self,
        (properties, class): (&[Property], &[usize]),
        budget: &Budget,
    ) -> Result<(Program, NodeId, Vec<Site>), Failure> {
        let Property { node, abstracted, .. } = &properties[class[0]];
        let (program, root) = self.call_tree(node, abstracted, budget)?;
        let instances = Instances::new(&program, root);
        let foreign = Stop::Incomplete("the property is not this model's");
        let site = |&position: &usize| {
            let (property, (instance, at)) = (&properties[position], properties[position].site?);
            let check = program.nodes[instances.get(instance)?.node].checks.get(at)?;
            (check.name == property.name && check.kind == property.kind).then_some((instance, at))
        };
        let sites = class.iter().map(site).collect::<Option<_>>().ok_or(foreign)?;
        Ok((program, root, sites))
    }
}

/// A program with a flag for each element. Its system's properties are those of one class.
pub(super) struct Removal<'a> {
    model: &'a Model,
    program: Program,
    instances: Instances,
    sites: Vec<Site>,
    lowered: Lowered,
    /// Both by element.
    flags: Vec<FunctionId>,
    pub elements: Arc<[Element]>,
}

impl<'a> Removal<'a> {
    pub fn new(
        model: &'a Model,
        outline: &Outline,
        class: (&[Property], &[usize]),
        selection: &Selection,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let (mut program, root, sites) = model.program_of(class, budget).map_err(stop_of)?;
        let removable = weaken(&mut program, root, outline, selection).map_err(stop_of)?;
        let instances = Instances::new(&program, root);
        let lowered = lustre::lower(&program, &instances, &sites, budget).map_err(stop_of)?;
        let flags = removable.iter().map(|removable| removable.flag).collect();
        let elements = removable.iter().map(|r| Element::new(&model.sources, &r.element)).collect();
        Ok(Removal { model, program, instances, sites, lowered, flags, elements })
    }

    /// Runs `task` with an oracle whose counterexamples are replayed here.
    pub fn with_oracle(&self, options: &CheckOptions, task: impl FnOnce(&mut Oracle)) {
        let latch = |&flag: &FunctionId| self.lowered.constant_scalars(flag).first().copied();
        let flags: Vec<Option<Term>> = self.flags.iter().map(latch).collect();
        let replay = |cut: &Cut, goal: &[usize], budget: &Budget| {
            self.replay(cut, goal, &[], budget).map(drop)
        };
        task(&mut Oracle::new(&self.lowered.system, &flags, &options.for_engines(), &replay));
    }

    /// One of the properties `goal` that the cut's trace breaks, and that run.
    pub fn execution(
        &self,
        cut: &Cut,
        goal: &[usize],
        callees: bool,
        budget: &Budget,
    ) -> Result<(usize, Execution), Shortfall> {
        let Removal { program, instances, .. } = self;
        let tree = Tree { sources: &self.model.sources, program, instances };
        let watched = tree.visible_streams(cut.trace.steps.len(), callees);
        let (broken, mut scenario, run) = self.replay(cut, goal, &watched, budget)?;
        self.flags.iter().for_each(|&flag| drop(scenario.functions.remove(&(flag, Vec::new()))));
        Ok((broken, tree.execution(&scenario, &watched, &run)))
    }

    /// Runs the cut's trace on the simulator, with exactly the cut's elements removed.
    fn replay(
        &self,
        cut: &Cut,
        goal: &[usize],
        watched: &[Site],
        budget: &Budget,
    ) -> Result<(usize, Scenario, lustre::Run), Shortfall> {
        let Removal { program, instances, .. } = self;
        let mut scenario = self.lowered.scenario(program, instances, &cut.trace);
        for (element, &flag) in self.flags.iter().enumerate() {
            let is_removed = cut.elements.binary_search(&element).is_ok();
            scenario.functions.insert((flag, Vec::new()), lustre::Value::Bool(is_removed));
        }
        let run =
            lustre::simulate(program, instances, &scenario, watched, budget).map_err(stop_of)?;
        let last = scenario.steps.wrapping_sub(1);
        let fault = match goal.iter().find(|&&p| run.failed_checks.contains(&(self.sites[p], last)))
        {
            _ if !run.broken_constraints.is_empty() => "breaks an assertion",
            None => "does not end in a violation",
            Some(&broken) => return Ok((broken, scenario, run)),
        };
        Err(Shortfall::Internal(format!("on the simulator, the counterexample {fault}")))
    }
}

/// The goals for a class of so many properties: each on its own, or all as one.
pub(super) fn goals(count: usize, per_property: bool) -> Vec<Vec<usize>> {
    match per_property {
        true => (0..count).map(|property| vec![property]).collect(),
        false => vec![(0..count).collect()],
    }
}

/// The positions below `count` that are not in the increasing `set`.
pub(super) fn complement(count: usize, set: &[usize]) -> Vec<usize> {
    (0..count).filter(|position| set.binary_search(position).is_err()).collect()
}
