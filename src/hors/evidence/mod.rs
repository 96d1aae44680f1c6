//! Evidence for both verdicts, and its checkers. Nothing here imports from an engine.

mod acceptance;
mod closure;
pub mod rejection;
mod replay;
pub mod stored;
mod strategy;

pub use acceptance::{Binding, Environment, Meaning, Promise, Row};
pub use closure::{Closure, Place};
pub use replay::{Counterexample, Part, Reducer, Step, Thunk};
pub use strategy::{GameType, Need, Position, Side, Strategy};

use crate::budget::Stop;

/// Why there is no checked verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The budget ended.
    Stopped(Stop),
    /// The evidence is wrong in this way, which is a fault of the program.
    Wrong(&'static str),
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Fault::Stopped(stop)
    }
}
