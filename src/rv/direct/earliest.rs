//! Proves that a failure is signalled at the first step after which no continuation can succeed.
//!
//! That is so if from every state that has not failed, some continuation meets the demands. The
//! proof is a game of one step: for all states there is an input that does not fail. A memory
//! enters it as a free truth value, so the proof does not depend on the bounds. It may miss a
//! strategy, but what it finds is one.

use super::Frame;
use super::circuit::{Circuit, Gate, Kind, Memory, Signal};
use super::data::cone;
use super::obligations::Demands;
use super::synchronise::Observer;
use super::witness::{Phase, Search};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp;
use crate::ltl::Timed;
use crate::mc::attempt;
use crate::smt::{Answer, Solver};
use crate::term::{Sort, Substitution, Term, TermStore};

/// The work for one query: some tens of milliseconds.
const QUERY_WORK: u64 = 10_000_000;
/// So many continuations are put to the solver.
const MOST_WITNESSES: usize = 40;

pub struct Prover<'a> {
    pub terms: &'a mut TermStore,
    pub frame: &'a Frame,
    pub circuit: &'a Circuit,
    /// The circuit's atoms, at a step other than the first.
    pub atoms: &'a [Term],
    pub budget: &'a Budget,
}

/// The two ways to treat memories in the game.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// One input must do whatever they hold. This is quick, however many they are.
    Blind,
    /// The input may depend on them.
    Informed,
}

/// When a signal surely holds, and when it possibly does.
#[derive(Clone, Copy)]
struct Bounds {
    surely: Term,
    possibly: Term,
}

impl Bounds {
    fn exact(term: Term) -> Bounds {
        Bounds { surely: term, possibly: term }
    }

    fn not(self) -> Bounds {
        Bounds { surely: !self.possibly, possibly: !self.surely }
    }

    fn and(self, other: Bounds, terms: &mut TermStore) -> Bounds {
        let surely = terms.and(self.surely, other.surely);
        Bounds { surely, possibly: terms.and(self.possibly, other.possibly) }
    }

    fn or(self, other: Bounds, terms: &mut TermStore) -> Bounds {
        self.not().and(other.not(), terms).not()
    }
}

/// One step of a circuit, as terms.
#[derive(Default)]
struct Step {
    outputs: Map<usize, Bounds>,
    /// By memory: that its earlier entries make its output true, if they are kept.
    held: Map<usize, Term>,
}

impl Step {
    fn of(&self, signal: Signal) -> Bounds {
        let bounds = self.outputs[&signal.gate()];
        if signal.is_negated() { bounds.not() } else { bounds }
    }
}

impl Prover<'_> {
    /// Whether it can be shown that `demands` can always still be met. They are those of `formula`,
    /// whose atoms are those of the circuit that `numbers` lists.
    pub fn is_viable(
        &mut self,
        demands: &Demands,
        formula: &Timed,
        numbers: &[usize],
    ) -> Result<bool, Stop> {
        if !self.can_step(demands, Signal::TRUE)? {
            return Ok(false);
        }
        // Goals that are one step away can be reached in turn.
        let mut are_near = true;
        for options in &demands.goals {
            let mut is_near = false;
            for signal in options.iter().filter_map(|goal| goal.signal) {
                is_near = is_near || (are_near && self.can_step(demands, signal)?);
            }
            are_near &= is_near;
        }
        Ok(are_near
            || self.has_witness(demands, formula, numbers)?
            || self.synchronises(demands)?)
    }

    /// Whether all that is asked is that an observer come to a goal once, which it always can.
    fn synchronises(&mut self, demands: &Demands) -> Result<bool, Stop> {
        let ([options], [], false) =
            (&demands.goals[..], &demands.failures[..], demands.goals_recur)
        else {
            return Ok(false);
        };
        let signals = || options.iter().filter_map(|goal| goal.signal);
        let step = self.encode(signals(), &[], Strategy::Blind);
        let goal = self.terms.any(signals().map(|signal| step.of(signal).surely));
        let (_, latches) = cone(self.terms, &self.frame.latches, &[goal]);
        let mut observer = Observer { terms: self.terms, frame: self.frame, latches, goal };
        Ok(!observer.latches.is_empty() && observer.can_always_reach_goal(self.budget)?)
    }

    /// Whether from every state, some step does not fail and makes `wanted` true.
    fn can_step(&mut self, demands: &Demands, wanted: Signal) -> Result<bool, Stop> {
        for strategy in [Strategy::Blind, Strategy::Informed] {
            let (known, good) = self.game(demands, wanted, strategy);
            if self.has_input(known, good)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What is known of the state, and what the step has to achieve.
    fn game(&mut self, demands: &Demands, wanted: Signal, strategy: Strategy) -> (Term, Term) {
        let failures: Vec<Signal> =
            demands.failures.iter().flat_map(|&any| self.circuit.disjuncts(any)).collect();
        let step = self.encode(failures.iter().copied().chain([wanted]), &failures, strategy);
        let safe = failures.iter().map(|&failure| !step.of(failure).possibly);
        let good = self.terms.all(safe.chain([step.of(wanted).surely, self.frame.allowed]));
        let mut known = vec![self.frame.known];
        for failure in failures.iter().filter(|failure| !failure.is_negated()) {
            let Some(&is_overdue) = step.held.get(&failure.gate()) else { continue };
            for (&other, &is_held) in &step.held {
                if self.is_in_window(failure.gate(), other) {
                    known.push(self.terms.implies(is_overdue, is_held));
                }
            }
        }
        (self.terms.all(known), good)
    }

    /// A memory that is a failure is first true when its oldest entry is exactly of age. Says
    /// whether that entry then makes the `other` memory true.
    fn is_in_window(&self, failure: usize, other: usize) -> bool {
        let gates = self.circuit.gates();
        let (Gate::Memory(failure), Gate::Memory(other)) = (gates[failure], gates[other]) else {
            return false;
        };
        let Kind::Oldest { near: age } = failure.kind else { return false };
        let covers = match other.kind {
            Kind::Spans { near, far, from: None } => near <= age && age <= far,
            Kind::Youngest { far, origin: None } => far.is_none_or(|far| age <= far),
            _ => false,
        };
        covers
            && (other.keep, other.enter, other.scope)
                == (Signal::TRUE, failure.enter, failure.scope)
    }

    /// The `failures` were false at the last step.
    fn encode(
        &mut self,
        roots: impl Iterator<Item = Signal>,
        failures: &[Signal],
        strategy: Strategy,
    ) -> Step {
        let terms = &mut *self.terms;
        let free = |terms: &mut TermStore| match strategy {
            Strategy::Blind => Bounds { surely: Term::FALSE, possibly: Term::TRUE },
            Strategy::Informed => Bounds::exact(terms.variable(Sort::Bool)),
        };
        let mut step = Step::default();
        for position in self.circuit.cone(roots) {
            let output = match self.circuit.gates()[position] {
                Gate::True => Bounds::exact(Term::TRUE),
                Gate::Start => Bounds::exact(Term::FALSE),
                Gate::Atom(atom) => Bounds::exact(self.atoms[atom]),
                Gate::And(a, b) => step.of(a).and(step.of(b), terms),
                Gate::Pending(_) | Gate::Memory(Memory { kind: Kind::Deadlines(_), .. }) => {
                    Bounds { surely: Term::FALSE, possibly: Term::TRUE }
                }
                // There has been a step before this one.
                Gate::Memory(Memory {
                    kind: Kind::Oldest { near: 1 },
                    keep: Signal::TRUE,
                    enter: Signal::TRUE,
                    ..
                }) => Bounds::exact(Term::TRUE),
                Gate::Memory(Memory { kind, keep, enter, .. }) => {
                    // An entry that is young enough now was so at the last step.
                    let was_false =
                        failures.iter().any(|own| own.gate() == position && !own.is_negated());
                    let is_empty = was_false && matches!(kind, Kind::Youngest { .. });
                    let is_held = if is_empty { Bounds::exact(Term::FALSE) } else { free(terms) };
                    if strategy == Strategy::Informed {
                        step.held.insert(position, is_held.surely);
                    }
                    let counts_at_once = match kind {
                        Kind::Youngest { origin: None, .. } | Kind::Oldest { near: 0 } => {
                            Bounds::exact(Term::TRUE)
                        }
                        // This rests on the other memory's state, and on its operands now.
                        Kind::Youngest { .. }
                        | Kind::Inherited { .. }
                        | Kind::Spans { from: Some(_), .. } => {
                            Bounds { surely: Term::FALSE, possibly: Term::TRUE }
                        }
                        _ => Bounds::exact(Term::FALSE),
                    };
                    let by_new = step.of(enter).and(counts_at_once, terms);
                    step.of(keep).and(is_held, terms).or(by_new, terms)
                }
            };
            step.outputs.insert(position, output);
        }
        step
    }

    /// Whether for every state in which `known` holds, some input makes `good` true.
    fn has_input(&mut self, known: Term, good: Term) -> Result<bool, Stop> {
        let (inputs, state): (Vec<Term>, Vec<Term>) = self
            .terms
            .variables_of([good])
            .into_iter()
            .partition(|v| self.frame.inputs.contains(v));
        if state.is_empty() {
            return Ok(answer(self.terms, good, self.budget)? == Some(Answer::Sat));
        }
        let budget = self.budget;
        let winning =
            attempt(budget, QUERY_WORK, || interp::eliminate(self.terms, &inputs, good, budget))?;
        // Where that fails, as under a product, it may do to repeat the last input.
        let winning = winning.unwrap_or_else(|| {
            let mut repeat = Substitution::default();
            self.frame.previous.iter().for_each(|latch| repeat.bind(latch.next, latch.state));
            repeat.apply(self.terms, good)
        });
        let losing = self.terms.and(known, !winning);
        Ok(answer(self.terms, losing, budget)? == Some(Answer::Unsat))
    }

    fn has_witness(
        &mut self,
        demands: &Demands,
        formula: &Timed,
        numbers: &[usize],
    ) -> Result<bool, Stop> {
        let is_steady =
            demands.goals_recur || demands.goals.len() > 1 || !demands.failures.is_empty();
        let (_, good) = self.game(demands, Signal::TRUE, Strategy::Blind);
        let frame = self.frame;
        if !self.terms.variables_of([good]).iter().all(|variable| frame.inputs.contains(variable)) {
            return Ok(false);
        }
        let previous: Set<Term> = frame.previous.iter().map(|latch| latch.state).collect();
        let is_in_rows =
            |variable: &Term| frame.inputs.contains(variable) || previous.contains(variable);
        let atoms: Vec<Term> = numbers.iter().map(|&number| self.atoms[number]).collect();
        let is_free: Vec<bool> = atoms
            .iter()
            .map(|&atom| self.terms.variables_of([atom]).iter().all(is_in_rows))
            .collect();
        // To keep the search small, each goal of a lone list is tried by itself.
        let alternatives = match is_steady {
            true => vec![demands.goals.clone()],
            false => demands.goals[0].iter().map(|&goal| vec![vec![goal]]).collect(),
        };
        for goals in &alternatives {
            let search = Search { formula, is_free: &is_free, goals, is_steady };
            for phases in search.witnesses().take(MOST_WITNESSES) {
                let rows = self.rows(&phases, &atoms, good);
                if answer(self.terms, rows, self.budget)? == Some(Answer::Sat) {
                    return Ok(true);
                }
            }
            self.budget.poll()?;
        }
        Ok(false)
    }

    /// That there are rows for `phases`, after one row that leads to them. A long phase alternates
    /// two rows. Each row satisfies `good`, which is about one row alone.
    fn rows(&mut self, phases: &[Phase], atoms: &[Term], good: Term) -> Term {
        let frame = self.frame;
        let new_row = |terms: &mut TermStore| -> Map<Term, Term> {
            frame.inputs.iter().map(|&input| (input, terms.variable(terms.sort(input)))).collect()
        };
        let mut conditions = Vec::new();
        let mut require = |terms: &mut TermStore, from: &Map<_, _>, to: &Map<Term, Term>, holds| {
            let mut renaming = Substitution::default();
            to.iter().for_each(|(&input, &copy)| renaming.bind(input, copy));
            frame.previous.iter().for_each(|latch| renaming.bind(latch.state, from[&latch.next]));
            conditions.push(renaming.apply(terms, holds));
        };
        let mut last = new_row(self.terms);
        require(self.terms, &last, &last, good);
        for phase in phases {
            let literals = atoms.iter().zip(&phase.letter);
            let literals = literals.filter_map(|(atom, value)| Some(atom.negated_if(!(*value)?)));
            let holds = self.terms.all(literals.chain([good]));
            let row = new_row(self.terms);
            require(self.terms, &last, &row, holds);
            last = row;
            if phase.is_long {
                let other = new_row(self.terms);
                require(self.terms, &last, &other, holds);
                require(self.terms, &other, &last, holds);
                last = other;
            }
        }
        self.terms.all(conditions)
    }
}

/// Whether `formula` is satisfiable, if that is found soon.
pub fn answer(
    terms: &mut TermStore,
    formula: Term,
    budget: &Budget,
) -> Result<Option<Answer>, Stop> {
    attempt(budget, QUERY_WORK, || Solver::new().check(terms, &[formula], budget))
}
