//! CTL and distances on finite problems, by fixpoints of decision diagrams (Burch, Clarke, McMillan,
//! Dill and Hwang, LICS 1990).
//!
//! `evaluate` finds the answer. `justify` turns the fixpoints behind it into evidence, which
//! `recheck` has the solver confirm against the graph of states in terms. `explain` gives the run
//! that shows why a formula fails.
//!
//! Invariant: every set that a node is given lies within the reachable states.

mod bits;
mod evaluate;
mod explain;
mod explore;
mod justify;
mod recheck;

pub use explain::Counterexample;
pub use explore::{Census, Deadlock};

use crate::budget::{Budget, Stop};
use crate::mc::live::Undecided;
use crate::problem::ctl::{self, Answer, Evidence, Question};
use crate::problem::symbolic::{Finite, Machine, Phase, ranges};
use crate::problem::{Branching, Kripke, Problem};
use crate::term::{Sort, Term};
use evaluate::Fixpoints;
use recheck::Recheck;

const INFINITE: Stop =
    Stop::Incomplete("on an infinite model, only the CTL that has an equivalent in LTL is checked");

/// An answer whose evidence has been rechecked.
pub struct Decision {
    pub evidence: Evidence,
    /// The evidence's terms, which the checker's graph of states owns.
    pub table: Vec<Term>,
    /// It is still to be replayed.
    pub counterexample: Option<Counterexample>,
}

/// Answers questions about one problem. What it has found is kept, also if it is stopped.
pub struct Checker<'a> {
    pub kripke: Kripke,
    questions: Vec<Asked<'a>>,
    /// The first step of a run only picks an initial state. The later ones are those of the graph,
    /// and watch the fairness conditions and then every atom.
    phases: [Phase; 2],
    ranges: ranges::Ranges,
    fixpoints: Option<Fixpoints>,
    /// The size of the store of terms when the machine got its copy.
    common_terms: usize,
    recheck: Recheck,
}

struct Asked<'a> {
    branching: &'a Branching,
    /// The position of its first atom among the watched terms.
    first_atom: usize,
    /// Evidence that has not been rechecked yet.
    found: Option<Decision>,
}

impl<'a> Checker<'a> {
    pub fn new(
        problem: &Problem,
        questions: &[&'a Branching],
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut kripke = Kripke::new(problem, budget)?;
        let mut watched = kripke.fairness.clone();
        let mut asked = Vec::new();
        for &branching in questions {
            asked.push(Asked { branching, first_atom: watched.len(), found: None });
            watched.extend(kripke.terms(problem, &branching.atoms, budget)?);
        }
        let Kripke { system, initially, of_states, of_steps, .. } = &kripke;
        let integers = system.variables().filter(|&own| system.terms.sort(own) == Sort::Int);
        let (latches, inputs): (Vec<Term>, Vec<Term>) =
            integers.partition(|own| !system.inputs.contains(own));
        let mut ranges = ranges::stated(&system.terms, latches.into_iter(), of_states);
        ranges.extend(ranges::stated(&system.terms, inputs.into_iter(), of_steps));
        let is_finite = |own: Term| match ranges.get(&own) {
            Some(range) => range.finite().is_some(),
            None => matches!(system.terms.sort(own), Sort::Bool | Sort::BitVec(_)),
        };
        if !system.variables().all(is_finite) {
            return Err(INFINITE);
        }
        let phases = [
            Phase {
                constraints: [&of_states[..], initially].concat(),
                nexts: system.latches.iter().map(|latch| latch.state).collect(),
                watched: Vec::new(),
            },
            Phase {
                constraints: of_steps.clone(),
                nexts: system.latches.iter().map(|latch| latch.next).collect(),
                watched,
            },
        ];
        let recheck = Recheck::new(&mut kripke, &ranges);
        Ok(Checker {
            kripke,
            questions: asked,
            phases,
            ranges,
            fixpoints: None,
            common_terms: 0,
            recheck,
        })
    }

    /// The fixpoints, whose machine is built when it is first needed.
    fn prepare(&mut self, budget: &Budget) -> Result<&mut Fixpoints, Stop> {
        if self.fixpoints.is_none() {
            self.common_terms = self.kripke.system.terms.len();
            let finite =
                Finite::new(&self.kripke.system, self.phases.clone(), &self.ranges, budget)?;
            let machine = Machine::for_checking(finite, budget)?;
            self.fixpoints = Some(Fixpoints::new(machine, self.kripke.fairness.len(), budget)?);
        }
        Ok(self.fixpoints.as_mut().expect("they have been made"))
    }

    /// Whether some initial state is fair. If none is, every formula holds.
    pub fn has_fair_run(&mut self, budget: &Budget) -> Result<bool, Stop> {
        let never = Question::Holds(ctl::FALSE);
        Ok(self.prepare(budget)?.answer(&ctl::Formula::default(), 0, never, budget)?
            == Answer::Fails)
    }

    /// Whether the diagrams say that the formula at this position fails. That is not rechecked.
    pub fn seems_to_fail(&mut self, position: usize, budget: &Budget) -> Result<bool, Stop> {
        let Asked { branching: Branching { formula, question, .. }, first_atom, .. } =
            self.questions[position];
        Ok(self.prepare(budget)?.answer(formula, first_atom, *question, budget)? == Answer::Fails)
    }

    /// Answers the question at this position.
    pub fn decide(&mut self, position: usize, budget: &Budget) -> Result<Decision, Undecided> {
        self.prepare(budget)?;
        let fixpoints = self.fixpoints.as_mut().expect("they are prepared");
        let Asked { branching, first_atom, found } = &mut self.questions[position];
        let Branching { formula, question, .. } = branching;
        if found.is_none() {
            let answer = fixpoints.answer(formula, *first_atom, *question, budget)?;
            let mut valuation = fixpoints.valuation(formula.clone(), *first_atom, budget)?;
            let requirements = valuation.formula.requirements(*question, answer);
            let requirements =
                requirements.ok_or(Stop::Incomplete("the distance exceeds 100,000 steps"))?;
            let (evidence, table) =
                valuation.justify(answer, &requirements, &mut self.kripke, budget)?;
            let counterexample = match answer {
                Answer::Fails => Some(valuation.explain(
                    requirements[0].node,
                    &mut self.kripke,
                    &self.phases,
                    budget,
                )?),
                _ => None,
            };
            *found = Some(Decision { evidence, table, counterexample });
        }
        let decision = found.as_ref().expect("it has been found");
        let atoms = &self.phases[1].watched[*first_atom..];
        self.recheck.confirm(&mut self.kripke, branching, atoms, decision, budget)?;
        Ok(found.take().expect("it has been found"))
    }
}
