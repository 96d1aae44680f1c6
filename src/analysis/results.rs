//! What a check finds.

use std::time::Duration;

use super::{Argument, CallSite, Cause, Execution, Obstacle};
use crate::budget::Stop;
use crate::lustre::{CheckKind, Site, Wording};
use crate::mc::Engine;
use crate::source::Position;

/// The answer for one property.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It holds on every run. The proof has been rechecked.
    Valid,
    /// It fails on a run, which has been replayed.
    Falsifiable,
    /// A run reaches the state, and has been replayed.
    Reachable,
    /// No run reaches the state. The proof has been rechecked.
    Unreachable,
    /// The search ended without an answer.
    Unknown(Stop),
    /// Evidence failed its recheck. This is a fault in lustrate, and says nothing of the property.
    InternalError(String),
}

impl Verdict {
    /// The name used in reports. An internal error is `unknown` there.
    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Valid => "valid",
            Verdict::Falsifiable => "falsifiable",
            Verdict::Reachable => "reachable",
            Verdict::Unreachable => "unreachable",
            Verdict::Unknown(_) | Verdict::InternalError(_) => "unknown",
        }
    }

    /// Whether this is the answer that the model's author does not want.
    pub fn is_refutation(&self) -> bool {
        matches!(self, Verdict::Falsifiable | Verdict::Unreachable)
    }
}

/// A property and its verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Property {
    /// Its quoted name, or else its text.
    pub name: String,
    /// Where it comes from.
    pub kind: CheckKind,
    /// Where it is written.
    pub position: Position,
    /// The node that was analysed.
    pub node: String,
    /// The calls that lead from that node to the property, such as `f[L3C7].g[L9C5]`.
    pub instance: String,
    /// The answer.
    pub verdict: Verdict,
    /// The engine that found it.
    pub engine: Option<Engine>,
    /// The depth of a proof, the length of a run, or for an undecided property the number of steps
    /// for which it is known to hold.
    pub depth: usize,
    /// The time from the start of the check.
    pub time: Duration,
    /// The called nodes whose contracts stood in for their bodies.
    pub abstracted: Vec<String>,
    /// The counterexample or witness.
    pub trace: Option<Execution>,
    /// The inputs and other free choices that the end of that run rests on, if they were asked for.
    pub causes: Vec<Cause>,
    /// Why it is undecided, once [`crate::Model::explain`] has found a reason.
    pub obstacle: Option<Obstacle>,
    /// Why a liveness property holds, or how its counterexample goes on.
    pub argument: Option<Argument>,
    /// The counterexample in the format of the model's own language, if that has one.
    pub(crate) witness: Option<String>,
    pub(crate) wording: Wording,
    pub(crate) calls: Vec<CallSite>,
    /// Whether its analysis was told to leave out a property that its node's contract rests on.
    pub(crate) is_of_partial_analysis: bool,
    /// Which check it is, in the program with those contracts for bodies.
    pub(super) site: Option<Site>,
}

impl Property {
    /// A property of `node` itself, before any work on it.
    pub(super) fn undecided(
        name: String,
        kind: CheckKind,
        position: Position,
        node: String,
    ) -> Self {
        Property {
            name,
            kind,
            position,
            node,
            instance: String::new(),
            verdict: Verdict::Unknown(Stop::Timeout),
            engine: None,
            depth: 0,
            time: Duration::ZERO,
            abstracted: Vec::new(),
            trace: None,
            causes: Vec::new(),
            obstacle: None,
            argument: None,
            witness: None,
            wording: Wording::default(),
            calls: Vec::new(),
            is_of_partial_analysis: false,
            site: None,
        }
    }

    /// Whether the contract of the analysed node is proved only if this is.
    pub(crate) fn supports_contract(&self) -> bool {
        use CheckKind::{Assumption, Ensure, Guarantee, Type};
        matches!(self.kind, Guarantee | Ensure | Type | Assumption)
    }
}

/// One analysis: a node, and which of its callees count with their bodies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scope {
    /// Its place among the analyses. Refinement keeps it.
    pub number: usize,
    /// The node that is analysed.
    pub node: String,
    /// The called nodes whose bodies are used.
    pub concrete: Vec<String>,
    /// The called nodes whose contracts are used, imported ones included.
    pub abstracted: Vec<String>,
}

/// News from a running check.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Finding<'a> {
    /// The findings from here on belong to this analysis. Analyses take turns, so one may recur.
    Analysing(&'a Scope),
    /// That analysis has reported all its properties.
    Finished,
    /// A property has its final verdict.
    Decided(&'a Property),
    /// The assertions and assumptions leave no run of this length, so from there on every property
    /// of the node holds vacuously.
    NoRun {
        /// The node that was analysed.
        node: &'a str,
        /// The least such length; 1 means that there is no run at all.
        steps: usize,
    },
    /// No infinite run satisfies the assertions, assumptions and fairness conditions, so every
    /// liveness property of the node holds vacuously.
    NoFairRun {
        /// The node that was analysed.
        node: &'a str,
    },
    /// The contracts of these callees were too weak, so the node is analysed again with their
    /// bodies.
    Refining {
        /// The node that is analysed.
        node: &'a str,
        /// The callees.
        callees: &'a [String],
    },
}
