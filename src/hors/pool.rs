//! Arenas: interned slices, and many growing lists in one vector.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The index that names nothing.
pub const NONE: u32 = u32::MAX;

/// Slices, each stored once and numbered from 0 in order of arrival.
#[derive(Clone, Debug)]
pub struct Pool<T> {
    items: Vec<T>,
    starts: Vec<u32>,
    /// Numbers with their hashes, so that growth does not read the slices again.
    table: HashTable<(u32, u32)>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), starts: vec![0], table: HashTable::new() }
    }
}

fn short_hash<T: Hash>(slice: &[T]) -> u32 {
    let hash = FxBuildHasher.hash_one(slice);
    (hash ^ hash >> 32) as u32
}

fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
}

impl<T: Copy + Eq + Hash> Pool<T> {
    /// How many slices there are.
    pub fn count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// The slice with this number.
    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        &self.items
            [self.starts[number as usize] as usize..self.starts[number as usize + 1] as usize]
    }

    /// The number of `slice`, if it is stored.
    #[inline]
    pub fn find(&self, slice: &[T]) -> Option<u32> {
        self.find_hashed(slice, short_hash(slice))
    }

    #[inline]
    fn find_hashed(&self, slice: &[T], hash: u32) -> Option<u32> {
        let same = |entry: &(u32, u32)| entry.1 == hash && self.get(entry.0).iter().eq(slice);
        self.table.find(widen(hash), same).map(|entry| entry.0)
    }

    /// The number of `slice`, which is stored if it is new.
    #[inline]
    pub fn intern(&mut self, slice: &[T]) -> u32 {
        let hash = short_hash(slice);
        self.find_hashed(slice, hash).unwrap_or_else(|| {
            let number = self.count();
            self.items.extend_from_slice(slice);
            self.starts.push(self.items.len() as u32);
            self.table.insert_unique(widen(hash), (number, hash), |entry| widen(entry.1));
            number
        })
    }
}

/// A list in [`Lists`].
#[derive(Clone, Copy, Debug)]
pub struct List(u32);

impl List {
    /// The list of nothing.
    pub const EMPTY: List = List(NONE);
}

/// Linked lists that grow at the front.
#[derive(Debug)]
pub struct Lists<T>(Vec<(T, List)>);

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists(Vec::new())
    }
}

impl<T: Copy> Lists<T> {
    /// Puts `item` in front of `list`.
    #[inline]
    pub fn push(&mut self, list: &mut List, item: T) {
        self.0.push((item, *list));
        *list = List(self.0.len() as u32 - 1);
    }

    /// Takes the first item off `list`.
    #[inline]
    pub fn next(&self, list: &mut List) -> Option<T> {
        let &(item, rest) = self.0.get(list.0 as usize)?;
        *list = rest;
        Some(item)
    }

    /// The items of `list`, newest first.
    pub fn iter(&self, mut list: List) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.next(&mut list))
    }
}
