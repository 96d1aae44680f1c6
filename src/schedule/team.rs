//! A thread that starts others, and sleeps until they have news.

use std::sync::Arc;

use super::Seat;
use crate::budget::{Budget, Stop};

/// The members that one thread leads. Their work counts against its budget. Dropping the team
/// cancels them, and does not wait for them.
pub struct Team<'a> {
    budget: &'a Budget,
    lead: Arc<Seat>,
    members: Vec<Handle>,
}

/// The lead's hold on a member.
#[derive(Clone)]
pub struct Handle(Arc<Seat>);

/// What a member's thread needs. The member ends when this is dropped, even if it never ran.
pub struct Member {
    seat: Arc<Seat>,
    budget: Budget,
}

/// Wakes a team's lead. Ring it after leaving news where the lead will look.
#[derive(Clone)]
pub struct Bell(Arc<Seat>);

impl<'a> Team<'a> {
    /// A team within the scheduler that `budget` belongs to, or else in a new one with `jobs`.
    pub fn new(jobs: usize, budget: &'a Budget) -> Self {
        let lead = budget.seat().unwrap_or_else(|| Arc::new(Seat::root(jobs, budget.spent())));
        Team { budget, lead, members: Vec::new() }
    }

    /// Adds a member with this weight. `is_awaited` says that the lead cannot return without it.
    pub fn enrol(&mut self, share: u64, is_awaited: bool) -> (Member, Handle) {
        let seat = Arc::new(self.lead.member(share, is_awaited));
        self.members.retain(|member| !member.has_ended());
        self.members.push(Handle(Arc::clone(&seat)));
        (
            Member { budget: self.budget.fork(Some(Arc::clone(&seat))), seat: Arc::clone(&seat) },
            Handle(seat),
        )
    }

    pub fn bell(&self) -> Bell {
        Bell(Arc::clone(&self.lead))
    }

    /// Sleeps until the bell rings, a member ends or passes its alarm, or the budget is used up.
    /// It may also return for no reason.
    pub fn wait(&self) -> Result<(), Stop> {
        self.lead.sleep(self.budget);
        self.budget.poll()
    }

    pub fn has_ended(&self) -> bool {
        self.members.iter().all(Handle::has_ended)
    }

    pub fn cancel(&self) {
        self.members.iter().for_each(Handle::cancel);
    }
}

impl Drop for Team<'_> {
    fn drop(&mut self) {
        self.cancel();
        if self.budget.seat().is_none() {
            self.lead.leave(self.budget);
        }
    }
}

impl Handle {
    pub fn cancel(&self) {
        self.0.cancel();
    }

    pub fn has_ended(&self) -> bool {
        self.work().is_none()
    }

    /// Its work so far, with that of the teams that it leads; `None` once it has ended.
    pub fn work(&self) -> Option<u64> {
        self.0.total()
    }

    /// Puts off its next turn, as if it had done `work`. No budget is charged for that.
    pub fn put_off(&self, work: u64) {
        self.0.put_off(work);
    }

    /// Sets its weight, and the work at which the lead is next woken.
    pub fn set_terms(&self, share: u64, alarm: u64) {
        self.0.set_terms(share, alarm);
    }
}

impl Member {
    /// Waits for the first turn, and then runs `work`.
    pub fn run(self, work: impl FnOnce(&Budget)) {
        self.seat.begin(&self.budget);
        work(&self.budget);
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.seat.leave(&self.budget);
    }
}

impl Bell {
    pub fn ring(&self) {
        self.0.ring();
    }
}
