//! The inputs that a value rests on in one run: a dynamic slice (Korel and Laski, 1988).
//!
//! A conjunction that fails rests on one failing part, a choice on its condition and the branch
//! taken, and a latch on the step before. So every run of that length which agrees on the inputs
//! found gives the same value.

use super::{System, Trace};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Evaluator, Model, Op, Term, Value};

/// The work of evaluating one node.
const NODE_WORK: u64 = 10;

/// The value of one input at one step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// A position among the system's inputs.
    pub input: usize,
    pub step: usize,
}

/// Finds a system's variables, so that each slice costs only as much as its cone is large.
pub struct Slicer {
    latches: Map<Term, usize>,
    inputs: Map<Term, usize>,
}

/// The positions of the variables that a term depends on, and the number of its nodes.
#[derive(Default)]
struct Cone {
    latches: Vec<usize>,
    inputs: Vec<usize>,
    size: u64,
}

impl Slicer {
    pub fn new(system: &System) -> Slicer {
        Slicer {
            latches: system.latches.iter().map(|latch| latch.state).zip(0..).collect(),
            inputs: system.inputs.iter().copied().zip(0..).collect(),
        }
    }

    /// What the value of `root` at the last step of `trace` rests on, in order.
    pub fn causes(
        &self,
        system: &System,
        trace: &Trace,
        root: Term,
        budget: &Budget,
    ) -> Result<Vec<Cause>, Stop> {
        debug_assert!(trace.segments.is_empty(), "every step is listed");
        let terms = &system.terms;
        let cone = self.cone(system, root);
        let model = Model { functions: trace.functions.clone(), ..Model::default() };
        let mut evaluator = Evaluator::default();
        let load = |evaluator: &mut Evaluator, step: usize, state: &[Value]| {
            evaluator.reset();
            evaluator.assign(system.first, Value::Bool(step == 0));
            for (&latch, value) in cone.latches.iter().zip(state) {
                evaluator.assign(system.latches[latch].state, value.clone());
            }
            for &input in &cone.inputs {
                evaluator.assign(system.inputs[input], trace.steps[step][input].clone());
            }
            budget.spend(NODE_WORK * cone.size)
        };

        let initial = cone.latches.iter().map(|&latch| trace.initial[latch].clone());
        let mut states: Vec<Vec<Value>> = vec![initial.collect()];
        for step in 0..trace.steps.len().saturating_sub(1) {
            load(&mut evaluator, step, &states[step])?;
            let next = |&latch: &usize| evaluator.value(terms, &model, system.latches[latch].next);
            states.push(cone.latches.iter().map(next).collect());
        }

        let mut causes = Vec::new();
        let mut earlier = vec![root];
        for step in (0..trace.steps.len()).rev() {
            load(&mut evaluator, step, &states[step])?;
            let mut pending = std::mem::take(&mut earlier);
            let mut seen = Set::default();
            while let Some(node) = pending.pop().map(Term::positive) {
                if !seen.insert(node) {
                    continue;
                }
                causes.extend(self.inputs.get(&node).map(|&input| Cause { input, step }));
                earlier.extend(self.latches.get(&node).map(|&latch| system.latches[latch].next));
                let mut holds = |term: Term| evaluator.holds(terms, &model, term);
                match (terms.op(node), terms.args(node)) {
                    (Op::And, parts) if !holds(node) => {
                        // A part that is needed anyway adds no cause.
                        let failing = parts.iter().filter(|&&part| !holds(part));
                        pending.extend(failing.min_by_key(|part| !seen.contains(&part.positive())));
                    }
                    (Op::Ite, &[condition, then, otherwise]) => {
                        pending.extend([if holds(condition) { then } else { otherwise }, condition])
                    }
                    (_, parts) => pending.extend(parts),
                }
            }
        }
        causes.sort_unstable();
        Ok(causes)
    }

    fn cone(&self, system: &System, root: Term) -> Cone {
        let mut cone = Cone::default();
        let mut seen = Set::default();
        let mut pending = vec![root];
        while let Some(node) = pending.pop().map(Term::positive) {
            if seen.insert(node) {
                cone.size += 1;
                cone.inputs.extend(self.inputs.get(&node));
                pending.extend(system.terms.args(node));
                if let Some(&latch) = self.latches.get(&node) {
                    cone.latches.push(latch);
                    pending.push(system.latches[latch].next);
                }
            }
        }
        cone
    }
}
