//! Transforms: each makes a system that is easier to search, and maps evidence back.
//!
//! A counterexample is replayed by the front end after every transform is undone. A proof is
//! rechecked in the system before `definitions`. Slices and words as integers come earlier, so only
//! a certificate checks a proof without them.

mod definitions;
mod slice;
mod words;

pub use definitions::{Definitions, definition};
pub use slice::{Selection, Slice};
pub use words::WordsAsIntegers;

use super::Proofs;
use crate::system::{System, Trace};

/// The way back from a transformed system, which has the properties of the *given* one in order.
pub trait Transform: Send + Sync {
    /// A run of the transformed system, as one of the given system that fails the same properties.
    fn trace_back(&self, trace: Trace) -> Trace;

    /// Makes proofs about the transformed system speak of the given one.
    fn proofs_back(&self, proofs: &mut Proofs);
}

pub struct Transformed<T> {
    pub system: System,
    pub transform: T,
}
