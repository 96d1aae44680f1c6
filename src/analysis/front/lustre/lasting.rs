//! Names for the variables of a lowered program that outlast edits elsewhere in it.
//!
//! A certificate numbers delays and instances, so a new one renames all that follow. Here a delay is
//! named by a hash of what it delays, and an instance by one of the calls that lead to it. A
//! collision only spoils a hint.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use rustc_hash::FxBuildHasher;

use crate::analysis::certificate::Vocabulary;
use crate::analysis::execution::{Tree, numbered};
use crate::collections::Map;
use crate::lustre::{Lowered, Node, NodeId, Op, Part, Program};

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// By expression: a hash of its form, in which streams count by their names.
fn forms(program: &Program, node: &Node) -> Vec<u64> {
    let mut forms: Vec<u64> = Vec::with_capacity(node.exprs.len());
    for expr in node.exprs.iter() {
        let operator = match expr.op {
            Op::Stream(stream) => hash(&node.streams[stream].name),
            Op::Choice(choice) => hash(&node.choices[choice].name),
            Op::Apply(function) => hash(&program.functions[function].name),
            Op::Output(call, position) => {
                let call = &node.calls[call];
                hash((&program.nodes[call.callee].name, call.ordinal, position))
            }
            Op::Pre(_) | Op::Arrow(_) => hash(discriminant(&expr.op)),
            ref other => hash(other),
        };
        forms.push(expr.args.iter().fold(operator, |form, arg| hash((form, forms[arg.index()]))));
    }
    forms
}

/// What a cache calls the variables and functions of `lowered`.
pub fn lasting_vocabulary(tree: Tree, lowered: &Lowered) -> Vocabulary {
    let program = tree.program;
    let mut paths: Vec<u64> = Vec::with_capacity(tree.instances.len());
    for instance in tree.instances.iter() {
        paths.push(instance.caller.map_or(0, |(caller, call)| {
            let ordinal = tree.node(caller).calls[call].ordinal;
            hash((paths[caller], &program.nodes[instance.node].name, ordinal))
        }));
    }
    let mut known: Map<NodeId, Vec<u64>> = Map::default();
    let mut name = |(instance, part, scalar): (usize, Part, usize)| {
        let node = tree.node(instance);
        let id = tree.instances[instance].node;
        let forms = known.entry(id).or_insert_with(|| forms(program, node));
        let mut name = match part {
            Part::Choice(at) => format!("input {}", tree.choice((instance, at)).name),
            Part::Function(id) => format!("function {}", program.functions[id].name),
            Part::Pre(clock, delayed) => {
                let active = node.clocks[clock].active;
                format!("pre {:x}", hash((forms[delayed.index()], forms[active.index()])))
            }
            Part::Waiting(clock) => {
                format!("waiting {:x}", forms[node.clocks[clock].active.index()])
            }
            Part::Check(_) | Part::Temporal(_) => unreachable!("a property is no variable"),
        };
        if scalar > 0 {
            name += &format!("[{scalar}]");
        }
        if instance > 0 {
            name += &format!(" in {:x}", paths[instance]);
        }
        name
    };
    let variables = lowered.variables().into_iter().map(|(term, own)| (name(own), term));
    let variables = numbered(variables.collect());
    let functions = numbered(lowered.functions().map(|(id, own)| (name(own), id)).collect());
    let mut vocabulary = Vocabulary::of(&lowered.system);
    vocabulary.variables.extend(variables.into_iter().map(|(name, term)| (term, name)));
    vocabulary.functions.extend(functions.into_iter().map(|(name, id)| (id, name)));
    vocabulary.merged = lowered.merged.clone();
    vocabulary
}
