//! Checks the specifications of an SMV model, and replays what refutes them on its constraints.

use std::time::Instant;

use super::liveness::argument;
use super::shape::Shape;
use super::{
    Argument, CheckOptions, Execution, Finding, NodeTrace, Property, Stream, Value, Verdict,
};
use crate::budget::{Budget, Stop};
use crate::lustre::{CheckKind, Role};
use crate::mc::live::{self, Closure, Evidence, Undecided};
use crate::mc::{self, Event};
use crate::problem::{Claim, Goal, Lowered, Lowering, Problem, Run, Temporal};
use crate::smv::{Domain, Model, Specification};
use crate::system::{System, Trace};
use crate::term::{self, Term, TermStore};

const MAIN: &str = "main";

struct Checker<'a> {
    model: &'a Model,
    problem: &'a Problem,
    options: mc::Options,
    observer: &'a mut dyn FnMut(Finding),
    started: Instant,
    /// One for each specification that is checked.
    properties: Vec<Property>,
}

/// Checks `specifications` of `model`, tells `observer` of each finding at once, and returns the
/// properties in the same order.
pub fn check(
    model: &Model,
    specifications: &[Specification],
    options: &CheckOptions,
    budget: &Budget,
    observer: &mut dyn FnMut(Finding),
) -> Vec<Property> {
    let problem = &model.problem(specifications);
    let properties = problem.goals.iter().map(|goal| property(model, goal)).collect();
    let (options, started) = (options.for_engines(), Instant::now());
    let mut checker = Checker { model, problem, options, observer, started, properties };
    let (mut invariants, mut temporal) = (Vec::new(), Vec::new());
    for (position, goal) in problem.goals.iter().enumerate() {
        match &goal.claim {
            Claim::Invariant(_) | Claim::Reachable(_) => invariants.push(position),
            Claim::Temporal(formula) => temporal.push((position, formula.clone())),
            Claim::Branching(tree) => {
                temporal.extend(tree.as_linear().map(|formula| (position, formula)))
            }
            Claim::Unchecked(_) => {}
        }
    }
    if !invariants.is_empty() {
        _ = checker.check_invariants(&invariants, &budget.share(1 + temporal.len()));
    }
    // Those that ran out of their share get another turn with what the others did not use.
    loop {
        let count = temporal.len();
        for (&(position, ref formula), left) in temporal.iter().zip((1..=count).rev()) {
            let mut property = checker.properties[position].clone();
            let verdict = checker
                .decide(position, formula, &mut property, &budget.share(left))
                .unwrap_or_else(Verdict::Unknown);
            checker.settle(position, Property { verdict, ..property });
        }
        temporal
            .retain(|entry| checker.properties[entry.0].verdict == Verdict::Unknown(Stop::Timeout));
        if temporal.len() == count || budget.poll().is_err() {
            break;
        }
    }
    checker.finish(budget)
}

fn property(model: &Model, goal: &Goal) -> Property {
    let Goal { name, instance, claim, span, .. } = goal;
    let (kind, stop) = match claim {
        _ if goal.is_range_check => (CheckKind::Type, Stop::Timeout),
        Claim::Branching(_) => (CheckKind::Liveness, Stop::Incomplete("this CTL is not checked")),
        Claim::Invariant(_) | Claim::Reachable(_) => (CheckKind::Invariant, Stop::Timeout),
        Claim::Temporal(_) => (CheckKind::Liveness, Stop::Timeout),
        Claim::Unchecked(reason) => (CheckKind::Liveness, Stop::Incomplete(reason)),
    };
    let property =
        Property::undecided(name.clone(), kind, model.sources.position(*span), MAIN.to_owned());
    Property { instance: instance.clone(), verdict: Verdict::Unknown(stop), ..property }
}

impl Checker<'_> {
    fn settle(&mut self, position: usize, property: Property) {
        self.properties[position] = Property { time: self.started.elapsed(), ..property };
        if !matches!(self.properties[position].verdict, Verdict::Unknown(_)) {
            (self.observer)(Finding::Decided(&self.properties[position]));
        }
    }

    fn finish(self, budget: &Budget) -> Vec<Property> {
        let is_proved = |p: &Property| p.kind == CheckKind::Liveness && p.verdict == Verdict::Valid;
        if self.properties.iter().any(is_proved)
            && let Ok(mut lowering) = Lowering::new(self.problem, budget)
            && let Ok(fairness) = lowering.expressions(&self.problem.fairness)
            && live::has_no_fair_run(&lowering.lowered.system, &fairness, &self.options, budget)
        {
            (self.observer)(Finding::NoFairRun { node: MAIN });
        }
        for property in self.properties.iter().filter(|p| matches!(p.verdict, Verdict::Unknown(_)))
        {
            (self.observer)(Finding::Decided(property));
        }
        self.properties
    }

    fn check_invariants(&mut self, positions: &[usize], budget: &Budget) -> Result<(), Stop> {
        let problem = self.problem;
        let mut lowering = Lowering::new(problem, budget)?;
        positions.iter().try_for_each(|&at| lowering.add_property(&problem.goals[at].claim))?;
        let lowered = lowering.lowered;
        mc::check(&lowered.system, &self.options.clone(), budget, &mut |event| match event {
            Event::NoRun { steps } => (self.observer)(Finding::NoRun { node: MAIN, steps }),
            Event::Decided(at, outcome) => {
                let position = positions[at];
                let mut property = self.properties[position].clone();
                let verdict = match outcome.verdict {
                    mc::Verdict::Valid => Verdict::Valid,
                    mc::Verdict::Unknown(stop) => Verdict::Unknown(stop),
                    mc::Verdict::InternalError(cause) => Verdict::InternalError(cause),
                    mc::Verdict::Falsified(trace) => {
                        self.refute(&lowered, &trace, &mut property, |run| {
                            problem.ending_fault(run, &problem.goals[position].claim, budget)
                        })
                    }
                };
                let (engine, depth) = (outcome.engine, outcome.depth);
                self.settle(position, Property { verdict, engine, depth, ..property });
            }
        });
        Ok(())
    }

    fn decide(
        &self,
        position: usize,
        goal: &Temporal,
        property: &mut Property,
        budget: &Budget,
    ) -> Result<Verdict, Stop> {
        let problem = self.problem;
        let whole = problem.under_assumptions(goal);
        let mut lowering = Lowering::new(problem, budget)?;
        let atoms = lowering.expressions(&whole.atoms)?;
        let fairness = lowering.expressions(&problem.fairness)?;
        let lowered = lowering.lowered;
        let mut product = lowered.system.clone();
        let violations =
            whole.formula.add_violations(&mut product, &atoms, problem.goals[position].span);
        let conditions = [&fairness[..], &violations.conditions].concat();
        let observed = [atoms, fairness].concat();
        let mut decision =
            match live::check(&product, &conditions, &observed, &self.options, budget) {
                Ok(decision) => decision,
                Err(Undecided::Stopped(stop)) => return Err(stop),
                Err(Undecided::InternalError(cause)) => return Ok(Verdict::InternalError(cause)),
            };
        let verdict = match &decision.evidence {
            Evidence::Lasso { trace, loop_start } => {
                let trace = without_tableau(trace, &lowered.system);
                let closure = live::close(&lowered.system, &observed, trace, *loop_start, budget);
                let Some(Closure { trace, loop_start, .. }) =
                    closure.filter(|own| own.repeats(&lowered.system, &lowered.values))
                else {
                    return Err(Stop::Incomplete("only the property's cone has a loop"));
                };
                property.argument = Some(Argument::lasso(loop_start, Vec::new()));
                self.refute(&lowered, &trace, property, |run| {
                    problem.lasso_fault(run, loop_start, goal, budget)
                })
            }
            Evidence::Recurrence { stem, .. } => {
                let stem = without_tableau(stem, &lowered.system);
                self.refute(&lowered, &stem, property, |run| problem.run_fault(run, None, budget))
            }
            _ => Verdict::Valid,
        };
        let name = |_: &TermStore, term: Term| {
            let name = |at: usize| problem.graph.variables[at].name.clone();
            let now = lowered.values.iter().position(|&own| own == term).map(name);
            let before = lowered.previous.iter().position(|&own| own == Some(term)).map(name);
            now.or(before.map(|name| format!("pre {name}")))
                .unwrap_or(format!("tableau_{}", term.index()))
        };
        property.engine = Some(decision.engine);
        let first = lowered.system.first;
        property.argument.get_or_insert_with(|| argument(&mut decision, first, &name, budget));
        Ok(verdict)
    }

    /// Gives `property` its counterexample, unless `fault_of` finds one in it.
    fn refute(
        &self,
        lowered: &Lowered,
        trace: &Trace,
        property: &mut Property,
        fault_of: impl FnOnce(&Run) -> Result<Option<&'static str>, Stop>,
    ) -> Verdict {
        let Some(run) = lowered.run(self.problem, trace) else {
            return Verdict::InternalError("the counterexample breaks a constraint".into());
        };
        match fault_of(&run) {
            Ok(None) => {}
            Ok(Some(fault)) => {
                return Verdict::InternalError(format!("on the model, the counterexample {fault}"));
            }
            Err(stop) => return Verdict::Unknown(stop),
        }
        property.depth = run.states.len();
        property.trace = Some(self.execution(&run.states));
        Verdict::Falsifiable
    }

    fn execution(&self, states: &[Vec<term::Value>]) -> Execution {
        let streams = self.model.variables.iter().enumerate().map(|(position, variable)| Stream {
            name: variable.name.clone(),
            role: if variable.is_input { Role::Input } else { Role::Local },
            type_name: variable.domain.to_string(),
            shape: shape(&variable.domain),
            values: states
                .iter()
                .map(|state| Some(shown(&variable.domain, &state[position])))
                .collect(),
        });
        let (node, (instance, functions, choices, abstracted)) =
            (MAIN.to_owned(), Default::default());
        let main = NodeTrace {
            node: node.clone(),
            instance,
            is_abstract: false,
            is_function: false,
            calls: Vec::new(),
            caller: None,
            streams: streams.collect(),
        };
        Execution { steps: states.len(), nodes: vec![main], functions, choices, node, abstracted }
    }
}

/// A trace of a product of `system`, without what the product has added.
fn without_tableau(trace: &Trace, system: &System) -> Trace {
    let mut trace = trace.clone();
    trace.initial.truncate(system.latches.len());
    trace.steps.iter_mut().for_each(|step| step.truncate(system.inputs.len()));
    trace
}

fn shape(domain: &Domain) -> Shape {
    match domain {
        Domain::Boolean => Shape::Bool,
        Domain::Real => Shape::Real,
        Domain::Symbols(symbols) => {
            let values = symbols.iter().map(|symbol| symbol.to_string()).collect();
            Shape::Enum { name: domain.to_string(), values }
        }
        _ => Shape::Int,
    }
}

/// A value that `domain` admits, as reports show it.
pub fn shown(domain: &Domain, value: &term::Value) -> Value {
    match (domain, value.number().to_i64()) {
        (Domain::Boolean, _) => Value::Bool(value.is_true()),
        (Domain::Real, _) => Value::Real(super::execution::real(value.number())),
        (Domain::Symbols(symbols), Some(position)) => {
            Value::Enumerator(symbols[position as usize].to_string())
        }
        _ => Value::Integer(value.number().to_string()),
    }
}
