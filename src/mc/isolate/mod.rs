//! Keeps properties from holding each other up.
//!
//! Properties whose cones meet form a *group*. They are checked together, since one is often the
//! lemma that another needs, and groups are checked apart. Most fall to the first steps of BMC and
//! induction, so a *bundle* of groups shares one such opening. Once a group has had much work, each
//! of its open properties is also tried *alone*, on its own cone, with a part of the group's share.
//!
//! Invariant: a job assumes only properties that jobs started before it have proved, so the proofs
//! follow from each other in the order of their jobs' starts.

mod merge;
mod partition;
mod typings;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::transform::{Selection, Slice, Transform, Transformed};
use super::{Effort, Event, Options, Outcome, Proofs, Verdict, solve};
use crate::budget::{Budget, Stop};
use crate::schedule::{self, Agenda, Pace, Plan, Tell};
use crate::system::{System, Trace};
use merge::Refutation;
use partition::Partition;

/// While many jobs wait, counterexamples are held back until the search has done this much work
/// for each term of the system, which bounds what their replay adds.
const WORK_PER_REPLAYED_TERM: u64 = 400;
const MANY_JOBS: usize = 16;

enum Ticket {
    Bundle(Vec<usize>),
    Group(usize),
    /// A property, with the number of those that were split off with it.
    Alone {
        property: usize,
        among: usize,
    },
}

struct Job {
    /// Its place in the order of starts.
    number: usize,
    /// Its properties are the open ones, and then the `known` ones that have been proved.
    selection: Selection,
    known: usize,
    effort: Effort,
}

enum News {
    Settled { property: usize, outcome: Outcome },
    Refuted(Refutation),
    Proved { number: usize, proofs: Vec<Proofs> },
}

#[derive(Clone)]
enum Status {
    Open {
        /// Why the last job on it has ended.
        reason: Stop,
        /// The most steps for which it is known to hold.
        depth: usize,
    },
    Valid,
    Closed,
}

struct Isolation<'a> {
    system: &'a System,
    partition: &'a Partition,
    filler: Trace,
    options: &'a Options,
    budget: &'a Budget,
    report: &'a mut dyn FnMut(Event),
    /// By property.
    statuses: Vec<Status>,
    /// By component: whether its properties have been given jobs of their own.
    is_split: Vec<bool>,
    open_count: usize,
    started: usize,
    proofs: BTreeMap<usize, Vec<Proofs>>,
    held_back: Vec<Refutation>,
    /// The work that had been done when counterexamples were last reported.
    last_release: u64,
}

/// Checks every property of `system` but the last `known`, and tells `report` of each outcome.
pub fn check(
    system: &System,
    known: usize,
    options: &Options,
    budget: &Budget,
    report: &mut dyn FnMut(Event),
) -> Vec<Proofs> {
    let (partition, filler) = partition_with_filler(system, budget);
    let count = system.properties.len() - known;
    let has_property =
        |&own: &usize| partition.components[own].properties.iter().any(|&at| at < count);
    let groups: Vec<usize> = (0..partition.components.len()).filter(has_property).collect();
    let bundles = groups.chunks(budget.tuning().bundle_size as usize);
    let agenda = bundles.map(|bundle| Ticket::Bundle(bundle.to_vec())).collect();
    let mut statuses = vec![Status::Open { reason: Stop::Cancelled, depth: 0 }; count];
    statuses.resize(count + known, Status::Valid);
    let mut plan = Isolation {
        system,
        partition: &partition,
        filler,
        options,
        budget,
        report,
        statuses,
        is_split: vec![false; partition.components.len()],
        open_count: count,
        started: 0,
        proofs: BTreeMap::new(),
        held_back: Vec::new(),
        last_release: budget.spent(),
    };
    let pace =
        Pace { jobs: options.jobs, lanes: options.jobs, quantum: budget.tuning().group_quantum };
    let work = |job, budget: &Budget, tell: Tell<News>| run_job(system, options, job, budget, tell);
    let stop = schedule::run(&mut plan, agenda, pace, budget, work).err();
    plan.finish(stop)
}

/// If the constraints leave no filler, properties may hold for that reason alone, so none is set apart.
fn partition_with_filler(system: &System, budget: &Budget) -> (Partition, Trace) {
    let partition = Partition::of(system);
    let allowance =
        budget.tuning().isolate_filler_work.saturating_mul(1 + system.constraints.len() as u64);
    match budget.limited(allowance, || merge::filler(system, &partition, budget)) {
        Ok(Some(Some(filler))) => (partition, filler),
        _ => {
            let blank = Trace { steps: vec![Vec::new(); 2], ..Trace::default() };
            let nothing = Slice::apply(system, Selection::default()).transform;
            (Partition::trivial(system), nothing.trace_back(blank))
        }
    }
}

fn run_job(system: &System, options: &Options, job: Job, budget: &Budget, tell: Tell<News>) {
    let selection = Arc::new(job.selection.clone());
    let Transformed { system: slice, transform } = Slice::apply(system, job.selection);
    let mut has_proof = false;
    let mut proofs = solve(&slice, job.known, job.effort, options, budget, &mut |event| {
        let Event::Decided(position, outcome) = event else { return };
        let property = selection.properties[position];
        has_proof |= matches!(outcome.verdict, Verdict::Valid);
        tell(match &outcome.verdict {
            Verdict::Falsified(trace) => {
                let selection = Arc::clone(&selection);
                let trace = Arc::clone(trace);
                News::Refuted(Refutation { property, selection, trace, outcome })
            }
            _ => News::Settled { property, outcome },
        });
    });
    if has_proof {
        proofs.iter_mut().for_each(|own| transform.proofs_back(own));
        tell(News::Proved { number: job.number, proofs });
    }
}

impl Isolation<'_> {
    fn is_open(&self, property: usize) -> bool {
        matches!(self.statuses[property], Status::Open { .. })
    }

    fn open_in(&self, group: usize) -> impl Iterator<Item = usize> {
        let own = self.partition.components[group].properties.iter().copied();
        own.filter(|&property| self.is_open(property))
    }

    /// Closes `property`, unless another job has.
    fn close(&mut self, property: usize, status: Status) -> bool {
        let was_open = self.is_open(property);
        if was_open {
            self.statuses[property] = status;
            self.open_count -= 1;
        }
        was_open
    }

    fn release(&mut self) {
        self.last_release = self.budget.spent();
        let report = &mut |property, outcome| (self.report)(Event::Decided(property, outcome));
        merge::complete(std::mem::take(&mut self.held_back), self.partition, &self.filler, report);
    }

    fn release_if_due(&mut self, agenda: &Agenda<Ticket>) {
        let interval = WORK_PER_REPLAYED_TERM * self.system.terms.len() as u64;
        if agenda.len() < MANY_JOBS || self.budget.spent() - self.last_release >= interval {
            self.release();
        }
    }

    fn finish(mut self, stop: Option<Stop>) -> Vec<Proofs> {
        self.release();
        for (property, status) in self.statuses.iter().enumerate() {
            if let Status::Open { reason: own, depth } = *status {
                // A job that was cancelled, or never ran, has no reason of its own.
                let is_own = matches!(own, Stop::Incomplete(_));
                let verdict = Verdict::Unknown(stop.filter(|_| !is_own).unwrap_or(own));
                (self.report)(Event::Decided(property, Outcome { verdict, engine: None, depth }));
            }
        }
        self.proofs.into_values().flatten().collect()
    }
}

impl Plan for Isolation<'_> {
    type Ticket = Ticket;
    type Job = Job;
    type News = News;

    fn prepare(&mut self, ticket: &Ticket) -> Option<Job> {
        let groups = match *ticket {
            Ticket::Bundle(ref groups) => groups.clone(),
            Ticket::Group(group) => vec![group],
            Ticket::Alone { property, .. } => vec![self.partition.of_property[property]],
        };
        let mut properties: Vec<usize> = match *ticket {
            Ticket::Alone { property, .. } => {
                Vec::from_iter(self.is_open(property).then_some(property))
            }
            _ => groups.iter().flat_map(|&group| self.open_in(group)).collect(),
        };
        properties.sort_unstable();
        let open = Some(properties.len()).filter(|&count| count > 0)?;
        let members = groups.iter().flat_map(|&group| &self.partition.components[group].properties);
        properties.extend(members.filter(|&&own| matches!(self.statuses[own], Status::Valid)));
        self.started += 1;
        Some(Job {
            number: self.started,
            known: properties.len() - open,
            selection: self.partition.select(&groups, properties),
            effort: if matches!(ticket, Ticket::Bundle(_)) {
                Effort::Opening
            } else {
                Effort::Full
            },
        })
    }

    fn hear(&mut self, news: News, agenda: &mut Agenda<Ticket>) {
        match news {
            News::Proved { number, proofs } => _ = self.proofs.insert(number, proofs),
            News::Refuted(refutation) => {
                if self.close(refutation.property, Status::Closed) {
                    self.held_back.push(refutation);
                }
            }
            News::Settled { property, outcome } => {
                match (&outcome.verdict, &mut self.statuses[property]) {
                    (&Verdict::Unknown(stop), Status::Open { reason, depth }) => {
                        *reason = stop;
                        *depth = outcome.depth.max(*depth);
                    }
                    (verdict, _) => {
                        let status = match verdict {
                            Verdict::Valid => Status::Valid,
                            _ => Status::Closed,
                        };
                        if self.close(property, status) {
                            (self.report)(Event::Decided(property, outcome));
                        }
                    }
                }
            }
        }
        self.release_if_due(agenda);
        if let Some(watch) = &self.options.watch {
            watch.left(self.open_count, self.statuses.len());
        }
    }

    fn may_run_alone(&self, ticket: &Ticket) -> bool {
        !matches!(*ticket, Ticket::Group(group) if self.open_in(group).nth(1).is_some())
    }

    fn overdue(&mut self, ticket: &Ticket, work: u64, agenda: &mut Agenda<Ticket>) {
        self.release_if_due(agenda);
        if let Ticket::Group(group) = *ticket
            && work >= self.budget.tuning().split_work
            && !std::mem::replace(&mut self.is_split[group], true)
        {
            let among = self.open_in(group).count();
            for property in self.open_in(group).filter(|_| among > 1) {
                agenda.push(Ticket::Alone { property, among });
            }
        }
    }

    fn ended(&mut self, ticket: Ticket, agenda: &mut Agenda<Ticket>) {
        if let Ticket::Bundle(groups) = ticket {
            let unfinished =
                groups.into_iter().filter(|&group| self.open_in(group).next().is_some());
            unfinished.for_each(|group| agenda.push(Ticket::Group(group)));
        }
        self.release_if_due(agenda);
    }

    fn is_wanted(&self, ticket: &Ticket) -> bool {
        match *ticket {
            Ticket::Bundle(_) => true,
            Ticket::Group(group) => self.open_in(group).next().is_some(),
            Ticket::Alone { property, .. } => self.is_open(property),
        }
    }

    fn dilution(&self, ticket: &Ticket) -> u64 {
        match *ticket {
            Ticket::Alone { among, .. } => self.budget.tuning().alone_dilution * among as u64,
            _ => 1,
        }
    }
}
