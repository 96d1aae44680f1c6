//! Paths and fair lassos through sets of states (Clarke, Grumberg, McMillan and Zhao, DAC 1995).
//!
//! Diagrams give the states. The solver then finds inputs for each step, so inputs that diagrams do
//! not encode are no obstacle.

use num_bigint::BigInt;

use super::{Direction, Machine, Phase, Reach, Set, Stage};
use crate::budget::{Budget, Stop};
use crate::smt::{Answer, Solver};
use crate::system::{System, Trace};
use crate::term::{Sort, Term, Value};

/// The diagrams promised something that is not so: a fault in this program.
const BROKEN: Stop = Stop::Incomplete("a path through the decision diagrams breaks off");

/// A step, which satisfies a watched term if one is named.
#[derive(Clone)]
struct Arrival {
    state: Set,
    watched: Option<usize>,
}

/// The states that the steps of a run leave, from the first on. Each set has one state.
#[derive(Clone)]
pub struct Path(Vec<Arrival>);

impl Path {
    pub fn new(state: Set) -> Path {
        Path(vec![Arrival { state, watched: None }])
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn end(&self) -> &Set {
        &self.0[self.0.len() - 1].state
    }

    pub fn states(&self) -> impl DoubleEndedIterator<Item = &Set> {
        self.0.iter().map(|arrival| &arrival.state)
    }

    pub fn push(&mut self, state: Set) {
        self.0.push(Arrival { state, watched: None });
    }
}

impl Machine {
    /// One state of both `a` and `b`, which must meet.
    pub fn pick(&mut self, a: &Set, b: &Set, budget: &Budget) -> Result<Set, Stop> {
        self.pick_by(a, b, || false, budget)
    }

    /// The same, where `prefers` says of each free bit whether to set it.
    pub fn pick_by(
        &mut self,
        a: &Set,
        b: &Set,
        mut prefers: impl FnMut() -> bool,
        budget: &Budget,
    ) -> Result<Set, Stop> {
        let both = self.sets.and(a, b, budget)?;
        if both.is_empty() {
            return Err(BROKEN);
        }
        let manager = &mut self.sets.compiler.manager;
        let mut values = manager.point(both.bdd(), &mut prefers);
        let bits = self.latches.iter().flat_map(|latch| &self.sets.compiler.bits[latch]);
        let values: Vec<(u32, bool)> =
            bits.map(|&bit| (bit, values.remove(&bit).unwrap_or_else(&mut prefers))).collect();
        budget.spend(8 * values.len() as u64)?;
        let state = manager.literals(values);
        Ok(self.sets.hold(state))
    }

    /// A shortest path from a seed of a forward search to a state of its frontier that is in `goal`.
    pub fn path_to(&mut self, search: &Reach, goal: &Set, budget: &Budget) -> Result<Path, Stop> {
        let mut backwards = Path::new(self.pick(search.frontier(), goal, budget)?);
        for ring in search.rings.iter().rev().skip(1) {
            let sources =
                self.step(Stage::Later, Direction::Backward, backwards.end(), ring, budget)?;
            backwards.push(self.pick(&sources, ring, budget)?);
        }
        backwards.0.reverse();
        Ok(backwards)
    }

    /// Adds a step into `target`, which satisfies a watched term if one is named.
    pub fn extend(
        &mut self,
        path: &mut Path,
        target: &Set,
        watched: Option<usize>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let condition =
            watched.map_or_else(Set::everything, |at| self.watched(Stage::Later)[at].clone());
        let successors =
            self.step(Stage::Later, Direction::Forward, path.end(), &condition, budget)?;
        path.0.push(Arrival { state: self.pick(&successors, target, budget)?, watched });
        Ok(())
    }

    /// Adds a shortest way to a seed of a backward search, which has reached the path's end.
    pub fn descend(
        &mut self,
        path: &mut Path,
        search: &Reach,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let mut distance = 0;
        while !self.sets.meet(search.rings.get(distance).ok_or(BROKEN)?, path.end(), budget)? {
            distance += 1;
        }
        search.rings[..distance]
            .iter()
            .rev()
            .try_for_each(|ring| self.extend(path, ring, None, budget))
    }

    /// Adds a loop within `fair`, in which each of the `watched` terms holds at some step. Returns
    /// the position of the earlier state that the path's end then equals.
    pub fn close_loop(
        &mut self,
        path: &mut Path,
        fair: &Set,
        watched: &[usize],
        budget: &Budget,
    ) -> Result<usize, Stop> {
        let mut searches = Vec::new();
        for &at in watched {
            searches.push(self.towards(&self.watched(Stage::Later)[at].clone(), fair, budget)?);
        }
        loop {
            let (start, head) = (path.len() - 1, path.end().clone());
            for (search, &at) in searches.iter_mut().zip(watched) {
                if !self.sets.meet(&search.reached, path.end(), budget)? {
                    search.seek(self, path.end(), budget)?;
                }
                self.descend(path, search, budget)?;
                self.extend(path, fair, Some(at), budget)?;
            }
            if watched.is_empty() {
                self.extend(path, fair, None, budget)?;
            }
            // If there is no way back, the farthest state is in a lower component, or near one.
            let mut onwards = Reach::new(Direction::Forward, path.end().clone(), fair.clone());
            let closes = onwards.seek(self, &head, budget)?;
            let rest = self.path_to(&onwards, if closes { &head } else { fair }, budget)?;
            path.0.extend(rest.0.into_iter().skip(1));
            if closes {
                return Ok(start);
            }
        }
    }

    /// The value of each latch in a set of one state.
    pub fn values(&self, state: &Set) -> Vec<Value> {
        let compiler = &self.sets.compiler;
        let point = compiler.manager.point(state.bdd(), || false);
        let value = |latch: &Term| {
            let bits = compiler.bits[latch].iter().rev();
            let offset = bits.fold(BigInt::ZERO, |sum, bit| 2 * sum + u8::from(point[bit]));
            match self.terms.sort(*latch) {
                Sort::Bool => Value::Bool(offset != BigInt::ZERO),
                _ => Value::Number(
                    (offset + compiler.ranges.get(latch).map_or(0, |&(low, _)| low)).into(),
                ),
            }
        };
        self.latches.iter().map(value).collect()
    }

    /// A run of `system`, whose `phases` this machine was made from, that follows `path`. With
    /// `failing`, it has one step more, at which that watched term is false.
    pub fn trace(
        &self,
        system: &mut System,
        phases: &[Phase; 2],
        path: Option<&Path>,
        failing: Option<usize>,
        budget: &Budget,
    ) -> Result<Trace, Stop> {
        let System { terms, inputs, .. } = system;
        let arrivals = path.into_iter().flat_map(|path| &path.0).map(Some);
        let mut solver = Solver::new();
        let mut trace = Trace::default();
        let mut before = Vec::new();
        for arrival in arrivals.chain(failing.map(|_| None)) {
            let phase = &phases[usize::from(!trace.steps.is_empty())];
            let after = arrival.map_or_else(Vec::new, |arrival| self.values(&arrival.state));
            let mut required = phase.constraints.clone();
            required.extend(match arrival {
                Some(arrival) => arrival.watched.map(|at| phase.watched[at]),
                None => failing.map(|at| !phase.watched[at]),
            });
            for (&term, value) in
                self.latches.iter().zip(&before).chain(phase.nexts.iter().zip(&after))
            {
                let constant = terms.constant(terms.sort(term), Value::clone(value));
                required.push(terms.equal(term, constant));
            }
            if solver.check(terms, &required, budget)? == Answer::Unsat {
                return Err(BROKEN);
            }
            if trace.steps.is_empty() {
                trace.initial =
                    self.latches.iter().map(|&latch| solver.value(terms, latch)).collect();
            }
            trace.steps.push(inputs.iter().map(|&input| solver.value(terms, input)).collect());
            before = after;
        }
        Ok(trace)
    }
}
