//! Hash-consed terms over Booleans, numbers, bit-vectors and uninterpreted functions.
//!
//! Terms are built only through the constructors of [`TermStore`], which fold constants and
//! normalise, so that equal handles mean equal terms and many equal terms get equal handles.
//! Negation is a bit in the handle. A term's arguments are older than it, and nothing here
//! recurses on a term's depth.
//!
//! Constructors expect well-sorted arguments; front ends check that.

mod arithmetic;
mod bitvec;
mod boolean;
mod evaluate;
mod fractions;
#[cfg(test)]
pub mod generate;
mod linear;
mod rational;
mod store;
mod substitute;
#[cfg(test)]
mod tests;

pub use arithmetic::Relation;
pub use bitvec::BitOp;
pub use evaluate::{Evaluator, FunctionTables, Model, Valuation, Value};
pub use linear::Linear;
pub use rational::Rational;
pub use store::{Function, Op, Sort, Term, TermStore};
pub use substitute::Substitution;
