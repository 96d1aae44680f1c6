//! A call tree as a transition system, and the replay of its runs on the reference simulator.

use std::cell::RefCell;
use std::sync::Arc;

use super::cone::Simulated;
use super::lasso::{self, Looping};
use crate::analysis::causes::{Causes, free_choices};
use crate::analysis::certificate::Vocabulary;
use crate::analysis::execution::Tree;
use crate::analysis::front::{Confirmed, Lowering, Question};
use crate::analysis::replay::{Replay, require_run, stop_of, wrong};
use crate::analysis::{CheckOptions, Execution, Verdict};
use crate::budget::{Budget, Stop};
use crate::cert::Names;
use crate::ltl::Lasso;
use crate::lustre::{self, Lowered, Meaning, Part, Site};
use crate::segments::Segment;
use crate::system::{System, Trace};
use crate::term::{Term, TermStore};

/// A delay that the source does not spell out is shown through this many others.
const DEEPEST_DELAY: usize = 1;

pub struct LoweredTree<'a> {
    tree: Tree<'a>,
    options: &'a CheckOptions,
    lowered: Lowered,
    /// The check of each of the system's properties.
    checks: Vec<Site>,
    /// The root's temporal property at this position, and its question.
    temporal: Option<usize>,
    question: Option<Question>,
    /// The streams of its atoms, and then of the fairness conditions.
    observed: Vec<Site>,
    last_simulated: RefCell<Option<Simulated>>,
    causes: Causes,
}

impl<'a> LoweredTree<'a> {
    pub fn new(
        tree: Tree<'a>,
        checks: Vec<Site>,
        temporal: Option<usize>,
        options: &'a CheckOptions,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let root = tree.node(0);
        let asked: Option<&lustre::Temporal> = temporal.map(|position| &root.temporal[position]);
        let streams = asked.iter().flat_map(|asked| asked.atoms.iter().chain(&root.fairness));
        let observed: Vec<Site> = streams.map(|stream| (0, stream.index())).collect();
        let Tree { program, instances, .. } = tree;
        let mut lowered = match asked {
            Some(_) => lustre::lower_observing(program, instances, &checks, &observed, budget),
            None => Lowered::for_proof(program, instances, &checks, budget),
        }
        .map_err(stop_of)?;
        let mut atoms = lowered.system.properties.split_off(checks.len());
        let question = asked.map(|asked| {
            let fairness = atoms.split_off(asked.atoms.len());
            Question { formula: asked.formula.clone(), atoms, fairness, span: asked.span }
        });
        let last_simulated = RefCell::new(None);
        Ok(LoweredTree {
            tree,
            options,
            lowered,
            checks,
            temporal,
            question,
            observed,
            last_simulated,
            causes: Causes::default(),
        })
    }

    fn simulate(
        &self,
        scenario: &lustre::Scenario,
        watched: &[Site],
        budget: &Budget,
    ) -> Result<lustre::Run, Verdict> {
        let run =
            lustre::simulate(self.tree.program, self.tree.instances, scenario, watched, budget)
                .map_err(|failure| Verdict::Unknown(stop_of(failure)))?;
        require_run(&run).map(|()| run)
    }

    fn shown(
        &self,
        scenario: &lustre::Scenario,
        segments: &[Segment],
        budget: &Budget,
    ) -> Result<Execution, Verdict> {
        let played = (self.tree)
            .play(scenario, segments, &[], self.options.trace_callees, budget)
            .map_err(|failure| Verdict::Unknown(stop_of(failure)))?;
        require_run(&played.run).map(|()| played.execution)
    }

    /// Simulates two turns of the loop, in which the streams must repeat as is claimed, and
    /// evaluates the formula on what the simulator saw.
    fn confirm_lasso(
        &self,
        question: &Question,
        looping: &Looping,
        budget: &Budget,
    ) -> Result<(), Verdict> {
        let (length, loop_start) = (looping.once.steps, looping.loop_start);
        let rows = self.simulate(&looping.twice, &looping.repeating, budget)?.values;
        let repeats = |row: &Vec<Option<lustre::Value>>| {
            // Whether a stream's clock ticks is up to other streams.
            let mut turns = row[loop_start..length].iter().zip(&row[length..]);
            turns.all(|(first, second)| first == second || first.is_none() || second.is_none())
        };
        if !rows.iter().all(repeats) {
            return Err(wrong("does not repeat"));
        }
        let truths = |row: &Vec<Option<lustre::Value>>| Lasso {
            values: row[..length].iter().map(|v| v.as_ref().is_some_and(|v| v.is_true())).collect(),
            loop_start,
        };
        let lassos: Vec<Lasso> = rows[..self.observed.len()].iter().map(truths).collect();
        let (atoms, fairness) = lassos.split_at(question.atoms.len());
        if !fairness.iter().all(|condition| condition.values[loop_start..].contains(&true)) {
            return Err(wrong("is not fair"));
        }
        if question.formula.holds_on(atoms) { Err(wrong("satisfies the property")) } else { Ok(()) }
    }

    /// The name of a variable, which is shown within so many `delays`.
    fn name(&self, terms: &TermStore, variable: Term, delays: usize) -> Option<String> {
        if variable == self.lowered.system.first {
            return Some("(true -> false)".to_owned());
        }
        let Tree { sources, program, instances } = self.tree;
        let qualified = |instance: usize, name: String| match instance {
            0 => name,
            _ => format!("{}.{name}", self.tree.path(instance)),
        };
        Some(match self.lowered.meaning(program, instances, terms, variable)? {
            Meaning::Named { instance, name } => qualified(instance, name),
            Meaning::Previous { instance, name } => format!("pre {}", qualified(instance, name)),
            Meaning::Written { instance, span, part } => {
                let words: Vec<&str> = sources.slice(span).split_whitespace().collect();
                match (instance, part.is_empty()) {
                    (0, true) => words.join(" "),
                    _ => qualified(instance, format!("({}){part}", words.join(" "))),
                }
            }
            Meaning::Delayed(next) if delays < DEEPEST_DELAY => {
                let inner = |own| self.name(terms, own, delays + 1).unwrap_or_else(|| "…".into());
                format!("pre ({})", lustre::expression(terms, next, &inner))
            }
            Meaning::Delayed(_) => "pre (…)".to_owned(),
        })
    }
}

impl Lowering for LoweredTree<'_> {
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
        let (tree, site) = (self.tree, self.checks[position]);
        let replay = Replay { tree, lowered: &self.lowered, position, site, options: self.options };
        let with_causes = |trace: &Trace, execution: Execution| {
            let find =
                || self.causes.of((tree, &self.lowered), position, (trace, &execution), budget);
            let causes = if self.options.causes { find() } else { Vec::new() };
            Confirmed { causes, ..execution.into() }
        };
        if !self.options.trace_cone || !trace.segments.is_empty() {
            let trace = replay.presentable(Trace::clone(trace), budget);
            return Ok(with_causes(&trace, replay.confirm(&trace, budget)?));
        }
        let smoothed =
            self.options.smooth.then(|| Arc::new(replay.smoothed(Trace::clone(trace), budget)));
        let trace = smoothed.as_ref().unwrap_or(trace);
        let simulated = match self.last_simulated.take() {
            Some(last) if Arc::ptr_eq(&last.trace, trace) => last,
            _ => Simulated::new(tree, &self.lowered, trace, budget)?,
        };
        let execution = simulated.refutation_of(tree, site);
        self.last_simulated.replace(Some(simulated));
        Ok(with_causes(trace, execution?))
    }

    fn replay_endless(
        &self,
        trace: &Trace,
        loop_start: Option<usize>,
        budget: &Budget,
    ) -> Result<Confirmed, Verdict> {
        let with_choices = |execution: Execution| {
            let causes =
                if self.options.causes { free_choices(self.tree, &execution) } else { Vec::new() };
            Confirmed { causes, ..execution.into() }
        };
        let Some((loop_start, question)) = loop_start.zip(self.question.as_ref()) else {
            let trace = &trace.clone().listed_up_to(self.options.longest_listed);
            let scenario = self.lowered.scenario(self.tree.program, self.tree.instances, trace);
            return self.shown(&scenario, &trace.segments, budget).map(with_choices);
        };
        let looping =
            lasso::close(self.tree, &self.lowered, &self.observed, (trace, loop_start), budget)?;
        self.confirm_lasso(question, &looping, budget)?;
        let execution = self.shown(&looping.once, &[], budget)?;
        Ok(Confirmed { argument: Some(looping.argument), ..with_choices(execution) })
    }

    fn describe(&self, terms: &TermStore, variable: Term) -> Option<String> {
        self.name(terms, variable, 0)
    }

    fn lasting_vocabulary(&self) -> Vocabulary {
        super::lasting_vocabulary(self.tree, &self.lowered)
    }

    fn vocabulary(&self) -> Vocabulary {
        let names = Names::new(self.tree.program, self.tree.instances);
        let checks =
            self.checks.iter().map(|&(instance, at)| names.of(instance, Part::Check(at), 0));
        let goals =
            checks.chain(self.temporal.map(|at| names.of(0, Part::Temporal(at), 0))).collect();
        Vocabulary { goals, ..vocabulary(&names, &self.lowered) }
    }
}

/// What a certificate calls the variables and functions of `lowered`.
pub fn vocabulary(names: &Names, lowered: &Lowered) -> Vocabulary {
    let name = |(instance, part, scalar)| names.of(instance, part, scalar);
    let mut vocabulary = Vocabulary::of(&lowered.system);
    let variables = lowered.variables().into_iter();
    vocabulary.variables.extend(variables.map(|(term, scalar)| (term, name(scalar))));
    vocabulary.functions = lowered.functions().map(|(id, scalar)| (id, name(scalar))).collect();
    vocabulary.merged = lowered.merged.clone();
    vocabulary.arrays = lowered.layout.names(&names.program.types);
    vocabulary
}
