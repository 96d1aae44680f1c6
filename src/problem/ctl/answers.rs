//! What each answer to a question means, in terms of the initial states.

use serde::{Deserialize, Serialize};

use super::{FAIR, Formula, Node, Quantifier, Question};
use crate::ltl::Window;

/// The greatest finite distance. Each step takes a few nodes.
pub const FARTHEST: u32 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Holds,
    Fails,
    Steps(u32),
    Infinite,
    /// The longest distance is undefined, since no fair reachable state is one of `from`,
    NoSource,
    /// or none is one of `to`.
    NoTarget,
}

impl std::fmt::Display for Answer {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Answer::Holds => out.write_str("true"),
            Answer::Fails => out.write_str("false"),
            Answer::Steps(steps) => write!(out, "{steps}"),
            Answer::Infinite => out.write_str("infinity"),
            Answer::NoSource | Answer::NoTarget => out.write_str("undefined"),
        }
    }
}

/// That `node` holds in some initial state, or else that it holds in none.
#[derive(Clone, Copy)]
pub struct Requirement {
    pub node: usize,
    pub is_possible: bool,
}

impl Formula {
    /// The node that holds in the fair states in which `a` does.
    pub fn fairly(&mut self, a: usize) -> usize {
        self.and(a, FAIR)
    }

    /// That some fair state of both `a` and `b` can be reached, or that none can.
    fn reachable(&mut self, a: usize, b: usize, is_possible: bool) -> Requirement {
        let both = self.and(a, b);
        Requirement { node: self.eventually(Quantifier::Exists, None, both), is_possible }
    }

    /// What is so exactly if `answer` is that of `question`; `None` if it cannot be.
    pub fn requirements(&mut self, question: Question, answer: Answer) -> Option<Vec<Requirement>> {
        let up_to = |far: u32| Some(Window { near: 0, far });
        Some(match (question, answer) {
            (_, Answer::Steps(steps)) if steps > FARTHEST => return None,
            (Question::Holds(root), Answer::Holds | Answer::Fails) => {
                let fails = self.not(root);
                vec![Requirement { node: self.fairly(fails), is_possible: answer == Answer::Fails }]
            }
            (Question::Shortest { from, to }, Answer::Steps(steps)) => {
                let requirement = |far: u32| {
                    let arrives = self.eventually(Quantifier::Exists, up_to(far), to);
                    self.reachable(from, arrives, far == steps)
                };
                (steps.saturating_sub(1)..=steps).map(requirement).collect()
            }
            (Question::Shortest { from, to }, Answer::Infinite) => {
                let arrives = self.eventually(Quantifier::Exists, None, to);
                vec![self.reachable(from, arrives, false)]
            }
            (Question::Longest { from, .. }, Answer::NoSource) => {
                vec![self.reachable(from, from, false)]
            }
            (Question::Longest { to, .. }, Answer::NoTarget) => vec![self.reachable(to, to, false)],
            (Question::Longest { from, to }, Answer::Steps(steps)) => {
                let mut all = vec![self.reachable(from, from, true)];
                let elsewhere = self.not(to);
                for far in steps.saturating_sub(1)..=steps {
                    let avoids = self.always(Quantifier::Exists, up_to(far), elsewhere);
                    all.push(self.reachable(from, avoids, far < steps));
                }
                all
            }
            // A loop of fair states can be taken any number of times, even if it is not fair.
            (Question::Longest { from, to }, Answer::Infinite) => {
                let elsewhere = self.not(to);
                let elsewhere = self.fairly(elsewhere);
                let avoids = self.push(Node::Forever(elsewhere));
                vec![self.reachable(to, to, true), self.reachable(from, avoids, true)]
            }
            _ => return None,
        })
    }
}
