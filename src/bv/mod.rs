//! Bit-vectors and floats: word-level rewriting, then bit-blasting into Boolean terms.
//!
//! Circuits are built in the same term store as everything else, which hashes them structurally.
//! Every bit is a total function of the bits of variables, so a query that does not mention a
//! word pays nothing for its circuit.

mod blast;
mod circuit;
mod float;
mod polynomial;
mod rewrite;
mod rounding;
#[cfg(test)]
mod tests;

pub use blast::{Blaster, unsigned_value, value_of_bits};
