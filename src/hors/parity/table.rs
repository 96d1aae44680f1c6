//! Interned types with priorities, and their subtyping.
//!
//! Invariant: no need of an argument follows from another, so equivalent types are equal.

use std::rc::Rc;

use crate::collections::Map;
use crate::hors::evidence::{GameType, Need, Side};

pub struct Table {
    pub side: Side,
    /// The types of trees have the numbers of their states.
    pub types: Vec<Rc<GameType>>,
    numbers: Map<Rc<GameType>, u32>,
    subtypes: Map<(u32, u32), bool>,
}

impl Table {
    pub fn new(side: Side, states: u32) -> Table {
        let (types, numbers, subtypes) = Default::default();
        let mut table = Table { side, types, numbers, subtypes };
        for state in 0..states {
            table.intern(GameType { arguments: Vec::new(), state });
        }
        table
    }

    pub fn intern(&mut self, new: GameType) -> u32 {
        *self.numbers.entry(Rc::new(new)).or_insert_with_key(|new| {
            self.types.push(Rc::clone(new));
            self.types.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> Rc<GameType> {
        Rc::clone(&self.types[number as usize])
    }

    /// Whether an argument that meets `offer` meets `need`. Recurses once for each order.
    pub fn gives(&mut self, offer: Need, need: Need) -> bool {
        self.side.may_state(offer.priority, need.priority) && self.is_subtype(offer.of, need.of)
    }

    pub fn is_subtype(&mut self, strong: u32, weak: u32) -> bool {
        if strong == weak || self.types[strong as usize].state != self.types[weak as usize].state {
            return strong == weak;
        }
        if let Some(&known) = self.subtypes.get(&(strong, weak)) {
            return known;
        }
        let holds = self.ends_in(&self.get(strong), &self.get(weak));
        self.subtypes.insert((strong, weak), holds);
        holds
    }

    /// Whether `wanted` offers its arguments all that `head` needs of its last ones.
    pub fn ends_in(&mut self, head: &GameType, wanted: &GameType) -> bool {
        head.state == wanted.state
            && head.arguments.iter().rev().zip(wanted.arguments.iter().rev()).all(
                |(needs, offers)| {
                    needs.iter().all(|&need| offers.iter().any(|&offer| self.gives(offer, need)))
                },
            )
    }

    /// Adds `new` to a sorted list of types of which none follows from another.
    pub fn insert(&mut self, strongest: &mut Vec<u32>, new: u32) {
        if !strongest.iter().any(|&old| self.is_subtype(old, new)) {
            strongest.retain(|&old| !self.is_subtype(new, old));
            strongest.insert(strongest.partition_point(|&old| old < new), new);
        }
    }
}
