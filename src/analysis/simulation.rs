//! Running a node on given inputs, and replaying saved traces.

use super::execution::Tree;
use super::long::Played;
use super::staged::{Staged, TraceFile};
use super::stimulus::Stimulus;
use super::{Execution, LoadError, Model};
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::lustre::{self, Abstraction, CheckKind, Elaborated, Goal, Instances, Rules, Site};
use crate::source::Position;

/// What drives a simulation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inputs {
    /// The name of the trace, for messages.
    pub name: String,
    /// CSV, Kind 2's JSON, or a saved trace. It may be empty for a node without inputs.
    pub contents: Vec<u8>,
    /// How many steps to run. By default, as many as the trace has.
    pub steps: Option<usize>,
}

impl Inputs {
    pub(super) fn refusal(&self, cause: impl std::fmt::Display) -> LoadError {
        LoadError::unplaced(format!("{}: {cause}", self.name))
    }
}

/// A condition that fails in a simulation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    /// Its quoted name, or else its text.
    pub name: String,
    /// What kind of property it is; absent for an assertion, an assumption of the main node, or
    /// another condition that `check` takes for granted.
    pub kind: Option<CheckKind>,
    /// Where it is written.
    pub position: Position,
    /// The calls that lead to it.
    pub instance: String,
    /// The steps at which it fails, from 0. In an abridged run, only the shown ones.
    pub steps: Vec<usize>,
}

/// The outcome of a simulation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulation {
    /// The values of the streams.
    pub trace: Execution,
    /// What fails along it, earliest first.
    pub violations: Vec<Violation>,
    /// Whether the program has free choices besides its inputs, such as an unguarded `pre`, that
    /// the inputs say nothing of. They were false or zero.
    pub used_defaults: bool,
    /// Whether the run is so long that only the property of its saved trace could be followed.
    pub left_checks_out: bool,
}

impl Model {
    /// Runs the main node, or the node that a saved trace names, on the reference simulator.
    pub fn simulate(&self, inputs: &Inputs, budget: &Budget) -> Result<Simulation, LoadError> {
        let file = TraceFile::read(inputs)?;
        let replayed = (self.program_of_trace(&file.stimulus, budget))
            .map_err(|failure| LoadError::new(&self.sources, failure))?;
        let core = replayed.as_ref().unwrap_or(&self.core);
        let instances = &Instances::new(&core.program, select_goal(core, &file.stimulus)?.root);
        let tree = Tree { sources: &self.sources, program: &core.program, instances };
        Staged::new(tree, inputs, file, budget)?.simulate(tree, inputs, budget)
    }

    /// The program as it was when a trace was saved.
    fn program_of_trace(
        &self,
        stimulus: &Stimulus,
        budget: &Budget,
    ) -> Result<Option<Elaborated>, lustre::Failure> {
        let Some(node) = stimulus.node.as_ref().filter(|node| *node != lustre::GLOBAL_CONSTANTS)
        else {
            return Ok(None);
        };
        let abstraction = Abstraction::Only(stimulus.abstracted.iter().cloned().collect());
        let rules =
            Rules { main: vec![node.clone()], modular: false, abstraction, ..self.rules.clone() };
        lustre::elaborate(&self.ast, &self.sources, &rules, budget).map(Some)
    }
}

impl Staged {
    pub(super) fn simulate(
        &self,
        tree: Tree,
        inputs: &Inputs,
        budget: &Budget,
    ) -> Result<Simulation, LoadError> {
        let Staged { stimulus, scenario, segments, gaps } = self;
        let needed = checks_named(tree, stimulus.property.as_deref());
        let played = (tree.play(scenario, segments, &needed, true, budget))
            .map_err(|failure| LoadError::new(tree.sources, failure))?;
        if let Some(doubt) = played.run.doubt.filter(|_| stimulus.node.is_none()) {
            return Err(LoadError::unplaced(format!("this run cannot be simulated: {doubt}")));
        }
        if let Some(gap) = gaps.iter().find(|gap| played.is_present((0, gap.stream), gap.step)) {
            return Err(inputs.refusal(&gap.cause));
        }
        let lacks_choice =
            tree.choice_labels().iter().any(|(_, site)| !scenario.choices.contains_key(site));
        let listed: Set<_> = scenario.functions.keys().map(|&(function, _)| function).collect();
        let lacks_function = tree.function_labels().iter().any(|(_, id)| !listed.contains(id));
        Ok(Simulation {
            violations: violations(tree, &played),
            left_checks_out: played.execution.abridged.as_ref().is_some_and(|run| !run.is_whole)
                && needed != checks_named(tree, None),
            trace: played.execution,
            used_defaults: (lacks_choice || lacks_function) && stimulus.node.is_none(),
        })
    }
}

fn select_goal(core: &Elaborated, stimulus: &Stimulus) -> Result<Goal, LoadError> {
    let name = |goal: &Goal| &core.program.nodes[goal.root].name[..];
    let wanted = |goal: &&Goal| match &stimulus.node {
        Some(node) => {
            // A recursive function is analysed with its own contract in the place of its calls.
            let has_mode_check = core.goals.iter().any(|it| it.is_mode_check && name(it) == node);
            name(goal) == node
                && goal.is_mode_check == (has_mode_check && stimulus.abstracted.contains(node))
        }
        None => !goal.is_mode_check && !goal.is_induction && name(goal) != lustre::GLOBAL_CONSTANTS,
    };
    match core.goals.iter().filter(wanted).collect::<Vec<_>>()[..] {
        [only] => Ok(*only),
        [] => Err(LoadError::unplaced("there is no node to simulate")),
        ref several => {
            let names: Vec<&str> = several.iter().map(|goal| name(goal)).collect();
            Err(LoadError::unplaced(format!("choose a main node among {}", names.join(", "))))
        }
    }
}

/// The checks that have this `name`, or all of them if none has.
fn checks_named(tree: Tree, name: Option<&str>) -> Vec<Site> {
    let of_instance =
        |instance| (0..tree.node(instance).checks.len()).map(move |at| (instance, at));
    let mut checks: Vec<Site> = (0..tree.instances.len()).flat_map(of_instance).collect();
    let is_named = |&(instance, at): &Site| Some(&tree.node(instance).checks[at].name[..]) == name;
    if checks.iter().any(is_named) {
        checks.retain(is_named);
    }
    checks
}

fn violations(tree: Tree, Played { execution, run, .. }: &Played) -> Vec<Violation> {
    let shown = execution.shown_steps();
    let mut found: Vec<Violation> = Vec::new();
    for (is_check, failures) in [(false, &run.broken_constraints), (true, &run.failed_checks)] {
        let mut places: Map<Site, usize> = Map::default();
        for &((instance, position), step) in failures {
            let node = tree.node(instance);
            let check = is_check.then(|| &node.checks[position]);
            if check.is_some_and(|check| check.kind.seeks_witness()) {
                continue;
            }
            let place = *places.entry((instance, position)).or_insert_with(|| {
                let span =
                    check.map_or_else(|| node.constraints[position].span, |check| check.span);
                found.push(Violation {
                    name: check.map_or_else(
                        || tree.sources.slice(span).to_owned(),
                        |check| check.name.clone(),
                    ),
                    kind: check.map(|check| check.kind),
                    position: tree.sources.position(span),
                    instance: tree.path(instance),
                    steps: Vec::new(),
                });
                found.len() - 1
            });
            found[place].steps.push(shown[step]);
        }
    }
    found.sort_by_key(|violation| violation.steps[0]);
    found
}
