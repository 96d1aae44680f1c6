//! For those who study how solvers and engines fit together: look into terms, get a model's
//! transition system, watch the engines, and add one of your own.
//!
//! `examples/imc.rs` is a whole engine on this API, and `docs/extending.md` walks through it. As in
//! [`crate::solver`], terms must be well sorted and from the store that they are used with.

mod engine;
mod system;
mod terms;

pub use engine::{Assignment, CustomEngine};
pub use system::{Conclusion, Latch, Run, TransitionSystem, Unrolling};
pub use terms::{View, observe, project, to_smtlib, view};

pub use crate::smt::{Observer, Query};
pub use crate::term::{Relation, Substitution};
