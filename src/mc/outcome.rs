//! What a caller asks of the engines, and what they answer.

use super::{Engine, Proof};
use crate::budget::Stop;
use crate::collections::{Map, Set};
use crate::smt::Observer;
use crate::system::{System, Trace};
use crate::term::{Term, TermStore};

/// How to check a system.
#[derive(Clone, Debug)]
pub struct Options {
    /// The engines to run.
    pub engines: Vec<Engine>,
    /// How many of them may run at once. With 1, results do not depend on timing.
    pub jobs: usize,
    /// The most steps that BMC unrolls, which also bounds induction.
    pub max_steps: Option<usize>,
    /// Who is to see the engines' queries.
    pub watch: Option<std::sync::Arc<dyn Watch>>,
}

/// Observes the engines at work.
pub trait Watch: std::fmt::Debug + Send + Sync {
    /// The observer for a new solver that `engine` will use on `system`.
    fn observer(&self, engine: Engine, system: &System) -> Option<Box<dyn Observer>>;

    /// Whether the caller reads what observers leave when they are dropped, and so must wait for
    /// every engine to end.
    fn keeps_records(&self) -> bool {
        true
    }

    /// Told that `open` of `total` properties are left, each known to hold for `safe_steps`.
    fn progress(&self, _open: usize, _total: usize, _safe_steps: usize) {}
}

/// What became of a property.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It holds on every run, and the proof has been rechecked.
    Valid,
    /// It fails at the last step of this run. The front end must still replay it.
    Falsified(Trace),
    /// The search ended first.
    Unknown(Stop),
    /// Evidence failed its recheck: a fault in this program, and no verdict on the property.
    InternalError(String),
}

/// A verdict, and how it was reached.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// The engine that decided, if one did.
    pub engine: Option<Engine>,
    /// The depth of a proof, the length of a counterexample, or for an undecided property the
    /// number of steps for which it is known to hold.
    pub depth: usize,
}

/// The rechecked proofs behind every valid verdict of one check.
pub struct Proofs {
    pub terms: TermStore,
    /// Each may assume those before it.
    pub list: Vec<Proof>,
    /// The system's properties, as the proofs have them.
    pub properties: Vec<Term>,
    /// The system's words, by the integers that stand for them in the proofs.
    pub words: Map<Term, Term>,
    /// The widths at which those integers are signed.
    pub signed_widths: Set<u32>,
}

/// News from a running check, delivered on the caller's thread.
#[derive(Clone, Debug)]
pub enum Event {
    /// The final outcome of the property at this position. Each property gets exactly one.
    Decided(usize, Outcome),
    /// The constraints leave no run of this many steps, so properties hold vacuously from there.
    NoRun {
        /// The least such length; 1 means that there is no run at all.
        steps: usize,
    },
}
