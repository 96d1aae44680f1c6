//! Interned rejection types (Broadbent and Kobayashi, CSL 2013).
//!
//! The type `q` is that of trees rejected from the state `q`. A function has the type `σ -> τ` if
//! it gives `τ` to every argument that has all the types in the set `σ`. A [`Value`] is a set of
//! types, sorted by the state in which they end.

use smallvec::SmallVec;

use super::automaton::State;
use super::pool::{Item, Pool};
use crate::budget::{Budget, Stop};
use crate::collections::Map;

/// A type. The types of trees have the numbers of their states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(pub u32);

impl Item for Type {}

/// A set of types of one sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    /// No type: a term that is not known to lead to any rejection.
    pub const EMPTY: Value = Value(0);
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    argument: Value,
    result: Type,
    target: State,
}

/// The most words in a bit set of states.
const MAX_WORDS: usize = 16;

/// The table of types and values.
#[derive(Clone, Debug)]
pub struct Types {
    states: u32,
    entries: Vec<Entry>,
    arrows: Map<(Value, Type), Type>,
    values: Pool<Type>,
    /// By value, in `words` words: a bit for each state in which one of its types ends.
    targets: Vec<u64>,
    /// A power of two. If it has too few bits, several states share each.
    words: usize,
    entailments: Map<(Value, Value), bool>,
    applications: Map<(Value, Value), Value>,
}

impl Types {
    /// The table for an automaton with this many states.
    pub fn new(states: usize) -> Types {
        let words = states.div_ceil(64).next_power_of_two().min(MAX_WORDS);
        let states = states as u32;
        let tree = |target| Entry { argument: Value::EMPTY, result: Type(target), target };
        let entries = (0..states).map(tree).collect();
        let (arrows, values, targets, entailments, applications) = Default::default();
        let mut types =
            Types { states, entries, arrows, values, targets, words, entailments, applications };
        types.value(&mut Vec::new());
        types
    }

    /// The type `argument -> result`.
    pub fn arrow(&mut self, argument: Value, result: Type) -> Type {
        *self.arrows.entry((argument, result)).or_insert_with(|| {
            let target = self.entries[result.0 as usize].target;
            self.entries.push(Entry { argument, result, target });
            Type(self.entries.len() as u32 - 1)
        })
    }

    /// The type that takes `arguments` to a tree rejected from `state`.
    pub fn function(&mut self, arguments: &[Value], state: State) -> Type {
        arguments.iter().rfold(Type(state), |result, &argument| self.arrow(argument, result))
    }

    /// The argument and the result of a function type.
    #[inline]
    pub fn split(&self, function: Type) -> (Value, Type) {
        let entry = self.entries[function.0 as usize];
        (entry.argument, entry.result)
    }

    /// What `function` asks of each of its arguments.
    pub fn arguments(&self, mut function: Type) -> impl Iterator<Item = Value> {
        std::iter::from_fn(move || {
            let (argument, result) = self.split(function);
            (std::mem::replace(&mut function, result).0 >= self.states).then_some(argument)
        })
    }

    /// The state in which a type ends.
    #[inline]
    pub fn target(&self, of: Type) -> State {
        self.entries[of.0 as usize].target
    }

    /// The types in `value`.
    #[inline]
    pub fn members(&self, value: Value) -> &[Type] {
        self.values.get(value.0)
    }

    /// The types in `value` that end in `state`.
    #[inline]
    pub fn ending_in(&self, value: Value, state: State) -> &[Type] {
        let members = self.members(value);
        let rest = &members[members.partition_point(|&member| self.target(member) < state)..];
        &rest[..rest.partition_point(|&member| self.target(member) == state)]
    }

    /// The word of `targets` that has the bit for `value` and `state`, and that bit.
    #[inline]
    fn bit(&self, value: Value, state: State) -> (usize, u64) {
        (
            value.0 as usize * self.words + ((state as usize / 64) & (self.words - 1)),
            1 << (state % 64),
        )
    }

    /// Whether `of` is the type of a tree, and bit sets tell all states apart.
    #[inline]
    fn is_told_by_bits(&self, of: Type) -> bool {
        of.0 < self.states && self.states as usize <= 64 * MAX_WORDS
    }

    /// Whether every bit of `part` is set for `whole`.
    #[inline]
    fn covers(&self, whole: Value, part: Value) -> bool {
        let bits = |value: Value| &self.targets[value.0 as usize * self.words..][..self.words];
        bits(whole).iter().zip(bits(part)).all(|(whole, part)| part & !whole == 0)
    }

    /// Whether `member` itself is in `value`, which is of its sort.
    #[inline]
    pub fn contains(&self, value: Value, member: Type) -> bool {
        if self.is_told_by_bits(member) {
            let (word, bit) = self.bit(value, member.0);
            return self.targets[word] & bit != 0;
        }
        let key = |&member: &Type| (self.target(member), member);
        self.members(value).binary_search_by_key(&key(&member), key).is_ok()
    }

    /// Whether every type in `part` is itself in `whole`, which is of its sort.
    #[inline]
    pub fn includes(&self, whole: Value, part: Value) -> bool {
        whole == part
            || part == Value::EMPTY
            || self.covers(whole, part) && {
                let members = self.members(part);
                self.is_told_by_bits(members[0])
                    || members.iter().all(|&member| self.contains(whole, member))
            }
    }

    /// The set of exactly these types.
    pub fn value(&mut self, members: &mut Vec<Type>) -> Value {
        self.sort(members);
        self.intern(members)
    }

    fn sort(&self, members: &mut Vec<Type>) {
        members.sort_unstable_by_key(|&member| (self.target(member), member));
        members.dedup();
    }

    fn intern(&mut self, sorted: &[Type]) -> Value {
        let value = Value(self.values.intern(sorted));
        if value.0 as usize * self.words == self.targets.len() {
            self.targets.resize(self.targets.len() + self.words, 0);
            for &member in sorted {
                let (word, bit) = self.bit(value, self.target(member));
                self.targets[word] |= bit;
            }
        }
        value
    }

    /// The set of these types, less those that follow from another.
    pub fn strongest(&mut self, members: &mut Vec<Type>, budget: &Budget) -> Result<Value, Stop> {
        if members.is_empty() {
            return Ok(Value::EMPTY);
        }
        self.sort(members);
        let mut kept = 0;
        let mut group = 0;
        for next in 0..members.len() {
            let candidate = members[next];
            if self.target(members[group]) != self.target(candidate) {
                group = kept;
            }
            budget.spend(1 + 2 * (kept - group) as u64)?;
            if members[group..kept].iter().any(|&other| self.implies(other, candidate)) {
                continue;
            }
            for position in group..std::mem::replace(&mut kept, group) {
                if !self.implies(candidate, members[position]) {
                    members[kept] = members[position];
                    kept += 1;
                }
            }
            members[kept] = candidate;
            kept += 1;
        }
        members.truncate(kept);
        Ok(self.intern(members))
    }

    /// Subtyping: whether whatever has the type `strong` has the type `weak`.
    pub fn implies(&mut self, mut strong: Type, mut weak: Type) -> bool {
        if self.target(strong) != self.target(weak) {
            return false;
        }
        while strong != weak {
            let (needed, offered);
            (needed, strong) = self.split(strong);
            (offered, weak) = self.split(weak);
            if !self.entails(offered, needed) {
                return false;
            }
        }
        true
    }

    /// Whether whatever has all the types `offered` has all those `needed`.
    #[inline]
    pub fn entails(&mut self, offered: Value, needed: Value) -> bool {
        offered == needed
            || needed == Value::EMPTY
            || self.covers(offered, needed) && self.entails_by_members(offered, needed)
    }

    fn entails_by_members(&mut self, offered: Value, needed: Value) -> bool {
        if self.members(needed)[0].0 < self.states {
            return self.includes(offered, needed);
        }
        if let Some(&known) = self.entailments.get(&(offered, needed)) {
            return known;
        }
        let entailed = (0..self.members(needed).len()).all(|position| {
            let weak = self.members(needed)[position];
            self.contains(offered, weak) || {
                let rivals =
                    SmallVec::<[Type; 16]>::from(self.ending_in(offered, self.target(weak)));
                rivals.into_iter().any(|strong| self.implies(strong, weak))
            }
        });
        self.entailments.insert((offered, needed), entailed);
        entailed
    }

    /// The value of a function with the value `function` on an argument with the value `argument`.
    #[inline]
    pub fn apply(
        &mut self,
        function: Value,
        argument: Value,
        budget: &Budget,
    ) -> Result<Value, Stop> {
        if function == Value::EMPTY {
            return Ok(Value::EMPTY);
        }
        if let Some(&known) = self.applications.get(&(function, argument)) {
            return Ok(known);
        }
        let mut results = Vec::new();
        for position in 0..self.members(function).len() {
            budget.spend(4)?;
            let (needed, result) = self.split(self.members(function)[position]);
            if self.entails(argument, needed) {
                results.push(result);
            }
        }
        let value = self.strongest(&mut results, budget)?;
        self.applications.insert((function, argument), value);
        Ok(value)
    }
}
