//! Replaying a run that may be too long to list, and what is kept of it then.

use std::ops::Range;

use super::Execution;
use super::execution::Tree;
use crate::budget::Budget;
use crate::collections::Map;
use crate::guard::Fallible;
use crate::lustre::{self, Run, Scenario, Site};
use crate::segments::{self, Segment};

/// Which steps of a long run have values. In the others, nothing changes but steady counts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Abridgement {
    /// The step that each value of a stream belongs to.
    pub shown: Vec<usize>,
    /// The steps that are left out, in order.
    pub skipped: Vec<Skipped>,
    /// Whether every stream is there. If not, those that the property depends on are.
    pub is_whole: bool,
    /// The run. Its steps are named by their positions among the shown ones.
    pub(crate) segments: Vec<Segment>,
}

/// Steps that repeat the `period` steps before them, except that each number goes on by the same
/// amount in each repetition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Their numbers.
    pub steps: Range<usize>,
    /// The length of one repetition.
    pub period: usize,
}

impl Execution {
    /// The step that each value of a stream belongs to: every step, unless the run is abridged.
    pub fn shown_steps(&self) -> Vec<usize> {
        match &self.abridged {
            Some(abridged) => abridged.shown.clone(),
            None => (0..self.steps).collect(),
        }
    }

    /// The positions of those values, in stretches of consecutive steps.
    pub(crate) fn stretches(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let next = |steps: &[usize]| {
            end += steps.len();
            end - steps.len()..end
        };
        self.shown_steps().chunk_by(|a, b| a + 1 == *b).map(next).collect()
    }
}

/// A run on the reference simulator.
pub(crate) struct Played {
    pub execution: Execution,
    /// What fails along it. Its steps are positions among the shown ones, and a step that is not
    /// shown fails just what a shown one before the last does.
    pub run: Run,
    /// The position of the last step.
    pub last: usize,
    watched: Vec<Site>,
    /// For a long run, the step of the scenario that each shown one takes.
    listed: Option<Vec<usize>>,
}

impl Played {
    /// Whether the clock of `stream` ticks at a step that takes this `step` of the scenario.
    pub fn is_present(&self, stream: Site, step: usize) -> bool {
        let Some(row) = self.watched.iter().position(|&site| site == stream) else { return false };
        let values = &self.run.values[row];
        match &self.listed {
            None => values[step].is_some(),
            Some(listed) => {
                listed.iter().zip(values).any(|(&own, value)| own == step && value.is_some())
            }
        }
    }
}

impl Tree<'_> {
    /// Runs `scenario`, or else the `segments` that refer to its steps. In a long run, checks other
    /// than the `needed` ones may not be evaluated.
    pub fn play(
        &self,
        scenario: &Scenario,
        segments: &[Segment],
        needed: &[Site],
        callees: bool,
        budget: &Budget,
    ) -> Fallible<Played> {
        let Tree { program, instances, .. } = *self;
        if segments.is_empty() {
            let watched = self.visible_streams(scenario.steps, callees);
            let run = lustre::simulate(program, instances, scenario, &watched, budget)?;
            let execution = self.execution(scenario, &watched, &run);
            return Ok(Played {
                execution,
                run,
                last: scenario.steps.wrapping_sub(1),
                watched,
                listed: None,
            });
        }
        let watched =
            self.visible_streams(budget.tuning().long_usual_shown_steps as usize, callees);
        let outline =
            scenario.simulate_segments(program, instances, segments, needed, &watched, budget)?;

        let mut shown = Scenario { steps: outline.listed.len(), ..scenario.clone() };
        for values in shown.choices.values_mut() {
            *values = outline.listed.iter().map_while(|&step| values.get(step).cloned()).collect();
        }
        let positions: Map<usize, usize> =
            outline.listed.iter().enumerate().rev().map(|(at, &step)| (step, at)).collect();
        let mut segments = segments.to_vec();
        segments::renumber(&mut segments, &mut |step| positions[&step]);
        let skipped = |gap: segments::Gap| Skipped {
            steps: gap.steps.start as usize..gap.steps.end as usize,
            period: gap.period as usize,
        };
        let steps = usize::try_from(segments::length(&segments)).map_err(|_| segments::UNSTEADY)?;
        let abridged = Abridgement {
            shown: segments::outlined_steps(&outline.taken)
                .into_iter()
                .map(|n| n as usize)
                .collect(),
            skipped: segments::gaps(&outline.taken).into_iter().map(skipped).collect(),
            is_whole: outline.is_whole,
            segments,
        };
        let execution = self.execution(&shown, &outline.watched, &outline.run);
        let execution = Execution { steps, abridged: Some(abridged), ..execution };
        Ok(Played {
            execution,
            run: outline.run,
            last: shown.steps - 1,
            watched: outline.watched,
            listed: Some(outline.listed),
        })
    }
}
