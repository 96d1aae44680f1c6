//! The explicit monitor: every belief that some trace leads to, minimised (Moore, 1956).
//!
//! Each observed condition is stored in a latch of its own, so one image serves all inputs, which
//! are then told apart by fixing those latches in turn. A location's transitions are a reduced
//! decision diagram, so that the work does not grow with the number of possible inputs.

use super::{Belief, INITIAL_BELIEF, Method, Problem, Region, Reset, Space, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{Sort, Term};

/// The limits, before minimisation.
const MOST_LOCATIONS: usize = 50_000;
const MOST_SPLITS: usize = 2_000_000;
const MOST_POSITIONS: usize = 1_000;
pub const TOO_LARGE: Stop = Stop::Incomplete(
    "the monitor exceeds 50,000 locations, 2 million decisions or 1,000 inputs; observe less, \
     shorten the bounds, split the formula, choose level 1 or 2, or monitor without generating code",
);
const DOUBTFUL: Stop = Stop::Incomplete("it could not be decided which states have a fair future");
const VACUOUS: Stop = Stop::Incomplete("the assumption has no fair run");

/// NuRV's levels of monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The first conclusive verdict stands. Soft resets are ignored.
    Conclusive = 1,
    /// Monitoring goes on after a conclusive verdict. Soft resets are ignored.
    Complete = 2,
    Resettable = 3,
    /// Every step has a soft reset.
    Recurrent = 4,
}

impl Level {
    pub fn from_number(number: u8) -> Option<Level> {
        let levels = [Level::Conclusive, Level::Complete, Level::Resettable, Level::Recurrent];
        levels.into_iter().find(|&level| level as u8 == number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    Location(u32),
    Decision(u32),
}

/// A choice by the digit at one position of the input. Positions rise along every path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decision {
    pub position: usize,
    /// By digit: false and true in binary; unobserved, true and false in ternary.
    pub branches: smallvec::SmallVec<[Edge; 3]>,
}

/// The first location is the initial one. If one is out of model, it is the last.
pub struct Automaton {
    pub level: Level,
    pub radix: usize,
    pub verdicts: Vec<Verdict>,
    /// By location: where a step leads.
    pub steps: Vec<Edge>,
    /// The same after a soft reset; empty unless the level has those.
    pub soft_steps: Vec<Edge>,
    /// Branches lead to earlier decisions.
    pub decisions: Vec<Decision>,
}

#[derive(Default)]
struct Decisions {
    all: Vec<Decision>,
    known: Map<Decision, Edge>,
}

impl Decisions {
    fn add(&mut self, decision: Decision) -> Edge {
        if decision.branches.iter().all(|&branch| branch == decision.branches[0]) {
            return decision.branches[0];
        }
        *self.known.entry(decision).or_insert_with_key(|decision| {
            self.all.push(decision.clone());
            Edge::Decision(self.all.len() as u32 - 1)
        })
    }
}

struct Explorer<'a> {
    space: Box<dyn Space>,
    /// The observed positions, each with its latch.
    probes: Vec<(usize, Term)>,
    is_ternary: bool,
    beliefs: Vec<Belief>,
    /// By belief and by the number of probes that are fixed in it.
    splits: Map<(Belief, usize), Edge>,
    /// By the states before a soft reset.
    restarts: Map<Region, Edge>,
    decisions: Decisions,
    budget: &'a Budget,
}

impl Explorer<'_> {
    fn split(&mut self, belief: Belief, fixed: usize) -> Result<Edge, Stop> {
        if let Some(&known) = self.splits.get(&(belief, fixed)) {
            return Ok(known);
        }
        if self.beliefs.len() > MOST_LOCATIONS || self.splits.len() > MOST_SPLITS {
            return Err(TOO_LARGE);
        }
        let (budget, space) = (self.budget, &mut self.space);
        let edge = if let Some(&(position, latch)) = self.probes.get(fixed) {
            let mut fix = |value| -> Result<Belief, Stop> {
                Ok([
                    space.fix(belief[0], latch, value, budget)?,
                    space.fix(belief[1], latch, value, budget)?,
                ])
            };
            let (no, yes) = (fix(false)?, fix(true)?);
            let outcomes: &[Belief] = if self.is_ternary {
                &[
                    [space.union(no[0], yes[0], budget)?, space.union(no[1], yes[1], budget)?],
                    yes,
                    no,
                ]
            } else {
                &[no, yes]
            };
            let branches = outcomes.iter().map(|&outcome| self.split(outcome, fixed + 1));
            let branches = branches.collect::<Result<_, _>>()?;
            self.decisions.add(Decision { position, branches })
        } else {
            self.beliefs.push(belief);
            Edge::Location(self.beliefs.len() as u32 - 1)
        };
        self.splits.insert((belief, fixed), edge);
        Ok(edge)
    }

    fn transitions(&mut self, belief: Belief, reset: Reset) -> Result<Edge, Stop> {
        let history = match reset {
            Reset::Soft if belief != INITIAL_BELIEF => {
                Some(self.space.union(belief[0], belief[1], self.budget)?)
            }
            _ => None,
        };
        if let Some(&known) = history.and_then(|history| self.restarts.get(&history)) {
            return Ok(known);
        }
        let reached = self.space.advance(belief, Term::TRUE, reset, self.budget)?;
        let edge = self.split(reached, 0)?;
        self.restarts.extend(history.map(|history| (history, edge)));
        Ok(edge)
    }
}

impl Automaton {
    /// The minimal monitor whose input has a digit for each of `conditions`. It ignores those that
    /// are absent.
    pub fn new(
        mut problem: Problem,
        conditions: &[Option<Term>],
        (level, is_ternary): (Level, bool),
        method: Method,
        budget: &Budget,
    ) -> Result<Automaton, Stop> {
        if conditions.len() > MOST_POSITIONS {
            return Err(TOO_LARGE);
        }
        let mut probes = Vec::new();
        for (position, condition) in conditions.iter().enumerate() {
            if let &Some(condition) = condition {
                let at = problem.system.add_latch(Sort::Bool);
                problem.system.latches[at].next = condition;
                probes.push((position, problem.system.latches[at].state));
            }
        }
        let mut space = problem.space(method, budget)?;
        let unobserved = space.advance(INITIAL_BELIEF, Term::TRUE, Reset::None, budget)?;
        let first = space.verdict(unobserved).ok_or(DOUBTFUL)?;
        if first == Verdict::OutOfModel {
            return Err(VACUOUS);
        }
        let ((splits, restarts, decisions), beliefs) = (Default::default(), vec![INITIAL_BELIEF]);
        let mut explorer =
            Explorer { space, probes, is_ternary, beliefs, splits, restarts, decisions, budget };
        let (mut verdicts, mut steps, mut soft_steps) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(&belief) = explorer.beliefs.get(steps.len()) {
            let is_first = steps.is_empty();
            let verdict =
                if is_first { first } else { explorer.space.verdict(belief).ok_or(DOUBTFUL)? };
            verdicts.push(verdict);
            steps.push(match level {
                Level::Conclusive if verdict != Verdict::Unknown && !is_first => {
                    Edge::Location(steps.len() as u32)
                }
                Level::Recurrent => explorer.transitions(belief, Reset::Soft)?,
                _ => explorer.transitions(belief, Reset::None)?,
            });
            if level == Level::Resettable {
                soft_steps.push(explorer.transitions(belief, Reset::Soft)?);
            }
        }
        let (radix, decisions) = (2 + usize::from(is_ternary), explorer.decisions.all);
        Automaton { level, radix, verdicts, steps, soft_steps, decisions }.minimised(budget)
    }

    /// This automaton with each location's edges redirected to its class; not yet merged.
    fn redirected(&self, class_of: &[u32]) -> (Vec<[Edge; 2]>, Vec<Decision>) {
        let (mut decisions, mut images) = (Decisions::default(), Vec::new());
        let image = |images: &[Edge], edge: Edge| match edge {
            Edge::Location(at) => Edge::Location(class_of[at as usize]),
            Edge::Decision(at) => images[at as usize],
        };
        for Decision { position, branches } in &self.decisions {
            let branches = branches.iter().map(|&branch| image(&images, branch)).collect();
            images.push(decisions.add(Decision { position: *position, branches }));
        }
        let rows = self.steps.iter().enumerate().map(|(at, &step)| {
            [step, *self.soft_steps.get(at).unwrap_or(&step)].map(|edge| image(&images, edge))
        });
        (rows.collect(), decisions.all)
    }

    fn minimised(self, budget: &Budget) -> Result<Automaton, Stop> {
        // Classes are numbered as this order meets them.
        let mut order: Vec<usize> = (0..self.verdicts.len()).collect();
        order.sort_by_key(|&at| self.verdicts[at] == Verdict::OutOfModel);
        let mut class_of = vec![0; order.len()];
        loop {
            budget.spend(16 * (order.len() + self.decisions.len()) as u64)?;
            let (rows, decisions) = self.redirected(&class_of);
            let (mut classes, mut members, mut refined) =
                (Map::default(), Vec::new(), class_of.clone());
            for &at in &order {
                refined[at] = *classes.entry((self.verdicts[at], rows[at])).or_insert_with(|| {
                    members.push(at);
                    members.len() as u32 - 1
                });
            }
            if refined == class_of {
                let column = |side: usize| members.iter().map(|&at| rows[at][side]).collect();
                let soft_steps = if self.soft_steps.is_empty() { Vec::new() } else { column(1) };
                let verdicts = members.iter().map(|&at| self.verdicts[at]).collect();
                return Ok(Automaton { verdicts, steps: column(0), soft_steps, decisions, ..self });
            }
            class_of = refined;
        }
    }

    /// Where `edge` leads once every position below `end` is decided by `digit`.
    pub fn follow(&self, mut edge: Edge, end: usize, digit: impl Fn(usize) -> usize) -> Edge {
        while let Edge::Decision(at) = edge
            && let Decision { position, branches } = &self.decisions[at as usize]
            && *position < end
        {
            edge = branches[digit(*position)];
        }
        edge
    }
}
