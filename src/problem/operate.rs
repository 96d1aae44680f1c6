//! What each operator gives on values.

use super::{Expr, Graph, Op, Run};
use crate::term::{ArrayOp, Rational, Sort, Value};

impl Graph {
    /// The value of `expr`, if it is a scalar and applies a built-in operator to constants.
    pub fn value_on_constants(&self, expr: Expr) -> Option<Value> {
        let constant = |arg: Expr| match self.op(arg) {
            Op::Constant(_, value) => Some(value),
            _ => None,
        };
        let is_open = matches!(self.op(expr), Op::Variable(_) | Op::Next(_) | Op::Apply(_));
        let is_scalar = !matches!(self.sort(expr), Sort::Array(_));
        let is_known =
            !is_open && is_scalar && self.args(expr).iter().all(|&arg| constant(arg).is_some());
        is_known.then(|| {
            self.operate(expr, |arg| constant(arg).expect("all are constant"), &Run::default())
        })
    }

    /// The value of `expr`, which is not a variable, from those of its arguments.
    pub(super) fn operate<'a>(
        &self,
        expr: Expr,
        value_of: impl Fn(Expr) -> &'a Value,
        run: &Run,
    ) -> Value {
        let (args, sort) = (self.args(expr), self.sort(expr));
        let arg = |position: usize| value_of(args[position]);
        let all = || (0..args.len()).map(arg);
        let number = |position: usize| arg(position).number();
        let on_array = |op: ArrayOp, array: Sort| {
            let shape = self.array_sorts.shape_of(array).expect("the graph is well sorted");
            self.array_sorts.evaluate(op, shape, &all().cloned().collect::<Vec<_>>())
        };
        match *self.op(expr) {
            Op::Constant(_, ref value) => value.clone(),
            Op::Variable(_) | Op::Next(_) => value_of(expr).clone(),
            Op::Apply(at) => match run.functions.get(&(at, all().cloned().collect())) {
                Some(result) => result.clone(),
                None => Value::default_of(sort),
            },
            Op::Not => Value::Bool(!arg(0).is_true()),
            Op::And => Value::Bool(all().all(Value::is_true)),
            Op::Or => Value::Bool(all().any(Value::is_true)),
            Op::Equal => Value::Bool(arg(0) == arg(1)),
            Op::If => arg(if arg(0).is_true() { 1 } else { 2 }).clone(),
            Op::Less => Value::Bool(number(0) < number(1)),
            Op::AtMost => Value::Bool(number(0) <= number(1)),
            Op::Add => Value::Number(all().fold(Rational::ZERO, |sum, own| &sum + own.number())),
            Op::Subtract => Value::Number(number(0) - number(1)),
            Op::Negate => Value::Number(-number(0)),
            Op::Multiply => Value::Number(number(0) * number(1)),
            Op::Divide if sort == Sort::Int => Value::Number(number(0).div_euclid(number(1))),
            Op::Divide => Value::Number(number(0) / number(1)),
            Op::Modulo => Value::Number(number(0).rem_euclid(number(1))),
            Op::Floor => Value::Number(number(0).floor()),
            Op::ToReal => arg(0).clone(),
            Op::Select => on_array(ArrayOp::Select, self.sort(args[0])),
            Op::Store => on_array(ArrayOp::Store, sort),
            Op::Fill(_) => on_array(ArrayOp::Fill, sort),
            Op::Bits(op) => {
                let word = |position: usize| (number(position), self.width(args[position]));
                op.evaluate(word(0), word(args.len() - 1))
            }
        }
    }
}
