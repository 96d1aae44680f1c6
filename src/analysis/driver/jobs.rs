//! What one thread of the driver does: lowers some goals, runs the engines, and replays what they
//! find.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{branching, temporal};
use crate::analysis::cache::{Cache, Question};
use crate::analysis::certificate::{About, Collector, Decided};
use crate::analysis::front::{Confirmed, Lowering, Subject};
use crate::analysis::{Argument, Property, Verdict};
use crate::budget::{Budget, Stop};
use crate::mc::{self, Engine, Event, Outcome};
use crate::schedule::Tell;

/// What all jobs share.
pub struct Context<'a> {
    pub options: mc::Options,
    pub cache: Option<&'a Cache>,
    pub collector: Option<&'a Mutex<Collector>>,
}

impl Context<'_> {
    /// `task` must not spend any budget: it could lose its turn while others wait for the lock.
    pub fn collect(&self, task: impl FnOnce(&mut Collector)) {
        if let Some(collector) = self.collector {
            task(&mut collector.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }
}

/// A goal, by its positions in the analysis and in the subject.
#[derive(Clone, Copy)]
pub struct Asked {
    pub entry: usize,
    pub goal: usize,
    pub seeks_witness: bool,
}

pub struct Job<'a> {
    pub subject: Arc<dyn Subject + 'a>,
    pub about: About,
    pub analysis: usize,
    pub level: usize,
    /// The goals to decide; or, with a temporal goal, the valid ones that it may assume.
    pub safety: Vec<Asked>,
    pub temporal: Option<Asked>,
    /// The goals in CTL to decide, in the place of any others.
    pub branching: Vec<Asked>,
    /// Whether a counterexample may be due to an abstract part, which could be made concrete.
    pub can_refine: bool,
    pub time: Duration,
}

pub struct Report {
    pub analysis: usize,
    pub level: usize,
    pub news: News,
}

pub enum News {
    Answered {
        entry: usize,
        answer: Box<Answer>,
    },
    /// It has a counterexample that may be spurious.
    Doubtful {
        entry: usize,
    },
    /// The certificate has the evidence for these entries.
    Certified(Vec<usize>),
    NoRun {
        steps: usize,
    },
    NoFairRun,
}

pub struct Answer {
    pub verdict: Verdict,
    pub engine: Option<Engine>,
    pub depth: usize,
    pub run: Option<Confirmed>,
    pub argument: Option<Argument>,
}

impl From<Verdict> for Answer {
    fn from(verdict: Verdict) -> Self {
        Answer { verdict, engine: None, depth: 0, run: None, argument: None }
    }
}

impl Answer {
    pub fn fill(self, property: &mut Property) {
        let is_unknown = matches!(self.verdict, Verdict::Unknown(_));
        property.depth = if is_unknown { property.depth.max(self.depth) } else { self.depth };
        property.verdict = self.verdict;
        property.engine = self.engine;
        property.argument = self.argument;
        if let Some(Confirmed { execution, witness, causes, .. }) = self.run {
            property.causes = causes;
            property.trace = Some(execution);
            property.witness = witness;
        }
    }

    pub fn of(self, asked: Asked) -> News {
        News::Answered { entry: asked.entry, answer: Box::new(self) }
    }
}

impl Job<'_> {
    pub fn run(self, context: &Context, budget: &Budget, tell: Tell<Report>) {
        let tell = &mut |news| tell(Report { analysis: self.analysis, level: self.level, news });
        let budget = &budget.within(self.time);
        match self.temporal {
            Some(asked) => temporal::decide(&self, asked, context, budget, tell),
            None => match self.subject.problem().filter(|_| self.safety.is_empty()) {
                Some(problem) => branching::decide(&self, problem, context, budget, tell),
                None => self.decide_safety(context, budget, tell),
            },
        }
    }

    pub fn lower(&self, safety: &[Asked], budget: &Budget) -> Result<Box<dyn Lowering + '_>, Stop> {
        let goals: Vec<usize> = safety.iter().map(|asked| asked.goal).collect();
        self.subject.lower(&goals, self.temporal.map(|asked| asked.goal), budget)
    }

    /// The system for `goals`. Those that no system expresses are dropped, and become unknown.
    fn lower_what_can_be(
        &self,
        goals: &mut Vec<Asked>,
        budget: &Budget,
        tell: Tell<News>,
    ) -> Option<Box<dyn Lowering + '_>> {
        let mut give_up = |asked, stop| tell(Answer::from(Verdict::Unknown(stop)).of(asked));
        let mut lowering = self.lower(goals, budget);
        if matches!(lowering, Err(Stop::Incomplete(_))) && self.lower(&[], budget).is_ok() {
            goals.retain(|&asked| {
                self.lower(&[asked], budget).map_err(|stop| give_up(asked, stop)).is_ok()
            });
            lowering = (!goals.is_empty()).then(|| self.lower(goals, budget))?;
        }
        lowering.map_err(|stop| goals.iter().for_each(|&asked| give_up(asked, stop))).ok()
    }

    fn decide_safety(&self, context: &Context, budget: &Budget, tell: Tell<News>) {
        let mut goals = self.safety.clone();
        let Some(lowering) = self.lower_what_can_be(&mut goals, budget, tell) else { return };
        let mut decided = Vec::new();
        // It says whether an outcome stands.
        let mut listener = |event| {
            let (position, outcome) = match event {
                Event::NoRun { steps } => {
                    tell(News::NoRun { steps });
                    return true;
                }
                Event::Decided(position, outcome) => (position, outcome),
            };
            let asked = goals[position];
            let trace = match &outcome.verdict {
                mc::Verdict::Falsified(trace) => Some(Arc::clone(trace)),
                _ => None,
            };
            let is_doubtful = self.can_refine && trace.is_some();
            let is_hint = outcome.engine == Some(Engine::Cache);
            if is_doubtful && !is_hint {
                tell(News::Doubtful { entry: asked.entry });
                return true;
            }
            let answer = confirm(&*lowering, position, asked, outcome, budget);
            let stands = !matches!(answer.verdict, Verdict::Unknown(_) | Verdict::InternalError(_));
            if is_hint && !stands {
                return false;
            }
            if stands && !is_doubtful && context.collector.is_some() {
                decided.push(Decided { position, trace });
            }
            tell(if is_doubtful {
                News::Doubtful { entry: asked.entry }
            } else {
                answer.of(asked)
            });
            stands
        };
        let system = lowering.system();
        let proofs = match context.cache {
            None => mc::check(system, &context.options, budget, &mut |event| _ = listener(event)),
            Some(cache) => {
                let question = Question {
                    node: &self.about.node,
                    concrete: &self.about.concrete,
                    listed: self.subject.goals().into_iter().map(|goal| goal.property).collect(),
                    asked: goals.iter().map(|asked| asked.goal).collect(),
                    system,
                    vocabulary: lowering.lasting_vocabulary(),
                };
                cache.check(&question, &context.options, budget, &mut listener)
            }
        };
        if !decided.is_empty() {
            let entries = decided.iter().map(|own| goals[own.position].entry).collect();
            let vocabulary = lowering.vocabulary();
            context.collect(|collector| {
                collector.add_safety(&self.about, lowering.system(), &vocabulary, decided, &proofs);
            });
            tell(News::Certified(entries));
        }
    }
}

/// The engines' outcome as a verdict. A counterexample is replayed for that.
fn confirm(
    lowering: &dyn Lowering,
    position: usize,
    asked: Asked,
    outcome: Outcome,
    budget: &Budget,
) -> Answer {
    let mut run = None;
    let mut depth = outcome.depth;
    let verdict = match outcome.verdict {
        mc::Verdict::Valid if asked.seeks_witness => Verdict::Unreachable,
        mc::Verdict::Valid => Verdict::Valid,
        mc::Verdict::Unknown(stop) => Verdict::Unknown(stop),
        mc::Verdict::InternalError(cause) => Verdict::InternalError(cause),
        mc::Verdict::Falsified(trace) => match lowering.replay(position, &trace, budget) {
            Ok(confirmed) => {
                run = Some(confirmed);
                if asked.seeks_witness { Verdict::Reachable } else { Verdict::Falsifiable }
            }
            Err(verdict) => {
                // The length of a run that was not confirmed says nothing of shorter ones.
                depth = 0;
                verdict
            }
        },
    };
    Answer { verdict, engine: outcome.engine, depth, run, argument: None }
}
