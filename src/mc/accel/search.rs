//! The engine that runs BMC and IC3 on a system that can leap.
//!
//! There a timer is one step long, so BMC reaches its end, and IC3's frames are no longer misled
//! by what holds only until then. Projecting the number of rounds out of a predecessor leaves the
//! relation between the rates, which becomes the lemma.

use std::collections::VecDeque;
use std::sync::Arc;

use super::cone::{Cone, Purpose};
use super::{failure, leap};
use crate::budget::{Budget, Stop};
use crate::mc::bmc::Bmc;
use crate::mc::board::Board;
use crate::mc::ic3::Ic3;
use crate::mc::subproblem::{Findings, Subproblem};
use crate::mc::worker::{Progress, Search, Worker};
use crate::mc::{Engine, Verdict};
use crate::segments;
use crate::system::{System, Trace};
use crate::term::Term;

/// Loops of two steps, as under a blinker or a chattering input, are rarer than those of one.
const PERIODS: [usize; 2] = [1, 2];
const LONGER_PERIOD_HANDICAP: u64 = 4;

/// The work on one property so far, with loops of one period.
struct Attempt {
    cone: Cone,
    property: usize,
    period: usize,
    /// Invariants found in earlier turns. They are shared only once they have led to a proof.
    claims: Vec<Term>,
    allowance: u64,
}

/// The engine. It rearranges its worker's system into each cone in turn.
pub struct LeapSearch {
    whole: Cone,
    attempts: VecDeque<Attempt>,
}

impl LeapSearch {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let cones = Cone::timed(&worker.system, worker.board.open(), Purpose::Proof, budget)?;
        let mut attempts = VecDeque::new();
        for period in PERIODS {
            let allowance = budget.tuning().accel_first_allowance
                / if period > 1 { LONGER_PERIOD_HANDICAP } else { 1 };
            for cone in &cones {
                attempts.extend(cone.properties.iter().map(|&property| Attempt {
                    cone: cone.clone(),
                    property,
                    period,
                    claims: Vec::new(),
                    allowance,
                }));
            }
        }
        Ok(LeapSearch { whole: Cone::whole(&worker.system), attempts })
    }

    /// Takes one turn, and says whether another could help.
    fn pursue(
        &self,
        worker: &mut Worker,
        attempt: &mut Attempt,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let facts = worker.new_facts(&mut 0);
        let system = &mut worker.system;
        attempt.cone.arrange(system);
        let mut known = system.about_states(facts);
        known.extend(&attempt.claims);
        budget.spend(20 * system.terms.len() as u64)?;
        let goal = system.properties[attempt.property];
        let mut leaping = System { properties: vec![goal], ..system.clone() };
        let leaps = leap::add_leaps(&mut leaping, attempt.period, budget)?;
        let subproblem = Subproblem::new(leaping, &known, worker.board.watch.clone());
        let search = || decide(&subproblem.board, leaps, attempt.allowance, budget);
        let ending = budget.limited(attempt.allowance, search);
        let Findings { outcome, shared } = subproblem.finish();
        // The subproblem's store grew from this one before its board was made.
        let common = system.terms.len();
        let claims = shared.proofs.iter().skip(1).flat_map(|proof| &proof.claims);
        let claims = claims.map(|&claim| system.terms.import(&shared.terms, common, claim));
        let claims = claims.collect();
        attempt.claims.extend(system.about_states(claims));
        ending?;
        let Some(outcome) = outcome else { return Ok(true) };
        match outcome.verdict {
            Verdict::Valid => {
                worker.share(std::mem::take(&mut attempt.claims));
                worker.prove(&[attempt.property], 0, outcome.depth, budget)?;
            }
            Verdict::Falsified(trace) => {
                self.refute(worker, attempt, Arc::unwrap_or_clone(trace), budget)?
            }
            Verdict::Unknown(_) => {}
            fault => worker.board.decide(attempt.property, fault, Some(worker.engine), 0),
        }
        Ok(false)
    }

    /// Reports a run with leaps, unless it breaks a constraint that the attempt's cone lacks.
    fn refute(
        &self,
        worker: &mut Worker,
        attempt: &Attempt,
        leaping: Trace,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let proposed = leap::unfolded(leaping, worker.system.inputs.len(), attempt.period);
        if segments::fault(&proposed.segments, proposed.steps.len()).is_some() {
            return Ok(());
        }
        let searched = worker.system.clone();
        let system = &mut worker.system;
        self.whole.arrange(system);
        Cone::of(system, attempt.property, Purpose::Run, budget)?.arrange(system);
        let proposed = proposed.widened(&searched, system);
        if let Some(trace) = failure::counterexample(system, attempt.property, proposed, budget)? {
            worker.refute(attempt.property, trace);
        }
        Ok(())
    }
}

/// Runs BMC for its part of the `allowance`, and then IC3, until the board is finished.
fn decide(board: &Arc<Board>, leaps: Term, allowance: u64, budget: &Budget) -> Result<(), Stop> {
    let mut worker = Worker::new(Engine::Acceleration, board);
    let mut bmc = Bmc::new(&worker);
    budget.limited(allowance / budget.tuning().accel_search_bmc_parts, || {
        while !board.is_finished() && bmc.advance(&mut worker, budget)? == Progress::Continuing {}
        Ok(())
    })?;
    let mut ic3 = Ic3::new(&mut worker, budget)?.leaping(leaps);
    while !board.is_finished() {
        ic3.advance(&mut worker, budget)?;
    }
    Ok(())
}

impl Search for LeapSearch {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        let Some(mut attempt) = self.attempts.pop_front() else { return Ok(Progress::Finished) };
        if worker.board.safe_steps(attempt.property).is_none() {
            return Ok(Progress::Continuing);
        }
        let goes_on = match self.pursue(worker, &mut attempt, budget) {
            Err(Stop::Incomplete(_)) => false,
            outcome => outcome?,
        };
        if goes_on {
            attempt.allowance = attempt.allowance.saturating_mul(budget.tuning().allowance_growth);
            self.attempts.push_back(attempt);
        }
        Ok(Progress::Continuing)
    }
}
