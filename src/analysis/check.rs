//! Checking: runs the engines on each node to be analysed, and replays what they find.
//!
//! Analyses share the time that is left equally, and those that ran out get further turns with
//! what the others did not use. In a compositional analysis, a counterexample that may be due to a
//! weak contract is not reported; the callee's body replaces the contract, nearest calls first.

use std::time::{Duration, Instant};

use super::certificate::{Certificate, Collector};
use super::execution::Tree;
use super::liveness::Question;
use super::replay::{Replay, stop_of};
use super::{CheckOptions, Finding, Model, Property, Scope, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::lustre::{
    self, Abstraction, Check, CheckKind, Elaborated, Failure, Goal, Instances, Lowered, Rules,
    Site, Wording,
};
use crate::mc::{self, Event, Outcome};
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

    fn is_selected(&self, tree: Tree, instance: usize, check: &Check) -> bool {
        match check.kind {
            CheckKind::NonVacuity => self.options.non_vacuity,
            CheckKind::Reachability if !self.options.reachability => false,
            CheckKind::Exhaustiveness if !self.options.mode_checks => false,
            CheckKind::Assumption
            | CheckKind::Overflow
            | CheckKind::Division
            | CheckKind::Bounds => true,
            _ if instance == 0 => true,
            _ if tree.node(0).checks.is_empty() && self.covered.contains(&check.span) => false,
            _ => {
                self.options.subproperties
                    && !self.analysed_alone.contains(&tree.node(instance).name[..])
            }
        }
    }

    /// The checks to decide. Each gets an entry in `results`.
    fn selected_checks(
        &self,
        tree: Tree,
        abstracted: &[String],
        results: &mut Map<Key, Property>,
    ) -> Vec<(Site, Key)> {
        let (mut selected, mut counts) = (Vec::new(), Map::<Key, usize>::default());
        for instance in 0..tree.instances.len() {
            let checks = tree.node(instance).checks.iter().enumerate();
            for (position, check) in
                checks.filter(|(_, check)| self.is_selected(tree, instance, check))
            {
                let calls = tree
                    .instances
                    .path(tree.program, instance)
                    .iter()
                    .map(|call| call.span)
                    .collect();
                let key = Key { calls, span: check.span, kind: check.kind, ordinal: 0 };
                let key = Key {
                    ordinal: *counts.entry(key.clone()).and_modify(|n| *n += 1).or_default(),
                    ..key
                };
                let property = self.enter(
                    tree,
                    (instance, &check.name, &check.wording),
                    &key,
                    abstracted,
                    results,
                );
                if property.abstracted == abstracted {
                    property.site = Some((instance, position));
                }
                selected.push(((instance, position), key));
            }
        }
        selected
    }

    /// The entry of a property, which is made if it is new.
    fn enter<'r>(
        &self,
        tree: Tree,
        (instance, name, wording): (usize, &str, &Wording),
        key: &Key,
        abstracted: &[String],
        results: &'r mut Map<Key, Property>,
    ) -> &'r mut Property {
        let property = results.entry(key.clone()).or_insert_with(|| Property {
            name: name.to_owned(),
            kind: key.kind,
            position: tree.sources.position(key.span),
            node: tree.node(0).name.clone(),
            instance: tree.path(instance),
            wording: wording.clone(),
            calls: tree.calls(instance),
            verdict: Verdict::Unknown(Stop::Timeout),
            engine: None,
            depth: 0,
            time: self.started.elapsed(),
            abstracted: Vec::new(),
            trace: None,
            argument: None,
            site: None,
        });
        if matches!(property.verdict, Verdict::Unknown(_)) {
            property.abstracted = abstracted.to_vec();
        }
        property
    }

    /// Works on each undecided liveness property, and says whether a contract has to be refined.
    fn run_liveness(
        &mut self,
        tree: Tree,
        abstracted: &[String],
        results: &mut Map<Key, Property>,
        budget: &Budget,
    ) -> bool {
        let temporal = &tree.node(0).temporal;
        if temporal.is_empty() {
            return false;
        }
        let checks = self.selected_checks(tree, abstracted, results).into_iter();
        let invariants: &Vec<Site> = &checks
            .filter(|(_, key)| results[key].verdict == Verdict::Valid)
            // A certificate cannot carry a proof over from before a refinement.
            .filter(|(_, key)| self.collector.is_none() || results[key].abstracted == abstracted)
            .map(|check| check.0)
            .collect();
        let (options, trace_callees) = (&self.options.for_engines(), self.options.trace_callees);
        let (mut must_refine, mut is_vacuous) = (false, false);
        for (left, (position, temporal)) in
            (1..=temporal.len()).rev().zip(temporal.iter().enumerate())
        {
            let key = Key {
                calls: Vec::new(),
                span: temporal.span,
                kind: CheckKind::Liveness,
                ordinal: 0,
            };
            let property =
                self.enter(tree, (0, &temporal.name, &temporal.wording), &key, abstracted, results);
            if !matches!(property.verdict, Verdict::Unknown(_)) {
                continue;
            }
            let mut answered = property.clone();
            let question = Question { tree, temporal, invariants, options, trace_callees };
            let can_refine = self.can_refine(tree);
            let mut record = |lowered: &Lowered, decision: &mut mc::live::Decision| {
                let stands = decision.evidence.is_proof() || !can_refine;
                if let Some(collector) = self.collector.as_mut().filter(|_| stands) {
                    collector.add_liveness(tree, lowered, position, decision, budget);
                }
            };
            is_vacuous |= question.answer(&mut answered, &mut record, &budget.share(left));
            if answered.verdict == Verdict::Falsifiable && can_refine {
                must_refine = true;
                continue;
            }
            *property = Property { time: self.started.elapsed(), ..answered };
            if !matches!(property.verdict, Verdict::Unknown(_)) {
                (self.observer)(Finding::Decided(property));
            }
        }
        if is_vacuous {
            (self.observer)(Finding::NoFairRun { node: &tree.node(0).name });
        }
        must_refine
    }

    /// Runs the engines once, and says whether a contract has to be refined.
    fn run(
        &mut self,
        tree: Tree,
        abstracted: &[String],
        results: &mut Map<Key, Property>,
        budget: &Budget,
    ) -> bool {
        let mut checks = self.selected_checks(tree, abstracted, results);
        checks.retain(|(_, key)| matches!(results[key].verdict, Verdict::Unknown(_)));
        let Some(lowered) = lower_what_can_be(tree, &mut checks, results, budget) else {
            return false;
        };
        let (sites, keys): (Vec<Site>, Vec<Key>) = checks.into_iter().unzip();
        let can_refine = self.can_refine(tree);
        let mut must_refine = false;
        let options = self.options.for_engines();
        let mut decided = Vec::new();
        let proofs = mc::check(&lowered.system, &options, budget, &mut |event| match event {
            Event::NoRun { steps } => {
                (self.observer)(Finding::NoRun { node: &tree.node(0).name, steps })
            }
            Event::Decided(_, Outcome { verdict: mc::Verdict::Falsified(_), .. }) if can_refine => {
                must_refine = true
            }
            Event::Decided(position, outcome) => {
                if let Some(property) = results.get_mut(&keys[position]) {
                    let replay = Replay {
                        tree,
                        lowered: &lowered,
                        position,
                        site: sites[position],
                        options: self.options,
                    };
                    let trace = match &outcome.verdict {
                        mc::Verdict::Falsified(trace) if self.collector.is_some() => {
                            Some(trace.clone())
                        }
                        _ => None,
                    };
                    self.settle(property, outcome, replay, budget);
                    if !matches!(property.verdict, Verdict::Unknown(_) | Verdict::InternalError(_))
                    {
                        decided.push((position, trace));
                    }
                }
            }
        });
        if let Some(collector) = &mut self.collector {
            collector.add_safety(tree, &lowered, &sites, decided, &proofs);
        }
        must_refine
    }

    fn settle(
        &mut self,
        property: &mut Property,
        outcome: Outcome,
        replay: Replay,
        budget: &Budget,
    ) {
        let seeks_witness = property.kind.seeks_witness();
        property.verdict = match outcome.verdict {
            mc::Verdict::Valid if seeks_witness => Verdict::Unreachable,
            mc::Verdict::Valid => Verdict::Valid,
            mc::Verdict::Unknown(stop) => Verdict::Unknown(stop),
            mc::Verdict::InternalError(cause) => Verdict::InternalError(cause),
            mc::Verdict::Falsified(trace) => match replay.confirm(trace, budget) {
                Ok(execution) => {
                    property.trace = Some(execution);
                    if seeks_witness { Verdict::Reachable } else { Verdict::Falsifiable }
                }
                Err(verdict) => verdict,
            },
        };
        (property.engine, property.depth, property.time) =
            (outcome.engine, outcome.depth, self.started.elapsed());
        let in_contract =
            matches!(property.kind, CheckKind::Guarantee | CheckKind::Ensure | CheckKind::Type);
        if property.verdict == Verdict::Falsifiable && in_contract && replay.site.0 == 0 {
            self.refuted.insert(property.node.clone());
        }
        if !matches!(property.verdict, Verdict::Unknown(_)) {
            (self.observer)(Finding::Decided(property));
        }
    }
}

/// The system for `checks`. Those that no system expresses are dropped, and become unknown.
fn lower_what_can_be(
    tree: Tree,
    checks: &mut Vec<(Site, Key)>,
    results: &mut Map<Key, Property>,
    budget: &Budget,
) -> Option<Lowered> {
    let lower = |checks: &[(Site, Key)]| {
        let sites: Vec<Site> = checks.iter().map(|check| check.0).collect();
        lustre::lower(tree.program, tree.instances, &sites, budget).map_err(stop_of)
    };
    let mut give_up = |key: &Key, stop| {
        results.entry(key.clone()).and_modify(|found| found.verdict = Verdict::Unknown(stop));
    };
    let mut lowered = (!checks.is_empty()).then(|| lower(checks))?;
    if matches!(lowered, Err(Stop::Incomplete(_))) && lower(&[]).is_ok() {
        let alone = |check: &(Site, Key)| lower(std::slice::from_ref(check));
        checks.retain(|check| alone(check).map_err(|stop| give_up(&check.1, stop)).is_ok());
        lowered = (!checks.is_empty()).then(|| lower(checks))?;
    }
    lowered.map_err(|stop| checks.iter().for_each(|check| give_up(&check.1, stop))).ok()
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
