//! The one driver: takes the analyses of any front end to their verdicts.
//!
//! An analysis has *levels*, each with fewer abstract parts than the one before. A goal belongs to
//! one level at a time. Its counterexample there may be due to an abstract part, and is then not
//! reported: the goal moves on to the next level, while the others stay. The safety goals of a level
//! are one job for the scheduler, and each temporal goal is another; those start after the safety
//! job has ended or had its quantum, and use what it has proved. The goals in CTL are one more.
//!
//! Invariant: a verdict is entered only after its evidence has been replayed or rechecked, and
//! never changes.

mod analysis;
mod branching;
mod jobs;
mod temporal;

use std::mem::discriminant;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::certificate::{About, Certificate, Collector};
use super::front::{FrontEnd, GoalKind, Heading};
use super::{CheckKind, CheckOptions, Finding, Property, Scope, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::schedule::{self, Agenda, Pace, Plan, Tell};
use analysis::Analysis;
use jobs::{Context, Job, News, Report};

/// After a stop, this long goes into listing the properties of analyses that have not begun.
const LISTING_TIME: Duration = Duration::from_millis(100);

/// Checks every goal of `front`, tells `observer` of each finding at once, and returns the
/// properties, by analysis and in source order within each.
pub fn check(
    front: &dyn FrontEnd,
    options: &CheckOptions,
    budget: &Budget,
    observer: &mut dyn FnMut(Finding),
) -> Vec<Property> {
    drive(front, options, budget, observer, None)
}

/// The same, with a certificate for every property that is decided.
pub fn certify(
    front: &dyn FrontEnd,
    options: &CheckOptions,
    budget: &Budget,
    observer: &mut dyn FnMut(Finding),
) -> (Vec<Property>, Certificate) {
    let collector = Mutex::default();
    let properties = drive(front, options, budget, observer, Some(&collector));
    let collector: Collector = collector.into_inner().unwrap_or_else(PoisonError::into_inner);
    (properties, collector.finish(front, "check"))
}

fn drive(
    front: &dyn FrontEnd,
    options: &CheckOptions,
    budget: &Budget,
    observer: &mut dyn FnMut(Finding),
    collector: Option<&Mutex<Collector>>,
) -> Vec<Property> {
    let analyses: Vec<Analysis> = front.analyses(options).into_iter().map(Analysis::new).collect();
    let agenda =
        (0..analyses.len()).map(|analysis| Ticket { analysis, task: Task::Open }).collect();
    let context =
        &Context { options: options.for_engines(), cache: options.cache.as_deref(), collector };
    let mut driver = Driver {
        front,
        options,
        budget,
        observer,
        is_certifying: collector.is_some(),
        started: Instant::now(),
        analyses,
        refuted: Set::default(),
        announced: None,
    };
    // With a limit on each analysis, sharing the time would shorten that limit.
    let quantum = options.time_per_node.map_or(budget.tuning().analysis_quantum, |_| u64::MAX);
    let pace = Pace { jobs: context.options.jobs, lanes: 1, quantum };
    let work = |job: Job, budget: &Budget, tell: Tell<Report>| job.run(context, budget, tell);
    let stop = schedule::run(&mut driver, agenda, pace, budget, work).err();
    let ended = Instant::now();
    for analysis in 0..driver.analyses.len() {
        let own = &driver.analyses[analysis];
        match stop
            .filter(|_| !own.is_finished && own.levels.is_empty() && ended.elapsed() > LISTING_TIME)
        {
            Some(stop) => driver.skip(analysis, stop),
            None => driver.finish(analysis, stop),
        }
    }
    driver.analyses.into_iter().flat_map(Analysis::into_properties).collect()
}

#[derive(Clone, Copy)]
struct Ticket {
    /// A position among the driver's analyses.
    analysis: usize,
    task: Task,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Task {
    /// Finding the goals of the first level. It needs no job.
    Open,
    /// The safety goals that have come to this level as its `batch`.
    Safety {
        level: usize,
        batch: usize,
    },
    Temporal {
        level: usize,
        entry: usize,
    },
    Branching,
}

struct Driver<'a> {
    front: &'a dyn FrontEnd,
    options: &'a CheckOptions,
    budget: &'a Budget,
    observer: &'a mut dyn FnMut(Finding),
    is_certifying: bool,
    started: Instant,
    analyses: Vec<Analysis<'a>>,
    /// The parts that break their own promises, and so cannot be taken as abstract.
    refuted: Set<String>,
    /// The analysis and level that the observer takes findings to belong to.
    announced: Option<(usize, usize)>,
}

impl Driver<'_> {
    fn announce(&mut self, analysis: usize, level: usize) {
        if self.announced.replace((analysis, level)) != Some((analysis, level)) {
            (self.observer)(Finding::Analysing(&self.analyses[analysis].levels[level].scope));
        }
    }

    /// Adds a level in which `more` parts are concrete, or says why there is none.
    fn deepen(&mut self, analysis: usize, more: Vec<String>) -> Result<(), Stop> {
        if let Some(last) = self.analyses[analysis].levels.len().checked_sub(1) {
            self.announce(analysis, last);
            let node = &self.analyses[analysis].levels[last].scope.node;
            (self.observer)(Finding::Refining { node, callees: &more });
        }
        let own = &mut self.analyses[analysis];
        let mut concrete = own.levels.last().map_or(Vec::new(), |last| last.concrete.clone());
        concrete.extend(more);
        concrete.sort_unstable();
        let subject =
            self.front.subject(own.heading.position, &concrete, self.options, self.budget)?;
        own.add_level(subject, concrete, analysis, self.options);
        let level = own.levels.len() - 1;
        self.announce(analysis, level);
        Ok(())
    }

    /// Adds the first level of `analysis`, and more while it takes a refuted part as abstract.
    fn open(&mut self, analysis: usize) {
        let mut outcome = self.deepen(analysis, Vec::new());
        while outcome.is_ok() && self.options.refinement {
            let own = &self.analyses[analysis];
            let broken = own.refinable(|part| self.refuted.contains(&part.name));
            if broken.is_empty() {
                return;
            }
            outcome = self.deepen(analysis, broken);
            self.analyses[analysis].move_all_on(outcome.err());
        }
    }

    /// Moves a goal whose counterexample may be spurious to the next level.
    fn refine(&mut self, analysis: usize, level: usize, entry: usize) {
        let own = &self.analyses[analysis];
        let is_last = level + 1 == own.levels.len();
        let outcome = if is_last { self.deepen(analysis, own.nearest_refinable()) } else { Ok(()) };
        self.analyses[analysis].move_on(entry, outcome.err());
    }

    /// Puts the goals of `analysis` that are in no job on the agenda, or finishes it.
    fn dispatch(&mut self, analysis: usize, agenda: &mut Agenda<Ticket>) {
        let own = &mut self.analyses[analysis];
        for task in own.new_tasks().into_iter().rev() {
            agenda.push_first(Ticket { analysis, task });
        }
        if own.tasks == 0 && self.budget.poll().is_ok() {
            self.finish(analysis, None);
        }
    }

    /// Reports the properties that stay undecided, once. `stop` is why the whole check has ended.
    fn finish(&mut self, analysis: usize, stop: Option<Stop>) {
        if self.analyses[analysis].is_finished {
            return;
        }
        if self.analyses[analysis].levels.is_empty()
            && let Err(stop) = self.deepen(analysis, Vec::new())
        {
            // To say nothing would pass for an analysis in which everything holds.
            self.analyses[analysis].close();
            return self.skip(analysis, stop);
        }
        self.announce(analysis, self.analyses[analysis].levels.len() - 1);
        let own = &mut self.analyses[analysis];
        for property in own.give_up(stop, self.started.elapsed()) {
            (self.observer)(Finding::Decided(property));
        }
        (self.observer)(Finding::Finished);
        own.close();
        self.announced = None;
    }

    /// Reports an analysis as undecided as a whole.
    fn skip(&mut self, analysis: usize, stop: Stop) {
        let Heading { node, span, .. } = &self.analyses[analysis].heading;
        let position = self.front.sources().position(*span);
        let name = format!("the properties of {node}");
        let mut property = Property::undecided(name, CheckKind::Invariant, position, node.clone());
        property.verdict = Verdict::Unknown(stop);
        let scope = Scope { number: analysis, node: node.clone(), ..Scope::default() };
        (self.observer)(Finding::Analysing(&scope));
        (self.observer)(Finding::Decided(&property));
        (self.observer)(Finding::Finished);
        self.analyses[analysis].stand_in(property);
    }

    /// Reports what `finding` says of the analysed node, unless another job of this level has.
    fn warn(&mut self, analysis: usize, level: usize, finding: impl Fn(&str) -> Finding<'_>) {
        if self.analyses[analysis].levels[level].warnings.insert(discriminant(&finding(""))) {
            self.announce(analysis, level);
            (self.observer)(finding(&self.analyses[analysis].levels[level].scope.node));
        }
    }

    fn settle(&mut self, analysis: usize, level: usize, entry: usize, answer: jobs::Answer) {
        let own = &mut self.analyses[analysis].entries[entry];
        // A goal in CTL may have two jobs.
        if !own.is_open() {
            return;
        }
        answer.fill(&mut own.property);
        own.property.time = self.started.elapsed();
        if own.property.verdict == Verdict::Falsifiable && own.kind == GoalKind::Promise {
            self.refuted.insert(own.property.node.clone());
        }
        if !own.is_open() {
            self.announce(analysis, level);
            (self.observer)(Finding::Decided(&self.analyses[analysis].entries[entry].property));
        }
    }
}

impl<'a> Plan for Driver<'a> {
    type Ticket = Ticket;
    type Job = Job<'a>;
    type News = Report;

    fn prepare(&mut self, &Ticket { analysis, task }: &Ticket) -> Option<Job<'a>> {
        let (level, goals, temporal) = match task {
            Task::Open => {
                self.open(analysis);
                return None;
            }
            Task::Safety { level, batch } => {
                let goals = self.analyses[analysis].take_batch(level, batch);
                (level, Some(goals).filter(|goals| !goals.is_empty())?, None)
            }
            Task::Branching => (0, Vec::new(), None),
            Task::Temporal { level, entry } => {
                let own = &self.analyses[analysis];
                (
                    level,
                    own.invariants(level, self.is_certifying),
                    Some(own.open_goal(level, entry)?),
                )
            }
        };
        let own = &mut self.analyses[analysis];
        let began = *own.began.get_or_insert_with(Instant::now);
        let limit = self.options.time_per_node.unwrap_or(Duration::MAX);
        let stage = &own.levels[level];
        Some(Job {
            subject: Arc::clone(&stage.subject),
            about: About {
                analysis: own.heading.position,
                node: stage.scope.node.clone(),
                concrete: stage.concrete.clone(),
            },
            analysis,
            level,
            safety: goals,
            temporal,
            branching: if task == Task::Branching { own.open_branching() } else { Vec::new() },
            can_refine: self.options.refinement && stage.can_refine,
            time: limit.saturating_sub(began.elapsed()),
        })
    }

    fn hear(&mut self, Report { analysis, level, news }: Report, agenda: &mut Agenda<Ticket>) {
        match news {
            News::Answered { entry, answer } => self.settle(analysis, level, entry, *answer),
            News::Doubtful { entry } => {
                self.refine(analysis, level, entry);
                self.dispatch(analysis, agenda);
            }
            News::Certified(entries) => {
                let own = &mut self.analyses[analysis].entries;
                entries.into_iter().for_each(|entry| own[entry].is_certified = true);
            }
            News::NoRun { steps } => {
                self.warn(analysis, level, |node| Finding::NoRun { node, steps })
            }
            News::NoFairRun => self.warn(analysis, level, |node| Finding::NoFairRun { node }),
        }
    }

    fn may_run_alone(&self, &Ticket { analysis, task }: &Ticket) -> bool {
        task == Task::Open || self.analyses[analysis].is_one_job()
    }

    fn is_wanted(&self, &Ticket { analysis, task }: &Ticket) -> bool {
        let own = &self.analyses[analysis];
        match task {
            Task::Branching => !own.open_branching().is_empty(),
            Task::Temporal { entry, .. } if own.entries[entry].kind.is_branching() => {
                own.entries[entry].is_open()
            }
            _ => true,
        }
    }

    /// The jobs for the equivalents of goals in CTL together get as much as the one for all.
    fn dilution(&self, &Ticket { analysis, task }: &Ticket) -> u64 {
        let own = &self.analyses[analysis];
        match task {
            Task::Temporal { entry, .. } if own.entries[entry].kind.is_branching() => {
                own.open_branching().len() as u64
            }
            _ => 1,
        }
    }

    fn overdue(
        &mut self,
        &Ticket { analysis, task }: &Ticket,
        _: u64,
        agenda: &mut Agenda<Ticket>,
    ) {
        self.analyses[analysis].note_overdue(task);
        self.dispatch(analysis, agenda);
    }

    fn ended(&mut self, Ticket { analysis, task }: Ticket, agenda: &mut Agenda<Ticket>) {
        self.analyses[analysis].note_end(task, self.budget.poll().is_ok());
        self.dispatch(analysis, agenda);
    }
}
