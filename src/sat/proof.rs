//! Resolution proofs, rebuilt from a log of clauses (Gurfinkel and Vizel, FMCAD 2014).
//!
//! The search only lists the clauses that it is given and those that it learns. Each learnt
//! clause follows from the earlier ones by unit propagation, which is replayed here, so a search
//! without a log does no bookkeeping at all.

use super::{Lit, Solver};
use crate::budget::{Budget, Stop};
use crate::collections::Set;

const BROKEN: Stop = Stop::Incomplete("the proof could not be replayed");

/// The clauses of a search, in order, each with whether it was learnt.
#[derive(Default)]
pub struct ProofLog {
    clauses: Vec<(Vec<Lit>, bool)>,
    /// Theories give the same lemma again and again.
    known: Set<Vec<Lit>>,
}

/// How a clause is obtained. Steps refer to earlier ones by position.
#[derive(Clone)]
pub enum Step<L = Lit> {
    /// An input clause or a theory lemma.
    Given(Vec<L>),
    /// A first clause, resolved in turn with others on these literals of theirs.
    Chain(usize, Vec<(L, usize)>),
}

impl Solver {
    /// Starts the log. Call it before adding any clause.
    pub fn log_proof(&mut self) {
        self.trail.log = Some(Box::default());
    }

    /// After a query that was unsatisfiable under `assumptions`: a derivation of the empty clause,
    /// in which they are given as unit clauses. This ends the log.
    pub fn refutation(&mut self, assumptions: &[Lit], budget: &Budget) -> Result<Vec<Step>, Stop> {
        let mut log = self.trail.log.take().ok_or(BROKEN)?;
        assumptions.iter().for_each(|&assumption| log.record(vec![assumption], false));
        log.replay(budget)
    }
}

impl ProofLog {
    /// Records a clause: one that is given, or one that unit propagation derives from the earlier.
    #[cold]
    pub fn record(&mut self, mut clause: Vec<Lit>, is_learnt: bool) {
        clause.sort_unstable();
        clause.dedup();
        if self.known.insert(clause.clone()) {
            self.clauses.push((clause, is_learnt));
        }
    }

    fn replay(self, budget: &Budget) -> Result<Vec<Step>, Stop> {
        let literals = self.clauses.iter().flat_map(|entry| &entry.0);
        let size = literals.map(|literal| (literal.index() | 1) + 1).max().unwrap_or(0);
        let mut replay = Replay {
            watches: vec![Vec::new(); size],
            reasons: vec![None; size],
            marked: vec![false; size],
            ..Replay::default()
        };
        for (clause, is_learnt) in self.clauses {
            if clause.iter().any(|&literal| replay.is_true(literal)) {
                continue;
            }
            let step = if is_learnt {
                replay.derive(&clause, budget)?
            } else {
                Step::Given(clause.clone())
            };
            if let Some(conflict) = replay.attach(clause, step, budget)? {
                let last = replay.analyse(conflict, None);
                replay.steps.push(last);
                return Ok(trim(replay.steps));
            }
        }
        Err(BROKEN)
    }
}

/// Drops the steps that the last one does not depend on.
fn trim(steps: Vec<Step>) -> Vec<Step> {
    let mut needed = vec![false; steps.len()];
    needed[steps.len() - 1] = true;
    for (position, step) in steps.iter().enumerate().rev() {
        if let (true, Step::Chain(first, rest)) = (needed[position], step) {
            needed[*first] = true;
            rest.iter().for_each(|link| needed[link.1] = true);
        }
    }
    let (mut kept, mut positions) = (Vec::new(), Vec::new());
    for (mut step, needed) in steps.into_iter().zip(needed) {
        positions.push(kept.len());
        if let Step::Chain(first, rest) = &mut step {
            *first = positions[*first];
            rest.iter_mut().for_each(|link| link.1 = positions[link.1]);
        }
        kept.extend(needed.then_some(step));
    }
    kept
}

/// The reason of a literal that is assumed.
const ASSUMED: usize = usize::MAX;

#[derive(Default)]
struct Replay {
    steps: Vec<Step>,
    /// By step: its clause, with the watched literals first.
    clauses: Vec<Vec<Lit>>,
    watches: Vec<Vec<usize>>,
    /// By true literal: the step that implies it. For a fact, that step is a unit clause.
    reasons: Vec<Option<usize>>,
    marked: Vec<bool>,
    /// The true literals that are not facts yet.
    trail: Vec<Lit>,
}

impl Replay {
    fn is_true(&self, literal: Lit) -> bool {
        self.reasons[literal.index()].is_some()
    }

    fn assign(&mut self, literal: Lit, reason: usize) {
        self.reasons[literal.index()] = Some(reason);
        self.trail.push(literal);
    }

    /// Adds a clause and its consequences; gives a clause that is then false, if there is one.
    fn attach(
        &mut self,
        mut clause: Vec<Lit>,
        step: Step,
        budget: &Budget,
    ) -> Result<Option<usize>, Stop> {
        let id = self.steps.len();
        clause.sort_by_key(|&literal| self.is_true(!literal));
        let open = clause.iter().take_while(|&&literal| !self.is_true(!literal)).count();
        match open {
            0 => {}
            1 => self.assign(clause[0], id),
            _ => clause[..2].iter().for_each(|literal| self.watches[literal.index()].push(id)),
        }
        self.steps.push(step);
        self.clauses.push(clause);
        let conflict = if open == 0 { Some(id) } else { self.propagate(budget)? };
        for fact in std::mem::take(&mut self.trail) {
            let reason = self.reasons[fact.index()].ok_or(BROKEN)?;
            let unit = self.analyse(reason, Some(fact));
            self.reasons[fact.index()] = Some(self.steps.len());
            self.steps.push(unit);
            self.clauses.push(vec![fact]);
        }
        Ok(conflict)
    }

    /// The chain that gives `clause`, or a part of it.
    fn derive(&mut self, clause: &[Lit], budget: &Budget) -> Result<Step, Stop> {
        for &literal in clause {
            if !self.is_true(!literal) {
                self.assign(!literal, ASSUMED);
            }
        }
        let conflict = self.propagate(budget)?.ok_or(BROKEN)?;
        let chain = self.analyse(conflict, None);
        for literal in self.trail.drain(..) {
            self.reasons[literal.index()] = None;
        }
        Ok(chain)
    }

    fn propagate(&mut self, budget: &Budget) -> Result<Option<usize>, Stop> {
        let mut done = 0;
        while let Some(falsified) = self.trail.get(done).map(|&literal| !literal) {
            done += 1;
            let mut watchers = std::mem::take(&mut self.watches[falsified.index()]);
            budget.spend(1 + 2 * watchers.len() as u64)?;
            let mut conflict = None;
            watchers
                .retain(|&id| conflict.is_some() || self.keeps_watch(id, falsified, &mut conflict));
            self.watches[falsified.index()] = watchers;
            if conflict.is_some() {
                return Ok(conflict);
            }
        }
        Ok(None)
    }

    /// Visits a clause that watches `falsified`, and says whether it still does.
    fn keeps_watch(&mut self, id: usize, falsified: Lit, conflict: &mut Option<usize>) -> bool {
        if self.clauses[id][0] == falsified {
            self.clauses[id].swap(0, 1);
        }
        let other = self.clauses[id][0];
        if self.is_true(other) {
            return true;
        }
        match self.clauses[id][2..].iter().position(|&literal| !self.is_true(!literal)) {
            Some(position) => {
                self.clauses[id].swap(1, position + 2);
                self.watches[self.clauses[id][1].index()].push(id);
                return false;
            }
            None if self.is_true(!other) => *conflict = Some(id),
            None => self.assign(other, id),
        }
        true
    }

    /// Resolves away the false literals of the clause `first`, all but `kept` and the assumed.
    fn analyse(&mut self, first: usize, kept: Option<Lit>) -> Step {
        let (mut links, mut seen) = (Vec::new(), Vec::new());
        self.mark_causes(first, kept, &mut seen);
        for position in (0..self.trail.len()).rev() {
            let literal = self.trail[position];
            if std::mem::take(&mut self.marked[literal.index()])
                && let Some(reason) = self.reasons[literal.index()].filter(|&r| r != ASSUMED)
            {
                links.push((literal, reason));
                self.mark_causes(reason, Some(literal), &mut seen);
            }
        }
        // What is still marked was not on the trail, and so is a fact.
        for fact in seen {
            if std::mem::take(&mut self.marked[fact.index()]) {
                links.extend(self.reasons[fact.index()].map(|unit| (fact, unit)));
            }
        }
        Step::Chain(first, links)
    }

    fn mark_causes(&mut self, id: usize, except: Option<Lit>, seen: &mut Vec<Lit>) {
        for &literal in self.clauses[id].iter().filter(|&&literal| Some(literal) != except) {
            if !std::mem::replace(&mut self.marked[(!literal).index()], true) {
                seen.push(!literal);
            }
        }
    }
}
