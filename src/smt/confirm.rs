//! Checks a model by evaluation, which shares no code with the encoding or with any theory's search.

use std::cell::Cell;

use super::Solver;
use crate::budget::Stop;
use crate::term::{Function, Rational, Sort, Term, TermStore, Valuation, Value};

const WRONG: Stop = Stop::Incomplete("internal error: the model that was found fails its check");
const UNCERTAIN: Stop = Stop::Incomplete("the model's irrational values could not be evaluated");

/// A model that notes whether it has given a value outside its sort.
struct Sorted<'a, Model> {
    terms: &'a TermStore,
    model: Model,
    has_misfit: Cell<bool>,
}

impl<Model> Sorted<'_, Model> {
    fn look_at(&self, sort: Sort, value: &Value) {
        let fits = match (sort, value) {
            (Sort::Int, Value::Number(number)) => number.is_integer(),
            (Sort::BitVec(width), Value::Number(number)) => {
                let range = Rational::ZERO..Rational::power_of_two(width);
                number.is_integer() && range.contains(number)
            }
            (Sort::Int | Sort::BitVec(_), _) => false,
            _ => true,
        };
        self.has_misfit.set(self.has_misfit.get() || !fits);
    }
}

impl<Model: Valuation> Valuation for Sorted<'_, Model> {
    fn variable(&self, variable: Term) -> Option<Value> {
        let value = self.model.variable(variable);
        value.inspect(|value| self.look_at(self.terms.sort(variable), value))
    }

    fn application(&self, function: Function, args: &[Value]) -> Option<Value> {
        let (_, sort) = self.terms.signature(function);
        self.model.application(function, args).inspect(|value| self.look_at(sort, value))
    }
}

impl Solver {
    /// After `Sat`: fails unless the model satisfies `formulas`. Each subterm is evaluated once, and
    /// [`Self::value`] then finds it known.
    pub(crate) fn confirm(
        &mut self,
        terms: &TermStore,
        formulas: impl IntoIterator<Item = Term>,
    ) -> Result<(), Stop> {
        let model = Sorted { terms, model: self.encoding.model(), has_misfit: Cell::new(false) };
        let hold = formulas.into_iter().all(|own| self.evaluator.holds(terms, &model, own));
        if self.evaluator.is_uncertain() {
            return Err(UNCERTAIN);
        }
        if hold && !model.has_misfit.get() { Ok(()) } else { Err(WRONG) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::smt::Answer;
    use crate::term::{Linear, Model, Relation};

    #[test]
    fn a_model_is_confirmed_only_for_what_it_satisfies() {
        let (mut terms, mut solver) = (TermStore::default(), Solver::new());
        let x = terms.variable(Sort::Int);
        let is_negative = terms.compare_to_zero(Linear::from_key(x), Relation::Less);
        let answer = solver.check(&mut terms, &[is_negative], &Budget::unlimited());
        assert_eq!(answer, Ok(Answer::Sat));
        assert_eq!(solver.confirm(&terms, [is_negative]), Ok(()));
        assert_eq!(solver.confirm(&terms, [is_negative, !is_negative]), Err(WRONG));
    }

    #[test]
    fn a_value_outside_its_sort_is_noticed() {
        let half = &Rational::ONE / &Rational::from(2);
        let cases = [
            (Sort::Real, half.clone(), false),
            (Sort::Int, half, true),
            (Sort::BitVec(2), 3.into(), false),
            (Sort::BitVec(2), 4.into(), true),
            (Sort::BitVec(2), Rational::MINUS_ONE, true),
        ];
        for (sort, number, is_misfit) in cases {
            let (mut terms, mut model) = (TermStore::default(), Model::default());
            let x = terms.variable(sort);
            model.variables.insert(x, Value::Number(number));
            let sorted = Sorted { terms: &terms, model, has_misfit: Cell::new(false) };
            sorted.variable(x);
            assert_eq!(sorted.has_misfit.get(), is_misfit, "{sort:?}");
        }
    }
}
