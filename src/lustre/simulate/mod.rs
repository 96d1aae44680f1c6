//! The reference simulator: the definition of what a typed program means.
//!
//! It walks the program one step at a time, with exact values, and shares no code with lowering.
//! A counterexample is shown only after it has been replayed here.
//!
//! A value that depends on an approximation is *doubtful*: the source need not have it. No check is
//! said to fail unless that is beyond doubt.

mod cone;
mod irrational;
mod long;
pub mod measure;
mod quantified;

use smallvec::SmallVec;

pub use cone::Cone;

use super::program::{
    BASE_CLOCK, ClockId, ExprId, FunctionId, Instances, Node, Op, Program, Purpose, Site,
};
use super::types::TypeId;
use super::value::{Value, operate};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::guard::{Fallible, Guard};

/// Numbers may grow to this many bits. Beyond it one multiplication could outlast a time-out.
const LONGEST_NUMBER: u64 = 1 << 16;

const NO_DATATYPE: &str =
    "a recursive datatype can be simulated only on a trace that an analysis has saved";

/// The core is broken: it reads a quantified variable outside its formula, or an argument of the root.
const NO_VALUE: Stop = Stop::Incomplete("the run reads an expression that has no value");

/// Every free choice of one run. What is not listed is false or zero.
#[derive(Clone, Default)]
pub struct Scenario {
    pub steps: usize,
    /// For each choice, inputs included, its value at each step.
    pub choices: Map<Site, Vec<Value>>,
    pub functions: Map<(FunctionId, Vec<Value>), Value>,
}

/// What happened in a scenario.
#[derive(Default)]
pub struct Run {
    /// For each stream that was asked for, its value at each step; absent while its clock rests.
    pub values: Vec<Vec<Option<Value>>>,
    /// The constraints that fail, each with a step.
    pub broken_constraints: Vec<(Site, usize)>,
    /// The checks that fail, each with a step.
    pub failed_checks: Vec<(Site, usize)>,
    /// Why a failure or a value is left out, if one is doubtful.
    pub doubt: Option<&'static str>,
}

/// Runs `scenario`, and records the `watched` streams.
pub fn simulate(
    program: &Program,
    instances: &Instances,
    scenario: &Scenario,
    watched: &[Site],
    budget: &Budget,
) -> Fallible<Run> {
    Guard::run(budget, |guard| {
        let mut machine = Machine::new(program, instances, scenario, guard);
        let mut run = Run { values: vec![Vec::new(); watched.len()], ..Run::default() };
        while machine.step < scenario.steps {
            machine.observe(watched, &mut run)?;
            machine.remember()?;
            machine.forget_step();
        }
        Ok(run)
    })
}

/// What one node instance holds.
struct State {
    /// By expression: its value at this step, once it is known.
    now: Vec<Option<Value>>,
    /// For each `pre`, its argument at the last tick.
    memory: Map<ExprId, Value>,
    /// Why the values in `now` and in `memory` that are doubtful are so.
    doubts: Map<ExprId, &'static str>,
    remembered_doubts: Map<ExprId, &'static str>,
    /// By clock: whether it has ticked since it was last restarted.
    started: Vec<bool>,
    /// By clock: its beat at this step, once it is known.
    beats: Vec<Option<Beat>>,
}

/// What a clock does at one step.
#[derive(Clone, Copy)]
struct Beat {
    ticks: bool,
    restarts: bool,
}

impl State {
    fn new(node: &Node) -> State {
        State {
            now: vec![None; node.exprs.len()],
            memory: Map::default(),
            doubts: Map::default(),
            remembered_doubts: Map::default(),
            started: vec![false; node.clocks.len()],
            beats: vec![None; node.clocks.len()],
        }
    }
}

struct Machine<'a> {
    program: &'a Program,
    instances: &'a Instances,
    scenario: &'a Scenario,
    guard: &'a Guard<'a>,
    states: Vec<State>,
    step: usize,
    /// Why the value being computed is doubtful, as far as it has been.
    doubt: Option<&'static str>,
    /// Why the source may have no such run: a constraint or a clock has been doubtful.
    doubt_of_run: Option<&'static str>,
}

impl<'a> Machine<'a> {
    fn new(
        program: &'a Program,
        instances: &'a Instances,
        scenario: &'a Scenario,
        guard: &'a Guard<'a>,
    ) -> Self {
        let states = instances.iter().map(|i| State::new(&program.nodes[i.node])).collect();
        Machine {
            program,
            instances,
            scenario,
            guard,
            states,
            step: 0,
            doubt: None,
            doubt_of_run: None,
        }
    }

    fn node(&self, instance: usize) -> &'a Node {
        &self.program.nodes[self.instances[instance].node]
    }

    fn observe(&mut self, watched: &[Site], run: &mut Run) -> Fallible<()> {
        for (&(instance, position), row) in watched.iter().zip(&mut run.values) {
            let stream = &self.node(instance).streams.as_ref()[position];
            let present = self.beat(instance, stream.clock)?.ticks;
            self.doubt = None;
            let value = present.then(|| self.value(instance, stream.definition)).transpose()?;
            run.doubt = run.doubt.or(self.doubt);
            row.push(value.filter(|_| self.doubt.is_none()));
        }
        for instance in 0..self.instances.len() {
            for (position, constraint) in self.node(instance).constraints.iter().enumerate() {
                self.doubt = None;
                match constraint.purpose {
                    Purpose::Hint => {}
                    _ if !self.fails(instance, constraint.clock, constraint.holds)? => {}
                    Purpose::Axiom => self.doubt = Some(NO_DATATYPE),
                    Purpose::Restriction => {
                        run.broken_constraints.push(((instance, position), self.step))
                    }
                }
                self.doubt_of_run = self.doubt_of_run.or(self.doubt);
            }
        }
        for instance in 0..self.instances.len() {
            for (position, check) in self.node(instance).checks.iter().enumerate() {
                self.doubt = None;
                if self.fails(instance, check.clock, check.holds)? {
                    match self.doubt.or(self.doubt_of_run) {
                        None => run.failed_checks.push(((instance, position), self.step)),
                        doubt => run.doubt = doubt,
                    }
                }
            }
        }
        run.doubt = run.doubt.or(self.doubt_of_run);
        Ok(())
    }

    fn fails(&mut self, instance: usize, clock: ClockId, condition: ExprId) -> Fallible<bool> {
        Ok(self.beat(instance, clock)?.ticks && !self.value(instance, condition)?.is_true())
    }

    /// Stores what the next step needs. Everything is computed before anything is overwritten.
    fn remember(&mut self) -> Fallible<()> {
        let (mut stored, mut beats) = (Vec::new(), Vec::new());
        for instance in 0..self.instances.len() {
            let node = self.node(instance);
            self.guard.budget.spend(node.exprs.len() as u64)?;
            for clock in node.clocks.ids() {
                beats.push((instance, clock, self.beat(instance, clock)?));
            }
            for id in node.exprs.ids() {
                if let Op::Pre(clock) = node.exprs[id].op
                    && self.beat(instance, clock)?.ticks
                {
                    self.doubt = None;
                    let value = self.value(instance, node.exprs[id].args[0])?;
                    stored.push((instance, id, value, self.doubt));
                }
            }
        }
        for (instance, id, value, doubt) in stored {
            let state = &mut self.states[instance];
            state.memory.insert(id, value);
            match doubt {
                Some(doubt) => state.remembered_doubts.insert(id, doubt),
                None => state.remembered_doubts.remove(&id),
            };
        }
        for (instance, clock, beat) in beats {
            let started = &mut self.states[instance].started[clock.index()];
            *started = beat.ticks || (*started && !beat.restarts);
        }
        Ok(())
    }

    /// Moves to the next step.
    fn forget_step(&mut self) {
        for state in &mut self.states {
            state.now.fill(None);
            state.doubts.clear();
            state.beats.fill(None);
        }
        self.step += 1;
    }

    /// The clock that `clock` is derived from, which for a base clock is in the caller.
    fn parent(&self, instance: usize, clock: ClockId) -> Option<(usize, ClockId)> {
        if clock != BASE_CLOCK {
            return Some((instance, self.node(instance).clocks[clock].parent));
        }
        let (caller, call) = self.instances[instance].caller?;
        Some((caller, self.node(caller).calls[call].clock))
    }

    fn beat(&mut self, instance: usize, clock: ClockId) -> Fallible<Beat> {
        if let Some(beat) = self.states[instance].beats[clock.index()] {
            return Ok(beat);
        }
        let node = self.node(instance);
        self.guard.descend(node.span)?;
        let above = match self.parent(instance, clock) {
            Some((instance, clock)) => self.beat(instance, clock)?,
            None => Beat { ticks: true, restarts: false },
        };
        let outer = self.doubt.take();
        let ticks = above.ticks && self.value(instance, node.clocks[clock].active)?.is_true();
        let own_restart = ticks && self.value(instance, node.clocks[clock].restart)?.is_true();
        self.doubt_of_run = self.doubt_of_run.or(std::mem::replace(&mut self.doubt, outer));
        let beat = Beat { ticks, restarts: above.restarts || own_restart };
        self.states[instance].beats[clock.index()] = Some(beat);
        Ok(beat)
    }

    /// Whether a clock, supposing that it ticks now, does so for the first time.
    fn is_first_tick(&mut self, instance: usize, clock: ClockId) -> Fallible<bool> {
        if !self.states[instance].started[clock.index()] {
            return Ok(true);
        }
        let mut link = Some((instance, clock));
        while let Some((instance, clock)) = link {
            self.guard.budget.spend(1)?;
            if self.value(instance, self.node(instance).clocks[clock].restart)?.is_true() {
                return Ok(true);
            }
            link = self.parent(instance, clock);
        }
        Ok(false)
    }

    fn value(&mut self, instance: usize, id: ExprId) -> Fallible<Value> {
        let state = &self.states[instance];
        if let Some(known) = &state.now[id.index()] {
            self.doubt = self.doubt.or(state.doubts.get(&id).copied());
            return Ok(known.clone());
        }
        self.guard.descend(self.node(instance).span)?;
        let outer = self.doubt.take();
        let value = match self.forwarded(instance, id)? {
            Some((instance, id)) => self.value(instance, id)?,
            None => self.computed(instance, id)?,
        };
        if self.doubt.is_some() {
            self.record_doubt(instance, id);
        }
        self.doubt = self.doubt.or(outer);
        self.states[instance].now[id.index()] = Some(value.clone());
        Ok(value)
    }

    /// Notes that `id` is doubtful, unless it is a connective that a sure operand decides.
    #[inline(never)]
    fn record_doubt(&mut self, instance: usize, id: ExprId) {
        let expr = &self.node(instance).exprs[id];
        let state = &mut self.states[instance];
        let decides = |arg: &ExprId| {
            state.now[arg.index()] == Some(Value::Bool(expr.op == Op::Or))
                && !state.doubts.contains_key(arg)
        };
        if matches!(expr.op, Op::And | Op::Or) && expr.args.iter().any(decides) {
            self.doubt = None;
        }
        state.doubts.extend(self.doubt.map(|doubt| (id, doubt)));
    }

    /// The other expression whose value this one has at this step, if there is one.
    fn forwarded(&mut self, instance: usize, id: ExprId) -> Fallible<Option<(usize, ExprId)>> {
        let node = self.node(instance);
        let args = &node.exprs[id].args;
        Ok(match node.exprs[id].op {
            Op::Stream(stream) => Some((instance, node.streams[stream].definition)),
            Op::Argument(position) => self.instances[instance]
                .caller
                .map(|(caller, call)| (caller, self.node(caller).calls[call].arguments[position])),
            Op::Output(call, position) => {
                let callee = self.instances.callee(instance, call);
                let node = self.node(callee);
                Some((callee, node.streams[node.outputs[position]].definition))
            }
            Op::Arrow(clock) => Some((
                instance,
                if self.is_first_tick(instance, clock)? { args[0] } else { args[1] },
            )),
            Op::If => Some((
                instance,
                if self.value(instance, args[0])?.is_true() { args[1] } else { args[2] },
            )),
            _ => None,
        })
    }

    fn computed(&mut self, instance: usize, id: ExprId) -> Fallible<Value> {
        let (node, types) = (self.node(instance), &self.program.types);
        let expr = &node.exprs[id];
        let given = match &expr.op {
            Op::Constant(value) => Some(value),
            Op::Pre(_) => {
                self.doubt = self.states[instance].remembered_doubts.get(&id).copied();
                self.states[instance].memory.get(&id)
            }
            Op::Choice(choice) => {
                self.doubt = node.approximations.get(&choice.index()).copied();
                self.scenario
                    .choices
                    .get(&(instance, choice.index()))
                    .and_then(|c| c.get(self.step))
            }
            Op::Forall => return self.decide(instance, id).map(Value::Bool),
            Op::Apply(function) => {
                let point = (*function, self.arguments(instance, id)?.into_vec());
                irrational::require_one_result(&point, &self.scenario.functions)?;
                self.scenario.functions.get(&point)
            }
            op => {
                let args = self.arguments(instance, id)?;
                if let Some(result) = irrational::operate(op, types.get(expr.ty), &args)? {
                    self.guard.budget.spend(irrational::WORK)?;
                    return self.bounded(result);
                }
                let last = expr.args.last().map_or(expr.ty, |&last| node.exprs[last].ty);
                let result = operate(op, types.get(expr.ty), types.get(last), &args);
                return self.bounded(result.ok_or(NO_VALUE)?);
            }
        };
        self.given_or_default(given, expr.ty)
    }

    fn arguments(&mut self, instance: usize, id: ExprId) -> Fallible<SmallVec<[Value; 2]>> {
        self.node(instance).exprs[id].args.iter().map(|&arg| self.value(instance, arg)).collect()
    }

    fn given_or_default(&self, given: Option<&Value>, ty: TypeId) -> Fallible<Value> {
        match given {
            None => Ok(Value::default_of(&self.program.types, ty)),
            Some(value) if value.belongs_to(&self.program.types, ty) => Ok(value.clone()),
            Some(_) => Err(Stop::Incomplete("a chosen value is not of its type").into()),
        }
    }

    fn bounded(&self, value: Value) -> Fallible<Value> {
        let bits = value.number().bits();
        if bits > LONGEST_NUMBER {
            return Err(Stop::Incomplete("a number in the run exceeds 65,536 bits").into());
        }
        self.guard.budget.spend(bits + value.parts().len() as u64)?;
        Ok(value)
    }
}
