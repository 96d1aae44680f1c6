//! From the resolution steps of the SAT core to chains that the checker follows.
//!
//! Varisat, an independent SAT solver, gives a second opinion on each refutation. It can withhold an
//! acceptance, but not grant one.

use std::collections::BTreeSet;

use varisat::ExtendFormula;

use crate::budget::{Budget, Stop};
use crate::cert::resolution::{Chain, ClauseId, Clauses, Lit};
use crate::collections::{Map, Set};
use crate::sat::{self, Answer, NoTheory, Var};

const DISSENT: Stop = Stop::Incomplete("varisat does not confirm a refutation");

/// One step of the SAT core's refutation, in the checker's words.
pub enum Step {
    /// The checker has this clause. It may have fewer literals than the search's.
    Given(ClauseId),
    /// These earlier steps, in the order of propagation, are resolved on these variables.
    Resolvent { premises: Vec<usize>, pivots: Vec<usize> },
}

impl Step {
    /// The step that resolves `first` with `links`, which go backwards from the conflict.
    pub fn resolvent(
        first: usize,
        links: &[(sat::Lit, usize)],
        mut original: impl FnMut(sat::Lit) -> Lit,
    ) -> Step {
        Step::Resolvent {
            premises: links.iter().rev().map(|&(_, premise)| premise).chain([first]).collect(),
            pivots: links.iter().map(|&(pivot, _)| original(pivot).variable()).collect(),
        }
    }
}

/// Chains that extend `clauses`, each taking the next position.
struct Extension<'a> {
    clauses: &'a Clauses,
    chains: Vec<Chain>,
}

impl Extension<'_> {
    fn clause(&self, id: ClauseId) -> &[Lit] {
        match id.checked_sub(self.clauses.count()) {
            Some(position) => &self.chains[position].clause,
            None => &self.clauses[id],
        }
    }

    /// Has varisat find that each new clause follows from the earlier ones.
    fn second_opinion(&self, budget: &Budget) -> Result<(), Stop> {
        let translated = |clause: &[Lit], negate: bool| -> Vec<varisat::Lit> {
            let literals = clause.iter().map(|&literal| literal ^ negate);
            literals
                .map(|own| varisat::Lit::from_index(own.variable(), own.is_positive()))
                .collect()
        };
        let mut solver = varisat::Solver::new();
        let cited = self.chains.iter().flat_map(|chain| &chain.premises);
        for &id in cited.filter(|&&id| id < self.clauses.count()).collect::<BTreeSet<_>>() {
            solver.add_clause(&translated(&self.clauses[id], false));
        }
        for chain in &self.chains {
            // Its own propagation finds a clause that only drops false literals.
            let long_premises = chain.premises.iter().filter(|&&id| self.clause(id).len() > 1);
            if chain.clause.is_empty() || long_premises.count() > 1 {
                budget.poll()?;
                solver.assume(&translated(&chain.clause, true));
                if !matches!(solver.solve(), Ok(false)) {
                    return Err(DISSENT);
                }
                solver.add_clause(&translated(&chain.clause, false));
            }
        }
        Ok(())
    }
}

/// The chains for `steps`, to be derived in order straight after `clauses`.
pub fn of_steps(clauses: &Clauses, steps: Vec<Step>, budget: &Budget) -> Result<Vec<Chain>, Stop> {
    let mut extension = Extension { clauses, chains: Vec::new() };
    let mut ids: Vec<ClauseId> = Vec::with_capacity(steps.len());
    for step in steps {
        let (premises, pivots) = match step {
            Step::Given(id) => {
                ids.push(id);
                continue;
            }
            Step::Resolvent { premises, pivots } => (premises, Set::from_iter(pivots)),
        };
        budget.spend(10 * premises.len() as u64)?;
        let premises: Vec<ClauseId> = premises.into_iter().map(|step| ids[step]).collect();
        let literals = premises.iter().flat_map(|&id| extension.clause(id)).copied();
        let mut clause: Vec<Lit> =
            literals.filter(|literal| !pivots.contains(&literal.variable())).collect();
        clause.sort_unstable();
        clause.dedup();
        ids.push(clauses.count() + extension.chains.len());
        extension.chains.push(Chain { clause, premises });
    }
    extension.second_opinion(budget)?;
    Ok(extension.chains)
}

/// Chains that refute `clauses`, which speak of no theory; or none if they are satisfiable.
pub fn refutation(clauses: &Clauses, budget: &Budget) -> Result<Vec<Chain>, Stop> {
    let mut solver = sat::Solver::default();
    solver.log_proof();
    (0..clauses.variable_count()).for_each(|_| _ = solver.new_var(true));
    let mut given: Map<Vec<sat::Lit>, ClauseId> = Map::default();
    for id in 0..clauses.count() {
        let translated = |own: &Lit| Var::from_index(own.variable()).lit(own.is_positive());
        let mut clause: Vec<sat::Lit> = clauses[id].iter().map(translated).collect();
        solver.assert_clause(&clause);
        clause.sort_unstable();
        clause.dedup();
        given.insert(clause, id);
    }
    if solver.solve(&[], &mut NoTheory, budget)? == Answer::Sat {
        return Ok(Vec::new());
    }
    let original = |own: sat::Lit| Lit::new(own.var().index(), own.is_positive());
    let translated = |step| match step {
        sat::Step::Given(clause) => Step::Given(given[&clause]),
        sat::Step::Chain(first, links) => Step::resolvent(first, &links, original),
    };
    of_steps(clauses, solver.refutation(&[], budget)?.into_iter().map(translated).collect(), budget)
}
