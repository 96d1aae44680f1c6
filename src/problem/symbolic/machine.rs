//! The transition relation, and images under it.
//!
//! The relation is kept in clusters, and each variable is quantified after the last cluster that
//! mentions it (Burch, Clarke and Long, 1991). The parts are ordered so that variables go early
//! (Ranjan, Aziz, Brayton, Plessier and Pixley, IWLS 1995).

use super::compile::Compiler;
use super::finite::{Finite, Hidden};
use super::sets::Sets;
use super::{Phase, Set, Stage, order};
use crate::bdd::MOST_PAIRS;
use crate::budget::{Budget, Stop};
use crate::collections;
use crate::term::{Term, TermStore};

/// A cluster takes no further part that would make it larger than this.
const CLUSTER_SIZE: usize = 1500;
/// More parts than this are taken as they come, since ordering them is quadratic.
const MOST_ORDERED_PARTS: usize = 1500;
/// Operations recurse once for each variable, and an engine's thread has a small stack.
pub const MOST_CHECKED_PAIRS: usize = 1024;
pub const TOO_MANY_BITS: Stop =
    Stop::Incomplete("decision diagrams are limited to 1,024 bits of state and input");
/// Past so many nodes, about 200 MB, other engines have the better chance.
const MOST_CHECKED_NODES: usize = 5_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// A conjunction, with the schedule of its quantifiers.
#[derive(Default)]
pub(super) struct Relation {
    pub clusters: Vec<Set>,
    /// By direction: the variables that no cluster mentions, and then those that go with each.
    cubes: [Vec<Set>; 2],
}

pub struct Machine {
    pub sets: Sets,
    /// It grew from the system's store.
    pub terms: TermStore,
    pub hidden: Hidden,
    pub(super) latches: Vec<Term>,
    pub(super) inputs: Vec<Term>,
    pub(super) state_bits: collections::Set<u32>,
    pairs: usize,
    /// By stage: the whole relation, and the constraints alone.
    pub(super) relations: [Relation; 2],
    constraints: [Relation; 2],
    /// By stage: the steps that satisfy each watched term.
    watched: [Vec<Set>; 2],
    focus: Option<Focus>,
}

/// The reachable states, and a relation that agrees with the later steps' from those states.
struct Focus {
    reachable: Set,
    relation: Relation,
}

impl Machine {
    /// A machine for a monitor, which has no other engine to give way to.
    pub fn for_monitoring(finite: Finite, budget: &Budget) -> Result<Machine, Stop> {
        let too_many =
            Stop::Incomplete("decision diagrams are limited to 4,096 bits of state and input");
        Machine::new(finite, MOST_PAIRS, usize::MAX, budget)?.ok_or(too_many)
    }

    pub fn for_checking(finite: Finite, budget: &Budget) -> Result<Machine, Stop> {
        Machine::new(finite, MOST_CHECKED_PAIRS, MOST_CHECKED_NODES, budget)?.ok_or(TOO_MANY_BITS)
    }

    fn new(
        finite: Finite,
        most_pairs: usize,
        most_nodes: usize,
        budget: &Budget,
    ) -> Result<Option<Machine>, Stop> {
        let width = |&latch: &Term| finite.terms.width(latch).max(1) as usize;
        if finite.latches.iter().map(width).sum::<usize>() > most_pairs {
            return Ok(None);
        }
        let layout = order::layout(&finite, budget)?;
        if layout.pairs > most_pairs {
            return Ok(None);
        }
        let Finite { terms, phases, latches, inputs, ranges, hidden, .. } = finite;
        let mut machine = Machine {
            state_bits: latches.iter().flat_map(|latch| &layout.bits[latch]).copied().collect(),
            sets: Sets::new(Compiler::new(layout.pairs, layout.bits, ranges), most_nodes),
            terms,
            hidden,
            latches,
            inputs,
            pairs: layout.pairs,
            relations: Default::default(),
            constraints: Default::default(),
            watched: Default::default(),
            focus: None,
        };
        for (stage, phase) in phases.iter().enumerate() {
            machine.add_phase(stage, phase, budget)?;
        }
        Ok(Some(machine))
    }

    /// The steps at which `term` holds.
    pub fn truth(&mut self, term: Term, budget: &Budget) -> Result<Set, Stop> {
        let truth =
            self.sets.attempt(budget, |compiler| compiler.truth(&self.terms, term, budget))?;
        Ok(self.sets.hold(truth))
    }

    pub fn watched(&self, stage: Stage) -> &[Set] {
        &self.watched[stage as usize]
    }

    /// Goes back to an earlier store of terms.
    pub fn forget_terms(&mut self, earlier: TermStore) {
        self.sets.compiler.clear();
        self.hidden.forget();
        self.terms = earlier;
    }

    /// The part of `states` where the Boolean `latch` has this `value`, with that latch set free.
    pub fn given_latch(
        &mut self,
        states: &Set,
        latch: Term,
        value: bool,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        self.sets.cofactor(states, self.sets.compiler.bits[&latch][0], value, budget)
    }

    fn add_phase(&mut self, stage: usize, phase: &Phase, budget: &Budget) -> Result<(), Stop> {
        let mut parts = Vec::new();
        for &constraint in &phase.constraints {
            parts.push(self.truth(constraint, budget)?);
        }
        self.constraints[stage] = self.relation(parts.clone(), budget)?;
        for (&latch, &next) in self.latches.iter().zip(&phase.nexts) {
            let update = self
                .sets
                .attempt(budget, |compiler| compiler.update(&self.terms, latch, next, budget))?;
            parts.extend(update.into_iter().map(|part| self.sets.hold(part)));
        }
        self.relations[stage] = self.relation(parts, budget)?;
        for &term in &phase.watched {
            let truth = self.truth(term, budget)?;
            self.watched[stage].push(truth);
        }
        Ok(())
    }

    /// Next comes the part that frees the most present variables for the next ones it brings in.
    fn ordered(&self, parts: Vec<Set>, budget: &Budget) -> Result<Vec<Set>, Stop> {
        if parts.len() > MOST_ORDERED_PARTS {
            return Ok(parts);
        }
        let support = |part: &Set| Vec::from_iter(self.sets.manager().support(part.bdd()));
        let mut left: Vec<(Vec<u32>, Set)> =
            parts.into_iter().map(|part| (support(&part), part)).collect();
        let mut uses = vec![0_u32; 2 * self.pairs];
        left.iter()
            .flat_map(|(support, _)| support)
            .for_each(|&variable| uses[variable as usize] += 1);
        let mut is_met = vec![false; 2 * self.pairs];
        let mut ordered = Vec::new();
        loop {
            budget.spend(left.iter().map(|(support, _)| support.len() as u64).sum())?;
            // A variable that few parts share is nearly freed, which counts in proportion.
            let cost = |variable: u32| match (variable.is_multiple_of(2), is_met[variable as usize])
            {
                (true, true) => -1024 / i64::from(uses[variable as usize]),
                (true, false) => 256 - 1024 / i64::from(uses[variable as usize]),
                (false, true) => 0,
                (false, false) => 256,
            };
            let total =
                |&at: &usize| left[at].0.iter().map(|&variable| cost(variable)).sum::<i64>();
            let Some(best) = (0..left.len()).min_by_key(total) else { return Ok(ordered) };
            let (support, part) = left.remove(best);
            for variable in support {
                uses[variable as usize] -= 1;
                is_met[variable as usize] = true;
            }
            ordered.push(part);
        }
    }

    fn relation(&mut self, mut parts: Vec<Set>, budget: &Budget) -> Result<Relation, Stop> {
        parts.retain(|part| !(!part).is_empty());
        let mut clusters: Vec<Set> = Vec::new();
        for part in self.ordered(parts, budget)? {
            if let Some(last) = clusters.last_mut()
                && let Some(both) = budget
                    .limited(64 * CLUSTER_SIZE as u64, || self.sets.and(last, &part, budget))?
                && (both == *last || self.sets.size(&both, budget)? <= CLUSTER_SIZE)
            {
                *last = both;
            } else {
                clusters.push(part);
            }
        }
        // Going forward, only odd variables stay. Going backward, only those of the state.
        let mut last_use = vec![0; 2 * self.pairs];
        for (cluster, position) in clusters.iter().zip(1..) {
            for variable in self.sets.manager().support(cluster.bdd()) {
                last_use[variable as usize] = position;
            }
        }
        let mut cubes: [Vec<Set>; 2] = Default::default();
        for position in 0..=clusters.len() {
            let done =
                || (0..2 * self.pairs as u32).filter(|&own| last_use[own as usize] == position);
            cubes[Direction::Forward as usize]
                .push(self.sets.cube(done().filter(|own| own.is_multiple_of(2))));
            cubes[Direction::Backward as usize]
                .push(self.sets.cube(done().filter(|own| !self.state_bits.contains(own))));
        }
        Ok(Relation { clusters, cubes })
    }

    /// The states one step after or before `states`, over a step that satisfies `condition`.
    pub fn step(
        &mut self,
        stage: Stage,
        direction: Direction,
        states: &Set,
        condition: &Set,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        let (sets, relation) = (&mut self.sets, &self.relations[stage as usize]);
        if direction == Direction::Backward {
            let targets = sets.swapped(states, budget)?;
            return relation.product(sets, direction, &targets, condition, budget);
        }
        let successors = relation.product(sets, direction, states, condition, budget)?;
        sets.swapped(&successors, budget)
    }

    /// From now on, [`Machine::predecessors`] need only be right within `reachable`, which no step
    /// leaves. The other states then serve to make diagrams small (Coudert and Madre, ICCAD 1990).
    pub fn focus_on(&mut self, reachable: &Set, budget: &Budget) -> Result<(), Stop> {
        if self.focus.is_none() {
            let mut parts = Vec::new();
            for cluster in &self.relations[Stage::Later as usize].clusters {
                parts.push(self.sets.simplified(cluster, reachable, budget)?);
            }
            let relation = self.relation(parts, budget)?;
            self.focus = Some(Focus { reachable: reachable.clone(), relation });
        }
        Ok(())
    }

    /// Within the focus, these are the states whose later step can satisfy `condition` and end in
    /// `targets`.
    pub fn predecessors(
        &mut self,
        targets: &Set,
        condition: &Set,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        let Some(Focus { reachable, relation }) = &self.focus else {
            return self.step(Stage::Later, Direction::Backward, targets, condition, budget);
        };
        let targets = self.sets.simplified(targets, reachable, budget)?;
        let targets = self.sets.swapped(&targets, budget)?;
        relation.product(&mut self.sets, Direction::Backward, &targets, condition, budget)
    }

    /// The states that the first step leaves.
    pub fn initial(&mut self, budget: &Budget) -> Result<Set, Stop> {
        self.step(Stage::First, Direction::Forward, &Set::everything(), &Set::everything(), budget)
    }

    pub fn neighbours(
        &mut self,
        direction: Direction,
        states: &Set,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        self.step(Stage::Later, direction, states, &Set::everything(), budget)
    }

    /// Those of `states` from which a step satisfies `condition`, whether or not its result has an
    /// encoding.
    pub fn enabling(
        &mut self,
        stage: Stage,
        states: &Set,
        condition: &Set,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        self.constraints[stage as usize].product(
            &mut self.sets,
            Direction::Backward,
            states,
            condition,
            budget,
        )
    }
}

impl Relation {
    fn product(
        &self,
        sets: &mut Sets,
        direction: Direction,
        a: &Set,
        b: &Set,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        let mut parts = [b].into_iter().chain(&self.clusters).zip(&self.cubes[direction as usize]);
        parts.try_fold(a.clone(), |result, (part, cube)| {
            sets.and_exists(&result, part, cube, budget)
        })
    }
}
