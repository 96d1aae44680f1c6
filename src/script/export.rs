//! From a script's graph, in which every constant is a plain variable, to a problem's, in which some
//! are states and others their next values.

use super::Script;
use crate::collections::Map;
use crate::problem::{Expr, Graph, Op};
use crate::term::{ArrayShape, Sort};

impl Script {
    /// A graph with this script's functions and sorts, and no variable yet.
    pub fn bare_graph(&self) -> Graph {
        let mut graph = Graph::default();
        graph.functions = self.graph.functions.clone();
        graph.array_sorts = self.graph.array_sorts.clone();
        graph
    }

    /// `root` in `graph`, which grew from [`Self::bare_graph`]. `copies` has what is copied already,
    /// and `leaves` says what each variable becomes. `None` if neither has one that `root` mentions.
    pub fn copy(
        &self,
        root: Expr,
        graph: &mut Graph,
        leaves: &Map<usize, Op>,
        copies: &mut Map<Expr, Expr>,
    ) -> Option<Expr> {
        for node in self.graph.cone(&[root], |node| copies.contains_key(&node)) {
            let args: Vec<Expr> = self.graph.args(node).iter().map(|arg| copies[arg]).collect();
            let op = match self.graph.op(node) {
                Op::Variable(position) => leaves.get(position)?,
                op => op,
            };
            copies.insert(node, graph.make(op.clone(), &args));
        }
        Some(copies[&root])
    }

    /// `sort` as SMT-LIB writes it.
    pub fn sort_name(&self, sort: Sort) -> String {
        match sort {
            Sort::Array(sort) => {
                let ArrayShape { index, element } = self.graph.array_sorts.shape(sort);
                format!("(Array {} {})", self.sort_name(index), self.sort_name(element))
            }
            Sort::BitVec(width) => format!("(_ BitVec {width})"),
            Sort::Bool => "Bool".into(),
            Sort::Int => "Int".into(),
            _ => "Real".into(),
        }
    }
}
