//! Model checking of safety properties.

mod outcome;

pub use outcome::{Engine, Event, Options, Outcome, Verdict};
