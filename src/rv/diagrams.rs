//! Sets of states as decision diagrams.
//!
//! The transition relation is kept in clusters, and each variable is quantified after the last
//! cluster that mentions it (Burch, Clarke and Long, 1991). The fair states are the fixpoint of
//! Emerson and Lei (LICS 1986). A region is a diagram over latches, and holds only fair states.

use super::compile::Compiler;
use super::finite::{Finite, Hidden};
use super::problem::Phase;
use super::{Belief, Region, Space, order};
use crate::bdd::{Bdd, MOST_PAIRS, Manager};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::term::{Term, TermStore};

/// A cluster takes no further part that would make it larger than this.
const CLUSTER_SIZE: usize = 1500;
/// Nodes are first collected at this count, and first reordered if that many are in use.
const FIRST_COLLECTION: usize = 400_000;
const FIRST_SIFTING: usize = 60_000;
/// If the fair states take more work than this, it is worth finding the reachable ones first.
const DIRECT_WORK: u64 = 4_000_000;
const REACHABILITY_WORK: u64 = 1_000_000_000;
/// The most terms that observations may add before they are freed.
const MOST_NEW_TERMS: usize = 500_000;

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

#[derive(Default)]
struct Relation {
    /// The first is true, so that variables which no other mentions go at once.
    clusters: Vec<Bdd>,
    /// By direction and cluster: the variables that are quantified with it.
    cubes: [Vec<Bdd>; 2],
    /// The formula's truth, and then the fairness conditions.
    conditions: Vec<Bdd>,
}

pub struct Diagrams {
    compiler: Compiler,
    terms: TermStore,
    /// The store before any observation.
    original: TermStore,
    hidden: Hidden,
    /// The first step, and the later ones.
    relations: [Relation; 2],
    fair: Bdd,
    /// What a computation in progress needs besides.
    held: Vec<Bdd>,
    next_collection: usize,
    next_sifting: usize,
}

impl Diagrams {
    pub fn new(finite: Finite, budget: &Budget) -> Result<Diagrams, Stop> {
        let too_many =
            Stop::Incomplete("decision diagrams are limited to 4,096 bits of state and input");
        if finite.latches.len() > MOST_PAIRS {
            return Err(too_many);
        }
        let layout = order::layout(&finite);
        if layout.pairs > MOST_PAIRS {
            return Err(too_many);
        }
        let Finite { terms, phases, latches, ranges, hidden, .. } = finite;
        let state: Set<u32> =
            latches.iter().flat_map(|latch| &layout.bits[latch]).copied().collect();
        let mut this = Diagrams {
            compiler: Compiler::new(layout.pairs, layout.bits, ranges),
            original: terms.clone(),
            terms,
            hidden,
            relations: Default::default(),
            fair: Bdd::TRUE,
            held: Vec::new(),
            next_collection: FIRST_COLLECTION,
            next_sifting: FIRST_SIFTING,
        };
        for (at, phase) in phases.iter().enumerate() {
            this.add_relation(at, phase, &latches, budget)?;
            this.schedule(at, &state, layout.pairs);
        }
        if budget.limited(DIRECT_WORK, || this.keep_fair(budget))?.is_none() {
            budget.limited(REACHABILITY_WORK, || this.keep_reachable(budget))?;
            this.keep_fair(budget)?;
        }
        this.held.clear();
        Ok(this)
    }

    fn manager(&mut self) -> &mut Manager {
        &mut self.compiler.manager
    }

    /// Frees nodes if there are many. Only fields and the `others` survive.
    fn tidy(&mut self, others: &[Bdd], budget: &Budget) -> Result<(), Stop> {
        if self.compiler.manager.len() < self.next_collection {
            return Ok(());
        }
        let relations = self.relations.iter();
        let parts = relations.flat_map(|r| [&r.clusters, &r.cubes[0], &r.cubes[1], &r.conditions]);
        let roots: Vec<Bdd> =
            parts.flatten().chain(&self.held).chain(others).chain([&self.fair]).copied().collect();
        self.compiler.clear();
        self.manager().collect(&roots);
        if self.manager().len() >= self.next_sifting {
            self.manager().sift(&roots, budget)?;
            self.next_sifting = self.next_sifting.max(3 * self.manager().len());
        }
        self.next_collection = FIRST_COLLECTION.max(3 * self.manager().len());
        Ok(())
    }

    fn add_relation(
        &mut self,
        at: usize,
        phase: &Phase,
        latches: &[Term],
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.relations[at].clusters = vec![Bdd::TRUE; 2];
        let updates = latches.iter().map(Some).zip(&phase.nexts);
        for (latch, &term) in phase.constraints.iter().map(|term| (None, term)).chain(updates) {
            let part = match latch {
                Some(&latch) => self.compiler.update(&self.terms, latch, term, budget)?,
                None => self.compiler.truth(&self.terms, term, budget)?,
            };
            let (manager, clusters) =
                (&mut self.compiler.manager, &mut self.relations[at].clusters);
            let last = clusters.len() - 1;
            let work = 64 * CLUSTER_SIZE as u64;
            match budget.limited(work, || manager.and(clusters[last], part, budget))? {
                Some(both) if both == clusters[last] || manager.size(both) <= CLUSTER_SIZE => {
                    clusters[last] = both;
                }
                _ => clusters.push(part),
            }
            self.tidy(&[], budget)?;
        }
        for &condition in [&phase.goal].into_iter().chain(&phase.fairness) {
            let condition = self.compiler.truth(&self.terms, condition, budget)?;
            self.relations[at].conditions.push(condition);
        }
        Ok(())
    }

    /// Going forward, only odd variables stay. Going backward, only those of the `state`.
    fn schedule(&mut self, at: usize, state: &Set<u32>, pairs: usize) {
        let (manager, relation) = (&mut self.compiler.manager, &mut self.relations[at]);
        let mut last_use = vec![0; 2 * pairs];
        for (position, &cluster) in relation.clusters.iter().enumerate() {
            manager
                .support(cluster)
                .iter()
                .for_each(|&variable| last_use[variable as usize] = position);
        }
        for position in 0..relation.clusters.len() {
            let done = || (0..2 * pairs as u32).filter(|&v| last_use[v as usize] == position);
            relation.cubes[Direction::Forward as usize]
                .push(manager.cube(done().filter(|v| v % 2 == 0)));
            relation.cubes[Direction::Backward as usize]
                .push(manager.cube(done().filter(|v| !state.contains(v))));
        }
    }

    /// The states one step after or before `states`, over a step that satisfies `condition`.
    fn step(
        &mut self,
        (at, direction): (usize, Direction),
        states: Bdd,
        condition: Bdd,
        budget: &Budget,
    ) -> Result<Bdd, Stop> {
        let (manager, relation) = (&mut self.compiler.manager, &self.relations[at]);
        let mut result = match direction {
            Direction::Forward => states,
            Direction::Backward => manager.swap_pairs(states, budget)?,
        };
        let parts = [&condition].into_iter().chain(&relation.clusters[1..]);
        for (&part, &cube) in parts.zip(&relation.cubes[direction as usize]) {
            result = manager.and_exists(result, part, cube, budget)?;
        }
        match direction {
            Direction::Forward => manager.swap_pairs(result, budget),
            Direction::Backward => Ok(result),
        }
    }

    /// All that `seeds` lead to, or come from, without leaving the states that may be fair.
    fn closure(&mut self, direction: Direction, seeds: Bdd, budget: &Budget) -> Result<Bdd, Stop> {
        let (mut reached, mut frontier, within) = (Bdd::FALSE, seeds, self.fair);
        loop {
            let open = self.manager().and(within, !reached, budget)?;
            frontier = self.manager().and(frontier, open, budget)?;
            reached = self.manager().or(reached, frontier, budget)?;
            if frontier == Bdd::FALSE || reached == within {
                return Ok(reached);
            }
            self.tidy(&[reached, frontier], budget)?;
            frontier = self.step((1, direction), frontier, Bdd::TRUE, budget)?;
        }
    }

    fn keep_reachable(&mut self, budget: &Budget) -> Result<(), Stop> {
        let initial = self.step((0, Direction::Forward), Bdd::TRUE, Bdd::TRUE, budget)?;
        self.fair = self.closure(Direction::Forward, initial, budget)?;
        Ok(())
    }

    /// Shrinks `fair` to the fair states in it. It holds all of those even if this is cut short.
    fn keep_fair(&mut self, budget: &Budget) -> Result<(), Stop> {
        let conditions = self.relations[1].conditions[1..].to_vec();
        // True stands for having any successor, which needs no closure.
        let mut unchanged = 0;
        for &condition in [Bdd::TRUE].iter().chain(&conditions).cycle() {
            let before = self.fair;
            self.held = vec![before];
            let seeds = self.step((1, Direction::Backward), before, condition, budget)?;
            self.fair = match condition {
                Bdd::TRUE => self.manager().and(before, seeds, budget)?,
                _ => self.closure(Direction::Backward, seeds, budget)?,
            };
            unchanged = if self.fair == before { unchanged + 1 } else { 0 };
            if unchanged > conditions.len() {
                break;
            }
            self.tidy(&[], budget)?;
        }
        Ok(())
    }
}

impl Space for Diagrams {
    fn terms(&mut self) -> &mut TermStore {
        &mut self.terms
    }

    fn image(
        &mut self,
        from: Region,
        given: Term,
        truth: Option<bool>,
        budget: &Budget,
    ) -> Result<Region, Stop> {
        let (at, states) = match from {
            Region::EMPTY => return Ok(from),
            Region::INITIAL => (0, Bdd::TRUE),
            Region(states) => (1, Bdd(states)),
        };
        let given = self.hidden.project(&mut self.terms, given, budget)?;
        let mut condition = self.compiler.truth(&self.terms, given, budget)?;
        if let Some(truth) = truth {
            let goal = self.relations[at].conditions[0].negated_if(!truth);
            condition = self.manager().and(condition, goal, budget)?;
        }
        let reached = self.step((at, Direction::Forward), states, condition, budget)?;
        Ok(Region(self.compiler.manager.and(reached, self.fair, budget)?.0))
    }

    fn union(&mut self, a: Region, b: Region, budget: &Budget) -> Result<Region, Stop> {
        Ok(Region(self.manager().or(Bdd(a.0), Bdd(b.0), budget)?.0))
    }

    fn fix(
        &mut self,
        region: Region,
        latch: Term,
        value: bool,
        budget: &Budget,
    ) -> Result<Region, Stop> {
        let variable = self.compiler.manager.variable(self.compiler.bits[&latch][0]);
        let literal = variable.negated_if(!value);
        Ok(Region(self.manager().and_exists(Bdd(region.0), literal, variable, budget)?.0))
    }

    fn is_doubtful(&self, _: Region) -> bool {
        false
    }

    fn is_crowded(&self) -> bool {
        self.compiler.manager.len() >= self.next_collection
            || self.terms.len() > self.original.len() + MOST_NEW_TERMS
    }

    fn forget(&mut self, keep: &mut Belief, budget: &Budget) -> Result<(), Stop> {
        self.compiler.clear();
        self.terms = self.original.clone();
        self.hidden.forget();
        let kept = keep.iter().filter(|&&region| region != Region::INITIAL);
        self.tidy(&kept.map(|region| Bdd(region.0)).collect::<Vec<_>>(), budget)
    }
}
