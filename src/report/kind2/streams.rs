//! A run in Kind 2's shape: a tree of calls, whose streams are scalars or arrays of scalars.

use crate::analysis::testing::Monitoring;
use crate::analysis::{Execution, NodeTrace, Shape, Stream, Value};
use crate::collections::Map;
use crate::lustre::Role;

/// Readers of JSON and XML limit nesting, so calls below this many others are left out.
const DEEPEST_CALL: usize = 32;

/// One call, or the main node.
pub struct Block<'a> {
    pub node: &'a NodeTrace,
    pub streams: Vec<Leaf<'a>>,
    /// Only a monitored contract has these two.
    pub assumptions: Vec<Leaf<'a>>,
    pub guarantees: Vec<Leaf<'a>>,
    pub modes: Vec<Leaf<'a>>,
    pub callees: Vec<Block<'a>>,
}

/// A stream without records or tuples. An array of records is one array for each field.
pub struct Leaf<'a> {
    pub name: String,
    pub role: Role,
    pub scalar: &'a Shape,
    /// The sizes of the arrays around the scalar, outermost first.
    pub sizes: Vec<usize>,
    /// The steps at which it has a value, with that value.
    pub values: Vec<(usize, Value)>,
}

/// The main node's block. It has the free constants among its inputs.
pub fn tree(execution: &Execution) -> Option<Block<'_>> {
    let mut callees: Map<usize, Vec<usize>> = Map::default();
    for (position, node) in execution.nodes.iter().enumerate() {
        if let Some(caller) = node.caller.filter(|_| node.calls.len() <= DEEPEST_CALL) {
            callees.entry(caller).or_default().push(position);
        }
    }
    let mut main = (!execution.nodes.is_empty()).then(|| block(execution, &callees, 0))?;
    let constants = execution.functions.iter().filter(|point| point.arguments.is_empty());
    let constants = constants.flat_map(|point| {
        let values =
            execution.shown_steps().into_iter().map(|step| (step, point.value.clone())).collect();
        leaves(point.name.clone(), Role::Input, &point.shape, values)
    });
    main.streams.splice(0..0, constants);
    Some(main)
}

/// The block of a node's contract, with the truth of its clauses.
pub fn monitored(monitoring: &Monitoring) -> Option<Block<'_>> {
    fn clauses(all: &[Stream]) -> Vec<Leaf<'_>> {
        let leaves = all.iter().flat_map(|clause| {
            let present = clause.values.iter().enumerate();
            let values = present.filter_map(|(step, value)| Some((step, value.clone()?)));
            leaves(clause.name.clone(), clause.role, &clause.shape, values.collect())
        });
        leaves.collect()
    }
    let Monitoring { trace, assumptions, guarantees, modes } = monitoring;
    let [assumptions, guarantees, modes] = [assumptions, guarantees, modes].map(|own| clauses(own));
    Some(Block { assumptions, guarantees, modes, ..tree(trace)? })
}

fn block<'a>(execution: &'a Execution, callees: &Map<usize, Vec<usize>>, at: usize) -> Block<'a> {
    let node = &execution.nodes[at];
    let of_stream = |stream: &'a Stream| {
        let present = execution.shown_steps().into_iter().zip(&stream.values);
        let values = present.filter_map(|(step, value)| Some((step, value.clone()?))).collect();
        let suffix = if stream.role == Role::Mode { ".requires" } else { "" };
        leaves(format!("{}{suffix}", stream.name), stream.role, &stream.shape, values)
    };
    let all = node.streams.iter().flat_map(of_stream).filter(|leaf| !leaf.values.is_empty());
    let (modes, streams) = all.partition(|leaf| leaf.role == Role::Mode);
    let callees = callees.get(&at).into_iter().flatten().map(|&at| block(execution, callees, at));
    let (assumptions, guarantees) = Default::default();
    Block { node, streams, assumptions, guarantees, modes, callees: callees.collect() }
}

fn leaves(name: String, role: Role, shape: &Shape, values: Vec<(usize, Value)>) -> Vec<Leaf<'_>> {
    let mut pending = vec![Leaf { name, role, scalar: shape, sizes: Vec::new(), values }];
    let mut found = Vec::new();
    while let Some(mut leaf) = pending.pop() {
        while let Shape::Array(element, size) = leaf.scalar {
            leaf.sizes.push(*size);
            leaf.scalar = element;
        }
        let Shape::Fields(fields) = leaf.scalar else {
            found.push(leaf);
            continue;
        };
        for (position, (field, scalar)) in fields.iter().enumerate().rev() {
            let values = leaf.values.iter().map(|(step, value)| (*step, field_of(value, position)));
            let (name, sizes) = (format!("{}.{field}", leaf.name), leaf.sizes.clone());
            pending.push(Leaf { name, role, scalar, sizes, values: values.collect() });
        }
    }
    found
}

/// One field of a record or a tuple, or of each that some arrays hold.
fn field_of(value: &Value, position: usize) -> Value {
    match value {
        Value::Array(elements) => {
            Value::Array(elements.iter().map(|element| field_of(element, position)).collect())
        }
        _ => value.part(position).unwrap_or(value).clone(),
    }
}

/// The name of a scalar type. The schemas know only the four usual widths.
pub fn type_name(scalar: &Shape) -> String {
    match scalar {
        Shape::Bool => "bool".into(),
        Shape::Real => "real".into(),
        Shape::Word { signed, width: width @ (8 | 16 | 32 | 64) } => {
            format!("{}int{width}", if *signed { "" } else { "u" })
        }
        Shape::Enum { .. } => "enum".into(),
        Shape::Abstract(_) => "abstr".into(),
        _ => "int".into(),
    }
}

/// The nearest floating-point number to a real, if it has one.
pub fn rounded(value: &Value) -> Option<f64> {
    let (numerator, denominator) = value.fraction()?;
    let quotient = numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?;
    quotient.is_finite().then_some(quotient)
}
