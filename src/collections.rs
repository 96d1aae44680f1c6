//! Hash tables with a fixed hasher, so that iteration order is the same on every run.

use rustc_hash::FxBuildHasher;

/// A deterministic hash map.
pub type Map<K, V> = hashbrown::HashMap<K, V, FxBuildHasher>;

/// A deterministic hash set.
pub type Set<T> = hashbrown::HashSet<T, FxBuildHasher>;
