//! Guesses of the prover's strategy and of the ranks, each of which learns from why the last ones
//! failed (Solar-Lezama and others, ASPLOS 2006).
//!
//! A failure is a derivation. It shows a set of strategies that reach some calls, and unless those
//! strategies are given up the rank must fall along one of these calls. At fixed arguments that is
//! linear in the coefficients of the rank. So one solver holds all that has been learnt, and gives
//! the next guess: with small numbers, and with zeros wherever it can.

use super::clauses::Descent;
use super::strategy::Choice;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::smt::{Answer, Solver};
use crate::term::{Rational, Sort, Term, TermStore};

/// The most terms in the rank of one level of fixpoints.
const MOST_TERMS: usize = 3;
/// Constants grow fourfold from stage to stage, up to this one.
const LAST_STAGE: u32 = 24;

/// A series of ever larger spaces of guesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Series {
    /// Constant choices and one linear term for each rank. Only constants grow.
    Plain,
    /// Choices may follow a variable, and ranks grow in length, in coefficients and by pieces.
    Rich,
}

/// The unknowns of one term of a rank.
#[derive(Clone)]
struct Coefficients {
    /// By parameter: the factors of itself, of its positive part and of its negative part.
    factors: Vec<[Term; 3]>,
    offset: Term,
}

/// A value for each unknown. Those that it does not have are 0.
#[derive(Clone, Default)]
pub struct Guess {
    values: Map<Term, Rational>,
}

impl Guess {
    pub fn value(&self, unknown: Term) -> Rational {
        self.values.get(&unknown).cloned().unwrap_or(Rational::ZERO)
    }
}

pub struct Guesser {
    /// It extends the store of the clauses.
    pub terms: TermStore,
    solver: Solver,
    choices: Vec<Choice>,
    /// By binding and level: the terms of its rank. Only what a lesson has mentioned is here.
    ranks: Map<(usize, usize), Vec<Coefficients>>,
    /// By binding and level: whether that level is of least fixpoints.
    is_ranked: Vec<Vec<bool>>,
    /// What is added to every term of a rank, so that it need not start from 0.
    slack: Term,
    /// By series.
    stages: [u32; 2],
    /// Guesses that took too long are excluded while this is assumed.
    postponement: Term,
}

/// That a rank falls from `before` to `after`, or unless `is_strict` stays. See `evidence::proof`.
fn falls(terms: &mut TermStore, pairs: Vec<(Term, Term)>, is_strict: bool) -> Term {
    let zero = terms.integer(0);
    pairs.into_iter().rfold(Term::from(!is_strict), |rest, (before, after)| {
        let falls = [terms.at_most(zero, before), terms.less(after, before)];
        let stays = [terms.less(after, zero), terms.at_most(after, before)];
        let falls = terms.all(falls);
        let stays = terms.any(stays);
        let falls_later = terms.and(stays, rest);
        terms.or(falls, falls_later)
    })
}

impl Coefficients {
    /// The term at `arguments`, with `meaning` for each unknown. Either those or these are constant.
    fn at(
        &self,
        arguments: &[Term],
        meaning: &dyn Fn(&mut TermStore, Term) -> Term,
        terms: &mut TermStore,
    ) -> Term {
        let zero = terms.integer(0);
        let mut summands = vec![meaning(terms, self.offset)];
        for (&argument, factors) in arguments.iter().zip(&self.factors) {
            let is_negative = terms.less(argument, zero);
            let negated = terms.negate(argument);
            let positive_part = terms.ite(is_negative, zero, argument);
            let negative_part = terms.ite(is_negative, negated, zero);
            for (feature, &factor) in
                [argument, positive_part, negative_part].into_iter().zip(factors)
            {
                let factor = meaning(terms, factor);
                summands.push(terms.multiply(factor, feature));
            }
        }
        terms.add_all(&summands)
    }
}

impl Guesser {
    pub fn new(mut terms: TermStore, choices: Vec<Choice>, is_ranked: Vec<Vec<bool>>) -> Guesser {
        Guesser {
            slack: terms.variable(Sort::Int),
            postponement: terms.variable(Sort::Bool),
            terms,
            solver: Solver::new(),
            choices,
            ranks: Map::default(),
            is_ranked,
            stages: [0; 2],
        }
    }

    /// The next guess of a series, unless it has none left.
    pub fn next(&mut self, series: Series, budget: &Budget) -> Result<Option<Guess>, Stop> {
        while self.stages[series as usize] <= LAST_STAGE {
            let (mut query, unknowns) = self.space(series);
            let firm = query.len();
            let zero = self.terms.integer(0);
            query.extend(unknowns.iter().map(|&unknown| self.terms.equal(unknown, zero)));
            loop {
                if self.solver.check(&mut self.terms, &query, budget)? == Answer::Sat {
                    let value = |own| (own, self.solver.value(&self.terms, own).number().clone());
                    let values = unknowns.into_iter().chain([self.slack]).map(value).collect();
                    return Ok(Some(Guess { values }));
                }
                let core = self.solver.core();
                match (firm..query.len()).rfind(|&position| core.contains(&query[position])) {
                    Some(position) => _ = query.remove(position),
                    None => break,
                }
            }
            self.stages[series as usize] += 1;
        }
        Ok(None)
    }

    /// The bounds of the present stage, and the unknowns, those first that had best be 0.
    fn space(&mut self, series: Series) -> (Vec<Term>, Vec<Term>) {
        let stage = self.stages[series as usize];
        let richness = if series == Series::Rich { i64::from(stage) + 1 } else { 0 };
        let constant = 1_i64 << (2 * stage);
        let mut ranges = Vec::new();
        for choice in &self.choices {
            ranges.push((choice.selector, 0..=richness.min(1) * choice.candidates as i64));
        }
        let mut keys: Vec<&(usize, usize)> = self.ranks.keys().collect();
        keys.sort_unstable();
        let largest = (richness - 1).max(1);
        for feature in (0..3).rev() {
            for position in (0..MOST_TERMS).rev() {
                let is_open = position as i64 <= richness && (feature == 0 || richness > 1);
                let limit = i64::from(is_open) * largest;
                for own in keys.iter().map(|&key| &self.ranks[key][position]) {
                    ranges.extend(own.factors.iter().map(|own| (own[feature], -limit..=limit)));
                    if feature == 0 {
                        let limit = i64::from(is_open) * (keys.len() as i64 + 2 * richness);
                        ranges.push((own.offset, -limit..=limit));
                    }
                }
            }
        }
        ranges.extend(self.choices.iter().map(|choice| (choice.offset, -constant..=constant)));
        let slack = self.terms.integer(constant - 1);
        let mut bounds = vec![self.postponement, self.terms.equal(self.slack, slack)];
        let mut unknowns = Vec::new();
        for (unknown, range) in ranges {
            let low = self.terms.integer(*range.start());
            let high = self.terms.integer(*range.end());
            bounds.extend([self.terms.at_most(low, unknown), self.terms.at_most(unknown, high)]);
            unknowns.extend((low != high).then_some(unknown));
        }
        (bounds, unknowns)
    }

    /// Learns that the strategies in `reaching` make one of `descents` necessary. Their arguments
    /// are constants.
    pub fn learn(
        &mut self,
        reaching: Vec<Term>,
        descents: &[Descent],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let mut ways: Vec<Term> = reaching.into_iter().map(|literal| !literal).collect();
        for descent in descents {
            let mut pairs = Vec::new();
            for level in self.levels(descent) {
                let [before, after] = [&descent.from, &descent.to].map(|call| {
                    let rank = self.unknown_rank(call.predicate, level, call.args.len());
                    let value = |own: &Coefficients| {
                        let value = own.at(&call.args, &|_, unknown| unknown, &mut self.terms);
                        self.terms.add(value, self.slack)
                    };
                    rank.iter().map(value).collect::<Vec<_>>()
                });
                pairs.extend(before.into_iter().zip(after));
            }
            ways.push(falls(&mut self.terms, pairs, descent.is_strict));
        }
        let lesson = self.terms.any(ways);
        self.solver.assert(&mut self.terms, lesson, budget)
    }

    /// Excludes `guess` until [`Self::forgive`].
    pub fn postpone(&mut self, guess: &Guess, budget: &Budget) -> Result<(), Stop> {
        let mut differences = Vec::new();
        for (&unknown, value) in &guess.values {
            let value = self.terms.number(Sort::Int, value.clone());
            differences.push(!self.terms.equal(unknown, value));
        }
        let differs = self.terms.any(differences);
        self.solver.assert_under(&mut self.terms, self.postponement, differs, budget)
    }

    /// Starts again from the first stage, with the guesses that were postponed.
    pub fn forgive(&mut self) {
        self.solver.retire(self.postponement);
        self.postponement = self.terms.variable(Sort::Bool);
        self.stages = [0; 2];
    }

    fn levels(&self, descent: &Descent) -> Vec<usize> {
        (0..=descent.level).filter(|&level| self.is_ranked[descent.to.predicate][level]).collect()
    }

    fn unknown_rank(&mut self, binding: usize, level: usize, arity: usize) -> Vec<Coefficients> {
        let mut unknown = || self.terms.variable(Sort::Int);
        let term = |_| Coefficients {
            factors: (0..arity).map(|_| [unknown(), unknown(), unknown()]).collect(),
            offset: unknown(),
        };
        let new = || (0..MOST_TERMS).map(term).collect();
        self.ranks.entry((binding, level)).or_insert_with(new).clone()
    }

    /// The terms that `guess` gives the rank of a binding at `level` and `arguments`, in `terms`.
    pub fn rank(
        &self,
        guess: &Guess,
        binding: usize,
        level: usize,
        arguments: &[Term],
        terms: &mut TermStore,
    ) -> Vec<Term> {
        let meaning =
            |terms: &mut TermStore, unknown| terms.number(Sort::Int, guess.value(unknown));
        let slack = meaning(terms, self.slack);
        let Some(rank) = self.ranks.get(&(binding, level)) else { return vec![slack; MOST_TERMS] };
        let value = |own: &Coefficients| {
            let value = own.at(arguments, &meaning, terms);
            terms.add(value, slack)
        };
        rank.iter().map(value).collect()
    }

    /// That `descent` happens under `guess`, in `terms`.
    pub fn descends(&self, guess: &Guess, descent: &Descent, terms: &mut TermStore) -> Term {
        let mut pairs = Vec::new();
        for level in self.levels(descent) {
            let [before, after] = [&descent.from, &descent.to]
                .map(|call| self.rank(guess, call.predicate, level, &call.args, terms));
            pairs.extend(before.into_iter().zip(after));
        }
        falls(terms, pairs, descent.is_strict)
    }

    /// The levels of a binding that have ranks.
    pub fn ranked_levels(&self, binding: usize) -> &[bool] {
        &self.is_ranked[binding]
    }
}
