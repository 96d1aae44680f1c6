//! Analyses of models: the library's public face.
//!
//! A [`Model`] is loaded from Lustre text and then checked. One `driver` does that for every
//! language's `front` end. No counterexample leaves this module before it has been replayed.

mod cache;
mod causes;
pub(crate) mod certificate;
mod check;
mod cores;
mod cuts;
mod declarations;
pub(crate) mod driver;
mod element;
mod execution;
pub(crate) mod front;
pub(crate) mod horn;
mod insight;
mod liveness;
mod long;
mod model;
pub(crate) mod monitoring;
mod options;
mod realize;
pub(crate) mod removable;
mod removal;
mod replay;
mod results;
pub(crate) mod schemes;
mod shape;
pub(crate) mod signals;
mod simulation;
mod staged;
mod stimulus;
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod value;

use crate::lustre::CheckKind;
pub use cache::Cache;
pub use causes::Cause;
pub use certificate::{Certificate, Checked, Omitted, Reading, Verification};
pub use cores::{CoreOptions, Cores};
pub use cuts::{Cut, CutOptions, Cuts};
pub(crate) use declarations::Declaration;
pub use element::{Element, Progress};
pub(crate) use execution::CallSite;
pub use execution::{Execution, NodeTrace, Point, Stream};
pub use insight::{
    AssumeOptions, Assumption, Invariant, Invariants, Obstacle, Proposal, Remedy, Stall, Suspect,
};
pub use liveness::Argument;
pub use long::{Abridgement, Skipped};
pub use model::{LoadError, LoadOptions, Message, Model};
pub use options::CheckOptions;
pub(crate) use options::is_match;
pub use realize::{ContractCheck, Deadlock, Group, Party, RealizeOptions};
pub use results::{Finding, Property, Scope, Verdict};
pub(crate) use shape::Shape;
pub use simulation::{Inputs, Simulation, Violation};
pub(crate) use stimulus::{LONG_TRACE_VERSION, TRACE_VERSION};
pub use value::Value;
