//! Who runs next, and how an activity gives up its turn.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::budget::{Budget, Stop};

/// How often the root looks whether its time is up.
const CLOCK_PERIOD: Duration = Duration::from_millis(10);

/// Activities are numbered in the order of their making, which breaks ties.
type Id = u64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ready,
    Running,
    /// It waits for news of its team.
    Asleep,
}

struct Activity {
    lead: Option<Id>,
    status: Status,
    waker: Arc<Condvar>,
    /// Its weight in its team, and the sum of the weights in the teams that it leads.
    share: u64,
    shares_led: u64,
    /// By how much its own work counts less for now.
    urgency: u64,
    /// Its work so far, each unit weighted by the inverse of its part of the whole.
    pass: f64,
    /// The work of it and of all below it, and how much of the latter its budget has not been told.
    total: u64,
    unbilled: u64,
    /// The total at which it is woken itself, and that at which its lead is.
    limit: u64,
    alarm: u64,
    is_rung: bool,
    /// Whether it goes before all others: it has news to read, or only has to unwind.
    is_pressing: bool,
    /// Whether its lead cannot return before it ends.
    is_awaited: bool,
}

#[derive(Default)]
struct State {
    activities: BTreeMap<Id, Activity>,
    made: Id,
    /// The pass of the last turn that was granted by merit.
    time: f64,
    /// Whether the root's time is up. What it waits for then no longer waits for turns.
    is_rushed: bool,
}

struct Scheduler {
    jobs: usize,
    state: Mutex<State>,
    /// Whether a lead waits for the only job, so that the present turn should end.
    is_urgent: AtomicBool,
}

/// An activity's place in the scheduler. A budget that has one passes the turn on when it is up.
pub struct Seat {
    scheduler: Arc<Scheduler>,
    id: Id,
    /// The work of its budget that the scheduler knows of, and that at which the turn ends.
    reported: AtomicU64,
    turn_end: AtomicU64,
    is_cancelled: AtomicBool,
}

impl State {
    fn add(&mut self, lead: Option<Id>, share: u64, is_awaited: bool) -> Id {
        let activity = Activity {
            lead,
            status: if lead.is_some() { Status::Ready } else { Status::Running },
            waker: Arc::default(),
            share: 0,
            shares_led: 0,
            urgency: 1,
            pass: self.time,
            total: 0,
            unbilled: 0,
            limit: u64::MAX,
            alarm: u64::MAX,
            is_rung: false,
            is_pressing: false,
            is_awaited,
        };
        self.made += 1;
        self.activities.insert(self.made, activity);
        self.set_share(self.made, share);
        self.made
    }

    fn set_share(&mut self, id: Id, share: u64) {
        let Some(activity) = self.activities.get_mut(&id) else { return };
        let before = std::mem::replace(&mut activity.share, share);
        if let Some(lead) = activity.lead.and_then(|lead| self.activities.get_mut(&lead)) {
            lead.shares_led = lead.shares_led + share - before;
        }
    }

    /// `id`, its lead, and so on up to the root.
    fn line(&self, id: Id) -> impl Iterator<Item = &Activity> {
        let lead_of = |activity: &&Activity| self.activities.get(&activity.lead?);
        std::iter::successors(self.activities.get(&id), lead_of)
    }

    /// The inverse of the part of the whole that `id` gets.
    fn stride(&self, id: Id) -> f64 {
        let dilution = |(own, lead): (&Activity, &Activity)| {
            lead.shares_led.max(1) as f64 / own.share.max(1) as f64
        };
        self.line(id).zip(self.line(id).skip(1)).map(dilution).product()
    }

    /// The work that `id` may do before someone has to be woken.
    fn leeway(&self, id: Id) -> u64 {
        let left = |own: &Activity| own.limit.min(own.alarm).saturating_sub(own.total);
        self.line(id).map(left).min().unwrap_or(u64::MAX)
    }
}

impl Scheduler {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fills the free jobs.
    fn grant(&self, state: &mut State) {
        let is_rushed = state.is_rushed;
        let mut running = 0;
        for activity in state.activities.values_mut() {
            if is_rushed && activity.is_awaited && activity.status == Status::Ready {
                activity.start();
            }
            running += usize::from(activity.status == Status::Running);
        }
        for _ in running..self.jobs {
            let ready = state.activities.values_mut().filter(|own| own.status == Status::Ready);
            let Some(next) = ready
                .min_by(|a, b| b.is_pressing.cmp(&a.is_pressing).then(a.pass.total_cmp(&b.pass)))
            else {
                break;
            };
            if !next.is_pressing {
                state.time = state.time.max(next.pass);
            }
            next.start();
            self.is_urgent.store(false, Relaxed);
        }
    }

    /// Tells `id` that there is news.
    fn ring(&self, state: &mut State, id: Id) {
        let Some(activity) = state.activities.get_mut(&id) else { return };
        activity.is_rung = true;
        if activity.status != Status::Asleep {
            return;
        }
        activity.pass = activity.pass.max(state.time);
        // Reading news is brief, so it waits for a turn only where the order of events matters.
        if self.jobs > 1 || state.is_rushed {
            activity.start();
        } else {
            activity.status = Status::Ready;
            activity.is_pressing = true;
            self.is_urgent.store(true, Relaxed);
        }
    }

    /// Adds `work` of `id` to all above it, and wakes those who asked to know.
    fn account(&self, state: &mut State, id: Id, work: u64) {
        let stride = state.stride(id);
        let mut next = Some(id);
        while let Some(at) = next
            && let Some(activity) = state.activities.get_mut(&at)
        {
            activity.total += work;
            if at == id {
                activity.pass += stride * work as f64 / activity.urgency as f64;
            } else {
                activity.unbilled += work;
            }
            next = activity.lead;
            let total = activity.total;
            let passes = |mark: &mut u64| {
                let is_passed = total >= *mark;
                *mark = if is_passed { u64::MAX } else { *mark };
                is_passed
            };
            let woken = [
                passes(&mut activity.limit).then_some(at),
                next.filter(|_| passes(&mut activity.alarm)),
            ];
            woken.into_iter().flatten().for_each(|woken| self.ring(state, woken));
        }
    }
}

impl Activity {
    fn start(&mut self) {
        self.status = Status::Running;
        self.is_pressing = false;
        self.waker.notify_one();
    }
}

impl Seat {
    /// The root of a new scheduler, for a thread that has spent so much. It has the first turn.
    pub(super) fn root(jobs: usize, spent: u64) -> Seat {
        let mut state = State::default();
        let id = state.add(None, 1, true);
        let is_urgent = AtomicBool::new(false);
        let scheduler = Scheduler { jobs: jobs.max(1), state: Mutex::new(state), is_urgent };
        Seat::new(Arc::new(scheduler), id, spent)
    }

    /// A seat for a new member of a team that this one leads.
    pub(super) fn member(&self, share: u64, is_awaited: bool) -> Seat {
        let mut state = self.scheduler.lock();
        let id = state.add(Some(self.id), share, is_awaited);
        self.scheduler.grant(&mut state);
        Seat::new(Arc::clone(&self.scheduler), id, 0)
    }

    fn new(scheduler: Arc<Scheduler>, id: Id, spent: u64) -> Seat {
        let is_cancelled = AtomicBool::new(false);
        Seat { scheduler, id, reported: spent.into(), turn_end: spent.into(), is_cancelled }
    }

    /// Called at every poll of the budget. Blocks while it is another's turn.
    pub fn pace(&self, budget: &Budget) -> Result<(), Stop> {
        let is_up = budget.spent() >= self.turn_end.load(Relaxed);
        if is_up || self.scheduler.is_urgent.load(Relaxed) {
            let mut state = self.report(budget);
            if let Some(activity) = state.activities.get_mut(&self.id) {
                activity.status = Status::Ready;
            }
            self.await_turn(state, budget);
        }
        if self.is_cancelled.load(Relaxed) { Err(Stop::Cancelled) } else { Ok(()) }
    }

    /// Blocks until a new member's first turn.
    pub(super) fn begin(&self, budget: &Budget) {
        self.await_turn(self.scheduler.lock(), budget);
    }

    /// Gives up the turn until there is news, and then charges `budget` with the team's work.
    pub(super) fn sleep(&self, budget: &Budget) {
        let mut state = self.report(budget);
        let Some(activity) = state.activities.get_mut(&self.id) else { return };
        // A lead whose work is used up already only waits for its members to end.
        let left = budget.remaining_work().filter(|&left| left > 0);
        let left = left.map(|left| left.saturating_sub(activity.unbilled));
        activity.limit = left.map_or(u64::MAX, |left| activity.total.saturating_add(left));
        if !activity.is_rung && left != Some(0) {
            activity.status = Status::Asleep;
        }
        self.await_turn(state, budget);

        let mut state = self.scheduler.lock();
        let Some(activity) = state.activities.get_mut(&self.id) else { return };
        activity.is_rung = false;
        activity.limit = u64::MAX;
        let unbilled = std::mem::take(&mut activity.unbilled);
        budget.record(unbilled);
        self.reported.fetch_add(unbilled, Relaxed);
        self.turn_end.fetch_add(unbilled, Relaxed);
    }

    fn report(&self, budget: &Budget) -> MutexGuard<'_, State> {
        let mut state = self.scheduler.lock();
        let work = budget.spent() - self.reported.swap(budget.spent(), Relaxed);
        self.scheduler.account(&mut state, self.id, work);
        state
    }

    fn await_turn(&self, mut state: MutexGuard<State>, budget: &Budget) {
        self.scheduler.grant(&mut state);
        while let Some(activity) = state.activities.get_mut(&self.id)
            && activity.status != Status::Running
        {
            let waker = Arc::clone(&activity.waker);
            let is_root = activity.lead.is_none();
            if is_root && budget.check_clock().is_err() && !state.is_rushed {
                state.is_rushed = true;
                self.rush(&mut state);
            } else if is_root {
                let woken = waker.wait_timeout(state, CLOCK_PERIOD);
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
            } else {
                state = waker.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        // Turns lengthen with the run, since changing costs a cold cache.
        let tuning = budget.tuning();
        let length = (budget.spent() / 8).min(tuning.longest_turn).max(tuning.shortest_turn);
        self.turn_end.store(budget.spent() + length.min(state.leeway(self.id)), Relaxed);
    }

    /// Wakes every lead, so that a member in a long step cannot make the run miss its deadline.
    fn rush(&self, state: &mut State) {
        let all: Vec<Id> = state.activities.keys().copied().collect();
        all.into_iter().for_each(|id| self.scheduler.ring(state, id));
        self.scheduler.grant(state);
    }

    /// Wakes this activity if it waits for news.
    pub(super) fn ring(&self) {
        self.scheduler.ring(&mut self.scheduler.lock(), self.id);
    }

    /// Makes this activity's budget fail from its next poll on.
    pub(super) fn cancel(&self) {
        let mut state = self.scheduler.lock();
        if !self.is_cancelled.swap(true, Relaxed) {
            state.set_share(self.id, 0);
            self.scheduler.ring(&mut state, self.id);
            state.activities.entry(self.id).and_modify(|own| own.is_pressing = true);
        }
    }

    /// Sets the weight in the team, and the total work at which the lead is to be woken.
    pub(super) fn set_terms(&self, share: u64, alarm: u64) {
        let mut state = self.scheduler.lock();
        state.set_share(self.id, share);
        state.activities.entry(self.id).and_modify(|own| own.alarm = alarm);
    }

    /// Puts off this activity's next turn, as if it had done `work`.
    pub(super) fn put_off(&self, work: u64) {
        let mut state = self.scheduler.lock();
        let delay = state.stride(self.id) * work as f64;
        state.activities.entry(self.id).and_modify(|own| own.pass += delay);
    }

    /// Sets by how much this activity's work counts less, and returns what that was.
    pub fn set_urgency(&self, urgency: u64) -> u64 {
        let mut state = self.scheduler.lock();
        let own = state.activities.get_mut(&self.id);
        own.map_or(1, |activity| std::mem::replace(&mut activity.urgency, urgency))
    }

    /// The work of this activity and of all below it; `None` once it has left.
    pub(super) fn total(&self) -> Option<u64> {
        self.scheduler.lock().activities.get(&self.id).map(|activity| activity.total)
    }

    /// Ends this activity, and tells its lead.
    pub(super) fn leave(&self, budget: &Budget) {
        let mut state = self.report(budget);
        state.set_share(self.id, 0);
        if let Some(Activity { lead: Some(lead), .. }) = state.activities.remove(&self.id) {
            self.scheduler.ring(&mut state, lead);
        }
        self.scheduler.grant(&mut state);
    }
}
