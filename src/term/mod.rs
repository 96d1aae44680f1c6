//! Hash-consed terms over Booleans, numbers, bit-vectors, floats, arrays, and mathematical and
//! uninterpreted functions.
//!
//! Terms are built only through the constructors of [`TermStore`], which fold constants and
//! normalise, so that equal handles mean equal terms and many equal terms get equal handles.
//! Negation is a bit in the handle. A term's arguments are older than it, and nothing here
//! recurses on a term's depth.
//!
//! Constructors expect well-sorted arguments; front ends check that.

mod arithmetic;
mod array;
mod bitvec;
mod boolean;
mod evaluate;
mod exact;
mod float;
mod fractions;
#[cfg(test)]
pub mod generate;
mod ieee;
mod interval;
mod linear;
mod math;
mod rational;
pub mod real;
mod store;
mod substitute;
mod table;
#[cfg(test)]
mod tests;
mod value;

pub use arithmetic::Relation;
pub use array::ArrayOp;
pub use bitvec::BitOp;
pub use evaluate::{Evaluator, FunctionTables, Model, Valuation};
pub use float::FloatOp;
pub use ieee::{Format, Rounding};
pub use interval::{Endpoint, IntervalOf};
pub use linear::Linear;
pub use math::Math;
pub use rational::Rational;
pub use real::Real;
pub use store::{Function, Op, Sort, Term, TermStore};
pub use substitute::Substitution;
pub use table::{ArrayShape, ArraySort, ArraySorts, Table};
pub use value::Value;
