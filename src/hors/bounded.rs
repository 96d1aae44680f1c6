//! The search for a violation near the root, by reducing the scheme breadth first, as TRecS does
//! (Kobayashi, PPDP 2009). It finds shallow ones at once, however many types the scheme has.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::automaton::{INITIAL, State};
use super::evidence::{Counterexample, Part, Reducer, Step, Thunk};
use super::scheme::{Problem, Symbol};
use crate::budget::{Budget, Stop};

/// The steps that one node gets before the others have their turn, since it may never end.
const STEPS_IN_A_TURN: usize = 256;

/// A node of the tree.
struct TreeNode {
    parent: u32,
    /// Once it has been reduced.
    label: Option<Label>,
    /// The states in which it is read, each with whether it is known to be rejected from there.
    states: SmallVec<[(State, bool); 2]>,
}

#[derive(Clone, Copy)]
struct Label {
    terminal: Symbol,
    /// The number of the first child. The others follow it.
    first: u32,
}

/// A term that is being reduced to a terminal.
struct Task {
    node: u32,
    thunk: Thunk,
    stack: Vec<Thunk>,
}

/// The search, which can be run in instalments.
pub struct Bounded<'a> {
    problem: &'a Problem,
    reducer: Reducer<'a>,
    nodes: Vec<TreeNode>,
    queue: VecDeque<Task>,
}

impl<'a> Bounded<'a> {
    /// A search at the root.
    pub fn new(problem: &'a Problem) -> Self {
        let (reducer, thunk) = Reducer::new(&problem.scheme);
        let root =
            TreeNode { parent: 0, label: None, states: SmallVec::from_slice(&[(INITIAL, false)]) };
        let queue = VecDeque::from([Task { node: 0, thunk, stack: Vec::new() }]);
        Bounded { problem, reducer, nodes: vec![root], queue }
    }

    /// A counterexample, which has yet to be checked.
    pub fn run(&mut self, budget: &Budget) -> Result<Counterexample, Stop> {
        while !self.is_rejected(0, INITIAL) {
            // The budget may stop the search only here, between two tasks.
            budget.spend(16)?;
            let before = self.reducer.work;
            match self.queue.pop_front() {
                Some(task) if before < Counterexample::MOST_WORK => self.reduce(task, budget),
                _ => return Err(Stop::Incomplete("the bounded search has found no violation")),
            }
            budget.record(self.reducer.work - before);
        }
        Ok(self.counterexample())
    }

    fn is_rejected(&self, node: u32, state: State) -> bool {
        self.nodes[node as usize].states.contains(&(state, true))
    }

    fn reduce(&mut self, Task { node, mut thunk, stack }: Task, budget: &Budget) {
        self.reducer.stack.extend(stack);
        for _ in 0..STEPS_IN_A_TURN {
            match self.reducer.step(thunk) {
                _ if self.reducer.work > Counterexample::MOST_WORK => break,
                Step::Next(next) => thunk = next,
                Step::Terminal(terminal) => return self.expand(node, terminal, budget),
            }
        }
        self.queue.push_back(Task { node, thunk, stack: self.reducer.stack.drain(..).collect() });
    }

    /// Gives `node` its terminal and its children, and finds what is then rejected.
    fn expand(&mut self, mut node: u32, terminal: Symbol, budget: &Budget) {
        let automaton = &self.problem.automaton;
        let first = self.nodes.len() as u32;
        let child = || TreeNode { parent: node, label: None, states: SmallVec::new() };
        self.nodes.resize_with(self.nodes.len() + self.reducer.stack.len(), child);
        self.nodes[node as usize].label = Some(Label { terminal, first });
        for (state, _) in self.nodes[node as usize].states.clone() {
            for (child, next) in automaton.atoms(terminal, state) {
                let states = &mut self.nodes[(first + child) as usize].states;
                if !states.contains(&(next, false)) {
                    states.push((next, false));
                }
            }
        }
        for (thunk, node) in self.reducer.stack.drain(..).rev().zip(first..) {
            if !self.nodes[node as usize].states.is_empty() {
                self.queue.push_back(Task { node, thunk, stack: Vec::new() });
            }
        }
        // A new rejection may reject the parent too, and so on up to the root.
        while let Some(Label { terminal, first }) = self.nodes[node as usize].label {
            let mut states = self.nodes[node as usize].states.clone();
            for (state, is_rejected) in &mut states {
                budget.record(8 + automaton.formula(terminal, *state).len() as u64);
                let child = |child, next| self.is_rejected(first + child, next);
                *is_rejected = automaton.rejects(terminal, *state, child);
            }
            let own = &mut self.nodes[node as usize];
            if states == own.states {
                return;
            }
            own.states = states;
            node = own.parent;
        }
    }

    /// The nodes that the rejection of the root rests on.
    fn counterexample(&self) -> Counterexample {
        let mut parts = vec![Part::Irrelevant];
        let mut open = VecDeque::from([(0, 0, vec![INITIAL])]);
        while let Some((position, node, states)) = open.pop_front() {
            let label = self.nodes[node as usize].label;
            let Label { terminal, first } = label.expect("a rejected node has been reduced");
            let mut reasons = vec![Vec::new(); self.problem.scheme.rule(terminal).arity as usize];
            let is_rejected = |child, next| self.is_rejected(first + child, next);
            for state in states {
                for (child, next) in self.problem.automaton.reasons(terminal, state, is_rejected) {
                    if !reasons[child as usize].contains(&next) {
                        reasons[child as usize].push(next);
                    }
                }
            }
            parts[position] = Part::Node(terminal, parts.len() as u32);
            for (states, child) in reasons.into_iter().zip(first..) {
                if !states.is_empty() {
                    open.push_back((parts.len(), child, states));
                }
                parts.push(Part::Irrelevant);
            }
        }
        Counterexample { parts }
    }
}
