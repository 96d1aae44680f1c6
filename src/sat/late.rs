//! Clauses that arrive in the middle of a query, as lemmas against its assignment.
//!
//! The search goes on from where it stood, and undoes only the levels that a new clause would have
//! changed (Nieuwenhuis, Oliveras and Tinelli, JACM 2006, the rule T-Learn).
//!
//! Invariant: once the clauses are attached, a watched literal is false only if the other is true
//! at its level or below, as after propagation.

use std::cmp::Reverse;

use super::trail::Reason;
use super::{Answer, Lit, Solver, Theory};
use crate::budget::{Budget, Stop};

/// What has been added since a query was suspended.
pub struct Late {
    pub clauses: Vec<Vec<Lit>>,
    /// How many variables there were, and how many of them the query's own domain had.
    variable_count: usize,
    domain_size: usize,
}

impl Solver {
    /// After a satisfiable query: keeps its assignment while clauses and dependencies are added.
    /// [`Self::resume`] or [`Self::reset`] ends that.
    pub fn suspend(&mut self) {
        let variable_count = self.watches.len() / 2;
        let domain_size = self.domain.this_query().len();
        self.late = Some(Late { clauses: Vec::new(), variable_count, domain_size });
    }

    /// Whether the assignment of a query is being kept.
    pub fn is_suspended(&self) -> bool {
        self.late.is_some()
    }

    /// Like [`Self::solve`], but goes on with the query if that is suspended.
    pub fn resume(
        &mut self,
        assumptions: &[Lit],
        theory: &mut impl Theory,
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        let Some(late) = &self.late else { return self.solve(assumptions, theory, budget) };
        let entering = &self.domain.this_query()[late.domain_size..];
        // Propagation has skipped the clauses of variables outside the domain.
        let has_skipped = entering.iter().any(|var| {
            let is_watched = |value| !self.watches[var.lit(value).index()].is_empty();
            var.index() < late.variable_count && (is_watched(true) || is_watched(false))
        });
        let Some(Late { clauses, .. }) = self.late.take_if(|_| !has_skipped) else {
            return self.solve(assumptions, theory, budget);
        };
        entering.iter().for_each(|&var| self.order.insert(var));
        let work = 3 * entering.len() as u64 + 10 * clauses.len() as u64;
        for clause in clauses {
            self.add_under_assignment(clause, theory);
        }
        if self.contradictory {
            return Ok(Answer::Unsat);
        }
        self.search(assumptions, theory, budget, work)
    }

    fn add_under_assignment(&mut self, mut clause: Vec<Lit>, theory: &mut impl Theory) {
        let trail = &self.trail;
        let falsified_at = |l: Lit| trail.is_false(l).then(|| trail.level_of(l.var()));
        let satisfied_at = |l: Lit| falsified_at(!l);
        let given = clause.clone();
        clause.retain(|&literal| falsified_at(literal) != Some(0));
        clause.sort_unstable();
        clause.dedup();
        let is_valid = clause.iter().any(|&literal| satisfied_at(literal) == Some(0))
            || clause.windows(2).any(|pair| pair[0] == !pair[1]);
        if is_valid {
            return;
        }
        // The best watches come first: true early, then open, then false late.
        clause
            .sort_by_key(|&l| (falsified_at(l).map(Reverse), satisfied_at(l).unwrap_or(u32::MAX)));
        let [first, second, ..] = clause[..] else {
            self.backtrack(0, theory);
            return self.add_clause(&given);
        };
        let unit_at =
            falsified_at(second).filter(|&level| satisfied_at(first).is_none_or(|own| own > level));
        let is_tied = unit_at.is_some() && falsified_at(first) == unit_at;
        self.trail.log(given.into_iter(), false);
        if let Some(level) = unit_at {
            self.backtrack(level - u32::from(is_tied), theory);
        }
        let reason: Reason = self.attach(&clause, None);
        if unit_at.is_some() && !is_tied && self.trail.is_open(first.var()) {
            self.trail.assign(first, reason);
        }
    }
}
