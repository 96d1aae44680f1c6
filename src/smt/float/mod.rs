//! Reasoning about floats without their bits: intervals, relaxation to the reals, and search.
//!
//! Circuits (`bv`) decide everything about floats, but slowly. What is here is tried before them.
//! Intervals and the relaxation keep every behaviour, so they can refute a formula; a model that
//! the search proposes counts only once it has been evaluated exactly.

mod boxes;
mod descent;
mod exact;
mod interval;
mod ranges;
mod relax;
mod rounding;
mod solve;
#[cfg(test)]
mod tests;

pub use interval::Interval;
pub use ranges::Ranges;
pub use relax::Relaxation;
pub(super) use solve::{Assertion, Floats};
