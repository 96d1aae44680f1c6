//! Analyses of Lustre programs: the library's public face.
//!
//! A [`Model`] is loaded from text and then checked. No counterexample leaves this module before
//! the reference simulator has replayed it.

mod check;
mod execution;
mod model;
mod results;

pub use check::CheckOptions;
pub use execution::{Execution, NodeTrace, Stream, Value};
pub use model::{LoadError, LoadOptions, Message, Model};
pub use results::{Finding, Property, Verdict};
