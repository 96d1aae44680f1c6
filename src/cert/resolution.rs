//! Clauses, and the one propositional rule: a clause follows if its negation leads, by unit
//! propagation along a given chain, to a conflict (LRAT without its RAT steps; Cruz-Filipe, Heule,
//! Hunt, Kaufmann and Schneider-Kamp, CADE 2017). Nothing here searches.
//!
//! Invariant: whatever satisfies the clauses that were added also satisfies those that were derived.

use std::ops::{BitXor, Index, Not};

use crate::budget::{Budget, Stop};

const BROKEN_CHAIN: Stop = Stop::Incomplete("a hinted clause does not follow from its chain");

/// A variable or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(usize);

impl Lit {
    pub fn new(variable: usize, is_positive: bool) -> Lit {
        Lit(2 * variable + usize::from(!is_positive))
    }

    /// The position of its variable, in order of creation.
    pub fn variable(self) -> usize {
        self.0 / 2
    }

    pub fn is_positive(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

impl Not for Lit {
    type Output = Lit;
    fn not(self) -> Lit {
        self ^ true
    }
}

/// Negates a literal if a condition holds.
impl BitXor<bool> for Lit {
    type Output = Lit;
    fn bitxor(self, negate: bool) -> Lit {
        Lit(self.0 ^ usize::from(negate))
    }
}

/// The position of a clause, among the added and the derived ones alike.
pub type ClauseId = usize;

/// A hint: once every literal of `clause` is false, each of the `premises` in turn has at most one
/// literal left, which is then true, and at last one of them has none.
#[derive(Clone, Debug)]
pub struct Chain {
    pub clause: Vec<Lit>,
    pub premises: Vec<ClauseId>,
}

#[derive(Default)]
pub struct Clauses {
    /// The literals of all clauses, and where each clause ends.
    literals: Vec<Lit>,
    ends: Vec<usize>,
    /// By literal: the number of the last chain in which it was false. They count from 1.
    false_in: Vec<u64>,
    chains: u64,
    is_refuted: bool,
}

impl Index<ClauseId> for Clauses {
    type Output = [Lit];
    fn index(&self, id: ClauseId) -> &[Lit] {
        let start = id.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.literals[start..self.ends[id]]
    }
}

impl Clauses {
    /// How many clauses there are, which is also the position of the next.
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn variable_count(&self) -> usize {
        self.false_in.len() / 2
    }

    /// Whether the clauses that were added have been shown to be unsatisfiable.
    pub fn is_refuted(&self) -> bool {
        self.is_refuted
    }

    pub fn new_variable(&mut self) -> Lit {
        self.false_in.extend([0, 0]);
        Lit::new(self.variable_count() - 1, true)
    }

    /// Adds a clause without any check. A prover must never be given the means to call this.
    pub fn add(&mut self, clause: &[Lit]) -> ClauseId {
        debug_assert!(clause.iter().all(|literal| literal.variable() < self.variable_count()));
        self.is_refuted |= clause.is_empty();
        self.literals.extend(clause);
        self.ends.push(self.literals.len());
        self.count() - 1
    }

    /// Adds the clause of `chain`, if that leads to a conflict.
    pub fn derive(&mut self, chain: &Chain, budget: &Budget) -> Result<ClauseId, Stop> {
        self.chains += 1;
        for literal in &chain.clause {
            *self.false_in.get_mut(literal.0).ok_or(BROKEN_CHAIN)? = self.chains;
        }
        for &id in chain.premises.iter().take_while(|&&id| id < self.ends.len()) {
            budget.spend(self[id].len() as u64)?;
            let mut open = self[id].iter().filter(|own| self.false_in[own.0] != self.chains);
            match open.next() {
                None => return Ok(self.add(&chain.clause)),
                Some(&unit) if open.all(|&other| other == unit) => {
                    self.false_in[(!unit).0] = self.chains;
                }
                Some(_) => break,
            }
        }
        Err(BROKEN_CHAIN)
    }
}
