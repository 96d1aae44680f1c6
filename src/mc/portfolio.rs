//! The built-in engines: their names, and the share of the work that each safety engine gets.

mod reachability;

use super::accel::{LeapSearch, RateInvariants, Walks};
use super::bmc::Bmc;
use super::explore::Exploration;
use super::explore::extremes::{self, Extremes};
use super::ic3::Ic3;
use super::induction::Induction;
use super::invariants::Invariants;
use super::invariants::intervals::{self, RangeAnalysis};
use super::invariants::quadratic::{self, Quadratic};
use super::localise::Localisation;
use super::race::Task;
use super::simulate::Simulation;
use crate::budget::Stop;
use reachability::Reachability;

/// A method of proof or refutation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// Bounded model checking: finds shortest counterexamples.
    Bmc,
    /// k-induction with path compression. It runs BMC for its base case.
    Induction,
    /// IC3/PDR with model-based projection.
    Ic3,
    /// IC3 with implicit predicate abstraction, refined by interpolants.
    Ic3ia,
    /// Invariant generation from templates.
    Invariants,
    /// Random simulation and exploration of states: finds long counterexamples.
    Simulation,
    /// Localisation: each property on as little of the model as it needs.
    Localisation,
    /// Acceleration: skips along timers and ramps, and finds the invariants that relate them.
    Acceleration,
    /// Range analysis: an interval for every stream.
    Ranges,
    /// Quadratic invariants: ellipsoids for filters and linear loops.
    Quadratic,
    /// Inputs at the ends of their ranges, steered by slopes: finds long counterexamples.
    Extremes,
    /// Liveness: synthesis of lexicographic, multiphase and piecewise ranks.
    Ranking,
    /// Liveness: a bound on the number of violations.
    KLiveness,
    /// Liveness: reduction to safety over an abstraction, with well-founded relations.
    L2s,
    /// Liveness: counterexamples that repeat.
    Lasso,
    /// Liveness: counterexamples that never repeat, or only after very long.
    Recurrence,
    /// Fixpoints of binary decision diagrams, where the memory is finite: safety, liveness and CTL.
    Diagrams,
    /// An engine that a program has added with [`crate::CheckOptions::add_engine`].
    Custom,
}

impl Engine {
    /// Every built-in engine.
    pub const ALL: &[Engine] = &[
        Engine::Bmc,
        Engine::Induction,
        Engine::Ic3,
        Engine::Ic3ia,
        Engine::Invariants,
        Engine::Simulation,
        Engine::Localisation,
        Engine::Acceleration,
        Engine::Ranges,
        Engine::Quadratic,
        Engine::Extremes,
        Engine::Ranking,
        Engine::KLiveness,
        Engine::L2s,
        Engine::Lasso,
        Engine::Recurrence,
        Engine::Diagrams,
    ];

    /// Whether it is for models that the general engines do not decide at once, and so waits for
    /// them to have tried.
    pub(super) fn starts_late(self) -> bool {
        matches!(
            self,
            Engine::Acceleration | Engine::Localisation | Engine::Ic3ia | Engine::Diagrams
        )
    }

    /// The name used on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Engine::Bmc => "bmc",
            Engine::Induction => "kind",
            Engine::Ic3 => "ic3",
            Engine::Ic3ia => "ic3ia",
            Engine::Invariants => "invgen",
            Engine::Simulation => "sim",
            Engine::Localisation => "local",
            Engine::Acceleration => "accel",
            Engine::Ranges => "ranges",
            Engine::Quadratic => "quad",
            Engine::Extremes => "extremes",
            Engine::Ranking => "rank",
            Engine::KLiveness => "klive",
            Engine::L2s => "l2s",
            Engine::Lasso => "lasso",
            Engine::Recurrence => "recur",
            Engine::Diagrams => "bdd",
            Engine::Custom => "custom",
        }
    }
}

/// Every safety engine, with its share of the work.
pub fn safety_tasks() -> Vec<Task> {
    vec![
        Task::new(Engine::Ranges, 6, |worker, _| {
            only_if(intervals::applies_to(&worker.system))?;
            Ok(Box::new(RangeAnalysis))
        }),
        Task::new(Engine::Invariants, 6, |worker, budget| {
            Ok(Box::new(Invariants::new(worker, budget)?))
        }),
        Task::new(Engine::Ic3, 6, |worker, budget| Ok(Box::new(Ic3::new(worker, budget)?))),
        Task::new(Engine::Bmc, 3, |worker, _| Ok(Box::new(Bmc::new(worker)))),
        Task::new(Engine::Induction, 2, |worker, _| Ok(Box::new(Induction::new(worker)))),
        Task::new(Engine::Simulation, 1, |worker, budget| {
            Ok(Box::new(Simulation::new(worker, budget)?))
        }),
        Task::new(Engine::Simulation, 1, |worker, budget| {
            Ok(Box::new(Exploration::new(worker, budget)?))
        }),
        Task::new(Engine::Localisation, 3, |worker, budget| {
            Ok(Box::new(Localisation::new(worker, budget)?))
        }),
        Task::new(Engine::Acceleration, 2, |worker, budget| {
            Ok(Box::new(Walks::new(worker, budget)?))
        }),
        Task::new(Engine::Acceleration, 4, |worker, budget| {
            Ok(Box::new(RateInvariants::new(worker, budget)?))
        }),
        Task::new(Engine::Acceleration, 3, |worker, budget| {
            Ok(Box::new(LeapSearch::new(worker, budget)?))
        }),
        Task::new(Engine::Ic3ia, 1, |worker, budget| Ok(Box::new(Ic3::new(worker, budget)?))),
        Task::new(Engine::Diagrams, 2, |worker, budget| {
            Ok(Box::new(Reachability::new(worker, budget)?))
        }),
        Task::new(Engine::Quadratic, 12, |worker, budget| {
            only_if(quadratic::applies_to(&worker.system))?;
            Ok(Box::new(Quadratic::new(worker, budget)?))
        }),
        Task::new(Engine::Extremes, 2, |worker, budget| {
            only_if(extremes::applies_to(&worker.system))?;
            Ok(Box::new(Extremes::new(worker, budget)?))
        }),
    ]
}

/// Ends an engine that has nothing to do, without making that a reason for any outcome.
fn only_if(applies: bool) -> Result<(), Stop> {
    if applies { Ok(()) } else { Err(Stop::Cancelled) }
}
