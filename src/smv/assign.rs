//! `ASSIGN`: each assignment says that a variable is the assigned value, or one of the set.
//!
//! Where there are processes, one of them moves at each transition. A variable with a `next`
//! assignment keeps its value unless a process that assigns it moves.
//!
//! An assignment never removes a run. Where its value is outside the variable's type, the variable
//! takes any value, and a specification is added which says that this never happens.

use std::collections::BTreeMap;

use super::ast::ExprId;
use super::evaluate::{Evaluation, Frame};
use super::names::Entity;
use super::values::Value;
use super::{Claim, Constraint, Domain, Specification, Variable, When};
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::source::Span;
use crate::term::{Sort, Term};

/// The variable that holds in initial states only.
const INITIAL: &str = "_initial_";

#[derive(Default)]
pub struct Assignments {
    assigned: Set<(usize, When)>,
    /// The variables that no process may assign a next value.
    frozen: Set<usize>,
    /// By variable: each process that assigns its next value, with that value.
    moves: BTreeMap<usize, Vec<(usize, Value, Span)>>,
    escapes: Vec<Escape>,
    /// By value of a variable, and by whether the step is the first: what it is computed from.
    sources: Map<(Term, bool), (Vec<Term>, Span)>,
}

/// An assignment's value is outside the type of its variable where `condition` holds.
struct Escape {
    when: When,
    position: usize,
    condition: Term,
    span: Span,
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
        self.constrain(evaluation, when, position, &assigned, span)
    }

    pub fn finish(mut self, evaluation: &mut Evaluation) -> Fallible<()> {
        for (position, moves) in std::mem::take(&mut self.moves) {
            let (mut value, span) = (evaluation.variable_value(position), moves[0].2);
            for (process, assigned, span) in moves {
                value = match evaluation.is_running(process) {
                    Term::TRUE => assigned,
                    is_running => evaluation.merge(is_running, assigned, value, span)?,
                };
            }
            self.constrain(evaluation, When::Transition, position, &value, span)?;
        }
        self.refuse_cycles(evaluation)?;
        self.escapes.iter().for_each(|escape| add_range_check(evaluation, escape));
        Ok(())
    }

    fn constrain(
        &mut self,
        evaluation: &mut Evaluation,
        when: When,
        position: usize,
        value: &Value,
        span: Span,
    ) -> Fallible<()> {
        let Variable { name, domain, now, next, .. } = evaluation.model.variables[position].clone();
        let frame = if when == When::Transition { Frame::Next } else { Frame::Now };
        let own = evaluation.in_frame(frame, |this| this.variable_value(position));
        let Some(is_assigned) = own.is_in(value, evaluation.terms()) else {
            let found = value.description();
            return refuse(
                span,
                format!("`{name}` has the type `{domain}`, but is assigned {found} of another"),
            );
        };
        let terms = evaluation.terms();
        let read = terms.variables_of(value.terms());
        if when != When::Transition {
            self.sources.insert((now, true), (read.clone(), span));
        }
        if when != When::Initially {
            self.sources
                .insert((if frame == Frame::Next { next } else { now }, false), (read, span));
        }
        let condition = value.escapes(&domain, terms);
        let holds = terms.or(condition, is_assigned);
        let can_escape = evaluation.is_possible(condition)?;
        let encoded = value.encoded(&domain, evaluation.terms()).filter(|_| !can_escape);
        let defines = encoded.map(|term| (position, term));
        evaluation.model.constraints.push(Constraint { when, holds, defines, span });
        self.escapes.extend(can_escape.then_some(Escape { when, position, condition, span }));
        Ok(())
    }

    /// Refuses assignments that compute a value from itself within one step.
    fn refuse_cycles(&self, evaluation: &Evaluation) -> Fallible<()> {
        let variables = &evaluation.model.variables;
        let owners: Map<Term, &Variable> =
            variables.iter().flat_map(|own| [(own.now, own), (own.next, own)]).collect();
        for is_first in [true, false] {
            let needs = |own: &Variable| -> (Vec<Term>, Span) {
                if let Some((read, span)) = self.sources.get(&(own.now, is_first)) {
                    return (read.clone(), *span);
                }
                let Some((read, span)) = self.sources.get(&(own.next, is_first)) else {
                    return (Vec::new(), own.span);
                };
                let ahead = read.iter().filter(|&term| owners[term].next == *term);
                (ahead.map(|term| owners[term].now).collect(), *span)
            };
            let (mut entered, mut left) = (Set::default(), Set::default());
            let mut pending: Vec<Term> = variables.iter().map(|own| own.now).collect();
            while let Some(&term) = pending.last() {
                if !entered.insert(term) {
                    left.extend(pending.pop());
                    continue;
                }
                let (read, span) = needs(owners[&term]);
                if read.iter().any(|other| entered.contains(other) && !left.contains(other)) {
                    let name = &owners[&term].name;
                    return refuse(span, format!("`{name}` is assigned in terms of itself"));
                }
                pending.extend(read.into_iter().filter(|other| !entered.contains(other)));
            }
        }
        Ok(())
    }
}

fn add_range_check(evaluation: &mut Evaluation, escape: &Escape) {
    let Escape { when, position, condition, span } = *escape;
    let Variable { name, domain, next, .. } = evaluation.model.variables[position].clone();
    let (assigned, applies) = match when {
        When::Initially => (format!("init({name})"), is_initial(evaluation, span)),
        When::Always => (name, Term::TRUE),
        // Mentioning a next value makes the claim one about transitions.
        When::Transition => (format!("next({name})"), domain.contains(evaluation.terms(), next)),
    };
    let claim = Claim::Invariant(evaluation.terms().implies(applies, !condition));
    let (text, instance) = (format!("{assigned} in {domain}"), String::new());
    evaluation.model.specifications.push(Specification { name: None, text, instance, claim, span });
}

fn is_initial(evaluation: &mut Evaluation, span: Span) -> Term {
    if let Some(variable) = evaluation.model.variable(INITIAL) {
        return variable.now;
    }
    let (position, now) =
        (evaluation.model.variables.len(), evaluation.terms().variable(Sort::Bool));
    evaluation.model.add_variable(INITIAL.to_owned(), Domain::Boolean, now, span);
    let next = evaluation.model.variables[position].next;
    for (when, holds) in [(When::Initially, now), (When::Transition, !next)] {
        evaluation.model.constraints.push(Constraint { when, holds, defines: None, span });
    }
    now
}
