//! Constrained Horn clauses, in the format of CHC-COMP.
//!
//! `clauses` reads them, `rules` has them as terms, and `simplify` makes them fewer and plainer. What
//! is then linear becomes a transition system (`linear`) for all the engines of `mc`; `spacer` takes
//! any. A derivation is mapped back (`origin`) and replayed on the clauses as written, and so is a
//! `model` checked, if one is asked for (`evidence`). Other analyses build rules as terms (`direct`).

mod clauses;
mod direct;
mod evidence;
mod invariants;
mod linear;
mod model;
mod origin;
mod rules;
mod simplify;
mod spacer;
#[cfg(test)]
mod tests;

pub use clauses::{Clauses, Request, is_horn};
pub use direct::{Clause, Decision};
pub use evidence::Step;
pub use origin::Firing;
pub use rules::{Atom, Rules};

use crate::budget::{Budget, Stop};
use crate::mc;
use crate::schedule;
use crate::term::Term;
use origin::Use;
use simplify::{Change, Slice};
use spacer::Spacer;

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
    /// The rules that were solved. Their store owns the formulas here.
    rules: Rules,
    /// By predicate: its parameters before they were sliced.
    parameters: Vec<Vec<Term>>,
    /// What led from the clauses to those rules, in order.
    changes: Vec<Change>,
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
    let mut rules = Rules::of(clauses, budget)?;
    let changes = simplify::fully(&mut rules, budget)?;
    let slice = Slice::apply(&mut rules, budget)?;
    let (mut rules, solution) = search(&rules, options, budget)?;
    Ok(match solution {
        Solution::InternalError(cause) => Answer::InternalError(cause),
        Solution::Derivation(mut uses) => {
            slice.undo(&mut rules, &mut uses, budget)?;
            let steps = rules.steps(&uses, budget)?;
            match clauses.derivation_fault(&steps, budget)? {
                None => Answer::Unsat(steps),
                Some(fault) => Answer::InternalError(format!("the derivation is wrong: {fault}")),
            }
        }
        solution => {
            Answer::Sat(Box::new(Proof { rules, parameters: slice.parameters, changes, solution }))
        }
    })
}

/// The first solution that an engine finds, with the copy of `rules` whose store owns it.
fn search(
    rules: &Rules,
    options: &mc::Options,
    budget: &Budget,
) -> Result<(Rules, Solution), Stop> {
    let is_linear = rules.rules.iter().map(|rule| rule.body.len()).max() == Some(1);
    let dilutions: &[u64] =
        if is_linear { &[1, budget.tuning().horn_spacer_dilution] } else { &[1] };
    schedule::first_of(dilutions, options.jobs, budget, |way, budget| {
        let mut own = rules.clone();
        let solution = match way {
            0 if is_linear => linear::solve(&mut own, options, budget)?,
            _ => Spacer::new(&mut own, budget)?.with_invariants().solve(budget)?,
        };
        Ok((own, solution))
    })
}
