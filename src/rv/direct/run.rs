//! A direct program on one trace: each step evaluates the atoms, and then the circuit.

use super::data::Data;
use super::machine::{Machine, Time, Truth};
use super::{Output, Program, TICKS_PER_UNIT};
use crate::rv::{Reset, Verdict};
use crate::term::{Term, Value};

/// A variable that a trace may give, although the system computes it.
#[derive(Clone, Copy)]
pub struct Computed {
    pub variable: Term,
    pub value: Term,
}

/// A program on one trace.
pub struct Run {
    data: Data,
    machine: Machine,
    computed: Vec<Computed>,
    /// The atoms that an output reads.
    used: Vec<usize>,
    /// By number, at the last step.
    pub atoms: Vec<Truth>,
    has_begun: bool,
}

impl Run {
    pub fn new(program: &Program, outputs: &[&Output], computed: Vec<Computed>) -> Run {
        let signals = || outputs.iter().flat_map(|output| [output.fails, output.succeeds]);
        let mut used: Vec<usize> =
            outputs.iter().flat_map(|output| output.numbers.clone()).collect();
        used.sort_unstable();
        used.dedup();
        let mut roots: Vec<Term> = used.iter().map(|&number| program.atoms[number]).collect();
        roots.extend(program.frame.types.iter().chain(&program.frame.rules));
        roots.extend(computed.iter().map(|computed| computed.value));
        let unit = if program.mode.has_clock { TICKS_PER_UNIT } else { 1 };
        Run {
            data: Data::new(&program.system, &roots),
            machine: Machine::new(&program.circuit, signals(), unit.into()),
            computed,
            used,
            atoms: vec![Truth::UNKNOWN; program.atoms.len()],
            has_begun: false,
        }
    }

    /// The work of a step.
    pub fn size(&self) -> u64 {
        self.data.size() + self.machine.size()
    }

    /// Takes a step, and says whether the system allows it.
    pub fn step<'a>(
        &mut self,
        program: &Program,
        observed: impl Fn(Term) -> Option<&'a Value>,
        time: Option<Time>,
        reset: Reset,
    ) -> Truth {
        let terms = &program.system.terms;
        let reset = if std::mem::replace(&mut self.has_begun, true) { reset } else { Reset::Hard };
        self.data.begin(terms, reset == Reset::Hard, &observed);
        for &number in &self.used {
            self.atoms[number] = self.data.truth(terms, program.atoms[number]);
        }
        let mut is_allowed = Truth::from(true);
        for &holds in &program.frame.types {
            is_allowed = is_allowed.and(self.data.truth(terms, holds).possibly.into());
        }
        for &holds in &program.frame.rules {
            is_allowed = is_allowed.and(self.data.truth(terms, holds));
        }
        for computed in &self.computed {
            if let Some(given) = observed(computed.variable) {
                let own = self.data.value(terms, computed.value);
                is_allowed =
                    is_allowed.and(own.map_or(Truth::UNKNOWN, |own| (own == *given).into()));
            }
        }
        self.data.end(terms);
        self.machine.step(&self.atoms, time, reset);
        is_allowed
    }

    /// Whether equal observations give equal atoms, and are allowed alike, at any step.
    pub fn is_memoryless(&self) -> bool {
        self.data.is_memoryless()
    }

    /// Takes a step that observes the same as an earlier one, which gave these `atoms`.
    #[inline]
    pub fn repeat(&mut self, atoms: &[Truth], time: Option<Time>, reset: Reset) {
        debug_assert!(self.has_begun && self.is_memoryless());
        self.atoms.copy_from_slice(atoms);
        self.machine.step(atoms, time, reset);
    }

    /// Whether the last step gave every atom a value.
    #[inline]
    pub fn knows_all_atoms(&self) -> bool {
        self.used.iter().all(|&number| self.atoms[number].is_known())
    }

    /// What the last step shows of `output`. A verdict stands until the next reset.
    #[inline]
    pub fn verdict(&self, output: &Output) -> Verdict {
        if self.machine.value(output.fails).surely {
            Verdict::False
        } else if self.machine.value(output.succeeds).surely {
            Verdict::True
        } else {
            Verdict::Unknown
        }
    }
}
