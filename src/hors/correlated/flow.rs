//! Which closures are applied to which arguments.
//!
//! A *holder* is a parameter or an application of the scheme together with one value that it has.
//! Its *sources* say what it may be: a closure, or another holder, with some arguments. Its
//! *demands* are the tuples of all remaining arguments to which it is applied. Demands travel
//! back along sources until they complete a closure. As in Preface (Ramsay, Neatherway and Ong,
//! POPL 2014), only a function that is really applied is looked into, so a long chain of
//! parameters costs its length and not the square of it.

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::hors::pool::{List, Lists, Pool};
use crate::hors::scheme::Symbol;
use crate::hors::types::Value;

/// What a slot holds: the value of a tree, or the holder of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Held(u32);

const FUNCTION: u32 = 1 << 31;

impl Held {
    /// A tree that was not evaluated, because it cannot matter.
    pub const SKIPPED: Held = Held(FUNCTION - 1);

    /// More slots or demands than this cannot be numbered.
    pub const LIMIT: usize = 1 << 30;

    /// A tree with this value.
    pub fn tree(value: Value) -> Held {
        Held(value.0)
    }

    /// The number of the holder, if this is a function.
    #[inline]
    pub fn holder(self) -> Option<u32> {
        self.0.checked_sub(FUNCTION)
    }
}

/// What is applied in a source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A terminal or a non-terminal.
    Symbol(Symbol),
    /// The holder with this number.
    Holder(u32),
}

/// A tuple of arguments, by its number in [`Flow::tuples`].
pub type Tuple = u32;

const NO_ARGUMENTS: Tuple = 0;

type Source = (Origin, Tuple);

/// A function's value, sources and demands.
pub struct Holder {
    /// The types that it is known to have.
    pub value: Value,
    sources: List,
    demands: List,
}

/// The flow graph.
pub struct Flow {
    /// By number.
    pub holders: Vec<Holder>,
    /// The tuples of arguments.
    pub tuples: Pool<Held>,
    numbers: Map<(u32, Value), u32>,
    sources: Lists<Source>,
    demands: Lists<Tuple>,
    known_sources: Set<(u32, Source)>,
    known_demands: Set<(u32, Tuple)>,
    /// Demands that have yet to go to a source.
    pending: Vec<(Source, Tuple)>,
}

impl Default for Flow {
    fn default() -> Self {
        let (holders, numbers, sources, demands, known_sources, known_demands, pending) =
            Default::default();
        let mut tuples = Pool::default();
        tuples.intern(&[]);
        Flow { holders, tuples, numbers, sources, demands, known_sources, known_demands, pending }
    }
}

impl Flow {
    /// The number of sources and demands.
    pub fn size(&self) -> usize {
        self.known_sources.len() + self.known_demands.len()
    }

    /// The value of what a slot holds.
    #[inline]
    pub fn value(&self, held: Held) -> Value {
        match held.holder() {
            Some(holder) => self.holders[holder as usize].value,
            None if held == Held::SKIPPED => Value::EMPTY,
            None => Value(held.0),
        }
    }

    /// The holder for the function at `place` in the scheme when it has `value`.
    pub fn hold(&mut self, place: u32, value: Value) -> Held {
        let number = *self.numbers.entry((place, value)).or_insert_with(|| {
            self.holders.push(Holder { value, sources: List::EMPTY, demands: List::EMPTY });
            self.holders.len() as u32 - 1
        });
        Held(FUNCTION | number)
    }

    /// The tuples to which `holder` is applied.
    pub fn demands(&self, holder: &Holder) -> impl Iterator<Item = Tuple> {
        self.demands.iter(holder.demands)
    }

    /// Records that `parameter` may be `argument`, if they are functions.
    #[inline]
    pub fn pass(&mut self, argument: Held, parameter: Held) {
        if let Some(from) = argument.holder().filter(|_| argument != parameter) {
            self.add_source(parameter, (Origin::Holder(from), NO_ARGUMENTS));
        }
    }

    /// Records that `function` may be `origin` applied to `arguments`.
    pub fn build(&mut self, function: Held, origin: Origin, arguments: &[Held]) {
        let tuple = self.tuples.intern(arguments);
        self.add_source(function, (origin, tuple));
    }

    /// Records that the holder numbered `function` is applied to `arguments`, giving a tree.
    pub fn apply(&mut self, function: u32, arguments: &[Held]) {
        let tuple = self.tuples.intern(arguments);
        self.add_demand(function, tuple);
    }

    fn add_source(&mut self, function: Held, source: Source) {
        let number = function.0 - FUNCTION;
        if self.known_sources.insert((number, source)) {
            let holder = &mut self.holders[number as usize];
            self.sources.push(&mut holder.sources, source);
            self.pending.extend(self.demands.iter(holder.demands).map(|tuple| (source, tuple)));
        }
    }

    fn add_demand(&mut self, number: u32, tuple: Tuple) {
        if self.known_demands.insert((number, tuple)) {
            let holder = &mut self.holders[number as usize];
            self.demands.push(&mut holder.demands, tuple);
            self.pending.extend(self.sources.iter(holder.sources).map(|source| (source, tuple)));
        }
    }

    /// Moves demands on until one completes a closure. Gives its symbol, and fills `arguments`.
    pub fn next_demand(
        &mut self,
        arguments: &mut Vec<Held>,
        budget: &Budget,
    ) -> Result<Option<Symbol>, Stop> {
        while let Some(((origin, prefix), tuple)) = self.pending.pop() {
            budget.spend(8)?;
            if let (Origin::Holder(holder), NO_ARGUMENTS) = (origin, prefix) {
                self.add_demand(holder, tuple);
                continue;
            }
            arguments.clear();
            arguments.extend(self.tuples.get(prefix));
            arguments.extend(self.tuples.get(tuple));
            match origin {
                Origin::Symbol(symbol) => return Ok(Some(symbol)),
                Origin::Holder(holder) => self.apply(holder, arguments),
            }
        }
        Ok(None)
    }
}
