//! Evaluates a trace in segments, and skips its steady repetitions as `crate::segments` justifies.
//!
//! That argument needs to know every operation of a step that is not linear. An operator that is
//! not named here counts as one whose operands must stay the same.

use num_traits::{Signed, Zero};

use super::Fault;
use super::format::Trace;
use super::logic::{FALSE, Node, Number, Op, TRUE};
use super::safety::{Checker, State};
use super::system::{System, Tables, Window};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::segments::{self, Machine, Operation};

/// The steps that are evaluated one by one, besides the listed ones.
const MOST_STEPS: usize = 200_000;

/// How a trace in segments ends.
pub struct Ending {
    /// Whether the watched formula is false at the last step, and at no other.
    pub fails_at_last: bool,
    /// After the last step: every latch that the constraints and the given formulas depend on.
    pub state: State,
    pub tables: Tables,
}

struct Evaluation<'a> {
    system: &'a mut System,
    budget: &'a Budget,
    tables: &'a Tables,
    inputs: Vec<State>,
    constraint: Node,
    watched: Node,
    first: Node,
    state: State,
    steps_left: usize,
    /// The steps taken at which `watched` was false. A skipped step is like two that were taken.
    failures: usize,
}

impl Checker<'_> {
    /// Evaluates a trace in segments, which must satisfy the constraints.
    pub fn run_segments(
        &mut self,
        trace: &Trace,
        watched: Node,
        also: &[Node],
    ) -> Result<Ending, Fault> {
        if let Some(fault) = segments::fault(&trace.segments, trace.steps.len()) {
            return Err(Fault::rejected(fault));
        }
        let length = segments::length(&trace.segments);
        Fault::require(trace.length == Some(length), || {
            format!("the segments have {length} steps, which is not the trace's length")
        })?;
        let tables = self.tables(trace)?;
        let initial: Map<Node, Node> = self.values(&trace.initial, true)?.into_iter().collect();
        let inputs = trace.steps.iter().map(|step| self.values(step, false));
        let inputs = inputs.collect::<Result<_, _>>()?;
        let system = &mut self.system;
        let constraint = system.given(TRUE);
        let mut state = Vec::new();
        for latch in system.latches_behind(&[also, &[watched, constraint]].concat()) {
            let default = system.logic.default_like(latch);
            state.push((latch, initial.get(&latch).copied().unwrap_or(default)));
        }
        let mut evaluation = Evaluation {
            system,
            budget: self.budget,
            tables: &tables,
            inputs,
            constraint,
            watched,
            first: TRUE,
            state,
            steps_left: MOST_STEPS + trace.steps.len(),
            failures: 0,
        };
        let mut before_last = trace.segments.clone();
        let last = segments::pop(&mut before_last).map(segments::Segment::Step);
        segments::run(&mut evaluation, &before_last, &mut Vec::new())?;
        let holds_before = evaluation.failures == 0;
        segments::run(&mut evaluation, last.as_slice(), &mut Vec::new())?;
        let Evaluation { failures, state, .. } = evaluation;
        Ok(Ending { fails_at_last: holds_before && failures == 1, state, tables })
    }
}

impl Evaluation<'_> {
    fn is_number(&self, value: Node) -> bool {
        self.system.logic.value(value).is_some()
    }

    /// Adds the operations that decide the `pending` nodes in `window`.
    fn report(
        &mut self,
        window: &mut Window,
        mut pending: Vec<Node>,
        operations: &mut Vec<Operation<Number>>,
    ) -> Result<(), Fault> {
        let mut seen = Set::default();
        while let Some(node) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            let args = self.system.logic[node].args.clone();
            let images = args.iter().map(|&arg| window.at(self.system, 0, arg, self.budget));
            let images: Vec<Node> = images.collect::<Result<_, _>>()?;
            let logic = &self.system.logic;
            let chosen = match logic[node].op {
                Op::And => images.iter().position(|&image| image == FALSE),
                Op::If if images[0] <= TRUE => {
                    pending.push(args[0]);
                    Some(if images[0] == TRUE { 1 } else { 2 })
                }
                _ => None,
            };
            // The choice is an operation too, so that like lists are of like nodes.
            if let Some(position) = chosen {
                operations.push(Operation::Other(Number::from_integer(position.into())));
                pending.push(args[position]);
                continue;
            }
            let numbers: Vec<&Number> =
                images.iter().filter_map(|&image| logic.value(image)).collect();
            operations.extend(not_linear(&logic[node].op, &numbers, images.len()));
            pending.extend(args);
        }
        Ok(())
    }
}

/// The operations apart from which `op` is linear, given those of its `arity` operands that are
/// rational numbers.
fn not_linear(op: &Op, numbers: &[&Number], arity: usize) -> Vec<Operation<Number>> {
    match (op, numbers) {
        (Op::Add, _) if numbers.len() == arity => Vec::new(),
        (Op::Equal | Op::AtMost, &[a, b]) => vec![Operation::Sign(a - b)],
        (Op::Multiply, &[a, b]) => vec![Operation::Product(a.clone(), b.clone())],
        (Op::Divide, &[_, b]) => vec![Operation::Other(b.clone())],
        (Op::Div, &[a, b]) if !b.is_zero() => {
            vec![Operation::Other(b.clone()), Operation::Floor(a / b.abs())]
        }
        (Op::Floor, &[a]) => vec![Operation::Floor(a.clone())],
        (Op::Wrap(word), &[a]) => vec![Operation::Floor((a - word.least()) / word.modulus())],
        _ => numbers.iter().map(|&number| Operation::Other(number.clone())).collect(),
    }
}

impl Machine for Evaluation<'_> {
    type Mode = Vec<Node>;
    type Number = Number;
    type Halt = Fault;

    fn state(&self) -> segments::State<Vec<Node>, Number> {
        let flags = self.state.iter().filter(|&&(_, value)| !self.is_number(value));
        let mode = flags.flat_map(|&(latch, value)| [latch, value]).chain([self.first]).collect();
        let numbers = self.state.iter().filter_map(|&(_, value)| self.system.logic.value(value));
        segments::State { mode, numbers: numbers.cloned().collect() }
    }

    fn set_numbers(&mut self, numbers: Vec<Number>) {
        let logic = &mut self.system.logic;
        let values = self.state.iter_mut().map(|(_, value)| value);
        let values: Vec<&mut Node> =
            values.filter(|value| logic.value(**value).is_some()).collect();
        debug_assert_eq!(values.len(), numbers.len(), "the mode says which latches are numbers");
        for (value, number) in values.into_iter().zip(numbers) {
            *value = logic.number(number);
        }
    }

    fn step(
        &mut self,
        listed: usize,
        operations: &mut Vec<Operation<Number>>,
    ) -> Result<(), Fault> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(segments::UNSTEADY)?;
        let mut window = Window::new(self.system, self.first, Some(self.tables));
        for &(variable, value) in self.inputs[listed].iter().chain(&self.state) {
            window.bind(0, variable, value);
        }
        let is_allowed = window.at(self.system, 0, self.constraint, self.budget)?;
        let holds = window.at(self.system, 0, self.watched, self.budget)?;
        Fault::require(is_allowed != FALSE, || "a step of the trace breaks a constraint".into())?;
        if is_allowed > TRUE || holds > TRUE {
            return Err(Fault::unchecked("the run rests on irrational values"));
        }
        self.failures += usize::from(holds == FALSE);
        let mut roots = vec![self.constraint, self.watched];
        for (latch, value) in &mut self.state {
            roots.push(self.system.next[latch]);
            *value = window.at(self.system, 1, *latch, self.budget)?;
        }
        self.first = FALSE;
        self.report(&mut window, roots, operations)
    }
}
