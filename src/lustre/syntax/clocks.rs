//! Infers the clocks that lustrec leaves unwritten: an output or a local variable that declares none
//! is on the clock of its equation.
//!
//! This only proposes. Each clock is then checked as if it had been written, and a program whose
//! variables are all on the clocks that they declare is left as it is.

use super::ast::{
    Ast, Call, Expr, ExprId, ExprKind, Selector, Signature, Statement, Target, Unary,
};
use super::names::Symbol;
use crate::collections::{Map, Set};
use crate::guard::{Fallible, Guard};

impl Signature {
    pub fn has_clocks(&self) -> bool {
        self.inputs.iter().chain(&self.outputs).any(|parameter| parameter.clock.is_some())
    }
}

impl Ast {
    /// The operands of an expression that are on its own clock.
    pub fn synchronous_operands(&self, id: ExprId) -> Vec<ExprId> {
        match &self.exprs[id].kind {
            ExprKind::Unary(Unary::Current, _) => Vec::new(),
            &(ExprKind::Unary(_, first)
            | ExprKind::Merge(first, _)
            | ExprKind::Match(first, _)
            | ExprKind::Tester(_, first)
            | ExprKind::Access(first, Selector::Field(_) | Selector::Slice { .. })
            | ExprKind::Extract { word: first, .. }
            | ExprKind::Ascription(first, _)
            | ExprKind::Cast(_, first)) => vec![first],
            &(ExprKind::Binary(_, a, b)
            | ExprKind::Access(a, Selector::Index(b))
            | ExprKind::Delay { value: a, initial: b, .. }) => vec![a, b],
            ExprKind::Update(whole, path, value) => {
                let indices = path.iter().filter_map(|selector| match *selector {
                    Selector::Index(index) => Some(index),
                    _ => None,
                });
                [*whole, *value].into_iter().chain(indices).collect()
            }
            ExprKind::Map(entries) => {
                entries.iter().flat_map(|&(key, value)| [key, value]).collect()
            }
            &ExprKind::If { condition, then, otherwise, .. } => vec![condition, then, otherwise],
            ExprKind::List(items)
            | ExprKind::Tuple(items)
            | ExprKind::Braces(items)
            | ExprKind::AtMostOne(items)
            | ExprKind::Array(items) => items.clone(),
            ExprKind::Record(_, fields) => fields.iter().map(|&(_, value)| value).collect(),
            ExprKind::Call(call) => call.arguments.clone(),
            _ => Vec::new(),
        }
    }

    /// The names that the condition of a clock mentions.
    pub fn names_in(&self, condition: ExprId) -> Vec<Symbol> {
        let (mut names, mut pending) = (Vec::new(), vec![condition]);
        while let Some(id) = pending.pop() {
            match self.exprs[id].kind {
                ExprKind::Name(name) => names.push(name),
                ExprKind::When(sampled, condition) => pending.extend([sampled, condition]),
                _ => pending.extend(self.synchronous_operands(id)),
            }
        }
        names
    }

    pub(super) fn infer_clocks(&mut self, guard: &Guard) -> Fallible<()> {
        let positions = self.nodes.iter().map(|node| node.name.symbol).zip(0..).collect();
        let mut inference = Inference { ast: self, guard, positions, clocks: Map::default() };
        // A variable gets a clock at most once, so this ends.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for node in 0..inference.ast.nodes.len() {
                has_changed |= inference.node(node)?;
            }
        }
        Ok(())
    }
}

struct Inference<'a> {
    ast: &'a mut Ast,
    guard: &'a Guard<'a>,
    /// Of the nodes, by name.
    positions: Map<Symbol, usize>,
    /// The condition of each variable of the current node that is known to be on a sub-clock.
    clocks: Map<Symbol, ExprId>,
}

impl Inference<'_> {
    /// One pass over a node's equations. It says whether a variable got a clock.
    fn node(&mut self, position: usize) -> Fallible<bool> {
        let node = &self.ast.nodes[position];
        let Some(body) = &node.body else { return Ok(false) };
        let variables =
            node.signature.inputs.iter().chain(&node.signature.outputs).chain(&body.locals);
        self.clocks = variables.filter_map(|v| Some((v.name.symbol, v.clock?))).collect();
        let locals: Set<Symbol> = body.locals.iter().map(|local| local.name.symbol).collect();
        let mut equations = Vec::new();
        for statement in &self.ast.blocks[body.statements] {
            if let Statement::Equation(equation) = statement {
                let names = equation.targets.iter().map(|Target { name, .. }| name.symbol);
                equations.push((Vec::from_iter(names), equation.value));
            }
        }
        for (targets, value) in equations {
            for (position, &target) in targets.iter().enumerate() {
                if !self.clocks.contains_key(&target)
                    && let Some(clock) = self.clock_of_target(value, position, &targets)?
                    // Callers must be able to name the clock of an output.
                    && (locals.contains(&target)
                        || self.ast.names_in(clock).iter().all(|name| !locals.contains(name)))
                {
                    self.clocks.insert(target, clock);
                }
            }
        }
        let node = &mut self.ast.nodes[position];
        let locals = node.body.iter_mut().flat_map(|body| &mut body.locals);
        let mut has_changed = false;
        for variable in
            node.signature.outputs.iter_mut().chain(locals).filter(|v| v.clock.is_none())
        {
            variable.clock = self.clocks.get(&variable.name.symbol).copied();
            has_changed |= variable.clock.is_some();
        }
        Ok(has_changed)
    }

    fn clock_of_target(
        &mut self,
        value: ExprId,
        position: usize,
        targets: &[Symbol],
    ) -> Fallible<Option<ExprId>> {
        match &self.ast.exprs[value].kind {
            ExprKind::List(items) if items.len() == targets.len() => self.clock(items[position]),
            ExprKind::Call(_) => self.output_clock(value, position, targets),
            _ => self.clock(value),
        }
    }

    /// The condition of the sub-clock that an expression is known to be on.
    fn clock(&mut self, id: ExprId) -> Fallible<Option<ExprId>> {
        self.guard.descend(self.ast.exprs[id].span)?;
        match self.ast.exprs[id].kind {
            ExprKind::Name(name) => Ok(self.clocks.get(&name).copied()),
            ExprKind::When(_, condition) => Ok(Some(condition)),
            ExprKind::Unary(Unary::Current, sampled) => match self.clock(sampled)? {
                Some(condition) => self.clock(condition),
                None => Ok(None),
            },
            ExprKind::Call(_) => self.output_clock(id, 0, &[]),
            _ => self.first_clock(self.ast.synchronous_operands(id)),
        }
    }

    fn first_clock(&mut self, operands: Vec<ExprId>) -> Fallible<Option<ExprId>> {
        operands.into_iter().find_map(|operand| self.clock(operand).transpose()).transpose()
    }

    /// The clock of one output of the call `id`, whose outputs go to `targets`.
    fn output_clock(
        &mut self,
        id: ExprId,
        output: usize,
        targets: &[Symbol],
    ) -> Fallible<Option<ExprId>> {
        let Expr { kind: ExprKind::Call(call), span } = &self.ast.exprs[id] else {
            unreachable!("only a call has outputs")
        };
        let Call { callee, arguments, .. } = &**call;
        let signature = self.positions.get(&callee.symbol).map(|&at| &self.ast.nodes[at].signature);
        let Some(signature) = signature.filter(|signature| signature.has_clocks()) else {
            return self.first_clock(arguments.clone());
        };
        let inputs = signature.inputs.iter().zip(arguments.iter().copied());
        let Some(condition) = signature.outputs.get(output).and_then(|output| output.clock) else {
            let on_base = inputs.filter(|(input, _)| input.clock.is_none());
            return self.first_clock(on_base.map(|(_, argument)| argument).collect());
        };
        let mut actual: Map<Symbol, ExprId> =
            inputs.map(|(v, given)| (v.name.symbol, given)).collect();
        let outputs: Vec<Symbol> = signature.outputs.iter().map(|v| v.name.symbol).collect();
        let span = *span;
        for (output, &target) in outputs.into_iter().zip(targets) {
            actual.insert(output, self.ast.exprs.add(Expr { kind: ExprKind::Name(target), span }));
        }
        self.substituted(condition, &actual)
    }

    /// A callee's `condition`, in the caller's words.
    fn substituted(
        &mut self,
        condition: ExprId,
        actual: &Map<Symbol, ExprId>,
    ) -> Fallible<Option<ExprId>> {
        let span = self.ast.exprs[condition].span;
        self.guard.descend(span)?;
        let kind = match self.ast.exprs[condition].kind {
            ExprKind::Name(name) => return Ok(actual.get(&name).copied()),
            ExprKind::Unary(op, a) => self.substituted(a, actual)?.map(|a| ExprKind::Unary(op, a)),
            ExprKind::Binary(op, a, value) => {
                self.substituted(a, actual)?.map(|a| ExprKind::Binary(op, a, value))
            }
            _ => None,
        };
        Ok(kind.map(|kind| self.ast.exprs.add(Expr { kind, span })))
    }
}
