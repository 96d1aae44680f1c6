//! `ASSIGN`: each assignment says that a variable is the assigned value, or one of the set.
//!
//! Where there are processes, one of them moves at each transition. A variable with a `next`
//! assignment keeps its value unless a process that assigns it moves.

use std::collections::BTreeMap;

use super::ast::ExprId;
use super::evaluate::{Evaluation, Frame};
use super::names::Entity;
use super::values::Value;
use super::{Constraint, Variable, When};
use crate::collections::Set;
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, refuse};
use crate::source::Span;
use crate::term::Term;

#[derive(Default)]
pub struct Assignments {
    assigned: Set<(usize, When)>,
    /// The variables that no process may assign a next value.
    frozen: Set<usize>,
    /// By variable: each process that assigns its next value, with that value.
    moves: BTreeMap<usize, Vec<(usize, Value, Span)>>,
}

impl Assignments {
    pub fn freeze(&mut self, evaluation: &mut Evaluation, position: usize) {
        let Variable { now, next, span, .. } = evaluation.model.variables[position];
        let (holds, defines) = (evaluation.terms().equal(now, next), Some((position, now)));
        evaluation.model.constraints.push(Constraint {
            when: When::Transition,
            holds,
            defines,
            span,
        });
        self.frozen.insert(position);
    }

    pub fn add(
        &mut self,
        evaluation: &mut Evaluation,
        when: When,
        (path, value): (ExprId, ExprId),
        scope: &str,
        process: usize,
    ) -> Fallible<()> {
        let (name, span) = (evaluation.full_name(path, scope)?, evaluation.model.syntax[path].span);
        let position = match evaluation.model.names.get(&name) {
            Some(&Entity::Variable(position)) => position,
            Some(_) => return refuse(span, format!("`{name}` is not a scalar variable")),
            None => return refuse(span, format!("`{name}` is not declared")),
        };
        if evaluation.model.variables[position].is_input {
            return refuse(span, format!("the input `{name}` cannot be assigned"));
        }
        if self.frozen.contains(&position) && when != When::Initially {
            return refuse(
                span,
                format!("`{name}` is frozen, so only `init({name})` can be assigned"),
            );
        }
        let has = |when| self.assigned.contains(&(position, when));
        let clashes = match when {
            When::Always => has(When::Initially) || has(When::Transition),
            When::Initially => has(when),
            When::Transition => {
                self.moves.get(&position).is_some_and(|moves| moves.iter().any(|m| m.0 == process))
            }
        };
        if clashes || has(When::Always) {
            return refuse(span, format!("`{name}` is assigned twice"));
        }
        self.assigned.insert((position, when));
        let assigned = evaluation.value(value, scope)?;
        if when == When::Transition {
            self.moves.entry(position).or_default().push((process, assigned, span));
            return Ok(());
        }
        evaluation.require_present(evaluation.model.syntax[value].span)?;
        constrain(evaluation, when, position, &assigned, span)
    }

    pub fn finish(self, evaluation: &mut Evaluation) -> Fallible<()> {
        for (position, moves) in self.moves {
            let (mut value, span) = (evaluation.variable_value(position), moves[0].2);
            for (process, assigned, span) in moves {
                value = match evaluation.is_running(process) {
                    Term::TRUE => assigned,
                    is_running => evaluation.merge(is_running, assigned, value, span)?,
                };
            }
            constrain(evaluation, When::Transition, position, &value, span)?;
        }
        Ok(())
    }
}

fn constrain(
    evaluation: &mut Evaluation,
    when: When,
    position: usize,
    value: &Value,
    span: Span,
) -> Fallible<()> {
    let Variable { name, domain, .. } = evaluation.model.variables[position].clone();
    let frame = if when == When::Transition { Frame::Next } else { Frame::Now };
    let own = evaluation.in_frame(frame, |this| this.variable_value(position));
    let Some(holds) = own.is_in(value, evaluation.terms()) else {
        let found = value.description();
        return refuse(
            span,
            format!("`{name}` has the type `{domain}`, but is assigned {found} of another"),
        );
    };
    let escapes = value.escapes(&domain, evaluation.terms());
    let warning = format!(
        "`{name}` may be assigned a value outside `{domain}`; no run takes a step that does so"
    );
    evaluation.record(escapes, Diagnostic::warning(span, warning));
    let defines = value.encoded(&domain, evaluation.terms()).map(|term| (position, term));
    evaluation.model.constraints.push(Constraint { when, holds, defines, span });
    Ok(())
}
