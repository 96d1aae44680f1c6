//! Bit-vectors: word-level rewriting, then bit-blasting into Boolean terms.
//!
//! Circuits are built in the same term store as everything else, which hashes them structurally.
//! Every bit is a total function of the bits of variables, so a query that does not mention a
//! word pays nothing for its circuit.

mod blast;
mod circuit;
mod polynomial;
mod rewrite;
#[cfg(test)]
mod tests;

pub use blast::{Blaster, unsigned_value};
