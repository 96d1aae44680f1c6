//! Chooses few runs, and short beginnings of them, that reach all that some runs do.
//!
//! The choice is greedy (Chvátal, 1979). Afterwards each run has a goal that no other has, and it
//! ends with one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A goal that a run reaches within so many steps.
#[derive(Clone, Copy)]
pub struct Hit {
    pub goal: usize,
    pub steps: usize,
}

/// The first so many steps of the run at this position.
pub struct Kept {
    pub run: usize,
    pub steps: usize,
}

/// `runs` has the hits of each run, at most one for each of the `count` goals.
pub fn minimise(runs: &[&[Hit]], count: usize) -> Vec<Kept> {
    // By goal: how many of the chosen runs reach it.
    let mut reachers = vec![0_usize; count];
    let merit = |run: usize, reachers: &[usize]| {
        let new = runs[run].iter().filter(|hit| reachers[hit.goal] == 0);
        (new.clone().count(), Reverse(new.map(|hit| hit.steps).max()), Reverse(run))
    };
    let mut queue: BinaryHeap<_> = (0..runs.len()).map(|run| merit(run, &reachers)).collect();
    let mut chosen = Vec::new();
    while let Some((gain @ 1.., _, Reverse(run))) = queue.pop() {
        // A gain can only fall, so one that is still right is the greatest.
        let current = merit(run, &reachers);
        if current.0 < gain {
            queue.push(current);
        } else {
            runs[run].iter().for_each(|hit| reachers[hit.goal] += 1);
            chosen.push(run);
        }
    }
    let mut kept = Vec::new();
    for run in chosen {
        let own = runs[run].iter().filter(|hit| reachers[hit.goal] == 1);
        let steps = own.map(|hit| hit.steps).max().unwrap_or(0);
        runs[run].iter().filter(|hit| hit.steps > steps).for_each(|hit| reachers[hit.goal] -= 1);
        kept.extend((steps > 0).then_some(Kept { run, steps }));
    }
    debug_assert!(runs.iter().copied().flatten().all(|hit| reachers[hit.goal] > 0));
    kept
}
