//! Makes rules fewer and plainer, and keeps whether they have a model.
//!
//! Derivations map back through the rules' origins, and models through the list of changes. A rule
//! is *normal* if the arguments of its body are distinct variables.

mod choice;
mod counters;
mod functional;
mod inline;
mod prune;
mod slice;

pub use choice::{Case, Choice, select};
pub use slice::Slice;

use super::rules::{Rule, Rules};
use crate::budget::{Budget, Stop};
use crate::term::Term;
use functional::Depth;
use inline::Parallel;

/// One argument of a predicate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    predicate: usize,
    position: usize,
}

/// How a predicate has left the rules.
pub enum Change {
    /// It can have this meaning, whatever the others have.
    Fixed { predicate: usize, meaning: Term },
    /// These rules, which defined or used it, were resolved with each other.
    Eliminated { predicate: usize, rules: Vec<Rule> },
    /// It is the union of its locations.
    Split { predicate: usize, locations: Vec<Location> },
}

/// A predicate that stands for another one where a formula about its parameters holds.
pub struct Location {
    pub predicate: usize,
    pub holds: Term,
}

/// Only drops and inlines, which needs no solver.
pub fn lightly(rules: &mut Rules, budget: &Budget) -> Result<Vec<Change>, Stop> {
    let mut changes = Vec::new();
    prune::prune(rules, &mut changes, budget)?;
    for rule in std::mem::take(&mut rules.rules) {
        let sealed = rules.sealed(rule, budget)?;
        rules.rules.push(sealed);
    }
    inline::inline(rules, Parallel::Kept, &mut changes, budget)?;
    Ok(changes)
}

/// Applies every simplification. The rules that are left are normal.
pub fn fully(rules: &mut Rules, budget: &Budget) -> Result<Vec<Change>, Stop> {
    let mut changes = Vec::new();
    prune::prune(rules, &mut changes, budget)?;
    // Counters are easiest to see, and to split on, while the branches are still relations.
    normalise(rules, Depth::Conjuncts, budget)?;
    contract(rules, &mut changes, budget)?;
    for round in 0..budget.tuning().horn_split_rounds {
        let has_split = counters::split(rules, &mut changes, budget)?;
        if round == 0 {
            normalise(rules, Depth::Branches, budget)?;
        } else if !has_split {
            break;
        }
        contract(rules, &mut changes, budget)?;
    }
    normalise(rules, Depth::Conjuncts, budget)?;
    Ok(changes)
}

fn contract(rules: &mut Rules, changes: &mut Vec<Change>, budget: &Budget) -> Result<(), Stop> {
    prune::prune(rules, changes, budget)?;
    inline::inline(rules, Parallel::Merged, changes, budget)?;
    prune::prune(rules, changes, budget)
}

fn normalise(rules: &mut Rules, depth: Depth, budget: &Budget) -> Result<(), Stop> {
    for rule in std::mem::take(&mut rules.rules) {
        let normal = functional::normalised(rules, rule, depth, budget)?;
        rules.rules.push(normal);
    }
    Ok(())
}
