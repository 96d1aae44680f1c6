//! Consecutive steps of a system, as terms.
//!
//! A latch at a later step *is* its next-state term at the step before, so constants fold through
//! time and the solver sees only the cone of each query.

use std::collections::BTreeSet;

use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::smt::{Answer, Solver};
use crate::system::{Latch, System, Trace};
use crate::term::{FunctionTables, Op, Substitution, Term, TermStore, Value};

/// Where step 0 lies in a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// It is the first step.
    Start,
    /// It is any step but the first, in any state.
    Later,
}

struct Step {
    substitution: Substitution,
    latches: Vec<Term>,
    inputs: Vec<Term>,
}

/// Step 0 uses the system's own variables; later steps get new inputs.
pub struct Unrolling {
    origin: Origin,
    steps: Vec<Step>,
    /// The pairs of steps that [`Self::check_simple_path`] has told to differ.
    pub told_apart: Vec<(usize, usize)>,
}

/// The nodes that `formulas` read in the solver's model, which leaves out the branches not taken.
fn taken_nodes(terms: &TermStore, solver: &mut Solver, formulas: &[Term]) -> Vec<Term> {
    let mut seen = BTreeSet::new();
    let mut pending = formulas.to_vec();
    while let Some(term) = pending.pop() {
        match (terms.op(term), terms.args(term)) {
            _ if !seen.insert(term.positive()) => {}
            (Op::Ite, &[condition, a, b]) => {
                pending.extend([condition, if solver.holds(terms, condition) { a } else { b }])
            }
            (_, args) => pending.extend(args),
        }
    }
    seen.into_iter().collect()
}

impl Unrolling {
    pub fn new(origin: Origin) -> Self {
        Unrolling { origin, steps: Vec::new(), told_apart: Vec::new() }
    }

    /// Steps that go on from a known `state`.
    pub fn starting_in(system: &mut System, state: &[Value]) -> Self {
        let System { terms, latches, .. } = system;
        let constant = |(latch, value): (&Latch, &Value)| {
            terms.constant(terms.sort(latch.state), value.clone())
        };
        let latches = latches.iter().zip(state).map(constant).collect();
        let mut run = Unrolling::new(Origin::Later);
        run.push_step(system, latches, system.inputs.clone());
        run
    }

    /// `term` as it is at `step`.
    pub fn at(&mut self, system: &mut System, step: usize, term: Term) -> Term {
        while self.steps.len() <= step {
            self.extend(system);
        }
        self.steps[step].substitution.apply(&mut system.terms, term)
    }

    /// The conjunction of `formulas` at `step`.
    pub fn all_at(&mut self, system: &mut System, step: usize, formulas: &[Term]) -> Term {
        let conjuncts: Vec<Term> =
            formulas.iter().map(|&formula| self.at(system, step, formula)).collect();
        system.terms.all(conjuncts)
    }

    /// The constraints at `step`. This is where the cost of building the step is charged.
    pub fn constraint_at(
        &mut self,
        system: &mut System,
        step: usize,
        budget: &Budget,
    ) -> Result<Term, Stop> {
        let constraint = system.constraint();
        let constraint = self.at(system, step, constraint);
        budget.spend(60 * self.step_size(step) as u64)?;
        Ok(constraint)
    }

    /// About how many terms were visited to build `step`.
    pub fn step_size(&self, step: usize) -> usize {
        8 + self.steps[step.saturating_sub(1)].substitution.size()
    }

    fn extend(&mut self, system: &mut System) {
        let System { terms, latches: memory, inputs, .. } = system;
        let (latches, inputs): (Vec<Term>, Vec<Term>) = match self.steps.last_mut() {
            None => (memory.iter().map(|latch| latch.state).collect(), inputs.clone()),
            Some(last) => (
                memory.iter().map(|latch| last.substitution.apply(terms, latch.next)).collect(),
                inputs.iter().map(|&input| terms.variable(terms.sort(input))).collect(),
            ),
        };
        self.push_step(system, latches, inputs);
    }

    fn push_step(&mut self, system: &System, latches: Vec<Term>, inputs: Vec<Term>) {
        let mut substitution = Substitution::default();
        substitution
            .bind(system.first, (self.steps.is_empty() && self.origin == Origin::Start).into());
        let variables = system.latches.iter().map(|latch| &latch.state).chain(&system.inputs);
        for (&variable, &image) in variables.zip(latches.iter().chain(&inputs)) {
            substitution.bind(variable, image);
        }
        self.steps.push(Step { substitution, latches, inputs });
    }

    /// The input variables of the first `length` steps, which must have been built.
    pub fn inputs(&self, length: usize) -> Vec<Term> {
        self.steps[..length].iter().flat_map(|step| step.inputs.iter().copied()).collect()
    }

    /// The values of the latches at `step`, in the solver's model.
    pub fn state(&mut self, system: &mut System, solver: &mut Solver, step: usize) -> Vec<Value> {
        self.at(system, step, Term::TRUE);
        self.steps[step].latches.iter().map(|&latch| solver.value(&system.terms, latch)).collect()
    }

    /// Fixes every choice of `step` as in the solver's model, and so the state after it. Steps
    /// are frozen in order.
    pub fn freeze(&mut self, system: &mut System, solver: &mut Solver, step: usize) {
        self.at(system, step + 1, Term::TRUE);
        self.steps.truncate(step + 2);
        let terms = &mut system.terms;
        let mut fix =
            |term: &mut Term| *term = terms.constant(terms.sort(*term), solver.value(terms, *term));
        let Step { substitution, latches, inputs } = &mut self.steps[step];
        *substitution = Substitution::default();
        latches.iter_mut().chain(inputs).for_each(&mut fix);
        let Some(Step { mut latches, inputs, .. }) = self.steps.pop() else { return };
        latches.iter_mut().for_each(fix);
        self.push_step(system, latches, inputs);
    }

    /// Gives the latches new variables at `step`, the last one so far, and returns each with the
    /// term that it stands for.
    pub fn name_state(&mut self, system: &mut System, step: usize) -> Vec<(Term, Term)> {
        self.at(system, step, Term::TRUE);
        let Step { latches: values, inputs, .. } = self.steps.remove(step);
        let terms = &mut system.terms;
        let variables: Vec<Term> =
            values.iter().map(|&value| terms.variable(terms.sort(value))).collect();
        self.push_step(system, variables.clone(), inputs);
        variables.into_iter().zip(values).collect()
    }

    /// The first `length` steps of the solver's model, in which `formulas` are what matters.
    pub fn trace(
        &mut self,
        system: &mut System,
        solver: &mut Solver,
        length: usize,
        formulas: &[Term],
    ) -> Trace {
        let initial = self.state(system, solver, 0);
        let terms = &system.terms;
        let mut nodes = terms.subterms(formulas.iter().copied());
        // What a function gives outside its domain is of no interest while it is called within it.
        if nodes.iter().any(|&node| matches!(terms.op(node), Op::Math(_))) {
            nodes = taken_nodes(terms, solver, formulas);
        }
        let mut values =
            |of: &[Term]| of.iter().map(|&term| solver.value(terms, term)).collect::<Vec<_>>();
        let steps = self.steps[..length].iter().map(|step| values(&step.inputs)).collect();
        let mut functions = FunctionTables::default();
        for term in nodes {
            if let Op::Apply(function) = terms.op(term) {
                functions.insert((function, values(terms.args(term))), values(&[term]).remove(0));
            }
        }
        // A model never rests on such a point, which can only lie in a branch not taken.
        functions.retain(|(_, point), _| !point.iter().any(Value::is_irrational));
        Trace { initial, steps, functions, segments: Vec::new() }
    }

    /// Checks `assumptions` over paths whose steps `0..=last` all differ in the latches at
    /// positions `compared` (de Moura, Rueß and Sorea, CAV 2003). Two steps are told to differ only
    /// once a model repeats them, and stay so in this solver.
    pub fn check_simple_path(
        &mut self,
        system: &mut System,
        solver: &mut Solver,
        (last, compared): (usize, &[usize]),
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<Answer, Stop> {
        self.at(system, last, Term::TRUE);
        let terms = &mut system.terms;
        while solver.check(terms, assumptions, budget)? == Answer::Sat {
            budget.spend(50 * (last * compared.len()) as u64)?;
            let mut seen: Map<Vec<Value>, usize> = Map::default();
            let repeat = self.steps[..=last].iter().enumerate().find_map(|(time, step)| {
                let state = compared.iter().map(|&latch| solver.value(terms, step.latches[latch]));
                seen.insert(state.collect(), time).map(|earlier| (earlier, time))
            });
            let Some((a, b)) = repeat else { return Ok(Answer::Sat) };
            self.told_apart.push((a, b));
            let a = &self.steps[a];
            let b = &self.steps[b];
            let same: Vec<Term> =
                compared.iter().map(|&i| terms.equal(a.latches[i], b.latches[i])).collect();
            let same = terms.all(same);
            solver.assert(terms, !same, budget)?;
        }
        Ok(Answer::Unsat)
    }
}

/// The positions of the latches that `roots` or the constraints depend on.
pub fn latches_in_cone(system: &System, roots: &[Term]) -> Vec<usize> {
    let in_cone = system.cone(roots.iter().copied());
    (0..system.latches.len())
        .filter(|&latch| in_cone[system.latches[latch].state.index()])
        .collect()
}
