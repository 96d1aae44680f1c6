//! Formulas for monitors, whose windows are not spelt out, and which may use `prev` and `sqrt`.
//!
//! `prev(e)` is the value of `e` at the last step; at the first, its own. A condition that uses it
//! is one on the transition from the last step, so it needs no memory of its own.

use super::ast::{self, ExprId, Function, Op, Operator};
use super::evaluate::{Evaluation, Frame};
use super::temporal::FARTHEST;
use super::{Logic, Model};
use crate::budget::Budget;
use crate::collections::Set;
use crate::guard::{Fallible, refuse};
use crate::ltl::{Binary, Core, Interval, Part, Timed, Unary, Window};
use crate::problem::Expr;
use crate::source::Span;
use crate::term::Term;

/// A formula, whose atoms may mention next values.
pub struct TimedFormula {
    pub formula: Timed,
    pub atoms: Vec<Term>,
    pub span: Span,
}

struct Making {
    formula: Timed,
    conditions: Vec<Expr>,
    /// The expressions that have a `prev` in them.
    looks_back: Set<ExprId>,
}

/// `window`, if it is short enough for each of its steps to take a latch.
pub fn spelt_out(window: Interval, span: Span) -> Fallible<Window> {
    match window.far.filter(|&far| far <= FARTHEST.into()) {
        Some(far) => Ok(Window { near: window.near as u32, far: far as u32 }),
        None => refuse(
            span,
            "expected a number of steps, at most 10,000; only a monitor's requirement looks farther",
        ),
    }
}

impl Model {
    /// Whether the formula `root` has what only [`Model::timed`] reads.
    pub(super) fn needs_monitor(&self, root: ExprId) -> bool {
        let mut pending = vec![root];
        while let Some(expr) = pending.pop().map(|id| &self.syntax[id]) {
            match expr.op {
                Op::Call(Function::Previous | Function::SquareRoot) => return true,
                Op::Prefix(_, Some(window)) | Op::Infix(_, Some(window))
                    if spelt_out(window, expr.span).is_err() =>
                {
                    return true;
                }
                _ => pending.extend(&expr.args),
            }
        }
        false
    }

    /// Reads a formula. With `declares`, each unknown name becomes a free variable.
    pub fn timed(
        &mut self,
        source: (&str, &str),
        declares: bool,
        budget: &Budget,
    ) -> Fallible<TimedFormula> {
        let first = self.syntax.len();
        self.with_expression(source, Logic::Ltl, budget, |evaluation, id| {
            if declares {
                evaluation.declare_free_variables(id)?;
            }
            evaluation.has_root = evaluation.model.calling(Function::SquareRoot, first);
            let looks_back = evaluation.model.calling(Function::Previous, first);
            let mut making =
                Making { formula: Timed::default(), conditions: Vec::new(), looks_back };
            making.formula.whole = evaluation.part(id, &mut making)?;
            let atoms = evaluation.model.terms(&making.conditions, evaluation.guard.budget)?;
            Ok(TimedFormula { formula: making.formula, atoms, span: evaluation.span(id) })
        })
    }

    /// The expressions from `first` on that call `function`, at any depth.
    fn calling(&self, function: Function, first: ExprId) -> Set<ExprId> {
        let mut found = Set::default();
        for (id, expr) in self.syntax.iter().enumerate().skip(first) {
            let is_call = matches!(expr.op, Op::Call(own) if own == function);
            if is_call || expr.args.iter().any(|arg| found.contains(arg)) {
                found.insert(id);
            }
        }
        found
    }
}

impl Making {
    fn atom(&mut self, condition: Expr) -> Part {
        self.conditions.push(condition);
        self.formula.add(Core::Atom(self.conditions.len() - 1))
    }
}

impl Evaluation<'_> {
    fn part(&mut self, id: ExprId, into: &mut Making) -> Fallible<Part> {
        use Operator::*;
        let ast::Expr { op, args, is_temporal, span } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        if !is_temporal && !into.looks_back.contains(&id) {
            let condition = self.truth(id, "")?;
            return Ok(into.atom(condition));
        } else if !is_temporal {
            return self.looking_back(id, into);
        }
        let (operator, window) = match op {
            Op::Not => return Ok(!self.part(args[0], into)?),
            Op::Call(Function::Next) => {
                let operand = self.part(args[0], into)?;
                return Ok(into.formula.unary(Unary::Next, None, operand));
            }
            Op::Prefix(operator, window) => {
                let operand = self.part(args[0], into)?;
                return Ok(into.formula.unary(operator, window, operand));
            }
            Op::Infix(operator, window) => (operator, window),
            Op::Binary(And) => (Binary::And, None),
            Op::Binary(Or) => (Binary::Or, None),
            Op::Binary(Implies) => (Binary::Implies, None),
            Op::Binary(Xor | Unequal | Iff | Equal) => (Binary::Xor, None),
            _ => return refuse(span, "a temporal operator can only be under Boolean connectives"),
        };
        let a = self.part(args[0], into)?;
        let b = self.part(args[1], into)?;
        Ok(into
            .formula
            .binary(operator, window, a, b)
            .negated_if(matches!(op, Op::Binary(Iff | Equal))))
    }

    /// A condition that has a `prev` in it.
    fn looking_back(&mut self, id: ExprId, into: &mut Making) -> Fallible<Part> {
        self.previous = Some(Frame::Now);
        let initially = self.truth(id, "")?;
        if self.model.build.graph.looks_ahead(initially) {
            return refuse(
                self.span(id),
                "one condition cannot have both `prev` and `next`; `X` can take the place of `next`",
            );
        }
        let later = self.in_frame(Frame::Next, |this| this.truth(id, ""))?;
        self.previous = None;
        let [initially, later] = [initially, later].map(|condition| into.atom(condition));
        let formula = &mut into.formula;
        let is_later = formula.add(Core::Previous(1, Part::TRUE));
        let at_first = formula.add(Core::And(!is_later, initially));
        let afterwards = formula.add(Core::Previous(1, later));
        Ok(formula.or(at_first, afterwards))
    }

    /// Runs `task` for the operand of the `prev` at `span`.
    pub fn at_last_step<T>(
        &mut self,
        span: Span,
        task: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        let Some(frame) = self.previous.take() else {
            return refuse(span, "`prev` can only be in a monitor's formula, and cannot be nested");
        };
        let result = self.in_frame(frame, task);
        self.previous = Some(frame);
        result
    }
}
