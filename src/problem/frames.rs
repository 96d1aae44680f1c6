//! Expressions as terms over two sets of variables, one for present values and one for next ones.
//! A graph may grow between two uses. It must have no functions.

use super::lower::{NODE_WORK, operation};
use super::{Expr, Graph, Op};
use crate::budget::{Budget, Stop};
use crate::term::{Term, TermStore};

#[derive(Clone, Default)]
pub struct Frames {
    /// By variable.
    now: Vec<Term>,
    next: Vec<Term>,
    /// By node.
    images: Vec<Option<Term>>,
}

impl Frames {
    /// Gives the terms for the values of one more variable.
    pub fn declare(&mut self, now: Term, next: Term) {
        self.now.push(now);
        self.next.push(next);
    }

    pub fn term(
        &mut self,
        graph: &Graph,
        terms: &mut TermStore,
        root: Expr,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        debug_assert!(graph.functions.is_empty());
        self.images.resize(graph.len(), None);
        for expr in graph.cone(&[root], |expr| self.images[expr.index()].is_some()) {
            budget.spend(NODE_WORK)?;
            let args: Vec<Term> = graph.args(expr).iter().map(|&arg| self.image(arg)).collect();
            self.images[expr.index()] = Some(match *graph.op(expr) {
                Op::Variable(at) => self.now[at],
                Op::Next(at) => self.next[at],
                ref op => operation(terms, op, &args, &[]),
            });
        }
        Ok(self.image(root))
    }

    fn image(&self, expr: Expr) -> Term {
        self.images[expr.index()].expect("arguments are lowered first")
    }
}
