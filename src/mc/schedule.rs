//! Engines take turns, by counted work.
//!
//! Each engine has a thread, so that it can be suspended in the middle of a query, but only
//! `jobs` of them run at once. A turn goes to the engine that has had the least work for its
//! share. With one job, the order of all events therefore depends on no clock.
//!
//! The threads own all that they use, so the caller need not wait for them: an engine in the
//! middle of a long step, or freeing a large solver, cannot make a run miss its deadline.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::board::Board;
use super::worker::{Progress, Search, Worker};
use super::{Engine, Event, Verdict};
use crate::budget::{Budget, Stop};

/// The work in one turn. Turns lengthen with the run, since changing costs a cold cache.
const SHORTEST_TURN: u64 = 100_000;
const LONGEST_TURN: u64 = 4_000_000;
const WAITING_PAUSE: Duration = Duration::from_micros(100);
/// How often the caller looks whether it should stop waiting for the engines.
const CALLER_PERIOD: Duration = Duration::from_millis(10);

/// Sets an engine up.
pub type Start = fn(&mut Worker, &Budget) -> Result<Box<dyn Search>, Stop>;

/// An engine, which is set up at its first turn.
pub struct Task {
    pub engine: Engine,
    /// Its weight when work is shared out.
    share: u64,
    /// How many more steps it may take.
    pub steps: usize,
    start: Start,
    running: Option<(Worker, Box<dyn Search>)>,
}

impl Task {
    pub fn new(engine: Engine, share: u64, start: Start) -> Self {
        Task { engine, share, steps: usize::MAX, start, running: None }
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
                budget.check_clock()?;
                let mut worker = Worker::new(self.engine, board);
                budget.check_clock()?;
                let search = (self.start)(&mut worker, budget)?;
                self.running.insert((worker, search))
            }
        };
        search.advance(worker, budget).inspect(|_| self.steps -= 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ready,
    Running,
    Ended(Stop),
}

struct Turns {
    /// By task: its status, and its work so far divided by its share.
    states: Mutex<Vec<(Status, u64)>>,
    wakers: Vec<Condvar>,
    jobs: usize,
    cancelled: AtomicBool,
    /// The work of the tasks that have ended.
    spent: AtomicU64,
}

impl Turns {
    fn lock(&self) -> MutexGuard<'_, Vec<(Status, u64)>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fills the free jobs.
    fn grant(&self, states: &mut [(Status, u64)]) {
        let running = states.iter().filter(|state| state.0 == Status::Running).count();
        for _ in running..self.jobs.min(states.len()) {
            let ready = (0..states.len()).filter(|&task| states[task].0 == Status::Ready);
            if let Some(task) = ready.min_by_key(|&task| states[task].1) {
                states[task].0 = Status::Running;
                self.wakers[task].notify_one();
            }
        }
    }

    fn wait_for_turn(&self, task: usize) -> Result<(), Stop> {
        drop(self.wakers[task].wait_while(self.lock(), |states| states[task].0 != Status::Running));
        if self.cancelled.load(Ordering::Relaxed) { Err(Stop::Cancelled) } else { Ok(()) }
    }

    /// Gives up a turn. Returns whether every task has ended.
    fn release(&self, task: usize, status: Status, clock: u64) -> bool {
        let mut states = self.lock();
        states[task] = (status, clock);
        self.grant(&mut states);
        states.iter().all(|state| matches!(state.0, Status::Ended(_)))
    }

    /// A budget that passes the turn on whenever one is used up.
    fn paced(self: &Arc<Self>, task: usize, share: u64, budget: &Budget) -> Budget {
        let (turns, turn_end) = (Arc::clone(self), Cell::new(SHORTEST_TURN));
        budget.fork(Some(Box::new(move |spent| {
            if spent < turn_end.get() {
                return if turns.cancelled.load(Ordering::Relaxed) {
                    Err(Stop::Cancelled)
                } else {
                    Ok(())
                };
            }
            turn_end.set(spent + (spent / 8).clamp(SHORTEST_TURN, LONGEST_TURN));
            turns.release(task, Status::Ready, spent / share);
            turns.wait_for_turn(task)
        })))
    }
}

/// Ends a task's turns even if its thread unwinds or never starts, so that no other waits for ever.
struct Seat {
    turns: Arc<Turns>,
    board: Arc<Board>,
    task: usize,
    stop: Stop,
}

impl Drop for Seat {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.board.give_up(&Verdict::InternalError("an engine failed".into()));
        }
        if self.board.is_finished() {
            self.turns.cancelled.store(true, Ordering::Relaxed);
        }
        if self.turns.release(self.task, Status::Ended(self.stop), 0) {
            self.board.close();
        }
    }
}

/// Runs the tasks until every property is decided or none can go on, and says why they stopped.
/// Meanwhile the board's `events` go to `report`, on this thread.
pub fn run(
    tasks: Vec<Task>,
    board: &Arc<Board>,
    jobs: usize,
    budget: &Budget,
    events: &Receiver<Option<Event>>,
    report: &mut dyn FnMut(Event),
) -> Stop {
    let undecidable = Stop::Incomplete("the selected engines cannot decide it");
    if tasks.is_empty() {
        return undecidable;
    }
    let turns = Arc::new(Turns {
        states: Mutex::new(vec![(Status::Ready, 0); tasks.len()]),
        wakers: tasks.iter().map(|_| Condvar::new()).collect(),
        jobs: jobs.max(1),
        cancelled: AtomicBool::new(false),
        spent: AtomicU64::new(0),
    });
    let threads = start(tasks, &turns, board, budget);
    loop {
        match events.recv_timeout(CALLER_PERIOD) {
            Ok(Some(event)) => report(event),
            // With one job, the work that is charged must not depend on who was waited for.
            Err(RecvTimeoutError::Timeout)
                if budget.check_clock().is_ok() && !(jobs > 1 && board.is_finished()) => {}
            _ => break,
        }
    }
    if board.watch.as_ref().is_some_and(|watch| watch.keeps_records()) {
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
    let reasons = turns.lock().clone().into_iter().filter_map(|state| match state.0 {
        Status::Ended(stop) if stop != Stop::Cancelled => Some(stop),
        _ => None,
    });
    // An engine that has not ended yet would give the clock's reason.
    let reasons = reasons.chain(budget.check_clock().err());
    let charged = budget.spend(turns.spent.load(Ordering::Relaxed));
    match reasons.min_by_key(|stop| matches!(stop, Stop::Incomplete(_))) {
        Some(Stop::Exhausted) if !board.is_finished() => budget.exhaust(),
        reason => charged.err().or(reason).unwrap_or(undecidable),
    }
}

/// Gives each task a thread, and its share of any limit on the caller's work.
fn start(
    tasks: Vec<Task>,
    turns: &Arc<Turns>,
    board: &Arc<Board>,
    budget: &Budget,
) -> Vec<JoinHandle<()>> {
    turns.grant(&mut turns.lock());
    let shares: u64 = tasks.iter().map(|task| task.share).sum();
    let allowance = budget.remaining_work().map(|work| work / shares);
    let spawn = |(index, mut task): (usize, Task)| {
        let paced = turns.paced(index, task.share, budget);
        let stop = Stop::Incomplete("an engine's thread could not run");
        let seat = Seat { turns: Arc::clone(turns), board: Arc::clone(board), task: index, stop };
        let thread = std::thread::Builder::new().name(task.engine.name().into());
        // If the thread cannot start, dropping the seat records that.
        let started = thread.spawn(move || {
            let mut seat = seat;
            let limit = allowance.map_or(u64::MAX, |unit| unit * task.share);
            seat.stop = match paced.limited(limit, || work(&mut task, &seat, &paced)) {
                Ok(Some(())) => Stop::Cancelled,
                Ok(None) => Stop::Exhausted,
                Err(stop) => stop,
            };
            seat.turns.spent.fetch_add(paced.spent(), Ordering::Relaxed);
        });
        started.ok()
    };
    tasks.into_iter().enumerate().filter_map(spawn).collect()
}

fn work(task: &mut Task, seat: &Seat, budget: &Budget) -> Result<(), Stop> {
    seat.turns.wait_for_turn(seat.task)?;
    while !seat.board.is_finished() {
        match task.advance(&seat.board, budget)? {
            Progress::Continuing => budget.spend(100)?,
            Progress::Finished => break,
            Progress::Waiting => {
                let is_alive = |state: &&(Status, u64)| !matches!(state.0, Status::Ended(_));
                if seat.turns.lock().iter().filter(is_alive).count() == 1 {
                    break;
                }
                // With a job to spare the turn comes straight back, so pause rather than spin.
                if seat.turns.jobs > 1 {
                    std::thread::sleep(WAITING_PAUSE);
                }
                budget.spend(SHORTEST_TURN)?;
            }
        }
    }
    Ok(())
}
