//! From a problem to a transition system, step for step.
//!
//! A variable with a `next` function is a latch. Any other is an input, and where a step constraint
//! reads it, a latch holds its previous value. So a step constraint is about the *arrival* at a
//! step, and a run that cannot go on still counts. A choice is read only on arrival, so the input
//! at one step is its value at the step before.

use super::{Claim, Expr, Op, Problem, Role, Run, Variable, When};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::system::{Constraint, Latch, System, Trace};
use crate::term::{Function, Term, TermStore};

/// The work of lowering one node.
pub const NODE_WORK: u64 = 20;

pub struct Lowered {
    pub system: System,
    /// By variable: the latch or input that is its value.
    pub values: Vec<Term>,
    /// By variable: the latch that holds its previous value, if anything reads that.
    pub previous: Vec<Option<Term>>,
    pub functions: Vec<Function>,
}

/// Which two steps an expression's present and next values belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frame {
    /// This step, and none.
    Present,
    /// The step before, and this one.
    Arrival,
}

/// A system to which the terms of further expressions can be added.
pub struct Lowering<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    pub lowered: Lowered,
    /// By frame and node.
    images: [Vec<Option<Term>>; 2],
}

impl<'a> Lowering<'a> {
    /// The runs of `problem`, with no property yet.
    pub fn new(problem: &'a Problem, budget: &'a Budget) -> Result<Self, Stop> {
        let mut system = System::default();
        system.terms.array_sorts = problem.graph.array_sorts.clone();
        let values =
            problem.graph.variables.iter().map(|own| system.terms.variable(own.sort)).collect();
        Lowering::over(problem, system, values, budget)
    }

    /// The same, added to `system`, whose store has a variable among `values` for each of the
    /// problem's. Some of those may be its inputs already.
    pub fn over(
        problem: &'a Problem,
        mut system: System,
        values: Vec<Term>,
        budget: &'a Budget,
    ) -> Result<Self, Stop> {
        let graph = &problem.graph;
        let given: Set<Term> = system.inputs.iter().copied().collect();
        let is_new_input =
            |(own, value): &(&Variable, &Term)| own.next.is_none() && !given.contains(*value);
        system.inputs.extend(
            graph.variables.iter().zip(&values).filter(is_new_input).map(|(_, value)| value),
        );
        let functions = (graph.functions.iter())
            .map(|function| system.terms.function(&function.parameters, function.result))
            .collect();
        let previous = vec![None; graph.variables.len()];
        let lowered = Lowered { system, values, previous, functions };
        let images = [(); 2].map(|()| vec![None; graph.len()]);
        let mut lowering = Lowering { problem, budget, lowered, images };
        lowering.add_behaviour()?;
        Ok(lowering)
    }

    fn add_behaviour(&mut self) -> Result<(), Stop> {
        for (position, variable) in self.problem.graph.variables.iter().enumerate() {
            if let Some(next) = variable.next {
                let next = self.term(Frame::Present, next)?;
                let state = self.lowered.values[position];
                self.lowered.system.latches.push(Latch { state, next });
            }
        }
        let first = self.lowered.system.first;
        for constraint in &self.problem.constraints {
            let (frame, is_excused) = match constraint.when {
                When::Initially => (Frame::Present, !first),
                When::Always => (Frame::Present, Term::FALSE),
                When::Step => (Frame::Arrival, first),
            };
            let holds = self.term(frame, constraint.holds)?;
            let System { terms, constraints, .. } = &mut self.lowered.system;
            // Conjuncts stand apart, so that slicing can tell which variables they tie together.
            for conjunct in terms.conjuncts(holds) {
                let holds = terms.or(is_excused, conjunct);
                if holds != Term::TRUE {
                    constraints.push(Constraint { holds, origin: constraint.span });
                }
            }
        }
        Ok(())
    }

    /// The value of `expr` at a step; if it mentions next values, on arrival there.
    pub fn expression(&mut self, expr: Expr) -> Result<Term, Stop> {
        let looks_ahead = self.problem.graph.looks_ahead(expr);
        self.term(if looks_ahead { Frame::Arrival } else { Frame::Present }, expr)
    }

    pub fn expressions(&mut self, exprs: &[Expr]) -> Result<Vec<Term>, Stop> {
        exprs.iter().map(|&expr| self.expression(expr)).collect()
    }

    /// Adds the property whose counterexamples decide `claim`, an invariant or a reachability goal.
    pub fn add_property(&mut self, claim: &Claim) -> Result<(), Stop> {
        let (condition, holds) = match *claim {
            Claim::Invariant(condition) => (condition, self.expression(condition)?),
            Claim::Reachable(condition) => (condition, !self.expression(condition)?),
            _ => return Err(Stop::Incomplete("it is not a safety property")),
        };
        let System { terms, first, properties, .. } = &mut self.lowered.system;
        let looks_ahead = self.problem.graph.looks_ahead(condition);
        properties.push(if looks_ahead { terms.or(*first, holds) } else { holds });
        Ok(())
    }

    fn term(&mut self, frame: Frame, root: Expr) -> Result<Term, Stop> {
        let graph = &self.problem.graph;
        let images = &self.images[frame as usize];
        for expr in graph.cone(&[root], |expr| images[expr.index()].is_some()) {
            self.budget.spend(NODE_WORK)?;
            let args: Vec<Term> = graph.args(expr).iter().map(|&a| self.image(frame, a)).collect();
            self.images[frame as usize][expr.index()] = Some(self.node(frame, expr, &args));
        }
        Ok(self.image(frame, root))
    }

    fn image(&self, frame: Frame, expr: Expr) -> Term {
        self.images[frame as usize][expr.index()].expect("arguments are lowered first")
    }

    fn node(&mut self, frame: Frame, expr: Expr, args: &[Term]) -> Term {
        let graph = &self.problem.graph;
        match *graph.op(expr) {
            Op::Variable(at) => {
                let is_choice = graph.variables[at].role == Role::Choice;
                debug_assert!(frame == Frame::Arrival || !is_choice);
                let is_past = frame == Frame::Arrival && !is_choice;
                if is_past { self.previous(at) } else { self.lowered.values[at] }
            }
            Op::Next(at) => {
                debug_assert!(frame == Frame::Arrival && graph.variables[at].role != Role::Choice);
                self.lowered.values[at]
            }
            ref op => operation(&mut self.lowered.system.terms, op, args, &self.lowered.functions),
        }
    }

    /// The latch that holds the previous value of `variable`.
    pub fn previous(&mut self, variable: usize) -> Term {
        let Lowered { system, values, previous, .. } = &mut self.lowered;
        *previous[variable].get_or_insert_with(|| {
            let state = system.terms.variable(self.problem.graph.variables[variable].sort);
            system.latches.push(Latch { state, next: values[variable] });
            state
        })
    }
}

/// The term of `op`, which is not a variable, on `args`. The store has the graph's sorts of arrays.
pub fn operation(terms: &mut TermStore, op: &Op, args: &[Term], functions: &[Function]) -> Term {
    match *op {
        Op::Variable(_) | Op::Next(_) => unreachable!("a variable's term depends on the frame"),
        Op::Constant(sort, ref value) => terms.constant(sort, value.clone()),
        Op::Apply(at) => terms.apply(functions[at], args),
        Op::Not => !args[0],
        Op::And => terms.all(args.iter().copied()),
        Op::Or => terms.any(args.iter().copied()),
        Op::Equal => terms.equal(args[0], args[1]),
        Op::If => terms.ite(args[0], args[1], args[2]),
        Op::Less => terms.less(args[0], args[1]),
        Op::AtMost => terms.at_most(args[0], args[1]),
        Op::Add => terms.add_all(args),
        Op::Subtract => terms.subtract(args[0], args[1]),
        Op::Negate => terms.negate(args[0]),
        Op::Multiply => terms.multiply(args[0], args[1]),
        Op::Divide => terms.divide(args[0], args[1]),
        Op::Modulo => terms.modulo(args[0], args[1]),
        Op::Floor => terms.floor(args[0]),
        Op::ToReal => terms.as_real(args[0]),
        Op::Bits(op) => terms.bit_op(op, args),
        Op::Select => terms.select(args[0], args[1]),
        Op::Store => terms.store(args[0], args[1], args[2]),
        Op::Fill(sort) => terms.fill(sort, args[0]),
    }
}

impl Lowered {
    /// `trace` in the problem's own words. `None` if it breaks a constraint of the system.
    pub fn run(&self, problem: &Problem, trace: &Trace) -> Option<Run> {
        let steps = self.system.replay(trace, &self.values)?.into_iter().take(trace.steps.len());
        let mut states: Vec<_> = steps.map(|step| step.watched).collect();
        for (position, variable) in problem.graph.variables.iter().enumerate() {
            if variable.role == Role::Choice {
                for step in 1..states.len() {
                    states[step - 1][position] = states[step][position].clone();
                }
            }
        }
        let positions: Map<Function, usize> = self.functions.iter().copied().zip(0..).collect();
        let functions = (trace.functions.iter())
            .filter_map(|((function, args), result)| {
                Some(((*positions.get(function)?, args.clone()), result.clone()))
            })
            .collect();
        Some(Run { states, functions })
    }
}
