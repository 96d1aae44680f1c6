//! Matches a trace file with a call tree, and so makes it a scenario.
//!
//! Besides the inputs, a table may have a column for any other free choice, under the name that
//! saved traces use. A free constant has its own name, and a function at one point `f.y(1, true)`;
//! those two are read from the first step.

use serde_json::Value as Json;

use super::execution::Tree;
use super::stimulus::{self, Step, Stimulus};
use super::{Inputs, LoadError};
use crate::budget::Budget;
use crate::collections::Map;
use crate::lustre::{self, Scenario, Site};
use crate::segments::{self, Segment};
use crate::source::decode;

/// A trace, as far as it can be read without knowing the node.
pub struct TraceFile {
    /// Empty for a table.
    pub stimulus: Stimulus,
    table: Option<String>,
}

impl TraceFile {
    pub fn read(inputs: &Inputs) -> Result<TraceFile, LoadError> {
        let text = decode(inputs.contents.clone());
        if !text.trim_start().starts_with(['[', '{']) {
            return Ok(TraceFile { stimulus: Stimulus::default(), table: Some(text) });
        }
        let stimulus = Stimulus::from_json(&text).map_err(|cause| inputs.refusal(cause))?;
        Ok(TraceFile { stimulus, table: None })
    }
}

/// A trace that is ready to run.
pub struct Staged {
    pub stimulus: Stimulus,
    pub scenario: Scenario,
    /// Empty unless the run is long. Then these are the run, and refer to the scenario's steps.
    pub segments: Vec<Segment>,
    pub gaps: Vec<Gap>,
}

impl Staged {
    pub fn new(
        tree: Tree,
        inputs: &Inputs,
        file: TraceFile,
        budget: &Budget,
    ) -> Result<Staged, LoadError> {
        let in_trace = |cause: String| inputs.refusal(cause);
        let declared = tree.node(0).choices.iter().filter(|choice| choice.is_input);
        let names: Vec<&str> = declared.map(|choice| &choice.name[..]).collect();
        let stimulus = match file.table {
            Some(text) => Stimulus::from_csv(&text, &names).map_err(in_trace)?,
            None => file.stimulus,
        };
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
        let mut columns = Vec::new();
        for at in 0..steps.min(listed) {
            budget.spend(100 * names.len() as u64).map_err(LoadError::Stopped)?;
            let step = stimulus.steps.get(at).map_err(in_trace)?;
            if at == 0 && stimulus.node.is_none() {
                columns = tree.choice_labels();
                columns.retain(|(label, _)| step.mentions(label));
                add_points(tree, &step, &mut scenario).map_err(in_trace)?;
            }
            gaps.extend(add_inputs(tree, &step, at, &mut scenario).map_err(in_trace)?);
            for (label, site) in &columns {
                let value = step.input(&tree.program.types, label, tree.choice(*site).ty);
                scenario.choices.entry(*site).or_default().push(value.map_err(in_trace)?);
            }
        }
        add_free_choices(tree, &stimulus, &mut scenario).map_err(in_trace)?;
        Ok(Staged { stimulus, scenario, segments, gaps })
    }
}

/// Adds the free constants, and the points of functions, that `step` has columns for.
fn add_points(tree: Tree, step: &Step, scenario: &mut Scenario) -> Result<(), String> {
    let types = &tree.program.types;
    for (label, id) in tree.function_labels() {
        let function = &tree.program.functions[id];
        let is_stream = || tree.node(0).streams.iter().any(|stream| stream.name == label);
        if function.parameters.is_empty() && step.mentions(&label) && !is_stream() {
            scenario
                .functions
                .insert((id, Vec::new()), step.input(types, &label, function.result)?);
        }
        for key in step.values.keys() {
            let call = key.strip_prefix(&label).and_then(|rest| rest.strip_prefix('('));
            let Some((list, _)) = call.and_then(|rest| rest.rsplit_once(')')) else { continue };
            let in_column = |cause: String| format!("the column `{key}`: {cause}");
            let count = function.parameters.len();
            let args = serde_json::from_str::<Vec<Json>>(&format!("[{list}]")).ok();
            let args = (args.filter(|args| args.len() == count))
                .ok_or_else(|| in_column(format!("expected {count} arguments, as in JSON")))?;
            let args = function.parameters.iter().zip(&args);
            let point = args.map(|(&ty, arg)| stimulus::value(types, ty, arg).map_err(in_column));
            let result = step.input(types, &format!("{label}({list})"), function.result)?;
            scenario.functions.insert((id, point.collect::<Result<_, _>>()?), result);
        }
    }
    Ok(())
}

/// An input on a sub-clock that has no value at a step. That is right only if its clock rests.
pub struct Gap {
    pub stream: usize,
    pub step: usize,
    pub cause: String,
}

fn add_inputs(
    tree: Tree,
    step: &Step,
    at: usize,
    scenario: &mut Scenario,
) -> Result<Vec<Gap>, String> {
    let (node, types) = (tree.node(0), &tree.program.types);
    let mut gaps = Vec::new();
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
