//! Which closures are applied to which arguments.
//!
//! A *holder* is a place in the scheme (`places`) together with one value that it has.
//! Its *sources* say what it may be: a closure, or another holder, with some arguments. Its
//! *demands* are the tuples of all remaining arguments to which it is applied. Demands travel
//! back along sources until they complete a closure. As in Preface (Ramsay, Neatherway and Ong,
//! POPL 2014), only a function that is really applied is looked into, so a long chain of
//! parameters costs its length and not the square of it.
//!
//! While values are still growing, functions are applied to results that are empty only for now.
//! Meeting such a demand spreads calls that nothing will need. So a demand that has nothing but
//! empty values where it differs from an earlier one is *deferred* until all else is done.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::hors::pool::{Item, List, Lists, NONE, Pool};
use crate::hors::scheme::Symbol;
use crate::hors::types::Value;

/// What a slot holds: the value of a tree, or the holder of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Held(u32);

impl Item for Held {}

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

/// A tuple of arguments, by its number in [`Flow::tuples`].
pub type Tuple = u32;

const NO_ARGUMENTS: Tuple = 0;

/// Another holder, by its number, with some arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Source {
    holder: u32,
    given: Tuple,
}

/// What a [`Closure`] is made of.
pub struct Parts {
    pub symbol: Symbol,
    pub given: Tuple,
    /// The number of the holder whose source it is.
    pub holder: usize,
}

/// A function's value, sources and demands.
pub struct Holder {
    /// The types that it is known to have.
    pub value: Value,
    place: u32,
    /// The last holder that was passed to it, which is usually also the next.
    last_passed: Held,
    sources: List,
    demands: List,
    demand_count: u32,
    closure_count: u32,
    /// The first of its closures that have met all its demands, or `NONE`.
    first_idle: Closure,
}

/// The number of a closure: a symbol with some of its arguments, as a source of one holder.
pub type Closure = u32;

/// In [`Flow::met`], for a closure that takes no more demands.
const RETIRED: u32 = u32::MAX;

/// A new demand is compared with only so many earlier ones, so that many cost linear time.
const RECENT_DEMANDS: usize = 16;

/// The rank of a closure in the high half, and its number in the low half.
type Entry = Reverse<u64>;

/// The flow graph.
#[derive(Default)]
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
    /// Demands that their holders have yet to be given.
    deferred: Vec<(u32, Tuple)>,
    /// By closure: its symbol, its arguments and its holder.
    closures: Pool<u32>,
    /// By closure: how many of the holder's demands it has met, oldest first.
    met: Vec<u32>,
    /// By idle closure: its rank, and in the low half the next idle closure of its holder.
    idle: Vec<u64>,
    /// The closures with unmet demands.
    agenda: BinaryHeap<Entry>,
    /// The number of those demands.
    pub backlog: usize,
}

impl Flow {
    /// Makes the graph empty and ready for use. Its largest parts keep their memory.
    pub fn clear(&mut self) {
        let Flow { closures, met, idle, .. } = std::mem::take(self);
        self.closures = closures;
        self.met = met;
        self.idle = idle;
        self.idle.clear();
        self.closures.clear();
        self.met.clear();
        self.tuples.intern(&[]);
    }

    /// The number of sources and demands.
    pub fn size(&self) -> usize {
        self.known_sources.len() + self.met.len() + self.known_demands.len()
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
            self.holders.push(Holder {
                value,
                place,
                last_passed: Held::SKIPPED,
                sources: List::EMPTY,
                demands: List::EMPTY,
                demand_count: 0,
                closure_count: 0,
                first_idle: NONE,
            });
            self.holders.len() as u32 - 1
        });
        Held(FUNCTION | number)
    }

    /// What a parameter at `place` holds when it is given `argument`.
    #[inline]
    pub fn receive(&mut self, argument: Held, place: u32) -> Held {
        match argument.holder().map(|number| &self.holders[number as usize]) {
            Some(holder) if holder.place == place => argument,
            Some(holder) => self.hold(place, holder.value),
            None => Held::tree(self.value(argument)),
        }
    }

    /// The tuples to which `holder` is applied.
    pub fn demands(&self, holder: &Holder) -> impl Iterator<Item = Tuple> {
        self.demands.iter(holder.demands)
    }

    /// Records that `parameter` may be `argument`, if they are functions.
    #[inline]
    pub fn pass(&mut self, argument: Held, parameter: Held) {
        if argument != parameter
            && let (Some(from), Some(to)) = (argument.holder(), parameter.holder())
            && std::mem::replace(&mut self.holders[to as usize].last_passed, argument) != argument
        {
            self.add_source(parameter, Source { holder: from, given: NO_ARGUMENTS });
        }
    }

    /// Records that `function` may be the holder numbered `origin`, applied to `arguments`.
    pub fn extend(&mut self, function: Held, origin: u32, arguments: &[Held]) {
        let tuple = self.tuples.intern(arguments);
        self.add_source(function, Source { holder: origin, given: tuple });
    }

    /// Records that `function` may be `symbol`, which has this `rank`, applied to `arguments`.
    #[inline]
    pub fn build(
        &mut self,
        function: Held,
        symbol: Symbol,
        rank: u32,
        arguments: &[Held],
    ) -> Closure {
        let holder = function.0 - FUNCTION;
        let arguments = self.tuples.intern(arguments);
        let closure = self.closures.intern(&[symbol, arguments, holder]);
        if closure as usize == self.met.len() {
            self.met.push(0);
            self.idle.push(0);
            let entry = Reverse(u64::from(rank) << 32 | u64::from(closure));
            let own = &mut self.holders[holder as usize];
            own.closure_count += 1;
            self.backlog += own.demand_count as usize;
            match own.demand_count {
                0 => self.rest(entry, holder as usize),
                _ => self.agenda.push(entry),
            }
        }
        closure
    }

    /// Makes the closure of `entry` an idle one of its holder.
    #[inline]
    fn rest(&mut self, Reverse(entry): Entry, holder: usize) {
        let next = std::mem::replace(&mut self.holders[holder].first_idle, entry as Closure);
        self.idle[entry as Closure as usize] = entry >> 32 << 32 | u64::from(next);
    }

    /// What `closure` is made of.
    #[inline]
    pub fn closure(&self, closure: Closure) -> Parts {
        let key = self.closures.get(closure);
        Parts { symbol: key[0], given: key[1], holder: key[2] as usize }
    }

    /// Takes `closure` out of its holder, whose value it has outgrown.
    pub fn retire(&mut self, closure: Closure) {
        let holder = self.closure(closure).holder;
        let holder = &mut self.holders[holder];
        let met = std::mem::replace(&mut self.met[closure as usize], RETIRED);
        self.backlog -= (holder.demand_count - met) as usize;
        holder.closure_count -= 1;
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
        if !self.known_demands.insert((number, tuple)) {
            return;
        }
        let is_below = |earlier: Tuple| {
            let mut pairs = self.tuples.get(tuple).iter().zip(self.tuples.get(earlier));
            pairs.all(|(&own, &other)| own == other || self.value(own) == Value::EMPTY)
        };
        if self.demands(&self.holders[number as usize]).take(RECENT_DEMANDS).any(is_below) {
            self.deferred.push((number, tuple));
        } else {
            self.give_demand(number, tuple);
        }
    }

    /// Whether some demand is deferred.
    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// Gives their deferred demands to the holders that `are_live`. False if they have none.
    pub fn resume_deferred(&mut self, are_live: impl Fn(u32) -> bool) -> bool {
        let due: Vec<_> = self.deferred.extract_if(.., |&mut (own, _)| are_live(own)).collect();
        due.iter().for_each(|&(number, tuple)| self.give_demand(number, tuple));
        !due.is_empty()
    }

    fn give_demand(&mut self, number: u32, tuple: Tuple) {
        let holder = &mut self.holders[number as usize];
        self.demands.push(&mut holder.demands, tuple);
        holder.demand_count += 1;
        self.backlog += holder.closure_count as usize;
        self.pending.extend(self.sources.iter(holder.sources).map(|source| (source, tuple)));
        let mut closure = std::mem::replace(&mut holder.first_idle, NONE);
        while let Some(&link) = self.idle.get(closure as usize) {
            if self.met[closure as usize] != RETIRED {
                self.agenda.push(Reverse(link >> 32 << 32 | u64::from(closure)));
            }
            closure = link as Closure;
        }
    }

    /// Moves a demand from a holder to a source. False if there is none left to move.
    pub fn propagate(&mut self, buffer: &mut Vec<Held>, budget: &Budget) -> Result<bool, Stop> {
        let Some((Source { holder, given }, tuple)) = self.pending.pop() else { return Ok(false) };
        budget.spend(4)?;
        if given == NO_ARGUMENTS {
            self.add_demand(holder, tuple);
        } else {
            self.concatenate(given, tuple, buffer);
            self.apply(holder, buffer);
        }
        Ok(true)
    }

    /// Fills `arguments` with those of two tuples.
    pub fn concatenate(&self, first: Tuple, second: Tuple, arguments: &mut Vec<Held>) {
        arguments.clear();
        arguments.extend(self.tuples.get(first).iter().chain(self.tuples.get(second)).copied());
    }

    /// The lowest rank on the agenda.
    pub fn next_rank(&self) -> Option<u32> {
        self.agenda.peek().map(|entry| (entry.0 >> 32) as u32)
    }

    /// Takes a closure of that rank off the agenda, and adds its unmet demands to `unmet`.
    pub fn take_demands(&mut self, unmet: &mut Vec<(Closure, Tuple)>) {
        let Some(entry) = self.agenda.pop() else { return };
        let closure = entry.0 as Closure;
        let number = self.closure(closure).holder;
        let holder = &mut self.holders[number];
        let met = &mut self.met[closure as usize];
        if *met != RETIRED {
            let count =
                (holder.demand_count - std::mem::replace(met, holder.demand_count)) as usize;
            self.backlog -= count;
            unmet.extend(
                self.demands.iter(holder.demands).take(count).map(|tuple| (closure, tuple)),
            );
            self.rest(entry, number);
        }
    }
}
