//! A model checker for Lustre, on its own SMT solver.
//!
//! Start with [`Model`], or with [`solver`]. Monitors and recursion schemes are offered only as
//! commands.
//!
//! The modules are layered: each imports only from those above it in `docs/architecture.md`.

mod budget;
mod collections;
mod diagnostic;
mod guard;
mod random;
mod source;

mod term;

mod bdd;
mod sat;

mod bv;
mod lia;

mod smt;

mod interp;

mod system;

mod ltl;

#[allow(dead_code, unused_imports)]
mod problem;

mod lustre;
mod smtlib;
mod smv;

mod cert;

mod hints;
mod hors;
mod mc;

mod rv;

mod analysis;

mod report;

mod cli;

pub use analysis::{
    Argument, CheckOptions, Execution, Finding, Inputs, LoadError, LoadOptions, Message, Model,
    NodeTrace, Point, Property, Scope, Simulation, Stream, Value, Verdict, Violation,
};
pub use analysis::{Certificate, Checked, Omitted, Reading, Verification};
pub use analysis::{
    ContractCheck, CoreOptions, Cores, Cut, CutOptions, Cuts, Deadlock, Element, Group, Party,
    Progress, RealizeOptions,
};
pub use budget::{Budget, Interrupter, Stop};
pub use cert::Fault;
#[doc(hidden)]
pub use cli::main as command_line;
pub use diagnostic::Severity;
pub use lustre::{CheckKind, Dialect, Role, RuntimeChecks};
pub use lustre::{outline::Category, weaken::Selection};
pub use mc::Engine;
pub use mc::cores::{Core, Extent, Need, Shortfall};
pub use mc::realize::Realizability;
pub use source::Position;

/// The SMT solver: terms, incremental queries, interpolation and quantifier elimination.
///
/// ```
/// use lustrate::solver::{Answer, Budget, Solver, Sort, TermStore};
///
/// let (mut terms, mut solver, budget) = (TermStore::new(), Solver::new(), Budget::unlimited());
/// let (x, six) = (terms.variable(Sort::Int), terms.integer(6));
/// let twice = terms.add(x, x);
/// let goal = terms.equal(twice, six);
/// assert_eq!(solver.check(&mut terms, &[goal], &budget)?, Answer::Sat);
/// assert_eq!(solver.value(&terms, x).number().to_i64(), Some(3));
/// # Ok::<(), lustrate::solver::Stop>(())
/// ```
///
/// The constructors of terms expect well-sorted arguments from the same store. Given others, they
/// or the solver may panic.
pub mod solver {
    pub use crate::budget::{Budget, Interrupter, Stop};
    pub use crate::interp::{eliminate, sequence_interpolants};
    pub use crate::smt::{Answer, Solver, Statistics};
    pub use crate::term::{BitOp, Function, Rational, Sort, Term, TermStore, Value};
}
