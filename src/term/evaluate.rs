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

/// A value, and the epoch in which it was computed.
#[derive(Clone)]
struct Cached {
    epoch: u64,
    value: Value,
}

/// A node, and the position of the first of its arguments that may still lack a value.
#[derive(Clone, Copy)]
struct Visit {
    term: Term,
    position: usize,
}

/// Evaluates terms under one valuation at a time, remembering the value of each subterm that it
/// needs: not a branch that is not taken, nor the conjuncts after a false one.
#[derive(Default)]
pub struct Evaluator {
    /// By node.
    cache: Vec<Cached>,
    /// Entries are current if their epoch is this plus one, so that a new table holds none.
    epoch: u64,
    /// The nodes that wait for an argument, each above its user.
    pending: Vec<Visit>,
    /// Whether a current value is irrational; until then, no argument needs a look.
    has_irrational: bool,
    is_uncertain: bool,
    computed: u64,
}

impl Evaluator {
    /// Forgets all values; call it whenever the valuation changes.
    pub fn reset(&mut self) {
        self.epoch += 1;
        self.has_irrational = false;
        self.is_uncertain = false;
        self.computed = 0;
    }

    /// The number of nodes whose values have been computed since the last reset.
    pub(crate) fn computed(&self) -> u64 {
        self.computed
    }

    /// Whether a value since the last reset is only a guess, because the enclosure of an
    /// irrational number did not decide it.
    pub fn is_uncertain(&self) -> bool {
        self.is_uncertain
    }

    /// Fixes the value of any node until the next reset, whatever the valuation says.
    #[inline]
    pub fn assign(&mut self, variable: Term, value: Value) {
        self.reserve(variable);
        self.has_irrational |= value.is_irrational();
        self.cache[variable.index()] = Cached { epoch: self.epoch + 1, value };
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
            self.cache.resize(term.index() + 1, Cached { epoch: 0, value: Value::Bool(false) });
        }
    }

    #[inline]
    fn is_known(&self, term: Term) -> bool {
        self.cache[term.index()].epoch > self.epoch
    }

    #[inline]
    fn truth(&self, term: Term) -> bool {
        self.cache[term.index()].value.is_true() != term.is_negated()
    }

    #[inline]
    fn number(&self, term: Term) -> &Rational {
        self.cache[term.index()].value.number()
    }

    #[inline]
    fn read(&self, term: Term) -> Value {
        match &self.cache[term.index()].value {
            Value::Bool(truth) => Value::Bool(*truth != term.is_negated()),
            number => number.clone(),
        }
    }

    #[inline]
    fn compute(&mut self, terms: &TermStore, valuation: &impl Valuation, root: Term) {
        // Arguments are older than their users, so this makes room for all of them.
        self.reserve(root);
        if !self.is_known(root) {
            self.descend(terms, valuation, root);
        }
    }

    fn descend(&mut self, terms: &TermStore, valuation: &impl Valuation, root: Term) {
        let mut visit = Visit { term: root, position: 0 };
        loop {
            let term = visit.term;
            let args = terms.args(term);
            if let Some(position) = self.missing_argument(terms.op(term), args, visit.position) {
                self.pending.push(Visit { term, position });
                visit = Visit { term: args[position], position: 0 };
                continue;
            }
            let value = match self.is_beyond_fractions(terms, term) {
                true => self.combine_reals(terms, valuation, term),
                false => self.combine(terms, valuation, term),
            };
            self.has_irrational |= value.is_irrational();
            self.computed += 1;
            self.cache[term.index()] = Cached { epoch: self.epoch + 1, value };
            let Some(user) = self.pending.pop() else { return };
            visit = user;
        }
    }

    /// The position of an argument that `op` needs and that has no value. None before `start` is.
    #[inline]
    fn missing_argument(&self, op: Op, args: &[Term], start: usize) -> Option<usize> {
        let is_missing = |&position: &usize| !self.is_known(args[position]);
        match op {
            Op::Ite if is_missing(&0) => Some(0),
            Op::Ite => Some(if self.truth(args[0]) { 1 } else { 2 }).filter(is_missing),
            Op::And => (start..args.len())
                .find(|at| is_missing(at) || !self.truth(args[*at]))
                .filter(is_missing),
            _ => (start..args.len()).find(is_missing),
        }
    }

    #[inline]
    fn is_beyond_fractions(&self, terms: &TermStore, term: Term) -> bool {
        let is_irrational = |arg: &Term| self.cache[arg.index()].value.is_irrational();
        match terms.op(term) {
            Op::Math(_) => true,
            // These may have arguments without a current value.
            Op::Ite | Op::And => false,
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
                Value::Bool(self.cache[args[0].index()].value == self.cache[args[1].index()].value)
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
