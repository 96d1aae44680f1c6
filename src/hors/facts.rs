//! What saturation has proved: rejection types of symbols, each with the earlier ones it uses.

use super::pool::Pool;
use super::scheme::Symbol;
use super::types::{Type, Types};

/// A fact's number, in order of discovery.
pub type FactId = u32;

/// A symbol has a type.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    /// The symbol.
    pub symbol: Symbol,
    /// Its type.
    pub has: Type,
    /// Where its premises end; they start where those of the fact before it end.
    premises_end: u32,
}

/// A growing environment of rejection types.
#[derive(Clone, Debug)]
pub struct Facts {
    /// The types that the facts mention.
    pub types: Types,
    /// By number.
    pub list: Vec<Fact>,
    premises: Vec<FactId>,
    /// By fact: its symbol and its type.
    numbers: Pool<u32>,
}

impl Facts {
    /// No facts, about an automaton with this many states.
    pub fn new(states: usize) -> Facts {
        let (list, premises, numbers) = Default::default();
        Facts { types: Types::new(states), list, premises, numbers }
    }

    /// Records that `symbol` has a type, unless that is known. Its body gets the type from
    /// `premises`, the facts about the symbols in it.
    pub fn add(&mut self, symbol: Symbol, has: Type, premises: &[FactId]) -> FactId {
        let fact = self.numbers.intern(&[symbol, has.0]);
        if fact as usize == self.list.len() {
            self.premises.extend_from_slice(premises);
            self.list.push(Fact { symbol, has, premises_end: self.premises.len() as u32 });
        }
        fact
    }

    /// The fact that `symbol` has exactly this type.
    pub fn find(&self, symbol: Symbol, has: Type) -> Option<FactId> {
        self.numbers.find(&[symbol, has.0])
    }

    /// The facts from which `fact` follows.
    pub fn premises(&self, fact: FactId) -> &[FactId] {
        let end = |fact: FactId| self.list[fact as usize].premises_end as usize;
        &self.premises[fact.checked_sub(1).map_or(0, end)..end(fact)]
    }
}
