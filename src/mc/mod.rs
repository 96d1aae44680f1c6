//! Model checking of safety properties, by engines that cooperate.
//!
//! Properties are set apart by their cones (`isolate`), each part is transformed (`transform`), and
//! the engines race on it (`race`). Each engine works on its own copy of the sliced system, and
//! they share what they prove through a `board`. No engine's word is taken: a proof is rechecked
//! (`recheck`), and a counterexample is left to the front end to replay.

mod accel;
mod arrays;
pub mod assume;
mod bmc;
mod board;
pub mod cores;
mod count;
pub mod cover;
mod custom;
mod explore;
mod floats;
pub mod generalise;
mod ic3;
mod induction;
mod invariants;
mod isolate;
mod lemmas;
pub mod live;
mod localise;
pub mod obstacle;
mod outcome;
mod portfolio;
mod race;
pub mod realize;
mod recheck;
mod relevance;
mod simulate;
mod smooth;
mod stepper;
mod subproblem;
#[cfg(test)]
mod tests;
mod transform;
mod unroll;
mod vacuity;
mod views;
mod window;
mod worker;

pub use accel::extrapolate::with_equations_split;
pub use custom::{Guest, Host};
pub(crate) use invariants::affine::AffineHull;
pub use lemmas::Lemmas;
pub use outcome::{Event, Options, Outcome, Proofs, Verdict, Watch};
pub use portfolio::Engine;
pub use recheck::Proof;
pub use smooth::smooth;
pub use transform::{Selection, Slice, Transform, definition};
pub use unroll::{Origin, Unrolling};

use std::sync::{Arc, mpsc};

use crate::budget::{Budget, Stop};
use crate::system::System;
use crate::term::{Op, Term};
use board::{Board, Proved};
use race::Task;
use transform::{Definitions, Transformed, WordsAsIntegers};
use views::View;

/// How far to take a system.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// The first steps of BMC and induction, which start no thread.
    Opening,
    Full,
}

/// Checks every property of `system`, and tells `report` of each outcome as it is found. Each of the
/// proofs may assume those before it.
pub fn check(
    system: &System,
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Vec<Proofs> {
    check_knowing(system, 0, options, budget, report)
}

/// The same, but for the last `known` properties, which the caller has proved.
pub fn check_knowing(
    system: &System,
    known: usize,
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Vec<Proofs> {
    let count = system.properties.len() - known;
    options.watch.iter().for_each(|watch| watch.left(count, count));
    let proofs = match count {
        0 => Vec::new(),
        1 if known == 0 => solve(system, 0, Effort::Full, options, budget, report),
        _ => isolate::check(system, known, options, budget, report),
    };
    if let Ok(Some(steps)) = vacuity::shortest_impossible_length(system, budget) {
        report(Event::NoRun { steps });
    }
    proofs
}

/// The verdict on the one property of `system`, for a caller that wants neither its proof nor a
/// warning of vacuity.
fn verdict(system: &System, options: &Options, budget: &Budget) -> Verdict {
    debug_assert_eq!(system.properties.len(), 1);
    let mut verdict = None;
    solve(system, 0, Effort::Full, options, budget, &mut |event| {
        if let Event::Decided(_, outcome) = event {
            verdict = Some(outcome.verdict);
        }
    });
    verdict.expect("each property gets an outcome")
}

/// Runs a `task` that can be done without. `None` if it takes more than `work` or does not apply.
pub fn attempt<T>(
    budget: &Budget,
    work: u64,
    task: impl FnOnce() -> Result<T, Stop>,
) -> Result<Option<T>, Stop> {
    match budget.limited(work, task) {
        Err(Stop::Incomplete(_)) => Ok(None),
        other => other,
    }
}

/// Checks the properties of `system` together, but for the last `known`, which are valid.
fn solve(
    system: &System,
    known: usize,
    effort: Effort,
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Vec<Proofs> {
    let words = WordsAsIntegers::apply(system);
    let search = |view, budget: &Budget, report: &mut dyn FnMut(Event)| {
        let words = words.as_ref().filter(|_| view == View::Integers);
        solve_in_view(system, words, known, effort, options, budget, report)
    };
    match &words {
        Some(words) if effort == Effort::Full => {
            let count = system.properties.len() - known;
            views::race(count, words.transform.is_linear, options.jobs, budget, search, report)
        }
        _ => vec![search(View::Integers, budget, report)],
    }
}

/// The same, with the words of `system` as bits unless they have been translated.
fn solve_in_view(
    system: &System,
    words: Option<&Transformed<WordsAsIntegers>>,
    known: usize,
    effort: Effort,
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Proofs {
    let given = words.map_or(system, |words| &words.system);
    // Without this transform the engines meet the same stop, and report it.
    let definitions = Definitions::apply(given, budget).unwrap_or(None);
    let mut transforms: Vec<&dyn Transform> = Vec::new();
    transforms.extend(definitions.iter().map(|own| &own.transform as &dyn Transform));
    transforms.extend(words.iter().map(|own| &own.transform as &dyn Transform));

    let searched = definitions.as_ref().map_or(given, |own| &own.system).clone();
    let mut proofs = Proofs::none_about(&searched);
    // Those that are known stay properties, so that no engine slices their latches away.
    let open = searched.properties.len() - known;
    let facts = searched.properties[open..].to_vec();
    let (sender, events) = mpsc::channel();
    let mut board = Board::new(searched, &facts, options.watch.clone(), sender);
    board.close_from(open);
    board.takes_quantifiers = true;
    board.given = definitions.is_some().then(|| given.clone());

    let proved = run_board(board, &events, effort, options, budget, &mut |mut event| {
        if let Event::Decided(_, Outcome { verdict: Verdict::Falsified(trace), .. }) = &mut event {
            for transform in &transforms {
                *trace = transform.trace_back(Arc::unwrap_or_clone(std::mem::take(trace))).into();
            }
        }
        report(event);
    });
    proofs.terms = proved.terms;
    proofs.list = proved.proofs;
    transforms.iter().for_each(|transform| transform.proofs_back(&mut proofs));
    proofs
}

/// Runs the selected engines on `system` as it is. They may assume the `known` invariants. Returns
/// what has been proved and rechecked.
fn run_engines(
    system: &System,
    known: &[Term],
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Proved {
    let (sender, events) = mpsc::channel();
    let board = Board::new(system.clone(), known, options.watch.clone(), sender);
    run_board(board, &events, Effort::Full, options, budget, report)
}

fn run_board(
    mut board: Board,
    events: &mpsc::Receiver<Event>,
    effort: Effort,
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Proved {
    board.is_shown = true;
    // An input that has a definition changes at each step, so it cannot be held.
    board.takes_segments = options.reads_segments && board.given.is_none();
    let board = Arc::new(board);
    let selected = |task: &Task| {
        let needs_base = task.engine == Engine::Bmc && options.engines.contains(&Engine::Induction);
        needs_base || options.engines.contains(&task.engine)
    };
    let tuning = budget.tuning();
    let mut tasks: Vec<Task> =
        portfolio::safety_tasks(&board.lowered, tuning).into_iter().filter(selected).collect();
    if board.lowered.terms.uses_arrays(board.lowered.roots()) {
        tasks = arrays::tasks(tasks, options, board.takes_quantifiers, tuning);
    }
    if floats::has_floats(&board.lowered) {
        tasks = floats::tasks(tasks, options, tuning);
    }
    tasks.extend(options.guests.iter().map(|guest| custom::task(guest, tuning)));
    for bmc in tasks.iter_mut().filter(|task| task.engine == Engine::Bmc) {
        bmc.steps = options.max_steps.unwrap_or(usize::MAX);
    }
    // What a bundle leaves open costs a race for each group, so its opening is worth more.
    let (steps, work) = match effort {
        Effort::Opening => (tuning.bundle_steps, tuning.bundle_work),
        Effort::Full => (tuning.opening_steps, tuning.opening_work),
    };
    let terms = &board.lowered.terms;
    let is_nonlinear =
        |node| matches!(terms.op(Term::from_index(node)), Op::Product | Op::Quotient | Op::Math(_));
    // Nonlinear queries cost more, and every engine would begin with the same one.
    let factor = if (0..terms.len()).any(is_nonlinear) { tuning.nonlinear_opening } else { 1 };
    let work = work.saturating_mul(factor);
    let opening = budget.limited(work, || open(&mut tasks, steps, &board, budget));
    events.try_iter().for_each(&mut *report);
    let stop = match opening {
        Err(stop) if !matches!(stop, Stop::Incomplete(_)) => stop,
        _ if board.is_finished() || effort == Effort::Opening => Stop::Cancelled,
        _ => race::run(tasks, &board, options.jobs, budget, events, report),
    };
    board.give_up(&Verdict::Unknown(stop));
    events.try_iter().for_each(&mut *report);
    board.into_proved(true)
}

/// Many properties fall to the first steps, in less time than threads take to start.
fn open(tasks: &mut [Task], steps: u64, board: &Arc<Board>, budget: &Budget) -> Result<(), Stop> {
    for _ in 0..steps {
        for task in &mut *tasks {
            if matches!(task.engine, Engine::Bmc | Engine::Induction) && !board.is_finished() {
                task.advance(board, budget)?;
            }
        }
    }
    Ok(())
}
