//! The piecewise affine part of a system that drives some real latches.
//!
//! Following sums and choices back from those latches gives the *states*. Whatever else is met on
//! the way is a *disturbance*, of which only the range is kept. The solver lists the *modes*: the
//! ways in which the choices can fall together.

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::recheck::polynomial::{Relaxation, flattened};
use crate::mc::worker::Worker;
use crate::smt::{Answer, Solver};
use crate::system::ranges::{Interval, Ranges, numeric_cone};
use crate::system::{Latch, Stage, System};
use crate::term::{Linear, Op, Rational, Relation, Sort, Term, TermStore};

/// Beyond these sizes the exact numbers grow too long.
const MOST_STATES: usize = 10;
const MOST_DISTURBANCES: usize = 8;
const MOST_MODES: usize = 12;
const MOST_GUARDS: usize = 4;
/// Ways for the choices to fall that are looked at; several may be one mode.
const MOST_CASES: usize = 64;

/// What becomes of a bounded choice inside a feedback loop, such as a saturation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saturations {
    /// It is a disturbance, which opens the loop.
    Cut,
    /// Each of its branches is a mode.
    Split,
}

#[derive(Clone, PartialEq)]
pub struct Disturbance {
    pub term: Term,
    pub low: Rational,
    /// Above `low`.
    pub high: Rational,
}

#[derive(Clone, PartialEq)]
pub struct Mode {
    pub phase: Stage,
    /// By state: its next value in this mode, over states and disturbances.
    pub next: Vec<Linear>,
    /// Forms that mention a state, and are not negative in this mode.
    pub guards: Vec<Linear>,
    pub disturbances: Vec<Disturbance>,
}

/// Two forms that are not negative in a mode, so that their product is not.
pub type Hypothesis = [Linear; 2];

#[derive(PartialEq)]
pub struct Dynamics {
    pub states: Vec<Term>,
    /// By state: its next value in any mode.
    pub updates: Vec<Term>,
    pub modes: Vec<Mode>,
}

impl Mode {
    /// Whether the next state is the same from every state.
    pub fn resets(&self, states: &[Term]) -> bool {
        self.next.iter().all(|next| next.keys().all(|key| !states.contains(&key)))
    }

    /// Whether the state stays as it is.
    pub fn holds(&self, states: &[Term]) -> bool {
        self.next.iter().zip(states).all(|(next, &state)| *next == Linear::from_key(state))
    }

    pub fn hypotheses(&self) -> Vec<Hypothesis> {
        let within = |Disturbance { term, low, high }: &Disturbance| {
            let above = Linear::new(vec![(*term, Rational::ONE)], -low);
            [above, Linear::new(vec![(*term, Rational::MINUS_ONE)], high.clone())]
        };
        let mut hypotheses: Vec<Hypothesis> = self.disturbances.iter().map(within).collect();
        for (position, guard) in self.guards.iter().enumerate() {
            let one = Linear::from_constant(Rational::ONE);
            let partners = self.guards[..position].iter().cloned().chain([one]);
            hypotheses.extend(partners.map(|partner| [guard.clone(), partner]));
        }
        hypotheses
    }
}

/// The real latches that can be states, with their next values. A constant is a disturbance.
pub fn real_latches(system: &System) -> Map<Term, Term> {
    let is_state =
        |latch: &&Latch| system.terms.sort(latch.state) == Sort::Real && latch.next != latch.state;
    system.latches.iter().filter(is_state).map(|latch| (latch.state, latch.next)).collect()
}

pub struct Extraction<'a> {
    pub worker: &'a mut Worker,
    pub ranges: &'a mut Ranges,
    /// Formulas that hold at every step.
    pub facts: &'a [Term],
    pub saturations: Saturations,
    pub budget: &'a Budget,
}

/// One model of a step, and the conditions that have been read from it.
struct Case<'a> {
    solver: &'a mut Solver,
    relaxation: &'a mut Relaxation,
    split: &'a Set<Term>,
    conditions: Vec<Term>,
}

impl Case<'_> {
    /// `form` with the branch that the model takes of each choice that is split.
    fn resolved(&mut self, terms: &mut TermStore, mut form: Linear) -> Linear {
        loop {
            let choice = form.keys().filter(|key| self.split.contains(key)).last();
            let Some(choice) = choice else { return form };
            let test = terms.args(choice)[0];
            let relaxed = self.relaxation.apply(terms, test);
            let holds = self.solver.holds(terms, relaxed);
            self.conditions.push(test.negated_if(!holds));
            form.substitute(
                choice,
                &flattened(terms, terms.args(choice)[if holds { 1 } else { 2 }]),
            );
        }
    }
}

impl Extraction<'_> {
    /// The dynamics of `latches`, if they are piecewise affine with bounded disturbances.
    pub fn dynamics(&mut self, latches: Vec<Term>) -> Result<Option<Dynamics>, Stop> {
        let next_of = real_latches(&self.worker.system);
        let mut states = Vec::new();
        let mut split = Set::default();
        let mut seen = Set::default();
        let mut pending = latches;
        while let Some(term) = pending.pop() {
            self.budget.spend(50)?;
            let terms = &mut self.worker.system.terms;
            match (terms.op(term), next_of.get(&term)) {
                _ if !seen.insert(term) => {}
                _ if states.len() > MOST_STATES => return Ok(None),
                (_, Some(&next)) => {
                    states.push(term);
                    let phases = [Stage::First, Stage::Later];
                    pending.extend(phases.map(|phase| self.ranges.image(terms, phase, next)));
                }
                (Op::Sum, _) => pending.extend(terms.args(term)),
                (Op::Ite, _) if self.is_split(term, &next_of)? => {
                    split.insert(term);
                    pending.extend(&self.worker.system.terms.args(term)[1..]);
                }
                _ => {}
            }
        }
        states.sort_unstable();
        let updates = states.iter().map(|state| next_of[state]).collect();
        let mut dynamics = Dynamics { states, updates, modes: Vec::new() };
        // Intervals are already exact for one state.
        let is_whole = (2..=MOST_STATES).contains(&dynamics.states.len())
            && self.add_modes(&mut dynamics, Stage::First, &split)?
            && self.add_modes(&mut dynamics, Stage::Later, &split)?;
        Ok(is_whole.then_some(dynamics))
    }

    fn is_split(&mut self, choice: Term, next_of: &Map<Term, Term>) -> Result<bool, Stop> {
        let system = &mut self.worker.system;
        let range = self.ranges.range(&mut system.terms, Stage::Later, choice);
        let operands = numeric_cone(&system.terms, [choice]);
        self.budget.spend(10 * (operands.len() + system.terms.len()) as u64)?;
        if range.is_none_or(|range| range.ends().is_none()) {
            return Ok(true);
        }
        if self.saturations == Saturations::Cut {
            return Ok(false);
        }
        // A choice that only holds or limits its own earlier value closes no loop round a plant.
        let influence = system.influence(operands);
        let mut is_fed = |(state, next): (&Term, &Term)| {
            let next = self.ranges.image(&mut system.terms, Stage::Later, *next);
            influence[state.index()]
                && next != choice
                && numeric_cone(&system.terms, [next]).contains(&choice)
        };
        Ok(next_of.iter().any(&mut is_fed))
    }

    /// Adds the modes of `phase`, and says whether they cover it.
    fn add_modes(
        &mut self,
        dynamics: &mut Dynamics,
        phase: Stage,
        split: &Set<Term>,
    ) -> Result<bool, Stop> {
        let mut solver = self.worker.solver();
        let mut relaxation = Relaxation::default();
        let system = &mut self.worker.system;
        let constraint = system.constraint();
        let given = system.terms.all(self.facts.iter().copied().chain([constraint]));
        let mut unseen = self.ranges.image(&mut system.terms, phase, given);
        for _ in 0..MOST_CASES {
            let terms = &mut self.worker.system.terms;
            let relaxed = relaxation.apply(terms, unseen);
            solver.assert(terms, relaxed, self.budget)?;
            if solver.check(terms, &[], self.budget)? == Answer::Unsat {
                return Ok(true);
            }
            let conditions = Vec::new();
            let mut case =
                Case { solver: &mut solver, relaxation: &mut relaxation, split, conditions };
            let Some(mode) = self.mode(dynamics, phase, &mut case) else { return Ok(false) };
            if !dynamics.modes.contains(&mode) {
                dynamics.modes.push(mode);
            }
            if dynamics.modes.len() > MOST_MODES {
                break;
            }
            unseen = !self.worker.system.terms.all(case.conditions);
        }
        Ok(false)
    }

    /// The mode that a model is in, unless it has an unbounded disturbance.
    fn mode(&mut self, dynamics: &Dynamics, phase: Stage, case: &mut Case) -> Option<Mode> {
        let Dynamics { states, updates, .. } = dynamics;
        let terms = &mut self.worker.system.terms;
        let mut mode = Mode { phase, next: vec![], guards: vec![], disturbances: vec![] };
        for &update in updates {
            let update = self.ranges.image(terms, phase, update);
            let form = flattened(terms, update);
            mode.next.push(case.resolved(terms, form));
        }
        let mut disturbances = |terms: &mut TermStore, form: &Linear| -> Option<Vec<Disturbance>> {
            let disturbance = |term| {
                let Interval { low, high } = self.ranges.range(terms, phase, term)?;
                let (low, high) = low.zip(high)?;
                let high = if low < high { high } else { &high + &Rational::ONE };
                Some(Disturbance { term, low, high })
            };
            form.keys().filter(|key| !states.contains(key)).map(disturbance).collect()
        };
        for next in &mode.next {
            mode.disturbances.extend(disturbances(terms, next)?);
        }
        let has_guards = !mode.resets(states) && !mode.holds(states);
        let conditions = terms.all(case.conditions.iter().copied().filter(|_| has_guards));
        for literal in terms.conjuncts(conditions) {
            let Some((form, Relation::AtMost | Relation::Less)) = terms.as_constraint(literal)
            else {
                continue;
            };
            let guard = case.resolved(terms, form.scaled(&Rational::MINUS_ONE));
            if guard.keys().any(|key| states.contains(&key))
                && mode.guards.len() < MOST_GUARDS
                && let Some(more) = disturbances(terms, &guard)
            {
                mode.disturbances.extend(more);
                mode.guards.push(guard);
            }
        }
        mode.disturbances.sort_by_key(|disturbance| disturbance.term);
        mode.disturbances.dedup();
        let reads_garbage = phase == Stage::First && has_guards;
        (mode.disturbances.len() <= MOST_DISTURBANCES && !reads_garbage).then_some(mode)
    }
}
