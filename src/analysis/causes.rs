//! The inputs and other free choices that the end of a counterexample rests on, in the user's words.

use std::cell::OnceCell;

use super::execution::Tree;
use super::{Execution, Value};
use crate::budget::Budget;
use crate::collections::Map;
use crate::lustre::observe::scalar_value;
use crate::lustre::{self, Lowered, Site};
use crate::source::Position;
use crate::system::{Slicer, Trace};
use crate::term::Sort;

/// The values of one input, or of another free choice, that a run's last step rests on. Every run of
/// that length which has the values of all causes ends alike.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cause {
    /// The calls that lead to it; empty in the analysed node.
    pub instance: String,
    /// The stream or a scalar of it, or else the expression that makes the choice, such as `pre s`.
    pub name: String,
    /// Where that is written.
    pub position: Position,
    /// Whether it is an input of the analysed node.
    pub is_input: bool,
    /// The steps that matter, in order.
    pub steps: Vec<usize>,
    /// Its value at each of them.
    pub values: Vec<Value>,
}

impl Cause {
    /// Its name, after the calls that lead to it.
    pub(crate) fn qualified(&self) -> String {
        let dot = if self.instance.is_empty() { "" } else { "." };
        format!("{}{dot}{}", self.instance, self.name)
    }
}

/// Finds the causes of the counterexamples of one lowered tree. It costs nothing until the first.
#[derive(Default)]
pub struct Causes(OnceCell<Index>);

struct Index {
    slicer: Slicer,
    /// By input of the system: its choice, and which scalar of that it is.
    scalars: Vec<(Site, usize)>,
}

impl Causes {
    /// What the failure of the property at `position` rests on in `trace`, which is shown as `run`.
    pub fn of(
        &self,
        (tree, lowered): (Tree, &Lowered),
        position: usize,
        (trace, run): (&Trace, &Execution),
        budget: &Budget,
    ) -> Vec<Cause> {
        let system = &lowered.system;
        let Index { slicer, scalars } = self.0.get_or_init(|| {
            let of_choice =
                |(site, inputs): (Site, &[_])| (0..inputs.len()).map(move |at| (site, at));
            let scalars = lowered.choice_scalars().flat_map(of_choice).collect();
            Index { slicer: Slicer::new(system), scalars }
        });
        // The slice knows neither steps that are left out, nor the cells of a whole array.
        let has_arrays =
            system.inputs.iter().any(|&own| matches!(system.terms.sort(own), Sort::Array(_)));
        if has_arrays || !trace.segments.is_empty() || scalars.len() != system.inputs.len() {
            return free_choices(tree, run);
        }
        let slice = || slicer.causes(system, trace, system.properties[position], budget);
        let Ok(Some(found)) = budget.limited(budget.tuning().causes_work, slice) else {
            return free_choices(tree, run);
        };
        let types = &tree.program.types;
        let mut causes = Vec::new();
        for same in found.chunk_by(|a, b| a.input == b.input) {
            let (site, scalar) = scalars[same[0].input];
            let ty = tree.choice(site).ty;
            let leaf = types.leaves(ty)[scalar];
            let mut cause = unvalued(tree, site);
            cause.name += &lustre::selectors(types, ty, scalar);
            for own in same {
                let value = scalar_value(types.get(leaf), &trace.steps[own.step][own.input]);
                cause.steps.push(own.step);
                cause.values.push(Value::new(types, leaf, &value));
            }
            causes.push(cause);
        }
        causes.sort_by_key(|own| (!own.is_input, own.position.line, own.position.column));
        causes
    }
}

/// The choices of `run` that no stream shows, whether its end rests on them or not.
pub fn free_choices(tree: Tree, run: &Execution) -> Vec<Cause> {
    if run.choices.is_empty() {
        return Vec::new();
    }
    let sites: Map<String, Site> = tree.choice_labels().into_iter().collect();
    let shown = run.shown_steps();
    let cause = |(label, values): &(String, Vec<Value>)| {
        let site = *sites.get(label)?;
        let name = &tree.choice(site).name;
        let streams = &tree.node(site.0).streams;
        if streams.iter().any(|stream| stream.role.is_some() && stream.name == *name) {
            return None;
        }
        // Without clocks, a first value is read at the first step only.
        let is_clocked = tree.node(site.0).clocks.len() > 1
            || tree
                .instances
                .path(tree.program, site.0)
                .iter()
                .any(|own| own.clock != lustre::BASE_CLOCK);
        let is_first_value = ["pre", "initial"].contains(&&name[..]) && !is_clocked;
        let count = if is_first_value { 1 } else { shown.len() }.min(values.len());
        let steps = shown[..count].to_vec();
        Some(Cause { steps, values: values[..count].to_vec(), ..unvalued(tree, site) })
    };
    run.choices.iter().filter_map(cause).collect()
}

fn unvalued(tree: Tree, site: Site) -> Cause {
    let (instance, position) = site;
    let node = tree.node(instance);
    let choice = tree.choice(site);
    let written = || lustre::quote(tree.sources, choice.span);
    let name = match (node.prehistory.get(&position), &choice.name[..]) {
        (Some(&stream), _) => format!("pre {}", node.streams[stream].name),
        _ if choice.is_input => choice.name.clone(),
        (None, "pre" | "any") => written(),
        (None, "initial") => format!("the first value of {}", written()),
        (None, name) => name.to_owned(),
    };
    Cause {
        instance: tree.path(instance),
        name,
        position: tree.sources.position(choice.span),
        is_input: choice.is_input && instance == 0,
        steps: Vec::new(),
        values: Vec::new(),
    }
}
