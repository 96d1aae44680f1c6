//! Model-based projection.

mod project;

pub use project::project;
