//! Which nodes are analysed, and in which order. The others are built only for their errors.

use std::cmp::Reverse;

use super::nodes::View;
use super::{Elaborator, Goal};
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::guard::{Failure, Fallible, refuse};
use crate::lustre::program::NodeId;
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{self, Statement};

impl Elaborator<'_> {
    /// The main nodes: those asked for, else those marked, else as the dialect has it.
    fn main_nodes(&self) -> Fallible<Vec<Symbol>> {
        let nodes = &self.ast.nodes;
        let requested = |name: &String| {
            let found = self.ast.names.find(name).filter(|s| self.globals.nodes.contains_key(s));
            found.ok_or_else(|| Diagnostic::unplaced(format!("there is no node `{name}`")).into())
        };
        let those = |test: &dyn Fn(&ast::Node) -> bool| -> Vec<Symbol> {
            nodes.iter().filter(|node| test(node)).map(|node| node.name.symbol).collect()
        };
        if !self.rules.main.is_empty() {
            self.rules.main.iter().map(requested).collect()
        } else if nodes.iter().any(|node| node.is_main) {
            Ok(those(&|node| node.is_main))
        } else if self.is_jkind() {
            // Included files are read after the main one, which has the node that is meant.
            let bodies = nodes.iter().filter(|node| node.body.is_some());
            let last = bodies.max_by_key(|node| Reverse(node.name.span.file));
            Ok(Vec::from_iter(last.map(|node| node.name.symbol)))
        } else {
            Ok(those(&|node| node.is_recursive || !self.ast.called.contains(&node.name.symbol)))
        }
    }

    /// The analyses of the main nodes and, if it is modular, of all that they call.
    pub fn goals(&mut self) -> Fallible<Vec<Goal>> {
        let mains = self.main_nodes()?;
        let mut goals = Vec::new();
        let mut symbolic = Vec::new();
        for &name in &mains {
            let any_size = !self.is_mere_library_node(name);
            match self.add_goals(name, any_size, &mut goals) {
                Err(Failure::SymbolicSize(span)) if !any_size => symbolic.push((name, span)),
                other => other?,
            }
        }
        if goals.is_empty() {
            symbolic.drain(..).try_for_each(|(name, _)| self.add_goals(name, true, &mut goals))?;
        }
        for (_, span) in symbolic {
            self.warn(
                span,
                "this size is symbolic, so its node, which is never called, is not analysed",
            );
        }
        if !self.rules.modular {
            return Ok(goals);
        }
        let (mut callee_goals, mut seen) = (Vec::new(), mains.into_iter().collect::<Set<_>>());
        let mut next = 0;
        while let Some(summary) = self.summaries.get(next) {
            next += 1;
            let Some(name) = summary.declaration.filter(|&name| seen.insert(name)) else {
                continue;
            };
            match self.add_goals(name, false, &mut callee_goals) {
                Err(Failure::SymbolicSize(span)) => self.warn(
                    span,
                    "this size is symbolic, so its node is analysed only within its callers",
                ),
                other => other?,
            }
        }
        callee_goals.append(&mut goals);
        Ok(self.callees_first(callee_goals))
    }

    /// Whether a node is a main node only because nothing calls it, and claims nothing itself.
    fn is_mere_library_node(&self, name: Symbol) -> bool {
        let node = self.globals.nodes[&name];
        let mut statements = node.body.iter().flat_map(|body| &self.ast.blocks[body.statements]);
        self.rules.main.is_empty()
            && !node.is_recursive
            && !node.is_main
            && node.contract.is_empty()
            && !statements.any(|statement| matches!(statement, Statement::Property(..)))
    }

    /// Orders goals so that each node comes after all that it calls.
    fn callees_first(&self, goals: Vec<Goal>) -> Vec<Goal> {
        let name = |node: NodeId| self.summaries[node.index()].declaration;
        let mut callees: Map<_, Vec<_>> = Map::default();
        let mut own_goals: Map<_, Vec<Goal>> = Map::default();
        for &goal in &goals {
            let calls = self.program.nodes[goal.root].calls.iter();
            callees.entry(name(goal.root)).or_default().extend(calls.map(|call| name(call.callee)));
            own_goals.entry(name(goal.root)).or_default().push(goal);
        }
        let mut pending: Vec<_> = goals.iter().rev().map(|goal| (name(goal.root), false)).collect();
        let mut ordered = Vec::new();
        while let Some((node, ready)) = pending.pop() {
            if ready {
                ordered.extend(own_goals.remove(&node).into_iter().flatten());
            } else if let Some(below) = callees.remove(&node) {
                pending.push((node, true));
                pending.extend(below.into_iter().rev().map(|callee| (callee, false)));
            }
        }
        ordered
    }

    /// A recursive function's contract stands in for it, so whoever calls it must prove that too.
    pub fn add_recursive_goals(&mut self, goals: &mut Vec<Goal>) -> Fallible<()> {
        let declaration = |goal: &Goal| self.summaries[goal.root.index()].declaration;
        let mut analysed: Set<Symbol> = goals.iter().filter_map(declaration).collect();
        let (mut added, mut next) = (Vec::new(), 0);
        while let Some(summary) = self.summaries.get(next).filter(|_| !self.components.is_empty()) {
            next += 1;
            if let Some(name) =
                summary.declaration.filter(|name| self.components.contains_key(name))
                && analysed.insert(name)
            {
                self.add_goals(name, true, &mut added)?;
            }
        }
        goals.splice(0..0, added);
        Ok(())
    }

    /// If `any_size`, the `const` inputs of the node may be the sizes of arrays.
    fn add_goals(&mut self, name: Symbol, any_size: bool, goals: &mut Vec<Goal>) -> Fallible<()> {
        let node = self.globals.nodes[&name];
        let is_asked_for =
            node.is_main || self.rules.main.iter().any(|main| main == self.text(name));
        if !node.statics.is_empty() {
            let cause =
                "this node has static parameters, so it is analysed only within its callers";
            if is_asked_for {
                return refuse(node.name.span, cause);
            }
            self.warn(node.name.span, cause);
            return Ok(());
        }
        let is_induction = node.is_recursive && !is_asked_for;
        let top_level = if any_size { Self::top_level_of_any_size } else { Self::top_level };
        let root = top_level(self, node, View::Top)?;
        if node.body.is_some() && self.summaries[root.index()].has_modes {
            goals.push(Goal {
                root: top_level(self, node, View::Modes)?,
                is_mode_check: true,
                is_induction,
            });
        }
        goals.push(Goal { root, is_mode_check: false, is_induction });
        Ok(())
    }

    /// Reports errors in the declarations that no analysis needs.
    pub fn check_unused_declarations(&mut self) -> Fallible<()> {
        let tolerate = |result: Fallible<()>| match result {
            Err(Failure::SymbolicSize(_)) => Ok(()),
            other => other,
        };
        let mut used: Set<Symbol> = Set::default();
        let mut noted = 0;
        for node in self.ast.nodes.iter().rev() {
            let fresh = self.summaries[noted..].iter().filter(|summary| summary.is_complete);
            used.extend(fresh.filter_map(|summary| summary.declaration));
            noted = self.summaries.len();
            if !used.contains(&node.name.symbol) && !node.is_template {
                tolerate(self.top_level(node, View::Top).map(drop))?;
            }
        }
        for contract in &self.ast.contracts {
            if !self.imported.contains(&contract.name.symbol) {
                tolerate(self.check_contract_node(contract))?;
            }
        }
        Ok(())
    }
}
