//! What a certificate needs beyond the evidence, so that its checker eliminates no quantifier.

use super::evidence::sustains;
use super::{Decision, Evidence};
use crate::budget::{Budget, Stop};
use crate::mc::realize::{response, substitution};
use crate::mc::unroll::{Origin, Unrolling};
use crate::smt::{Answer, Solver};
use crate::term::{Op, Term};

const MOST_MOVES: usize = 500;

/// For each step of a period, each input with a term over the state before the period.
pub type Move = Vec<Vec<(Term, Term)>>;

impl Decision {
    /// For a recurrent set: moves, one of which sustains each of its states.
    pub fn moves(&mut self, budget: &Budget) -> Result<Vec<Move>, Stop> {
        let Evidence::Recurrence { set, period, ranks, .. } = &self.evidence else {
            return Ok(Vec::new());
        };
        let system = &mut self.searched;
        let mut window = Unrolling::new(Origin::Later);
        let goal = sustains(system, &mut window, *set, *period, ranks, budget)?;
        let inputs = window.inputs(*period);
        let originals = &system.inputs;
        let terms = &mut system.terms;
        let mut solver = Solver::new();
        let mut moves = Vec::new();
        solver.assert(terms, goal, budget)?;
        while solver.check(terms, &[], budget)? == Answer::Sat {
            if moves.len() == MOST_MOVES {
                return Err(Stop::Incomplete("the recurrent set needs too many moves"));
            }
            let mut chosen = substitution(&response(terms, &mut solver, goal, &inputs, budget)?);
            let sustained = chosen.apply(terms, goal);
            solver.assert(terms, !sustained, budget)?;
            let mut values = inputs.iter().map(|&input| chosen.apply(terms, input));
            let step = |_| originals.iter().copied().zip(&mut values).collect();
            moves.push((0..*period).map(step).collect());
        }
        Ok(moves)
    }

    /// For relations: the constants that the observed latches choose among.
    pub fn constants(&mut self) -> Vec<Term> {
        let Evidence::Relations { observed, .. } = &self.evidence else { return Vec::new() };
        let system = &mut self.searched;
        let mut window = Unrolling::new(Origin::Later);
        let nexts: Vec<Term> = observed.iter().map(|&term| window.at(system, 1, term)).collect();
        let choices = nexts.into_iter().flat_map(|next| system.terms.choices(next));
        let mut found: Vec<Term> =
            choices.filter(|&c| system.terms.op(c) == Op::Constant).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
