//! From an assumption and requirements to a direct program.
//!
//! An atom that mentions next values becomes one about the step that has arrived, under `X`.

use super::{Assumption, Requirement};
use crate::collections::{Map, Set};
use crate::ltl::{Core, Part, Timed};
use crate::rv::direct::{Computed, Mode, Output, Program, Unsupported};
use crate::system::Latch;
use crate::term::{Op, Substitution, Term, TermStore};

pub struct Compiler {
    pub program: Program,
    /// The streams of a Lustre node that are not its inputs.
    pub computed: Vec<Computed>,
    next_values: Set<Term>,
    /// For terms about one step, and for terms about the transition into it.
    at_step: Substitution,
    into_step: Substitution,
}

impl Compiler {
    /// Formulas that the assumption assumes, and its fairness, are left out.
    pub fn new(assumption: &Assumption, mode: Mode) -> Compiler {
        let mut model = assumption.model.clone();
        model.assumed.clear();
        let mut system = model.runs(&[]).system;
        let mut at_step = Substitution::default();
        assumption.computed.iter().for_each(|own| at_step.bind(own.variable, own.value));
        system.inputs.retain(|&input| at_step.image(input).is_none());
        for constraint in &mut system.constraints {
            constraint.holds = at_step.apply(&mut system.terms, constraint.holds);
        }
        let mut into_step = Substitution::default();
        let stored: Map<Term, Term> =
            system.latches.iter().map(|latch| (latch.next, latch.state)).collect();
        for variable in &model.variables {
            let next = at_step.apply(&mut system.terms, variable.now);
            let state = stored.get(&next).copied().unwrap_or_else(|| {
                let state = system.terms.variable(system.terms.sort(next));
                system.latches.push(Latch { state, next });
                state
            });
            into_step.bind(variable.now, state);
            into_step.bind(variable.next, next);
        }
        Compiler {
            program: Program::new(system, mode),
            computed: assumption.computed.clone(),
            next_values: model.variables.iter().map(|variable| variable.next).collect(),
            at_step,
            into_step,
        }
    }

    pub fn add(&mut self, requirement: &Requirement) -> Result<Output, Unsupported> {
        let mut atoms = Vec::new();
        let formula = requirement
            .formula
            .with_atoms(|into, atom| self.split(requirement.atoms[atom], into, &mut atoms));
        self.program.add(formula, &atoms)
    }

    /// Adds `root` to a formula. What it says of the present stays apart from what it says of the
    /// next step, so that it is judged at once.
    fn split(&mut self, root: Term, into: &mut Timed, atoms: &mut Vec<Term>) -> Part {
        let terms = &mut self.program.system.terms;
        let nodes = terms.subterms([root]);
        let mut looks_ahead: Set<Term> = Set::default();
        for &node in &nodes {
            let is_above = terms.args(node).iter().any(|arg| looks_ahead.contains(&arg.positive()));
            looks_ahead.extend((is_above || self.next_values.contains(&node)).then_some(node));
        }
        let mut parts: Map<Term, Part> = Map::default();
        let mut part_of =
            |terms: &mut TermStore, into: &mut Timed, parts: &Map<Term, Part>, term: Term| {
                if let Some(part) = parts.get(&term.positive()) {
                    part.negated_if(term.is_negated())
                } else if looks_ahead.contains(&term.positive()) {
                    let arrived = atom(self.into_step.apply(terms, term), into, atoms);
                    into.add(Core::Next(1, arrived))
                } else {
                    atom(self.at_step.apply(terms, term), into, atoms)
                }
            };
        for node in nodes {
            if terms.op(node) == Op::And && looks_ahead.contains(&node) {
                let args = terms.args(node).to_vec();
                let conjuncts: Vec<Part> =
                    args.iter().map(|&arg| part_of(terms, into, &parts, arg)).collect();
                let all = conjuncts.into_iter().reduce(|a, b| into.add(Core::And(a, b)));
                parts.extend(all.map(|all| (node, all)));
            }
        }
        part_of(terms, into, &parts, root)
    }
}

fn atom(term: Term, into: &mut Timed, atoms: &mut Vec<Term>) -> Part {
    let positive = term.positive();
    if positive == Term::TRUE {
        return Part::TRUE.negated_if(term.is_negated());
    }
    let number = atoms.iter().position(|&known| known == positive).unwrap_or_else(|| {
        atoms.push(positive);
        atoms.len() - 1
    });
    into.add(Core::Atom(number)).negated_if(term.is_negated())
}
