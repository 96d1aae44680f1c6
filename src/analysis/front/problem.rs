//! The front end for every language that reads into a problem.

use std::sync::Arc;

use super::{
    Confirmed, FrontEnd, Goal, GoalKind, Heading, Key, Lowering, Question, Refinable, Subject,
};
use crate::analysis::certificate::{Coverage, Duty, Standing, Vocabulary};
use crate::analysis::signals::{MAIN, execution};
use crate::analysis::{Argument, CheckOptions, LoadError, Message, Property, Scope, Verdict};
use crate::budget::{Budget, Stop};
use crate::cert::problem::linear;
use crate::cert::{self, Fault, format};
use crate::collections::Set;
use crate::language::{Includer, Language};
use crate::lustre::CheckKind;
use crate::mc::live;
use crate::problem::{self, Claim, Lowered, Problem, Run};
use crate::source::{MAX_INPUT_BYTES, Sources, Span, decode};
use crate::system::{System, Trace};
use crate::term::{Term, TermStore};

/// The languages that a file's extension can choose.
pub const LANGUAGES: &[Language] = &[
    crate::smv::Model::LANGUAGE,
    crate::vmt::LANGUAGE,
    crate::btor::LANGUAGE,
    crate::native::LANGUAGE,
];

/// A model that has been read into a problem.
pub struct ProblemModel {
    pub problem: Problem,
    pub language: Language,
}

impl ProblemModel {
    pub fn load(
        language: Language,
        name: &str,
        contents: Vec<u8>,
        includer: &mut Includer,
        budget: &Budget,
    ) -> Result<Self, LoadError> {
        if contents.len() > MAX_INPUT_BYTES {
            return Err(LoadError::unplaced(format!("{name} exceeds the limit of 256 MB")));
        }
        let mut problem = Problem::default();
        let file = problem.sources.add(name.to_owned(), decode(contents));
        match (language.read)(&mut problem, file, includer, budget) {
            Ok(()) => Ok(ProblemModel { problem, language }),
            Err(failure) => Err(LoadError::new(&problem.sources, failure)),
        }
    }

    pub fn warnings(&self) -> Vec<Message> {
        let Problem { warnings, sources, .. } = &self.problem;
        warnings.iter().map(|warning| Message::new(sources, warning)).collect()
    }
}

impl FrontEnd for ProblemModel {
    fn sources(&self) -> &Sources {
        &self.problem.sources
    }

    fn analyses(&self, _: &CheckOptions) -> Vec<Heading> {
        vec![Heading { position: 0, node: MAIN.into(), span: Span::default() }]
    }

    fn subject<'a>(
        &'a self,
        _: usize,
        _: &[String],
        options: &'a CheckOptions,
        _: &Budget,
    ) -> Result<Arc<dyn Subject + 'a>, Stop> {
        Ok(Arc::new(Whole { model: self, options }))
    }

    fn reading(&self) -> format::Reading {
        format::Reading { dialect: self.language.name.into(), ..format::Reading::default() }
    }

    fn coverage(&self, _: &str, parts: &[format::Part], _: &Budget) -> Coverage {
        let claims = parts.iter().flat_map(|part| &part.claims);
        let claimed: Set<&String> = claims.map(|claim| &claim.property).collect();
        let labels = cert::problem::goal_names(&self.problem).into_iter();
        let duty =
            |property| Duty { analysis: 0, node: MAIN.into(), property, standing: Standing::Own };
        Coverage {
            nodes: vec![MAIN.into()],
            unclaimed: labels.filter(|label| !claimed.contains(label)).map(duty).collect(),
            left_out: Vec::new(),
        }
    }

    fn meaning(
        &self,
        command: &str,
        part: &format::Part,
        budget: &Budget,
    ) -> Result<cert::Meaning, Fault> {
        let exists = command == "check"
            && part.analysis == 0
            && part.node == MAIN
            && part.concrete.is_empty();
        Fault::require(exists, || format!("the model has no such analysis of {}", part.node))?;
        Ok(cert::problem::meaning(&self.problem, part, budget)?)
    }
}

/// The one subject of a problem, which has no abstract part.
#[derive(Clone, Copy)]
struct Whole<'a> {
    model: &'a ProblemModel,
    options: &'a CheckOptions,
}

impl Subject for Whole<'_> {
    fn scope(&self, number: usize) -> Scope {
        Scope { number, node: MAIN.into(), ..Scope::default() }
    }

    fn goals(&self) -> Vec<Goal> {
        let problem = &self.model.problem;
        let is_graph = problem.rules().is_ok();
        let goal = |(ordinal, goal): (usize, &problem::Goal)| {
            let (check, kind) = match goal.claim {
                Claim::Invariant(_) if goal.is_range_check => (CheckKind::Type, GoalKind::Safety),
                Claim::Invariant(_) => (CheckKind::Invariant, GoalKind::Safety),
                Claim::Reachable(_) => (CheckKind::Reachability, GoalKind::Safety),
                Claim::Temporal(_) if is_graph && problem.branching(&goal.claim).is_some() => {
                    (CheckKind::Liveness, GoalKind::Branching { is_linear: true })
                }
                Claim::Temporal(_) => (CheckKind::Liveness, GoalKind::Temporal),
                Claim::Branching(_) => (
                    CheckKind::Liveness,
                    GoalKind::Branching { is_linear: linear(&goal.claim).is_some() },
                ),
                Claim::Unchecked(_) => (CheckKind::Liveness, GoalKind::Unchecked),
            };
            let position = problem.sources.position(goal.span);
            let mut property = Property::undecided(goal.name.clone(), check, position, MAIN.into());
            property.instance = goal.instance.clone();
            if let Claim::Unchecked(reason) = goal.claim {
                property.verdict = Verdict::Unknown(Stop::Incomplete(reason));
            }
            Goal { key: Key { ordinal, ..Key::default() }, property, kind }
        };
        problem.goals.iter().enumerate().map(goal).collect()
    }

    fn problem(&self) -> Option<&Problem> {
        Some(&self.model.problem)
    }

    fn refinable(&self) -> Vec<Refinable> {
        Vec::new()
    }

    fn lower(
        &self,
        safety: &[usize],
        temporal: Option<usize>,
        budget: &Budget,
    ) -> Result<Box<dyn Lowering + '_>, Stop> {
        let problem = &self.model.problem;
        let mut lowering = problem::Lowering::new(problem, budget)?;
        for &goal in safety {
            lowering.add_property(&problem.goals[goal].claim)?;
        }
        let mut question = None;
        if let Some(goal) = temporal.map(|at| &problem.goals[at])
            && let Some(formula) = linear(&goal.claim)
        {
            let whole = problem.under_assumptions(&formula);
            let atoms = lowering.expressions(&whole.atoms)?;
            let fairness = lowering.expressions(&problem.fairness)?;
            question = Some(Question { formula: whole.formula, atoms, fairness, span: goal.span });
        }
        let goals = safety.iter().copied().chain(temporal).collect();
        Ok(Box::new(LoweredProblem { subject: *self, lowered: lowering.lowered, goals, question }))
    }
}

struct LoweredProblem<'a> {
    subject: Whole<'a>,
    lowered: Lowered,
    /// The goal of each of the system's properties, and then the temporal one.
    goals: Vec<usize>,
    question: Option<Question>,
}

impl LoweredProblem<'_> {
    fn problem(&self) -> &Problem {
        &self.subject.model.problem
    }

    /// `trace` as a run, unless `fault_of` finds a fault in that.
    fn run(
        &self,
        trace: &Trace,
        fault_of: impl FnOnce(&Run) -> Result<Option<&'static str>, Stop>,
    ) -> Result<Run, Verdict> {
        let wrong =
            |fault| Verdict::InternalError(format!("on the model, the counterexample {fault}"));
        let run =
            self.lowered.run(self.problem(), trace).ok_or_else(|| wrong("breaks a constraint"))?;
        fault_of(&run).map_err(Verdict::Unknown)?.map_or(Ok(run), |fault| Err(wrong(fault)))
    }

    /// The first `steps` of `run`, which refutes `goal` through the terms `roots`.
    fn shown(
        &self,
        run: Run,
        steps: usize,
        goal: usize,
        roots: &[Term],
        budget: &Budget,
    ) -> Result<Confirmed, Verdict> {
        let Whole { model, options } = self.subject;
        let in_cone = options.trace_cone.then(|| self.lowered.system.cone(roots.iter().copied()));
        let is_shown =
            |at: usize| in_cone.as_ref().is_none_or(|cone| cone[self.lowered.values[at].index()]);
        let execution =
            execution(&model.problem, &run, steps, &is_shown, budget).map_err(Verdict::Unknown)?;
        let mut run = run;
        run.states.truncate(steps);
        let witness = model.language.witness.map(|write| write(&model.problem, goal, &run));
        Ok(Confirmed { witness, ..execution.into() })
    }
}

impl Lowering for LoweredProblem<'_> {
    fn system(&self) -> &System {
        &self.lowered.system
    }

    fn question(&self) -> Option<&Question> {
        self.question.as_ref()
    }

    fn replay(
        &self,
        position: usize,
        trace: &Arc<Trace>,
        budget: &Budget,
    ) -> Result<Confirmed, Verdict> {
        let (problem, goal) = (self.problem(), self.goals[position]);
        let run =
            self.run(trace, |run| problem.ending_fault(run, &problem.goals[goal].claim, budget))?;
        self.shown(run, trace.steps.len(), goal, &[self.system().properties[position]], budget)
    }

    fn replay_endless(
        &self,
        trace: &Trace,
        loop_start: Option<usize>,
        budget: &Budget,
    ) -> Result<Confirmed, Verdict> {
        let (problem, system) = (self.problem(), self.system());
        let goal = self.goals[self.goals.len() - 1];
        let Some((temporal, question)) =
            linear(&problem.goals[goal].claim).zip(self.question.as_ref())
        else {
            return Err(Verdict::InternalError(
                "an endless run was found for no temporal goal".into(),
            ));
        };
        let observed = [&question.atoms[..], &question.fairness].concat();
        let mut trace = trace.clone();
        trace.initial.truncate(system.latches.len());
        trace.steps.iter_mut().for_each(|step| step.truncate(system.inputs.len()));
        let Some(loop_start) = loop_start else {
            let run = self.run(&trace, |run| problem.run_fault(run, None, budget))?;
            let confirmed = self.shown(run, trace.steps.len(), goal, &observed, budget)?;
            // A witness of liveness is a lasso.
            return Ok(Confirmed { witness: None, ..confirmed });
        };

        let closure = live::close(system, &observed, trace, loop_start, budget)
            .ok_or_else(|| Verdict::InternalError("the lasso is no run of the model".into()))?;
        let turn = closure.loop_start..closure.trace.steps.len();
        let repeats: Vec<bool> =
            self.lowered.values.iter().map(|&value| closure.repeats(system, &[value])).collect();
        let mut longer = closure.trace;
        longer.steps.extend_from_within(turn.clone());
        longer.steps.extend_from_within(turn.start..=turn.start);
        let run = self.run(&longer, |run| {
            problem.turn_fault(run, turn.clone(), &repeats, &temporal, budget)
        })?;
        let drifting =
            problem.graph.variables.iter().zip(&repeats).filter(|(_, repeats)| !**repeats);
        let outside = drifting.map(|(variable, _)| variable.name.clone()).collect();
        let confirmed = self.shown(run, turn.end, goal, &observed, budget)?;
        Ok(Confirmed { argument: Some(Argument::lasso(turn.start, outside)), ..confirmed })
    }

    fn describe(&self, _: &TermStore, variable: Term) -> Option<String> {
        let Lowered { system, values, previous, .. } = &self.lowered;
        let name = |at: usize| &self.problem().graph.variables[at].name;
        let present = values.iter().position(|&own| own == variable).map(|at| name(at).clone());
        let past = || {
            previous
                .iter()
                .position(|&own| own == Some(variable))
                .map(|at| format!("pre {}", name(at)))
        };
        present
            .or_else(past)
            .or_else(|| (variable == system.first).then(|| "(true -> false)".into()))
    }

    fn vocabulary(&self) -> Vocabulary {
        use cert::problem::{function_name, goal_names, previous_name, variable_name};
        let Lowered { system, values, previous, functions } = &self.lowered;
        let graph = &self.problem().graph;
        let mut vocabulary = Vocabulary::of(system);
        for ((variable, &value), previous) in graph.variables.iter().zip(values).zip(previous) {
            vocabulary.variables.insert(value, variable_name(variable));
            vocabulary.variables.extend(previous.map(|latch| (latch, previous_name(variable))));
        }
        vocabulary.functions =
            functions.iter().copied().zip(graph.functions.iter().map(function_name)).collect();
        let names = goal_names(self.problem());
        vocabulary.goals = self.goals.iter().map(|&goal| names[goal].clone()).collect();
        vocabulary
    }
}
