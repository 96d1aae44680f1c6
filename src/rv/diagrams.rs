//! Sets of states as decision diagrams. A region is a diagram over latches, and holds only fair
//! states.

use super::{Belief, Region, Space};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::problem::symbolic::{Direction, FairStates, Finite, Machine, Reach, Set, Stage};
use crate::term::{Term, TermStore};

/// Regions are first forgotten at this count of nodes.
const FIRST_CROWD: usize = 400_000;
/// If the fair states take more work than this, it is worth finding the reachable ones first.
const DIRECT_WORK: u64 = 4_000_000;
const REACHABILITY_WORK: u64 = 1_000_000_000;
/// The most terms that observations may add before they are freed.
const MOST_NEW_TERMS: usize = 500_000;

pub struct Diagrams {
    /// It watches the formula's truth, and then the fairness conditions.
    machine: Machine,
    /// The store before any observation.
    original: TermStore,
    fair: Set,
    /// Those that have been given out.
    regions: Map<Region, Set>,
    next_crowd: usize,
}

impl Diagrams {
    pub fn new(finite: Finite, budget: &Budget) -> Result<Diagrams, Stop> {
        let mut machine = Machine::for_monitoring(finite, budget)?;
        let conditions = machine.watched(Stage::Later)[1..].to_vec();
        let mut search = FairStates::new(Set::everything(), conditions.clone());
        if budget.limited(DIRECT_WORK, || search.complete(&mut machine, budget))?.is_none() {
            let mut within = search.states;
            let reachable = || {
                let initial = machine.initial(budget)?;
                let seeds = machine.sets.and(&initial, &within, budget)?;
                Reach::new(Direction::Forward, seeds, within.clone()).complete(&mut machine, budget)
            };
            within = budget.limited(REACHABILITY_WORK, reachable)?.unwrap_or(within);
            search = FairStates::new(within, conditions);
            search.complete(&mut machine, budget)?;
        }
        let regions = Map::from_iter([(Region::EMPTY, Set::nothing())]);
        Ok(Diagrams {
            original: machine.terms.clone(),
            machine,
            fair: search.states,
            regions,
            next_crowd: FIRST_CROWD,
        })
    }

    fn region(&mut self, states: Set) -> Region {
        let region = Region(states.bdd().0);
        self.regions.entry(region).or_insert(states);
        region
    }
}

impl Space for Diagrams {
    fn terms(&mut self) -> &mut TermStore {
        &mut self.machine.terms
    }

    fn image(
        &mut self,
        from: Region,
        given: Term,
        truth: Option<bool>,
        budget: &Budget,
    ) -> Result<Region, Stop> {
        let (stage, states) = match from {
            Region::EMPTY => return Ok(from),
            Region::INITIAL => (Stage::First, Set::everything()),
            _ => (Stage::Later, self.regions[&from].clone()),
        };
        let machine = &mut self.machine;
        let given = machine.hidden.project(&mut machine.terms, given, budget)?;
        let mut condition = machine.truth(given, budget)?;
        if let Some(truth) = truth {
            let holds = &machine.watched(stage)[0];
            let goal = if truth { holds.clone() } else { !holds };
            condition = machine.sets.and(&condition, &goal, budget)?;
        }
        let reached = machine.step(stage, Direction::Forward, &states, &condition, budget)?;
        let fair = machine.sets.and(&reached, &self.fair, budget)?;
        Ok(self.region(fair))
    }

    fn union(&mut self, a: Region, b: Region, budget: &Budget) -> Result<Region, Stop> {
        let both = self.machine.sets.or(&self.regions[&a], &self.regions[&b], budget)?;
        Ok(self.region(both))
    }

    fn fix(
        &mut self,
        region: Region,
        latch: Term,
        value: bool,
        budget: &Budget,
    ) -> Result<Region, Stop> {
        let part = self.machine.given_latch(&self.regions[&region], latch, value, budget)?;
        Ok(self.region(part))
    }

    fn is_doubtful(&self, _: Region) -> bool {
        false
    }

    fn is_crowded(&self) -> bool {
        self.machine.sets.manager().len() >= self.next_crowd
            || self.machine.terms.len() > self.original.len() + MOST_NEW_TERMS
    }

    fn forget(&mut self, keep: &mut Belief, budget: &Budget) -> Result<(), Stop> {
        self.machine.forget_terms(self.original.clone());
        self.regions.retain(|region, _| *region == Region::EMPTY || keep.contains(region));
        self.machine.sets.tidy(false, budget)?;
        self.next_crowd = FIRST_CROWD.max(3 * self.machine.sets.manager().len());
        Ok(())
    }
}
