//! Linear arithmetic over reals and integers, as a theory for the CDCL search.
//!
//! `simplex` decides the real relaxation, `atoms` ties its bounds to literals and propagates
//! them, and `integers` closes the gap to an integer solution. Where its branching goes astray,
//! `complete` decides the conjunction: `lattice` its equalities, and `polytope` the rest.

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
