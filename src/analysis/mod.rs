//! Analyses of Lustre programs: the library's public face.
//!
//! A [`Model`] is loaded from text and then checked. No counterexample leaves this module before
//! the reference simulator has replayed it.

mod check;
mod cores;
mod cuts;
mod element;
mod execution;
mod liveness;
mod model;
mod realize;
mod removal;
mod replay;
mod results;
mod simulation;
mod stimulus;
#[cfg(test)]
mod tests;

pub use check::CheckOptions;
pub use cores::{CoreOptions, Cores};
pub use cuts::{Cut, CutOptions, Cuts};
pub use element::{Element, Progress};
pub use execution::{Execution, NodeTrace, Point, Stream, Value};
pub use liveness::Argument;
pub use model::{LoadError, LoadOptions, Message, Model};
pub use realize::{ContractCheck, Deadlock, Group, Party, RealizeOptions};
pub use results::{Finding, Property, Verdict};
pub use simulation::{Inputs, Simulation, Violation};
pub(crate) use stimulus::TRACE_VERSION;
