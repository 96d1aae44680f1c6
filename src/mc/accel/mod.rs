//! Acceleration: engines whose cost does not follow the length of a model's timers.
//!
//! - `walks` holds random inputs and skips to the next event, which finds late failures.
//! - `invariants` bounds the linear forms that the `rates` seen on such walks keep constant.
//! - `search` runs BMC and IC3 on a system that can `leap` over a loop in one step.
//!
//! Each works on the `cone` of some properties, and only if that has a long timer. All of it only
//! proposes: a proof is made of claims about the system as given, and a run is taken by the
//! `runner` before it is reported.

mod cone;
pub mod extrapolate;
mod failure;
mod inputs;
mod invariants;
mod leap;
mod phases;
mod rates;
mod runner;
mod search;
mod sharing;
mod templates;
#[cfg(test)]
mod tests;
mod walks;

pub use cone::{LONG_TIMER, largest_constant, wave};
pub use invariants::{RateInvariants, generate};
pub use runner::last_state;
pub use search::LeapSearch;
pub use walks::Walks;
