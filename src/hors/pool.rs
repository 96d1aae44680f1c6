//! Arenas: interned slices, and many growing lists in one vector.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

/// The index that names nothing.
pub const NONE: u32 = u32::MAX;

/// What a [`Pool`] can hold slices of.
pub trait Item: Copy + Eq + Hash {
    /// Which of the pool's hash tables holds the slices that begin with this item.
    fn table(self) -> usize {
        0
    }
}

/// A key begins with a symbol, and each symbol has a table of its own. The tables lie in one
/// vector in order of creation, so a sweep over a large scheme reads memory in sequence. One table
/// for all would miss the cache on every lookup.
impl Item for u32 {
    fn table(self) -> usize {
        self as usize
    }
}

/// A hash table with linear probing, in a part of [`Pool::buckets`].
#[derive(Clone, Copy, Debug, Default)]
struct Table {
    start: usize,
    /// Zero or a power of two.
    size: u32,
    used: u32,
}

/// The number of a slice, with its hash so that probing and growth need not read the slice.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    number: u32,
    hash: u32,
}

const VACANT: Bucket = Bucket { number: NONE, hash: 0 };

/// Slices, each stored once and numbered from 0 in order of arrival.
#[derive(Clone, Debug)]
pub struct Pool<T> {
    items: Vec<T>,
    starts: Vec<u32>,
    tables: Vec<Table>,
    buckets: Vec<Bucket>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), starts: vec![0], tables: Vec::new(), buckets: Vec::new() }
    }
}

/// The table and the hash of a slice.
#[inline]
fn locate<T: Item>(slice: &[T]) -> (usize, u32) {
    let mut hasher = FxHasher::with_seed(slice.len());
    slice.iter().for_each(|item| item.hash(&mut hasher));
    let hash = hasher.finish();
    (slice.first().map_or(0, |first| first.table()), (hash ^ hash >> 32) as u32)
}

impl<T: Item> Pool<T> {
    /// Forgets every slice, but keeps the memory.
    pub fn clear(&mut self) {
        self.items.clear();
        self.starts.truncate(1);
        self.tables.iter_mut().for_each(|table| table.used = 0);
        self.buckets.fill(VACANT);
    }

    /// How many slices there are.
    pub fn count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// The slice with this number.
    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        let start = |number: u32| self.starts[number as usize] as usize;
        &self.items[start(number)..start(number + 1)]
    }

    /// The number of `slice`, if it is stored.
    #[inline]
    pub fn find(&self, slice: &[T]) -> Option<u32> {
        let (table, hash) = locate(slice);
        let table = *self.tables.get(table).filter(|table| table.size > 0)?;
        let position = self.probe(table, hash, |number| self.is(number, slice));
        Some(self.buckets[position].number).filter(|&number| number != NONE)
    }

    /// The number of `slice`, which is stored if it is new.
    #[inline]
    pub fn intern(&mut self, slice: &[T]) -> u32 {
        let (table, hash) = locate(slice);
        if self.tables.get(table).is_none_or(|table| table.size == 0) {
            self.grow(table);
        }
        let position = self.probe(self.tables[table], hash, |number| self.is(number, slice));
        if self.buckets[position].number == NONE {
            let number = self.count();
            self.buckets[position] = Bucket { number, hash };
            self.items.extend(slice.iter().copied());
            self.starts.push(self.items.len() as u32);
            let own = &mut self.tables[table];
            own.used += 1;
            // Eight buckets are one line of the cache, so a table that small may fill up.
            if own.used == own.size || own.size > 8 && own.used > own.size / 4 * 3 {
                self.grow(table);
            }
            return number;
        }
        self.buckets[position].number
    }

    /// Whether `slice` has this number. Slices are short, and a call of `memcmp` would cost more.
    #[inline]
    fn is(&self, number: u32, slice: &[T]) -> bool {
        let stored = self.get(number);
        stored.len() == slice.len() && stored.iter().zip(slice).all(|(own, other)| own == other)
    }

    /// Stores `slice`. False if it was there.
    #[inline]
    pub fn insert(&mut self, slice: &[T]) -> bool {
        self.count() == self.intern(slice)
    }

    /// The bucket of the slice with this hash that `is_sought`, or else a vacant one.
    #[inline]
    fn probe(&self, table: Table, hash: u32, is_sought: impl Fn(u32) -> bool) -> usize {
        let mut offset = hash;
        loop {
            let position = table.start + (offset & (table.size - 1)) as usize;
            let bucket = self.buckets[position];
            if bucket.number == NONE || bucket.hash == hash && is_sought(bucket.number) {
                return position;
            }
            offset = offset.wrapping_add(1);
        }
    }

    /// Moves a table to new buckets at the end.
    #[cold]
    fn grow(&mut self, table: usize) {
        self.tables.resize(self.tables.len().max(table + 1), Table::default());
        let old = self.tables[table];
        let new = Table { start: self.buckets.len(), size: (2 * old.size).max(4), ..old };
        self.buckets.resize(new.start + new.size as usize, VACANT);
        for position in old.start..old.start + old.size as usize {
            let bucket = self.buckets[position];
            if bucket.number != NONE {
                let vacant = self.probe(new, bucket.hash, |_| false);
                self.buckets[vacant] = bucket;
            }
        }
        self.tables[table] = new;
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
    /// Forgets every list, but keeps the memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }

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

    /// The first item of `list`.
    pub fn first(&self, list: List) -> Option<&T> {
        self.0.get(list.0 as usize).map(|(item, _)| item)
    }

    /// Moves the first item of `from`, which must have one, to the front of `to`.
    pub fn move_first(&mut self, from: &mut List, to: &mut List) {
        let rest = std::mem::replace(&mut self.0[from.0 as usize].1, *to);
        *to = std::mem::replace(from, rest);
    }

    /// The items of `list`, newest first.
    pub fn iter(&self, mut list: List) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.next(&mut list))
    }
}
