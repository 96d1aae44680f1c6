//! Every run of a program, as a graph whose edges are the interpreter's steps.

use std::collections::{BTreeMap, BTreeSet};

use crate::interpret::{Choices, Memory, Step};
use crate::syntax::Program;

/// The most steps that are interpreted for one program.
const MOST_STEPS: usize = 600;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub target: usize,
    /// The main node's inputs and outputs.
    pub observed: Vec<i64>,
}

pub struct Graph {
    /// By state, in the order of their distances from the start, which is state 0.
    pub edges: Vec<BTreeSet<Edge>>,
    /// The clauses that are false at some step, and the modes that are active at some.
    pub witnessed: BTreeSet<String>,
}

pub type States = BTreeSet<usize>;

impl Graph {
    /// The graph of `program`, unless that is too large.
    pub fn explore(program: &Program) -> Option<Graph> {
        let mut graph = Graph { edges: Vec::new(), witnessed: BTreeSet::new() };
        let mut numbers = BTreeMap::from([(Memory::new(), 0)]);
        let (mut states, mut steps) = (vec![Memory::new()], 0..MOST_STEPS);
        while let Some(memory) = states.get(graph.edges.len()).cloned() {
            let (mut edges, mut choices) = (BTreeSet::new(), Choices::default());
            loop {
                steps.next()?;
                let step = Step::take(program, &memory, &mut choices);
                if step.is_allowed {
                    graph.witnessed.extend(step.witnessed.iter().map(|&name| name.to_owned()));
                    let target = *numbers.entry(step.after).or_insert_with_key(|memory| {
                        states.push(memory.clone());
                        states.len() - 1
                    });
                    edges.insert(Edge { target, observed: step.observed });
                }
                if !choices.advance() {
                    break;
                }
            }
            graph.edges.push(edges);
        }
        Some(graph)
    }

    pub fn leaving<'a>(&'a self, states: &'a States) -> impl Iterator<Item = &'a Edge> {
        states.iter().flat_map(|&state| &self.edges[state])
    }

    /// Where the steps from `states` lead that show what `is_seen` wants.
    pub fn after(&self, states: &States, is_seen: impl Fn(&[i64]) -> bool) -> States {
        self.leaving(states)
            .filter(|edge| is_seen(&edge.observed))
            .map(|edge| edge.target)
            .collect()
    }

    /// Whether some run shows `stem`, and then `cycle` again and again.
    pub fn has_run(&self, stem: &[Vec<i64>], cycle: &[Vec<i64>]) -> bool {
        let follow = |states: States, steps: &[Vec<i64>]| {
            steps.iter().fold(states, |states, step| self.after(&states, |seen| seen == step))
        };
        let (mut states, mut met) = (follow(States::from([0]), stem), BTreeSet::new());
        while met.insert(states.clone()) {
            states = follow(states, cycle);
        }
        !states.is_empty()
    }
}
