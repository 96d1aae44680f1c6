//! Checking: runs the engines on each node to be analysed, and replays what they find.
//!
//! Analyses share the time that is left equally, and those that ran out get further turns with
//! what the others did not use. In a compositional analysis, a counterexample that may be due to a
//! weak contract is not reported; the callee's body replaces the contract, nearest calls first.

mod decide;

use std::time::{Duration, Instant};

use super::certificate::{Certificate, Collector};
use super::execution::Tree;
use super::replay::stop_of;
use super::{CheckOptions, Finding, Model, Property, Scope, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::lustre::{self, Abstraction, CheckKind, Elaborated, Failure, Goal, Instances, Rules};
use crate::source::Span;

impl Model {
    /// Checks every property, tells `observer` of each finding at once, and returns the
    /// properties, callees' analyses first and in source order within each.
    pub fn check(
        &self,
        options: &CheckOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Finding),
    ) -> Vec<Property> {
        self.check_collecting(options, budget, observer, None)
    }

    /// The same, with a certificate for every property that is decided.
    pub fn certify(
        &self,
        options: &CheckOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Finding),
    ) -> (Vec<Property>, Certificate) {
        let mut collector = Collector::default();
        let properties = self.check_collecting(options, budget, observer, Some(&mut collector));
        (properties, collector.finish(self, "check"))
    }

    fn check_collecting(
        &self,
        options: &CheckOptions,
        budget: &Budget,
        observer: &mut dyn FnMut(Finding),
        collector: Option<&mut Collector>,
    ) -> Vec<Property> {
        let alone = self.core.goals.iter().filter(|_| self.rules.modular);
        let analysed_alone =
            alone.map(|goal| &self.core.program.nodes[goal.root].name[..]).collect();
        let mut checker = Checker {
            model: self,
            options,
            observer,
            collector,
            started: Instant::now(),
            refuted: Set::default(),
            analysed_alone,
            covered: self.covered_checks(),
        };
        let is_wanted = |(_, goal): &(usize, &Goal)| match goal.is_mode_check {
            true => options.mode_checks,
            false => options.bodies || self.core.program.nodes[goal.root].is_abstract,
        };
        let goals = self.core.goals.iter().enumerate().filter(is_wanted);
        let mut analyses: Vec<Analysis> =
            goals.zip(0..).map(|((at, &goal), n)| Analysis::new(goal, at, n)).collect();
        loop {
            let mut open: Vec<&mut Analysis> =
                analyses.iter_mut().filter(|analysis| analysis.is_open).collect();
            let count = open.len();
            for (position, analysis) in open.iter_mut().enumerate() {
                checker.take_turn(analysis, &budget.share(count - position));
            }
            let progressed = open.iter().any(|analysis| !analysis.is_open);
            if !progressed || budget.poll().is_err() {
                break;
            }
        }
        analyses.iter().filter(|analysis| analysis.is_open).for_each(|open| checker.finish(open));
        let in_order = |analysis: Analysis| {
            let mut found: Vec<(Key, Property)> = analysis.results.into_iter().collect();
            found.sort_by(|a, b| a.0.order().cmp(&b.0.order()));
            found.into_iter().map(|entry| entry.1)
        };
        analyses.into_iter().flat_map(in_order).collect()
    }

    /// The program for one analysis of `node`, with the bodies of the `concrete` callees.
    pub(super) fn refined(
        &self,
        node: &str,
        is_mode_check: bool,
        concrete: Set<String>,
        budget: &Budget,
    ) -> Result<(Elaborated, Goal), Failure> {
        let (main, abstraction) = (vec![node.to_owned()], Abstraction::AllBut(concrete));
        let rules = Rules { main, modular: false, abstraction, ..self.rules.clone() };
        let core = lustre::elaborate(&self.ast, &self.sources, &rules, budget)?;
        let same = |goal: &&Goal| {
            goal.is_mode_check == is_mode_check && core.program.nodes[goal.root].name == node
        };
        let goal =
            *core.goals.iter().find(same).ok_or(Stop::Incomplete("the node cannot be refined"))?;
        Ok((core, goal))
    }

    fn covered_checks(&self) -> Set<Span> {
        let Elaborated { program, goals, .. } = &self.core;
        let stating = goals
            .iter()
            .filter(|goal| !goal.is_mode_check && !program.nodes[goal.root].checks.is_empty());
        let mut nodes: Set<_> = stating.map(|goal| goal.root).collect();
        for id in program.nodes.ids().rev() {
            if nodes.contains(&id) {
                nodes.extend(program.nodes[id].calls.iter().map(|call| call.callee));
            }
        }
        nodes.into_iter().flat_map(|id| &program.nodes[id].checks).map(|check| check.span).collect()
    }
}

/// Names a property in a way that refinement does not change.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    calls: Vec<Span>,
    span: Span,
    kind: CheckKind,
    ordinal: usize,
}

impl Key {
    fn order(&self) -> (&[Span], Span, usize, &str) {
        (&self.calls, self.span, self.ordinal, self.kind.name())
    }
}

/// The analysis of one node.
struct Analysis {
    goal: Goal,
    /// The goal's position among the model's.
    position: usize,
    scope: Scope,
    time: Duration,
    /// The program, once some contracts have been replaced by bodies; and those nodes.
    refined: Option<Elaborated>,
    concrete: Set<String>,
    results: Map<Key, Property>,
    /// Whether more time could decide more.
    is_open: bool,
}

impl Analysis {
    fn new(goal: Goal, position: usize, number: usize) -> Self {
        Analysis {
            goal,
            position,
            scope: Scope { number, ..Scope::default() },
            time: Duration::ZERO,
            refined: None,
            concrete: Set::default(),
            results: Map::default(),
            is_open: true,
        }
    }
}

struct Checker<'a> {
    model: &'a Model,
    options: &'a CheckOptions,
    observer: &'a mut dyn FnMut(Finding),
    collector: Option<&'a mut Collector>,
    started: Instant,
    /// The nodes that break their own contracts, which therefore cannot stand in for them.
    refuted: Set<String>,
    /// In a modular analysis, the nodes whose properties are checked once and not at each call.
    analysed_alone: Set<&'a str>,
    /// The checks under the main nodes that state something themselves. A main node that states
    /// nothing is only a library node that happens not to be called, and does not repeat them.
    covered: Set<Span>,
}

impl Checker<'_> {
    /// Gives `analysis` one turn, and reports its end if more time could not decide more.
    fn take_turn(&mut self, analysis: &mut Analysis, budget: &Budget) {
        let (started, limit) =
            (Instant::now(), self.options.time_per_node.unwrap_or(Duration::MAX));
        self.advance(analysis, &budget.within(limit.saturating_sub(analysis.time)));
        analysis.time += started.elapsed();
        let lacks_time = |found: &Property| found.verdict == Verdict::Unknown(Stop::Timeout);
        analysis.is_open = analysis.time < limit && analysis.results.values().any(lacks_time);
        if !analysis.is_open {
            self.finish(analysis);
        }
    }

    /// Reports the properties that stay undecided.
    fn finish(&mut self, analysis: &Analysis) {
        let mut left: Vec<_> = analysis.results.iter().collect();
        left.retain(|entry| matches!(entry.1.verdict, Verdict::Unknown(_)));
        left.sort_by_key(|entry| entry.0.order());
        (self.observer)(Finding::Analysing(&analysis.scope));
        left.into_iter().for_each(|entry| (self.observer)(Finding::Decided(entry.1)));
        (self.observer)(Finding::Finished);
    }

    fn can_refine(&self, tree: Tree) -> bool {
        self.options.refinement && refinable(tree).next().is_some()
    }

    /// Works on `analysis` until it is finished or the budget ends.
    fn advance(&mut self, analysis: &mut Analysis, budget: &Budget) {
        loop {
            let program = &analysis.refined.as_ref().unwrap_or(&self.model.core).program;
            let instances = &Instances::new(program, analysis.goal.root);
            let tree = Tree { sources: &self.model.sources, program, instances };
            let abstracted = tree.abstracted_nodes();
            analysis.scope = tree.scope(analysis.scope.number);
            (self.observer)(Finding::Analysing(&analysis.scope));
            let mut callees: Vec<String> = refinable(tree)
                .map(|entry| entry.1)
                .filter(|&name| self.options.refinement && self.refuted.contains(name))
                .cloned()
                .collect();
            callees.sort_unstable();
            callees.dedup();
            if let Some(collector) = &mut self.collector {
                collector.turn_to(analysis.position, &analysis.concrete);
            }
            let results = &mut analysis.results;
            // Safety goes first, because liveness can use what it proves.
            let for_safety = &budget.share(1 + tree.node(0).temporal.len());
            if callees.is_empty()
                && (self.run(tree, &abstracted, results, for_safety)
                    || self.run_liveness(tree, &abstracted, results, budget))
            {
                callees = nearest_refinable(tree);
            }
            if callees.is_empty() {
                break;
            }
            (self.observer)(Finding::Refining { node: &tree.node(0).name, callees: &callees });
            let node = tree.node(0).name.clone();
            analysis.concrete.extend(callees);
            if let Err(failure) = self.refine(analysis, node, budget) {
                let stop = stop_of(failure);
                let undecided = analysis
                    .results
                    .values_mut()
                    .filter(|p| matches!(p.verdict, Verdict::Unknown(_)));
                undecided.for_each(|property| property.verdict = Verdict::Unknown(stop));
                break;
            }
        }
    }

    fn refine(
        &self,
        analysis: &mut Analysis,
        node: String,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let (is_mode_check, concrete) = (analysis.goal.is_mode_check, analysis.concrete.clone());
        let (core, goal) = self.model.refined(&node, is_mode_check, concrete, budget)?;
        (analysis.refined, analysis.goal) = (Some(core), goal);
        Ok(())
    }
}

/// The instances whose contracts may be replaced by their bodies, nearest first, with their names.
fn refinable(tree: Tree<'_>) -> impl Iterator<Item = (usize, &String)> {
    let nodes = (1..tree.instances.len()).map(move |instance| (instance, tree.node(instance)));
    nodes.filter(|entry| entry.1.is_refinable).map(|(instance, node)| (instance, &node.name))
}

/// The refinable nodes that are fewest calls away from the root.
fn nearest_refinable(tree: Tree) -> Vec<String> {
    let depth = |instance| tree.instances.path(tree.program, instance).len();
    let least = refinable(tree).next().map(|nearest| depth(nearest.0));
    let nearest = refinable(tree).take_while(|entry| Some(depth(entry.0)) == least);
    let mut names: Vec<String> = nearest.map(|entry| entry.1.clone()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
