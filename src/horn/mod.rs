//! Constrained Horn clauses, in the format of CHC-COMP.
//!
//! `clauses` reads them. `rules` has them as terms, and `inline` resolves predicates away. What is
//! then linear becomes a transition system (`linear`) for all the engines of `mc`; `spacer` takes
//! any. A derivation is mapped back and replayed on the clauses as written, and so is a model
//! checked, if one is asked for (`evidence`). Other analyses build rules as terms (`direct`).

mod clauses;
mod direct;
mod evidence;
mod inline;
mod invariants;
mod linear;
mod model;
mod rules;
mod spacer;
#[cfg(test)]
mod tests;

pub use clauses::{Clauses, Request, is_horn};
pub use direct::{Clause, Decision};
pub use evidence::Step;
pub use rules::{Atom, Firing, Rules};

use crate::budget::{Budget, Stop};
use crate::mc;
use crate::schedule;
use crate::term::Term;
use inline::Inlined;
use rules::Use;
use spacer::Spacer;

/// On linear clauses Spacer gets one part in so many of what the engines of `mc` get together.
const SPACER_DILUTION: u64 = 4;

pub enum Answer {
    /// The clauses have a model. This is what [`Proof::model`] makes one from.
    Sat(Box<Proof>),
    /// This derivation of false has been replayed.
    Unsat(Vec<Step>),
    /// Evidence failed its check: a fault in this program.
    InternalError(String),
}

/// What is known of clauses that have been proved satisfiable.
pub struct Proof {
    /// Its store owns the formulas here.
    original: Rules,
    inlined: Inlined,
    solution: Solution,
}

/// What an engine has found out about some rules. Formulas are over the predicates' parameters.
enum Solution {
    /// By predicate, formulas whose conjunction is its meaning. This has been rechecked.
    Model(Vec<Vec<Term>>),
    /// A k-inductive proof has been rechecked. By predicate, formulas that may be part of a model.
    Hints(Vec<Vec<Term>>),
    /// A proof with quantified lemmas has been rechecked.
    Quantified,
    /// Uses of rules, each after those that it needs, of which the last is a query's.
    Derivation(Vec<Use>),
    InternalError(String),
}

/// Decides `clauses`.
pub fn solve(clauses: &Clauses, options: &mc::Options, budget: &Budget) -> Result<Answer, Stop> {
    let mut original = Rules::of(clauses, budget)?;
    let inlined = inline::inline(&mut original, budget)?;
    let simplified = Rules { rules: inlined.rules.clone(), ..original.clone() };
    // A query without a body needs no derivation, so no run would show it.
    let is_linear = (simplified.rules.iter())
        .all(|rule| rule.body.len() == 1 || rule.body.is_empty() && rule.head.is_some());
    let dilutions: &[u64] = if is_linear { &[1, SPACER_DILUTION] } else { &[1] };
    let (solved, solution) = schedule::first_of(dilutions, options.jobs, budget, |way, budget| {
        let mut own = simplified.clone();
        let solution = match way {
            0 if is_linear => linear::solve(&mut own, options, budget)?,
            _ => Spacer::new(&mut own, budget)?.solve(budget)?,
        };
        Ok((own, solution))
    })?;

    Ok(match solution {
        Solution::InternalError(cause) => Answer::InternalError(cause),
        Solution::Derivation(uses) => {
            let steps = solved.steps(&uses, budget)?;
            match clauses.derivation_fault(&steps, budget)? {
                None => Answer::Unsat(steps),
                Some(fault) => Answer::InternalError(format!("the derivation is wrong: {fault}")),
            }
        }
        solution => {
            original.terms = solved.terms;
            Answer::Sat(Box::new(Proof { original, inlined, solution }))
        }
    })
}
