//! From a proposed run to a counterexample that is worth reading.
//!
//! The run is taken, and cut at its first failure. A small effort then goes into holding inputs
//! still, leaving segments out and lowering counts (Zeller and Hildebrandt, 2002).

use super::runner::{Halt, MOST_CONFIRMED_STEPS, Position, Runner};
use crate::budget::{Budget, Stop};
use crate::segments::{self, Segment};
use crate::system::{System, Trace};

/// The steps that may be taken for real to try a simpler run.
const MOST_TRIAL_STEPS: usize = 600;
/// Holding the inputs still is worth a run that is up to this many times as long.
const STILLNESS_PRICE: u64 = 2;

/// A run of `system` that fails `property`, if `proposed` is or begins with one.
pub fn counterexample(
    system: &System,
    property: usize,
    proposed: Trace,
    budget: &Budget,
) -> Result<Option<Trace>, Stop> {
    let start = Position { is_first: true, latches: proposed.initial.clone() };
    let mut runner = Runner::new(system, start.clone(), budget);
    runner.inputs = proposed.steps;
    runner.goals = vec![property];
    runner.functions.functions = proposed.functions.clone();
    let mut failure = Failure { runner, start, plan: Vec::new() };
    if !failure.adopts(&proposed.segments, MOST_CONFIRMED_STEPS)? {
        return Ok(None);
    }
    budget.limited(budget.tuning().accel_simplifying_work, || failure.simplify())?;
    let trace = Trace { steps: failure.runner.inputs, segments: failure.plan, ..proposed };
    Ok(Some(trace.compacted()))
}

struct Failure<'a> {
    runner: Runner<'a>,
    start: Position,
    /// The best run so far.
    plan: Vec<Segment>,
}

impl Failure<'_> {
    /// Whether `trial` meets the failure within so many real steps. If so it becomes the plan.
    fn adopts(&mut self, trial: &[Segment], real_steps: usize) -> Result<bool, Stop> {
        self.runner.position = self.start.clone();
        self.runner.steps_left = real_steps;
        let mut taken = Vec::new();
        match segments::run(&mut self.runner, trial, &mut taken) {
            Err(Halt::Failed { listed, .. }) => {
                taken.push(Segment::Step(listed));
                self.plan = joined(taken);
                Ok(true)
            }
            Err(Halt::Stopped(stop)) => Err(stop),
            _ => Ok(false),
        }
    }

    /// Tries the plan with the segment at `position` replaced by less. The last repetition makes up
    /// for that, as long as the whole stays shorter.
    fn adopts_change(&mut self, position: usize, less: Option<Segment>) -> Result<bool, Stop> {
        let mut trial = self.plan.clone();
        trial.splice(position..=position, less);
        let spare = segments::length(&self.plan) - segments::length(&trial) - 1;
        let mut later = trial[position..].iter_mut().skip(1).rev();
        if let Some(Segment::Repeat { count, body }) = later.find(|s| is_repeat(s)) {
            *count += spare / segments::length(body);
        }
        self.adopts(&trial, MOST_TRIAL_STEPS)
    }

    fn simplify(&mut self) -> Result<(), Stop> {
        let longest = segments::length(&self.plan).saturating_mul(STILLNESS_PRICE);
        let mut used = Vec::new();
        segments::renumber(&mut self.plan, &mut |listed| {
            used.extend((!used.contains(&listed)).then_some(listed));
            listed
        });
        for listed in used.into_iter().rev() {
            let held = Segment::held(listed, longest.min(segments::LONGEST_RUN));
            if self.plan.len() == 1 || self.adopts(&[held], MOST_TRIAL_STEPS)? {
                return Ok(());
            }
        }
        let mut position = 0;
        while position + 1 < self.plan.len() {
            position += usize::from(!self.adopts_change(position, None)?);
        }
        for position in 0..self.plan.len() {
            self.lower_count(position)?;
        }
        Ok(())
    }

    fn lower_count(&mut self, position: usize) -> Result<(), Stop> {
        let mut too_few = None;
        while let Some(Segment::Repeat { count, body }) = self.plan.get(position).cloned()
            && too_few.unwrap_or(0) + 1 < count
        {
            // Most counts are as low as they can be, which one trial shows.
            let fewer = too_few.map_or(count - 1, |too_few| too_few + (count - too_few) / 2);
            too_few =
                match self.adopts_change(position, Some(Segment::Repeat { count: fewer, body }))? {
                    true => too_few.or(Some(0)),
                    false => Some(fewer),
                };
        }
        Ok(())
    }
}

fn is_repeat(segment: &Segment) -> bool {
    matches!(segment, Segment::Repeat { .. })
}

/// `plan`, with neighbours that hold the same inputs as one segment.
fn joined(plan: Vec<Segment>) -> Vec<Segment> {
    let mut all: Vec<Segment> = Vec::new();
    for segment in plan {
        let segment = match segment {
            Segment::Repeat { count, body } => Segment::Repeat { count, body: joined(body) },
            step => step,
        };
        let Some(listed) = held_inputs(&segment) else {
            all.push(segment);
            continue;
        };
        let mut count = segments::length(&[segment]);
        if let Some(last) = all.pop_if(|last| held_inputs(last) == Some(listed)) {
            count += segments::length(&[last]);
        }
        all.push(Segment::held(listed, count));
    }
    all
}

/// The inputs of `segment`, if they never change.
fn held_inputs(segment: &Segment) -> Option<usize> {
    match segment {
        Segment::Step(listed) => Some(*listed),
        Segment::Repeat { body, .. } if body.len() == 1 => held_inputs(&body[0]),
        Segment::Repeat { .. } => None,
    }
}
