//! Sets of states as formulas, with images by quantifier elimination.
//!
//! The fair states are sought by the fixpoint of Emerson and Lei. If it converges, a region has a
//! fair future just if it meets them. If not, its last iterate still contains them, and each region
//! that meets it is put to the liveness engines; where those give up, the region is *doubtful*.
//!
//! A region's formula is over the latches. Any other variable in it is one that could not be
//! eliminated, and is existentially quantified.

use super::{Belief, Region, Space};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::{eliminate, simplify};
use crate::mc::live::{self, Undecided};
use crate::mc::{Engine, Options, attempt};
use crate::problem::symbolic::Phase;
use crate::problem::symbolic::ranges::Ranges;
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::system::{Constraint, Latch, System};
use crate::term::{Evaluator, Model, Substitution, Term, TermStore};

/// The limits of the search for the fair states: work in all, and rounds of one fixpoint.
const FIXPOINT_WORK: u64 = 150_000_000;
const MOST_ROUNDS: usize = 200;
/// The work that one elimination, and one question about a region, may take.
const QUERY_WORK: u64 = 100_000_000;
/// A new region is compared with so many of the latest.
const MOST_COMPARED: usize = 256;
const MOST_NEW_TERMS: usize = 500_000;
const DIVERGES: Stop = Stop::Incomplete("the fixpoint does not converge");

struct Entry {
    formula: Term,
    /// A state of the region that may be fair, to tell it from others without the solver.
    witness: Model,
    is_doubtful: bool,
}

pub struct Formulas {
    /// Its terms are the store in use.
    system: System,
    /// The store before any observation.
    original: TermStore,
    /// They watch the formula's truth, and then the fairness conditions.
    phases: [Phase; 2],
    /// For each latch, a variable for its next value; oldest first.
    primed: Vec<Term>,
    /// Contains every fair state that a run reaches, and no unfair one if `is_exact`.
    fair: Term,
    is_exact: bool,
    /// By region. The first is the empty one.
    entries: Vec<Entry>,
    regions: Map<Term, Region>,
}

impl Formulas {
    pub fn new(
        mut system: System,
        phases: [Phase; 2],
        ranges: &Ranges,
        budget: &Budget,
    ) -> Result<Formulas, Stop> {
        let (states, terms) = (system.latches.iter().map(|latch| latch.state), &mut system.terms);
        let primed = states.clone().map(|state| terms.variable(terms.sort(state))).collect();
        let bounds: Vec<Term> =
            states.filter_map(|state| Some(ranges.get(&state)?.contains(terms, state))).collect();
        let (fair, original) = (terms.all(bounds), TermStore::new());
        let empty = Entry { formula: Term::FALSE, witness: Model::default(), is_doubtful: false };
        let (entries, regions) = (vec![empty], Map::default());
        let mut this =
            Formulas { system, original, phases, primed, fair, is_exact: false, entries, regions };
        this.is_exact = attempt(budget, FIXPOINT_WORK, || this.keep_fair(budget))?.is_some();
        this.original = this.system.terms.clone();
        Ok(this)
    }

    fn is_satisfiable(&mut self, parts: &[Term], budget: &Budget) -> Result<bool, Stop> {
        Ok(Solver::new().check(&mut self.system.terms, parts, budget)? == Answer::Sat)
    }

    /// The states that may be fair and have a step into `states` that satisfies `condition`.
    fn preimage(&mut self, states: Term, condition: Term, budget: &Budget) -> Result<Term, Stop> {
        let (System { terms, latches, inputs, .. }, phase) = (&mut self.system, &self.phases[1]);
        let mut stepping = Substitution::default();
        latches
            .iter()
            .zip(&phase.nexts)
            .for_each(|(latch, &next)| stepping.bind(latch.state, next));
        let arrives = stepping.apply(terms, states);
        let whole =
            terms.all(phase.constraints.iter().copied().chain([arrives, condition, self.fair]));
        eliminate(terms, inputs, whole, budget)
    }

    /// The states from which a step that satisfies `condition` can be reached.
    fn reaching(&mut self, condition: Term, budget: &Budget) -> Result<Term, Stop> {
        let mut reached = self.preimage(self.fair, condition, budget)?;
        let mut frontier = reached;
        for _ in 0..MOST_ROUNDS {
            if !self.is_satisfiable(&[self.fair, !reached], budget)? {
                return Ok(self.fair);
            }
            frontier = self.preimage(frontier, !reached, budget)?;
            if !self.is_satisfiable(&[frontier], budget)? {
                return Ok(reached);
            }
            let both = self.system.terms.or(reached, frontier);
            reached = simplify(&mut self.system.terms, both, budget)?;
        }
        Err(DIVERGES)
    }

    fn keep_fair(&mut self, budget: &Budget) -> Result<(), Stop> {
        let (conditions, mut unchanged) = (self.phases[1].watched[1..].to_vec(), 0);
        for _ in 0..MOST_ROUNDS {
            // True stands for having any successor.
            for &condition in [Term::TRUE].iter().chain(&conditions) {
                let kept = match condition {
                    Term::TRUE => self.preimage(self.fair, condition, budget)?,
                    _ => self.reaching(condition, budget)?,
                };
                unchanged += 1;
                if kept != self.fair && self.is_satisfiable(&[self.fair, !kept], budget)? {
                    (self.fair, unchanged) = (kept, 0);
                }
                if unchanged > conditions.len() {
                    return Ok(());
                }
            }
        }
        Err(DIVERGES)
    }

    fn formula(&self, region: Region) -> Term {
        self.entries[region.0 as usize].formula
    }

    /// The region of `formula`, which is an old one if that has the same fair states.
    fn region(&mut self, formula: Term, budget: &Budget) -> Result<Region, Stop> {
        if let Some(&known) = self.regions.get(&formula) {
            return Ok(known);
        }
        let (terms, mut solver) = (&mut self.system.terms, Solver::new());
        let answer = attempt(budget, QUERY_WORK, || {
            solver.assert(terms, self.fair, budget)?;
            solver.check(terms, &[formula], budget)
        })?;
        let mut entry = Entry { formula, witness: Model::default(), is_doubtful: true };
        let mut found = (answer == Some(Answer::Unsat)).then_some(Region::EMPTY);
        if answer == Some(Answer::Sat) {
            let states = self.system.latches.iter().map(|latch| latch.state);
            entry.witness.variables =
                states.map(|state| (state, solver.value(terms, state))).collect();
            found = attempt(budget, QUERY_WORK, || self.equivalent(&entry, &mut solver, budget))?
                .flatten();
            if found.is_none() {
                let is_live =
                    if self.is_exact { Some(true) } else { self.has_fair_run(formula, budget)? };
                entry.is_doubtful = is_live.is_none();
                found = (is_live == Some(false)).then_some(Region::EMPTY);
            }
        }
        let region = found.unwrap_or_else(|| {
            self.entries.push(entry);
            Region(self.entries.len() as u32 - 1)
        });
        self.regions.insert(formula, region);
        Ok(region)
    }

    /// `solver` has been told which states may be fair.
    fn equivalent(
        &mut self,
        new: &Entry,
        solver: &mut Solver,
        budget: &Budget,
    ) -> Result<Option<Region>, Stop> {
        let (terms, mut evaluator) = (&mut self.system.terms, Evaluator::default());
        evaluator.reset();
        let latest = self.entries.iter().enumerate().skip(1).rev().take(MOST_COMPARED);
        let overlapping: Vec<_> =
            latest.filter(|(_, old)| evaluator.holds(terms, &new.witness, old.formula)).collect();
        for (at, old) in overlapping {
            evaluator.reset();
            if evaluator.holds(terms, &old.witness, new.formula) {
                let differ = terms.xor(old.formula, new.formula);
                if solver.check(terms, &[differ], budget)? == Answer::Unsat {
                    return Ok(Some(Region(at as u32)));
                }
            }
        }
        Ok(None)
    }

    /// Asks the liveness engines whether a fair run starts in `states`.
    fn has_fair_run(&mut self, states: Term, budget: &Budget) -> Result<Option<bool>, Stop> {
        let (mut system, phase) = (self.system.clone(), &self.phases[1]);
        system.latches.iter_mut().zip(&phase.nexts).for_each(|(latch, &next)| latch.next = next);
        let known: Set<Term> = system.latches.iter().map(|latch| latch.state).collect();
        let quantified =
            system.terms.variables_of([states]).into_iter().filter(|v| !known.contains(v));
        system.inputs.extend(quantified);
        let starts = system.terms.implies(system.first, states);
        let required = phase.constraints.iter().copied().chain([starts, self.fair]);
        system.constraints =
            required.map(|holds| Constraint { holds, origin: Span::default() }).collect();
        let options = Options { engines: Engine::usual().collect(), jobs: 1, ..Options::default() };
        attempt(budget, QUERY_WORK, || {
            match live::check(&system, &phase.watched[1..], &[], &options, budget) {
                Ok(decision) => Ok(!decision.evidence.is_proof()),
                Err(Undecided::Stopped(stop)) => Err(stop),
                Err(Undecided::InternalError(_)) => {
                    Err(Stop::Incomplete("evidence failed its recheck"))
                }
            }
        })
    }
}

impl Space for Formulas {
    fn terms(&mut self) -> &mut TermStore {
        &mut self.system.terms
    }

    fn image(
        &mut self,
        from: Region,
        given: Term,
        truth: Option<bool>,
        budget: &Budget,
    ) -> Result<Region, Stop> {
        let (phase, states) = match from {
            Region::EMPTY => return Ok(from),
            Region::INITIAL => (&self.phases[0], Term::TRUE),
            _ => (&self.phases[1], self.formula(from)),
        };
        let (terms, mut parts) = (&mut self.system.terms, vec![states, given]);
        parts.extend(&phase.constraints);
        parts.extend(truth.map(|truth| phase.watched[0].negated_if(!truth)));
        parts.extend(self.primed.iter().zip(&phase.nexts).map(|(&a, &b)| terms.equal(a, b)));
        let step = terms.all(parts);
        let mut past = terms.variables_of([step]);
        past.retain(|variable| self.primed.binary_search(variable).is_err());
        let mut renaming = Substitution::default();
        let reached = attempt(budget, QUERY_WORK, || eliminate(terms, &past, step, budget))?;
        for &variable in past.iter().filter(|_| reached.is_none()) {
            renaming.bind(variable, terms.variable(terms.sort(variable)));
        }
        for (&primed, Latch { state, .. }) in self.primed.iter().zip(&self.system.latches) {
            renaming.bind(primed, *state);
        }
        let reached = renaming.apply(terms, reached.unwrap_or(step));
        self.region(reached, budget)
    }

    fn union(&mut self, a: Region, b: Region, budget: &Budget) -> Result<Region, Stop> {
        let (a, b) = (self.formula(a), self.formula(b));
        let both = self.system.terms.or(a, b);
        self.region(both, budget)
    }

    fn fix(
        &mut self,
        region: Region,
        latch: Term,
        value: bool,
        budget: &Budget,
    ) -> Result<Region, Stop> {
        let (formula, mut fixing) = (self.formula(region), Substitution::default());
        fixing.bind(latch, value.into());
        let fixed = fixing.apply(&mut self.system.terms, formula);
        self.region(fixed, budget)
    }

    fn is_doubtful(&self, region: Region) -> bool {
        self.entries.get(region.0 as usize).is_some_and(|entry| entry.is_doubtful)
    }

    fn is_crowded(&self) -> bool {
        self.system.terms.len() > self.original.len() + MOST_NEW_TERMS
    }

    fn forget(&mut self, keep: &mut Belief, _: &Budget) -> Result<(), Stop> {
        let old_terms = std::mem::replace(&mut self.system.terms, self.original.clone());
        let old_entries = self.entries.split_off(1);
        self.regions.clear();
        for region in keep {
            if let Some(old) = (region.0 as usize).checked_sub(1).and_then(|at| old_entries.get(at))
            {
                let formula =
                    self.system.terms.import(&old_terms, self.original.len(), old.formula);
                *region = Region(self.entries.len() as u32);
                self.entries.push(Entry { formula, witness: old.witness.clone(), ..*old });
            }
        }
        Ok(())
    }
}
