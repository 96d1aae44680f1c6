//! The argument for a liveness verdict, in the model's own words.

use crate::budget::{Budget, Stop};
use crate::interp::simplify;
use crate::lustre;
use crate::mc::live::{Decision, Evidence, Origin};
use crate::system::System;
use crate::term::{Op, Sort, Substitution, Term, TermStore};

/// Why a liveness property holds or fails. Expressions describe every step but the first, and a
/// state is what `pre` refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// Each violation lowers the ranks, read lexicographically, and no other step raises them.
    #[non_exhaustive]
    Ranking {
        /// The ranks, most significant first.
        ranks: Vec<String>,
        /// What holds throughout.
        invariant: Vec<String>,
    },
    /// There are at most so many violations.
    #[non_exhaustive]
    Bounded {
        /// That number.
        bound: usize,
        /// What holds throughout.
        invariant: Vec<String>,
    },
    /// Between any two violations that agree on what is observed, some rank falls.
    #[non_exhaustive]
    Relations {
        /// The ranks, in no order.
        ranks: Vec<String>,
        /// Expressions with finitely many values.
        observed: Vec<String>,
        /// What holds throughout.
        invariant: Vec<String>,
    },
    /// The trace's last steps repeat for ever.
    #[non_exhaustive]
    Lasso {
        /// The first of them.
        loop_start: usize,
    },
    /// The trace's last steps repeat for ever in all that the property depends on. No way was
    /// found for the rest of the model to repeat with them.
    #[non_exhaustive]
    ConeLasso {
        /// The first of them.
        loop_start: usize,
        /// The streams that need not repeat; none, if they could not be worked out.
        outside: Vec<String>,
    },
    /// The trace leads into a set of states from which violations can recur for ever.
    #[non_exhaustive]
    Recurrence {
        /// The set.
        set: String,
        /// The steps that lead from the set back into it.
        period: usize,
        /// What counts down to the next violation; nothing, if every period has one.
        ranks: Vec<String>,
    },
    /// The answer to a question about the distance between two sets of states.
    #[non_exhaustive]
    Distance {
        /// A number of steps, `infinity` or `undefined`.
        value: String,
    },
    /// The formula has an equivalent in CTL, which the fixpoints of decision diagrams prove.
    Fixpoints,
}

impl Argument {
    /// A loop in which every stream repeats but those `outside`.
    pub(super) fn lasso(loop_start: usize, outside: Vec<String>) -> Argument {
        match outside[..] {
            [] => Argument::Lasso { loop_start },
            _ => Argument::ConeLasso { loop_start, outside },
        }
    }
}

/// An equal term: a formula simplified, or a piecewise rank with its conditions simplified.
fn shortened(terms: &mut TermStore, term: Term, budget: &Budget) -> Result<Term, Stop> {
    if terms.sort(term) == Sort::Bool {
        return simplify(terms, term, budget);
    }
    let mut conditions = Substitution::default();
    for part in terms.subterms([term]) {
        if terms.op(part) == Op::Ite && terms.sort(part) != Sort::Bool {
            let condition = terms.args(part)[0];
            conditions.bind(condition, simplify(terms, condition, budget)?);
        }
    }
    Ok(conditions.apply(terms, term))
}

/// The evidence of `decision`, with each variable of the system under its `name`.
pub(super) fn argument(
    decision: &mut Decision,
    first: Term,
    name: &dyn Fn(&TermStore, Term) -> String,
    budget: &Budget,
) -> Argument {
    let Decision { evidence, searched: System { terms, .. }, origins, .. } = decision;
    let mut later = Substitution::default();
    later.bind(first, Term::FALSE);
    let mut show = |formulas: &[Term]| {
        let mut texts: Vec<String> = Vec::new();
        for &formula in formulas {
            let formula = later.apply(terms, formula);
            let shorter = budget.limited(budget.tuning().liveness_shortening_work, || {
                shortened(terms, formula, budget)
            });
            let formula = shorter.ok().flatten().unwrap_or(formula);
            let name_of = |term| match origins.get(&term) {
                Some(&Origin::Saved(latch)) => {
                    format!("saved({})", name(terms, latch))
                }
                Some(Origin::IsSaved) => "is_saved".to_owned(),
                Some(Origin::Save) => "save".to_owned(),
                Some(Origin::Count) => "violations".to_owned(),
                Some(&Origin::Given(variable)) => name(terms, variable),
                None => name(terms, term),
            };
            texts.extend(
                (formula != Term::TRUE).then(|| lustre::expression(terms, formula, &name_of)),
            );
        }
        texts
    };
    match evidence {
        Evidence::Ranking { invariant, ranks } => {
            Argument::Ranking { ranks: show(ranks), invariant: show(invariant) }
        }
        Evidence::Bounded { invariant, bound } => {
            Argument::Bounded { bound: *bound, invariant: show(invariant) }
        }
        Evidence::Relations { invariant, observed, ranks } => Argument::Relations {
            ranks: show(ranks),
            observed: show(observed),
            invariant: show(invariant),
        },
        Evidence::Lasso { loop_start, .. } => Argument::Lasso { loop_start: *loop_start },
        Evidence::Recurrence { set, period, ranks, .. } => {
            let set = show(&[*set]).pop().unwrap_or_else(|| "true".to_owned());
            Argument::Recurrence { set, period: *period, ranks: show(ranks) }
        }
    }
}
