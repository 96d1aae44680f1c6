//! What is shown of a long run: the first and the last round of each steady repetition.
//!
//! Invariant: the segments here are ones that [`run`](super::run) has recorded.

use std::ops::Range;

use super::{Machine, Segment, length, steady};

/// One steady repetition, as [`outline`] meets it.
pub struct Motion<Number> {
    /// How many repetitions enclose it.
    pub depth: usize,
    /// The steps in one round.
    pub period: u64,
    /// What one round adds to the numbers of the state.
    pub drift: Vec<Number>,
}

/// Takes again the steps that `run` has `taken`, from the same state, but only the first and the
/// last round of each repetition. Returns the repetitions, inner ones first.
pub fn outline<M: Machine>(
    machine: &mut M,
    taken: &[Segment],
) -> Result<Vec<Motion<M::Number>>, M::Halt> {
    let mut motions = Vec::new();
    for segment in taken {
        match segment {
            Segment::Step(listed) => machine.step(*listed, &mut Vec::new())?,
            Segment::Repeat { count, body } => {
                let before = machine.state().numbers;
                let inner = outline(machine, body)?;
                let drift = steady::difference(&before, &machine.state().numbers);
                machine.set_numbers(steady::moved(&before, &drift, count - 1));
                outline(machine, body)?;
                motions.extend(inner.into_iter().map(|m| Motion { depth: m.depth + 1, ..m }));
                motions.push(Motion { depth: 0, period: length(body), drift });
            }
        }
    }
    Ok(motions)
}

/// For each step that [`outline`] takes, its number in the whole run.
pub fn outlined_steps(taken: &[Segment]) -> Vec<u64> {
    let mut numbers = Vec::new();
    let mut start = 0;
    for segment in taken {
        match segment {
            Segment::Step(_) => numbers.push(start),
            Segment::Repeat { count, body } => {
                let round = outlined_steps(body);
                for offset in [start, start + (count - 1) * length(body)] {
                    numbers.extend(round.iter().map(|step| offset + step));
                }
            }
        }
        start += length(std::slice::from_ref(segment));
    }
    numbers
}

/// Steps that [`outline`] leaves out: rounds like the `period` steps before them.
pub struct Gap {
    pub steps: Range<u64>,
    pub period: u64,
}

/// Those steps, in order.
pub fn gaps(taken: &[Segment]) -> Vec<Gap> {
    let mut found = Vec::new();
    let mut start = 0;
    for segment in taken {
        if let Segment::Repeat { count, body } = segment {
            let period = length(body);
            let last_round = start + (count - 1) * period;
            let within = |offset: u64| {
                let moved = move |gap: Gap| Gap {
                    steps: offset + gap.steps.start..offset + gap.steps.end,
                    ..gap
                };
                gaps(body).into_iter().map(moved)
            };
            found.extend(within(start));
            found.push(Gap { steps: start + period..last_round, period });
            found.extend(within(last_round));
        }
        start += length(std::slice::from_ref(segment));
    }
    found
}
