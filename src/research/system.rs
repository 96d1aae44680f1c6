//! A model as the engines see it.

use crate::analysis::front::{FrontEnd, GoalKind, Lustre};
use crate::analysis::{CheckOptions, Model, Verdict};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::mc::{self, Engine, Event, Origin, Proofs};
use crate::solver::{Solver, Value};
use crate::system::{System, Trace};
use crate::term::{BitOp, Rational, Relation, Sort, Term, TermStore};

/// At each step the inputs take any values that meet the constraints, and then each latch takes the
/// value of its `next` term. Latches start with any values; a model initialises them by testing
/// [`Self::first`]. A property is valid if it holds at every step of every run.
#[derive(Clone)]
pub struct TransitionSystem {
    pub(super) system: System,
    names: Map<Term, String>,
    property_names: Vec<String>,
}

/// A variable that remembers a value from one step to the next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Latch {
    /// The variable.
    pub state: Term,
    /// Its value at the next step, as a function of this one.
    pub next: Term,
}

/// Every choice of one finite run.
#[derive(Clone, Debug)]
pub struct Run(pub(super) Trace);

/// What the engines say of one property of a [`TransitionSystem`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conclusion {
    /// Valid, falsifiable or unknown.
    pub verdict: Verdict,
    /// The engine that decided it.
    pub engine: Option<Engine>,
    /// If it is valid, all that the engines proved of every step on the way.
    pub invariant: Vec<Term>,
    /// If it is falsifiable, a run that ends by failing it.
    pub run: Option<Run>,
}

impl Model {
    /// For each analysis that `options` ask for, the system of its safety properties.
    pub fn transition_systems(
        &self,
        options: &CheckOptions,
        budget: &Budget,
    ) -> Result<Vec<TransitionSystem>, Stop> {
        let front = Lustre::new(self);
        let mut systems = Vec::new();
        for heading in front.analyses(options) {
            let subject = front.subject(heading.position, &[], options, budget)?;
            let goals = subject.goals();
            if goals.iter().any(|goal| goal.kind == GoalKind::Unchecked) {
                return Err(Stop::Incomplete("the calls are nested too deeply"));
            }
            let goals = goals.into_iter().enumerate();
            let (positions, property_names): (Vec<usize>, Vec<String>) = goals
                .filter(|(_, goal)| {
                    goal.kind != GoalKind::Temporal && options.selects(&goal.property.name)
                })
                .map(|(position, goal)| (position, goal.property.name))
                .unzip();
            let lowering = subject.lower(&positions, None, budget)?;
            let system = lowering.system().clone();
            let named = |variable| Some((variable, lowering.describe(&system.terms, variable)?));
            let names = system.variables().chain([system.first]).filter_map(named).collect();
            systems.push(TransitionSystem { system, names, property_names });
        }
        Ok(systems)
    }
}

impl TransitionSystem {
    pub(super) fn unnamed(system: System) -> Self {
        TransitionSystem { system, names: Map::default(), property_names: Vec::new() }
    }

    /// The store that owns its terms.
    pub fn terms(&self) -> &TermStore {
        &self.system.terms
    }

    /// The same, for building more.
    pub fn terms_mut(&mut self) -> &mut TermStore {
        &mut self.system.terms
    }

    /// The Boolean variable that is true at the first step only.
    pub fn first(&self) -> Term {
        self.system.first
    }

    /// The memory.
    pub fn latches(&self) -> Vec<Latch> {
        self.system.latches.iter().map(|own| Latch { state: own.state, next: own.next }).collect()
    }

    /// The variables that are chosen afresh at each step.
    pub fn inputs(&self) -> &[Term] {
        &self.system.inputs
    }

    /// What every step of a run satisfies.
    pub fn constraints(&self) -> Vec<Term> {
        self.system.constraints.iter().map(|constraint| constraint.holds).collect()
    }

    /// What should hold at every step. A reachability property is here as its negation.
    pub fn properties(&self) -> &[Term] {
        &self.system.properties
    }

    /// What the model calls a variable. The system that an engine is given has no names.
    pub fn name(&self, variable: Term) -> Option<&str> {
        self.names.get(&variable).map(String::as_str)
    }

    /// What the model calls the property at this position.
    pub fn property_name(&self, position: usize) -> Option<&str> {
        self.property_names.get(position).map(String::as_str)
    }

    /// Runs the engines, and gives a conclusion for each property. Proofs are rechecked, and runs
    /// are replayed on this system.
    pub fn check(&mut self, options: &CheckOptions, budget: &Budget) -> Vec<Conclusion> {
        let open = Conclusion {
            verdict: Verdict::Unknown(Stop::Cancelled),
            engine: None,
            invariant: Vec::new(),
            run: None,
        };
        let mut conclusions = vec![open; self.system.properties.len()];
        let proofs = mc::check(&self.system, &options.for_engines(), budget, &mut |event| {
            let Event::Decided(position, outcome) = event else { return };
            let own = &mut conclusions[position];
            own.engine = outcome.engine;
            own.verdict = match outcome.verdict {
                mc::Verdict::Valid => Verdict::Valid,
                mc::Verdict::Unknown(stop) => Verdict::Unknown(stop),
                mc::Verdict::InternalError(cause) => Verdict::InternalError(cause),
                mc::Verdict::Falsified(trace) if self.system.is_refuted_by(position, &trace) => {
                    own.run = Some(Run(Trace::clone(&trace)));
                    Verdict::Falsifiable
                }
                mc::Verdict::Falsified(_) => {
                    Verdict::InternalError("a counterexample is no run".into())
                }
            };
        });
        for own in &proofs {
            let claims = self.claims_of(own);
            for property in &own.properties {
                let conclusion = &mut conclusions[property.position];
                if conclusion.verdict == Verdict::Valid {
                    conclusion.invariant.extend(&claims);
                }
            }
        }
        conclusions
    }

    /// The claims of `proofs`, in this system's store and over its variables.
    fn claims_of(&mut self, proofs: &Proofs) -> Vec<Term> {
        let terms = &mut self.system.terms;
        let mut copies = Map::default();
        for (&own, &origin) in &proofs.origins {
            let width = terms.width(origin);
            let mut value = origin;
            if width > 0 && proofs.terms.sort(own) == Sort::Int {
                value = terms.bit_op(BitOp::ToNatural, &[origin]);
                if proofs.signed_widths.as_ref().is_some_and(|signed| signed.contains(&width)) {
                    let is_positive =
                        terms.compare_to(value, Relation::Less, &Rational::power_of_two(width - 1));
                    let period = terms.number(Sort::Int, Rational::power_of_two(width));
                    let negative = terms.subtract(value, period);
                    value = terms.ite(is_positive, value, negative);
                }
            }
            copies.insert(own, value);
        }
        let claims: Vec<Term> = proofs.list.iter().flat_map(|proof| proof.claims.clone()).collect();
        terms.copy(&proofs.terms, &claims, &mut copies)
    }
}

impl Run {
    /// The value that each latch starts with.
    pub fn initial(&self) -> Vec<Value> {
        self.0.initial.iter().map(Value::of).collect()
    }

    /// For each step, the value of each input.
    pub fn steps(&self) -> Vec<Vec<Value>> {
        self.0.steps.iter().map(|step| step.iter().map(Value::of).collect()).collect()
    }
}

/// Consecutive steps of one system, as terms. Step 0 has the system's own variables.
pub struct Unrolling {
    steps: mc::Unrolling,
    /// All that has been asked for. A run records its uninterpreted functions.
    built: Vec<Term>,
}

impl Unrolling {
    /// Steps from the first of a run on.
    pub fn from_start() -> Self {
        Unrolling { steps: mc::Unrolling::new(Origin::Start), built: Vec::new() }
    }

    /// Steps from any but the first on, in any state.
    pub fn from_later() -> Self {
        Unrolling { steps: mc::Unrolling::new(Origin::Later), built: Vec::new() }
    }

    /// `term` as it is at `step`.
    pub fn at(&mut self, system: &mut TransitionSystem, step: usize, term: Term) -> Term {
        let image = self.steps.at(&mut system.system, step, term);
        self.built.push(image);
        image
    }

    /// The first `length` steps of the model that `solver` has just found.
    pub fn run(
        &mut self,
        system: &mut TransitionSystem,
        solver: &mut Solver,
        length: usize,
    ) -> Run {
        self.steps.at(&mut system.system, length, Term::TRUE);
        Run(self.steps.trace(&mut system.system, &mut solver.0, length, &self.built))
    }
}
