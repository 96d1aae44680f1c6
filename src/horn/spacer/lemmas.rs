//! Spacer's frames: the lemmas of each predicate, how they are learnt, and how they move up.
//!
//! Invariant: each site's solver has every lemma of its body's predicates, under the guard of that
//! lemma's level, and each guard implies the next.

use super::{Obligation, Site, Spacer};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::generalise::{Cube, Frame, contains};
use crate::smt::Answer;
use crate::term::{Sort, Term, TermStore};

/// The level of the lemmas that hold at every height.
const FOR_EVER: usize = usize::MAX;

pub struct Lemma {
    /// What it excludes.
    cube: Cube,
    pub holds: Term,
    pub level: usize,
    /// The time at which it last failed to move up.
    stuck_since: u64,
}

/// What a query about a cube finds.
pub enum Reach {
    /// This site may derive a point of it, and its solver has that model.
    Through(usize),
    /// No site derives a point of these literals of it.
    Blocked(Cube),
}

/// Whether a query takes the atoms of the head's own predicate to lie outside its cube.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Induction {
    Assumed,
    NotAssumed,
}

struct Level<'a, 'b> {
    spacer: &'a mut Spacer<'b>,
    predicate: usize,
    level: usize,
}

impl Frame for Level<'_, '_> {
    fn terms(&mut self) -> &mut TermStore {
        &mut self.spacer.rules.terms
    }

    fn blocked_part(&mut self, cube: &[Term], budget: &Budget) -> Result<Option<Cube>, Stop> {
        Ok(
            match self.spacer.reach(self.predicate, cube, self.level, Induction::Assumed, budget)? {
                Reach::Through(_) => None,
                Reach::Blocked(part) => Some(part),
            },
        )
    }
}

impl Spacer<'_> {
    pub(super) fn add_level(&mut self, budget: &Budget) -> Result<(), Stop> {
        let guard = self.rules.terms.variable(Sort::Bool);
        if let Some(&below) = self.guards.last() {
            for site in self.sites.iter_mut().filter(|site| !site.body.is_empty()) {
                site.solver.assert_under(&mut self.rules.terms, below, guard, budget)?;
            }
        }
        self.guards.push(guard);
        self.predicates.iter_mut().for_each(|own| own.changed_at.push(self.time));
        Ok(())
    }

    /// The guard of the lemmas that hold of the body of a derivation at `level`.
    pub(super) fn frame(&self, level: usize) -> Term {
        self.guards[level.saturating_sub(1)]
    }

    pub(super) fn reach(
        &mut self,
        predicate: usize,
        cube: &[Term],
        level: usize,
        induction: Induction,
        budget: &Budget,
    ) -> Result<Reach, Stop> {
        let mut needed: Set<Term> = Set::default();
        for site in self.predicates[predicate].definitions.clone() {
            if level == 0 && !self.sites[site].body.is_empty() {
                continue;
            }
            let mut query = [&[self.frame(level)], cube].concat();
            for atom in &self.sites[site].body {
                if induction == Induction::Assumed && atom.predicate == predicate {
                    let inside = self.rules.terms.all(cube.iter().copied());
                    query.push(!self.rules.at(atom, inside));
                }
            }
            if self.is_satisfiable(site, &query, budget)? {
                return Ok(Reach::Through(site));
            }
            needed.extend(self.sites[site].solver.core());
        }
        Ok(Reach::Blocked(cube.iter().copied().filter(|own| needed.contains(own)).collect()))
    }

    /// Generalises the blocked `part` of an obligation, and adds it as high as it holds. Returns a
    /// conjecture, if its cluster suggests one.
    pub(super) fn learn(
        &mut self,
        obligation: &Obligation,
        part: Cube,
        budget: &Budget,
    ) -> Result<Option<Obligation>, Stop> {
        let Obligation { predicate, level, .. } = *obligation;
        let mut generaliser = std::mem::take(&mut self.predicates[predicate].generaliser);
        let frame = &mut Level { spacer: self, predicate, level };
        let mut cube = generaliser.generalise(frame, part, budget)?;
        loop {
            frame.level += 1;
            if frame.level == frame.spacer.guards.len() {
                break;
            }
            let Some(part) = frame.blocked_part(&cube, budget)? else { break };
            cube = part;
        }
        let highest = frame.level - 1;
        generaliser.note(&self.rules.terms, &cube);
        let own = &mut self.predicates[predicate];
        own.generaliser = generaliser;
        let full_size = budget.tuning().spacer_cluster_size as usize;
        let conjecture = own.clusters.note(&self.rules.terms, &cube, &obligation.cube, full_size);
        self.add_lemma(predicate, cube, 0..=highest, budget)?;
        Ok(conjecture.map(|cube| Obligation { predicate, cube, level }))
    }

    /// Excludes `cube` up to the last of `levels`; below the first it is excluded already.
    fn add_lemma(
        &mut self,
        predicate: usize,
        cube: Cube,
        levels: std::ops::RangeInclusive<usize>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (terms, own) = (&mut self.rules.terms, &mut self.predicates[predicate]);
        let level = *levels.end();
        budget.spend(4 * (own.lemmas.len() * cube.len()) as u64)?;
        own.lemmas.retain(|lemma| lemma.level > level || !contains(terms, &cube, &lemma.cube));
        self.time += 1;
        let changed = own.changed_at.iter_mut().take(level.saturating_add(1)).skip(*levels.start());
        changed.for_each(|time| *time = self.time);
        let holds = !terms.all(cube.iter().copied());
        own.lemmas.push(Lemma { cube, holds, level, stuck_since: 0 });
        for &site in &own.users {
            let Site { body, solver, .. } = &mut self.sites[site];
            for atom in body.iter().filter(|atom| atom.predicate == predicate) {
                let holds = self.rules.at(atom, holds);
                let terms = &mut self.rules.terms;
                match self.guards.get(level) {
                    Some(&guard) => solver.assert_under(terms, guard, holds, budget)?,
                    None => solver.assert(terms, holds, budget)?,
                }
            }
        }
        Ok(())
    }

    /// Takes the largest inductive part of `hints`, which are by predicate, as lemmas for ever.
    pub fn assume(&mut self, mut hints: Vec<Vec<Term>>, budget: &Budget) -> Result<(), Stop> {
        let count = hints.len();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for site in self.sites.iter_mut().filter(|site| site.predicate < count) {
                loop {
                    let mut query = vec![!self.rules.terms.all(hints[site.predicate].clone())];
                    for atom in &site.body {
                        let all = self.rules.terms.all(hints[atom.predicate].clone());
                        query.push(self.rules.at(atom, all));
                    }
                    if site.solver.check(&mut self.rules.terms, &query, budget)? == Answer::Unsat {
                        break;
                    }
                    hints[site.predicate].retain(|&own| site.solver.holds(&self.rules.terms, own));
                    has_changed = true;
                }
            }
        }
        for (predicate, own) in hints.into_iter().enumerate() {
            for holds in own {
                let cube = self.rules.terms.conjuncts(!holds);
                self.add_lemma(predicate, cube, 0..=FOR_EVER, budget)?;
            }
        }
        Ok(())
    }

    /// When the frames at `level` on which `predicate` rests last grew stronger.
    fn premises_changed_at(&self, predicate: usize, level: usize) -> u64 {
        let sites = self.predicates[predicate].definitions.iter();
        let atoms = sites.flat_map(|&site| &self.sites[site].body);
        atoms.map(|atom| self.predicates[atom.predicate].changed_at[level]).fold(1, u64::max)
    }

    /// Moves lemmas up as far as they hold. If a level is left without any, those above are a model.
    pub(super) fn propagate(&mut self, budget: &Budget) -> Result<Option<usize>, Stop> {
        for level in 0..self.guards.len() - 1 {
            for predicate in 0..self.predicates.len() {
                budget.spend(self.predicates[predicate].lemmas.len() as u64)?;
                let since = self.premises_changed_at(predicate, level);
                let is_due = |lemma: &&mut Lemma| lemma.level == level && lemma.stuck_since < since;
                while let Some(lemma) = self.predicates[predicate].lemmas.iter_mut().find(is_due) {
                    lemma.stuck_since = self.time;
                    let cube = lemma.cube.clone();
                    let above = level + 1;
                    if let Reach::Blocked(_) =
                        self.reach(predicate, &cube, above, Induction::NotAssumed, budget)?
                    {
                        self.add_lemma(predicate, cube, above..=above, budget)?;
                    }
                }
            }
            if self.predicates.iter().flat_map(|own| &own.lemmas).all(|lemma| lemma.level != level)
            {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }
}
