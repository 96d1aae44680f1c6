//! Follows one trace. Beliefs are numbered and transitions remembered as they are met, so a step
//! that has been taken before is one look-up. When the tables grow too large they are emptied.

use super::{Belief, INITIAL_BELIEF, Method, Problem, Region, Reset, Space, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{Term, TermStore};

const MOST_TRANSITIONS: usize = 1 << 19;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    /// The number of a belief, and in the two lowest bits the reset: one word less to hash.
    source: u32,
    letter: u64,
}

#[derive(Clone, Copy)]
struct Target {
    belief: u32,
    /// Absent if a question about the belief ran out of work.
    verdict: Option<Verdict>,
}

pub struct Monitor {
    space: Box<dyn Space>,
    beliefs: Vec<Belief>,
    numbers: Map<Belief, u32>,
    transitions: Map<Key, Target>,
    current: u32,
}

impl Monitor {
    pub fn new(problem: Problem, method: Method, budget: &Budget) -> Result<Monitor, Stop> {
        let (space, (beliefs, numbers, transitions)) =
            (problem.space(method, budget)?, Default::default());
        let mut monitor = Monitor { space, beliefs, numbers, transitions, current: 0 };
        monitor.number(INITIAL_BELIEF);
        Ok(monitor)
    }

    /// Whether the assumption is known to have no fair run, so that every trace is out of model.
    pub fn is_vacuous(&mut self, budget: &Budget) -> Result<bool, Stop> {
        Ok(self.space.image(Region::INITIAL, Term::TRUE, None, budget)? == Region::EMPTY)
    }

    fn number(&mut self, belief: Belief) -> u32 {
        *self.numbers.entry(belief).or_insert_with(|| {
            self.beliefs.push(belief);
            self.beliefs.len() as u32 - 1
        })
    }

    /// Takes one step, and returns its verdict; `None` if a question about it ran out of work.
    ///
    /// `observe` says what was seen, in a store that grew from the problem's. Observations with the
    /// same `letter` must be ones that the problem cannot tell apart.
    #[inline]
    pub fn step(
        &mut self,
        letter: u64,
        reset: Reset,
        observe: impl FnOnce(&mut TermStore) -> Term,
        budget: &Budget,
    ) -> Result<Option<Verdict>, Stop> {
        let key = Key { source: self.current << 2 | reset as u32, letter };
        if let Some(&Target { belief, verdict }) = self.transitions.get(&key) {
            self.current = belief;
            return Ok(verdict);
        }
        let given = observe(self.space.terms());
        self.discover(key, given, reset, budget)
    }

    fn discover(
        &mut self,
        key: Key,
        given: Term,
        reset: Reset,
        budget: &Budget,
    ) -> Result<Option<Verdict>, Stop> {
        let mut belief =
            self.space.advance(self.beliefs[self.current as usize], given, reset, budget)?;
        let verdict = self.space.verdict(belief);
        if self.space.is_crowded() || self.transitions.len() >= MOST_TRANSITIONS {
            self.space.forget(&mut belief, budget)?;
            self.beliefs.clear();
            self.numbers.clear();
            self.transitions.clear();
            self.current = self.number(belief);
        } else {
            self.current = self.number(belief);
            self.transitions.insert(key, Target { belief: self.current, verdict });
        }
        Ok(verdict)
    }
}
