//! Runs of a program in the user's own terms, and the call [`Tree`] that names their parts.

use super::{Abridgement, Scope, Shape, Value};
use crate::collections::{Map, Set};
use crate::lustre::{self, FunctionId, Instances, Program, Role, Run, Scenario, Site};
use crate::source::{Position, Sources};

/// The most values of called nodes that one trace records.
const MOST_CALLEE_VALUES: usize = 1_000_000;

/// One variable over a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stream {
    /// Its name.
    pub name: String,
    /// What it is in its node.
    pub role: Role,
    /// Its base type, as Lustre writes it.
    pub type_name: String,
    /// Its value at each of [`Execution::shown_steps`]; absent while its clock does not tick.
    pub values: Vec<Option<Value>>,
    pub(crate) shape: Shape,
}

/// One call on the way from the analysed node to an instance.
#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    pub node: String,
    pub position: Position,
    /// Whether it is on a clock of its own, as under `condact`.
    pub is_clocked: bool,
    /// How many earlier calls in the same caller are of that node, and alike in that.
    pub ordinal: usize,
}

/// The variables of one node instance over a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeTrace {
    /// The node's name.
    pub node: String,
    /// The calls that lead to it; empty for the main node.
    pub instance: String,
    /// Whether its contract stood in for its body.
    pub is_abstract: bool,
    /// Its variables, in the order of their declarations.
    pub streams: Vec<Stream>,
    pub(crate) is_function: bool,
    pub(crate) calls: Vec<CallSite>,
    /// The position of its caller among the nodes of the run.
    pub(crate) caller: Option<usize>,
}

/// A finite run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// Its length.
    pub steps: usize,
    /// The main node, and then the nodes that it calls.
    pub nodes: Vec<NodeTrace>,
    /// The free constants, and uninterpreted functions at the points that matter.
    pub functions: Vec<Point>,
    /// The other free choices, such as the first value of an unguarded `pre`, at each step.
    pub choices: Vec<(String, Vec<Value>)>,
    /// The node that was run.
    pub node: String,
    /// The nodes, perhaps that one too, whose contracts stood in for their bodies.
    pub abstracted: Vec<String>,
    /// Present if the run is too long to have values at every step.
    pub abridged: Option<Abridgement>,
}

/// A free constant, or an uninterpreted function at one point.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Point {
    /// The constant, or the function and its output.
    pub name: String,
    /// The point; empty for a constant.
    pub arguments: Vec<Value>,
    /// The value there.
    pub value: Value,
    pub(crate) shape: Shape,
}

/// A call tree, with all that is needed to name its parts.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'a> {
    pub sources: &'a Sources,
    pub program: &'a Program,
    pub instances: &'a Instances,
}

impl<'a> Tree<'a> {
    pub fn node(&self, instance: usize) -> &'a lustre::Node {
        &self.program.nodes[self.instances[instance].node]
    }

    /// The calls that lead to `instance`.
    pub fn calls(&self, instance: usize) -> Vec<CallSite> {
        let mut caller = self.node(0);
        let site = |call: &lustre::Call| {
            let callee = &self.program.nodes[call.callee];
            let is_clocked = call.clock != lustre::BASE_CLOCK;
            // Most nodes have no clock but their own, and then no call needs a look.
            let others = caller.calls.iter().take_while(|_| caller.clocks.len() > 1);
            let clocked = others.filter(|own| {
                own.clock != lustre::BASE_CLOCK
                    && own.ordinal < call.ordinal
                    && self.program.nodes[own.callee].name == callee.name
            });
            let clocked = clocked.count();
            caller = callee;
            CallSite {
                node: callee.name.clone(),
                position: self.sources.position(call.span),
                is_clocked,
                ordinal: if is_clocked { clocked } else { call.ordinal - clocked },
            }
        };
        self.instances.path(self.program, instance).into_iter().map(site).collect()
    }

    /// Those calls, each with its line and column.
    pub fn path(&self, instance: usize) -> String {
        let step =
            |CallSite { node, position: at, .. }| format!("{node}[L{}C{}]", at.line, at.column);
        self.calls(instance).into_iter().map(step).collect::<Vec<_>>().join(".")
    }

    /// The description of the analysis of this tree.
    pub fn scope(&self, number: usize) -> Scope {
        let called: Set<_> = self.instances[1..].iter().map(|instance| instance.node).collect();
        let [concrete, abstracted] = [false, true].map(|is_abstract| {
            let nodes = called.iter().map(|&node| &self.program.nodes[node]);
            let those = nodes.filter(|node| node.is_abstract == is_abstract);
            let names: std::collections::BTreeSet<_> = those.map(|node| &node.name).collect();
            names.into_iter().cloned().collect()
        });
        Scope { number, node: self.node(0).name.clone(), concrete, abstracted }
    }

    /// The streams to show in a run of so many steps: the main node's, and if `callees` then
    /// those of the nearest calls, as far as there is room.
    pub fn visible_streams(&self, steps: usize, callees: bool) -> Vec<Site> {
        let (mut sites, mut room) = (Vec::new(), if callees { MOST_CALLEE_VALUES } else { 0 });
        for instance in 0..self.instances.len() {
            let streams = &self.node(instance).streams;
            let scalars: usize =
                streams.iter().map(|stream| self.program.types.scalars(stream.ty)).sum();
            if instance > 0 {
                // Its name holds every call that leads to it.
                let name = self.instances.path(self.program, instance).len();
                let size = (scalars + 1).saturating_mul(steps).saturating_add(name);
                let Some(left) = room.checked_sub(size) else {
                    break;
                };
                room = left;
            }
            sites.extend(
                streams
                    .ids()
                    .filter(|&id| streams[id].role.is_some())
                    .map(|id| (instance, id.index())),
            );
        }
        sites
    }

    /// The `run` of `scenario`, in which `sites` were recorded.
    pub fn execution(&self, scenario: &Scenario, sites: &[Site], run: &Run) -> Execution {
        let choice = |(label, site)| self.chosen(scenario, label, site);
        Execution {
            steps: scenario.steps,
            nodes: self.node_traces(sites, run.values.iter()),
            functions: self.points(scenario),
            choices: self.choice_labels().into_iter().filter_map(choice).collect(),
            node: self.node(0).name.clone(),
            abstracted: self.abstracted_nodes(),
            abridged: None,
        }
    }

    /// The streams at `sites`, which are in order, with a row of values for each.
    pub fn node_traces<'r>(
        &self,
        sites: &[Site],
        rows: impl Iterator<Item = &'r Vec<Option<lustre::Value>>>,
    ) -> Vec<NodeTrace> {
        let (types, mut nodes) = (&self.program.types, Vec::<NodeTrace>::new());
        let mut places: Map<usize, usize> = Map::default();
        for (&(instance, position), row) in sites.iter().zip(rows) {
            let node = self.node(instance);
            if *places.entry(instance).or_insert(nodes.len()) == nodes.len() {
                let callers = std::iter::successors(self.instances[instance].caller, |caller| {
                    self.instances[caller.0].caller
                });
                nodes.push(NodeTrace {
                    node: node.name.clone(),
                    instance: self.path(instance),
                    is_abstract: node.is_abstract,
                    streams: Vec::new(),
                    is_function: node.is_function,
                    calls: self.calls(instance),
                    caller: callers.into_iter().find_map(|caller| places.get(&caller.0).copied()),
                });
            }
            let stream = &node.streams.as_ref()[position];
            let values = row
                .iter()
                .map(|value| Some(Value::new(types, stream.ty, value.as_ref()?)))
                .collect();
            let (name, role) = (stream.name.clone(), stream.role.unwrap_or(Role::Local));
            if let Some(trace) = nodes.last_mut() {
                let (type_name, shape) = (types.show(stream.ty), Shape::new(types, stream.ty));
                trace.streams.push(Stream { name, role, type_name, values, shape });
            }
        }
        nodes
    }

    /// The values of a choice under its `label`, if `scenario` makes it.
    pub fn chosen(
        &self,
        scenario: &Scenario,
        label: String,
        site: Site,
    ) -> Option<(String, Vec<Value>)> {
        let shown = |value| Value::new(&self.program.types, self.choice(site).ty, value);
        Some((label, scenario.choices.get(&site)?.iter().map(shown).collect()))
    }

    fn points(&self, scenario: &Scenario) -> Vec<Point> {
        let types = &self.program.types;
        let labels: Map<FunctionId, String> =
            self.function_labels().into_iter().map(|(label, id)| (id, label)).collect();
        let mut entries: Vec<_> = scenario.functions.iter().collect();
        entries.sort_by_key(|((id, args), _)| (id.index(), args));
        let point = |((id, args), value): (&(FunctionId, Vec<lustre::Value>), _)| {
            let function = &self.program.functions[*id];
            let args =
                args.iter().zip(&function.parameters).map(|(arg, &ty)| Value::new(types, ty, arg));
            let value = Value::new(types, function.result, value);
            let shape = Shape::new(types, function.result);
            Some(Point { name: labels.get(id)?.clone(), arguments: args.collect(), value, shape })
        };
        entries.into_iter().filter_map(point).collect()
    }

    pub fn choice(&self, (instance, position): Site) -> &'a lustre::Choice {
        &self.node(instance).choices.as_ref()[position]
    }

    /// The choices other than inputs, under the names that saved traces use.
    pub fn choice_labels(&self) -> Vec<(String, Site)> {
        let mut labels = Vec::new();
        for instance in 0..self.instances.len() {
            let mut path = None;
            let choices = self.node(instance).choices.iter().enumerate();
            for (position, choice) in choices.filter(|entry| !entry.1.is_input) {
                let path = path.get_or_insert_with(|| {
                    self.path(instance) + if instance == 0 { "" } else { "." }
                });
                let line = self.sources.line(choice.span).0;
                labels.push((format!("{path}{}[L{line}]", choice.name), (instance, position)));
            }
        }
        numbered(labels)
    }

    /// The uninterpreted functions, under the names that saved traces use.
    pub fn function_labels(&self) -> Vec<(String, FunctionId)> {
        let (mut nodes, mut seen) = (Set::default(), Set::default());
        let distinct =
            self.instances.iter().map(|instance| instance.node).filter(|&node| nodes.insert(node));
        let applied = distinct.flat_map(|node| self.program.nodes[node].applied_functions());
        let label = |id: FunctionId| (self.program.functions[id].name.clone(), id);
        numbered(applied.filter(|&id| seen.insert(id)).map(label).collect())
    }

    /// The nodes that have bodies, but for which contracts stand in.
    pub fn abstracted_nodes(&self) -> Vec<String> {
        let nodes = (0..self.instances.len()).map(|instance| self.node(instance));
        let mut names: Vec<String> =
            nodes.filter(|node| node.hides_body).map(|node| node.name.clone()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// Makes labels distinct, by adding `#2`, `#3`, … to repeated ones.
pub(super) fn numbered<T>(mut labels: Vec<(String, T)>) -> Vec<(String, T)> {
    let mut counts: Map<String, usize> = Map::default();
    for (label, _) in &mut labels {
        let count = counts.entry(label.clone()).or_default();
        *count += 1;
        if *count > 1 {
            *label += &format!("#{count}");
        }
    }
    labels
}
