//! The fair runs of a model, for a monitor to assume. Each variable's `now` is an input of the
//! system, so what is read in the model's scope later on needs no translation.

use super::Model;
use super::evaluate::Frame;
use crate::budget::{Budget, Stop};
use crate::ltl::{Formula, Node, Tableau, Unary};
use crate::problem::{Frames, Lowering};
use crate::source::Span;
use crate::system::{Constraint, System};
use crate::term::{Substitution, Term};

pub struct Runs {
    pub system: System,
    pub fairness: Vec<Term>,
    /// The terms that were asked for, at a step.
    pub expressions: Vec<Term>,
}

impl Model {
    /// The runs, with the truth of `atoms`, which may mention next values.
    pub fn runs(&self, atoms: &[Term]) -> Runs {
        self.try_runs(atoms, &Budget::unlimited()).expect("only a budget stops lowering")
    }

    fn try_runs(&self, atoms: &[Term], budget: &Budget) -> Result<Runs, Stop> {
        let problem = self.relations();
        let values = self.variables.iter().map(|variable| variable.now).collect();
        let mut lowering = Lowering::over(&problem, self.base.clone(), values, budget)?;
        let mut fairness = [&self.fairness[..], &lowering.expressions(&problem.fairness)?].concat();
        let at_a_step = |lowering: &mut Lowering, atoms: &[Term]| -> Vec<Term> {
            atoms.iter().map(|&atom| self.at_a_step(lowering, atom)).collect()
        };
        for assumed in &self.assumed {
            let atoms = at_a_step(&mut lowering, &assumed.atoms);
            let system = &mut lowering.lowered.system;
            let Tableau { truth, conditions } =
                assumed.formula.add_tableau(system, &atoms, assumed.span);
            let holds = system.terms.implies(system.first, truth);
            system.constraints.push(Constraint { holds, origin: assumed.span });
            fairness.extend(conditions);
        }
        let expressions = at_a_step(&mut lowering, atoms);
        let mut system = lowering.lowered.system;
        self.bound_latches(&mut system, &lowering.lowered.previous, budget)?;
        Ok(Runs { system, fairness, expressions })
    }

    /// An atom with next values is known on arrival at the next step, so its truth is foretold.
    fn at_a_step(&self, lowering: &mut Lowering, atom: Term) -> Term {
        let mentioned = self.base.terms.variables_of([atom]);
        let is_mentioned = |term: &Term| mentioned.binary_search(term).is_ok();
        if !self.variables.iter().any(|variable| is_mentioned(&variable.next)) {
            return atom;
        }
        let mut arrival = Substitution::default();
        for (position, variable) in self.variables.iter().enumerate() {
            arrival.bind(variable.next, variable.now);
            if is_mentioned(&variable.now) {
                arrival.bind(variable.now, lowering.previous(position));
            }
        }
        let system = &mut lowering.lowered.system;
        let arrived = arrival.apply(&mut system.terms, atom);
        let mut ahead = Formula::default();
        let atom = ahead.push(Node::Atom(0));
        ahead.push(Node::Unary(Unary::Next, atom));
        ahead.add_tableau(system, &[arrived], Span::default()).truth
    }

    /// Says that previous values are within their types. That is implied from the second step on,
    /// and spares the monitor finding it.
    fn bound_latches(
        &self,
        system: &mut System,
        previous: &[Option<Term>],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let mut build = self.build.clone();
        let mut frames = Frames::default();
        for (position, (variable, latch)) in self.variables.iter().zip(previous).enumerate() {
            frames.declare(latch.unwrap_or(variable.now), variable.next);
            if latch.is_some() && variable.domain.bounds().is_some() {
                let value = Frame::Now.of(position, &mut build);
                let is_typed = variable.domain.contains(&mut build, value);
                let holds = frames.term(&build.graph, &mut system.terms, is_typed, budget)?;
                system.constraints.push(Constraint { holds, origin: variable.span });
            }
        }
        Ok(())
    }
}
