//! Monitors that evaluate what is observed, and count their windows.
//!
//! `data` gives the atoms their values. `future` and `obligations` turn a formula, and its negation,
//! into signals of a `circuit` that say when each has failed, and `machine` runs that. Such a
//! verdict is always right, but it could come later than that of the automata, which see a failure
//! that is merely certain to come. `earliest` and `gaps` prove for a formula that it does not.

mod circuit;
mod data;
mod earliest;
mod future;
mod gaps;
mod machine;
mod obligations;
mod run;
mod synchronise;
#[cfg(test)]
mod tests;
mod witness;

pub use circuit::{Circuit, Gate, Kind, Memory, Scope, Signal, most_spans};
pub use data::cone;
pub use future::Unsupported;
pub use machine::{Time, Truth};
pub use run::{Computed, Run};

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::ltl::Timed;
use crate::system::{Latch, System};
use crate::term::{Op, Substitution, Term};
use earliest::Prover;
use future::Futures;
use obligations::Demands;

/// Time stamps are rounded to so many parts of their unit.
pub const TICKS_PER_UNIT: i64 = 1_000_000_000;

/// A system's inputs, memory and constraints, sorted by what they mean to a monitor.
pub struct Frame {
    pub inputs: Set<Term>,
    /// At a step other than the first.
    latches: Vec<Latch>,
    /// The latches that hold the last value of an input.
    previous: Vec<Latch>,
    /// The constraints on a single input, which some value is taken to satisfy.
    pub types: Vec<Term>,
    /// The other constraints.
    pub rules: Vec<Term>,
    /// What holds of the latches after any step.
    known: Term,
    /// All constraints, at a step other than the first.
    allowed: Term,
}

impl Frame {
    fn new(system: &mut System, later: &mut Substitution) -> Frame {
        let System { terms, first, latches, constraints, .. } = system;
        let inputs: Set<Term> = system.inputs.iter().copied().collect();
        let previous: Vec<Latch> =
            latches.iter().copied().filter(|l| inputs.contains(&l.next)).collect();
        let remembered: Set<Term> = previous.iter().map(|latch| latch.next).collect();
        let mut backwards = Substitution::default();
        previous.iter().for_each(|latch| backwards.bind(latch.next, latch.state));
        let (mut types, mut rules, mut known) = (Vec::new(), Vec::new(), Vec::new());
        for holds in
            constraints.iter().map(|constraint| constraint.holds).filter(|&t| t != Term::TRUE)
        {
            let variables = terms.variables_of([holds]);
            match variables[..] {
                [only] if inputs.contains(&only) => types.push(holds),
                // A latch is arbitrary at the first step, so this only repeats the type of a value.
                [only] if only != *first => known.push(holds),
                _ => rules.push(holds),
            }
            if variables.iter().all(|variable| remembered.contains(variable)) {
                known.push(backwards.apply(terms, holds));
            }
        }
        let allowed = terms.all(types.iter().chain(&rules).copied());
        let allowed = later.apply(terms, allowed);
        let known = terms.all(known);
        let at_later_step =
            |latch: &Latch| Latch { next: later.apply(terms, latch.next), ..*latch };
        let latches = latches.iter().map(at_later_step).collect();
        Frame { inputs, latches, previous, types, rules, known, allowed }
    }
}

/// What a program is to tell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Every step that shows a violation, in the place of a verdict that lasts.
    pub counts_all: bool,
    /// Whether windows are measured by time stamps.
    pub has_clock: bool,
}

/// How the verdicts on fully observed steps are known to compare with those of the automata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promptness {
    Same,
    /// The same, except that `true` is never given.
    NeverTrue,
    MayBeLate,
}

/// One formula of a program.
#[derive(Clone)]
pub struct Output {
    pub fails: Signal,
    /// Its negation fails.
    pub succeeds: Signal,
    formula: Timed,
    /// By atom of the formula: its number in the program.
    numbers: Vec<usize>,
    refuting: Demands,
    confirming: Option<Demands>,
}

/// Straight-line steps for any number of formulas about one system.
pub struct Program {
    pub system: System,
    pub frame: Frame,
    pub mode: Mode,
    pub circuit: Circuit,
    pub atoms: Vec<Term>,
    numbers: Map<Term, usize>,
    /// Makes a term one about a step other than the first.
    later: Substitution,
}

impl Program {
    pub fn new(mut system: System, mode: Mode) -> Program {
        let mut later = Substitution::default();
        later.bind(system.first, Term::FALSE);
        let frame = Frame::new(&mut system, &mut later);
        let circuit = Circuit::new(mode.has_clock);
        Program { system, frame, mode, circuit, atoms: Vec::new(), numbers: Map::default(), later }
    }

    /// Adds a formula, whose atoms are these terms of the system.
    pub fn add(&mut self, formula: Timed, atoms: &[Term]) -> Result<Output, Unsupported> {
        let (nodes, _) = cone(
            &self.system.terms,
            &self.system.latches,
            &[atoms, &self.frame.rules, &self.frame.types].concat(),
        );
        if nodes.iter().any(|&node| matches!(self.system.terms.op(node), Op::Apply(_))) {
            return Err("it depends on a free constant, or on a function that cannot be evaluated");
        }
        let mut numbers = Vec::new();
        let mut signals = Vec::new();
        for &atom in atoms {
            debug_assert!(!atom.is_negated());
            let number = *self.numbers.entry(atom).or_insert_with(|| {
                self.atoms.push(atom);
                self.atoms.len() - 1
            });
            numbers.push(number);
            signals.push(self.circuit.add(Gate::Atom(number)));
        }
        let counts_all = self.mode.counts_all;
        let mut futures = Futures::new(&mut self.circuit);
        let [whole, negation] = futures.convert(&formula, &signals);
        let refuting = obligations::translate(&mut futures, whole?, counts_all)?;
        let confirming = negation.ok().filter(|_| !counts_all);
        let confirming =
            confirming.and_then(|id| obligations::translate(&mut futures, id, false).ok());
        let [fails, succeeds] = [Some(&refuting), confirming.as_ref()].map(|demands| {
            let failures = demands.into_iter().flat_map(|demands| &demands.failures);
            failures.fold(Signal::FALSE, |any, &failure| self.circuit.or(any, failure))
        });
        Ok(Output { fails, succeeds, formula, numbers, refuting, confirming })
    }

    pub fn promptness(&mut self, output: &Output, budget: &Budget) -> Result<Promptness, Stop> {
        let Program { system, frame, circuit, later, .. } = self;
        let Output { formula, numbers, refuting, .. } = output;
        let atoms: Vec<Term> =
            self.atoms.iter().map(|&a| later.apply(&mut system.terms, a)).collect();
        let mut prover = Prover { terms: &mut system.terms, frame, circuit, atoms: &atoms, budget };
        let Some(confirming) = output.confirming.as_ref().filter(|_| !circuit.has_clock) else {
            return Ok(Promptness::MayBeLate);
        };
        Ok(if !prover.is_viable(refuting, formula, numbers)? {
            Promptness::MayBeLate
        } else if prover.is_viable(confirming, formula, numbers)? {
            Promptness::Same
        } else if output.succeeds == Signal::FALSE {
            Promptness::NeverTrue
        } else {
            Promptness::MayBeLate
        })
    }

    /// The atoms of `output` that make its verdicts doubtful when they are not known.
    pub fn fragile_atoms(&mut self, output: &Output, budget: &Budget) -> Result<Vec<usize>, Stop> {
        let terms = &mut self.system.terms;
        let atoms: Vec<Term> = output.numbers.iter().map(|&number| self.atoms[number]).collect();
        let harmless = gaps::harmless_inputs(terms, &self.frame, &output.formula, &atoms, budget)?;
        let is_fragile = |&number: &usize| {
            terms.variables_of([self.atoms[number]]).iter().any(|v| !harmless.contains(v))
        };
        Ok(output.numbers.iter().copied().filter(is_fragile).collect())
    }

    /// The inputs that `output` depends on at some step.
    pub fn inputs_of(&self, output: &Output) -> Vec<Term> {
        let atoms: Vec<Term> = output.numbers.iter().map(|&number| self.atoms[number]).collect();
        let (mut nodes, _) = cone(&self.system.terms, &self.system.latches, &atoms);
        nodes.retain(|node| self.frame.inputs.contains(node));
        nodes
    }
}
