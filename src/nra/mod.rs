//! Conjunctions of polynomial constraints, over reals and integers.
//!
//! No method suits every problem, so there are several, from cheap to complete:
//!
//! | Module | Method | Finds |
//! |---|---|---|
//! | `propagation` | intervals | conflicts |
//! | `relaxation` | products of constraints, squares and splits, in the simplex | both |
//! | `descent`, `rounding` | numerical search, made exact afterwards | points |
//! | `covering` | cylindrical algebraic coverings | both; complete for reals |
//!
//! `elimination` and `signs` remove variables beforehand. `pieces` bounds the mathematical
//! functions by lines.
//!
//! A conflict names the given constraints that it rests on. A point is only a proposal, which the
//! caller evaluates.

mod covering;
mod cuts;
mod descent;
mod elimination;
mod interval;
mod pieces;
mod polynomial;
mod problem;
mod projection;
mod propagation;
mod relaxation;
mod resultant;
mod rounding;
mod sample;
mod signs;
#[cfg(test)]
mod tests;

pub use covering::cover;
pub use cuts::{Inequality, Step, split_point};
pub use descent::{Application, Descent};
pub use elimination::Eliminated;
pub use interval::Interval;
pub use pieces::{Piece, pieces_against, range_of};
pub use polynomial::{Monomial, Polynomial, Variable};
pub use problem::{Constraint, Outcome, Problem, Reasons};
pub use propagation::{Bounds, conflict_of_bounds, propagate};
pub use relaxation::{refute_in_steps, relax};
pub use rounding::{fraction_near, round};
