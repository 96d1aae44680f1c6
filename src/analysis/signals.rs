//! The runs of a problem, as its signals show them.

use super::shape::Shape;
use super::{Execution, NodeTrace, Point, Stream, Value};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::lustre::Role;
use crate::problem::{self, Expr, Notation, Op, Problem, Run, Signal};
use crate::term::{self, ArrayShape, ArraySorts, Rational, Sort, Table};

/// What reports call the top of a problem.
pub const MAIN: &str = "main";

/// The first `steps` of `run`, with the signals that read no variable but those that are shown.
pub fn execution(
    problem: &Problem,
    run: &Run,
    steps: usize,
    is_shown: &dyn Fn(usize) -> bool,
    budget: &Budget,
) -> Result<Execution, Stop> {
    let graph = &problem.graph;
    let all: Vec<Expr> = problem.signals.iter().map(|signal| signal.value).collect();
    let mut is_hidden = vec![false; graph.len()];
    for expr in graph.cone(&all, |_| false) {
        is_hidden[expr.index()] = match *graph.op(expr) {
            Op::Variable(at) => !is_shown(at),
            _ => graph.args(expr).iter().any(|arg| is_hidden[arg.index()]),
        };
    }
    let rows = problem.evaluate(&all, run, None, budget)?;

    let mut hierarchy = Hierarchy::default();
    hierarchy.place("");
    for (column, signal) in
        problem.signals.iter().enumerate().filter(|(_, own)| !is_hidden[own.value.index()])
    {
        let Signal { instance, name, type_name, notation, is_input, value } = signal;
        let sort = graph.sort(*value);
        let is_choice = matches!(*graph.op(*value), Op::Variable(at) if graph.variables[at].role == problem::Role::Choice);
        let at = |step: usize| {
            (!is_choice || step + 1 < rows.len())
                .then(|| shown_in(&graph.array_sorts, sort, notation, &rows[step][column]))
        };
        let place = hierarchy.place(instance);
        hierarchy.nodes[place].streams.push(Stream {
            name: name.clone(),
            role: if *is_input { Role::Input } else { Role::Local },
            type_name: type_name.clone(),
            values: (0..steps).map(at).collect(),
            shape: shape(sort, notation, type_name),
        });
    }
    Ok(Execution {
        steps,
        nodes: hierarchy.nodes,
        functions: points(problem, run),
        choices: Vec::new(),
        node: MAIN.into(),
        abstracted: Vec::new(),
        abridged: None,
    })
}

/// Instances, each after the one that holds it.
#[derive(Default)]
struct Hierarchy {
    nodes: Vec<NodeTrace>,
    places: Map<String, usize>,
}

impl Hierarchy {
    /// The position of the instance at `path`, which is added with those above it if it is new.
    fn place(&mut self, path: &str) -> usize {
        let mut place = None;
        for end in
            [0].into_iter().chain(path.match_indices('.').map(|dot| dot.0)).chain([path.len()])
        {
            let instance = &path[..end];
            let own = *self.places.entry_ref(instance).or_insert(self.nodes.len());
            if own == self.nodes.len() {
                self.nodes.push(NodeTrace {
                    node: instance.rsplit('.').next().filter(|_| end > 0).unwrap_or(MAIN).into(),
                    instance: instance.into(),
                    is_abstract: false,
                    streams: Vec::new(),
                    is_function: false,
                    calls: Vec::new(),
                    caller: place,
                });
            }
            place = Some(own);
        }
        self.places[path]
    }
}

fn points(problem: &Problem, run: &Run) -> Vec<Point> {
    let mut entries: Vec<_> = run.functions.iter().collect();
    entries.sort_unstable();
    let point = |((position, args), value): (&(usize, Vec<term::Value>), &term::Value)| {
        let function = &problem.graph.functions[*position];
        let plain = |(&sort, value)| shown(sort, &Notation::Plain, value);
        Point {
            name: function.name.clone(),
            arguments: function.parameters.iter().zip(args).map(plain).collect(),
            value: plain((&function.result, value)),
            shape: shape(function.result, &Notation::Plain, ""),
        }
    };
    entries.into_iter().map(point).collect()
}

fn shape(sort: Sort, notation: &Notation, type_name: &str) -> Shape {
    match (sort, notation) {
        (_, Notation::Symbols(values)) => {
            Shape::Enum { name: type_name.into(), values: values.clone() }
        }
        (Sort::Bool, _) => Shape::Bool,
        (Sort::Array(_), _) => Shape::Abstract(type_name.into()),
        (Sort::Real, _) => Shape::Real,
        (Sort::BitVec(width), _) => Shape::Word { signed: *notation == Notation::Signed, width },
        _ => Shape::Int,
    }
}

/// A value of any sort, as reports show it.
fn shown_in(arrays: &ArraySorts, sort: Sort, notation: &Notation, value: &term::Value) -> Value {
    let Some(ArrayShape { index, element }) = arrays.shape_of(sort) else {
        return shown(sort, notation, value);
    };
    let Table { fill, places } = Table::of(value, element);
    let place = |(at, it)| {
        (shown_in(arrays, index, &Notation::Plain, at), shown_in(arrays, element, notation, it))
    };
    Value::Table {
        places: places.iter().map(place).collect(),
        fill: Box::new(shown_in(arrays, element, notation, &fill)),
    }
}

/// A scalar of `sort`, as reports show it.
pub fn shown(sort: Sort, notation: &Notation, value: &term::Value) -> Value {
    let number = value.number();
    let position = number.to_i64().and_then(|number| usize::try_from(number).ok());
    match (sort, notation, position) {
        (Sort::Bool, ..) => Value::Bool(value.is_true()),
        (Sort::Real, ..) => Value::Real(super::value::real(number)),
        (_, Notation::Symbols(symbols), Some(at)) if at < symbols.len() => {
            Value::Enumerator(symbols[at].clone())
        }
        (Sort::BitVec(width), Notation::Signed, _)
            if *number >= Rational::power_of_two(width - 1) =>
        {
            Value::Integer((number - &Rational::power_of_two(width)).to_string())
        }
        _ => Value::Integer(number.to_string()),
    }
}
