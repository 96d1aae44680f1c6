//! Higher-order model checking: is the tree of a recursion scheme accepted by a trivial automaton?
//!
//! Two engines, `correlated` and `merged`, saturate an environment of rejection types. Neither is
//! trusted: a verdict is given only after a checker in `evidence` has confirmed it.

mod automaton;
mod circuit;
mod correlated;
mod counterexample;
mod evidence;
mod facts;
mod merged;
mod pool;
mod read;
mod scheme;
mod store;
#[cfg(test)]
mod tests;
mod types;

pub use evidence::stored::Stored;
pub use evidence::{Closure, Counterexample, Environment, Fault, Meaning, Part, Promise};
pub use read::{Unread, read};
pub use scheme::Problem;
pub use types::{Type, Types, Value};

use crate::budget::{Budget, Stop};
use correlated::Correlated;
use facts::{FactId, Facts};
use merged::Merged;

/// The work of the correlated engine's first turn. Each turn is a quarter longer than the last.
const FIRST_TURN: u64 = 200_000;

/// The merged engine takes turns only while there are this many calls for each symbol.
const CALLS_PER_SYMBOL: usize = 32;

/// Which saturation to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The correlated one, taking turns with the merged one once calls multiply.
    #[default]
    Auto,
    /// One call for each tuple of arguments that occurs.
    Correlated,
    /// Each parameter on its own.
    Merged,
}

/// How saturation ended.
enum Saturation {
    /// This fact rejects the start symbol.
    Rejected(FactId),
    /// No type can be added.
    Closed,
}

/// A verdict's checked evidence.
pub enum Evidence {
    /// Satisfied, by an environment of acceptance types.
    Accepted(Box<Environment>),
    /// Satisfied, by a closed environment of rejection types.
    Closed(Closure),
    /// Violated.
    Rejected(Counterexample),
}

/// A checked verdict.
pub struct Outcome {
    /// The verdict and why.
    pub evidence: Evidence,
    /// The rejection types that were found, with the table that the evidence refers to.
    pub facts: Facts,
    /// The saturation that decided; never [`Mode::Auto`].
    pub mode: Mode,
}

/// Decides `problem`.
pub fn decide(problem: &Problem, mode: Mode, budget: &Budget) -> Result<Outcome, Fault> {
    if mode == Mode::Merged {
        let mut merged = Merged::new(problem, budget)?;
        let end = merged.run(budget)?;
        return conclude_merged(problem, merged, end, budget);
    }
    let (mut correlated, mut merged) = (Correlated::new(problem), None);
    let (mut turn, mut may_merge) = (FIRST_TURN, mode == Mode::Auto);
    loop {
        if let Some(end) = correlated.run(turn, budget)? {
            return conclude_correlated(problem, correlated, end, budget);
        }
        if may_merge && correlated.calls() > CALLS_PER_SYMBOL * problem.scheme.rules.len() {
            let attempt = budget.limited(turn / 3, || match &mut merged {
                Some(engine) => Merged::run(engine, budget),
                None => merged.insert(Merged::new(problem, budget)?).run(budget),
            });
            match attempt {
                Err(Stop::Incomplete(_)) => may_merge = false,
                attempt => {
                    if let Some(end) = attempt?
                        && let Some(engine) = merged.take()
                    {
                        return conclude_merged(problem, engine, end, budget);
                    }
                }
            }
        }
        turn = turn.saturating_add(turn / 4);
    }
}

fn conclude_correlated(
    problem: &Problem,
    engine: Correlated,
    end: Saturation,
    budget: &Budget,
) -> Result<Outcome, Fault> {
    if let Saturation::Rejected(goal) = end {
        return refute(problem, engine.into_facts(), goal, Mode::Correlated, budget);
    }
    let (facts, mut environment) = engine.certify(budget)?;
    environment.proof = environment.check(problem, &facts.types, budget)?;
    Ok(Outcome {
        evidence: Evidence::Accepted(Box::new(environment)),
        facts,
        mode: Mode::Correlated,
    })
}

fn conclude_merged(
    problem: &Problem,
    engine: Merged,
    end: Saturation,
    budget: &Budget,
) -> Result<Outcome, Fault> {
    let (facts, closure) = engine.finish();
    if let Saturation::Rejected(goal) = end {
        return refute(problem, facts, goal, Mode::Merged, budget);
    }
    closure.check(problem, &facts.types, budget)?;
    Ok(Outcome { evidence: Evidence::Closed(closure), facts, mode: Mode::Merged })
}

fn refute(
    problem: &Problem,
    facts: Facts,
    goal: FactId,
    mode: Mode,
    budget: &Budget,
) -> Result<Outcome, Fault> {
    evidence::rejection::Checker::new(problem, &facts, budget).check(goal)?;
    let counterexample = counterexample::unfold(problem, &facts, goal, budget)?;
    counterexample.check(problem, counterexample::FUEL, budget)?;
    Ok(Outcome { evidence: Evidence::Rejected(counterexample), facts, mode })
}
