//! Evidence for both verdicts, and its checkers. This folder is trusted, and imports no search.

pub mod obligation;
pub mod proof;
pub mod replay;

use serde::{Deserialize, Serialize};

use super::program::Program;
use crate::budget::Budget;
use crate::guard::{Fallible, Guard};
use crate::problem::Problem;
use proof::Proof;
use replay::Choice;

/// Why the goal of an equation system holds or fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Evidence {
    /// It holds, by these types.
    Types(Proof),
    /// It fails: its negation has these types.
    TypesOfNegation(Proof),
    /// It fails after finitely many unfoldings, if the refuter makes these choices.
    Choices(Vec<Choice>),
    /// It holds: these choices refute its negation.
    ChoicesOfNegation(Vec<Choice>),
}

impl Evidence {
    /// Whether it claims that the goal holds.
    pub fn is_proof(&self) -> bool {
        matches!(self, Evidence::Types(_) | Evidence::ChoicesOfNegation(_))
    }

    /// Checks all that needs no solver. The evidence is right if every goal of the result, which
    /// has no state and no quantifier, is valid.
    pub fn obligations(&self, program: &Program, budget: &Budget) -> Fallible<Problem> {
        Guard::run(budget, |guard| match self {
            Evidence::Types(proof) => proof.obligations(program, guard),
            Evidence::TypesOfNegation(proof) => proof.obligations(&program.negation(), guard),
            Evidence::Choices(choices) => {
                replay::replay(program, choices, guard).map(|_| Problem::default())
            }
            Evidence::ChoicesOfNegation(choices) => {
                replay::replay(&program.negation(), choices, guard).map(|_| Problem::default())
            }
        })
    }
}
