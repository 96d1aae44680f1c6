//! Simulation of a run in segments, which skips its steady repetitions.
//!
//! Steps are those of the reference simulator. This only says which of its operators are not
//! linear, as the argument in `segments` needs to know. An operator that is not named here counts
//! as one whose operands must stay the same.
//!
//! A stream that moves unsteadily, as a filter does, allows no skipping. If there is one, the run
//! is taken again on the *cone* of the constraints and the checks that matter, without the rest.

use super::cone::{Cone, Item};
use super::{Machine, Run, Scenario, State};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::guard::{Failure, Fallible, Guard};
use crate::lustre::program::{ExprId, Instances, Op, Program, Role, Site};
use crate::lustre::types::Type;
use crate::lustre::value::{Value, operate};
use crate::segments::{self, Operation, Segment};
use crate::term::Rational;

/// The steps that are taken for real: of the whole program, and then of the cone.
const MOST_WHOLE_STEPS: usize = 1_500;
const MOST_CONE_STEPS: usize = 100_000;
/// A number that has grown to more bits than this is taken to be a filter's.
const LONGEST_STEADY_NUMBER: u64 = 400;

/// What happened at the *shown* steps of a long run: the first and the last round of each steady
/// repetition, and every step outside those. The others have the same truth values as these.
pub struct Outline {
    /// Its steps are the shown ones.
    pub run: Run,
    /// The streams whose values it has.
    pub watched: Vec<Site>,
    /// The run, in repetitions that are steady.
    pub taken: Vec<Segment>,
    /// For each shown step, its position among the listed ones.
    pub listed: Vec<usize>,
    /// Whether every stream and every check was evaluated.
    pub is_whole: bool,
}

impl Scenario {
    /// Runs the `segments`, which refer to this scenario's steps, and records as many of the
    /// `watched` streams as it can. The `checks` are evaluated even if some streams cannot be. With
    /// none, the run is about the temporal properties.
    pub fn simulate_segments(
        &self,
        program: &Program,
        instances: &Instances,
        segments: &[Segment],
        checks: &[Site],
        watched: &[Site],
        budget: &Budget,
    ) -> Fallible<Outline> {
        Guard::run(budget, |guard| {
            let start = || Machine::new(program, instances, self, guard);
            match outline(&start, segments, watched, None) {
                Err(Failure::Stopped(Stop::Incomplete(_))) => {
                    outline(&start, segments, watched, Some(&start().cone(checks)))
                }
                whole => whole,
            }
        })
    }
}

fn outline<'a>(
    start: &dyn Fn() -> Machine<'a>,
    plan: &[Segment],
    watched: &[Site],
    cone: Option<&Cone>,
) -> Fallible<Outline> {
    let skipper = |steps_left: usize| {
        let machine = start();
        let is_known = |&(instance, position): &Site| {
            let stream = &machine.node(instance).streams.as_ref()[position];
            let items = Item::on_clock(instance, stream.definition, stream.clock);
            items.into_iter().all(|item| is_in(cone, item))
        };
        let watched: Vec<Site> = watched.iter().copied().filter(is_known).collect();
        let run = Run { values: vec![Vec::new(); watched.len()], ..Run::default() };
        Skipper { machine, cone, watched, run, listed: Vec::new(), steps_left }
    };
    let most = if cone.is_some() { MOST_CONE_STEPS } else { MOST_WHOLE_STEPS };
    let mut skipping = skipper(most);
    skipping.steps_left += skipping.machine.scenario.steps;
    let mut taken = Vec::new();
    segments::run(&mut skipping, plan, &mut taken)?;
    let mut showing = skipper(usize::MAX);
    segments::outline(&mut showing, &taken)?;
    // The last rounds have now been taken for real, so they are a check on the skipping.
    if segments::Machine::state(&showing) != segments::Machine::state(&skipping) {
        return Err(segments::UNSTEADY.into());
    }
    let Skipper { run, watched, listed, .. } = showing;
    Ok(Outline { run, watched, taken, listed, is_whole: cone.is_none() })
}

fn is_in(cone: Option<&Cone>, item: Item) -> bool {
    cone.is_none_or(|cone| cone.contains(item))
}

impl Machine<'_> {
    /// All that the inputs, the constraints and `checks` depend on.
    fn cone(&self, checks: &[Site]) -> Cone {
        let root = self.node(0);
        let inputs = root.streams.ids().filter(|&id| root.streams[id].role == Some(Role::Input));
        let atoms = root.temporal.iter().flat_map(|temporal| &temporal.atoms).chain(&root.fairness);
        let streams = inputs.chain(atoms.copied().filter(|_| checks.is_empty()));
        let mut roots: Vec<Item> = streams.map(|stream| Item::Stream(0, stream)).collect();
        for instance in 0..self.instances.len() {
            for constraint in &self.node(instance).constraints {
                roots.extend(Item::on_clock(instance, constraint.holds, constraint.clock));
            }
        }
        for &(instance, position) in checks {
            let check = &self.node(instance).checks[position];
            roots.extend(Item::on_clock(instance, check.holds, check.clock));
        }
        Cone::of(self.program, self.instances, roots)
    }

    /// Adds the operations of the expression `id`, which has been evaluated at this step.
    fn report(&self, instance: usize, id: ExprId, operations: &mut Vec<Operation<Rational>>) {
        let (node, types) = (self.node(instance), &self.program.types);
        let expr = &node.exprs[id];
        let now = &self.states[instance].now;
        let args =
            || expr.args.iter().map(|arg| now[arg.index()].clone()).collect::<Option<Vec<_>>>();
        let known = match expr.op {
            Op::Constant(_) | Op::Choice(_) | Op::Pre(_) | Op::Arrow(_) | Op::If => return,
            Op::Stream(_) | Op::Argument(_) | Op::Output(..) => return,
            Op::Not | Op::And | Op::Or | Op::Construct | Op::Select(_) => return,
            _ => args().zip(expr.args.last()),
        };
        // Two rounds have like lists of operations only if they evaluate the same expressions.
        operations.extend([instance, id.index()].map(|at| Operation::Other((at as i64).into())));
        if let Some((args, &last)) = known {
            let types = [types.get(expr.ty), types.get(node.exprs[last].ty)];
            if let Some(own) = linear_but_for(&expr.op, types, &args) {
                return operations.extend(own);
            }
        }
        // A quantifier evaluates only those parts of its formula that have no bound variable.
        let mut pending = expr.args.to_vec();
        let mut seen = Set::default();
        while let Some(part) = pending.pop() {
            match &now[part.index()] {
                _ if !seen.insert(part) => {}
                Some(value) => operations.extend(numbers(value).into_iter().map(Operation::Other)),
                None => pending.extend(&node.exprs[part].args),
            }
        }
    }
}

/// The operations apart from which `op` is linear, if it is known to be. The types are those of the
/// result and of the last argument.
fn linear_but_for(
    op: &Op,
    [ty, last]: [&Type; 2],
    args: &[Value],
) -> Option<Vec<Operation<Rational>>> {
    let is_number = |ty: &Type| matches!(ty, Type::Int | Type::Real | Type::Word { .. });
    let a = args.first()?.number();
    let b = args.last()?.number();
    let mut operations = match op {
        Op::Equal => {
            let [left, right] = [&args[0], &args[1]].map(numbers);
            let signs = left.iter().zip(&right).map(|(a, b)| Operation::Sign(a - b));
            return args.iter().all(is_rational).then(|| signs.collect());
        }
        Op::Index | Op::Update => return Some(vec![Operation::Other(args[1].number().clone())]),
        _ if !is_number(last) || !args.iter().all(is_rational) => return None,
        Op::Less | Op::AtMost => return Some(vec![Operation::Sign(a - b)]),
        _ if !is_number(ty) => return None,
        Op::Add | Op::Subtract | Op::Negate | Op::BitNot | Op::Convert | Op::Extract(_) => {
            Vec::new()
        }
        Op::Multiply => vec![Operation::Product(a.clone(), b.clone())],
        Op::ShiftLeft | Op::ShiftRight => vec![Operation::Other(b.clone())],
        Op::Divide | Op::Modulo => {
            let mut operations = vec![Operation::Other(b.clone())];
            match *ty {
                Type::Int => operations.push(Operation::Floor(a / &b.abs())),
                Type::Word { width, .. } => operations.extend([
                    Operation::Sign(a.clone()),
                    Operation::Floor(&a.abs() / &b.abs()),
                    // Only the least signed word has a quotient that wraps.
                    Operation::Sign(a + &Rational::power_of_two(width - 1)),
                ]),
                _ => {}
            }
            return Some(operations);
        }
        _ => return None,
    };
    let exact = operate(op, &Type::Real, last, args)?.number().clone();
    if let Type::Word { signed, width } = *ty {
        let least = if signed { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
        operations.push(Operation::Floor(&(&exact - &least) / &Rational::power_of_two(width)));
    }
    if !matches!(ty, Type::Real) {
        operations.push(Operation::Floor(exact));
    }
    Some(operations)
}

/// Whether `value` is made of truth values and rational numbers alone.
fn is_rational(value: &Value) -> bool {
    match value {
        Value::Compound(parts) => parts.iter().all(is_rational),
        _ => matches!(value, Value::Bool(_) | Value::Number(_)),
    }
}

/// The numbers within `value`, in order.
fn numbers(value: &Value) -> Vec<Rational> {
    let mut found = Vec::new();
    with_numbers(value, &mut |number| {
        found.push(number.clone());
        Rational::ZERO
    });
    found
}

/// `value` with each number replaced, in order.
fn with_numbers(value: &Value, replacement: &mut dyn FnMut(&Rational) -> Rational) -> Value {
    match value {
        Value::Number(number) => Value::Number(replacement(number)),
        Value::Compound(parts) => {
            Value::Compound(parts.iter().map(|part| with_numbers(part, replacement)).collect())
        }
        other => other.clone(),
    }
}

/// The simulator, as a machine whose repetitions can be skipped.
struct Skipper<'a, 'c> {
    machine: Machine<'a>,
    /// What is outside it is forgotten at each step.
    cone: Option<&'c Cone>,
    watched: Vec<Site>,
    /// Its steps are those that were taken for real, and so are those of `listed`.
    run: Run,
    listed: Vec<usize>,
    steps_left: usize,
}

/// The state of one instance, with zeros for its numbers.
#[derive(PartialEq)]
struct Mode {
    started: Vec<bool>,
    memory: Vec<(ExprId, Value)>,
    /// Whether each of those is doubtful, and then whether the whole run is.
    doubts: Vec<bool>,
}

/// The delays that `state` has a value for, in order.
fn delays(state: &State) -> Vec<ExprId> {
    let mut delays: Vec<ExprId> = state.memory.keys().copied().collect();
    delays.sort_unstable_by_key(|delay| delay.index());
    delays
}

impl segments::Machine for Skipper<'_, '_> {
    type Mode = Vec<Mode>;
    type Number = Rational;
    type Halt = Failure;

    fn state(&self) -> segments::State<Vec<Mode>, Rational> {
        let mut numbers = Vec::new();
        let mut take = |number: &Rational| {
            numbers.push(number.clone());
            Rational::ZERO
        };
        let mut mode = Vec::new();
        for state in &self.machine.states {
            let emptied = |delay| (delay, with_numbers(&state.memory[&delay], &mut take));
            let memory = delays(state).into_iter().map(emptied).collect();
            let doubts =
                delays(state).into_iter().map(|id| state.remembered_doubts.contains_key(&id));
            let doubts = doubts.chain([self.machine.doubt_of_run.is_some()]).collect();
            mode.push(Mode { started: state.started.clone(), memory, doubts });
        }
        segments::State { mode, numbers }
    }

    fn set_numbers(&mut self, numbers: Vec<Rational>) {
        let mut taken = 0;
        for state in &mut self.machine.states {
            for delay in delays(state) {
                let value = with_numbers(&state.memory[&delay], &mut |_| {
                    taken += 1;
                    numbers[taken - 1].clone()
                });
                state.memory.insert(delay, value);
            }
        }
    }

    fn step(&mut self, listed: usize, operations: &mut Vec<Operation<Rational>>) -> Fallible<()> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(segments::UNSTEADY)?;
        let Skipper { machine, cone, .. } = self;
        machine.step = listed;
        let mut seen = Run { values: std::mem::take(&mut self.run.values), ..Run::default() };
        machine.observe(&self.watched, &mut seen)?;
        let shown = self.listed.len();
        self.listed.push(listed);
        self.run.values = seen.values;
        self.run.doubt = self.run.doubt.or(seen.doubt);
        let broken = seen.broken_constraints.into_iter().map(|(site, _)| (site, shown));
        self.run.broken_constraints.extend(broken);
        for ((instance, position), _) in seen.failed_checks {
            let check = &machine.node(instance).checks[position];
            let items = Item::on_clock(instance, check.holds, check.clock);
            if items.into_iter().all(|item| is_in(*cone, item)) {
                self.run.failed_checks.push(((instance, position), shown));
            }
        }

        machine.remember()?;
        for instance in 0..machine.instances.len() {
            let node = machine.node(instance);
            machine.guard.budget.spend(20 * node.exprs.len() as u64)?;
            for id in node.exprs.ids() {
                if !is_in(*cone, Item::Expr(instance, id)) {
                    machine.states[instance].memory.remove(&id);
                } else if machine.states[instance].now[id.index()].is_some() {
                    machine.report(instance, id, operations);
                }
            }
            for clock in node.clocks.ids().filter(|&c| !is_in(*cone, Item::Clock(instance, c))) {
                machine.states[instance].started[clock.index()] = false;
            }
        }
        machine.forget_step();
        let remembered = machine.states.iter().flat_map(|state| state.memory.values());
        if cone.is_none() && remembered.flat_map(numbers).any(|n| n.bits() > LONGEST_STEADY_NUMBER)
        {
            return Err(segments::UNSTEADY.into());
        }
        Ok(())
    }
}
