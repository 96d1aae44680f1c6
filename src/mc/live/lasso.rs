//! Lassos, by the reduction of liveness to safety (Biere, Artho and Schuppan, FMICS 2002).
//!
//! A monitor saves the state at an accepting step, and objects when that state returns. The
//! safety engines then find lassos of any shape. That there is none proves nothing, since a run
//! of an infinite system need not repeat.

use super::problem::{Problem, Safety, SavedState};
use super::{Evidence, Found, Method, Undecided};
use crate::budget::Budget;
use crate::mc::Engine;
use crate::system::{Snapshot, Trace};
use crate::term::Term;

pub struct LassoSearch;

/// A run of a monitor made with [`Problem::save_state`], cut before the step at which it objects.
pub struct SavedRun {
    pub trace: Trace,
    /// Each step of the trace, and the state after the last.
    pub snapshots: Vec<Snapshot>,
    /// The accepting step that was saved.
    pub saved: usize,
}

impl SavedRun {
    pub fn new(problem: &Problem, monitored: Trace) -> Result<SavedRun, Undecided> {
        let (mut trace, wishes) = problem.split_trace(monitored.listed()?);
        trace.steps.pop();
        let broken =
            || Undecided::InternalError("a monitor's counterexample does not replay".into());
        let snapshots = problem.system.replay(&trace, &[problem.accept]).ok_or_else(broken)?;
        let saved = (1..trace.steps.len())
            .find(|&step| wishes[step] && snapshots[step].watched[0].is_true());
        Ok(SavedRun { trace, snapshots, saved: saved.ok_or_else(broken)? })
    }

    /// Whether the saved state has returned.
    pub fn closes(&self) -> bool {
        self.snapshots[self.saved].state == self.snapshots[self.trace.steps.len()].state
    }

    pub fn into_lasso(self) -> Evidence {
        Evidence::Lasso { trace: self.trace, loop_start: self.saved }
    }
}

impl Method for LassoSearch {
    fn attempt(
        &mut self,
        problem: &mut Problem,
        budget: &Budget,
    ) -> Result<Option<Found>, Undecided> {
        let monitor = |problem: &mut Problem| {
            let SavedState { is_saved, copies } = problem.save_state(problem.accept);
            let system = &mut problem.system;
            let same: Vec<Term> = copies
                .iter()
                .zip(&system.latches)
                .map(|(&copy, latch)| system.terms.equal(copy, latch.state))
                .collect();
            system.terms.all(same.into_iter().chain([is_saved]))
        };
        match problem.check_monitor(monitor, budget)? {
            Safety::Holds(_) => Ok(None),
            Safety::Fails(trace) => {
                let evidence = SavedRun::new(problem, trace)?.into_lasso();
                Ok(Some(Found { engine: Engine::Lasso, evidence }))
            }
        }
    }
}
