//! A driver in C99 that runs a suite against the user's step function.
//!
//! The tests are constant tables, so the target needs no files and no heap. Each scalar is one
//! member of a struct. No text of the user's reaches the code but through `identifier` or `quoted`.

use crate::analysis::testing::{Column, Suite, Test, Usage};
use crate::analysis::{Shape, Value};
use crate::collections::Set;
use crate::report::traces::nearest_float;

/// The words of C and C++, and the common macros of the headers that the driver includes.
const RESERVED: &str = "alignas alignof and asm auto bool break case catch char class const constexpr \
    continue default delete do double else enum errno explicit export extern false float for friend \
    goto if inline int linux long mutable namespace new not nullptr operator or private protected \
    public register restrict return short signed sizeof static stderr stdin stdout struct switch \
    template this throw true try typedef typeof union unix unsigned using virtual void volatile while \
    xor BUFSIZ DOMAIN EOF HUGE INFINITY NAN NULL OVERFLOW UNDERFLOW";

pub struct Harness {
    /// `harness.h`, which declares what the user writes.
    pub header: String,
    /// `harness.c`, which has `main`.
    pub driver: String,
}

/// A scalar, and its member of a struct.
struct Member<'a> {
    /// Its position among a test's columns.
    position: usize,
    column: &'a Column,
    name: String,
}

/// Fails if a value has no type in C.
pub fn c(suite: &Suite) -> Result<Harness, String> {
    let members = |is_output: bool| {
        let mut taken = Set::default();
        let all = suite.interface.iter().enumerate();
        let own = all.filter(|(_, column)| (column.usage == Usage::Output) == is_output);
        Vec::from_iter(own.map(|(position, column)| Member {
            position,
            column,
            name: identifier(&column.name, &mut taken),
        }))
    };
    let [inputs, outputs] = [false, true].map(members);
    let node = identifier(&suite.node, &mut Set::default());
    let header = include_str!("harness.h.in")
        .replace("@NODE@", &node)
        .replace("@ENUMERATIONS@", &enumerations(&suite.interface))
        .replace("@INPUTS@", &declarations(&inputs)?)
        .replace("@OUTPUTS@", &declarations(&outputs)?);

    let mut tables = String::new();
    let mut list = String::new();
    for (test, number) in suite.tests.iter().filter(|test| test.steps > 0).zip(1..) {
        let rows = rows(test, &inputs, &outputs)?;
        tables +=
            &format!("static const struct row test_{number}[] = {{\n{}}};\n\n", rows.concat());
        list += &format!("    {{{}, test_{number}, {}}},\n", quoted(&test.name), rows.len());
    }
    let checks: String = outputs.iter().enumerate().map(check).collect();
    // The names of files come last, since they may hold what looks like a mark.
    let driver = include_str!("harness.c.in")
        .replace("@NODE@", &node)
        .replace("@TABLES@", &tables)
        .replace("@CHECKS@", &checks)
        .replace("@TESTS@", &list);
    Ok(Harness { header, driver })
}

/// A name for `text` that C allows, and that is not yet `taken`.
fn identifier(text: &str, taken: &mut Set<String>) -> String {
    let words = text.split(|own: char| !own.is_ascii_alphanumeric() && own != '_');
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name.insert(0, 'v');
    }
    while RESERVED.split_whitespace().any(|word| word == name) || !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// A string literal. A `?` could start a trigraph.
fn quoted(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?@".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(byte).collect::<String>())
}

fn enumerations(columns: &[Column]) -> String {
    let (mut seen, mut taken) = (Set::default(), Set::default());
    let mut text = String::new();
    for column in columns {
        if let Shape::Enum { name, values } = &column.shape
            && seen.insert(name)
        {
            let constant = |value| identifier(&format!("{name}_{value}"), &mut taken);
            let constants: Vec<String> = values.iter().map(constant).collect();
            text += &format!("enum {{ {} }};\n\n", constants.join(", "));
        }
    }
    text
}

fn declarations(members: &[Member]) -> Result<String, String> {
    if members.is_empty() {
        return Ok("    char none; /* C has no empty struct. */\n".into());
    }
    let declaration = |Member { column, name, .. }: &Member| {
        let ty = match column.shape {
            Shape::Bool => "bool".into(),
            Shape::Real if column.float_width == Some(32) => "float".into(),
            Shape::Real => "double".into(),
            Shape::Enum { .. } => "int".into(),
            Shape::Word { width: 65.., .. } => {
                return Err(format!("`{}` has more than 64 bits", column.name));
            }
            Shape::Word { signed, width } => {
                let bits = width.next_power_of_two().max(8);
                format!("{}int{bits}_t", if signed { "" } else { "u" })
            }
            _ => "int64_t".into(),
        };
        let note = if column.usage == Usage::Stub { " /* for a stub to return */" } else { "" };
        Ok(format!("    {ty} {name};{note}\n"))
    };
    members.iter().map(declaration).collect()
}

/// The statement that compares the output at `position`.
fn check((position, Member { column, name, .. }): (usize, &Member)) -> String {
    let (function, tolerance) = match (&column.shape, column.float_width) {
        (Shape::Real, None) => ("same_real", ", HARNESS_REAL_TOLERANCE"),
        (Shape::Real, Some(_)) => ("same_real", ", HARNESS_FLOAT_TOLERANCE"),
        (Shape::Word { signed: false, .. }, _) => ("same_unsigned", ""),
        _ => ("same_signed", ""),
    };
    format!(
        "    if (row->checked[{position}] == '1' && !{function}(at, {}, row->out.{name}, \
         out->{name}{tolerance})) return false;\n",
        quoted(&column.name)
    )
}

/// One row for each stretch of equal steps, so that waiting for a timer takes no space.
fn rows(test: &Test, inputs: &[Member], outputs: &[Member]) -> Result<Vec<String>, String> {
    let value = |member: &Member, step: usize| test.columns[member.position].values[step].as_ref();
    let are_alike = |&a: &usize, &b: &usize| {
        inputs.iter().chain(outputs).all(|member| value(member, a) == value(member, b))
    };
    let row = |steps: &[usize]| {
        let list = |members: &[Member]| -> Result<String, String> {
            let literals = members.iter().map(|own| literal(own.column, value(own, steps[0])));
            let literals: Vec<String> = literals.collect::<Result<_, _>>()?;
            Ok(if literals.is_empty() { "0".to_owned() } else { literals.join(", ") })
        };
        let mark = |member: &Member| if value(member, steps[0]).is_some() { '1' } else { '0' };
        let checked: String = outputs.iter().map(mark).collect();
        let (inputs, outputs) = (list(inputs)?, list(outputs)?);
        Ok(format!("    {{{}, {{{inputs}}}, {{{outputs}}}, \"{checked}\"}},\n", steps.len()))
    };
    Vec::from_iter(0..test.steps).chunk_by(are_alike).map(row).collect()
}

fn literal(column: &Column, value: Option<&Value>) -> Result<String, String> {
    let Some(value) = value else { return Ok("0".into()) };
    Ok(match (value, &column.shape) {
        (Value::Bool(truth), _) => u8::from(*truth).to_string(),
        (Value::Enumerator(name), Shape::Enum { values, .. }) => {
            values.iter().position(|own| own == name).expect("it is of its type").to_string()
        }
        (Value::Real(text), _) => match nearest_float(value) {
            number if number.is_nan() => "NAN".into(),
            f64::INFINITY => "INFINITY".into(),
            f64::NEG_INFINITY => "-INFINITY".into(),
            _ if column.float_width == Some(32) => format!("{text}f"),
            number => format!("{number:?}"),
        },
        (_, Shape::Word { signed: false, .. }) => format!("{value}u"),
        _ => match value.to_string().parse() {
            Ok(i64::MIN) => "INT64_MIN".into(),
            Ok(number) => number.to_string(),
            Err(_) => return Err(format!("`{}` has a value beyond 64 bits", column.name)),
        },
    })
}
