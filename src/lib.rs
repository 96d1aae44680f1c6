//! A model checker for Lustre, on its own SMT solver.
//!
//! Start with [`Model`], [`solver`], [`monitor`] or [`higher_order`]; [`research`] opens up the
//! engines.
//!
//! The modules are layered: each imports only from those above it in `docs/architecture.md`.

mod budget;
mod collections;
mod diagnostic;
mod guard;
mod random;
mod schedule;
mod segments;
mod source;
mod tuning;

mod term;

mod bdd;
mod sat;

mod bv;
mod lia;

mod nra;

mod smt;

mod interp;

mod system;

mod ltl;

mod problem;

mod language;

mod lustre;
mod smtlib;
mod smv;

mod script;

mod btor;
mod native;
mod vmt;

mod cert;

mod hints;
mod hors;
mod mc;

mod horn;
mod rv;

mod hes;

mod analysis;

mod report;

mod cli;

pub use analysis::{Abridgement, Skipped};
pub use analysis::{
    Argument, CheckOptions, Execution, Finding, Inputs, LoadError, LoadOptions, Message, Model,
    NodeTrace, Point, Property, Scope, Simulation, Stream, Value, Verdict, Violation,
};
pub use analysis::{
    AssumeOptions, Assumption, Cache, Cause, Invariant, Invariants, Obstacle, Proposal, Remedy,
    Stall, Suspect,
};
pub use analysis::{Certificate, Checked, Omitted, Reading, Verification};
pub use analysis::{
    ContractCheck, CoreOptions, Cores, Cut, CutOptions, Cuts, Deadlock, Element, Group, Party,
    Progress, RealizeOptions,
};
pub use budget::{Budget, Interrupter, Stop};
pub use cert::Fault;
#[cfg(fuzzing)]
#[doc(hidden)]
pub use cli::run as run_command;
#[doc(hidden)]
pub use cli::{definition as command_definition, main as command_line};
pub use diagnostic::Severity;
pub use lustre::{CheckKind, Dialect, FloatType, Role, RuntimeChecks, WordType};
pub use lustre::{outline::Category, weaken::Selection};
pub use mc::Engine;
pub use mc::cores::{Core, Extent, Need, Shortfall};
pub use mc::realize::Realizability;
pub use source::Position;
pub use tuning::{Setting, SettingError, Tuning};

pub mod higher_order;
pub mod research;
pub mod solver;

/// Runtime monitors, as `lustrate monitor` has them.
///
/// ```
/// use lustrate::Budget;
/// use lustrate::monitor::{Assumed, Monitor, Observed, Options, Step, Verdict};
///
/// let budget = Budget::unlimited();
/// let formulas = ["G (abs(alt - prev(alt)) > 5 -> F[0,1] ack)"];
/// let mut monitor = Monitor::new(&formulas, Assumed::Types(&[]), Options::default(), &budget)?;
/// for (alt, verdict) in [(0.5, Verdict::Unknown), (9.0, Verdict::Unknown), (9.5, Verdict::False)] {
///     let values = &[("alt", Observed::Real(alt)), ("ack", Observed::Bool(false))];
///     assert_eq!(monitor.step(Step { values, ..Step::default() }, &budget)?, [verdict]);
/// }
/// # Ok::<(), lustrate::LoadError>(())
/// ```
pub mod monitor {
    pub use crate::analysis::monitoring::library::{Assumed, Monitor, Observed, Options, Step};
    pub use crate::rv::{Reset, Verdict};
}
