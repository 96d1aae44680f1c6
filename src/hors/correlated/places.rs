//! Which slots of the scheme share their holders.
//!
//! A function that is only ever passed on, and always to the same parameter, gets exactly that
//! parameter's demands. So the two can be one *place*, and a chain of any length needs no flow
//! edges. This is the offline variable substitution of Rountev and Chandra (PLDI 2000).

use crate::hors::pool::NONE;
use crate::hors::scheme::{Head, Scheme, Symbol};

/// The place of every slot.
pub struct Places {
    /// By symbol: the number of its first slot among the slots of all rules.
    first_slots: Vec<u32>,
    /// By that number: a slot with the same place. A place is named by the slot that is its own.
    representatives: Vec<u32>,
}

impl Places {
    /// The places of `scheme`.
    pub fn new(scheme: &Scheme) -> Places {
        // The slot after the last of a rule stands for its symbol without arguments.
        let mut first_slots = Vec::with_capacity(scheme.rules.len());
        let mut total = 0;
        for rule in &scheme.rules {
            first_slots.push(total);
            total += rule.slots() + 1;
        }
        let mut places = Places { first_slots, representatives: (0..total).collect() };
        let mut destinations = Vec::new();
        for symbol in scheme.symbols() {
            places.destinations(scheme, symbol, &mut destinations);
            for (slot, &destination) in (places.first_slots[symbol as usize]..).zip(&destinations) {
                if destination != NONE {
                    let from = places.find(slot);
                    let to = places.find(destination);
                    places.representatives[from as usize] = to;
                }
            }
        }
        for slot in 0..total {
            places.representatives[slot as usize] = places.find(slot);
        }
        places
    }

    /// For each slot of a rule: the one parameter that it goes to, or else itself or `NONE`.
    fn destinations(&self, scheme: &Scheme, symbol: Symbol, destinations: &mut Vec<u32>) {
        let rule = scheme.rule(symbol);
        let first = self.first_slots[symbol as usize];
        destinations.clear();
        destinations.resize(rule.slots() as usize, NONE);
        for node in scheme.body(rule) {
            let arguments = scheme.arguments(node);
            match node.head {
                Head::Parameter(head) => {
                    for &slot in arguments.iter().chain([&head]) {
                        destinations[slot as usize] = first + slot;
                    }
                }
                Head::Symbol(callee) => {
                    for (&slot, to) in arguments.iter().zip(self.first_slots[callee as usize]..) {
                        let known = &mut destinations[slot as usize];
                        if to != first + slot {
                            *known = if *known == NONE || *known == to { to } else { first + slot };
                        }
                    }
                }
            }
        }
    }

    fn find(&mut self, mut slot: u32) -> u32 {
        while self.representatives[slot as usize] != slot {
            let grandparent = self.representatives[self.representatives[slot as usize] as usize];
            self.representatives[slot as usize] = grandparent;
            slot = grandparent;
        }
        slot
    }

    /// By slot, the places in the rule of `symbol`. More follow, which are not its own.
    #[inline]
    pub fn of(&self, symbol: Symbol) -> &[u32] {
        &self.representatives[self.first_slots[symbol as usize] as usize..]
    }
}
