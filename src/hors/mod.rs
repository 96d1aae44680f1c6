//! Higher-order model checking: is the tree of a recursion scheme accepted by an automaton?
//!
//! Two engines, `correlated` and `merged`, saturate an environment of rejection types, and `bounded`
//! reduces the scheme. Those find what a finite part of the tree rejects; `parity` also judges its
//! infinite paths. None is trusted: a verdict is given only after a checker in `evidence` has
//! confirmed it.

mod automaton;
mod bounded;
mod circuit;
mod correlated;
mod counterexample;
mod evidence;
mod facts;
mod merged;
mod parity;
mod pool;
mod questions;
mod read;
mod scheme;
mod store;
#[cfg(test)]
mod tests;
mod types;

pub use evidence::stored::Stored;
pub use evidence::{Closure, Counterexample, Environment, Fault, Meaning, Part, Promise};
pub use evidence::{Need, Side, Strategy};
pub use read::{Unread, read, skip_comment};
pub use scheme::{Problem, Scheme};
pub use types::{Type, Types, Value};

use crate::budget::{Budget, Stop};
use crate::schedule;
use bounded::Bounded;
use correlated::Correlated;
use facts::{FactId, Facts};
use merged::Merged;

/// The work of the correlated engine's first turn. Each turn is a quarter longer than the last.
const FIRST_TURN: u64 = 200_000;

/// The other engines take turns only while there are this many calls for each symbol.
const CALLS_PER_SYMBOL: usize = 32;

/// Which search to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The correlated one, taking turns with the others once calls multiply.
    #[default]
    Auto,
    /// One call for each tuple of arguments that occurs.
    Correlated,
    /// Each parameter on its own.
    Merged,
    /// Reduction, breadth first. It finds only violations.
    Bounded,
    /// The parity game.
    Game,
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
    /// Either, by the strategy of the side that wins.
    Won(Strategy),
}

impl Evidence {
    /// Whether it shows that the automaton accepts the tree.
    pub fn is_acceptance(&self) -> bool {
        match self {
            Evidence::Accepted(_) | Evidence::Closed(_) => true,
            Evidence::Rejected(_) => false,
            Evidence::Won(strategy) => strategy.side == Side::Automaton,
        }
    }
}

/// A checked verdict.
pub struct Outcome {
    /// The verdict and why.
    pub evidence: Evidence,
    /// The rejection types that were found, with the table that the evidence refers to.
    pub facts: Facts,
    /// The search that decided; never [`Mode::Auto`].
    pub mode: Mode,
}

/// Decides `problem`.
pub fn decide(problem: &Problem, mode: Mode, budget: &Budget) -> Result<Outcome, Fault> {
    if problem.automaton.is_trivial() && mode != Mode::Game {
        return decide_finitely(problem, mode, budget);
    }
    // A finite counterexample is easier to read than a strategy, so it is sought first.
    let sides = [None, Some(Side::Automaton), Some(Side::Opponent)];
    let sides = &sides[usize::from(mode == Mode::Game)..];
    schedule::first_of(&vec![1; sides.len()], 1, budget, |way, budget| {
        let outcome = match sides[way] {
            Some(side) => win(problem, side, budget),
            None => decide_finitely(problem, mode, budget)
                .map(|outcome| Some(outcome).filter(|own| !own.evidence.is_acceptance())),
        };
        match outcome {
            Ok(Some(outcome)) => Ok(Ok(outcome)),
            Ok(None) => Err(Stop::Incomplete("no strategy was found for either side")),
            Err(Fault::Stopped(stop)) => Err(stop),
            Err(wrong) => Ok(Err(wrong)),
        }
    })?
}

fn win(problem: &Problem, side: Side, budget: &Budget) -> Result<Option<Outcome>, Fault> {
    let Some(strategy) = parity::strategy(problem, side, budget)? else { return Ok(None) };
    strategy.check(problem, budget)?;
    let facts = Facts::new(problem.automaton.states.len());
    Ok(Some(Outcome { evidence: Evidence::Won(strategy), facts, mode: Mode::Game }))
}

/// Decides `problem` as if every infinite path were accepted.
fn decide_finitely(problem: &Problem, mode: Mode, budget: &Budget) -> Result<Outcome, Fault> {
    if mode == Mode::Bounded {
        return conclude_bounded(problem, Bounded::new(problem).run(budget)?, budget);
    }
    if mode == Mode::Merged {
        let mut merged = Merged::new(problem, budget)?;
        let end = merged.run(budget)?;
        return conclude_merged(problem, merged, end, budget);
    }
    let mut correlated = Correlated::new(problem);
    let mut merged = None;
    let mut turn = FIRST_TURN;
    let mut may_merge = mode == Mode::Auto;
    let mut bounded = (mode == Mode::Auto).then(|| Bounded::new(problem));
    loop {
        if let Some(end) = correlated.run(turn, budget)? {
            return conclude_correlated(problem, correlated, end, budget);
        }
        let is_crowded = correlated.calls() > CALLS_PER_SYMBOL * problem.scheme.rules.len();
        if is_crowded && let Some(search) = &mut bounded {
            match budget.limited(turn / 3, || search.run(budget)) {
                Ok(Some(found)) => return conclude_bounded(problem, found, budget),
                Ok(None) => {}
                Err(Stop::Incomplete(_)) => bounded = None,
                Err(stop) => return Err(stop.into()),
            }
        }
        if may_merge && is_crowded {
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

fn conclude_bounded(
    problem: &Problem,
    found: Counterexample,
    budget: &Budget,
) -> Result<Outcome, Fault> {
    debug_assert!(found.is_complete());
    found.check(problem, Counterexample::MOST_WORK, budget)?;
    let facts = Facts::new(problem.automaton.states.len());
    Ok(Outcome { evidence: Evidence::Rejected(found), facts, mode: Mode::Bounded })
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
