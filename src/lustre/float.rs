//! The meaning of floats for the simulator and for constant folding: the host's own arithmetic.
//!
//! Rust's `f32` and `f64` round to nearest even and never fuse, as C's `float` and `double` do
//! under `-ffp-contract=off`. A float's [`Value`] is its ordinal.

use super::program::Op;
use super::types::Type;
use super::value::{Value, fit};
use crate::term::{Format, Rational, Rounding};

/// The names of the types of floats.
pub const FLOAT_TYPES: [(&str, Format); 2] =
    [("float32", Format::SINGLE), ("float64", Format::DOUBLE)];

/// The format that a word names.
pub fn named_format(word: &str) -> Option<Format> {
    FLOAT_TYPES.iter().find(|(name, _)| *name == word).map(|(_, format)| *format)
}

/// The name of a format's type.
pub fn format_name(format: Format) -> &'static str {
    FLOAT_TYPES[usize::from(format == Format::DOUBLE)].0
}

fn to_host(format: Format, value: &Value) -> f64 {
    format.on_host(value.number()).expect("Lustre has only the host's formats")
}

fn from_host(format: Format, number: f64) -> Value {
    Value::Number(format.of_host(number).expect("Lustre has only the host's formats"))
}

/// The float nearest to a number.
pub fn nearest_float(format: Format, number: &Rational) -> Value {
    Value::Number(format.nearest(Rounding::NearestEven, number))
}

/// The shortest decimal that reads back as this float, or `inf`, `-inf` or `NaN`.
pub fn float_text(format: Format, value: &Value) -> String {
    let number = to_host(format, value);
    let text = if format == Format::SINGLE {
        format!("{:?}", number as f32)
    } else {
        format!("{number:?}")
    };
    // Lustre wants a point before an exponent.
    if text.contains('.') { text } else { text.replacen('e', ".0e", 1) }
}

/// The float that `text` names, if it is one that no number does: NaN or an infinity.
pub fn special_float(format: Format, text: &str) -> Option<Value> {
    let is_word = text.trim_start_matches(['+', '-']).starts_with(char::is_alphabetic);
    text.parse().ok().filter(|_| is_word).map(|number| from_host(format, number))
}

/// The result, of type `ty`, of an operator whose arguments are floats of `format`.
pub fn operate(op: &Op, ty: &Type, format: Format, args: &[Value]) -> Option<Value> {
    macro_rules! calculate {
        ($float:ty) => {{
            let [a, b] = [args.first()?, args.last()?].map(|arg| to_host(format, arg) as $float);
            f64::from(match op {
                Op::Less => return Some(Value::Bool(a < b)),
                Op::AtMost => return Some(Value::Bool(a <= b)),
                Op::Add => a + b,
                Op::Subtract => a - b,
                Op::Multiply => a * b,
                Op::Divide => a / b,
                Op::Negate => -a,
                Op::Absolute => a.abs(),
                Op::SquareRoot => a.sqrt(),
                Op::Convert => a,
                _ => return None,
            })
        }};
    }
    let result = if format == Format::SINGLE { calculate!(f32) } else { calculate!(f64) };
    Some(match *ty {
        Type::Float(to) => from_host(to, result),
        // What is not finite has no number, and the result is never observed.
        _ => fit(
            ty,
            num_rational::BigRational::from_float(result).map_or(Rational::ZERO, Rational::from),
        ),
    })
}
