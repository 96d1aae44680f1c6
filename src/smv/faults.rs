//! What evaluating an expression shows besides its value.
//!
//! An expression may have no value: no branch of a `case` applies, an index is outside its array,
//! or a divisor is zero. Each such *fault* is recorded with its condition, and the input is refused
//! unless the solver shows that the condition cannot hold.

use super::evaluate::{Evaluation, Frame};
use crate::budget::Stop;
use crate::diagnostic::{Diagnostic, Severity};
use crate::guard::{Fallible, refuse};
use crate::problem::Expr;
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::term::Term;

/// The work that may go into excluding one fault.
const FAULT_WORK: u64 = 200_000_000;

#[derive(Clone)]
pub struct Fault {
    condition: Expr,
    /// What is to be said if the condition can hold.
    diagnostic: Diagnostic,
}

/// What an expression mentions.
#[derive(Clone, Copy, Default)]
pub struct Reads {
    pub next_value: bool,
    pub input: bool,
    pub next_input: bool,
}

#[derive(Clone, Default)]
pub struct Effects {
    pub faults: Vec<Fault>,
    pub reads: Reads,
}

impl Effects {
    pub fn note_variable(&mut self, is_input: bool, frame: Frame) {
        self.reads.input |= is_input;
        self.reads.next_input |= is_input && frame == Frame::Next;
    }
}

/// Whether a condition can hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Possibility {
    Excluded,
    Possible,
    Unknown,
}

impl Evaluation<'_> {
    pub fn fault(&mut self, condition: Expr, span: Span, message: &str) {
        self.record(condition, Diagnostic::error(span, message));
    }

    pub fn record(&mut self, condition: Expr, diagnostic: Diagnostic) {
        if condition != self.model.build.no {
            let condition = self.model.build.all(self.context.iter().copied().chain([condition]));
            self.effects.faults.push(Fault { condition, diagnostic });
        }
    }

    /// Runs `task` for an expression that matters only where `condition` holds.
    pub fn under<T>(&mut self, condition: Expr, task: impl FnOnce(&mut Self) -> T) -> T {
        self.context.push(condition);
        let result = task(self);
        self.context.pop();
        result
    }

    /// Runs `task` as if nothing surrounded it, and keeps its effects apart.
    pub fn apart<T>(
        &mut self,
        task: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<(T, Effects)> {
        let outer_effects = std::mem::take(&mut self.effects);
        let outer_context = std::mem::take(&mut self.context);
        let result = task(self)?;
        let mut effects = std::mem::replace(&mut self.effects, outer_effects);
        self.context = outer_context;
        // One entry for each place, however many ways lead there.
        effects.faults.sort_by_key(|fault| fault.diagnostic.span);
        effects.faults.dedup_by(|later, kept| {
            let is_same = later.diagnostic == kept.diagnostic;
            if is_same {
                kept.condition = self.model.build.any([kept.condition, later.condition]);
            }
            is_same
        });
        Ok((result, effects))
    }

    /// Adds effects that were kept apart.
    pub fn include(&mut self, Effects { faults, reads }: Effects) {
        self.effects.reads.next_value |= reads.next_value;
        self.effects.reads.input |= reads.input;
        self.effects.reads.next_input |= reads.next_input;
        faults.into_iter().for_each(|fault| self.record(fault.condition, fault.diagnostic));
    }

    /// Refuses the expression at `span` if it has mentioned a next value.
    pub fn require_present(&self, span: Span) -> Fallible<()> {
        if self.effects.reads.next_value {
            refuse(span, "`next` is not allowed here")
        } else {
            Ok(())
        }
    }

    /// Warns of what NuSMV would refuse in the statement at `span`.
    pub fn warn_of_inputs(&mut self, is_about_states: bool, span: Span) {
        let Reads { input, next_input, .. } = self.effects.reads;
        let message = match (is_about_states && input, next_input) {
            (true, _) => "NuSMV allows no input here; this restricts the input of the same step",
            (_, true) => "NuSMV allows no `next` of an input; this is the input of the next step",
            _ => return,
        };
        self.warn(Diagnostic::warning(span, message));
    }

    fn warn(&mut self, warning: Diagnostic) {
        if !self.model.warnings.contains(&warning) {
            self.model.warnings.push(warning);
        }
    }

    /// Whether each of `conditions` can hold, given the types and what is granted.
    pub fn possibilities(&mut self, conditions: &[Expr]) -> Fallible<Vec<Possibility>> {
        let (model, budget) = (&mut *self.model, self.guard.budget);
        let conditions = model.terms(conditions, budget)?;
        let mut solver = Solver::new();
        if conditions.iter().any(|&condition| condition != Term::FALSE) {
            let mut facts = model.granted.clone();
            for (position, variable) in model.variables.iter().enumerate() {
                for frame in [Frame::Now, Frame::Next] {
                    let value = frame.of(position, &mut model.build);
                    facts.push(variable.domain.contains(&mut model.build, value));
                }
            }
            for fact in model.terms(&facts, budget)? {
                solver.assert(&mut model.base.terms, fact, budget)?;
            }
        }
        let decide = |condition: Term| {
            if condition == Term::FALSE {
                return Ok(Possibility::Excluded);
            }
            match budget
                .limited(FAULT_WORK, || solver.check(&mut model.base.terms, &[condition], budget))
            {
                Ok(Some(Answer::Unsat)) => Ok(Possibility::Excluded),
                Ok(Some(_)) => Ok(Possibility::Possible),
                Ok(None) | Err(Stop::Incomplete(_)) => Ok(Possibility::Unknown),
                Err(stop) => Err(stop.into()),
            }
        };
        conditions.into_iter().map(decide).collect()
    }

    /// Refuses the input, or warns, if a recorded fault can occur.
    pub fn exclude_faults(&mut self) -> Fallible<()> {
        let faults = std::mem::take(&mut self.effects.faults);
        if faults.is_empty() {
            return Ok(());
        }
        let conditions: Vec<Expr> = faults.iter().map(|fault| fault.condition).collect();
        for (Fault { mut diagnostic, .. }, possibility) in
            faults.into_iter().zip(self.possibilities(&conditions)?)
        {
            match possibility {
                Possibility::Excluded => continue,
                Possibility::Possible => {}
                Possibility::Unknown => diagnostic.message += ", as far as can be shown",
            }
            if diagnostic.severity == Severity::Error {
                return Err(diagnostic.into());
            }
            self.warn(diagnostic);
        }
        Ok(())
    }
}
