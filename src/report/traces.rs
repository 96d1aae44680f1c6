//! Runs as CSV, for spreadsheets and `simulate`, and as VCD (IEEE 1364), for waveform viewers.

use std::io;

use num_bigint::BigInt;
use num_traits::Signed;
use vcd::{IdCode, VarType};

use super::signals::{self, Grain, Signal};
use super::{abridged, dotted};
use crate::analysis::{Execution, NodeTrace, Value};

type Writer = vcd::Writer<Vec<u8>>;

/// The least width of an integer in VCD.
const INTEGER_BITS: u64 = 64;

fn scalars(node: &NodeTrace) -> impl Iterator<Item = Signal<'_>> {
    node.streams.iter().flat_map(|stream| signals::of(stream, Grain::Scalars))
}

/// A column for each scalar, and a row for each step. A called node's columns start with its path.
/// Steps that a long run leaves out are one row of marks, which `simulate` refuses.
pub fn csv(execution: &Execution) -> String {
    let (mut header, mut columns) = (Vec::new(), Vec::new());
    for node in &execution.nodes {
        for Signal { name, values } in scalars(node) {
            header.push(dotted(&node.instance, &name));
            columns.push(values);
        }
    }
    let cell = |value: Option<&Value>| value.map_or(String::new(), Value::to_string);
    let shown = execution.shown_steps();
    let row = |at: usize| {
        std::iter::once(shown[at].to_string())
            .chain(columns.iter().map(|values| cell(values[at])))
            .collect()
    };
    let stretches = execution.stretches().into_iter().map(|steps| steps.map(row).collect());
    let gap = vec![abridged::GAP.to_owned(); header.len() + 1];
    let rows = stretches.collect::<Vec<Vec<Vec<String>>>>().join(&gap);
    numbered_table(header, rows)
}

/// `header` has the names of all columns but the first, in which the `rows` have their steps.
pub(super) fn numbered_table(
    mut header: Vec<String>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    // `simulate` must not take the numbers of the steps for a stream.
    let is_taken = header.iter().any(|name| name.eq_ignore_ascii_case("step"));
    header.insert(0, if is_taken { "step number" } else { "step" }.to_owned());
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in std::iter::once(header).chain(rows) {
        writer.write_record(record).expect("rows of one length can be written to memory");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("memory can be flushed")).into_owned()
}

/// How VCD holds a scalar.
#[derive(Clone, Copy)]
enum Variable {
    Wire,
    /// Two's complement, of this width.
    Integer(u64),
    Real,
    /// An enumerator, as the strings that GTKWave and Surfer read.
    Text,
}

impl Variable {
    fn of(values: &[Option<&Value>]) -> Variable {
        match values.iter().flatten().next() {
            None | Some(Value::Bool(_)) => Variable::Wire,
            Some(Value::Real(_)) => Variable::Real,
            Some(Value::Integer(_)) => {
                let widths = values.iter().flatten().map(|value| integer(value).bits() + 1);
                Variable::Integer(widths.fold(INTEGER_BITS, u64::max))
            }
            Some(_) => Variable::Text,
        }
    }

    fn declare(self, name: &str, writer: &mut Writer) -> io::Result<IdCode> {
        let (kind, width) = match self {
            Variable::Wire => (VarType::Wire, 1),
            Variable::Integer(width) => (VarType::Integer, width as u32),
            Variable::Real => (VarType::Real, 64),
            Variable::Text => (VarType::String, 1),
        };
        writer.add_var(kind, width, &identifier(name), None)
    }

    fn change(self, code: IdCode, value: Option<&Value>, writer: &mut Writer) -> io::Result<()> {
        match (self, value) {
            (Variable::Wire, Some(value)) => {
                writer.change_scalar(code, *value == Value::Bool(true))
            }
            (Variable::Wire, None) => writer.change_scalar(code, vcd::Value::X),
            (Variable::Integer(width), Some(value)) => {
                let number = integer(value);
                let shown = if number.is_negative() { width } else { number.bits().max(1) };
                writer.change_vector(code, (0..shown).rev().map(|bit| number.bit(bit).into()))
            }
            (Variable::Integer(_), None) => writer.change_vector(code, [vcd::Value::X]),
            (Variable::Real, _) => writer.change_real(code, value.map_or(f64::NAN, nearest_float)),
            (Variable::Text, _) => {
                // A space would end the value.
                let text = value.map_or("-".into(), Value::to_string);
                writer.change_string(code, &text.replace(char::is_whitespace, ""))
            }
        }
    }
}

fn integer(value: &Value) -> BigInt {
    value.to_string().parse().unwrap_or_default()
}

pub(super) fn nearest_float(value: &Value) -> f64 {
    let text = value.to_string().replace('~', "");
    let exact = text.parse::<num_rational::BigRational>().ok();
    let rounded = exact.and_then(|fraction| num_traits::ToPrimitive::to_f64(&fraction));
    rounded.or_else(|| text.parse().ok()).unwrap_or(f64::NAN)
}

/// A name without the spaces, dollars and brackets that mean something in VCD.
fn identifier(name: &str) -> String {
    let plain = |c| match c {
        '[' => '(',
        ']' => ')',
        '!'..='~' if c != '$' => c,
        _ => '_',
    };
    name.chars().map(plain).collect()
}

/// A scope for each node instance, within that of its caller, and one time unit for each step.
/// Reals are rounded.
pub fn vcd(execution: &Execution) -> String {
    let mut writer = Writer::new(Vec::new());
    // Writing to memory does not fail.
    drop(write_vcd(execution, &mut writer));
    String::from_utf8_lossy(writer.writer()).into_owned()
}

fn write_vcd(execution: &Execution, writer: &mut Writer) -> io::Result<()> {
    writer.version(concat!("lustrate ", env!("CARGO_PKG_VERSION")))?;
    for line in abridged::legend(execution) {
        writer.comment(&line.replace(&format!("marked {}", abridged::GAP), "without a time"))?;
    }
    writer.timescale(1, vcd::TimescaleUnit::S)?;
    let columns = declare_scopes(&execution.nodes, writer)?;
    writer.enddefinitions()?;
    for (step, time) in execution.shown_steps().into_iter().enumerate() {
        writer.timestamp(time as u64)?;
        for Column { code, variable, values } in &columns {
            if step == 0 || values[step] != values[step - 1] {
                variable.change(*code, values[step], writer)?;
            }
        }
    }
    writer.timestamp(execution.steps as u64)
}

/// A scalar that has been declared.
struct Column<'a> {
    code: IdCode,
    variable: Variable,
    values: Vec<Option<&'a Value>>,
}

fn declare_scopes<'a>(nodes: &'a [NodeTrace], writer: &mut Writer) -> io::Result<Vec<Column<'a>>> {
    let mut callees = vec![Vec::new(); nodes.len()];
    // The nodes to open, last first; `None` closes a scope.
    let mut pending = Vec::new();
    for (position, node) in nodes.iter().enumerate().rev() {
        node.caller.map_or(&mut pending, |caller| &mut callees[caller]).push(Some(position));
    }
    let mut columns = Vec::new();
    while let Some(next) = pending.pop() {
        let Some(position) = next else {
            writer.upscope()?;
            continue;
        };
        let node = &nodes[position];
        let outer = node.caller.map_or(0, |caller| nodes[caller].instance.len());
        let own = node.instance[outer..].trim_start_matches('.');
        writer.add_module(&identifier(if own.is_empty() { &node.node } else { own }))?;
        for Signal { name, values } in scalars(node) {
            let variable = Variable::of(&values);
            columns.push(Column { code: variable.declare(&name, writer)?, variable, values });
        }
        pending.push(None);
        pending.append(&mut callees[position]);
    }
    Ok(columns)
}
