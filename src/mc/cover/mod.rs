//! Finds few runs that together reach many goals, and proves the other goals unreachable.
//!
//! Three methods take turns, with more work in each round. Random walks reach most goals. *Tours*
//! go on from a state in which something new has happened, by a short query whose start is constant
//! (Hamon, de Moura and Rushby, SEFM 2004). The engines get what is left, and their runs give the
//! tours new starts. Each method only proposes: a run is credited with what plain evaluation shows.
//!
//! A goal may depend on *prophecies*: free inputs that promise something of the next step. A run
//! then reaches it only if all its promises are kept by its end.

mod faults;
mod minimise;
mod paths;
mod pool;
mod shorten;
mod tours;
mod walks;

use std::ops::Range;
use std::sync::Arc;

pub use faults::{Fault, Observation, reveal};
pub use minimise::{Hit, Kept, minimise};
pub use paths::paths;

use super::{Event, Options, Proofs, Verdict, check};
use crate::budget::{Budget, Stop};
use crate::system::{System, Trace};
use crate::term::Term;
use pool::{Pool, START};

/// The most steps of a test.
pub const LONGEST_TEST: u64 = 2_000_000;

const TOO_LONG: Stop = Stop::Incomplete("the run that was found is too long to be a test");
const UNUSABLE: Stop = Stop::Incomplete(
    "the run that was found has irrational inputs, or meets an assumption only by an undefined value",
);

pub struct Problem<'a> {
    /// A goal is reached where the property at its position fails.
    pub system: &'a System,
    pub wanted: Vec<usize>,
    pub prophecies: Vec<Prophecy>,
    /// With prophecies: for each goal, the property that fails once the promises are kept too.
    pub arrivals: Range<usize>,
    /// Properties that may be invariants, and may then help to prove goals unreachable.
    pub lemmas: Range<usize>,
    /// Conditions that the runs are to satisfy, each unless no short run can. Proofs do not rest
    /// on them.
    pub preferred: Vec<Term>,
}

#[derive(Clone, Copy)]
pub struct Prophecy {
    /// An input. If it is true at one step, `fulfilment` must be at the next.
    pub guess: Term,
    pub fulfilment: Term,
}

#[derive(Clone, PartialEq)]
pub enum Fate {
    Open(Stop),
    Reached,
    /// The proof has been rechecked.
    Unreachable,
    InternalError(String),
}

pub struct Found {
    /// By goal. One that is not wanted stays open.
    pub fates: Vec<Fate>,
    /// Runs that together reach all that was reached.
    pub runs: Vec<Trace>,
    /// The properties that have been proved, one for each unreachable goal, and their proofs.
    pub valid: Vec<usize>,
    pub proofs: Vec<Proofs>,
    /// The least length of which the constraints leave no run, if one was found.
    pub impossible_length: Option<usize>,
}

/// The state of the search for all goals.
struct Campaign<'a> {
    problem: &'a Problem<'a>,
    options: &'a Options,
    pool: Pool,
    fates: Vec<Fate>,
    /// By goal: the property that the engines are to decide, unless they have been given up.
    questions: Vec<Option<usize>>,
    /// The lemmas that the engines are given too, until they refute them.
    lemmas: Vec<usize>,
    impossible_length: Option<usize>,
    valid: Vec<usize>,
    proofs: Vec<Proofs>,
}

/// Settles the wanted ones among the first `count` goals. The search leaves a part of the time for
/// what comes after it.
pub fn cover(problem: &Problem, count: usize, options: &Options, budget: &Budget) -> Found {
    let mut campaign = Campaign {
        problem,
        options,
        pool: Pool::new(problem, count, budget),
        fates: vec![Fate::Open(Stop::Cancelled); count],
        questions: (0..count).map(Some).collect(),
        lemmas: Vec::new(),
        impossible_length: None,
        valid: Vec::new(),
        proofs: Vec::new(),
    };
    let began = budget.spent();
    let stop = campaign.run(&budget.most(), budget).err();
    let Campaign { pool, mut fates, valid, proofs, impossible_length, .. } = campaign;
    for (goal, fate) in fates.iter_mut().enumerate() {
        match (&*fate, stop) {
            (Fate::Open(_), _) if pool.is_reached[goal] => *fate = Fate::Reached,
            (Fate::Open(Stop::Incomplete(_)), _) => {}
            (Fate::Open(_), Some(stop)) => *fate = Fate::Open(stop),
            _ => {}
        }
    }
    let work = budget.tuning().cover_shortening_work.max((budget.spent() - began) / 2);
    let runs = pool.into_runs(problem.system, work, &budget.share(3));
    Found { fates, runs, valid, proofs, impossible_length }
}

impl Campaign<'_> {
    /// The runs that the engines find are evaluated under the `reserve`, so that none is lost.
    fn run(&mut self, budget: &Budget, reserve: &Budget) -> Result<(), Stop> {
        let tuning = budget.tuning();
        let mut work = tuning.cover_first_round.max(tuning.cover_first_steps * self.pool.step_cost);
        // A promise needs one more step, in which it is kept.
        let mut depth = if self.problem.prophecies.is_empty() { 2 } else { 3 };
        self.pool.walk(work / 4, budget)?;
        let mut rounds = 0;
        while self.pool.open.iter().any(|&goal| self.questions[goal].is_some()) {
            rounds += 1;
            if rounds == tuning.cover_lemma_round {
                self.lemmas.extend(self.problem.lemmas.clone());
            }
            self.pool.drift(work / 4, budget)?;
            self.pool.tour(depth, work, budget)?;
            let for_engines = work.saturating_mul(4).max(tuning.cover_least_engines_work);
            self.ask_engines(for_engines, budget, reserve)?;
            self.pool.walk(work / 8, budget)?;
            work = work.saturating_mul(3);
            depth = (2 * depth).min(tuning.cover_deepest_tour as usize);
        }
        Ok(())
    }

    fn ask_engines(&mut self, work: u64, budget: &Budget, reserve: &Budget) -> Result<(), Stop> {
        let question = |&goal: &usize| Some((goal, self.questions[goal]?));
        let (goals, mut asked): (Vec<usize>, Vec<usize>) =
            self.pool.open.iter().filter_map(question).unzip();
        if goals.is_empty() {
            return Ok(());
        }
        asked.extend(&self.lemmas);
        let whole = self.problem.system;
        let properties = asked.iter().map(|&property| whole.properties[property]).collect();
        let system = System { properties, ..whole.clone() };
        let mut verdicts = Vec::new();
        let mut proofs = Vec::new();
        let finished = budget.limited(work, || {
            proofs = check(&system, self.options, budget, &mut |event| match event {
                Event::Decided(position, outcome) => verdicts.push((position, outcome.verdict)),
                Event::NoRun { steps } => self.impossible_length = Some(steps),
            });
            budget.poll()
        });
        let known = self.valid.len();
        let mut runs = Vec::new();
        for (position, verdict) in verdicts {
            let Some(&goal) = goals.get(position) else {
                if matches!(verdict, Verdict::Falsified(_) | Verdict::InternalError(_)) {
                    self.lemmas.retain(|&lemma| lemma != asked[position]);
                }
                continue;
            };
            match verdict {
                Verdict::Valid => {
                    self.valid.push(asked[position]);
                    self.fates[goal] = Fate::Unreachable;
                }
                Verdict::Falsified(trace) => runs.push((goal, trace)),
                Verdict::InternalError(cause) => self.fates[goal] = Fate::InternalError(cause),
                Verdict::Unknown(stop) if finished == Ok(Some(())) => self.give_up(goal, stop),
                Verdict::Unknown(_) => {}
            }
        }
        self.pool.open.retain(|&goal| matches!(self.fates[goal], Fate::Open(_)));
        if self.valid.len() > known {
            let restated = proofs.iter_mut().flat_map(|own| &mut own.properties);
            restated.for_each(|property| property.position = asked[property.position]);
            self.proofs.append(&mut proofs);
        }
        // A long run often passes the goals of shorter ones.
        runs.sort_by_key(|(goal, trace)| (std::cmp::Reverse(trace.length()), *goal));
        runs.into_iter().try_for_each(|(goal, trace)| self.take_run(goal, trace, reserve))?;
        finished.map(drop)
    }

    fn take_run(&mut self, goal: usize, trace: Arc<Trace>, budget: &Budget) -> Result<(), Stop> {
        if self.pool.is_reached[goal] {
            return Ok(());
        }
        let trace = Arc::unwrap_or_clone(trace).listed_up_to(LONGEST_TEST);
        if !trace.segments.is_empty() {
            self.give_up(goal, TOO_LONG);
            return Ok(());
        }
        let trace = self.pool.narrowed(trace);
        self.pool.add(START, trace, budget)?;
        let arrival = self.problem.arrivals.clone().nth(goal);
        match self.questions[goal] {
            _ if self.pool.is_reached[goal] => {}
            // The run has made a promise that it does not keep.
            Some(asked) if asked == goal && arrival.is_some() => self.questions[goal] = arrival,
            _ => self.give_up(goal, UNUSABLE),
        }
        Ok(())
    }

    /// Leaves `goal` to the other methods, for as long as those run.
    fn give_up(&mut self, goal: usize, stop: Stop) {
        self.questions[goal] = None;
        self.fates[goal] = Fate::Open(stop);
    }
}
