//! A test as columns of scalars, under the names by which `staged` reads them back.

use crate::analysis::execution::Tree;
use crate::analysis::{Shape, Value};
use crate::lustre::{self, Scenario, Type, TypeId, Types};

/// What a column is to its test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Input,
    /// An output of an imported node, an `any`, or a free constant.
    Stub,
    /// It is expected.
    Output,
    /// What an imported function gives at one point.
    Point,
    /// An undefined value under which the assertions hold. Nothing else rests on it.
    Witness,
}

pub struct Column {
    pub name: String,
    pub usage: Usage,
    pub shape: Shape,
    /// The bits of a float.
    pub float_width: Option<u32>,
    /// By step. An output has none while it is undefined, or its clock rests.
    pub values: Vec<Option<Value>>,
}

struct Table<'a> {
    types: &'a Types,
    columns: Vec<Column>,
}

impl Table<'_> {
    fn add(&mut self, name: &str, usage: Usage, ty: TypeId, values: &[Option<&lustre::Value>]) {
        let types = self.types;
        let Some(arity) = types.arity(ty) else {
            return self.columns.push(Column {
                name: name.to_owned(),
                usage,
                shape: Shape::new(types, ty),
                float_width: match types.get(ty) {
                    Type::Float(format) => Some(format.width()),
                    _ => None,
                },
                values: values.iter().map(|value| Some(Value::new(types, ty, (*value)?))).collect(),
            });
        };
        for position in 0..arity {
            let parts: Vec<_> =
                values.iter().map(|value| (*value)?.parts().get(position)).collect();
            let name = format!("{name}{}", types.selector(ty, position));
            self.add(&name, usage, types.part(ty, position), &parts);
        }
    }
}

/// The columns of `scenario`, in which the root's outputs have these values. The inputs, stubs and
/// outputs come first, and are the same for every scenario.
pub fn columns(
    tree: Tree,
    scenario: &Scenario,
    outputs: &[Vec<Option<lustre::Value>>],
) -> Vec<Column> {
    let (root, program) = (tree.node(0), tree.program);
    let mut table = Table { types: &program.types, columns: Vec::new() };
    let add_choice = |table: &mut Table, name: &str, usage, site| {
        let at = |step| scenario.choices.get(&site)?.get(step);
        table.add(name, usage, tree.choice(site).ty, &Vec::from_iter((0..scenario.steps).map(at)));
    };
    for (position, input) in root.choices.iter().enumerate().filter(|(_, own)| own.is_input) {
        add_choice(&mut table, &input.name, Usage::Input, (0, position));
    }
    let (stubs, undefined): (Vec<_>, Vec<_>) = (tree.choice_labels().into_iter())
        .partition(|&(_, (instance, position))| tree.node(instance).is_given_by_tests(position));
    for (label, site) in stubs {
        add_choice(&mut table, &label, Usage::Stub, site);
    }
    let (constants, functions): (Vec<_>, Vec<_>) =
        tree.function_labels().into_iter().partition(|(_, id)| {
            program.functions[*id].parameters.is_empty() && !program.unspecified.contains(id)
        });
    for (label, id) in constants {
        let values = vec![scenario.functions.get(&(id, Vec::new())); scenario.steps];
        table.add(&label, Usage::Stub, program.functions[id].result, &values);
    }
    for (position, &output) in root.outputs.iter().enumerate() {
        let stream = &root.streams[output];
        let at = |step| outputs.get(position)?.get(step).and_then(Option::as_ref);
        if stream.role.is_some() {
            let values: Vec<_> = (0..scenario.steps).map(at).collect();
            table.add(&stream.name, Usage::Output, stream.ty, &values);
        }
    }

    for (label, id) in functions {
        let function = &program.functions[id];
        let usage = if program.unspecified.contains(&id) { Usage::Witness } else { Usage::Point };
        let mut points: Vec<_> =
            scenario.functions.iter().filter(|((own, _), _)| *own == id).collect();
        points.sort_by_key(|((_, args), _)| args);
        for ((_, args), result) in points {
            let args = args.iter().zip(&function.parameters);
            let args = listed(args.map(|(arg, &ty)| Value::new(&program.types, ty, arg)));
            let values: Vec<_> =
                (0..scenario.steps).map(|at| (at == 0).then_some(result)).collect();
            table.add(&format!("{label}({args})"), usage, function.result, &values);
        }
    }
    for (label, site) in undefined.into_iter().filter(|(_, at)| scenario.choices.contains_key(at)) {
        add_choice(&mut table, &label, Usage::Witness, site);
    }
    table.columns
}

/// The elements of a JSON array.
fn listed(values: impl IntoIterator<Item = Value>) -> String {
    let element = |value: Value| match value {
        Value::Bool(_) | Value::Integer(_) | Value::Table { .. } => value.to_string(),
        Value::Real(text) | Value::Enumerator(text) => serde_json::Value::from(text).to_string(),
        Value::Tuple(parts) | Value::Array(parts) => format!("[{}]", listed(parts)),
        Value::Record(fields) => {
            let field = |(name, value)| format!("\"{name}\": {}", listed([value]));
            format!("{{{}}}", fields.into_iter().map(field).collect::<Vec<_>>().join(", "))
        }
    };
    values.into_iter().map(element).collect::<Vec<_>>().join(", ")
}
