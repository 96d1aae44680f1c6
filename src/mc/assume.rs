//! Assumptions on the inputs that make the properties hold.
//!
//! One that reads only inputs is built from counterexamples: of each failing run, the inputs of one
//! step are ruled out, as far as they can lead to such a failure. Clauses that the proof can do
//! without are dropped afterwards. The weakest assumption reads the state too. It keeps the run
//! within the viable states of the game in which the inputs must avoid every failure (Chatterjee,
//! Henzinger and Jobstmann, CONCUR 2008).
//!
//! Invariant: at every stage the assumption is realizable, so it never holds vacuously.

use super::realize::{self, Realizability};
use super::unroll::{Origin, Unrolling};
use super::{Event, Options, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::interp::{eliminate, project, simplify};
use crate::smt::{Answer, Solver};
use crate::source::Span;
use crate::system::{Constraint, Game, Latch, System, Trace};
use crate::term::{Substitution, Term, TermStore};

/// The most counterexamples that go into one assumption.
const MOST_ROUNDS: usize = 24;
/// Only so many of the last steps of a counterexample are generalised.
const LONGEST_SUFFIX: usize = 12;

/// A system whose properties are to hold, and the inputs that an assumption may restrict.
#[derive(Clone)]
pub struct Repair<'a> {
    pub system: System,
    /// The values that an assumption may read at each step.
    visible: Vec<Term>,
    /// A latch for each of them, if it may also read them at the step before.
    remembered: Vec<Term>,
    options: &'a Options,
}

/// The outcome of the game for the weakest assumption.
pub enum Weakest {
    /// It is this formula, if any assumption is.
    Candidate(Term),
    /// However the inputs are chosen, a property can fail.
    Impossible,
}

impl<'a> Repair<'a> {
    /// `visible` are terms for the values of inputs and free constants.
    pub fn new(system: System, visible: Vec<Term>, options: &'a Options) -> Self {
        Repair { system, visible, remembered: Vec::new(), options }
    }

    /// From now on, assumptions may read the inputs of the step before.
    pub fn remember_inputs(&mut self) {
        for &next in &self.visible {
            let state = self.system.terms.variable(self.system.terms.sort(next));
            self.system.latches.push(Latch { state, next });
            self.remembered.push(state);
        }
    }

    fn assuming(&self, assumption: Term) -> System {
        let mut system = self.system.clone();
        system.constraints.push(Constraint { holds: assumption, origin: Span::default() });
        system
    }

    /// A run of `system` that fails a property, with its position; none if all are proved.
    fn failure(&self, system: &System, budget: &Budget) -> Result<Option<(usize, Trace)>, Stop> {
        let mut failure: Option<(usize, Trace)> = None;
        let mut stop = None;
        super::check(system, self.options, budget, &mut |event| match event {
            Event::NoRun { .. } => {}
            Event::Decided(position, outcome) => match outcome.verdict {
                Verdict::Valid => {}
                Verdict::Unknown(reason) => stop = Some(reason),
                Verdict::InternalError(_) => stop = Some(Stop::Incomplete("a recheck failed")),
                Verdict::Falsified(trace) => {
                    if failure.as_ref().is_none_or(|(_, own)| trace.length() < own.length()) {
                        failure = Some((position, Trace::clone(&trace)));
                    }
                }
            },
        });
        match stop {
            Some(stop) if failure.is_none() => Err(stop),
            _ => Ok(failure),
        }
    }

    /// Whether every property is proved under `assumption`.
    pub fn suffices(&self, assumption: Term, budget: &Budget) -> Result<bool, Stop> {
        Ok(self.failure(&self.assuming(assumption), budget)?.is_none())
    }

    /// Whether some run keeps `assumption` and not the `other`.
    pub fn allows_more(
        &self,
        assumption: Term,
        other: Term,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let system = System { properties: vec![other], ..self.assuming(assumption) };
        Ok(self.failure(&system, budget)?.is_some())
    }

    /// Whether the inputs can keep `assumption`, and the system's own constraints, for ever.
    pub fn is_realizable(&self, assumption: Term, budget: &Budget) -> Result<bool, Stop> {
        let groups = realize::realize(&mut self.game(vec![assumption]), budget);
        decided(realize::overall(&groups))
    }

    /// The game in which the inputs must keep `duties` and the constraints. Other choices are the
    /// opponent's, unless a constraint ties them to the inputs.
    fn game(&self, mut duties: Vec<Term>) -> Game {
        let mut system = self.system.clone();
        let inputs: Set<Term> = system.inputs.iter().copied().collect();
        let read = |formula: Term| {
            let mut variables = self.system.terms.variables_of([formula]);
            variables.retain(|variable| inputs.contains(variable));
            variables
        };
        let mut controlled: Set<Term> = self.visible.iter().flat_map(|&own| read(own)).collect();
        let stated = duties.len();
        loop {
            let is_duty = |constraint: &mut Constraint| {
                let variables = read(constraint.holds);
                variables.is_empty() || variables.iter().any(|own| controlled.contains(own))
            };
            let taken: Vec<Constraint> = system.constraints.extract_if(.., is_duty).collect();
            if taken.is_empty() {
                break;
            }
            controlled.extend(taken.iter().flat_map(|constraint| read(constraint.holds)));
            duties.extend(taken.iter().map(|constraint| constraint.holds));
        }
        controlled.extend(system.latches.iter().map(|latch| latch.state));
        system.properties = duties;
        Game { system, controlled, stated, types: Vec::new() }
    }

    /// The weakest assumption. It still has to be shown realizable, since in the game the inputs
    /// know the other choices of their step.
    pub fn weakest(&mut self, budget: &Budget) -> Result<Weakest, Stop> {
        let mut game = self.game(self.system.properties.clone());
        let groups = realize::realize(&mut game, budget);
        if !decided(realize::overall(&groups))? {
            return Ok(Weakest::Impossible);
        }
        let system = &mut self.system;
        system.terms = game.system.terms;
        let viable = system.terms.all(groups.iter().map(|group| group.viable));
        let mut step = Substitution::default();
        system.latches.iter().for_each(|latch| step.bind(latch.state, latch.next));
        let stays_viable = step.apply(&mut system.terms, viable);
        let safe = system.terms.all(system.properties.iter().copied().chain([stays_viable]));

        let seen = system.terms.variables_of(self.visible.iter().copied());
        let mut hidden = system.inputs.clone();
        hidden.retain(|input| !seen.contains(input));
        let is_about_hidden = |constraint: &Term| {
            system.terms.variables_of([*constraint]).iter().any(|own| hidden.contains(own))
        };
        let constraints = system.constraints.iter().map(|constraint| constraint.holds);
        let premises: Vec<Term> = constraints.filter(is_about_hidden).collect();
        let unsafe_step = system.terms.all(premises.into_iter().chain([!safe]));
        let allowed = by_phase(system, unsafe_step, |terms, unsafe_step| {
            let allowed = !eliminate(terms, &hidden, unsafe_step, budget)?;
            simplify(terms, allowed, budget)
        });
        allowed.map(Weakest::Candidate)
    }

    /// A sufficient assumption over the visible values, if ruling out counterexamples finds one.
    pub fn over_inputs(&mut self, budget: &Budget) -> Result<Option<Term>, Stop> {
        let mut clauses: Vec<Term> = Vec::new();
        for _ in 0..MOST_ROUNDS {
            let assumption = self.system.terms.all(clauses.iter().copied());
            let Some((position, trace)) = self.failure(&self.assuming(assumption), budget)? else {
                return self.weakened(clauses, budget).map(Some);
            };
            match self.clause_against(assumption, position, &trace, budget)? {
                Some(clause) => clauses.push(clause),
                None => break,
            }
        }
        Ok(None)
    }

    /// The conjunction of those `clauses` that the proof needs.
    fn weakened(&mut self, clauses: Vec<Term>, budget: &Budget) -> Result<Term, Stop> {
        let terms = &self.system.terms;
        let mut clauses: Vec<Term> = clauses.iter().flat_map(|&own| terms.conjuncts(own)).collect();
        for position in (0..clauses.len()).rev() {
            let dropped = std::mem::replace(&mut clauses[position], Term::TRUE);
            let rest = self.system.terms.all(clauses.iter().copied());
            if attempt(budget, || self.suffices(rest, budget))? != Some(true) {
                clauses[position] = dropped;
            }
        }
        let whole = self.system.terms.all(clauses);
        by_phase(&mut self.system, whole, |terms, formula| simplify(terms, formula, budget))
    }

    /// A clause that `trace` breaks, and with which `assumption` stays realizable.
    fn clause_against(
        &mut self,
        assumption: Term,
        position: usize,
        trace: &Trace,
        budget: &Budget,
    ) -> Result<Option<Term>, Stop> {
        let Some(mut failing) = Failing::new(self, assumption, position, trace, budget)? else {
            return Ok(None);
        };
        // All inputs of one step that can lead to the failure are tried before some of them.
        for is_whole in [true, false] {
            for step in (0..failing.length).rev() {
                let ruled_out =
                    attempt(budget, || failing.inputs_at(self, step, is_whole, budget))?;
                let Some(ruled_out) = ruled_out else { continue };
                let stronger = self.system.terms.and(assumption, !ruled_out);
                if stronger != assumption
                    && attempt(budget, || self.is_realizable(stronger, budget))? == Some(true)
                {
                    return Ok(Some(!ruled_out));
                }
            }
        }
        Ok(None)
    }
}

/// `formula`, rewritten apart for the first step and for later ones, in which `first` folds away.
fn by_phase(
    system: &mut System,
    formula: Term,
    mut rewrite: impl FnMut(&mut TermStore, Term) -> Result<Term, Stop>,
) -> Result<Term, Stop> {
    let [at_first, later] = [true, false].map(|is_first| system.in_phase(is_first, formula));
    let at_first = rewrite(&mut system.terms, at_first)?;
    let later = rewrite(&mut system.terms, later)?;
    Ok(system.terms.ite(system.first, at_first, later))
}

/// Runs one of several ways to go on. `None` if it takes too long or does not apply.
fn attempt<T>(budget: &Budget, task: impl FnOnce() -> Result<T, Stop>) -> Result<Option<T>, Stop> {
    super::attempt(budget, budget.tuning().assume_attempt_work, task)
}

fn decided(verdict: Realizability) -> Result<bool, Stop> {
    match verdict {
        Realizability::Realizable => Ok(true),
        Realizability::Unrealizable => Ok(false),
        Realizability::Unknown(stop) => Err(stop),
        Realizability::InternalError(_) => Err(Stop::Incomplete("a strategy failed its recheck")),
    }
}

/// The runs that end like one counterexample, as a formula over their last steps.
struct Failing {
    steps: Unrolling,
    length: usize,
    /// Whether the first of those steps is the first of the run.
    is_from_start: bool,
    formula: Term,
}

impl Failing {
    fn new(
        repair: &mut Repair,
        assumption: Term,
        position: usize,
        trace: &Trace,
        budget: &Budget,
    ) -> Result<Option<Failing>, Stop> {
        let system = &mut repair.system;
        let length = trace.steps.len().min(LONGEST_SUFFIX);
        let skipped = trace.steps.len() - length;
        let mut steps = Unrolling::new(if skipped == 0 { Origin::Start } else { Origin::Later });
        let mut parts = vec![!steps.at(system, length - 1, system.properties[position])];
        for step in 0..length {
            parts.push(steps.constraint_at(system, step, budget)?);
            parts.push(steps.at(system, step, assumption));
        }
        if skipped > 0 {
            let Some(run) = system.replay(trace, &[]) else { return Ok(None) };
            for (latch, value) in system.latches.iter().zip(&run[skipped].state) {
                let value = system.terms.constant(system.terms.sort(latch.state), value.clone());
                parts.push(system.terms.equal(latch.state, value));
            }
        }
        let formula = system.terms.all(parts);
        Ok(Some(Failing { steps, length, is_from_start: skipped == 0, formula }))
    }

    /// The visible values at `step` of these runs: all of them, or some like those of one run.
    fn inputs_at(
        &mut self,
        repair: &mut Repair,
        step: usize,
        is_whole: bool,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let system = &mut repair.system;
        let is_first = self.is_from_start && step == 0;
        let remembered = if is_first { &[][..] } else { &repair.remembered };
        let mut parts = vec![self.formula];
        let mut kept = Set::default();
        let mut back = Substitution::default();
        for &term in repair.visible.iter().chain(remembered) {
            let there = self.steps.at(system, step, term);
            let name = system.terms.variable(system.terms.sort(term));
            parts.push(system.terms.equal(name, there));
            kept.insert(name);
            back.bind(name, term);
        }
        let terms = &mut system.terms;
        let formula = terms.all(parts);
        let values = if is_whole {
            let mut others = terms.variables_of([formula]);
            others.retain(|variable| !kept.contains(variable));
            eliminate(terms, &others, formula, budget)?
        } else {
            let mut solver = Solver::new();
            if solver.check(terms, &[formula], budget)? == Answer::Unsat {
                return Ok(Term::FALSE);
            }
            let mut model = |terms: &TermStore, term| solver.value(terms, term);
            let cube = project(terms, &[formula], &mut model, &|own| kept.contains(&own), budget)?;
            terms.all(cube)
        };
        let values = back.apply(terms, values);
        // An assumption with a memory can tell the first step from the others.
        let phase = system.first.negated_if(!is_first);
        Ok(if repair.remembered.is_empty() { values } else { terms.and(phase, values) })
    }
}
