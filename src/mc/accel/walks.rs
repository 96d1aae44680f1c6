//! Random walks from event to event, and the engine that looks for failures on them.
//!
//! A move holds some inputs, or repeats a few moves, and ends after a random number of real steps.
//! Steady stretches take two of those, so a move tends to end just before or after a timer expires,
//! however long that timer is.

use std::collections::VecDeque;

use super::cone::{Cone, Purpose};
use super::failure;
use super::inputs::Inputs;
use super::runner::{Halt, Runner};
use crate::budget::{Budget, Stop};
use crate::mc::worker::{Progress, Search, Worker};
use crate::random::Random;
use crate::segments::{self, Exact, Segment};
use crate::system::Trace;

/// A move that meets no event ends after this many steps.
const ENDLESS: u64 = 1 << 56;
/// The real steps of one move. The largest are enough for three nested prescalers.
const REAL_STEPS: [usize; 12] = [2, 3, 3, 4, 4, 5, 6, 8, 12, 24, 60, 240];
const MOVES_IN_A_WALK: usize = 8;

/// What to do next, until the runner halts.
pub struct Move {
    body: Vec<Segment>,
    count: u64,
    real_steps: usize,
}

impl Move {
    pub fn hold(listed: usize, real_steps: usize) -> Move {
        Move { body: vec![Segment::Step(listed)], count: ENDLESS, real_steps }
    }

    /// A move that follows the `earlier` ones, each given by the steps that it took.
    pub fn random(
        runner: &mut Runner,
        inputs: &Inputs,
        earlier: &[Vec<Segment>],
        random: &mut Random,
    ) -> Result<Move, Stop> {
        let listed = inputs.draw(runner, random)?;
        let real_steps = *random.pick(&REAL_STEPS);
        let body = match random.below(10) {
            0 | 1 => return Ok(Move::hold(listed, 1)),
            2 => {
                let other = inputs.draw(runner, random)?;
                vec![Segment::Step(listed), Segment::held(other, *random.pick(&[1, 1, 1, 2, 8]))]
            }
            3 if earlier.len() >= 2 => earlier[earlier.len() - 2..].concat(),
            _ => return Ok(Move::hold(listed, real_steps)),
        };
        let count = (ENDLESS / segments::length(&body).max(1)).max(1);
        Ok(Move { body, count, real_steps: 4 * real_steps })
    }

    /// This move, with at most so many real steps.
    pub fn within(self, real_steps: usize) -> Move {
        Move { real_steps: self.real_steps.min(real_steps), ..self }
    }

    /// Whether it keeps the same inputs throughout.
    pub fn is_held(&self) -> bool {
        matches!(self.body[..], [Segment::Step(_)])
    }

    /// Makes the move. Returns the steps taken, and why it ended unless it met no event.
    pub fn make(&self, runner: &mut Runner) -> Result<(Vec<Segment>, Option<Halt>), Stop> {
        let mut taken = Vec::new();
        if self.body.is_empty() {
            return Ok((taken, Some(Halt::Blocked)));
        }
        runner.steps_left = self.real_steps;
        let plan = [Segment::Repeat { count: self.count, body: self.body.clone() }];
        match segments::run(runner, &plan, &mut taken) {
            Err(Halt::Stopped(stop)) => Err(stop),
            outcome => Ok((taken, outcome.err())),
        }
    }
}

/// The walks in one cone so far.
struct Trail {
    cone: Cone,
    inputs: Option<Inputs>,
    walks: u64,
}

/// The engine. It rearranges its worker's system into each cone in turn.
pub struct Walks {
    trails: VecDeque<Trail>,
    random: Random,
}

impl Walks {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let cones = Cone::timed(&worker.system, worker.board.open(), Purpose::Run, budget)?;
        let trails = cones.into_iter().map(|cone| Trail { cone, inputs: None, walks: 0 });
        Ok(Walks { trails: trails.collect(), random: Random::new(0) })
    }

    /// Takes one walk, and returns a property that fails on it with the run.
    fn walk(
        &mut self,
        runner: &mut Runner,
        inputs: &Inputs,
    ) -> Result<Option<(usize, Trace)>, Stop> {
        let mut moves: Vec<Vec<Segment>> = Vec::new();
        for _ in 0..MOVES_IN_A_WALK {
            let mut next = Move::random(runner, inputs, &moves, &mut self.random)?;
            let before = runner.position.clone();
            let (mut taken, mut halt) = next.make(runner)?;
            if halt.is_none() {
                // Nothing more happens, so go only as far as some constant of the model.
                runner.position = before;
                let far = self.random.pick(&inputs.constants).abs().ceil().to_count();
                next.count = next.count.min(far.saturating_add(1));
                (taken, halt) = next.make(runner)?;
            }
            moves.push(taken);
            if let Some(Halt::Failed { property, listed }) = halt {
                moves.push(vec![Segment::Step(listed)]);
                let trace = Trace {
                    initial: inputs.start.latches.clone(),
                    steps: std::mem::take(&mut runner.inputs),
                    segments: moves.concat(),
                    ..Trace::default()
                };
                return Ok(Some((property, trace)));
            }
        }
        Ok(None)
    }
}

impl Search for Walks {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let Some(mut trail) = self.trails.pop_front() else { return Ok(Progress::Finished) };
        trail.cone.properties.retain(|&property| worker.board.safe_steps(property).is_some());
        if trail.cone.properties.is_empty() {
            return Ok(Progress::Continuing);
        }
        trail.cone.arrange(&mut worker.system);
        if trail.inputs.is_none() {
            trail.inputs = Inputs::new(worker, &trail.cone, budget)?;
        }
        let Some(inputs) = &trail.inputs else { return Ok(Progress::Finished) };
        budget.spend(worker.system.terms.len() as u64)?;
        let mut runner = Runner::new(&worker.system, inputs.start.clone(), budget);
        runner.goals.clone_from(&trail.cone.properties);
        if let Some((property, proposed)) = self.walk(&mut runner, inputs)?
            && let Some(trace) =
                failure::counterexample(&worker.system, property, proposed, budget)?
        {
            worker.refute(property, trace);
            trail.cone.properties.retain(|&open| open != property);
        }
        trail.walks += 1;
        if trail.walks < budget.tuning().accel_walks_most_walks {
            self.trails.push_back(trail);
        }
        Ok(Progress::Continuing)
    }
}
