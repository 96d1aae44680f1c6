//! Linear arithmetic over reals and integers, as a theory for the CDCL search.
//!
//! `simplex` decides the real relaxation, `atoms` ties its bounds to literals and propagates
//! them, and `integers` closes the gap to an integer solution.

mod atoms;
mod basis;
mod complete;
mod delta;
mod equations;
mod integers;
mod lattice;
mod polytope;
mod row_bounds;
mod simplex;
mod tableau;

pub use atoms::Arithmetic;
pub use tableau::Unknown;
