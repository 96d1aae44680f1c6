//! IC3's frames: frame `i` holds of every state within `i` steps of an initial one.
//!
//! A lemma is stored as the cube that it excludes, at the highest level at which it is known. In
//! the solver, each level has a guard that switches on its lemmas and the next level's guard.

use crate::budget::{Budget, Stop};
use crate::interp::Instance;
use crate::mc::generalise::{Cube, contains};
use crate::smt::Solver;
use crate::term::{Sort, Term, TermStore};

pub struct Lemma {
    /// Sorted literals over latches, and perhaps over bound variables.
    pub cube: Cube,
    /// The time, by [`Frames::time`], at which it last failed to move up.
    pub stuck_since: u64,
}

struct Level {
    guard: Term,
    lemmas: Vec<Lemma>,
    /// When this frame last grew stronger.
    changed_at: u64,
}

#[derive(Default)]
pub struct Frames {
    /// Level 0 stands for the initial states, and has no lemmas.
    levels: Vec<Level>,
    time: u64,
    clauses_in_solver: usize,
    /// The solver has each lemma with bound variables at these instances too.
    instances: Vec<Instance>,
}

impl Frames {
    /// The highest level.
    pub fn top(&self) -> usize {
        self.levels.len().saturating_sub(1)
    }

    pub fn guard(&self, level: usize) -> Term {
        self.levels[level].guard
    }

    /// A counter that grows with every lemma.
    pub fn time(&self) -> u64 {
        self.time
    }

    /// Whether the frame at `level` has grown stronger after `time`.
    pub fn changed_since(&self, level: usize, time: u64) -> bool {
        self.levels[level].changed_at > time
    }

    /// Notes that the frames up to `level` have grown stronger.
    pub fn touch(&mut self, levels: std::ops::RangeInclusive<usize>) {
        self.time += 1;
        self.levels[levels].iter_mut().for_each(|level| level.changed_at = self.time);
    }

    /// The lemmas whose highest level is `level`.
    pub fn lemmas(&mut self, level: usize) -> &mut Vec<Lemma> {
        &mut self.levels[level].lemmas
    }

    /// The cubes that the frame at `level` excludes.
    pub fn cubes_from(&self, level: usize) -> impl Iterator<Item = &Cube> {
        self.levels[level..].iter().flat_map(|level| &level.lemmas).map(|lemma| &lemma.cube)
    }

    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// The lemma that excludes `cube`, at each instance that changes it.
    pub fn instantiated(&self, terms: &mut TermStore, cube: &[Term]) -> Vec<Term> {
        let at = |instance: &Instance| {
            let lemma = !terms.all(cube.iter().copied());
            Some(instance.substitution().apply(terms, lemma)).filter(|&own| own != lemma)
        };
        self.instances.iter().filter_map(at).collect()
    }

    /// The lemma that excludes `cube`, with its instances.
    pub fn exclusion(&self, terms: &mut TermStore, cube: &[Term]) -> Term {
        let mut lemmas = self.instantiated(terms, cube);
        lemmas.push(!terms.all(cube.iter().copied()));
        terms.all(lemmas)
    }

    /// Gives the solver every lemma at one more instance.
    pub fn add_instance(
        &mut self,
        terms: &mut TermStore,
        solver: &mut Solver,
        instance: Instance,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let mut substitution = instance.substitution();
        for level in &self.levels {
            for lemma in &level.lemmas {
                let clause = !terms.all(lemma.cube.iter().copied());
                let image = substitution.apply(terms, clause);
                if image != clause {
                    solver.assert_under(terms, level.guard, image, budget)?;
                }
            }
        }
        self.instances.push(instance);
        self.touch(0..=self.top());
        Ok(())
    }

    pub fn add_level(
        &mut self,
        terms: &mut TermStore,
        solver: &mut Solver,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let guard = terms.variable(Sort::Bool);
        if let Some(below) = self.levels.last() {
            solver.assert_under(terms, below.guard, guard, budget)?;
        }
        self.levels.push(Level { guard, lemmas: Vec::new(), changed_at: self.time });
        Ok(())
    }

    /// The highest level, from `level` up, at which one lemma excludes `cube`.
    pub fn excluding_level(
        &self,
        terms: &TermStore,
        cube: &[Term],
        level: usize,
        budget: &Budget,
    ) -> Result<Option<usize>, Stop> {
        budget.spend(self.clauses_in_solver as u64 * cube.len() as u64)?;
        let excludes = |&at: &usize| {
            self.levels[at].lemmas.iter().any(|lemma| contains(terms, &lemma.cube, cube))
        };
        Ok((level..self.levels.len()).rev().find(excludes))
    }

    /// Excludes `cube` up to the last of `levels`; below the first it is excluded already.
    pub fn add(
        &mut self,
        terms: &mut TermStore,
        solver: &mut Solver,
        cube: Cube,
        levels: std::ops::RangeInclusive<usize>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let level = *levels.end();
        for lower in &mut self.levels[*levels.start()..=level] {
            budget.spend(4 * (lower.lemmas.len() * cube.len()) as u64)?;
            lower.lemmas.retain(|lemma| !contains(terms, &cube, &lemma.cube));
        }
        self.touch(levels);
        let clause = self.exclusion(terms, &cube);
        self.levels[level].lemmas.push(Lemma { cube, stuck_since: 0 });
        self.clauses_in_solver += 1;
        solver.assert_under(terms, self.guard(level), clause, budget)
    }

    /// Rids the solver of lemmas that were subsumed or moved up, once they outnumber the others.
    /// Their atoms would otherwise stay in every query.
    pub fn drop_stale_clauses(
        &mut self,
        terms: &mut TermStore,
        solver: &mut Solver,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let live = self.cubes_from(0).count();
        if self.clauses_in_solver
            <= 2 * live
                + (budget.tuning().ic3_frames_stale_clause_slack as usize)
                + self.levels.len()
        {
            return Ok(());
        }
        self.clauses_in_solver = live;
        let mut above = Term::TRUE;
        for position in (0..self.levels.len()).rev() {
            let guard = terms.variable(Sort::Bool);
            solver.retire(std::mem::replace(&mut self.levels[position].guard, guard));
            solver.assert_under(terms, guard, above, budget)?;
            for lemma in &self.levels[position].lemmas {
                let clause = self.exclusion(terms, &lemma.cube);
                solver.assert_under(terms, guard, clause, budget)?;
            }
            above = guard;
        }
        Ok(())
    }
}
