//! Shows that an observer can reach a goal from every state: first a row that, repeated, leaves it
//! in one known state (a synchronising word), and then a run from there, found by simulation.

use super::Frame;
use crate::budget::{Budget, Stop};
use crate::random::Random;
use crate::system::Latch;
use crate::term::{Evaluator, Model, Op, Rational, Sort, Substitution, Term, TermStore, Value};

/// So many rows are tried for each of the two parts.
const TRIES: usize = 60;
/// How often a row is repeated to make the observer forget.
const MOST_REPEATS: usize = 4;
/// How long a row is held in search of the goal, and the most terms that are evaluated in all.
const LONGEST_HOLD: usize = 20_000;
const MOST_EVALUATIONS: usize = 4_000_000;

/// An observer after its first step.
pub struct Observer<'a> {
    pub terms: &'a mut TermStore,
    pub frame: &'a Frame,
    /// Those that the goal depends on.
    pub latches: Vec<Latch>,
    pub goal: Term,
}

type Row = Vec<(Term, Value)>;

impl Observer<'_> {
    pub fn can_always_reach_goal(&mut self, budget: &Budget) -> Result<bool, Stop> {
        let nexts = self.latches.iter().map(|latch| latch.next);
        let nodes = self.terms.subterms(nexts.chain([self.goal, self.frame.allowed]));
        let rows = self.rows(&nodes);
        let Some(mut state) = rows.iter().find_map(|row| self.state_after(row)) else {
            return Ok(false);
        };
        let (mut evaluator, model) = (Evaluator::default(), Model::default());
        let mut steps_left = MOST_EVALUATIONS / nodes.len();
        // Short holds come first, so that a timer does not use up the steps before all rows are seen.
        for (longest, row) in
            [2, LONGEST_HOLD].into_iter().flat_map(|n| rows.iter().map(move |row| (n, row)))
        {
            for _ in 0..longest.min(steps_left) {
                steps_left -= 1;
                budget.spend(nodes.len() as u64)?;
                evaluator.reset();
                let stored =
                    self.latches.iter().map(|latch| latch.state).zip(state.iter().cloned());
                stored
                    .chain(row.iter().cloned())
                    .for_each(|(term, value)| evaluator.assign(term, value));
                if evaluator.holds(self.terms, &model, self.goal) {
                    return Ok(true);
                }
                let next: Vec<Value> = self
                    .latches
                    .iter()
                    .map(|latch| evaluator.value(self.terms, &model, latch.next))
                    .collect();
                if std::mem::replace(&mut state, next) == state {
                    break;
                }
            }
        }
        Ok(false)
    }

    /// Rows that every state allows. Their numbers lie around those that the observer compares with.
    fn rows(&mut self, nodes: &[Term]) -> Vec<Row> {
        let is_numeric =
            |node: &&Term| matches!(self.terms.op(**node), Op::Compare(_) | Op::Constant);
        let mut numbers = vec![Rational::ZERO];
        numbers.extend(
            nodes.iter().filter(is_numeric).map(|&node| self.terms.numbers(node)[0].floor()),
        );
        let mut random = Random::new(0);
        let mut rows = Vec::new();
        for _ in 0..TRIES {
            let mut value = |input: Term| match self.terms.sort(input) {
                Sort::Bool => Value::Bool(random.chance(50)),
                Sort::Int | Sort::Real => {
                    Value::Number(random.pick(&numbers) + &random.between(-1, 1).into())
                }
                _ => Value::Number(random.between(0, 1).into()),
            };
            let inputs = nodes.iter().filter(|node| self.frame.inputs.contains(*node));
            let row: Row = inputs.map(|&input| (input, value(input))).collect();
            if !rows.contains(&row)
                && self.given(&row).apply(self.terms, self.frame.allowed) == Term::TRUE
            {
                rows.push(row);
            }
        }
        rows
    }

    fn given(&mut self, row: &Row) -> Substitution {
        let mut given = Substitution::default();
        for (input, value) in row {
            given.bind(*input, self.terms.constant(self.terms.sort(*input), value.clone()));
        }
        given
    }

    /// The state after repeating `row`, if that is the same whatever it was before.
    fn state_after(&mut self, row: &Row) -> Option<Vec<Value>> {
        let mut state: Vec<Term> = self.latches.iter().map(|latch| latch.state).collect();
        for _ in 0..MOST_REPEATS {
            let mut step = self.given(row);
            self.latches
                .iter()
                .zip(&state)
                .for_each(|(latch, &value)| step.bind(latch.state, value));
            state = self.latches.iter().map(|latch| step.apply(self.terms, latch.next)).collect();
        }
        let constant = |term: Term| {
            term.as_bool()
                .map(Value::Bool)
                .or_else(|| self.terms.as_constant(term).cloned().map(Value::Number))
        };
        state.into_iter().map(constant).collect()
    }
}
