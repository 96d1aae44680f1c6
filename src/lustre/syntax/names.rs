//! Identifiers as small numbers.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An identifier. Equal symbols have equal text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

/// The text of every symbol.
#[derive(Default)]
pub struct Names {
    spellings: Spellings,
    table: HashTable<Symbol>,
}

#[derive(Default)]
struct Spellings {
    text: String,
    ends: Vec<u32>,
}

impl Spellings {
    fn get(&self, symbol: Symbol) -> &str {
        let index = symbol.0 as usize;
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start as usize..self.ends[index] as usize]
    }
}

impl Names {
    /// The symbol for `text`, if it occurs in the program.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.table.find(FxBuildHasher.hash_one(text), |&known| self.text(known) == text).copied()
    }

    /// The symbol for `text`.
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| {
            let spellings = &mut self.spellings;
            let symbol = Symbol(spellings.ends.len() as u32);
            spellings.text.push_str(text);
            spellings.ends.push(spellings.text.len() as u32);
            let hash = |&symbol: &Symbol| FxBuildHasher.hash_one(spellings.get(symbol));
            self.table.insert_unique(hash(&symbol), symbol, hash);
            symbol
        })
    }

    /// How `symbol` is spelt.
    pub fn text(&self, symbol: Symbol) -> &str {
        self.spellings.get(symbol)
    }
}
