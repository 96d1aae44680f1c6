//! Analyses of Lustre programs: the library's public face.
//!
//! A [`Model`] is loaded from text and then checked. No counterexample leaves this module before
//! the reference simulator has replayed it.

mod check;
mod execution;
mod liveness;
mod model;
mod replay;
mod results;
mod simulation;
mod stimulus;
#[cfg(test)]
mod tests;

pub use check::CheckOptions;
pub use execution::{Execution, NodeTrace, Point, Stream, Value};
pub use liveness::Argument;
pub use model::{LoadError, LoadOptions, Message, Model};
pub use results::{Finding, Property, Verdict};
pub use simulation::{Inputs, Simulation, Violation};
pub(crate) use stimulus::TRACE_VERSION;
