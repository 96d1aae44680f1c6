//! The built-in engines: their names, and the share of the work that each safety engine gets.

mod reachability;

use super::accel::{self, LeapSearch, RateInvariants, Walks};
use super::bmc::Bmc;
use super::explore::Exploration;
use super::explore::extremes::{self, Extremes};
use super::ic3::Ic3;
use super::induction::Induction;
use super::invariants::intervals::{self, RangeAnalysis};
use super::invariants::quadratic::{self, Quadratic};
use super::invariants::{Invariants, Stage, octagons};
use super::localise::Localisation;
use super::race::{Task, Wave};
use super::simulate::Simulation;
use crate::budget::Budget;
use crate::system::System;
use crate::tuning::Tuning;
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
    /// No engine: the evidence comes from a [`crate::Cache`], and has been rechecked or replayed.
    Cache,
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

    /// Those that run unless some are chosen. IC3IA decides nothing that the others leave open.
    pub(crate) fn usual() -> impl Iterator<Item = Engine> {
        Engine::ALL.iter().copied().filter(|&engine| engine != Engine::Ic3ia)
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
            Engine::Cache => "cache",
        }
    }
}

/// Every safety engine, with its share of the work on `system`.
pub fn safety_tasks(system: &System, tuning: &Tuning) -> Vec<Task> {
    // The larger a system, the more of it one property can do without.
    let is_large = system.latches.len() as u64 >= tuning.localise_large_latches;
    let share_local = if is_large { tuning.share_local_large } else { tuning.share_local };
    let late = |_: &System, _: &Budget| Some(Wave::Second);
    vec![
        Task::new(Engine::Ranges, tuning.share_ranges, |_, _| Ok(Box::new(RangeAnalysis)))
            .in_wave(intervals::wave),
        Task::new(Engine::Invariants, tuning.share_invgen, |worker, budget| {
            Ok(Box::new(Invariants::new(worker, Stage::GENERAL, budget)?))
        }),
        Task::new(Engine::Ic3, tuning.share_ic3, |worker, budget| {
            Ok(Box::new(Ic3::new(worker, budget)?))
        }),
        Task::new(Engine::Bmc, tuning.share_bmc, |worker, _| Ok(Box::new(Bmc::new(worker)))),
        Task::new(Engine::Induction, tuning.share_kind, |worker, _| {
            Ok(Box::new(Induction::new(worker)))
        }),
        Task::new(Engine::Simulation, tuning.share_sim, |worker, budget| {
            Ok(Box::new(Simulation::new(worker, budget)?))
        }),
        Task::new(Engine::Simulation, tuning.share_explore, |worker, budget| {
            Ok(Box::new(Exploration::new(worker, budget)?))
        }),
        Task::new(Engine::Localisation, share_local, |worker, budget| {
            Ok(Box::new(Localisation::new(worker, budget)?))
        })
        .in_wave(late),
        Task::new(Engine::Acceleration, tuning.share_walks, |worker, budget| {
            Ok(Box::new(Walks::new(worker, budget)?))
        })
        .in_wave(accel::wave),
        Task::new(Engine::Acceleration, tuning.share_rates, |worker, budget| {
            Ok(Box::new(RateInvariants::new(worker, budget)?))
        })
        .in_wave(accel::wave),
        Task::new(Engine::Acceleration, tuning.share_leaps, |worker, budget| {
            Ok(Box::new(LeapSearch::new(worker, budget)?))
        })
        .in_wave(late),
        Task::new(Engine::Ic3ia, tuning.share_ic3ia, |worker, budget| {
            Ok(Box::new(Ic3::new(worker, budget)?))
        })
        .in_wave(late),
        Task::new(Engine::Diagrams, tuning.share_bdd, |worker, budget| {
            Ok(Box::new(Reachability::new(worker, budget)?))
        })
        .in_wave(late),
        Task::new(Engine::Invariants, tuning.share_octagons, |worker, budget| {
            Ok(Box::new(Invariants::new(worker, &[Stage::Octagons], budget)?))
        })
        .in_wave(|system, _| octagons::applies_to(system).then_some(Wave::Second)),
        Task::new(Engine::Quadratic, tuning.share_quad, |worker, budget| {
            Ok(Box::new(Quadratic::new(worker, budget)?))
        })
        .in_wave(|system, _| quadratic::applies_to(system).then_some(Wave::First)),
        Task::new(Engine::Extremes, tuning.share_extremes, |worker, budget| {
            Ok(Box::new(Extremes::new(worker, budget)?))
        })
        .in_wave(|system, _| extremes::applies_to(system).then_some(Wave::Second)),
    ]
}
