//! From a flat model to a transition system.
//!
//! A step of the system is a state of the model. Each variable is an input, and a latch holds its
//! previous value, so a transition constraint speaks of the latches and inputs of the later step.
//! For the engines, an assigned variable is replaced by its definition, unless that is circular.

use super::{Constraint, Model, When};
use crate::collections::{Map, Set};
use crate::ltl::{Formula, Node, Unary};
use crate::source::Span;
use crate::system::{self, Latch, System};
use crate::term::{Substitution, Term};

/// What a system is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Finite runs. An expression with next values is about the transition into a step.
    Safety,
    /// Fair runs.
    Liveness,
    /// Fair runs, in which every variable is the input that it is in the model's own terms.
    Monitoring,
}

pub struct Lowered {
    pub system: System,
    /// The value of each of the model's variables.
    pub values: Vec<Term>,
    /// The latches that hold their previous values. Only those that matter are in the system.
    pub previous: Vec<Term>,
    pub fairness: Vec<Term>,
    /// The expressions that were asked for.
    pub expressions: Vec<Term>,
}

struct Lowering<'a> {
    model: &'a Model,
    out: Lowered,
    purpose: Purpose,
    /// For terms about one step, and for terms about the transition into it.
    at_step: Substitution,
    into_step: Substitution,
    next_values: Set<Term>,
}

impl Model {
    pub fn lower(&self, purpose: Purpose, expressions: &[Term]) -> Lowered {
        let mut system = self.base.clone();
        let previous =
            self.variables.iter().map(|v| system.terms.variable(v.domain.sort())).collect();
        let values = self.variables.iter().map(|variable| variable.now).collect();
        let out =
            Lowered { system, values, previous, fairness: Vec::new(), expressions: Vec::new() };
        let next_values = self.variables.iter().map(|variable| variable.next).collect();
        let (at_step, into_step) = Default::default();
        let mut lowering = Lowering { model: self, out, purpose, at_step, into_step, next_values };
        lowering.add_behaviour();
        if purpose != Purpose::Safety {
            lowering.add_fairness();
        }
        lowering.out.expressions =
            expressions.iter().map(|&term| lowering.expression(term)).collect();
        lowering.finish()
    }
}

impl Lowering<'_> {
    fn require(&mut self, holds: Term, origin: Span) {
        if holds != Term::TRUE {
            self.out.system.constraints.push(system::Constraint { holds, origin });
        }
    }

    fn term(&mut self, when: When, term: Term) -> Term {
        let frame = if when == When::Transition { &mut self.into_step } else { &mut self.at_step };
        frame.apply(&mut self.out.system.terms, term)
    }

    fn add_behaviour(&mut self) {
        let model = self.model;
        for (variable, &previous) in model.variables.iter().zip(&self.out.previous) {
            self.into_step.bind(variable.now, previous);
        }
        let inlined = self.bind_variables();
        for (position, variable) in model.variables.iter().enumerate() {
            let is_typed =
                variable.domain.contains(&mut self.out.system.terms, self.out.values[position]);
            self.require(is_typed, variable.span);
        }
        for &Constraint { when, holds, defines, span } in &model.constraints {
            if defines.is_none_or(|(position, _)| !inlined.contains(&position)) {
                let (holds, first) = (self.term(when, holds), self.out.system.first);
                let is_excused = match when {
                    When::Initially => !first,
                    When::Always => Term::FALSE,
                    When::Transition => first,
                };
                let holds = self.out.system.terms.or(is_excused, holds);
                self.require(holds, span);
            }
        }
    }

    /// Gives each variable its value, and returns those whose definitions are part of it.
    fn bind_variables(&mut self) -> Set<usize> {
        let (model, count) = (self.model, self.model.variables.len());
        let mut definitions: Vec<Vec<(When, Term)>> = vec![Vec::new(); count];
        for constraint in model.constraints.iter().filter(|_| self.purpose != Purpose::Monitoring) {
            if let Some((position, term)) = constraint.defines {
                definitions[position].push((constraint.when, term));
            }
        }
        let positions = model.variables.iter().zip(0..);
        let owner: Map<Term, usize> =
            positions.flat_map(|(v, at)| [(v.now, at), (v.next, at)]).collect();
        let (mut users, mut waiting) = (vec![Vec::new(); count], vec![0; count]);
        for (position, own) in definitions.iter().enumerate() {
            for &(when, term) in own {
                for used in model.base.terms.variables_of([term]) {
                    if when != When::Transition || self.next_values.contains(&used) {
                        users[owner[&used]].push(position);
                        waiting[position] += 1;
                    }
                }
            }
        }
        let mut ready: Vec<usize> = (0..count).rev().filter(|&at| waiting[at] == 0).collect();
        let (mut inlined, given): (Set<usize>, Set<Term>) =
            (Set::default(), model.base.inputs.iter().copied().collect());
        while let Some(position) = ready.pop() {
            self.bind(position, &definitions[position], &given);
            inlined.extend((!definitions[position].is_empty()).then_some(position));
            for &user in &users[position] {
                waiting[user] -= 1;
                ready.extend((waiting[user] == 0).then_some(user));
            }
        }
        for position in (0..count).filter(|&at| waiting[at] > 0) {
            self.bind(position, &[], &given);
        }
        inlined
    }

    /// Where its `definitions` leave a variable open, it is an input; perhaps a `given` one.
    fn bind(&mut self, position: usize, definitions: &[(When, Term)], given: &Set<Term>) {
        let variable = &self.model.variables[position];
        let (mut initially, mut later) = (None, None);
        for &(when, term) in definitions {
            let value = Some(self.term(when, term));
            initially = if when == When::Transition { initially } else { value };
            later = if when == When::Initially { later } else { value };
        }
        let (system, free) = (&mut self.out.system, variable.now);
        if (initially.is_none() || later.is_none()) && !given.contains(&free) {
            system.inputs.push(free);
        }
        let value =
            system.terms.ite(system.first, initially.unwrap_or(free), later.unwrap_or(free));
        self.at_step.bind(variable.now, value);
        self.into_step.bind(variable.next, value);
        self.out.values[position] = value;
    }

    fn add_fairness(&mut self) {
        let model = self.model;
        self.out.fairness =
            model.fairness.iter().map(|&term| self.term(When::Always, term)).collect();
        for assumed in &model.assumed {
            let atoms: Vec<Term> =
                assumed.atoms.iter().map(|&atom| self.expression(atom)).collect();
            let system = &mut self.out.system;
            let (truth, conditions) = assumed.formula.add_tableau(system, &atoms, assumed.span);
            let holds = system.terms.implies(system.first, truth);
            self.out.fairness.extend(conditions);
            self.require(holds, assumed.span);
        }
    }

    fn expression(&mut self, term: Term) -> Term {
        if !self.model.base.terms.variables_of([term]).iter().any(|v| self.next_values.contains(v))
        {
            return self.term(When::Always, term);
        }
        let (arrived, system) = (self.term(When::Transition, term), &mut self.out.system);
        if self.purpose == Purpose::Safety {
            return system.terms.or(system.first, arrived);
        }
        let mut ahead = Formula::default();
        let atom = ahead.push(Node::Atom(0));
        ahead.push(Node::Unary(Unary::Next, atom));
        ahead.add_tableau(system, &[arrived], Span::default()).0
    }

    /// Adds the latches that something reads.
    fn finish(mut self) -> Lowered {
        let Lowered { system, values, previous, fairness, expressions } = &self.out;
        let roots = system.roots().chain(values.iter().chain(fairness).chain(expressions).copied());
        let read: Set<Term> = system.terms.variables_of(roots).into_iter().collect();
        let latches = previous.iter().zip(values).map(|(&state, &next)| Latch { state, next });
        for (latch, variable) in latches.collect::<Vec<_>>().into_iter().zip(&self.model.variables)
        {
            if read.contains(&latch.state) {
                self.out.system.latches.push(latch);
                // This is implied from the second step on, and spares the engines finding it.
                let is_typed = variable.domain.contains(&mut self.out.system.terms, latch.state);
                self.require(is_typed, variable.span);
            }
        }
        self.out
    }
}
