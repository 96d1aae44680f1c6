//! Craig interpolants, for a pair of formulas or a whole sequence.
//!
//! They are read off a refutation by McMillan's rules (TCS 2005), all cuts from one proof, with
//! each atom given to the last part that may speak of it. Where the proof has an atom that no part
//! may speak of, they are computed by projection instead.

use super::colour::{Colouring, Parts};
use super::{cover, farkas};
use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver, Step};
use crate::term::{Sort, Term, TermStore};

/// Interpolants `I1 … In-1` for `parts` `A1 … An`, or `None` if their conjunction is satisfiable.
///
/// With `I0` true and `In` false, `Ik-1 and Ak` implies `Ik`, and `Ik` has only symbols that occur
/// both in `A1 … Ak` and in the parts after.
pub fn sequence_interpolants(
    terms: &mut TermStore,
    parts: &[Term],
    budget: &Budget,
) -> Result<Option<Vec<Term>>, Stop> {
    let Some(refuted) = refute(terms, parts, budget)? else { return Ok(None) };
    // A proof over words speaks of single bits, and its interpolants seldom generalise.
    if terms.variables_of(parts.iter().copied()).iter().any(|&variable| terms.width(variable) > 0) {
        for method in [cover::interpolants, cover::backward_interpolants] {
            match budget.limited(budget.tuning().interp_interpolate_word_level_work, || {
                method(terms, parts, budget)
            }) {
                Ok(None) | Err(Stop::Incomplete(_)) => {}
                outcome => return outcome,
            }
        }
    }
    match read_proof(terms, refuted, budget)? {
        Some(found) => Ok(Some(found)),
        None => cover::interpolants(terms, parts, budget).map(Some),
    }
}

/// A solver that has refuted the parts, each under a guard.
struct Refuted {
    solver: Solver,
    /// Of the parts with their guards.
    colouring: Colouring,
}

/// `None` if the parts are satisfiable together.
fn refute(terms: &mut TermStore, parts: &[Term], budget: &Budget) -> Result<Option<Refuted>, Stop> {
    let mut solver = Solver::with_proof();
    let (mut guards, mut guarded) = (Vec::new(), Vec::new());
    for &part in parts {
        let guard = terms.variable(Sort::Bool);
        solver.assert_under(terms, guard, part, budget)?;
        guards.push(guard);
        // Only its symbols matter, and this connective never folds them away.
        guarded.push(terms.xor(guard, part));
    }
    let answer = solver.check(terms, &guards, budget)?;
    Ok((answer == Answer::Unsat)
        .then(|| Refuted { solver, colouring: Colouring::new(terms, &guarded) }))
}

fn read_proof(
    terms: &mut TermStore,
    Refuted { solver, colouring }: Refuted,
    budget: &Budget,
) -> Result<Option<Vec<Term>>, Stop> {
    let steps = solver.refutation(terms, budget)?;
    ProofReader { terms, colouring, budget }.interpolants(&steps)
}

/// The interpolants of the refutation, if it can be coloured.
#[cfg(test)]
pub fn from_proof_alone(
    terms: &mut TermStore,
    parts: &[Term],
    budget: &Budget,
) -> Result<Option<Vec<Term>>, Stop> {
    refute(terms, parts, budget)?.map_or(Ok(None), |refuted| read_proof(terms, refuted, budget))
}

struct ProofReader<'a> {
    terms: &'a mut TermStore,
    colouring: Colouring,
    budget: &'a Budget,
}

impl ProofReader<'_> {
    /// The interpolants of the last step, unless the proof cannot be coloured.
    fn interpolants(&mut self, steps: &[Step<Term>]) -> Result<Option<Vec<Term>>, Stop> {
        let mut partial: Vec<Vec<Term>> = Vec::with_capacity(steps.len());
        for step in steps {
            partial.push(match step {
                Step::Given(clause) => match self.of_clause(clause)? {
                    Some(found) => found,
                    None => return Ok(None),
                },
                Step::Chain(first, links) => self.of_chain(*first, links, &partial)?,
            });
        }
        Ok(partial.pop())
    }

    /// A given clause is valid or has its part's guard, so any part that may speak of all its
    /// literals can own it. Otherwise it is a theory lemma across parts.
    fn of_clause(&mut self, clause: &[Term]) -> Result<Option<Vec<Term>>, Stop> {
        let ranges: Vec<Parts> = clause.iter().map(|&l| self.colouring.of(self.terms, l)).collect();
        let cuts = self.colouring.all.last;
        self.budget.spend((10 * clause.len() * cuts) as u64)?;
        if ranges.iter().any(|range| range.is_empty()) {
            return Ok(None);
        }
        let owners = ranges.iter().fold(self.colouring.all, |common, &range| common.meet(range));
        if !owners.is_empty() {
            let at_cut = |cut: usize| {
                let later = clause.iter().zip(&ranges).filter(|(_, range)| range.last > cut);
                if cut < owners.last { Term::TRUE } else { self.terms.any(later.map(|l| *l.0)) }
            };
            return Ok(Some((0..cuts).map(at_cut).collect()));
        }
        let mut groups = vec![Vec::new(); cuts + 1];
        for (&literal, range) in clause.iter().zip(&ranges) {
            groups[range.last].push(!literal);
        }
        if let Some(found) = farkas::interpolants(self.terms, &groups, self.budget)? {
            return Ok(Some(found));
        }
        let parts: Vec<Term> = groups.into_iter().map(|group| self.terms.all(group)).collect();
        match cover::interpolants(self.terms, &parts, self.budget) {
            Err(Stop::Incomplete(_)) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Resolving on an atom of the earlier parts is a disjunction, on any other a conjunction.
    fn of_chain(
        &mut self,
        first: usize,
        links: &[(Term, usize)],
        partial: &[Vec<Term>],
    ) -> Result<Vec<Term>, Stop> {
        let links: Vec<(usize, &[Term])> = (links.iter())
            .map(|&(pivot, step)| (self.colouring.of(self.terms, pivot).last, &partial[step][..]))
            .collect();
        let mut results = partial[first].clone();
        for (cut, result) in results.iter_mut().enumerate() {
            self.budget.spend(5 * links.len() as u64)?;
            for run in links.chunk_by(|a, b| (a.0 <= cut) == (b.0 <= cut)) {
                let operands = run.iter().map(|link| link.1[cut]).chain([*result]);
                *result = if run[0].0 <= cut {
                    self.terms.any(operands)
                } else {
                    self.terms.all(operands)
                };
            }
        }
        Ok(results)
    }
}
