//! One step of a system in floating point, forwards and backwards.
//!
//! A formula's value is its *robustness* (Fainekos and Pappas, 2009): positive if it holds, and the
//! smaller the nearer it is to changing. Going backwards gives the slope of one value in all that
//! it was computed from (Linnainmaa, 1976). Nothing here is trusted.

use crate::collections::Map;
use crate::system::System;
use crate::term::{Op, Rational, Relation, Sort, Term};

/// The robustness of a truth value that no number stands behind.
pub const CERTAIN: f64 = 1e100;
/// The robustness of a comparison whose two sides are equal.
const TIE: f64 = 1e-100;
/// The step of the difference quotient that stands for a function's derivative.
const NUDGE: f64 = 1e-7;

/// A place on the tape, and the sign that it is read with.
#[derive(Clone, Copy)]
pub struct Operand {
    pub place: usize,
    pub sign: f64,
}

struct Instruction {
    place: usize,
    op: Op,
    args: Vec<Operand>,
    numbers: Vec<f64>,
    is_whole: bool,
}

/// The first places hold the latches, then the inputs, and then `first`.
pub struct Tape {
    instructions: Vec<Instruction>,
    pub next: Vec<Operand>,
    pub constraints: Vec<Operand>,
    pub properties: Vec<Operand>,
    pub values: Vec<f64>,
    pub slopes: Vec<f64>,
}

impl Tape {
    /// `None` if the system has an operator that has no meaning here.
    pub fn new(system: &System) -> Option<Tape> {
        let terms = &system.terms;
        let variables = system.variables().chain([system.first]);
        let mut places: Map<Term, usize> = variables.zip(0..).collect();
        let mut nodes = terms.subterms(system.roots());
        nodes.retain(|&node| !terms.is_variable(node));
        places.extend(nodes.iter().copied().zip(places.len()..));
        let operand = |term: &Term| Operand {
            place: places[&term.positive()],
            sign: if term.is_negated() { -1.0 } else { 1.0 },
        };
        let instruction = |node: &Term| {
            use Op::*;
            let op = terms.op(*node);
            let is_known = matches!(op, True | Constant | And | Xor | Ite | Sum | Compare(_))
                || matches!(op, Floor | Product | Quotient | Math(_));
            is_known.then(|| Instruction {
                place: places[node],
                op,
                args: terms.args(*node).iter().map(operand).collect(),
                numbers: terms.numbers(*node).iter().map(Rational::to_f64).collect(),
                is_whole: terms.sort(*node) == Sort::Int,
            })
        };
        Some(Tape {
            instructions: nodes.iter().map(instruction).collect::<Option<_>>()?,
            next: system.latches.iter().map(|latch| operand(&latch.next)).collect(),
            constraints: system.constraints.iter().map(|own| operand(&own.holds)).collect(),
            properties: system.properties.iter().map(operand).collect(),
            values: vec![0.0; places.len()],
            slopes: vec![0.0; places.len()],
        })
    }

    pub fn read(&self, operand: Operand) -> f64 {
        self.values[operand.place] * operand.sign
    }

    /// Evaluates a step from the values of its latches and inputs.
    pub fn forwards(&mut self, variables: &[f64], is_first: bool) {
        self.values[..variables.len()].copy_from_slice(variables);
        self.values[variables.len()] = if is_first { CERTAIN } else { -CERTAIN };
        for Instruction { place, op, args, numbers, is_whole } in &self.instructions {
            let arg = |position: usize| self.read(args[position]);
            self.values[*place] = match op {
                Op::Constant => numbers[0],
                Op::And => (0..args.len()).map(arg).fold(CERTAIN, f64::min),
                Op::Xor => -arg(0).signum() * arg(1).signum() * arg(0).abs().min(arg(1).abs()),
                Op::Ite => arg(if arg(0) > 0.0 { 1 } else { 2 }),
                Op::Sum => {
                    (0..args.len()).fold(numbers[args.len()], |s, i| s + numbers[i] * arg(i))
                }
                Op::Compare(relation) => match (relation, numbers[0] - arg(0)) {
                    (Relation::Less, 0.0) => -TIE,
                    (_, 0.0) => TIE,
                    (Relation::Equal, room) => -room.abs(),
                    (_, room) => room,
                },
                Op::Floor => arg(0).floor(),
                Op::Product => arg(0) * arg(1),
                Op::Quotient if arg(1) == 0.0 => 0.0,
                Op::Quotient if *is_whole => arg(0).div_euclid(arg(1)),
                Op::Quotient => arg(0) / arg(1),
                Op::Math(function) => function.estimate(arg(0)),
                _ => CERTAIN,
            };
        }
    }

    /// Carries the slopes back through the step that was evaluated last, to its variables.
    pub fn backwards(&mut self) {
        for Instruction { place, op, args, numbers, .. } in self.instructions.iter().rev() {
            let slope = std::mem::take(&mut self.slopes[*place]);
            if slope == 0.0 {
                continue;
            }
            let result = self.values[*place];
            let arg = |position: usize| self.values[args[position].place] * args[position].sign;
            let mut carry = |position: usize, factor: f64| {
                self.slopes[args[position].place] += slope * factor * args[position].sign;
            };
            match op {
                Op::And | Op::Xor => {
                    let decides = |&position: &usize| match op {
                        Op::And => arg(position) == result,
                        _ => arg(position).abs() == result.abs(),
                    };
                    let nearest = (0..args.len()).find(decides);
                    nearest
                        .into_iter()
                        .for_each(|at| carry(at, result.signum() * arg(at).signum()));
                }
                Op::Ite => carry(if arg(0) > 0.0 { 1 } else { 2 }, 1.0),
                Op::Sum => (0..args.len()).for_each(|position| carry(position, numbers[position])),
                Op::Compare(Relation::Equal) => carry(0, (numbers[0] - arg(0)).signum()),
                Op::Compare(_) => carry(0, -1.0),
                // Rounding is passed over: what matters is the trend.
                Op::Floor => carry(0, 1.0),
                Op::Product => (0..2).for_each(|position| carry(position, arg(1 - position))),
                Op::Math(function) => {
                    carry(0, (function.estimate(arg(0) + NUDGE) - result) / NUDGE)
                }
                Op::Quotient if arg(1) != 0.0 => {
                    carry(0, 1.0 / arg(1));
                    carry(1, -result / arg(1));
                }
                _ => {}
            }
        }
    }
}
