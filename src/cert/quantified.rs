//! Lemmas about all indices of an array.
//!
//! A *bound variable* is a latch that starts with any value of its sort and keeps it. Nothing in
//! the model reads it, so what holds on every run holds for each of its values, and so with any
//! term of that sort in its place.

use super::Fault;
use super::format::Term;
use super::logic::{Node, Sort};
use super::operators::fitted;
use super::safety::Checker;
use super::system::System;
use crate::collections::Map;

impl System {
    /// The bound variable with this name, which must determine its sort.
    pub fn bound_variable(&mut self, name: &str, sort: Sort) -> Node {
        let variable = *self
            .bound
            .entry_ref(name)
            .or_insert_with(|| self.logic.variable(format!("bound {name}"), sort));
        self.next.insert(variable, variable);
        variable
    }
}

impl Checker<'_> {
    /// `formulas`, with terms in the places of some bound variables.
    pub fn instance(
        &mut self,
        formulas: &[Node],
        bindings: &[[Term; 2]],
    ) -> Result<Vec<Node>, Fault> {
        let System { logic, bound, .. } = &mut self.system;
        let mut images: Map<Node, Node> = Map::default();
        for &[variable, value] in bindings {
            let variable = self.terms.get(logic, &[variable], None)?[0];
            let symbol =
                logic.as_variable(variable).filter(|_| bound.values().any(|&own| own == variable));
            let sort = symbol
                .ok_or_else(|| {
                    Fault::rejected("an instance replaces what is not a bound variable")
                })?
                .sort;
            let value = self.terms.get(logic, &[value], Some(sort))?[0];
            images.insert(variable, fitted(logic, sort, value));
        }
        for node in logic.cone(formulas, |node| images.contains_key(&node)) {
            self.budget.spend(50)?;
            let args = logic[node].args.iter().map(|arg| images[arg]).collect();
            images.insert(node, logic.make(logic[node].op.clone(), args));
        }
        Ok(formulas.iter().map(|formula| images[formula]).collect())
    }
}
