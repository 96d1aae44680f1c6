//! `ASSIGN`: each assignment says that a variable is the assigned value, or one of the set.
//!
//! Where there are processes, one of them moves at each transition. A variable with a `next`
//! assignment keeps its value unless a process that assigns it moves.
//!
//! An assignment never removes a run. Those that compute a value from itself are refused. Where a
//! value is outside the variable's type, the variable takes any value, and a goal says that this
//! never happens.

use std::collections::BTreeMap;

use super::ast::ExprId;
use super::evaluate::{Evaluation, Frame};
use super::faults::Possibility;
use super::names::Entity;
use super::values::Value;
use super::{Model, Variable, cycles};
use crate::collections::Set;
use crate::guard::{Fallible, refuse};
use crate::problem::{Expr, When};
use crate::source::Span;

#[derive(Clone)]
pub struct Assignment {
    pub when: When,
    pub variable: usize,
    pub value: Value,
    /// That the value is outside the variable's type; false if the types and `INVAR`s exclude that.
    pub escapes: Expr,
    /// That the variable has a value which this allows.
    pub holds: Expr,
    /// The same, without taking any `INVAR` for granted.
    pub holds_alone: Expr,
    pub span: Span,
}

impl Assignment {
    /// What it assigns, as the model has it.
    pub fn subject(&self, model: &Model) -> String {
        let name = &model.variables[self.variable].name;
        match self.when {
            When::Initially => format!("init({name})"),
            When::Always => name.clone(),
            When::Step => format!("next({name})"),
        }
    }
}

/// The next value that one process gives a variable.
struct Move {
    process: usize,
    value: Value,
    span: Span,
}

#[derive(Default)]
pub struct Assignments {
    assigned: Set<(usize, When)>,
    /// The variables that no process may assign a next value.
    frozen: Set<usize>,
    moves: BTreeMap<usize, Vec<Move>>,
}

/// Where an assignment is, and which kind.
#[derive(Clone, Copy)]
pub struct Occasion {
    pub when: When,
    pub process: usize,
    pub span: Span,
}

impl Assignments {
    pub fn freeze(&mut self, evaluation: &mut Evaluation, position: usize) -> Fallible<()> {
        self.frozen.insert(position);
        let (value, span) =
            (evaluation.variable_value(position), evaluation.model.variables[position].span);
        assign(evaluation, When::Step, position, value, span)
    }

    pub fn add(
        &mut self,
        evaluation: &mut Evaluation,
        occasion: Occasion,
        [path, value]: [ExprId; 2],
        scope: &str,
    ) -> Fallible<()> {
        let name = evaluation.full_name(path, scope)?;
        let assigned = evaluation.value(value, scope)?;
        if occasion.when != When::Step {
            evaluation.require_present(evaluation.span(value))?;
        }
        evaluation.warn_of_inputs(occasion.when != When::Step, evaluation.span(value));
        self.add_named(evaluation, occasion, &name, assigned)
    }

    fn add_named(
        &mut self,
        evaluation: &mut Evaluation,
        occasion: Occasion,
        name: &str,
        value: Value,
    ) -> Fallible<()> {
        let span = occasion.span;
        evaluation.guard.descend(span)?;
        let indices = match evaluation.model.names.get(name) {
            Some(&Entity::Variable(position)) => {
                return self.add_scalar(evaluation, occasion, position, value);
            }
            Some(&Entity::Array(indices)) => indices,
            Some(_) => return refuse(span, format!("`{name}` is not a variable")),
            None => return refuse(span, format!("`{name}` is not declared")),
        };
        let length = (indices.high - indices.low + 1) as usize;
        let Some(array) = value.array().filter(|array| array.elements.len() == length) else {
            let found = value.description();
            return refuse(
                span,
                format!("`{name}` is an array of {length}, but is assigned {found}"),
            );
        };
        for (index, element) in (indices.low..).zip(&array.elements) {
            self.add_named(evaluation, occasion, &format!("{name}[{index}]"), element.clone())?;
        }
        Ok(())
    }

    fn add_scalar(
        &mut self,
        evaluation: &mut Evaluation,
        Occasion { when, process, span }: Occasion,
        position: usize,
        value: Value,
    ) -> Fallible<()> {
        let Variable { name, is_input, .. } = &evaluation.model.variables[position];
        if *is_input {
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
            When::Always => has(When::Initially) || has(When::Step),
            When::Initially => has(when),
            When::Step => {
                self.moves.get(&position).into_iter().flatten().any(|own| own.process == process)
            }
        };
        if clashes || has(When::Always) {
            return refuse(span, format!("`{name}` is assigned twice"));
        }
        self.assigned.insert((position, when));
        if when != When::Step {
            return assign(evaluation, when, position, value, span);
        }
        self.moves.entry(position).or_default().push(Move { process, value, span });
        Ok(())
    }

    pub fn finish(self, evaluation: &mut Evaluation) -> Fallible<()> {
        for (position, moves) in self.moves {
            let (mut whole, span) = (evaluation.variable_value(position), moves[0].span);
            for Move { process, value, span } in moves {
                whole = match evaluation.is_running(process) {
                    always if always == evaluation.build().yes => value,
                    is_running => evaluation.merge(is_running, value, whole, span)?,
                };
            }
            assign(evaluation, When::Step, position, whole, span)?;
        }
        cycles::refuse_any(evaluation.model)?;
        let escapes: Vec<Expr> =
            evaluation.model.assignments.iter().map(|own| own.escapes).collect();
        let possibilities = evaluation.possibilities(&escapes)?;
        let Model { assignments, build, .. } = evaluation.model;
        for (assignment, possibility) in assignments.iter_mut().zip(possibilities) {
            if possibility == Possibility::Excluded {
                assignment.escapes = build.no;
            }
            assignment.holds = build.any([assignment.escapes, assignment.holds]);
        }
        Ok(())
    }
}

fn assign(
    evaluation: &mut Evaluation,
    when: When,
    variable: usize,
    value: Value,
    span: Span,
) -> Fallible<()> {
    let frame = if when == When::Step { Frame::Next } else { Frame::Now };
    let own = evaluation.in_frame(frame, |this| this.variable_value(variable));
    let Model { variables, build, assignments, .. } = evaluation.model;
    let Variable { name, domain, .. } = &variables[variable];
    let Some((holds, escapes)) = own.is_in(&value, build).zip(value.escapes(domain, build)) else {
        let found = value.description();
        return refuse(
            span,
            format!("`{name}` has the type `{domain}`, but is assigned {found} of another"),
        );
    };
    let holds_alone = build.any([escapes, holds]);
    assignments.push(Assignment { when, variable, value, escapes, holds, holds_alone, span });
    Ok(())
}
