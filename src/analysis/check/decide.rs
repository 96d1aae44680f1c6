//! One run of the engines on one call tree: which properties it has, and what becomes of each.
//!
//! A verdict is entered only after its counterexample has been replayed, and never changes.

use super::{Checker, Key};
use crate::analysis::execution::Tree;
use crate::analysis::liveness::Question;
use crate::analysis::replay::{Replay, stop_of};
use crate::analysis::{Finding, Property, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::ltl::Shared;
use crate::lustre::{self, Check, CheckKind, Lowered, Site, Wording};
use crate::mc::{self, Event, Outcome};

impl Checker<'_> {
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
    pub(super) fn run_liveness(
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
            let mut record =
                |lowered: &Lowered, shared: &[Shared], decision: &mut mc::live::Decision| {
                    let stands = decision.evidence.is_proof() || !can_refine;
                    if let Some(collector) = self.collector.as_mut().filter(|_| stands) {
                        collector.add_liveness(tree, lowered, position, shared, decision, budget);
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
    pub(super) fn run(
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
