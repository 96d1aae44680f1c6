//! The safety engines on one system, as one team that shares a board.
//!
//! Their threads own all that they use, so the caller need not wait for them: an engine in the
//! middle of a long step, or freeing a large solver, cannot make a run miss its deadline.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::board::Board;
use super::worker::{Progress, Search, Worker};
use super::{Engine, Event, Verdict};
use crate::budget::{Budget, Stop};
use crate::schedule::Team;
use crate::system::System;

const WAITING_PAUSE: Duration = Duration::from_micros(100);

/// Sets an engine up.
pub type Start = dyn Fn(&mut Worker, &Budget) -> Result<Box<dyn Search>, Stop> + Send;

/// Most models fall to the general engines at once, so the special ones wait for those to have tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wave {
    First,
    Second,
}

/// An engine, which is set up at its first turn.
pub struct Task {
    pub engine: Engine,
    /// Its weight when work is shared out.
    pub share: u64,
    /// It waits for its first turn as if it had done this much more work than the others.
    pub handicap: u64,
    /// How many more steps it may take.
    pub steps: usize,
    /// When it starts on a sliced system, if it has anything to do there.
    wave: fn(&System, &Budget) -> Option<Wave>,
    start: Box<Start>,
    running: Option<(Worker, Box<dyn Search>)>,
}

impl Task {
    pub fn new(
        engine: Engine,
        share: u64,
        start: impl Fn(&mut Worker, &Budget) -> Result<Box<dyn Search>, Stop> + Send + 'static,
    ) -> Self {
        let start = Box::new(start);
        Task {
            engine,
            share,
            handicap: 0,
            steps: usize::MAX,
            wave: |_, _| Some(Wave::First),
            start,
            running: None,
        }
    }

    /// This task, which gets its thread in the `wave` that the system calls for.
    pub fn in_wave(self, wave: fn(&System, &Budget) -> Option<Wave>) -> Self {
        Task { wave, ..self }
    }

    /// Does one step of the engine's work.
    pub fn advance(&mut self, board: &Arc<Board>, budget: &Budget) -> Result<Progress, Stop> {
        if self.steps == 0 {
            return Ok(Progress::Finished);
        }
        let (worker, search) = match &mut self.running {
            Some(running) => running,
            None => {
                // Slicing a very large system takes a while, and is not counted as work.
                budget.poll()?;
                let mut worker = Worker::new(self.engine, board);
                budget.check_clock()?;
                let search = (self.start)(&mut worker, budget)?;
                self.running.insert((worker, search))
            }
        };
        search.advance(worker, budget).inspect(|_| self.steps -= 1)
    }
}

/// What the engines' threads share.
struct Race {
    board: Arc<Board>,
    jobs: usize,
    entrants: AtomicUsize,
    /// Why each engine that has ended did so.
    stops: Mutex<Vec<Stop>>,
}

/// Records the end of an engine, even if its thread unwinds or never starts.
struct Finish {
    race: Arc<Race>,
    stop: Stop,
}

impl Drop for Finish {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.race.board.give_up(&Verdict::InternalError("an engine failed".into()));
        }
        self.race.stops.lock().unwrap_or_else(PoisonError::into_inner).push(self.stop);
    }
}

/// Runs the tasks until every property is decided or none can go on, and says why they stopped.
/// Meanwhile the board's `events` go to `report`, on this thread.
pub fn run(
    tasks: Vec<Task>,
    board: &Arc<Board>,
    jobs: usize,
    budget: &Budget,
    events: &Receiver<Event>,
    report: &mut dyn FnMut(Event),
) -> Stop {
    let (entrants, stops) = Default::default();
    let race = Arc::new(Race { board: Arc::clone(board), jobs, entrants, stops });
    let mut team = Team::new(jobs, budget);
    board.ring_on_news(team.bell());
    let [early, late] = in_waves(tasks, &board.lowered.sliced(), budget);
    let mut outcome = budget.poll();
    for (wave, until) in [(early, budget.spent() + budget.tuning().late_start), (late, u64::MAX)] {
        if outcome.is_ok() && !board.is_finished() {
            start(wave, &race, &mut team, budget);
        }
        while outcome.is_ok() && !board.is_finished() && !team.has_ended() && budget.spent() < until
        {
            outcome = budget.limited(until - budget.spent(), || team.wait()).map(drop);
            events.try_iter().for_each(&mut *report);
        }
    }
    if board.watch.as_ref().is_some_and(|watch| watch.keeps_records()) {
        team.cancel();
        while !team.has_ended() {
            _ = team.wait();
        }
    }
    let stops = race.stops.lock().unwrap_or_else(PoisonError::into_inner);
    let reasons = stops.iter().copied().filter(|&stop| stop != Stop::Cancelled);
    let reason = reasons.min_by_key(|stop| matches!(stop, Stop::Incomplete(_)));
    outcome.err().or(reason).unwrap_or(Stop::Incomplete("the selected engines cannot decide it"))
}

fn in_waves(tasks: Vec<Task>, system: &System, budget: &Budget) -> [Vec<Task>; 2] {
    let mut waves = [Vec::new(), Vec::new()];
    for task in tasks {
        if let Some(wave) = (task.wave)(system, budget) {
            waves[wave as usize].push(task);
        }
    }
    waves
}

/// Gives each task a thread, the one with the largest share first.
fn start(mut tasks: Vec<Task>, race: &Arc<Race>, team: &mut Team, budget: &Budget) {
    race.entrants.fetch_add(tasks.len(), Ordering::Relaxed);
    tasks.sort_by_key(|task| (task.handicap, Reverse(task.share)));
    let seats: Vec<_> = tasks.iter().map(|task| team.enrol(task.share, false)).collect();
    for (task, (member, handle)) in tasks.into_iter().zip(seats) {
        // Otherwise every small share would have its first turn before the largest has its second.
        handle.put_off(budget.tuning().starting_work + task.handicap);
        let stop = Stop::Incomplete("an engine's thread could not run");
        let finish = Finish { race: Arc::clone(race), stop };
        let thread = std::thread::Builder::new().name(task.engine.name().into());
        // If the thread cannot start, dropping what it was to own records that.
        drop(thread.spawn(move || member.run(|budget| enter(task, finish, budget))));
    }
}

fn enter(mut task: Task, mut finish: Finish, budget: &Budget) {
    finish.stop = work(&mut task, &finish.race, budget).err().unwrap_or(Stop::Cancelled);
}

fn work(task: &mut Task, race: &Race, budget: &Budget) -> Result<(), Stop> {
    while !race.board.is_finished() {
        match task.advance(&race.board, budget)? {
            Progress::Continuing => budget.spend(100)?,
            Progress::Finished => break,
            Progress::Waiting => {
                let ended = race.stops.lock().unwrap_or_else(PoisonError::into_inner).len();
                if ended + 1 == race.entrants.load(Ordering::Relaxed) {
                    break;
                }
                // With a job to spare the turn comes straight back, so pause rather than spin.
                if race.jobs > 1 {
                    std::thread::sleep(WAITING_PAUSE);
                }
                budget.spend(budget.tuning().shortest_turn)?;
            }
        }
    }
    Ok(())
}
