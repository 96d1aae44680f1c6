//! Model checking of safety properties, by engines that cooperate.
//!
//! Each engine works on its own copy of the sliced system, and they share what they prove through
//! a `board`. No engine's word is taken: a proof is rechecked against the system as it was given
//! (`recheck`), and a counterexample is left to the front end to replay.

mod bmc;
mod board;
pub mod cores;
mod count;
mod explore;
mod ic3;
mod induction;
mod invariants;
pub mod live;
mod localise;
mod outcome;
mod portfolio;
pub mod realize;
mod recheck;
mod relevance;
mod schedule;
mod simulate;
mod smooth;
mod stepper;
#[cfg(test)]
mod tests;
mod unroll;
mod vacuity;
mod worker;

pub use outcome::{Event, Options, Outcome, Proofs, Verdict, Watch};
pub use portfolio::Engine;
pub use recheck::Proof;
pub use smooth::smooth;

use std::sync::{Arc, mpsc};

use crate::budget::{Budget, Stop};
use crate::system::System;
use crate::term::Term;
use board::{Board, Proved};
use schedule::Task;

/// The work that may go into the first steps of BMC and induction before any thread starts.
const OPENING_WORK: u64 = 400_000;
const OPENING_STEPS: usize = 3;

/// Checks every property of `system`, and tells `report` of each outcome as it is found.
pub fn check(
    system: &System,
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Proofs {
    let slice = system.has_words().then(|| system.sliced());
    let translated =
        slice.as_ref().and_then(|slice| Some((slice, slice.with_words_as_integers()?)));
    let searched = translated.as_ref().map_or(system, |translated| &translated.1);
    let proved = run_engines(searched, &[], options, budget, &mut |mut event| {
        if let Event::Decided(_, Outcome { verdict: Verdict::Falsified(trace), .. }) = &mut event
            && let Some((slice, _)) = translated
        {
            *trace = std::mem::take(trace).with_integers_as_words(slice).widened(slice, system);
        }
        report(event);
    });
    if let Ok(Some(steps)) = vacuity::shortest_impossible_length(system, budget) {
        report(Event::NoRun { steps });
    }
    let words =
        translated.iter().flat_map(|(slice, integers)| integers.variables().zip(slice.variables()));
    Proofs {
        terms: proved.terms,
        list: proved.proofs,
        properties: searched.properties.clone(),
        words: words.collect(),
        signed_widths: slice.iter().flat_map(System::signed_widths).collect(),
    }
}

/// Runs the selected engines, which may assume the `known` invariants, and returns what has been
/// proved and rechecked.
fn run_engines(
    system: &System,
    known: &[Term],
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Proved {
    let (sender, events) = mpsc::channel();
    let mut board = Board::new(system.clone(), known, options.watch.clone(), sender);
    board.is_shown = true;
    let board = Arc::new(board);
    let selected = |task: &Task| {
        let needs_base = task.engine == Engine::Bmc && options.engines.contains(&Engine::Induction);
        needs_base || options.engines.contains(&task.engine)
    };
    let mut tasks: Vec<Task> = portfolio::safety_tasks().into_iter().filter(selected).collect();
    for bmc in tasks.iter_mut().filter(|task| task.engine == Engine::Bmc) {
        bmc.steps = options.max_steps.unwrap_or(usize::MAX);
    }
    let opening = budget.limited(OPENING_WORK, || open(&mut tasks, &board, budget));
    events.try_iter().flatten().for_each(&mut *report);
    let stop = match opening {
        Err(stop) if !matches!(stop, Stop::Incomplete(_)) => stop,
        _ if board.is_finished() => Stop::Cancelled,
        _ => schedule::run(tasks, &board, options.jobs, budget, &events, report),
    };
    board.give_up(&Verdict::Unknown(stop));
    events.try_iter().flatten().for_each(&mut *report);
    board.into_proved(true)
}

/// Many properties fall to the first steps, in less time than threads take to start.
fn open(tasks: &mut [Task], board: &Arc<Board>, budget: &Budget) -> Result<(), Stop> {
    for _ in 0..OPENING_STEPS {
        for task in &mut *tasks {
            if matches!(task.engine, Engine::Bmc | Engine::Induction) && !board.is_finished() {
                task.advance(board, budget)?;
            }
        }
    }
    Ok(())
}
