//! Analyses of Lustre programs: the library's public face.
//!
//! A [`Model`] is loaded from text and then checked. No counterexample leaves this module before
//! the reference simulator has replayed it.

mod certificate;
mod check;
mod cores;
mod cuts;
mod declarations;
mod element;
mod execution;
mod lasso;
mod liveness;
mod model;
pub(crate) mod monitoring;
mod options;
mod realize;
mod removal;
mod replay;
mod results;
mod shape;
mod simulation;
pub(crate) mod specifications;
mod stimulus;
#[cfg(test)]
mod tests;

pub use certificate::{Certificate, Checked, Omitted, Reading, Verification};
pub use cores::{CoreOptions, Cores};
pub use cuts::{Cut, CutOptions, Cuts};
pub(crate) use declarations::Declaration;
pub use element::{Element, Progress};
pub(crate) use execution::CallSite;
pub use execution::{Execution, NodeTrace, Point, Stream, Value};
pub use liveness::Argument;
pub use model::{LoadError, LoadOptions, Message, Model};
pub use options::CheckOptions;
pub use realize::{ContractCheck, Deadlock, Group, Party, RealizeOptions};
pub use results::{Finding, Property, Scope, Verdict};
pub(crate) use shape::Shape;
pub use simulation::{Inputs, Simulation, Violation};
pub(crate) use stimulus::TRACE_VERSION;
