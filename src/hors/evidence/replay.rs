//! Counterexamples, and their check by plain reduction, which knows nothing of types.

use super::Fault;
use crate::budget::Budget;
use crate::hors::automaton::{INITIAL, State};
use crate::hors::scheme::{Head, Problem, Scheme, Symbol};

/// A node of a counterexample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// A subtree that does not matter.
    Irrelevant,
    /// A subtree that matters, but is too large or too slow to compute.
    Omitted,
    /// A terminal, and where its children start in [`Counterexample::parts`].
    Node(Symbol, u32),
}

/// A finite top part of the generated tree that the automaton rejects.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The root first, and every node before its children.
    pub parts: Vec<Part>,
}

/// A slot of a rule, with the arguments of the call that it is in.
#[derive(Clone, Copy, Debug)]
pub struct Thunk {
    /// The call, by its number in [`Reducer`].
    pub call: u32,
    /// The slot, which is never a parameter's.
    pub slot: u32,
}

/// What one step of reduction found at the head.
pub enum Step {
    /// A parameter or a non-terminal; reduction goes on with this.
    Next(Thunk),
    /// A terminal. Its children are in [`Reducer::stack`], the first last.
    Terminal(Symbol),
}

/// Call-by-name head reduction, as in Krivine's machine.
pub struct Reducer<'a> {
    scheme: &'a Scheme,
    /// By call: its symbol, and where its arguments start in `arguments`.
    calls: Vec<(Symbol, u32)>,
    arguments: Vec<Thunk>,
    /// The arguments that wait for a head, the first last.
    pub stack: Vec<Thunk>,
    /// The steps taken and the arguments moved so far.
    pub work: u64,
}

impl<'a> Reducer<'a> {
    /// A machine, and the whole tree.
    pub fn new(scheme: &'a Scheme) -> (Self, Thunk) {
        let (calls, arguments, stack) = Default::default();
        let mut reducer = Reducer { scheme, calls, arguments, stack, work: 0 };
        let root = reducer.enter(scheme.start);
        (reducer, root)
    }

    fn enter(&mut self, symbol: Symbol) -> Thunk {
        let rule = self.scheme.rule(symbol);
        self.calls.push((symbol, self.arguments.len() as u32));
        self.arguments.extend(self.stack.drain(..).rev());
        Thunk { call: self.calls.len() as u32 - 1, slot: rule.slots() - 1 }
    }

    /// Takes one step on `thunk` applied to the stack.
    pub fn step(&mut self, thunk: Thunk) -> Step {
        let (symbol, first) = self.calls[thunk.call as usize];
        let rule = self.scheme.rule(symbol);
        let node = self.scheme.node(rule, thunk.slot);
        let resolve = |slot: u32| match slot < rule.arity {
            true => self.arguments[(first + slot) as usize],
            false => Thunk { slot, ..thunk },
        };
        self.work += 1 + node.arguments.len() as u64;
        self.stack.extend(self.scheme.arguments(node).iter().rev().map(|&slot| resolve(slot)));
        match node.head {
            Head::Parameter(slot) => Step::Next(resolve(slot)),
            Head::Symbol(symbol) if self.scheme.is_terminal(symbol) => Step::Terminal(symbol),
            Head::Symbol(symbol) => Step::Next(self.enter(symbol)),
        }
    }
}

impl Counterexample {
    /// The most work of reduction for a counterexample that is the only evidence of a violation.
    pub const MOST_WORK: u64 = 30_000_000;

    /// Whether nothing that matters is omitted.
    pub fn is_complete(&self) -> bool {
        !self.parts.contains(&Part::Omitted)
    }

    /// Checks that the scheme generates these nodes within `fuel` units of work, and that the
    /// automaton rejects them, taking omitted subtrees as rejected and irrelevant ones as accepted.
    pub fn check(&self, problem: &Problem, fuel: u64, budget: &Budget) -> Result<(), Fault> {
        let (mut reducer, root) = Reducer::new(&problem.scheme);
        let mut open = vec![(0, root)];
        while let Some((position, mut thunk)) = open.pop() {
            let Part::Node(claimed, children) = self.parts[position as usize] else { continue };
            let terminal = loop {
                budget.spend(4)?;
                match reducer.step(thunk) {
                    _ if reducer.work > fuel => {
                        return Err(Fault::Wrong("a node is never produced"));
                    }
                    Step::Next(next) => thunk = next,
                    Step::Terminal(terminal) => break terminal,
                }
            };
            if terminal != claimed {
                return Err(Fault::Wrong("the scheme generates another terminal"));
            }
            open.extend((children..).zip(reducer.stack.drain(..).rev()));
        }
        match self.is_rejected(problem, budget)? {
            true => Ok(()),
            false => Err(Fault::Wrong("the automaton does not reject the counterexample")),
        }
    }

    fn is_rejected(&self, problem: &Problem, budget: &Budget) -> Result<bool, Fault> {
        let automaton = &problem.automaton;
        // Downwards, the states in which each node is read; upwards, those that reject it.
        let mut states: Vec<Vec<State>> = vec![Vec::new(); self.parts.len()];
        states[0].push(INITIAL);
        for (position, part) in self.parts.iter().enumerate() {
            states[position].sort_unstable();
            states[position].dedup();
            let &Part::Node(terminal, children) = part else { continue };
            for state in states[position].clone() {
                budget.spend(automaton.formula(terminal, state).len() as u64)?;
                for (child, next) in automaton.atoms(terminal, state) {
                    states[(children + child) as usize].push(next);
                }
            }
        }
        for (position, part) in self.parts.iter().enumerate().rev() {
            let mut own = std::mem::take(&mut states[position]);
            budget.spend(4 * own.len() as u64)?;
            own.retain(|&state| match *part {
                Part::Irrelevant => false,
                Part::Omitted => true,
                Part::Node(terminal, children) => {
                    automaton.rejects(terminal, state, |child, next| {
                        states[(children + child) as usize].binary_search(&next).is_ok()
                    })
                }
            });
            states[position] = own;
        }
        Ok(!states[0].is_empty())
    }
}
