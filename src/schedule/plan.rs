//! Works through an agenda of jobs, of which any may be easy and any may never end.
//!
//! Jobs start in order. A *fresh* one, which has not yet had a quantum of work, holds the next back
//! and gets a large share; so easy jobs end in order and at once, however many hard ones are under
//! way. When too many are, the oldest make room, and later start again with more patience.

use std::collections::VecDeque;
use std::sync::mpsc;

use super::{Handle, Team};
use crate::budget::{Budget, Stop};

/// How a job tells its plan of news.
pub type Tell<'a, News> = &'a mut dyn FnMut(News);

/// What is to be done, and what has come of it. All of it runs on the caller's thread.
pub trait Plan {
    /// Names a job, which may be started more than once.
    type Ticket;
    /// What a job's thread needs.
    type Job: Send;
    type News: Send;

    /// What is left to do for `ticket`, if anything is.
    fn prepare(&mut self, ticket: &Self::Ticket) -> Option<Self::Job>;

    fn hear(&mut self, news: Self::News, agenda: &mut Agenda<Self::Ticket>);

    /// Whether this job, if there is no other, may have the caller's thread: it ends soon, or
    /// nothing would be added to the agenda while it runs.
    fn may_run_alone(&self, ticket: &Self::Ticket) -> bool;

    /// Told when a job has had a quantum of `work`, and whenever that has doubled.
    fn overdue(&mut self, _ticket: &Self::Ticket, _work: u64, _: &mut Agenda<Self::Ticket>) {}

    /// Told when a job will not be started again, unless it is put on the agenda.
    fn ended(&mut self, _ticket: Self::Ticket, _: &mut Agenda<Self::Ticket>) {}

    /// Whether a running job can still be of use.
    fn is_wanted(&self, _ticket: &Self::Ticket) -> bool {
        true
    }

    /// By how much this job's share of the work is divided.
    fn dilution(&self, _ticket: &Self::Ticket) -> u64 {
        1
    }
}

/// The jobs that wait for their start.
pub struct Agenda<Ticket>(VecDeque<Waiting<Ticket>>);

struct Waiting<Ticket> {
    ticket: Ticket,
    /// The work after which it was last made to give way.
    patience: Option<u64>,
}

impl<Ticket> Agenda<Ticket> {
    pub fn push(&mut self, ticket: Ticket) {
        self.0.push_back(Waiting { ticket, patience: None });
    }

    /// Puts a job before all that wait.
    pub fn push_first(&mut self, ticket: Ticket) {
        self.0.push_front(Waiting { ticket, patience: None });
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl<Ticket> FromIterator<Ticket> for Agenda<Ticket> {
    fn from_iter<T: IntoIterator<Item = Ticket>>(tickets: T) -> Self {
        Agenda(tickets.into_iter().map(|ticket| Waiting { ticket, patience: None }).collect())
    }
}

#[derive(Clone, Copy)]
pub struct Pace {
    /// How many threads may run at once, unless the caller is being scheduled already.
    pub jobs: usize,
    /// How many jobs may be fresh at once. With 1, a job that is easy ends before the next starts.
    pub lanes: usize,
    /// The work for which a job is fresh.
    pub quantum: u64,
}

struct Running<Ticket> {
    ticket: Ticket,
    handle: Handle,
    share: u64,
    alarm: u64,
    is_fresh: bool,
    gives_way: bool,
}

/// Does each job on `agenda` with `work`. Fails if the budget ends first; the jobs that were running
/// have then ended, and the plan has been told.
pub fn run<P: Plan>(
    plan: &mut P,
    mut agenda: Agenda<P::Ticket>,
    pace: Pace,
    budget: &Budget,
    work: impl Fn(P::Job, &Budget, Tell<P::News>) + Sync,
) -> Result<(), Stop> {
    while agenda.len() == 1
        && budget.poll().is_ok()
        && plan.may_run_alone(&agenda.0[0].ticket)
        && let Some(Waiting { ticket, .. }) = agenda.0.pop_front()
    {
        if let Some(job) = plan.prepare(&ticket) {
            work(job, budget, &mut |news| plan.hear(news, &mut agenda));
        }
        plan.ended(ticket, &mut agenda);
    }
    budget.poll()?;
    if agenda.0.is_empty() {
        return Ok(());
    }
    let (sender, news) = mpsc::channel();
    let work = &work;
    std::thread::scope(|scope| {
        let mut crew = Crew { plan, agenda, running: Vec::new(), pace, budget };
        let mut team = Team::new(pace.jobs, budget);
        let began = budget.spent();
        let mut outcome = Ok(());
        loop {
            while outcome.is_ok()
                && let Some((waiting, job)) = crew.next_job(budget.spent() - began)
            {
                let (member, handle) = team.enrol(budget.tuning().fresh_share, true);
                crew.admit(waiting, handle);
                let (sender, bell) = (sender.clone(), team.bell());
                let mut tell = move |news| {
                    // The plan listens until every job has ended.
                    _ = sender.send(news);
                    bell.ring();
                };
                let job = move || member.run(|budget| work(job, budget, &mut tell));
                if std::thread::Builder::new().spawn_scoped(scope, job).is_err() {
                    outcome = Err(Stop::Incomplete("a thread could not be started"));
                }
            }
            if outcome.is_err() {
                team.cancel();
            }
            if crew.running.is_empty() {
                return outcome;
            }
            outcome = outcome.and(team.wait());
            // A job's last news must be heard before its end.
            let works: Vec<Option<u64>> =
                crew.running.iter().map(|own| own.handle.work()).collect();
            news.try_iter().for_each(|news| crew.plan.hear(news, &mut crew.agenda));
            crew.review(works, outcome.is_ok());
        }
    })
}

struct Crew<'a, P: Plan> {
    plan: &'a mut P,
    agenda: Agenda<P::Ticket>,
    running: Vec<Running<P::Ticket>>,
    pace: Pace,
    budget: &'a Budget,
}

impl<P: Plan> Crew<'_, P> {
    fn is_full(&self) -> bool {
        self.running.len() as u64 >= self.budget.tuning().most_running.max(self.pace.jobs as u64)
    }

    /// The job to start now, if there is room for one. `spent` is the work of all so far.
    fn next_job(&mut self, spent: u64) -> Option<(Waiting<P::Ticket>, P::Job)> {
        // A short agenda is done in order; a long one is worth all the lanes.
        let lanes = if spent < self.pace.quantum { 1 } else { self.pace.lanes };
        if self.is_full() || self.running.iter().filter(|own| own.is_fresh).count() >= lanes {
            return None;
        }
        while let Some(waiting) = self.agenda.0.pop_front() {
            match self.plan.prepare(&waiting.ticket) {
                Some(job) => return Some((waiting, job)),
                None => self.plan.ended(waiting.ticket, &mut self.agenda),
            }
        }
        None
    }

    fn admit(&mut self, Waiting { ticket, patience }: Waiting<P::Ticket>, handle: Handle) {
        let share = (self.budget.tuning().full_share / self.plan.dilution(&ticket).max(1)).max(1);
        let is_fresh = patience.is_none();
        // Four times as much each time, so that all earlier starts cost a third of the last.
        let alarm = patience.map_or(self.pace.quantum, |work| work.saturating_mul(4));
        handle.set_terms(if is_fresh { self.budget.tuning().fresh_share } else { share }, alarm);
        self.running.push(Running { ticket, handle, share, alarm, is_fresh, gives_way: false });
    }

    /// Acts on what each running job had done, or on its end.
    fn review(&mut self, works: Vec<Option<u64>>, may_go_on: bool) {
        let is_full = self.is_full();
        let least_share = self.running.iter().map(|own| own.share).min();
        for (mut own, work) in std::mem::take(&mut self.running).into_iter().zip(works) {
            match work {
                None if own.gives_way && may_go_on => {
                    let patience = Some(own.alarm);
                    self.agenda.0.push_back(Waiting { ticket: own.ticket, patience });
                    continue;
                }
                None => {
                    self.plan.ended(own.ticket, &mut self.agenda);
                    continue;
                }
                Some(_) if own.gives_way => {}
                Some(_) if !self.plan.is_wanted(&own.ticket) => own.handle.cancel(),
                Some(work) if work >= own.alarm => {
                    self.plan.overdue(&own.ticket, work, &mut self.agenda);
                    own.is_fresh = false;
                    own.gives_way =
                        is_full && self.agenda.len() > 0 && Some(own.share) == least_share;
                    if own.gives_way {
                        own.handle.cancel();
                    } else {
                        own.alarm = work.saturating_mul(2);
                        own.handle.set_terms(own.share, own.alarm);
                    }
                }
                Some(_) => {}
            }
            self.running.push(own);
        }
    }
}
