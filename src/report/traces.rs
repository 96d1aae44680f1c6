//! Runs as CSV, for spreadsheets and `simulate`, and as VCD (IEEE 1364), for waveform viewers.

use num_bigint::BigInt;
use num_traits::{One, Signed};

use super::signals::{self, Grain, Signal};
use crate::analysis::{Execution, NodeTrace, Value};

/// The least width of an integer in VCD.
const INTEGER_BITS: u64 = 64;

fn scalars(node: &NodeTrace) -> impl Iterator<Item = Signal<'_>> {
    node.streams.iter().flat_map(|stream| signals::of(stream, Grain::Scalars))
}

/// A column for each scalar, and a row for each step. A called node's columns start with its path.
pub fn csv(execution: &Execution) -> String {
    let (mut header, mut columns) = (Vec::new(), Vec::new());
    for node in &execution.nodes {
        let dot = if node.instance.is_empty() { "" } else { "." };
        for Signal { name, values } in scalars(node) {
            header.push(format!("{}{dot}{name}", node.instance));
            columns.push(values);
        }
    }
    // `simulate` must not take the numbers of the steps for a stream.
    let is_taken = header.iter().any(|name| name.eq_ignore_ascii_case("step"));
    header.insert(0, if is_taken { "step number" } else { "step" }.to_owned());
    let cell = |value: Option<&Value>| value.map_or(String::new(), Value::to_string);
    let row = |step: usize| {
        std::iter::once(step.to_string())
            .chain(columns.iter().map(|values| cell(values[step])))
            .collect()
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in std::iter::once(header).chain((0..execution.steps).map(row)) {
        // Writing to memory does not fail.
        drop(writer.write_record(record));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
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

    fn declaration(self) -> String {
        match self {
            Variable::Wire => "wire 1".into(),
            Variable::Integer(width) => format!("integer {width}"),
            Variable::Real => "real 64".into(),
            Variable::Text => "string 1".into(),
        }
    }

    /// The start of a change to `value`, which the variable's code completes.
    fn change(self, value: Option<&Value>) -> String {
        match (self, value) {
            (Variable::Wire, Some(value)) => u8::from(*value == Value::Bool(true)).to_string(),
            (Variable::Wire, None) => "x".into(),
            (Variable::Integer(width), Some(value)) => match integer(value) {
                number if number.is_negative() => {
                    format!("b{:b} ", number + (BigInt::one() << width))
                }
                number => format!("b{number:b} "),
            },
            (Variable::Integer(_), None) => "bx ".into(),
            (Variable::Real, value) => format!("r{:e} ", value.map_or(f64::NAN, nearest_float)),
            (Variable::Text, value) => format!("s{} ", value.map_or("-".into(), Value::to_string)),
        }
    }
}

fn integer(value: &Value) -> BigInt {
    value.to_string().parse().unwrap_or_default()
}

fn nearest_float(value: &Value) -> f64 {
    let text = value.to_string();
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

/// A scope for each node instance, and one time unit for each step. Reals are rounded.
pub fn vcd(execution: &Execution) -> String {
    let mut text =
        format!("$version lustrate {} $end\n$timescale 1 s $end\n", env!("CARGO_PKG_VERSION"));
    let mut variables = Vec::new();
    for node in &execution.nodes {
        let scope = if node.instance.is_empty() { &node.node } else { &node.instance };
        text += &format!("$scope module {} $end\n", identifier(scope));
        for Signal { name, values } in scalars(node) {
            let (variable, code) = (Variable::of(&values), variables.len());
            text +=
                &format!("$var {} v{code} {} $end\n", variable.declaration(), identifier(&name));
            variables.push((variable, values));
        }
        text += "$upscope $end\n";
    }
    text += "$enddefinitions $end\n";
    for step in 0..execution.steps {
        text += &format!("#{step}\n");
        for (code, (variable, values)) in variables.iter().enumerate() {
            if step == 0 || values[step] != values[step - 1] {
                text += &format!("{}v{code}\n", variable.change(values[step]));
            }
        }
    }
    text + &format!("#{}\n", execution.steps)
}
