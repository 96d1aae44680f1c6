//! Takes the steps of a system by evaluation, as a machine whose repetitions can be skipped.
//!
//! Only the operations that decide a step are reported: the branch that a choice takes, and one
//! false operand of a conjunction.

use crate::budget::{Budget, Stop};
use crate::segments::{self, Machine, Operation, State};
use crate::system::{System, Trace};
use crate::term::{BitOp, Evaluator, Model, Op, Rational, Sort, Term, Value};

/// A run is given up once a number needs more bits than this, as those of a filter soon do.
const LARGEST_VALUE_BITS: u64 = 200;

/// The steps that may be taken for real to confirm a run.
pub const MOST_CONFIRMED_STEPS: usize = 20_000;

/// The latches after the last step of `trace`. `None` if it breaks a constraint.
pub fn last_state(
    system: &System,
    trace: &Trace,
    budget: &Budget,
) -> Result<Option<Vec<Value>>, Stop> {
    if trace.segments.is_empty() {
        return Ok(system.replay(trace, &[]).and_then(|mut run| run.pop()).map(|end| end.state));
    }
    let start = Position { is_first: true, latches: trace.initial.clone() };
    let mut runner = Runner::new(system, start, budget);
    runner.inputs.clone_from(&trace.steps);
    runner.functions.functions.clone_from(&trace.functions);
    runner.steps_left = MOST_CONFIRMED_STEPS + trace.steps.len();
    match segments::run(&mut runner, &trace.segments, &mut Vec::new()) {
        Ok(()) => Ok(Some(runner.position.latches)),
        Err(Halt::Stopped(stop)) => Err(stop),
        Err(Halt::Tired) => Err(segments::UNSTEADY),
        Err(Halt::Blocked | Halt::Failed { .. }) => Ok(None),
    }
}

/// Why a run ends early.
pub enum Halt {
    /// This property fails at a step with the inputs at position `listed`, which was not taken.
    Failed {
        property: usize,
        listed: usize,
    },
    /// The next step would break a constraint.
    Blocked,
    /// The steps granted are used up, the numbers have grown too long, or two irrationals
    /// cannot be told apart.
    Tired,
    Stopped(Stop),
}

/// A point in a run.
#[derive(Clone)]
pub struct Position {
    pub is_first: bool,
    pub latches: Vec<Value>,
}

pub struct Runner<'a> {
    pub system: &'a System,
    pub budget: &'a Budget,
    pub position: Position,
    /// The inputs that segments refer to.
    pub inputs: Vec<Vec<Value>>,
    /// The properties whose failure ends the run.
    pub goals: Vec<usize>,
    /// How many more steps may be taken for real.
    pub steps_left: usize,
    /// If present, gets the latches after each such step.
    pub visited: Option<Vec<Vec<Value>>>,
    /// The uninterpreted functions.
    pub functions: Model,
    evaluator: Evaluator,
    /// By node: the number of the last step that reported it.
    reported: Vec<u64>,
    step_number: u64,
}

impl<'a> Runner<'a> {
    pub fn new(system: &'a System, position: Position, budget: &'a Budget) -> Self {
        Runner {
            system,
            budget,
            position,
            inputs: Vec::new(),
            goals: Vec::new(),
            steps_left: usize::MAX,
            visited: None,
            functions: Model::default(),
            evaluator: Evaluator::default(),
            reported: vec![0; system.terms.len()],
            step_number: 0,
        }
    }

    /// Whether a step from here with these `inputs` keeps the constraints.
    pub fn admits(&mut self, inputs: &[Value]) -> bool {
        let Position { is_first, latches } = &self.position;
        self.system.load_step(&mut self.evaluator, *is_first, latches, inputs);
        self.keeps_constraints()
    }

    fn keeps_constraints(&mut self) -> bool {
        self.system.constraints.iter().all(|constraint| self.value(constraint.holds).is_true())
    }

    fn value(&mut self, term: Term) -> Value {
        self.evaluator.value(&self.system.terms, &self.functions, term)
    }

    fn number(&mut self, term: Term) -> Rational {
        self.value(term).number().clone()
    }

    fn moves(&self, latch: usize) -> bool {
        let sort = self.system.terms.sort(self.system.latches[latch].state);
        matches!(sort, Sort::Int | Sort::Real | Sort::BitVec(_))
    }

    /// Reports the operations behind `pending`, and returns how many terms that took.
    fn report(&mut self, mut pending: Vec<Term>, operations: &mut Vec<Operation<Rational>>) -> u64 {
        let terms = &self.system.terms;
        let mut count = 0;
        while let Some(term) = pending.pop() {
            if std::mem::replace(&mut self.reported[term.index()], self.step_number)
                == self.step_number
            {
                continue;
            }
            count += 1;
            let args = terms.args(term);
            // Each choice among operands is reported too, so that like lists are of like terms.
            let chosen = match terms.op(term) {
                Op::And => args.iter().position(|&arg| !self.value(arg).is_true()),
                Op::Ite => {
                    pending.push(args[0]);
                    Some(if self.value(args[0]).is_true() { 1 } else { 2 })
                }
                _ => None,
            };
            match chosen {
                Some(position) => {
                    operations.push(Operation::Other((position as i64).into()));
                    pending.push(args[position]);
                }
                None => {
                    self.report_own(term, operations);
                    pending.extend(args);
                }
            }
        }
        count
    }

    fn report_own(&mut self, term: Term, operations: &mut Vec<Operation<Rational>>) {
        let terms = &self.system.terms;
        let op = terms.op(term);
        let args = terms.args(term);
        if args.is_empty() || matches!(op, Op::And | Op::Xor | Op::Sum) {
            return;
        }
        let a = self.number(args[0]);
        let b = self.number(args[args.len() - 1]);
        match op {
            Op::Compare(_) => operations.push(Operation::Sign(&a - &terms.numbers(term)[0])),
            Op::Floor => operations.push(Operation::Floor(a)),
            Op::Product => operations.push(Operation::Product(a, b)),
            Op::Quotient => {
                if terms.sort(term) == Sort::Int {
                    operations.push(Operation::Floor(&a / &b.abs()));
                }
                operations.push(Operation::Other(b));
            }
            Op::Bits(op) => {
                let widths = Widths { operand: terms.width(args[0]), result: terms.width(term) };
                report_word(op, [a, b], widths, operations);
            }
            Op::Equal if terms.width(args[0]) > 0 => operations.push(Operation::Sign(&a - &b)),
            _ => operations.extend(args.iter().map(|&arg| Operation::Other(self.number(arg)))),
        }
    }
}

struct Widths {
    operand: u32,
    result: u32,
}

/// Reports an operation on words, whose first and last operands have these unsigned values.
fn report_word(
    op: BitOp,
    [a, b]: [Rational; 2],
    widths: Widths,
    operations: &mut Vec<Operation<Rational>>,
) {
    let power = Rational::power_of_two;
    let above = |value: &Rational, bits: u32| Operation::Floor(value / &power(bits));
    let sign = |word: &Rational| Operation::Sign(word - &power(widths.operand - 1));
    let distance = b.to_i64().map_or(widths.operand, |d| d.min(widths.operand.into()) as u32);
    match op {
        BitOp::Not | BitOp::Concat | BitOp::ZeroExtend(_) | BitOp::ToNatural => {}
        BitOp::Add => operations.push(above(&(&a + &b), widths.result)),
        BitOp::Subtract => operations.push(above(&(&a - &b), widths.result)),
        BitOp::Negate => operations.push(above(&-a, widths.result)),
        BitOp::FromInteger(_) => operations.push(above(&a, widths.result)),
        BitOp::Multiply => {
            operations.extend([above(&(&a * &b), widths.result), Operation::Product(a, b)])
        }
        BitOp::Extract { high, low } => operations.extend([above(&a, low), above(&a, high + 1)]),
        BitOp::SignExtend(_) => operations.push(sign(&a)),
        BitOp::UnsignedLess => operations.push(Operation::Sign(&a - &b)),
        BitOp::SignedLess => operations.extend([sign(&a), sign(&b), Operation::Sign(&a - &b)]),
        BitOp::ShiftLeft => {
            operations.extend([above(&a, widths.operand - distance), Operation::Other(b)])
        }
        BitOp::LogicalShiftRight | BitOp::ArithmeticShiftRight => {
            operations.extend([sign(&a), above(&a, distance), Operation::Other(b)])
        }
        BitOp::UnsignedDivide | BitOp::UnsignedRemainder => {
            operations.extend([Operation::Floor(&a / &b), Operation::Other(b)])
        }
        BitOp::SignedDivide | BitOp::SignedRemainder => {
            let size = |word: &Rational| word.clone().min(&power(widths.operand) - word);
            let ratio = &size(&a) / &size(&b);
            let quotient = ratio.floor();
            let remainder = &size(&a) - &(&quotient * &size(&b));
            operations.extend([sign(&a), Operation::Floor(ratio), Operation::Other(b)]);
            // A negated result wraps unless it is zero.
            operations.extend([Operation::Sign(quotient), Operation::Sign(remainder)]);
        }
        _ => operations.extend([Operation::Other(a), Operation::Other(b)]),
    }
}

impl Machine for Runner<'_> {
    type Mode = Vec<Value>;
    type Number = Rational;
    type Halt = Halt;

    /// There is a number for each latch, which is 0 if the latch is part of the mode.
    fn state(&self) -> State<Vec<Value>, Rational> {
        let mut mode = vec![Value::Bool(self.position.is_first)];
        let mut numbers = Vec::with_capacity(self.position.latches.len());
        for (latch, value) in self.position.latches.iter().enumerate() {
            if self.moves(latch) {
                numbers.push(value.number().clone());
            } else {
                numbers.push(Rational::ZERO);
                mode.push(value.clone());
            }
        }
        State { mode, numbers }
    }

    fn set_numbers(&mut self, numbers: Vec<Rational>) {
        for (latch, number) in numbers.into_iter().enumerate() {
            if self.moves(latch) {
                self.position.latches[latch] = Value::Number(number);
            }
        }
    }

    fn step(
        &mut self,
        listed: usize,
        operations: &mut Vec<Operation<Rational>>,
    ) -> Result<(), Halt> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Halt::Tired)?;
        self.step_number += 1;
        let system = self.system;
        self.budget.spend(100 + 20 * system.constraints.len() as u64).map_err(Halt::Stopped)?;
        let Position { is_first, latches } = &self.position;
        system.load_step(&mut self.evaluator, *is_first, latches, &self.inputs[listed]);
        if !self.keeps_constraints() {
            return Err(Halt::Blocked);
        }
        let mut roots: Vec<Term> = system.constraints.iter().map(|c| c.holds).collect();
        for at in 0..self.goals.len() {
            let property = self.goals[at];
            roots.push(system.properties[property]);
            if !self.value(system.properties[property]).is_true() {
                let is_guess = self.evaluator.is_uncertain();
                return Err(if is_guess { Halt::Tired } else { Halt::Failed { property, listed } });
            }
        }
        let latches: Vec<Value> = system.latches.iter().map(|l| self.value(l.next)).collect();
        let is_unwieldy =
            |value: &Value| value.is_irrational() || value.number().bits() > LARGEST_VALUE_BITS;
        if self.evaluator.is_uncertain() || latches.iter().any(is_unwieldy) {
            return Err(Halt::Tired);
        }
        roots.extend(system.latches.iter().map(|latch| latch.next));
        let size = self.report(roots, operations);
        self.budget.spend(30 * size + 40 * latches.len() as u64).map_err(Halt::Stopped)?;
        if let Some(visited) = &mut self.visited {
            visited.push(latches.clone());
        }
        self.position = Position { is_first: false, latches };
        Ok(())
    }
}
