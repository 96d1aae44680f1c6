//! Alternating parity tree automata. A deterministic transition is a conjunction.
//!
//! A tree is *rejected* from a state if the transition for its root is false when exactly the
//! atoms of rejected children are false. A missing transition is false. An infinite path is accepted
//! if the largest priority that recurs on it is even.

use super::scheme::Symbol;

/// A state. The initial one is [`INITIAL`].
pub type State = u32;

/// The state in which the root is read.
pub const INITIAL: State = 0;

/// A part of a formula. Operands are positions of earlier gates of the same formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// True or false.
    Constant(bool),
    /// This child, counting from 0, is accepted from this state.
    Atom(u32, State),
    /// Both hold.
    And(u32, u32),
    /// One holds.
    Or(u32, u32),
}

/// An automaton over the terminals of a scheme.
#[derive(Clone, Debug, Default)]
pub struct Automaton {
    /// The names, by state.
    pub states: Vec<Box<str>>,
    /// By terminal, and sorted by state: formulas, each with its root last.
    pub transitions: Vec<Vec<(State, Vec<Gate>)>>,
    /// Whether it was given in a `%BEGINA` section, so that counterexamples are paths.
    pub deterministic: bool,
    /// By state; empty unless it was given in an `%APT` section. They are renumbered so that there is
    /// no gap between them, which keeps their order and their parity.
    pub priorities: Vec<u32>,
}

/// The truth of each gate of `formula`, given which children are `rejected` from which states.
fn evaluate(formula: &[Gate], rejected: impl Fn(u32, State) -> bool) -> Truths {
    let mut truths = Truths::with_capacity(formula.len());
    for &gate in formula {
        truths.push(match gate {
            Gate::Constant(truth) => truth,
            Gate::Atom(child, state) => !rejected(child, state),
            Gate::And(a, b) => truths[a as usize] && truths[b as usize],
            Gate::Or(a, b) => truths[a as usize] || truths[b as usize],
        });
    }
    truths
}

type Truths = smallvec::SmallVec<[bool; 32]>;

impl Automaton {
    /// Every state.
    pub fn all_states(&self) -> std::ops::Range<State> {
        0..self.states.len() as State
    }

    /// The priority of `state`.
    pub fn priority(&self, state: State) -> u32 {
        self.priorities.get(state as usize).copied().unwrap_or(0)
    }

    /// Whether every infinite path is accepted.
    pub fn is_trivial(&self) -> bool {
        self.priorities.iter().all(|priority| priority % 2 == 0)
    }

    /// The transition from `state` on `terminal`.
    pub fn formula(&self, terminal: Symbol, state: State) -> &[Gate] {
        let transitions = &self.transitions[terminal as usize];
        match transitions.binary_search_by_key(&state, |transition| transition.0) {
            Ok(position) => &transitions[position].1,
            Err(_) => &[Gate::Constant(false)],
        }
    }

    /// The children and states that a transition mentions.
    pub fn atoms(&self, terminal: Symbol, state: State) -> impl Iterator<Item = (u32, State)> {
        self.formula(terminal, state).iter().filter_map(|gate| match *gate {
            Gate::Atom(child, state) => Some((child, state)),
            _ => None,
        })
    }

    /// The work of evaluating every transition on `terminal`.
    pub fn cost(&self, terminal: Symbol) -> u64 {
        let gates = self.transitions[terminal as usize].iter().map(|(_, formula)| formula.len());
        (self.states.len() + gates.sum::<usize>()) as u64
    }

    /// Whether a node is rejected from `state`, given which of its children are.
    pub fn rejects(
        &self,
        terminal: Symbol,
        state: State,
        rejected: impl Fn(u32, State) -> bool,
    ) -> bool {
        evaluate(self.formula(terminal, state), rejected).last() == Some(&false)
    }

    /// Rejections of children that suffice for a node that [`Self::rejects`] rejects.
    pub fn reasons(
        &self,
        terminal: Symbol,
        state: State,
        rejected: impl Fn(u32, State) -> bool,
    ) -> Vec<(u32, State)> {
        let formula = self.formula(terminal, state);
        let truths = evaluate(formula, rejected);
        let mut reasons = Vec::new();
        let mut open = vec![formula.len() as u32 - 1];
        while let Some(gate) = open.pop() {
            match formula[gate as usize] {
                Gate::Constant(_) => {}
                Gate::Atom(child, state) => reasons.push((child, state)),
                Gate::And(a, b) => open.push(if truths[a as usize] { b } else { a }),
                Gate::Or(a, b) => open.extend([a, b]),
            }
        }
        reasons
    }

    /// Whether child `next` can affect any transition, given the rejections of those before it.
    pub fn depends_on(
        &self,
        terminal: Symbol,
        next: u32,
        rejected: impl Fn(u32, State) -> bool,
    ) -> bool {
        self.transitions[terminal as usize].iter().any(|(_, formula)| {
            let best = evaluate(formula, |child, state| child < next && rejected(child, state));
            let worst = evaluate(formula, |child, state| child >= next || rejected(child, state));
            let mut open = vec![formula.len() - 1];
            while let Some(gate) = open.pop() {
                match formula[gate] {
                    _ if best[gate] == worst[gate] => {}
                    Gate::Atom(child, _) if child == next => return true,
                    Gate::And(a, b) | Gate::Or(a, b) => open.extend([a as usize, b as usize]),
                    _ => {}
                }
            }
            false
        })
    }
}
