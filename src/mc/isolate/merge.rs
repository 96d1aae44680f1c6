//! Completes the counterexamples of components to runs of the whole system.
//!
//! Components that a counterexample does not concern get a *filler*: inputs that meet their
//! constraints, which remember nothing. A whole run costs as much as the system is large, so
//! counterexamples of different components share one when they are equally long.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::partition::{COMMON, Partition};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::mc::transform::{Selection, Slice, Transform, Transformed};
use crate::mc::unroll::{Origin, Unrolling};
use crate::mc::{Outcome, Verdict};
use crate::smt::{Answer, Solver};
use crate::system::{System, Trace};

/// A counterexample in a slice.
pub struct Refutation {
    pub property: usize,
    pub selection: Arc<Selection>,
    pub trace: Arc<Trace>,
    pub outcome: Outcome,
}

/// A first and a later step that meet all constraints outside the common component, if any do.
pub fn filler(
    system: &System,
    partition: &Partition,
    budget: &Budget,
) -> Result<Option<Trace>, Stop> {
    let mut selection = Selection::default();
    for component in partition.components.iter().skip(1).filter(|own| !own.constraints.is_empty()) {
        selection.inputs.extend(&component.inputs);
        let limits = component.constraints.iter().filter(|own| !partition.typings.contains(*own));
        selection.constraints.extend(limits);
    }
    let Transformed { system: mut slice, transform } = Slice::apply(system, selection);
    let mut run = Unrolling::new(Origin::Start);
    let mut solver = Solver::new();
    let steps =
        [run.constraint_at(&mut slice, 0, budget)?, run.constraint_at(&mut slice, 1, budget)?];
    let answer = solver.check(&mut slice.terms, &steps, budget)?;
    Ok((answer == Answer::Sat)
        .then(|| transform.trace_back(run.trace(&mut slice, &mut solver, 2, &[]))))
}

/// Gives `report` each refuted property, with a run of the whole system.
pub fn complete(
    refutations: Vec<Refutation>,
    partition: &Partition,
    filler: &Trace,
    report: &mut dyn FnMut(usize, Outcome),
) {
    // By length, and by how many runs of that length a component had before: those that share a run.
    let mut batches: BTreeMap<(usize, usize), Vec<Refutation>> = BTreeMap::new();
    let mut counts: Map<(usize, usize), usize> = Map::default();
    for (position, mut refutation) in refutations.into_iter().enumerate() {
        if !refutation.trace.segments.is_empty() {
            // The filler's first step is not one to repeat, and other runs have other segments.
            Arc::make_mut(&mut refutation.trace).set_first_step_apart();
            batches.insert((usize::MAX, position), vec![refutation]);
            continue;
        }
        let length = refutation.trace.steps.len();
        let own = partition.of_property[refutation.property];
        let rivals =
            counts.entry((length, if partition.is_disjoint() { own } else { COMMON })).or_default();
        batches.entry((length, *rivals)).or_default().push(refutation);
        *rivals += 1;
    }
    for batch in batches.into_values() {
        let model = &*batch[0].trace;
        let steps = (0..model.steps.len()).map(|time| filler.steps[time.min(1)].clone()).collect();
        let mut whole = Trace {
            initial: filler.initial.clone(),
            steps,
            segments: model.segments.clone(),
            ..Trace::default()
        };
        for Refutation { property, selection, trace, .. } in &batch {
            // Only the common component has functions, and a batch has one run of it at most.
            whole.functions.extend(trace.functions.clone());
            let own = partition.of_property[*property];
            let belongs =
                |component: Option<usize>| component == Some(own) || component == Some(COMMON);
            for (&latch, value) in selection.latches.iter().zip(&trace.initial) {
                if belongs(partition.of_latch[latch]) {
                    whole.initial[latch] = value.clone();
                }
            }
            for (position, &input) in selection.inputs.iter().enumerate() {
                if belongs(partition.of_input[input]) {
                    for (step, values) in whole.steps.iter_mut().zip(&trace.steps) {
                        step[input] = values[position].clone();
                    }
                }
            }
        }
        let whole = Arc::new(whole);
        for Refutation { property, outcome, .. } in batch {
            report(
                property,
                Outcome { verdict: Verdict::Falsified(Arc::clone(&whole)), ..outcome },
            );
        }
    }
}
