//! The theory of equality over opaque sorts, and its pairing with arithmetic.
//!
//! The two theories exchange only literals. Where a function takes or gives a number or a word,
//! `abstraction` relates them by lemmas.

use smallvec::SmallVec;

use super::congruence::{Congruence, NodeId, Shape};
use crate::budget::{Budget, Stop};
use crate::lia::Arithmetic;
use crate::sat::{self, FinalCheck, Lit, Theory, Trail, Var};

/// Congruence closure, fed from the trail.
#[derive(Default)]
pub struct Equality {
    pub graph: Congruence,
    /// By variable: the nodes that it decides, each with the literal that makes it true.
    nodes: Vec<SmallVec<[(NodeId, Lit); 1]>>,
    /// How much of the trail has been taken in.
    seen: usize,
    /// One for each literal taken in that decides a node.
    marks: Vec<Mark>,
    causes: Vec<Lit>,
    /// Whether nodes were added since the graph was closed.
    is_stale: bool,
}

/// The state of the graph before the literal at this position of the trail.
struct Mark {
    position: usize,
    graph: usize,
}

impl Equality {
    /// A new node that is not a Boolean.
    pub fn add(&mut self, shape: Shape) -> NodeId {
        self.is_stale = true;
        self.graph.add(shape, None)
    }

    /// A new node that is true exactly when `literal` is.
    pub fn add_boolean(&mut self, shape: Shape, literal: Lit, trail: &Trail) -> NodeId {
        self.is_stale = true;
        let (node, index) = (self.graph.add(shape, Some(literal)), literal.var().index());
        self.nodes.resize(self.nodes.len().max(index + 1), SmallVec::new());
        self.nodes[index].push((node, literal));
        if let Some(fact) = [literal, !literal].into_iter().find(|&fact| trail.is_true(fact)) {
            self.graph.assert(node, fact == literal, fact);
        }
        node
    }

    /// Takes in the new literals. Returns false on a conflict, which is then in `causes`.
    fn propagate(&mut self, trail: &mut Trail) -> bool {
        if std::mem::take(&mut self.is_stale) && !self.close(trail) {
            return false;
        }
        while !self.nodes.is_empty()
            && let Some(&literal) = trail.literals().get(self.seen)
        {
            if let Some(nodes) = self.nodes.get(literal.var().index()).filter(|n| !n.is_empty()) {
                self.marks.push(Mark { position: self.seen, graph: self.graph.mark() });
                for &(node, positive) in nodes {
                    self.graph.assert(node, literal == positive, literal);
                }
                if !self.close(trail) {
                    return false;
                }
            }
            self.seen += 1;
        }
        true
    }

    fn close(&mut self, trail: &mut Trail) -> bool {
        self.causes.clear();
        if !self.graph.close(&mut self.causes) {
            return false;
        }
        while let Some((literal, node)) = self.graph.implied.pop() {
            if trail.is_open(literal.var()) {
                self.causes.clear();
                self.graph.explain(node, &mut self.causes);
                trail.imply(literal, &self.causes);
            }
        }
        true
    }

    fn backtrack(&mut self, length: usize) {
        self.seen = self.seen.min(length);
        let kept = self.marks.partition_point(|mark| mark.position < length);
        if let Some(mark) = self.marks.drain(kept..).next() {
            self.graph.backtrack(mark.graph);
        }
    }
}

/// Both theories, as one for the search.
#[derive(Default)]
pub struct Theories {
    pub arithmetic: Arithmetic,
    pub equality: Equality,
}

impl Theory for Theories {
    #[inline]
    fn propagate(
        &mut self,
        trail: &mut Trail,
        thorough: bool,
        budget: &Budget,
    ) -> Result<Option<&[Lit]>, Stop> {
        if !self.equality.propagate(trail) {
            return Ok(Some(&self.equality.causes));
        }
        budget.spend(std::mem::take(&mut self.equality.graph.work))?;
        self.arithmetic.propagate(trail, thorough, budget)
    }

    fn backtrack(&mut self, length: usize) {
        self.equality.backtrack(length);
        self.arithmetic.backtrack(length);
    }

    fn phase(&mut self, var: Var) -> Option<bool> {
        self.arithmetic.phase(var)
    }

    fn final_check(&mut self, sat: &mut sat::Solver, budget: &Budget) -> Result<FinalCheck, Stop> {
        self.arithmetic.final_check(sat, budget)
    }
}
