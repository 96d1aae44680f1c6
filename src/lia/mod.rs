//! Linear arithmetic over reals and integers, as a theory for the CDCL search.
//!
//! `simplex` decides the real relaxation, `atoms` ties its bounds to literals and propagates
//! them, and `integers` closes the gap to an integer solution.

mod atoms;
mod delta;
mod gomory;
mod integers;
mod lattice;
mod row_bounds;
mod simplex;
mod tableau;

pub use atoms::Arithmetic;
pub use tableau::Unknown;
