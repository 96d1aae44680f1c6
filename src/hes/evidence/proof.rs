//! A type environment as a certificate holds it, and the formulas that make it right.
//!
//! Nothing in a proof is believed. It only guides the typing rules, and gives a formula for each
//! requirement and each rank in the goals that they leave.

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use super::obligation::{
    Argument, Binding, Call, Descent, Goal, Guide, Instance, Type, TypeId, Typing, Value,
};
use crate::collections::{Map, Set};
use crate::guard::{Fallible, Guard, refuse};
use crate::hes::program::{INTEGER, NodeId, PROPOSITION, Program, RuleId, SortId};
use crate::problem::{self, Claim, Expr, Graph, Op, Problem};
use crate::source::Span;
use crate::term::Sort;

/// The most ghosts of one type.
const MOST_GHOSTS: usize = 1 << 16;

/// A position in [`Proof::formulas`].
pub type FormulaId = usize;

/// A node of a formula or of an integer term. Its operands are earlier nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Formula {
    Number(String),
    /// The value at this position of the scope.
    Value(usize),
    Apply(Operation, Vec<FormulaId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Not,
    And,
    Or,
    If,
    Equal,
    Less,
    AtMost,
    Add,
    Multiply,
    /// Euclidean.
    Divide,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub formulas: Vec<Formula>,
    pub types: Vec<Type>,
    /// By type: its requirement, over the values in its scope.
    pub requirements: Vec<FormulaId>,
    pub bindings: Vec<Binding>,
    /// By binding and level of fixpoints: terms over the values of its type, most significant first.
    /// What is missing is 0.
    pub ranks: Vec<Vec<Vec<FormulaId>>>,
    /// For each call that the typing rules meet: its binding, or none if the rule is unfolded.
    pub calls: Vec<Option<usize>>,
    /// For each ghost and each `∃` that they meet: a term over the integers bound around it.
    pub witnesses: Vec<FormulaId>,
}

fn damaged<T>() -> Fallible<T> {
    refuse(Span::default(), "a reference is missing, or a type or formula does not fit its sort")
}

/// Answers as a proof says.
struct Reader<'a> {
    proof: &'a Proof,
    calls: std::slice::Iter<'a, Option<usize>>,
    witnesses: std::slice::Iter<'a, FormulaId>,
}

impl Guide for Reader<'_> {
    fn types(&self) -> &[Type] {
        &self.proof.types
    }

    fn bindings(&self) -> &[Binding] {
        &self.proof.bindings
    }

    fn binding(
        &mut self,
        _: RuleId,
        _: NodeId,
        _: &[Value],
        _: &mut Typing,
    ) -> Fallible<Option<usize>> {
        self.calls.next().map_or_else(damaged, |&call| Ok(call))
    }

    fn ghosts(&mut self, of: TypeId, _: &[Value], typing: &mut Typing) -> Fallible<Vec<Expr>> {
        (0..self.proof.types[of].ghosts).map(|_| self.witness(typing)).collect()
    }

    fn witness(&mut self, typing: &mut Typing) -> Fallible<Expr> {
        let Some(&witness) = self.witnesses.next() else { return damaged() };
        self.proof.instantiate(witness, Sort::Int, &typing.scope, &mut typing.graph, typing.guard)
    }
}

impl Proof {
    /// A problem whose goals are all valid only if the goal of `program` holds.
    pub fn obligations(&self, program: &Program, guard: &Guard) -> Fallible<Problem> {
        self.require_sorts(program, guard)?;
        let mut reader =
            Reader { proof: self, calls: self.calls.iter(), witnesses: self.witnesses.iter() };
        let Typing { mut graph, goals, roots, .. } = Typing::of(program, &mut reader, guard)?;
        let mut meanings: Vec<Expr> = Vec::new();
        for goal in &goals {
            let parts = |parts: &[usize]| parts.iter().map(|&p| meanings[p]).collect::<Vec<_>>();
            meanings.push(match goal {
                &Goal::Fact(fact) => fact,
                Goal::All(all) => graph.make(Op::And, &parts(all)),
                Goal::Any { options, .. } => graph.make(Op::Or, &parts(options)),
                Goal::Requires(instance) => self.requirement(instance, &mut graph, guard)?,
                Goal::Assuming(instance, goal) => {
                    let assumed = self.requirement(instance, &mut graph, guard)?;
                    let excused = graph.not(assumed);
                    graph.make(Op::Or, &[excused, meanings[*goal]])
                }
                &Goal::Chosen { body, .. } => meanings[body],
                Goal::Descends(descent) => self.descends(descent, &mut graph, guard)?,
            });
        }
        let bound = self.bindings.iter().map(|binding| &program.rules[binding.rule].name);
        let names =
            ["the goal".to_owned()].into_iter().chain(bound.map(|n| format!("a type of {n}")));
        let goal = |(root, name): (&usize, String)| problem::Goal {
            name,
            instance: String::new(),
            claim: Claim::Invariant(meanings[*root]),
            is_range_check: false,
            span: Span::default(),
        };
        Ok(Problem {
            goals: roots.iter().zip(names).map(goal).collect(),
            graph,
            ..Problem::default()
        })
    }

    fn require_sorts(&self, program: &Program, guard: &Guard) -> Fallible<()> {
        if self.requirements.len() != self.types.len() || self.ranks.len() != self.bindings.len() {
            return damaged();
        }
        let mut pending: Vec<(TypeId, SortId)> = Vec::new();
        for binding in &self.bindings {
            let Some(rule) = program.rules.get(binding.rule) else { return damaged() };
            pending.push((binding.has, rule.sort));
        }
        let mut seen = Set::default();
        while let Some((has, sort)) = pending.pop() {
            let sorts = program.argument_sorts(sort);
            guard.budget.spend(1 + sorts.len() as u64)?;
            let fits = |own: &&Type| {
                own.arguments.len() == sorts.len() && own.ghosts <= MOST_GHOSTS && sort != INTEGER
            };
            let Some(own) = self.types.get(has).filter(fits) else { return damaged() };
            for (&argument, sort) in own.arguments.iter().zip(sorts) {
                match (argument, sort) {
                    (Argument::Typed(inner), _) if seen.insert((inner, sort)) => {
                        pending.push((inner, sort));
                    }
                    (Argument::Typed(_) | Argument::Ignored, _)
                    | (Argument::Integer, INTEGER)
                    | (Argument::Truth, PROPOSITION) => {}
                    _ => return damaged(),
                }
            }
        }
        Ok(())
    }

    fn requirement(&self, instance: &Instance, graph: &mut Graph, guard: &Guard) -> Fallible<Expr> {
        self.instantiate(self.requirements[instance.of], Sort::Bool, &instance.values, graph, guard)
    }

    /// Ranks are ordered lexicographically. All negative values of a term count as one, the least.
    fn descends(&self, descent: &Descent, graph: &mut Graph, guard: &Guard) -> Fallible<Expr> {
        let zero = graph.number(Sort::Int, 0.into());
        let mut rest = graph.truth(!descent.is_strict);
        for level in (0..=descent.level).rev() {
            let terms =
                |call: &Call| self.ranks[call.binding].get(level).map_or(&[][..], |own| own);
            for position in (0..terms(&descent.from).len().max(terms(&descent.to).len())).rev() {
                let mut value = |call: &Call| match terms(call).get(position) {
                    Some(&term) => self.instantiate(term, Sort::Int, &call.values, graph, guard),
                    None => Ok(zero),
                };
                let before = value(&descent.from)?;
                let after = value(&descent.to)?;
                let is_bounded = graph.make(Op::AtMost, &[zero, before]);
                let is_less = graph.make(Op::Less, &[after, before]);
                let falls = graph.make(Op::And, &[is_bounded, is_less]);
                let is_least = graph.make(Op::Less, &[after, zero]);
                let is_at_most = graph.make(Op::AtMost, &[after, before]);
                let stays = graph.make(Op::Or, &[is_least, is_at_most]);
                let falls_later = graph.make(Op::And, &[stays, rest]);
                rest = graph.make(Op::Or, &[falls, falls_later]);
            }
        }
        Ok(rest)
    }

    /// The formula at `root`, which must be of this `sort`, about these `values`.
    fn instantiate(
        &self,
        root: FormulaId,
        sort: Sort,
        values: &[Expr],
        graph: &mut Graph,
        guard: &Guard,
    ) -> Fallible<Expr> {
        let expr = self.node(root, values, &mut Map::default(), graph, guard)?;
        if graph.sort(expr) == sort { Ok(expr) } else { damaged() }
    }

    fn node(
        &self,
        node: FormulaId,
        values: &[Expr],
        known: &mut Map<FormulaId, Expr>,
        graph: &mut Graph,
        guard: &Guard,
    ) -> Fallible<Expr> {
        guard.descend(Span::default())?;
        if let Some(&expr) = known.get(&node) {
            return Ok(expr);
        }
        let expr = match self.formulas.get(node) {
            Some(Formula::Number(text)) => {
                text.parse::<BigInt>().ok().map(|number| graph.number(Sort::Int, number.into()))
            }
            Some(&Formula::Value(position)) => values.get(position).copied(),
            Some(Formula::Apply(operation, operands)) if operands.iter().all(|&own| own < node) => {
                let operand = |&own: &FormulaId| self.node(own, values, known, graph, guard);
                let operands = operands.iter().map(operand).collect::<Fallible<Vec<Expr>>>()?;
                graph.checked(operation.op(), &operands)
            }
            _ => None,
        };
        let Some(expr) = expr else { return damaged() };
        known.insert(node, expr);
        Ok(expr)
    }
}

impl Operation {
    fn op(self) -> Op {
        match self {
            Operation::Not => Op::Not,
            Operation::And => Op::And,
            Operation::Or => Op::Or,
            Operation::If => Op::If,
            Operation::Equal => Op::Equal,
            Operation::Less => Op::Less,
            Operation::AtMost => Op::AtMost,
            Operation::Add => Op::Add,
            Operation::Multiply => Op::Multiply,
            Operation::Divide => Op::Divide,
        }
    }
}
