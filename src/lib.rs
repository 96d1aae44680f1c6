//! A model checker for Lustre, on its own SMT solver.
//!
//! The modules are layered: each imports only from those above it in `docs/architecture.md`.

mod budget;
mod collections;
mod diagnostic;
mod random;
mod source;

mod term;

mod sat;

mod bv;
mod lia;

mod smt;

mod interp;

mod system;

mod mc;
