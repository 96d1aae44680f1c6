//! From expressions to terms.
//!
//! An expression may have no value: no branch of a `case` applies, an index is outside its array,
//! or a divisor is zero. Each such *fault* is recorded with its condition, and the input is refused
//! unless the solver shows that the condition cannot hold.

use super::ast::{Expr, ExprId, Function, Op, Operator};
use super::values::{Scalar, Value, choose_number};
use super::{Model, Variable};
use crate::budget::Stop;
use crate::collections::Set;
use crate::diagnostic::{Diagnostic, Severity};
use crate::guard::{Fallible, Guard, refuse};
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::term::{Sort, Term, TermStore};

/// The work that may go into excluding one fault.
const FAULT_WORK: u64 = 200_000_000;

/// Which value of a variable its name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    Now,
    Next,
}

impl Frame {
    pub fn of(self, variable: &Variable) -> Term {
        if self == Frame::Now { variable.now } else { variable.next }
    }
}

/// What evaluating an expression shows besides its value.
#[derive(Clone, Default)]
pub struct Effects {
    /// Conditions, each with what is to be said if it can hold.
    pub faults: Vec<(Term, Diagnostic)>,
    /// Whether a next value is mentioned.
    pub looks_ahead: bool,
}

pub type Evaluated = (Value, Effects);

pub struct Evaluation<'a> {
    pub model: &'a mut Model,
    pub guard: &'a Guard<'a>,
    pub frame: Frame,
    pub effects: Effects,
    /// The conditions under which the expression at hand matters.
    context: Vec<Term>,
    /// The definitions and arguments that are being evaluated.
    entered: Set<String>,
}

impl<'a> Evaluation<'a> {
    pub fn new(model: &'a mut Model, guard: &'a Guard<'a>) -> Self {
        let (effects, context, entered) = Default::default();
        Evaluation { model, guard, frame: Frame::Now, effects, context, entered }
    }

    pub fn terms(&mut self) -> &mut TermStore {
        &mut self.model.base.terms
    }

    pub fn fault(&mut self, condition: Term, span: Span, message: &str) {
        self.record(condition, Diagnostic::error(span, message));
    }

    pub fn record(&mut self, condition: Term, diagnostic: Diagnostic) {
        if condition != Term::FALSE {
            let condition =
                self.model.base.terms.all(self.context.iter().copied().chain([condition]));
            self.effects.faults.push((condition, diagnostic));
        }
    }

    /// Refuses the input, or warns, if a recorded fault can occur.
    pub fn exclude_faults(&mut self) -> Fallible<()> {
        let (faults, budget) = (std::mem::take(&mut self.effects.faults), self.guard.budget);
        if faults.is_empty() {
            return Ok(());
        }
        let Model { base, variables, granted, warnings, .. } = self.model;
        let (terms, mut solver) = (&mut base.terms, Solver::new());
        for Variable { domain, now, next, .. } in variables {
            for value in [*now, *next] {
                let is_typed = domain.contains(terms, value);
                solver.assert(terms, is_typed, budget)?;
            }
        }
        granted.iter().try_for_each(|&fact| solver.assert(terms, fact, budget))?;
        for (condition, mut diagnostic) in faults {
            match budget.limited(FAULT_WORK, || solver.check(terms, &[condition], budget)) {
                Ok(Some(Answer::Unsat)) => continue,
                Ok(Some(_)) => {}
                Ok(None) | Err(Stop::Incomplete(_)) => {
                    diagnostic.message += ", as far as can be shown"
                }
                Err(stop) => return Err(stop.into()),
            }
            if diagnostic.severity == Severity::Error {
                return Err(diagnostic.into());
            }
            warnings.extend((!warnings.contains(&diagnostic)).then_some(diagnostic));
        }
        Ok(())
    }

    /// Whether `condition` may hold for some values of the variables' types.
    pub fn is_possible(&mut self, condition: Term) -> Fallible<bool> {
        if condition == Term::FALSE {
            return Ok(false);
        }
        let (Model { base, variables, .. }, budget) = (&mut *self.model, self.guard.budget);
        let (mentioned, mut given) = (base.terms.variables_of([condition]), vec![condition]);
        for Variable { domain, now, next, .. } in variables {
            for value in [*now, *next].into_iter().filter(|v| mentioned.binary_search(v).is_ok()) {
                given.push(domain.contains(&mut base.terms, value));
            }
        }
        match budget.limited(FAULT_WORK, || Solver::new().check(&mut base.terms, &given, budget)) {
            Ok(answer) => Ok(answer != Some(Answer::Unsat)),
            Err(Stop::Incomplete(_)) => Ok(true),
            Err(stop) => Err(stop.into()),
        }
    }

    /// Runs `task` for an expression that matters only where `condition` holds.
    pub fn under<T>(&mut self, condition: Term, task: impl FnOnce(&mut Self) -> T) -> T {
        self.context.push(condition);
        let result = task(self);
        self.context.pop();
        result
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
        let variable = &self.model.variables[position];
        Value::of(&mut self.model.base.terms, &variable.domain, self.frame.of(variable))
    }

    /// The value of the definition `name`, which is worked out once.
    pub fn definition(&mut self, name: &str, body: ExprId, scope: &str) -> Fallible<Value> {
        let key = (name.to_owned(), self.frame);
        if !self.model.definitions.contains_key(&key) {
            let outer = (std::mem::take(&mut self.effects), std::mem::take(&mut self.context));
            let value =
                self.entering(name, self.model.syntax[body].span, |e| e.value(body, scope))?;
            let mut effects = std::mem::replace(&mut self.effects, outer.0);
            self.context = outer.1;
            // One entry for each place, however many ways lead there.
            effects.faults.sort_by_key(|fault| fault.1.span);
            effects.faults.dedup_by(|later, kept| {
                let is_same = later.1 == kept.1;
                if is_same {
                    kept.0 = self.model.base.terms.or(kept.0, later.0);
                }
                is_same
            });
            self.model.definitions.insert(key.clone(), (value, effects));
        }
        let (value, effects) = self.model.definitions[&key].clone();
        self.effects.looks_ahead |= effects.looks_ahead;
        effects.faults.into_iter().for_each(|(condition, fault)| self.record(condition, fault));
        Ok(value)
    }

    fn mismatch<T>(&self, id: ExprId, wanted: &str, found: &Value) -> Fallible<T> {
        refuse(
            self.model.syntax[id].span,
            format!("expected {wanted}, found {}", found.description()),
        )
    }

    pub fn truth(&mut self, id: ExprId, scope: &str) -> Fallible<Term> {
        let value = self.value(id, scope)?;
        value.truth(self.terms()).map_or_else(|| self.mismatch(id, "a Boolean", &value), Ok)
    }

    fn number(&mut self, id: ExprId, scope: &str) -> Fallible<Term> {
        let value = self.value(id, scope)?;
        value.number().map_or_else(|| self.mismatch(id, "a number", &value), Ok)
    }

    pub fn integer(&mut self, id: ExprId, scope: &str) -> Fallible<Term> {
        let number = self.number(id, scope)?;
        match self.terms().sort(number) {
            Sort::Int => Ok(number),
            _ => refuse(self.model.syntax[id].span, "expected an integer, found a real"),
        }
    }

    pub fn merge(&mut self, condition: Term, a: Value, b: Value, span: Span) -> Fallible<Value> {
        self.guard.budget.spend((a.options.len() * b.options.len()) as u64)?;
        let merged = a.or_else(condition, b, self.terms());
        merged.map_or_else(|| refuse(span, "only some of these alternatives are Boolean"), Ok)
    }

    pub fn value(&mut self, id: ExprId, scope: &str) -> Fallible<Value> {
        let Expr { op, args, span, .. } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        let scalar = match op {
            Op::Truth(truth) => Scalar::Truth(truth.into()),
            Op::Number(number, sort) => Scalar::Number(self.terms().number(sort, number)),
            Op::Name(_) | Op::Field(_) | Op::Index => return self.path_value(id, scope),
            Op::Call(Function::Next) if self.frame == Frame::Next => {
                return refuse(span, "`next` cannot be nested");
            }
            Op::Call(Function::Next) => {
                self.effects.looks_ahead = true;
                return self.in_frame(Frame::Next, |this| this.value(args[0], scope));
            }
            Op::Call(function) => self.call(function, &args, scope)?,
            Op::Set | Op::Binary(Operator::Union) => {
                let mut options = Vec::new();
                for arg in args {
                    options.extend(self.value(arg, scope)?.options);
                }
                return Ok(Value { options, is_set: true });
            }
            Op::Case => return self.case(&args, span, scope),
            Op::Not => Scalar::Truth(!self.truth(args[0], scope)?),
            Op::Minus => {
                let number = self.number(args[0], scope)?;
                Scalar::Number(self.terms().negate(number))
            }
            Op::Binary(operator) => self.binary(operator, (args[0], args[1]), span, scope)?,
            Op::Prefix(..) | Op::Infix(..) => {
                return refuse(span, "a temporal operator can only be under Boolean connectives");
            }
        };
        Ok(scalar.into())
    }

    fn case(&mut self, args: &[ExprId], span: Span, scope: &str) -> Fallible<Value> {
        let (mut none_yet, mut branches) = (Term::TRUE, Vec::new());
        for branch in args.chunks_exact(2) {
            let condition = self.under(none_yet, |this| this.truth(branch[0], scope))?;
            let is_taken = self.terms().and(none_yet, condition);
            branches.push((condition, self.under(is_taken, |this| this.value(branch[1], scope))?));
            none_yet = self.terms().and(none_yet, !condition);
        }
        self.fault(none_yet, span, "the conditions of this `case` are not exhaustive");
        let Some((_, last)) = branches.pop() else { return refuse(span, "this `case` is empty") };
        branches
            .into_iter()
            .try_rfold(last, |rest, (condition, value)| self.merge(condition, value, rest, span))
    }

    fn call(&mut self, function: Function, args: &[ExprId], scope: &str) -> Fallible<Scalar> {
        let (zero, one) = (self.terms().integer(0), self.terms().integer(1));
        let mut numbers = Vec::new();
        for &arg in args {
            numbers.push(match function {
                Function::Count | Function::ToInteger | Function::ToBoolean => {
                    let value = self.value(arg, scope)?;
                    match (value.truth(self.terms()), value.number()) {
                        (Some(truth), _) => self.terms().ite(truth, one, zero),
                        (_, Some(number)) if function != Function::Count => number,
                        _ => return self.mismatch(arg, "a Boolean", &value),
                    }
                }
                _ => self.number(arg, scope)?,
            });
        }
        let terms = self.terms();
        Ok(Scalar::Number(match (function, &numbers[..]) {
            (Function::ToBoolean, &[a]) => return Ok(Scalar::Truth(!terms.equal(a, zero))),
            (Function::ToInteger | Function::Floor, &[a]) => terms.floor(a),
            (Function::Absolute, &[a]) => {
                let (is_negative, opposite) = (terms.less(a, zero), terms.negate(a));
                choose_number(terms, is_negative, opposite, a)
            }
            (Function::Minimum | Function::Maximum, &[a, b]) => {
                let takes_first = terms.at_most(a, b).negated_if(function == Function::Maximum);
                choose_number(terms, takes_first, a, b)
            }
            _ => terms.add_all(&numbers),
        }))
    }

    fn binary(
        &mut self,
        operator: Operator,
        (left, right): (ExprId, ExprId),
        span: Span,
        scope: &str,
    ) -> Fallible<Scalar> {
        use Operator::*;
        Ok(Scalar::Truth(match operator {
            And | Or | Implies => {
                // The right side matters only where the left one has not decided.
                let is_open = self.truth(left, scope)?.negated_if(operator == Or);
                let b = self.under(is_open, |this| this.truth(right, scope))?;
                let terms = self.terms();
                if operator == And { terms.and(is_open, b) } else { terms.implies(is_open, b) }
            }
            Iff | Xor => {
                let (a, b) = (self.truth(left, scope)?, self.truth(right, scope)?);
                self.terms().xor(a, b).negated_if(operator == Iff)
            }
            Equal | Unequal | In => {
                let (a, b) = (self.value(left, scope)?, self.value(right, scope)?);
                self.guard.budget.spend((a.options.len() * b.options.len()) as u64)?;
                let found = a.is_in(&b, self.terms()).filter(|_| operator == In || !b.is_set);
                let Some(is_same) = found else {
                    let (a, b) = (a.description(), b.description());
                    return refuse(span, format!("{a} cannot be compared with {b}"));
                };
                is_same.negated_if(operator == Unequal)
            }
            Less | AtMost | Greater | AtLeast => {
                let (a, b) = (self.number(left, scope)?, self.number(right, scope)?);
                match operator {
                    Less | AtLeast => self.terms().less(a, b).negated_if(operator == AtLeast),
                    _ => self.terms().at_most(a, b).negated_if(operator == Greater),
                }
            }
            Range => {
                return Ok(Scalar::Between(
                    self.integer(left, scope)?,
                    self.integer(right, scope)?,
                ));
            }
            _ => return self.arithmetic(operator, (left, right), scope).map(Scalar::Number),
        }))
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        (left, right): (ExprId, ExprId),
        scope: &str,
    ) -> Fallible<Term> {
        let operand = if operator == Operator::Modulo { Self::integer } else { Self::number };
        let (a, b) = (operand(self, left, scope)?, operand(self, right, scope)?);
        let zero = self.terms().integer(0);
        if matches!(operator, Operator::Divide | Operator::Modulo) {
            let is_zero = self.terms().equal(b, zero);
            self.fault(is_zero, self.model.syntax[right].span, "this divisor can be zero");
        }
        let terms = self.terms();
        let on_magnitudes = match operator {
            Operator::Add => return Ok(terms.add(a, b)),
            Operator::Subtract => return Ok(terms.subtract(a, b)),
            Operator::Multiply => return Ok(terms.multiply(a, b)),
            _ if terms.common_sort([a, b]) == Sort::Real => return Ok(terms.divide(a, b)),
            Operator::Divide => TermStore::divide,
            _ => TermStore::modulo,
        };
        // As in C, the quotient is rounded towards zero.
        let (is_negative, opposite) = (terms.less(a, zero), terms.negate(a));
        let (direct, mirrored) = (on_magnitudes(terms, a, b), on_magnitudes(terms, opposite, b));
        let mirrored = terms.negate(mirrored);
        Ok(terms.ite(is_negative, mirrored, direct))
    }
}
