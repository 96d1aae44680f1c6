//! Searches a system with words both over the integers and over bits.
//!
//! Arithmetic is far easier over the integers. Masks, low bits, puzzles and the factors of a
//! product are often easier over bits, and no look at the terms tells which it will be. So the
//! integers start, the bits join in if that takes long, and the first verdict on a property stands.
//!
//! Invariant: neither view assumes anything that the other has proved.

use super::{Event, Outcome, Proofs, Verdict};
use crate::budget::{Budget, Stop};
use crate::schedule::{self, Agenda, Pace, Plan, Tell};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Integers,
    Bits,
}

enum News {
    Event(Event),
    Ended(Box<Proofs>),
}

enum Status {
    /// With the best that a view has said on giving up.
    Open(Option<Outcome>),
    Decided,
}

struct Views<'a> {
    /// By how much the share of the bits is divided.
    dilution: u64,
    statuses: Vec<Status>,
    proofs: Vec<Proofs>,
    report: &'a mut dyn FnMut(Event),
}

/// Has `search` look at `count` properties in either view, and tells `report` of each outcome.
pub fn race(
    count: usize,
    is_linear: bool,
    jobs: usize,
    budget: &Budget,
    search: impl Fn(View, &Budget, &mut dyn FnMut(Event)) -> Proofs + Sync,
    report: &mut dyn FnMut(Event),
) -> Vec<Proofs> {
    let statuses = (0..count).map(|_| Status::Open(None)).collect();
    let tuning = budget.tuning();
    // The integers seldom fail on a linear system, so there the bits start later and get less.
    let dilution = if is_linear { tuning.views_linear_dilution } else { 1 };
    let quantum = if is_linear { tuning.views_linear_head_start } else { tuning.views_head_start };
    let mut views = Views { dilution, statuses, proofs: Vec::new(), report };
    let pace = Pace { jobs, lanes: 1, quantum };
    let work = |view, budget: &Budget, tell: Tell<News>| {
        let mut has_proof = false;
        let proofs = search(view, budget, &mut |event| {
            has_proof |=
                matches!(event, Event::Decided(_, Outcome { verdict: Verdict::Valid, .. }));
            tell(News::Event(event));
        });
        if has_proof {
            tell(News::Ended(Box::new(proofs)));
        }
    };
    let agenda = Agenda::from_iter([View::Integers, View::Bits]);
    let stop = schedule::run(&mut views, agenda, pace, budget, work).err();
    for (property, status) in views.statuses.into_iter().enumerate() {
        if let Status::Open(last) = status {
            let verdict = Verdict::Unknown(stop.unwrap_or(Stop::Cancelled));
            let mut outcome =
                last.unwrap_or(Outcome { verdict: verdict.clone(), engine: None, depth: 0 });
            if stop.is_some() {
                outcome.verdict = verdict;
            }
            (views.report)(Event::Decided(property, outcome));
        }
    }
    views.proofs
}

impl Plan for Views<'_> {
    type Ticket = View;
    type Job = View;
    type News = News;

    fn prepare(&mut self, view: &View) -> Option<View> {
        self.is_wanted(view).then_some(*view)
    }

    fn hear(&mut self, news: News, _: &mut Agenda<View>) {
        match news {
            News::Ended(proofs) => self.proofs.push(*proofs),
            News::Event(Event::Decided(property, mut outcome)) => {
                let Status::Open(last) = &mut self.statuses[property] else { return };
                if let Verdict::Unknown(_) = outcome.verdict {
                    outcome.depth =
                        last.iter().fold(outcome.depth, |depth, own| depth.max(own.depth));
                    *last = Some(outcome);
                } else {
                    self.statuses[property] = Status::Decided;
                    (self.report)(Event::Decided(property, outcome));
                }
            }
            News::Event(event) => (self.report)(event),
        }
    }

    fn may_run_alone(&self, _: &View) -> bool {
        true
    }

    fn is_wanted(&self, _: &View) -> bool {
        self.statuses.iter().any(|status| matches!(status, Status::Open(_)))
    }

    fn dilution(&self, view: &View) -> u64 {
        if *view == View::Bits { self.dilution } else { 1 }
    }
}
