//! Quadratic invariants: ellipsoids for filters, and for loops that are closed round a linear plant.
//!
//! No box holds a resonant filter, and the depth of induction that bounds one grows with its time
//! constant. An ellipsoid does not depend on the time scale. For each comparison in a property,
//! `modes` extracts the dynamics behind it, `ellipsoid` proposes an invariant in floating point,
//! and `squares` proves it exactly. The other engines see only the linear bounds that follow.

mod ellipsoid;
mod frame;
mod modes;
mod semidefinite;
mod squares;

use super::intervals::share_ranges;
use super::prove_by_short_induction;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::recheck::Proof;
use crate::mc::recheck::polynomial::flattened;
use crate::mc::worker::{Progress, Search, Worker};
use crate::system::ranges::{Interval, Ranges};
use crate::system::{Stage, System};
use crate::term::{Linear, Op, Rational, Sort, Term};
use ellipsoid::{Ellipsoid, Scope};
use modes::{Dynamics, Extraction, Saturations, real_latches};
use squares::{Argument, is_nonnegative};

/// A way to treat saturations.
#[derive(Clone, Copy)]
struct Strategy {
    saturations: Saturations,
    scope: Scope,
}

/// The cheapest first.
const STRATEGIES: [Strategy; 3] = [
    Strategy { saturations: Saturations::Cut, scope: Scope::Global },
    Strategy { saturations: Saturations::Split, scope: Scope::Local },
    Strategy { saturations: Saturations::Split, scope: Scope::Global },
];
/// The forms that one comparison is split into, and those of them that are bounded.
const MOST_BRANCHES: usize = 16;
const MOST_DIRECTIONS: usize = 4;

/// One comparison of a property, as the linear forms over real latches that it may compare.
struct Target {
    property: usize,
    directions: Vec<Linear>,
}

pub struct Quadratic {
    ranges: Ranges,
    targets: Vec<Target>,
    /// How many pairs of a strategy and a target have been tried.
    attempts: usize,
    /// The directions that have been tried, each with dynamics that were kept whole.
    searched: Vec<(Linear, Dynamics)>,
}

/// Whether a system has enough real memory for an ellipsoid.
pub fn applies_to(system: &System) -> bool {
    real_latches(system).len() > 1
}

impl Quadratic {
    pub fn new(worker: &mut Worker, budget: &Budget) -> Result<Self, Stop> {
        let mut ranges = Ranges::new(&mut worker.system, &[], budget)?;
        let mut targets: Vec<Target> = Vec::new();
        for property in worker.board.open() {
            let system = &mut worker.system;
            let claim = ranges.image(&mut system.terms, Stage::Later, system.properties[property]);
            let mut sides = compared_reals(system, claim);
            sides.truncate(budget.tuning().invariants_quadratic_most_comparisons as usize);
            for side in sides {
                budget.spend(200 * system.latches.len() as u64)?;
                let directions = directions(system, side);
                if !directions.is_empty() {
                    targets.push(Target { property, directions });
                }
            }
        }
        Ok(Quadratic { ranges, targets, attempts: 0, searched: Vec::new() })
    }

    /// Makes the next attempt, if there is one, and says whether it has shared anything.
    pub fn share_next(
        &mut self,
        worker: &mut Worker,
        budget: &Budget,
    ) -> Result<Option<bool>, Stop> {
        let count = self.targets.len();
        if self.attempts == count * STRATEGIES.len() {
            return Ok(None);
        }
        let target = self.attempts % count;
        let strategy = STRATEGIES[self.attempts / count];
        self.attempts += 1;
        if worker.board.safe_steps(self.targets[target].property).is_none() {
            return Ok(Some(false));
        }
        let work = budget.tuning().invariants_quadratic_attempt_work;
        let outcome = budget.limited(work, || self.attempt(worker, target, strategy, budget))?;
        Ok(Some(outcome == Some(true)))
    }

    /// Shares bounds on a target, and says whether it found any that ranges do not give.
    fn attempt(
        &mut self,
        worker: &mut Worker,
        target: usize,
        Strategy { saturations, scope }: Strategy,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let mut rest = self.targets[target].directions.clone();
        let mut is_shared = false;
        while let Some(first) = rest.first().cloned() {
            let facts = worker.new_facts(&mut 0);
            let ranges = &mut self.ranges;
            let mut extraction = Extraction { worker, ranges, facts: &facts, saturations, budget };
            let Some(dynamics) = extraction.dynamics(first.keys().collect())? else {
                rest.remove(0);
                continue;
            };
            // One ellipsoid bounds all the directions that lie among its states.
            let is_covered =
                |own: &mut Linear| own.keys().all(|key| dynamics.states.contains(&key));
            let directions: Vec<Linear> = rest.extract_if(.., is_covered).collect();
            debug_assert_eq!(directions.first(), Some(&first));
            if self.searched.iter().any(|(own, known)| *own == first && *known == dynamics) {
                continue;
            }
            if let Some(found) = ellipsoid::find(&dynamics, &directions, scope, budget)? {
                is_shared |= self.share(worker, &dynamics, &found, budget)?;
            }
            self.searched.extend((scope == Scope::Global).then_some((first, dynamics)));
        }
        Ok(is_shared)
    }

    fn share(
        &mut self,
        worker: &mut Worker,
        dynamics: &Dynamics,
        ellipsoid: &Ellipsoid,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let System { terms, first, inputs, .. } = &mut worker.system;
        let mut is_known = |room: &Linear| {
            let room = terms.sum(Sort::Real, room);
            self.ranges.range(terms, Stage::Later, room).is_none_or(|own| own.is_nonnegative())
        };
        if ellipsoid.bounds.iter().all(|bound| is_known(&bound.room)) {
            return Ok(false);
        }
        let argument = Argument { dynamics, ellipsoid, budget };
        let Some(lemmas) = argument.lemmas(terms, &mut self.ranges)? else { return Ok(false) };
        let mut claims = vec![argument.is_inside(terms)];
        claims.extend(ellipsoid.bounds.iter().map(|own| is_nonnegative(terms, own.room.clone())));
        let are_written = self.ranges.are_written(terms, &dynamics.states);
        claims.iter_mut().for_each(|claim| *claim = terms.any([*first, !are_written, *claim]));

        // The ellipsoid's recheck is linear, so the disturbances' ranges must be there as facts.
        let mut ranges = Vec::new();
        let mut are_inputs = true;
        for mode in &dynamics.modes {
            let is_in_phase = first.negated_if(mode.phase == Stage::Later);
            for own in &mode.disturbances {
                are_inputs &= inputs.contains(&own.term);
                let bounds = Interval::between(own.low.clone(), own.high.clone());
                let bounds = bounds.bounds(terms, own.term);
                ranges.extend(bounds.into_iter().map(|bound| terms.implies(is_in_phase, bound)));
            }
        }
        ranges.sort_unstable();
        ranges.dedup();
        if !are_inputs {
            share_ranges(worker, &self.ranges, budget)?;
        }
        let proofs = vec![
            Proof::new(ranges, 0),
            Proof { is_polynomial: true, ..Proof::new(lemmas, 0) },
            Proof { is_polynomial: true, ..Proof::new(claims, 1) },
        ];
        worker.share_if_proved(proofs, budget)
    }
}

/// The real sides of the comparisons in `claim`, the outermost first.
fn compared_reals(system: &System, claim: Term) -> Vec<Term> {
    let terms = &system.terms;
    let mut seen = Set::default();
    let mut sides = Vec::new();
    let mut pending = vec![claim.positive()];
    while let Some(formula) = pending.pop() {
        match (terms.op(formula), terms.args(formula)) {
            (Op::Compare(_), &[side]) if terms.sort(side) == Sort::Real && seen.insert(side) => {
                sides.push(side);
            }
            (Op::And | Op::Xor | Op::Ite, args) => {
                pending.extend(args.iter().map(|arg| arg.positive()).filter(|&a| seen.insert(a)));
            }
            _ => {}
        }
    }
    sides
}

/// The parts over real latches of the forms that `side` chooses among, the longest first.
fn directions(system: &System, side: Term) -> Vec<Linear> {
    let terms = &system.terms;
    let latches = real_latches(system);
    let mut pending = vec![flattened(terms, side)];
    let mut found = Vec::new();
    for _ in 0..MOST_BRANCHES {
        let Some(form) = pending.pop() else { break };
        if let Some(choice) = form.keys().filter(|&key| terms.op(key) == Op::Ite).last() {
            for &branch in &terms.args(choice)[1..] {
                let mut form = form.clone();
                form.substitute(choice, &flattened(terms, branch));
                pending.push(form);
            }
            continue;
        }
        let own = form.monomials().iter().filter(|(key, _)| latches.contains_key(key)).cloned();
        let own = Linear::new(own.collect(), Rational::ZERO);
        let Some((_, leading)) = own.monomials().first() else { continue };
        let direction = own.clone().scaled(&leading.reciprocal());
        if !found.contains(&direction) {
            found.push(direction);
        }
    }
    found.sort_by_key(|direction| std::cmp::Reverse(direction.monomials().len()));
    found.truncate(MOST_DIRECTIONS);
    found
}

impl Search for Quadratic {
    fn advance(&mut self, worker: &mut Worker, budget: &Budget) -> Result<Progress, Stop> {
        match self.share_next(worker, budget)? {
            None => return Ok(Progress::Finished),
            Some(true) => prove_by_short_induction(worker, budget)?,
            Some(false) => {}
        }
        Ok(Progress::Continuing)
    }
}
