//! Reading diagrams: their decisions, one of their points, and how many they have.

use num_bigint::BigUint;

use super::{Bdd, Manager};
use crate::collections::Map;

/// The root of a diagram that is not constant.
pub struct Decision {
    pub variable: u32,
    pub low: Bdd,
    pub high: Bdd,
}

impl Manager {
    pub fn decision(&self, f: Bdd) -> Option<Decision> {
        let (low, high) = self.branches(f, self.level(f));
        (!f.is_constant()).then(|| Decision { variable: self.nodes[f.index()].variable, low, high })
    }

    /// Values for some variables that make `f` true. Where both will do, `prefers` says which.
    pub fn point(&self, mut f: Bdd, mut prefers: impl FnMut() -> bool) -> Map<u32, bool> {
        debug_assert_ne!(f, Bdd::FALSE);
        let mut values = Map::default();
        while let Some(Decision { variable, low, high }) = self.decision(f) {
            let is_set = low == Bdd::FALSE || (high != Bdd::FALSE && prefers());
            values.insert(variable, is_set);
            f = if is_set { high } else { low };
        }
        values
    }

    /// The conjunction that gives each variable its value.
    pub fn literals(&mut self, values: impl IntoIterator<Item = (u32, bool)>) -> Bdd {
        let mut values: Vec<(u32, bool)> = values.into_iter().collect();
        values.sort_unstable_by_key(|&(variable, _)| self.level_of[variable as usize]);
        values.dedup();
        values.iter().rfold(Bdd::TRUE, |rest, &(variable, value)| match value {
            true => self.node(variable, Bdd::FALSE, rest),
            false => self.node(variable, rest, Bdd::FALSE),
        })
    }

    /// Combines the results for the branches of each decision of `root`, from the constants up.
    /// `known` has those for the constants, and gets all others.
    pub fn fold<T>(
        &self,
        root: Bdd,
        known: &mut Map<Bdd, T>,
        mut combine: impl FnMut(u32, &T, &T) -> T,
    ) {
        let mut pending = vec![root];
        while let Some(&f) = pending.last() {
            match self.decision(f).filter(|_| !known.contains_key(&f)) {
                Some(Decision { variable, low, high }) => match (known.get(&low), known.get(&high))
                {
                    (Some(low), Some(high)) => drop(known.insert(f, combine(variable, low, high))),
                    (None, _) => pending.push(low),
                    (_, None) => pending.push(high),
                },
                None => drop(pending.pop()),
            }
        }
    }

    /// The number of points of `f` among those of so many `variables`, which include its own.
    pub fn count(&self, f: Bdd, variables: usize) -> BigUint {
        let mut known = Map::from_iter([
            (Bdd::FALSE, BigUint::ZERO),
            (Bdd::TRUE, BigUint::from(1_u8) << variables),
        ]);
        self.fold(f, &mut known, |_, low, high| (low + high) >> 1);
        known[&f].clone()
    }
}
