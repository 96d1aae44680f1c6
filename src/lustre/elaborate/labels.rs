//! Distinct texts for distinct things, for use in the names of types.
//!
//! The core tells abstract types and collections apart only by name. But two sizes, or two instances
//! of a generic record, can be written alike, so the later one gets a prime.

use std::hash::Hash;

use crate::collections::{Map, Set};

pub struct Labels<T> {
    known: Map<T, String>,
    taken: Set<String>,
}

impl<T> Default for Labels<T> {
    fn default() -> Self {
        Labels { known: Map::default(), taken: Set::default() }
    }
}

impl<T: Eq + Hash> Labels<T> {
    /// The label of `thing`, which is made from `text` if it has none.
    pub fn label(&mut self, thing: T, mut text: String) -> &str {
        self.known.entry(thing).or_insert_with(|| {
            while !self.taken.insert(text.clone()) {
                text.push('\'');
            }
            text
        })
    }
}
