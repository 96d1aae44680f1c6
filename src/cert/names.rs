//! The names by which a certificate refers to the parts of a model.
//!
//! They follow the source where they can, so that they outlast changes to the front end.

use crate::collections::{Map, Set};
use crate::lustre::{Instances, Op, Part, Program};

pub struct Names<'a> {
    pub program: &'a Program,
    pub instances: &'a Instances,
    /// By node; functions are under `None`.
    local: Map<(Option<usize>, Part), String>,
}

impl<'a> Names<'a> {
    pub fn new(program: &'a Program, instances: &'a Instances) -> Self {
        let (mut local, mut counts) = (Map::default(), Map::<_, usize>::default());
        let mut add = |node: Option<usize>, part: Part, name: String| {
            local.entry((node, part)).or_insert_with(|| {
                match *counts.entry((node, name.clone())).and_modify(|n| *n += 1).or_insert(1) {
                    1 => name,
                    count => format!("{name}'{count}"),
                }
            });
        };
        for id in program.functions.ids() {
            add(None, Part::Function(id), format!("function {}", program.functions[id].name));
        }
        let used: Set<usize> = instances.iter().map(|instance| instance.node.index()).collect();
        for (node, position) in program.nodes.iter().zip(0..).filter(|(_, at)| used.contains(at)) {
            let mut add = |part, name| add(Some(position), part, name);
            for (choice, at) in node.choices.iter().zip(0..) {
                add(Part::Choice(at), format!("input {}", choice.name));
            }
            for (check, at) in node.checks.iter().zip(0..) {
                let name = check.wording.verbatim.as_ref().unwrap_or(&check.name);
                add(Part::Check(at), format!("{} {name}", check.kind.name()));
            }
            for (temporal, at) in node.temporal.iter().zip(0..) {
                let name = temporal.wording.verbatim.as_ref().unwrap_or(&temporal.name);
                add(Part::Temporal(at), format!("liveness {name}"));
            }
            node.clocks.ids().for_each(|clock| add(Part::Waiting(clock), "waiting".into()));
            for expr in node.exprs.iter() {
                let Op::Pre(clock) = expr.op else { continue };
                let name = match node.exprs[expr.args[0]].op {
                    Op::Stream(stream) => &node.streams[stream].name,
                    _ => "expression",
                };
                add(Part::Pre(clock, expr.args[0]), format!("pre {name}"));
            }
        }
        Names { program, instances, local }
    }

    /// The name of one scalar of a part of an instance.
    pub fn of(&self, instance: usize, part: Part, scalar: usize) -> String {
        let id = self.instances[instance].node;
        let node = (!matches!(part, Part::Function(_))).then_some(id.index());
        let mut name = self.local[&(node, part)].clone();
        if scalar > 0 {
            name += &format!("[{scalar}]");
        }
        if instance > 0 && node.is_some() {
            name += &format!(" in {}#{instance}", self.program.nodes[id].name);
        }
        name
    }
}
