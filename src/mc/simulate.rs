//! Random simulation: a source of sample states, and an engine for long counterexamples.
//!
//! Inputs are drawn from the numbers that the system itself mentions, and each run has its own
//! temperament, so that both "always" and "almost never" are tried for every Boolean input.
//! Uninterpreted functions are constantly their default.

use super::relevance::relevant_literals;
use super::worker::{Progress, Search, Worker};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::random::Random;
use crate::smt::float::{Interval, Ranges};
use crate::system::{Snapshot, System, Trace};
use crate::term::{Evaluator, Model, Op, Rational, Sort, Substitution, Term, Value};

/// What the value of one mathematical function costs, and that of one float.
const FUNCTION_WORK: u64 = 60_000;
const FLOAT_WORK: u64 = 12;
/// What a step costs for each index and element that its arrays list.
const LISTED_SCALAR_WORK: u64 = 40;

/// The numbers that a system mentions, with 0, in order.
pub fn constants_of(system: &System) -> Vec<Rational> {
    let terms = &system.terms;
    let roots =
        system.latches.iter().map(|latch| latch.next).chain(system.properties.iter().copied());
    let subterms = terms.subterms(roots.chain(system.constraints.iter().map(|c| c.holds)));
    let mentions = subterms
        .into_iter()
        .filter(|&term| matches!(terms.op(term), Op::Constant | Op::Compare(_)))
        .filter(|&term| terms.format(term).is_none());
    let mut constants: Vec<Rational> =
        mentions.map(|term| terms.numbers(term)[0].clone()).collect();
    constants.push(Rational::ZERO);
    constants.sort_unstable();
    constants.dedup();
    constants
}

fn float_ranges(system: &System, constraint: Term) -> Map<Term, Interval> {
    let floats = system.inputs.iter().filter(|&&input| system.terms.format(input).is_some());
    let mut ranges = Ranges::default();
    if system.terms.uses_floats(constraint) {
        ranges.assume(&system.terms, &[constraint]);
    }
    floats.map(|&input| (input, ranges.of(&system.terms, input))).collect()
}

/// Takes random steps.
pub struct Walker {
    random: Random,
    evaluator: Evaluator,
    constants: Vec<Rational>,
    /// What a step must satisfy: the constraints, and that its successor is relevant.
    admissible: Term,
    step_cost: u64,
    /// The nodes that a step may have to compute.
    node_count: u64,
    /// By input: in how many of a hundred draws it is true or, if it is a number, keeps its value.
    temperament: Vec<usize>,
    /// The floats that the constraints allow, for the inputs that are floats.
    float_ranges: Map<Term, Interval>,
    /// The inputs of the last step.
    pub inputs: Vec<Value>,
}

impl Walker {
    /// A walker that keeps to the `relevant` states.
    pub fn new(system: &mut System, relevant: Term) -> Self {
        let mut advance = Substitution::default();
        system.latches.iter().for_each(|latch| advance.bind(latch.state, latch.next));
        let constraint = system.constraint();
        let stays = advance.apply(&mut system.terms, relevant);
        let cone = system.cone(system.properties.iter().copied());
        let work = |node| match system.terms.op(node) {
            Op::Math(_) => FUNCTION_WORK,
            _ if system.terms.format(node).is_some() => FLOAT_WORK,
            _ => 3,
        };
        let nodes = (0..cone.len()).filter(|&node| cone[node]).map(Term::from_index);
        let step_cost = 20 + nodes.map(work).sum::<u64>();
        Walker {
            random: Random::new(0),
            evaluator: Evaluator::default(),
            constants: constants_of(system),
            admissible: system.terms.and(constraint, stays),
            step_cost,
            node_count: 1 + cone.iter().filter(|&&is_in| is_in).count() as u64,
            temperament: Vec::new(),
            float_ranges: float_ranges(system, constraint),
            inputs: system
                .inputs
                .iter()
                .map(|&input| Value::default_of(system.terms.sort(input)))
                .collect(),
        }
    }

    /// A walker that keeps to the states that can still lead to a failure.
    pub fn towards_failures(system: &mut System, budget: &Budget) -> Result<Self, Stop> {
        let relevant = relevant_literals(system, budget)?;
        let relevant = system.terms.all(relevant);
        Ok(Walker::new(system, relevant))
    }

    /// Draws the temperament of a new run, and returns values for the latches to start with.
    pub fn begin(&mut self, system: &System) -> Vec<Value> {
        self.change_temperament(system);
        system.latches.iter().map(|latch| self.draw(system.terms.sort(latch.state))).collect()
    }

    pub fn change_temperament(&mut self, system: &System) {
        let sparse = 100 / system.inputs.len().clamp(2, 50);
        let choices: &[usize] = match self.random.below(4) {
            0 => &[50],
            1 => &[sparse],
            2 => &[0, sparse, 50],
            _ => &[0, 3, 50, 97, 100],
        };
        self.temperament = system.inputs.iter().map(|_| *self.random.pick(choices)).collect();
    }

    /// Takes an admissible step from `state`, if a few draws find one, and returns its successor.
    pub fn step(
        &mut self,
        system: &System,
        is_first: bool,
        state: &[Value],
        budget: &Budget,
    ) -> Result<Option<Vec<Value>>, Stop> {
        let attempts = budget.tuning().simulate_attempts;
        for attempt in 0..attempts {
            // A draw that breaks a constraint may owe that to the numbers that it has kept, and
            // many such draws to the temperament.
            self.draw_inputs(system, is_first || attempt > 0, attempt >= attempts / 2);
            system.load_step(&mut self.evaluator, is_first, state, &self.inputs);
            if !self.value(system, self.admissible).is_true() {
                // Evaluation ends at the first constraint that is broken.
                let loading = 20 + 3 * (state.len() + 4 * self.inputs.len()) as u64;
                budget.spend(
                    loading + self.step_cost * self.evaluator.computed() / self.node_count,
                )?;
            } else {
                budget.spend(self.step_cost)?;
                let next: Vec<Value> =
                    system.latches.iter().map(|latch| self.value(system, latch.next)).collect();
                if self.evaluator.is_uncertain() {
                    continue;
                }
                let listed = next.iter().map(Value::listed_scalars).sum::<usize>() as u64;
                budget.spend(LISTED_SCALAR_WORK * listed)?;
                let tuning = budget.tuning();
                let is_small = listed <= tuning.simulate_most_array_scalars
                    && next
                        .iter()
                        .all(|value| value.number().bits() <= tuning.simulate_largest_value_bits);
                return Ok(is_small.then_some(next));
            }
        }
        Ok(None)
    }

    /// Removes from `open` the properties that failed at the last step, and returns them.
    pub fn take_failed(&mut self, system: &System, open: &mut Vec<usize>) -> Vec<usize> {
        open.extract_if(.., |p| {
            !self.value(system, system.properties[*p]).is_true() && !self.evaluator.is_uncertain()
        })
        .collect()
    }

    /// The value of `term` at the last step.
    fn value(&mut self, system: &System, term: Term) -> Value {
        self.evaluator.value(&system.terms, &Model::default(), term)
    }

    fn draw_inputs(&mut self, system: &System, renew_numbers: bool, ignore_temperament: bool) {
        for (position, &input) in system.inputs.iter().enumerate() {
            let percent = match ignore_temperament {
                true => *self.random.pick(&[5, 50]),
                false => self.temperament[position],
            };
            let outcome = self.random.chance(percent);
            match system.terms.sort(input) {
                Sort::Bool => self.inputs[position] = Value::Bool(outcome),
                Sort::Float(_) if renew_numbers || !outcome => {
                    self.inputs[position] =
                        Value::Number(self.float_ranges[&input].draw(&mut self.random));
                }
                sort if renew_numbers || !outcome => self.inputs[position] = self.draw(sort),
                _ => {}
            }
        }
    }

    fn draw(&mut self, sort: Sort) -> Value {
        let number = match self.random.below(4) {
            0 => self.random.pick(&self.constants) + &self.random.between(-1, 1).into(),
            1 => self.random.between(-8, 24).into(),
            _ => self.random.between(0, 4).into(),
        };
        match sort {
            Sort::Bool => Value::Bool(self.random.chance(50)),
            Sort::Real => Value::Number(&number / &(*self.random.pick(&[1, 1, 2, 10])).into()),
            Sort::Int => Value::Number(number.floor()),
            Sort::BitVec(width) => {
                Value::Number(number.floor().rem_euclid(&Rational::power_of_two(width)))
            }
            Sort::Opaque(_) => Value::Number(number.floor().abs()),
            Sort::Float(format) => Value::Number(Interval::full(format).draw(&mut self.random)),
            Sort::Array(_) | Sort::RoundingMode => Value::default_of(sort),
        }
    }
}

/// A run that fails `property`, made from one that does by leaving out stretches of idle steps, as
/// far as a small effort finds them (Zeller and Hildebrandt, 2002).
pub fn shortened(
    system: &System,
    property: usize,
    mut trace: Trace,
    budget: &Budget,
) -> Result<Trace, Stop> {
    let claim = [system.properties[property]];
    let step_cost = 20 + system.terms.len() as u64;
    let mut stretch = trace.steps.len() / 2;
    let mut work_left = budget.tuning().simulate_shortening_work;
    while stretch > 0 {
        let mut start = 0;
        while start + stretch < trace.steps.len() {
            let cost = step_cost * trace.steps.len() as u64;
            let Some(left) = work_left.checked_sub(cost) else { return Ok(trace) };
            work_left = left;
            budget.spend(cost)?;
            let mut shorter = trace.clone();
            shorter.steps.drain(start..start + stretch);
            let fails = |step: &Snapshot| step.watched.iter().any(|holds| !holds.is_true());
            match system.replay(&shorter, &claim).and_then(|run| run.iter().position(fails)) {
                Some(last) => {
                    shorter.steps.truncate(last + 1);
                    trace = shorter;
                }
                None => start += stretch,
            }
        }
        stretch /= 2;
    }
    Ok(trace)
}

/// The engine: runs whose lengths double as the marks on a ruler do, so that each length gets the
/// same work and short failures are met first.
pub struct Simulation {
    walker: Walker,
    runs: usize,
}

impl Simulation {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        Ok(Simulation { walker: Walker::towards_failures(&mut worker.system, budget)?, runs: 0 })
    }
}

impl Search for Simulation {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        self.runs += 1;
        let system = &worker.system;
        let longest = budget.tuning().simulate_largest_trace as usize / (system.inputs.len() + 1);
        let length = longest.min(16 << self.runs.trailing_zeros().min(20));
        let mut open = worker.board.open();
        let mut state = self.walker.begin(system);
        let mut trace = Trace { initial: state.clone(), ..Trace::default() };
        while trace.steps.len() < length.max(1)
            && let Some(next) = self.walker.step(system, trace.steps.is_empty(), &state, budget)?
        {
            trace.steps.push(self.walker.inputs.clone());
            for property in self.walker.take_failed(system, &mut open) {
                worker.refute(property, shortened(system, property, trace.clone(), budget)?);
            }
            if open.is_empty() {
                break;
            }
            state = next;
        }
        Ok(Progress::Continuing)
    }
}
