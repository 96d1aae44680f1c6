//! From a flat model to a problem.
//!
//! Engines do best where a variable's next value is a function of the present step. A `next`
//! assignment becomes one; if it leaves a choice, a hidden input makes that. The constraint on such
//! an input can always be met, so the runs stay the same.

use super::assign::Assignment;
use super::build::Builder;
use super::evaluate::Frame;
use super::values::Value;
use super::{Claim, Model, Specification, Temporal};
use crate::budget::Budget;
use crate::collections::Set;
use crate::diagnostic::Diagnostic;
use crate::guard::Fallible;
use crate::language::{Includer, Language};
use crate::problem::{self, Constraint, Expr, Goal, Op, Problem, Role, Signal, When};
use crate::source::FileId;
use crate::term::Sort;

struct Export<'a> {
    model: &'a Model,
    build: Builder,
    constraints: Vec<Constraint>,
    goals: Vec<Goal>,
}

impl Temporal {
    fn exported(&self) -> problem::Temporal {
        problem::Temporal { formula: self.formula.clone(), atoms: self.conditions.clone() }
    }
}

impl Specification {
    pub(super) fn goal(&self) -> Goal {
        let claim = match &self.claim {
            Claim::Invariant(holds) => problem::Claim::Invariant(*holds),
            Claim::Temporal(temporal) => problem::Claim::Temporal(temporal.exported()),
            Claim::Branching(branching) => problem::Claim::Branching(branching.clone()),
            Claim::Unchecked(reason) => problem::Claim::Unchecked(reason),
        };
        let name = self.name.as_ref().unwrap_or(&self.text).clone();
        Goal {
            name,
            instance: self.instance.clone(),
            claim,
            is_range_check: false,
            span: self.span,
        }
    }
}

impl Model {
    pub const LANGUAGE: Language =
        Language { name: "SMV", extensions: &["smv"], read: Model::read_problem, witness: None };

    fn read_problem(
        problem: &mut Problem,
        file: FileId,
        includer: &mut Includer,
        budget: &Budget,
    ) -> Fallible<()> {
        let mut model = Model::default();
        let text = problem.sources.text(file).to_owned();
        match model.read(problem.sources.name(file), text, includer, budget) {
            Ok(()) => *problem = model.problem(&model.specifications),
            Err(failure) => {
                problem.sources = model.sources;
                return Err(failure);
            }
        }
        Ok(())
    }

    /// The problem whose goals are `specifications`, and then one for each assignment that may
    /// leave its variable's type.
    pub fn problem(&self, specifications: &[Specification]) -> Problem {
        self.problem_showing(specifications, false)
    }

    /// The same, in which traces may show definitions too.
    pub fn problem_showing(
        &self,
        specifications: &[Specification],
        has_definitions: bool,
    ) -> Problem {
        let mut export = Export::new(self);
        export.goals = specifications.iter().map(Specification::goal).collect();
        export.solve_transitions();
        for assignment in &self.assignments {
            export.add_assignment(assignment);
        }
        for assignment in self.escaping() {
            export.add_range_check(assignment);
        }
        export.find_choices();
        let definitions = if has_definitions { export.definitions() } else { Vec::new() };
        let mut problem = export.finish();
        problem.signals.extend(definitions);
        problem
    }

    /// The same runs, with each assignment as a constraint and no further variable or goal.
    pub fn relations(&self) -> Problem {
        let mut export = Export::new(self);
        let constraint =
            |own: &Assignment| Constraint { when: own.when, holds: own.holds, span: own.span };
        export.constraints.extend(self.assignments.iter().map(constraint));
        export.finish()
    }

    /// The variables, constrained by nothing but their types.
    pub(super) fn with_types(&self) -> Problem {
        Export { constraints: Vec::new(), ..Export::new(self) }.finish()
    }

    fn escaping(&self) -> impl Iterator<Item = &Assignment> {
        self.assignments.iter().filter(|assignment| assignment.escapes != self.build.no)
    }

    /// What a reader who does not check the problem's goals must be told.
    pub fn range_warnings(&self) -> Vec<Diagnostic> {
        let warning = |assignment: &Assignment| {
            let (subject, domain) =
                (assignment.subject(self), &self.variables[assignment.variable].domain);
            let message = format!(
                "`{subject}` may be assigned a value outside `{domain}`; it then takes any"
            );
            Diagnostic::warning(assignment.span, message)
        };
        self.escaping().map(warning).collect()
    }
}

impl<'a> Export<'a> {
    fn new(model: &'a Model) -> Self {
        let mut build = model.build.clone();
        for (own, exported) in model.variables.iter().zip(&mut build.graph.variables) {
            exported.role = if own.is_input { Role::Input } else { Role::State };
        }
        Export { model, build, constraints: model.constraints.clone(), goals: Vec::new() }
    }

    /// Where the `TRANS` constraints are nothing but one equation `next(x) = e` for each of some
    /// variables, as translators of circuits write them, makes functions of those.
    fn solve_transitions(&mut self) {
        let graph = &self.build.graph;
        let steps = self.constraints.iter().filter(|own| own.when == When::Step);
        let mut pending: Vec<Expr> = steps.map(|own| own.holds).collect();
        let assignments = self.model.assignments.iter().filter(|own| own.when == When::Step);
        let mut defined: Set<usize> = assignments.map(|own| own.variable).collect();
        let mut seen = Set::default();
        let mut functions = Vec::new();
        while let Some(expr) = pending.pop() {
            let solved = |subject: Expr, value: Expr| match *graph.op(subject) {
                Op::Next(at)
                    if !graph.looks_ahead(value) && graph.variables[at].role == Role::State =>
                {
                    Some((at, value))
                }
                _ => None,
            };
            match (graph.op(expr), graph.args(expr)) {
                _ if expr == self.build.yes || !seen.insert(expr) => {}
                (Op::And, conjuncts) => pending.extend(conjuncts),
                (Op::Equal, &[a, b]) => match solved(a, b).or(solved(b, a)) {
                    Some((variable, value)) if defined.insert(variable) => {
                        functions.push((variable, value))
                    }
                    _ => return,
                },
                _ => return,
            }
        }
        self.constraints.retain(|own| own.when != When::Step);
        for (variable, value) in functions {
            self.build.graph.variables[variable].next = Some(value);
        }
    }

    fn add_assignment(&mut self, assignment: &Assignment) {
        let Assignment { when, variable, ref value, escapes, holds, span, .. } = *assignment;
        let build = &mut self.build;
        if when != When::Step || value.exprs().into_iter().any(|expr| build.graph.looks_ahead(expr))
        {
            return self.constraints.push(Constraint { when, holds, span });
        }
        let (name, domain) =
            (assignment.subject(self.model), &self.model.variables[variable].domain);
        let function = value.encoded(domain, build);
        let next = function.filter(|_| escapes == build.no).unwrap_or_else(|| {
            let input =
                build.graph.declare(format!("choice of {name}"), domain.sort(), Role::Input);
            let chosen = Frame::Now.of(input, build);
            let is_typed = domain.contains(build, chosen);
            self.constraints.push(Constraint { when: When::Always, holds: is_typed, span });
            if let Some(function) = function {
                return build.choose(escapes, chosen, function);
            }
            let is_allowed = Value::of(build, domain, chosen).is_in(value, build);
            let holds = build.any([escapes, is_allowed.expect("the assignment's types agree")]);
            self.constraints.push(Constraint { when: When::Always, holds, span });
            chosen
        });
        build.graph.variables[variable].next = Some(next);
    }

    fn add_range_check(&mut self, assignment: &Assignment) {
        let Assignment { when, variable, escapes, span, .. } = *assignment;
        let subject = assignment.subject(self.model);
        let has_escaped =
            if when == When::Always { escapes } else { self.flag(assignment, &subject) };
        self.goals.push(Goal {
            name: format!("{subject} in {}", self.model.variables[variable].domain),
            instance: String::new(),
            claim: problem::Claim::Invariant(self.build.not(has_escaped)),
            is_range_check: true,
            span,
        });
    }

    /// A hidden variable that holds in a state if `assignment` has just left its type.
    fn flag(
        &mut self,
        &Assignment { when, escapes, span, .. }: &Assignment,
        subject: &str,
    ) -> Expr {
        let build = &mut self.build;
        let flag = build.graph.declare(format!("{subject} escapes"), Sort::Bool, Role::State);
        let [now, next] = [Frame::Now, Frame::Next].map(|frame| frame.of(flag, build));
        let (initially, later) =
            if when == When::Initially { (escapes, build.no) } else { (build.no, escapes) };
        self.constraints.push(Constraint {
            when: When::Initially,
            holds: build.equal(now, initially),
            span,
        });
        if build.graph.looks_ahead(later) {
            self.constraints.push(Constraint {
                when: When::Step,
                holds: build.equal(next, later),
                span,
            });
        } else {
            build.graph.variables[flag].next = Some(later);
        }
        now
    }

    /// An input that only step constraints read, and only as it is now, needs no memory. One with
    /// bounds is left as it is, since engines look for those among the invariant constraints.
    fn find_choices(&mut self) {
        let (model, graph) = (self.model, &mut self.build.graph);
        let of_steps = |are_steps: bool| {
            self.constraints
                .iter()
                .filter(move |own| (own.when == When::Step) == are_steps)
                .map(|own| own.holds)
        };
        let others: Vec<Expr> = of_steps(false)
            .chain(graph.variables.iter().filter_map(|variable| variable.next))
            .chain(model.justice.iter().copied())
            .chain(model.assumed.iter().flat_map(|assumed| assumed.conditions.clone()))
            .chain(self.goals.iter().flat_map(|goal| goal.claim.exprs().to_vec()))
            .collect();
        let leaves = |roots: &[Expr]| -> Set<Op> {
            let cone = graph.cone(roots, |_| false).into_iter();
            cone.map(|expr| graph.op(expr))
                .filter(|op| matches!(op, Op::Variable(_) | Op::Next(_)))
                .cloned()
                .collect()
        };
        let in_steps = leaves(&of_steps(true).collect::<Vec<_>>());
        let elsewhere = leaves(&others);
        for (at, (own, variable)) in model.variables.iter().zip(&mut graph.variables).enumerate() {
            let (now, next) = (Op::Variable(at), Op::Next(at));
            let is_remembered =
                elsewhere.contains(&now) || elsewhere.contains(&next) || in_steps.contains(&next);
            if own.is_input
                && own.domain.bounds().is_none()
                && in_steps.contains(&now)
                && !is_remembered
            {
                variable.role = Role::Choice;
            }
        }
    }

    /// The definitions that are single scalars and depend on the state alone, by name.
    fn definitions(&mut self) -> Vec<Signal> {
        let mut all: Vec<_> =
            self.model.definitions.iter().filter(|((_, frame), _)| *frame == Frame::Now).collect();
        all.retain(|(_, (_, effects))| !effects.reads.input && !effects.reads.next_value);
        all.sort_unstable_by_key(|((name, _), _)| name);
        let mut signals = Vec::new();
        for ((name, _), (value, _)) in all {
            let domain = value.domain(&self.build);
            signals.extend(value.encoded(&domain, &mut self.build).map(|value| Signal {
                instance: String::new(),
                name: name.clone(),
                type_name: domain.to_string(),
                notation: domain.notation(),
                is_input: false,
                value,
            }));
        }
        signals
    }

    fn finish(mut self) -> Problem {
        let (model, build) = (self.model, &mut self.build);
        let mut constraints = Vec::new();
        let mut signals = Vec::new();
        for (position, variable) in model.variables.iter().enumerate() {
            let value = Frame::Now.of(position, build);
            let holds = variable.domain.contains(build, value);
            constraints.push(Constraint { when: When::Always, holds, span: variable.span });
            signals.push(Signal {
                instance: String::new(),
                name: variable.name.clone(),
                type_name: variable.domain.to_string(),
                notation: variable.domain.notation(),
                is_input: variable.is_input,
                value,
            });
        }
        constraints.append(&mut self.constraints);
        constraints.retain(|constraint| constraint.holds != build.yes);
        Problem {
            sources: model.sources.clone(),
            warnings: model.warnings.clone(),
            graph: self.build.graph,
            constraints,
            fairness: model.justice.clone(),
            assumed: model.assumed.iter().map(Temporal::exported).collect(),
            signals,
            goals: self.goals,
        }
    }
}
