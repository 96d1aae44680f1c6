//! What reports say of the steps that a long run leaves out.

use serde_json::{Value as Json, json};

use super::json::object;
use crate::analysis::{Abridgement, Execution, LONG_TRACE_VERSION, Skipped};
use crate::collections::Map;
use crate::segments::{self, Segment};

/// What stands in a table for steps that are left out.
pub const GAP: &str = "…";
/// So many of the repetitions that are longer than a step are spelled out.
const MOST_REPETITIONS: usize = 6;

/// Sentences that say how to read the tables of `execution`; none if it shows every step.
pub fn legend(execution: &Execution) -> Vec<String> {
    let Some(Abridgement { skipped, is_whole, .. }) = &execution.abridged else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if !skipped.is_empty() {
        lines.push(format!("In the steps marked {GAP} nothing changes but steady counts."));
    }
    for Skipped { steps, period } in skipped.iter().filter(|s| s.period > 1).take(MOST_REPETITIONS)
    {
        let (first, last) = (steps.start, steps.end - 1);
        let model = first - period;
        lines.push(format!("Steps {first} to {last} repeat steps {model} to {}.", first - 1));
    }
    if !is_whole {
        lines.push(
            "Some streams do not move steadily, so only what the property depends on was run."
                .into(),
        );
    }
    lines
}

/// A row of a table with a cell for each shown step, given its position, and a [`GAP`] for the rest.
pub fn cells(execution: &Execution, cell: impl Fn(usize) -> String) -> Vec<String> {
    let stretches = execution.stretches().into_iter().map(|steps| steps.map(&cell).collect());
    stretches.collect::<Vec<Vec<String>>>().join(&GAP.to_owned())
}

/// The members that a long run adds to its JSON.
pub fn members(abridged: &Abridgement) -> [(&'static str, Json); 4] {
    let skipped = |Skipped { steps, period }: &Skipped| json!({ "first": steps.start, "last": steps.end - 1, "period": period });
    [
        ("version", LONG_TRACE_VERSION.into()),
        ("shown", abridged.shown.clone().into()),
        ("skipped", abridged.skipped.iter().map(skipped).collect()),
        ("whole", abridged.is_whole.into()),
    ]
}

/// The positions of the shown steps that a saved trace lists, and the members that a long run adds
/// to it or replaces.
pub fn saved(execution: &Execution) -> (Vec<usize>, Vec<(&'static str, Json)>) {
    let Some(abridged) = &execution.abridged else {
        return ((0..execution.steps).collect(), Vec::new());
    };
    let mut listed = Vec::new();
    let mut positions: Map<usize, usize> = Map::default();
    let mut segments = abridged.segments.clone();
    segments::renumber(&mut segments, &mut |shown| {
        *positions.entry(shown).or_insert_with(|| {
            listed.push(shown);
            listed.len() - 1
        })
    });
    (listed, vec![("version", LONG_TRACE_VERSION.into()), ("segments", json(&segments))])
}

fn json(segments: &[Segment]) -> Json {
    let own = |segment: &Segment| match segment {
        Segment::Step(listed) => (*listed).into(),
        Segment::Repeat { count, body } => {
            object([("count", (*count).into()), ("body", json(body))])
        }
    };
    segments.iter().map(own).collect()
}
