//! Models, and the evaluation of terms under them.
//!
//! This is the definition of what a term means. Solver models are tested against it.

use super::{Function, Op, Rational, Real, Sort, Term, TermStore, Value};
use crate::collections::Map;

/// Gives values to variables and uninterpreted functions.
pub trait Valuation {
    /// The value of a variable, or `None` for the default of its sort.
    fn variable(&self, variable: Term) -> Option<Value>;

    /// The value of a function at `args`, or `None` for the default of its sort.
    fn application(&self, function: Function, args: &[Value]) -> Option<Value>;
}

/// Values of uninterpreted functions at the points that matter.
pub type FunctionTables = Map<(Function, Vec<Value>), Value>;

/// A valuation written out.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The values of variables.
    pub variables: Map<Term, Value>,
    /// The values of functions.
    pub functions: FunctionTables,
}

impl Valuation for Model {
    fn variable(&self, variable: Term) -> Option<Value> {
        self.variables.get(&variable).cloned()
    }

    fn application(&self, function: Function, args: &[Value]) -> Option<Value> {
        self.functions.get(&(function, args.to_vec())).cloned()
    }
}

/// Evaluates terms under one valuation at a time, remembering every subterm's value.
#[derive(Default)]
pub struct Evaluator {
    /// By node: the epoch in which its value was computed, and that value.
    cache: Vec<(u64, Value)>,
    /// Entries are current if their epoch is this plus one, so that a new table holds none.
    epoch: u64,
    pending: Vec<Term>,
    /// Whether a current value is irrational; until then, no argument needs a look.
    has_irrational: bool,
    is_uncertain: bool,
}

impl Evaluator {
    /// Forgets all values; call it whenever the valuation changes.
    pub fn reset(&mut self) {
        self.epoch += 1;
        self.has_irrational = false;
        self.is_uncertain = false;
    }

    /// Whether a value since the last reset is only a guess, because the enclosure of an
    /// irrational number did not decide it.
    pub fn is_uncertain(&self) -> bool {
        self.is_uncertain
    }

    /// Fixes the value of a variable, or of any node, until the next reset, whatever the valuation says.
    #[inline]
    pub fn assign(&mut self, variable: Term, value: Value) {
        self.reserve(variable);
        self.has_irrational |= value.is_irrational();
        self.cache[variable.index()] = (self.epoch + 1, value);
    }

    /// The value of `term`.
    pub fn value(&mut self, terms: &TermStore, valuation: &impl Valuation, term: Term) -> Value {
        self.compute(terms, valuation, term);
        self.read(term)
    }

    /// Whether the Boolean `term` is true.
    pub fn holds(&mut self, terms: &TermStore, valuation: &impl Valuation, term: Term) -> bool {
        self.compute(terms, valuation, term);
        self.truth(term)
    }

    #[inline]
    fn reserve(&mut self, term: Term) {
        if self.cache.len() <= term.index() {
            self.cache.resize(term.index() + 1, (0, Value::Bool(false)));
        }
    }

    #[inline]
    fn is_known(&self, term: Term) -> bool {
        self.cache[term.index()].0 > self.epoch
    }

    #[inline]
    fn truth(&self, term: Term) -> bool {
        self.cache[term.index()].1.is_true() != term.is_negated()
    }

    #[inline]
    fn number(&self, term: Term) -> &Rational {
        self.cache[term.index()].1.number()
    }

    #[inline]
    fn read(&self, term: Term) -> Value {
        match &self.cache[term.index()].1 {
            Value::Bool(truth) => Value::Bool(*truth != term.is_negated()),
            number => number.clone(),
        }
    }

    fn compute(&mut self, terms: &TermStore, valuation: &impl Valuation, root: Term) {
        self.reserve(root);
        self.pending.push(root);
        while let Some(&term) = self.pending.last() {
            if self.is_known(term) {
                self.pending.pop();
            } else if !self.push_needed_args(terms, term) {
                let value = match self.is_beyond_fractions(terms, term) {
                    true => self.combine_reals(terms, valuation, term),
                    false => self.combine(terms, valuation, term),
                };
                self.has_irrational |= value.is_irrational();
                self.cache[term.index()] = (self.epoch + 1, value);
                self.pending.pop();
            }
        }
    }

    /// Queues the arguments that `term` still needs, which excludes a branch not taken.
    #[inline]
    fn push_needed_args(&mut self, terms: &TermStore, term: Term) -> bool {
        let needed = match (terms.op(term), terms.args(term)) {
            (Op::Ite, args) if !self.is_known(args[0]) => &args[..1],
            (Op::Ite, args) if self.truth(args[0]) => &args[1..2],
            (Op::Ite, args) => &args[2..],
            (_, args) => args,
        };
        let before = self.pending.len();
        for &arg in needed {
            if !self.is_known(arg) {
                self.pending.push(arg);
            }
        }
        self.pending.len() > before
    }

    #[inline]
    fn is_beyond_fractions(&self, terms: &TermStore, term: Term) -> bool {
        let is_irrational = |arg: &Term| self.cache[arg.index()].1.is_irrational();
        match terms.op(term) {
            Op::Math(_) => true,
            Op::Ite => false,
            _ => self.has_irrational && terms.args(term).iter().any(is_irrational),
        }
    }

    /// The value of a node that reads or gives an irrational number, or else a guess.
    #[cold]
    fn combine_reals(
        &mut self,
        terms: &TermStore,
        valuation: &impl Valuation,
        term: Term,
    ) -> Value {
        let args: Vec<Real> = terms.args(term).iter().map(|&arg| self.read(arg).real()).collect();
        let numbers: Vec<Real> = terms.numbers(term).iter().cloned().map(Real::from).collect();
        let number = |number: Real| Value::from(number.compacted());
        let certain = match terms.op(term) {
            Op::Sum => {
                let add = |sum: Real, (arg, factor): (&Real, &Real)| &sum + &(arg * factor);
                Some(number(args.iter().zip(&numbers).fold(numbers[args.len()].clone(), add)))
            }
            Op::Compare(relation) => {
                args[0].compare(&numbers[0]).map(|order| Value::Bool(relation.admits(order)))
            }
            Op::Floor => args[0].floor().map(Value::Number),
            Op::Product => Some(number(&args[0] * &args[1])),
            Op::Quotient => args[1].reciprocal().map(|inverse| number(&args[0] * &inverse)),
            Op::Math(function) => args[0].apply(function).map(number),
            // Tables are searched by form, so one number in two forms could get two results.
            _ => None,
        };
        self.is_uncertain |= certain.is_none();
        certain.unwrap_or_else(|| self.combine(terms, valuation, term))
    }

    /// The value of a node, taking each argument for a fraction.
    #[inline]
    fn combine(&self, terms: &TermStore, valuation: &impl Valuation, term: Term) -> Value {
        let args = terms.args(term);
        let default = || Value::default_of(terms.sort(term));
        let operand = |position: usize| self.number(args[position]);
        match terms.op(term) {
            Op::True => Value::Bool(true),
            Op::Constant => Value::Number(terms.numbers(term)[0].clone()),
            Op::Variable(_) => valuation.variable(term.positive()).unwrap_or_else(default),
            Op::And => Value::Bool(args.iter().all(|&arg| self.truth(arg))),
            Op::Xor => Value::Bool(self.truth(args[0]) != self.truth(args[1])),
            Op::Ite => self.read(if self.truth(args[0]) { args[1] } else { args[2] }),
            Op::Sum => {
                let numbers = terms.numbers(term);
                let mut total = numbers[args.len()].clone();
                for (&arg, coefficient) in args.iter().zip(numbers) {
                    total.add_product(coefficient, self.number(arg));
                }
                Value::Number(total)
            }
            Op::Compare(relation) => {
                Value::Bool(relation.holds(operand(0), &terms.numbers(term)[0]))
            }
            Op::Floor => Value::Number(operand(0).floor()),
            Op::Product => Value::Number(operand(0) * operand(1)),
            Op::Quotient if terms.sort(term) == Sort::Int => {
                Value::Number(operand(0).div_euclid(operand(1)))
            }
            Op::Quotient => Value::Number(operand(0) / operand(1)),
            Op::Math(function) => {
                Real::from(operand(0).clone()).apply(function).map_or_else(default, Value::from)
            }
            Op::Equal => {
                Value::Bool(self.cache[args[0].index()].1 == self.cache[args[1].index()].1)
            }
            Op::Float(op) => {
                let operands = [0, 1, 2].map(|position| operand(position.min(args.len() - 1)));
                op.evaluate(terms.sort(args[0]), &operands[..args.len()])
            }
            Op::Array(op) => {
                let values: Vec<Value> = args.iter().map(|&arg| self.read(arg)).collect();
                terms.evaluate_array(op, term, &values)
            }
            Op::Bits(op) => {
                let word = |arg: Term| (self.number(arg), terms.width(arg));
                op.evaluate(word(args[0]), word(args[args.len() - 1]))
            }
            Op::Apply(function) => {
                let point: Vec<Value> = args.iter().map(|&arg| self.read(arg)).collect();
                valuation.application(function, &point).unwrap_or_else(default)
            }
        }
    }
}
