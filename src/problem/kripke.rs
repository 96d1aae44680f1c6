//! A problem as a graph of states, which CTL is about.
//!
//! A state gives a value to each [`Role::State`] variable. A step from it chooses the inputs, and
//! the next value of each state variable that has no function for that. Only infinite paths count,
//! so a step may as well be forbidden if it leads to a state that breaks a constraint.

use super::{Branching, Claim, Expr, Frames, Op, Problem, Role, Run, Temporal, When, ctl};
use crate::budget::{Budget, Stop};
use crate::system::{Latch, System, Trace};
use crate::term::{Substitution, Term};

/// A problem's constraints, by where they apply in its graph of states.
#[derive(Default)]
pub struct Rules {
    pub initially: Vec<Expr>,
    /// About each state by itself: an initial one, or one that a step leads to.
    pub of_states: Vec<Expr>,
    pub of_steps: Vec<Expr>,
}

impl Problem {
    /// The question about the graph of states that `claim` amounts to, if there is one.
    pub fn branching(&self, claim: &Claim) -> Option<Branching> {
        let Temporal { formula: linear, atoms } = match claim {
            Claim::Branching(branching) => return Some(branching.clone()),
            Claim::Temporal(temporal) => temporal,
            Claim::Invariant(_) | Claim::Reachable(_) | Claim::Unchecked(_) => return None,
        };
        let mut formula = ctl::Formula::default();
        let question = ctl::Question::Holds(formula.push_linear(linear)?);
        let is_of_state = |expr: Expr| match *self.graph.op(expr) {
            Op::Next(_) => false,
            Op::Variable(at) => self.graph.variables[at].role == Role::State,
            _ => true,
        };
        let is_of_states = self.graph.cone(atoms, |_| false).into_iter().all(is_of_state);
        is_of_states.then(|| Branching { formula, atoms: atoms.clone(), question })
    }

    /// Fails, with the reason, if the problem is not a graph of states with fairness conditions.
    pub fn rules(&self) -> Result<Rules, &'static str> {
        let graph = &self.graph;
        if !self.assumed.is_empty() {
            return Err(
                "under `COMPASSION`, only the CTL that has an equivalent in LTL is checked",
            );
        }
        if !graph.functions.is_empty() {
            return Err("CTL is not checked with uninterpreted functions");
        }
        let is_input = |at: usize| graph.variables[at].role != Role::State;
        let mut reads_input = vec![false; graph.len()];
        let all: Vec<Expr> = self.constraints.iter().map(|constraint| constraint.holds).collect();
        for expr in graph.cone(&all, |_| false) {
            reads_input[expr.index()] = match *graph.op(expr) {
                Op::Next(at) if is_input(at) => {
                    return Err("CTL is not checked where an input has a next value");
                }
                Op::Variable(at) => is_input(at),
                _ => graph.args(expr).iter().any(|arg| reads_input[arg.index()]),
            };
        }
        let mut rules = Rules::default();
        for constraint in &self.constraints {
            match (constraint.when, reads_input[constraint.holds.index()]) {
                (When::Initially, true) => {
                    return Err("CTL is not checked where an input restricts the initial states");
                }
                (When::Initially, false) => rules.initially.push(constraint.holds),
                (When::Always, false) => rules.of_states.push(constraint.holds),
                (When::Always, true) | (When::Step, _) => rules.of_steps.push(constraint.holds),
            }
        }
        Ok(rules)
    }
}

/// The graph of states, in terms.
pub struct Kripke {
    /// Its latches are the state and its inputs the choices. It has no constraints.
    pub system: System,
    /// By latch and by input: the position of its variable.
    pub latch_variables: Vec<usize>,
    pub input_variables: Vec<usize>,
    /// The conjuncts of each rule.
    pub initially: Vec<Term>,
    pub of_states: Vec<Term>,
    /// They include those of states, said of the successor.
    pub of_steps: Vec<Term>,
    pub fairness: Vec<Term>,
    frames: Frames,
    successor: Substitution,
    /// By variable: the latch or input that is its present value.
    values: Vec<Term>,
}

impl Kripke {
    pub fn new(problem: &Problem, budget: &Budget) -> Result<Kripke, Stop> {
        let (rules, graph) = (problem.rules().map_err(Stop::Incomplete)?, &problem.graph);
        let mut system = System::default();
        let values: Vec<Term> =
            graph.variables.iter().map(|own| system.terms.variable(own.sort)).collect();
        let mut present = Frames::default();
        values.iter().for_each(|&value| present.declare(value, value));
        let (mut frames, mut successor) = (Frames::default(), Substitution::default());
        let (mut latch_variables, mut input_variables) = (Vec::new(), Vec::new());
        for (position, (variable, &now)) in graph.variables.iter().zip(&values).enumerate() {
            let next = match (variable.role, variable.next) {
                (Role::State, Some(function)) => {
                    present.term(graph, &mut system.terms, function, budget)?
                }
                (Role::State, None) => system.terms.variable(variable.sort),
                _ => now,
            };
            if variable.role == Role::State {
                system.latches.push(Latch { state: now, next });
                latch_variables.push(position);
                successor.bind(now, next);
            }
            if variable.role != Role::State || variable.next.is_none() {
                system.inputs.push(next);
                input_variables.push(position);
            }
            frames.declare(now, next);
        }
        let (initially, of_states, of_steps, fairness) = Default::default();
        let mut this = Kripke {
            system,
            latch_variables,
            input_variables,
            initially,
            of_states,
            of_steps,
            fairness,
            frames,
            successor,
            values,
        };
        this.initially = this.conjuncts(problem, &rules.initially, budget)?;
        this.of_states = this.conjuncts(problem, &rules.of_states, budget)?;
        this.of_steps = this.conjuncts(problem, &rules.of_steps, budget)?;
        for holds in this.of_states.clone() {
            let of_successor = this.after(holds);
            this.of_steps.extend(this.system.terms.conjuncts(of_successor));
        }
        this.fairness = this.terms(problem, &problem.fairness, budget)?;
        Ok(this)
    }

    pub fn terms(
        &mut self,
        problem: &Problem,
        exprs: &[Expr],
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        exprs
            .iter()
            .map(|&expr| self.frames.term(&problem.graph, &mut self.system.terms, expr, budget))
            .collect()
    }

    fn conjuncts(
        &mut self,
        problem: &Problem,
        exprs: &[Expr],
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let whole = self.terms(problem, exprs, budget)?;
        Ok(whole.into_iter().flat_map(|term| self.system.terms.conjuncts(term)).collect())
    }

    /// A term about the state, said of its successor.
    pub fn after(&mut self, term: Term) -> Term {
        self.successor.apply(&mut self.system.terms, term)
    }

    /// `trace` in the problem's own words.
    pub fn run(&self, trace: &Trace) -> Run {
        let steps = self.system.replay(trace, &self.values).expect("the system has no constraints");
        Run {
            states: steps.into_iter().take(trace.steps.len()).map(|step| step.watched).collect(),
            ..Run::default()
        }
    }
}
