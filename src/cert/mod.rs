//! Certificates, and the trusted code that checks them; see `docs/trust.md`.
//!
//! `translate` gives a Lustre program its meaning, and `problem` any other model.
//! `safety`, `liveness`, `branching` and `game` turn evidence into
//! obligations, which are formulas that must be unsatisfiable. `kernel` refutes those, with hints
//! that it does not trust, and `script` prints them for other solvers. Nothing here imports any
//! search code.

mod arrays;
mod branching;
mod definitions;
pub mod floats;
pub mod format;
mod game;
pub mod kernel;
mod lasso;
mod liveness;
pub mod logic;
pub mod lustre;
mod names;
pub mod operators;
mod part;
pub mod problem;
mod quantified;
pub mod resolution;
pub mod rounding;
mod safety;
pub mod script;
mod segments;
mod system;
mod tableau;
#[cfg(test)]
mod tests;
mod translate;
pub mod words;

pub use liveness::{COUNT, IS_SAVED, SAVE};
pub use names::Names;
pub use part::{Meaning, check_part};
pub use safety::refute;
pub use system::FIRST;
pub use tableau::node_name;

use crate::budget::Stop;

/// Why evidence is not accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// It is wrong, for this reason.
    Rejected(String),
    /// It may be right, but could not be checked, for this reason.
    Unchecked(String),
}

impl Fault {
    /// The reason.
    pub fn cause(&self) -> &str {
        let (Fault::Rejected(cause) | Fault::Unchecked(cause)) = self;
        cause
    }

    pub(crate) fn rejected(cause: impl Into<String>) -> Fault {
        Fault::Rejected(cause.into())
    }

    pub(crate) fn unchecked(cause: impl Into<String>) -> Fault {
        Fault::Unchecked(cause.into())
    }

    /// Rejects unless `condition` holds.
    pub(crate) fn require(condition: bool, cause: impl FnOnce() -> String) -> Result<(), Fault> {
        if condition { Ok(()) } else { Err(Fault::Rejected(cause())) }
    }

    /// The first rejection among `faults`, or else the first of them.
    pub(crate) fn gravest(faults: impl IntoIterator<Item = Fault>) -> Option<Fault> {
        faults.into_iter().min_by_key(|fault| matches!(fault, Fault::Unchecked(_)))
    }

    /// This fault, as one of the obligation with this title.
    pub(crate) fn within(mut self, title: &str) -> Fault {
        let (Fault::Rejected(cause) | Fault::Unchecked(cause)) = &mut self;
        *cause = format!("the obligation \"{title}\": {cause}");
        self
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Fault {
        Fault::Unchecked(stop.to_string())
    }
}
