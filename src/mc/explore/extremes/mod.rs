//! Long counterexamples of numeric systems, from inputs at the ends of their ranges.
//!
//! An integrator winds up under a held input, and a resonance builds up under one that swings with
//! it. Either takes thousands of steps, and random inputs cancel out. So runs start with held
//! inputs, in floating point. Each input of each step is then moved to the end of its range that
//! brings a property nearer to failing (Frank and Wolfe, 1956). For a linear system, one such move
//! gives the worst run of its length. A run that fails is confirmed in exact arithmetic.

mod tape;

use crate::budget::{Budget, Stop};
use crate::mc::simulate::constants_of;
use crate::mc::worker::{Progress, Search, Worker};
use crate::random::Random;
use crate::system::ranges::{Ranges, numeric_cone};
use crate::system::{Stage, System, Trace};
use crate::term::{Evaluator, Model, Rational, Sort, Term, Value};
use tape::{CERTAIN, Tape};

/// A value is one of the levels from 0 to this, spread evenly over its range.
const TOP_LEVEL: u8 = 64;
/// A run holds at most this many values of latches and inputs.
const LARGEST_RUN: usize = 1 << 21;
const MOST_RUNS: usize = 4_096;
/// Moves from one start, and draws of a start that the constraints allow.
const MOST_MOVES: usize = 8;
const MOST_DRAWS: usize = 16;

/// The values that are tried for a variable.
struct Scale {
    sort: Sort,
    exact: Vec<Rational>,
    approximate: Vec<f64>,
}

/// A level for each latch at the start, and for each input at each step.
#[derive(Clone, PartialEq)]
struct Stimulus {
    initial: Vec<u8>,
    steps: Vec<Vec<u8>>,
}

/// A run in floating point, as far as the constraints allow it.
struct Run {
    /// By step: the latches and then the inputs.
    variables: Vec<Vec<f64>>,
    /// By step: the robustness of the property that is aimed at.
    robustness: Vec<f64>,
}

pub struct Extremes {
    tape: Tape,
    /// For the latches at the first step, and for the inputs.
    initial: Vec<Scale>,
    inputs: Vec<Scale>,
    random: Random,
    runs: usize,
}

/// Whether a system remembers a number that an input steers, and has no words.
pub fn applies_to(system: &System) -> bool {
    let terms = &system.terms;
    let has_meaning = |own: Term| matches!(terms.sort(own), Sort::Bool | Sort::Int | Sort::Real);
    let remembered = numeric_cone(terms, system.latches.iter().map(|latch| latch.next));
    system.variables().all(has_meaning) && system.inputs.iter().any(|own| remembered.contains(own))
}

impl Scale {
    fn new(sort: Sort, low: &Rational, high: &Rational) -> Scale {
        let step = &(high - low) / &i64::from(TOP_LEVEL).into();
        let value = |level: u8| match low + &(&step * &i64::from(level).into()) {
            value if sort == Sort::Real => value,
            value => value.floor(),
        };
        let exact: Vec<Rational> = (0..=TOP_LEVEL).map(value).collect();
        let approximate = |(value, level): (&Rational, u8)| match sort {
            Sort::Bool if level > TOP_LEVEL / 2 => CERTAIN,
            Sort::Bool => -CERTAIN,
            _ => value.to_f64(),
        };
        Scale { sort, approximate: exact.iter().zip(0..).map(approximate).collect(), exact }
    }

    fn value(&self, level: u8) -> Value {
        match self.sort {
            Sort::Bool => Value::Bool(self.approximate[usize::from(level)] > 0.0),
            _ => Value::Number(self.exact[usize::from(level)].clone()),
        }
    }
}

fn approximations<'a>(scales: &'a [Scale], levels: &'a [u8]) -> impl Iterator<Item = f64> + 'a {
    scales.iter().zip(levels).map(|(scale, &level)| scale.approximate[usize::from(level)])
}

fn values(scales: &[Scale], levels: &[u8]) -> Vec<Value> {
    scales.iter().zip(levels).map(|(scale, &level)| scale.value(level)).collect()
}

impl Extremes {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let system = &mut worker.system;
        // Without a tape the engine ends, and leaves it to the others to say why they do.
        let tape = Tape::new(system).ok_or(Stop::Cancelled)?;
        let mut ranges = Ranges::new(system, &[], budget)?;
        // An input without a bound is tried well beyond every constant that could limit it.
        let largest = constants_of(system).iter().map(Rational::abs).fold(Rational::ONE, Ord::max);
        let far = &largest * &Rational::from(2);
        let variables: Vec<Term> = system.variables().collect();
        let scale = |(position, &variable): (usize, &Term)| {
            let is_latch = position < system.latches.len();
            let phase = if is_latch { Stage::First } else { Stage::Later };
            let range = ranges.range(&mut system.terms, phase, variable).unwrap_or_default();
            let far = if is_latch { Rational::ZERO } else { far.floor() };
            let high = range
                .high
                .unwrap_or_else(|| range.low.iter().fold(far.clone(), |a, b| a.max(b.clone())));
            let low = range.low.unwrap_or_else(|| (-far).min(high.clone()));
            Scale::new(system.terms.sort(variable), &low, &high)
        };
        budget.spend(1_000 * variables.len() as u64)?;
        let mut initial: Vec<Scale> = variables.iter().enumerate().map(scale).collect();
        let inputs = initial.split_off(system.latches.len());
        Ok(Extremes { tape, initial, inputs, random: Random::new(0), runs: 0 })
    }

    /// Held inputs, most of them at an end. Later `draws` go further inside the ranges.
    fn held(&mut self, length: usize, draws: usize) -> Stimulus {
        let mut level = || match self.random.chance(10 + 90 * draws / MOST_DRAWS) {
            true => self.random.below(usize::from(TOP_LEVEL) + 1) as u8,
            false => *self.random.pick(&[0, TOP_LEVEL]),
        };
        let initial = self.initial.iter().map(|_| level()).collect();
        let before: Vec<u8> = self.inputs.iter().map(|_| level()).collect();
        let after: Vec<u8> = self.inputs.iter().map(|_| level()).collect();
        // Some runs change their inputs once, as a step response or a change of mode does.
        let change = if self.random.chance(50) { length } else { self.random.below(length) };
        let steps = (0..length).map(|step| if step < change { &before } else { &after }.clone());
        Stimulus { initial, steps: steps.collect() }
    }

    /// Runs `stimulus` until a constraint or `property` fails.
    fn run(&mut self, stimulus: &Stimulus, property: usize, budget: &Budget) -> Result<Run, Stop> {
        // Drawing the stimulus has cost this, however soon a constraint ends the run.
        budget.spend((stimulus.steps.len() * (20 + self.inputs.len())) as u64)?;
        let tape = &mut self.tape;
        let mut run = Run { variables: Vec::new(), robustness: Vec::new() };
        let mut variables: Vec<f64> = approximations(&self.initial, &stimulus.initial).collect();
        for (step, levels) in stimulus.steps.iter().enumerate() {
            budget.spend(10 + tape.values.len() as u64 / 2)?;
            variables.extend(approximations(&self.inputs, levels));
            tape.forwards(&variables, step == 0);
            let robustness = tape.read(tape.properties[property]);
            if robustness.is_nan() || tape.constraints.iter().any(|&own| tape.read(own) <= 0.0) {
                break;
            }
            let next = tape.next.iter().map(|&next| tape.read(next)).collect();
            run.variables.push(std::mem::replace(&mut variables, next));
            run.robustness.push(robustness);
            if robustness < 0.0 {
                break;
            }
        }
        Ok(run)
    }

    /// `stimulus`, with each numeric input up to step `last` at the end that harms `property` there.
    fn steepest(
        &mut self,
        stimulus: &Stimulus,
        run: &Run,
        property: usize,
        last: usize,
    ) -> Stimulus {
        let tape = &mut self.tape;
        let mut moved = stimulus.clone();
        let mut seeds = vec![(tape.properties[property], 1.0)];
        for step in (0..=last).rev() {
            tape.forwards(&run.variables[step], step == 0);
            tape.slopes.fill(0.0);
            seeds.iter().for_each(|(own, slope)| tape.slopes[own.place] += slope * own.sign);
            tape.backwards();
            let slopes = self.inputs.iter().zip(&tape.slopes[self.initial.len()..]);
            for (level, (scale, &slope)) in moved.steps[step].iter_mut().zip(slopes) {
                if slope != 0.0 && scale.sort != Sort::Bool {
                    *level = if slope > 0.0 { 0 } else { TOP_LEVEL };
                }
            }
            seeds = tape.next.iter().copied().zip(tape.slopes.iter().copied()).collect();
        }
        moved
    }

    /// Looks for a run of at most `length` steps that fails `property` in floating point.
    fn descend(
        &mut self,
        property: usize,
        length: usize,
        budget: &Budget,
    ) -> Result<Option<Stimulus>, Stop> {
        let mut stimulus = self.held(length, 0);
        let mut run = self.run(&stimulus, property, budget)?;
        for draws in 1..MOST_DRAWS {
            if run.robustness.len() < 2 {
                stimulus = self.held(length, draws);
                run = self.run(&stimulus, property, budget)?;
            }
        }
        // The last step leaves the most time to build up; the weakest one is the nearest to failing.
        let aims_at_last = self.random.chance(50);
        let aim = |run: &Run| {
            let steps = run.robustness.iter().copied().enumerate();
            steps.reduce(|a, b| if aims_at_last || b.1 <= a.1 { b } else { a })
        };
        let mut stride = 1;
        for _ in 0..MOST_MOVES {
            let Some((last, robustness)) = aim(&run).filter(|aimed| aimed.1 > 0.0) else { break };
            budget.spend((last * (20 + self.tape.values.len())) as u64)?;
            let mut moved = self.steepest(&stimulus, &run, property, last);
            for (new, old) in moved.steps.iter_mut().flatten().zip(stimulus.steps.iter().flatten())
            {
                *new = (i16::from(*old) + (i16::from(*new) - i16::from(*old)) / stride) as u8;
            }
            if moved == stimulus {
                break;
            }
            let next = self.run(&moved, property, budget)?;
            match aim(&next) {
                Some((_, lower)) if lower < robustness => (stimulus, run) = (moved, next),
                _ => stride *= 2,
            }
        }
        Ok(run.robustness.last().is_some_and(|&last| last < 0.0).then_some(stimulus))
    }

    /// The run of `stimulus` up to a failure of `property`, if there is one in exact arithmetic.
    fn confirmed(
        &self,
        system: &System,
        stimulus: &Stimulus,
        property: usize,
        budget: &Budget,
    ) -> Result<Option<Trace>, Stop> {
        let mut state = values(&self.initial, &stimulus.initial);
        let mut trace = Trace { initial: state.clone(), ..Trace::default() };
        let mut evaluator = Evaluator::default();
        for levels in &stimulus.steps {
            let bits = state.iter().map(|value| value.number().bits()).fold(0, Ord::max);
            budget.spend(self.tape.values.len() as u64 * (5 + bits / 32))?;
            let inputs = values(&self.inputs, levels);
            system.load_step(&mut evaluator, trace.steps.is_empty(), &state, &inputs);
            trace.steps.push(inputs);
            let mut value = |term| evaluator.value(&system.terms, &Model::default(), term);
            let is_allowed = system.constraints.iter().all(|own| value(own.holds).is_true());
            if !is_allowed || bits > budget.tuning().explore_extremes_largest_value_bits {
                break;
            }
            let holds = value(system.properties[property]).is_true();
            if holds {
                state = system.latches.iter().map(|latch| value(latch.next)).collect();
            }
            // Rounding tends to fail just those comparisons of irrationals that are exact ties.
            if evaluator.is_uncertain() {
                break;
            }
            if !holds {
                return Ok(Some(trace));
            }
        }
        Ok(None)
    }
}

impl Search for Extremes {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        self.runs += 1;
        let longest = LARGEST_RUN / (self.initial.len() + self.inputs.len());
        let shortest = budget.tuning().explore_extremes_shortest_run as usize;
        // Every second run is short, every fourth one four times as long, and so on.
        let length = (shortest << (2 * self.runs.trailing_zeros())).min(longest).max(1);
        for property in worker.board.open() {
            if let Some(stimulus) = self.descend(property, length, budget)?
                && let Some(trace) = self.confirmed(&worker.system, &stimulus, property, budget)?
            {
                worker.refute(property, trace);
            }
        }
        Ok(if self.runs < MOST_RUNS { Progress::Continuing } else { Progress::Finished })
    }
}
