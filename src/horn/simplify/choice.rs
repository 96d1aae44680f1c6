//! Turns alternatives into conditions of which exactly one holds, so that `ite` can choose by them.

use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::smt::{Answer, Solver};
use crate::term::{Sort, Term, TermStore};

pub struct Choice {
    /// By alternative. Whenever its guard holds, some values of the selectors make this hold.
    pub conditions: Vec<Term>,
    /// New Boolean variables.
    pub selectors: Vec<Term>,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub when: Term,
    pub value: Term,
}

/// Whether a little work shows that `formulas` contradict each other.
pub fn evidently_conflict(
    solver: &mut Solver,
    terms: &mut TermStore,
    formulas: &[Term],
    budget: &Budget,
) -> Result<bool, Stop> {
    if let Some(truth) = terms.all(formulas.iter().copied()).as_bool() {
        return Ok(!truth);
    }
    match budget.limited(budget.tuning().horn_guard_work, || solver.check(terms, formulas, budget))
    {
        Ok(answer) => Ok(answer == Some(Answer::Unsat)),
        Err(Stop::Incomplete(_)) => Ok(false),
        Err(stop) => Err(stop),
    }
}

impl Choice {
    /// Guards that exclude each other are the conditions themselves, which keeps a deterministic
    /// program deterministic. Otherwise the selectors spell the alternative's number.
    pub fn among(
        guards: &[Term],
        solver: &mut Solver,
        terms: &mut TermStore,
        budget: &Budget,
    ) -> Result<Choice, Stop> {
        let mut earlier = Term::FALSE;
        let mut conditions = Vec::new();
        for (position, &guard) in guards.iter().enumerate() {
            if !evidently_conflict(solver, terms, &[earlier, guard], budget)? {
                return Ok(Choice::by_number(guards.len(), terms));
            }
            conditions.push(if position + 1 == guards.len() { !earlier } else { guard });
            earlier = terms.or(earlier, guard);
        }
        Ok(Choice { conditions, selectors: Vec::new() })
    }

    fn by_number(count: usize, terms: &mut TermStore) -> Choice {
        let width = count.next_power_of_two().trailing_zeros();
        let selectors: Vec<Term> = (0..width).map(|_| terms.variable(Sort::Bool)).collect();
        let condition = |number: usize| {
            // A bit that tells this number from none in use is left open, so that every spelling counts.
            let bits = (0..selectors.len())
                .filter(|bit| number ^ (1 << bit) < count || bit + 1 < selectors.len());
            let literals: Vec<Term> =
                bits.map(|bit| selectors[bit].negated_if(number >> bit & 1 == 0)).collect();
            terms.all(literals)
        };
        Choice { conditions: (0..count).map(condition).collect(), selectors }
    }
}

/// One case for each value among `cases`, the most frequent value last.
pub fn grouped(terms: &mut TermStore, cases: impl IntoIterator<Item = Case>) -> Vec<Case> {
    let mut positions: Map<Term, usize> = Map::default();
    let mut groups: Vec<(Term, Vec<Term>)> = Vec::new();
    for Case { when, value } in cases {
        let position = *positions.entry(value).or_insert_with(|| {
            groups.push((value, Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(when);
    }
    groups.sort_by_key(|(_, conditions)| conditions.len());
    groups.into_iter().map(|(value, all)| Case { when: terms.any(all), value }).collect()
}

/// The value of the first case that holds, or else `default`.
pub fn first_of(terms: &mut TermStore, cases: &[Case], default: Term) -> Term {
    cases.iter().rfold(default, |rest, case| terms.ite(case.when, case.value, rest))
}

/// The value of the one case that holds. There must be at least one case.
pub fn select(terms: &mut TermStore, cases: impl IntoIterator<Item = Case>) -> Term {
    let cases = grouped(terms, cases);
    first_of(terms, &cases, cases[cases.len() - 1].value)
}
