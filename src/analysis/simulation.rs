//! Running a node on given inputs, and replaying saved traces.

use serde_json::Value as Json;

use super::execution::Tree;
use super::long::Played;
use super::stimulus::{self, Steps, Stimulus};
use super::{Execution, LoadError, Model};
use crate::budget::Budget;
use crate::collections::Map;
use crate::lustre::{
    self, Abstraction, CheckKind, Elaborated, Goal, Instances, Rules, Scenario, Site,
};
use crate::segments;
use crate::source::{Position, decode};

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
        let in_trace = |cause: String| LoadError::unplaced(format!("{}: {cause}", inputs.name));
        let in_model = |failure| LoadError::new(&self.sources, failure);
        let text = decode(inputs.contents.clone());
        let is_json = text.trim_start().starts_with(['[', '{']);
        let mut stimulus = if is_json {
            Stimulus::from_json(&text).map_err(in_trace)?
        } else {
            Stimulus::default()
        };
        let replayed = self.program_of_trace(&stimulus, budget).map_err(in_model)?;
        let core = replayed.as_ref().unwrap_or(&self.core);
        let instances = &Instances::new(&core.program, select_goal(core, &stimulus)?.root);
        let tree = Tree { sources: &self.sources, program: &core.program, instances };
        let declared = tree.node(0).choices.iter().filter(|choice| choice.is_input);
        let names: Vec<&str> = declared.map(|choice| &choice.name[..]).collect();
        if !is_json {
            stimulus = Stimulus::from_csv(&text, &names).map_err(in_trace)?;
        }
        let listed = stimulus.steps.count();
        let is_long = !stimulus.segments.is_empty();
        let given = if is_long { segments::length(&stimulus.segments) } else { listed as u64 };
        let steps = inputs.steps.map_or(given, |steps| steps as u64);
        if steps == 0 || (steps > given && (is_long || !names.is_empty())) {
            return Err(in_trace(format!("there are inputs for only {given} steps")));
        }
        let segments = segments::prefix(&stimulus.segments, steps);
        let steps = if is_long { listed } else { steps as usize };
        let mut scenario = Scenario { steps, ..Scenario::default() };
        let mut gaps = Vec::new();
        for at in 0..steps.min(listed) {
            budget.spend(100 * names.len() as u64).map_err(LoadError::Stopped)?;
            gaps.extend(add_inputs(tree, &stimulus.steps, at, &mut scenario).map_err(in_trace)?);
        }
        add_free_choices(tree, &stimulus, &mut scenario).map_err(in_trace)?;
        let needed = checks_named(tree, stimulus.property.as_deref());
        let played = tree.play(&scenario, &segments, &needed, true, budget).map_err(in_model)?;
        if let Some(doubt) = played.run.doubt.filter(|_| stimulus.node.is_none()) {
            return Err(LoadError::unplaced(format!("this run cannot be simulated: {doubt}")));
        }
        let is_needed = |gap: &Gap| played.is_present((0, gap.stream), gap.step);
        if let Some(gap) = gaps.into_iter().find(is_needed) {
            return Err(in_trace(gap.cause));
        }
        let is_free = !tree.choice_labels().is_empty() || !tree.function_labels().is_empty();
        Ok(Simulation {
            violations: violations(tree, &played),
            left_checks_out: played.execution.abridged.as_ref().is_some_and(|run| !run.is_whole)
                && needed != checks_named(tree, None),
            trace: played.execution,
            used_defaults: is_free && stimulus.node.is_none(),
        })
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

/// An input on a sub-clock that has no value at a step. That is right only if its clock rests.
struct Gap {
    stream: usize,
    step: usize,
    cause: String,
}

fn add_inputs(
    tree: Tree,
    steps: &Steps,
    at: usize,
    scenario: &mut Scenario,
) -> Result<Vec<Gap>, String> {
    let (node, types) = (tree.node(0), &tree.program.types);
    let (step, mut gaps) = (steps.get(at)?, Vec::new());
    for (position, choice) in node.choices.iter().enumerate().filter(|entry| entry.1.is_input) {
        let value = step.input(types, &choice.name, choice.ty).or_else(|cause| {
            let sampled = node.streams.iter().position(|stream| {
                stream.span == choice.span && stream.clock != lustre::BASE_CLOCK
            });
            let Some(stream) = sampled else { return Err(cause) };
            gaps.push(Gap { stream, step: at, cause });
            Ok(lustre::Value::default_of(types, choice.ty))
        })?;
        scenario.choices.entry((0, position)).or_default().push(value);
    }
    Ok(gaps)
}

fn add_free_choices(
    tree: Tree,
    stimulus: &Stimulus,
    scenario: &mut Scenario,
) -> Result<(), String> {
    let types = &tree.program.types;
    let sites: Map<String, Site> = tree.choice_labels().into_iter().collect();
    for (label, values) in &stimulus.choices {
        let (Some(&site), Some(values)) = (sites.get(label), values.as_array()) else {
            return Err(format!("the model has no choice `{label}`; it may have changed"));
        };
        let ty = tree.choice(site).ty;
        let values = values.iter().map(|value| stimulus::value(types, ty, value));
        scenario.choices.insert(site, values.collect::<Result<_, _>>()?);
    }
    let functions: Map<String, _> = tree.function_labels().into_iter().collect();
    for point in &stimulus.functions {
        let args = point["arguments"].as_array().map_or(&[] as &[Json], Vec::as_slice);
        let found = point["name"].as_str().and_then(|name| functions.get(name));
        let Some(&id) =
            found.filter(|&&id| tree.program.functions[id].parameters.len() == args.len())
        else {
            return Err(format!(
                "the model has no function {}; it may have changed",
                point["name"]
            ));
        };
        let function = &tree.program.functions[id];
        let args =
            function.parameters.iter().zip(args).map(|(&ty, arg)| stimulus::value(types, ty, arg));
        let result = stimulus::value(types, function.result, &point["value"])?;
        scenario.functions.insert((id, args.collect::<Result<_, _>>()?), result);
    }
    Ok(())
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
