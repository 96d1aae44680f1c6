//! A model whose assignments and constraints can be removed by flags, for cores and cut sets.
//!
//! A variable without its assignment takes any value of its type. What is written once stands for
//! all instances of its module.

use std::collections::BTreeMap;

use super::{Model, Specification};
use crate::problem::{Constraint, Op, Problem, Role, When};
use crate::source::Span;
use crate::term::Sort;

/// An assignment, or else an `INIT`, `INVAR` or `TRANS`.
pub struct Switch {
    pub is_assignment: bool,
    /// What is assigned, or the text of the constraint.
    pub name: String,
    pub span: Span,
    /// The variable, constant on any run, that is true if it is removed.
    pub flag: usize,
}

impl Model {
    /// The problem of `specifications`, with a switch for each part that `is_removable`, which is
    /// asked whether it is an assignment. The switches are in source order.
    pub fn with_switches(
        &self,
        specifications: &[Specification],
        is_removable: impl Fn(bool) -> bool,
    ) -> (Problem, Vec<Switch>) {
        let mut problem = self.with_types();
        problem.goals = specifications.iter().map(Specification::goal).collect();
        let assignments = self.assignments.iter().map(|own| Constraint {
            when: own.when,
            holds: own.holds_alone,
            span: own.span,
        });
        let parts = assignments
            .map(|own| (own, true))
            .chain(self.constraints.iter().map(|&own| (own, false)));
        let mut switches: BTreeMap<Span, Switch> = BTreeMap::new();
        for (Constraint { when, mut holds, span }, is_assignment) in parts {
            let graph = &mut problem.graph;
            if is_removable(is_assignment) {
                let switch = switches.entry(span).or_insert_with(|| {
                    let flag = graph.declare(
                        format!("removed {}", graph.variables.len()),
                        Sort::Bool,
                        Role::State,
                    );
                    graph.variables[flag].next = Some(graph.make(Op::Variable(flag), &[]));
                    let text =
                        self.sources.slice(span).split_whitespace().collect::<Vec<_>>().join(" ");
                    let name = match (is_assignment, when) {
                        (true, When::Initially) => format!("init({text})"),
                        (true, When::Step) => format!("next({text})"),
                        _ => text,
                    };
                    Switch { is_assignment, name, span, flag }
                });
                // Its next value is the same, and needs no memory in a step constraint.
                let value = if when == When::Step { Op::Next } else { Op::Variable };
                let is_removed = graph.make(value(switch.flag), &[]);
                holds = graph.make(Op::Or, &[is_removed, holds]);
            }
            problem.require(when, holds, span);
        }
        (problem, switches.into_values().collect())
    }
}
