//! Guesses the states that a long deadline loses, from two rounds that differ only in constants.
//!
//! The environment wins from them if it can keep the play among them while a rank falls, until
//! states that were lost before are reached. One *ranked* round then does the work of as many
//! plain ones as the deadline has steps (compare Heim and Dimitrova, POPL 2024).

use super::Arena;
use crate::mc::accel::LONG_TIMER;
use crate::mc::accel::extrapolate::{limit, with_equations_split};
use crate::mc::unroll::Origin;
use crate::term::{Linear, Rational, Relation, Sort, Term, TermStore};

/// Of the cubes that one round has removed, so many are matched with those of the round before.
const MOST_CUBES: usize = 12;

/// Some states, and a number over latches that counts down in them.
#[derive(Clone, Copy)]
pub struct Descent {
    pub states: Term,
    pub rank: Term,
}

impl Descent {
    /// That a later step leads into the states while the rank, which is at least 0, drops by 1.
    pub(super) fn is_taken(self, arena: &mut Arena) -> Term {
        let step = &mut arena.steps[Origin::Later as usize];
        let stays = step.at(arena.system, 1, self.states);
        let after = step.at(arena.system, 1, self.rank);
        let terms = &mut arena.system.terms;
        let drop = terms.subtract(self.rank, after);
        let too_low = terms.compare_to(self.rank, Relation::Less, &Rational::ZERO);
        let too_slow = terms.compare_to(drop, Relation::Less, &Rational::ONE);
        terms.all([stays, !too_low, !too_slow])
    }
}

/// Descents that carry on from the `older` cubes through the `newer`, the widest first.
/// Those that soon pass `largest`, if that is given, are left to plain rounds.
pub fn guesses(
    terms: &mut TermStore,
    [older, newer]: [&[Term]; 2],
    largest: Option<&Rational>,
) -> Vec<Descent> {
    let is_long = |distance: &Linear| {
        let mut rates = distance.monomials().iter().map(|(_, rate)| rate);
        largest.is_none_or(|largest| rates.any(|rate| &rate.abs() * largest >= LONG_TIMER.into()))
    };
    let mut literals = |cubes: &[Term]| -> Vec<Vec<Term>> {
        let split = |&cube: &Term| {
            let conjuncts = terms.conjuncts(cube);
            with_equations_split(terms, conjuncts)
        };
        cubes.iter().take(MOST_CUBES).map(split).collect()
    };
    let older = literals(older);
    let mut found: Vec<Descent> = Vec::new();
    for newer in literals(newer) {
        let line = older.iter().find_map(|older| limit(terms, older, &newer));
        let Some(line) = line.filter(|line| line.distances.iter().any(is_long)) else { continue };
        let mut rank = terms.sum(Sort::Real, &line.distances[0]);
        for distance in &line.distances[1..] {
            let distance = terms.sum(Sort::Real, distance);
            let is_farther = terms.less(rank, distance);
            rank = terms.ite(is_farther, distance, rank);
        }
        found.push(Descent { states: terms.all(line.cube), rank });
    }
    if found.len() > 1 {
        let joined = found.iter().copied().reduce(|a, b| {
            let is_nearer = terms.at_most(a.rank, b.rank);
            let is_best = terms.or(!b.states, is_nearer);
            let is_first = terms.and(a.states, is_best);
            Descent {
                states: terms.or(a.states, b.states),
                rank: terms.ite(is_first, a.rank, b.rank),
            }
        });
        found.splice(..0, joined);
    }
    found
}
