//! From syntax to typed values over the problem's graph.

use std::sync::Arc;

use super::Model;
use super::ast::{self, ExprId, Function, Op, Operator};
use super::build::Builder;
use super::faults::Effects;
use super::roots::MISPLACED_ROOT;
use super::values::{Array, Guarded, Indices, Member, Value, Word};
use crate::collections::Set;
use crate::guard::{Fallible, Guard, refuse};
use crate::problem::{self, Expr};
use crate::source::Span;
use crate::term::Sort;

/// The most integers of a range that is on the left of `in`.
const LONGEST_LISTED_RANGE: u64 = 100_000;

/// Which value of a variable its name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    Now,
    Next,
}

impl Frame {
    pub fn of(self, variable: usize, build: &mut Builder) -> Expr {
        let op = if self == Frame::Now { problem::Op::Variable } else { problem::Op::Next };
        build.graph.make(op(variable), &[])
    }
}

pub struct Evaluation<'a> {
    pub model: &'a mut Model,
    pub guard: &'a Guard<'a>,
    pub frame: Frame,
    pub effects: Effects,
    /// The conditions under which the expression at hand matters.
    pub context: Vec<Expr>,
    /// Where `prev` is allowed: the frame of its operand.
    pub previous: Option<Frame>,
    /// Where `sqrt` is allowed: the expressions that have one in them.
    pub has_root: Set<ExprId>,
    /// The definitions and arguments that are being evaluated.
    entered: Set<String>,
}

impl<'a> Evaluation<'a> {
    pub fn new(model: &'a mut Model, guard: &'a Guard<'a>) -> Self {
        let (effects, context, previous, has_root, entered) = Default::default();
        Evaluation {
            model,
            guard,
            frame: Frame::Now,
            effects,
            context,
            previous,
            has_root,
            entered,
        }
    }

    pub fn build(&mut self) -> &mut Builder {
        &mut self.model.build
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.model.syntax[id].span
    }

    pub fn single(&self, member: Member) -> Value {
        Value::new(member, &self.model.build)
    }

    pub fn in_frame<T>(&mut self, frame: Frame, task: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = task(self);
        self.frame = outer;
        result
    }

    /// Runs `task` for the meaning of `name`, unless that is already under way.
    pub fn entering<T>(
        &mut self,
        name: &str,
        span: Span,
        task: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        if !self.entered.insert(name.to_owned()) {
            return refuse(span, format!("`{name}` is defined in terms of itself"));
        }
        let result = task(self);
        self.entered.remove(name);
        result
    }

    pub fn variable_value(&mut self, position: usize) -> Value {
        let Model { variables, build, .. } = self.model;
        self.effects.note_variable(variables[position].is_input, self.frame);
        let expr = self.frame.of(position, build);
        Value::of(build, &variables[position].domain, expr)
    }

    /// The value of the definition `name`, which is worked out once.
    pub fn definition(&mut self, name: &str, body: ExprId, scope: &str) -> Fallible<Value> {
        let key = (name.to_owned(), self.frame);
        if !self.model.definitions.contains_key(&key) {
            let span = self.span(body);
            let evaluated =
                self.apart(|this| this.entering(name, span, |this| this.value(body, scope)))?;
            self.model.definitions.insert(key.clone(), evaluated);
        }
        let (value, effects) = self.model.definitions[&key].clone();
        self.include(effects);
        Ok(value)
    }

    pub fn mismatch<T>(&self, id: ExprId, wanted: &str, found: &Value) -> Fallible<T> {
        refuse(self.span(id), format!("expected {wanted}, found {}", found.description()))
    }

    pub fn as_truth(&mut self, id: ExprId, value: &Value) -> Fallible<Expr> {
        value.truth(self.build()).map_or_else(|| self.mismatch(id, "a Boolean", value), Ok)
    }

    pub fn as_number(&self, id: ExprId, value: &Value) -> Fallible<Expr> {
        value.number().map_or_else(|| self.mismatch(id, "a number", value), Ok)
    }

    pub fn as_integer(&self, id: ExprId, value: &Value) -> Fallible<Expr> {
        let number = self.as_number(id, value)?;
        match self.model.build.graph.sort(number) {
            Sort::Int => Ok(number),
            _ => refuse(self.span(id), "expected an integer, found a real"),
        }
    }

    pub fn truth(&mut self, id: ExprId, scope: &str) -> Fallible<Expr> {
        let value = self.value(id, scope)?;
        self.as_truth(id, &value)
    }

    pub fn integer(&mut self, id: ExprId, scope: &str) -> Fallible<Expr> {
        let value = self.value(id, scope)?;
        self.as_integer(id, &value)
    }

    pub fn as_constant(&self, expr: Expr, span: Span) -> Fallible<i64> {
        let value = self.model.build.constant(expr).and_then(|value| value.to_i64());
        match value.filter(|value| value.unsigned_abs() < 1 << 62) {
            Some(value) => Ok(value),
            None => refuse(span, "expected an integer constant below 2^62"),
        }
    }

    pub fn constant(&mut self, id: ExprId, scope: &str) -> Fallible<i64> {
        let integer = self.integer(id, scope)?;
        self.as_constant(integer, self.span(id))
    }

    pub fn merge(&mut self, condition: Expr, a: Value, b: Value, span: Span) -> Fallible<Value> {
        self.guard.budget.spend(a.size() * b.members.len() as u64)?;
        let merged = a.or_else(condition, b, self.build());
        merged.map_or_else(|| refuse(span, "these alternatives are not all of one type"), Ok)
    }

    pub fn value(&mut self, id: ExprId, scope: &str) -> Fallible<Value> {
        let ast::Expr { op, args, span, .. } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        let member = match op {
            Op::Truth(truth) => Member::Truth(self.build().truth(truth)),
            Op::Number(number, sort) => Member::Number(self.build().graph.number(sort, number)),
            Op::Word { value, width, is_signed } => {
                let bits = self.build().graph.number(Sort::BitVec(width), value);
                Member::Word(Word { bits, width, is_signed })
            }
            Op::Index if !self.model.is_path(id) => {
                return self.array_call(Function::Read, &args, scope);
            }
            Op::Name(_) | Op::Field(_) | Op::Index => return self.path_value(id, scope),
            Op::Call(Function::Next) if self.frame == Frame::Next => {
                return refuse(span, "`next` cannot be nested");
            }
            Op::Call(Function::Next) => {
                self.effects.reads.next_value = true;
                return self.in_frame(Frame::Next, |this| this.value(args[0], scope));
            }
            Op::Call(Function::Previous) => {
                return self.at_last_step(span, |this| this.value(args[0], scope));
            }
            Op::Call(Function::SquareRoot) => return refuse(span, MISPLACED_ROOT),
            Op::Binary(operator) if operator.is_comparison() && self.has_root.contains(&id) => {
                Member::Truth(self.root_comparison(operator, &args, scope)?)
            }
            Op::Call(
                function @ (Function::Read
                | Function::Write
                | Function::FillLike
                | Function::FillWords),
            ) => return self.array_call(function, &args, scope),
            Op::Call(function) => self.call(function, &args, scope)?,
            Op::Slice => Member::Word(self.slice(&args, scope)?),
            Op::Array => self.array_constant(&args, span, scope)?,
            Op::Set | Op::Binary(Operator::Union) => return self.set(&args, span, scope),
            Op::Case => return self.case(&args, span, scope),
            Op::Not | Op::Minus => self.unary(matches!(op, Op::Not), args[0], scope)?,
            Op::Binary(operator) => self.binary(operator, [args[0], args[1]], span, scope)?,
            Op::Prefix(..) | Op::Infix(..) | Op::Quantified { .. } => {
                return refuse(span, "a temporal operator can only be under Boolean connectives");
            }
        };
        Ok(self.single(member))
    }

    fn array_constant(&mut self, args: &[ExprId], span: Span, scope: &str) -> Fallible<Member> {
        let elements: Vec<Value> =
            args.iter().map(|&arg| self.value(arg, scope)).collect::<Fallible<_>>()?;
        let members = elements.iter().flat_map(|element| element.members.clone()).collect();
        if Value::set(members, self.build()).is_none() {
            return refuse(span, "the elements of this array are not all of one type");
        }
        let indices = Indices { low: 0, high: args.len() as i64 - 1, width: None };
        Ok(Member::Array(Arc::new(Array { indices: Some(indices), elements })))
    }

    fn set(&mut self, args: &[ExprId], span: Span, scope: &str) -> Fallible<Value> {
        let mut members = Vec::new();
        for &arg in args {
            members.extend(self.value(arg, scope)?.members);
        }
        self.guard.budget.spend(members.len() as u64)?;
        let set = Value::set(members, self.build());
        set.map_or_else(|| refuse(span, "the members of this set are not all of one type"), Ok)
    }

    fn case(&mut self, args: &[ExprId], span: Span, scope: &str) -> Fallible<Value> {
        let (mut none_yet, mut branches) = (self.build().yes, Vec::new());
        for branch in args.chunks_exact(2) {
            let condition = self.under(none_yet, |this| this.truth(branch[0], scope))?;
            let is_taken = self.build().all([none_yet, condition]);
            branches.push((condition, self.under(is_taken, |this| this.value(branch[1], scope))?));
            none_yet = self.build().without(none_yet, condition);
        }
        self.fault(none_yet, span, "the conditions of this `case` are not exhaustive");
        let Some((_, last)) = branches.pop() else { return refuse(span, "this `case` is empty") };
        branches
            .into_iter()
            .try_rfold(last, |rest, (condition, value)| self.merge(condition, value, rest, span))
    }

    /// That `a` is `b`, or with `is_inclusion`, that all of `a` are in `b`.
    pub fn comparison(
        &mut self,
        a: &Value,
        b: &Value,
        is_inclusion: bool,
        span: Span,
    ) -> Fallible<Expr> {
        let misfit = || {
            refuse(span, format!("{} cannot be compared with {}", a.description(), b.description()))
        };
        self.guard.budget.spend(a.size() + b.size())?;
        if (a.is_set || b.is_set) && !is_inclusion {
            return misfit();
        }
        if !a.is_set {
            return a.is_in(b, self.build()).map_or_else(misfit, Ok);
        }
        let mut each = Vec::new();
        for Guarded { guard, member } in &a.members {
            let singles = match *member {
                Member::Between(low, high) => {
                    let [low, high] = [self.as_constant(low, span)?, self.as_constant(high, span)?];
                    if high.abs_diff(low) > LONGEST_LISTED_RANGE {
                        return refuse(
                            span,
                            "a range before `in` can have at most 100,000 members",
                        );
                    }
                    (low..=high).map(|own| Member::Number(self.build().integer(own))).collect()
                }
                _ => vec![member.clone()],
            };
            for single in singles {
                let is_in = self.comparison(&self.single(single), b, true, span)?;
                each.push(self.build().implies(*guard, is_in));
            }
        }
        Ok(self.build().all(each))
    }
}
