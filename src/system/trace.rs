//! Finite runs of a system, given by their free choices alone.

use super::System;
use crate::budget::Stop;
use crate::collections::Map;
use crate::segments::{self, Segment};
use crate::term::{FunctionTables, Term, Value};

/// A run of at most this many steps lists them all.
const LONGEST_LISTED: u64 = 1_000;

/// Every choice that one run makes. All else follows by evaluation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The value that each of the system's latches starts with.
    pub initial: Vec<Value>,
    /// For each step, the value of each of the system's inputs.
    pub steps: Vec<Vec<Value>>,
    /// Uninterpreted functions, which are the same at every step. A point that is not listed has
    /// the default value of its sort.
    pub functions: FunctionTables,
    /// Empty unless the run is too long to list. Then these are the run, and `steps` has the inputs
    /// that they refer to.
    pub segments: Vec<Segment>,
}

impl Trace {
    /// A run in segments is written out for those who cannot read them, up to this many steps.
    pub(crate) const LONGEST_EXPANDED: u64 = 100_000;

    /// The number of steps in the run.
    pub(crate) fn length(&self) -> u64 {
        match self.segments.is_empty() {
            true => self.steps.len() as u64,
            false => segments::length(&self.segments),
        }
    }

    /// Lists the first step of a run in segments first, and for that step alone.
    pub(crate) fn set_first_step_apart(&mut self) {
        segments::reverse(&mut self.segments);
        let Some(first) = segments::pop(&mut self.segments) else { return };
        segments::renumber(&mut self.segments, &mut |step| step + 1);
        self.segments.push(Segment::Step(0));
        segments::reverse(&mut self.segments);
        self.steps.insert(0, self.steps[first].clone());
    }

    pub(crate) fn add_step(&mut self, inputs: Vec<Value>) {
        if !self.segments.is_empty() {
            self.segments.push(Segment::Step(self.steps.len()));
        }
        self.steps.push(inputs);
    }

    pub(crate) fn drop_last_step(&mut self) {
        debug_assert!(self.segments.is_empty() || self.length() > 1, "some segment is left");
        if segments::pop(&mut self.segments).is_none() {
            self.steps.pop();
        }
    }

    /// This run with every step listed, for those who cannot read segments.
    pub(crate) fn listed(self) -> Result<Trace, Stop> {
        let trace = self.listed_up_to(Trace::LONGEST_EXPANDED);
        match trace.segments.is_empty() {
            true => Ok(trace),
            false => Err(Stop::Incomplete(
                "a run of over 100,000 steps was found, which cannot be replayed here",
            )),
        }
    }

    /// This run with every step listed, unless it is in segments and has more than `most`.
    pub(crate) fn listed_up_to(mut self, most: u64) -> Trace {
        if !self.segments.is_empty() && self.length() <= most {
            let order = segments::expanded(&std::mem::take(&mut self.segments));
            self.steps = order.into_iter().map(|step| self.steps[step].clone()).collect();
        }
        self
    }

    /// This run in segments, listed if it is short, and else with only the inputs that it uses.
    pub(crate) fn compacted(mut self) -> Trace {
        let given = std::mem::take(&mut self.steps);
        let mut positions: Map<&[Value], usize> = Map::default();
        segments::renumber(&mut self.segments, &mut |step| {
            *positions.entry(&given[step]).or_insert_with(|| {
                self.steps.push(given[step].clone());
                self.steps.len() - 1
            })
        });
        self.listed_up_to(LONGEST_LISTED)
    }

    /// This trace of `slice`, as one of the system that it was cut from.
    pub(crate) fn widened(self, slice: &System, whole: &System) -> Trace {
        let states =
            |system: &System| system.latches.iter().map(|latch| latch.state).collect::<Vec<_>>();
        // Slicing keeps the order of variables.
        let widen = |values: Vec<Value>, kept: &[Term], all: &[Term]| {
            debug_assert_eq!(values.len(), kept.len());
            let mut known = kept.iter().zip(values).peekable();
            let value_of = |variable: &Term| match known.next_if(|(kept, _)| *kept == variable) {
                Some((_, value)) => value,
                None => Value::default_of(whole.terms.sort(*variable)),
            };
            all.iter().map(value_of).collect()
        };
        Trace {
            initial: widen(self.initial, &states(slice), &states(whole)),
            steps: self
                .steps
                .into_iter()
                .map(|step| widen(step, &slice.inputs, &whole.inputs))
                .collect(),
            functions: self.functions,
            segments: self.segments,
        }
    }
}
