//! The CDCL loop: propagate, learn, restart, decide.
//!
//! Assumption `i` is the decision of level `i + 1`. Restarts keep the assumptions.

use super::trail::Reason;
use super::{FinalCheck, Lit, Solver, Theory};
use crate::budget::{Budget, Stop};

/// Conflicts in one query after which variables are ordered exactly.
const CONFLICTS_BEFORE_HEAP: u64 = 50;

/// The answer to a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// There is a model.
    Sat,
    /// There is none.
    Unsat,
}

/// Restarts after the intervals of Luby, Sinclair and Zuckerman (1993), by Knuth's doubling pair.
struct Restarts {
    conflicts: u64,
    /// The conflicts before the last restart.
    last: u64,
    /// Knuth's `u`: the number of the present run of doublings.
    run: u64,
    /// His `v`: the present interval, in units.
    interval: u64,
    unit: u64,
}

impl Restarts {
    fn take_due(&mut self) -> bool {
        let due = self.conflicts >= self.last + self.unit * self.interval;
        if due {
            self.last = self.conflicts;
            let is_peak = 1 << self.run.trailing_zeros() == self.interval;
            self.run += u64::from(is_peak);
            self.interval = if is_peak { 1 } else { 2 * self.interval };
        }
        due
    }
}

impl Solver {
    /// Decides the clauses and the theory under `assumptions`. After a stop, the solver is intact
    /// and keeps what it has learnt.
    pub fn solve(
        &mut self,
        assumptions: &[Lit],
        theory: &mut impl Theory,
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        self.reset(theory);
        self.core.clear();
        self.statistics.queries += 1;
        if self.contradictory {
            return Ok(Answer::Unsat);
        }
        let before = budget.spent();
        let work = self.enter_query_domain(assumptions.iter().map(|literal| literal.var()));
        let answer = self.search(assumptions, theory, budget, 200 + work);
        self.housekeeping.work_since_sweep += budget.spent() - before;
        answer
    }

    pub(super) fn search(
        &mut self,
        assumptions: &[Lit],
        theory: &mut impl Theory,
        budget: &Budget,
        mut work: u64,
    ) -> Result<Answer, Stop> {
        let assumption_levels = assumptions.len() as u32;
        let unit = budget.tuning().sat_restart_unit;
        let mut restarts = Restarts { conflicts: 0, last: 0, run: 1, interval: 1, unit };
        loop {
            budget.spend(std::mem::take(&mut work))?;
            // Pivoting after each assumption would be wasted: the next one moves the bounds again.
            let assumed = self.trail.level() >= assumption_levels;
            if self.propagate_with(theory, assumed, budget, &mut work)? {
                if self.trail.level() == 0 {
                    work += self.tidy();
                }
                if let Some(&assumption) = assumptions.get(self.trail.level() as usize) {
                    if self.assume(assumption) {
                        continue;
                    }
                    break;
                }
                if self.decide(theory, &mut work) {
                    continue;
                }
                debug_assert!(self.is_domain_assigned(), "an open variable was not queued");
                match theory.final_check(self, budget)? {
                    FinalCheck::Consistent => return budget.spend(work).map(|()| Answer::Sat),
                    FinalCheck::Continue => continue,
                    FinalCheck::Conflict(literals) => self.set_theory_conflict(&literals),
                }
            }
            if !self.learn(assumption_levels, &mut restarts, theory, &mut work) {
                break;
            }
        }
        budget.spend(work).map(|()| Answer::Unsat)
    }

    /// Propagates clauses and theory in turn, to a fixpoint. Returns false on a conflict.
    fn propagate_with(
        &mut self,
        theory: &mut impl Theory,
        thorough: bool,
        budget: &Budget,
        work: &mut u64,
    ) -> Result<bool, Stop> {
        while self.propagate(work) {
            if let Some(literals) = theory.propagate(&mut self.trail, thorough, budget)? {
                self.set_theory_conflict(literals);
                break;
            }
            if self.propagated == self.trail.literals().len() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn set_theory_conflict(&mut self, true_literals: &[Lit]) {
        self.conflict.clear();
        self.conflict.extend(true_literals.iter().map(|&literal| !literal));
        self.trail.log(self.conflict.iter().copied(), false);
    }

    /// Opens the level of an assumption. If it is false, finds the core and returns false.
    fn assume(&mut self, assumption: Lit) -> bool {
        if self.trail.is_false(assumption) {
            self.conflict.clear();
            self.conflict.push(assumption);
            self.core.push(assumption);
            self.collect_core();
            return false;
        }
        self.trail.open_level();
        if !self.trail.is_true(assumption) {
            self.trail.assign(assumption, Reason::Decision);
        }
        true
    }

    /// Makes a decision, unless the assignment is complete.
    fn decide(&mut self, theory: &mut impl Theory, work: &mut u64) -> bool {
        while let Some(var) = self.order.pop() {
            *work += 2;
            if self.trail.is_open(var) {
                let value = theory.phase(var).unwrap_or_else(|| self.order.phase(var));
                self.statistics.decisions += 1;
                *work += 10;
                self.trail.open_level();
                self.trail.assign(var.lit(value), Reason::Decision);
                return true;
            }
        }
        false
    }

    /// Learns from the conflict and backjumps. Returns false if the query is unsatisfiable.
    fn learn(
        &mut self,
        assumption_levels: u32,
        restarts: &mut Restarts,
        theory: &mut impl Theory,
        work: &mut u64,
    ) -> bool {
        self.statistics.conflicts += 1;
        // A theory may notice a conflict some levels after it arose.
        let level = self.conflict.iter().map(|l| self.trail.level_of(l.var())).max().unwrap_or(0);
        if level == 0 {
            self.contradictory = true;
            return false;
        }
        self.backtrack(level, theory);
        let asserting_level = self.analyze(work);
        let glue = self.analysis.glue(&self.trail, assumption_levels);
        self.backtrack(asserting_level, theory);
        let learnt = std::mem::take(&mut self.analysis.learnt);
        self.trail.log(learnt.iter().copied(), true);
        let reason =
            if learnt.len() == 1 { Reason::Decision } else { self.attach(&learnt, Some(glue)) };
        self.trail.assign(learnt[0], reason);
        self.analysis.learnt = learnt;
        self.order.decay();
        restarts.conflicts += 1;
        if restarts.conflicts == CONFLICTS_BEFORE_HEAP {
            self.order.switch_to_heap();
        }
        // Clauses are deleted only at level 0.
        if self.has_too_many_learnt_clauses() {
            self.backtrack(0, theory);
        } else if restarts.take_due() {
            self.backtrack(assumption_levels, theory);
        }
        true
    }
}
