//! What a caller asks of the engines, and what they answer.

use std::sync::Arc;

use super::{Engine, Guest, Proof};
use crate::budget::Stop;
use crate::collections::{Map, Set};
use crate::smt::Observer;
use crate::system::{System, Trace};
use crate::term::{Term, TermStore};

/// How to check a system.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The engines to run.
    pub engines: Vec<Engine>,
    /// How many of them may run at once. With 1, results do not depend on timing.
    pub jobs: usize,
    /// The most steps that BMC unrolls, which also bounds induction.
    pub max_steps: Option<usize>,
    /// Whether the caller takes counterexamples in segments. If not, they list their steps.
    pub reads_segments: bool,
    /// Engines from outside the library, which run beside those.
    pub guests: Vec<Arc<dyn Guest>>,
    /// Who is to see the engines' queries.
    pub watch: Option<Arc<dyn Watch>>,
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

    /// Told that `open` of `total` properties are left.
    fn left(&self, _open: usize, _total: usize) {}

    /// Told that the open properties of one group are known to hold for `safe_steps`.
    fn progress(&self, _safe_steps: usize) {}
}

/// What became of a property.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It holds on every run, and the proof has been rechecked.
    Valid,
    /// It fails at the last step of this run. The front end must still replay it. Several
    /// properties may share one run.
    Falsified(Arc<Trace>),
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

/// Rechecked proofs, in a store of their own.
pub struct Proofs {
    pub terms: TermStore,
    /// Each may assume those before it.
    pub list: Vec<Proof>,
    pub properties: Vec<Restated>,
    /// By variable of the proofs: the system's variable that it stands for. An integer may stand
    /// for a word. Functions are the system's own.
    pub origins: Map<Term, Term>,
    /// The widths at which such integers are signed, if there are any such integers.
    pub signed_widths: Option<Set<u32>>,
}

/// A property of the system, as some proofs have it.
#[derive(Clone, Copy)]
pub struct Restated {
    pub position: usize,
    pub holds: Term,
}

impl Proofs {
    /// No proofs yet, of a system whose variables and properties stand for themselves.
    pub fn none_about(system: &System) -> Proofs {
        let restated = system.properties.iter().zip(0..);
        Proofs {
            terms: TermStore::new(),
            list: Vec::new(),
            properties: restated.map(|(&holds, position)| Restated { position, holds }).collect(),
            origins: system.variables().chain([system.first]).map(|own| (own, own)).collect(),
            signed_widths: None,
        }
    }

    /// Takes each origin one transform further back. Variables that `origins` omits stay.
    pub fn follow_origins(&mut self, origins: &Map<Term, Term>) {
        for origin in self.origins.values_mut() {
            *origin = origins.get(origin).copied().unwrap_or(*origin);
        }
    }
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
