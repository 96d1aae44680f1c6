//! Values, models, and the evaluation of terms under them.
//!
//! This is the definition of what a term means. Solver models are tested against it.

use super::{Function, Op, Rational, Sort, Term, TermStore};
use crate::collections::Map;

/// The value of a term.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// A number, the unsigned value of a word, or the index of an element of an opaque sort.
    Number(Rational),
}

impl Value {
    /// False or zero: the value of whatever a model leaves open.
    pub fn default_of(sort: Sort) -> Value {
        if sort == Sort::Bool { Value::Bool(false) } else { Value::Number(Rational::ZERO) }
    }

    /// Whether this is the truth value true.
    #[inline]
    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// The number; truth values count as 0 and 1.
    #[inline]
    pub fn number(&self) -> &Rational {
        static ZERO: Rational = Rational::ZERO;
        static ONE: Rational = Rational::ONE;
        match self {
            Value::Number(number) => number,
            Value::Bool(true) => &ONE,
            Value::Bool(false) => &ZERO,
        }
    }
}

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
}

impl Evaluator {
    /// Forgets all values; call it whenever the valuation changes.
    pub fn reset(&mut self) {
        self.epoch += 1;
    }

    /// Fixes the value of a variable until the next reset, whatever the valuation says.
    pub fn assign(&mut self, variable: Term, value: Value) {
        self.reserve(variable);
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
                let value = self.combine(terms, valuation, term);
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
            Op::Equal => Value::Bool(operand(0) == operand(1)),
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
