//! Splits conditions into classes that share no output.
//!
//! A contract is realizable exactly if each such class of guarantees is (Mavridou et al., FM 2021).
//! An output that an assumption reads counts as shared by all.

use super::Group;
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::system::Game;
use crate::term::Term;

/// The independent groups of the game's guarantees, with no verdicts yet.
pub fn split(game: &Game, budget: &Budget) -> Result<Vec<Group>, Stop> {
    let mut outputs: Vec<Vec<Term>> = Vec::new();
    for &guarantee in &game.system.properties {
        budget.spend((game.system.terms.len() + 10 * game.system.latches.len()) as u64)?;
        let cone = game.system.cone([guarantee]);
        outputs.push(game.controlled.iter().copied().filter(|o| cone[o.index()]).collect());
    }
    let with_outputs = |class: Vec<usize>| {
        let all = members(&outputs, &class);
        Group::undecided(class, all, Stop::Exhausted)
    };
    Ok(connected(&outputs).into_iter().map(with_outputs).collect())
}

/// The union of the `sets` at the positions `class`, in order.
pub fn members(sets: &[Vec<Term>], class: &[usize]) -> Vec<Term> {
    let mut all: Vec<Term> = class.iter().flat_map(|&set| &sets[set]).copied().collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The positions of `sets`, in classes that are linked by common members. All are in order.
pub fn connected(sets: &[Vec<Term>]) -> Vec<Vec<usize>> {
    let mut holders: Map<Term, Vec<usize>> = Map::default();
    for (position, set) in sets.iter().enumerate() {
        set.iter().for_each(|&member| holders.entry(member).or_default().push(position));
    }
    let mut placed = vec![false; sets.len()];
    let mut classes = Vec::new();
    for start in 0..sets.len() {
        let mut class = Vec::new();
        let mut pending = vec![start];
        while let Some(position) = pending.pop() {
            if !std::mem::replace(&mut placed[position], true) {
                class.push(position);
                pending.extend(sets[position].iter().filter_map(|m| holders.remove(m)).flatten());
            }
        }
        class.sort_unstable();
        classes.extend((!class.is_empty()).then_some(class));
    }
    classes
}
