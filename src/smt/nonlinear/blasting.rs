//! Small integer models by bit-blasting (Fuhs, Giesl, Middeldorp, Schneider-Kamp, Thiemann and
//! Zankl, SAT 2007).
//!
//! Each variable gets a few bits, and each operation as many as its range needs, so nothing wraps.
//! If the variables' own bounds fit those bits, the answer `unsat` holds for the query too.

use super::cases::Limits;
use super::methods::{Attempt, Finding};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::smt::{Answer, Solver};
use crate::term::real::Enclosure;
use crate::term::{BitOp, Model, Op, Rational, Relation, Sort, Term, TermStore, Value};

/// The bits of a variable, in turn.
const WIDTHS: [u32; 10] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
/// Attempts on one width before the next is tried: a small one may be hard to refute.
const ATTEMPTS_PER_WIDTH: usize = 3;

/// An integer within `range`, as a word in two's complement, or unsigned if it cannot be negative.
#[derive(Clone)]
struct Number {
    word: Term,
    range: Enclosure,
}

fn width_of(range: &Enclosure) -> u32 {
    let bits = |number: &Rational| number.to_bigint().bits() as u32;
    match range.low.is_negative() {
        true => 1 + bits(&(&range.low + &Rational::ONE)).max(bits(&range.high)),
        false => bits(&range.high).max(1),
    }
}

/// One query at one width.
#[derive(Default)]
struct Circuit {
    solver: Solver,
    formulas: Map<Term, Term>,
    numbers: Map<Term, Number>,
    /// What keeps large values within their bits.
    restrictions: Vec<Term>,
    is_restricted: bool,
    attempts: usize,
}

impl Number {
    fn constant(terms: &mut TermStore, value: &Rational) -> Number {
        let range = Enclosure::from(value.clone());
        Number { word: terms.word(width_of(&range), value), range }
    }

    /// The value modulo `2^width`.
    fn resized(&self, terms: &mut TermStore, width: u32) -> Term {
        let op = match width.checked_sub(terms.width(self.word)) {
            Some(0) => return self.word,
            None => BitOp::Extract { high: width - 1, low: 0 },
            Some(more) if self.range.low.is_negative() => BitOp::SignExtend(more),
            Some(more) => BitOp::ZeroExtend(more),
        };
        terms.bit_op(op, &[self.word])
    }

    fn combine(&self, terms: &mut TermStore, op: BitOp, other: &Number) -> Number {
        let range = match op {
            BitOp::Add => &self.range + &other.range,
            BitOp::Subtract => &self.range - &other.range,
            _ => &self.range * &other.range,
        };
        let words = [self, other].map(|operand| operand.resized(terms, width_of(&range)));
        Number { word: terms.bit_op(op, &words), range }
    }

    fn compare(&self, terms: &mut TermStore, relation: Relation, other: &Number) -> Term {
        let width = 1 + terms.width(self.word).max(terms.width(other.word));
        let [a, b] = [self, other].map(|side| side.resized(terms, width));
        match relation {
            Relation::Equal => terms.equal(a, b),
            Relation::Less => terms.bit_op(BitOp::SignedLess, &[a, b]),
            Relation::AtMost => !terms.bit_op(BitOp::SignedLess, &[b, a]),
        }
    }
}

impl Circuit {
    fn formula(&self, term: Term) -> Term {
        self.formulas[&term.positive()].negated_if(term.is_negated())
    }

    /// The summands that are added, and those that are subtracted, each summed apart.
    fn sides(&self, terms: &mut TermStore, term: Term, offset: &Rational) -> [Number; 2] {
        let linear = terms.linear(term);
        let constant = &linear.constant + offset;
        let mut sides = [constant.clone(), -constant]
            .map(|part| Number::constant(terms, &part.max(Rational::ZERO)));
        for (key, coefficient) in linear.monomials() {
            let factor = Number::constant(terms, &coefficient.abs());
            let summand = self.numbers[key].combine(terms, BitOp::Multiply, &factor);
            let side = &mut sides[usize::from(coefficient.is_negative())];
            *side = side.combine(terms, BitOp::Add, &summand);
        }
        sides
    }

    fn variable(&mut self, terms: &mut TermStore, limits: &Limits, width: u32) -> Number {
        let most =
            &Rational::power_of_two(width + u32::from(limits.low.is_none())) - &Rational::ONE;
        let span = limits.span().filter(|span| *span <= most);
        self.is_restricted |= span.is_none();
        let length = span.unwrap_or(most).max(Rational::ONE);
        let bits = width_of(&length.clone().into());
        let range =
            Enclosure { low: Rational::ZERO, high: &Rational::power_of_two(bits) - &Rational::ONE };
        let start = Number::constant(terms, &limits.window(&length));
        Number { word: terms.variable(Sort::BitVec(bits)), range }.combine(
            terms,
            BitOp::Add,
            &start,
        )
    }

    /// `number`, restricted to about `bits` bits.
    fn capped(&mut self, terms: &mut TermStore, number: Number, bits: u32) -> Number {
        let high = (&Rational::power_of_two(bits) - &Rational::ONE).max(number.range.low.clone());
        let low = (-Rational::power_of_two(bits)).min(number.range.high.clone());
        let range = Enclosure {
            low: low.max(number.range.low.clone()),
            high: high.min(number.range.high.clone()),
        };
        if width_of(&range) >= terms.width(number.word) {
            return number;
        }
        self.is_restricted = true;
        let ends = [&range.low, &range.high].map(|end| Number::constant(terms, end));
        self.restrictions.push(ends[0].compare(terms, Relation::AtMost, &number));
        self.restrictions.push(number.compare(terms, Relation::AtMost, &ends[1]));
        Number { word: number.resized(terms, width_of(&range)), range }
    }

    /// The circuit of a query over Booleans, integer sums and products; `None` for any other.
    fn new(
        terms: &mut TermStore,
        query: Term,
        nodes: &[Term],
        width: u32,
        budget: &Budget,
    ) -> Result<Option<Circuit>, Stop> {
        let mut circuit = Circuit::default();
        let limits = Limits::of_query(terms, query);
        let constants = nodes.iter().flat_map(|&node| terms.numbers(node)).map(Rational::bits);
        let cap = 2 * width + 1 + constants.fold(0, u64::max) as u32;
        for &node in nodes {
            budget.spend(500)?;
            let args = terms.args(node).to_vec();
            if terms.sort(node) == Sort::Bool {
                let formula = match terms.op(node) {
                    Op::Compare(relation) => {
                        let [added, subtracted] =
                            circuit.sides(terms, args[0], &-&terms.numbers(node)[0]);
                        added.compare(terms, relation, &subtracted)
                    }
                    Op::True | Op::Variable(_) | Op::And | Op::Xor | Op::Ite => terms.rebuild(
                        node,
                        &args.iter().map(|&arg| circuit.formula(arg)).collect::<Vec<_>>(),
                    ),
                    _ => return Ok(None),
                };
                circuit.formulas.insert(node, formula);
                continue;
            }
            let number = match terms.op(node) {
                _ if terms.sort(node) != Sort::Int => return Ok(None),
                Op::Variable(_) => {
                    circuit.variable(terms, &limits.get(&node).cloned().unwrap_or_default(), width)
                }
                Op::Constant | Op::Sum => {
                    let [added, subtracted] = circuit.sides(terms, node, &Rational::ZERO);
                    added.combine(terms, BitOp::Subtract, &subtracted)
                }
                Op::Product => {
                    let [a, b] = [0, 1].map(|position| circuit.numbers[&args[position]].clone());
                    let product = a.combine(terms, BitOp::Multiply, &b);
                    circuit.capped(terms, product, cap)
                }
                Op::Ite => {
                    let [a, b] = [1, 2].map(|position| &circuit.numbers[&args[position]]);
                    let low = (&a.range.low).min(&b.range.low).clone();
                    let range = Enclosure { low, high: (&a.range.high).max(&b.range.high).clone() };
                    let [a, b] = [a, b].map(|branch| branch.resized(terms, width_of(&range)));
                    Number { word: terms.ite(circuit.formula(args[0]), a, b), range }
                }
                _ => return Ok(None),
            };
            circuit.numbers.insert(node, number);
        }
        Ok(Some(circuit))
    }

    fn model(&mut self, terms: &TermStore) -> Model {
        let mut model = Model::default();
        for &variable in self.formulas.keys().filter(|&&node| terms.is_variable(node)) {
            model.variables.insert(variable, self.solver.value(terms, variable));
        }
        for (&variable, Number { word, range }) in
            self.numbers.iter().filter(|&(&node, _)| terms.is_variable(node))
        {
            let above_low = self.solver.value(terms, *word).number() - &range.low;
            let value =
                &above_low.rem_euclid(&Rational::power_of_two(terms.width(*word))) + &range.low;
            model.variables.insert(variable, Value::Number(value));
        }
        model
    }
}

/// How far the search for one query has come.
#[derive(Default)]
pub struct Blasting {
    /// A position in [`WIDTHS`].
    stage: usize,
    circuit: Option<Circuit>,
}

impl Blasting {
    /// Goes on where the last attempt stopped.
    pub fn search(&mut self, attempt: &mut Attempt) -> Result<Finding, Stop> {
        let Attempt { terms, candidate, checker, budget, .. } = attempt;
        while let Some(&width) = WIDTHS.get(self.stage) {
            if self.circuit.is_none() {
                self.circuit = Circuit::new(terms, checker.query, &checker.nodes, width, budget)?;
            }
            let Some(circuit) = &mut self.circuit else { break };
            circuit.attempts += 1;
            if circuit.attempts <= ATTEMPTS_PER_WIDTH * (1 + self.stage) || !circuit.is_restricted {
                let formula = terms.all(
                    circuit.restrictions.iter().copied().chain([circuit.formula(checker.query)]),
                );
                circuit.solver.assert(terms, formula, budget)?;
                match circuit.solver.check(terms, &[], budget)? {
                    Answer::Sat => {
                        return Ok(checker
                            .check(terms, candidate, circuit.model(terms), budget)?
                            .into());
                    }
                    Answer::Unsat if !circuit.is_restricted => {
                        return Ok(Finding::Conflict(!checker.query));
                    }
                    Answer::Unsat => {}
                }
            }
            self.stage += 1;
            self.circuit = None;
        }
        self.stage = WIDTHS.len();
        Ok(Finding::Nothing)
    }
}
