//! The states that some others lead to or come from, and those with a fair path (Emerson and Lei,
//! LICS 1986). Both searches can be stopped and taken up again, and keep their stages as evidence.

use super::{Direction, Machine, Set};
use crate::budget::{Budget, Stop};

/// A breadth-first search.
#[derive(Clone)]
pub struct Reach {
    direction: Direction,
    within: Set,
    /// By distance from the seeds: the states at that distance. Only the first can be empty.
    pub rings: Vec<Set>,
    pub reached: Set,
    is_complete: bool,
}

impl Reach {
    /// Apart from the `seeds`, it takes only states `within`.
    pub fn new(direction: Direction, seeds: Set, within: Set) -> Reach {
        Reach {
            direction,
            within,
            is_complete: seeds.is_empty(),
            rings: vec![seeds.clone()],
            reached: seeds,
        }
    }

    pub fn frontier(&self) -> &Set {
        &self.rings[self.rings.len() - 1]
    }

    /// Adds a ring, and says whether there was one.
    pub fn advance(&mut self, machine: &mut Machine, budget: &Budget) -> Result<bool, Stop> {
        if self.is_complete {
            return Ok(false);
        }
        let open = machine.sets.and(&self.within, &!&self.reached, budget)?;
        let frontier = self.frontier();
        let neighbours = match self.direction {
            _ if open.is_empty() => Set::nothing(),
            Direction::Forward => machine.neighbours(Direction::Forward, frontier, budget)?,
            Direction::Backward => machine.predecessors(frontier, &Set::everything(), budget)?,
        };
        let ring = machine.sets.and(&neighbours, &open, budget)?;
        self.reached = machine.sets.or(&self.reached, &ring, budget)?;
        self.is_complete = ring.is_empty();
        self.rings.extend((!self.is_complete).then_some(ring));
        Ok(!self.is_complete)
    }

    pub fn complete(&mut self, machine: &mut Machine, budget: &Budget) -> Result<Set, Stop> {
        while self.advance(machine, budget)? {}
        Ok(self.reached.clone())
    }

    /// Goes on until the frontier meets `goal`, and says whether it does.
    pub fn seek(
        &mut self,
        machine: &mut Machine,
        goal: &Set,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        while !machine.sets.meet(self.frontier(), goal, budget)? {
            if !self.advance(machine, budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// What is left after some states have been found to have no fair path.
#[derive(Clone)]
pub struct Layer {
    pub remaining: Set,
    /// No path from those states has a step that satisfies this condition and ends in the layer
    /// before. `None` stands for any step.
    pub condition: Option<usize>,
}

/// The states with an infinite path within some set, on which each condition recurs.
#[derive(Clone)]
pub struct FairStates {
    conditions: Vec<Set>,
    /// It holds all those states at any time.
    pub states: Set,
    pub layers: Vec<Layer>,
    turn: usize,
    /// The turns since the states last changed.
    unchanged: usize,
}

impl FairStates {
    pub fn new(within: Set, conditions: Vec<Set>) -> FairStates {
        FairStates { conditions, states: within, layers: Vec::new(), turn: 0, unchanged: 0 }
    }

    pub fn complete(&mut self, machine: &mut Machine, budget: &Budget) -> Result<Set, Stop> {
        while self.unchanged <= self.conditions.len() && !self.states.is_empty() {
            // Having any successor comes first, and needs no search.
            let condition = (self.turn % (self.conditions.len() + 1)).checked_sub(1);
            let remaining = match condition {
                Some(at) => machine
                    .towards(&self.conditions[at], &self.states, budget)?
                    .complete(machine, budget)?,
                None => machine.towards(&Set::everything(), &self.states, budget)?.reached,
            };
            self.turn += 1;
            self.unchanged += 1;
            if remaining != self.states {
                self.unchanged = 0;
                self.states = remaining.clone();
                self.layers.push(Layer { remaining, condition });
            }
        }
        Ok(self.states.clone())
    }
}

impl Machine {
    /// The backward search `within` some states, from those with a step that satisfies `condition`
    /// and stays within them.
    pub fn towards(
        &mut self,
        condition: &Set,
        within: &Set,
        budget: &Budget,
    ) -> Result<Reach, Stop> {
        let sources = self.predecessors(within, condition, budget)?;
        let seeds = self.sets.and(&sources, within, budget)?;
        Ok(Reach::new(Direction::Backward, seeds, within.clone()))
    }

    /// The search for the states that runs pass through.
    pub fn reachability(&mut self, budget: &Budget) -> Result<Reach, Stop> {
        Ok(Reach::new(Direction::Forward, self.initial(budget)?, Set::everything()))
    }
}
