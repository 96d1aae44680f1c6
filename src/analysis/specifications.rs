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
use crate::smv::{Claim, Domain, Lowered, Model, Purpose, Specification, Temporal};
use crate::system::{System, Trace};
use crate::term::{self, Term, TermStore};

const MAIN: &str = "main";

struct Checker<'a> {
    model: &'a Model,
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
    let properties =
        specifications.iter().map(|specification| property(model, specification)).collect();
    let (options, started) = (options.for_engines(), Instant::now());
    let mut checker = Checker { model, options, observer, started, properties };
    let (mut invariants, mut temporal) = (Vec::new(), Vec::new());
    for (position, specification) in specifications.iter().enumerate() {
        match &specification.claim {
            Claim::Invariant(holds) => invariants.push((position, *holds)),
            Claim::Temporal(formula) => temporal.push((position, formula)),
            Claim::Unchecked(_) => {}
        }
    }
    if !invariants.is_empty() {
        checker.check_invariants(&invariants, &budget.share(1 + temporal.len()));
    }
    // Those that ran out of their share get another turn with what the others did not use.
    loop {
        let count = temporal.len();
        for (&(position, formula), left) in temporal.iter().zip((1..=count).rev()) {
            let mut property = checker.properties[position].clone();
            let verdict = checker.decide(formula, &mut property, &budget.share(left));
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

fn property(model: &Model, specification: &Specification) -> Property {
    let Specification { name, text, instance, claim, span } = specification;
    let (kind, stop) = match claim {
        Claim::Invariant(_) => (CheckKind::Invariant, Stop::Timeout),
        Claim::Temporal(_) => (CheckKind::Liveness, Stop::Timeout),
        Claim::Unchecked(reason) => (CheckKind::Liveness, Stop::Incomplete(reason)),
    };
    let name = name.as_ref().unwrap_or(text).clone();
    let property = Property::undecided(name, kind, model.sources.position(*span), MAIN.to_owned());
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
        if self.properties.iter().any(is_proved) {
            let Lowered { system, fairness, .. } = self.model.lower(Purpose::Liveness, &[]);
            if live::has_no_fair_run(&system, &fairness, &self.options, budget) {
                (self.observer)(Finding::NoFairRun { node: MAIN });
            }
        }
        for property in self.properties.iter().filter(|p| matches!(p.verdict, Verdict::Unknown(_)))
        {
            (self.observer)(Finding::Decided(property));
        }
        self.properties
    }

    fn check_invariants(&mut self, invariants: &[(usize, Term)], budget: &Budget) {
        let claims: Vec<Term> = invariants.iter().map(|entry| entry.1).collect();
        let mut lowered = self.model.lower(Purpose::Safety, &claims);
        lowered.system.properties = lowered.expressions.clone();
        mc::check(&lowered.system, &self.options.clone(), budget, &mut |event| match event {
            Event::NoRun { steps } => (self.observer)(Finding::NoRun { node: MAIN, steps }),
            Event::Decided(at, outcome) => {
                let (position, claim) = invariants[at];
                let mut property = self.properties[position].clone();
                let verdict = match outcome.verdict {
                    mc::Verdict::Valid => Verdict::Valid,
                    mc::Verdict::Unknown(stop) => Verdict::Unknown(stop),
                    mc::Verdict::InternalError(cause) => Verdict::InternalError(cause),
                    mc::Verdict::Falsified(trace) => {
                        self.refute(&lowered, &trace, &mut property, |states| {
                            self.model.violation_fault(states, claim)
                        })
                    }
                };
                let (engine, depth) = (outcome.engine, outcome.depth);
                self.settle(position, Property { verdict, engine, depth, ..property });
            }
        });
    }

    fn decide(&self, temporal: &Temporal, property: &mut Property, budget: &Budget) -> Verdict {
        let lowered = self.model.lower(Purpose::Liveness, &temporal.atoms);
        let mut product = lowered.system.clone();
        let Lowered { fairness, expressions, .. } = &lowered;
        let violations = temporal.formula.add_violations(&mut product, expressions, temporal.span);
        let conditions = [&fairness[..], &violations.conditions].concat();
        let observed = [&expressions[..], fairness].concat();
        let mut decision =
            match live::check(&product, &conditions, &observed, &self.options, budget) {
                Ok(decision) => decision,
                Err(Undecided::Stopped(stop)) => return Verdict::Unknown(stop),
                Err(Undecided::InternalError(cause)) => return Verdict::InternalError(cause),
            };
        let verdict = match &decision.evidence {
            Evidence::Lasso { trace, loop_start } => {
                let trace = without_tableau(trace, &lowered.system);
                match live::close(&lowered.system, &observed, trace, *loop_start, budget) {
                    Some(closure) => self.refute_by_loop(&lowered, &closure, temporal, property),
                    None => Verdict::InternalError("the lasso is no run of the model".into()),
                }
            }
            Evidence::Recurrence { stem, .. } => {
                let stem = without_tableau(stem, &lowered.system);
                self.refute(&lowered, &stem, property, |states| self.model.run_fault(states))
            }
            _ => Verdict::Valid,
        };
        let name = |_: &TermStore, term: Term| {
            let variables = self.model.variables.iter().zip(&lowered.previous);
            let own =
                variables.filter(|&(variable, &previous)| term == variable.now || term == previous);
            let own = own
                .map(|(v, _)| format!("{}{}", if term == v.now { "" } else { "pre " }, v.name))
                .next();
            own.unwrap_or_else(|| {
                format!("tableau_{}", term.index().saturating_sub(self.model.base.terms.len()))
            })
        };
        property.engine = Some(decision.engine);
        let first = lowered.system.first;
        property.argument.get_or_insert_with(|| argument(&mut decision, first, &name, budget));
        verdict
    }

    /// Gives `property` its lasso, unless two turns of the loop show a fault in it.
    fn refute_by_loop(
        &self,
        lowered: &Lowered,
        closure: &Closure,
        temporal: &Temporal,
        property: &mut Property,
    ) -> Verdict {
        let &Closure { ref trace, loop_start, .. } = closure;
        let repeats: Vec<bool> = lowered
            .values
            .iter()
            .map(|&value| closure.repeats(&lowered.system, &[value]))
            .collect();
        let variables = self.model.variables.iter().zip(&repeats);
        let outside = variables.filter(|(_, repeats)| !**repeats).map(|(v, _)| v.name.clone());
        property.argument = Some(Argument::lasso(loop_start, outside.collect()));
        self.refute(lowered, trace, property, |once| {
            if !repeats.contains(&false) {
                return self.model.lasso_fault(once, loop_start, temporal);
            }
            let mut longer = trace.clone();
            longer.steps.extend_from_within(loop_start..);
            longer.steps.push(trace.steps[loop_start].clone());
            let Some(run) = states(lowered, &longer) else {
                return Some("cannot take its loop again");
            };
            self.model.cone_lasso_fault(&run, loop_start..once.len(), &repeats, temporal)
        })
    }

    /// Gives `property` its counterexample, unless `fault_of` finds one in it.
    fn refute(
        &self,
        lowered: &Lowered,
        trace: &Trace,
        property: &mut Property,
        fault_of: impl FnOnce(&[Vec<term::Value>]) -> Option<&'static str>,
    ) -> Verdict {
        let Some(states) = states(lowered, trace) else {
            return Verdict::InternalError("the counterexample breaks a constraint".into());
        };
        if let Some(fault) = fault_of(&states) {
            return Verdict::InternalError(format!("on the model, the counterexample {fault}"));
        }
        property.depth = states.len();
        property.trace = Some(self.execution(&states));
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

/// The values of the model's variables at each step of `trace`, if that is a run.
fn states(lowered: &Lowered, trace: &Trace) -> Option<Vec<Vec<term::Value>>> {
    let run = lowered.system.replay(trace, &lowered.values)?;
    Some(run.into_iter().take(trace.steps.len()).map(|step| step.watched).collect())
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
