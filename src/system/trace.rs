//! Finite runs of a system, given by their free choices alone.

use crate::term::{FunctionTables, Value};

/// Every choice that one run makes. All else follows by evaluation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The value that each of the system's latches starts with.
    pub initial: Vec<Value>,
    /// For each step, the value of each of the system's inputs.
    pub steps: Vec<Vec<Value>>,
    /// Uninterpreted functions, which are the same at every step. A point that is not listed has
    /// the default value of its sort.
    pub functions: FunctionTables,
}
