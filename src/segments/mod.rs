//! Runs that are too long to take step by step.
//!
//! Such a run is a few [`Segment`]s, each a step or so many repetitions of some segments. [`run`]
//! takes them on any [`Machine`]. It takes every step for real, except for repetitions that the
//! argument in `steady` shows to go like the two before them. The simulators and the certificate
//! checker each bring their own machine, and so their own meaning of a step.
//!
//! Invariant: the segments that [`run`] records stand for the same steps as those it was given.

mod outline;
mod skip;
mod steady;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::budget::Stop;
pub use outline::{Gap, Motion, gaps, outline, outlined_steps};
pub use skip::run;
pub use steady::{Exact, Operation};

/// The most steps that segments may stand for.
pub const LONGEST_RUN: u64 = 1 << 62;
/// How deeply repetitions may be nested.
pub const DEEPEST_NESTING: usize = 12;

/// Why a run in segments is given up, when too few of its steps can be skipped.
pub const UNSTEADY: Stop =
    Stop::Incomplete("a run was found that is too long to replay and too unsteady to skip along");

/// A part of a run. Its steps are named by their positions in a list of inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Segment {
    /// One step, with the inputs at this position.
    Step(usize),
    /// The `body`, `count` times over.
    Repeat { count: u64, body: Vec<Segment> },
}

impl Segment {
    /// `count` steps with the same inputs.
    pub fn held(listed: usize, count: u64) -> Segment {
        match count {
            1 => Segment::Step(listed),
            _ => Segment::Repeat { count, body: vec![Segment::Step(listed)] },
        }
    }
}

/// The number of steps in `segments`, or `u64::MAX` if there are more.
pub fn length(segments: &[Segment]) -> u64 {
    let own = |segment: &Segment| match segment {
        Segment::Step(_) => 1,
        Segment::Repeat { count, body } => count.saturating_mul(length(body)),
    };
    segments.iter().map(own).fold(0, u64::saturating_add)
}

/// What is wrong with segments from outside, whose steps are among `listed` ones.
pub fn fault(segments: &[Segment], listed: usize) -> Option<&'static str> {
    fn within(segments: &[Segment], listed: usize, depth: usize) -> Option<&'static str> {
        if segments.is_empty() {
            return Some("a list of segments is empty");
        }
        segments.iter().find_map(|segment| match segment {
            Segment::Step(step) => (*step >= listed).then_some("a segment names a missing step"),
            Segment::Repeat { count: 0, .. } => Some("a segment is repeated 0 times"),
            _ if depth == DEEPEST_NESTING => Some("segments are nested more than 12 deep"),
            Segment::Repeat { body, .. } => within(body, listed, depth + 1),
        })
    }
    let too_long = || (length(segments) > LONGEST_RUN).then_some("there are over 2^62 steps");
    within(segments, listed, 0).or_else(too_long)
}

/// Every step of `segments`, in order. The caller has seen that they are few enough.
pub fn expanded(segments: &[Segment]) -> Vec<usize> {
    let own = |segment: &Segment| match segment {
        Segment::Step(step) => vec![*step],
        Segment::Repeat { count, body } => expanded(body).repeat(*count as usize),
    };
    segments.iter().flat_map(own).collect()
}

/// Takes the last step off `segments`, and returns its position in the list of inputs.
pub fn pop(segments: &mut Vec<Segment>) -> Option<usize> {
    loop {
        match segments.pop()? {
            Segment::Step(step) => return Some(step),
            Segment::Repeat { count, body } => {
                segments.extend(
                    (count > 1).then(|| Segment::Repeat { count: count - 1, body: body.clone() }),
                );
                segments.extend(body);
            }
        }
    }
}

/// The first so many `steps` of `segments`, or all if there are fewer.
pub fn prefix(segments: &[Segment], mut steps: u64) -> Vec<Segment> {
    let mut kept = Vec::new();
    for segment in segments {
        let own = length(std::slice::from_ref(segment));
        if own > steps {
            if let Segment::Repeat { body, .. } = segment {
                let count = steps / length(body);
                kept.extend((count > 0).then(|| Segment::Repeat { count, body: body.clone() }));
                kept.extend(prefix(body, steps % length(body)));
            }
            break;
        }
        kept.push(segment.clone());
        steps -= own;
    }
    kept
}

/// Puts the steps in the opposite order.
pub fn reverse(segments: &mut [Segment]) {
    segments.reverse();
    for segment in segments {
        if let Segment::Repeat { body, .. } = segment {
            reverse(body);
        }
    }
}

/// Replaces each step's position in the list of inputs.
pub fn renumber(segments: &mut [Segment], new_position: &mut impl FnMut(usize) -> usize) {
    for segment in segments {
        match segment {
            Segment::Step(step) => *step = new_position(*step),
            Segment::Repeat { body, .. } => renumber(body, new_position),
        }
    }
}

/// All that a machine remembers between steps.
#[derive(Clone, PartialEq)]
pub struct State<Mode, Number> {
    /// Whatever must stay the same while repetitions are skipped.
    pub mode: Mode,
    /// What may move at a steady rate meanwhile. The mode determines what each one stands for.
    pub numbers: Vec<Number>,
}

/// Something that takes steps.
///
/// Given the mode and the inputs, a step must compute with sums and constant multiples alone,
/// apart from the operations that it reports.
pub trait Machine {
    type Mode: PartialEq;
    type Number: Exact;
    /// Why a step is not taken.
    type Halt;

    fn state(&self) -> State<Self::Mode, Self::Number>;

    /// Replaces the numbers of the state.
    fn set_numbers(&mut self, numbers: Vec<Self::Number>);

    /// Takes a step with the inputs at position `listed`, and adds its `operations` in order.
    fn step(
        &mut self,
        listed: usize,
        operations: &mut Vec<Operation<Self::Number>>,
    ) -> Result<(), Self::Halt>;
}
